//! Gives the open ground of the collars a material of its own, which a game replaces with its terrain's.

use glam::Vec3;

use super::{
    levels::{ExportTriangle, LodLevel},
    material::GlbMaterial,
};
use crate::{Mesh, terrain::Ground};

/// The greatest distance from a corner of open ground to the ground's surface, in metres.
const MAX_SURFACE_DISTANCE: f32 = 0.3;
/// Where the y of the unit normal is lower, the ground is bare rock.
const MIN_NORMAL_Y: f32 = 0.72;

/// `levels` of `rock`, with [`GlbMaterial::Ground`] on the open ground.
pub(super) fn assign_ground_material(ground: &Ground, rock: &Mesh, levels: &[LodLevel]) -> Vec<LodLevel> {
    let is_ground: Vec<bool> = (rock.vertices.iter())
        .map(|vertex| is_open_ground(ground, vertex.position.into(), vertex.normal.into()))
        .collect();
    let assign_faces = |faces: &[ExportTriangle]| {
        let (ground_faces, mut faces): (Vec<ExportTriangle>, Vec<_>) =
            faces.iter().partition(|face| face.corners.iter().all(|&corner| is_ground[corner as usize]));
        faces.extend(
            ground_faces.iter().map(|&face| ExportTriangle { material: GlbMaterial::Ground, ..face }),
        );
        faces
    };
    let assign_level = |level: &LodLevel| LodLevel {
        chunks: level.chunks.iter().map(|(&chunk, faces)| (chunk, assign_faces(faces))).collect(),
        error: level.error,
    };
    levels.iter().map(assign_level).collect()
}

/// A collar's rim counts at any slope, because it continues the terrain.
fn is_open_ground(ground: &Ground, position: Vec3, normal: Vec3) -> bool {
    ground.is_on_rim(position)
        || normal.y > MIN_NORMAL_Y
            && ground.is_underground(position - Vec3::Y * MAX_SURFACE_DISTANCE)
            && !ground.is_underground(position + Vec3::Y * MAX_SURFACE_DISTANCE)
}
