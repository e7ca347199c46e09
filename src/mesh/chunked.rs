//! A mesh stored by chunk, so that an edit replaces only the chunks that it changes.

use std::{collections::BTreeMap, sync::Arc};

use glam::{IVec3, Vec3};
use rayon::prelude::*;

use super::{Aabb, Mesh, bounds};
use crate::Group;

/// One mesh for each non-empty chunk. Neighbours have bit-identical vertices on their common border.
///
/// A chunk is a cube of 32³ voxels, and its triangles can extend a few metres past it. A clone shares the meshes, so
/// keep one to [find the chunks that an edit has changed](Self::list_changes).
#[derive(Clone, Debug, Default)]
pub struct ChunkedMesh {
    /// The side of a chunk, in metres. A triangle may extend past its chunk.
    pub(crate) chunk_size: f32,
    /// Keyed by `[z, y, x]`.
    chunks: BTreeMap<[i32; 3], Arc<Mesh>>,
}

impl ChunkedMesh {
    pub(crate) fn new(chunk_size: f32, chunks: impl IntoIterator<Item = (IVec3, Arc<Mesh>)>) -> Self {
        let mut mesh = Self { chunk_size, chunks: BTreeMap::new() };
        for (chunk, chunk_mesh) in chunks {
            mesh.replace(chunk, chunk_mesh);
        }
        mesh
    }

    /// Assigns each triangle of `mesh` to the chunk of its centroid. Triangles with an invalid index are dropped.
    pub(crate) fn from_mesh(mesh: &Mesh, chunk_size: f32) -> Self {
        let mut chunk_triangles: BTreeMap<[i32; 3], [Vec<[u32; 3]>; 5]> = BTreeMap::new();
        for group in Group::ALL {
            for &triangle in mesh.group(group) {
                if triangle.iter().all(|&vertex_index| (vertex_index as usize) < mesh.vertices.len()) {
                    let corner_sum = mesh.corners(triangle).into_iter().sum::<Vec3>();
                    let chunk = (corner_sum / (3.0 * chunk_size)).floor().as_ivec3();
                    chunk_triangles.entry(to_key(chunk)).or_default()[group as usize].push(triangle);
                }
            }
        }
        let chunks = chunk_triangles.into_par_iter().map(|(key, groups)| {
            (key, Arc::new(Mesh::from_groups(&mesh.vertices, groups.each_ref().map(Vec::as_slice))))
        });
        Self { chunk_size, chunks: chunks.collect() }
    }

    /// Sets the mesh of `chunk`. An empty mesh removes the chunk.
    pub(crate) fn replace(&mut self, chunk: IVec3, mesh: Arc<Mesh>) {
        if mesh.triangles.is_empty() {
            self.chunks.remove(&to_key(chunk));
        } else {
            self.chunks.insert(to_key(chunk), mesh);
        }
    }

    /// The mesh of `chunk`, if it has any triangles.
    pub fn get(&self, chunk: IVec3) -> Option<&Arc<Mesh>> {
        self.chunks.get(&to_key(chunk))
    }

    /// The chunks, sorted by z, then y, then x.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (IVec3, &Arc<Mesh>)> {
        self.chunks.iter().map(|(&[z, y, x], mesh)| (IVec3::new(x, y, z), mesh))
    }

    /// The chunks that were added or replaced since `previous`, then those that were removed.
    pub fn list_changes(&self, previous: &Self) -> Vec<IVec3> {
        let replaced = self
            .iter()
            .filter(|&(chunk, mesh)| !previous.get(chunk).is_some_and(|old| Arc::ptr_eq(old, mesh)));
        let removed = previous.iter().filter(|&(chunk, _)| self.get(chunk).is_none());
        replaced.chain(removed).map(|(chunk, _)| chunk).collect()
    }

    /// Boxes that contain every triangle that was added, changed or removed since `previous`. The triangles outside
    /// them are equal, and in the same order.
    pub(crate) fn list_changed_bounds(&self, previous: &Self) -> Vec<Aabb> {
        let empty = Mesh::default();
        let changes = self.list_changes(previous).into_iter().map(|chunk| {
            let [new, old] = [self, previous].map(|mesh| mesh.get(chunk).map_or(&empty, Arc::as_ref));
            Group::ALL
                .into_iter()
                .map(|group| enclose_difference(old, new, group))
                .fold(bounds::EMPTY, bounds::merge)
        });
        changes.filter(|changed_bounds| *changed_bounds != bounds::EMPTY).collect()
    }

    /// All the chunks, welded into one mesh.
    pub fn to_mesh(&self) -> Mesh {
        Mesh::join_chunks(&self.chunks.values().map(Arc::as_ref).collect::<Vec<_>>())
    }

    pub(crate) fn count_triangles(&self) -> usize {
        self.chunks.values().map(|mesh| mesh.triangles.len()).sum()
    }

    /// The size of the vertex and index data.
    pub(crate) fn count_bytes(&self) -> u64 {
        self.chunks.values().map(|mesh| mesh.byte_count()).sum()
    }
}

/// `previous` if it is equal to `mesh`, so that the chunk does not count as changed.
pub(crate) fn share_if_equal(mesh: Mesh, previous: Option<&Arc<Mesh>>) -> Arc<Mesh> {
    previous.filter(|previous| ***previous == mesh).cloned().unwrap_or_else(|| Arc::new(mesh))
}

/// The bounds of the triangles of `group` in both meshes, other than their common prefix and suffix.
fn enclose_difference(old: &Mesh, new: &Mesh, group: Group) -> Aabb {
    let is_equal = |(old_triangle, new_triangle): &(&[u32; 3], &[u32; 3])| {
        std::iter::zip(*old_triangle, *new_triangle).all(|(&old_index, &new_index)| {
            old.vertices[old_index as usize] == new.vertices[new_index as usize]
        })
    };
    let prefix_length = std::iter::zip(old.group(group), new.group(group)).take_while(is_equal).count();
    let [old_rest, new_rest] = [old, new].map(|mesh| &mesh.group(group)[prefix_length..]);
    let suffix_length =
        std::iter::zip(old_rest.iter().rev(), new_rest.iter().rev()).take_while(is_equal).count();
    bounds::enclose_points([(old, old_rest), (new, new_rest)].into_iter().flat_map(|(mesh, rest)| {
        rest[..rest.len() - suffix_length].iter().flat_map(|&triangle| mesh.corners(triangle))
    }))
}

fn to_key(chunk: IVec3) -> [i32; 3] {
    [chunk.z, chunk.y, chunk.x]
}
