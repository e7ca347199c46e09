//! The priority queue of every graph search and flood fill.

use std::{cmp::Reverse, collections::BinaryHeap};

/// Maps a float to an integer with the order of [`f32::total_cmp`], for use as a priority.
#[inline]
pub(crate) fn to_sort_key(value: f32) -> i32 {
    let bits = value.to_bits() as i32;
    bits ^ ((bits >> 31) & i32::MAX)
}

/// A binary min-heap.
///
/// Entries are tuples of an integer priority and an item. Equal priorities pop in the order of their items, so a
/// search does not depend on insertion order.
#[derive(Clone, Debug)]
pub(crate) struct MinHeap<T>(BinaryHeap<Reverse<T>>);

impl<T: Ord> MinHeap<T> {
    pub fn new() -> Self {
        Self(BinaryHeap::new())
    }

    pub fn push(&mut self, entry: T) {
        self.0.push(Reverse(entry));
    }

    /// Removes the smallest entry.
    pub fn pop(&mut self) -> Option<T> {
        self.0.pop().map(|Reverse(entry)| entry)
    }
}

impl<T: Ord> FromIterator<T> for MinHeap<T> {
    fn from_iter<I: IntoIterator<Item = T>>(entries: I) -> Self {
        Self(entries.into_iter().map(Reverse).collect())
    }
}

impl<T: Ord> Extend<T> for MinHeap<T> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, entries: I) {
        self.0.extend(entries.into_iter().map(Reverse));
    }
}
