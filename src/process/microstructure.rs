//! Microstructure: the pore structure of the rock controls its dissolution. Connected microporosity gives uniform
//! retreat. Increasing permeability contrast concentrates the retreat into channels, and then into a few conduits.

use super::{ErosionChannel, ErosionPass, Process, context::ProcessContext};
use crate::{
    field::sample_context::{Erosion, SampleContext},
    math::{
        noise::{mix, smooth_step},
        random::Random,
        streams,
    },
    plan::WallType,
    recipe::Stage,
};

shader_constants! {
    /// The uniform retreat of fully microporous rock, in metres.
    UNIFORM_DEPTH: f32 = 0.11;
    /// The factor from the process weight to the coverage, which saturates at 1.
    COVERAGE_GAIN: f32 = 4.0;
    /// The depth of a conduit at permeability contrast 1, in metres.
    CONDUIT_DEPTH: f32 = 1.0;
    /// The permeability contrast above which channels become sparse conduits.
    CONDUIT_CONTRAST: f32 = 0.5;
    /// The fraction of the dissolution rate that remains when the reactant is exhausted.
    SATURATED_RATE: f32 = 0.6;
}

/// The minimum process weight. On a plain wall, the weight is the passage radius in metres, up to 1.
const MIN_WEIGHT: f32 = 0.33;

pub(super) const PROCESS: Process = Process {
    erosion: Some(ErosionPass {
        stage: Stage::Structure,
        compute_weights,
        output_channels: &[ErosionChannel::Chemical],
        cpu_reference: erode,
        shader: include_str!("../../shaders/process/microstructure.wgsl"),
        shader_constants: SHADER_CONSTANTS,
    }),
    ..Process::new(streams::MICROSTRUCTURE)
};

fn compute_weights(context: &ProcessContext<'_>, _: &mut Random) -> Vec<f32> {
    context.map_stations(|station| {
        if station.wall_type == WallType::Plain {
            station.radius().clamp(MIN_WEIGHT, 1.0)
        } else {
            MIN_WEIGHT
        }
    })
}

fn erode(sample: &SampleContext<'_>, erosion: Erosion) -> Erosion {
    let contrast = sample.strata.uniform.contrast;
    let coverage = (COVERAGE_GAIN * sample.weight).min(1.0);
    let uniform_depth = UNIFORM_DEPTH * sample.strata.uniform.microporosity * coverage;
    // Conduits are sparse enough to have their full depth on every wall type.
    let conduit_weight = mix(sample.weight, 1.0, smooth_step(CONDUIT_CONTRAST, 1.0, contrast) * coverage);
    let conduit_depth = CONDUIT_DEPTH * contrast * contrast * sample.sample_permeability() * conduit_weight;
    let rate = sample.strength * mix(SATURATED_RATE, 1.0, sample.reactant);
    erosion.add_chemical(rate * (uniform_depth + conduit_depth))
}
