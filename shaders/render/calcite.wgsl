// The material of speleothems: colour bands along the flow, growth rings and micro-gours.
// `render/material_base` explains the names of the constants.

#import common/noise
#import constants/render
#import render/blending
#import render/material_base
#import render/math
#import render/patterns
#import render/rock
#import render/surface

// Terraces: steps per metre of height, their warp in steps, and the riser's fraction of a step.
const TERRACE_FREQUENCY = 22.0;
const TERRACE_WARP_LUMPS = 1.1;
const TERRACE_WARP_KNOBS = 1.0;
const RISER_FRACTION = 0.35;

// Terraces are micro-gours on gentle slopes, by the normal's y component, and faint ripples elsewhere.
const GOUR_START = 0.35;
const GOUR_END = 0.7;
const GOUR_FLAT_START = 1.0;
const GOUR_FLAT_END = 0.96;
const GOUR_PATCHES_START = -0.6;
const GOUR_PATCHES_END = 0.1;
const GOUR_SLOPE = 0.5;
const RIPPLE_SLOPE = 0.035;

struct Terraces {
    slope: vec3f,
    // From -0.5 in the pool of a gour to 1.5 on its rim, and 0 where there is none.
    rim: f32,
}

// Steps along the contours. The creases of the knob noise give each rim its cusps.
fn sample_terraces(surface: Surface, octaves: NoiseOctaves) -> Terraces {
    let phase = to_pattern_space(surface.position, vec3(TERRACE_FREQUENCY)).y + TERRACE_WARP_LUMPS * octaves.lumps.w
        + TERRACE_WARP_KNOBS * abs(octaves.knobs.w);
    let gradient = vec3(0.0, TERRACE_FREQUENCY, 0.0) + TERRACE_WARP_LUMPS * LUMP_FREQUENCY * octaves.lumps.xyz
        + TERRACE_WARP_KNOBS * sign(octaves.knobs.w) * KNOB_FREQUENCY * octaves.knobs.xyz;
    let tangential = gradient - surface.normal * dot(gradient, surface.normal);
    let lod_weight = compute_lod_weight(inverseSqrt(dot(tangential, tangential) + 1.0), surface.footprint);
    let riser_position = saturate(fract(phase) / RISER_FRACTION);
    let riser = 4.0 * riser_position * (1.0 - riser_position);
    let gour_weight = smooth_step(GOUR_START, GOUR_END, surface.normal.y)
        * smooth_step(GOUR_FLAT_START, GOUR_FLAT_END, surface.normal.y)
        * smooth_step(GOUR_PATCHES_START, GOUR_PATCHES_END, octaves.patches);
    // The derivative of a smoothstep riser, less its mean.
    let steepening = 1.5 * riser / RISER_FRACTION - 1.0;
    return Terraces(gradient * (steepening * lod_weight * mix(RIPPLE_SLOPE, GOUR_SLOPE, gour_weight)
        / TERRACE_FREQUENCY), (2.0 * riser - 0.5) * gour_weight * lod_weight);
}

// Growth rings: the frequency per metre, the warp in radians, and the size in metres.
const RING_FREQUENCY = 6.05;
const RING_WARP = 4.0;
const RING_SIZE = 0.16;

// The stain's optical depth: its weights, and its range.
const STAIN_STREAKS = 0.55;
const STAIN_BROAD = 0.4;
const STAIN_PATCHES = 0.3;
const STAIN_RUNNELS = 0.25;
const STAIN_RINGS = 0.06;
const STAIN_RIM = -0.12;
const STAIN_START = -0.55;
const STAIN_END = 1.15;
const STAIN_MAX_DEPTH = 1.6;
// How much a unit depth of fully saturated stain darkens.
const STAIN_DARKENING = 0.5;

// Dark streaks of manganese and humus.
const DARK_STREAK_START = 0.45;
const DARK_STREAK_END = 1.0;
const DARK_STREAK_STREAKS = -0.7;
const DARK_STREAK_RUNNELS = 0.4;
const DARK_STREAK_PATCHES = 0.4;
const DARK_STREAK_OPACITY = 0.7;

// Impurities give calcite the colour of what lies under it: on floors and ceilings, where it is a thin crust, at the
// margin of a deposit, and where floods reach it. Heights are in metres above the stream bed.
const CRUST_NORMAL_START = 0.35;
const CRUST_NORMAL_END = 0.9;
const IMPURITY_CRUST = 0.56;
const IMPURITY_MARGIN = 0.7;
const IMPURITY_FLOOD = 0.15;
const IMPURITY_PATCHES = 0.2;
const IMPURITY_STREAKS = 0.22;
const IMPURITY_EDGE = -0.3;
const IMPURITY_RIM = -0.14;
const FLOOD_HEIGHT_START = 0.6;
const FLOOD_HEIGHT_END = -0.4;
const MAX_IMPURITY = 0.9;
// A factor on the colour of silt or rock in calcite.
const IMPURITY_BRIGHTNESS = 0.8;

// Factors on the colour.
const CALCITE_BRIGHTNESS_EDGE = 0.16;
const CALCITE_BRIGHTNESS_GRIT = 0.08;
const CALCITE_BRIGHTNESS_RIM = 0.04;

