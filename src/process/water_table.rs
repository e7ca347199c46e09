//! Water table: each stillstand of a falling water table dissolves a continuous notch along the side walls. Absent
//! in a hypogene cave.

use super::{ErosionChannel, ErosionPass, Process, context::ProcessContext};
use crate::{
    field::sample_context::{Erosion, SampleContext},
    math::{noise::smooth_step, random::Random, streams},
    recipe::{Genesis, Stage},
};

shader_constants! {
    /// The depth of the highest notch, in metres.
    NOTCH_DEPTH: f32 = 0.6;
    /// The fraction of that depth lost at each later stillstand, which is shorter.
    STAGE_DEPTH_DECAY: f32 = 0.15;
    /// The half-height of a notch in metres, and its minimum in voxels.
    NOTCH_HALF_HEIGHT: f32 = 0.3;
    MIN_NOTCH_HALF_HEIGHT_VOXELS: f32 = 1.5;
    /// The wavelength of the variation in a notch's elevation, in metres.
    FLUCTUATION_WAVELENGTH: f32 = 7.0;
    /// The passage radius at which a notch has its full depth, in metres.
    FULL_NOTCH_RADIUS: f32 = 1.6;
    /// The absolute facing up to which a notch has its full depth.
    FULL_NOTCH_FACING: f32 = 0.6;
}

/// The vertical margin round the notches in which the process weight is 1, in metres, so that it truncates no notch.
const WEIGHT_MARGIN: f32 = 4.0;

pub(super) const PROCESS: Process = Process {
    missing_cause_reason: "no water table stood in a hypogene cave, or none at this level",
    erosion: Some(ErosionPass {
        stage: Stage::Flow,
        compute_weights,
        output_channels: &[ErosionChannel::Chemical],
        cpu_reference: erode,
        shader: include_str!("../../shaders/process/water_table.wgsl"),
        shader_constants: SHADER_CONSTANTS,
    }),
    ..Process::new(streams::WATER_TABLE)
};

fn compute_weights(context: &ProcessContext<'_>, _: &mut Random) -> Vec<f32> {
    let water_table = &context.recipe.water_table;
    let paleo_surface = context.plan.compute_paleo_water_table();
    let lowest_level = water_table.level - water_table.drop * (water_table.stages - 1) as f32;
    context.map_stations(|station| {
        let floor_level = paleo_surface.height_above(station.position) - station.floor;
        let is_in_range = floor_level < water_table.level + WEIGHT_MARGIN
            && floor_level + station.height > lowest_level - WEIGHT_MARGIN;
        f32::from(is_in_range && context.recipe.genesis != Genesis::Hypogene)
    })
}

fn erode(sample: &SampleContext<'_>, erosion: Erosion) -> Erosion {
    let water_table = &sample.recipe.water_table;
    let stage_drop = water_table.drop;
    let fluctuation = water_table.fluctuation * sample.sample_noise(0, FLUCTUATION_WAVELENGTH, 0);
    let depth_below_highest =
        water_table.level - sample.strata.compute_height_above_water(sample.position) + fluctuation;
    let stage = (depth_below_highest / stage_drop + 0.5).floor().clamp(0.0, water_table.stages as f32 - 1.0);
    let half_height =
        NOTCH_HALF_HEIGHT.max(MIN_NOTCH_HALF_HEIGHT_VOXELS * sample.voxel_size).min(0.5 * stage_drop);
    let offset = (depth_below_highest - stage * stage_drop) / half_height;
    let profile = (1.0 - offset * offset).max(0.0) * (1.0 - STAGE_DEPTH_DECAY * stage);
    let size_mask = smooth_step(0.0, FULL_NOTCH_RADIUS, sample.radius);
    let wall_mask = smooth_step(1.0, FULL_NOTCH_FACING, sample.facing.abs());
    let max_depth = sample.strength * sample.weight * NOTCH_DEPTH;
    erosion.add_chemical(max_depth * profile * size_mask * wall_mask)
}
