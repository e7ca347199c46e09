//! Relief: three bands of roughness on every wall, deeper in larger passages and shallower on floors. A band is
//! absent if its wavelength is too short for the grid.

use super::{ErosionChannel, ErosionPass, Process, context::ProcessContext, interpolation::Linear};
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
    /// The ratio of the wavelengths of consecutive bands.
    RELIEF_LACUNARITY: f32 = 3.0;
    /// The depth of the largest band, in wavelengths.
    LARGE_BAND_DEPTH: f32 = 0.22;
    /// The depth of the two finer bands at `relief.roughness` 1, in wavelengths.
    FINE_BAND_DEPTH: f32 = 0.36;
    /// The fraction of the relief on a floor, and the facings over which the rest is restored.
    FLOOR_RELIEF_FRACTION: f32 = 0.45;
    RELIEF_FACING_START: f32 = -1.1;
    RELIEF_FACING_END: f32 = 0.2;
}

/// The factor on the process weight, up to 1, from the passage radius in metres.
const WEIGHT_BY_RADIUS: Linear = Linear { base: 0.3, slope: 0.3 };

pub(super) const PROCESS: Process = Process {
    erosion: Some(ErosionPass {
        stage: Stage::Structure,
        compute_weights,
        output_channels: &[ErosionChannel::Mechanical],
        cpu_reference: erode,
        shader: include_str!("../../shaders/process/relief.wgsl"),
        shader_constants: SHADER_CONSTANTS,
    }),
    ..Process::new(streams::RELIEF)
};

fn compute_weights(context: &ProcessContext<'_>, _: &mut Random) -> Vec<f32> {
    context.map_stations(|station| {
        let wall_weight = match station.wall_type {
            WallType::Plain | WallType::Chamber => 1.0,
            WallType::Ledged => 0.75,
            WallType::Scalloped | WallType::Biogenic | WallType::Boxwork | WallType::Faceted => 0.45,
        };
        wall_weight * WEIGHT_BY_RADIUS.evaluate(station.radius()).min(1.0)
    })
}

fn erode(sample: &SampleContext<'_>, erosion: Erosion) -> Erosion {
    let relief = &sample.recipe.relief;
    // The wavelengths of the bands.
    let large = relief.scale;
    let medium = large / RELIEF_LACUNARITY;
    let fine = large / (RELIEF_LACUNARITY * RELIEF_LACUNARITY);
    let large_depth = LARGE_BAND_DEPTH
        * large
        * sample.compute_band_limit_weight(large / 2.0)
        * sample.sample_relief_octave(0, large);
    let detail = medium * sample.compute_band_limit_weight(medium) * sample.sample_relief_octave(1, medium)
        + fine * sample.compute_band_limit_weight(fine) * sample.sample_relief_octave(2, fine);
    let depth = sample.weight * (large_depth + FINE_BAND_DEPTH * relief.roughness * detail);
    let facing_factor =
        mix(FLOOR_RELIEF_FRACTION, 1.0, smooth_step(RELIEF_FACING_START, RELIEF_FACING_END, sample.facing));
    erosion.add_mechanical(depth * sample.strength * facing_factor)
}
