// The material type, and the noise, scallops and gravel that several materials share.
//
// Constants are hand-tuned, and dimensionless unless a unit is given. `X_START` and `X_END` are the smoothstep edges
// at which mask X is 0 and 1. A suffix that names an octave, as in `IRON_PATCHES`, marks that octave's weight in X.

#import common/noise
#import common/strata
#import constants/render
#import render/math
#import render/patterns
#import render/rock
#import render/strata_tables
#import render/surface

struct Material {
    color: vec3f,
    roughness: f32,
    normal: vec3f,
    // Micro-occlusion: the fraction of light that reaches into the fine relief.
    cavity: f32,
    // The coverage of the water film, from 0 to 1.
    wetness: f32,
    // The diffuse wrap that approximates subsurface scattering, from 0 to 1.
    translucency: f32,
    // The coverage of crystals that glint, from 0 to 1.
    sparkle: f32,
}

// A material before blending. Its relief is the gradient of a height, so that layers add.
struct Layer {
    color: vec3f,
    roughness: f32,
    slope: vec3f,
    cavity: f32,
    wetness: f32,
    translucency: f32,
    // The density of the stones that `add_gravel` adds, from 0 to 1.
    gravel_density: f32,
}

// A smoother surface would reflect a point light from no pixel.
const MIN_ROUGHNESS = 0.06;

// Noise octaves that all materials share.
struct NoiseOctaves {
    // Features of BROAD_SIZE and PATCH_SIZE, and vertical streaks.
    broad: f32,
    patches: f32,
    streaks: f32,
    // Features from LUMP_SIZE down to GRIT_SIZE, with gradients.
    lumps: vec4f,
    knobs: vec4f,
    pits: vec4f,
    grit: vec4f,
    // Narrow vertical streaks, with their gradient.
    runnels: vec4f,
    // A weighted sum of the lumps, knobs, pits and grit, which is the height of the fine relief.
    edge_noise: f32,
}

// Octave feature sizes in metres, frequencies per metre, and domain warps in pattern units.
const PATCH_SIZE = 1.3;
const LUMP_FREQUENCY = vec3(2.2, 3.4, 2.2);
const LUMP_SIZE = 0.4;
const KNOB_FREQUENCY = vec3(6.5, 9.0, 6.5);
const KNOB_WARP = 0.15;
const KNOB_SIZE = 0.14;
const PIT_SIZE = 0.05;
const GRIT_SIZE = 0.016;
const STREAK_FREQUENCY = vec3(4.5, 0.28, 4.5);
const STREAK_WARP = 0.1;
const RUNNEL_FREQUENCY = vec3(17.0, 1.1, 17.0);
const RUNNEL_SIZE = 0.06;
const BROAD_SIZE = 5.0;

// The weight of each octave in the edge noise.
const EDGE_LUMPS = 0.45;
const EDGE_KNOBS = 0.35;
const EDGE_PITS = 0.25;
const EDGE_GRIT = 0.15;

fn sample_noise_octaves(surface: Surface) -> NoiseOctaves {
    let position = surface.position;
    let patches = sample_simplex(to_pattern_space(position, vec3(1.0 / PATCH_SIZE))).w;
    let lumps = sample_simplex(to_pattern_space(position, LUMP_FREQUENCY))
        * compute_lod_weight(LUMP_SIZE, surface.footprint);
    let knobs = sample_simplex(to_pattern_space(position, KNOB_FREQUENCY) + KNOB_WARP * lumps.xyz)
        * compute_lod_weight(KNOB_SIZE, surface.footprint);
    let pits = sample_simplex(to_pattern_space(position, vec3(1.0 / PIT_SIZE)))
        * compute_lod_weight(PIT_SIZE, surface.footprint);
    let grit = sample_simplex(to_pattern_space(position, vec3(1.0 / GRIT_SIZE)))
        * compute_lod_weight(GRIT_SIZE, surface.footprint);
    let streaks = sample_simplex(to_pattern_space(position, STREAK_FREQUENCY) + STREAK_WARP * lumps.w).w;
    let runnels = sample_simplex(to_pattern_space(position, RUNNEL_FREQUENCY))
        * compute_lod_weight(RUNNEL_SIZE, surface.footprint);
    let edge_noise = EDGE_LUMPS * lumps.w + EDGE_KNOBS * knobs.w + EDGE_PITS * pits.w + EDGE_GRIT * grit.w;
    return NoiseOctaves(sample_simplex(to_pattern_space(position, vec3(1.0 / BROAD_SIZE))).w, patches, streaks, lumps,
        knobs, pits, grit, runnels, edge_noise);
}

// The antialiased coverage of a line `width` metres wide. Below a pixel it fades, which preserves its integral.
fn compute_line_coverage(distance: f32, width: f32, footprint: f32) -> f32 {
    let filter_width = max(width, footprint);
    return smooth_step(filter_width, 0.0, abs(distance)) * width / filter_width;
}

// Scallop lengths, as base-2 logarithms of metres, and a factor on the length.
const SCALLOP_LOG_LENGTH_VARIATION = 0.3;
const SCALLOP_MIN_LOG_LENGTH = -4.0;
const SCALLOP_MAX_LOG_LENGTH = -2.0;
const SCALLOP_LENGTH_SCALE = 0.8;
const SCALLOP_OCTAVE_FADE_START = 0.5;
const SCALLOP_OCTAVE_FADE_END = 0.4;
const SCALLOP_LOG_LENGTH_START = -0.5;
const SCALLOP_LOG_LENGTH_END = -2.0;

