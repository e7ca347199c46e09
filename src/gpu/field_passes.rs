//! The commands of each step that computes the field.

use std::{ops::Range, sync::LazyLock};

use super::{
    args::Args,
    erosion_group::{ErosionGroup, encode_process_mask},
    ids::{
        Binding, BufferId, FINAL_BRICK_BINDINGS, KernelId,
        ResourceRef::{self, Texture},
        TextureId, bind_final_field,
    },
    inputs::{is_supersampled, select_bedrock_texture},
    layout::{INDIRECT_HEADER_BYTES, LIST_COUNT, NEAR_LIST, WORD_BYTES},
    mesh_passes::queue_signs,
    recorder::{DispatchSize, Recorder},
    status::{EXTRA_COMPONENTS_BYTES, STATISTICS_BYTES, STATISTICS_COUNT},
};
use crate::{
    Blueprint, Error, Result,
    blueprint::{EditBatch, Phase, StampPass, Step},
    corridor::get_floor_limits,
    math::random::derive_stream_seed,
    process::{PROCESSES, ProcessId},
    recipe::{Boundary, Stage},
};

/// The size of `Component` in `shaders/pass/detach.wgsl`.
const COMPONENT_BYTES: u64 = 80;
/// Half of the neighbour directions: rock is 6-connected, and air is 18-connected.
const ROCK_DIRECTION_COUNT: usize = 3;
const AIR_DIRECTION_COUNT: usize = 9;
/// The report's name for brick list compaction.
const SELECT_PASS_NAME: &str = "select";

/// The step that each set of statistics counters belongs to, sorted by stage. An erosion group's are consecutive.
static MEASURED_STEPS: LazyLock<Vec<Step>> = LazyLock::new(|| {
    let mut steps = vec![Step::Detach(Phase::Air), Step::Detach(Phase::Rock)];
    for process in PROCESSES {
        steps.extend(process.carving.map(|_| Step::Carve(process.id)));
        steps.push(if process.erosion.is_some() {
            Step::Erode(process.id)
        } else {
            Step::Deposit(process.id)
        });
    }
    steps.extend((0..).map(Step::Retreat).take(STATISTICS_COUNT - steps.len()));
    steps.sort_by_key(|step| step.stage());
    steps
});

/// The index of a step's statistics counters. They persist between jobs, for later ones that skip the step.
pub(super) fn find_statistics_index(step: Step) -> Option<usize> {
    MEASURED_STEPS.iter().position(|&measured| measured == step)
}

/// Clears the statistics counters of `first_stage` and of every later stage.
pub(super) fn clear_statistics(recorder: &mut Recorder, first_stage: Stage) -> Result<()> {
    let first_index = MEASURED_STEPS.partition_point(|step| step.stage() < first_stage);
    let [start, end] = [first_index, STATISTICS_COUNT].map(|index| index as u64 * STATISTICS_BYTES);
    if start < end {
        recorder.clear_buffer(BufferId::StatisticsCounters, start..end)?;
    }
    Ok(())
}

/// Queues one step of a blueprint.
pub(super) struct FieldPass<'a> {
    pub recorder: &'a mut Recorder,
    pub blueprint: &'a Blueprint,
    pub step: Step,
    /// Whether an erosion step applies every active process of its group, instead of only its own.
    pub is_fused: bool,
    /// Detachment's capacity for components, in addition to one for each brick.
    pub extra_component_capacity: usize,
}

