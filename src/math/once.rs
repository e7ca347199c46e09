//! Initialises a [`OnceLock`] with a computation that may use rayon.
//!
//! `OnceLock::get_or_init` could deadlock there: a thread that waits for rayon inside it may steal a job that reenters
//! it. These functions hold no lock while they compute, so concurrent callers may each compute, and the first result is kept.

use std::{convert::Infallible, sync::OnceLock};

/// The value of `cell`, which `compute` provides if it is empty.
pub(crate) fn get_or_compute<T>(cell: &OnceLock<T>, compute: impl FnOnce() -> T) -> &T {
    let Ok(value) = try_get_or_compute(cell, || Ok::<T, Infallible>(compute()));
    value
}

/// As [`get_or_compute`]. An error leaves `cell` empty.
pub(crate) fn try_get_or_compute<T, E>(
    cell: &OnceLock<T>,
    compute: impl FnOnce() -> Result<T, E>,
) -> Result<&T, E> {
    if cell.get().is_none() {
        _ = cell.set(compute()?);
    }
    Ok(cell.wait())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_computation_may_reenter_its_cell_and_the_first_result_is_kept() {
        let cell = OnceLock::new();
        assert_eq!(try_get_or_compute(&cell, || Err("failed")), Err("failed"));
        assert_eq!(*get_or_compute(&cell, || get_or_compute(&cell, || 1) + 1), 1);
    }
}
