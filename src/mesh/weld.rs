//! Welding. Duplicate vertices have bit-identical positions, so no tolerance is needed.
//!
//! Each chunk is welded alone. Joining chunks then compares only the vertices on their open borders.

use std::{collections::hash_map::Entry, ops::Range};

use glam::Vec3;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{Mesh, UnweldedMesh, Vertex};

/// Marks an unused slot of a table.
const EMPTY: u32 = u32::MAX;
/// The number of slots in the direct-mapped cache from a source index to a welded index.
const INDEX_CACHE_SIZE: usize = 2048;

/// The bits of a position, which identify a vertex in every chunk that has it.
pub(crate) type PositionKey = (u64, u32);

#[inline]
pub(crate) fn to_position_key(position: Vec3) -> PositionKey {
    (u64::from(position.x.to_bits()) << 32 | u64::from(position.z.to_bits()), position.y.to_bits())
}

impl Vertex {
    #[inline]
    pub(crate) fn position_key(&self) -> PositionKey {
        to_position_key(self.position.into())
    }
}

/// The finalizer of SplitMix64.
#[inline]
fn mix_bits(mut bits: u64) -> u64 {
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}

/// A list of vertices with unique positions, indexed by a hash table with linear probing.
struct VertexSet {
    vertices: Vec<Vertex>,
    /// Indices into `vertices`. The length is a power of two, greater than the maximum vertex count.
    slots: Vec<u32>,
}

impl VertexSet {
    fn new(triangle_count: usize) -> Self {
        Self {
            vertices: Vec::with_capacity(triangle_count / 2 + triangle_count / 8),
            slots: vec![EMPTY; (3 * triangle_count + 1).next_power_of_two()],
        }
    }

    /// The index of the vertex at the position of `vertex`, which is added if there is none.
    #[inline]
    fn insert(&mut self, vertex: &Vertex) -> u32 {
        let key @ (xz, y) = vertex.position_key();
        let mut slot = mix_bits(xz ^ u64::from(y) << 13) as usize;
        loop {
            slot &= self.slots.len() - 1;
            match self.slots[slot] {
                EMPTY => {
                    self.slots[slot] = self.vertices.len() as u32;
                    self.vertices.push(*vertex);
                    return self.slots[slot];
                }
                index if self.vertices[index as usize].position_key() == key => return index,
                _ => slot += 1,
            }
        }
    }
}

/// Where one chunk's vertices are in the joined mesh.
struct ChunkPlacement {
    /// The joined index of the first vertex that no earlier chunk has.
    first_vertex: u32,
    /// The local and the joined index of each vertex that an earlier chunk has, in local order.
    duplicates: Vec<[u32; 2]>,
}

impl Mesh {
    /// The triangles of each of `groups`, with only those of `vertices` that they reference, welded and in order of
    /// first use.
    pub(crate) fn from_groups(vertices: &[Vertex], groups: [&[[u32; 3]]; 5]) -> Self {
        let triangle_count = groups.iter().map(|triangles| triangles.len()).sum();
        let mut vertex_set = VertexSet::new(triangle_count);
        let mut index_cache = [[EMPTY; 2]; INDEX_CACHE_SIZE];
        let mut triangles: Vec<[u32; 3]> = Vec::with_capacity(triangle_count);
        let mut ranges: [Range<usize>; 5] = Default::default();
        for (range, group_triangles) in ranges.iter_mut().zip(groups) {
            let first_triangle = triangles.len();
            triangles.extend_from_slice(group_triangles);
            for corner in triangles[first_triangle..].as_flattened_mut() {
                let cached = &mut index_cache[*corner as usize % INDEX_CACHE_SIZE];
                if cached[0] != *corner {
                    *cached = [*corner, vertex_set.insert(&vertices[*corner as usize])];
                }
                *corner = cached[1];
            }
            *range = first_triangle..triangles.len();
        }
        vertex_set.vertices.shrink_to_fit();
        Self { vertices: vertex_set.vertices, triangles, groups: ranges }
    }

    /// Welds every chunk of `parts` into one mesh. The result does not depend on how chunks are divided among `parts`.
    pub(crate) fn weld(parts: &[UnweldedMesh]) -> Self {
        let chunks: Vec<Self> = parts.par_iter().flat_map_iter(UnweldedMesh::weld_chunks).collect();
        Self::join_chunks(&chunks.iter().collect::<Vec<_>>())
    }