impl FieldPass<'_> {
    pub fn queue(mut self) -> Result<()> {
        self.recorder.pass_name = self.step.name();
        let inputs = &self.blueprint.inputs;
        let work = &inputs.work;
        match self.step {
            Step::Frames => {
                let seam_count = self.blueprint.inputs.seam_source_count as u32;
                let args = Args { seam_count, ..self.create_args(&work.frames) };
                self.dispatch_per_task(KernelId::Frames, args, &[])
            }
            Step::Shapes => self.dispatch_per_task(KernelId::Shapes, self.create_args(&work.shapes), &[]),
            Step::Carve(process) => self.queue_carve(&work.forms[process]),
            Step::Envelope => {
                let bindings = [(Binding::Carved, Texture(TextureId::Base))];
                self.dispatch_per_task(KernelId::Envelope, self.create_args(&work.boundary), &bindings)?;
                self.queue_select(0..NEAR_LIST, TextureId::Base)
            }
            Step::ClearErosion => {
                self.recorder.clear_atlas(TextureId::Crest, inputs.bricks.len())?;
                self.copy_channel(TextureId::Crest, TextureId::Chemical)?;
                self.copy_channel(TextureId::Crest, TextureId::Mechanical)
            }
            Step::SaveErosion => {
                self.copy_channel(TextureId::Chemical, TextureId::SavedChemical)?;
                self.copy_channel(TextureId::Mechanical, TextureId::SavedMechanical)
            }
            Step::RestoreErosion => {
                self.copy_channel(TextureId::SavedChemical, TextureId::Chemical)?;
                self.copy_channel(TextureId::SavedMechanical, TextureId::Mechanical)?;
                // No process writes `Crest` before the checkpoint.
                self.recorder.clear_atlas(TextureId::Crest, inputs.bricks.len())
            }
            Step::Erode(process) => self.queue_erosion(process),
            Step::SubtractErosion => {
                self.copy_channel(TextureId::Mechanical, TextureId::Distance)?;
                self.dispatch_per_task(KernelId::SubtractErosion, self.create_brick_args(), &[])
            }
            Step::Retreat(iteration) => self.queue_retreat(iteration),
            Step::Ground => {
                let bindings = [(Binding::Carved, Texture(TextureId::Distance))];
                self.dispatch_per_task(KernelId::Ground, self.create_args(&work.ground), &bindings)
            }
            Step::Seal => {
                let is_closed = self.blueprint.recipe.boundary == Boundary::Closed;
                let args = Args { is_closed: is_closed.into(), ..self.create_args(&work.boundary) };
                self.dispatch_per_task(
                    KernelId::Seal,
                    args,
                    &[(Binding::Carved, Texture(TextureId::Distance))],
                )
            }
            Step::Supersample => {
                let args = self.create_args(&(0..inputs.final_bricks.len()));
                let bindings = [
                    (Binding::Bricks, Texture(TextureId::FinalBricks)),
                    (Binding::Field, Texture(TextureId::Distance)),
                ];
                self.dispatch_per_task(KernelId::Supersample, args, &bindings)
            }
            Step::SaveBedrock => self.queue_bedrock_copy(),
            Step::AnchorSolids => {
                let solid_count = inputs.deposits.solids.len();
                let args = self.create_args(&(0..solid_count));
                let bindings = bind_final_field(select_bedrock_texture(self.blueprint));
                self.recorder.dispatch(
                    KernelId::AnchorSolids,
                    args,
                    DispatchSize::Threads(solid_count),
                    &bindings,
                )
            }
            Step::Deposit(process) => {
                let args = self.create_args(&inputs.deposits.process_tasks[process]);
                let [grid, bricks, neighbours, bedrock] =
                    bind_final_field(select_bedrock_texture(self.blueprint));
                let tasks = (Binding::Tasks, Texture(TextureId::DepositTasks));
                let members = (Binding::Members, Texture(TextureId::DepositMembers));
                self.dispatch_per_task(
                    KernelId::Deposit,
                    args,
                    &[grid, bricks, neighbours, bedrock, tasks, members],
                )
            }
            Step::Grade => {
                let floor_relief = get_floor_limits(&self.blueprint.recipe).relief;
                let seam_count = self.blueprint.inputs.seam_segment_count as u32;
                let args = Args { floor_relief, seam_count, ..self.create_args(&work.grade) };
                self.dispatch_per_task(
                    KernelId::Grade,
                    args,
                    &[(Binding::Carved, Texture(TextureId::Distance))],
                )
            }
            Step::Corridor => {
                let supersample_shift = self.blueprint.recipe.surface.supersample.ilog2();
                let floor_relief = get_floor_limits(&self.blueprint.recipe).relief;
                let seam_count = self.blueprint.inputs.seam_segment_count as u32;
                let args =
                    Args { supersample_shift, seam_count, floor_relief, ..self.create_args(&work.corridor) };
                self.dispatch_per_task(KernelId::Corridor, args, &FINAL_BRICK_BINDINGS)
            }
            Step::Detach(phase) => self.queue_detach(phase),
            Step::Stamp(pass) => self.queue_stamps(pass),
            Step::Edit => self.queue_edit(),
        }
    }

    /// The step's common arguments, for a range of tasks or slots.
    fn create_args(&self, range: &Range<usize>) -> Args {
        let recipe = &self.blueprint.recipe;
        Args {
            seed: self.step.stream().map_or(0, |stream| derive_stream_seed(recipe.seed, stream)),
            strength: self.step.process().map_or(0.0, |process| PROCESSES[process].get_strength(recipe)),
            statistics_index: find_statistics_index(self.step).unwrap_or_default() as u32,
            ..Args::from_range(range.clone())
        }
    }

    /// The step's common arguments, for every brick before supersampling.
    fn create_brick_args(&self) -> Args {
        self.create_args(&(0..self.blueprint.inputs.bricks.len()))
    }

    /// Dispatches one workgroup for each task or slot of `args`.
    fn dispatch_per_task(
        &mut self,
        kernel: KernelId,
        args: Args,
        bindings: &[(Binding, ResourceRef<'_>)],
    ) -> Result<()> {
        self.recorder.dispatch(kernel, args, DispatchSize::Groups(args.count as usize), bindings)
    }

    fn copy_channel(&mut self, source: TextureId, target: TextureId) -> Result<()> {
        self.recorder.copy_atlas(source, target, self.blueprint.inputs.bricks.len())
    }

    fn queue_carve(&mut self, tasks: &Range<usize>) -> Result<()> {
        let inputs = &self.blueprint.inputs;
        let target = if self.step.stage() == Stage::Shapes { TextureId::Base } else { TextureId::Distance };
        // The forms of one process are either all prisms or all sweeps.
        let first_shape =
            inputs.work.tasks[tasks.clone()].iter().flat_map(|task| inputs.work.list_members(task)).next();
        let has_prisms = first_shape.is_some_and(|shape_index| inputs.shapes[shape_index].side_count > 0);
        let kernel = if has_prisms { KernelId::CarvePrisms } else { KernelId::CarveSweeps };
        let max_carve_depth = self.blueprint.get_max_carve_depth(self.step);
        let args = Args { max_carve_depth, ..self.create_args(tasks) };
        self.dispatch_per_task(kernel, args, &[(Binding::Carved, Texture(target))])
    }

    fn queue_erosion(&mut self, process: ProcessId) -> Result<()> {
        let group = ErosionGroup::from_step(self.step)
            .ok_or_else(|| Error::internal(format!("{process:?} has no erosion pass")))?;
        let is_applied =
            |&other: &ProcessId| other == process || self.is_fused && self.blueprint.is_active(other);
        let args = Args {
            list_index: group.list_index(),
            process_mask: encode_process_mask(group.processes.iter().copied().filter(is_applied)),
            statistics_index: find_statistics_index(Step::Erode(group.first_process())).unwrap_or_default()
                as u32,
            ..self.create_brick_args()
        };
        let size = DispatchSize::BrickList(group.list_index());
        let kernel = KernelId::Erode(group.first_process()).select_variant(&self.blueprint.recipe);
        self.recorder.dispatch(kernel, args, size, &[])
    }

    /// Rebuilds a range of the brick lists from `field`.
    fn queue_select(&mut self, lists: Range<u32>, field: TextureId) -> Result<()> {
        let header_bytes =
            u64::from(lists.start) * INDIRECT_HEADER_BYTES..u64::from(lists.end) * INDIRECT_HEADER_BYTES;
        self.recorder.clear_buffer(BufferId::Lists, header_bytes)?;
        let args = Args { is_near_list: (lists.start == NEAR_LIST).into(), ..self.create_brick_args() };
        self.recorder.pass_name = SELECT_PASS_NAME;
        self.dispatch_per_task(KernelId::MarkBricks, args, &[(Binding::Field, Texture(field))])?;
        self.recorder.dispatch(
            KernelId::ListBricks,
            args,
            DispatchSize::Threads(args.count as usize),
            &[],
        )?;
        self.recorder.pass_name = self.step.name();
        Ok(())
    }

    /// The stencil reads neighbouring samples, so it reads a copy of the field.
    fn queue_retreat(&mut self, iteration: u32) -> Result<()> {
        if iteration == 0 {
            self.queue_select(NEAR_LIST..LIST_COUNT, TextureId::Distance)?;
        }
        let args = Args { iteration, ..self.create_brick_args() };
        self.copy_channel(TextureId::Distance, TextureId::Finished)?;
        let bindings = [(Binding::Field, Texture(TextureId::Finished))];
        let kernel = KernelId::Retreat.select_variant(&self.blueprint.recipe);
        self.recorder.dispatch(kernel, args, DispatchSize::BrickList(NEAR_LIST), &bindings)
    }

    /// Resets the final field to the bedrock, and restores the neighbour references that an earlier detachment changed.
    fn queue_bedrock_copy(&mut self) -> Result<()> {
        let bricks = &self.blueprint.inputs.final_bricks;
        let neighbours =
            if is_supersampled(self.blueprint) { BufferId::FineNeighbours } else { BufferId::Neighbours };
        let neighbour_bytes = size_of_val(bricks.neighbours()) as u64;
        self.recorder.copy_buffer(neighbours, BufferId::FinalNeighbours, 0..neighbour_bytes)?;
        self.recorder.copy_atlas(
            select_bedrock_texture(self.blueprint),
            TextureId::Finished,
            bricks.len(),
        )?;
        self.recorder.clear_buffer(BufferId::ExtraComponents, 0..EXTRA_COMPONENTS_BYTES)
    }

    /// Connected-component labelling by union-find, then inversion of the components with no anchor.
    fn queue_detach(&mut self, phase: Phase) -> Result<()> {
        let inputs = &self.blueprint.inputs;
        let brick_count = inputs.final_bricks.len();
        let region_count = inputs.final_bricks.region_air().len();
        let component_capacity = brick_count + self.extra_component_capacity;
        let resources = &mut self.recorder.resources;
        resources.reserve_buffer(BufferId::Components, COMPONENT_BYTES * component_capacity as u64)?;
        resources
            .reserve_buffer(BufferId::Parents, WORD_BYTES * (region_count + component_capacity) as u64)?;

        let is_air_phase = phase == Phase::Air;
        if is_air_phase {
            queue_signs(self.recorder, brick_count, TextureId::Finished)?;
        }
        let direction_count = if is_air_phase { AIR_DIRECTION_COUNT } else { ROCK_DIRECTION_COUNT };
        let args = Args {
            is_air_phase: is_air_phase.into(),
            region_count: region_count as u32,
            component_capacity: component_capacity as u32,
            direction_count: direction_count as u32,
            anchor_count: inputs.anchor_cells.len() as u32,
            ..self.create_args(&(0..brick_count))
        };
        let [grid, bricks, neighbours] = FINAL_BRICK_BINDINGS;
        let bindings = [grid, bricks, neighbours, (Binding::Inverted, Texture(TextureId::Finished))];
        for (kernel, thread_count) in [
            (KernelId::LabelComponents, brick_count.max(region_count)),
            (KernelId::LinkComponents, brick_count * direction_count),
            (KernelId::AnchorComponents, inputs.anchor_cells.len()),
            (KernelId::InvertDetachedComponents, brick_count),
        ] {
            self.recorder.dispatch(kernel, args, DispatchSize::Threads(thread_count), &bindings)?;
        }
        Ok(())
    }

    fn queue_stamps(&mut self, pass: StampPass) -> Result<()> {
        let border_layer_count = self.blueprint.recipe.boundary.protected_layer_count() as u32;
        let args =
            Args { border_layer_count, ..self.create_args(&self.blueprint.inputs.stamps.get_tasks(pass)) };
        if pass == StampPass::Eroded {
            return self.dispatch_per_task(
                KernelId::ErodedStamps,
                args,
                &[(Binding::Carved, Texture(TextureId::Base))],
            );
        }
        let [grid, bricks, _] = FINAL_BRICK_BINDINGS;
        let bedrock = (Binding::Edited, Texture(select_bedrock_texture(self.blueprint)));
        self.dispatch_per_task(
            KernelId::ExactStamps,
            args,
            &[grid, bricks, (Binding::Carved, Texture(TextureId::Finished)), bedrock],
        )
    }

    fn queue_edit(&mut self) -> Result<()> {
        let batches = &self.blueprint.inputs.edits.batches;
        let filter_task_counts = batches.iter().filter_map(|batch| match batch {
            EditBatch::Filters(tasks) => Some(tasks.len()),
            EditBatch::Solids(_) => None,
        });
        if let Some(task_count) = filter_task_counts.max() {
            self.recorder.resources.reserve_atlas(TextureId::Filtered, 2 * task_count)?;
        }
        let border_layer_count = self.blueprint.recipe.boundary.protected_layer_count() as u32;
        let [grid, bricks, neighbours] = FINAL_BRICK_BINDINGS;
        let bindings =
            [grid, bricks, neighbours, (Binding::Edited, Texture(select_bedrock_texture(self.blueprint)))];
        for batch in batches {
            let (tasks, kernels): (_, &[KernelId]) = match batch {
                EditBatch::Solids(tasks) => (tasks, &[KernelId::Edit]),
                EditBatch::Filters(tasks) => (tasks, &[KernelId::FilterBrick, KernelId::StoreFiltered]),
            };
            let args = Args { border_layer_count, ..self.create_args(tasks) };
            kernels.iter().try_for_each(|&kernel| self.dispatch_per_task(kernel, args, &bindings))?;
        }
        Ok(())
    }
}
