//! The GPU resources that Speleo's WGSL reads, in Bevy's material bind group.

use std::sync::{Arc, Weak};

use bevy::{
    prelude::*,
    render::{
        render_resource::{
            AddressMode, AsBindGroup, AsBindGroupError, BindGroupBuilder, BindGroupLayout,
            BindGroupLayoutEntry, Buffer, BufferInitDescriptor, BufferUsages, Extent3d, FilterMode,
            MipmapFilterMode, Sampler, SamplerBindingType, SamplerDescriptor, ShaderStages, TextureDataOrder,
            TextureDescriptor, TextureDimension, TextureFormat, TextureSampleType, TextureUsages,
            TextureView, TextureViewDimension, UnpreparedBindingResource, binding_types,
        },
        renderer::{RenderDevice, RenderQueue},
    },
};
use speleo::material::{MaterialData, Table, TextureLayers};

/// The WGSL variables, in the order of their bindings.
const VARIABLE_NAMES: [&str; 8] = [
    "rock",
    "strata",
    "bed_profile",
    "joint_table",
    "contacts",
    "user_colors",
    "user_normals",
    "user_sampler",
];
/// `StandardMaterial` has the bindings below this.
const FIRST_BINDING: u32 = 100;

/// The procedural part of a [`CaveMaterial`](crate::CaveMaterial): the beds, joints, colours and textures of one region.
#[derive(Asset, TypePath, Clone, Debug)]
pub struct RockExtension {
    uniforms: [Buffer; 2],
    tables: [TextureView; 3],
    user_textures: UserTextures,
}

#[derive(Clone, Debug)]
struct UserTextures {
    arrays: [TextureView; 2],
    sampler: Sampler,
}

impl AsBindGroup for RockExtension {
    type Data = ();
    type Param = ();

    fn label() -> &'static str {
        "speleo_rock"
    }

    fn bind_group_data(&self) {}

    fn build_bind_group(
        &self,
        _layout: &BindGroupLayout,
        _device: &RenderDevice,
        _param: &mut (),
        _force_no_bindless: bool,
        output: &mut BindGroupBuilder,
    ) -> Result<(), AsBindGroupError> {
        use UnpreparedBindingResource as Resource;
        let UserTextures { arrays, sampler } = self.user_textures.clone();
        let resources = (self.uniforms.clone().map(Resource::Buffer).into_iter())
            .chain(self.tables.clone().map(|view| Resource::TextureView(TextureViewDimension::D2, view)))
            .chain(arrays.map(|view| Resource::TextureView(TextureViewDimension::D2Array, view)))
            .chain([Resource::Sampler(SamplerBindingType::Filtering, sampler)]);
        output.binding_resources.extend((FIRST_BINDING..).zip(resources));
        Ok(())
    }

    fn bind_group_layout_entries(
        _device: &RenderDevice,
        _force_no_bindless: bool,
    ) -> Vec<BindGroupLayoutEntry> {
        let uniform = binding_types::uniform_buffer_sized(false, None);
        let table = binding_types::texture_2d(TextureSampleType::Float { filterable: false });
        let array = binding_types::texture_2d_array(TextureSampleType::Float { filterable: true });
        let sampler = binding_types::sampler(SamplerBindingType::Filtering);
        let entries = (FIRST_BINDING..).zip([uniform, uniform, table, table, table, array, array, sampler]);
        entries.map(|(binding, entry)| entry.build(binding, ShaderStages::FRAGMENT)).collect()
    }
}

/// Moves each binding of `source` from group 0 to its index in the material bind group.
pub fn relocate_bindings(source: &str) -> Result<String> {
    let relocate_line = |line: &str| {
        let Some((_, declaration)) =
            line.strip_prefix("@group(0) @binding(").and_then(|rest| rest.split_once(')'))
        else {
            return Ok(format!("{line}\n"));
        };
        let (binding, _) = (FIRST_BINDING..)
            .zip(VARIABLE_NAMES)
            .find(|(_, name)| declaration.contains(&format!(" {name}:")))
            .ok_or_else(|| format!("the binding `{line}` is not one of {VARIABLE_NAMES:?}"))?;
        Ok(format!("@group(constants::MATERIAL_BIND_GROUP) @binding({binding}){declaration}\n"))
    };
    source.lines().map(relocate_line).collect()
}

/// Uploads the materials of one cave, and the user's textures once for all its regions.
#[derive(Default)]
pub struct MaterialUploader {
    last_textures: Option<(Weak<TextureLayers>, UserTextures)>,
}

impl MaterialUploader {
    pub fn upload_material(
        &mut self,
        data: &MaterialData,
        device: &RenderDevice,
        queue: &RenderQueue,
    ) -> RockExtension {
        let source = Arc::downgrade(&data.user_textures);
        self.last_textures.take_if(|(last_source, _)| !last_source.ptr_eq(&source));
        let (_, user_textures) = self
            .last_textures
            .get_or_insert_with(|| (source, upload_user_textures(&data.user_textures, device, queue)));
        let upload_uniform = |contents: &Vec<u8>| {
            let (label, usage) = (Some(RockExtension::label()), BufferUsages::UNIFORM);
            device.create_buffer_with_data(&BufferInitDescriptor { label, contents, usage })
        };
        let upload_table = |table: &Table| {
            let [width, height] = table.size;
            upload_texture(device, queue, [width, height, 1], 1, table.format, &table.bytes)
        };
        RockExtension {
            uniforms: [&data.rock, &data.strata].map(upload_uniform),
            tables: [&data.bed_profile, &data.joint_table, &data.contacts].map(upload_table),
            user_textures: user_textures.clone(),
        }
    }
}

fn upload_user_textures(
    textures: &TextureLayers,
    device: &RenderDevice,
    queue: &RenderQueue,
) -> UserTextures {
    let upload_array = |layers: &[Vec<u8>], format: TextureFormat| {
        let size = [textures.side, textures.side, layers.len() as u32];
        upload_texture(device, queue, size, textures.side.ilog2() + 1, format, &layers.concat())
    };
    UserTextures {
        arrays: [
            upload_array(&textures.colors, TextureFormat::Rgba8UnormSrgb),
            upload_array(&textures.normals, TextureFormat::Rgba8Unorm),
        ],
        sampler: device.create_sampler(&SamplerDescriptor {
            address_mode_u: AddressMode::Repeat,
            address_mode_v: AddressMode::Repeat,
            mag_filter: FilterMode::Linear,
            min_filter: FilterMode::Linear,
            mipmap_filter: MipmapFilterMode::Linear,
            ..default()
        }),
    }
}

/// The view is an array if there is more than one layer.
fn upload_texture(
    device: &RenderDevice,
    queue: &RenderQueue,
    [width, height, depth_or_array_layers]: [u32; 3],
    mip_level_count: u32,
    format: TextureFormat,
    bytes: &[u8],
) -> TextureView {
    let descriptor = TextureDescriptor {
        label: Some(RockExtension::label()),
        size: Extent3d { width, height, depth_or_array_layers },
        mip_level_count,
        sample_count: 1,
        dimension: TextureDimension::D2,
        format,
        usage: TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
    };
    device
        .create_texture_with_data(queue, &descriptor, TextureDataOrder::LayerMajor, bytes)
        .create_view(&default())
}
