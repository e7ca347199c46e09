//! Registers the assets, the schedule and the renderer's parts.

use std::time::Duration;

use bevy::{
    app::MainScheduleOrder,
    asset::AssetEventSystems,
    ecs::schedule::{ScheduleLabel, SingleThreadedExecutor},
    prelude::*,
    render::{
        RenderApp,
        renderer::{RenderDevice, RenderQueue},
    },
};
use speleo::{Backend, gpu::Gpu};

use crate::{
    cave::CaveState,
    conversion,
    edit::{self, EditCave},
    generation::{self, DeviceSource, ReleasedStreams},
    material,
    recipe::{CaveRecipe, RecipeLoader},
    spawning::{self, CaveEntities, FrameBudget},
    surface,
};

/// Generates a cave for each entity with a [`Cave`](crate::Cave). Add it after `DefaultPlugins`.
///
/// An app with no renderer needs only `MinimalPlugins`, `TransformPlugin` and `AssetPlugin`.
#[derive(Clone, Debug)]
pub struct SpeleoPlugin {
    /// Generates on a separate device or on the CPU. The default, `None`, uses the renderer's device, or
    /// [`Backend::Auto`] in an app with no renderer.
    pub backend: Option<Backend>,
    /// The main-thread time after which a frame spawns no more chunks. The default is 1 ms.
    pub frame_budget: Duration,
}

impl Default for SpeleoPlugin {
    fn default() -> Self {
        Self { backend: None, frame_budget: Duration::from_millis(1) }
    }
}

/// The schedule that applies edits and spawns entities. It runs after `PreUpdate`. New recipes start in `PostUpdate`.
#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
pub struct SpeleoUpdate;

impl Plugin for SpeleoPlugin {
    fn build(&self, app: &mut App) {
        let mut schedule = Schedule::new(SpeleoUpdate);
        schedule.set_executor(SingleThreadedExecutor::new());
        schedule.add_systems(
            (
                generation::report_load_failures,
                generation::update_streams,
                edit::apply_edits,
                conversion::convert_events,
                spawning::apply_updates,
            )
                .chain(),
        );
        // Anywhere else, an asset can be newer than its events, and would then be applied twice.
        let recipe_systems = (generation::apply_recipes, generation::update_streams)
            .chain()
            .after(AssetEventSystems)
            .after(TransformSystems::Propagate);
        app.add_schedule(schedule)
            .add_systems(PostUpdate, recipe_systems)
            .init_asset::<CaveRecipe>()
            .register_asset_loader(RecipeLoader)
            .add_message::<EditCave>()
            .init_resource::<ReleasedStreams>()
            .insert_resource(FrameBudget(self.frame_budget))
            .add_observer(generation::release_cave)
            .register_required_components::<CaveState, CaveEntities>();
        app.world_mut().resource_mut::<MainScheduleOrder>().insert_after(PreUpdate, SpeleoUpdate);
        if app.get_sub_app(RenderApp).is_some() {
            app.add_plugins(material::register_material);
        }
    }

    fn finish(&self, app: &mut App) {
        let world = app.world();
        let renderer = world.get_resource::<RenderDevice>().zip(world.get_resource::<RenderQueue>());
        let source = match (self.backend, renderer) {
            (None, Some((device, queue))) => {
                let gpu = Gpu::borrow(device.wgpu_device(), queue);
                surface::pause_during_surface_configuration(app.sub_app_mut(RenderApp), gpu.clone());
                DeviceSource::Renderer(gpu)
            }
            (backend, _) => DeviceSource::Separate(backend.unwrap_or_default()),
        };
        app.insert_resource(source);
    }
}
