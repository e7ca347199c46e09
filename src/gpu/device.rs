//! The wgpu device and queue: adapter selection, error scopes, device-loss detection, waiting and readback.
//!
//! The device may belong to a game that is built with `panic = "abort"`, so this crate never calls
//! `Device::poll`, which panics when the driver reports a loss, and never replaces the device-lost callback or the
//! uncaptured-error handler. An empty `Queue::submit` runs the same maintenance as a non-blocking poll, without
//! the panic.

use std::{
    sync::{
        Arc, Mutex,
        mpsc::{Receiver, RecvTimeoutError, channel},
    },
    time::{Duration, Instant},
};

use wgpu::{BufferUsages, DeviceType, ErrorFilter};

use super::submission_gate::{SubmissionGate, SubmissionPause};
use crate::{Error, Result};

/// The polling interval is the elapsed time divided by this, which bounds the relative latency of a wait.
const POLL_BACKOFF_DIVISOR: u32 = 32;
const MIN_POLL_INTERVAL: Duration = Duration::from_micros(50);
const MAX_POLL_INTERVAL: Duration = Duration::from_millis(4);
/// A resource that grows is allocated with `1 / HEADROOM_DIVISOR` of spare capacity.
const HEADROOM_DIVISOR: u64 = 5;

/// A wgpu device and its queue. Clones share them.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Gpu {
    /// The device.
    pub device: wgpu::Device,
    /// Its queue.
    pub queue: wgpu::Queue,
    /// Readback buffers that are not in use.
    readback_pool: Arc<Mutex<Vec<wgpu::Buffer>>>,
    submission_gate: Arc<SubmissionGate>,
}

impl Gpu {
    /// Uses the caller's device. Its device-lost callback and uncaptured-error handler stay installed.
    pub fn borrow(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        Self {
            device: device.clone(),
            queue: queue.clone(),
            readback_pool: Arc::default(),
            submission_gate: Arc::default(),
        }
    }

    /// Opens the first of [`Self::adapters`] that gives a device. If none does, it returns the first one's error.
    pub fn open() -> Result<Self> {
        let mut failures = Vec::new();
        try_adapters(&Self::adapters(&Self::instance()), &mut failures, Self::on)
    }

    /// Opens an adapter with wgpu's default limits, and with timestamp queries if it has them.
    pub fn on(adapter: &wgpu::Adapter) -> Result<Self> {
        let descriptor = wgpu::DeviceDescriptor {
            label: Some("speleo"),
            required_features: adapter.features() & wgpu::Features::TIMESTAMP_QUERY,
            ..Default::default()
        };
        let (device, queue) =
            pollster::block_on(adapter.request_device(&descriptor)).map_err(Error::device)?;
        Ok(Self::borrow(&device, &queue))
    }

