//! Schedules the edits into batches, each of which can be applied to all its bricks at once.
//!
//! Solid edits compose within a brick, so without filters there is one batch. A filter needs the result of every
//! earlier edit on the bricks that it reads. Each edit takes the earliest batch that its dependencies allow, so the number
//! of batches is the depth of the deepest pile of filters, not their count.

use std::ops::Range;

use super::work::WorkLists;
use crate::field::{
    bricks::BrickLayout,
    sdf::{
        brush::Brush,
        filter::{EditOperation, Filter},
    },
};

/// One dispatch's range of the blueprint's tasks.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum EditBatch {
    /// The members of a task are indices of brushes, in order.
    Solids(Range<usize>),
    /// A task has one member, the index of a filter.
    Filters(Range<usize>),
}

#[derive(Debug, Default)]
pub(crate) struct EditInputs {
    pub brushes: Vec<Brush>,
    pub filters: Vec<Filter>,
    /// In order. Empty if no edit overlaps a brick.
    pub batches: Vec<EditBatch>,
}

/// The latest batches that access one brick. Solids have even batch numbers, and filters odd ones.
#[derive(Clone, Copy, Default)]
struct BrickAccess {
    last_write: u32,
    last_read: u32,
}

impl EditInputs {
    /// Adds to `work` a task for each batch and each of the final `bricks` that it overlaps.
    pub(super) fn new(operations: &[EditOperation], bricks: &BrickLayout, work: &mut WorkLists) -> Self {
        let mut inputs = Self::default();
        let mut accesses = vec![BrickAccess::default(); bricks.len() * usize::from(!operations.is_empty())];
        // For each batch number: a slot, and the index of a brush or a filter that overlaps it.
        let mut batches: Vec<Vec<(u32, u32)>> = Vec::new();
        for operation in operations {
            let overlapped = operation.brush().iterate_bricks(bricks.grid, bricks.truncation);
            let slots: Vec<usize> = overlapped.filter_map(|brick| bricks.find_slot(brick)).collect();
            let number = assign_batch(operation, &slots, bricks, &mut accesses) as usize;
            let index = match *operation {
                EditOperation::Solid(brush) => push_element(&mut inputs.brushes, brush),
                EditOperation::Filter(filter) => push_element(&mut inputs.filters, filter),
            };
            batches.resize_with(batches.len().max(number + 1), Vec::new);
            batches[number].extend(slots.into_iter().map(|slot| (slot as u32, index)));
        }
        for (number, mut entries) in
            batches.into_iter().enumerate().filter(|(_, entries)| !entries.is_empty())
        {
            entries.sort_unstable();
            let tasks = work.add_sorted_entries(&entries);
            inputs.batches.push(if number % 2 == 0 {
                EditBatch::Solids(tasks)
            } else {
                EditBatch::Filters(tasks)
            });
        }
        inputs
    }
}

/// Returns the index of the new element.
fn push_element<T>(elements: &mut Vec<T>, element: T) -> u32 {
    elements.push(element);
    elements.len() as u32 - 1
}

/// The earliest batch number for an `operation` that writes `slots`. It is recorded in `accesses`.
fn assign_batch(
    operation: &EditOperation,
    slots: &[usize],
    bricks: &BrickLayout,
    accesses: &mut [BrickAccess],
) -> u32 {
    let mut read_slots = Vec::new();
    if operation.has_stencil() {
        read_slots.extend(
            slots.iter().flat_map(|&slot| bricks.neighbours()[slot]).filter_map(|brick| brick.slot()),
        );
    }
    let last_write =
        slots.iter().chain(&read_slots).map(|&slot| accesses[slot].last_write).max().unwrap_or(0);
    // A batch of filters reads all its input before it writes, so a write may share the batch of a read.
    let last_read = slots.iter().map(|&slot| accesses[slot].last_read).max().unwrap_or(0);
    let number = match operation {
        EditOperation::Solid(_) => last_write.max(last_read).next_multiple_of(2),
        EditOperation::Filter(_) => (last_write + 1).max(last_read) | 1,
    };
    slots.iter().for_each(|&slot| accesses[slot].last_write = number);
    read_slots.iter().for_each(|&slot| accesses[slot].last_read = accesses[slot].last_read.max(number));
    number
}
