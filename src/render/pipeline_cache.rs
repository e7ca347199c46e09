//! Compiles each of the renderer's pipelines on first use, and binds its resources by name.

use std::{collections::hash_map::Entry, hash::Hash};

use rustc_hash::FxHashMap;
use wgpu::BindingResource;

use super::{
    pipelines::{ComputeKernel, RenderModule, RenderPipelineId},
    shader_interface::{LineInstance, RenderBinding, UPLOAD_USAGE},
    targets,
};
use crate::{
    Error, Result,
    gpu::{
        Gpu, GpuMesh,
        shaders::{create_shader_module, find_used_bindings},
        upload::UploadBatch,
    },
};

type Resources<'a> = [(RenderBinding, BindingResource<'a>)];

#[derive(Debug)]
struct CompiledPipeline<P> {
    pipeline: P,
    layout: wgpu::BindGroupLayout,
    /// The global variables that the pipeline uses, with their binding numbers.
    bindings: Vec<(RenderBinding, u32)>,
}

impl<P> CompiledPipeline<P> {
    fn create_bind_group(&self, gpu: &Gpu, resources: &Resources<'_>) -> Result<wgpu::BindGroup> {
        let mut entries = Vec::new();
        for &(variable, binding) in &self.bindings {
            let Some((_, resource)) = resources.iter().find(|(candidate, _)| *candidate == variable) else {
                return Err(Error::internal(format!("no resource is bound to `{}`", variable.name())));
            };
            entries.push(wgpu::BindGroupEntry { binding, resource: resource.clone() });
        }
        let descriptor = wgpu::BindGroupDescriptor { label: None, layout: &self.layout, entries: &entries };
        Ok(gpu.device.create_bind_group(&descriptor))
    }
}

#[derive(Debug)]
pub(super) struct PipelineCache {
    pub gpu: Gpu,
    /// The per-draw uniforms, which must be submitted before the encoder that uses them.
    pub uploads: UploadBatch,
    /// Selects the variant of the pipelines that evaluate the material.
    pub has_areas: bool,
    render_pipelines: FxHashMap<(RenderPipelineId, bool), CompiledPipeline<wgpu::RenderPipeline>>,
    compute_pipelines: FxHashMap<(ComputeKernel, bool), CompiledPipeline<wgpu::ComputePipeline>>,
}

impl PipelineCache {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            gpu: gpu.clone(),
            uploads: UploadBatch::new(gpu),
            has_areas: false,
            render_pipelines: FxHashMap::default(),
            compute_pipelines: FxHashMap::default(),
        }
    }

    /// Creates a buffer whose contents are uploaded with [`Self::uploads`].
    pub fn upload<T: bytemuck::Pod>(&mut self, elements: &[T]) -> Result<wgpu::Buffer> {
        self.uploads.create_buffer(elements, UPLOAD_USAGE)
    }

    /// Sets the pipeline `id` on `render_pass`, and binds those of `resources` that it uses.
    pub fn bind(
        &mut self,
        render_pass: &mut wgpu::RenderPass<'_>,
        id: RenderPipelineId,
        resources: &Resources<'_>,
    ) -> Result<()> {
        let key = (id, self.has_areas && id.entry_points().0.reads_areas());
        let compiled = get_or_compile(&self.gpu, &mut self.render_pipelines, key, compile_render_pipeline)?;
        render_pass.set_pipeline(&compiled.pipeline);
        render_pass.set_bind_group(0, &compiled.create_bind_group(&self.gpu, resources)?, &[]);
        Ok(())
    }

    /// Records a compute pass of `group_count` workgroups.
    pub fn dispatch(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        kernel: ComputeKernel,
        resources: &Resources<'_>,
        group_count: u32,
    ) -> Result<()> {
        let key = (kernel, self.has_areas && kernel.module().reads_areas());
        let compiled = get_or_compile(&self.gpu, &mut self.compute_pipelines, key, compile_kernel)?;
        let mut compute_pass = encoder.begin_compute_pass(&Default::default());
        compute_pass.set_pipeline(&compiled.pipeline);
        compute_pass.set_bind_group(0, &compiled.create_bind_group(&self.gpu, resources)?, &[]);
        compute_pass.dispatch_workgroups(group_count, 1, 1);
        Ok(())
    }

    /// Records a render pass that is only [`Self::draw_triangle`], into `texture`.
    pub fn draw_fullscreen(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        texture: &wgpu::TextureView,
        id: RenderPipelineId,
        resources: &Resources<'_>,
        weight: f64,
    ) -> Result<()> {
        let mut render_pass = targets::begin_render_pass(encoder, std::slice::from_ref(texture), None);
        self.draw_triangle(&mut render_pass, id, resources, weight)
    }

    /// Draws a full-screen triangle. `weight` is the blend constant of pipelines that accumulate.
    pub fn draw_triangle(
        &mut self,
        render_pass: &mut wgpu::RenderPass<'_>,
        id: RenderPipelineId,
        resources: &Resources<'_>,
        weight: f64,
    ) -> Result<()> {
        self.bind(render_pass, id, resources)?;
        render_pass.set_blend_constant(wgpu::Color { r: weight, g: weight, b: weight, a: weight });
        render_pass.draw(0..3, 0..1);
        Ok(())
    }
}

