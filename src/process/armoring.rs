//! Armoring: patches of clay and oxide coat the wall, and reduce its dissolution by up to a factor of ten.
//! Mechanical erosion is unchanged. Absent in fast water, which strips the coating.

use super::{ErosionChannel, ErosionPass, Process, context::ProcessContext, interpolation::Interval};
use crate::{
    field::sample_context::{Erosion, SampleContext},
    math::{noise::smooth_step, random::Random, streams},
    plan::WallType,
    recipe::Stage,
};

shader_constants! {
    /// The fraction of dissolution that a full coating prevents.
    COATING_PROTECTION: f32 = 0.9;
    /// The size of a patch, in metres.
    COATING_WAVELENGTH: f32 = 5.0;
    /// The noise values at which the coating starts and is complete.
    COATING_NOISE_START: f32 = -0.1;
    COATING_NOISE_END: f32 = 0.25;
}

/// The flow velocities that leave no coating and a full one, in m/s.
const SHELTER_VELOCITY: Interval = Interval(0.45, 0.08);

pub(super) const PROCESS: Process = Process {
    missing_cause_reason: "the flow strips every coating",
    erosion: Some(ErosionPass {
        stage: Stage::Flow,
        compute_weights,
        output_channels: &[ErosionChannel::Chemical, ErosionChannel::Crest],
        cpu_reference: erode,
        shader: include_str!("../../shaders/process/armoring.wgsl"),
        shader_constants: SHADER_CONSTANTS,
    }),
    ..Process::new(streams::ARMORING)
};

fn compute_weights(context: &ProcessContext<'_>, _: &mut Random) -> Vec<f32> {
    context.map_stations(|station| {
        let wall_weight = match station.wall_type {
            WallType::Plain => 1.0,
            WallType::Chamber | WallType::Ledged => 0.7,
            _ => 0.0,
        };
        wall_weight * SHELTER_VELOCITY.smoothstep(station.velocity)
    })
}

fn erode(sample: &SampleContext<'_>, erosion: Erosion) -> Erosion {
    let patch_mask = smooth_step(
        COATING_NOISE_START,
        COATING_NOISE_END,
        sample.sample_streak_noise(0, COATING_WAVELENGTH),
    );
    let coating = sample.strength * sample.weight * patch_mask;
    let chemical_depth = erosion.chemical * (1.0 - COATING_PROTECTION * coating);
    Erosion { chemical: chemical_depth, crest: erosion.crest.max(coating), ..erosion }
}
