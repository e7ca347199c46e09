//! Gives back bedrock that erosion removed, where a floor would trap the walker or a wall has a pinned size, and blends
//! the floor into the corridor's tread. It runs before any deposit, so all that it adds is bedrock.

use glam::{IVec3, Vec2};

use super::{atlas::Atlas, erosion::sample_base_near, tasks::update_samples};
use crate::{
    Blueprint,
    corridor::get_floor_limits,
    field::{
        VoxelGrid,
        sdf::{
            corridor_segment::{
                APRON_BLEND, APRON_CREST_WIDTH, APRON_END_SCALE, APRON_OVERLAP, APRON_WIDTH_VARIATION,
                BANK_SLOPE, BANK_START, BASE_LEVEL_BLEND, BASE_LEVEL_ROUGHNESS, BLEND_RANGE, CorridorSegment,
                EROSION_ALLOWANCE, FALLOFF_BIAS, FALLOFF_LATERAL, FALLOFF_OUTSIDE, FLOOR_FADE_END,
                FLOOR_FADE_START, INITIAL_TREAD_WEIGHT, MAX_PINNED_EROSION, MIN_PINNED_EROSION,
                PINNED_EROSION_CENTRE, PINNED_EROSION_FADE, PINNED_EROSION_GAIN, PIT_ROCK_DEPTH,
                PIT_ROCK_MARGIN, ROUGHNESS_WAVELENGTH, SHOULDER_ROUGHNESS, SHOULDER_WIDTH, SOLID_FADE,
                SUPPORT_TAPER, SUPPORT_TAPER_DEPTH, SegmentProjection, TREAD_CUT_HEIGHT, TREAD_RANGE,
                TREAD_ROUGHNESS, TREAD_WIDTH_FRACTION, UNDULATION_AMPLITUDE, sample_undulation,
            },
            shape::FAR_DISTANCE,
        },
    },
    math::{
        noise::{compute_phase, derive_seed, mix, sample_gradient_noise, smooth_max},
        random::derive_stream_seed,
        streams,
    },
};

/// What the segments near a sample determine. Lengths are in metres.
struct SegmentBlend {
    /// The height above the base level: a surface a little below the corridor, which extends to the walls.
    base_level_height: f32,
    tread_height: f32,
    tolerance: f32,
    /// The distance to the volume in which the tread replaces the field.
    support_distance: f32,
    /// The distance to the bedrock of the nearest pit fill or apron.
    fill_distance: f32,
    /// 1 at a pinned wall, and 0 far from one.
    protection: f32,
}

pub(super) fn grade_bedrock(blueprint: &Blueprint, atlas: &mut Atlas) {
    let inputs = &blueprint.inputs;
    let bricks = &inputs.bricks;
    let grid = &bricks.grid;
    let truncation = grid.truncation();
    let seed = derive_stream_seed(blueprint.recipe.seed, streams::CORRIDOR);
    let relief = get_floor_limits(&blueprint.recipe).relief;
    let tasks = &inputs.work.tasks[inputs.work.grade.clone()];
    update_samples(bricks, tasks, &mut atlas.field.distance, |task, cell, before| {
        if before >= truncation {
            return before;
        }
        let slot = task.slot as usize;
        let local = cell - bricks.get_first_cell(slot);
        let [below, planned, above] =
            [-1, 0, 1].map(|y| sample_base_near(bricks, &atlas.base, slot, local + IVec3::Y * y));
        let segments = inputs.list_corridor_segments(task, grid.is_in_halo(cell));
        let undulation_noise = sample_undulation(cell + grid.origin, grid.voxel_size, seed);
        let blend = blend_segments(segments, grid, cell, undulation_noise);
        let undulation = UNDULATION_AMPLITUDE * undulation_noise;
        let roughness = sample_roughness(grid, cell, seed);
        let openness = saturate((truncation - before) / (SOLID_FADE * truncation));

        let normal_y = (below - above) * (0.5 / grid.voxel_size);
        let limited = before + compute_floor_correction(planned - before, normal_y, relief) * openness;
        let protected_rock = mix(limited, planned - limit_pinned_erosion(planned - before), blend.protection);
        let base_level_height =
            blend.base_level_height.min(blend.fill_distance) - undulation - BASE_LEVEL_ROUGHNESS * roughness;
        let natural =
            smooth_max(protected_rock, -base_level_height, BASE_LEVEL_BLEND).clamp(-truncation, truncation);

        // A soft clamp keeps the natural floor's small forms on the tread.
        let tread_height = blend.tread_height - undulation - TREAD_ROUGHNESS * roughness;
        let deviation = natural + tread_height;
        let tread = (deviation * blend.tolerance / (blend.tolerance + deviation.abs() + 1e-6) - tread_height)
            .clamp(-truncation, truncation);
        let coverage =
            saturate(1.0 - (blend.support_distance - SHOULDER_ROUGHNESS * roughness) / SHOULDER_WIDTH);
        let change = (tread - natural) * coverage;
        // The shoulders do not cut solid rock or a pinned wall.
        natural + change.max(change * openness * (1.0 - blend.protection))
    });
}

fn saturate(value: f32) -> f32 {
    value.clamp(0.0, 1.0)
}

/// The rock to add so that a floor's `erosion` stays within `relief` of its mean, in metres.
fn compute_floor_correction(erosion: f32, normal_y: f32, relief: f32) -> f32 {
    let excess = erosion - EROSION_ALLOWANCE;
    let limited_excess = excess / (1.0 + (excess / relief) * (excess / relief)).sqrt();
    (excess - limited_excess) * saturate((normal_y - FLOOR_FADE_START) / (FLOOR_FADE_END - FLOOR_FADE_START))
}

