//! The work lists of the sparse passes: which bricks each pass visits, and what it reads in each.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::IVec3;
use rayon::prelude::*;

/// The number of bricks whose members one parallel task lists.
const BRICKS_PER_BATCH: usize = 256;

/// One brick's part of a pass, with its range of `members`. A chunk's task has the slot of its first brick.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct BrickTask {
    pub slot: u32,
    pub first: u32,
    pub count: u32,
}

/// The tasks of every sparse pass. Each range indexes `tasks`.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct WorkLists {
    pub tasks: Vec<BrickTask>,
    /// Indices of shapes, of solids, of brushes or, for frames, of sources.
    pub members: Vec<u32>,
    /// For each chunk, the sources near it.
    pub frames: Range<usize>,
    /// For each brick, the passages and pillars near it.
    pub shapes: Range<usize>,
    /// For each brick at the side of the box, the open portals near it.
    pub boundary: Range<usize>,
    /// For each process, the bricks that its forms overlap.
    pub forms: Vec<Range<usize>>,
    /// For each brick of a playable cave, or else each near a pinned passage, the corridor segments near it.
    pub grade: Range<usize>,
    /// For each final brick that the corridor or a pit fill overlaps, those segments.
    pub corridor: Range<usize>,
    /// The bricks of the collars' patches, each with its tile of ground columns.
    pub ground: Range<usize>,
}

impl WorkLists {
    pub fn list_members(&self, task: &BrickTask) -> impl Iterator<Item = usize> + Clone {
        self.members[task.first as usize..][..task.count as usize].iter().map(|&member| member as usize)
    }

    /// Calls `list_members` in parallel with each brick of `coordinates` and an empty list to fill. Adds a task for each
    /// brick for which it returns true, and returns their range.
    pub(super) fn add_brick_tasks(
        &mut self,
        coordinates: &[IVec3],
        list_members: impl Fn(IVec3, &mut Vec<u32>) -> bool + Sync,
    ) -> Range<usize> {
        let build_batch = |(batch_index, bricks): (usize, &[IVec3])| {
            let mut batch = Self::default();
            let mut members = Vec::new();
            for (&brick, slot) in bricks.iter().zip(batch_index * BRICKS_PER_BATCH..) {
                members.clear();
                if list_members(brick, &mut members) {
                    batch.add_tasks([(slot, members.as_slice())]);
                }
            }
            batch
        };
        let batches: Vec<Self> =
            coordinates.par_chunks(BRICKS_PER_BATCH).enumerate().map(build_batch).collect();
        let start = self.tasks.len();
        for batch in batches {
            let offset = self.members.len() as u32;
            self.tasks
                .extend(batch.tasks.iter().map(|&task| BrickTask { first: task.first + offset, ..task }));
            self.members.extend(batch.members);
        }
        start..self.tasks.len()
    }

    /// Adds a task for each slot in `entries`, which are sorted pairs of a slot and a member. Returns their range.
    pub(super) fn add_sorted_entries(&mut self, entries: &[(u32, u32)]) -> Range<usize> {
        let start = self.tasks.len();
        for group in entries.chunk_by(|a, b| a.0 == b.0) {
            self.tasks.push(BrickTask {
                slot: group[0].0,
                first: self.members.len() as u32,
                count: group.len() as u32,
            });
            self.members.extend(group.iter().map(|&(_, member)| member));
        }
        start..self.tasks.len()
    }

    /// Adds a task for each slot and its members, and returns their range.
    pub(super) fn add_tasks<'a>(
        &mut self,
        tasks: impl IntoIterator<Item = (usize, &'a [u32])>,
    ) -> Range<usize> {
        let start = self.tasks.len();
        for (slot, members) in tasks {
            self.tasks.push(BrickTask {
                slot: slot as u32,
                first: self.members.len() as u32,
                count: members.len() as u32,
            });
            self.members.extend(members);
        }
        start..self.tasks.len()
    }
}
