//! The acceleration structures of a chunked mesh, which queries, water and decor share.
//!
//! A chunk's BVH and adjacency are built on first use, and are kept for as long as the chunk is unchanged.

use std::sync::{Arc, OnceLock};

use glam::{IVec3, Vec3};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{
    Aabb, AirGap, ChunkedMesh, Mesh, MeshBvh, PositionKey, bounds, to_position_key,
    vertical_raycaster::VerticalLine,
};
use crate::math::SpatialHash;

/// At least this many chunks are indexed per rayon job, so that a small edit never waits for a busy pool.
const MIN_CHUNKS_PER_JOB: usize = 16;

/// The targets of each vertex's outgoing half-edges, in compressed sparse row form.
#[derive(Debug)]
struct VertexAdjacency {
    vertex_indices: FxHashMap<PositionKey, u32>,
    offsets: Vec<u32>,
    targets: Vec<u32>,
}

impl VertexAdjacency {
    fn new(mesh: &Mesh) -> Self {
        let mut offsets = vec![0u32; mesh.vertices.len() + 1];
        for &vertex in mesh.triangles.as_flattened() {
            offsets[vertex as usize] += 1;
        }
        for vertex in 1..offsets.len() {
            offsets[vertex] += offsets[vertex - 1];
        }
        let mut targets = vec![0; 3 * mesh.triangles.len()];
        for &[a, b, c] in &mesh.triangles {
            for (source, target) in [(a, b), (b, c), (c, a)] {
                offsets[source as usize] -= 1;
                targets[offsets[source as usize] as usize] = target;
            }
        }
        let vertex_indices = mesh.vertices.iter().map(|vertex| vertex.position_key()).zip(0..).collect();
        Self { vertex_indices, offsets, targets }
    }

    #[inline]
    fn get_neighbours(&self, vertex: usize) -> &[u32] {
        &self.targets[self.offsets[vertex] as usize..self.offsets[vertex + 1] as usize]
    }
}

/// One chunk's mesh, with its acceleration structures.
#[derive(Debug)]
pub(crate) struct IndexedChunk {
    pub coordinate: IVec3,
    pub mesh: Arc<Mesh>,
    pub bounds: Aabb,
    bvh: OnceLock<MeshBvh>,
    adjacency: OnceLock<VertexAdjacency>,
}

impl IndexedChunk {
    fn new(coordinate: IVec3, mesh: Arc<Mesh>) -> Self {
        let bounds = bounds::enclose_points(mesh.vertices.iter().map(|vertex| vertex.position.into()));
        Self { coordinate, mesh, bounds, bvh: OnceLock::new(), adjacency: OnceLock::new() }
    }

    pub fn bvh(&self) -> &MeshBvh {
        // A thread that waited for rayon in here could steal a job that reenters it.
        self.bvh.get_or_init(|| MeshBvh::new(&self.mesh))
    }

    fn adjacency(&self) -> &VertexAdjacency {
        self.adjacency.get_or_init(|| VertexAdjacency::new(&self.mesh))
    }

    /// The index of the vertex at `position`, if the chunk has one.
    #[inline]
    pub fn find_vertex(&self, position: Vec3) -> Option<usize> {
        if !bounds::contains(&self.bounds, position) {
            return None;
        }
        self.adjacency().vertex_indices.get(&to_position_key(position)).map(|&vertex| vertex as usize)
    }

    /// Calls `visit` with the corners of each triangle whose bounds overlap `query`, in index order.
    pub fn visit_triangles(&self, query: &Aabb, mut visit: impl FnMut([Vec3; 3])) {
        self.bvh().traverse(
            &mut 0.0,
            |node_bounds| if bounds::overlaps(node_bounds, query) { 0.0 } else { f32::INFINITY },
            |triangle, _| {
                let corners = self.mesh.corners(self.mesh.triangles[triangle]);
                if bounds::overlaps(&bounds::enclose_points(corners), query) {
                    visit(corners);
                }
            },
        );
    }

    /// The size of the mesh and the BVH.
    pub fn count_bytes(&self) -> u64 {
        self.mesh.byte_count() + self.bvh().byte_count()
    }
}

/// A chunked mesh that can be queried by position. A vertex is identified by its position, in any chunk.
#[derive(Debug)]
pub(crate) struct MeshIndex {
    pub mesh: ChunkedMesh,
    /// In the order of `mesh`.
    chunks: Vec<Arc<IndexedChunk>>,
    chunk_indices: FxHashMap<IVec3, u32>,
    /// Indices into `chunks`. The columns are offset by half a chunk, so that each chunk is in four of them.
    columns: SpatialHash<u32>,
}

