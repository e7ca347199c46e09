//! The ordered list of field passes and mesh passes. Both backends run it.

use std::sync::Arc;

use super::{Blueprint, stamps::StampPass};
use crate::{
    corridor::get_floor_limits,
    field::sdf::shape::FAR_DISTANCE,
    math::streams::{self, StreamId},
    process::{PROCESSES, ProcessId},
    recipe::{Normals, Stage},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Phase {
    Air,
    Rock,
}

/// One pass over the field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Step {
    /// Blends the flow frames at the corners of the bricks.
    Frames,
    /// Passages, chambers and pillars.
    Shapes,
    Carve(ProcessId),
    /// Adds the rough rock that closes the box.
    Envelope,
    ClearErosion,
    Erode(ProcessId),
    /// The checkpoint between the `Structure` and `Flow` stages.
    SaveErosion,
    RestoreErosion,
    /// Subtracts the erosion from the carved shapes, which gives the field.
    SubtractErosion,
    /// Limits the erosion of floors and pinned walls, and adds the bedrock that carries the corridor.
    Grade,
    /// One iteration of retreat, counted from 0.
    Retreat(u32),
    /// Opens the air above the ground in the collars.
    Ground,
    /// Sets every sample outside the box to rock.
    Seal,
    Supersample,
    /// Copies the eroded field. Deposits are anchored on the copy, and materials are classified against it.
    SaveBedrock,
    /// Moves every solid along its anchor ray, from the wall before erosion to the eroded one.
    AnchorSolids,
    Deposit(ProcessId),
    /// Fills the hollows in the walker's corridor, and clears its headroom.
    Corridor,
    /// Converts every unanchored connected component of this phase to the other phase.
    Detach(Phase),
    /// The user's meshes. Exact ones also change the bedrock copy, as edits do.
    Stamp(StampPass),
    /// The recipe's edits. They also change the bedrock copy, which invalidates it as a checkpoint.
    Edit,
}

/// A pass over the mesh, after marching cubes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MeshPass {
    /// Splits the edges that deviate from the surface.
    Refine,
    /// Sets each vertex normal to the mean of its face normals.
    FaceNormals,
    Smooth,
    /// Splits triangles along the borders between groups, and sorts them. No later pass splits any.
    Cut,
    /// Collapses the triangles that enclose the air over the collars of a terrain.
    Clip,
}

impl Step {
    /// The process that the step belongs to.
    pub fn process(self) -> Option<ProcessId> {
        match self {
            Self::Carve(process) | Self::Erode(process) | Self::Deposit(process) => Some(process),
            Self::Retreat(_) => Some(ProcessId::Retreat),
            Self::Detach(_) => Some(ProcessId::Detachment),
            _ => None,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Frames => "frames",
            Self::Shapes => "shapes",
            Self::Envelope | Self::Seal => "boundary",
            Self::ClearErosion | Self::SaveErosion | Self::RestoreErosion | Self::SaveBedrock => "checkpoint",
            Self::AnchorSolids => "seat",
            Self::Stamp(_) => "stamps",
            Self::Edit => "edits",
            Self::SubtractErosion => "settle",
            Self::Supersample => "supersample",
            Self::Ground => "ground",
            Self::Grade => "grade",
            Self::Corridor => "corridor",
            _ => self.process().map_or("", |process| PROCESSES[process].name),
        }
    }

    /// The random stream of the step's noise, if it has any.
    pub fn stream(self) -> Option<StreamId> {
        match self {
            Self::Envelope | Self::Seal => Some(streams::BOUNDARY),
            Self::Ground => Some(streams::OUTCROPS),
            Self::Grade | Self::Corridor => Some(streams::CORRIDOR),
            _ => self.process().map(|process| PROCESSES[process].stream),
        }
    }

    pub fn stage(self) -> Stage {
        match self {
            Self::Frames | Self::Shapes | Self::Stamp(StampPass::Eroded) | Self::Envelope => Stage::Shapes,
            Self::Carve(process) => PROCESSES[process].carving.map_or(Stage::Shapes, |carving| carving.stage),
            Self::ClearErosion | Self::SaveErosion => Stage::Structure,
            Self::Erode(process) => PROCESSES[process].erosion.map_or(Stage::Flow, |wearing| wearing.stage),
            Self::RestoreErosion => Stage::Flow,
            Self::SaveBedrock
            | Self::AnchorSolids
            | Self::Deposit(_)
            | Self::Corridor
            | Self::Detach(_)
            | Self::Stamp(_)
            | Self::Edit => Stage::Deposits,
            _ => Stage::Finish,
        }
    }
}

impl Blueprint {
    /// Whether a process has a non-zero strength somewhere, and a cause. A deposition process may still place nothing.
    pub(crate) fn is_active(&self, process: ProcessId) -> bool {
        self.inputs.has_cause[process]
            && PROCESSES[process].get_max_strength(&self.recipe) > 0.0
            && PROCESSES[process].depends_on.is_none_or(|cause| self.is_active(cause))
    }

