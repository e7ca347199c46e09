//! Bakes the loaded regions to a scene that needs no extension.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use godot::{global::Error as Status, prelude::*};
use speleo::{
    glam::IVec3,
    live::{CaveStream, ChunkData, ChunkKey, Layer, StreamEvent, StreamRegion},
    material::MaterialData,
};

use super::{
    nodes::{CaveNodes, NodeSettings},
    queue::UpdateQueue,
};
use crate::Result;

/// The events that deliver `source` at full detail, with the optional layers that `stream` has.
fn list_events(stream: &CaveStream, source: &StreamRegion) -> speleo::Result<Vec<StreamEvent>> {
    let (region, cave, settings) = (source.coordinate, &source.cave, stream.settings());
    let mut events = vec![
        StreamEvent::RegionAdded { region, offset: source.offset },
        StreamEvent::MaterialChanged { region, material: Arc::new(MaterialData::new(cave)?) },
    ];
    let mut chunks = Vec::new();
    chunks.extend(
        source
            .snapshot
            .chunks()
            .map(|(chunk, mesh)| (Layer::Rock, chunk, ChunkData::Mesh(Arc::new(mesh.clone())))),
    );
    let collider = settings.collider.then(|| cave.collider_chunks()).transpose()?;
    for (layer, meshes) in [
        (Layer::Collider, collider),
        (Layer::Water, Some(cave.water_chunks()?)),
        (Layer::Decor, Some(cave.decor_chunks()?)),
    ] {
        let meshes = meshes.into_iter().flat_map(|meshes| meshes.iter());
        chunks.extend(meshes.map(|(chunk, mesh)| (layer, chunk, ChunkData::Mesh(mesh.clone()))));
    }
    if settings.navmesh {
        let navmesh = cave.navmesh()?;
        chunks.extend(navmesh.chunks.iter().map(|chunk| {
            (
                Layer::Navmesh,
                IVec3::new(chunk.coordinate.x, 0, chunk.coordinate.y),
                ChunkData::Navmesh(chunk.clone()),
            )
        }));
        events.push(StreamEvent::LinksChanged { region, links: navmesh.links.as_slice().into() });
    }
    // The same cave gives the same order of nodes.
    chunks.sort_by_key(|&(layer, chunk, _)| (layer, chunk.to_array()));
    events.extend(
        chunks
            .into_iter()
            .map(|(layer, chunk, data)| StreamEvent::ChunkAdded(ChunkKey { region, chunk, layer }, data)),
    );
    events.push(StreamEvent::RegionReady { region, markers: cave.list_markers()?.into() });
    Ok(events)
}

/// Blocks while it builds every resource again.
pub fn bake_scene(stream: &CaveStream, settings: NodeSettings) -> Result<Gd<PackedScene>> {
    let events =
        stream.regions().map(|region| list_events(stream, region)).collect::<speleo::Result<Vec<_>>>()?;
    let mut queue = UpdateQueue::new()?;
    queue.refill(events.into_iter().flatten());
    let mut root = Node3D::new_alloc();
    root.set_name("Cave");
    let mut nodes = CaveNodes::new(&root, settings);
    while !queue.is_empty() {
        queue.advance(&mut nodes, Instant::now(), Duration::MAX);
    }
    for mut node in root.find_children_ex("*").owned(false).done().iter_shared() {
        node.set_owner(&root);
    }
    let mut scene = PackedScene::new_gd();
    let status = scene.pack(&root);
    root.free();
    if status == Status::OK {
        Ok(scene)
    } else {
        Err(format!("packing the scene failed with {status:?}").into())
    }
}
