//! The inputs of the field passes: a plan's shapes and solids, the bricks that they need, and each pass's work list.

use std::sync::Arc;

use glam::IVec3;
use rayon::prelude::*;

use super::{
    carved::{CarvedShapes, build_forms},
    corridor,
    corridor_index::CorridorBrickIndex,
    deposits::{Deposits, PartialDeposits},
    edit_batches::EditInputs,
    edits, flow_sources,
    ground::GroundInputs,
    seams,
    selection::{BrickSelection, ShapeSelection, estimate_brick_count},
    shape_sampler::{Coverage, SelectionGrid},
    stamps::{self, StampInputs},
    strata::build_strata,
    work::{BrickTask, WorkLists},
};
use crate::{
    Error, Plan, Recipe, Result,
    corridor::{Corridor, RepairState},
    field::{
        VoxelGrid,
        brick_set::BrickSet,
        bricks::BrickLayout,
        frame::FlowSource,
        sdf::{
            corridor_segment::CorridorSegment,
            shape::{Shape, Sweep},
        },
        strata::Strata,
    },
    math::Deferred,
    plan::{Conduit, seams::create_region_recipe},
    process::{PROCESSES, Process, ProcessContext, ProcessInputs, get_weight_index, placer::PlacementSpace},
};

/// The maximum number of bricks of 8³ samples in a field. They take about 3 GiB.
pub const MAX_BRICKS: usize = 196_608;
/// The maximum after supersampling, which stores only one value for each sample.
const MAX_FINAL_BRICKS: usize = 524_288;
/// The factor by which the estimated brick count must exceed the limit to refuse a recipe before any work.
const ESTIMATE_TOLERANCE: usize = 3;

/// Changing a process's strength reuses it, unless that moves the corridor or an area overrides the same strength.
///
/// The bricks' topology and the deposits are computed in the background, while the first passes run.
#[derive(Debug)]
pub(crate) struct PassInputs {
    pub bricks: Arc<BrickLayout>,
    /// The bricks that are meshed: `bricks`, or their supersampled children.
    pub final_bricks: Arc<BrickLayout>,
    pub shapes: Vec<Shape>,
    pub deposits: Deferred<Deposits>,
    pub stamps: StampInputs,
    pub edits: EditInputs,
    /// How many of the recipe's edits `edits` was built from. Live edits are appended to the recipe later.
    pub edit_count: usize,
    /// The points that flow frames are blended from. The seams' come first.
    pub sources: Vec<FlowSource>,
    pub seam_source_count: usize,
    pub strata: Strata,
    pub ground: GroundInputs,
    pub work: WorkLists,
    /// For each process, whether its cause is present anywhere. For a deposition process, only `deposits` knows.
    pub has_cause: Vec<bool>,
    /// For each process, the depth of its deepest form at full strength, in metres.
    pub form_depths: Vec<f32>,
    /// The final grid's cells at stations, eroded stamps and seams. A component of air that contains none of them is sealed.
    pub anchor_cells: Vec<IVec3>,
    /// The walker's corridor, if the cave has one.
    pub corridor: Option<Corridor>,
    /// The seams' come first.
    pub corridor_segments: Vec<CorridorSegment>,
    pub seam_segment_count: usize,
    pub repair_state: RepairState,
}

impl PassInputs {
    /// The segments of `task` that apply to a sample. Only a seam's apply in the halo, which the next region shares.
    pub fn list_corridor_segments(
        &self,
        task: &BrickTask,
        is_in_halo: bool,
    ) -> impl Iterator<Item = &CorridorSegment> {
        let members = self
            .work
            .list_members(task)
            .filter(move |&member| !is_in_halo || member < self.seam_segment_count);
        members.map(|member| &self.corridor_segments[member])
    }

