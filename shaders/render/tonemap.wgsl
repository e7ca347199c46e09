// Exposure metering, tone mapping and sRGB encoding.

#import render/frame
#import render/math

@group(0) @binding(1) var accumulated_color: texture_2d<f32>;
@group(0) @binding(2) var metered_exposure: texture_2d<f32>;

const METER_GRID: vec2i = vec2(40, 24);
// The target luminances of the image's average and its highlights, before tone mapping.
const AVERAGE_LUMINANCE: f32 = 0.105;
const HIGHLIGHT_LUMINANCE: f32 = 0.52;
// The blend weight of the highlight limit in the exposure.
const HIGHLIGHT_WEIGHT: f32 = 0.6;
const MAX_EXPOSURE_STOPS: f32 = 8.0;
// Darkening per squared UV distance from the centre.
const VIGNETTE: f32 = 0.7;

// The base-2 logarithm of the exposure, from centre-weighted power means of the luminance: exponent 1/2 for the average
// and 3 for the highlights.
@fragment
fn meter_exposure() -> @location(0) vec4f {
    var sums = vec3(0.0);
    for (var index = 0; index < METER_GRID.x * METER_GRID.y; index++) {
        let uv = (vec2f(vec2(index % METER_GRID.x, index / METER_GRID.x)) + 0.5) / vec2f(METER_GRID);
        let luminance = max(get_luminance(decompress_hdr(textureLoad(accumulated_color, vec2i(uv * frame.size), 0))),
            1e-5);
        sums += vec3(sqrt(luminance), luminance * luminance * luminance, 1.0) * (1.0 - dot(uv - 0.5, uv - 0.5));
    }
    let average_stops = log2(AVERAGE_LUMINANCE) - 2.0 * log2(sums.x / sums.z);
    let highlight_stops = log2(HIGHLIGHT_LUMINANCE) - log2(sums.y / sums.z) / 3.0;
    let stops = mix(average_stops, min(average_stops, highlight_stops), HIGHLIGHT_WEIGHT);
    return vec4(clamp(stops, -MAX_EXPOSURE_STOPS, MAX_EXPOSURE_STOPS), 0.0, 0.0, 1.0);
}

fn load_radiance(pixel: vec2f) -> vec3f {
    return decompress_hdr(textureLoad(accumulated_color, vec2i(pixel), 0)) * frame.exposure;
}

// Encodes to sRGB, with dithering against banding in dark gradients.
fn encode_srgb(color: vec3f, pixel: vec2f) -> vec4f {
    return vec4(linear_to_srgb(color) + (sample_dither(pixel) - 0.5) / 255.0, 1.0);
}

// The tone curve's exponent, output range, half-saturation constant and black level.
const TONE_CONTRAST = 1.3;
const TONE_RANGE = 0.97;
const TONE_HALF_SATURATION = 0.42;
const TONE_BLACK_LEVEL = 0.0012;

// A sigmoid tone curve whose shoulder stays below white.
fn apply_tone_curve(radiance: vec3f) -> vec3f {
    let contrasted = pow(max(radiance, vec3(1e-6)), vec3(TONE_CONTRAST));
    return TONE_RANGE * contrasted / (contrasted + TONE_HALF_SATURATION) + TONE_BLACK_LEVEL;
}

@fragment
fn tonemap_metered(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let off_centre = pixel.xy / frame.size - 0.5;
    let exposure = exp2(textureLoad(metered_exposure, vec2(0), 0).x) * (1.0 - VIGNETTE * dot(off_centre, off_centre));
    return encode_srgb(apply_tone_curve(load_radiance(pixel.xy) * exposure), pixel.xy);
}

@fragment
fn tonemap_fixed(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    return encode_srgb(apply_tone_curve(load_radiance(pixel.xy)), pixel.xy);
}

@fragment
fn tonemap_linear(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    return encode_srgb(load_radiance(pixel.xy), pixel.xy);
}
