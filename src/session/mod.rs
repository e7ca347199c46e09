//! The generation path of [`Generator`](crate::Generator), [`Live`](crate::live::Live) and the viewer.
//!
//! A [`GenerationSession`] prepares each blueprint incrementally from the last one, runs it, and repeats that for
//! each round of repair. Its executor decides where the passes run and how they are submitted.

mod blocking;
mod cpu;
mod executor;
mod incremental;
#[cfg(test)]
mod tests;

pub(crate) use blocking::{BlockingExecutor, ComputeBackend};
pub(crate) use cpu::{generate_on_cpu, remesh_on_cpu};
use executor::Executor;
pub(crate) use incremental::IncrementalExecutor;

use crate::{Blueprint, Cave, Error, Recipe, Result, recipe::InputFiles};

/// A sequence of generations that share an executor and reuse each other's preparation.
///
/// A failed or superseded generation leaves the session usable, with the last blueprint that was prepared.
#[derive(Debug)]
pub(crate) struct GenerationSession<E> {
    pub executor: E,
    /// The source of the files that the next recipe names.
    pub input_files: InputFiles,
    /// The base of the next preparation. Repair rounds do not replace it, since each recipe starts unrepaired.
    last_blueprint: Option<Blueprint>,
    /// Whether `last_blueprint` came from [`Self::set_blueprint`], and no generation has completed since.
    is_blueprint_unused: bool,
}

impl<E> GenerationSession<E> {
    pub fn new(executor: E) -> Self {
        Self {
            executor,
            input_files: InputFiles::default(),
            last_blueprint: None,
            is_blueprint_unused: false,
        }
    }

    /// Makes a blueprint that was prepared elsewhere the base of the next preparation.
    pub fn set_blueprint(&mut self, blueprint: Blueprint) {
        self.last_blueprint = Some(blueprint);
        self.is_blueprint_unused = true;
    }

    /// Prepares `recipe` with its edits applied, for a cave that is displayed whether or not it is repaired.
    #[cfg(any(test, feature = "viewer"))]
    pub fn prepare_unrepaired(&mut self, recipe: &Recipe) -> Result<Blueprint> {
        profiling::scope!("prepare blueprint");
        let blueprint = match &self.last_blueprint {
            // A revision would reset the preparation time, which has not been reported yet.
            Some(last) if self.is_blueprint_unused && last.recipe() == recipe => return Ok(last.clone()),
            Some(last) => last.revised(recipe)?,
            None => Blueprint::new(recipe)?,
        };
        Ok(self.store_prepared(blueprint))
    }

    /// The blueprint to run next for a cave that is repaired: `pending_repair`, or else the first round of `recipe`.
    pub fn prepare_next(&mut self, recipe: &Recipe, pending_repair: Option<Blueprint>) -> Result<Blueprint> {
        if let Some(blueprint) = pending_repair {
            return Ok(blueprint);
        }
        profiling::scope!("prepare blueprint");
        let blueprint = Blueprint::for_repair(recipe, &self.input_files, self.last_blueprint.as_ref())?;
        Ok(self.store_prepared(blueprint))
    }

    fn store_prepared(&mut self, blueprint: Blueprint) -> Blueprint {
        log::debug!("prepared seed {} in {:.1?}", blueprint.recipe().seed, blueprint.elapsed);
        self.is_blueprint_unused = false;
        self.last_blueprint.insert(blueprint).clone()
    }
}

impl<E: Executor> GenerationSession<E> {
    /// Prepares, builds and repairs the cave of `recipe`.
    pub fn generate(&mut self, recipe: &Recipe) -> Result<Cave> {
        let blueprint = self.prepare_next(recipe, None)?;
        let cave = self.build(blueprint)?;
        self.repair(cave)
    }

    /// Builds one cave for each round of repair that `cave` needs, and returns the last.
    pub fn repair(&mut self, mut cave: Cave) -> Result<Cave> {
        profiling::scope!("repair");
        loop {
            // The check needs the collider and the floor, and the water is built on the cores that they leave idle.
            if cave.recipe().is_playable() {
                cave.post_process()?;
            }
            match cave.mended()? {
                Some(blueprint) => cave = self.build(blueprint)?,
                None => return Ok(cave),
            }
        }
    }

    /// Runs the passes of `blueprint` to completion, with no repair.
    pub fn build(&mut self, blueprint: Blueprint) -> Result<Cave> {
        self.build_unless_superseded(blueprint, &mut || false)?
            .ok_or_else(|| Error::internal("the executor stopped a generation that was not superseded"))
    }

    /// [`Self::build`], or `None` if the executor stopped because `is_superseded` returned true.
    pub fn build_unless_superseded(
        &mut self,
        blueprint: Blueprint,
        is_superseded: &mut dyn FnMut() -> bool,
    ) -> Result<Option<Cave>> {
        profiling::scope!("build cave");
        let Some(mut cave) = self.executor.execute(blueprint, is_superseded)? else {
            log::debug!("stopped a superseded generation");
            return Ok(None);
        };
        // The mesher's count includes the triangles that stitching the collars removes.
        if cave.plan().ground().is_some() {
            cave.report.triangles = cave.get_rock_chunks()?.count_triangles();
        }
        log::debug!("built {} triangles: {:.1?}", cave.report.triangles, cave.report.timings_ms);
        self.is_blueprint_unused = false;
        Ok(Some(cave))
    }
}
