//! A mesh in GPU buffers, ready to draw.

use std::{ops::Range, sync::Arc};

use glam::IVec3;
use rayon::prelude::*;
use wgpu::{BufferUsages, util::DrawIndexedIndirectArgs};

use super::{device::Gpu, upload::UploadBatch};
use crate::{
    Group, Mesh, Result, Vertex,
    field::{CHUNK_SIZE, bricks::get_sort_key},
};

pub(super) const VERTEX_BYTES: u64 = size_of::<Vertex>() as u64;
pub(super) const TRIANGLE_BYTES: u64 = size_of::<[u32; 3]>() as u64;
pub(crate) const DRAW_BYTES: u64 = size_of::<DrawIndexedIndirectArgs>() as u64;
/// A chunk has one indirect draw for each group.
const CHUNK_BYTES: u64 = Group::ALL.len() as u64 * DRAW_BYTES;
/// Readback welds at most this many chunks on the calling thread, so that a small edit never waits for a busy pool.
const MAX_SERIAL_CHUNK_COUNT: usize = 16;

/// The element counts of a page: either its contents or its capacity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct PageSize {
    pub vertices: u64,
    pub triangles: u64,
    pub chunks: u64,
}

impl PageSize {
    /// The sizes of the vertex, index and draw buffers, in bytes.
    fn to_bytes(self) -> [u64; 3] {
        [self.vertices * VERTEX_BYTES, self.triangles * TRIANGLE_BYTES, self.chunks * CHUNK_BYTES]
    }

    pub fn contains(self, other: Self) -> bool {
        self.vertices >= other.vertices && self.triangles >= other.triangles && self.chunks >= other.chunks
    }
}

/// One page's buffers. They return to their pool when the last mesh that holds them is dropped.
#[derive(Debug)]
pub(super) struct PageBuffers {
    vertices: wgpu::Buffer,
    indices: wgpu::Buffer,
    draws: wgpu::Buffer,
    pub capacity: PageSize,
}

impl PageBuffers {
    pub fn new(gpu: &Gpu, capacity: PageSize) -> Self {
        let [vertex_bytes, index_bytes, draw_bytes] = capacity.to_bytes();
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        Self {
            vertices: gpu.create_buffer("vertices", vertex_bytes, usage | BufferUsages::VERTEX),
            indices: gpu.create_buffer("indices", index_bytes, usage | BufferUsages::INDEX),
            draws: gpu.create_buffer("draws", draw_bytes, usage | BufferUsages::INDIRECT),
            capacity,
        }
    }
}

/// A run of chunks that share one vertex buffer and one index buffer. A chunk is a cube of 32³ voxels.
#[derive(Clone, Debug)]
pub struct Page {
    pub(super) buffers: Arc<PageBuffers>,
    /// The coordinate of each chunk that has draw arguments, in order.
    pub(crate) coordinates: Arc<[IVec3]>,
    /// The index ranges of the chunks that no edit has replaced.
    pub(super) visible_ranges: Arc<[Range<usize>]>,
    pub(crate) vertex_count: usize,
    pub(crate) triangle_count: usize,
}

impl Page {
    pub(super) fn new(buffers: Arc<PageBuffers>, coordinates: Arc<[IVec3]>) -> Self {
        let visible_ranges = std::iter::once(0..coordinates.len()).collect();
        Self { buffers, coordinates, visible_ranges, vertex_count: 0, triangle_count: 0 }
    }

    /// [`Vertex`] items, as [`GpuMesh::VERTEX_LAYOUT`] describes.
    pub fn vertices(&self) -> &wgpu::Buffer {
        &self.buffers.vertices
    }

    /// `Uint32` indices.
    pub fn indices(&self) -> &wgpu::Buffer {
        &self.buffers.indices
    }

    /// Indexed indirect draw arguments.
    pub fn draws(&self) -> &wgpu::Buffer {
        &self.buffers.draws
    }

    /// The chunks to draw: each one's coordinate, and the byte offset of each group's arguments in [`Self::draws`].
    /// The chunk `[0, 0, 0]` starts at the centre of the box.
    pub fn chunks(&self) -> impl Iterator<Item = (IVec3, [u64; Group::ALL.len()])> {
        let indices = self.visible_ranges.iter().cloned().flatten();
        indices.map(|index| (self.coordinates[index], Group::ALL.map(|group| self.draw_offset(group, index))))
    }

    fn draw_offset(&self, group: Group, chunk_index: usize) -> u64 {
        (group as usize * self.coordinates.len() + chunk_index) as u64 * DRAW_BYTES
    }

