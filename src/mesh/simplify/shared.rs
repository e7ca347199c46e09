//! Values that parallel tasks mutate through a shared reference.
//!
//! Within a pass, a value that one partition writes is accessed by no other partition, and rayon synchronises between
//! passes. Relaxed ordering is therefore deterministic, and compiles to plain loads and stores.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

#[derive(Default)]
pub(super) struct SharedU32(AtomicU32);

impl SharedU32 {
    #[inline(always)]
    pub const fn new(value: u32) -> Self {
        Self(AtomicU32::new(value))
    }

    #[inline(always)]
    pub fn get(&self) -> u32 {
        self.0.load(Relaxed)
    }

    #[inline(always)]
    pub fn set(&self, value: u32) {
        self.0.store(value, Relaxed);
    }

    /// Sets `value` and returns the previous one. It is not an atomic swap.
    #[inline(always)]
    pub fn replace(&self, value: u32) -> u32 {
        let previous = self.get();
        self.set(value);
        previous
    }
}

#[derive(Default)]
pub(super) struct SharedF32(SharedU32);

impl SharedF32 {
    #[inline(always)]
    pub fn get(&self) -> f32 {
        f32::from_bits(self.0.get())
    }

    #[inline(always)]
    pub fn set(&self, value: f32) {
        self.0.set(value.to_bits());
    }
}
