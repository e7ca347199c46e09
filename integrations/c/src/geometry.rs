//! Views of a chunk's arrays.

use std::{mem::offset_of, sync::Arc};

use speleo::{
    Group, Mesh, Vertex,
    glam::Vec3,
    play::{Move, NavmeshChunk},
};

use crate::{SpeleoGroup, SpeleoMove, SpeleoStorage, SpeleoVec3, SpeleoVertex};

// Arrays of these types are passed with no copy.
const _: () = {
    assert!(size_of::<SpeleoVec3>() == size_of::<Vec3>());
    assert!(size_of::<SpeleoVertex>() == size_of::<Vertex>());
    assert!(align_of::<SpeleoVertex>() == align_of::<Vertex>());
    assert!(offset_of!(SpeleoVertex, position) == offset_of!(Vertex, position));
    assert!(offset_of!(SpeleoVertex, normal) == offset_of!(Vertex, normal));
    assert!(offset_of!(SpeleoVertex, flow) == offset_of!(Vertex, flow));
    assert!(offset_of!(SpeleoVertex, surface) == offset_of!(Vertex, surface));
    assert!(offset_of!(SpeleoVertex, weights) == offset_of!(Vertex, weights));
};

/// An indexed triangle mesh. Its front faces are anticlockwise, and point into the air.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct SpeleoMesh {
    pub vertices: *const SpeleoVertex,
    pub vertex_count: usize,
    /// Three for each triangle, sorted by group.
    pub indices: *const u32,
    pub index_count: usize,
    /// The `indices` of the `SpeleoGroup` g are those from element g of this array up to element g + 1.
    pub group_starts: [u32; 6],
}

impl SpeleoMesh {
    pub(crate) fn new(storage: &mut SpeleoStorage, mesh: &Arc<Mesh>) -> Self {
        storage.add_shared(mesh);
        let mut group_starts = [0; _];
        for (index, group) in Group::ALL.into_iter().enumerate() {
            group_starts[index + 1] = group_starts[index] + 3 * mesh.group(group).len() as u32;
        }
        Self {
            vertices: mesh.vertices.as_ptr().cast(),
            vertex_count: mesh.vertices.len(),
            indices: mesh.triangles.as_ptr().cast(),
            index_count: 3 * mesh.triangles.len(),
            group_starts,
        }
    }
}

/// Convex polygons of foot positions: the walker's radius is already subtracted. Adjacent chunks have bit-identical
/// vertices on their common border.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct SpeleoNavmesh {
    /// Relative to the event's origin.
    pub vertices: *const SpeleoVec3,
    pub vertex_count: usize,
    /// The vertices of each polygon in turn, anticlockwise from above.
    pub indices: *const u32,
    pub index_count: usize,
    /// The start of each polygon in `indices`, and then `index_count`.
    pub polygon_starts: *const u32,
    /// The move on each polygon.
    pub moves: *const SpeleoMove,
    pub polygon_count: usize,
}

impl SpeleoNavmesh {
    pub(crate) fn new(storage: &mut SpeleoStorage, chunk: &Arc<NavmeshChunk>) -> Self {
        storage.add_shared(chunk);
        let (indices, index_count) = storage.add_array(chunk.polygons.concat());
        let polygon_ends = chunk.polygons.iter().scan(0, |end, polygon| {
            *end += polygon.len() as u32;
            Some(*end)
        });
        let (moves, polygon_count) = storage.add_array(chunk.moves.iter().copied().map(SpeleoMove::from));
        Self {
            vertices: chunk.vertices.as_ptr().cast(),
            vertex_count: chunk.vertices.len(),
            indices,
            index_count,
            polygon_starts: storage.add_array([0].into_iter().chain(polygon_ends)).0,
            moves,
            polygon_count,
        }
    }
}

impl From<Move> for SpeleoMove {
    fn from(movement: Move) -> Self {
        match movement {
            Move::Wade => Self::Wade,
            Move::Crouch => Self::Crouch,
            Move::Swim => Self::Swim,
            Move::Jump => Self::Jump,
            Move::Climb => Self::Climb,
            _ => Self::Walk,
        }
    }
}

impl From<Group> for SpeleoGroup {
    fn from(group: Group) -> Self {
        match group {
            Group::Walls => Self::Walls,
            Group::WetWalls => Self::WetWalls,
            Group::Speleothems => Self::Speleothems,
            Group::Breakdown => Self::Breakdown,
            Group::Sediment => Self::Sediment,
        }
    }
}
