//! Mass transfer: the ridges of the relief are exposed to undersaturated water and dissolve faster. Its recesses
//! hold saturated water and dissolve more slowly, unless a strong flow flushes them. Mechanical erosion is
//! unchanged. Absent without relief.

use super::{ErosionChannel, ErosionPass, Process, context::ProcessContext};
use crate::{
    field::sample_context::{Erosion, SampleContext},
    math::{noise::smooth_step, random::Random, streams},
    plan::WallType,
    recipe::{Stage, sample_strength},
};

shader_constants! {
    /// The maximum relative change in dissolution.
    TRANSFER_GAIN: f32 = 0.55;
    /// The additional depth dissolved from a ridge, in metres per unit of that change.
    RIDGE_LOSS: f32 = 0.45;
    /// The weights of the two largest relief bands, and the ratio of their wavelengths.
    LARGE_BAND_WEIGHT: f32 = 0.6;
    MEDIUM_BAND_WEIGHT: f32 = 0.4;
    RELIEF_LACUNARITY: f32 = 3.0;
    /// The value of their weighted sum at the bottom of a recess. It is 0 on a ridge.
    RECESS_BOTTOM: f32 = 0.5;
    /// The fraction of a recess's shelter that the fastest flow removes.
    MAX_FLUSHING: f32 = 0.65;
    /// The base-2 logarithms of the speeds, in m/s, at which flushing starts and is complete.
    FLUSHING_LOG_SPEED_START: f32 = -4.0;
    FLUSHING_LOG_SPEED_END: f32 = -1.0;
}

pub(super) const PROCESS: Process = Process {
    erosion: Some(ErosionPass {
        stage: Stage::Flow,
        compute_weights,
        output_channels: &[ErosionChannel::Chemical],
        cpu_reference: erode,
        shader: include_str!("../../shaders/process/mass_transfer.wgsl"),
        shader_constants: SHADER_CONSTANTS,
    }),
    ..Process::new(streams::MASS_TRANSFER)
};

fn compute_weights(context: &ProcessContext<'_>, _: &mut Random) -> Vec<f32> {
    // On a scalloped wall, the scallops determine the near-wall flow.
    context.map_stations(|station| {
        f32::from(matches!(station.wall_type, WallType::Plain | WallType::Chamber | WallType::Ledged))
    })
}

fn erode(sample: &SampleContext<'_>, erosion: Erosion) -> Erosion {
    let relief = &sample.recipe.relief;
    let recess = LARGE_BAND_WEIGHT * sample.sample_relief_octave(0, relief.scale)
        + MEDIUM_BAND_WEIGHT * sample.sample_relief_octave(1, relief.scale / RELIEF_LACUNARITY);
    let relief_strength = sample_strength(&sample.recipe.areas, "relief", relief.strength, sample.position);
    // Positive on a ridge and negative in a recess.
    let protrusion = (1.0 - 2.0 * smooth_step(0.0, RECESS_BOTTOM, recess)) * relief_strength.sqrt();
    let shelter =
        1.0 - MAX_FLUSHING * smooth_step(FLUSHING_LOG_SPEED_START, FLUSHING_LOG_SPEED_END, sample.log_speed);
    let gain = TRANSFER_GAIN * sample.strength * sample.weight;
    let rate_change = gain * (protrusion.max(0.0) + shelter * protrusion.min(0.0));
    erosion.add_chemical(erosion.chemical * rate_change + RIDGE_LOSS * rate_change.max(0.0))
}
