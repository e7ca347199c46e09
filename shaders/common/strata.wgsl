// Lookup of the plan's beds and joints by cell. Its CPU reference is `src/field/strata.rs`.
//
// The importing module defines `load_bed_entry` and `load_joint_entry`, as `common/strata_tables` does.

#import common/noise
#import constants/strata

// A periodic set of parallel planes.
struct PlaneSet {
    // The phase increment per cell along each axis. One period is 2^32.
    phase_steps: vec3i,
    // The distance between consecutive table entries, in metres.
    spacing: f32,
}

struct StrataUniform {
    beds: PlaneSet,
    joint_sets: array<PlaneSet, 4>,
    // The apex of the paleo water table relative to the centre of the box (`xyz`), and its gradient (`w`).
    water_table: vec4f,
    // The rock's accessible microporosity and permeability contrast, each in [0, 1].
    microporosity: f32,
    contrast: f32,
    // The seeds of the two patterns that several processes share.
    relief_seed: u32,
    pore_seed: u32,
}

// The joint of one set that is nearest to a cell.
struct JointSample {
    distance: f32,
    // It fades to 0 at the ends of the joint's interval, so patterns that use it are continuous.
    aperture: f32,
}

// This must be the last uniform. Mesa 22 corrupts its pipeline if a branch depends on the fourth, and many depend on
// `recipe`.
@group(0) @binding(99) var<uniform> strata: StrataUniform;

struct TableLocation {
    index: u32,
    fraction: f32,
}

// The index of the table entry that contains `cell`, and the fractional position within it. `entry_count` is the
// number of entries in a period, a power of two.
fn locate_cell(planes: PlaneSet, cell: vec3i, entry_count: u32) -> TableLocation {
    let phase = dot(bitcast<vec3u>(cell), bitcast<vec3u>(planes.phase_steps));
    return TableLocation(
        phase >> (countLeadingZeros(entry_count) + 1u),
        f32(i32((phase * entry_count) >> 8u)) * (1.0 / 16777216.0),
    );
}

// The height of `position` above the paleo water table, in metres.
fn compute_height_above_water(position: vec3f) -> f32 {
    let offset = position - strata.water_table.xyz;
    return offset.y - strata.water_table.w * length(offset.xz);
}

// The bed profile at `cell`: contact notch, softness, stylolite groove and tone, each in [0, 1].
fn sample_bed(cell: vec3i) -> vec4f {
    let location = locate_cell(strata.beds, cell, PROFILE_LENGTH);
    let next_index = (location.index + 1u) % PROFILE_LENGTH;
    return mix(load_bed_entry(location.index), load_bed_entry(next_index), location.fraction);
}

fn sample_joint(joint_set: u32, cell: vec3i) -> JointSample {
    let planes = strata.joint_sets[joint_set];
    let location = locate_cell(planes, cell, JOINT_PERIOD);
    let joint = load_joint_entry(joint_set * JOINT_PERIOD + location.index);
    let fade = smooth_step(0.5, 0.4, abs(location.fraction - 0.5));
    return JointSample(abs(location.fraction - joint.x) * planes.spacing, joint.y * fade);
}