// Scallop coverage by the vertex's scallop weight and by metres above the stream bed. The warp is in scallop lengths.
const SCALLOP_WEIGHT_START = 0.0;
const SCALLOP_WEIGHT_END = 0.5;
const SCALLOP_HEIGHT_START = 3.0;
const SCALLOP_HEIGHT_END = 1.0;
const SCALLOP_HEIGHT_VARIATION = 2.5;
const SCALLOP_WARP = 0.1;

// Scallops below the voxel size, at the length given by Curl's relation. Returns the gradient and the coverage.
fn sample_fine_scallops(surface: Surface, octaves: NoiseOctaves, strength: f32) -> vec4f {
    let log_length = log2(CURL_CONSTANT) - surface.log_speed + SCALLOP_LOG_LENGTH_VARIATION * octaves.broad;
    let octave = clamp(round(log_length), SCALLOP_MIN_LOG_LENGTH, SCALLOP_MAX_LOG_LENGTH);
    let length = SCALLOP_LENGTH_SCALE * exp2(octave);
    // Fade out between size octaves to hide the transition. The large scallops of slow flow are in the mesh.
    let octave_weight =
        smooth_step(SCALLOP_OCTAVE_FADE_START, SCALLOP_OCTAVE_FADE_END,
            abs(clamp(log_length, SCALLOP_MIN_LOG_LENGTH, SCALLOP_MAX_LOG_LENGTH) - octave))
        * smooth_step(SCALLOP_LOG_LENGTH_START, SCALLOP_LOG_LENGTH_END, log_length);
    let flow_weight = smooth_step(SCALLOP_WEIGHT_START, SCALLOP_WEIGHT_END, surface.attributes.w)
        * smooth_step(SCALLOP_HEIGHT_START, SCALLOP_HEIGHT_END,
            ATTRIBUTE_HEIGHT_RANGE * surface.attributes.y + SCALLOP_HEIGHT_VARIATION * octaves.patches);
    let weight = octave_weight * flow_weight * surface.style.scallops
        * compute_lod_weight(0.5 * length, surface.footprint) * strength;
    let pattern = sample_scallop_pattern(to_pattern_space(surface.position, vec3(1.0 / length))
        + SCALLOP_WARP * octaves.lumps.xyz, surface.flow, rock.asymmetry, weight > 0.0);
    return vec4(pattern.xyz, 1.0) * weight;
}

// The domain warp and the stone spacings, in metres.
const GRAVEL_WARP = 0.006;
const GRAVEL_SPACING = 0.045;
const COBBLE_SPACING = 0.15;

// Factors on the stones' density, spacing, colour and occlusion.
const COBBLE_DENSITY = 0.7;
const STONE_SIZE_FRACTION = 0.7;
const STONE_BRIGHTNESS = 0.62;
const STONE_BRIGHTNESS_VARIATION = 0.3;
const STONE_BRIGHTNESS_GRIT = 0.12;
const STONE_GAP_OCCLUSION = 0.5;

// Adds stones `spacing` metres apart to `base`, where the pixel footprint resolves them.
fn add_stones(base: Layer, surface: Surface, octaves: NoiseOctaves, spacing: f32, density: f32) -> Layer {
    let position = surface.position + GRAVEL_WARP * octaves.knobs.xyz;
    let lod_weight = compute_lod_weight(STONE_SIZE_FRACTION * spacing, surface.footprint);
    let stone = sample_stone_pattern(to_pattern_space(position, vec3(1.0 / spacing)),
        select(0.0, density, lod_weight > 0.0));
    let color = surface.style.palette.walls.rgb * (STONE_BRIGHTNESS + STONE_BRIGHTNESS_VARIATION * stone.brightness
        + STONE_BRIGHTNESS_GRIT * octaves.grit.w);
    var layer = base;
    layer.color = mix(base.color, color, stone.coverage * lod_weight);
    layer.slope += stone.slope * lod_weight;
    layer.cavity = mix(base.cavity, 1.0, stone.coverage * lod_weight)
        * (1.0 - STONE_GAP_OCCLUSION * stone.gap * lod_weight);
    return layer;
}

fn add_gravel(base: Layer, surface: Surface, octaves: NoiseOctaves) -> Layer {
    let layer = add_stones(base, surface, octaves, GRAVEL_SPACING, base.gravel_density);
    return add_stones(layer, surface, octaves, COBBLE_SPACING, COBBLE_DENSITY * base.gravel_density);
}

// Crack widths, in metres.
const CRACK_WIDTH_PER_APERTURE = 0.03;
const CRACK_MIN_WIDTH = 1e-5;

fn sample_joint_crack(joint_set: u32, cell: vec3i, footprint: f32) -> f32 {
    let joint = sample_joint(joint_set, cell + rock.cell_offsets[joint_set].xyz);
    return compute_line_coverage(joint.distance, CRACK_WIDTH_PER_APERTURE * joint.aperture + CRACK_MIN_WIDTH,
        footprint);
}

fn perturb_normal(normal: vec3f, slope: vec3f) -> vec3f {
    return safe_normalize(normal - slope + normal * dot(slope, normal));
}
