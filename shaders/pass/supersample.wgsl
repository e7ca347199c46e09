// Upsamples the field to half the voxel size by trilinear interpolation. Coarse samples keep their exact values.
// `bricks` is bound to the fine bricks, and `neighbours` to the coarse neighbour table.

#import common/atlas
#import common/dispatch
#import common/field

@group(0) @binding(16) var fine: texture_storage_3d<r32float, write>;

// Unlike `mix`, this is exact at a `fraction` of 0 on every adapter.
fn mix_exact(start: f32, end: f32, fraction: f32) -> f32 {
    return start + (end - start) * fraction;
}

// The bilinear interpolation of coarse layer `y` at the position of a fine `column`.
fn sample_coarse_layer(parent: u32, column: vec3i, y: i32) -> f32 {
    let coarse_local = offset_y(column >> vec3(1u), y);
    let fraction = vec2f(column.xz & vec2(1)) * 0.5;
    let near =
        mix_exact(sample_near(parent, coarse_local), sample_near(parent, coarse_local + vec3(1, 0, 0)), fraction.x);
    let far = mix_exact(
        sample_near(parent, coarse_local + vec3(0, 0, 1)),
        sample_near(parent, coarse_local + vec3(1, 0, 1)),
        fraction.x,
    );
    return mix_exact(near, far, fraction.y);
}

@compute @workgroup_size(8, 8)
fn supersample_field(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_id) thread: vec3u) {
    let slot = get_group_index(group);
    if slot >= args.count {
        return;
    }
    let brick = load_brick(slot);
    let column = (brick.coordinate & vec3(1)) * 8 + get_column_base(thread);
    let base_texel = get_texel(slot, get_column_base(thread));
    var below = sample_coarse_layer(brick.parent, column, 0);
    for (var y = 0; y < 4; y++) {
        let above = sample_coarse_layer(brick.parent, column, y + 1);
        textureStore(fine, offset_texel_y(base_texel, 2 * y), vec4(below));
        textureStore(fine, offset_texel_y(base_texel, 2 * y + 1), vec4(mix_exact(below, above, 0.5)));
        below = above;
    }
}
