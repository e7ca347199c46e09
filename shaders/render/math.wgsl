// Helpers that the materials and the lighting share.

const PI: f32 = 3.14159265;

fn safe_normalize(vector: vec3f) -> vec3f {
    return vector * inverseSqrt(max(dot(vector, vector), 1e-12));
}

// Components are clamped to [0, 1].
fn linear_to_srgb(color: vec3f) -> vec3f {
    let linear = clamp(color, vec3(1e-6), vec3(1.0));
    return select(1.055 * pow(linear, vec3(1.0 / 2.4)) - 0.055, 12.92 * linear, linear < vec3(0.0031308));
}

// Rec. 709 luminance.
fn get_luminance(color: vec3f) -> f32 {
    return dot(color, vec3(0.2126, 0.7152, 0.0722));
}

// The lower bound on a component of a hue, which keeps its logarithm finite.
const MIN_HUE_COMPONENT = 0.004;

// `color` scaled so that its greatest component is 1.
fn normalize_hue(color: vec3f) -> vec3f {
    let bounded = max(color, vec3(1e-6));
    return max(bounded * (1.0 / max(bounded.r, max(bounded.g, bounded.b))), vec3(MIN_HUE_COMPONENT));
}
