//! A model of an engine plugin, which checks the order of a stream's events while it applies them.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use speleo::{
    Backend, Error, Marker, Mesh, Preset, Recipe,
    glam::{DVec3, IVec3},
    live::{CaveStream, ChunkData, ChunkKey, Debris, Layer, StreamEvent, StreamSettings},
    material::MaterialData,
    play::Fault,
    recipe::InputFiles,
};

use super::support::{GPU, TIMEOUT};

pub const BACKENDS: [Backend; 2] = [Backend::Cpu, Backend::Gpu];

/// Every process enabled, at a low resolution, with no repair.
pub fn create_coarse_recipe(seed: u32) -> Recipe {
    let mut recipe = Recipe::preset(Preset::Game);
    recipe.seed = seed;
    recipe.size = [36.0, 16.0, 24.0];
    recipe.voxel_size = 0.5;
    recipe.playable = false;
    recipe
}

pub struct Engine {
    pub stream: CaveStream,
    pub chunks: HashMap<ChunkKey, ChunkData>,
    pub offsets: HashMap<IVec3, DVec3>,
    pub markers: HashMap<IVec3, Arc<[Marker]>>,
    pub faults: Vec<Fault>,
}

/// What happened until a stream became idle.
#[derive(Debug, Default)]
pub struct Changes {
    pub chunks: Vec<ChunkKey>,
    pub ready_regions: Vec<IVec3>,
    pub debris: Vec<Debris>,
    pub materials: Vec<Arc<MaterialData>>,
    pub errors: Vec<Error>,
}

impl Engine {
    /// `Backend::Gpu` borrows the tests' device. The stream has full detail, and loads only the region of its focus.
    pub fn new(backend: Backend, recipe: Recipe) -> Self {
        let mut stream = match backend {
            Backend::Gpu => CaveStream::with_gpu(&GPU, recipe, InputFiles::default()),
            _ => CaveStream::new(backend, recipe, InputFiles::default()),
        }
        .unwrap();
        let mut settings = StreamSettings::default();
        (settings.budget, settings.reach, settings.lod_distance) =
            (Duration::from_secs(1), 0.0, f32::INFINITY);
        stream.set_settings(settings);
        Self {
            stream,
            chunks: HashMap::new(),
            offsets: HashMap::new(),
            markers: HashMap::new(),
            faults: Vec::new(),
        }
    }

    pub fn change_settings(&mut self, change: impl FnOnce(&mut StreamSettings)) {
        let mut settings = self.stream.settings();
        change(&mut settings);
        self.stream.set_settings(settings);
    }

    /// [`Self::collect_changes`], with no failure.
    #[track_caller]
    pub fn run_until_idle(&mut self) -> Changes {
        let changes = self.collect_changes();
        assert!(changes.errors.is_empty(), "{:?}", changes.errors);
        changes
    }

    pub fn collect_changes(&mut self) -> Changes {
        let start_time = Instant::now();
        let mut changes = Changes::default();
        while self.stream.is_busy() {
            // The other events stay queued for the next frame.
            for event in Vec::from_iter(self.stream.poll().take(7)) {
                self.apply_event(event, &mut changes);
            }
            std::thread::sleep(Duration::from_millis(2));
            assert!(start_time.elapsed() < TIMEOUT, "still busy after {TIMEOUT:?}");
        }
        changes
    }

    fn apply_event(&mut self, event: StreamEvent, changes: &mut Changes) {
        if let StreamEvent::ChunkAdded(key, _)
        | StreamEvent::ChunkChanged(key, _)
        | StreamEvent::ChunkRemoved(key) = event
        {
            assert!(self.offsets.contains_key(&key.region), "{key:?}");
            changes.chunks.push(key);
        }
        match event {
            StreamEvent::RegionAdded { region, offset } => {
                assert!(self.offsets.insert(region, offset).is_none())
            }
            StreamEvent::RegionChanged { region, offset } => {
                assert!(self.offsets.insert(region, offset).is_some())
            }
            StreamEvent::RegionReady { region, markers } => {
                self.markers.insert(region, markers);
                changes.ready_regions.push(region);
            }
            StreamEvent::RegionRemoved(region) => {
                assert!(
                    self.offsets.remove(&region).is_some()
                        && self.chunks.keys().all(|key| key.region != region)
                );
            }
            StreamEvent::ChunkAdded(key, data) => assert!(self.chunks.insert(key, data).is_none()),
            StreamEvent::ChunkChanged(key, data) => assert!(self.chunks.insert(key, data).is_some()),
            StreamEvent::ChunkRemoved(key) => assert!(self.chunks.remove(&key).is_some()),
            StreamEvent::FaultsChanged { faults, .. } => self.faults = faults,
            StreamEvent::RockDetached { debris, .. } => changes.debris.push(debris),
            StreamEvent::MaterialChanged { material, .. } => changes.materials.push(material),
            StreamEvent::Failed(error) => changes.errors.push(error),
            _ => {}
        }
    }

    /// The meshes of `layer` in all regions, by chunk.
    pub fn get_meshes(&self, layer: Layer) -> HashMap<IVec3, Arc<Mesh>> {
        let meshes = self.chunks.iter().filter_map(|(key, data)| match data {
            ChunkData::Mesh(mesh) if key.layer == layer => Some((key.chunk, mesh.clone())),
            _ => None,
        });
        meshes.collect()
    }

    /// The rock of the only region, after checking that the engine has the same chunks as its snapshot.
    pub fn get_rock(&self) -> Mesh {
        let [region] = Vec::from_iter(self.stream.regions())[..] else { panic!("expected 1 region") };
        let expected = region.snapshot.chunks().map(|(chunk, mesh)| (chunk, Arc::new(mesh.clone())));
        assert!(self.get_meshes(Layer::Rock) == expected.collect());
        region.snapshot.mesh()
    }
}
