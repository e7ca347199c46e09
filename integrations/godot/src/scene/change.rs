//! The first, slower half of applying an event: creating its resources, which changes nothing in the scene.

use std::{
    collections::{HashMap, VecDeque},
    sync::Arc,
};

use godot::{
    classes::{ArrayMesh, ConcavePolygonShape3D, NavigationMesh, ShaderMaterial},
    prelude::*,
};
use speleo::{
    Marker, Mesh,
    glam::{DVec3, IVec3},
    live::{ChunkData, ChunkKey, Layer, StreamEvent},
    material::MaterialData,
    play::{Fault, OffMeshLink},
};

use super::{
    geometry::{create_collision_shape, create_navigation_mesh, create_rock_mesh, create_water_mesh},
    material::{MaterialFactory, ShaderParameters},
};
use crate::{Result, convert::to_vector3};

pub enum ChunkResource {
    Mesh(Gd<ArrayMesh>),
    Shape(Gd<ConcavePolygonShape3D>),
    Navigation(Gd<NavigationMesh>),
}

/// What a cave reports once the changes before it are in the scene.
pub enum Notice {
    RegionReady(IVec3),
    RegionRemoved(IVec3),
    FaultsChanged(IVec3, Vec<Fault>),
    /// `centre` is relative to the centre of `region`.
    RockDetached {
        region: IVec3,
        mesh: Gd<ArrayMesh>,
        centre: Vector3,
        volume: f32,
    },
    Failed(speleo::Error),
}

/// One short step that changes the scene.
pub enum Change {
    MoveRegion(IVec3, DVec3),
    SetMaterial(Gd<ShaderMaterial>, Box<ShaderParameters>),
    SetChunk { key: ChunkKey, resource: ChunkResource, triangle_count: usize },
    RemoveChunk(ChunkKey),
    ClearMarkers(IVec3),
    AddMarker(IVec3, Arc<[Marker]>, usize),
    SetLinks(IVec3, Arc<[OffMeshLink]>),
    Notify(Notice),
}

struct RegionMaterial {
    rock: Gd<ShaderMaterial>,
    data: Arc<MaterialData>,
}

pub struct ChangeBuilder {
    factory: MaterialFactory,
    materials: HashMap<IVec3, RegionMaterial>,
    /// Kept to rebuild their vertex colours when the palette changes.
    water_meshes: HashMap<ChunkKey, Arc<Mesh>>,
}

/// A polygon of the navmesh counts as one.
pub fn count_triangles(data: &ChunkData) -> usize {
    match data {
        ChunkData::Mesh(mesh) => mesh.triangles.len(),
        ChunkData::Navmesh(chunk) => chunk.polygons.len(),
        _ => 0,
    }
}

impl ChangeBuilder {
    pub fn new() -> Result<Self> {
        Ok(Self { factory: MaterialFactory::new()?, materials: HashMap::new(), water_meshes: HashMap::new() })
    }

    /// Takes the first of `events`, and appends its changes. It may put further events at the front.
    pub fn convert_event(&mut self, events: &mut VecDeque<StreamEvent>, changes: &mut VecDeque<Change>) {
        let Some(event) = events.pop_front() else { return };
        let change = match event {
            StreamEvent::RegionAdded { region, offset } | StreamEvent::RegionChanged { region, offset } => {
                Some(Change::MoveRegion(region, offset))
            }
            StreamEvent::MaterialChanged { region, material } => {
                Some(self.convert_material(region, material, events))
            }
            StreamEvent::RegionReady { region, markers } => {
                changes.push_back(Change::ClearMarkers(region));
                changes.extend(
                    (0..markers.len()).map(|index| Change::AddMarker(region, markers.clone(), index)),
                );
                Some(Change::Notify(Notice::RegionReady(region)))
            }
            StreamEvent::RegionRemoved(region) => {
                self.materials.remove(&region);
                self.water_meshes.retain(|key, _| key.region != region);
                Some(Change::Notify(Notice::RegionRemoved(region)))
            }
            StreamEvent::ChunkAdded(key, data) | StreamEvent::ChunkChanged(key, data) => {
                let triangle_count = count_triangles(&data);
                self.create_resource(key, data).map(|resource| Change::SetChunk {
                    key,
                    resource,
                    triangle_count,
                })
            }
            StreamEvent::ChunkRemoved(key) => {
                self.water_meshes.remove(&key);
                Some(Change::RemoveChunk(key))
            }
            StreamEvent::LinksChanged { region, links } => Some(Change::SetLinks(region, links)),
            StreamEvent::FaultsChanged { region, faults } => {
                Some(Change::Notify(Notice::FaultsChanged(region, faults)))
            }
            StreamEvent::RockDetached { region, debris } => self.materials.get(&region).map(|material| {
                let mesh = create_rock_mesh(&debris.mesh, &material.rock.clone().upcast());
                let centre = to_vector3(debris.centre);
                Change::Notify(Notice::RockDetached { region, mesh, centre, volume: debris.volume })
            }),
            StreamEvent::Failed(error) => Some(Change::Notify(Notice::Failed(error))),
            _ => None,
        };
        changes.extend(change);
    }

    fn convert_material(
        &mut self,
        region: IVec3,
        data: Arc<MaterialData>,
        events: &mut VecDeque<StreamEvent>,
    ) -> Change {
        let previous = self.materials.remove(&region);
        if previous.as_ref().is_some_and(|previous| previous.data.palette_map != data.palette_map) {
            for (&key, mesh) in self.water_meshes.iter().filter(|(key, _)| key.region == region) {
                events.push_front(StreamEvent::ChunkChanged(key, ChunkData::Mesh(mesh.clone())));
            }
        }
        self.factory.water.set_roughness(data.palette.water.roughness);
        let rock = previous.map_or_else(|| self.factory.create_rock_material(), |previous| previous.rock);
        let parameters = Box::new(self.factory.create_parameters(&data));
        self.materials.insert(region, RegionMaterial { rock: rock.clone(), data });
        Change::SetMaterial(rock, parameters)
    }

    fn create_resource(&mut self, key: ChunkKey, data: ChunkData) -> Option<ChunkResource> {
        let material = self.materials.get(&key.region)?;
        Some(match (key.layer, data) {
            (Layer::Rock | Layer::Decor, ChunkData::Mesh(mesh)) => {
                ChunkResource::Mesh(create_rock_mesh(&mesh, &material.rock.clone().upcast()))
            }
            (Layer::Water, ChunkData::Mesh(mesh)) => {
                let resource = create_water_mesh(
                    &mesh,
                    &material.data.palette_map,
                    &self.factory.water.clone().upcast(),
                );
                self.water_meshes.insert(key, mesh);
                ChunkResource::Mesh(resource)
            }
            (Layer::Collider, ChunkData::Mesh(mesh)) => ChunkResource::Shape(create_collision_shape(&mesh)),
            (_, ChunkData::Navmesh(chunk)) => ChunkResource::Navigation(create_navigation_mesh(&chunk)),
            _ => return None,
        })
    }
}
