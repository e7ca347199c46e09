//! Turns kernel calls into encoder commands, in three phases.
//!
//! 1. *Queue*: resolve each command's resources. Every allocation that can fail happens here.
//! 2. *Schedule*: move commands from the queue to the next batch, slicing dispatches to fit a workgroup budget.
//! 3. *Encode*: upload the batch's arguments with one copy, and write its commands to the caller's encoder.
//!
//! An invalid resource would invalidate the caller's encoder, so errors are checked before the third phase.

use std::{collections::VecDeque, ops::Range, sync::Arc};

use super::{
    args::Args,
    command::{ALL_PARTS, BoundResource, Command, Dispatch, Transfer},
    command_counts::CommandCounter,
    device::Gpu,
    ids::{Binding, BufferId, KernelId, ResourceRef, TextureId},
    kernels::{Kernels, Variable},
    layout::{BRICKS_PER_LAYER, GROUP_THREADS, INDIRECT_HEADER_BYTES},
    resources::Resources,
    timing::PassTiming,
    upload::create_staging_buffer,
};
use crate::{Error, Result};

/// A query set holds 4,096 timestamps. Later compute passes of a job run without any.
pub(super) const MAX_TIMED_PASSES: usize = wgpu::QUERY_SET_MAX_QUERIES as usize / 2;
/// The number of dispatches whose arguments the uniform buffer holds. A larger batch refills it.
pub(super) const ARGS_CAPACITY: usize = 2048;
/// The byte distance between two dispatches' arguments: the default alignment of a uniform binding.
const ARGS_STRIDE: usize = 256;
/// The cost of copying one atlas layer, in workgroups.
const HARDWARE_LAYER_COPY_GROUPS: usize = 2048;
const SOFTWARE_LAYER_COPY_GROUPS: usize = 64;

/// The number of workgroups of a dispatch.
#[derive(Clone, Copy, Debug)]
pub(super) enum DispatchSize {
    Groups(usize),
    /// Enough workgroups for this many threads.
    Threads(usize),
    /// Indirect: one workgroup for each brick of the list with this index.
    BrickList(u32),
    /// Indirect: one thread for each item that the current page has counted.
    PageItems(PageItems),
}

/// The members of `Totals` in `shaders/mesh/page.wgsl`, in order.
#[derive(Clone, Copy, Debug)]
pub(super) enum PageItems {
    Vertices,
    Triangles,
    /// The vertices that the latest split added.
    AddedVertices,
}

#[derive(Debug)]
pub(super) struct Recorder {
    pub resources: Resources,
    pub kernels: Arc<Kernels>,
    /// The pass that queued dispatches are attributed to.
    pub pass_name: &'static str,
    pub query_set: Option<wgpu::QuerySet>,
    /// The compute passes that have been encoded since [`Self::reset`], not yet timed.
    pub encoded: Vec<PassTiming>,
    pub counter: CommandCounter,
    queued: VecDeque<Command>,
    scheduled: Vec<Command>,
    args_buffer: wgpu::Buffer,
    layer_copy_groups: usize,
}

impl Recorder {
    /// Call this inside [`Gpu::with_error_scope`].
    pub fn new(gpu: &Gpu, kernels: Arc<Kernels>) -> Self {
        let usage = wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST;
        Self {
            resources: Resources::new(gpu),
            kernels,
            pass_name: "",
            query_set: None,
            encoded: Vec::new(),
            counter: CommandCounter::default(),
            queued: VecDeque::new(),
            scheduled: Vec::new(),
            args_buffer: gpu.create_buffer("args", (ARGS_CAPACITY * ARGS_STRIDE) as u64, usage),
            layer_copy_groups: if gpu.is_software() {
                SOFTWARE_LAYER_COPY_GROUPS
            } else {
                HARDWARE_LAYER_COPY_GROUPS
            },
        }
    }

    /// Times each compute pass, if the device has timestamp queries.
    pub fn enable_timestamps(&mut self) {
        let device = &self.resources.gpu.device;
        self.query_set = device.features().contains(wgpu::Features::TIMESTAMP_QUERY).then(|| {
            device.create_query_set(&wgpu::QuerySetDescriptor {
                label: Some("timestamps"),
                ty: wgpu::QueryType::Timestamp,
                count: 2 * MAX_TIMED_PASSES as u32,
            })
        });
    }

    pub fn gpu(&self) -> &Gpu {
        &self.resources.gpu
    }

    /// Starts a job. Every encoder from the previous one must have been submitted.
    pub fn reset(&mut self) {
        self.queued.clear();
        self.scheduled.clear();
        self.encoded.clear();
        self.counter.release();
    }

    /// Drops the job's commands and resources after an error.
    pub fn release(&mut self) {
        self.reset();
        self.resources.release();
    }

    pub fn is_queue_empty(&self) -> bool {
        self.queued.is_empty()
    }

