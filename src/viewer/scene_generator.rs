//! Generates the scene of a request at one level of detail.

use super::messages::{GenerationRequest, SceneUpdate};
use crate::{
    Blueprint, Field, Recipe, Result,
    gpu::Gpu,
    recipe::Stage,
    render::Scene,
    session::{GenerationSession, IncrementalExecutor},
};

/// The preview and the full detail each have one, so that neither overwrites the other's checkpoints.
pub(super) struct SceneGenerator {
    gpu: Gpu,
    pub session: GenerationSession<IncrementalExecutor>,
    /// The recipe of the last scene that was completed.
    last_recipe: Option<Recipe>,
}

impl SceneGenerator {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            gpu: gpu.clone(),
            session: GenerationSession::new(IncrementalExecutor::new(gpu)),
            last_recipe: None,
        }
    }

    /// The scene of `blueprint` with the data that `request` needs, or `None` if `is_superseded` returns true
    /// between two passes. Only a request that needs the walkable floor is repaired.
    pub fn generate_scene(
        &mut self,
        blueprint: Blueprint,
        request: &GenerationRequest,
        is_superseded: &mut dyn FnMut() -> bool,
    ) -> Result<Option<SceneUpdate>> {
        profiling::scope!("generate scene");
        let Some(mut cave) = self.session.build_unless_superseded(blueprint.clone(), is_superseded)? else {
            return Ok(None);
        };
        if request.needs_walk {
            cave = self.session.repair(cave)?;
            cave.walk()?;
        }
        let mut scene = Scene::on(&self.gpu, &cave)?;
        if request.needs_field {
            scene = scene.with_field(self.read_field()?);
        }
        if let Some(process_name) = request.effect {
            let baseline = blueprint.revised(&Scene::recipe_without(cave.recipe(), process_name)?)?;
            if self.session.build_unless_superseded(baseline, is_superseded)?.is_none() {
                return Ok(None);
            }
            scene = scene.with_effect(&self.read_field()?)?;
        }
        let last_recipe = self.last_recipe.replace(cave.recipe().clone());
        let has_new_layout =
            last_recipe.is_none_or(|last| last.first_change(cave.recipe()) == Some(Stage::Network));
        if has_new_layout {
            scene.prepare_occupancy_grids()?;
        }
        Ok(Some(SceneUpdate { has_new_layout, ..SceneUpdate::new(scene) }))
    }

    fn read_field(&mut self) -> Result<Field> {
        self.session.executor.get_or_compile_pipeline()?.field()
    }
}
