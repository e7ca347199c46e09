//! Four vectors in SIMD lanes.

use std::ops::{Add, Mul, Sub};

use glam::{Mat4, Vec3A, Vec4, Vec4Swizzles};

pub(super) const LANE_COUNT: usize = 4;

/// Four vectors, as a structure of arrays.
#[derive(Clone, Copy)]
pub(super) struct Vec3x4 {
    pub x: Vec4,
    pub y: Vec4,
    pub z: Vec4,
}

impl Vec3x4 {
    pub const ZERO: Self = Self { x: Vec4::ZERO, y: Vec4::ZERO, z: Vec4::ZERO };

    #[inline(always)]
    pub fn splat(vector: Vec3A) -> Self {
        let vector = vector.extend(0.0);
        Self { x: vector.xxxx(), y: vector.yyyy(), z: vector.zzzz() }
    }

    /// One vector in each lane.
    #[inline(always)]
    pub fn transpose([a, b, c, d]: [Vec3A; LANE_COUNT]) -> Self {
        let matrix = Mat4::from_cols(a.extend(0.0), b.extend(0.0), c.extend(0.0), d.extend(0.0)).transpose();
        Self { x: matrix.x_axis, y: matrix.y_axis, z: matrix.z_axis }
    }

    /// The sum of the four vectors.
    #[inline(always)]
    pub fn sum_lanes(self) -> Vec3A {
        let matrix = Mat4::from_cols(self.x, self.y, self.z, self.z).transpose();
        Vec3A::from_vec4((matrix.x_axis + matrix.y_axis) + (matrix.z_axis + matrix.w_axis))
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> Vec4 {
        self.x * other.x + self.y * other.y + self.z * other.z
    }

    #[inline(always)]
    pub fn length_squared(self) -> Vec4 {
        self.dot(self)
    }

    #[inline(always)]
    pub fn cross(self, other: Self) -> Self {
        Self {
            x: self.y * other.z - self.z * other.y,
            y: self.z * other.x - self.x * other.z,
            z: self.x * other.y - self.y * other.x,
        }
    }

    /// The squared distance to the segment from the origin to `end`.
    #[inline(always)]
    pub fn segment_distance_squared(self, end: Self) -> Vec4 {
        let fraction = (self.dot(end) / end.length_squared()).max(Vec4::ZERO).min(Vec4::ONE);
        (self - end * fraction).length_squared()
    }
}

impl Add for Vec3x4 {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { x: self.x + other.x, y: self.y + other.y, z: self.z + other.z }
    }
}

impl Sub for Vec3x4 {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self { x: self.x - other.x, y: self.y - other.y, z: self.z - other.z }
    }
}

impl Mul<Vec4> for Vec3x4 {
    type Output = Self;

    #[inline(always)]
    fn mul(self, scale: Vec4) -> Self {
        Self { x: self.x * scale, y: self.y * scale, z: self.z * scale }
    }
}

/// The compiler joins these into one instruction, which it cannot do with glam's `sqrt` from libm.
#[inline(always)]
pub(super) fn sqrt_lanes(values: Vec4) -> Vec4 {
    Vec4::new(values.x.sqrt(), values.y.sqrt(), values.z.sqrt(), values.w.sqrt())
}