    fn find_chunk(&self, chunk: IVec3) -> Option<usize> {
        self.coordinates
            .binary_search_by_key(&get_sort_key(chunk * CHUNK_SIZE), |&other| {
                get_sort_key(other * CHUNK_SIZE)
            })
            .ok()
    }

    /// A copy of this page in which `chunks` are hidden.
    fn without_chunks(&self, chunks: &[IVec3]) -> Self {
        let mut page = self.clone();
        for index in chunks.iter().filter_map(|&chunk| self.find_chunk(chunk)) {
            page.visible_ranges = page
                .visible_ranges
                .iter()
                .flat_map(|range| [range.start..range.end.min(index), range.start.max(index + 1)..range.end])
                .filter(|range| !range.is_empty())
                .collect();
        }
        page
    }

    /// Reads the page back as the mesher wrote it. The result's chunks are those of [`Self::chunks`].
    #[cfg(test)]
    pub(crate) fn read(&self, gpu: &Gpu) -> Result<crate::mesh::UnweldedMesh> {
        self.download(gpu, |vertices, triangles, chunks| crate::mesh::UnweldedMesh {
            vertices: vertices.to_vec(),
            triangles: triangles.to_vec(),
            chunks: chunks.into_iter().map(|(_, groups)| groups).collect(),
            material_weights: Vec::new(),
        })
    }

    /// Reads back each of [`Self::chunks`], and welds it straight from the mapped buffer.
    fn read_chunks(&self, gpu: &Gpu) -> Result<Vec<(IVec3, Arc<Mesh>)>> {
        self.download(gpu, |vertices, triangles, chunks| {
            let min_job_length =
                if chunks.len() <= MAX_SERIAL_CHUNK_COUNT { MAX_SERIAL_CHUNK_COUNT } else { 1 };
            let meshes = chunks.into_par_iter().with_min_len(min_job_length).map(|(chunk, groups)| {
                (chunk, Arc::new(Mesh::from_groups(vertices, groups.map(|range| &triangles[range]))))
            });
            meshes.collect()
        })
    }

    /// Passes to `read` the vertices, the triangles, and each visible chunk's range of triangles for each group.
    fn download<T>(
        &self,
        gpu: &Gpu,
        read: impl FnOnce(&[Vertex], &[[u32; 3]], Vec<(IVec3, [Range<usize>; 5])>) -> T,
    ) -> Result<T> {
        let size = PageSize {
            vertices: self.vertex_count as u64,
            triangles: self.triangle_count as u64,
            chunks: self.coordinates.len() as u64,
        };
        let [vertex_bytes, index_bytes, draw_bytes] = size.to_bytes();
        gpu.download(
            vertex_bytes + index_bytes + draw_bytes,
            |encoder, target| {
                encoder.copy_buffer_to_buffer(self.vertices(), 0, target, 0, vertex_bytes);
                encoder.copy_buffer_to_buffer(self.indices(), 0, target, vertex_bytes, index_bytes);
                encoder.copy_buffer_to_buffer(
                    self.draws(),
                    0,
                    target,
                    vertex_bytes + index_bytes,
                    draw_bytes,
                );
            },
            |bytes| {
                let (vertices, rest) = bytes.split_at(vertex_bytes as usize);
                let (indices, draws) = rest.split_at(index_bytes as usize);
                let chunks = self.chunks().map(|(chunk, offsets)| {
                    (chunk, offsets.map(|offset| parse_triangle_range(draws, offset)))
                });
                // A mapped range is aligned to `MAP_ALIGNMENT`, but an empty download is not.
                read(
                    bytemuck::try_cast_slice(vertices).unwrap_or_default(),
                    bytemuck::try_cast_slice(indices).unwrap_or_default(),
                    chunks.collect(),
                )
            },
        )
    }
}

/// The triangles of the indirect draw at byte `offset` of `draws`.
fn parse_triangle_range(draws: &[u8], offset: u64) -> Range<usize> {
    let draw: DrawIndexedIndirectArgs =
        bytemuck::pod_read_unaligned(&draws[offset as usize..][..DRAW_BYTES as usize]);
    draw.first_index as usize / 3..(draw.first_index + draw.index_count) as usize / 3
}

/// A mesh in GPU buffers. Clones share them, and no later generation writes to them while one lives.
#[derive(Clone, Debug)]
pub struct GpuMesh {
    gpu: Gpu,
    pages: Vec<Page>,
    triangle_count: usize,
}

