//! The buffers and textures of the compute passes. They grow on demand and are reused between jobs.

use std::ops::Range;

use bytemuck::Pod;
use glam::UVec3;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use wgpu::{BufferUsages, TextureFormat, TextureUsages};

use super::{
    device::{Gpu, add_headroom},
    ids::{BufferId, TextureId},
    layout::{
        ATLAS_DEPTH, ATLAS_HEIGHT, ATLAS_LAYER_SIZE, BRICKS_PER_LAYER, FRAME_LAYER_SIZE, MAX_BINDING_BYTES,
        TABLE_HEIGHT, TABLE_WIDTH, select_layer, to_extent,
    },
    upload::UploadBatch,
};
use crate::{
    Error, Result,
    blueprint::BrickTask,
    field::{BRICK_SAMPLES, Samples},
};

/// wgpu's default limits.
const MAX_TEXTURE_DEPTH: u32 = 2048;
const MAX_UNIFORM_BYTES: u64 = 64 << 10;
/// An empty array is still bound, and a binding must hold at least one element of any shader's array.
const MIN_BUFFER_BYTES: u64 = 512;
const BUFFER_ALIGNMENT_BYTES: u64 = 256;
/// The fixed-size buffers, which are allocated once, at construction.
const PERSISTENT_BUFFERS: [BufferId; 5] = [
    BufferId::Cases,
    BufferId::Totals,
    BufferId::PageTotals,
    BufferId::ExtraComponents,
    BufferId::StatisticsCounters,
];
/// Limits an atlas readback buffer to 16 MiB.
const LAYERS_PER_READBACK: usize = 4;
const ATLAS_ROW_BYTES: u32 = size_of::<f32>() as u32 * ATLAS_LAYER_SIZE.x;
const TABLE_LAYER_SIZE: UVec3 = UVec3::new(TABLE_WIDTH, TABLE_HEIGHT, 1);
const TABLE_ROW_BYTES: usize = size_of::<[u32; 4]>() * TABLE_WIDTH as usize;
const TABLE_LAYER_BYTES: usize = TABLE_ROW_BYTES * TABLE_HEIGHT as usize;

/// Allocate and upload inside [`Gpu::with_error_scope`]. Uploads take effect at [`Self::submit_uploads`].
#[derive(Debug)]
pub(super) struct Resources {
    pub gpu: Gpu,
    /// Whether each atlas channel has its own texture, so that a job can resume at any stage. Otherwise the channels
    /// share four textures, and only the bedrock and the finished field outlast a job.
    pub keeps_checkpoints: bool,
    buffers: FxHashMap<BufferId, wgpu::Buffer>,
    textures: FxHashMap<TextureId, wgpu::TextureView>,
    uploads: UploadBatch,
}

