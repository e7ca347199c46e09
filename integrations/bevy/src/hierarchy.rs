//! The components of a cave's descendants. Each region is a child of the cave, and the parent of everything else.

use std::sync::Arc;

use bevy::prelude::*;
use speleo::{
    Marker,
    live::{ChunkData, ChunkKey},
    play::{Fault, OffMeshLink},
};

use crate::material::CaveMaterial;

/// One region. A finite cave has only the region `[0, 0, 0]`.
#[derive(Component, Clone, Debug)]
#[require(Transform, Visibility, RegionFaults, RegionLinks)]
#[non_exhaustive]
pub struct CaveRegion {
    /// Its coordinate in the grid of regions.
    pub coordinate: IVec3,
    /// The material of its rock, decor and debris. It is the default handle in an app with no renderer.
    pub rock_material: Handle<CaveMaterial>,
    /// The material of its water, likewise.
    pub water_material: Handle<StandardMaterial>,
}

/// The faults of a `playable` region, with positions relative to it. It is empty while the region is playable.
#[derive(Component, Clone, Debug, Default, Deref)]
pub struct RegionFaults(pub Vec<Fault>);

/// The jumps and climbs of a region's navmesh, with positions relative to it.
#[derive(Component, Clone, Debug, Default, Deref)]
pub struct RegionLinks(pub Arc<[OffMeshLink]>);

/// One chunk of one layer. It is inserted again whenever its geometry changes, so `On<Insert<CaveChunk>>` can pass
/// colliders and navmeshes to any crate.
#[derive(Component, Clone, Debug)]
#[component(immutable)]
#[require(Transform, Visibility)]
#[non_exhaustive]
pub struct CaveChunk {
    /// Its region, coordinate and layer.
    pub key: ChunkKey,
    /// Its arrays, in this entity's local space.
    pub data: ChunkData,
}

/// An entrance, an exit, a chamber, a pack or a monster. The entity has the marker's `Name`, and its transform's
/// `forward` is the direction in which the marker faces.
#[derive(Component, Clone, Debug, Deref)]
#[require(Transform, Visibility)]
pub struct CaveMarker(pub Marker);

/// A piece of rock that a dig detached, with its origin at its centre of mass. Its child has the `Mesh3d`.
/// It is despawned when its region is regenerated or unloaded.
#[derive(Component, Clone, Debug, Deref)]
#[require(Transform, Visibility)]
pub struct CaveDebris(pub speleo::live::Debris);
