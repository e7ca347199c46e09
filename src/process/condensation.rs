//! Condensation corrosion: droplets that condense on a cool ceiling dissolve shallow pits in it. Absent from floors
//! and shafts, and where the flow is fast enough to remove the moisture.

use glam::Vec3;

use super::{ErosionChannel, ErosionPass, Process, context::ProcessContext, interpolation::Interval};
use crate::{
    field::sample_context::{Erosion, SampleContext},
    math::{
        noise::smooth_step,
        random::{Random, sample_value_noise},
        streams,
    },
    plan::WallType,
    recipe::Stage,
};

shader_constants! {
    /// The distance between pits in metres, and its minimum in voxels.
    PIT_SPACING: f32 = 0.7;
    MIN_PIT_SPACING_VOXELS: f32 = 5.0;
    /// The depth of a pit, in spacings.
    PIT_DEPTH: f32 = 0.24;
    /// The cell depths at a pit's rim and at its bottom.
    PIT_RIM: f32 = 0.38;
    PIT_BOTTOM: f32 = 0.62;
    /// The facings at which pits start and have their full depth.
    PIT_FACING_START: f32 = 0.35;
    PIT_FACING_END: f32 = 0.75;
}

/// A chamber's ceiling is cool where a noise with this length scale, in metres, exceeds the threshold.
const COOL_NOISE_SCALE: f32 = 11.0;
const COOL_NOISE_THRESHOLD: f32 = 0.2;
/// The flow velocities at process weight 0 and 1, in m/s.
const STILL_VELOCITY: Interval = Interval(0.16, 0.06);

pub(super) const PROCESS: Process = Process {
    missing_cause_reason: "every ceiling is well flushed",
    erosion: Some(ErosionPass {
        stage: Stage::Flow,
        compute_weights,
        output_channels: &[ErosionChannel::Chemical],
        cpu_reference: erode,
        shader: include_str!("../../shaders/process/condensation.wgsl"),
        shader_constants: SHADER_CONSTANTS,
    }),
    ..Process::new(streams::CONDENSATION)
};

fn compute_weights(context: &ProcessContext<'_>, random: &mut Random) -> Vec<f32> {
    let seed = random.next_u32();
    let noise_axis = random.sample_horizontal_direction();
    context.map_stations(|station| {
        let is_cool = match station.wall_type {
            WallType::Plain => true,
            WallType::Chamber => {
                sample_value_noise(seed, station.position.dot(noise_axis) / COOL_NOISE_SCALE)
                    > COOL_NOISE_THRESHOLD
            }
            _ => false,
        };
        f32::from(is_cool && !station.is_shaft) * STILL_VELOCITY.smoothstep(station.velocity)
    })
}

fn erode(sample: &SampleContext<'_>, erosion: Erosion) -> Erosion {
    let spacing = PIT_SPACING.max(MIN_PIT_SPACING_VOXELS * sample.voxel_size);
    let cells = sample.sample_scallop_cells(0, spacing, Vec3::ZERO, 0.0);
    let pit_profile = (cells.max_depth - PIT_RIM).max(0.0) / (PIT_BOTTOM - PIT_RIM);
    let ceiling_mask = smooth_step(PIT_FACING_START, PIT_FACING_END, sample.facing);
    let max_depth = sample.strength * sample.weight * PIT_DEPTH * spacing;
    erosion.add_chemical(max_depth * pit_profile * ceiling_mask)
}
