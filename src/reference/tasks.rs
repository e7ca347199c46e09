//! The CPU equivalent of a dispatch with one workgroup for each task.

use glam::IVec3;
use rayon::prelude::*;

use crate::{
    blueprint::BrickTask,
    field::{Samples, bricks::BrickLayout, get_sample_offset},
    report::PassStatistics,
};

/// Replaces each sample of every brick that has a task with `update(task, cell, sample)`. `tasks` is sorted by slot.
pub(super) fn update_samples(
    bricks: &BrickLayout,
    tasks: &[BrickTask],
    channel: &mut [Samples],
    update: impl Fn(&BrickTask, IVec3, f32) -> f32 + Sync,
) -> PassStatistics {
    channel
        .par_iter_mut()
        .enumerate()
        .map(|(slot, samples)| {
            let mut statistics = PassStatistics::default();
            if let Ok(task_index) = tasks.binary_search_by_key(&slot, |task| task.slot as usize) {
                for (index, sample) in samples.iter_mut().enumerate() {
                    let after = update(
                        &tasks[task_index],
                        bricks.get_first_cell(slot) + get_sample_offset(index),
                        *sample,
                    );
                    statistics.add_sample(after, *sample - after, bricks.grid.voxel_size);
                    *sample = after;
                }
            }
            statistics
        })
        .reduce(PassStatistics::default, PassStatistics::merge)
}
