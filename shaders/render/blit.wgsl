// Scales the output image to the viewport. On a software adapter, egui's shader would add 50% to the frame time.

@group(0) @binding(0) var blit_source: texture_2d<f32>;
@group(0) @binding(1) var linear_sampler: sampler;

struct BlitVaryings {
    @builtin(position) clip: vec4f,
    @location(0) uv: vec2f,
}

@vertex
fn blit_vertex(@builtin(vertex_index) index: u32) -> BlitVaryings {
    let uv = vec2(f32(index & 1u), f32(index >> 1u)) * 2.0;
    return BlitVaryings(vec4(2.0 * uv.x - 1.0, 1.0 - 2.0 * uv.y, 0.0, 1.0), uv);
}

@fragment
fn blit_fragment(varyings: BlitVaryings) -> @location(0) vec4f {
    return textureSampleLevel(blit_source, linear_sampler, varyings.uv, 0.0);
}
