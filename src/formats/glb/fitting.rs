//! Water, fitted to each exported level of the rock.
//!
//! Simplification moves the rock by up to a level's error, so the water of the full mesh would not meet it.
//! Each fitted face is in the chunk of the rock that it meets, so they stay in contact in any mix of levels.

use std::borrow::Cow;

use rayon::prelude::*;

use super::{
    levels::{ExportTriangle, LodLevel},
    material::GlbMaterial,
};
use crate::{Cave, Mesh, Result, recipe::Export};

/// One level for each of the rock's, which all index the vertices of `mesh`.
#[derive(Default)]
pub(super) struct FittedMesh<'a> {
    pub mesh: Cow<'a, Mesh>,
    pub levels: Vec<LodLevel>,
}

impl<'a> FittedMesh<'a> {
    fn from_full_mesh(mesh: &'a Mesh, material: Option<GlbMaterial>, options: &Export) -> Self {
        Self { mesh: Cow::Borrowed(mesh), levels: vec![LodLevel::from_mesh(mesh, material, options)] }
    }

    /// Appends `part` to the mesh, and returns its triangles with their new vertex indices.
    fn append_mesh(&mut self, part: &Mesh) -> &[[u32; 3]] {
        let mesh = self.mesh.to_mut();
        let first_vertex = mesh.vertices.len() as u32;
        let first_triangle = mesh.triangles.len();
        mesh.vertices.extend(&part.vertices);
        mesh.triangles
            .extend(part.triangles.iter().map(|triangle| triangle.map(|vertex| first_vertex + vertex)));
        &mesh.triangles[first_triangle..]
    }
}

/// The water keeps its height at each remaining vertex of the rock, and its shore is cut against each level.
pub(super) fn fit_water<'a>(cave: &'a Cave, rock_levels: &[LodLevel]) -> Result<FittedMesh<'a>> {
    let rock = cave.mesh()?;
    if is_unsimplified(rock, rock_levels) {
        return Ok(FittedMesh::from_full_mesh(
            cave.water()?,
            Some(GlbMaterial::Water),
            &cave.recipe().export,
        ));
    }
    let surface = cave.get_water()?.sample_surface(rock);
    let mut fitted = FittedMesh::default();
    for level in rock_levels {
        let parts = level.chunks.par_iter().map(|(&chunk, faces)| {
            let triangles: Vec<[u32; 3]> = faces.iter().map(|face| face.corners).collect();
            (chunk, surface.build_mesh(rock, &triangles))
        });
        let mut faces = Vec::new();
        for (chunk, part) in parts.collect::<Vec<_>>() {
            let triangles = fitted.append_mesh(&part).iter();
            faces.extend(
                triangles.map(|&corners| (chunk, ExportTriangle { corners, material: GlbMaterial::Water })),
            );
        }
        fitted.levels.push(LodLevel::from_faces(faces.into_iter(), level.error));
    }
    Ok(fitted)
}

fn is_unsimplified(rock: &Mesh, levels: &[LodLevel]) -> bool {
    matches!(levels, [level] if level.count_faces() == rock.triangles.len())
}

/// A level of `rock` as one mesh, with the chunk of each triangle.
pub(super) fn flatten_level(rock: &Mesh, level: &LodLevel) -> (Mesh, Vec<[i32; 3]>) {
    let mut groups: [Vec<[u32; 3]>; 5] = Default::default();
    let mut chunks: [Vec<[i32; 3]>; 5] = Default::default();
    for (&chunk, faces) in &level.chunks {
        for run in faces.chunk_by(|a, b| a.material == b.material) {
            if let GlbMaterial::Rock(group) = run[0].material {
                groups[group as usize].extend(run.iter().map(|face| face.corners));
                chunks[group as usize].extend(std::iter::repeat_n(chunk, run.len()));
            }
        }
    }
    (Mesh::from_groups(&rock.vertices, groups.each_ref().map(Vec::as_slice)), chunks.concat())
}
