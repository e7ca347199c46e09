// The variant of `common/local_strengths` for strengths that no area overrides.

fn sample_strength(strength_index: u32, global_strength: f32, position: vec3f) -> f32 {
    return global_strength;
}
