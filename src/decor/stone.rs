//! The prototypes of rounded stream clasts and angular rubble, and how each lies on the floor.
//!
//! A stone's long axis is x and its short axis is y. It is built in the cube from -1 to 1, and then scaled.

use std::{
    f32::consts::{PI, TAU},
    sync::{Arc, LazyLock},
};

use glam::{Mat3, Quat, Vec3, Vec4};

use super::{
    piece::{Prototype, Shape},
    surface::{Surface, SurfaceVertex},
};
use crate::{
    Group,
    math::{
        noise::mix,
        random::{Random, angle_to_direction, hash_to_unit},
    },
    mesh::VerticalHit,
    process::placer::{DecorInstance, DecorKind},
};

/// The half-extents of the prototypes, in metres.
const CLAST_EXTENTS: Vec3 = Vec3::new(0.07, 0.02, 0.048);
const RUBBLE_EXTENTS: Vec3 = Vec3::new(0.125, 0.06, 0.09);
const CLAST_COUNT: usize = 4;
const RUBBLE_COUNT: usize = 8;

/// The side and ring counts of each level of a clast.
const CLAST_LEVELS: [(usize, usize); 3] = [(8, 3), (6, 2), (4, 1)];
/// The relative amplitude of the lobes of a clast's outline.
const CLAST_LOBE_AMPLITUDE: f32 = 0.09;
/// The range of the upstream dip of a clast, in radians.
const CLAST_DIP: [f32; 2] = [0.3, 0.6];

/// The maximum number of corners at each level of a piece of rubble.
const RUBBLE_LEVELS: [usize; 3] = [12, 8, 6];
/// Rubble is a box with skewed faces. This is the length of the random vector that is added to the normal of a bedding
/// plane, and of a fracture.
const BEDDING_SKEW: f32 = 0.14;
const FRACTURE_SKEW: f32 = 0.3;
/// The distance of each face from the centre, and of a chipped corner as a fraction of the corner's.
const FACE_DISTANCE: f32 = 0.85;
const CHIP_DISTANCE: [f32; 2] = [0.62, 0.8];
/// The jitter of each corner, so that no four are coplanar.
const CORNER_JITTER: f32 = 0.004;
/// The range of the tangent of the angle by which rubble leans towards its heading.
const RUBBLE_LEAN: [f32; 2] = [0.0, 0.45];

/// The range of the height of a stone's centre above the floor, in half-thicknesses.
const CENTRE_HEIGHT: [f32; 2] = [-0.1, 0.4];

static CLASTS: LazyLock<[Arc<Prototype>; CLAST_COUNT]> = LazyLock::new(|| {
    std::array::from_fn(|index| {
        let levels =
            CLAST_LEVELS.map(|(side_count, ring_count)| build_clast(index as u32, side_count, ring_count));
        create_prototype(format!("clast_{index}"), Group::Walls, CLAST_EXTENTS, levels)
    })
});
static RUBBLE: LazyLock<[Arc<Prototype>; RUBBLE_COUNT]> = LazyLock::new(|| {
    std::array::from_fn(|index| {
        let corners = sample_rubble_corners(&mut Random::for_item(0, index));
        let levels =
            RUBBLE_LEVELS.map(|corner_count| build_convex_hull(&corners[..corners.len().min(corner_count)]));
        create_prototype(format!("rubble_{index}"), Group::Breakdown, RUBBLE_EXTENTS, levels)
    })
});

fn create_prototype(name: String, group: Group, extents: Vec3, levels: [Surface; 3]) -> Arc<Prototype> {
    // Half of it is buried.
    let visible_area = 2.0 * extents.x * extents.y;
    Arc::new(Prototype { name: Some(name), group, visible_area, levels: levels.into() })
}

fn create_vertex(point: Vec3, extents: Vec3) -> SurfaceVertex {
    SurfaceVertex::new(point * extents, 0.0, (0.5 + 0.5 * point.y).clamp(0.0, 1.0))
}

/// An ellipsoid with a lobed outline.
fn build_clast(seed: u32, side_count: usize, ring_count: usize) -> Surface {
    let mut points = Vec::new();
    for ring in 1..=ring_count {
        let (radius, depth) = libm::sincosf(PI * ring as f32 / (ring_count + 1) as f32);
        points.extend((0..side_count).map(|side| {
            let angle = TAU * side as f32 / side_count as f32;
            let lobes = [2, 3].map(|frequency| {
                libm::sinf(frequency as f32 * angle + TAU * hash_to_unit(seed, &[frequency]))
            });
            (angle_to_direction(angle) * radius * (1.0 + CLAST_LOBE_AMPLITUDE * (lobes[0] + lobes[1])))
                .with_y(-depth)
        }));
    }
    points.extend([Vec3::NEG_Y, Vec3::Y]);
    Surface::from_loft(
        points.into_iter().map(|point| create_vertex(point, CLAST_EXTENTS)).collect(),
        side_count,
    )
}

