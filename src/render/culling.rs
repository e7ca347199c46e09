//! Selects the triangles of a mesh that a view can see: chunks on the CPU, then clusters in compute passes.
//!
//! Culling is conservative, so it never changes an image.

use std::{
    num::NonZeroU64,
    ops::Range,
    sync::{Arc, OnceLock},
};

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, Vec3};
use wgpu::{BindingResource, BufferUsages};

use super::{
    camera::Projection,
    pipeline_cache::PipelineCache,
    pipelines::ComputeKernel,
    shader_interface::{CLUSTER_SIZE, CULLING_GROUP_SIZE, RenderBinding, TILE_COLUMN_COUNT, TILE_ROW_COUNT},
};
use crate::{
    Cave, Group, Result,
    field::{BRICK_SIZE, CHUNK_SIZE},
    gpu::{GpuMesh, Page, mesh::DRAW_BYTES},
};

/// The size of `Bounds` in the shader.
const BOUNDS_BYTES: u64 = 32;
const TILE_COUNT: u32 = TILE_COLUMN_COUNT * TILE_ROW_COUNT;
/// A mesh with no chunks is drawn in windows of this many triangles.
const WINDOW_SIZE: usize = 1024;

/// The part of an indirect draw of a page that lies between two triangle indices. Matches the shader's.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct DrawWindow {
    draw_index: u32,
    start: u32,
    end: u32,
}

/// A GPU mesh and the bounds of its parts.
#[derive(Clone, Debug)]
pub(crate) struct CullableMesh {
    pub mesh: GpuMesh,
    /// The side of a chunk and how far its triangles can extend past it, in metres. `None` for an uploaded mesh.
    chunk_size_and_margin: Option<(f32, f32)>,
    /// For each page, the bounds of its clusters. The first draw computes them.
    cluster_bounds: Arc<[OnceLock<wgpu::Buffer>]>,
}

/// A view, in the coordinates of the mesh.
pub(super) struct CullingView<'a> {
    pub projection: Projection,
    pub clip_from_model: Mat4,
    /// Chunks are selected if their distance from the eye is in this range, in metres.
    pub distances: Range<f32>,
    /// Whether to select a mesh that has no chunks.
    pub includes_uploaded_meshes: bool,
    pub tile_depths: &'a wgpu::Buffer,
}

/// The visible triangles of one page, as `window_count` indirect draws for each group.
pub(super) struct VisibleDraws<'a> {
    page: &'a Page,
    draws: wgpu::Buffer,
    window_count: u32,
}

impl VisibleDraws<'_> {
    pub fn draw(&self, render_pass: &mut wgpu::RenderPass<'_>, group: Group) {
        render_pass.set_vertex_buffer(0, self.page.vertices().slice(..));
        render_pass.set_index_buffer(self.page.indices().slice(..), wgpu::IndexFormat::Uint32);
        let offset = group as u64 * u64::from(self.window_count) * DRAW_BYTES;
        render_pass.multi_draw_indexed_indirect(&self.draws, offset, self.window_count);
    }
}

impl CullableMesh {
    pub fn from_mesh(mesh: GpuMesh) -> Self {
        let cluster_bounds = mesh.pages().iter().map(|_| OnceLock::new()).collect();
        Self { mesh, chunk_size_and_margin: None, cluster_bounds }
    }

    /// `mesh` must have been generated on the GPU, on the grid of `cave`.
    pub fn from_chunks(cave: &Cave, mesh: &GpuMesh) -> Self {
        let voxel_size = cave.blueprint().inputs.final_bricks.grid.voxel_size;
        let chunk_size = (BRICK_SIZE * CHUNK_SIZE) as f32 * voxel_size;
        Self { chunk_size_and_margin: Some((chunk_size, voxel_size)), ..Self::from_mesh(mesh.clone()) }
    }

    /// A mesh whose clusters have bounds that contain every camera.
    #[cfg(test)]
    pub fn without_culling(mesh: GpuMesh) -> Self {
        let mut uploads = crate::gpu::upload::UploadBatch::new(mesh.gpu());
        let cluster_bounds = mesh.pages().iter().map(|page| {
            let bounds = vec![[glam::Vec4::ZERO, glam::Vec4::splat(1e4)]; count_clusters(page) as usize];
            OnceLock::from(uploads.create_buffer(&bounds, BufferUsages::STORAGE).unwrap())
        });
        let cluster_bounds = cluster_bounds.collect();
        uploads.submit();
        Self { mesh, chunk_size_and_margin: None, cluster_bounds }
    }

