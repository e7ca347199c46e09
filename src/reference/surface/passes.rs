//! Runs marching cubes, and then each mesh pass of a blueprint's schedule.

use std::sync::Arc;

use rayon::prelude::*;

use super::{clip::clip_triangles, mesher::SurfaceMesher};
use crate::{
    blueprint::MeshPass,
    field::bricks::Chunk,
    mesh::{ChunkedMesh, UnweldedMesh, marching_cubes},
};

impl SurfaceMesher<'_> {
    pub fn build_mesh(self) -> ChunkedMesh {
        let mut meshes = self.extract_chunk_meshes();
        for pass in self.blueprint.list_mesh_passes() {
            self.run_mesh_pass(pass, &mut meshes);
        }
        let bricks = &self.atlas.field.bricks;
        let chunks = self.list_chunks().into_par_iter().zip(&meshes).flat_map_iter(|(chunk, mesh)| {
            mesh.weld_chunks().map(move |mesh| (chunk.coordinate, Arc::new(mesh)))
        });
        ChunkedMesh::new(
            bricks.grid.chunk_size(),
            self.blueprint.inputs.ground.stitch_chunks(chunks.collect()),
        )
    }

    /// The chunks of the atlas that are meshed.
    fn list_chunks(self) -> Vec<Chunk> {
        let is_meshed = |chunk: &&Chunk| {
            self.patch
                .is_none_or(|patch| patch.chunks.iter().any(|other| other.coordinate == chunk.coordinate))
        };
        self.atlas.field.bricks.chunks.iter().filter(is_meshed).cloned().collect()
    }

    /// The marching-cubes mesh of each chunk, before any mesh pass.
    pub fn extract_chunk_meshes(self) -> Vec<UnweldedMesh> {
        marching_cubes::mesh_chunks(&self.atlas.field, &self.list_chunks(), |crossing, mesh| {
            let (vertex, weights) = self.build_vertex(crossing);
            mesh.vertices.push(vertex);
            mesh.material_weights.push(weights);
        })
    }

    pub fn run_mesh_pass(self, pass: MeshPass, meshes: &mut [UnweldedMesh]) {
        match pass {
            MeshPass::Refine | MeshPass::Cut => {
                meshes.par_iter_mut().for_each(|mesh| self.split_triangles(pass, mesh))
            }
            MeshPass::Clip => {
                meshes.par_iter_mut().for_each(|mesh| clip_triangles(&self.blueprint.inputs.ground, mesh))
            }
            MeshPass::FaceNormals | MeshPass::Smooth => self.update_normals(pass, meshes),
        }
    }
}
