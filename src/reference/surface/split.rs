//! One pass of edge splitting: along the borders between groups, or where the chord error exceeds the tolerance.

use glam::Vec3;

use super::mesher::{SurfaceMesher, select_group};
use crate::{
    Vertex,
    blueprint::MeshPass,
    mesh::{
        UnweldedMesh,
        marching_cubes::{GroupedTriangles, append_chunk},
        surface_constants::{CHORD_ERROR_SCALE, NORMAL_DELTA_SCALE, POSITION_DELTA_SCALE},
        table::SPLIT_CASES,
    },
};

/// Estimates an edge's chord error as the sagitta of an arc, `|normal_delta · position_delta| / 8`. The estimate is
/// increased where the normals differ greatly, which indicates a corner.
fn exceeds_chord_tolerance(start: &Vertex, end: &Vertex, tolerance: f32) -> bool {
    let normal_delta = ((Vec3::from(end.normal) - Vec3::from(start.normal)) * NORMAL_DELTA_SCALE).as_ivec3();
    let position_delta =
        ((Vec3::from(end.position) - Vec3::from(start.position)) * POSITION_DELTA_SCALE).as_ivec3();
    let sharpness = (NORMAL_DELTA_SCALE * NORMAL_DELTA_SCALE) as i32 + 2 * normal_delta.length_squared();
    normal_delta.dot(position_delta).abs() as f32 * sharpness as f32 > tolerance * CHORD_ERROR_SCALE
}

impl SurfaceMesher<'_> {
    /// All triangles of `mesh` must be in group 0.
    pub(super) fn split_triangles(self, pass: MeshPass, mesh: &mut UnweldedMesh) {
        let tolerance = self.blueprint.recipe.surface.tolerance;
        let triangles = std::mem::take(&mut mesh.triangles);
        for [triangle_range, ..] in std::mem::take(&mut mesh.chunks) {
            let mut groups = GroupedTriangles::default();
            for &corners in &triangles[triangle_range] {
                let corner_groups = corners.map(|corner| {
                    if pass == MeshPass::Cut {
                        select_group(&mesh.material_weights[corner as usize])
                    } else {
                        0
                    }
                });
                let mut edge_vertices = [0; 3];
                let mut split_mask = 0;
                for (edge, next) in [(0, 1), (1, 2), (2, 0)] {
                    let endpoints = [corners[edge] as usize, corners[next] as usize];
                    let [start, end] = endpoints.map(|index| &mesh.vertices[index]);
                    if corner_groups[edge] != corner_groups[next]
                        || pass == MeshPass::Refine && exceeds_chord_tolerance(start, end, tolerance)
                    {
                        edge_vertices[edge] = mesh.vertices.len() as u32;
                        split_mask |= 1 << edge;
                        self.add_split_vertex(pass, mesh, endpoints);
                    }
                }
                let points = [corners, edge_vertices];
                for &[a, b, c, group_corner] in SPLIT_CASES[split_mask] {
                    groups[corner_groups[usize::from(group_corner)]]
                        .push([a, b, c].map(|point| points.as_flattened()[usize::from(point)]));
                }
            }
            append_chunk(mesh, groups);
        }
    }
}