    /// An instance with no display. wgpu's environment variables, such as `WGPU_BACKEND`, apply.
    pub fn instance() -> wgpu::Instance {
        wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env())
    }

    /// The adapters that meet wgpu's default limits: hardware first, software last.
    pub fn adapters(instance: &wgpu::Instance) -> Vec<wgpu::Adapter> {
        let mut adapters = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::PRIMARY));
        adapters.retain(|adapter| {
            let is_supported = wgpu::Limits::default().check_limits(&adapter.limits());
            if !is_supported {
                log::warn!("skipping {}: it does not meet wgpu's default limits", adapter.get_info().name);
            }
            is_supported
        });
        adapters.sort_by_key(|adapter| match adapter.get_info().device_type {
            DeviceType::DiscreteGpu => 0,
            DeviceType::IntegratedGpu => 1,
            DeviceType::VirtualGpu | DeviceType::Other => 2,
            DeviceType::Cpu => 3,
        });
        adapters
    }

    /// Whether the adapter is a software rasteriser that runs on the CPU.
    pub fn is_software(&self) -> bool {
        self.device.adapter_info().device_type == DeviceType::Cpu
    }

    /// The adapter's name, marked if it is a software one.
    pub fn name(&self) -> String {
        self.device.adapter_info().name + if self.is_software() { ", a software adapter" } else { "" }
    }

    /// Blocks each submission that this crate makes through this value or its clones, until the guard is dropped.
    /// Hold it during `Surface::configure`, which fails if another thread submits. It waits for a submission in progress,
    /// but not for the device. While holding it, do not wait for generation or drop a cave that is generating.
    pub fn pause_submissions(&self) -> SubmissionPause {
        self.submission_gate.pause()
    }

    /// Submits `commands`, after any pause.
    pub(crate) fn submit(&self, commands: Option<wgpu::CommandBuffer>) {
        self.submission_gate.run_submission(|| _ = self.queue.submit(commands));
    }

    /// Registers `callback`, after any pause: wgpu first submits the queue's pending writes, which may be the caller's.
    pub(super) fn on_submitted_work_done(&self, callback: impl FnOnce() + Send + 'static) {
        self.submission_gate.run_submission(|| self.queue.on_submitted_work_done(callback));
    }

    /// Runs `work` inside error scopes. Device loss, or an error that the device raises, replaces its result.
    pub(crate) fn with_error_scope<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.capture_errors(Error::Device, work)
    }

    /// Like [`Self::with_error_scope`], but validation and driver errors become [`Error::Shader`].
    pub(crate) fn with_compile_scope<T>(&self, compile: impl FnOnce() -> Result<T>) -> Result<T> {
        self.capture_errors(Error::Shader, compile)
    }

    fn capture_errors<T>(
        &self,
        to_error: fn(String) -> Error,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let filters = [ErrorFilter::Validation, ErrorFilter::Internal, ErrorFilter::OutOfMemory];
        let scopes = filters.map(|filter| self.device.push_error_scope(filter));
        let result = work();
        // Out-of-memory comes first, because each use of the invalid resource then raises a validation error.
        let errors: Vec<wgpu::Error> =
            scopes.into_iter().rev().filter_map(|scope| pollster::block_on(scope.pop())).collect();
        self.check_not_lost()?;
        match errors.first() {
            None => result,
            Some(wgpu::Error::OutOfMemory { .. }) => Err(Error::out_of_memory("more of the graphics device")),
            Some(error) => Err(to_error(error.to_string())),
        }
    }

    /// Detects device loss without the device-lost callback. WebGPU specifies that a lost device raises no errors,
    /// and any other rejects a buffer with no usage before it allocates anything.
    fn check_not_lost(&self) -> Result<()> {
        let scope = self.device.push_error_scope(ErrorFilter::Validation);
        self.create_buffer("device loss probe", 0, BufferUsages::empty());
        match pollster::block_on(scope.pop()) {
            Some(_) => Ok(()),
            None => Err(Error::device("it was lost or destroyed; open a new device")),
        }
    }

    /// Records commands, submits them and blocks until they have completed.
    pub(crate) fn submit_and_wait<T>(
        &self,
        record: impl FnOnce(&mut wgpu::CommandEncoder) -> Result<T>,
    ) -> Result<T> {
        let (sender, receiver) = channel();
        let output = self.with_error_scope(|| {
            let mut encoder = self.device.create_command_encoder(&Default::default());
            let output = record(&mut encoder)?;
            self.submit(Some(encoder.finish()));
            self.on_submitted_work_done(move || _ = sender.send(()));
            Ok(output)
        })?;
        self.wait_for_callback(&receiver)?;
        Ok(output)
    }

    /// Runs the callbacks of completed submissions, without waiting for the others.
    pub(super) fn poll(&self) -> Result<()> {
        self.with_error_scope(|| {
            self.submit(None);
            Ok(())
        })
    }

    /// Polls until a wgpu callback sends a value or the device is lost. The thread sleeps between polls, so other
    /// threads can use the device.
    ///
    /// Returns `None` if the callback was dropped. When `Surface::configure` fails on another thread, wgpu drops the
    /// callbacks of the work that it has just completed, so that is no error.
    pub(super) fn wait_for_callback<T>(&self, receiver: &Receiver<T>) -> Result<Option<T>> {
        let start_time = Instant::now();
        loop {
            match receiver.recv_timeout(compute_poll_interval(start_time.elapsed())) {
                Ok(value) => return Ok(Some(value)),
                Err(RecvTimeoutError::Timeout) => self.poll()?,
                Err(RecvTimeoutError::Disconnected) => return self.check_not_lost().map(|()| None),
            }
        }
    }

    /// Waits for a buffer's map callback. If that was dropped, `get_mapped_range` reports whether the map succeeded.
    pub(super) fn wait_for_map(&self, receiver: &Receiver<Result<(), wgpu::BufferAsyncError>>) -> Result<()> {
        self.wait_for_callback(receiver)?.unwrap_or(Ok(())).map_err(Error::device)
    }

    pub(crate) fn create_buffer(&self, label: &str, size: u64, usage: BufferUsages) -> wgpu::Buffer {
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: Some(label),
            size,
            usage,
            mapped_at_creation: false,
        })
    }

    /// Passes to `read` the `byte_count` bytes that `copy` writes to a readback buffer. It blocks until they arrive.
    pub(crate) fn download<T>(
        &self,
        byte_count: u64,
        copy: impl FnOnce(&mut wgpu::CommandEncoder, &wgpu::Buffer),
        read: impl FnOnce(&[u8]) -> T,
    ) -> Result<T> {
        if byte_count == 0 {
            return Ok(read(&[]));
        }
        let (sender, receiver) = channel();
        let buffer = self.with_error_scope(|| {
            let buffer = self.acquire_readback_buffer(byte_count);
            let mut encoder = self.device.create_command_encoder(&Default::default());
            copy(&mut encoder, &buffer);
            encoder.map_buffer_on_submit(&buffer, wgpu::MapMode::Read, ..byte_count, move |result| {
                _ = sender.send(result)
            });
            self.submit(Some(encoder.finish()));
            Ok(buffer)
        })?;
        self.wait_for_map(&receiver)?;
        let output = read(&buffer.get_mapped_range(..byte_count).map_err(Error::device)?);
        self.with_error_scope(|| {
            buffer.unmap();
            Ok(())
        })?;
        if let Ok(mut pool) = self.readback_pool.lock() {
            pool.push(buffer);
        }
        Ok(output)
    }

    /// Returns the smallest pooled buffer that is large enough. Otherwise a new one replaces the largest.
    fn acquire_readback_buffer(&self, byte_count: u64) -> wgpu::Buffer {
        let pooled = self.readback_pool.lock().ok().and_then(|mut pool| {
            pool.sort_by_key(wgpu::Buffer::size);
            let last_index = pool.len().checked_sub(1)?;
            let index = pool.partition_point(|buffer| buffer.size() < byte_count).min(last_index);
            Some(pool.remove(index)).filter(|buffer| buffer.size() >= byte_count)
        });
        pooled.unwrap_or_else(|| {
            let size = add_headroom(byte_count, self.device.limits().max_buffer_size);
            let usage = BufferUsages::MAP_READ | BufferUsages::COPY_DST;
            self.create_buffer("readback", size.next_multiple_of(wgpu::MAP_ALIGNMENT), usage)
        })
    }

    /// Reads back the first `count` elements of a buffer.
    pub(super) fn read_buffer<T: bytemuck::Pod>(
        &self,
        source: &wgpu::Buffer,
        count: usize,
    ) -> Result<Vec<T>> {
        let byte_count = (count * size_of::<T>()) as u64;
        self.download(
            byte_count,
            |encoder, target| encoder.copy_buffer_to_buffer(source, 0, target, 0, byte_count),
            bytemuck::pod_collect_to_vec,
        )
    }
}

