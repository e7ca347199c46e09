//! A value that a cave derives from its rock on first use, incrementally after an edit.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use crate::{Result, math::try_get_or_compute};

/// A cached value, and until it is computed, its value in an earlier revision of the cave.
#[derive(Debug)]
pub(super) struct Product<T> {
    value: OnceLock<Arc<T>>,
    previous: Mutex<Option<Arc<T>>>,
}

impl<T> Default for Product<T> {
    fn default() -> Self {
        Self { value: OnceLock::new(), previous: Mutex::new(None) }
    }
}

impl<T> Clone for Product<T> {
    fn clone(&self) -> Self {
        Self { value: self.value.clone(), previous: Mutex::new(self.lock_previous().clone()) }
    }
}

impl<T> Product<T> {
    /// A product that is already computed.
    pub fn from_value(value: Arc<T>) -> Self {
        Self { value: value.into(), previous: Mutex::new(None) }
    }

    /// The value, if it has been computed.
    pub fn get(&self) -> Option<&T> {
        self.value.get().map(Arc::as_ref)
    }

    /// Computes the value on first use, from the previous one if there is any, which is then released. Concurrent
    /// callers may each run `compute`, and the first result is kept.
    pub fn get_or_compute(&self, compute: impl FnOnce(Option<&T>) -> Result<T>) -> Result<&T> {
        let mut is_computed = false;
        let value = try_get_or_compute(&self.value, || {
            is_computed = true;
            let previous = self.lock_previous().clone();
            compute(previous.as_deref()).map(Arc::new)
        })?;
        if is_computed {
            self.lock_previous().take();
        }
        Ok(value)
    }

    /// The product of the cave's next revision, whose previous value is the latest that has been computed.
    pub fn to_next_revision(&self) -> Self {
        // `previous` is read first, because it is released after `value` is set.
        let previous = self.lock_previous().clone();
        Self { value: OnceLock::new(), previous: Mutex::new(self.value.get().cloned().or(previous)) }
    }

    /// Discards the value and the previous value, because a parameter of both has changed.
    pub fn reset(&mut self) {
        *self = Self::default();
    }

    fn lock_previous(&self) -> MutexGuard<'_, Option<Arc<T>>> {
        self.previous.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
