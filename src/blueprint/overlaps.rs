//! Builds work lists from the overlaps between members and chunks, without visiting a brick that has no task.

use std::ops::Range;

use bytemuck::Pod;
use glam::IVec3;
use rayon::prelude::*;

use super::work::{BrickTask, WorkLists};
use crate::field::{
    brick_set::{BrickBox, get_chunk_key, iterate_bits},
    bricks::{BrickLayout, ChunkSlots},
};

/// The bricks of one chunk that a shape or a solid can change.
#[derive(Clone, Copy, Debug)]
pub(super) struct ChunkOverlap {
    pub chunk: IVec3,
    pub member: u32,
    pub mask: u64,
}

/// Sorts by chunk, in slot order. The sort is stable, so each chunk's members keep their order.
pub(super) fn sort_overlaps(overlaps: &mut [ChunkOverlap]) {
    overlaps.par_sort_by_key(|overlap| get_chunk_key(overlap.chunk));
}

/// Which of the stored bricks get a task.
#[derive(Clone, Copy)]
pub(super) enum TaskBricks {
    /// Those with a member.
    Overlapped,
    All,
    Outside(BrickBox),
}

/// The input of one pass's task list.
#[derive(Clone, Copy)]
pub(super) struct OverlapList<'a> {
    /// In the order of [`sort_overlaps`].
    pub overlaps: &'a [ChunkOverlap],
    /// An offset that is added to each member.
    pub first_member: usize,
    pub task_bricks: TaskBricks,
}

/// The part of a task list that is in one chunk.
struct ChunkTasks<'a> {
    slots: ChunkSlots,
    task_mask: u64,
    overlaps: &'a [ChunkOverlap],
    first_member: u32,
    /// Its range of `WorkLists::members`.
    member_range: Range<usize>,
}

/// Appends a task list to `work` for each of `lists`, and returns their ranges.
pub(super) fn add_task_lists(
    lists: &[OverlapList<'_>],
    bricks: &BrickLayout,
    work: &mut WorkLists,
) -> Vec<Range<usize>> {
    profiling::scope!("work lists");
    let (first_task, first_member) = (work.tasks.len(), work.members.len());
    let (mut task_count, mut member_count) = (first_task, first_member);
    let mut parts: Vec<ChunkTasks<'_>> = Vec::new();
    let mut task_ranges = Vec::with_capacity(lists.len());
    for list in lists {
        let start = task_count;
        list.for_each_chunk(bricks, |slots, task_mask, overlaps| {
            let member_start = member_count;
            task_count += task_mask.count_ones() as usize;
            member_count += overlaps
                .iter()
                .map(|overlap| (overlap.mask & task_mask).count_ones() as usize)
                .sum::<usize>();
            let first_member = list.first_member as u32;
            parts.push(ChunkTasks {
                slots,
                task_mask,
                overlaps,
                first_member,
                member_range: member_start..member_count,
            });
        });
        task_ranges.push(start..task_count);
    }

    grow_zeroed(&mut work.tasks, task_count);
    grow_zeroed(&mut work.members, member_count);
    let (mut tasks, mut members) = (&mut work.tasks[first_task..], &mut work.members[first_member..]);
    let outputs: Vec<(&mut [BrickTask], &mut [u32])> = parts
        .iter()
        .filter_map(|part| {
            let part_tasks = tasks.split_off_mut(..part.task_mask.count_ones() as usize)?;
            Some((part_tasks, members.split_off_mut(..part.member_range.len())?))
        })
        .collect();
    outputs.into_par_iter().zip(&parts).for_each(|((tasks, members), part)| part.write(tasks, members));
    task_ranges
}

/// `Vec::resize` with a zeroed allocation, which leaves the page faults to the threads that fill it.
fn grow_zeroed<T: Pod>(values: &mut Vec<T>, length: usize) {
    let mut grown = bytemuck::zeroed_vec(length);
    grown[..values.len()].copy_from_slice(values);
    *values = grown;
}

impl<'a> OverlapList<'a> {
    /// Calls `visit` with each chunk that has a task, the mask of its tasks, and its overlaps.
    fn for_each_chunk(
        &self,
        bricks: &BrickLayout,
        mut visit: impl FnMut(ChunkSlots, u64, &'a [ChunkOverlap]),
    ) {
        let mut remaining = self.overlaps;
        for &slots in bricks.chunk_slots() {
            if remaining.is_empty() && matches!(self.task_bricks, TaskBricks::Overlapped) {
                break;
            }
            let key = get_chunk_key(slots.coordinate);
            while let [first, rest @ ..] = remaining
                && get_chunk_key(first.chunk) < key
            {
                remaining = rest;
            }
            let count = remaining.iter().take_while(|overlap| overlap.chunk == slots.coordinate).count();
            let overlaps;
            (overlaps, remaining) = remaining.split_at(count);
            let task_mask = slots.mask
                & match self.task_bricks {
                    TaskBricks::Overlapped => overlaps.iter().fold(0, |mask, overlap| mask | overlap.mask),
                    TaskBricks::All => u64::MAX,
                    TaskBricks::Outside(interior) => !interior.get_mask(slots.coordinate),
                };
            if task_mask != 0 {
                visit(slots, task_mask, overlaps);
            }
        }
    }
}

impl ChunkTasks<'_> {
    /// A counting sort of the members by brick.
    fn write(&self, tasks: &mut [BrickTask], members: &mut [u32]) {
        let mut cursors = [0u32; u64::BITS as usize];
        for overlap in self.overlaps {
            iterate_bits(overlap.mask & self.task_mask).for_each(|index| cursors[index] += 1);
        }
        let mut offset = 0;
        for (task, index) in tasks.iter_mut().zip(iterate_bits(self.task_mask)) {
            let count = std::mem::replace(&mut cursors[index], offset);
            let first = self.member_range.start as u32 + offset;
            *task = BrickTask { slot: self.slots.get_slot(index), first, count };
            offset += count;
        }
        for overlap in self.overlaps {
            let member = self.first_member + overlap.member;
            for index in iterate_bits(overlap.mask & self.task_mask) {
                members[cursors[index] as usize] = member;
                cursors[index] += 1;
            }
        }
    }
}
