//! A stream's events as plain structs.

use std::{collections::HashMap, ffi::c_char, sync::Arc};

use speleo::{
    Marker,
    glam::{DVec3, IVec3, Vec3},
    live::{ChunkData, ChunkKey, Layer, StreamEvent},
};

use crate::{
    SpeleoDVec3, SpeleoEventKind, SpeleoIVec3, SpeleoLayer, SpeleoLink, SpeleoMesh, SpeleoNavmesh,
    SpeleoPalette, SpeleoStatus, SpeleoStorage, SpeleoVec3, status::Failure,
};

/// A named position of a level, as in a GLB.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct SpeleoMarker {
    /// Unique within a region.
    pub name: *const c_char,
    /// "entrance", "exit", "chamber", "pack" or "monster".
    pub kind: *const c_char,
    /// A JSON object.
    pub properties: *const c_char,
    /// The lowest point of the walker's capsule.
    pub position: SpeleoDVec3,
    /// A horizontal unit vector.
    pub facing: SpeleoVec3,
}

/// A reason that a region cannot be played.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct SpeleoFault {
    /// It quotes the position relative to the centre of the region.
    pub message: *const c_char,
    pub position: SpeleoDVec3,
}

/// One change for an engine to apply. The fields that its kind does not use are zero.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct SpeleoEvent {
    /// It owns all that the event points to. The stream releases its reference in its next poll.
    pub storage: *const SpeleoStorage,
    pub kind: SpeleoEventKind,
    /// Every kind but a failure: the coordinate of the region.
    pub region: SpeleoIVec3,
    /// The world position that vertices are relative to. For detached rock it is the centre of mass, and otherwise the
    /// centre of the region.
    pub origin: SpeleoDVec3,
    /// Chunk events: the layer.
    pub layer: SpeleoLayer,
    /// Chunk events: the coordinate within the region and the layer.
    pub chunk: SpeleoIVec3,
    /// Chunk events: an index for the engine's array of objects, which identifies the chunk from its addition to its
    /// removal, and is then reused. It is less than the largest number of chunks that the stream has had at once.
    pub slot: u32,
    /// Detached rock: its volume in cubic metres.
    pub volume: f32,
    /// An added or changed chunk of any layer but the navmesh, which is never empty; or the closed surface of detached rock.
    pub mesh: SpeleoMesh,
    /// An added or changed chunk of the navmesh.
    pub navmesh: SpeleoNavmesh,
    /// A ready region: the markers that replace its previous ones.
    pub markers: *const SpeleoMarker,
    pub marker_count: usize,
    /// A ready region: its "entrance" marker, or null if the walker has nowhere to stand there.
    pub spawn: *const SpeleoMarker,
    /// Changed links: those that replace the region's previous ones.
    pub links: *const SpeleoLink,
    pub link_count: usize,
    /// Changed faults: none if the region is playable again.
    pub faults: *const SpeleoFault,
    pub fault_count: usize,
    /// A changed palette.
    pub palette: SpeleoPalette,
    /// A failure: its status.
    pub status: SpeleoStatus,
    /// A failure: its message.
    pub message: *const c_char,
}

/// What the conversion of an event needs from earlier events.
#[derive(Default)]
pub(crate) struct EventConverter {
    offsets: HashMap<IVec3, DVec3>,
    slots: HashMap<ChunkKey, u32>,
    free_slots: Vec<u32>,
    /// One for each event of the last poll.
    pub storages: Vec<Arc<SpeleoStorage>>,
}

impl EventConverter {
    /// `None` for an event that this API has no kind for.
    pub fn convert(&mut self, source: StreamEvent) -> Option<SpeleoEvent> {
        let mut storage = SpeleoStorage::default();
        let event = self.convert_with_storage(source, &mut storage)?;
        let storage = self.storages.push_mut(Arc::new(storage));
        Some(SpeleoEvent { storage: Arc::as_ptr(storage), ..event })
    }

