//! One generation in progress: the passes that remain, and the measurements so far.

use std::{collections::VecDeque, time::Instant};

use super::{
    context::ComputeContext,
    erosion_group::{ErosionGroup, decode_process_mask},
    field_passes::{FieldPass, clear_statistics, find_statistics_index},
    inputs::{InputGroup, upload_later_inputs},
    mesh::GpuMesh,
    mesh_passes::MeshInput,
    page_pool::MESH_PASS_NAME,
    recorder::MAX_TIMED_PASSES,
    status::JobStatus,
    timing::{PassTiming, are_timings_usable},
};
use crate::{
    Blueprint, Report, Result, blueprint::Step, process::PROCESSES, recipe::Stage, report::to_milliseconds,
};

/// After an overflow, detachment gets this many times the capacity that it needed.
const COMPONENT_GROWTH_FACTOR: usize = 2;

#[derive(Debug)]
pub(super) struct Job {
    pub blueprint: Blueprint,
    /// Detachment's capacity for components, in addition to one for each brick.
    pub extra_component_capacity: usize,
    /// The last group of the blueprint's inputs that is on the device.
    pub uploaded_group: InputGroup,
    /// The field steps that are not fully scheduled. The recorder's queue holds the remainder of the first.
    steps: VecDeque<Step>,
    /// Whether the mesh pass, which follows `steps`, is not fully scheduled.
    needs_mesh: bool,
    /// Whether the statistics counters of `steps` still hold an earlier run's values.
    has_stale_statistics: bool,
    /// Every compute pass that has completed, including those before a rerun.
    timings: Vec<PassTiming>,
    /// Whether some compute passes were past the capacity of the query set.
    has_untimed_passes: bool,
    start_time: Instant,
}

impl Job {
    pub fn new(
        context: &ComputeContext,
        blueprint: Blueprint,
        first_stage: Stage,
        extra_component_capacity: usize,
    ) -> Self {
        Self {
            steps: list_fused_steps(context, &blueprint, first_stage),
            blueprint,
            extra_component_capacity,
            uploaded_group: InputGroup::Shapes,
            needs_mesh: true,
            has_stale_statistics: true,
            timings: Vec::new(),
            has_untimed_passes: false,
            start_time: Instant::now(),
        }
    }

    /// The first stage that is not fully recorded.
    pub fn current_stage(&self) -> Stage {
        self.steps.front().map_or(Stage::Mesh, |step| step.stage())
    }

