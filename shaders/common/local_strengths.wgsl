// Process strengths that areas override. A kernel that calls `sample_strength` is linked with either this file or
// `common/global_strengths`.

#import common/area_volume
#import common/table

// `src/gpu/strength_overrides.rs` describes the layout.
@group(0) @binding(14) var strength_overrides: texture_3d<u32>;

// The strength with this index in `STRENGTH_NAMES`, at `position`.
fn sample_strength(strength_index: u32, global_strength: f32, position: vec3f) -> f32 {
    let texel_range = load_table_words(strength_overrides, strength_index).xy;
    var strength = global_strength;
    for (var texel = texel_range.x; texel < texel_range.y; texel += 3u) {
        let first = load_table_floats(strength_overrides, texel);
        let second = load_table_floats(strength_overrides, texel + 1u);
        let weight = compute_area_weight(AreaVolume(first.xyz, first.w, second.xyz, second.w), position);
        strength += (load_table_floats(strength_overrides, texel + 2u).x - strength) * weight;
    }
    return strength;
}
