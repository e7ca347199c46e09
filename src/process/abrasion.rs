//! Abrasion: a stream's sand and gravel scour its bed and the base of its walls, most deeply under standing
//! vortices. Absent without a stream, or if the sediment load is zero or covers the bed.

use super::{ErosionChannel, ErosionPass, Process, context::ProcessContext};
use crate::{
    field::sample_context::{Erosion, SampleContext},
    math::{noise::smooth_step, random::Random, streams},
    recipe::Stage,
};

shader_constants! {
    /// The scour depth under a vortex, in metres.
    SCOUR_DEPTH: f32 = 0.42;
    /// The height above the bed at which scour ends, in metres.
    SCOUR_HEIGHT: f32 = 1.5;
    /// The facing at which scour ends. It fades from a side wall to here.
    MAX_SCOUR_FACING: f32 = 0.4;
    /// The distance between vortices, in metres.
    VORTEX_SPACING: f32 = 1.7;
    /// The fraction of the depth that is uniform, and the fraction that a vortex adds.
    UNIFORM_SCOUR: f32 = 0.15;
    VORTEX_SCOUR: f32 = 0.85;
    /// The noise value at which a vortex has its full depth.
    VORTEX_CORE: f32 = 0.55;
}

/// The process weight in a chamber, most of whose floor is far from the stream.
const CHAMBER_WEIGHT: f32 = 0.4;

pub(super) const PROCESS: Process = Process {
    missing_cause_reason: "no stream, or its load is none or covers the bed",
    erosion: Some(ErosionPass {
        stage: Stage::Flow,
        compute_weights,
        output_channels: &[ErosionChannel::Mechanical],
        cpu_reference: erode,
        shader: include_str!("../../shaders/process/abrasion.wgsl"),
        shader_constants: SHADER_CONSTANTS,
    }),
    ..Process::new(streams::ABRASION)
};

fn compute_weights(context: &ProcessContext<'_>, _: &mut Random) -> Vec<f32> {
    context.map_stations(|station| {
        let coverage = if station.chamber.is_some() { CHAMBER_WEIGHT } else { 1.0 };
        context.compute_flood_power(station) * context.compute_abrasion_efficiency() * coverage
    })
}

fn erode(sample: &SampleContext<'_>, erosion: Erosion) -> Erosion {
    let height_falloff = (1.0 - sample.height / SCOUR_HEIGHT).clamp(0.0, 1.0);
    let vortex = UNIFORM_SCOUR
        + VORTEX_SCOUR * smooth_step(0.0, VORTEX_CORE, sample.sample_noise(0, VORTEX_SPACING, 0));
    let facing_mask = smooth_step(MAX_SCOUR_FACING, 0.0, sample.facing);
    let max_depth = sample.strength * sample.weight * SCOUR_DEPTH;
    erosion.add_mechanical(max_depth * height_falloff * height_falloff * vortex * facing_mask)
}
