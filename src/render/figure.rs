//! The scale figure: a caver 1.8 m tall, modelled as a smooth union of tapered capsules.
//!
//! The cave mesher extracts it as a cavity, so its normals and winding are then flipped.

use glam::{IVec3, Vec3, vec3};

use crate::{
    Field, Mesh, Result,
    math::{iterate_lattice, noise::smooth_min},
    mesh::marching_cubes,
};

/// In metres.
const VOXEL_SIZE: f32 = 0.022;
/// The smooth-minimum width between capsules, in metres.
const BLEND_WIDTH: f32 = 0.02;
/// The position of the first sample, relative to the point between the feet. The figure faces +z.
const GRID_ORIGIN: Vec3 = vec3(-0.48, -0.2, -0.4);
const SAMPLE_COUNTS: [u32; 3] = [45, 95, 38];

/// The square root of a linear RGB colour, and a cloth weight: 255 for cloth, 0 for glossy surfaces.
type FigureMaterial = [u8; 4];
const SUIT: FigureMaterial = [165, 52, 34, 255];
const RUBBER: FigureMaterial = [36, 36, 38, 90];
const HELMET: FigureMaterial = [225, 220, 205, 0];
const SKIN: FigureMaterial = [185, 140, 115, 60];
const BAG: FigureMaterial = [165, 135, 45, 255];

/// One end of a capsule, in metres.
#[derive(Clone, Copy)]
struct CapsuleEnd {
    centre: Vec3,
    radius: f32,
}

#[derive(Clone, Copy)]
struct BodyPart {
    start: CapsuleEnd,
    end: CapsuleEnd,
    material: FigureMaterial,
}

impl BodyPart {
    fn compute_distance(&self, point: Vec3) -> f32 {
        let Self { start, end, .. } = self;
        let projection = (point - start.centre).dot(end.centre - start.centre);
        let fraction = (projection / start.centre.distance_squared(end.centre)).clamp(0.0, 1.0);
        point.distance(start.centre.lerp(end.centre, fraction))
            - (start.radius + (end.radius - start.radius) * fraction)
    }
}

/// The left half of the body if `side` is 1, and the right half if it is -1.
fn build_body_half(side: f32) -> [BodyPart; 13] {
    let sphere = |x: f32, y: f32, z: f32, radius: f32| CapsuleEnd { centre: vec3(x * side, y, z), radius };
    let knee = sphere(0.15, 0.5, 0.05 + 0.11 * side, 0.08);
    let ankle = sphere(0.17, 0.04, 0.13 * side, 0.056);
    // The left hand rests on the hip.
    let (elbow, wrist) = if side > 0.0 {
        (sphere(0.37, 1.2, -0.07, 0.058), sphere(0.22, 1.05, 0.05, 0.043))
    } else {
        (sphere(0.29, 1.15, -0.02, 0.058), sphere(0.3, 0.95, 0.12, 0.043))
    };
    let shin = CapsuleEnd { centre: knee.centre.lerp(ankle.centre, 0.35), radius: 0.074 };
    let heel = CapsuleEnd { centre: ankle.centre.with_y(-0.1), radius: 0.055 };
    let toe = CapsuleEnd { centre: ankle.centre + vec3(0.04 * side, -0.02, 0.15), radius: 0.048 };
    let hand = CapsuleEnd { centre: wrist.centre - Vec3::Y * 0.07, radius: 0.042 };
    [
        (sphere(0.085, 0.92, 0.0, 0.115), knee, SUIT),
        (knee, shin, SUIT),
        (shin, heel, RUBBER),
        (ankle, toe, RUBBER),
        (sphere(0.05, 1.05, 0.01, 0.122), sphere(0.07, 1.36, 0.02, 0.135), SUIT),
        (sphere(0.06, 1.02, 0.01, 0.128), sphere(0.0, 1.02, 0.01, 0.13), RUBBER),
        (sphere(0.19, 1.43, 0.01, 0.075), elbow, SUIT),
        (elbow, wrist, SUIT),
        (wrist, hand, RUBBER),
        (sphere(0.0, 1.5, 0.02, 0.058), sphere(0.0, 1.63, 0.045, 0.086), SKIN),
        (sphere(0.0, 1.68, -0.005, 0.112), sphere(0.0, 1.695, 0.04, 0.108), HELMET),
        (sphere(0.0, 1.745, 0.11, 0.03), sphere(0.0, 1.755, 0.15, 0.032), RUBBER),
        (sphere(0.025, 1.1, -0.17, 0.085), sphere(0.035, 1.35, -0.18, 0.09), BAG),
    ]
    .map(|(start, end, material)| BodyPart { start, end, material })
}

/// Each vertex's `surface` holds its [`FigureMaterial`].
pub(super) fn build_figure_mesh() -> Result<Mesh> {
    let parts = [build_body_half(1.0), build_body_half(-1.0)].concat();
    let cells = iterate_lattice(IVec3::ZERO, IVec3::from(SAMPLE_COUNTS.map(|count| count as i32 - 1)));
    let distances: Vec<f32> = cells
        .map(|cell| {
            let point = GRID_ORIGIN + cell.as_vec3() * VOXEL_SIZE;
            parts
                .iter()
                .fold(1.0, |distance, part| smooth_min(distance, part.compute_distance(point), BLEND_WIDTH))
        })
        .collect();
    let mut mesh =
        marching_cubes::extract_isosurface(&Field::from_samples(SAMPLE_COUNTS, VOXEL_SIZE, &distances)?);
    for vertex in &mut mesh.vertices {
        let point = GRID_ORIGIN + Vec3::from(vertex.position);
        let nearest =
            parts.iter().min_by(|a, b| a.compute_distance(point).total_cmp(&b.compute_distance(point)));
        vertex.position = point.into();
        vertex.surface = nearest.map_or(SUIT, |part| part.material);
        vertex.normal = vertex.normal.map(|component| -component);
    }
    for triangle in &mut mesh.triangles {
        triangle.reverse();
    }
    Ok(mesh)
}
