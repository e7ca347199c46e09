//! Computes vertex normals from the adjacent faces, or smooths them once within each group.

use glam::{IVec3, Vec3};
use rustc_hash::FxHashMap;

use super::mesher::{SurfaceMesher, select_group};
use crate::{
    blueprint::MeshPass,
    mesh::{
        UnweldedMesh,
        marching_cubes::normalize_or,
        surface_constants::{NORMAL_SUM_SCALE, SMOOTHING_FRACTION},
    },
};

/// The contributions of the triangles around one welded vertex.
#[derive(Clone, Copy, Default)]
struct NormalSum {
    /// In fixed point, so that it is independent of the order of summation.
    normal: IVec3,
    /// The sum of `next - previous` over the triangles' welded indices, which is 0 for a closed fan.
    fan_checksum: isize,
}

impl SurfaceMesher<'_> {
    /// A vertex whose triangle fan is open keeps its normal.
    pub(super) fn update_normals(self, pass: MeshPass, meshes: &mut [UnweldedMesh]) {
        let is_smoothing = pass == MeshPass::Smooth;
        let (representatives, welded_count) = weld_vertices(meshes);
        let mut sums = vec![NormalSum::default(); welded_count];
        for (mesh, representatives) in meshes.iter().zip(&representatives) {
            gather_normals(mesh, representatives, is_smoothing, &mut sums);
        }
        let fraction =
            if is_smoothing { SMOOTHING_FRACTION * self.blueprint.recipe.surface.smoothing } else { 1.0 };
        for (mesh, representatives) in meshes.iter_mut().zip(&representatives) {
            apply_normals(mesh, representatives, &sums, fraction);
        }
    }
}

/// Gives bit-identical positions one index. Returns that index for each vertex of each mesh, and the index count.
fn weld_vertices(meshes: &[UnweldedMesh]) -> (Vec<Vec<usize>>, usize) {
    let mut weld_table: FxHashMap<[u32; 3], usize> = FxHashMap::default();
    let representatives = meshes
        .iter()
        .map(|mesh| {
            mesh.vertices
                .iter()
                .map(|vertex| {
                    let next_index = weld_table.len();
                    *weld_table.entry(vertex.position.map(f32::to_bits)).or_insert(next_index)
                })
                .collect()
        })
        .collect();
    (representatives, weld_table.len())
}

fn gather_normals(
    mesh: &UnweldedMesh,
    representatives: &[usize],
    is_smoothing: bool,
    sums: &mut [NormalSum],
) {
    let rotations = mesh.triangles.iter().flat_map(|&[a, b, c]| [[a, b, c], [b, c, a], [c, a, b]]);
    for corners @ [current, next, previous] in rotations.map(|corners| corners.map(|corner| corner as usize))
    {
        let contribution = if !is_smoothing {
            let [position, next, previous] = corners.map(|corner| Vec3::from(mesh.vertices[corner].position));
            normalize_or(next - position, Vec3::ZERO).cross(normalize_or(previous - position, Vec3::ZERO))
        } else if select_group(&mesh.material_weights[current]) == select_group(&mesh.material_weights[next])
        {
            mesh.vertices[next].normal.into()
        } else {
            Vec3::ZERO
        };
        let sum = &mut sums[representatives[current]];
        sum.normal += (contribution * NORMAL_SUM_SCALE).as_ivec3();
        sum.fan_checksum += representatives[next] as isize - representatives[previous] as isize;
    }
}

/// Interpolates each normal by `fraction` towards its normalized sum.
fn apply_normals(mesh: &mut UnweldedMesh, representatives: &[usize], sums: &[NormalSum], fraction: f32) {
    for (vertex, &representative) in mesh.vertices.iter_mut().zip(representatives) {
        let sum = sums[representative];
        if sum.fan_checksum == 0 {
            let normal = Vec3::from(vertex.normal);
            vertex.normal =
                normalize_or(normal.lerp(normalize_or(sum.normal.as_vec3(), normal), fraction), normal)
                    .into();
        }
    }
}
