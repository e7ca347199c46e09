// Procedural patterns below the voxel size. A vec4f result holds the analytic gradient, then the value.

#import common/noise
#import render/rock

// A lattice repeats every 64 points, and its rotation and skew have denominators of 7 and 30. Every pattern therefore
// has this period along each axis.
const PATTERN_PERIOD: f32 = 64.0 * 7.0 * 30.0;
// The maximum displacement of a feature point along each axis, in cells.
const FEATURE_JITTER: f32 = 0.36;

// Converts `position` to a pattern with `scale` units per metre. The region's origin is applied as a wrapping
// fixed-point phase, so the regions of an endless cave agree at any distance.
fn to_pattern_space(position: vec3f, scale: vec3f) -> vec3f {
    let phase = rock.origin * vec3i(scale * (4294967296.0 / PATTERN_PERIOD));
    return (position + rock.pattern_offset) * scale + vec3f(phase) * (PATTERN_PERIOD / 4294967296.0);
}

fn hash_periodic_point(point: vec3i) -> u32 {
    let keys = (bitcast<vec3u>(point) & vec3(63u)) * vec3(0x8da6b343u, 0xd8163841u, 0xcb1ab31fu);
    return hash_lattice_point(keys.x ^ keys.y ^ keys.z);
}

// The inverse of `rotate_to_lattice`, whose matrix is symmetric.
fn unrotate_pattern(direction: vec3f) -> vec3f {
    return rotate_to_lattice(direction);
}

fn evaluate_simplex_corner(point: vec3f, offset: vec3f) -> vec4f {
    let slope = hash_to_vector(hash_periodic_point(vec3i(point)));
    let weight = max(0.5 - dot(offset, offset), 0.0);
    let cubed = weight * weight * weight;
    let value = dot(slope, offset);
    return cubed * vec4(weight * slope - 8.0 * value * offset, weight * value);
}

// Lattice cells per pattern unit, and the factor that normalises the noise to about [-1, 1].
const SIMPLEX_FREQUENCY = 0.7;
const SIMPLEX_NORMALIZATION = 85.0;

// Simplex noise in about [-1, 1], with a feature size of about one unit. The skew factors (1/3 and 1/6) and the
// quartic kernel are the standard ones.
fn sample_simplex(point: vec3f) -> vec4f {
    let rotated = rotate_to_lattice(point) * SIMPLEX_FREQUENCY;
    let cell = floor(rotated + dot(rotated, vec3(1.0 / 3.0)));
    let offset = rotated - cell + dot(cell, vec3(1.0 / 6.0));
    let larger = vec3f(vec3(offset.x >= offset.y, offset.y >= offset.z, offset.z > offset.x));
    let second = min(larger, 1.0 - larger.zxy);
    let third = max(larger, 1.0 - larger.zxy);
    let sum = evaluate_simplex_corner(cell, offset)
        + evaluate_simplex_corner(cell + second, offset - second + 1.0 / 6.0)
        + evaluate_simplex_corner(cell + third, offset - third + 1.0 / 3.0)
        + evaluate_simplex_corner(cell + 1.0, offset - 0.5);
    return SIMPLEX_NORMALIZATION * vec4(SIMPLEX_FREQUENCY * unrotate_pattern(sum.xyz), sum.w);
}

// The feature lengths between which detail fades in, in pixels.
const LOD_FADE_START = 0.8;
const LOD_FADE_END = 3.0;

// 1 where the pixel `footprint` resolves features of `length` metres, fading to 0 where they would alias.
fn compute_lod_weight(length: f32, footprint: f32) -> f32 {
    return smooth_step(LOD_FADE_START, LOD_FADE_END, length / footprint);
}

// A jittered lattice point, for cellular patterns. `offset` is from that point to the sample position.
struct FeaturePoint {
    offset: vec3f,
    // Three random values in [-1, 1].
    random: vec3f,
}

fn get_feature_point(position: vec3f, corner: u32) -> FeaturePoint {
    let centre = floor(position) + vec3f(vec3(corner, corner >> 1u, corner >> 2u) & vec3(1u));
    let bits = hash_periodic_point(vec3i(centre));
    return FeaturePoint(position - centre - FEATURE_JITTER * hash_to_vector(bits), hash_to_vector(bits * 0x9e3779b9u));
}

