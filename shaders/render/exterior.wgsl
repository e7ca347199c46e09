// The cutaway and survey views. Back-face culling removes the near walls, which reveals the far ones.

#import common/noise
#import render/flat_color
#import render/frame
#import render/gbuffer
#import render/lighting
#import render/material

const BACKGROUND_COLOR: vec3f = vec3(0.90, 0.88, 0.82);
const OUTLINE_COLOR: vec3f = vec3(0.012, 0.012, 0.016);

// The image height in pixels at which the outline is one pixel wide.
const OUTLINE_REFERENCE_HEIGHT = 600.0;

// The depth steps in metres between which the outline fades in, and the depth slope that gets none.
const OUTLINE_DEPTH_START = 0.5;
const OUTLINE_DEPTH_END = 2.5;
const OUTLINE_SLOPE_BIAS = 4.0;

// The outline strength from 0 to 1, by depth discontinuity: at silhouettes, and where passages overlap.
fn detect_outline(pixel: vec2f, surface: Surface) -> f32 {
    let radius = max(frame.size.y / OUTLINE_REFERENCE_HEIGHT, 1.0);
    let depth_step = max(
        max(load_view_depth(pixel + vec2(radius, 0.0)), load_view_depth(pixel - vec2(radius, 0.0))),
        max(load_view_depth(pixel + vec2(0.0, radius)), load_view_depth(pixel - vec2(0.0, radius))),
    ) - surface.view_depth;
    return smooth_step(OUTLINE_DEPTH_START, OUTLINE_DEPTH_END,
        depth_step - OUTLINE_SLOPE_BIAS * radius * surface.footprint);
}

// The height ramp, in linear RGB.
const HEIGHT_BLUE = vec3(0.16, 0.34, 0.62);
const HEIGHT_GREEN = vec3(0.26, 0.56, 0.42);
const HEIGHT_YELLOW = vec3(0.80, 0.66, 0.26);
const HEIGHT_RED = vec3(0.76, 0.28, 0.16);

// Blue at the lowest passage, through green and yellow, to red at the highest.
fn get_height_color(height: f32) -> vec3f {
    let ramp_position = 3.0 * saturate((height - frame.height_range.x) / (frame.height_range.y - frame.height_range.x));
    let low = mix(HEIGHT_BLUE, HEIGHT_GREEN, saturate(ramp_position));
    return mix(mix(low, HEIGHT_YELLOW, saturate(ramp_position - 1.0)), HEIGHT_RED,
        saturate(ramp_position - 2.0));
}

// The studio lights. The radius is in metres, and the key direction is along the camera's axes.
const STUDIO_OCCLUSION_RADIUS = 2.5;
const STUDIO_KEY_UP = 0.9;
const STUDIO_KEY_LEFT = 0.45;
const STUDIO_KEY_BACK = 0.3;
const STUDIO_FILL_AMBIENT = 0.65;
const STUDIO_FILL_DIRECTIONAL = 0.35;
const STUDIO_KEY_COLOR = vec3(2.1, 1.8, 1.4);
const STUDIO_KEY_MIN_VISIBILITY = 0.15;
const STUDIO_FILL_COLOR = vec3(0.25, 0.34, 0.5);

// The radial background gradient, whose rate is per UV unit, and the outline of the cut.
const STUDIO_CENTRE_COLOR = vec3(0.022, 0.027, 0.036);
const STUDIO_EDGE_COLOR = vec3(0.008, 0.009, 0.013);
const STUDIO_GRADIENT_RATE = 1.5;
const CUT_OUTLINE_COLOR = vec3(1.3, 1.2, 1.0);
const CUT_OUTLINE_OPACITY = 0.8;

// Shades with a key and a fill light that are fixed relative to the camera.
fn shade_studio(pixel: vec2f, surface: Surface, material: Material) -> vec4f {
    let ambient_visibility = compute_ambient_visibility(pixel, surface, STUDIO_OCCLUSION_RADIUS);
    let key = evaluate_brdf(material, surface.to_eye,
        safe_normalize(STUDIO_KEY_UP * frame.up - STUDIO_KEY_LEFT * frame.right - STUDIO_KEY_BACK * frame.forward));
    let fill = material.color * (STUDIO_FILL_AMBIENT + STUDIO_FILL_DIRECTIONAL * dot(material.normal, frame.right));
    let wall = (STUDIO_KEY_COLOR * key * mix(ambient_visibility, 1.0, STUDIO_KEY_MIN_VISIBILITY)
        + STUDIO_FILL_COLOR * fill * ambient_visibility) * material.cavity;
    let background = mix(STUDIO_CENTRE_COLOR, STUDIO_EDGE_COLOR,
        saturate(STUDIO_GRADIENT_RATE * length(pixel / frame.size - 0.5)));
    // A light outline marks the cut, so that a passage appears concave.
    return compress_hdr(mix(background, mix(wall, CUT_OUTLINE_COLOR,
        CUT_OUTLINE_OPACITY * detect_outline(pixel, surface)), surface.hit));
}

@fragment
fn shade_cutaway(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let surface = load_surface(pixel.xy);
    return shade_studio(pixel.xy, surface, evaluate_material(surface));
}

const CLAY_ROUGHNESS = 0.8;

@fragment
fn shade_clay_cutaway(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let surface = load_surface(pixel.xy);
    return shade_studio(pixel.xy, surface, Material(get_flat_color(surface, CLAY_COLOR), CLAY_ROUGHNESS, surface.normal,
        1.0, 0.0, 0.0, 0.0));
}

// Hill shading. The radius is in metres.
const SURVEY_LIGHT_BACK = 1.4;
const SURVEY_AMBIENT = 0.5;
const SURVEY_DIFFUSE = 0.65;
const SURVEY_OCCLUSION_RADIUS = 1.5;
const SURVEY_MIN_VISIBILITY = 0.5;
// Darker than any colour of the height ramp.
const SURVEY_WATER_COLOR = vec3(0.015, 0.09, 0.50);

// A plan view or a profile: dark outlines, and hill shading tinted by height.
@fragment
fn shade_survey(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let surface = load_surface(pixel.xy);
    let diffuse = saturate(dot(surface.normal,
        safe_normalize(frame.up - frame.right - SURVEY_LIGHT_BACK * frame.forward)));
    let shade = (SURVEY_AMBIENT + SURVEY_DIFFUSE * diffuse)
        * mix(compute_ambient_visibility(pixel.xy, surface, SURVEY_OCCLUSION_RADIUS), 1.0, SURVEY_MIN_VISIBILITY);
    let rock = get_flat_color(surface, get_height_color(surface.position.y)) * shade;
    let wall = mix(select(rock, SURVEY_WATER_COLOR, surface.material == WATER), OUTLINE_COLOR,
        detect_outline(pixel.xy, surface));
    return compress_hdr(mix(BACKGROUND_COLOR, wall, surface.hit));
}
