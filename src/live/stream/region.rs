//! A region as a stream has delivered it.

use std::sync::Arc;

use glam::{DVec3, IVec3};

use crate::{Cave, Marker, live::snapshot::Snapshot, play::Route};

/// A delivered region of a [`CaveStream`](super::CaveStream), for queries on any thread. Clones share the data.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct StreamRegion {
    /// Its coordinate in the grid of regions.
    pub coordinate: IVec3,
    /// The position of its centre, in metres. All positions in the region are relative to it.
    pub offset: DVec3,
    /// The [`recipe_version`](super::CaveStream::recipe_version) that it was generated from.
    pub recipe_version: u64,
    /// Its rock, for distances and casts.
    pub snapshot: Snapshot,
    /// Its plan, paths, population and exports. A call blocks while it computes what the stream has not needed.
    pub cave: Arc<Cave>,
    /// Those of its [`RegionReady`](super::StreamEvent::RegionReady). Edits do not move them.
    pub markers: Arc<[Marker]>,
}

impl StreamRegion {
    /// The `entrance` marker, which is the walker's initial foot position. Unlike [`Cave::spawn_point`], it never blocks.
    pub fn spawn_marker(&self) -> Option<&Marker> {
        self.markers.iter().find(|marker| marker.kind() == "entrance")
    }

    /// The routes of [`Cave::walk`], if they are already computed; it never blocks. A `playable` region has them on
    /// delivery, and again once an edit has been verified. Any other has them with its navmesh.
    pub fn routes(&self) -> Option<&[Route]> {
        self.cave.cached_walk().map(|walk| walk.routes.as_slice())
    }
}
