// Draws one group of one region with a headlamp. Positions are camera-relative, to keep `f32` precision.

@group(0) @binding(0) var<uniform> view_projection: mat4x4f;

const AMBIENT: f32 = 0.2;
const HEMISPHERE_AMBIENT: f32 = 0.15;
const HEADLAMP_INTENSITY: f32 = 1.3;
// Per square metre.
const QUADRATIC_ATTENUATION: f32 = 0.03;
// In pixels.
const CROSSHAIR_RADIUS: f32 = 2.5;

struct VertexOutput {
    @builtin(position) clip_position: vec4f,
    @location(0) eye_offset: vec3f,
    @location(1) normal: vec3f,
    @location(2) color: vec3f,
}

// Locations 0 to 3 and 15 are `GpuMesh::VERTEX_LAYOUT`. Locations 4 and 5 are per instance.
@vertex
fn transform_vertex(
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(4) offset: vec3f,
    @location(5) color: vec3f,
) -> VertexOutput {
    let eye_offset = position + offset;
    return VertexOutput(view_projection * vec4(eye_offset, 1.0), eye_offset, normal, color);
}

@fragment
fn shade_fragment(input: VertexOutput) -> @location(0) vec4f {
    let normal = normalize(input.normal);
    let cosine = saturate(dot(normal, -normalize(input.eye_offset)));
    let light = (AMBIENT + HEMISPHERE_AMBIENT * normal.y + HEADLAMP_INTENSITY * cosine * cosine)
        / (1.0 + QUADRATIC_ATTENUATION * dot(input.eye_offset, input.eye_offset));
    // The crosshair is a disc at the centre of the screen, where a click digs.
    let clip_position = view_projection * vec4(input.eye_offset, 1.0);
    let ndc = clip_position.xy / clip_position.w;
    let is_crosshair = length(ndc / fwidth(ndc)) < CROSSHAIR_RADIUS;
    return vec4(select(input.color * light, vec3(1.0), is_crosshair), 1.0);
}