    /// Runs `queue_commands`, and fails if the device could not allocate a resource for it.
    pub fn queue_checked(&mut self, queue_commands: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.gpu().clone().with_error_scope(|| queue_commands(self))
    }

    pub fn clear_buffer(&mut self, id: BufferId, byte_range: Range<u64>) -> Result<()> {
        let buffer = self.resources.buffer(id)?.clone();
        self.queued.push_back(Command::Transfer(Transfer::ClearBuffer { buffer, byte_range }));
        Ok(())
    }

    /// Fills the bytes `target_range` of `target` from the start of `source`.
    pub fn copy_buffer(
        &mut self,
        source: BufferId,
        target: BufferId,
        target_range: Range<u64>,
    ) -> Result<()> {
        let source = self.resources.buffer(source)?.clone();
        let target = self.resources.buffer(target)?.clone();
        self.queued.push_back(Command::Transfer(Transfer::CopyBuffer { source, target, target_range }));
        Ok(())
    }

    /// Copies the layers that hold the first `brick_count` bricks, unless the two channels share a texture.
    pub fn copy_atlas(&mut self, source: TextureId, target: TextureId, brick_count: usize) -> Result<()> {
        self.copy_layers(source, target, 0..brick_count.div_ceil(BRICKS_PER_LAYER))
    }

    /// Sets the layers that hold the first `brick_count` bricks to zero.
    pub fn clear_atlas(&mut self, target: TextureId, brick_count: usize) -> Result<()> {
        (0..brick_count.div_ceil(BRICKS_PER_LAYER))
            .try_for_each(|layer| self.copy_layers(TextureId::Zeros, target, layer..layer + 1))
    }

    /// Fills `target_layers` from the first layers of `source`.
    fn copy_layers(
        &mut self,
        source: TextureId,
        target: TextureId,
        target_layers: Range<usize>,
    ) -> Result<()> {
        let source = self.resources.texture(source)?.clone();
        let target = self.resources.texture(target)?.clone();
        if source != target && !target_layers.is_empty() {
            let copy = Transfer::CopyAtlasLayers { source, source_layer: 0, target, target_layers };
            self.queued.push_back(Command::Transfer(copy));
        }
        Ok(())
    }

