//! Collapses the triangles of the rock that encloses the air over each collar, and of the ground outside the collar.

use glam::{IVec2, Vec3, Vec3Swizzles};

use crate::{
    blueprint::GroundInputs,
    mesh::UnweldedMesh,
    terrain::clip::{ClipRegion, is_within},
};

fn is_clipped(region: &ClipRegion, clip_heights: &[f32], centroid: Vec3) -> bool {
    let cell = ((centroid.xz() / region.voxel_size).floor().as_ivec2() - region.first_cell)
        .clamp(IVec2::ZERO, region.cell_counts - 1);
    let ground_height =
        clip_heights[region.first_height as usize + (cell.x + region.cell_counts.x * cell.y) as usize];
    let max_height =
        if is_within(centroid.xz(), region.kept_bounds) { region.max_height } else { ground_height };
    is_within(centroid.xz(), region.enclosure_bounds) && centroid.y > max_height
}

pub(super) fn clip_triangles(ground: &GroundInputs, mesh: &mut UnweldedMesh) {
    for triangle in &mut mesh.triangles {
        let corners = triangle.map(|corner| Vec3::from(mesh.vertices[corner as usize].position));
        let centroid = corners.into_iter().sum::<Vec3>() / 3.0;
        if ground.clip_regions.iter().any(|region| is_clipped(region, &ground.clip_heights, centroid)) {
            *triangle = [triangle[0]; 3];
        }
    }
}
