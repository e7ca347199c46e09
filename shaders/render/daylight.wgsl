// Inside views of a cave with terrain: the lamps, then the sun and the sky. Turf grows on gentle ground that the sky
// reaches, so a collar and the terrain round it have one material.

#import common/noise
#import constants/render
#import render/frame
#import render/gbuffer
#import render/lighting
#import render/material
#import render/material_base
#import render/math
#import render/patterns

const SUN_LAYER = 1u + 6u * (LIGHT_COUNT - 1u);
const ZENITH_LAYER = SUN_LAYER + 1u;

// Irradiances and radiances in linear RGB, relative to the lamps'.
const SUN_COLOR = vec3(4.2, 3.7, 2.9);
const SKY_LIGHT = vec3(0.75, 0.95, 1.25);
const GROUND_LIGHT = vec3(0.38, 0.38, 0.24);
const ZENITH_COLOR = vec3(0.35, 0.72, 1.6);
const HORIZON_COLOR = vec3(1.25, 1.5, 1.8);
const CLOUD_COLOR = vec3(2.2, 2.15, 2.1);
// The haze's extinction coefficient, per metre.
const HAZE_EXTINCTION = 0.0016;
// The fraction of the lamps' light that remains under the open sky.
const OUTDOOR_LAMP_WEIGHT = 0.1;

// The sun's shadow bias and filter radius, in metres.
const SUN_SHADOW_BIAS = 0.3;
const SUN_FILTER_RADIUS = 0.14;
// The sky is sampled on a cone above the surface: its radius and its offset along the normal in metres, and its gradient.
const SKY_TAP_COUNT = 8;
const SKY_RADIUS = 2.2;
const SKY_NORMAL_OFFSET = 0.4;
const SKY_CONE_GRADIENT = 0.7;

// The shadow factor at `point` in an orthographic map. It is 1 outside the map. The axes match `Camera::axes`.
fn sample_daylight_map(layer: u32, right: vec3f, to_light: vec3f, point: vec3f) -> f32 {
    let offset = point - frame.daylight.centre;
    let lateral = vec2(dot(offset, right), dot(offset, cross(to_light, right))) / DAYLIGHT_HALF_EXTENT;
    let visibility = textureSampleCompareLevel(shadow_maps, shadow_sampler, lateral * vec2(0.5, -0.5) + 0.5, layer,
        0.5 + dot(offset, to_light) / FAR);
    return select(visibility, 1.0, any(abs(lateral) > vec2(1.0)));
}

// The fraction of the sky that reaches a surface, from the zenith's map.
fn compute_sky_visibility(surface: Surface, dither: f32) -> f32 {
    var sum = 0.0;
    for (var tap = 0; tap < SKY_TAP_COUNT; tap++) {
        let radius = SKY_RADIUS * sqrt((f32(tap) + 0.5) / f32(SKY_TAP_COUNT));
        // Each tap turns by the golden angle.
        let angle = 2.0 * PI * dither + 2.399963 * f32(tap);
        let offset = radius * vec3(cos(angle), SKY_CONE_GRADIENT, sin(angle));
        sum += sample_daylight_map(ZENITH_LAYER, vec3(1.0, 0.0, 0.0), vec3(0.0, 1.0, 0.0),
            surface.position + SKY_NORMAL_OFFSET * surface.normal + offset);
    }
    return sum / f32(SKY_TAP_COUNT);
}

// Turf: its colours in linear RGB, and frequencies per metre.
const LUSH_TURF_COLOR = vec3(0.05, 0.095, 0.018);
const DRY_TURF_COLOR = vec3(0.17, 0.165, 0.055);
const MEADOW_FREQUENCY = 0.06;
// The `normal.y` and the sky visibility over which it fades in, and the weights of noise in those.
const TURF_NORMAL_START = 0.74;
const TURF_NORMAL_END = 0.8;
const TURF_NORMAL_NOISE = 0.07;
const TURF_SKY_START = 0.6;
const TURF_SKY_END = 0.85;
const TURF_SKY_NOISE = 0.15;
// The variation of its brightness, and the slope of its tufts.
const TURF_CONTRAST = 0.45;
const TURF_SLOPE = 0.12;

