// Karren: a strong stream etches grooves in a wide floor, along the minor fractures of the two main joint sets.
// They are deeper at intersections, and in the set that is parallel to the flow. Absent with one joint set or a
// weak stream.

#import common/atlas
#import common/noise
#import common/sample_context
#import common/strata
#import common/strata_tables
#import constants/strata

var<private> warp_noise: f32;
// One for each joint set.
var<private> groove_noises: vec2f;

fn prepare_karren(column: SampleContext) {
    warp_noise = sample_noise(column, 0u, GROOVE_WARP_WAVELENGTH, 0);
    groove_noises = vec2(sample_noise(column, 1u, GROOVE_LENGTH, 0), sample_noise(column, 2u, GROOVE_LENGTH, 0));
}

// The depth of the nearest groove of `joint_set`, as a fraction of GROOVE_DEPTH. `warp` is from -1 to 1.
fn compute_groove_profile(sample: SampleContext, joint_set: u32, warp: f32) -> f32 {
    let planes = strata.joint_sets[joint_set];
    let groove = locate_cell(planes, sample.cell, JOINT_PERIOD * GROOVES_PER_JOINT);
    let spacing = planes.spacing / f32(GROOVES_PER_JOINT);
    let jitter = hash_to_vector(hash_u32(sample.seed ^ (2u * groove.index + joint_set)));
    let resolvable_half_width = max(GROOVE_HALF_WIDTH, MIN_GROOVE_HALF_WIDTH_VOXELS * grid.voxel_size);
    let half_width = min(resolvable_half_width, MAX_GROOVE_HALF_WIDTH_SPACINGS * spacing);
    let groove_distance = abs(groove.fraction - 0.5 - GROOVE_JITTER * jitter.x - GROOVE_WARP * warp) * spacing;
    let open_noise = GROOVE_NOISE_BIAS * jitter.y + groove_noises[joint_set];
    let open_mask = smooth_step(GROOVE_NOISE_START, GROOVE_NOISE_END, open_noise);
    let flow_alignment = 1.0 - abs(dot(normalize(vec3f(planes.phase_steps)), sample.flow));
    return smooth_step(half_width, 0.0, groove_distance) * open_mask * (0.5 + 0.5 * flow_alignment);
}

fn erode_karren(sample: SampleContext, erosion: Erosion) -> Erosion {
    let warp = clamp(GROOVE_WARP_GAIN * warp_noise, -1.0, 1.0);
    let first = compute_groove_profile(sample, 0u, warp);
    let second = compute_groove_profile(sample, 1u, -warp);
    let profile = max(first, second) + GROOVE_INTERSECTION_GAIN * min(first, second);
    let floor_mask = smooth_step(GROOVE_FACING_START, GROOVE_FACING_END, sample.facing)
        * smooth_step(GROOVE_HEIGHT_START, GROOVE_HEIGHT_END, sample.height);
    return add_chemical(erosion, sample.strength * sample.weight * GROOVE_DEPTH * profile * floor_mask);
}
