//! Evaluates the renderer's material at a list of surface points, with no camera and no lights.

use std::sync::Mutex;

use bytemuck::{Pod, Zeroable};
use glam::{I16Vec3, Vec3A};
use wgpu::BufferUsages;

use super::{
    material_buffers::{MaterialBuffers, upload_material_buffers},
    pipeline_cache::PipelineCache,
    pipelines::ComputeKernel,
    shader_interface::{RenderBinding, SAMPLING_GROUP_SIZE},
};
use crate::{Blueprint, Error, Result, Vertex, gpu::Gpu};

/// The maximum number of samples in one dispatch, which is within the default limits on buffers and workgroups.
const MAX_DISPATCH_LENGTH: usize = 1 << 20;

/// Matches `SurfaceSample` in `shaders/render/material_samples.wgsl`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct SurfaceSample {
    pub vertex: Vertex,
    /// The distance between samples, in metres. Finer detail is faded out.
    pub footprint: f32,
}

/// A material in glTF's terms. Matches `MaterialSample` in the same shader.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct MaterialSample {
    /// In sRGB.
    pub color: [u8; 3],
    pub roughness: u8,
    /// `Snorm16x4`, whose last component is unused.
    packed_normal: [i16; 4],
}

impl MaterialSample {
    /// The shading normal, in cave coordinates.
    #[inline]
    pub fn normal(&self) -> Vec3A {
        I16Vec3::from_slice(&self.packed_normal).as_vec3a() / f32::from(i16::MAX)
    }
}

/// The material of one cave. Any thread can use it.
#[derive(Debug)]
pub(crate) struct MaterialSampler {
    gpu: Gpu,
    material_buffers: MaterialBuffers,
    pipelines: Mutex<PipelineCache>,
}

impl MaterialSampler {
    /// Compiles the kernel.
    pub fn new(gpu: &Gpu, blueprint: &Blueprint) -> Result<Self> {
        let material_buffers = gpu.with_error_scope(|| upload_material_buffers(gpu, blueprint))?;
        let sampler = Self { gpu: gpu.clone(), material_buffers, pipelines: PipelineCache::new(gpu).into() };
        // Some drivers compile at the first dispatch.
        sampler.evaluate(&[SurfaceSample::zeroed()])?;
        Ok(sampler)
    }

    /// The material at each of `surfaces`. It blocks until the device is done.
    pub fn evaluate(&self, surfaces: &[SurfaceSample]) -> Result<Vec<MaterialSample>> {
        let mut materials = Vec::with_capacity(surfaces.len());
        for surfaces in surfaces.chunks(MAX_DISPATCH_LENGTH) {
            let byte_count = (surfaces.len() * size_of::<MaterialSample>()) as u64;
            let output = self.gpu.with_error_scope(|| self.submit_dispatch(surfaces, byte_count))?;
            self.gpu.download(
                byte_count,
                |encoder, target| encoder.copy_buffer_to_buffer(&output, 0, target, 0, byte_count),
                |bytes| materials.extend_from_slice(bytemuck::cast_slice(bytes)),
            )?;
        }
        Ok(materials)
    }

    /// Returns the buffer of `byte_count` bytes that the dispatch fills.
    fn submit_dispatch(&self, surfaces: &[SurfaceSample], byte_count: u64) -> Result<wgpu::Buffer> {
        let mut pipelines = self.pipelines.lock().map_err(Error::internal)?;
        pipelines.has_areas = self.material_buffers.has_areas;
        let input = pipelines.upload(surfaces)?;
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC;
        let output = self.gpu.create_buffer("material samples", byte_count, usage);
        let buffers = [(RenderBinding::SurfaceSamples, &input), (RenderBinding::MaterialSamples, &output)];
        let buffers = buffers.map(|(binding, buffer)| (binding, buffer.as_entire_binding()));
        let resources: Vec<_> = self.material_buffers.iter_resources().chain(buffers).collect();
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        let group_count = (surfaces.len() as u32).div_ceil(SAMPLING_GROUP_SIZE);
        pipelines.dispatch(&mut encoder, ComputeKernel::SampleMaterials, &resources, group_count)?;
        pipelines.uploads.submit();
        self.gpu.submit(Some(encoder.finish()));
        Ok(output)
    }
}