fn add_turf(material: Material, surface: Surface, sky_visibility: f32) -> Material {
    let octaves = sample_noise_octaves(surface);
    let noise = octaves.broad + 0.6 * octaves.patches + octaves.edge_noise;
    let coverage = smooth_step(TURF_NORMAL_START, TURF_NORMAL_END, surface.normal.y + TURF_NORMAL_NOISE * noise)
        * smooth_step(TURF_SKY_START, TURF_SKY_END, sky_visibility + TURF_SKY_NOISE * min(noise, 0.0))
        * f32(surface.material < FIGURE);
    let dryness = sample_simplex(to_pattern_space(surface.position, vec3(MEADOW_FREQUENCY))).w + 0.4 * noise;
    let color = mix(LUSH_TURF_COLOR, DRY_TURF_COLOR, smooth_step(-0.9, 1.1, dryness))
        * (1.0 + TURF_CONTRAST * (octaves.knobs.w + octaves.pits.w + octaves.grit.w) / 2.0);
    let normal = perturb_normal(surface.normal, TURF_SLOPE * (octaves.lumps.xyz + octaves.knobs.xyz + octaves.pits.xyz));
    let bare = 1.0 - coverage;
    return Material(mix(material.color, color, coverage), mix(material.roughness, 1.0, coverage),
        safe_normalize(mix(material.normal, normal, coverage)), mix(material.cavity, 1.0, coverage),
        material.wetness * bare, material.translucency * bare, material.sparkle * bare);
}

// The clouds: the curvature of their layer, their frequency, and the noise values over which they fade in.
const CLOUD_CURVATURE = 0.25;
const CLOUD_FREQUENCY = 0.8;
const CLOUD_START = 0.0;
const CLOUD_END = 0.9;

fn get_sky_radiance(direction: vec3f) -> vec3f {
    let elevation = saturate(direction.y);
    let point = CLOUD_FREQUENCY * direction / (elevation + CLOUD_CURVATURE);
    let clouds = sample_simplex(point).w + 0.4 * sample_simplex(2.7 * point).w + 0.15 * sample_simplex(7.0 * point).w;
    return mix(mix(HORIZON_COLOR, ZENITH_COLOR, sqrt(elevation)), CLOUD_COLOR,
        smooth_step(CLOUD_START, CLOUD_END, clouds) * smooth_step(0.0, CLOUD_CURVATURE, elevation));
}

@fragment
fn shade_daylit(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let surface = load_surface(pixel.xy);
    let dither = sample_dither(pixel.xy);
    let sky_visibility = compute_sky_visibility(surface, dither);
    let material = add_turf(evaluate_material(surface), surface, sky_visibility);

    let to_sun = frame.daylight.to_sun;
    let jitter = SUN_FILTER_RADIUS * vec3(cos(2.0 * PI * dither), 0.0, sin(2.0 * PI * dither));
    let sun_visibility = sample_daylight_map(SUN_LAYER, normalize(vec3(to_sun.z, 0.0, -to_sun.x)), to_sun,
            surface.position + SUN_SHADOW_BIAS * surface.normal + jitter)
        * smooth_step(HORIZON_START, HORIZON_END, dot(surface.normal, to_sun));
    let sky_light = mix(GROUND_LIGHT, SKY_LIGHT, 0.5 + 0.5 * material.normal.y) * sky_visibility
        * compute_ambient_visibility(pixel.xy, surface, OCCLUSION_RADIUS);
    let daylight = (SUN_COLOR * sun_visibility * evaluate_brdf(material, surface.to_eye, to_sun)
        + material.color * sky_light) * material.cavity;
    let lamp_light = compute_radiance(pixel.xy, surface, material) * mix(1.0, OUTDOOR_LAMP_WEIGHT, sky_visibility);
    let haze = (1.0 - exp(-HAZE_EXTINCTION * surface.view_depth)) * sky_visibility;
    return compress_hdr(mix(get_sky_radiance(-surface.to_eye), mix(daylight + lamp_light, HORIZON_COLOR, haze),
        surface.hit));
}
