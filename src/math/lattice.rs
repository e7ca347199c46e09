//! Iteration and interpolation on the integer lattice.

use std::ops::{Add, Mul, Sub};

use glam::{IVec3, Vec3};

/// Iterates over the lattice points in `[min, max]`, inclusive, with x fastest and z slowest.
pub(crate) fn iterate_lattice(min: IVec3, max: IVec3) -> impl Iterator<Item = IVec3> + Clone {
    (min.z..=max.z).flat_map(move |z| {
        (min.y..=max.y).flat_map(move |y| (min.x..=max.x).map(move |x| IVec3::new(x, y, z)))
    })
}

/// The offset of corner `index` of the unit cube: bit 0 is x, bit 1 is y and bit 2 is z.
pub(crate) fn get_corner_offset(index: usize) -> IVec3 {
    let index = index as i32;
    IVec3::new(index & 1, (index >> 1) & 1, index >> 2)
}

/// Trilinear interpolation of the values at the [corners](corner) of the unit cube, along x, then z, then y.
pub(crate) fn interpolate_trilinear<T>(fraction: Vec3, corner_value: impl Fn(usize) -> T) -> T
where
    T: Copy + Add<Output = T> + Sub<Output = T> + Mul<f32, Output = T>,
{
    let bottom_near = lerp(corner_value(0), corner_value(1), fraction.x);
    let bottom_far = lerp(corner_value(4), corner_value(5), fraction.x);
    let top_near = lerp(corner_value(2), corner_value(3), fraction.x);
    let top_far = lerp(corner_value(6), corner_value(7), fraction.x);
    lerp(lerp(bottom_near, bottom_far, fraction.z), lerp(top_near, top_far, fraction.z), fraction.y)
}

fn lerp<T>(start: T, end: T, fraction: f32) -> T
where
    T: Copy + Add<Output = T> + Sub<Output = T> + Mul<f32, Output = T>,
{
    start + (end - start) * fraction
}
