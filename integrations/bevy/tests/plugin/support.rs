//! A test app that records the plugin's events and Bevy's log.

use std::{
    fmt,
    sync::{Mutex, MutexGuard, Once, PoisonError},
    time::Duration,
};

use avian3d::prelude::*;
use bevy::{
    app::PluginGroupBuilder,
    ecs::{query::QueryFilter, system::RunSystemOnce},
    log::{
        Level, LogPlugin,
        tracing::{self, field::Field},
        tracing_subscriber::{Layer, layer::Context},
    },
    mesh::MeshPlugin,
    prelude::*,
    time::TimeUpdateStrategy,
};
use bevy_speleo::{
    Cave, CaveChunk, CaveEdited, CaveFailed, CaveHit, CaveQuery, CaveReady, CaveRecipe, CaveState, EditCave,
    RegionReady, RockDetached, SpeleoPlugin,
    player::PlayerPlugin,
    speleo::{
        Backend, Recipe,
        live::{CaveStream, ChunkData, ChunkKey, StreamRegion},
    },
};
use tempfile::TempDir;

use crate::offscreen::{create_offscreen_plugins, update_until};

pub const TIME_STEP: Duration = Duration::from_millis(33);
/// A playable cave with every process.
pub const GAME_RECIPE: &str = "preset = 'game'\nsize = [32, 16, 32]\nvoxel_size = 0.5\n";
pub const PLAIN_RECIPE: &str = "preset = 'plain'\nsize = [24, 14, 24]\nvoxel_size = 0.5\n";

static LOGGED_ERRORS: Mutex<Vec<String>> = Mutex::new(Vec::new());

struct ErrorRecorder;

impl<S: tracing::Subscriber> Layer<S> for ErrorRecorder {
    fn on_event(&self, event: &tracing::Event<'_>, _context: Context<'_, S>) {
        if *event.metadata().level() == Level::ERROR {
            let mut text = String::new();
            event.record(&mut |_: &Field, value: &dyn fmt::Debug| text += &format!("{value:?}"));
            LOGGED_ERRORS.lock().unwrap().push(text);
        }
    }
}

pub fn take_logged_errors() -> Vec<String> {
    std::mem::take(&mut LOGGED_ERRORS.lock().unwrap())
}

/// The log and the thread list belong to the process, so one test runs at a time.
pub fn lock_process() -> MutexGuard<'static, ()> {
    static LOCK: Mutex<()> = Mutex::new(());
    static LOG_SETUP: Once = Once::new();
    LOG_SETUP.call_once(|| {
        let log =
            LogPlugin { level: Level::WARN, custom_layer: |_| Some(Box::new(ErrorRecorder)), ..default() };
        App::new().add_plugins(log);
    });
    let guard = LOCK.lock().unwrap_or_else(PoisonError::into_inner);
    take_logged_errors();
    guard
}

#[derive(Resource, Default)]
pub struct EventLog {
    pub ready: Vec<CaveReady>,
    pub ready_regions: Vec<RegionReady>,
    pub edits: Vec<CaveEdited>,
    pub detachments: Vec<RockDetached>,
    pub failures: Vec<CaveFailed>,
}

#[derive(Deref, DerefMut)]
pub struct TestApp {
    #[deref]
    pub app: App,
    pub asset_directory: TempDir,
    _process_lock: MutexGuard<'static, ()>,
}

impl TestApp {
    /// A server with physics and no renderer.
    pub fn new_headless(backend: Option<Backend>) -> Self {
        Self::new(backend, |app, assets| {
            app.add_plugins((
                MinimalPlugins,
                TransformPlugin,
                assets,
                MeshPlugin,
                PhysicsPlugins::default(),
                PlayerPlugin,
            ));
        })
    }

    pub fn new_offscreen() -> Self {
        Self::new(None, |app, assets| _ = app.add_plugins(create_renderer_plugins(assets)))
    }

    pub fn new(backend: Option<Backend>, add_plugins: impl FnOnce(&mut App, AssetPlugin)) -> Self {
        let process_lock = lock_process();
        let asset_directory = TempDir::new().unwrap();
        let file_path = asset_directory.path().to_str().unwrap().into();
        let mut app = App::new();
        add_plugins(&mut app, AssetPlugin { file_path, watch_for_changes_override: Some(true), ..default() });
        app.add_plugins(SpeleoPlugin { backend, ..default() })
            .insert_resource(TimeUpdateStrategy::ManualDuration(TIME_STEP))
            .insert_resource(Time::<Fixed>::from_duration(TIME_STEP))
            .init_resource::<EventLog>();
        record_events(&mut app, |log| &mut log.ready);
        record_events(&mut app, |log| &mut log.ready_regions);
        record_events(&mut app, |log| &mut log.edits);
        record_events(&mut app, |log| &mut log.detachments);
        record_events(&mut app, |log| &mut log.failures);
        app.finish();
        app.cleanup();
        Self { app, asset_directory, _process_lock: process_lock }
    }

