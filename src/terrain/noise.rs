//! Gradient noise over the horizontal plane.

use glam::{IVec3, Vec2};

use crate::math::noise::{compute_phase, derive_seed, sample_gradient_noise};

/// Positions are rounded to this many steps per metre.
const STEPS_PER_METRE: f32 = 64.0;

/// Noise in about `[-1, 1]` with `wavelength` in metres. Each `layer` of one `seed` is independent.
pub(super) fn sample_plane_noise(point: Vec2, wavelength: f32, seed: u32, layer: u32) -> f32 {
    let cell = (point * STEPS_PER_METRE).round().as_ivec2();
    let phase = compute_phase(IVec3::new(cell.x, 0, cell.y), 1.0 / (STEPS_PER_METRE * wavelength));
    sample_gradient_noise(phase, derive_seed(seed, layer))
}
