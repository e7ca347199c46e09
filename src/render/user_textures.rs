//! The user's texture sets on a device.

use wgpu::{BindingResource, TextureFormat};

use super::shader_interface::RenderBinding;
use crate::{
    Result,
    gpu::{Gpu, upload::UploadBatch},
    material::{TextureLayers, TextureLayout},
    recipe::{Appearance, InputFiles},
};

#[derive(Clone, Debug)]
pub(crate) struct UserTextures {
    pub layout: TextureLayout,
    colors: wgpu::TextureView,
    normals: wgpu::TextureView,
    sampler: wgpu::Sampler,
}

impl UserTextures {
    /// Reads and uploads the maps that `appearance` names. Call this inside [`Gpu::with_error_scope`].
    pub fn load(gpu: &Gpu, appearance: &Appearance, files: &InputFiles) -> Result<Self> {
        let TextureLayers { side, colors, normals, layout } = TextureLayers::load(appearance, files)?;
        Ok(Self {
            layout,
            colors: upload_texture_array(gpu, side, &colors, TextureFormat::Rgba8UnormSrgb)?,
            normals: upload_texture_array(gpu, side, &normals, TextureFormat::Rgba8Unorm)?,
            sampler: gpu.device.create_sampler(&wgpu::SamplerDescriptor {
                address_mode_u: wgpu::AddressMode::Repeat,
                address_mode_v: wgpu::AddressMode::Repeat,
                mag_filter: wgpu::FilterMode::Linear,
                min_filter: wgpu::FilterMode::Linear,
                mipmap_filter: wgpu::MipmapFilterMode::Linear,
                ..Default::default()
            }),
        })
    }

    pub(super) fn list_resources(&self) -> [(RenderBinding, BindingResource<'_>); 3] {
        [
            (RenderBinding::UserColors, BindingResource::TextureView(&self.colors)),
            (RenderBinding::UserNormals, BindingResource::TextureView(&self.normals)),
            (RenderBinding::UserSampler, BindingResource::Sampler(&self.sampler)),
        ]
    }
}

fn upload_texture_array(
    gpu: &Gpu,
    side: u32,
    layers: &[Vec<u8>],
    format: TextureFormat,
) -> Result<wgpu::TextureView> {
    let texture = gpu.device.create_texture(&wgpu::TextureDescriptor {
        label: Some("user textures"),
        size: wgpu::Extent3d { width: side, height: side, depth_or_array_layers: layers.len() as u32 },
        mip_level_count: side.ilog2() + 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST,
        view_formats: &[],
    });
    let mut uploads = UploadBatch::new(gpu);
    for (z, layer) in (0..).zip(layers) {
        let mut remaining = layer.as_slice();
        for mip_level in 0..texture.mip_level_count() {
            let (width, origin) = (side >> mip_level, wgpu::Origin3d { x: 0, y: 0, z });
            let target = wgpu::TexelCopyTextureInfo { mip_level, origin, ..texture.as_image_copy() };
            let bytes;
            (bytes, remaining) = remaining.split_at(4 * width.pow(2) as usize);
            uploads.write_texture(
                target,
                bytes,
                wgpu::Extent3d { width, height: width, depth_or_array_layers: 1 },
            )?;
        }
    }
    uploads.submit();
    let dimension = Some(wgpu::TextureViewDimension::D2Array);
    Ok(texture.create_view(&wgpu::TextureViewDescriptor { dimension, ..Default::default() }))
}
