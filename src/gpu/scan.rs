//! The multi-level exclusive prefix sum of `shaders/mesh/scan.wgsl` (reduce, then scan).

use std::ops::Range;

use super::{
    args::Args,
    ids::{Binding, BufferId, KernelId, ResourceRef},
    layout::{SCAN_RUN, WORD_BYTES},
    recorder::{DispatchSize, Recorder},
};
use crate::Result;

/// An upper bound on the number of levels. Each one rounds its length up by at most one word.
const MAX_LEVELS: usize = 8;

/// The buffer size, in bytes, for `word_count` words and the partial sums of every level.
pub(super) fn compute_scan_bytes(word_count: usize) -> u64 {
    (word_count + word_count.div_ceil(SCAN_RUN as usize - 1) + MAX_LEVELS) as u64 * WORD_BYTES
}

/// Queues an in-place scan of `words`. The partial sums are stored after them.
pub(super) fn queue_scan(recorder: &mut Recorder, buffer: BufferId, words: Range<usize>) -> Result<()> {
    let run_count = words.len().div_ceil(SCAN_RUN as usize);
    let is_top_level = run_count <= 1;
    let args = Args { is_top_level: is_top_level.into(), ..Args::from_range(words.clone()) };
    let size = DispatchSize::Threads(run_count);
    let bindings = [(Binding::Counts, ResourceRef::Buffer(buffer))];
    if !is_top_level {
        recorder.dispatch(KernelId::ScanReduce, args, size, &bindings)?;
        queue_scan(recorder, buffer, words.end..words.end + run_count)?;
    }
    recorder.dispatch(KernelId::ScanDownsweep, args, size, &bindings)
}
