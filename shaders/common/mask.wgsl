// A bit set of the 512 samples of a brick, in the layout of `mesh/signs.wgsl`. Each vector holds two rows along z.

struct SampleMask {
    a: vec4u,
    b: vec4u,
    c: vec4u,
    d: vec4u,
}

const FULL_MASK = SampleMask(vec4(~0u), vec4(~0u), vec4(~0u), vec4(~0u));
// The samples with y = 0.
const BOTTOM_LAYER_BITS = vec4(0x01010101u);

fn unite_masks(left: SampleMask, right: SampleMask) -> SampleMask {
    return SampleMask(left.a | right.a, left.b | right.b, left.c | right.c, left.d | right.d);
}

fn intersect_masks(left: SampleMask, right: SampleMask) -> SampleMask {
    return SampleMask(left.a & right.a, left.b & right.b, left.c & right.c, left.d & right.d);
}

fn xor_masks(left: SampleMask, right: SampleMask) -> SampleMask {
    return SampleMask(left.a ^ right.a, left.b ^ right.b, left.c ^ right.c, left.d ^ right.d);
}

fn select_mask(if_false: SampleMask, mask: SampleMask, condition: bool) -> SampleMask {
    return SampleMask(
        select(if_false.a, mask.a, condition),
        select(if_false.b, mask.b, condition),
        select(if_false.c, mask.c, condition),
        select(if_false.d, mask.d, condition),
    );
}

fn is_empty(mask: SampleMask) -> bool {
    return all((mask.a | mask.b | mask.c | mask.d) == vec4(0u));
}

// The index of the lowest sample in four words that start at `first_sample`, or 512 if they are empty.
fn find_lowest_bit(words: vec4u, first_sample: u32) -> u32 {
    let indices =
        select(first_sample + vec4(0u, 32u, 64u, 96u) + countTrailingZeros(words), vec4(512u), words == vec4(0u));
    return min(min(indices.x, indices.y), min(indices.z, indices.w));
}

fn find_lowest_sample(mask: SampleMask) -> u32 {
    return min(
        min(find_lowest_bit(mask.a, 0u), find_lowest_bit(mask.b, 128u)),
        min(find_lowest_bit(mask.c, 256u), find_lowest_bit(mask.d, 384u)),
    );
}

fn create_single_bit_words(first_word: u32, index: u32) -> vec4u {
    return select(vec4(0u), vec4(1u << (index % 32u)), first_word + vec4(0u, 1u, 2u, 3u) == vec4(index / 32u));
}

fn create_single_sample_mask(index: u32) -> SampleMask {
    return SampleMask(
        create_single_bit_words(0u, index),
        create_single_bit_words(4u, index),
        create_single_bit_words(8u, index),
        create_single_bit_words(12u, index),
    );
}

fn dilate_words_x(words: vec4u) -> vec4u {
    let carry = vec4(words.y << 24u, words.x >> 24u, words.w << 24u, words.z >> 24u);
    return words | (words << vec4(8u)) | (words >> vec4(8u)) | carry;
}

fn dilate_words_y(words: vec4u) -> vec4u {
    return words | ((words << vec4(1u)) & ~BOTTOM_LAYER_BITS) | ((words & ~BOTTOM_LAYER_BITS) >> vec4(1u));
}

// Dilates a mask by one sample along one axis, within the brick.
fn dilate_x(mask: SampleMask) -> SampleMask {
    return SampleMask(dilate_words_x(mask.a), dilate_words_x(mask.b), dilate_words_x(mask.c), dilate_words_x(mask.d));
}

fn dilate_y(mask: SampleMask) -> SampleMask {
    return SampleMask(dilate_words_y(mask.a), dilate_words_y(mask.b), dilate_words_y(mask.c), dilate_words_y(mask.d));
}

fn dilate_z(mask: SampleMask) -> SampleMask {
    let zeros = vec2(0u);
    return SampleMask(
        mask.a | mask.a.zwxy | vec4(zeros, mask.b.xy),
        mask.b | mask.b.zwxy | vec4(mask.a.zw, mask.c.xy),
        mask.c | mask.c.zwxy | vec4(mask.b.zw, mask.d.xy),
        mask.d | mask.d.zwxy | vec4(mask.c.zw, zeros),
    );
}

fn shift_words_across_border(words: vec4u, step: vec2i) -> vec4u {
    let forward = vec4(words.y >> 24u, 0u, words.w >> 24u, 0u);
    let back = vec4(0u, words.x << 24u, 0u, words.z << 24u);
    let shifted = select(select(words, forward, step.x > 0), back, step.x < 0);
    return select(
        select(shifted, (shifted >> vec4(7u)) & BOTTOM_LAYER_BITS, step.y > 0),
        (shifted & BOTTOM_LAYER_BITS) << vec4(7u),
        step.y < 0,
    );
}

// Translates `mask` by `step`, and returns the samples that enter the adjacent brick in that direction.
fn shift_across_border(mask: SampleMask, step: vec3i) -> SampleMask {
    let zeros = vec4(0u);
    let forward = SampleMask(vec4(mask.d.zw, 0u, 0u), zeros, zeros, zeros);
    let back = SampleMask(zeros, zeros, zeros, vec4(0u, 0u, mask.a.xy));
    let shifted = select_mask(select_mask(mask, forward, step.z > 0), back, step.z < 0);
    return SampleMask(
        shift_words_across_border(shifted.a, step.xy),
        shift_words_across_border(shifted.b, step.xy),
        shift_words_across_border(shifted.c, step.xy),
        shift_words_across_border(shifted.d, step.xy),
    );
}
