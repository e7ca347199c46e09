//! Joints: dissolution cuts slots where open fractures intersect the walls. Each joint has open and tight patches,
//! and the flow widens the open ones most. Absent from closed joints. The larger fissures are in `fissures.rs`.

use super::{
    CarvePass, ErosionChannel, ErosionPass, Process, context::ProcessContext, fissures::build_fissures,
};
use crate::{
    field::{
        sample_context::{Erosion, SampleContext},
        strata::JointSample,
    },
    math::{
        noise::{mix, smooth_step},
        random::Random,
        streams,
    },
    plan::WallType,
    recipe::Stage,
};

shader_constants! {
    /// The depth of the slot on a fully open joint, in metres.
    SLOT_DEPTH: f32 = 0.75;
    /// Its half-width at the mouth in metres, and the minimum in voxels.
    SLOT_HALF_WIDTH: f32 = 0.3;
    MIN_SLOT_HALF_WIDTH_VOXELS: f32 = 1.5;
    /// The size of the open and tight patches in metres, and the noise magnitude at which a patch is fully either.
    APERTURE_WAVELENGTH: f32 = 4.0;
    APERTURE_NOISE_LIMIT: f32 = 0.4;
    /// The factor on the aperture at `joints.aperture_variability` 0.
    UNIFORM_APERTURE: f32 = 0.75;
    /// The size of the network of channels that stress leaves open, in metres, and the factor on their aperture.
    STRESS_WAVELENGTH: f32 = 3.0;
    STRESS_APERTURE: f32 = 1.25;
    /// The noise magnitudes at which a channel starts and is fully open.
    STRESS_NOISE_START: f32 = 0.4;
    STRESS_NOISE_END: f32 = 0.1;
    /// The relative increase in width where two open joints intersect, and its range in half-widths.
    INTERSECTION_GAIN: f32 = 0.6;
    INTERSECTION_RANGE: f32 = 3.0;
    /// The factor on the cube of the aperture under flow feedback, and the limit of the result.
    FEEDBACK_GAIN: f32 = 1.8;
    MAX_FEEDBACK_APERTURE: f32 = 1.3;
    /// The fraction of the depth that sediment leaves in a floor, and the facings over which the rest is restored.
    FLOOR_SLOT_FRACTION: f32 = 0.15;
    SLOT_FACING_START: f32 = -0.7;
    SLOT_FACING_END: f32 = 0.2;
}

pub(super) const PROCESS: Process = Process {
    carving: Some(CarvePass { stage: Stage::Shapes, build_shapes: build_fissures }),
    erosion: Some(ErosionPass {
        stage: Stage::Structure,
        compute_weights,
        output_channels: &[ErosionChannel::Chemical],
        cpu_reference: erode,
        shader: include_str!("../../shaders/process/joints.wgsl"),
        shader_constants: SHADER_CONSTANTS,
    }),
    ..Process::new(streams::JOINTS)
};

fn compute_weights(context: &ProcessContext<'_>, _: &mut Random) -> Vec<f32> {
    context.map_stations(|station| match station.wall_type {
        WallType::Plain | WallType::Chamber | WallType::Ledged => 1.0,
        _ => 0.4,
    })
}

/// The depth of one joint's slot, as a fraction of `SLOT_DEPTH`.
fn compute_slot_profile(
    sample: &SampleContext<'_>,
    joint: &JointSample,
    patch_factor: f32,
    stress_factor: f32,
    half_width: f32,
) -> f32 {
    let aperture = joint.aperture * patch_factor * stress_factor;
    // Cubic law: discharge is proportional to the cube of the aperture, and widens it while the water is
    // undersaturated.
    let widened =
        (FEEDBACK_GAIN * aperture * aperture * aperture).min(MAX_FEEDBACK_APERTURE) * sample.reactant;
    mix(aperture, widened, sample.recipe.joints.flow_feedback) * smooth_step(half_width, 0.0, joint.distance)
}

fn erode(sample: &SampleContext<'_>, erosion: Erosion) -> Erosion {
    let joints = &sample.recipe.joints;
    let patch_noise = sample.sample_noise(0, APERTURE_WAVELENGTH, 1);
    let patch_mask = smooth_step(-APERTURE_NOISE_LIMIT, APERTURE_NOISE_LIMIT, patch_noise);
    let patch_factor = mix(UNIFORM_APERTURE, patch_mask, joints.aperture_variability);
    // The zero set of a noise forms an anastomosing network.
    let channel_mask =
        smooth_step(STRESS_NOISE_START, STRESS_NOISE_END, sample.sample_noise(1, STRESS_WAVELENGTH, 1).abs());
    let stress_factor = mix(1.0, STRESS_APERTURE * channel_mask, joints.stress_control);

    let nearest_joints = [0, 1, 2, 3].map(|joint_set| sample.strata.sample_joint(joint_set, sample.cell));
    let [first, second, ..] = &nearest_joints;
    let base_half_width = SLOT_HALF_WIDTH.max(MIN_SLOT_HALF_WIDTH_VOXELS * sample.voxel_size);
    let range = INTERSECTION_RANGE * base_half_width;
    let intersection = first.aperture
        * smooth_step(range, 0.0, first.distance)
        * second.aperture
        * smooth_step(range, 0.0, second.distance);
    let half_width = base_half_width * (1.0 + INTERSECTION_GAIN * joints.flow_feedback * intersection.sqrt());

    let profile = nearest_joints
        .iter()
        .map(|joint| compute_slot_profile(sample, joint, patch_factor, stress_factor, half_width))
        .fold(0.0, f32::max);
    let facing_factor =
        mix(FLOOR_SLOT_FRACTION, 1.0, smooth_step(SLOT_FACING_START, SLOT_FACING_END, sample.facing));
    erosion.add_chemical(sample.strength * sample.weight * SLOT_DEPTH * profile * facing_factor)
}
