// Decodes the G-buffer that `geometry.wgsl` writes, and computes screen-space ambient occlusion.

#import constants/render
#import render/frame
#import render/local_style
#import render/surface

@group(0) @binding(1) var gbuffer_depth: texture_depth_2d;
@group(0) @binding(2) var gbuffer_normal: texture_2d<f32>;
@group(0) @binding(3) var gbuffer_flow: texture_2d<f32>;
@group(0) @binding(4) var gbuffer_attributes: texture_2d<u32>;

// The depth along the camera's axis, in metres. The depth buffer is reversed: 0 is farthest.
fn load_view_depth(pixel: vec2f) -> f32 {
    let depth = textureLoad(gbuffer_depth, vec2i(clamp(pixel, vec2(0.0), frame.size - 1.0)), 0);
    return mix(NEAR / max(depth, NEAR / FAR), (1.0 - depth) * FAR, frame.is_orthographic);
}

// Depths beyond this fraction of FAR are background.
const BACKGROUND_DEPTH_FRACTION = 0.999;

fn load_surface(pixel: vec2f) -> Surface {
    let view_depth = load_view_depth(pixel);
    let position = unproject_pixel(pixel, view_depth);
    let normal = textureLoad(gbuffer_normal, vec2i(pixel), 0);
    let flow = textureLoad(gbuffer_flow, vec2i(pixel), 0);
    let attributes = textureLoad(gbuffer_attributes, vec2i(pixel), 0);
    return Surface(
        step(view_depth, BACKGROUND_DEPTH_FRACTION * FAR),
        view_depth,
        position,
        safe_normalize(normal.xyz),
        safe_normalize(mix(frame.eye - position, -frame.forward, frame.is_orthographic)),
        u32(normal.w + 0.5),
        get_pixel_footprint(view_depth),
        flow.xyz,
        ATTRIBUTE_LOG_SPEED_RANGE * flow.w,
        unpack4x8unorm(attributes.x),
        unpack4x8unorm(attributes.y),
        sample_style(position),
    );
}

const OCCLUSION_TAP_COUNT: i32 = 6;
// The maximum tap radius, as a fraction of the image's height.
const MAX_OCCLUSION_RADIUS: f32 = 0.2;
// The sine of the elevation below which a tap does not occlude.
const OCCLUSION_BIAS: f32 = 0.08;

// The multiplier that decorrelates a tap's radius from its angle, and the minimum radius in pixels.
const OCCLUSION_DITHER_SCALE = 7.0;
const MIN_OCCLUSION_PIXELS = 1.5;

// The distance at which a tap stops occluding, in radii, and a factor on the mean occlusion.
const OCCLUSION_FALLOFF_RADII = 2.0;
const OCCLUSION_STRENGTH = 2.0;

// The fraction of the hemisphere that is not occluded within `radius` metres, from a spiral of depth taps.
fn compute_ambient_visibility(pixel: vec2f, surface: Surface, radius: f32) -> f32 {
    let dither = sample_dither(pixel);
    let pixel_radius = min(radius / surface.footprint, MAX_OCCLUSION_RADIUS * frame.size.y);
    var direction = vec2(cos(2.0 * PI * dither), sin(2.0 * PI * dither));
    var occlusion = 0.0;
    for (var tap = 0; tap < OCCLUSION_TAP_COUNT; tap++) {
        let fraction = (f32(tap) + fract(OCCLUSION_DITHER_SCALE * dither)) / f32(OCCLUSION_TAP_COUNT);
        let tap_pixel = floor(pixel + direction * (MIN_OCCLUSION_PIXELS + pixel_radius * fraction * fraction)) + 0.5;
        let offset = unproject_pixel(tap_pixel, load_view_depth(tap_pixel)) - surface.position;
        let elevation_sine = dot(safe_normalize(offset), surface.normal);
        occlusion += saturate(elevation_sine - OCCLUSION_BIAS)
            * saturate(OCCLUSION_FALLOFF_RADII - length(offset) / radius);
        // Rotate by the golden angle.
        direction = vec2(dot(direction, vec2(-0.7373689, -0.6754903)), dot(direction, vec2(0.6754903, -0.7373689)));
    }
    return saturate(1.0 - OCCLUSION_STRENGTH * occlusion / f32(OCCLUSION_TAP_COUNT));
}
