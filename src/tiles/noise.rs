//! 2D Perlin noise that uses only exactly rounded arithmetic.

use glam::Vec2;

use crate::math::{
    noise::{hash_lattice_point, hash_u32, mix},
    random::hash_to_unit,
};

/// Multipliers that hash the lattice's x and y coordinates.
const AXIS_KEYS: [u32; 2] = [0x8da6_b343, 0xd816_3841];
/// Normalises the `i8` gradients, and scales the result to about [-1, 1].
const OUTPUT_SCALE: f32 = 1.9 / 128.0;
/// The scale of the logistic distribution that approximates the noise's values.
const LOGISTIC_SCALE: f32 = 0.25;
const MIN_PROBABILITY: f32 = 1e-9;

/// Gradient noise with mean 0 and a standard deviation near 0.4, almost always within [-1, 1].
#[derive(Clone, Copy, Debug)]
pub(super) struct Perlin2d {
    seed: u32,
    /// Keeps the lattice points, where the noise is 0, from coinciding with those of other instances.
    offset: Vec2,
    frequency: f32,
}

impl Perlin2d {
    /// `period` is the lattice spacing, which is about the length of one rise or fall.
    pub fn new(seed: u32, period: f32) -> Self {
        Self {
            seed: hash_u32(seed),
            offset: Vec2::new(hash_to_unit(seed, &[0]), hash_to_unit(seed, &[1])),
            frequency: 1.0 / period,
        }
    }

    #[inline]
    pub fn sample(&self, point: Vec2) -> f32 {
        let point = point * self.frequency + self.offset;
        let [(left, x), (top, y)] = [0, 1].map(|axis| {
            // `floor` is a library call on processors without SSE4.
            let cell = point[axis] as i32 - i32::from(point[axis] < 0.0);
            ((cell as u32).wrapping_mul(AXIS_KEYS[axis]), point[axis] - cell as f32)
        });
        let right = left.wrapping_add(AXIS_KEYS[0]);
        let bottom = top.wrapping_add(AXIS_KEYS[1]);
        let upper =
            mix(self.dot_gradient(left ^ top, x, y), self.dot_gradient(right ^ top, x - 1.0, y), fade(x));
        let lower = mix(
            self.dot_gradient(left ^ bottom, x, y - 1.0),
            self.dot_gradient(right ^ bottom, x - 1.0, y - 1.0),
            fade(x),
        );
        mix(upper, lower, fade(y)) * OUTPUT_SCALE
    }

    /// Samples two independent channels.
    pub fn sample_vector(&self, point: Vec2) -> Vec2 {
        let second = Self { seed: !self.seed, offset: self.offset + 0.5, ..*self };
        Vec2::new(self.sample(point), second.sample(point))
    }

    #[inline]
    fn dot_gradient(&self, corner_key: u32, x: f32, y: f32) -> f32 {
        let bits = hash_lattice_point(corner_key ^ self.seed);
        f32::from((bits >> 24) as i8) * x + f32::from((bits >> 16) as i8) * y
    }
}

/// Perlin's quintic interpolant.
#[inline]
fn fade(t: f32) -> f32 {
    t * t * t * (t * (t * 6.0 - 15.0) + 10.0)
}

/// The value that a [`Perlin2d`] exceeds on about `coverage` of the plane.
pub(super) fn compute_threshold(coverage: f32) -> f32 {
    LOGISTIC_SCALE * libm::logf((1.0 - coverage).max(MIN_PROBABILITY) / coverage.max(MIN_PROBABILITY))
}
