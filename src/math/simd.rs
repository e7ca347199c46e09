//! Arithmetic that is generic over `f32`, for the CPU reference, and four SIMD lanes, for layout queries.

use std::ops::{Add, Div, Mul, Neg, Sub};

use glam::Vec4;

/// Converts four arrays to one vector for each element, with one array in each lane.
pub(crate) fn transpose<const N: usize>([a, b, c, d]: [[f32; N]; 4]) -> [Vec4; N] {
    std::array::from_fn(|index| Vec4::new(a[index], b[index], c[index], d[index]))
}

/// A scalar or a SIMD vector. Each lane's result is bit-identical to the scalar result.
pub(crate) trait Lanes:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self> + Neg<Output = Self>
{
    fn splat(value: f32) -> Self;
    fn min(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;
    fn abs(self) -> Self;
    fn sqrt(self) -> Self;
    /// Selects `if_greater` in the lanes where `self > other`, and `otherwise` in the rest.
    fn select_greater(self, other: Self, if_greater: Self, otherwise: Self) -> Self;
}

impl Lanes for f32 {
    #[inline(always)]
    fn splat(value: f32) -> Self {
        value
    }

    #[inline(always)]
    fn min(self, other: Self) -> Self {
        self.min(other)
    }

    #[inline(always)]
    fn max(self, other: Self) -> Self {
        self.max(other)
    }

    #[inline(always)]
    fn abs(self) -> Self {
        self.abs()
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        self.sqrt()
    }

    #[inline(always)]
    fn select_greater(self, other: Self, if_greater: Self, otherwise: Self) -> Self {
        if self > other { if_greater } else { otherwise }
    }
}

impl Lanes for Vec4 {
    #[inline(always)]
    fn splat(value: f32) -> Self {
        Self::splat(value)
    }

    #[inline(always)]
    fn min(self, other: Self) -> Self {
        self.min(other)
    }

    #[inline(always)]
    fn max(self, other: Self) -> Self {
        self.max(other)
    }

    #[inline(always)]
    fn abs(self) -> Self {
        self.abs()
    }

    /// The compiler vectorizes these four calls into one instruction, which it cannot do for glam's version.
    #[inline(always)]
    fn sqrt(self) -> Self {
        Self::new(self.x.sqrt(), self.y.sqrt(), self.z.sqrt(), self.w.sqrt())
    }

    #[inline(always)]
    fn select_greater(self, other: Self, if_greater: Self, otherwise: Self) -> Self {
        Self::select(self.cmpgt(other), if_greater, otherwise)
    }
}
