//! Asynchronous readback of a job's status: element counts, pass statistics and timestamps.

use std::{
    sync::mpsc::{Receiver, TryRecvError, channel},
    time::Instant,
};

use wgpu::{BufferAsyncError, BufferUsages};

use super::{
    device::{Gpu, compute_poll_interval},
    ids::BufferId,
    layout::{INDIRECT_HEADER_BYTES, STATISTICS_STRIPES, STRIPE_WORDS, WORD_BYTES},
    recorder::{MAX_TIMED_PASSES, Recorder},
    timing::{PassTiming, compute_elapsed_ms},
};
use crate::{Error, Result, process::PROCESSES, report::PassStatistics};

pub(super) const MAX_PAGES: usize = 96;
/// At most two sets of counters for each process, and those of detachment's phases and retreat's iterations.
pub(super) const STATISTICS_COUNT: usize = 2 * PROCESSES.len() + 16;
pub(super) const STATISTICS_BYTES: u64 = WORD_BYTES * (STATISTICS_STRIPES * STRIPE_WORDS) as u64;
/// One indirect header for each variant of `PageItems`.
pub(super) const TOTALS_BYTES: u64 = 3 * INDIRECT_HEADER_BYTES;
/// One counter for each phase of detachment.
pub(super) const EXTRA_COMPONENTS_BYTES: u64 = 2 * WORD_BYTES;

/// The buffers that are read back, in order, with their sizes in bytes. The timestamps follow them.
const STATUS_BUFFERS: [(BufferId, u64); 3] = [
    (BufferId::PageTotals, MAX_PAGES as u64 * TOTALS_BYTES),
    (BufferId::ExtraComponents, EXTRA_COMPONENTS_BYTES),
    (BufferId::StatisticsCounters, STATISTICS_COUNT as u64 * STATISTICS_BYTES),
];
const TIMESTAMP_BYTES: u64 = (size_of::<[u64; 2]>() * MAX_TIMED_PASSES) as u64;

/// The numbers of elements that a page needs. They exceed its capacity if it overflowed.
#[derive(Clone, Copy, Debug)]
pub(super) struct PageCounts {
    pub vertices: u32,
    pub triangles: u32,
}

impl PageCounts {
    /// Parses `Totals` of `shaders/mesh/page.wgsl`. Each header ends with its count.
    pub fn from_totals(words: &[u32]) -> Self {
        Self { vertices: words[3], triangles: words[7] }
    }
}

#[derive(Debug)]
pub(super) struct JobStatus {
    pub page_counts: Vec<PageCounts>,
    /// The number of components that detachment needs in addition to one for each brick.
    pub extra_component_count: usize,
    pub statistics: Vec<PassStatistics>,
    /// One for each compute pass since the recorder was reset.
    pub timings: Vec<PassTiming>,
}

#[derive(Debug)]
struct PendingMap {
    receiver: Receiver<Result<(), BufferAsyncError>>,
    request_time: Instant,
    /// Limits the rate of queue submissions if the caller polls in a tight loop.
    next_poll_time: Instant,
}

#[derive(Debug)]
pub(super) struct StatusReadback {
    readback_buffer: wgpu::Buffer,
    resolve_buffer: wgpu::Buffer,
    pending: Option<PendingMap>,
}

impl StatusReadback {
    /// Call this inside [`Gpu::with_error_scope`].
    pub fn new(recorder: &mut Recorder) -> Result<Self> {
        let mut size = TIMESTAMP_BYTES;
        for (id, byte_count) in STATUS_BUFFERS {
            recorder.resources.reserve_buffer(id, byte_count)?;
            size += byte_count;
        }
        let gpu = recorder.gpu();
        let resolve_usage = BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC;
        Ok(Self {
            readback_buffer: gpu.create_buffer(
                "status",
                size,
                BufferUsages::MAP_READ | BufferUsages::COPY_DST,
            ),
            resolve_buffer: gpu.create_buffer("timestamps", TIMESTAMP_BYTES, resolve_usage),
            pending: None,
        })
    }

    pub fn is_pending(&self) -> bool {
        self.pending.is_some()
    }

    /// Abandons a pending request. Its buffer may still be mapped later, so it is replaced.
    pub fn cancel(&mut self, recorder: &mut Recorder) -> Result<()> {
        if self.is_pending() {
            *self = recorder.gpu().clone().with_error_scope(|| Self::new(recorder))?;
        }
        Ok(())
    }

