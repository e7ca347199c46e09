// Rasterises a mesh into the G-buffer or a shadow map. Shading is deferred, because triangles are often smaller than
// pixels.

struct Draw {
    clip_from_model: mat4x4f,
    // The cosine and sine of the model's rotation about y, for normals.
    yaw_cos_sin: vec2f,
    material: f32,
    // The offset of the mesh's region. It is added before the matrix is applied, so that regions meet without cracks.
    offset: vec3f,
}

@group(0) @binding(0) var<uniform> draw: Draw;

struct GbufferVaryings {
    @builtin(position) clip: vec4f,
    @location(0) normal: vec3f,
    @location(1) flow: vec4f,
    @location(2) surface: vec4f,
    @location(3) weights: vec4f,
}

@vertex
fn gbuffer_vertex(
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) flow: vec4f,
    @location(3) surface: vec4f,
    @location(15) weights: vec4f,
) -> GbufferVaryings {
    let yaw_cos_sin = draw.yaw_cos_sin;
    let world_normal = vec3(yaw_cos_sin.x * normal.x + yaw_cos_sin.y * normal.z, normal.y,
        yaw_cos_sin.x * normal.z - yaw_cos_sin.y * normal.x);
    let clip = draw.clip_from_model * vec4(position + draw.offset, 1.0);
    return GbufferVaryings(clip, world_normal, flow, surface, weights);
}

@vertex
fn shadow_vertex(@location(0) position: vec3f) -> @builtin(position) vec4f {
    return draw.clip_from_model * vec4(position + draw.offset, 1.0);
}

struct GbufferOutput {
    @location(0) normal: vec4f,
    @location(1) flow: vec4f,
    @location(2) attributes: vec2u,
}

@fragment
fn gbuffer_fragment(varyings: GbufferVaryings) -> GbufferOutput {
    let attributes = vec2(pack4x8unorm(varyings.surface), pack4x8unorm(varyings.weights));
    return GbufferOutput(vec4(varyings.normal, draw.material), varyings.flow, attributes);
}