    pub(super) fn new(
        recipe: &Recipe,
        plan: &Arc<Plan>,
        grid: VoxelGrid,
        coverage: Coverage,
        repair_state: RepairState,
    ) -> Result<Self> {
        profiling::scope!("preparation");
        plan.validate_voxel_size(recipe)?;
        check_brick_count(recipe, estimate_brick_count(plan, &grid), ESTIMATE_TOLERANCE)?;
        let is_supersampled = recipe.surface.supersample == 2;
        let final_grid = if is_supersampled { grid.to_supersampled() } else { grid };
        let applied_edits = repair_state.select_edits(recipe);
        let operations = edits::build_operations(applied_edits, recipe, &final_grid, grid.truncation())?;

        let mut passages = plan.build_sweeps();
        let process_inputs =
            ProcessInputs::new(create_region_recipe(recipe, &plan.seams), plan.clone(), &passages);
        let context = process_inputs.as_context();
        let selection_grid = SelectionGrid { grid, coverage };
        let mut conduits: Vec<Conduit> = plan.seams.iter().map(|seam| seam.to_conduit(recipe)).collect();
        let mut corridor_segments = corridor::build_seam_segments(recipe, plan);
        let seam_segment_count = corridor_segments.len();
        let plan_corridor = || -> Result<_> {
            let corridor = recipe
                .has_corridor()
                .then(|| corridor::plan_corridor(&context, repair_state.corridor_attempt()))
                .transpose()?;
            if let Some(corridor) = &corridor {
                let mut cuts = corridor.build_cuts(recipe.seed, context.shape_sdf);
                let ramps = corridor.build_ramp_passages(context.recipe.seed, plan, context.shape_sdf);
                cuts.extend(ramps.iter().flat_map(|ramp| &ramp.sweeps));
                conduits.extend(ramps);
                passages.extend(
                    cuts.into_iter().filter(|cut| plan.keep_out.find_intersecting_box(cut).is_none()),
                );
                corridor_segments.extend(corridor::build_segments(
                    &context,
                    corridor,
                    repair_state.pit_fills(),
                ));
            }
            corridor_segments.extend(corridor::build_pinned_segments(plan, grid.voxel_size));
            Ok(corridor)
        };
        let (corridor_result, (forms, form_selections)) =
            rayon::join(plan_corridor, || build_and_select_forms(&context, &selection_grid));
        let corridor = corridor_result?;

        let carved = CarvedShapes::new(&context, &grid, passages, forms);
        let place_cavities = || {
            let corridor_spheres = corridor.iter().flat_map(Corridor::clearance_spheres);
            PartialDeposits::new(&context, PlacementSpace::new(grid, &carved.sweeps, corridor_spheres))
        };
        let select_bricks = || BrickSelection {
            passages: ShapeSelection::from_passages(&selection_grid, &carved.shapes[..carved.portals.start]),
            portals: ShapeSelection::from_portals(&selection_grid, &carved.shapes[carved.portals.clone()]),
            forms: form_selections,
        };
        let index_corridor =
            || CorridorBrickIndex::new(&corridor_segments, &grid, recipe.surface.supersample as i32);
        let build_tables = || {
            (
                flow_sources::build_sources(&context, &grid, &conduits),
                build_strata(recipe, plan, grid.voxel_size),
            )
        };
        let ((partial_deposits, ((sources, seam_source_count), strata)), (corridor_index, selection)) =
            rayon::join(
                || rayon::join(place_cavities, build_tables),
                || rayon::join(index_corridor, select_bricks),
            );

        let mut stored = BrickSet::default();
        selection.add_open_bricks(&mut stored);
        let ground = GroundInputs::new(plan, &grid);
        ground.reserve_bricks(&grid, &mut stored);
        partial_deposits.reserve_bricks(&final_grid, &mut stored);
        edits::reserve_bricks(&operations, &grid, final_grid, get_brick_limit(recipe), &mut stored);
        stamps::reserve_bricks(&plan.stamps, &grid, get_brick_limit(recipe), &mut stored)?;
        check_brick_count(recipe, stored.len(), 1)?;
        let bricks = Arc::new(BrickLayout::in_rock(grid, grid.truncation(), &stored));
        let final_bricks = if is_supersampled { Arc::new(bricks.to_supersampled()) } else { bricks.clone() };

        let mut work = WorkLists::default();
        work.grade = corridor_index.add_grade_tasks(&bricks, corridor.is_some(), &mut work);
        work.corridor = corridor_index.add_tasks(&final_bricks, &mut work);
        work.frames = flow_sources::add_tasks(&sources, seam_source_count, &bricks, &mut work);
        let edits = EditInputs::new(&operations, &final_bricks, &mut work);
        work.ground = ground.add_tasks(&bricks, &mut work);
        selection.add_tasks(&carved, &bricks, &mut work);
        let stamps = StampInputs::new(&plan.stamps, &bricks, &final_bricks, &mut work);

        let deposits =
            partial_deposits.defer(process_inputs, conduits, corridor_segments.clone(), final_bricks.clone());
        bricks.topology.spawn();
        final_bricks.topology.spawn();
        deposits.spawn();
        Ok(Self {
            anchor_cells: list_anchor_cells(plan, &grid, &final_grid),
            edit_count: applied_edits.len(),
            has_cause: PROCESSES.iter().map(|process| has_cause(process, &carved, &sources)).collect(),
            form_depths: carved.compute_form_depths(),
            shapes: carved.shapes,
            strata,
            ground,
            bricks,
            final_bricks,
            stamps,
            edits,
            deposits,
            sources,
            seam_source_count,
            corridor,
            corridor_segments,
            seam_segment_count,
            repair_state,
            work,
        })
    }
}

