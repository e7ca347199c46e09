// Coatings: calcite that conforms to the eroded rock. Its CPU reference is
// `src/field/sdf/coating.rs`, which documents each member.

#import common/atlas
#import common/noise
#import common/shape
#import common/solid
#import constants/coating
#import constants/solid

struct CoatingSample {
    depth: f32,
    thickness: f32,
    position: vec3f,
}

fn is_conformal(kind: u32) -> bool {
    return kind == COATING || kind == TERRACES;
}

// Approximate distances to the bedrock in metres, from means of its truncated field.
fn expand_filtered_distances(mean: vec4f) -> vec4f {
    let saturation = min(mean, vec4(0.0)) / grid.truncation;
    return mean / sqrt(1.0 - FILTER_EXPANSION * saturation * saturation);
}

fn sample_coating(solid: AnalyticSolid, point: vec3f) -> CoatingSample {
    let local = rotate_to_local(solid.shape, point);
    let section = solid.shape.start_section;
    let delta = solid.shape.section_delta;
    let phase = solid.waves.z;
    let descent = saturate(local.z / delta.z);
    let outward = local.y - delta.y * descent;
    let front = outward - clamp(outward, -section.z, section.y);
    let angles = vec3(local.x, outward, local.z) * OUTLINE_FREQUENCY;
    let lobes = 0.6 * sin(angles.x + 0.3 * angles.z + phase)
        + 0.4 * sin(1.3 * angles.y + 0.7 * angles.z - 0.8 * angles.x + 2.0 * phase);
    let radius = section.x + delta.x * descent * mix(1.0, descent, ENVELOPE_FLARE);
    let side_depth = radius * (1.0 + OUTLINE_AMPLITUDE * lobes) - length(vec2(local.x, front));
    let end_distance = min(min(local.z, solid.shape.length - local.z), outward + section.w);
    let depth = smooth_min(side_depth, END_SLOPE * (end_distance + END_AMPLITUDE * lobes), END_BLEND);
    let core = saturate(depth / (delta.w * radius));
    let profile = core * core * mix(1.0, 3.0 - 2.0 * core, solid.detail.y) / (1.0 + solid.waves.w * front * front);
    return CoatingSample(
        depth,
        solid.detail.x * profile * mix(TOP_THICKNESS, 1.0, descent),
        vec3(local.x, max(front, 0.0), local.z),
    );
}

// The signed depth of `sample` inside the calcite material, in metres.
fn compute_material_depth(solid: AnalyticSolid, sample: CoatingSample, point: vec3f) -> f32 {
    let angles = STREAK_FREQUENCY * point.xz + solid.waves.z;
    let streaks = sin(angles.x + 1.5 * sin(0.8 * angles.y));
    let glaze = min(min(sample.depth, GLAZE_SLOPE * sample.depth), MAX_GLAZE_DEPTH) - GLAZE_INSET;
    // The envelope of terraces includes walls, to which they add nothing.
    return glaze + select(0.0, THICKNESS_GAIN, solid.kind == COATING) * sample.thickness + STREAK_AMPLITUDE * streaks;
}

// The offset of a coating's surface from the filtered bedrock, in metres.
fn compute_coating_offset(solid: AnalyticSolid, sample: CoatingSample) -> f32 {
    let front = sample.position.y;
    let drop = sample.position.z;
    let phase = solid.waves.z;
    let across = radians(180.0) * solid.waves.y * sample.position.x * RIB_DIVERGENCE / (RIB_DIVERGENCE + front);
    let warp = sin(0.37 * across + phase);
    let rib = abs(sin(across + 0.9 * warp + 0.25 * drop));
    let path = (drop + FLOOR_PATH_WEIGHT * front) * solid.waves.x + 0.3 * warp - PENDANT_LENGTH * rib;
    let tier = floor(path);
    // The canopy is zero at both ends of its tier, so each tier can have a different phase.
    let growth = min((path - tier) / CANOPY_FRACTION, 1.0);
    let lobe = abs(sin(across / CANOPY_WIDTH + 2.4 * tier + phase));
    let canopy = growth * (2.0 - growth) * smooth_step(1.0, CANOPY_FRACTION, path - tier) * mix(0.3, 1.0, lobe);
    let relief = (1.0 - solid.detail.z * (1.0 - canopy)) * (1.0 - solid.detail.w * (1.0 - rib));
    return sample.thickness * relief + BORDER_SLOPE * min(sample.depth - BORDER_WIDTH, 0.0);
}
