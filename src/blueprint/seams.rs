//! The inputs that two regions of an endless cave must share at a seam. Each is computed relative to the seam's cell,
//! so that it has the same bits in both.

use glam::IVec3;

use super::conduits;
use crate::{
    Plan, Recipe,
    field::{
        MAX_EROSION_DEPTH, VoxelGrid,
        frame::FlowSource,
        sdf::shape::{LIP_BLEND, Shape, Sweep},
    },
    math::iterate_lattice,
    plan::{
        STATION_SPACING,
        seams::{Seam, compute_shared_extent},
    },
};

/// The distance from a grid edge at which its vertex reads samples, in cells.
const MESHER_STENCIL_RADIUS: i32 = 2;

/// The shapes of the seam's passage.
pub(super) fn build_shapes(seam: &Seam, voxel_size: f32) -> impl Iterator<Item = Shape> {
    seam.sweeps.iter().map(move |sweep| {
        let shape = sweep.build_shape(voxel_size);
        Shape { cell: shape.cell + seam.cell, ..shape }
    })
}

/// The sources from which the frames near a seam are taken: a brick corner takes the nearest.
///
/// That may belong to a seam of another region, so all that can be the nearest are included.
pub(super) fn build_sources(recipe: &Recipe, plan: &Plan, grid: &VoxelGrid) -> Vec<FlowSource> {
    let [length, wall_distance] = compute_shared_extent(grid);
    let get_range = |seam: &Seam| seam.sweeps.iter().map(|sweep| sweep.ends[0].length()).fold(0.0, f32::max);
    let is_in_range = |seam: &&Seam| {
        plan.seams.iter().any(|own| {
            let distance = grid.cell_to_position(seam.cell - own.cell).length();
            distance < get_range(seam) + get_range(own) + 2.0 * (wall_distance + STATION_SPACING)
        })
    };
    let sources: Vec<FlowSource> = (plan.nearby_seams.iter().filter(is_in_range))
        .flat_map(|seam| Vec::from_iter(conduits::build_sources(&seam.to_conduit(recipe), grid.voxel_size)))
        .collect();
    let half_size = grid.meshed_bounds()[1] + length;
    let is_near_box = |source: &FlowSource| {
        let position = grid.cell_to_position(source.cell);
        position.clamp(-half_size, half_size).distance(position) < wall_distance + grid.voxel_size
    };
    sources
        .into_iter()
        .filter(is_near_box)
        .map(|source| FlowSource { length, wall_distance, ..source })
        .collect()
}

/// The cells of `final_grid` that the vertices on a seam read. Neither region sees all of a component of rock or air
/// that contains one, so both keep it.
pub(super) fn list_anchor_cells(seam: &Seam, grid: &VoxelGrid, final_grid: &VoxelGrid) -> Vec<IVec3> {
    let centre = seam.cell * (grid.voxel_size / final_grid.voxel_size) as i32;
    let axis = seam.outward.abs().max_position();
    let mut bounds = [IVec3::MAX, IVec3::MIN];
    for sweep in &seam.sweeps {
        let (min, max) = sweep.build_shape(1.0).compute_bounds(MAX_EROSION_DEPTH + grid.truncation());
        let [min, max] =
            [min, max].map(|corner| ((sweep.ends[0] + corner) / final_grid.voxel_size).as_ivec3());
        if min[axis] <= 0 && max[axis] >= 0 {
            bounds = [bounds[0].min(min), bounds[1].max(max)];
        }
    }
    bounds[0][axis] = -MESHER_STENCIL_RADIUS;
    bounds[1][axis] = MESHER_STENCIL_RADIUS;
    let [min, max] = bounds.map(|corner| (centre + corner).clamp(final_grid.min_cell, final_grid.max_cell));
    iterate_lattice(min, max).collect()
}

/// Whether a form that is carved after erosion changes no sample within the halo's depth of a side.
pub(super) fn avoids_halo(form: &Sweep, grid: &VoxelGrid) -> bool {
    let (form_min, form_max) =
        form.build_shape(grid.voxel_size).compute_bounds(grid.truncation() + LIP_BLEND);
    let [box_min, box_max] = grid.meshed_bounds();
    let halo_depth = grid.halo as f32 * grid.voxel_size;
    grid.halo == 0
        || (form.ends[0] + form_min - halo_depth).cmpgt(box_min).all()
            && (form.ends[0] + form_max + halo_depth).cmplt(box_max).all()
}
