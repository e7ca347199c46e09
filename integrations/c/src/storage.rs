//! The reference-counted owner of the arrays and the strings that a result points to.

use std::{ffi::c_char, sync::Arc};

use crate::status::{guard, to_c_string};

/// Owns the memory that a result's pointers point to. It is immutable, and has a reference count.
#[derive(Default)]
pub struct SpeleoStorage {
    allocations: Vec<Arc<dyn Allocation>>,
}

trait Allocation {}

impl<T> Allocation for T {}

// SAFETY: an allocation is plain data, a `Send + Sync` value, or structs that point into other allocations of the same
// storage. Nothing mutates it once it is shared.
unsafe impl Send for SpeleoStorage {}
unsafe impl Sync for SpeleoStorage {}

impl SpeleoStorage {
    /// Keeps the contents of `value` alive.
    pub(crate) fn add_shared<T: Send + Sync + 'static>(&mut self, value: &Arc<T>) {
        self.allocations.push(value.clone());
    }

    /// Returns the address of the elements, which is null if there are none, and their number.
    pub(crate) fn add_array<T: Copy + 'static>(
        &mut self,
        elements: impl IntoIterator<Item = T>,
    ) -> (*const T, usize) {
        let elements = Arc::new(Vec::from_iter(elements));
        self.allocations.push(elements.clone());
        (if elements.is_empty() { std::ptr::null() } else { elements.as_ptr() }, elements.len())
    }

    /// [`Self::add_array`], for elements that point into this storage.
    pub(crate) fn add_converted<S, T: Copy + 'static>(
        &mut self,
        sources: impl IntoIterator<Item = S>,
        mut convert: impl FnMut(&mut Self, S) -> T,
    ) -> (*const T, usize) {
        let elements = Vec::from_iter(sources.into_iter().map(|source| convert(self, source)));
        self.add_array(elements)
    }

    pub(crate) fn add_string(&mut self, text: &str) -> *const c_char {
        self.add_array(to_c_string(text).into_bytes_with_nul()).0.cast()
    }

    /// The caller's reference.
    pub(crate) fn into_raw(self) -> *const Self {
        Arc::into_raw(Arc::new(self))
    }
}

/// Bytes that the library has allocated. A NUL follows them, so text is also a C string.
#[repr(C)]
pub struct SpeleoBytes {
    /// It owns `data`.
    pub storage: *const SpeleoStorage,
    pub data: *const u8,
    /// It excludes the NUL.
    pub length: usize,
}

impl SpeleoBytes {
    pub(crate) fn new(bytes: impl Into<Vec<u8>>) -> Self {
        let (mut bytes, mut storage) = (bytes.into(), SpeleoStorage::default());
        let length = bytes.len();
        bytes.push(0);
        let (data, _) = storage.add_array(bytes);
        Self { storage: storage.into_raw(), data, length }
    }
}

/// A list of strings.
#[repr(C)]
pub struct SpeleoStringList {
    /// It owns the list and the strings.
    pub storage: *const SpeleoStorage,
    pub strings: *const *const c_char,
    pub count: usize,
}

impl SpeleoStringList {
    pub(crate) fn new(strings: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut storage = SpeleoStorage::default();
        let (strings, count) =
            storage.add_converted(strings, |storage, text| storage.add_string(text.as_ref()));
        Self { storage: storage.into_raw(), strings, count }
    }
}

/// Adds a reference to `storage`, which keeps an event's arrays valid beyond the next poll. Null is ignored.
///
/// Ownership: the caller releases the new reference with `speleo_storage_release`.
/// Threading: any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn speleo_storage_retain(storage: *const SpeleoStorage) {
    if !storage.is_null() {
        unsafe { Arc::increment_strong_count(storage) };
    }
}

/// Removes a reference to `storage`. The last one frees the memory. Null is ignored.
///
/// Ownership: it consumes one of the caller's references.
/// Threading: any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn speleo_storage_release(storage: *const SpeleoStorage) {
    guard(|| {
        if !storage.is_null() {
            unsafe { Arc::decrement_strong_count(storage) };
        }
        Ok(())
    });
}