/// Returns the result of `open` for the first adapter on which it succeeds, or else the first error.
/// Each failure is logged, and is appended to `failures` with the adapter's name.
pub(crate) fn try_adapters<T>(
    adapters: &[wgpu::Adapter],
    failures: &mut Vec<String>,
    mut open: impl FnMut(&wgpu::Adapter) -> Result<T>,
) -> Result<T> {
    let mut first_error = None;
    for adapter in adapters {
        match open(adapter) {
            Ok(opened) => return Ok(opened),
            Err(error) => {
                let info = adapter.get_info();
                let failure = format!("cannot use {} ({}): {error}", info.name, info.backend);
                log::warn!("{failure}");
                failures.push(failure);
                first_error.get_or_insert(error);
            }
        }
    }
    Err(first_error.unwrap_or(Error::NoAdapter))
}

/// The time until the next poll, for work that has been pending for `elapsed`. Each poll is a queue submission, so
/// the interval backs off.
pub(super) fn compute_poll_interval(elapsed: Duration) -> Duration {
    (elapsed / POLL_BACKOFF_DIVISOR).clamp(MIN_POLL_INTERVAL, MAX_POLL_INTERVAL)
}

/// The capacity to allocate for `required`, so that a slightly larger cave needs no reallocation.
pub(super) fn add_headroom(required: u64, max_capacity: u64) -> u64 {
    (required + required / HEADROOM_DIVISOR).min(max_capacity)
}
