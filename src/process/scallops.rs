//! Scallops: packed, asymmetric hollows that flowing water dissolves. Their length is inversely proportional to the
//! flow speed (Curl's relation), and their steep side is upstream. Absent where they are too short for the grid.

use std::f32::consts::SQRT_2;

use glam::Vec2;

use super::{ErosionChannel, ErosionPass, Process, context::ProcessContext, interpolation::Interval};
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
    /// The scallop length at level 0, in metres. Each level is √2 times longer than the previous one.
    BASE_LEVEL_LENGTH: f32 = 0.125;
    /// The maximum level, which gives about 1.6 m.
    MAX_LENGTH_LEVEL: f32 = 7.4;
    /// The fractional parts of the level between which two adjacent levels are cross-faded.
    CROSSFADE_START: f32 = 0.35;
    CROSSFADE_END: f32 = 0.65;
    /// The flattening of the profile at `scallops.maturity` 0 and 1.
    YOUNG_FLATTENING: f32 = 0.5;
    MATURE_FLATTENING: f32 = 0.68;
    /// The increase in length at `scallops.maturity` 1, in octaves. Small scallops merge with age.
    MATURITY_OCTAVES: f32 = 0.4;
    /// The noise amplitude in the length at `scallops.variability` 1, in octaves, and its wavelength in metres.
    VARIABILITY_OCTAVES: f32 = 1.2;
    VARIABILITY_WAVELENGTH: f32 = 4.0;
    /// The index of that noise. The lower indices belong to the levels.
    VARIABILITY_NOISE_INDEX: u32 = 100;
    /// The process weights over which a floor becomes scalloped. A chamber's floor is covered by sediment.
    BARE_FLOOR_WEIGHT_START: f32 = 0.5;
    BARE_FLOOR_WEIGHT_END: f32 = 0.9;
    /// The facing above which that cover has no effect.
    SEDIMENT_COVER_FACING: f32 = -0.2;
    /// The passage radii, in voxels, at which scallops start and have their full depth.
    SCALLOP_RADIUS_VOXELS_START: f32 = 2.0;
    SCALLOP_RADIUS_VOXELS_END: f32 = 5.0;
}

/// The maximum process weight of a bend in a plain passage, and the curvatures over which it rises, in radians
/// per metre.
const BEND_WEIGHT: f32 = 0.8;
const BEND_CURVATURE: Interval = Interval(0.15, 0.3);

pub(super) const PROCESS: Process = Process {
    missing_cause_reason: "no flow",
    erosion: Some(ErosionPass {
        stage: Stage::Flow,
        compute_weights,
        output_channels: &[ErosionChannel::Chemical, ErosionChannel::Crest],
        cpu_reference: erode,
        shader: include_str!("../../shaders/process/scallops.wgsl"),
        shader_constants: SHADER_CONSTANTS,
    }),
    ..Process::new(streams::SCALLOPS)
};

fn compute_weights(context: &ProcessContext<'_>, _: &mut Random) -> Vec<f32> {
    context.map_stations(|station| match station.wall_type {
        WallType::Scalloped => 1.0,
        WallType::Biogenic => 0.7,
        WallType::Chamber => 0.5,
        // The flow accelerates along the outside of a bend.
        WallType::Plain | WallType::Ledged => {
            BEND_WEIGHT * BEND_CURVATURE.smoothstep(station.curvature.length())
        }
        WallType::Boxwork | WallType::Faceted => 0.0,
    })
}

/// The scallops of one level: their depth in metres (x) and their crest mask (y).
fn evaluate_level(sample: &SampleContext<'_>, level: u32) -> Vec2 {
    let scallops = &sample.recipe.scallops;
    let scallop_length =
        BASE_LEVEL_LENGTH * (1 << (level / 2)) as f32 * if level % 2 == 1 { SQRT_2 } else { 1.0 };
    let cells = sample.sample_scallop_cells(level, scallop_length, sample.flow, scallops.asymmetry);
    let depth = scallop_length
        * cells.compute_scallop_depth(mix(YOUNG_FLATTENING, MATURE_FLATTENING, scallops.maturity));
    Vec2::new(depth, cells.compute_crest_mask()) * sample.compute_band_limit_weight(scallop_length)
}

fn erode(sample: &SampleContext<'_>, erosion: Erosion) -> Erosion {
    let scallops = &sample.recipe.scallops;
    let length_noise = sample.sample_noise(VARIABILITY_NOISE_INDEX, VARIABILITY_WAVELENGTH, 1);
    let octaves = sample.compute_log_scallop_length() - BASE_LEVEL_LENGTH.log2()
        + MATURITY_OCTAVES * scallops.maturity
        + VARIABILITY_OCTAVES * scallops.variability * length_noise;
    let level = (2.0 * octaves).clamp(0.0, MAX_LENGTH_LEVEL);
    let crossfade = smooth_step(CROSSFADE_START, CROSSFADE_END, level - level.floor());
    // Outside the cross-fade, only one of the two levels is evaluated.
    let mut blended = Vec2::ZERO;
    for (level_offset, level_weight) in [(0, 1.0 - crossfade), (1, crossfade)] {
        if level_weight > 0.0 {
            blended += evaluate_level(sample, level as u32 + level_offset) * level_weight;
        }
    }
    let bare_floor = smooth_step(BARE_FLOOR_WEIGHT_START, BARE_FLOOR_WEIGHT_END, sample.weight);
    let bare_mask = mix(bare_floor, 1.0, smooth_step(-1.0, SEDIMENT_COVER_FACING, sample.facing));
    let size_mask = smooth_step(
        SCALLOP_RADIUS_VOXELS_START,
        SCALLOP_RADIUS_VOXELS_END,
        sample.radius / sample.voxel_size,
    );
    let scaled = blended * sample.strength * sample.weight * bare_mask * size_mask;
    Erosion { crest: erosion.crest.max(scaled.y), ..erosion.add_chemical(scaled.x) }
}
