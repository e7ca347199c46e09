//! Starts, updates and releases the stream of each cave.

use bevy::{asset::AssetLoadFailedEvent, prelude::*, render::renderer::RenderDevice};
use speleo::{
    Backend,
    gpu::Gpu,
    live::{CaveStream, StreamReleaser},
    recipe::Stage,
};

use crate::{
    cave::{Cave, CaveFocus, CaveSettings, CaveState},
    events::{CaveFailed, report_failure},
    math::to_cave_position,
    recipe::CaveRecipe,
    spawning::CaveEntities,
};

#[derive(Resource)]
pub enum DeviceSource {
    Renderer(Gpu),
    Separate(Backend),
}

#[derive(Resource, Default)]
pub struct ReleasedStreams(StreamReleaser);

/// The asset server has already logged these errors.
pub fn report_load_failures(
    mut commands: Commands,
    mut failures: MessageReader<AssetLoadFailedEvent<CaveRecipe>>,
    caves: Query<(Entity, &Cave)>,
) {
    for failure in failures.read() {
        for (entity, _) in caves.iter().filter(|(_, cave)| cave.0.id() == failure.id) {
            commands.trigger(CaveFailed { entity, message: failure.error.to_string() });
        }
    }
}

pub fn apply_recipes(
    mut commands: Commands,
    mut asset_events: MessageReader<AssetEvent<CaveRecipe>>,
    recipes: Res<Assets<CaveRecipe>>,
    device_source: Res<DeviceSource>,
    mut caves: Query<(Entity, &Cave, &mut CaveState)>,
) {
    let asset_events: Vec<_> = asset_events.read().collect();
    for (entity, cave, mut state) in &mut caves {
        let id = cave.0.id();
        let is_same_asset = state.recipe_id == Some(id);
        let is_outdated = !is_same_asset || asset_events.iter().any(|event| event.is_modified(id));
        if is_outdated && let Some(asset) = recipes.get(id) {
            state.recipe_id = Some(id);
            if let Err(error) = apply_recipe(&mut state, asset, is_same_asset, &device_source) {
                report_failure(&mut commands, entity, error);
            }
        }
    }
}

/// A reload that changes no parameter outside `[appearance]` keeps the edits.
fn apply_recipe(
    state: &mut CaveState,
    asset: &CaveRecipe,
    is_reload: bool,
    device_source: &DeviceSource,
) -> speleo::Result<()> {
    let CaveRecipe { mut recipe, files } = asset.clone();
    if let Some(stream) = &mut state.stream {
        if is_reload && recipe.edits == state.base_edits {
            let current_recipe = stream.recipe();
            recipe.edits.clone_from(&current_recipe.edits);
            if current_recipe.first_change(&recipe).is_some_and(|stage| stage != Stage::Appearance) {
                recipe.edits.clone_from(&state.base_edits);
            }
        }
        stream.set_recipe(recipe, files)?;
    } else {
        state.stream = Some(match device_source {
            DeviceSource::Renderer(gpu) => CaveStream::with_gpu(gpu, recipe, files)?,
            DeviceSource::Separate(backend) => CaveStream::new(*backend, recipe, files)?,
        });
    }
    state.base_edits.clone_from(&asset.recipe.edits);
    Ok(())
}

/// Passes each cave's settings and focus to its stream.
pub fn update_streams(
    mut caves: Query<(&mut CaveState, &CaveSettings, &GlobalTransform, Option<&CaveFocus>)>,
    cameras: Query<(Entity, &Camera), With<Camera3d>>,
    transforms: Query<&GlobalTransform>,
    render_device: Option<Res<RenderDevice>>,
) {
    let camera = cameras.iter().filter(|(_, camera)| camera.is_active).min_by_key(|(_, camera)| camera.order);
    for (mut state, &CaveSettings(mut settings), cave_transform, focus) in &mut caves {
        let Some(stream) = &mut state.stream else { continue };
        if render_device.is_none() {
            settings.material = false;
            settings.lod_distance = f32::INFINITY;
        }
        stream.set_settings(settings);
        let focus_entity = focus.map(|focus| focus.0).or(camera.map(|(entity, _)| entity));
        if let Some(focus_transform) = focus_entity.and_then(|entity| transforms.get(entity).ok()) {
            stream.follow(to_cave_position(cave_transform, focus_transform.translation()));
        }
    }
}

/// Resets the entity, so that a [`Cave`] can be inserted again.
pub fn release_cave(
    removal: On<Remove<Cave>>,
    mut commands: Commands,
    mut caves: Query<(&mut CaveState, &mut CaveEntities)>,
    released_streams: Res<ReleasedStreams>,
) {
    let Ok((mut state, mut entities)) = caves.get_mut(removal.entity) else { return };
    if let Some(stream) = std::mem::take(&mut *state).stream {
        released_streams.0.release(stream);
    }
    std::mem::take(&mut *entities).despawn_regions(&mut commands);
}