/// Each process's forms, and the bricks that they affect.
fn build_and_select_forms(
    context: &ProcessContext<'_>,
    selection_grid: &SelectionGrid,
) -> (Vec<Vec<Sweep>>, Vec<ShapeSelection>) {
    let build_and_select = |process: &Process| {
        let forms = build_forms(process, context, &selection_grid.grid);
        let selection =
            process.carving.map(|carving| ShapeSelection::from_forms(selection_grid, &forms, carving.stage));
        (forms, selection.unwrap_or_default())
    };
    PROCESSES.par_iter().with_max_len(1).map(build_and_select).unzip()
}

pub(super) fn get_brick_limit(recipe: &Recipe) -> usize {
    if recipe.surface.supersample == 2 { MAX_FINAL_BRICKS / 8 } else { MAX_BRICKS }
}

/// Fails if `brick_count` exceeds `tolerance` times the limit.
fn check_brick_count(recipe: &Recipe, brick_count: usize, tolerance: usize) -> Result<()> {
    let limit = get_brick_limit(recipe);
    if brick_count > tolerance * limit {
        return Err(Error::TooLarge(format!(
            "this cave needs about {brick_count} bricks of samples at a `voxel_size` of {} m, and the limit is \
             {limit} with `surface.supersample` at {}; use larger voxels, a smaller `size` or a lower `layout.density`",
            recipe.voxel_size, recipe.surface.supersample
        )));
    }
    Ok(())
}

fn list_anchor_cells(plan: &Plan, grid: &VoxelGrid, final_grid: &VoxelGrid) -> Vec<IVec3> {
    let eroded_stamps = plan.stamps.iter().filter(|stamp| stamp.is_eroded);
    (plan.stations.iter().map(|station| station.position))
        .chain(eroded_stamps.flat_map(|stamp| stamp.list_interior_points(grid.meshed_bounds())))
        .map(|position| (position / final_grid.voxel_size).round().as_ivec3())
        .chain(plan.seams.iter().flat_map(|seam| seams::list_anchor_cells(seam, grid, final_grid)))
        .collect()
}

fn has_cause(process: &Process, carved: &CarvedShapes, sources: &[FlowSource]) -> bool {
    process.carving.is_none() && process.erosion.is_none()
        || !carved.forms[process.id].is_empty()
        || process.erosion.is_some()
            && sources.iter().any(|source| source.frame.weights[get_weight_index(process.id)] > 0.0)
}
