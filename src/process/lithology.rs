//! Lithology: soft beds dissolve faster, and leave the hard beds as ledges. Stylolites, which cluster in a few hard
//! beds, open as thin grooves where they are exposed to the flow. Absent from scalloped and other patterned walls.

use super::{ErosionChannel, ErosionPass, Process, context::ProcessContext};
use crate::{
    field::sample_context::{Erosion, SampleContext},
    math::{noise::smooth_step, random::Random, streams},
    plan::WallType,
    recipe::Stage,
};

shader_constants! {
    /// The depth of the recess in the softest bed, in metres.
    RECESS_DEPTH: f32 = 0.55;
    /// The depth of a stylolite's groove, in metres.
    STYLOLITE_DEPTH: f32 = 0.14;
    /// The exposures to the flow at which a groove starts and has its full depth.
    STYLOLITE_EXPOSURE_START: f32 = 0.1;
    STYLOLITE_EXPOSURE_END: f32 = 0.6;
}

pub(super) const PROCESS: Process = Process {
    missing_cause_reason: "no wall shows its beds",
    erosion: Some(ErosionPass {
        stage: Stage::Structure,
        compute_weights,
        output_channels: &[ErosionChannel::Chemical],
        cpu_reference: erode,
        shader: include_str!("../../shaders/process/lithology.wgsl"),
        shader_constants: SHADER_CONSTANTS,
    }),
    ..Process::new(streams::LITHOLOGY)
};

fn compute_weights(context: &ProcessContext<'_>, _: &mut Random) -> Vec<f32> {
    context.map_stations(|station| match station.wall_type {
        WallType::Ledged | WallType::Chamber => 1.0,
        WallType::Plain => 0.3,
        _ => 0.0,
    })
}

fn erode(sample: &SampleContext<'_>, erosion: Erosion) -> Erosion {
    let lithology = &sample.recipe.lithology;
    let bed = sample.strata.sample_bed(sample.cell);
    let softness = bed.y;
    let stylolite_mask = bed.z;
    let exposure_mask = smooth_step(STYLOLITE_EXPOSURE_START, STYLOLITE_EXPOSURE_END, sample.exposure);
    let groove_depth = STYLOLITE_DEPTH * lithology.stylolites * stylolite_mask * exposure_mask;
    let depth = RECESS_DEPTH * softness + groove_depth;
    erosion.add_chemical(sample.strength * sample.weight * depth * sample.compute_side_wall_weight())
}
