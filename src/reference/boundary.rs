//! Closes the sides of the box: a noisy envelope of rock ends the passages, and a seal keeps the mesh inside.

use super::tasks::update_samples;
use crate::{
    Blueprint,
    field::{
        ENVELOPE_BLEND, ENVELOPE_DEPTH, MAX_EROSION_DEPTH, Samples,
        boundary::{
            ENVELOPE_MARGIN, ENVELOPE_NOISE_RANGE, ENVELOPE_WAVELENGTH, MAX_SEAM_FADE, SEAL_DEPTH_VOXELS,
            SEAM_FADE,
        },
    },
    math::{
        noise::{compute_phase, mix, sample_gradient_noise, smooth_max, smooth_step},
        random::derive_stream_seed,
        streams,
    },
    recipe::Boundary,
};

/// Adds the envelope, except at open portals. It is eroded later, so it is thicker than the maximum erosion depth.
pub(super) fn apply_envelope(blueprint: &Blueprint, base: &mut [Samples]) {
    let inputs = &blueprint.inputs;
    let grid = inputs.bricks.grid;
    let seed = derive_stream_seed(blueprint.recipe.seed, streams::BOUNDARY);
    update_samples(
        &inputs.bricks,
        &inputs.work.tasks[inputs.work.boundary.clone()],
        base,
        |task, cell, before| {
            let phase = compute_phase(cell + grid.origin, grid.voxel_size / ENVELOPE_WAVELENGTH);
            let variation =
                smooth_step(-ENVELOPE_NOISE_RANGE, ENVELOPE_NOISE_RANGE, sample_gradient_noise(phase, seed));
            let mut portal_distance = grid.band_width() + ENVELOPE_DEPTH;
            for portal in inputs.work.list_members(task).map(|member| &inputs.shapes[member]) {
                portal_distance =
                    portal_distance.min(portal.distance(portal.get_relative_position(cell, grid.voxel_size)));
            }
            let depth = grid.compute_depth_in_box(cell);
            let envelope = (mix(MAX_EROSION_DEPTH + ENVELOPE_MARGIN, ENVELOPE_DEPTH, variation) - depth)
                .min(portal_distance);
            let closed = smooth_max(before, envelope, ENVELOPE_BLEND).min(grid.band_width());
            // Where two regions overlap, the field contains only the portal that they share.
            let overlap = grid.halo as f32 * grid.voxel_size;
            let fade_end =
                (overlap + mix(SEAM_FADE, MAX_SEAM_FADE, variation)).min(ENVELOPE_DEPTH + ENVELOPE_BLEND);
            let region_weight = smooth_step(overlap, fade_end, depth);
            let seam_distance = portal_distance.clamp(-grid.truncation(), grid.band_width());
            if grid.halo > 0 && region_weight < 1.0 {
                mix(seam_distance, closed, region_weight)
            } else {
                closed
            }
        },
    );
}

/// Sets the samples outside the box to rock, and also the outermost samples of a closed box.
pub(super) fn seal_boundary(blueprint: &Blueprint, distance: &mut [Samples]) {
    let inputs = &blueprint.inputs;
    let grid = inputs.bricks.grid;
    update_samples(
        &inputs.bricks,
        &inputs.work.tasks[inputs.work.boundary.clone()],
        distance,
        |_, cell, before| match blueprint.recipe.boundary {
            _ if !grid.contains(cell) => grid.truncation(),
            Boundary::Closed => {
                before.max(SEAL_DEPTH_VOXELS * grid.voxel_size - grid.compute_depth_in_box(cell))
            }
            Boundary::Open | Boundary::Endless => before,
        },
    );
}