    pub fn current_pass_name(&self) -> &'static str {
        self.steps.front().map_or(MESH_PASS_NAME, |step| step.name())
    }

    pub fn remaining_pass_count(&self) -> usize {
        self.steps.len() + usize::from(self.needs_mesh)
    }

    /// Whether the current pass would wait for the blueprint's background preparation.
    pub fn is_waiting_for_inputs(&self) -> bool {
        InputGroup::from_stage(self.current_stage()).is_pending(&self.blueprint)
    }

    /// The number of remaining passes that need no upload beyond the one that the current pass needs.
    pub fn count_passes_in_batch(&self) -> usize {
        let group = InputGroup::from_stage(self.current_stage()).max(self.uploaded_group);
        let stages = self.steps.iter().map(|step| step.stage()).chain(self.needs_mesh.then_some(Stage::Mesh));
        stages.take_while(|&stage| InputGroup::from_stage(stage) <= group).count()
    }

    /// Uploads the inputs of the passes up to `stage`, unless they are on the device.
    pub fn upload_inputs(&mut self, context: &mut ComputeContext, stage: Stage) -> Result<()> {
        let group = InputGroup::from_stage(stage);
        if group <= self.uploaded_group {
            return Ok(());
        }
        context.recorder.queue_checked(|recorder| {
            upload_later_inputs(&mut recorder.resources, &self.blueprint, &mut self.uploaded_group, group)
        })
    }

    /// Schedules the remainder of the current pass, up to about `max_group_count` workgroups.
    /// Returns the number scheduled.
    pub fn schedule_pass(&mut self, context: &mut ComputeContext, max_group_count: usize) -> Result<usize> {
        self.upload_inputs(context, self.current_stage())?;
        let ComputeContext { recorder, page_pool, .. } = context;
        let blueprint = &self.blueprint;
        if recorder.is_queue_empty() {
            if std::mem::take(&mut self.has_stale_statistics) {
                clear_statistics(recorder, self.current_stage())?;
            }
            recorder.queue_checked(|recorder| match self.steps.front() {
                Some(&step) => FieldPass {
                    recorder,
                    blueprint,
                    step,
                    is_fused: true,
                    extra_component_capacity: self.extra_component_capacity,
                }
                .queue(),
                None => page_pool.queue_mesh(
                    recorder,
                    MeshInput::from_blueprint(blueprint, &blueprint.list_mesh_passes()),
                ),
            })?;
        }
        let group_count = recorder.schedule(max_group_count);
        if recorder.is_queue_empty() && self.steps.pop_front().is_none() {
            self.needs_mesh = false;
        }
        Ok(group_count)
    }

    /// Encodes what has just been scheduled. After the last pass, it also requests the status.
    pub fn encode_scheduled(
        &self,
        context: &mut ComputeContext,
        encoder: &mut wgpu::CommandEncoder,
    ) -> Result<()> {
        context.recorder.encode_scheduled(encoder)?;
        if self.remaining_pass_count() == 0 {
            context.readback.request(&context.recorder, encoder)?;
        }
        Ok(())
    }

    /// Returns the mesh. If a buffer overflowed, it grows the capacity, adds the passes to rerun and returns `None`.
    pub fn apply_status(&mut self, context: &mut ComputeContext, status: &JobStatus) -> Option<GpuMesh> {
        self.timings.extend(&status.timings);
        self.has_untimed_passes |= status.timings.len() > MAX_TIMED_PASSES;
        let mut mesh = context.page_pool.finish_mesh(context.recorder.gpu(), &status.page_counts);
        if status.extra_component_count > self.extra_component_capacity {
            self.extra_component_capacity = COMPONENT_GROWTH_FACTOR * status.extra_component_count;
            self.steps = list_fused_steps(context, &self.blueprint, Stage::Deposits);
            self.has_stale_statistics = true;
            mesh = None;
        }
        if mesh.is_none() {
            self.needs_mesh = true;
            context.recorder.reset();
        }
        mesh
    }

    /// Without usable timestamps, the report has no pass times, and `field` is the wall-clock time of the whole job.
    pub fn create_report(&self, context: &ComputeContext, status: &JobStatus, mesh: &GpuMesh) -> Report {
        let steps = self.blueprint.list_steps(Stage::Shapes).into_iter();
        let statistics: Vec<_> =
            steps.filter_map(|step| Some((step, status.statistics[find_statistics_index(step)?]))).collect();
        let mut report = Report {
            backend: "gpu",
            adapter: context.gpu().name(),
            triangles: mesh.triangle_count(),
            memory_bytes: context.recorder.resources.allocated_bytes() + mesh.byte_count(),
            ..Report::new(&self.blueprint, &statistics)
        };
        if self.has_untimed_passes || !are_timings_usable(&self.timings) {
            report.timings_ms.field = to_milliseconds(self.start_time.elapsed());
            return report;
        }
        for timing in &self.timings {
            let elapsed_ms = timing.elapsed_ms.unwrap_or_default();
            // Fused processes cannot be timed separately, so each is given an equal part.
            for process in decode_process_mask(timing.process_mask) {
                report.add_pass(
                    PROCESSES[process].name,
                    elapsed_ms / f64::from(timing.process_mask.count_ones()),
                );
            }
            if timing.process_mask == 0 {
                report.add_pass(timing.pass_name, elapsed_ms);
            }
            match timing.pass_name {
                MESH_PASS_NAME => report.timings_ms.mesh += elapsed_ms,
                _ => report.timings_ms.field += elapsed_ms,
            }
        }
        report
    }
}

/// The steps from `first_stage`, with only the first of each erosion group. If they would start at a checkpoint that
/// the atlas does not keep, it returns every step.
fn list_fused_steps(context: &ComputeContext, blueprint: &Blueprint, first_stage: Stage) -> VecDeque<Step> {
    let mut steps = blueprint.list_steps(first_stage);
    let needs_checkpoint = steps.first().is_some_and(|step| step.stage() < Stage::Deposits);
    if first_stage > Stage::Shapes && needs_checkpoint && !context.recorder.resources.keeps_checkpoints {
        steps = blueprint.list_steps(Stage::Shapes);
    }
    steps.dedup_by(|step, previous| {
        ErosionGroup::from_step(*step).is_some_and(|group| ErosionGroup::from_step(*previous) == Some(group))
    });
    steps.into()
}
