//! Noise that repeats over the unit square.

use glam::{IVec2, Vec2, Vec3};

use crate::math::noise::{derive_seed, hash_to_vector, hash_u32, mix};

/// The maximum number of lattice cells along a side.
const MAX_PERIOD: i32 = 512;
/// UV offset per noise layer, which keeps the layers' lattices from aligning.
const LAYER_OFFSET: f32 = 0.137;
/// Maximum displacement of a Worley feature point along each axis, in cells.
const FEATURE_JITTER: f32 = 0.38;

/// Hashes a lattice point to a vector in [-1, 1]³. The components of `period` must be powers of two.
fn hash_lattice_point(point: IVec2, period: IVec2, layer: u32) -> Vec3 {
    let point = point & (period - 1);
    hash_to_vector(hash_u32(derive_seed((point.x + MAX_PERIOD * point.y) as u32, layer)))
}

/// Periodic gradient noise in about [-1, 1], with `period` lattice cells along u and v.
#[inline]
pub(super) fn sample_periodic_noise(uv: Vec2, period: [i32; 2], layer: u32) -> f32 {
    let period = IVec2::from(period);
    let uv = (uv + 1.0 + LAYER_OFFSET * layer as f32) * period.as_vec2();
    let cell = uv.as_ivec2();
    let fraction = uv - cell.as_vec2();
    let fade = fraction * fraction * (3.0 - 2.0 * fraction);
    let corner_value = |x, y| {
        hash_lattice_point(cell + IVec2::new(x, y), period, layer)
            .truncate()
            .dot(fraction - IVec2::new(x, y).as_vec2())
    };
    2.0 * mix(
        mix(corner_value(0, 0), corner_value(1, 0), fade.x),
        mix(corner_value(0, 1), corner_value(1, 1), fade.x),
        fade.y,
    )
}

/// Periodic Worley noise: the two smallest values of `metric` over the nearby feature points. `metric` takes the offset
/// from a point, in cells, and that point's random value in [-1, 1].
#[inline]
pub(super) fn sample_worley_noise(
    uv: Vec2,
    cell_count: i32,
    layer: u32,
    metric: impl Fn(Vec2, f32) -> f32,
) -> [f32; 2] {
    let uv = (uv + 1.0) * cell_count as f32;
    (0..9).map(|index| uv.as_ivec2() + IVec2::new(index % 3, index / 3) - 1).fold(
        [f32::MAX; 2],
        |[lowest, second_lowest], cell| {
            let random = hash_lattice_point(cell, IVec2::splat(cell_count), layer);
            let height = metric(uv - cell.as_vec2() - 0.5 - FEATURE_JITTER * random.truncate(), random.z);
            [lowest.min(height), second_lowest.min(lowest.max(height))]
        },
    )
}
