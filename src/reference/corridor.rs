//! Keeps the corridor of a playable cave open after the deposits. Sediment fills the hollows in its tread and the pits
//! that repair found, and whatever obstructs it is removed.

use super::tasks::update_samples;
use crate::{
    Blueprint,
    corridor::get_floor_limits,
    field::{
        Samples,
        sdf::{
            corridor_segment::{
                BASE_LEVEL_BLEND, CLEAR_CEILING_BLEND, CLEAR_FLOOR_BLEND, CLEAR_WIDTH_SCALE,
                CLEAR_WIDTH_VARIATION, CorridorSegment, DEPOSIT_TOLERANCE_FRACTION, HEADROOM_START,
                INITIAL_TREAD_WEIGHT, MAX_DEPOSIT_TOLERANCE_RATIO, PIT_SEDIMENT_DEPTH, RIM_BLEND,
                SegmentProjection, TREAD_FILL_DEPTH, TREAD_RANGE, TREAD_WIDTH_FRACTION, UNDULATION_AMPLITUDE,
                sample_undulation,
            },
            shape::FAR_DISTANCE,
        },
    },
    math::{
        noise::{smooth_max, smooth_min},
        random::derive_stream_seed,
        streams,
    },
};

pub(super) fn apply_corridor(blueprint: &Blueprint, distance: &mut [Samples]) {
    let inputs = &blueprint.inputs;
    let bricks = &inputs.final_bricks;
    let grid = &bricks.grid;
    let seed = derive_stream_seed(blueprint.recipe.seed, streams::CORRIDOR);
    let supersample_shift = blueprint.recipe.surface.supersample.ilog2();
    let deposit_tolerance = DEPOSIT_TOLERANCE_FRACTION * get_floor_limits(&blueprint.recipe).relief;
    let tasks = &inputs.work.tasks[inputs.work.corridor.clone()];
    update_samples(bricks, tasks, distance, |task, cell, before| {
        if !grid.contains(cell) {
            return before;
        }
        let projections = inputs
            .list_corridor_segments(task, grid.is_in_halo(cell))
            .map(|segment| (segment, segment.project_cell(cell, grid.voxel_size, supersample_shift)));
        let undulation = sample_undulation(cell + grid.origin, grid.voxel_size, seed);
        clear_sample(projections, undulation, deposit_tolerance, before)
            .clamp(-bricks.truncation, bricks.truncation)
    });
}

/// The value of a sample after the fills and cuts of the segments in `projections`.
fn clear_sample<'a>(
    projections: impl Iterator<Item = (&'a CorridorSegment, SegmentProjection)>,
    undulation: f32,
    deposit_tolerance: f32,
    before: f32,
) -> f32 {
    // The height above the tread and its tolerance are weighted means over the segments. The small initial weight
    // defines them where no segment is in range.
    let (mut tread_sum, mut tolerance_sum, mut weight_sum) = (0.0, 0.0, INITIAL_TREAD_WEIGHT);
    let [mut fill_distance, mut cut_distance, mut headroom_distance, mut pit_distance] = [FAR_DISTANCE; 4];
    for (segment, projection) in projections {
        let (distance, height) = (projection.horizontal_distance, projection.height);
        let weight =
            projection.tread_weight * (1.0 - (height.abs() - TREAD_FILL_DEPTH) / TREAD_RANGE).clamp(0.0, 1.0);
        tread_sum += weight * projection.plane_height;
        tolerance_sum += weight * segment.tolerance;
        weight_sum += weight;

        // A climb has no tread.
        let slab_distance =
            height.abs() + (FAR_DISTANCE * f32::from(segment.weight == 0.0) - TREAD_FILL_DEPTH);
        fill_distance =
            fill_distance.min((distance - TREAD_WIDTH_FRACTION * segment.half_width).max(slab_distance));
        let side_distance =
            distance - segment.half_width * (CLEAR_WIDTH_SCALE + CLEAR_WIDTH_VARIATION * undulation);
        cut_distance = cut_distance.min(side_distance.max(slab_distance - HEADROOM_START));
        let ceiling_distance = height - (segment.headroom + UNDULATION_AMPLITUDE * undulation);
        headroom_distance = headroom_distance.min(
            smooth_max(side_distance, ceiling_distance, CLEAR_CEILING_BLEND).max(HEADROOM_START - height),
        );
        let sediment_depth = segment.pit_fill_depth.min(PIT_SEDIMENT_DEPTH);
        pit_distance = pit_distance
            .min((distance - segment.passage_half_width.x).max(height).max(-height - sediment_depth));
    }
    let tread_height = tread_sum / weight_sum - UNDULATION_AMPLITUDE * undulation;
    let tolerance = tolerance_sum / weight_sum;
    let filled = -(tread_height + (tolerance + deposit_tolerance)).max(fill_distance);
    let max_height = tolerance + deposit_tolerance.min(MAX_DEPOSIT_TOLERANCE_RATIO * tolerance);
    let cleared =
        smooth_max(max_height - tread_height, cut_distance, CLEAR_FLOOR_BLEND).min(headroom_distance);
    let silted = smooth_max(before, -pit_distance, BASE_LEVEL_BLEND);
    smooth_min(smooth_max(silted, filled, RIM_BLEND), cleared, RIM_BLEND)
}
