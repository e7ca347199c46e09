//! Intervals and linear functions, which map a process's inputs to its sizes and weights.

use crate::math::{
    noise::{mix, smooth_step},
    random::Random,
};

/// A start value and an end value. The start may exceed the end, except in [`Self::clamp`].
#[derive(Clone, Copy)]
pub(super) struct Interval(pub f32, pub f32);

impl Interval {
    /// Draws a uniformly distributed value.
    pub fn sample(self, random: &mut Random) -> f32 {
        let Self(start, end) = self;
        random.sample_range(start, end)
    }

    /// Interpolates linearly from the start, at `fraction` 0, to the end, at 1.
    pub fn lerp(self, fraction: f32) -> f32 {
        let Self(start, end) = self;
        mix(start, end, fraction)
    }

    /// Rises smoothly from 0, where `value` is the start, to 1, where it is the end.
    pub fn smoothstep(self, value: f32) -> f32 {
        let Self(start, end) = self;
        smooth_step(start, end, value)
    }

    pub fn clamp(self, value: f32) -> f32 {
        let Self(min, max) = self;
        value.clamp(min, max)
    }
}

/// The function `base + slope * input`.
#[derive(Clone, Copy)]
pub(super) struct Linear {
    pub base: f32,
    pub slope: f32,
}

impl Linear {
    pub fn evaluate(self, input: f32) -> f32 {
        self.base + self.slope * input
    }
}
