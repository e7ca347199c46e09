//! Karren: a strong stream etches grooves in a wide floor, along the minor fractures of the two main joint sets.
//! They are deeper at intersections, and in the set that is parallel to the flow. Absent with one joint set or a
//! weak stream.

use super::{ErosionChannel, ErosionPass, Process, context::ProcessContext, interpolation::Interval};
use crate::{
    field::{
        sample_context::{Erosion, SampleContext},
        strata::JOINT_PERIOD,
    },
    math::{
        noise::{hash_to_vector, hash_u32, smooth_step},
        random::{Random, sample_value_noise},
        streams,
    },
    recipe::Stage,
};

shader_constants! {
    /// The depth of a groove, in metres, and the fraction of the shallower groove that is added at an intersection.
    GROOVE_DEPTH: f32 = 0.34;
    GROOVE_INTERSECTION_GAIN: f32 = 0.6;
    /// Its half-width in metres, the minimum in voxels, and the maximum in spacings.
    GROOVE_HALF_WIDTH: f32 = 0.3;
    MIN_GROOVE_HALF_WIDTH_VOXELS: f32 = 1.3;
    MAX_GROOVE_HALF_WIDTH_SPACINGS: f32 = 0.3;
    /// The number of grooves per joint of a set.
    GROOVES_PER_JOINT: u32 = 4;
    /// The random offset of each groove and the amplitude of its domain warp, in spacings.
    GROOVE_JITTER: f32 = 0.12;
    GROOVE_WARP: f32 = 0.08;
    /// The wavelength of the warp in metres, and the gain on its noise before clamping.
    GROOVE_WARP_WAVELENGTH: f32 = 2.0;
    GROOVE_WARP_GAIN: f32 = 1.5;
    /// The wavelength of the noise that opens and closes a groove, in metres, and each groove's random bias on it.
    GROOVE_LENGTH: f32 = 3.4;
    GROOVE_NOISE_BIAS: f32 = 0.45;
    /// The noise values, facings and heights above the bed in metres at which a groove starts and has its full depth.
    GROOVE_NOISE_START: f32 = -0.25;
    GROOVE_NOISE_END: f32 = 0.45;
    GROOVE_FACING_START: f32 = -0.45;
    GROOVE_FACING_END: f32 = -0.8;
    GROOVE_HEIGHT_START: f32 = 1.6;
    GROOVE_HEIGHT_END: f32 = 0.8;
}

/// The minimum flood power, and the flood powers at process weight 0 and 1.
const MIN_FLOOD_POWER: f32 = 0.3;
const FLOOD_POWER: Interval = Interval(MIN_FLOOD_POWER, MIN_FLOOD_POWER + 0.25);
/// The minimum width of the passage, in metres.
const MIN_PASSAGE_WIDTH: f32 = 2.2;
/// A passage is grooved where a noise with this length scale, in metres, exceeds the threshold.
const REACH_NOISE_SCALE: f32 = 14.0;
const REACH_NOISE_THRESHOLD: f32 = -0.1;

pub(super) const PROCESS: Process = Process {
    missing_cause_reason: "no strong stream runs over a wide floor with two sets of joints",
    erosion: Some(ErosionPass {
        stage: Stage::Flow,
        compute_weights,
        output_channels: &[ErosionChannel::Chemical],
        cpu_reference: erode,
        shader: include_str!("../../shaders/process/karren.wgsl"),
        shader_constants: SHADER_CONSTANTS,
    }),
    ..Process::new(streams::KARREN)
};

fn compute_weights(context: &ProcessContext<'_>, random: &mut Random) -> Vec<f32> {
    let seed = random.next_u32();
    let noise_axis = context.plan.geology.drainage;
    context.map_stations(|station| {
        let is_eligible =
            context.recipe.joints.sets >= 2 && station.width > MIN_PASSAGE_WIDTH && !station.is_shaft;
        let is_grooved = station.chamber.is_some()
            || sample_value_noise(seed, station.position.dot(noise_axis) / REACH_NOISE_SCALE)
                > REACH_NOISE_THRESHOLD;
        f32::from(is_eligible && is_grooved) * FLOOD_POWER.smoothstep(context.compute_flood_power(station))
    })
}

/// The depth of the nearest groove of `joint_set`, as a fraction of `GROOVE_DEPTH`. `warp` is from -1 to 1.
fn compute_groove_profile(sample: &SampleContext<'_>, joint_set: usize, warp: f32) -> f32 {
    let planes = sample.strata.uniform.joint_sets[joint_set];
    let (index, fraction) = planes.locate_cell(sample.cell, JOINT_PERIOD * GROOVES_PER_JOINT);
    let spacing = planes.spacing / GROOVES_PER_JOINT as f32;
    let jitter = hash_to_vector(hash_u32(sample.seed ^ (2 * index + joint_set) as u32));
    let resolvable_half_width = GROOVE_HALF_WIDTH.max(MIN_GROOVE_HALF_WIDTH_VOXELS * sample.voxel_size);
    let half_width = resolvable_half_width.min(MAX_GROOVE_HALF_WIDTH_SPACINGS * spacing);
    let groove_distance = (fraction - 0.5 - GROOVE_JITTER * jitter.x - GROOVE_WARP * warp).abs() * spacing;
    let open_noise =
        GROOVE_NOISE_BIAS * jitter.y + sample.sample_noise(1 + joint_set as u32, GROOVE_LENGTH, 0);
    let open_mask = smooth_step(GROOVE_NOISE_START, GROOVE_NOISE_END, open_noise);
    let flow_alignment = 1.0 - planes.phase_steps.as_vec3().normalize().dot(sample.flow).abs();
    smooth_step(half_width, 0.0, groove_distance) * open_mask * (0.5 + 0.5 * flow_alignment)
}

fn erode(sample: &SampleContext<'_>, erosion: Erosion) -> Erosion {
    let warp = (GROOVE_WARP_GAIN * sample.sample_noise(0, GROOVE_WARP_WAVELENGTH, 0)).clamp(-1.0, 1.0);
    let first = compute_groove_profile(sample, 0, warp);
    let second = compute_groove_profile(sample, 1, -warp);
    let profile = first.max(second) + GROOVE_INTERSECTION_GAIN * first.min(second);
    let floor_mask = smooth_step(GROOVE_FACING_START, GROOVE_FACING_END, sample.facing)
        * smooth_step(GROOVE_HEIGHT_START, GROOVE_HEIGHT_END, sample.height);
    erosion.add_chemical(sample.strength * sample.weight * GROOVE_DEPTH * profile * floor_mask)
}