impl GpuMesh {
    /// The layout of [`Vertex`], at locations 0 to 3, with `weights` at location 15. The locations between are free for
    /// other buffers.
    pub const VERTEX_LAYOUT: wgpu::VertexBufferLayout<'static> = wgpu::VertexBufferLayout {
        array_stride: VERTEX_BYTES,
        step_mode: wgpu::VertexStepMode::Vertex,
        attributes: &wgpu::vertex_attr_array![
            0 => Float32x3, 1 => Float32x3, 2 => Snorm8x4, 3 => Unorm8x4, 15 => Unorm8x4
        ],
    };

    pub(super) fn new(gpu: &Gpu, pages: Vec<Page>) -> Self {
        Self { gpu: gpu.clone(), triangle_count: pages.iter().map(|page| page.triangle_count).sum(), pages }
    }

    /// This mesh with its chunks replaced by those of `patch`. The result has `triangle_count` triangles.
    pub(crate) fn with_patch(&self, patch: &Self, triangle_count: usize) -> Self {
        let chunks: Vec<IVec3> =
            patch.pages.iter().flat_map(|page| page.coordinates.iter().copied()).collect();
        let pages = self
            .pages
            .iter()
            .map(|page| page.without_chunks(&chunks))
            .filter(|page| !page.visible_ranges.is_empty())
            .chain(patch.pages.iter().cloned())
            .collect();
        Self { gpu: self.gpu.clone(), pages, triangle_count }
    }

    /// Uploads a mesh that was made on the CPU, as one page of one chunk.
    pub fn upload(gpu: &Gpu, mesh: &Mesh) -> Result<Self> {
        let vertex_count = mesh.vertices.len();
        let triangle_count = mesh.triangles.len();
        let capacity = PageSize {
            vertices: vertex_count.max(1) as u64,
            triangles: triangle_count.max(1) as u64,
            chunks: 1,
        };
        let draws = mesh.groups.clone().map(|triangles| DrawIndexedIndirectArgs {
            index_count: 3 * triangles.len() as u32,
            instance_count: 1,
            first_index: 3 * triangles.start as u32,
            ..Default::default()
        });
        gpu.with_error_scope(|| {
            let buffers = PageBuffers::new(gpu, capacity);
            let mut uploads = UploadBatch::new(gpu);
            uploads.write_buffer(&buffers.vertices, &mesh.vertices)?;
            uploads.write_buffer(&buffers.indices, &mesh.triangles)?;
            uploads.write_buffer(&buffers.draws, &draws)?;
            uploads.submit();
            let page = Page::new(Arc::new(buffers), Arc::new([IVec3::ZERO]));
            Ok(Self::new(gpu, vec![Page { vertex_count, triangle_count, ..page }]))
        })
    }

    /// The device that holds it.
    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    /// Most caves have one page; a large one has several, so that each buffer is under 128 MiB.
    /// Chunks that an edit has changed are in pages of their own.
    pub fn pages(&self) -> &[Page] {
        &self.pages
    }

    /// The number of triangles.
    pub fn triangle_count(&self) -> usize {
        self.triangle_count
    }

    /// Draws one group with the pass's pipeline, with the vertices in slot 0.
    pub fn draw(&self, pass: &mut wgpu::RenderPass<'_>, group: Group) {
        for page in &self.pages {
            pass.set_vertex_buffer(0, page.vertices().slice(..));
            pass.set_index_buffer(page.indices().slice(..), wgpu::IndexFormat::Uint32);
            for range in page.visible_ranges.iter() {
                let offset = page.draw_offset(group, range.start);
                pass.multi_draw_indexed_indirect(page.draws(), offset, range.len() as u32);
            }
        }
    }

    /// Reads it back and welds its chunks. This waits for the device.
    pub fn read(&self) -> Result<Mesh> {
        Ok(Mesh::join_chunks(&self.read_chunks()?.iter().map(|(_, mesh)| mesh.as_ref()).collect::<Vec<_>>()))
    }

    /// Reads back each chunk, including any empty one, sorted by z, then y, then x. This waits for the device.
    pub(crate) fn read_chunks(&self) -> Result<Vec<(IVec3, Arc<Mesh>)>> {
        let mut chunks = Vec::new();
        for page in &self.pages {
            chunks.extend(page.read_chunks(&self.gpu)?);
        }
        chunks.sort_by_key(|&(chunk, _)| get_sort_key(chunk * CHUNK_SIZE));
        Ok(chunks)
    }

    pub(crate) fn byte_count(&self) -> u64 {
        self.pages.iter().flat_map(|page| page.buffers.capacity.to_bytes()).sum()
    }
}