    fn convert_with_storage(
        &mut self,
        source: StreamEvent,
        storage: &mut SpeleoStorage,
    ) -> Option<SpeleoEvent> {
        use SpeleoEventKind as Kind;
        Some(match source {
            StreamEvent::RegionAdded { region, offset } => {
                self.offsets.insert(region, offset);
                self.create_event(Kind::RegionAdded, region)
            }
            StreamEvent::RegionChanged { region, offset } => {
                self.offsets.insert(region, offset);
                self.create_event(Kind::RegionChanged, region)
            }
            StreamEvent::RegionRemoved(region) => {
                let event = self.create_event(Kind::RegionRemoved, region);
                self.offsets.remove(&region);
                event
            }
            StreamEvent::RegionReady { region, markers: sources } => {
                let event = self.create_event(Kind::RegionReady, region);
                let (markers, marker_count) = storage
                    .add_converted(&*sources, |storage, marker| convert_marker(storage, marker, &event));
                let spawn_index = sources.iter().position(|marker| marker.kind() == "entrance");
                let spawn = spawn_index.map_or_default(|index| markers.wrapping_add(index));
                SpeleoEvent { markers, marker_count, spawn, ..event }
            }
            StreamEvent::ChunkAdded(key, data) => {
                self.create_chunk_event(Kind::ChunkAdded, key)?.with_data(storage, &data)
            }
            StreamEvent::ChunkChanged(key, data) => {
                self.create_chunk_event(Kind::ChunkChanged, key)?.with_data(storage, &data)
            }
            StreamEvent::ChunkRemoved(key) => {
                let event = self.create_chunk_event(Kind::ChunkRemoved, key)?;
                self.free_slots.extend(self.slots.remove(&key));
                event
            }
            StreamEvent::MaterialChanged { region, material } => SpeleoEvent {
                palette: (&material.palette).into(),
                ..self.create_event(Kind::PaletteChanged, region)
            },
            StreamEvent::LinksChanged { region, links } => {
                let event = self.create_event(Kind::LinksChanged, region);
                let (links, link_count) = storage.add_array(links.iter().map(|link| SpeleoLink {
                    start: event.to_world(link.start),
                    end: event.to_world(link.end),
                    movement: link.movement.into(),
                }));
                SpeleoEvent { links, link_count, ..event }
            }
            StreamEvent::FaultsChanged { region, faults } => {
                let event = self.create_event(Kind::FaultsChanged, region);
                let (faults, fault_count) = storage.add_converted(faults, |storage, fault| SpeleoFault {
                    message: storage.add_string(&fault.to_string()),
                    position: event.to_world(fault.position()),
                });
                SpeleoEvent { faults, fault_count, ..event }
            }
            StreamEvent::RockDetached { region, debris } => {
                let event = self.create_event(Kind::RockDetached, region);
                let mesh = SpeleoMesh::new(storage, &debris.mesh);
                SpeleoEvent { origin: event.to_world(debris.centre), volume: debris.volume, mesh, ..event }
            }
            StreamEvent::Failed(error) => {
                let Failure { status, message } = error.into();
                SpeleoEvent {
                    status,
                    message: storage.add_string(&message),
                    ..SpeleoEvent::new(Kind::Failed)
                }
            }
            _ => return None,
        })
    }

    fn create_event(&self, kind: SpeleoEventKind, region: IVec3) -> SpeleoEvent {
        let origin = self.offsets.get(&region).copied().unwrap_or_default().into();
        SpeleoEvent { region: region.into(), origin, ..SpeleoEvent::new(kind) }
    }

    fn create_chunk_event(&mut self, kind: SpeleoEventKind, key: ChunkKey) -> Option<SpeleoEvent> {
        let layer = match key.layer {
            Layer::Rock => SpeleoLayer::Rock,
            Layer::Collider => SpeleoLayer::Collider,
            Layer::Water => SpeleoLayer::Water,
            Layer::Decor => SpeleoLayer::Decor,
            Layer::Navmesh => SpeleoLayer::Navmesh,
            _ => return None,
        };
        let used_slot_count = self.slots.len() as u32;
        let slot = *self.slots.entry(key).or_insert_with(|| self.free_slots.pop().unwrap_or(used_slot_count));
        Some(SpeleoEvent { layer, chunk: key.chunk.into(), slot, ..self.create_event(kind, key.region) })
    }
}

impl SpeleoEvent {
    fn new(kind: SpeleoEventKind) -> Self {
        // SAFETY: the fields are numbers, raw pointers, and enums that have a variant 0.
        Self { kind, ..unsafe { std::mem::zeroed() } }
    }

    fn with_data(self, storage: &mut SpeleoStorage, data: &ChunkData) -> Self {
        match data {
            ChunkData::Mesh(mesh) => Self { mesh: SpeleoMesh::new(storage, mesh), ..self },
            ChunkData::Navmesh(chunk) => Self { navmesh: SpeleoNavmesh::new(storage, chunk), ..self },
            _ => self,
        }
    }

    fn to_world(self, position: Vec3) -> SpeleoDVec3 {
        (DVec3::from(self.origin) + position.as_dvec3()).into()
    }
}

fn convert_marker(storage: &mut SpeleoStorage, marker: &Marker, event: &SpeleoEvent) -> SpeleoMarker {
    SpeleoMarker {
        name: storage.add_string(&marker.name),
        kind: storage.add_string(marker.kind()),
        properties: storage.add_string(&marker.properties.to_string()),
        position: event.to_world(marker.position),
        facing: (marker.rotation * Vec3::Z).into(),
    }
}
