//! What an engine has been given of one region, and the events that turn it into something else.

use std::sync::Arc;

use glam::IVec3;
use rustc_hash::FxHashMap;

use super::{
    detail::{DetailLevels, Viewpoint},
    event::{ChunkData, ChunkKey, Layer, StreamEvent},
};
use crate::{
    Cave, ChunkedMesh, Result,
    play::{NavmeshChunk, OffMeshLink},
};

/// The layers that are delivered together. The default has no chunks.
#[derive(Clone, Debug, Default)]
pub(super) struct MeshLayers {
    pub rock: DetailLevels,
    pub collider: Option<ChunkedMesh>,
    water: ChunkedMesh,
    decor: ChunkedMesh,
}

impl MeshLayers {
    /// Blocks while it builds the levels of detail, and the collider if `cave` has none yet.
    pub fn new(
        cave: &Cave,
        mut rock: DetailLevels,
        viewpoint: Viewpoint,
        has_collider: bool,
    ) -> Result<Self> {
        rock.update(cave.get_rock_chunks()?, viewpoint);
        Ok(Self {
            rock,
            collider: has_collider.then(|| cave.collider_chunks().cloned()).transpose()?,
            water: cave.water_chunks()?.clone(),
            decor: cave.decor_chunks()?.clone(),
        })
    }

    /// Replaces these layers of `region` with `next`, and appends the differences to `events`.
    pub fn replace(&mut self, next: Self, region: IVec3, events: &mut Vec<StreamEvent>) {
        let empty = ChunkedMesh::default();
        let [old_layers, new_layers] = [&*self, &next].map(|layers| {
            [layers.collider.as_ref().unwrap_or(&empty), &layers.rock.chunks, &layers.water, &layers.decor]
        });
        let layers = [Layer::Collider, Layer::Rock, Layer::Water, Layer::Decor];
        for (layer, (old, new)) in layers.into_iter().zip(old_layers.into_iter().zip(new_layers)) {
            events.extend(new.list_changes(old).into_iter().map(|chunk| {
                let data = new.get(chunk).cloned().map(ChunkData::Mesh);
                create_chunk_event(ChunkKey { region, chunk, layer }, old.get(chunk).is_some(), data)
            }));
        }
        *self = next;
    }
}

/// The navmesh, which is delivered after the other layers. The default has no chunks.
#[derive(Debug, Default)]
pub(super) struct NavmeshLayer {
    chunks: FxHashMap<IVec3, Arc<NavmeshChunk>>,
    links: Arc<[OffMeshLink]>,
}

impl NavmeshLayer {
    /// Blocks while it builds the navmesh.
    pub fn new(cave: &Cave) -> Result<Self> {
        let navmesh = cave.navmesh()?;
        let chunks = navmesh
            .chunks
            .iter()
            .map(|chunk| (IVec3::new(chunk.coordinate.x, 0, chunk.coordinate.y), chunk.clone()));
        Ok(Self { chunks: chunks.collect(), links: navmesh.links.as_slice().into() })
    }

    /// Replaces this layer of `region` with `next`, and appends the differences to `events`.
    pub fn replace(&mut self, next: Self, region: IVec3, events: &mut Vec<StreamEvent>) {
        let replaced = next.chunks.iter().filter(|&(chunk, data)| self.chunks.get(chunk) != Some(data));
        let removed = self.chunks.iter().filter(|(chunk, _)| !next.chunks.contains_key(*chunk));
        events.extend(replaced.chain(removed).map(|(&chunk, _)| {
            let data = next.chunks.get(&chunk).cloned().map(ChunkData::Navmesh);
            create_chunk_event(
                ChunkKey { region, chunk, layer: Layer::Navmesh },
                self.chunks.contains_key(&chunk),
                data,
            )
        }));
        if self.links != next.links {
            events.push(StreamEvent::LinksChanged { region, links: next.links.clone() });
        }
        *self = next;
    }
}

fn create_chunk_event(key: ChunkKey, was_delivered: bool, data: Option<ChunkData>) -> StreamEvent {
    match data {
        Some(data) if was_delivered => StreamEvent::ChunkChanged(key, data),
        Some(data) => StreamEvent::ChunkAdded(key, data),
        None => StreamEvent::ChunkRemoved(key),
    }
}