// The scallop profile. Depths are squared distances in cells, and skews are factors on the asymmetry.
const SCALLOP_CREST_LEVEL = 0.8;
const SCALLOP_DOWNSTREAM_SKEW = -0.4;
const SCALLOP_DEPTH_VARIATION = 0.1;
const SCALLOP_DEPTH_OFFSET = 0.1;
const SCALLOP_CREST_SHARPNESS = 22.0;
const SCALLOP_NORMALIZATION = 1.4;

// Scallops about one unit long and steeper upstream, joined by an exponential smooth minimum. The value is 0 in a
// hollow and near 1 on a crest. Unless `is_enabled`, the surface is flat.
fn sample_scallop_pattern(point: vec3f, downstream: vec3f, asymmetry: f32, is_enabled: bool) -> vec4f {
    let flow = rotate_to_lattice(downstream);
    var sum = vec4(0.0, 0.0, 0.0, SCALLOP_CREST_LEVEL);
    var weight_sum = 1.0;
    for (var corner = 0u; corner < select(0u, 8u, is_enabled); corner++) {
        let hollow = get_feature_point(rotate_to_lattice(point), corner);
        let along = dot(hollow.offset, flow);
        let skew = select(SCALLOP_DOWNSTREAM_SKEW, 1.0, along < 0.0) * asymmetry * along;
        let squared = dot(hollow.offset, hollow.offset) + skew * along + SCALLOP_DEPTH_VARIATION * hollow.random.x
            + SCALLOP_DEPTH_OFFSET;
        let weight = exp2(SCALLOP_CREST_SHARPNESS * (SCALLOP_CREST_LEVEL - squared));
        sum += weight * vec4(2.0 * (hollow.offset + skew * flow), squared);
        weight_sum += weight;
    }
    return vec4(unrotate_pattern(sum.xyz), SCALLOP_NORMALIZATION * sum.w) / weight_sum;
}

struct StoneSample {
    slope: vec3f,
    // 1 on a stone, and 0 between them.
    coverage: f32,
    // 1 in the occluded gap around a stone.
    gap: f32,
    // A random brightness per stone, in [-1, 1].
    brightness: f32,
}

// Stone radii in cells, and their growth with a random value and the density.
const STONE_MAX_RADIUS = 0.6;
const STONE_GROWTH_START = -1.0;
const STONE_GROWTH_END = 0.6;
const STONE_GROWTH_BIAS = 2.0;
const STONE_GROWTH_PER_DENSITY = 2.2;
const STONE_MIN_RADIUS = 1e-3;
const STONE_FLATTENING = 0.45;

// The stone profile, by squared distance in stone radii.
const STONE_SEARCH_LIMIT = 4.0;
const STONE_COVERAGE_START = 1.0;
const STONE_COVERAGE_END = 0.8;
const STONE_BASE_SLOPE = 0.4;
const STONE_GAP_START = 1.9;
const STONE_GAP_END = 1.0;

// Stones about one unit apart. `density` is from 0 (none) to 1 (packed).
fn sample_stone_pattern(point: vec3f, density: f32) -> StoneSample {
    var nearest = vec4(0.0, 0.0, 0.0, STONE_SEARCH_LIMIT);
    var brightness = 0.0;
    for (var corner = 0u; corner < select(0u, 8u, density > 0.0); corner++) {
        let stone = get_feature_point(rotate_to_lattice(point), corner);
        let radius = max(STONE_MAX_RADIUS * smooth_step(STONE_GROWTH_START, STONE_GROWTH_END,
            stone.random.x - STONE_GROWTH_BIAS + STONE_GROWTH_PER_DENSITY * density), STONE_MIN_RADIUS);
        // Flatten the stone along a random axis.
        let offset = (stone.offset + STONE_FLATTENING * stone.random * dot(stone.offset, stone.random)) / radius;
        let squared = dot(offset, offset);
        brightness = select(brightness, stone.random.y, squared < nearest.w);
        nearest = select(nearest, vec4(offset, squared), squared < nearest.w);
    }
    let coverage = smooth_step(STONE_COVERAGE_START, STONE_COVERAGE_END, nearest.w);
    return StoneSample(-unrotate_pattern(nearest.xyz) * coverage * (STONE_BASE_SLOPE + nearest.w), coverage,
        smooth_step(STONE_GAP_START, STONE_GAP_END, nearest.w) * (1.0 - coverage), brightness);
}