/// The displacement of a pinned wall. It is centred on the planned wall, which doubles the relief that fits the tolerance.
fn limit_pinned_erosion(erosion: f32) -> f32 {
    saturate(erosion / PINNED_EROSION_FADE)
        * (PINNED_EROSION_GAIN * (erosion - PINNED_EROSION_CENTRE))
            .clamp(MIN_PINNED_EROSION, MAX_PINNED_EROSION)
}

/// Gradient noise, evaluated in every fourth layer of samples and interpolated between them.
fn sample_roughness(grid: &VoxelGrid, cell: IVec3, seed: u32) -> f32 {
    let [lower, upper] = [0, 4].map(|offset| {
        let world_cell = cell.with_y((cell.y & !3) + offset) + grid.origin;
        let phase = compute_phase(world_cell, grid.voxel_size / ROUGHNESS_WAVELENGTH);
        sample_gradient_noise(phase, derive_seed(seed, 1))
    });
    mix(lower, upper, 0.25 * (cell.y & 3) as f32)
}

/// The distance to the bank of rock that falls from each side of a raised segment, at a gradient that can be walked up.
fn compute_apron_distance(segment: &CorridorSegment, projection: &SegmentProjection, undulation: f32) -> f32 {
    let (lateral, height) = (projection.lateral_offset, projection.height);
    let distance = Vec2::new(lateral, APRON_END_SCALE * projection.overshoot).length();
    let fall = segment.apron_gradient
        * (distance - (APRON_CREST_WIDTH + APRON_WIDTH_VARIATION * undulation)).max(0.0);
    let base_distance = (-height - segment.apron_depths.x)
        .max(lateral - APRON_OVERLAP)
        .min((-height - segment.apron_depths.y).max(-lateral - APRON_OVERLAP));
    smooth_max(height + (segment.base_level_depth + fall), base_distance, APRON_BLEND)
}

fn blend_segments<'a>(
    segments: impl Iterator<Item = &'a CorridorSegment>,
    grid: &VoxelGrid,
    cell: IVec3,
    undulation: f32,
) -> SegmentBlend {
    // A sample at this height above the base level is unchanged.
    let max_height =
        (grid.truncation() + BASE_LEVEL_BLEND + UNDULATION_AMPLITUDE + BASE_LEVEL_ROUGHNESS).max(1.0);
    // The heights are weighted means over the segments. The small initial weights define them where no segment is in range.
    let (mut base_level_sum, mut base_level_weight_sum) = (1e-5 * max_height, 1e-5);
    let (mut tread_sum, mut tolerance_sum, mut tread_weight_sum) = (0.0, 0.0, INITIAL_TREAD_WEIGHT);
    let (mut support_distance, mut fill_distance, mut protection) = (FAR_DISTANCE, FAR_DISTANCE, 0.0f32);
    for segment in segments {
        let projection = segment.project_cell(cell, grid.voxel_size, 0);
        let (distance, height) = (projection.horizontal_distance, projection.height);
        let [passage_half_width, ceiling_height, max_bank_height] =
            [segment.passage_half_width, segment.ceiling_height, segment.bank_height]
                .map(|ends| mix(ends.x, ends.y, projection.fraction));
        let horizontal_excess = (distance - passage_half_width).max(0.0);
        let vertical_excess = (-height).max(height - ceiling_height).max(0.0);
        let excess_squared = horizontal_excess * horizontal_excess + vertical_excess * vertical_excess;
        let window = (1.0 - excess_squared / (BLEND_RANGE * BLEND_RANGE)).max(0.0);
        let falloff = window
            / (FALLOFF_OUTSIDE * excess_squared + (FALLOFF_LATERAL * distance * distance + FALLOFF_BIAS));
        let weight = segment.weight * falloff * falloff;
        let bank_height = (BANK_SLOPE * (distance - BANK_START)).max(0.0).min(max_bank_height);
        base_level_sum +=
            weight * (height + (segment.base_level_depth - bank_height)).clamp(-max_height, max_height);
        base_level_weight_sum += weight;
        let pit_side_distance = distance - passage_half_width - PIT_ROCK_MARGIN;
        let pit_distance =
            pit_side_distance.max(height + PIT_ROCK_DEPTH).max(-height - segment.pit_fill_depth);
        fill_distance =
            fill_distance.min(pit_distance).min(compute_apron_distance(segment, &projection, undulation));
        protection = protection.max(segment.protection * window);

        let vertical_distance = (height - TREAD_CUT_HEIGHT).max(-height - segment.support_depth);
        let tread_weight = projection.tread_weight * saturate(1.0 - vertical_distance / TREAD_RANGE);
        tread_sum += tread_weight * projection.plane_height.clamp(-max_height, max_height);
        tolerance_sum += tread_weight * segment.tolerance;
        tread_weight_sum += tread_weight;
        let side_distance = (distance - TREAD_WIDTH_FRACTION * segment.half_width)
            + SUPPORT_TAPER * (-height - SUPPORT_TAPER_DEPTH).max(0.0);
        support_distance = support_distance.min(side_distance.max(vertical_distance));
    }
    SegmentBlend {
        base_level_height: base_level_sum / base_level_weight_sum,
        tread_height: tread_sum / tread_weight_sum,
        tolerance: tolerance_sum / tread_weight_sum,
        support_distance,
        fill_distance,
        protection: saturate(protection),
    }
}