// Active calcite is glossy. Elsewhere it is a dull crust with a fine relief.
const DULL_START = -0.3;
const DULL_END = 0.6;
const WET_GLOSS = 0.6;
const DULL_ROUGHNESS_SCALE = 1.6;
const DULL_PIT_SLOPE = 0.1;
const DULL_GRIT_SLOPE = 0.1;

// The slope weights and surface properties.
const CALCITE_LUMP_SLOPE = 0.07;
const CALCITE_KNOB_SLOPE = 0.1;
const CALCITE_PIT_SLOPE = 0.07;
const RUNNEL_SLOPE = 0.17;
const RING_SLOPE = 0.08;
const RUNNEL_OCCLUSION = 0.25;
const RUNNEL_OCCLUSION_START = -0.2;
const RUNNEL_OCCLUSION_END = -0.9;
const POOL_OCCLUSION = 0.12;
const CALCITE_WETNESS = 0.9;
const CALCITE_TRANSLUCENCY = 0.6;

// The transmittance of a unit depth of stained calcite.
fn get_calcite_stain(surface: Surface) -> vec3f {
    let hue = normalize_hue(surface.style.palette.stain_tint);
    return hue * mix(1.0, min(hue.r, min(hue.g, hue.b)), STAIN_DARKENING);
}

// The fraction of the colour that comes from silt or rock.
fn compute_impurity(surface: Surface, octaves: NoiseOctaves, rim: f32) -> f32 {
    let impurity = IMPURITY_CRUST * smooth_step(CRUST_NORMAL_START, CRUST_NORMAL_END, abs(surface.normal.y))
        + IMPURITY_MARGIN * (1.0 - surface.weights.y) + IMPURITY_FLOOD
            * smooth_step(FLOOD_HEIGHT_START, FLOOD_HEIGHT_END, ATTRIBUTE_HEIGHT_RANGE * surface.attributes.y);
    let noise = IMPURITY_PATCHES * octaves.patches + IMPURITY_STREAKS * octaves.streaks
        + IMPURITY_EDGE * octaves.edge_noise + IMPURITY_RIM * rim;
    return clamp(displace_weight(min(impurity, MAX_IMPURITY), noise), 0.0, MAX_IMPURITY);
}

fn evaluate_calcite(surface: Surface, octaves: NoiseOctaves, wetness: f32) -> Layer {
    let base = surface.style.palette.speleothems;
    let steepness = 1.0 - surface.normal.y * surface.normal.y;
    let rings = sin(2.0 * PI * fract(to_pattern_space(surface.position, vec3(RING_FREQUENCY)).y)
        + RING_WARP * octaves.lumps.w) * compute_lod_weight(RING_SIZE, surface.footprint);
    let runnels = octaves.runnels * steepness;
    let terraces = sample_terraces(surface, octaves);

    // Beer-Lambert absorption takes the colour from cream through honey to rust.
    let stain_depth = STAIN_MAX_DEPTH * smooth_step(STAIN_START, STAIN_END, STAIN_STREAKS * octaves.streaks
        + STAIN_BROAD * octaves.broad + STAIN_PATCHES * octaves.patches + STAIN_RUNNELS * runnels.w
        + STAIN_RINGS * rings + STAIN_RIM * terraces.rim);
    let dark_streak = smooth_step(DARK_STREAK_START, DARK_STREAK_END, DARK_STREAK_STREAKS * octaves.streaks
        + DARK_STREAK_RUNNELS * runnels.w + DARK_STREAK_PATCHES * octaves.patches) * steepness;
    let color = base.rgb * exp2(log2(get_calcite_stain(surface)) * stain_depth)
        * mix(vec3(1.0), surface.style.palette.seepage_tint, DARK_STREAK_OPACITY * dark_streak)
        * (1.0 + CALCITE_BRIGHTNESS_EDGE * octaves.edge_noise + CALCITE_BRIGHTNESS_GRIT * octaves.grit.w
            + CALCITE_BRIGHTNESS_RIM * terraces.rim);
    let substrate_color = mix(surface.style.palette.walls.rgb, surface.style.palette.silt_color.rgb,
        saturate(0.5 + surface.normal.y));

    let dullness = smooth_step(DULL_START, DULL_END, octaves.edge_noise - octaves.streaks)
        * (1.0 - max(WET_GLOSS * wetness, surface.style.palette.translucency));
    let slope = CALCITE_LUMP_SLOPE * octaves.lumps.xyz + CALCITE_KNOB_SLOPE * octaves.knobs.xyz
        + (CALCITE_PIT_SLOPE + DULL_PIT_SLOPE * dullness) * octaves.pits.xyz + terraces.slope
        + DULL_GRIT_SLOPE * dullness * octaves.grit.xyz
        + vec3(RUNNEL_SLOPE * runnels.x, RING_SLOPE * rings, RUNNEL_SLOPE * runnels.z);
    return Layer(
        mix(color, IMPURITY_BRIGHTNESS * substrate_color, compute_impurity(surface, octaves, terraces.rim)),
        base.w * mix(1.0, DULL_ROUGHNESS_SCALE, dullness),
        slope,
        1.0 - RUNNEL_OCCLUSION * smooth_step(RUNNEL_OCCLUSION_START, RUNNEL_OCCLUSION_END, runnels.w)
            + POOL_OCCLUSION * min(2.0 * terraces.rim, 0.0),
        CALCITE_WETNESS,
        max(CALCITE_TRANSLUCENCY, surface.style.palette.translucency),
        0.0,
    );
}
