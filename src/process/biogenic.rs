//! Biogenic corrosion: the warm, acidic air of a colony replaces small scallops with megascallops, flutes along the
//! air flow, and spongework in the ceiling. Absent under fast water, where the small scallops remain.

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
    /// The length of a megascallop, in metres.
    MEGASCALLOP_LENGTH: f32 = 2.2;
    /// The depth at the crests between them, in metres. It is enough to remove the small scallops.
    MEGASCALLOP_CREST_DEPTH: f32 = 0.15;
    /// The flattening and the asymmetry of their profile, from 0 to 1.
    MEGASCALLOP_FLATTENING: f32 = 0.6;
    MEGASCALLOP_ASYMMETRY: f32 = 0.6;
    /// The wavelength of the flutes in metres, its minimum in voxels, and their depth in wavelengths.
    FLUTE_WAVELENGTH: f32 = 1.3;
    MIN_FLUTE_VOXELS: f32 = 6.0;
    FLUTE_DEPTH: f32 = 0.25;
    /// The absolute facings at which the flutes start and have their full depth.
    FLUTE_FACING_START: f32 = 0.8;
    FLUTE_FACING_END: f32 = 0.3;
    /// The wavelength of the spongework in metres, its minimum in voxels, and its depth in wavelengths.
    SPONGE_WAVELENGTH: f32 = 0.85;
    MIN_SPONGE_VOXELS: f32 = 5.0;
    SPONGE_DEPTH: f32 = 0.35;
    /// The noise values, facings and megascallop cell depths at which it starts and has its full depth.
    SPONGE_NOISE_START: f32 = 0.05;
    SPONGE_NOISE_END: f32 = 0.5;
    SPONGE_FACING_START: f32 = 0.55;
    SPONGE_FACING_END: f32 = 0.9;
    SPONGE_CELL_START: f32 = 0.27;
    SPONGE_CELL_END: f32 = 0.47;
    /// The facings at which corrosion starts and is complete. Floors have none.
    CORROSION_FACING_START: f32 = -0.85;
    CORROSION_FACING_END: f32 = -0.4;
}

/// The flow velocities at process weight 0 and 1, in m/s.
const STILL_VELOCITY: Interval = Interval(0.35, 0.15);

pub(super) const PROCESS: Process = Process {
    missing_cause_reason: "no reach is still enough",
    erosion: Some(ErosionPass {
        stage: Stage::Flow,
        compute_weights,
        output_channels: &[ErosionChannel::Chemical, ErosionChannel::Crest],
        cpu_reference: erode,
        shader: include_str!("../../shaders/process/biogenic.wgsl"),
        shader_constants: SHADER_CONSTANTS,
    }),
    ..Process::new(streams::BIOGENIC)
};

fn compute_weights(context: &ProcessContext<'_>, _: &mut Random) -> Vec<f32> {
    context.map_stations(|station| {
        f32::from(station.wall_type == WallType::Biogenic) * STILL_VELOCITY.smoothstep(station.velocity)
    })
}

fn erode(sample: &SampleContext<'_>, erosion: Erosion) -> Erosion {
    let cells = sample.sample_scallop_cells(0, MEGASCALLOP_LENGTH, sample.flow, MEGASCALLOP_ASYMMETRY);
    let scallop_depth =
        MEGASCALLOP_CREST_DEPTH + MEGASCALLOP_LENGTH * cells.compute_scallop_depth(MEGASCALLOP_FLATTENING);

    let flute_wavelength = FLUTE_WAVELENGTH.max(MIN_FLUTE_VOXELS * sample.voxel_size);
    let wall_mask = smooth_step(FLUTE_FACING_START, FLUTE_FACING_END, sample.facing.abs());
    let flute_depth =
        FLUTE_DEPTH * flute_wavelength * sample.sample_streak_noise(1, flute_wavelength).abs() * wall_mask;

    // Spongework forms at the tops of the megascallops, where warm air collects.
    let sponge_wavelength = SPONGE_WAVELENGTH.max(MIN_SPONGE_VOXELS * sample.voxel_size);
    let pore_mask =
        smooth_step(SPONGE_NOISE_START, SPONGE_NOISE_END, sample.sample_noise(2, sponge_wavelength, 1));
    let ceiling_mask = smooth_step(SPONGE_FACING_START, SPONGE_FACING_END, sample.facing);
    let cell_mask = smooth_step(SPONGE_CELL_START, SPONGE_CELL_END, cells.max_depth);
    let sponge_depth = SPONGE_DEPTH * sponge_wavelength * pore_mask * ceiling_mask * cell_mask;

    let facing_mask = smooth_step(CORROSION_FACING_START, CORROSION_FACING_END, sample.facing);
    let intensity = sample.strength * sample.weight * facing_mask;
    let depth = intensity * (scallop_depth + flute_depth + sponge_depth - erosion.chemical).max(0.0);
    Erosion {
        crest: mix(erosion.crest, cells.compute_crest_mask(), intensity),
        ..erosion.add_chemical(depth)
    }
}
