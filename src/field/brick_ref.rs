//! A 32-bit reference to a stored or skipped brick.

shader_constants! {
    /// Set in a [`BrickRef`] to a skipped brick.
    pub(crate) BRICK_SKIPPED_BIT: u32 = 1 << 31;
    /// Set in a [`BrickRef`] to a skipped brick of air.
    pub(crate) BRICK_AIR_BIT: u32 = 1 << 30;
}

/// The slot of a stored brick, or the phase and connected region of a skipped brick.
#[derive(Clone, Copy, Debug, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub(crate) struct BrickRef(u32);

impl BrickRef {
    /// The rock that surrounds the box.
    pub const HOST_ROCK: Self = Self(BRICK_SKIPPED_BIT);

    pub fn stored(slot: usize) -> Self {
        Self(slot as u32)
    }

    pub fn skipped(region: u32, is_air: bool) -> Self {
        Self(BRICK_SKIPPED_BIT | if is_air { BRICK_AIR_BIT } else { 0 } | region)
    }

    /// `None` for a skipped brick.
    pub fn slot(self) -> Option<usize> {
        (self.0 & BRICK_SKIPPED_BIT == 0).then_some(self.0 as usize)
    }

    pub fn is_air(self) -> bool {
        self.0 & BRICK_AIR_BIT != 0
    }

    pub fn region(self) -> usize {
        (self.0 & (BRICK_AIR_BIT - 1)) as usize
    }
}
