//! Preparation: a plan on a sample grid, with every input of the field passes, computed once for both backends.

mod carved;
mod conduits;
mod corridor;
#[cfg(test)]
mod corridor_graph_tests;
mod corridor_index;
mod deposits;
mod edit_batches;
mod edits;
mod flow_sources;
mod ground;
mod inputs;
mod local_strengths;
mod overlaps;
mod passage_culling;
mod patch;
mod schedule;
#[cfg(test)]
mod seam_tests;
mod seams;
mod selection;
mod shape_sampler;
#[cfg(test)]
mod stamp_tests;
mod stamps;
mod strata;
mod survey_limits;
#[cfg(test)]
mod tests;
mod work;

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

pub(crate) use edit_batches::EditBatch;
pub(crate) use edits::{build_operation, check_brick_overlaps, estimate_edit_size};
pub(crate) use ground::GroundInputs;
pub use inputs::MAX_BRICKS;
pub(crate) use inputs::PassInputs;
pub(crate) use patch::RemeshPatch;
pub(crate) use schedule::{MeshPass, Phase, Step};
pub(crate) use shape_sampler::Coverage;
pub(crate) use stamps::StampPass;
pub(crate) use work::BrickTask;

use crate::{
    Error, Plan, Recipe, Result,
    corridor::RepairState,
    field::VoxelGrid,
    plan::seams::create_region_grid,
    recipe::{Boundary, InputFiles, Stage},
};

/// The CPU's part of a generation: a recipe, its plan, and where each process acts.
///
/// It is immutable and cheap to clone, and can be made on any thread. The inputs of the later passes, such as the
/// deposits, are completed on rayon's pool after it is returned, so that the first passes need not wait for them.
#[derive(Clone, Debug)]
pub struct Blueprint {
    pub(crate) recipe: Arc<Recipe>,
    pub(crate) plan: Arc<Plan>,
    /// The recipe that `plan` was made from.
    layout_recipe: Arc<Recipe>,
    pub(crate) input_files: InputFiles,
    pub(crate) inputs: Arc<PassInputs>,
    /// The time taken by the call that returned this blueprint.
    pub(crate) elapsed: Duration,
}

impl Blueprint {
    /// Validates a recipe, lays its cave out and prepares the passes. A cave that is too large is refused here.
    pub fn new(recipe: &Recipe) -> Result<Self> {
        Self::with_input_files(recipe, &InputFiles::default())
    }

    /// [`Self::new`], with the files that the recipe names from `files`. Its revisions, pictures and exports use them too.
    pub fn with_input_files(recipe: &Recipe, files: &InputFiles) -> Result<Self> {
        Self::with_initial_repair_state(recipe, files, RepairState::default())
    }

    /// The first blueprint of a cave that will be [repaired](crate::Cave::mended). It reuses what it can of `previous`.
    pub(crate) fn for_repair(recipe: &Recipe, files: &InputFiles, previous: Option<&Self>) -> Result<Self> {
        let repair_state = RepairState::for_recipe(recipe);
        match previous {
            Some(previous) => previous.revise(recipe, files, repair_state),
            None => Self::with_initial_repair_state(recipe, files, repair_state),
        }
    }

    fn with_initial_repair_state(
        recipe: &Recipe,
        files: &InputFiles,
        repair_state: RepairState,
    ) -> Result<Self> {
        let start_time = Instant::now();
        let blueprint = Plan::with_input_files(recipe, files).and_then(|plan| {
            let grid = create_grid(recipe, &plan);
            Self::prepare(recipe, Arc::new(plan), grid, Coverage::NearWalls, repair_state)
        });
        let blueprint =
            blueprint.map_err(|error| survey_limits::add_prefix_suggestions(recipe, files, error))?;
        Ok(Self { input_files: files.clone(), ..blueprint }.timed_from(start_time))
    }

    /// The same result as [`Self::new`], reusing every part of this blueprint that the change does not affect.
    pub fn revised(&self, recipe: &Recipe) -> Result<Self> {
        self.revise(recipe, &self.input_files, RepairState::default())
    }

    fn revise(&self, recipe: &Recipe, files: &InputFiles, repair_state: RepairState) -> Result<Self> {
        let start_time = Instant::now();
        recipe.validate()?;
        let blueprint =
            if self.needs_new_layout(recipe) || !self.input_files.has_same_layout_files(files, recipe) {
                Self::with_initial_repair_state(recipe, files, repair_state)
            } else if self.needs_new_inputs(recipe) || self.inputs.repair_state != repair_state {
                self.prepare_again(recipe, repair_state)
            } else {
                Ok(self.with_recipe(recipe.clone()).timed_from(start_time))
            };
        Ok(Self { input_files: files.clone(), ..blueprint? })
    }

