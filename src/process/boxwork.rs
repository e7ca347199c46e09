//! Boxwork: the rock between two intersecting sets of veins dissolves, and leaves the veins as discontinuous ribs.
//! Absent outside a few dry reaches.

use glam::Vec2;

use super::{ErosionChannel, ErosionPass, Process, context::ProcessContext};
use crate::{
    field::sample_context::{Erosion, SampleContext},
    math::{
        noise::{compute_phase, get_phase_fraction, smooth_step},
        random::Random,
        streams,
    },
    plan::WallType,
    recipe::Stage,
};

shader_constants! {
    /// The depth of a box, in metres.
    BOX_DEPTH: f32 = 0.28;
    /// The distance between veins in metres, and its minimum in voxels.
    VEIN_SPACING: f32 = 0.85;
    MIN_VEIN_SPACING_VOXELS: f32 = 6.0;
    /// The amplitude and the wavelength of the veins' domain warp, in spacings.
    VEIN_WARP: f32 = 0.5;
    VEIN_WARP_WAVELENGTH: f32 = 3.5;
    /// The half-widths of a rib at its base and its top, in spacings.
    RIB_BASE_HALF_WIDTH: f32 = 0.38;
    RIB_TOP_HALF_WIDTH: f32 = 0.03;
    /// The wavelength of the gaps in the ribs, in spacings, and the noise values at which a rib starts and is intact.
    RIB_GAP_WAVELENGTH: f32 = 1.5;
    RIB_NOISE_START: f32 = -0.55;
    RIB_NOISE_END: f32 = -0.2;
    /// The process weights and the facings at which the boxes start and have their full depth.
    BOX_WEIGHT_START: f32 = 0.2;
    BOX_WEIGHT_END: f32 = 0.7;
    BOX_FACING_START: f32 = -0.8;
    BOX_FACING_END: f32 = -0.3;
}

pub(super) const PROCESS: Process = Process {
    missing_cause_reason: "no reach is left for it",
    erosion: Some(ErosionPass {
        stage: Stage::Flow,
        compute_weights,
        output_channels: &[ErosionChannel::Chemical, ErosionChannel::Crest],
        cpu_reference: erode,
        shader: include_str!("../../shaders/process/boxwork.wgsl"),
        shader_constants: SHADER_CONSTANTS,
    }),
    ..Process::new(streams::BOXWORK)
};

fn compute_weights(context: &ProcessContext<'_>, _: &mut Random) -> Vec<f32> {
    context.map_stations(|station| f32::from(station.wall_type == WallType::Boxwork))
}

fn erode(sample: &SampleContext<'_>, erosion: Erosion) -> Erosion {
    let spacing = VEIN_SPACING.max(MIN_VEIN_SPACING_VOXELS * sample.voxel_size);
    let lattice_position = get_phase_fraction(compute_phase(sample.cell, sample.voxel_size / spacing));
    let warp_wavelength = VEIN_WARP_WAVELENGTH * spacing;
    let warp =
        Vec2::new(sample.sample_noise(0, warp_wavelength, 1), sample.sample_noise(1, warp_wavelength, 1));
    // In spacings. Of the lattice's three families of planes, x and z intersect on both walls and ceilings.
    let vein_distances =
        ((Vec2::new(lattice_position.x, lattice_position.z) + warp * VEIN_WARP).fract_gl() - 0.5).abs();
    let rib_profile = smooth_step(RIB_BASE_HALF_WIDTH, RIB_TOP_HALF_WIDTH, vein_distances.min_element());
    let intact_mask =
        smooth_step(RIB_NOISE_START, RIB_NOISE_END, sample.sample_noise(2, RIB_GAP_WAVELENGTH * spacing, 1));
    let facing_mask = smooth_step(BOX_FACING_START, BOX_FACING_END, sample.facing);
    let intensity =
        sample.strength * smooth_step(BOX_WEIGHT_START, BOX_WEIGHT_END, sample.weight) * facing_mask;
    let depth = BOX_DEPTH * intensity * (1.0 - rib_profile * intact_mask);
    Erosion { crest: erosion.crest.max(intensity), ..erosion.add_chemical(depth) }
}