/// The corners in farthest-point order, so that any prefix approximates the whole.
fn sample_rubble_corners(random: &mut Random) -> Vec<Vec3> {
    let mut planes = Vec::new();
    for axis in [Vec3::X, Vec3::Y, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Y, Vec3::NEG_Z] {
        let skew =
            Vec3::from_array([(); 3].map(|()| random.sample_symmetric(1.0))).reject_from_normalized(axis);
        let normal = axis + skew.normalize() * if axis.y == 0.0 { FRACTURE_SKEW } else { BEDDING_SKEW };
        planes.push(normal.extend(FACE_DISTANCE));
    }
    let mut corners = intersect_half_spaces(&planes);
    for x in [-1.0, 1.0] {
        let normal = Vec3::new(x, random.sample_range(0.2, 1.0), random.sample_sign());
        let support = corners.iter().map(|corner| corner.dot(normal)).fold(0.0, f32::max);
        planes.push(normal.extend(support * random.sample_range(CHIP_DISTANCE[0], CHIP_DISTANCE[1])));
    }
    corners = intersect_half_spaces(&planes);
    for corner in &mut corners {
        *corner += Vec3::from_array([(); 3].map(|()| random.sample_symmetric(CORNER_JITTER)));
    }
    for count in 1..corners.len() {
        let (chosen, remaining) = corners.split_at_mut(count);
        let measure_distance =
            |point: &Vec3| chosen.iter().map(|other| other.distance(*point)).fold(f32::MAX, f32::min);
        remaining.sort_by(|a, b| measure_distance(b).total_cmp(&measure_distance(a)));
    }
    corners
}

/// The corners of the polyhedron in which `point · plane.xyz <= plane.w` for all of `planes`.
fn intersect_half_spaces(planes: &[Vec4]) -> Vec<Vec3> {
    const TOLERANCE: f32 = 1e-4;
    let mut corners = Vec::new();
    for (index, a) in planes.iter().enumerate() {
        for (index, b) in planes.iter().enumerate().skip(index + 1) {
            for c in &planes[index + 1..] {
                let normals = Mat3::from_cols(a.truncate(), b.truncate(), c.truncate()).transpose();
                corners.extend(normals.try_inverse().map(|inverse| inverse * Vec3::new(a.w, b.w, c.w)));
            }
        }
    }
    corners.retain(|corner| planes.iter().all(|plane| corner.dot(plane.truncate()) < plane.w + TOLERANCE));
    corners
}

/// The convex hull of a few `points` in general position, by testing every triangle.
fn build_convex_hull(points: &[Vec3]) -> Surface {
    let mut triangles = Vec::new();
    for a in 0..points.len() {
        for b in a + 1..points.len() {
            for c in (a + 1..points.len()).filter(|&c| c != b) {
                let normal = (points[b] - points[a]).cross(points[c] - points[a]);
                let mut others = (0..points.len()).filter(|index| ![a, b, c].contains(index));
                if others.all(|index| normal.dot(points[index] - points[a]) < 0.0) {
                    triangles.push([a, b, c]);
                }
            }
        }
    }
    let hull_indices: Vec<usize> =
        (0..points.len()).filter(|index| triangles.as_flattened().contains(index)).collect();
    let renumber = |index: usize| hull_indices.partition_point(|&other| other < index) as u32;
    Surface::new(
        hull_indices.iter().map(|&index| create_vertex(points[index], RUBBLE_EXTENTS)).collect(),
        triangles.iter().map(|corners| corners.map(renumber)).collect(),
    )
}

/// A half-buried stone. A clast is imbricated: its downstream edge is raised, and its long axis lies across the flow.
/// Rubble has its edge raised towards `instance.heading`.
pub(super) fn place_stone(instance: &DecorInstance, floor: &VerticalHit, seed: u32) -> Shape {
    let sample_range = |key: i32, [min, max]: [f32; 2]| mix(min, max, hash_to_unit(seed, &[key]));
    let (prototypes, extents, up_axis, forward) = if instance.kind == DecorKind::Clast {
        let (sine, cosine) = libm::sincosf(sample_range(0, CLAST_DIP));
        (&CLASTS[..], CLAST_EXTENTS, Vec3::Y * cosine - instance.heading * sine, instance.heading)
    } else {
        let up_axis = floor.normal - instance.heading * sample_range(0, RUBBLE_LEAN);
        (&RUBBLE[..], RUBBLE_EXTENTS, up_axis, angle_to_direction(sample_range(1, [0.0, TAU])))
    };
    let [length, half_thickness] = instance.size;
    let up_axis = up_axis.normalize_or(Vec3::Y);
    let long_axis = up_axis.cross(forward).normalize_or(up_axis.any_orthonormal_vector());
    Shape {
        prototype: prototypes[seed as usize % prototypes.len()].clone(),
        translation: floor.position + up_axis * half_thickness * sample_range(2, CENTRE_HEIGHT),
        rotation: Quat::from_mat3(&Mat3::from_cols(long_axis, up_axis, long_axis.cross(up_axis))).normalize(),
        scale: Vec3::splat(0.5 * length / extents.x).with_y(half_thickness / extents.y),
    }
}

#[cfg(test)]
pub(super) fn iter_prototypes() -> impl Iterator<Item = &'static Arc<Prototype>> {
    CLASTS.iter().chain(RUBBLE.iter())
}
