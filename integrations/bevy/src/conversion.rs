//! Takes each stream's events, and builds their meshes, colliders and textures on the async compute pool.

use std::{
    collections::{HashMap, VecDeque},
    sync::Arc,
};

use bevy::{
    prelude::*,
    render::renderer::{RenderDevice, RenderQueue},
    tasks::{AsyncComputeTaskPool, Task, futures::check_ready},
};
use speleo::{
    Marker,
    appearance::PaletteMap,
    glam,
    live::{CaveStream, ChunkData, ChunkKey, Layer, StreamEvent},
};

#[cfg(feature = "avian")]
use crate::physics::Body;
use crate::{
    cave::CaveState,
    material::{MaterialUploader, RockExtension},
    math::ConvertGlam,
    meshes::BoundedMesh,
};

/// An event, with what the main thread needs to apply it.
pub struct Update {
    pub event: StreamEvent,
    pub mesh: Option<BoundedMesh>,
    pub material: Option<RockExtension>,
    #[cfg(feature = "avian")]
    pub body: Option<Body>,
    /// Only for the first `RegionReady` of a recipe.
    pub first_region: Option<FirstRegion>,
}

pub struct FirstRegion {
    pub spawn_marker: Option<Marker>,
}

impl From<StreamEvent> for Update {
    fn from(event: StreamEvent) -> Self {
        Self {
            event,
            mesh: None,
            material: None,
            #[cfg(feature = "avian")]
            body: None,
            first_region: None,
        }
    }
}

/// The updates of one cave, in order. One batch is converted at a time, once the previous one has been applied.
#[derive(Default)]
pub struct UpdateQueue {
    pub converted: VecDeque<Update>,
    /// It has moved into `task` while that runs.
    converter: Converter,
    task: Option<Task<(Converter, VecDeque<Update>)>>,
    ready_recipe_version: Option<u64>,
}

impl UpdateQueue {
    pub fn is_empty(&self) -> bool {
        self.task.is_none() && self.converted.is_empty()
    }

    fn take_update(&mut self, stream: &mut CaveStream) -> Option<Update> {
        let mut update = Update::from(stream.poll().next()?);
        if let StreamEvent::RegionReady { region, .. } = update.event
            && let Some(region) = stream.region(region)
            && self.ready_recipe_version.replace(region.recipe_version) != Some(region.recipe_version)
        {
            update.first_region = Some(FirstRegion { spawn_marker: region.spawn_marker().cloned() });
        }
        Some(update)
    }
}

pub fn convert_events(
    mut caves: Query<&mut CaveState>,
    render_device: Option<Res<RenderDevice>>,
    render_queue: Option<Res<RenderQueue>>,
) {
    for mut state in &mut caves {
        let CaveState { stream: Some(stream), updates: queue, .. } = &mut *state else { continue };
        if let Some(output) = queue.task.as_mut().and_then(check_ready) {
            (queue.converter, queue.converted) = output;
            queue.task = None;
        }
        if !queue.is_empty() {
            // A poll that takes no event still renews the stream's GPU budget.
            _ = stream.poll();
            continue;
        }
        let batch: Vec<_> = std::iter::from_fn(|| queue.take_update(stream)).collect();
        if batch.is_empty() {
            continue;
        }
        let mut converter = std::mem::take(&mut queue.converter);
        let renderer = render_device.as_deref().cloned().zip(render_queue.as_deref().cloned());
        queue.task = Some(AsyncComputeTaskPool::get().spawn(async move {
            let mut converted = VecDeque::new();
            for update in batch {
                converter.convert_update(update, renderer.as_ref(), &mut converted);
            }
            (converter, converted)
        }));
    }
}

#[derive(Default)]
struct Converter {
    uploader: MaterialUploader,
    /// A region with no palette has no material, and so gets no meshes.
    palettes: HashMap<glam::IVec3, PaletteMap>,
    /// Their vertex colours depend on the palette.
    water_chunks: HashMap<ChunkKey, Arc<speleo::Mesh>>,
}

impl Converter {
    fn convert_update(
        &mut self,
        mut update: Update,
        renderer: Option<&(RenderDevice, RenderQueue)>,
        output: &mut VecDeque<Update>,
    ) {
        match &update.event {
            StreamEvent::ChunkAdded(key, ChunkData::Mesh(mesh))
            | StreamEvent::ChunkChanged(key, ChunkData::Mesh(mesh)) => {
                match (key.layer, self.palettes.get(&key.region)) {
                    (Layer::Rock | Layer::Decor, Some(_)) => {
                        update.mesh = Some(BoundedMesh::from_rock(mesh, Vec3::ZERO));
                    }
                    (Layer::Water, Some(palette)) => {
                        update.mesh = Some(BoundedMesh::from_water(mesh, palette));
                        self.water_chunks.insert(*key, mesh.clone());
                    }
                    #[cfg(feature = "avian")]
                    (Layer::Collider, _) => update.body = Body::from_chunk(mesh),
                    _ => {}
                }
            }
            StreamEvent::ChunkRemoved(key) => _ = self.water_chunks.remove(key),
            StreamEvent::RegionRemoved(region) => _ = self.palettes.remove(region),
            StreamEvent::MaterialChanged { region, material } => {
                if let Some((device, queue)) = renderer {
                    update.material = Some(self.uploader.upload_material(material, device, queue));
                    self.set_palette(*region, &material.palette_map, output);
                }
            }
            StreamEvent::RockDetached { region, debris } => {
                let build_mesh = || BoundedMesh::from_rock(&debris.mesh, debris.centre.convert());
                update.mesh = self.palettes.contains_key(region).then(build_mesh);
                #[cfg(feature = "avian")]
                {
                    update.body = Body::from_debris(&debris.mesh);
                }
            }
            _ => {}
        }
        output.push_back(update);
    }

    /// Appends an update for each chunk of water whose colours change.
    fn set_palette(&mut self, region: glam::IVec3, palette: &PaletteMap, output: &mut VecDeque<Update>) {
        if self.palettes.insert(region, palette.clone()).as_ref() == Some(palette) {
            return;
        }
        for (key, mesh) in self.water_chunks.iter().filter(|(key, _)| key.region == region) {
            let update = Update::from(StreamEvent::ChunkChanged(*key, ChunkData::Mesh(mesh.clone())));
            output.push_back(Update { mesh: Some(BoundedMesh::from_water(mesh, palette)), ..update });
        }
    }
}