fn get_or_compile<'a, Id: Copy + Eq + Hash, P>(
    gpu: &Gpu,
    cache: &'a mut FxHashMap<Id, P>,
    id: Id,
    compile: fn(&wgpu::Device, Id) -> Result<P>,
) -> Result<&'a P> {
    Ok(match cache.entry(id) {
        Entry::Occupied(entry) => entry.into_mut(),
        Entry::Vacant(entry) => entry.insert(gpu.with_compile_scope(|| compile(&gpu.device, id))?),
    })
}

/// Returns the shader module, and the global variables that `entry_points` use.
fn compile_module(
    device: &wgpu::Device,
    module: RenderModule,
    has_areas: bool,
    entry_points: &[&str],
) -> Result<(wgpu::ShaderModule, Vec<(RenderBinding, u32)>)> {
    let (module, info) = module.link_variant(has_areas)?.parse()?;
    let mut bindings = Vec::new();
    for (name, binding) in find_used_bindings(&module, &info, entry_points) {
        let Some(variable) = RenderBinding::from_name(name) else {
            return Err(Error::Shader(format!("the variable `{name}` is not a `RenderBinding`")));
        };
        bindings.push((variable, binding));
    }
    Ok((create_shader_module(device, &entry_points.join(", "), module), bindings))
}

fn compile_kernel(
    device: &wgpu::Device,
    (kernel, has_areas): (ComputeKernel, bool),
) -> Result<CompiledPipeline<wgpu::ComputePipeline>> {
    let (module, bindings) = compile_module(device, kernel.module(), has_areas, &[kernel.entry_point()])?;
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: Some(kernel.entry_point()),
        layout: None,
        module: &module,
        entry_point: Some(kernel.entry_point()),
        compilation_options: Default::default(),
        cache: None,
    });
    Ok(CompiledPipeline { layout: pipeline.get_bind_group_layout(0), pipeline, bindings })
}

fn compile_render_pipeline(
    device: &wgpu::Device,
    (id, has_areas): (RenderPipelineId, bool),
) -> Result<CompiledPipeline<wgpu::RenderPipeline>> {
    let (module, vertex, fragment) = id.entry_points();
    let entry_points: Vec<&str> = [vertex].into_iter().chain(fragment).collect();
    let (module, bindings) = compile_module(device, module, has_areas, &entry_points)?;
    let module = &module;
    let is_mesh = matches!(id, RenderPipelineId::Gbuffer | RenderPipelineId::Shadow);
    let (buffers, topology) = match id {
        RenderPipelineId::Lines => (vec![Some(LineInstance::LAYOUT)], wgpu::PrimitiveTopology::TriangleStrip),
        _ => (
            Vec::from_iter(is_mesh.then_some(Some(GpuMesh::VERTEX_LAYOUT))),
            wgpu::PrimitiveTopology::TriangleList,
        ),
    };
    let (formats, blend) = id.color_targets();
    let color_targets: Vec<_> =
        formats.iter().map(|&format| Some(wgpu::ColorTargetState { blend, ..format.into() })).collect();
    let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some(fragment.unwrap_or(vertex)),
        layout: None,
        vertex: wgpu::VertexState {
            module,
            entry_point: Some(vertex),
            compilation_options: Default::default(),
            buffers: &buffers,
        },
        primitive: wgpu::PrimitiveState {
            topology,
            cull_mode: is_mesh.then_some(wgpu::Face::Back),
            ..Default::default()
        },
        depth_stencil: id.depth_test().map(|(compare, writes_depth)| wgpu::DepthStencilState {
            format: targets::DEPTH_FORMAT,
            depth_write_enabled: Some(writes_depth),
            depth_compare: Some(compare),
            stencil: Default::default(),
            bias: Default::default(),
        }),
        multisample: Default::default(),
        fragment: fragment.map(|entry| wgpu::FragmentState {
            module,
            entry_point: Some(entry),
            compilation_options: Default::default(),
            targets: &color_targets,
        }),
        multiview_mask: None,
        cache: None,
    });
    Ok(CompiledPipeline { layout: pipeline.get_bind_group_layout(0), pipeline, bindings })
}
