//! The render targets for one image size.

use wgpu::{TextureFormat, TextureUsages, TextureView};

use crate::gpu::Gpu;

pub(super) const DEPTH_FORMAT: TextureFormat = TextureFormat::Depth32Float;
pub(super) const HDR_FORMAT: TextureFormat = TextureFormat::Rgba16Float;
/// Holds sRGB-encoded values.
pub(super) const OUTPUT_FORMAT: TextureFormat = TextureFormat::Rgba8Unorm;
/// The normal and material index, the flow, and the vertex's packed `surface` and `weights`.
pub(super) const GBUFFER_FORMATS: [TextureFormat; 3] = [HDR_FORMAT, HDR_FORMAT, TextureFormat::Rg32Uint];

#[derive(Debug)]
pub(crate) struct RenderTargets {
    pub size: [u32; 2],
    /// The number of accumulated samples. Set it to 0 to start a new image.
    pub sample_count: u32,
    pub(super) depth: TextureView,
    pub(super) gbuffer: [TextureView; 3],
    /// The water's depth and G-buffer, and the lit image before the water is composited.
    pub(super) water_depth: TextureView,
    pub(super) water_gbuffer: [TextureView; 3],
    pub(super) opaque_color: TextureView,
    /// The running mean of the samples, in compressed HDR.
    pub(super) accumulated_color: TextureView,
    /// The tone-mapped image.
    pub(super) output: TextureView,
}

impl RenderTargets {
    pub fn new(gpu: &Gpu, size: [u32; 2]) -> Self {
        let create_view = |format: TextureFormat| {
            create_render_texture(gpu, size, 1, format).create_view(&Default::default())
        };
        Self {
            size,
            sample_count: 0,
            depth: create_view(DEPTH_FORMAT),
            gbuffer: GBUFFER_FORMATS.map(create_view),
            water_depth: create_view(DEPTH_FORMAT),
            water_gbuffer: GBUFFER_FORMATS.map(create_view),
            opaque_color: create_view(HDR_FORMAT),
            accumulated_color: create_view(HDR_FORMAT),
            output: create_view(OUTPUT_FORMAT),
        }
    }
}

pub(crate) fn create_render_texture(
    gpu: &Gpu,
    [width, height]: [u32; 2],
    layer_count: u32,
    format: TextureFormat,
) -> wgpu::Texture {
    let copy_usages = if format == DEPTH_FORMAT {
        TextureUsages::empty()
    } else {
        TextureUsages::COPY_SRC | TextureUsages::COPY_DST
    };
    gpu.device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width, height, depth_or_array_layers: layer_count },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING | copy_usages,
        view_formats: &[],
    })
}

/// Begins a render pass that loads `colors`. If there is a `depth_mask`, fragments are tested against it, and it is
/// read-only.
pub(crate) fn begin_render_pass<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    colors: &[TextureView],
    depth_mask: Option<&TextureView>,
) -> wgpu::RenderPass<'a> {
    begin_pass(encoder, colors, depth_mask, None)
}

/// Begins a render pass that loads `colors` and writes `depth`.
pub(super) fn begin_depth_pass<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    colors: &[TextureView],
    depth: &TextureView,
    clears_depth: bool,
) -> wgpu::RenderPass<'a> {
    let load = if clears_depth { wgpu::LoadOp::Clear(0.0) } else { wgpu::LoadOp::Load };
    begin_pass(encoder, colors, Some(depth), Some(wgpu::Operations { load, store: wgpu::StoreOp::Store }))
}

fn begin_pass<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    colors: &[TextureView],
    depth: Option<&TextureView>,
    depth_ops: Option<wgpu::Operations<f32>>,
) -> wgpu::RenderPass<'a> {
    let ops = wgpu::Operations { load: wgpu::LoadOp::Load, store: wgpu::StoreOp::Store };
    let color_attachments: Vec<_> = colors
        .iter()
        .map(|view| {
            Some(wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops })
        })
        .collect();
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &color_attachments,
        depth_stencil_attachment: depth.map(|view| wgpu::RenderPassDepthStencilAttachment {
            view,
            depth_ops,
            stencil_ops: None,
        }),
        ..Default::default()
    })
}
