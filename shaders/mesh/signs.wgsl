// Packs the field's signs: 16 words for each brick, with a bit set for each sample in air.
//
// Word `2 * z + x / 4` holds four columns, and bit `8 * (x % 4) + y` of it is one sample. Detachment and
// the mesher's classification read only these words, not the atlas.

#import common/atlas
#import common/dispatch
#import common/field
#import constants/layout

@group(0) @binding(16) var<storage, read_write> signs: array<u32>;

@compute @workgroup_size(GROUP_THREADS)
fn pack_signs(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let word = get_thread_index(group, thread);
    if word >= args.count * 16u {
        return;
    }
    let first_texel = get_texel(word / 16u, vec3i(vec3(4u * (word % 2u), 0u, (word / 2u) % 8u)));
    var bits = 0u;
    for (var y = 0u; y < 8u; y++) {
        for (var x = 0u; x < 4u; x++) {
            let texel = offset_texel_y(first_texel, i32(y)) + vec3(i32(x), 0, 0);
            bits |= u32(textureLoad(field, texel).x < 0.0) << (8u * x + y);
        }
    }
    signs[word] = bits;
}