    /// For each process: the strength that decides which of its solids are present, and the strength that sizes them.
    pub(crate) fn list_solid_strengths(&self) -> Vec<[f32; 2]> {
        let strengths = PROCESSES.iter().map(|process| {
            let leader = process.depends_on.unwrap_or(process.id);
            [leader, process.id]
                .map(|id| PROCESSES[id].get_strength(&self.recipe) * f32::from(self.is_active(process.id)))
        });
        strengths.collect()
    }

    /// The greatest depth to which `step` carves below the surface before it, in metres.
    pub(crate) fn get_max_carve_depth(&self, step: Step) -> f32 {
        if step.stage() == Stage::Finish {
            get_floor_limits(&self.recipe).max_hollow_depth
        } else {
            FAR_DISTANCE
        }
    }

    /// The mesh passes, in order.
    pub(crate) fn list_mesh_passes(&self) -> Vec<MeshPass> {
        let surface = &self.recipe.surface;
        let mut passes = vec![MeshPass::Refine; surface.refinement as usize];
        passes.extend((surface.normals == Normals::Faces).then_some(MeshPass::FaceNormals));
        passes.extend([MeshPass::Smooth; 2].into_iter().filter(|_| surface.smoothing > 0.0));
        passes.push(MeshPass::Cut);
        passes.extend(self.plan.ground().map(|_| MeshPass::Clip));
        passes
    }

    /// The mesher's stencil radius past a chunk, in samples: one for a gradient, and three for refinement or smoothing.
    pub(crate) fn mesh_stencil_radius(&self) -> i32 {
        if self.list_mesh_passes()[0] == MeshPass::Cut { 1 } else { 3 }
    }

    /// The first stage that must run when the atlas contains `previous`, complete up to `completed_stage`.
    pub(crate) fn find_resume_stage(&self, previous: &Self, completed_stage: Stage) -> Stage {
        if !Arc::ptr_eq(&self.inputs, &previous.inputs) {
            return Stage::Shapes;
        }
        previous
            .recipe
            .first_change(&self.recipe)
            .unwrap_or(Stage::Mesh)
            .min(completed_stage)
            .max(Stage::Shapes)
    }

    /// The carving steps and then the erosion steps of one stage.
    fn list_process_steps(&self, stage: Stage) -> impl Iterator<Item = Step> {
        let carving = PROCESSES.iter().filter(|process| !self.inputs.work.forms[process.id].is_empty());
        let eroding = PROCESSES.iter().filter(|process| process.erosion.is_some());
        let steps = carving
            .map(|process| Step::Carve(process.id))
            .chain(eroding.map(|process| Step::Erode(process.id)));
        steps.filter(move |step| step.stage() == stage)
    }

    /// The steps from the start of `first_stage` to the finished field.
    pub(crate) fn list_steps(&self, first_stage: Stage) -> Vec<Step> {
        let mut steps = vec![Step::Frames, Step::Shapes];
        steps.extend(self.list_process_steps(Stage::Shapes));
        let get_stamp_step =
            |pass| (!self.inputs.stamps.get_tasks(pass).is_empty()).then_some(Step::Stamp(pass));
        steps.extend(get_stamp_step(StampPass::Eroded));
        steps.extend([Step::Envelope, Step::ClearErosion]);
        steps.extend(self.list_process_steps(Stage::Structure));
        steps.push(Step::SaveErosion);
        steps.extend((first_stage == Stage::Flow).then_some(Step::RestoreErosion));
        steps.extend(self.list_process_steps(Stage::Flow));
        steps.push(Step::SubtractErosion);
        steps.extend((!self.inputs.work.grade.is_empty()).then_some(Step::Grade));
        steps.extend(self.list_process_steps(Stage::Finish));
        steps.extend((0..self.recipe.retreat.iterations).map(Step::Retreat));
        steps.extend((!self.inputs.work.ground.is_empty()).then_some(Step::Ground));
        steps.push(Step::Seal);
        steps.extend((self.recipe.surface.supersample == 2).then_some(Step::Supersample));
        steps.extend([Step::SaveBedrock, Step::AnchorSolids]);
        let deposits =
            ProcessId::ALL.iter().copied().filter(|&process| PROCESSES[process].place_deposits.is_some());
        // Followers run first, so that scour cuts the bed around a block and not the block.
        let (following, leading): (Vec<ProcessId>, Vec<ProcessId>) =
            deposits.partition(|&process| PROCESSES[process].depends_on.is_some());
        steps.extend(following.into_iter().chain(leading).map(Step::Deposit));
        steps.extend(self.recipe.has_corridor().then_some(Step::Corridor));
        steps.extend(get_stamp_step(StampPass::Rooms));
        // Air first: a sealed pocket may contain detached rock, and detached rock may contain a pocket.
        steps.extend([Step::Detach(Phase::Air), Step::Detach(Phase::Rock)]);
        steps.extend(get_stamp_step(StampPass::Exact));
        steps.extend((!self.inputs.edits.batches.is_empty()).then_some(Step::Edit));
        let is_edited = steps
            .iter()
            .any(|step| matches!(step, Step::Edit | Step::Stamp(StampPass::Rooms | StampPass::Exact)));
        let first_stage =
            if is_edited && first_stage == Stage::Deposits { Stage::Finish } else { first_stage };
        steps.retain(|step| {
            step.stage() >= first_stage && step.process().is_none_or(|process| self.is_active(process))
        });
        steps
    }
}
