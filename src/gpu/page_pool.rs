//! Partitions a mesh into pages, pools their buffers, and adapts their capacity after an overflow.

use std::sync::Arc;

use super::{
    device::{Gpu, add_headroom},
    ids::BufferId,
    layout::MAX_BINDING_BYTES,
    mesh::{GpuMesh, Page, PageBuffers, PageSize, TRIANGLE_BYTES, VERTEX_BYTES},
    mesh_passes::{MeshInput, PagePasses, queue_signs},
    recorder::Recorder,
    status::{MAX_PAGES, PageCounts, TOTALS_BYTES},
};
use crate::{
    Blueprint, Error, Result,
    field::{BRICK_SIZE, bricks::Chunk},
    mesh::table,
};

/// The report's name for all the passes of the mesher.
pub(super) const MESH_PASS_NAME: &str = "mesh";
const INITIAL_BRICKS_PER_PAGE: usize = 32_768;
const INITIAL_VERTICES_PER_BRICK: f64 = 52.0;
/// The thickness of the stored bricks around a wall, in voxels, for which `vertices_per_brick` is not scaled.
const REFERENCE_BAND_VOXELS: f32 = 18.0;
/// A closed surface has about two triangles for each vertex, but each split edge adds two copies of its new vertex.
const TRIANGLES_PER_VERTEX: f64 = 1.6;
/// A page that overflows skips its later passes, so its counts are multiplied by this.
const OVERFLOW_GROWTH_FACTOR: f64 = 1.2;
/// Draw arguments are small, so a page gets this many times as many as it needs.
const CHUNK_CAPACITY_FACTOR: u64 = 2;

#[derive(Debug)]
pub(super) struct MeshPagePool {
    /// Every set of buffers. One is free if no mesh shares it.
    buffers: Vec<Arc<PageBuffers>>,
    pub bricks_per_page: usize,
    /// The vertex capacity that is allocated for each brick, before [`estimate_surface_density`] scales it.
    pub vertices_per_brick: f64,
    /// The maximum size of a vertex or index buffer.
    pub max_buffer_bytes: u64,
    /// The result of [`estimate_surface_density`] for the mesh in progress.
    surface_density: f64,
    /// The pages of the mesh in progress, each with its brick count.
    pending_pages: Vec<(Page, usize)>,
}

impl MeshPagePool {
    /// Call this inside [`Gpu::with_error_scope`].
    pub fn new(recorder: &mut Recorder) -> Result<Self> {
        recorder.resources.upload_buffer(BufferId::Cases, &table::pack_case_tables())?;
        recorder.resources.submit_uploads();
        recorder.resources.reserve_buffer(BufferId::Totals, TOTALS_BYTES)?;
        Ok(Self {
            buffers: Vec::new(),
            bricks_per_page: INITIAL_BRICKS_PER_PAGE,
            vertices_per_brick: INITIAL_VERTICES_PER_BRICK,
            max_buffer_bytes: MAX_BINDING_BYTES,
            surface_density: 1.0,
            pending_pages: Vec::new(),
        })
    }

    /// Queues the commands that mesh `input`, one page after another.
    pub fn queue_mesh(&mut self, recorder: &mut Recorder, input: MeshInput<'_>) -> Result<()> {
        self.pending_pages.clear();
        self.surface_density = input.blueprint.map_or(1.0, estimate_surface_density);
        recorder.pass_name = MESH_PASS_NAME;
        if !input.has_signs {
            queue_signs(recorder, input.slot_count, input.field)?;
        }
        let mut remaining_chunks = input.chunks;
        while let Some(first_slot) = remaining_chunks.first().map(|chunk| chunk.slots.start) {
            if self.pending_pages.len() == MAX_PAGES {
                return Err(Error::TooLarge(format!(
                    "the mesh needs more than {MAX_PAGES} pages of buffers; use larger voxels"
                )));
            }
            let chunk_count = count_page_chunks(remaining_chunks, self.bricks_per_page);
            let (chunks, later_chunks) = remaining_chunks.split_at(chunk_count);
            remaining_chunks = later_chunks;

            let slots = first_slot..chunks[chunk_count - 1].slots.end;
            let brick_count = slots.len();
            let buffers = self.acquire_buffers(recorder.gpu(), brick_count, chunk_count);
            let page = Page::new(buffers, chunks.iter().map(|chunk| chunk.coordinate).collect());
            PagePasses::new(recorder, input, &page, slots).queue()?;
            let offset = self.pending_pages.len() as u64 * TOTALS_BYTES;
            recorder.copy_buffer(BufferId::Totals, BufferId::PageTotals, offset..offset + TOTALS_BYTES)?;
            self.pending_pages.push((page, brick_count));
        }
        Ok(())
    }

