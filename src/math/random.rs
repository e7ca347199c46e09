//! Platform-independent random numbers, with an independent stream for each purpose.

use glam::Vec3;
use rand_pcg::{Pcg32, rand_core::Rng};

use super::{
    noise::{hash_u32, mix, smooth_step},
    streams::StreamId,
};

/// Derives the seed of `stream` from a recipe's `seed`.
pub(crate) fn derive_stream_seed(seed: u32, stream: StreamId) -> u32 {
    stream.as_bytes().iter().fold(hash_u32(seed), |mixed, &byte| hash_u32(mixed.wrapping_add(byte.into())))
}

/// Hashes `seed` and `keys` to a uniform value in `[0, 1)`.
pub(crate) fn hash_to_unit(seed: u32, keys: &[i32]) -> f32 {
    bits_to_unit(keys.iter().fold(seed, |mixed, &key| hash_u32(mixed.wrapping_add(key as u32))))
}

/// One-dimensional value noise in `[-1, 1]`, with one lattice point per unit of `position`.
pub(crate) fn sample_value_noise(seed: u32, position: f32) -> f32 {
    let position = position + hash_to_unit(seed, &[i32::MIN]);
    let lattice_index = position.floor() as i32;
    2.0 * mix(
        hash_to_unit(seed, &[lattice_index]),
        hash_to_unit(seed, &[lattice_index + 1]),
        smooth_step(0.0, 1.0, position - position.floor()),
    ) - 1.0
}

/// The horizontal unit vector at `angle` radians from +x towards +z.
pub(crate) fn angle_to_direction(angle: f32) -> Vec3 {
    Vec3::new(libm::cosf(angle), 0.0, libm::sinf(angle))
}

/// Maps the top 24 bits to `[0, 1)`.
fn bits_to_unit(bits: u32) -> f32 {
    (bits >> 8) as f32 / (1 << 24) as f32
}

/// A PCG32 generator for one stream.
#[derive(Clone, Debug)]
pub(crate) struct Random(Pcg32);

impl Random {
    pub fn new(seed: u32, stream: StreamId) -> Self {
        Self(Pcg32::new(seed.into(), derive_stream_seed(seed, stream).into()))
    }

    /// The generator of item `index` of a list, which is independent of what is drawn for the other items.
    pub fn for_item(seed: u32, index: usize) -> Self {
        let key = hash_u32(seed ^ hash_u32(index as u32));
        Self(Pcg32::new(u64::from(seed) << 32 | u64::from(key), hash_u32(key).into()))
    }

    pub fn next_u32(&mut self) -> u32 {
        self.0.next_u32()
    }

    /// A uniform sample between `min` and `max`.
    pub fn sample_range(&mut self, min: f32, max: f32) -> f32 {
        mix(min, max, bits_to_unit(self.next_u32()))
    }

    /// A uniform sample between `-amplitude` and `amplitude`.
    pub fn sample_symmetric(&mut self, amplitude: f32) -> f32 {
        self.sample_range(-amplitude, amplitude)
    }

    pub fn sample_bernoulli(&mut self, probability: f32) -> bool {
        self.sample_range(0.0, 1.0) < probability
    }

    pub fn sample_sign(&mut self) -> f32 {
        if self.sample_bernoulli(0.5) { 1.0 } else { -1.0 }
    }

    /// A uniform index in `0..count`.
    pub fn sample_index(&mut self, count: usize) -> usize {
        ((u64::from(self.next_u32()) * count as u64) >> 32) as usize
    }

    /// Fisher-Yates shuffle.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for index in 1..items.len() {
            items.swap(index, self.sample_index(index + 1));
        }
    }

    /// An approximately log-normal sample with median 1, whose logarithm has standard deviation `sigma`. The
    /// logarithm is a sum of three uniform samples, so it is bounded by `3 * sigma`.
    pub fn sample_log_normal(&mut self, sigma: f32) -> f32 {
        libm::expf(
            sigma * (self.sample_symmetric(1.0) + self.sample_symmetric(1.0) + self.sample_symmetric(1.0)),
        )
    }

    pub fn sample_horizontal_direction(&mut self) -> Vec3 {
        angle_to_direction(self.sample_range(0.0, std::f32::consts::TAU))
    }
}
