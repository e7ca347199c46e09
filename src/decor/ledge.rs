//! The prototypes of ledges, and how each lies in a slope. A ledge is the edge of a bed: its top is a bedding plane, its
//! front is a riser, and its back is buried. It has the material of the rock that it protrudes from.
//!
//! A prototype's length is along x and its front faces z. Its top is at y = 0.

use std::{
    f32::consts::TAU,
    sync::{Arc, LazyLock},
};

use glam::{Mat3, Quat, Vec3};

use super::{
    piece::{Prototype, Shape},
    surface::{Surface, SurfaceVertex},
};
use crate::{
    Group,
    math::random::{angle_to_direction, hash_to_unit},
    mesh::VerticalHit,
    process::placer::DecorInstance,
};

/// The half-length, the thickness and the half-depth of a prototype, in metres.
const EXTENTS: Vec3 = Vec3::new(0.6, 0.35, 0.35);
const PROTOTYPE_COUNT: usize = 4;
/// The number of corners of the outline at the finest level. The coarsest takes every second.
const CORNER_COUNT: usize = 10;
/// The range of the factor on the radius of each corner.
const CORNER_RADIUS: [f32; 2] = [0.85, 1.25];
/// The depth and the scale of each ring: the undercut base, the lip, and the rounded edge of the top.
const RINGS: [(f32, f32); 3] = [(1.0, 0.85), (0.1, 1.0), (0.0, 0.94)];

/// The height of the top above the root, and the thickness, in heights of the riser.
const TOP_HEIGHT: f32 = 0.35;
const THICKNESS: f32 = 2.0;
/// The limits of the half-depth, in metres.
const HALF_DEPTH: [f32; 2] = [0.16, 0.5];
/// The maximum angle between the front and the direction of the slope, in radians.
const MAX_YAW: f32 = 0.14;
/// A ledge needs a floor whose angle to the bed has a cosine in this range.
pub(super) const SLOPE_COSINES: std::ops::Range<f32> = 0.75..0.985;

static PROTOTYPES: LazyLock<[Arc<Prototype>; PROTOTYPE_COUNT]> = LazyLock::new(|| {
    std::array::from_fn(|index| {
        let levels = [(1, &RINGS[..]), (1, &RINGS[..2]), (2, &RINGS[..2])];
        Arc::new(Prototype {
            name: Some(format!("ledge_{index}")),
            group: Group::Walls,
            visible_area: EXTENTS.x * EXTENTS.y / 2.0,
            levels: levels.map(|(stride, rings)| build_surface(index as u32, stride, rings)).into(),
        })
    })
});

fn build_surface(seed: u32, stride: usize, rings: &[(f32, f32)]) -> Surface {
    let mut points = Vec::new();
    for &(depth, scale) in rings {
        points.extend((0..CORNER_COUNT).step_by(stride).map(|corner| {
            let [jitter, fraction] = [0, 1].map(|key| hash_to_unit(seed, &[corner as i32, key]));
            let direction = angle_to_direction(TAU * (corner as f32 + 0.6 * jitter) / CORNER_COUNT as f32);
            let radius = CORNER_RADIUS[0] + (CORNER_RADIUS[1] - CORNER_RADIUS[0]) * fraction;
            (direction * radius * scale).with_y(-depth)
        }));
    }
    points.extend([Vec3::NEG_Y, Vec3::ZERO]);
    let vertices = points.into_iter().map(|point| SurfaceVertex::new(point * EXTENTS, 1.0, 1.0 + point.y));
    Surface::from_loft(vertices.collect(), CORNER_COUNT / stride)
}

/// A ledge that faces down the slope of `floor`, and is as deep as gives its riser the requested height.
pub(super) fn place_ledge(instance: &DecorInstance, floor: &VerticalHit, seed: u32) -> Shape {
    let [length, height] = instance.size;
    let up_axis = instance.heading;
    let downhill = floor.normal.reject_from_normalized(up_axis);
    let half_depth =
        (1.0 - TOP_HEIGHT) * height * floor.normal.dot(up_axis) / downhill.length().max(f32::EPSILON);
    let downhill = downhill.normalize_or(up_axis.any_orthonormal_vector());
    let front =
        (downhill + up_axis.cross(downhill) * MAX_YAW * (2.0 * hash_to_unit(seed, &[0]) - 1.0)).normalize();
    Shape {
        prototype: PROTOTYPES[seed as usize % PROTOTYPE_COUNT].clone(),
        translation: floor.position + up_axis * TOP_HEIGHT * height,
        rotation: Quat::from_mat3(&Mat3::from_cols(up_axis.cross(front), up_axis, front)).normalize(),
        scale: Vec3::new(0.5 * length, THICKNESS * height, half_depth.clamp(HALF_DEPTH[0], HALF_DEPTH[1]))
            / EXTENTS,
    }
}

#[cfg(test)]
pub(super) fn iter_prototypes() -> impl Iterator<Item = &'static Arc<Prototype>> {
    PROTOTYPES.iter()
}
