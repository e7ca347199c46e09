//! What a [`CaveStream`](super::CaveStream) reports.

use std::sync::Arc;

use glam::{DVec3, IVec3};

use crate::{
    Error, Marker, Mesh,
    live::debris::Debris,
    material::MaterialData,
    play::{Fault, NavmeshChunk, OffMeshLink},
};

/// A kind of geometry. Each has its own chunks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Layer {
    /// The rock to draw, at the level of detail for its distance from the focus.
    Rock,
    /// [`Cave::collider_chunks`](crate::Cave::collider_chunks).
    Collider,
    /// [`Cave::water_chunks`](crate::Cave::water_chunks).
    Water,
    /// [`Cave::decor_chunks`](crate::Cave::decor_chunks).
    Decor,
    /// The chunks of [`Cave::navmesh`](crate::Cave::navmesh). Each is a column, so its y coordinate is 0.
    Navmesh,
}

/// Identifies one engine object, from its [`StreamEvent::ChunkAdded`] to its [`StreamEvent::ChunkRemoved`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ChunkKey {
    /// The coordinate of its region.
    pub region: IVec3,
    /// Its coordinate within the region and the layer.
    pub chunk: IVec3,
    /// Its layer.
    pub layer: Layer,
}

/// The immutable arrays of a chunk, which is never empty. Positions are relative to the centre of its region.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum ChunkData {
    /// For every layer but the navmesh.
    Mesh(Arc<Mesh>),
    /// For [`Layer::Navmesh`].
    Navmesh(Arc<NavmeshChunk>),
}

/// One change for an engine to apply. A region's other events come between its `RegionAdded` and its `RegionRemoved`.
#[derive(Debug)]
#[non_exhaustive]
pub enum StreamEvent {
    /// A region's chunks follow, and then its `RegionReady`.
    RegionAdded {
        /// The region's coordinate.
        region: IVec3,
        /// The position of its centre, in metres.
        offset: DVec3,
    },
    /// A region has been generated again. The changes to its chunks follow, and then its `RegionReady`.
    RegionChanged {
        /// The region's coordinate.
        region: IVec3,
        /// The position of its centre, which a new recipe can move.
        offset: DVec3,
    },
    /// A region has a new material: before the chunks of each generation, and after a change to `[appearance]`.
    MaterialChanged {
        /// The region's coordinate.
        region: IVec3,
        /// It applies to the region's rock, decor and detached rock.
        material: Arc<MaterialData>,
    },
    /// Every chunk of a new or regenerated region has been delivered, except for the navmesh. Edits do not repeat this.
    RegionReady {
        /// The region's coordinate.
        region: IVec3,
        /// They replace the region's previous markers.
        markers: Arc<[Marker]>,
    },
    /// A region is no longer loaded. Each of its chunks has been removed.
    RegionRemoved(IVec3),
    /// A chunk has geometry, and had none.
    ChunkAdded(ChunkKey, ChunkData),
    /// A chunk has new geometry.
    ChunkChanged(ChunkKey, ChunkData),
    /// A chunk has no geometry any more.
    ChunkRemoved(ChunkKey),
    /// A region's navmesh has other jumps and climbs. It starts with none.
    LinksChanged {
        /// The region's coordinate.
        region: IVec3,
        /// They replace the region's previous links.
        links: Arc<[OffMeshLink]>,
    },
    /// A `playable` region has other faults. It starts with none.
    FaultsChanged {
        /// The region's coordinate.
        region: IVec3,
        /// Empty if the region is playable again.
        faults: Vec<Fault>,
    },
    /// A dig has detached a piece of rock. It follows the chunk events that remove that rock.
    RockDetached {
        /// The region's coordinate.
        region: IVec3,
        /// The piece.
        debris: Debris,
    },
    /// Some work failed, and is not retried. Every chunk stays.
    Failed(Error),
}