impl Resources {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            gpu: gpu.clone(),
            keeps_checkpoints: false,
            buffers: FxHashMap::default(),
            textures: FxHashMap::default(),
            uploads: UploadBatch::new(gpu),
        }
    }

    pub fn buffer(&self, id: BufferId) -> Result<&wgpu::Buffer> {
        self.buffers.get(&id).ok_or_else(|| Error::internal(format!("the buffer {id:?} is not allocated")))
    }

    pub fn texture(&self, id: TextureId) -> Result<&wgpu::TextureView> {
        let view = self.textures.get(&self.find_storage(id));
        view.ok_or_else(|| Error::internal(format!("the texture {id:?} is not allocated")))
    }

    /// The key of `id` in `textures`.
    fn find_storage(&self, id: TextureId) -> TextureId {
        if self.keeps_checkpoints { id } else { id.to_shared_storage() }
    }

    /// Ensures that a buffer has at least `byte_count` bytes. Growing it discards its contents.
    pub fn reserve_buffer(&mut self, id: BufferId, byte_count: u64) -> Result<()> {
        if byte_count > MAX_BINDING_BYTES {
            return Err(Error::TooLarge(format!(
                "`{}` needs {byte_count} bytes, and a buffer holds at most {MAX_BINDING_BYTES}; use larger voxels",
                id.name()
            )));
        }
        if self.buffers.get(&id).is_none_or(|buffer| buffer.size() < byte_count) {
            // As for textures, only a buffer that grows gets spare capacity.
            let capacity = match self.buffers.remove(&id) {
                Some(_) => add_headroom(byte_count, MAX_BINDING_BYTES),
                None => byte_count,
            };
            let size = capacity.max(MIN_BUFFER_BYTES).next_multiple_of(BUFFER_ALIGNMENT_BYTES);
            let mut usage = BufferUsages::STORAGE
                | BufferUsages::INDIRECT
                | BufferUsages::COPY_SRC
                | BufferUsages::COPY_DST;
            usage.set(BufferUsages::UNIFORM, size <= MAX_UNIFORM_BYTES);
            self.buffers.insert(id, self.gpu.create_buffer(id.name(), size, usage));
        }
        Ok(())
    }

    /// Ensures that a 3D texture has at least `layer_count` layers. Growing it discards its contents.
    fn reserve_texture(
        &mut self,
        id: TextureId,
        format: TextureFormat,
        layer_size: UVec3,
        layer_count: usize,
    ) -> Result<()> {
        let id = self.find_storage(id);
        let max_layer_count = u64::from(MAX_TEXTURE_DEPTH / layer_size.z);
        if layer_count as u64 > max_layer_count {
            return Err(Error::TooLarge(format!(
                "`{}` needs {layer_count} layers, and a texture holds at most {max_layer_count}; use larger voxels",
                id.name()
            )));
        }
        let required_depth = layer_count as u32 * layer_size.z;
        if self.textures.get(&id).is_some_and(|view| view.texture().depth_or_array_layers() >= required_depth)
        {
            return Ok(());
        }
        // Most textures serve one cave, so only one that grows gets spare capacity.
        let layer_capacity = match self.textures.remove(&id) {
            Some(_) => add_headroom(layer_count as u64, max_layer_count) as u32,
            None => layer_count.max(1) as u32,
        };
        let texture = self.gpu.device.create_texture(&wgpu::TextureDescriptor {
            label: Some(id.name()),
            size: to_extent(layer_size.with_z(layer_capacity * layer_size.z)),
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D3,
            format,
            usage: TextureUsages::STORAGE_BINDING
                | TextureUsages::TEXTURE_BINDING
                | TextureUsages::COPY_SRC
                | TextureUsages::COPY_DST,
            view_formats: &[],
        });
        self.textures.insert(id, texture.create_view(&Default::default()));
        Ok(())
    }

    pub fn reserve_atlas(&mut self, id: TextureId, brick_count: usize) -> Result<()> {
        self.reserve_texture(
            id,
            TextureFormat::R32Float,
            ATLAS_LAYER_SIZE,
            brick_count.div_ceil(BRICKS_PER_LAYER),
        )
    }

    pub fn reserve_frames(&mut self, chunk_count: usize) -> Result<()> {
        let layer_count = chunk_count.div_ceil(ATLAS_HEIGHT as usize);
        self.reserve_texture(TextureId::Frames, TextureFormat::Rgba32Float, FRAME_LAYER_SIZE, layer_count)
    }

    pub fn upload_buffer<T: Pod>(&mut self, id: BufferId, elements: &[T]) -> Result<()> {
        self.reserve_buffer(id, size_of_val(elements) as u64)?;
        self.uploads.write_buffer(&self.buffers[&id], elements)
    }

    /// Ensures that a record table holds `byte_count` bytes. Returns the number of layers that they occupy.
    pub fn reserve_table(&mut self, id: TextureId, byte_count: usize) -> Result<usize> {
        let layer_count = byte_count.div_ceil(TABLE_LAYER_BYTES).max(1);
        self.reserve_texture(id, TextureFormat::Rgba32Uint, TABLE_LAYER_SIZE, layer_count)?;
        Ok(layer_count)
    }

    /// Uploads records in the format of `shaders/common/table.wgsl`.
    pub fn upload_table<T: Pod>(&mut self, id: TextureId, records: &[T]) -> Result<()> {
        let layer_count = self.reserve_table(id, size_of_val(records))?;
        let mut size = TABLE_LAYER_SIZE.with_z(layer_count as u32);
        if layer_count == 1 {
            size.y = size_of_val(records).div_ceil(TABLE_ROW_BYTES).max(1) as u32;
        }
        let target = self.textures[&id].texture().as_image_copy();
        self.uploads.write_texture_rows(
            target,
            bytemuck::cast_slice(records),
            TABLE_ROW_BYTES,
            to_extent(size),
        )
    }

    /// Uploads a table with one texel for each task.
    pub fn upload_tasks(&mut self, id: TextureId, tasks: &[BrickTask]) -> Result<()> {
        let texels: Vec<[u32; 4]> = tasks.iter().map(|task| [task.slot, task.first, task.count, 0]).collect();
        self.upload_table(id, &texels)
    }

    pub fn upload_atlas<'a>(
        &mut self,
        id: TextureId,
        bricks: impl Iterator<Item = &'a Samples>,
    ) -> Result<()> {
        let bricks: Vec<&Samples> = bricks.collect();
        self.reserve_atlas(id, bricks.len())?;
        for (layer, layer_bricks) in bricks.chunks(BRICKS_PER_LAYER).enumerate() {
            let tile_height = ATLAS_LAYER_SIZE.y / ATLAS_HEIGHT;
            let size =
                ATLAS_LAYER_SIZE.with_y(tile_height * (layer_bricks.len() as u32).div_ceil(ATLAS_DEPTH));
            let mut texels = vec![0.0f32; size.element_product() as usize];
            for (slot, samples) in layer_bricks.iter().enumerate() {
                texels[locate_tile(size, slot)].copy_from_slice(&transpose_brick(samples.as_slice()));
            }
            let target = select_layer(&self.textures[&self.find_storage(id)], ATLAS_LAYER_SIZE, layer);
            self.uploads.write_texture(target, bytemuck::cast_slice(&texels), to_extent(size))?;
        }
        Ok(())
    }

    pub fn submit_uploads(&mut self) {
        self.uploads.submit();
    }

    /// Reads back the first `count` elements of a buffer.
    pub fn read_buffer<T: Pod>(&self, id: BufferId, count: usize) -> Result<Vec<T>> {
        self.gpu.read_buffer(self.buffer(id)?, count)
    }

    /// Reads back the first `count` records of a table.
    pub fn read_table<T: Pod>(&self, id: TextureId, count: usize) -> Result<Vec<T>> {
        let byte_count = count * size_of::<T>();
        let row_bytes = TABLE_ROW_BYTES as u32;
        self.read_layers(
            id,
            TABLE_LAYER_SIZE,
            row_bytes,
            0..byte_count.div_ceil(TABLE_LAYER_BYTES),
            |bytes| bytemuck::pod_collect_to_vec(&bytes[..byte_count]),
        )
    }

    /// Passes a range of a texture's layers to `read`, in rows of `row_bytes`.
    pub fn read_layers<T>(
        &self,
        id: TextureId,
        layer_size: UVec3,
        row_bytes: u32,
        layers: Range<usize>,
        read: impl FnOnce(&[u8]) -> T,
    ) -> Result<T> {
        let source = select_layer(self.texture(id)?, layer_size, layers.start);
        let size = layer_size.with_z(layer_size.z * layers.len() as u32);
        let layout = wgpu::TexelCopyBufferLayout {
            offset: 0,
            bytes_per_row: Some(row_bytes),
            rows_per_image: Some(size.y),
        };
        self.gpu.download(
            u64::from(row_bytes * size.y * size.z),
            |encoder, buffer| {
                encoder.copy_texture_to_buffer(
                    source,
                    wgpu::TexelCopyBufferInfo { buffer, layout },
                    to_extent(size),
                );
            },
            read,
        )
    }

    pub fn read_atlas(&self, id: TextureId, brick_count: usize) -> Result<Vec<Samples>> {
        let mut bricks = vec![[0.0; BRICK_SAMPLES]; brick_count];
        for (index, batch) in bricks.chunks_mut(LAYERS_PER_READBACK * BRICKS_PER_LAYER).enumerate() {
            let first_layer = index * LAYERS_PER_READBACK;
            let layers = first_layer..first_layer + batch.len().div_ceil(BRICKS_PER_LAYER);
            self.read_layers(id, ATLAS_LAYER_SIZE, ATLAS_ROW_BYTES, layers, |bytes| {
                let texels: &[f32] = bytemuck::cast_slice(bytes);
                batch.par_iter_mut().enumerate().for_each(|(slot, samples)| {
                    *samples = transpose_brick(&texels[locate_tile(ATLAS_LAYER_SIZE, slot)]);
                });
            })?;
        }
        Ok(bricks)
    }

    /// Drops every resource that a job allocates, because a failed allocation leaves an invalid handle.
    pub fn release(&mut self) {
        self.uploads.clear();
        self.textures.clear();
        self.buffers.retain(|id, _| PERSISTENT_BUFFERS.contains(id));
    }

    pub fn allocated_bytes(&self) -> u64 {
        let textures = self.textures.values().map(wgpu::TextureView::texture);
        let texture_bytes =
            textures.map(|texture| texture.format().theoretical_memory_footprint(texture.size()));
        self.buffers.values().map(wgpu::Buffer::size).chain(texture_bytes).sum()
    }
}

/// The texel range of a slot's tile, in consecutive atlas layers of `layer_size`.
fn locate_tile(layer_size: UVec3, slot: usize) -> Range<usize> {
    let depth = ATLAS_DEPTH as usize;
    let tile_row = slot % BRICKS_PER_LAYER / depth;
    let z = slot / BRICKS_PER_LAYER * depth + slot % depth;
    let first = z * (layer_size.x * layer_size.y) as usize + tile_row * BRICK_SAMPLES;
    first..first + BRICK_SAMPLES
}

/// Swaps the x and y axes of a brick, which converts between sample order and texel order.
fn transpose_brick(brick: &[f32]) -> Samples {
    let mut transposed = [0.0; BRICK_SAMPLES];
    for (target, source) in std::iter::zip(transposed.as_chunks_mut::<64>().0, brick.as_chunks::<64>().0) {
        for (index, value) in target.iter_mut().enumerate() {
            *value = source[index % 8 * 8 + index / 8];
        }
    }
    transposed
}
