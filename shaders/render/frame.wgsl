// The per-sample uniform and the helpers of full-screen passes. Matches `src/render/frame_uniform.rs`.

#import constants/render
#import render/math

struct Light {
    position: vec3f,
    // The mean distance to the surrounding walls, in metres.
    clearance: f32,
    color: vec3f,
    // The strength of its volumetric scattering.
    scattering: f32,
    direction: vec3f,
    // The blend weight from a beam along `direction` (0) to an omnidirectional light (1).
    spill: f32,
}

// All zero for a cave with no terrain.
struct Daylight {
    // The centre of the sun's and the zenith's shadow maps.
    centre: vec3f,
    // 1 for a camera above the ground, and 0 for one in the cave.
    outdoor_weight: f32,
    to_sun: vec3f,
}

struct Frame {
    eye: vec3f,
    // 1 for an orthographic projection, else 0.
    is_orthographic: f32,
    right: vec3f,
    // Half the view's extent: at a depth of 1 m in perspective, or at any depth if orthographic.
    half_width: f32,
    up: vec3f,
    half_height: f32,
    forward: vec3f,
    // The number of samples already accumulated.
    sample_index: u32,
    size: vec2f,
    // The sample's offset from the pixel centre, in pixels.
    jitter: vec2f,
    overlay: u32,
    // A factor on the metered exposure.
    exposure: f32,
    // The heights of the lowest and the highest passage.
    height_range: vec2f,
    // The headlamp is first.
    lights: array<Light, LIGHT_COUNT>,
    daylight: Daylight,
}

@group(0) @binding(0) var<uniform> frame: Frame;

// Radiance is clamped to MAX_RADIANCE, and compressed towards a luminance of 1 / HDR_COMPRESSION.
const MAX_RADIANCE: f32 = 60.0;
const HDR_COMPRESSION: f32 = 0.25;

@vertex
fn fullscreen_vertex(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return vec4(f32(index & 1u) * 4.0 - 1.0, f32(index >> 1u) * 4.0 - 1.0, 0.0, 1.0);
}

// The world position of `pixel` at `view_depth` metres along the camera's axis.
fn unproject_pixel(pixel: vec2f, view_depth: f32) -> vec3f {
    let view_xy = ((pixel + frame.jitter) / frame.size * 2.0 - 1.0) * mix(view_depth, 1.0, frame.is_orthographic);
    return frame.eye + frame.forward * view_depth
        + frame.right * view_xy.x * frame.half_width - frame.up * view_xy.y * frame.half_height;
}

// The side of a pixel at `view_depth`, in metres.
fn get_pixel_footprint(view_depth: f32) -> f32 {
    return 2.0 * frame.half_height / frame.size.y * mix(view_depth, 1.0, frame.is_orthographic);
}

// A low-discrepancy value in [0, 1): the R2 sequence over pixels, plus the golden ratio sequence over samples.
fn sample_dither(pixel: vec2f) -> f32 {
    return fract(dot(pixel, vec2(0.7548777, 0.5698403)) + f32(frame.sample_index) * 0.618034);
}

// Invertible Reinhard compression. Samples are averaged in this space, so bright ones do not alias.
fn compress_hdr(radiance: vec3f) -> vec4f {
    let clamped = clamp(radiance, vec3(0.0), vec3(MAX_RADIANCE));
    return vec4(clamped / (1.0 + HDR_COMPRESSION * get_luminance(clamped)), 1.0);
}

fn decompress_hdr(stored: vec4f) -> vec3f {
    return stored.rgb / max(1.0 - HDR_COMPRESSION * get_luminance(stored.rgb), 0.05);
}