    /// Queues a kernel. Entries of `bindings` that it does not use are ignored.
    pub fn dispatch(
        &mut self,
        id: KernelId,
        args: Args,
        size: DispatchSize,
        bindings: &[(Binding, ResourceRef<'_>)],
    ) -> Result<()> {
        let kernel = self.kernels.get_or_compile(self.gpu(), id)?;
        let resources = kernel
            .variables
            .iter()
            .map(|used| self.resolve_variable(used.variable, bindings))
            .collect::<Result<_>>()?;
        let (group_count, indirect) = match size {
            DispatchSize::Groups(count) => (count, None),
            DispatchSize::Threads(count) => (count.div_ceil(GROUP_THREADS as usize), None),
            DispatchSize::BrickList(list) => {
                (args.count as usize, Some(self.locate_indirect_header(BufferId::Lists, list)?))
            }
            DispatchSize::PageItems(items) => {
                (args.count as usize, Some(self.locate_indirect_header(BufferId::Totals, items as u32)?))
            }
        };
        self.queued.push_back(Command::Dispatch(Dispatch {
            kernel: kernel.clone(),
            pass_name: self.pass_name,
            resources,
            args: Args { parts: ALL_PARTS, ..args },
            group_count,
            indirect,
            is_sliceable: !matches!(size, DispatchSize::PageItems(_)),
        }));
        Ok(())
    }

    fn locate_indirect_header(&self, id: BufferId, index: u32) -> Result<(wgpu::Buffer, u64)> {
        Ok((self.resources.buffer(id)?.clone(), u64::from(index) * INDIRECT_HEADER_BYTES))
    }

    fn resolve_variable(
        &self,
        variable: Variable,
        bindings: &[(Binding, ResourceRef<'_>)],
    ) -> Result<BoundResource> {
        let resource = match variable {
            Variable::Args => return Ok(BoundResource::Args),
            Variable::Buffer(id) => ResourceRef::Buffer(id),
            Variable::Texture(id) => ResourceRef::Texture(id),
            Variable::Binding(binding) => bindings
                .iter()
                .find_map(|&(candidate, resource)| (candidate == binding).then_some(resource))
                .or(binding.default_resource())
                .ok_or_else(|| Error::internal(format!("no resource is bound to `{}`", binding.name())))?,
        };
        Ok(match resource {
            ResourceRef::Buffer(id) => BoundResource::Buffer(self.resources.buffer(id)?.clone()),
            ResourceRef::Texture(id) => BoundResource::Texture(self.resources.texture(id)?.clone()),
            ResourceRef::PageBuffer(buffer) => BoundResource::Buffer(buffer.clone()),
        })
    }

    /// Schedules about `max_group_count` workgroups, and at least one command. Returns the number scheduled.
    pub fn schedule(&mut self, max_group_count: usize) -> usize {
        let mut group_count = 0;
        // A remainder did not fit in the budget, so it ends the batch.
        while let Some(command) = self
            .queued
            .pop_front_if(|next| group_count == 0 || group_count < max_group_count && !next.is_remainder())
        {
            group_count += match command {
                Command::Dispatch(dispatch) => self.schedule_slice(dispatch, max_group_count - group_count),
                Command::Transfer(transfer) => {
                    self.schedule_transfer(transfer, max_group_count - group_count)
                }
            };
        }
        group_count
    }

    fn schedule_transfer(&mut self, mut transfer: Transfer, max_group_count: usize) -> usize {
        if let Some(remainder) = transfer.split_off(max_group_count.div_ceil(self.layer_copy_groups).max(1)) {
            self.queued.push_front(Command::Transfer(remainder));
        }
        let group_count = transfer.layer_count() * self.layer_copy_groups;
        self.scheduled.push(Command::Transfer(transfer));
        group_count
    }

    fn schedule_slice(&mut self, dispatch: Dispatch, max_group_count: usize) -> usize {
        let (slice, remainder) = dispatch.split(max_group_count);
        if let Some(remainder) = remainder {
            self.queued.push_front(Command::Dispatch(remainder));
        }
        let group_count = slice.group_count;
        self.scheduled.push(Command::Dispatch(slice));
        group_count
    }

    /// Encodes the scheduled commands. Call this inside [`Gpu::with_error_scope`].
    pub fn encode_scheduled(&mut self, encoder: &mut wgpu::CommandEncoder) -> Result<()> {
        let commands = std::mem::take(&mut self.scheduled);
        let batches = commands.chunks(ARGS_CAPACITY);
        let staging_buffers: Vec<Option<wgpu::Buffer>> =
            batches.clone().map(|batch| stage_args(self.gpu(), batch)).collect::<Result<_>>()?;
        for (batch, staging) in batches.zip(staging_buffers) {
            if let Some(staging) = staging {
                encoder.copy_buffer_to_buffer(&staging, 0, &self.args_buffer, 0, staging.size());
            }
            let mut args_index = 0;
            for run in batch.chunk_by(Command::shares_pass_with) {
                match &run[0] {
                    Command::Transfer(transfer) => transfer.encode(encoder),
                    Command::Dispatch(_) => {
                        let dispatches: Vec<&Dispatch> =
                            run.iter().filter_map(Command::as_dispatch).collect();
                        self.encode_pass(encoder, &dispatches, args_index);
                        args_index += dispatches.len();
                    }
                }
            }
        }
        for command in &commands {
            self.counter.count_command(command);
        }
        Ok(())
    }

    /// Encodes one or more dispatches as a compute pass. Their arguments start at `first_args_index`.
    fn encode_pass(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        dispatches: &[&Dispatch],
        first_args_index: usize,
    ) {
        let pass_index = self.encoded.len();
        let query_set = self.query_set.as_ref().filter(|_| pass_index < MAX_TIMED_PASSES);
        let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor {
            label: Some(dispatches[0].pass_name),
            timestamp_writes: query_set.map(|query_set| wgpu::ComputePassTimestampWrites {
                query_set,
                beginning_of_pass_write_index: Some(2 * pass_index as u32),
                end_of_pass_write_index: Some(2 * pass_index as u32 + 1),
            }),
        });
        for (dispatch, args_index) in dispatches.iter().zip(first_args_index..) {
            let args = wgpu::BufferBinding {
                buffer: &self.args_buffer,
                offset: (args_index * ARGS_STRIDE) as u64,
                size: wgpu::BufferSize::new(size_of::<Args>() as u64),
            };
            dispatch.encode(&self.resources.gpu.device, &mut pass, &args);
        }
        self.counter.counts.compute_passes += 1;
        self.encoded.push(PassTiming {
            pass_name: dispatches[0].pass_name,
            process_mask: dispatches[0].args.process_mask,
            group_count: dispatches.iter().map(|dispatch| dispatch.group_count).sum(),
            elapsed_ms: None,
        });
    }

    /// Schedules and encodes every queued command. Call this inside [`Gpu::with_error_scope`].
    pub fn encode_all(&mut self, encoder: &mut wgpu::CommandEncoder) -> Result<()> {
        self.schedule(usize::MAX);
        self.encode_scheduled(encoder)
    }
}

/// A copy source with the arguments of the dispatches in `commands`, `ARGS_STRIDE` bytes apart, if there are any.
fn stage_args(gpu: &Gpu, commands: &[Command]) -> Result<Option<wgpu::Buffer>> {
    let mut bytes = Vec::new();
    for dispatch in commands.iter().filter_map(Command::as_dispatch) {
        bytes.extend(bytemuck::bytes_of(&dispatch.args));
        bytes.resize(bytes.len().next_multiple_of(ARGS_STRIDE), 0);
    }
    (!bytes.is_empty()).then(|| create_staging_buffer(gpu, &bytes)).transpose()
}
