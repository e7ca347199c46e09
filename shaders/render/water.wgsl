// Composites water over the lit image, with absorption, refraction and screen-space reflection.

#import common/noise
#import constants/render
#import render/frame
#import render/gbuffer
#import render/lighting
#import render/local_style
#import render/material
#import render/math
#import render/patterns
#import render/rock

@group(0) @binding(16) var opaque_color: texture_2d<f32>;
@group(0) @binding(17) var water_depth: texture_depth_2d;
@group(0) @binding(18) var water_flow: texture_2d<f32>;

// The absorption per metre, for the path down and back: that of every channel, and that which is added for each
// halving of a channel in the water's hue.
const BASE_ABSORPTION: f32 = 0.4;
const HUE_ABSORPTION: f32 = 0.36;
const REFLECTION_STEP_COUNT: i32 = 26;
const BASE_REFLECTANCE: f32 = 0.07;
const HIGHLIGHT_SHARPNESS: f32 = 1500.0;
// Water fades in over this depth at the shore, in metres.
const SHORE_FADE_DEPTH: f32 = 0.025;

fn load_opaque_color(pixel: vec2f) -> vec3f {
    return decompress_hdr(textureLoad(opaque_color, vec2i(clamp(pixel, vec2(0.0), frame.size - 1.0)), 0));
}

// The pixel coordinates and view depth of `point`.
fn project_to_pixel(point: vec3f) -> vec3f {
    let projected = (point - frame.eye) * mat3x3(frame.right, frame.up, frame.forward);
    let ndc = projected.xy / (max(projected.z, NEAR) * vec2(frame.half_width, -frame.half_height));
    return vec3((ndc + 1.0) * 0.5 * frame.size - frame.jitter, projected.z);
}

// The reflection march. The first step, thickness, step increment and maximum distance are in metres.
const REFLECTION_FIRST_STEP = 0.04;
const REFLECTION_JITTER = 0.3;
const REFLECTION_THICKNESS = 0.4;
const REFLECTION_THICKNESS_PER_METRE = 0.6;
const REFLECTION_STEP_GROWTH = 1.38;
const REFLECTION_STEP_INCREMENT = 0.03;
const REFLECTION_MAX_DISTANCE = 60.0;

// Brightness factors for rays that leave the image or miss. The fade is in image heights from the top.
const OFFSCREEN_BRIGHTNESS = 0.45;
const OFFSCREEN_FADE_START = -0.1;
const OFFSCREEN_FADE_END = 0.05;
const MISSED_RAY_BRIGHTNESS = 0.3;

// Screen-space reflection: marches with growing steps until the ray is behind the depth buffer, then bisects.
fn trace_reflection(start: vec3f, direction: vec3f, dither: f32, step_count: i32) -> vec3f {
    var interval = vec2(0.0, REFLECTION_FIRST_STEP * (1.0 + REFLECTION_JITTER * dither));
    var is_bracketed = false;
    // The last hit. Bisection converges on the edge of a pixel, so its last step could be on either side.
    var hit_pixel = project_to_pixel(start).xy;
    for (var step = 0; step < step_count; step++) {
        let ray_distance = select(interval.y, 0.5 * (interval.x + interval.y), is_bracketed);
        let projected = project_to_pixel(start + direction * ray_distance);
        let penetration = projected.z - load_view_depth(projected.xy);
        let is_hit = penetration > 0.0 && (is_bracketed || penetration < REFLECTION_THICKNESS
            + REFLECTION_THICKNESS_PER_METRE * ray_distance);
        interval = select(vec2(ray_distance, select(min(REFLECTION_STEP_GROWTH * ray_distance
            + REFLECTION_STEP_INCREMENT, REFLECTION_MAX_DISTANCE), interval.y, is_bracketed)),
            vec2(interval.x, ray_distance), is_hit);
        hit_pixel = select(hit_pixel, projected.xy, is_hit || !is_bracketed);
        is_bracketed |= is_hit;
    }
    // Above the top of the image, extend the darkened ceiling.
    return load_opaque_color(hit_pixel) * mix(OFFSCREEN_BRIGHTNESS, 1.0,
        smooth_step(OFFSCREEN_FADE_START, OFFSCREEN_FADE_END, hit_pixel.y / frame.size.y))
        * select(MISSED_RAY_BRIGHTNESS, 1.0, is_bracketed);
}

// Waves: the speed range as base-2 logarithms of m/s, frequencies per metre, the size in metres, and slope weights.
const TURBULENCE_START = -7.0;
const TURBULENCE_END = -1.5;
const SWELL_FREQUENCY = 2.6;
const RIPPLE_FREQUENCY = 9.0;
const RIPPLE_WARP = 0.35;
const RIPPLE_SIZE = 0.11;
const SWELL_CALM_SLOPE = 0.004;
const SWELL_TURBULENT_SLOPE = 0.03;
const RIPPLE_SLOPE_PER_SQUARED_ROUGHNESS = 0.4;
const RIPPLE_TURBULENT_SLOPE = 0.022;

