//! Runs generations as resumable jobs.

use std::{
    sync::{Arc, mpsc::channel},
    time::{Duration, Instant},
};

use super::{
    command_counts::CommandCounts,
    context::ComputeContext,
    device::Gpu,
    ids::{BufferId, TextureId},
    inputs::{reserve_channels, select_bedrock_texture, upload_recipe, upload_shape_inputs},
    job::Job,
    kernel_modules::{KernelModule, link_pipeline_modules},
    kernels::compile_kernels,
    mesh::GpuMesh,
    status::JobStatus,
    timing::PassCostModel,
};
use crate::{
    Blueprint, Error, Field, Report, Result, field::sdf::solid::AnalyticSolid, recipe::Stage,
    report::to_milliseconds,
};

/// [`Pipeline::record_within`] starts no further pass once it has used this much CPU time.
const MAX_RECORDING_TIME: Duration = Duration::from_micros(150);
pub(super) const INITIAL_EXTRA_COMPONENT_CAPACITY: usize = 16_384;

/// Generates caves on one device. Creating one compiles every shader, and nothing later compiles any.
///
/// It runs one job at a time. A blueprint that is [`revised`](Blueprint::revised) from the last one reruns only the
/// passes that the change affects. The checkpoints for that double the field's memory, so they are allocated by the
/// pipeline's first revision of a stage before the deposits, and that one job runs every pass.
#[derive(Debug)]
pub struct Pipeline {
    pub(super) context: ComputeContext,
    /// The latest job. The atlas holds the results of the passes that it has recorded.
    job: Option<Job>,
    cost_model: PassCostModel,
    startup_ms: f64,
}

/// The result of a completed job.
pub(crate) struct JobOutput {
    pub blueprint: Blueprint,
    pub report: Report,
    pub mesh: GpuMesh,
}

impl Pipeline {
    /// Compiles the shaders.
    pub fn new(gpu: &Gpu) -> Result<Self> {
        Self::from_modules(gpu, &link_pipeline_modules()?)
    }

    pub(super) fn from_modules(gpu: &Gpu, modules: &[KernelModule]) -> Result<Self> {
        let start_time = Instant::now();
        let mut context = ComputeContext::new(gpu, Arc::new(compile_kernels(gpu, modules)?))?;
        gpu.with_error_scope(|| {
            context.recorder.enable_timestamps();
            Ok(())
        })?;
        Ok(Self {
            context,
            job: None,
            cost_model: PassCostModel::new(gpu.is_software()),
            startup_ms: to_milliseconds(start_time.elapsed()),
        })
    }

    /// The device that it runs on.
    pub fn gpu(&self) -> &Gpu {
        self.context.gpu()
    }

    /// Starts a job, which replaces any in progress. Submit all that was recorded before calling this.
    pub fn start(&mut self, blueprint: Blueprint) -> Result<()> {
        let previous = self.job.take();
        let has_same_inputs =
            previous.as_ref().is_some_and(|job| Arc::ptr_eq(&job.blueprint.inputs, &blueprint.inputs));
        let mut first_stage = previous.as_ref().map_or(Stage::Shapes, |previous| {
            blueprint.find_resume_stage(&previous.blueprint, previous.current_stage())
        });
        self.context.with_error_recovery(|context| {
            context.reset()?;
            context.recorder.counter = Default::default();
            let resources = &mut context.recorder.resources;
            if has_same_inputs && first_stage < Stage::Deposits && !resources.keeps_checkpoints {
                resources.keeps_checkpoints = true;
                reserve_channels(resources, &blueprint)?;
                first_stage = Stage::Shapes;
            }
            if !has_same_inputs {
                upload_shape_inputs(resources, &blueprint)?;
            }
            upload_recipe(resources, &blueprint)?;
            resources.submit_uploads();
            Ok(())
        })?;
        let mut job = Job::new(&self.context, blueprint, first_stage, INITIAL_EXTRA_COMPONENT_CAPACITY);
        if let Some(previous) = previous {
            job.extra_component_capacity = previous.extra_component_capacity;
            if has_same_inputs {
                job.uploaded_group = previous.uploaded_group;
            }
        }
        self.job = Some(job);
        Ok(())
    }