    /// The indices of the vertices on an open edge, in ascending order.
    pub(crate) fn list_border_vertices(&self) -> Vec<u32> {
        // Round a closed fan, each neighbour follows the vertex in one triangle and precedes it in another, so the
        // hashes of their indices cancel.
        let hashes: Vec<u64> = (1..=self.vertices.len() as u64).map(mix_bits).collect();
        let mut sums = vec![0u64; hashes.len()];
        for &[a, b, c] in &self.triangles {
            let [a, b, c] = [a as usize, b as usize, c as usize];
            for (vertex, next, previous) in [(a, b, c), (b, c, a), (c, a, b)] {
                sums[vertex] = sums[vertex].wrapping_add(hashes[next]).wrapping_sub(hashes[previous]);
            }
        }
        (0..).zip(sums).filter(|&(_, sum)| sum != 0).map(|(vertex, _)| vertex).collect()
    }

    /// Concatenates welded `chunks`, and merges the vertices that their borders share. The vertices stay in chunk
    /// order, and the triangles are sorted by group, then by chunk.
    pub(crate) fn join_chunks(chunks: &[&Self]) -> Self {
        let (placements, vertex_count) = place_chunks(chunks);
        let mut vertices: Vec<Vertex> = bytemuck::zeroed_vec(vertex_count);
        let mut triangles = vec![[0u32; 3]; chunks.iter().map(|chunk| chunk.triangles.len()).sum()];

        let mut remaining_vertices = vertices.as_mut_slice();
        let mut targets: Vec<_> = std::iter::zip(chunks, &placements)
            .map(|(chunk, placement)| {
                let new_count = chunk.vertices.len() - placement.duplicates.len();
                (remaining_vertices.split_off_mut(..new_count).unwrap_or_default(), Vec::with_capacity(5))
            })
            .collect();
        let mut remaining_triangles = triangles.as_mut_slice();
        let mut triangle_count = 0;
        let groups = std::array::from_fn(|group| {
            let first_triangle = triangle_count;
            for (chunk, (_, group_targets)) in chunks.iter().zip(&mut targets) {
                let count = chunk.groups[group].len();
                group_targets.push(remaining_triangles.split_off_mut(..count).unwrap_or_default());
                triangle_count += count;
            }
            first_triangle..triangle_count
        });
        (chunks, placements, targets).into_par_iter().for_each(|(chunk, placement, (vertices, groups))| {
            chunk.copy_chunk(&placement, vertices, groups);
        });
        Self { vertices, triangles, groups }
    }

    /// Writes the vertices that no earlier chunk has to `vertices`, and each group's triangles to `groups`.
    fn copy_chunk(&self, placement: &ChunkPlacement, vertices: &mut [Vertex], groups: Vec<&mut [[u32; 3]]>) {
        let mut joined_indices = vec![EMPTY; self.vertices.len()];
        for &[local_index, joined_index] in &placement.duplicates {
            joined_indices[local_index as usize] = joined_index;
        }
        let mut new_count = 0;
        for (joined_index, vertex) in joined_indices.iter_mut().zip(&self.vertices) {
            if *joined_index == EMPTY {
                *joined_index = placement.first_vertex + new_count as u32;
                vertices[new_count] = *vertex;
                new_count += 1;
            }
        }
        for (targets, range) in groups.into_iter().zip(self.groups.clone()) {
            for (target, &[a, b, c]) in targets.iter_mut().zip(&self.triangles[range]) {
                *target =
                    [joined_indices[a as usize], joined_indices[b as usize], joined_indices[c as usize]];
            }
        }
    }
}

/// Each chunk's placement, and the vertex count of the joined mesh.
fn place_chunks(chunks: &[&Mesh]) -> (Vec<ChunkPlacement>, usize) {
    let borders: Vec<Vec<(u32, PositionKey)>> = chunks
        .par_iter()
        .map(|chunk| {
            let border = chunk.list_border_vertices().into_iter();
            border.map(|index| (index, chunk.vertices[index as usize].position_key())).collect()
        })
        .collect();
    let mut joined_indices = FxHashMap::<PositionKey, u32>::default();
    joined_indices.reserve(borders.iter().map(Vec::len).sum::<usize>() / 2);
    let mut first_vertex = 0;
    let placements = chunks.iter().zip(borders).map(|(chunk, border)| {
        let mut placement = ChunkPlacement { first_vertex, duplicates: Vec::new() };
        for (local_index, key) in border {
            match joined_indices.entry(key) {
                Entry::Occupied(entry) => placement.duplicates.push([local_index, *entry.get()]),
                Entry::Vacant(entry) => {
                    entry.insert(first_vertex + local_index - placement.duplicates.len() as u32);
                }
            }
        }
        first_vertex += (chunk.vertices.len() - placement.duplicates.len()) as u32;
        placement
    });
    (placements.collect(), first_vertex as usize)
}

impl UnweldedMesh {
    /// Each chunk as a mesh of its own.
    pub fn weld_chunks(&self) -> impl Iterator<Item = Mesh> {
        self.chunks.iter().map(|groups| {
            Mesh::from_groups(&self.vertices, groups.clone().map(|range| &self.triangles[range]))
        })
    }
}
