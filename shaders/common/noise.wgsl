// Gradient noise on the world's integer lattice. Its CPU reference is `src/math/noise.rs`.
//
// A noise coordinate is a *phase*: a wrapping fixed-point position in the noise lattice. It is computed from the
// sample's cell by integer multiplication, so its precision is the same 100 km from the origin.

#import constants/noise

fn hash_u32(value: u32) -> u32 {
    var mixed = (value ^ (value >> 16u)) * 0x7feb352du;
    mixed = (mixed ^ (mixed >> 15u)) * 0x846ca68bu;
    return mixed ^ (mixed >> 16u);
}

// Derives the seed of independent stream `index` from `seed`.
fn derive_seed(seed: u32, index: u32) -> u32 {
    return seed + index * 0x9e3779b9u;
}

// The phase of `cell` in a noise lattice with frequency `waves_per_cell`. The lattice is rotated so that none of its
// axes is parallel to a grid axis.
fn compute_phase(cell: vec3i, waves_per_cell: f32) -> vec3u {
    // The matrix rows are orthogonal, with length 7. The sums must wrap, which Metal's `dot` does not guarantee.
    let rotated = cell.x * vec3(2, 3, 6) + cell.y * vec3(3, -6, 2) + cell.z * vec3(6, 2, -3);
    return bitcast<vec3u>(rotated) * u32(waves_per_cell * (PHASE_ONE / 7.0) + 0.5);
}

// Rotates a world-space direction into the noise lattice of `compute_phase`.
fn rotate_to_lattice(direction: vec3f) -> vec3f {
    return vec3(
        dot(direction, vec3(2.0, 3.0, 6.0)),
        dot(direction, vec3(3.0, -6.0, 2.0)),
        dot(direction, vec3(6.0, 2.0, -3.0)),
    ) * (1.0 / 7.0);
}

fn get_phase_fraction(phase: vec3u) -> vec3f {
    return vec3f(vec3i(phase & vec3((1u << PHASE_BITS) - 1u))) * (1.0 / PHASE_ONE);
}

// The per-axis hash keys of the lattice point at `floor(phase) + step`.
fn compute_lattice_keys(phase: vec3u, step: vec3i) -> vec3u {
    let point = (phase + (bitcast<vec3u>(step) << vec3(PHASE_BITS))) >> vec3(PHASE_BITS);
    return point * vec3(0x8da6b343u, 0xd8163841u, 0xcb1ab31fu);
}

// Hashes the combined keys of a lattice point. One multiplication suffices, as the keys are already mixed.
fn hash_lattice_point(key: u32) -> u32 {
    return (key ^ (key >> 15u)) * 0x2c1b3c6du;
}

// The top three bytes of a hash. The lower two are not shifted; HASH_BYTE_SCALES compensates.
fn extract_hash_bytes(bits: u32) -> vec3f {
    return vec3f(vec3i(vec3(bits >> 24u, bits & 0xff0000u, bits & 0xff00u)));
}

// Scales the result of `extract_hash_bytes` to [0, 2].
const HASH_BYTE_SCALES = 1.0 / (127.5 * vec3(1.0, 65536.0, 256.0));

// Maps the top three bytes of a hash to a vector in [-1, 1]³.
fn hash_to_vector(bits: u32) -> vec3f {
    return extract_hash_bytes(bits) * HASH_BYTE_SCALES - 1.0;
}

// The dot product of `offset` and a lattice point's gradient, whose components are biased by +1.
fn evaluate_corner_gradient(key: u32, offset: vec3f) -> f32 {
    return dot(extract_hash_bytes(hash_lattice_point(key)), offset * HASH_BYTE_SCALES);
}

// Perlin gradient noise with a quintic fade: mean 0, standard deviation about 0.35, and almost always in [-1, 1].
fn sample_gradient_noise(phase: vec3u, seed: u32) -> f32 {
    let fraction = get_phase_fraction(phase);
    let low_keys = compute_lattice_keys(phase, vec3(0)) ^ vec3(0u, 0u, seed);
    let high_keys = compute_lattice_keys(phase, vec3(1)) ^ vec3(0u, 0u, seed);
    let fade = fraction * fraction * fraction * (fraction * (fraction * 6.0 - 15.0) + 10.0);
    let near = vec4(
        evaluate_corner_gradient(low_keys.x ^ low_keys.y ^ low_keys.z, fraction),
        evaluate_corner_gradient(low_keys.x ^ high_keys.y ^ low_keys.z, fraction - vec3(0.0, 1.0, 0.0)),
        evaluate_corner_gradient(low_keys.x ^ low_keys.y ^ high_keys.z, fraction - vec3(0.0, 0.0, 1.0)),
        evaluate_corner_gradient(low_keys.x ^ high_keys.y ^ high_keys.z, fraction - vec3(0.0, 1.0, 1.0)),
    );
    let far = vec4(
        evaluate_corner_gradient(high_keys.x ^ low_keys.y ^ low_keys.z, fraction - vec3(1.0, 0.0, 0.0)),
        evaluate_corner_gradient(high_keys.x ^ high_keys.y ^ low_keys.z, fraction - vec3(1.0, 1.0, 0.0)),
        evaluate_corner_gradient(high_keys.x ^ low_keys.y ^ high_keys.z, fraction - vec3(1.0, 0.0, 1.0)),
        evaluate_corner_gradient(high_keys.x ^ high_keys.y ^ high_keys.z, fraction - vec3(1.0, 1.0, 1.0)),
    );
    let along_x = mix(near, far, fade.x);
    let along_z = mix(along_x.xy, along_x.zw, fade.z);
    // The interpolated bias of the eight gradients.
    let bias = fraction - fade;
    return NOISE_GAIN * (mix(along_z.x, along_z.y, fade.y) - (bias.x + bias.y + bias.z));
}

// Hermite smoothstep: 0 at `start` and 1 at `end`. Unlike in the built-in `smoothstep`, `end` may be less than
// `start`.
fn smooth_step(start: f32, end: f32, value: f32) -> f32 {
    // With constant ends, the reciprocal is folded at compile time.
    let fraction = saturate((value - start) * (1.0 / (end - start)));
    return fraction * fraction * (3.0 - 2.0 * fraction);
}

// Quadratic smooth minimum, which blends `a` and `b` where they differ by less than `width`.
fn smooth_min(a: f32, b: f32, width: f32) -> f32 {
    let overlap = max(width - abs(a - b), 0.0);
    return min(a, b) - overlap * overlap * (0.25 / width);
}

fn smooth_max(a: f32, b: f32, width: f32) -> f32 {
    return -smooth_min(-a, -b, width);
}
