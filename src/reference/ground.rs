//! Opens the air above the ground within each collar's patch. A steep slope near a mouth becomes an outcrop.

use glam::{IVec3, Vec3Swizzles};

use super::tasks::update_samples;
use crate::{
    Blueprint,
    blueprint::GroundInputs,
    field::Samples,
    math::{
        noise::{compute_phase, derive_seed, mix, sample_gradient_noise, smooth_min, smooth_step},
        random::derive_stream_seed,
        streams,
    },
    terrain::column::{
        CRAG_WAVELENGTH, FOOT_FADE, GROUND_BLEND_VOXELS, LEDGE_ELONGATION, LEDGE_NOISE_RANGE,
        LEDGE_WAVELENGTH, LEDGE_WEIGHT,
    },
};

/// The relief of an outcrop, from -1 to 0: ledges along the beds, and crags with sharp clefts.
fn sample_outcrop(cell: IVec3, voxel_size: f32, seed: u32) -> f32 {
    let ledge_phase = compute_phase(cell * IVec3::new(1, LEDGE_ELONGATION, 1), voxel_size / LEDGE_WAVELENGTH);
    let ledges = smooth_step(-LEDGE_NOISE_RANGE, LEDGE_NOISE_RANGE, sample_gradient_noise(ledge_phase, seed));
    let crags =
        sample_gradient_noise(compute_phase(cell, voxel_size / CRAG_WAVELENGTH), derive_seed(seed, 1));
    mix((2.0 * crags.abs()).min(1.0), ledges, LEDGE_WEIGHT) - 1.0
}

pub(super) fn open_ground(blueprint: &Blueprint, distance: &mut [Samples]) {
    let inputs = &blueprint.inputs;
    let grid = inputs.bricks.grid;
    let seed = derive_stream_seed(blueprint.recipe.seed, streams::OUTCROPS);
    let tasks = &inputs.work.tasks[inputs.work.ground.clone()];
    update_samples(&inputs.bricks, tasks, distance, |task, cell, before| {
        let tile = &inputs.ground.tiles[inputs.work.members[task.first as usize] as usize];
        let column = tile[GroundInputs::get_column_index(cell.xz())];
        let y = cell.y as f32 * grid.voxel_size;
        let relief = column.relief * smooth_step(0.0, FOOT_FADE, y - column.foot_height);
        let depth =
            (column.height - y) * column.normal_y + relief * sample_outcrop(cell, grid.voxel_size, seed);
        let top_cell = inputs.work.members[task.first as usize + 1].cast_signed();
        let air_distance = depth.max(grid.truncation() - (top_cell - cell.y) as f32 * grid.voxel_size);
        // The fillet would otherwise lower solid rock, next to bricks that the pass does not visit.
        let blended = smooth_min(before, air_distance, GROUND_BLEND_VOXELS * grid.voxel_size);
        let weight = smooth_step(grid.truncation(), grid.voxel_size, before.min(air_distance));
        mix(before.min(air_distance), blended, weight).max(-grid.truncation())
    });
}