    /// Copies the status at the end of `encoder`, and maps it when the encoder is submitted.
    pub fn request(&mut self, recorder: &Recorder, encoder: &mut wgpu::CommandEncoder) -> Result<()> {
        let mut offset = 0;
        for (id, byte_count) in STATUS_BUFFERS {
            let source = recorder.resources.buffer(id)?;
            encoder.copy_buffer_to_buffer(source, 0, &self.readback_buffer, offset, byte_count);
            offset += byte_count;
        }
        if let Some(query_set) = &recorder.query_set {
            let query_count = 2 * recorder.encoded.len().min(MAX_TIMED_PASSES) as u32;
            encoder.resolve_query_set(query_set, 0..query_count, &self.resolve_buffer, 0);
            encoder.copy_buffer_to_buffer(
                &self.resolve_buffer,
                0,
                &self.readback_buffer,
                offset,
                TIMESTAMP_BYTES,
            );
        }
        let (sender, receiver) = channel();
        encoder.map_buffer_on_submit(&self.readback_buffer, wgpu::MapMode::Read, .., move |result| {
            _ = sender.send(result)
        });
        let now = Instant::now();
        self.pending = Some(PendingMap { receiver, request_time: now, next_poll_time: now });
        Ok(())
    }

    /// Returns the status if it has arrived, without blocking.
    pub fn poll(&mut self, recorder: &Recorder) -> Result<Option<JobStatus>> {
        let Some(pending) = &mut self.pending else { return Ok(None) };
        if pending.poll(recorder.gpu(), &self.readback_buffer)? {
            self.read_status(recorder).map(Some)
        } else {
            Ok(None)
        }
    }

    /// Blocks until the status arrives. The encoder of the request must have been submitted.
    pub fn wait(&mut self, recorder: &Recorder) -> Result<JobStatus> {
        let pending = self.pending.as_ref().ok_or_else(|| Error::internal("no status was requested"))?;
        recorder.gpu().wait_for_map(&pending.receiver)?;
        self.read_status(recorder)
    }

    fn read_status(&mut self, recorder: &Recorder) -> Result<JobStatus> {
        let words: Vec<u32> =
            bytemuck::pod_collect_to_vec(&self.readback_buffer.get_mapped_range(..).map_err(Error::device)?);
        self.readback_buffer.unmap();
        self.pending = None;

        let mut remaining = words.as_slice();
        let [totals, extra_components, statistics] = STATUS_BUFFERS
            .map(|(_, byte_count)| remaining.split_off(..to_word_count(byte_count)).unwrap_or_default());
        // Without a query set, the timestamps stay zero, which is invalid.
        let timestamps: Vec<[u64; 2]> = bytemuck::pod_collect_to_vec(remaining);
        let nanoseconds_per_tick = recorder.gpu().queue.get_timestamp_period();
        let mut timings = recorder.encoded.clone();
        for (timing, ticks) in timings.iter_mut().zip(timestamps) {
            timing.elapsed_ms = compute_elapsed_ms(ticks, nanoseconds_per_tick);
        }
        Ok(JobStatus {
            page_counts: totals.chunks(to_word_count(TOTALS_BYTES)).map(PageCounts::from_totals).collect(),
            extra_component_count: extra_components[0].max(extra_components[1]) as usize,
            statistics: statistics.chunks(to_word_count(STATISTICS_BYTES)).map(merge_stripes).collect(),
            timings,
        })
    }
}

impl PendingMap {
    /// Whether `buffer` is mapped. The caller's own submissions usually run the callback, so the device is polled
    /// only if it has not run.
    fn poll(&mut self, gpu: &Gpu, buffer: &wgpu::Buffer) -> Result<bool> {
        let mut received = self.receiver.try_recv();
        let now = Instant::now();
        if matches!(received, Err(TryRecvError::Empty)) && now >= self.next_poll_time {
            self.next_poll_time = now + compute_poll_interval(now - self.request_time);
            gpu.poll()?;
            received = self.receiver.try_recv();
        }
        match received {
            Ok(result) => result.map(|()| true).map_err(Error::device),
            Err(TryRecvError::Empty) => Ok(false),
            // See `Gpu::wait_for_callback` for how a completed map can lose its callback.
            Err(TryRecvError::Disconnected) if buffer.get_mapped_range(..).is_ok() => Ok(true),
            Err(TryRecvError::Disconnected) => Err(Error::invalid_state(
                "the command encoder with the recorded passes was dropped; submit it to the queue",
            )),
        }
    }
}

fn to_word_count(byte_count: u64) -> usize {
    (byte_count / WORD_BYTES) as usize
}

fn merge_stripes(words: &[u32]) -> PassStatistics {
    words
        .chunks(STRIPE_WORDS as usize)
        .map(|stripe| PassStatistics { sample_count: stripe[0], max_depth: f32::from_bits(stripe[1]) })
        .fold(PassStatistics::default(), PassStatistics::merge)
}