    pub fn events(&self) -> &EventLog {
        self.world().resource()
    }

    /// Renames the file into position, so that the watcher never reads half of it.
    pub fn write_asset(&self, path: &str, contents: impl AsRef<[u8]>) {
        let path = self.asset_directory.path().join(path);
        let temporary_path = path.with_extension("tmp");
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&temporary_path, contents).unwrap();
        std::fs::rename(temporary_path, path).unwrap();
    }

    pub fn load_cave(&mut self, path: &'static str) -> Entity {
        let recipe = self.world().load_asset(path);
        self.world_mut().spawn(Cave(recipe)).id()
    }

    pub fn spawn_cave(&mut self, recipe: Recipe, components: impl Bundle) -> Entity {
        let recipe = self.world_mut().add_asset(CaveRecipe::from(recipe));
        self.world_mut().spawn((Cave(recipe), components)).id()
    }

    pub fn modify_recipe(&mut self, cave: Entity, modify: impl FnOnce(&mut Recipe)) {
        let id = self.world().get::<Cave>(cave).unwrap().0.id();
        modify(&mut self.world_mut().resource_mut::<Assets<CaveRecipe>>().get_mut(id).unwrap().recipe);
        self.update();
    }

    /// It panics if the first cave fails meanwhile. The last update lets physics see the last chunks.
    #[track_caller]
    pub fn wait_until_idle(&mut self) {
        let has_failed = !self.events().failures.is_empty();
        update_until(self, |app| {
            let events = app.world().resource::<EventLog>();
            assert!(
                events.failures.is_empty() || !events.ready.is_empty() || has_failed,
                "{:?}",
                events.failures
            );
            app.world_mut().query::<&CaveState>().iter(app.world()).all(CaveState::is_idle)
        });
        self.update();
    }

    #[track_caller]
    pub fn wait_for_events(&mut self, condition: impl Fn(&EventLog) -> bool) {
        update_until(self, |app| condition(app.world().resource()));
    }

    #[track_caller]
    pub fn apply_edit(&mut self, edit: EditCave) {
        self.world_mut().write_message(edit);
        self.wait_until_idle();
    }

    pub fn get_stream(&self, cave: Entity) -> &CaveStream {
        self.world().get::<CaveState>(cave).unwrap().stream().unwrap()
    }

    pub fn get_region(&self, cave: Entity, coordinate: IVec3) -> StreamRegion {
        self.get_stream(cave).region(coordinate.to_array().into()).unwrap().clone()
    }

    pub fn count_entities<F: QueryFilter>(&mut self) -> usize {
        self.world_mut().query_filtered::<(), F>().iter(self.world()).count()
    }

    /// The chunks among the descendants of `cave`, in a fixed order.
    pub fn list_chunks(&mut self, cave: Entity) -> Vec<(ChunkKey, ChunkData)> {
        let list = move |children: Query<&Children>, chunks: Query<&CaveChunk>| -> Vec<_> {
            let chunks = children.iter_descendants(cave).filter_map(|entity| chunks.get(entity).ok());
            chunks.map(|chunk| (chunk.key, chunk.data.clone())).collect()
        };
        let mut chunks = self.world_mut().run_system_once(list).unwrap();
        chunks.sort_by_key(|(key, _)| (key.region.to_array(), key.layer, key.chunk.to_array()));
        chunks
    }

    pub fn cast_ray(&mut self, ray: Ray3d) -> Option<CaveHit> {
        self.world_mut().run_system_once(move |caves: CaveQuery| caves.cast_ray(ray, 100.0)).unwrap()
    }

    /// The distance to the nearest avian3d collider.
    pub fn cast_physics_ray(&mut self, ray: Ray3d) -> Option<f32> {
        let cast =
            move |query: SpatialQuery| query.cast_ray(ray.origin, ray.direction, 100.0, true, &default());
        self.world_mut().run_system_once(cast).unwrap().map(|hit| hit.distance)
    }
}

pub fn create_renderer_plugins(assets: AssetPlugin) -> PluginGroupBuilder {
    create_offscreen_plugins().set(assets).disable::<LogPlugin>()
}

fn record_events<E: Event + Clone>(app: &mut App, get_list: fn(&mut EventLog) -> &mut Vec<E>) {
    app.add_observer(move |event: On<E>, mut log: ResMut<EventLog>| {
        get_list(&mut log).push(event.event().clone())
    });
}

pub fn parse_recipe(text: &str) -> Recipe {
    Recipe::from_toml(text).unwrap()
}

pub fn to_bevy_vector(vector: bevy_speleo::speleo::glam::Vec3) -> Vec3 {
    vector.to_array().into()
}

/// A translation, a rotation and a scale, which expose any confusion of world space with the cave's.
pub fn create_oblique_transform() -> Transform {
    let rotation = Quat::from_euler(EulerRot::YXZ, 1.0, 0.2, 0.0);
    Transform { translation: Vec3::new(100.0, -20.0, 50.0), rotation, scale: Vec3::splat(2.0) }
}