    /// The commands that the latest job has recorded so far.
    pub fn command_counts(&self) -> CommandCounts {
        self.context.recorder.counter.counts
    }

    /// Keeps checkpoints from the next job on, so that even the first revision resumes from one.
    #[cfg(feature = "viewer")]
    pub(crate) fn keep_checkpoints(&mut self) {
        if !std::mem::replace(&mut self.context.recorder.resources.keeps_checkpoints, true) {
            self.job = None;
        }
    }

    /// The name of the pass that was recorded last.
    #[cfg(feature = "viewer")]
    pub(crate) fn last_pass_name(&self) -> &'static str {
        self.context.recorder.pass_name
    }

    /// The number of the job's passes that are not yet recorded.
    pub fn passes_left(&self) -> usize {
        self.job.as_ref().map_or(0, Job::remaining_pass_count)
    }

    /// The number of passes up to the next one whose inputs a new [`Blueprint`] may still be preparing. Record and
    /// submit that many at a time, and the device runs each batch while the CPU prepares the next.
    pub fn passes_in_batch(&self) -> usize {
        self.job.as_ref().map_or(0, Job::count_passes_in_batch)
    }

    /// Uploads the inputs of the job's passes up to `stage` now, and not when those are recorded.
    pub(crate) fn upload_inputs(&mut self, stage: Stage) -> Result<()> {
        let Some(job) = &mut self.job else { return Ok(()) };
        let result = job.upload_inputs(&mut self.context, stage);
        self.abort_on_error(result)
    }

    /// Records up to `max_pass_count` of the job's passes. The encoder must then be submitted to this device's queue.
    ///
    /// Past the [first batch](Self::passes_in_batch), it waits for any inputs that the blueprint is still preparing.
    pub fn record(&mut self, encoder: &mut wgpu::CommandEncoder, max_pass_count: usize) -> Result<()> {
        let pass_count = max_pass_count.min(self.passes_left());
        let Some(job) = self.job.as_mut().filter(|_| pass_count > 0) else { return Ok(()) };
        let result = self.context.with_error_recovery(|context| {
            for _ in 0..pass_count {
                job.schedule_pass(context, usize::MAX)?;
            }
            job.encode_scheduled(context, encoder)
        });
        self.abort_on_error(result)
    }

    /// Records as much as should keep the device busy for about `budget`. A dispatch that would take longer is split
    /// into as many as 16 slices, unless it is one over vertices or triangles. There is at least one slice,
    /// unless the blueprint is still preparing the next pass's inputs: this call never waits for them.
    ///
    /// It uses the last job's times if the device has timestamp queries, and otherwise a fixed estimate.
    pub fn record_within(&mut self, encoder: &mut wgpu::CommandEncoder, budget: Duration) -> Result<()> {
        let Some(job) = &mut self.job else { return Ok(()) };
        let start_time = Instant::now();
        let mut remaining_seconds = budget.as_secs_f64();
        let result = self.context.with_error_recovery(|context| {
            while job.remaining_pass_count() > 0 && !job.is_waiting_for_inputs() {
                let seconds_per_group = self.cost_model.estimate_seconds_per_group(job.current_pass_name());
                let group_count =
                    job.schedule_pass(context, (remaining_seconds / seconds_per_group) as usize)?;
                job.encode_scheduled(context, encoder)?;
                remaining_seconds -= seconds_per_group * group_count as f64;
                if remaining_seconds <= seconds_per_group
                    || !context.recorder.is_queue_empty()
                    || start_time.elapsed() > MAX_RECORDING_TIME
                {
                    break;
                }
            }
            Ok(())
        });
        self.abort_on_error(result)
    }

    /// Returns the job's output once, after its passes have completed. It never blocks.
    pub(crate) fn poll_job(&mut self) -> Result<Option<JobOutput>> {
        let status = self.context.with_error_recovery(|context| context.readback.poll(&context.recorder));
        Ok(self.abort_on_error(status)?.and_then(|status| self.finish_job(&status)))
    }

    /// Runs a job, and blocks until it is complete.
    pub(crate) fn run_job(&mut self, blueprint: Blueprint) -> Result<JobOutput> {
        let start_time = Instant::now();
        let mut mesh_time = Duration::ZERO;
        self.start(blueprint)?;
        loop {
            while self.passes_left() > 1 {
                self.submit_passes(self.passes_in_batch().min(self.passes_left() - 1))?;
            }
            // The mesh is submitted behind the field, so the device does not wait for the CPU between them.
            let (sender, field_end_time) = channel();
            self.gpu().on_submitted_work_done(move || _ = sender.send(Instant::now()));
            let submit_time = Instant::now();
            self.submit_passes(1)?;
            self.context.recorder.counter.counts.round_trips += 1;
            let status = self.context.with_error_recovery(|context| context.readback.wait(&context.recorder));
            let status = self.abort_on_error(status)?;
            let output = self.finish_job(&status);
            mesh_time += field_end_time.try_recv().unwrap_or(submit_time).elapsed();
            if let Some(mut output) = output {
                output.report.timings_ms.field = to_milliseconds(start_time.elapsed() - mesh_time);
                output.report.timings_ms.mesh = to_milliseconds(mesh_time);
                return Ok(output);
            }
        }
    }

    /// Reads back the field of the latest job, whose passes must all be submitted. This waits for the device.
    pub fn field(&self) -> Result<Field> {
        let bricks = &self.completed_blueprint()?.inputs.final_bricks;
        let resources = &self.context.recorder.resources;
        let mut field = Field::new(bricks.clone(), resources.read_atlas(TextureId::Finished, bricks.len())?);
        field.update_region_phases(&resources.read_buffer(BufferId::FinalNeighbours, bricks.len())?);
        Ok(field)
    }

    /// Reads back the field before any deposit, and the solids as they were anchored to it.
    pub(crate) fn read_bedrock(&self) -> Result<(Field, Vec<AnalyticSolid>)> {
        let blueprint = self.completed_blueprint()?;
        let bricks = &blueprint.inputs.final_bricks;
        let resources = &self.context.recorder.resources;
        let samples = resources.read_atlas(select_bedrock_texture(blueprint), bricks.len())?;
        let solids =
            resources.read_table(TextureId::AnchoredSolids, blueprint.inputs.deposits.solids.len())?;
        Ok((Field::new(bricks.clone(), samples), solids))
    }

    /// Whether every field pass of the latest job is recorded.
    pub(crate) fn has_field(&self) -> bool {
        self.job.as_ref().is_some_and(|job| job.current_stage() == Stage::Mesh)
    }

    fn completed_blueprint(&self) -> Result<&Blueprint> {
        match &self.job {
            Some(job) if self.has_field() => Ok(&job.blueprint),
            _ => Err(Error::invalid_state(
                "`Pipeline::field` requires a fully recorded job; call `generate`, or `start` and `record`, first",
            )),
        }
    }

    /// Records and submits up to `max_pass_count` passes, without waiting for the device.
    fn submit_passes(&mut self, max_pass_count: usize) -> Result<()> {
        let gpu = self.gpu().clone();
        let result = gpu.with_error_scope(|| {
            let mut encoder = gpu.device.create_command_encoder(&Default::default());
            self.record(&mut encoder, max_pass_count)?;
            gpu.submit(Some(encoder.finish()));
            Ok(())
        });
        self.abort_on_error(result)
    }

    /// After an error the atlas is undefined, so the job and its checkpoints are dropped.
    fn abort_on_error<T>(&mut self, result: Result<T>) -> Result<T> {
        if result.is_err() {
            self.job = None;
            self.context.release();
        }
        result
    }

    /// Returns `None` if the job has passes to rerun.
    fn finish_job(&mut self, status: &JobStatus) -> Option<JobOutput> {
        let job = self.job.as_mut()?;
        let mesh = job.apply_status(&mut self.context, status)?;
        self.cost_model.record_timings(&status.timings);
        let mut report = job.create_report(&self.context, status, &mesh);
        report.timings_ms.startup = self.startup_ms;
        Some(JobOutput { blueprint: job.blueprint.clone(), report, mesh })
    }
}