    fn needs_new_layout(&self, recipe: &Recipe) -> bool {
        // An entrance leads out of a fitted box only if the box is open.
        let changes_entrances =
            self.plan.fitted_size.is_some() && self.layout_recipe.boundary != recipe.boundary;
        // The grid of an endless cave positions its seams, and the walker's slope limit sets their gradient.
        let grids = [&self.layout_recipe, recipe].map(|recipe| create_grid(recipe, &self.plan));
        let changes_slope = self.layout_recipe.walker.slope != recipe.walker.slope;
        let moves_seams = (grids[0] != grids[1] || changes_slope) && grids.iter().any(|grid| grid.halo > 0);
        // It also sets the gradient of a doline.
        let moves_mouths = changes_slope && self.plan.ground().is_some();
        changes_entrances
            || moves_seams
            || moves_mouths
            || self.layout_recipe.first_change(recipe) == Some(Stage::Network)
    }

    fn needs_new_inputs(&self, recipe: &Recipe) -> bool {
        self.recipe.first_change(recipe).is_some_and(|stage| stage <= Stage::Sites)
            || local_strengths::is_affected_by_change(&self.recipe, recipe)
            || corridor::is_moved_by_change(&self.recipe, recipe)
            || self.inputs.edit_count != self.inputs.repair_state.select_edits(&self.recipe).len()
    }

    /// This plan, unchanged, under another recipe: with more rock around it, for example.
    pub fn keeping_plan(&self, recipe: &Recipe) -> Result<Self> {
        recipe.validate()?;
        self.prepare_again(recipe, RepairState::default())
    }

    /// The same cave in another round of repair.
    pub(crate) fn with_repair_state(&self, repair_state: RepairState) -> Result<Self> {
        self.prepare_on_grid(&self.recipe, self.inputs.bricks.grid, repair_state)
    }

    /// This blueprint's pass inputs under `recipe`, without preparing anything again.
    pub(crate) fn with_recipe(&self, recipe: Recipe) -> Self {
        Self { recipe: Arc::new(recipe), ..self.clone() }
    }

    /// The recipe.
    pub fn recipe(&self) -> &Recipe {
        &self.recipe
    }

    /// The layout.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// Blocks until the background part of the preparation is complete. Nothing requires this call: a pass waits for
    /// its own inputs.
    pub fn wait_until_prepared(&self) {
        let inputs = &self.inputs;
        _ = (&*inputs.bricks.topology, &*inputs.final_bricks.topology, &*inputs.deposits);
    }

    /// Prepares `plan` on any grid, with no repair.
    #[cfg(any(test, feature = "viewer"))]
    pub(crate) fn from_plan(
        recipe: &Recipe,
        plan: Arc<Plan>,
        grid: VoxelGrid,
        coverage: Coverage,
    ) -> Result<Self> {
        Self::prepare(recipe, plan, grid, coverage, RepairState::default())
    }

    /// Prepares this plan on the grid of `recipe`, which must be able to contain it.
    fn prepare_again(&self, recipe: &Recipe, repair_state: RepairState) -> Result<Self> {
        let size = self.plan.size(recipe);
        let layout_size = self.plan.size(&self.layout_recipe);
        if size.cmplt(layout_size).any() || recipe.boundary == Boundary::Open && size != layout_size {
            let allowed = format!("at least the plan's {layout_size}, and with an open boundary no more");
            return Err(Error::invalid_value("size", size, allowed));
        }
        let grid = create_grid(recipe, &self.plan);
        if (grid.halo > 0 || !self.plan.seams.is_empty()) && grid != self.inputs.bricks.grid {
            let allowed = "the plan's own, with its `size`, `voxel_size`, `region` and `retreat.iterations`, if either is endless";
            return Err(Error::invalid_value("boundary", recipe.boundary.name(), allowed));
        }
        self.prepare_on_grid(recipe, grid, repair_state)
    }

    fn prepare_on_grid(&self, recipe: &Recipe, grid: VoxelGrid, repair_state: RepairState) -> Result<Self> {
        let start_time = Instant::now();
        let blueprint = Self::prepare(recipe, self.plan.clone(), grid, Coverage::NearWalls, repair_state)?;
        Ok(Self {
            layout_recipe: self.layout_recipe.clone(),
            input_files: self.input_files.clone(),
            ..blueprint
        }
        .timed_from(start_time))
    }

    fn prepare(
        recipe: &Recipe,
        plan: Arc<Plan>,
        grid: VoxelGrid,
        coverage: Coverage,
        repair_state: RepairState,
    ) -> Result<Self> {
        let inputs = Arc::new(PassInputs::new(recipe, &plan, grid, coverage, repair_state)?);
        log::debug!("prepared {} shapes and {} bricks", inputs.shapes.len(), inputs.bricks.len());
        let recipe = Arc::new(recipe.clone());
        Ok(Self {
            layout_recipe: recipe.clone(),
            recipe,
            plan,
            input_files: InputFiles::default(),
            inputs,
            elapsed: Duration::ZERO,
        })
    }

    fn timed_from(self, start_time: Instant) -> Self {
        Self { elapsed: start_time.elapsed(), ..self }
    }
}

fn create_grid(recipe: &Recipe, plan: &Plan) -> VoxelGrid {
    match recipe.boundary {
        Boundary::Endless => create_region_grid(recipe),
        _ => VoxelGrid::from_size(plan.size(recipe), recipe.voxel_size),
    }
}