    /// Returns the mesh that was queued last. If a page overflowed, it grows the capacities and returns `None`.
    pub fn finish_mesh(&mut self, gpu: &Gpu, page_counts: &[PageCounts]) -> Option<GpuMesh> {
        let mut pages = Vec::new();
        let mut has_overflowed = false;
        for ((page, brick_count), counts) in
            std::mem::take(&mut self.pending_pages).into_iter().zip(page_counts)
        {
            let required =
                PageSize { vertices: counts.vertices.into(), triangles: counts.triangles.into(), chunks: 0 };
            if !page.buffers.capacity.contains(required) {
                has_overflowed = true;
                let vertex_count =
                    f64::from(counts.vertices).max(f64::from(counts.triangles) / TRIANGLES_PER_VERTEX);
                let vertices_per_brick =
                    vertex_count / (brick_count as f64 * self.surface_density) * OVERFLOW_GROWTH_FACTOR;
                self.vertices_per_brick = self.vertices_per_brick.max(vertices_per_brick);
            }
            if !self.max_capacity().contains(required) {
                self.bricks_per_page = self.bricks_per_page.min(brick_count / 2);
            }
            pages.push(Page {
                vertex_count: counts.vertices as usize,
                triangle_count: counts.triangles as usize,
                ..page
            });
        }
        (!has_overflowed).then(|| GpuMesh::new(gpu, pages))
    }

    /// Drops the pool after an error, because a failed allocation leaves an invalid handle.
    pub fn release(&mut self) {
        self.buffers.clear();
        self.pending_pages.clear();
    }

    fn max_capacity(&self) -> PageSize {
        PageSize {
            vertices: self.max_buffer_bytes / VERTEX_BYTES,
            triangles: self.max_buffer_bytes / TRIANGLE_BYTES,
            chunks: u64::MAX,
        }
    }

    /// Returns the smallest free buffers that are large enough, or else allocates new ones.
    fn acquire_buffers(&mut self, gpu: &Gpu, brick_count: usize, chunk_count: usize) -> Arc<PageBuffers> {
        let max_capacity = self.max_capacity();
        let vertex_count =
            (brick_count as f64 * self.surface_density * self.vertices_per_brick).ceil() as u64;
        let required = PageSize {
            vertices: vertex_count.min(max_capacity.vertices),
            triangles: ((TRIANGLES_PER_VERTEX * vertex_count as f64).ceil() as u64)
                .min(max_capacity.triangles),
            chunks: chunk_count as u64,
        };
        let candidates =
            self.buffers.iter().filter(|buffers| is_free(buffers) && buffers.capacity.contains(required));
        if let Some(buffers) = candidates.min_by_key(|buffers| buffers.capacity) {
            return buffers.clone();
        }
        // Evicting a set that is too small bounds the pool by the peak number of live pages.
        if let Some(index) = self.buffers.iter().position(is_free) {
            self.buffers.swap_remove(index);
        }
        let capacity = PageSize {
            vertices: add_headroom(required.vertices, max_capacity.vertices),
            triangles: add_headroom(required.triangles, max_capacity.triangles),
            chunks: CHUNK_CAPACITY_FACTOR * required.chunks,
        };
        let buffers = Arc::new(PageBuffers::new(gpu, capacity));
        self.buffers.push(buffers.clone());
        buffers
    }
}

/// The number of leading `chunks` that form one page. A page has at least one chunk, whatever its size.
pub(super) fn count_page_chunks(chunks: &[Chunk], bricks_per_page: usize) -> usize {
    let Some(first) = chunks.first() else { return 0 };
    chunks.partition_point(|chunk| chunk.slots.end - first.slots.start <= bricks_per_page).max(1)
}

/// The relative area of wall in each brick. Erosion's depth is fixed in metres, so with smaller voxels more of the
/// bricks lie behind the wall.
fn estimate_surface_density(blueprint: &Blueprint) -> f64 {
    let grid = blueprint.inputs.final_bricks.grid;
    let band_voxels = (grid.band_width() + grid.truncation()) / grid.voxel_size + BRICK_SIZE as f32;
    f64::from(REFERENCE_BAND_VOXELS / band_voxels)
}

fn is_free(buffers: &Arc<PageBuffers>) -> bool {
    Arc::strong_count(buffers) == 1
}
