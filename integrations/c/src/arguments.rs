//! Checks the arguments of exported functions, and writes their outputs.
//!
//! Each unsafe function requires what the header requires of the caller: a pointer is null, or valid for its type and
//! count until the exported function returns.

use std::{
    ffi::{CStr, c_char},
    fmt::Display,
    mem::MaybeUninit,
    sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard},
};

use speleo::glam::{DVec3, Quat, Vec3};

use crate::{
    SpeleoDVec3, SpeleoQuat, SpeleoStatus, SpeleoVec3,
    status::{Failure, Result, guard, guard_status},
};

/// The limit on each component of a world position, in metres. It is beyond the farthest region.
const MAX_COORDINATE: f64 = 1e9;

pub fn reject_argument(name: &str, value: impl Display, allowed: impl Display) -> Failure {
    let message = format!("`{name}` cannot be {value}: it must be {allowed}");
    Failure { status: SpeleoStatus::InvalidArgument, message }
}

fn check_pointer<T>(name: &str, pointer: *const T) -> Result<()> {
    if pointer.is_null() {
        Err(reject_argument(name, "null", "a valid pointer"))
    } else if !pointer.is_aligned() {
        Err(reject_argument(name, format!("{pointer:p}"), format!("aligned to {} bytes", align_of::<T>())))
    } else {
        Ok(())
    }
}

fn check_array<T>(name: &str, pointer: *const T, count: usize) -> Result<()> {
    let max_count = isize::MAX as usize / size_of::<T>();
    if count > max_count {
        return Err(reject_argument(name, format!("{count} elements"), format!("at most {max_count}")));
    }
    check_pointer(name, pointer)
}

pub unsafe fn read_reference<'a, T>(name: &str, pointer: *const T) -> Result<&'a T> {
    check_pointer(name, pointer).map(|()| unsafe { &*pointer })
}

/// An empty array may be null.
pub unsafe fn read_slice<'a, T>(name: &str, pointer: *const T, count: usize) -> Result<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    check_array(name, pointer, count).map(|()| unsafe { std::slice::from_raw_parts(pointer, count) })
}

/// The first `count` elements of a caller's buffer, which has `capacity` elements.
pub unsafe fn borrow_buffer<'a, T>(
    name: &str,
    pointer: *mut T,
    capacity: usize,
    count: usize,
) -> Result<&'a mut [MaybeUninit<T>]> {
    if capacity < count {
        let message = format!("`{name}` has a capacity of {capacity} elements, and needs {count}");
        return Err(Failure { status: SpeleoStatus::BufferTooSmall, message });
    }
    if count == 0 {
        return Ok(&mut []);
    }
    check_array(name, pointer, count)
        .map(|()| unsafe { std::slice::from_raw_parts_mut(pointer.cast(), count) })
}

/// Writes as many of `values` as fit, and returns their number.
pub fn fill_buffer<T>(buffer: &mut [MaybeUninit<T>], values: impl IntoIterator<Item = T>) -> usize {
    buffer.iter_mut().zip(values).fold(0, |count, (element, value)| {
        element.write(value);
        count + 1
    })
}

pub unsafe fn read_string<'a>(name: &str, pointer: *const c_char) -> Result<&'a str> {
    check_pointer(name, pointer)?;
    let text = unsafe { CStr::from_ptr(pointer) };
    text.to_str().map_err(|error| {
        let value = format!("invalid at byte {}", error.valid_up_to());
        reject_argument(name, value, "a NUL-terminated UTF-8 string")
    })
}

/// `variants` are in the order of their values. An enum is never an argument type, because Rust makes an unknown value
/// of one undefined behaviour.
pub fn read_enum<T: Copy>(name: &str, value: u32, variants: &[T]) -> Result<T> {
    let reject = || reject_argument(name, value, format!("an enum value from 0 to {}", variants.len() - 1));
    variants.get(value as usize).copied().ok_or_else(reject)
}

/// `max` may be infinite.
pub fn read_number(name: &str, value: f32, max: f32) -> Result<f32> {
    let reject = || reject_argument(name, value, format!("a number from 0 to {max}"));
    (0.0..=max).contains(&value).then_some(value).ok_or_else(reject)
}

pub fn read_position(name: &str, position: SpeleoDVec3) -> Result<DVec3> {
    let position = DVec3::from(position);
    let reject = || {
        reject_argument(name, format!("{:?}", position.to_array()), format!("within ±{MAX_COORDINATE:e} m"))
    };
    position.abs().cmple(DVec3::splat(MAX_COORDINATE)).all().then_some(position).ok_or_else(reject)
}

/// Returns a unit vector.
pub fn read_direction(name: &str, direction: SpeleoVec3) -> Result<Vec3> {
    let direction = Vec3::from(direction);
    let reject = || reject_argument(name, direction, "finite, and not zero");
    direction.as_dvec3().try_normalize().map(|direction| direction.as_vec3()).ok_or_else(reject)
}

pub fn read_rotation(name: &str, rotation: SpeleoQuat) -> Result<Quat> {
    let rotation = Quat::from(rotation);
    if !rotation.is_finite() {
        return Err(reject_argument(name, rotation, "finite"));
    }
    // No square of an `f32` overflows or underflows an `f64`.
    let rotation = rotation.as_dquat();
    Ok(if rotation.length_squared() == 0.0 { Quat::IDENTITY } else { rotation.normalize().as_quat() })
}

/// Runs an exported function that has one output, which is all zeros unless `compute` succeeds.
pub unsafe fn write_output<T>(
    name: &str,
    output: *mut T,
    compute: impl FnOnce() -> Result<T>,
) -> SpeleoStatus {
    unsafe { write_optional_output(name, output, || compute().map(Some)) }
}

/// [`write_output`], with [`SpeleoStatus::Empty`] for `None`.
pub unsafe fn write_optional_output<T>(
    name: &str,
    output: *mut T,
    compute: impl FnOnce() -> Result<Option<T>>,
) -> SpeleoStatus {
    guard_status(|| {
        check_pointer(name, output)?;
        unsafe { output.write_bytes(0, 1) };
        let Some(value) = compute()? else { return Ok(SpeleoStatus::Empty) };
        unsafe { output.write(value) };
        Ok(SpeleoStatus::Ok)
    })
}

/// Drops a handle from `Box::into_raw`, or does nothing if it is null.
pub unsafe fn destroy_handle<T>(handle: *mut T) {
    guard(|| {
        if !handle.is_null() {
            drop(unsafe { Box::from_raw(handle) });
        }
        Ok(())
    });
}

/// A panic has already been reported as a status, so poisoning is ignored.
pub fn lock_shared<T>(lock: &RwLock<T>) -> RwLockReadGuard<'_, T> {
    lock.read().unwrap_or_else(PoisonError::into_inner)
}

pub fn lock_exclusive<T>(lock: &RwLock<T>) -> RwLockWriteGuard<'_, T> {
    lock.write().unwrap_or_else(PoisonError::into_inner)
}
