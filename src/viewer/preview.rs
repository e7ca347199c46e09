//! The low-resolution cave that is displayed while a slow one generates.

use std::sync::Arc;

use crate::{
    Blueprint, Recipe, Result,
    blueprint::Coverage,
    field::VoxelGrid,
    plan::{keep_out::MAX_KEEP_OUT_VOXEL_SIZE, seams::create_region_recipe},
};

/// Ratio of the preview's voxel size to the recipe's.
const VOXEL_SIZE_FACTOR: f32 = 2.5;
/// In metres. A smaller preview voxel is raised to this size.
const MIN_VOXEL_SIZE: f32 = 0.3;
/// In metres. A recipe whose preview would need a larger voxel has no preview.
const MAX_VOXEL_SIZE: f32 = 0.7;

/// `recipe` with larger voxels and no supersampling, or `None` if it is coarse already.
pub(super) fn create_preview_recipe(recipe: &Recipe) -> Option<Recipe> {
    let mut preview_recipe = recipe.clone();
    preview_recipe.voxel_size = (recipe.voxel_size * VOXEL_SIZE_FACTOR).max(MIN_VOXEL_SIZE);
    if !recipe.pins.keep_out.is_empty() || recipe.terrain.is_enabled() {
        preview_recipe.voxel_size = preview_recipe.voxel_size.min(MAX_KEEP_OUT_VOXEL_SIZE);
    }
    preview_recipe.surface.supersample = 1;
    (preview_recipe.voxel_size <= MAX_VOXEL_SIZE && preview_recipe.voxel_size > recipe.voxel_size)
        .then_some(preview_recipe)
}

/// The preview blueprint for one region of an endless cave.
///
/// Region seams are aligned to the voxel grid, so planning `preview_recipe` would give a different layout, or fail.
/// This reuses the plan of `full_blueprint` instead, in an open box with no seams.
pub(super) fn create_endless_preview(
    full_blueprint: &Blueprint,
    preview_recipe: &Recipe,
) -> Result<Blueprint> {
    let recipe = full_blueprint.recipe();
    let mut plan = full_blueprint.plan().clone();
    let region_seed = create_region_recipe(recipe, &std::mem::take(&mut plan.seams)).seed;
    plan.nearby_seams.clear();
    let voxel_size = preview_recipe.voxel_size;
    let origin = (recipe.region_offset(recipe.region.into()) / f64::from(voxel_size)).round().as_ivec3();
    let grid = VoxelGrid { origin, ..VoxelGrid::from_size(recipe.region_size(), voxel_size) };
    let region_recipe = Recipe { seed: region_seed, ..preview_recipe.clone() };
    let blueprint = Blueprint::from_plan(&region_recipe, Arc::new(plan), grid, Coverage::NearWalls)?;
    Ok(blueprint.with_recipe(Recipe { seed: recipe.seed, ..region_recipe }))
}
