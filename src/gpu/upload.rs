//! Host-to-device copies that leave the device usable if they run out of memory.
//!
//! `Queue::write_buffer`, `Queue::write_texture` and `create_buffer_init` allocate an internal staging buffer, and
//! wgpu loses the device if that allocation fails. For a `MAP_WRITE` buffer it raises an out-of-memory error instead.
//! Call everything here inside [`Gpu::with_error_scope`], which reports that error.

use bytemuck::Pod;
use wgpu::BufferUsages;

use super::device::Gpu;
use crate::{Error, Result};

/// Copies that are submitted together. [`Self::submit`] must precede the submission of commands that read them.
#[derive(Debug)]
pub(crate) struct UploadBatch {
    gpu: Gpu,
    /// `None` while the batch is empty.
    encoder: Option<wgpu::CommandEncoder>,
}

impl UploadBatch {
    pub fn new(gpu: &Gpu) -> Self {
        Self { gpu: gpu.clone(), encoder: None }
    }

    /// Writes `elements` at the start of `target`.
    pub fn write_buffer<T: Pod>(&mut self, target: &wgpu::Buffer, elements: &[T]) -> Result<()> {
        if !elements.is_empty() {
            let staging = create_staging_buffer(&self.gpu, bytemuck::cast_slice(elements))?;
            self.encoder().copy_buffer_to_buffer(&staging, 0, target, 0, staging.size());
        }
        Ok(())
    }

    /// Creates a buffer that holds `elements`.
    pub fn create_buffer<T: Pod>(&mut self, elements: &[T], usage: BufferUsages) -> Result<wgpu::Buffer> {
        let size = size_of_val(elements) as u64;
        let buffer = self.gpu.create_buffer("upload", size, usage | BufferUsages::COPY_DST);
        self.write_buffer(&buffer, elements)?;
        Ok(buffer)
    }

    /// Writes a region of `size` texels. The rows of `bytes` are tightly packed.
    pub fn write_texture(
        &mut self,
        target: wgpu::TexelCopyTextureInfo<'_>,
        bytes: &[u8],
        size: wgpu::Extent3d,
    ) -> Result<()> {
        let row_bytes = bytes.len() / (size.height * size.depth_or_array_layers) as usize;
        let row_stride = row_bytes.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT as usize);
        if row_stride == row_bytes {
            return self.write_texture_rows(target, bytes, row_stride, size);
        }
        let mut padded = vec![0; bytes.len() / row_bytes * row_stride];
        for (padded_row, row) in padded.chunks_mut(row_stride).zip(bytes.chunks(row_bytes)) {
            padded_row[..row_bytes].copy_from_slice(row);
        }
        self.write_texture_rows(target, &padded, row_stride, size)
    }

    /// Writes a region of `size` texels from rows that are an aligned `row_stride` bytes apart. The part of the region
    /// past the end of `bytes` is set to zero.
    pub fn write_texture_rows(
        &mut self,
        target: wgpu::TexelCopyTextureInfo<'_>,
        bytes: &[u8],
        row_stride: usize,
        size: wgpu::Extent3d,
    ) -> Result<()> {
        let byte_count = row_stride * (size.height * size.depth_or_array_layers) as usize;
        let staging = create_padded_staging_buffer(&self.gpu, bytes, byte_count)?;
        let layout = wgpu::TexelCopyBufferLayout {
            offset: 0,
            bytes_per_row: Some(row_stride as u32),
            rows_per_image: Some(size.height),
        };
        self.encoder().copy_buffer_to_texture(
            wgpu::TexelCopyBufferInfo { buffer: &staging, layout },
            target,
            size,
        );
        Ok(())
    }

    /// Submits the copies, without waiting for them, and leaves the batch empty.
    pub fn submit(&mut self) {
        if let Some(encoder) = self.encoder.take() {
            self.gpu.submit(Some(encoder.finish()));
        }
    }

    /// Drops the copies that have not been submitted.
    pub fn clear(&mut self) {
        self.encoder = None;
    }

    fn encoder(&mut self) -> &mut wgpu::CommandEncoder {
        self.encoder.get_or_insert_with(|| self.gpu.device.create_command_encoder(&Default::default()))
    }
}

/// Creates a copy source that holds `bytes`, whose length must be a non-zero multiple of 4.
/// A buffer that is returned is valid, so it cannot invalidate a command encoder.
pub(super) fn create_staging_buffer(gpu: &Gpu, bytes: &[u8]) -> Result<wgpu::Buffer> {
    create_padded_staging_buffer(gpu, bytes, bytes.len())
}

/// [`create_staging_buffer`], with zeros after `bytes` up to `byte_count`.
fn create_padded_staging_buffer(gpu: &Gpu, bytes: &[u8], byte_count: usize) -> Result<wgpu::Buffer> {
    let buffer = gpu.device.create_buffer(&wgpu::BufferDescriptor {
        label: Some("staging"),
        size: byte_count as u64,
        usage: BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC,
        mapped_at_creation: true,
    });
    buffer.get_mapped_range_mut(..).map_err(Error::device)?.slice(..bytes.len()).copy_from_slice(bytes);
    buffer.unmap();
    Ok(buffer)
}