    /// Records the passes that cull each page, and returns the draws that they write.
    pub(super) fn cull(
        &self,
        pipelines: &mut PipelineCache,
        encoder: &mut wgpu::CommandEncoder,
        view: &CullingView<'_>,
    ) -> Result<Vec<VisibleDraws<'_>>> {
        let mut visible_draws = Vec::new();
        for (page, cached_bounds) in self.mesh.pages().iter().zip(&*self.cluster_bounds) {
            let windows = self.select_windows(page, view);
            if page.triangle_count == 0 || windows.is_empty() {
                continue;
            }
            let bounds = match cached_bounds.get() {
                Some(bounds) => bounds,
                None => {
                    let bounds = compute_cluster_bounds(pipelines, page)?;
                    cached_bounds.get_or_init(|| bounds)
                }
            };
            visible_draws.push(trim_draws(pipelines, encoder, page, bounds, &windows, view)?);
        }
        Ok(visible_draws)
    }

    /// The windows of each group, for each selected chunk of `page`, nearest first.
    fn select_windows(&self, page: &Page, view: &CullingView<'_>) -> Vec<[DrawWindow; Group::ALL.len()]> {
        let create_windows = |offsets: [u64; Group::ALL.len()], start: usize, length: usize| {
            offsets.map(|offset| DrawWindow {
                draw_index: (offset / DRAW_BYTES) as u32,
                start: start as u32,
                end: (start + length) as u32,
            })
        };
        let Some((chunk_size, margin)) = self.chunk_size_and_margin else {
            let chunks = page.chunks().filter(|_| view.includes_uploaded_meshes);
            return chunks
                .flat_map(|(_, offsets)| {
                    let starts = (0..page.triangle_count).step_by(WINDOW_SIZE);
                    starts.map(move |start| create_windows(offsets, start, WINDOW_SIZE))
                })
                .collect();
        };
        let half_side = chunk_size / 2.0 + margin;
        let mut chunks = Vec::new();
        for (chunk, offsets) in page.chunks() {
            let centre = (chunk.as_vec3() + 0.5) * chunk_size;
            let distance = ((centre - view.projection.eye).abs() - half_side).max(Vec3::ZERO).length();
            if view.distances.contains(&distance) && view.projection.intersects_cube(centre, half_side) {
                chunks.push((distance, create_windows(offsets, 0, page.triangle_count)));
            }
        }
        chunks.sort_by(|(a, _), (b, _)| a.total_cmp(b));
        chunks.into_iter().map(|(_, windows)| windows).collect()
    }
}

/// Returns the farthest depth in each tile of `occluder_depth`. With `None`, nothing occludes.
pub(super) fn compute_tile_depths(
    pipelines: &mut PipelineCache,
    encoder: &mut wgpu::CommandEncoder,
    occluder_depth: Option<&wgpu::TextureView>,
) -> Result<wgpu::Buffer> {
    let tile_depths =
        pipelines.gpu.create_buffer("tile depths", 4 * u64::from(TILE_COUNT), BufferUsages::STORAGE);
    if let Some(depth) = occluder_depth {
        let resources = [
            (RenderBinding::OccluderDepth, BindingResource::TextureView(depth)),
            (RenderBinding::TileDepths, tile_depths.as_entire_binding()),
        ];
        pipelines.dispatch(
            encoder,
            ComputeKernel::ReduceDepth,
            &resources,
            TILE_COUNT / CULLING_GROUP_SIZE,
        )?;
    }
    Ok(tile_depths)
}

fn count_clusters(page: &Page) -> u32 {
    (page.triangle_count as u32).div_ceil(CLUSTER_SIZE)
}

/// Submits its own commands, since the result is cached even if the frame that asked for it is dropped.
fn compute_cluster_bounds(pipelines: &mut PipelineCache, page: &Page) -> Result<wgpu::Buffer> {
    let gpu = pipelines.gpu.clone();
    let cluster_count = count_clusters(page);
    let bounds =
        gpu.create_buffer("cluster bounds", BOUNDS_BYTES * u64::from(cluster_count), BufferUsages::STORAGE);
    let indices = wgpu::BufferBinding {
        buffer: page.indices(),
        offset: 0,
        size: NonZeroU64::new((page.triangle_count * size_of::<[u32; 3]>()) as u64),
    };
    let resources = [
        (RenderBinding::PageVertices, page.vertices().as_entire_binding()),
        (RenderBinding::PageIndices, BindingResource::Buffer(indices)),
        (RenderBinding::ClusterBounds, bounds.as_entire_binding()),
    ];
    let mut encoder = gpu.device.create_command_encoder(&Default::default());
    let group_count = cluster_count.div_ceil(CULLING_GROUP_SIZE);
    pipelines.dispatch(&mut encoder, ComputeKernel::BoundClusters, &resources, group_count)?;
    gpu.submit(Some(encoder.finish()));
    Ok(bounds)
}

fn trim_draws<'a>(
    pipelines: &mut PipelineCache,
    encoder: &mut wgpu::CommandEncoder,
    page: &'a Page,
    bounds: &wgpu::Buffer,
    chunk_windows: &[[DrawWindow; Group::ALL.len()]],
    view: &CullingView<'_>,
) -> Result<VisibleDraws<'a>> {
    let windows: Vec<DrawWindow> = (0..Group::ALL.len())
        .flat_map(|group| chunk_windows.iter().map(move |windows| windows[group]))
        .collect();
    let cluster_count = count_clusters(page);
    let gpu = &pipelines.gpu;
    let visibility = gpu.create_buffer("visibility", 4 * u64::from(cluster_count), BufferUsages::STORAGE);
    let draws = gpu.create_buffer(
        "trimmed draws",
        DRAW_BYTES * windows.len() as u64,
        BufferUsages::STORAGE | BufferUsages::INDIRECT,
    );
    let uniform = pipelines.upload(&[view.clip_from_model])?;
    let window_buffer = pipelines.upload(&windows)?;
    let resources = [
        (RenderBinding::CullingView, &uniform),
        (RenderBinding::ClusterBounds, bounds),
        (RenderBinding::TileDepths, view.tile_depths),
        (RenderBinding::ClusterVisibility, &visibility),
        (RenderBinding::DrawWindows, &window_buffer),
        (RenderBinding::PageDraws, page.draws()),
        (RenderBinding::TrimmedDraws, &draws),
    ]
    .map(|(binding, buffer)| (binding, buffer.as_entire_binding()));
    for (kernel, thread_count) in
        [(ComputeKernel::TestClusters, cluster_count), (ComputeKernel::TrimDraws, windows.len() as u32)]
    {
        pipelines.dispatch(encoder, kernel, &resources, thread_count.div_ceil(CULLING_GROUP_SIZE))?;
    }
    Ok(VisibleDraws { page, draws, window_count: chunk_windows.len() as u32 })
}