// Refraction and absorption. The maxima are in metres.
const MAX_REFRACTION_DEPTH = 0.5;
const REFRACTION_STRENGTH = 0.5;
const VIEW_PATH_WEIGHT = 0.75;
const MAX_VIEW_PATH = 5.0;
// Backscatter, as a factor on the water's colour and the bed's luminance.
const BACKSCATTER_GAIN = 11.0;

// The reflectance added at grazing angles, a factor on highlights, and their shadow bias in metres.
const GRAZING_REFLECTANCE = 0.9;
const HIGHLIGHT_GAIN = 3.0;
const HIGHLIGHT_SHADOW_BIAS = vec3(0.0, 0.03, 0.0);

@fragment
fn shade_dry(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    return textureLoad(opaque_color, vec2i(pixel.xy), 0);
}

@fragment
fn shade_water(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let view_depth = NEAR / max(textureLoad(water_depth, vec2i(pixel.xy), 0), NEAR / FAR);
    let bed = unproject_pixel(pixel.xy, load_view_depth(pixel.xy));
    let position = unproject_pixel(pixel.xy, view_depth);
    let is_water = view_depth < load_view_depth(pixel.xy);
    let flow = textureLoad(water_flow, vec2i(pixel.xy), 0);
    let to_eye = safe_normalize(frame.eye - position);
    let dither = sample_dither(pixel.xy);

    // Wave amplitude grows with the flow speed.
    let turbulence = smooth_step(TURBULENCE_START, TURBULENCE_END, ATTRIBUTE_LOG_SPEED_RANGE * flow.w);
    let swell = sample_simplex(to_pattern_space(position, vec3(SWELL_FREQUENCY)) + flow.xyz);
    let ripples = sample_simplex(to_pattern_space(position, vec3(RIPPLE_FREQUENCY)) + RIPPLE_WARP * swell.xyz)
        * compute_lod_weight(RIPPLE_SIZE, get_pixel_footprint(view_depth));
    let water = sample_style(position).palette.water;
    let normal = perturb_normal(vec3(0.0, 1.0, 0.0),
        swell.xyz * (SWELL_CALM_SLOPE + SWELL_TURBULENT_SLOPE * turbulence)
            + ripples.xyz
                * (RIPPLE_SLOPE_PER_SQUARED_ROUGHNESS * water.w * water.w + RIPPLE_TURBULENT_SLOPE * turbulence));

    let depth = max(position.y - bed.y, 0.0);
    let refracted_pixel = pixel.xy + vec2(dot(normal, frame.right), normal.z - normal.x)
        * min(depth, MAX_REFRACTION_DEPTH) * REFRACTION_STRENGTH / get_pixel_footprint(view_depth);
    let bed_color = load_opaque_color(select(pixel.xy, refracted_pixel, load_view_depth(refracted_pixel) > view_depth));
    let absorption = BASE_ABSORPTION - HUE_ABSORPTION * log2(normalize_hue(water.rgb));
    let transmittance = exp(-absorption * (depth + VIEW_PATH_WEIGHT * min(distance(position, bed), MAX_VIEW_PATH)));
    let opacity = 1.0 - min(transmittance.r, min(transmittance.g, transmittance.b));
    var radiance = bed_color * transmittance + BACKSCATTER_GAIN * water.rgb * get_luminance(bed_color) * opacity;

    // The base reflectance exceeds water's physical 0.02, so that reflections stay visible.
    let grazing = 1.0 - saturate(dot(normal, to_eye));
    let fresnel = BASE_REFLECTANCE + GRAZING_REFLECTANCE * (1.0 - water.w) * grazing * grazing * grazing * grazing;
    let reflection = reflect(-to_eye, normal);
    radiance = mix(radiance, trace_reflection(position, reflection, dither,
        select(0, REFLECTION_STEP_COUNT, is_water)), fresnel);
    // Specular highlights.
    for (var index = 0u; index < LIGHT_COUNT; index++) {
        let light = frame.lights[index];
        let to_light = light.position - position;
        let deviation = 1.0 - dot(reflection, safe_normalize(to_light));
        let highlight = turbulence * fresnel * HIGHLIGHT_GAIN * exp2(-HIGHLIGHT_SHARPNESS * deviation)
            / (dot(to_light, to_light) + 1.0);
        radiance += light.color * highlight * sample_light_visibility(index, position + HIGHLIGHT_SHADOW_BIAS,
            vec2(0.0));
    }
    return compress_hdr(mix(load_opaque_color(pixel.xy), radiance,
        select(0.0, smooth_step(0.0, SHORE_FADE_DEPTH, depth), is_water)));
}
