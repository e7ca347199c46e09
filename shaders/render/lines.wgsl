// Antialiased screen-space lines with round caps, drawn as one quad per instance.

#import render/frame

@group(0) @binding(3) var gbuffer_depth: texture_depth_2d;

// The opacity of a line that is behind rock.
const OCCLUDED_OPACITY: f32 = 0.22;

struct LineVaryings {
    @builtin(position) clip: vec4f,
    // The position along and across the line, then its length and half width, all in pixels.
    @location(0) local: vec4f,
    @location(1) color: vec4f,
    // The screen UV and the reversed depth.
    @location(2) screen: vec3f,
}

// `start` and `end` are pixel coordinates and a depth. `style` is the half width, then the image size.
@vertex
fn line_vertex(
    @builtin(vertex_index) corner: u32,
    @location(0) start: vec3f,
    @location(1) end: vec3f,
    @location(2) style: vec3f,
    @location(3) color: vec4f,
) -> LineVaryings {
    let line_length = distance(start.xy, end.xy);
    let direction = select(vec2(1.0, 0.0), (end.xy - start.xy) / max(line_length, 1e-4), line_length > 1e-4);
    let margin = style.x + 1.0;
    let local = vec2(select(-margin, line_length + margin, corner >= 2u), select(-margin, margin, (corner & 1u) == 1u));
    let screen = (start.xy + direction * local.x + vec2(-direction.y, direction.x) * local.y) / style.yz;
    let clip = vec4(2.0 * screen.x - 1.0, 1.0 - 2.0 * screen.y, 0.0, 1.0);
    return LineVaryings(clip, vec4(local, line_length, style.x), color,
        vec3(screen, select(start.z, end.z, corner >= 2u)));
}

@fragment
fn line_fragment(line: LineVaryings) -> @location(0) vec4f {
    let segment_distance = length(vec2(line.local.x - clamp(line.local.x, 0.0, line.local.z), line.local.y));
    let scene_depth = textureLoad(gbuffer_depth, vec2i(min(saturate(line.screen.xy) * frame.size, frame.size - 1.0)),
        0);
    let coverage = saturate(line.local.w + 0.5 - segment_distance);
    return vec4(line.color.rgb, line.color.a * coverage * select(OCCLUDED_OPACITY, 1.0, line.screen.z >= scene_depth));
}