impl MeshIndex {
    /// The structures of each chunk that `mesh` shares with `previous` are reused.
    pub fn new(mesh: ChunkedMesh, previous: Option<&Self>) -> Self {
        let mut chunks = Vec::new();
        let mut new_chunks = Vec::new();
        for (coordinate, chunk_mesh) in mesh.iter() {
            match previous.and_then(|previous| previous.get_chunk(coordinate)) {
                Some(chunk) if Arc::ptr_eq(&chunk.mesh, chunk_mesh) => chunks.push(chunk.clone()),
                _ => new_chunks.push((coordinate, chunk_mesh.clone())),
            }
        }
        chunks.par_extend(
            new_chunks
                .into_par_iter()
                .with_min_len(MIN_CHUNKS_PER_JOB)
                .map(|(coordinate, mesh)| Arc::new(IndexedChunk::new(coordinate, mesh))),
        );
        chunks.sort_by_key(|chunk| [chunk.coordinate.z, chunk.coordinate.y, chunk.coordinate.x]);
        let mut columns = SpatialHash::with_columns(mesh.chunk_size);
        for (chunk, index) in chunks.iter().zip(0..) {
            columns.insert(chunk.bounds.map(|corner| corner + mesh.chunk_size / 2.0), index);
        }
        let chunk_indices = chunks.iter().map(|chunk| chunk.coordinate).zip(0..).collect();
        Self { mesh, chunks, chunk_indices, columns }
    }

    /// Builds each missing BVH, so that no later query waits for one.
    pub fn build_bvhs(&self) {
        let chunks: Vec<_> = self.chunks.iter().filter(|chunk| chunk.bvh.get().is_none()).collect();
        chunks.into_par_iter().with_min_len(MIN_CHUNKS_PER_JOB).for_each(|chunk| _ = chunk.bvh());
    }

    /// Sorted by z, then y, then x.
    pub fn chunks(&self) -> &[Arc<IndexedChunk>] {
        &self.chunks
    }

    pub fn get_chunk(&self, coordinate: IVec3) -> Option<&Arc<IndexedChunk>> {
        self.chunk_indices.get(&coordinate).map(|&index| &self.chunks[index as usize])
    }

    /// The chunks whose bounds overlap the finite box `query`, in the order of [`Self::chunks`].
    pub fn find_chunks(&self, query: &Aabb) -> impl Iterator<Item = &IndexedChunk> + use<'_> {
        let candidates = self.columns.query_box(query.map(|corner| corner + self.mesh.chunk_size / 2.0));
        let mut indices: Vec<u32> = candidates
            .copied()
            .filter(|&index| bounds::overlaps(&self.chunks[index as usize].bounds, query))
            .collect();
        indices.sort_unstable();
        indices.dedup();
        indices.into_iter().map(|index| self.chunks[index as usize].as_ref())
    }

    /// A superset of the chunks that the vertical line through `point` crosses.
    fn iter_column(&self, point: Vec3) -> impl Iterator<Item = &IndexedChunk> {
        let indices = self.columns.query_point(point + self.mesh.chunk_size / 2.0);
        indices.iter().map(|&index| self.chunks[index as usize].as_ref())
    }

    /// The floor and the ceiling at `origin`. `None` if it is in rock, or lacks either.
    pub fn find_air_gap(&self, origin: Vec3) -> Option<AirGap> {
        self.cast_line(origin).to_air_gap()
    }

    /// As [`VerticalLine::to_open_gap`].
    pub fn find_open_gap(&self, origin: Vec3) -> Option<AirGap> {
        self.cast_line(origin).to_open_gap()
    }

    fn cast_line(&self, origin: Vec3) -> VerticalLine {
        let mut line = VerticalLine::new(origin);
        for chunk in self.iter_column(origin) {
            if line.may_hit(&chunk.bounds) {
                line.intersect_mesh(&chunk.mesh, chunk.bvh());
            }
        }
        line
    }

    /// Calls `visit` with the target of each half-edge that leaves the vertex at `position`.
    pub fn visit_neighbours(&self, position: Vec3, mut visit: impl FnMut(Vec3)) {
        for chunk in self.iter_column(position) {
            if let Some(vertex) = chunk.find_vertex(position) {
                for &neighbour in chunk.adjacency().get_neighbours(vertex) {
                    visit(chunk.mesh.vertices[neighbour as usize].position.into());
                }
            }
        }
    }
}
