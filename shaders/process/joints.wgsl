// Joints: dissolution cuts slots where open fractures intersect the walls. Each joint has open and tight patches,
// and the flow widens the open ones most. Absent from closed joints.

#import common/atlas
#import common/noise
#import common/sample_context
#import common/strata
#import common/strata_tables
#import constants/recipe

// The depth of one joint's slot, as a fraction of SLOT_DEPTH.
fn compute_slot_profile(
    sample: SampleContext,
    joint: JointSample,
    patch_factor: f32,
    stress_factor: f32,
    half_width: f32,
) -> f32 {
    let aperture = joint.aperture * (patch_factor * stress_factor);
    // Cubic law: discharge is proportional to the cube of the aperture, and widens it while the water is
    // undersaturated.
    let widened = min(FEEDBACK_GAIN * aperture * aperture * aperture, MAX_FEEDBACK_APERTURE) * sample.reactant;
    return mix(aperture, widened, recipe.joints_flow_feedback) * smooth_step(half_width, 0.0, joint.distance);
}

fn erode_joints(sample: SampleContext, erosion: Erosion) -> Erosion {
    let patch_noise = sample_noise(sample, 0u, APERTURE_WAVELENGTH, 1);
    let patch_mask = smooth_step(-APERTURE_NOISE_LIMIT, APERTURE_NOISE_LIMIT, patch_noise);
    let patch_factor = mix(UNIFORM_APERTURE, patch_mask, recipe.joints_aperture_variability);
    // The zero set of a noise forms an anastomosing network.
    let channel_mask =
        smooth_step(STRESS_NOISE_START, STRESS_NOISE_END, abs(sample_noise(sample, 1u, STRESS_WAVELENGTH, 1)));
    let stress_factor = mix(1.0, STRESS_APERTURE * channel_mask, recipe.joints_stress_control);

    let first = sample_joint(0u, sample.cell);
    let second = sample_joint(1u, sample.cell);
    let base_half_width = max(SLOT_HALF_WIDTH, MIN_SLOT_HALF_WIDTH_VOXELS * grid.voxel_size);
    let range = INTERSECTION_RANGE * base_half_width;
    let intersection = first.aperture * smooth_step(range, 0.0, first.distance)
        * second.aperture * smooth_step(range, 0.0, second.distance);
    let half_width = base_half_width * (1.0 + INTERSECTION_GAIN * recipe.joints_flow_feedback * sqrt(intersection));

    var profile = max(
        compute_slot_profile(sample, first, patch_factor, stress_factor, half_width),
        compute_slot_profile(sample, second, patch_factor, stress_factor, half_width),
    );
    // Sets beyond `joints.sets` have zero aperture.
    for (var joint_set = 2u; joint_set < u32(recipe.joints_sets); joint_set++) {
        let joint = sample_joint(joint_set, sample.cell);
        profile = max(profile, compute_slot_profile(sample, joint, patch_factor, stress_factor, half_width));
    }
    let facing_factor = mix(FLOOR_SLOT_FRACTION, 1.0, smooth_step(SLOT_FACING_START, SLOT_FACING_END, sample.facing));
    return add_chemical(erosion, sample.strength * sample.weight * SLOT_DEPTH * profile * facing_factor);
}
