// A planar slice of the distance field.

#import common/noise
#import render/exterior
#import render/frame
#import render/patterns

struct SlicePlane {
    // The position of the first sample. `u_axis` and `v_axis` are the sample steps, divided by their squared length.
    origin: vec3f,
    // The field's truncation distance, in metres.
    truncation: f32,
    u_axis: vec3f,
    voxel_size: f32,
    v_axis: vec3f,
}

@group(0) @binding(9) var<uniform> slice_plane: SlicePlane;
@group(0) @binding(10) var slice_distances: texture_2d<f32>;

// Linear RGB at the surface and at the truncation distance.
const SLICE_ROCK_NEAR_COLOR = vec3(0.72, 0.42, 0.18);
const SLICE_ROCK_FAR_COLOR = vec3(0.27, 0.2, 0.15);
const SLICE_AIR_NEAR_COLOR = vec3(0.2, 0.48, 0.78);
const SLICE_AIR_FAR_COLOR = vec3(0.8, 0.88, 0.93);

// Contours and the outline. Their limits are fractions of the truncation distance.
const CONTOUR_OPACITY = 0.3;
const CONTOUR_LIMIT = 0.9;
const SLICE_OUTLINE_PIXELS = 1.5;
const SLICE_OUTLINE_LIMIT = 0.7;

// Rock is brown and air is blue, with an outline at the zero level and a contour at each multiple of the voxel size.
@fragment
fn shade_slice(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let offset = unproject_pixel(pixel.xy, 0.0) - slice_plane.origin;
    let texel = vec2(dot(offset, slice_plane.u_axis), dot(offset, slice_plane.v_axis));
    let max_texel = vec2f(textureDimensions(slice_distances)) - 1.0;
    let cell = clamp(floor(texel), vec2(0.0), max_texel - 1.0);
    let base = vec2i(cell);
    let low = vec2(textureLoad(slice_distances, base, 0).x, textureLoad(slice_distances, base + vec2(1, 0), 0).x);
    let high = vec2(textureLoad(slice_distances, base + vec2(0, 1), 0).x, textureLoad(slice_distances, base + 1, 0).x);
    let row = mix(low, high, texel.y - cell.y);
    let distance = mix(row.x, row.y, texel.x - cell.x);
    let saturation = saturate(abs(distance) / slice_plane.truncation);
    let footprint = get_pixel_footprint(0.0);
    let rock_color = mix(SLICE_ROCK_NEAR_COLOR, SLICE_ROCK_FAR_COLOR, saturation);
    let air_color = mix(SLICE_AIR_NEAR_COLOR, SLICE_AIR_FAR_COLOR, saturation);
    let contour = smooth_step(footprint, 0.0, abs(distance
        - round(distance / slice_plane.voxel_size) * slice_plane.voxel_size));
    let shaded = select(air_color, rock_color, distance >= 0.0)
        * (1.0 - CONTOUR_OPACITY * contour * step(saturation, CONTOUR_LIMIT)
            * compute_lod_weight(0.5 * slice_plane.voxel_size, footprint));
    let outlined = mix(shaded, OUTLINE_COLOR, smooth_step(min(SLICE_OUTLINE_PIXELS * footprint,
        SLICE_OUTLINE_LIMIT * slice_plane.truncation), 0.0, abs(distance)));
    return compress_hdr(select(BACKGROUND_COLOR, outlined, all(texel >= vec2(0.0)) && all(texel <= max_texel)));
}
