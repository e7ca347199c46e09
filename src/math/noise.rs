//! Gradient noise on the world's integer lattice. The CPU reference of `shaders/common/noise.wgsl`.
//!
//! A noise coordinate is a *phase*: a wrapping fixed-point position in the noise lattice. It is computed from the
//! sample's cell by integer multiplication, so its precision is the same 100 km from the origin.

use glam::{IVec3, UVec3, Vec3};

use super::{get_corner_offset, interpolate_trilinear, simd::Lanes};

shader_constants! {
    /// The number of fractional bits in a phase. The integer bits give a period of 4,096 wavelengths.
    pub(crate) PHASE_BITS: u32 = 20;
    /// One wavelength, in phase units.
    pub(crate) PHASE_ONE: f32 = (1 << PHASE_BITS) as f32;
    /// Scales gradient noise to about `[-1, 1]`.
    NOISE_GAIN: f32 = 1.8;
}

/// A 32-bit xorshift-multiply hash.
pub(crate) fn hash_u32(value: u32) -> u32 {
    let mixed = (value ^ (value >> 16)).wrapping_mul(0x7feb_352d);
    let mixed = (mixed ^ (mixed >> 15)).wrapping_mul(0x846c_a68b);
    mixed ^ (mixed >> 16)
}

/// Derives the seed of independent stream `index` from `seed`.
pub(crate) fn derive_seed(seed: u32, index: u32) -> u32 {
    seed.wrapping_add(index.wrapping_mul(0x9e37_79b9))
}

/// The phase of `cell` in a noise lattice with frequency `waves_per_cell`. The lattice is rotated so that none of its
/// axes is parallel to a grid axis.
pub(crate) fn compute_phase(cell: IVec3, waves_per_cell: f32) -> UVec3 {
    // The matrix rows are orthogonal, with length 7. The sums wrap for distant cells.
    let rotated = IVec3::new(2, 3, 6)
        .wrapping_mul(IVec3::splat(cell.x))
        .wrapping_add(IVec3::new(3, -6, 2).wrapping_mul(IVec3::splat(cell.y)))
        .wrapping_add(IVec3::new(6, 2, -3).wrapping_mul(IVec3::splat(cell.z)));
    rotated.as_uvec3().wrapping_mul(UVec3::splat((waves_per_cell * (PHASE_ONE / 7.0) + 0.5) as u32))
}

/// Rotates a world-space direction into the noise lattice of [`compute_phase`].
pub(crate) fn rotate_to_lattice(direction: Vec3) -> Vec3 {
    Vec3::new(
        direction.dot(Vec3::new(2.0, 3.0, 6.0)),
        direction.dot(Vec3::new(3.0, -6.0, 2.0)),
        direction.dot(Vec3::new(6.0, 2.0, -3.0)),
    ) * (1.0 / 7.0)
}

/// The position of `phase` within its lattice cell, in `[0, 1)`.
pub(crate) fn get_phase_fraction(phase: UVec3) -> Vec3 {
    (phase & ((1 << PHASE_BITS) - 1)).as_vec3() * (1.0 / PHASE_ONE)
}

/// The per-axis hash keys of the lattice point at `floor(phase) + step`.
pub(crate) fn compute_lattice_keys(phase: UVec3, step: IVec3) -> UVec3 {
    let point = phase.wrapping_add((step << PHASE_BITS).as_uvec3()) >> PHASE_BITS;
    point.wrapping_mul(UVec3::new(0x8da6_b343, 0xd816_3841, 0xcb1a_b31f))
}

/// Hashes the combined keys of a lattice point. One multiplication suffices, as the keys are already mixed.
pub(crate) fn hash_lattice_point(key: u32) -> u32 {
    (key ^ (key >> 15)).wrapping_mul(0x2c1b_3c6d)
}

/// Maps the top three bytes of a hash to a vector in `[-1, 1]³`.
pub(crate) fn hash_to_vector(bits: u32) -> Vec3 {
    (UVec3::new(bits >> 24, bits >> 16, bits >> 8) & 255).as_vec3() * (1.0 / 127.5) - 1.0
}

/// Perlin gradient noise with a quintic fade: mean 0, standard deviation about 0.35, and almost always in `[-1, 1]`.
pub(crate) fn sample_gradient_noise(phase: UVec3, seed: u32) -> f32 {
    let fraction = get_phase_fraction(phase);
    let (low_keys, high_keys) =
        (compute_lattice_keys(phase, IVec3::ZERO), compute_lattice_keys(phase, IVec3::ONE));
    let fade = fraction * fraction * fraction * (fraction * (fraction * 6.0 - 15.0) + 10.0);
    NOISE_GAIN
        * interpolate_trilinear(fade, |index| {
            let corner_offset = get_corner_offset(index);
            let keys = UVec3::select(corner_offset.cmpeq(IVec3::ONE), high_keys, low_keys);
            hash_to_vector(hash_lattice_point(keys.x ^ keys.y ^ keys.z ^ seed))
                .dot(fraction - corner_offset.as_vec3())
        })
}

/// Hermite smoothstep: 0 at `start` and 1 at `end`. Unlike in WGSL's `smoothstep`, `end` may be less than `start`.
pub(crate) fn smooth_step(start: f32, end: f32, value: f32) -> f32 {
    let fraction = ((value - start) / (end - start)).clamp(0.0, 1.0);
    fraction * fraction * (3.0 - 2.0 * fraction)
}

/// Linear interpolation, which is exact at a `fraction` of 0.
pub(crate) fn mix(start: f32, end: f32, fraction: f32) -> f32 {
    start + (end - start) * fraction
}

/// Quadratic smooth minimum, which blends `a` and `b` where they differ by less than `width`.
#[inline]
pub(crate) fn smooth_min<T: Lanes>(a: T, b: T, width: f32) -> T {
    let overlap = (T::splat(width) - (a - b).abs()).max(T::splat(0.0));
    a.min(b) - overlap * overlap / T::splat(4.0 * width)
}

#[inline]
pub(crate) fn smooth_max<T: Lanes>(a: T, b: T, width: f32) -> T {
    -smooth_min(-a, -b, width)
}
