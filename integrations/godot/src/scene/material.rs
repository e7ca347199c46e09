//! The materials of rock and water.

use std::{cell::Cell, sync::Arc};

use godot::{
    classes::{
        Image, ImageTexture, Shader, ShaderMaterial, StandardMaterial3D, Texture2DArray,
        base_material_3d::{CullMode, Flags, Transparency},
        image::Format,
    },
    prelude::*,
};
use speleo::{
    material::{MaterialData, Table, TextureLayers},
    wgpu::TextureFormat,
};

use crate::{Result, shader::generate_rock_shader};

/// The reflectance of water is 2%, and Godot's is 16% of the square of this factor.
const WATER_SPECULAR: f32 = 0.35;

/// The value of each uniform of the rock shader.
pub type ShaderParameters = [(&'static str, Variant); 7];

pub struct MaterialFactory {
    shader: Gd<Shader>,
    /// One material serves every region, because the colour is in the vertices.
    pub water: Gd<StandardMaterial3D>,
    /// The textures of the last material, which the next usually shares.
    user_textures: Option<(Arc<TextureLayers>, [Variant; 2])>,
}

/// Every cave shares one shader. The cache is weak, so that no resource outlives the engine.
fn load_rock_shader() -> Result<Gd<Shader>> {
    thread_local! {
        static SHADER_ID: Cell<Option<InstanceId>> = const { Cell::new(None) };
    }
    if let Some(shader) = SHADER_ID.get().and_then(|id| Gd::try_from_instance_id(id).ok()) {
        return Ok(shader);
    }
    let mut shader = Shader::new_gd();
    shader.set_code(&generate_rock_shader()?);
    SHADER_ID.set(Some(shader.instance_id()));
    Ok(shader)
}

fn create_image(size: [u32; 2], has_mipmaps: bool, format: Format, bytes: &[u8]) -> Option<Gd<Image>> {
    let [width, height] = size.map(u32::cast_signed);
    Image::create_from_data(width, height, has_mipmaps, format, &bytes.into())
}

fn create_table_texture(table: &Table) -> Variant {
    let format = if table.format == TextureFormat::Rg32Float { Format::RGF } else { Format::RGBAF };
    ImageTexture::create_from_image(create_image(table.size, false, format, &table.bytes).as_ref())
        .to_variant()
}

/// Null for the blank layers of a recipe with no maps, so that a baked scene need not store them.
fn create_texture_array(side: u32, layers: &[Vec<u8>]) -> Variant {
    if side == 1 && layers.iter().flatten().all(|&byte| byte == 0) {
        return Variant::nil();
    }
    let images = layers.iter().filter_map(|bytes| create_image([side; 2], true, Format::RGBA8, bytes));
    let mut texture = Texture2DArray::new_gd();
    texture.create_from_images(&images.collect());
    texture.to_variant()
}

fn to_packed_words(bytes: &[u8]) -> Variant {
    PackedInt32Array::from(bytemuck::pod_collect_to_vec::<u8, i32>(bytes)).to_variant()
}

impl MaterialFactory {
    pub fn new() -> Result<Self> {
        let mut water = StandardMaterial3D::new_gd();
        water.set_transparency(Transparency::ALPHA);
        water.set_cull_mode(CullMode::DISABLED);
        water.set_flag(Flags::ALBEDO_FROM_VERTEX_COLOR, true);
        water.set_flag(Flags::SRGB_VERTEX_COLOR, true);
        water.set_specular(WATER_SPECULAR);
        let shader = load_rock_shader()?;
        // Godot parses a shader when its RID is first requested, which would otherwise be during a frame.
        _ = (shader.get_rid(), water.get_rid());
        Ok(Self { shader, water, user_textures: None })
    }

    pub fn create_rock_material(&self) -> Gd<ShaderMaterial> {
        let mut material = ShaderMaterial::new_gd();
        material.set_shader(&self.shader);
        material
    }

    pub fn create_parameters(&mut self, data: &MaterialData) -> ShaderParameters {
        let layers = &data.user_textures;
        self.user_textures.take_if(|(cached_layers, _)| !Arc::ptr_eq(cached_layers, layers));
        let (_, [colors, normals]) = self.user_textures.get_or_insert_with(|| {
            let create = |images: &Vec<_>| create_texture_array(layers.side, images);
            (layers.clone(), [&layers.colors, &layers.normals].map(create))
        });
        [
            ("rock", to_packed_words(&data.rock)),
            ("strata", to_packed_words(&data.strata)),
            ("bed_profile", create_table_texture(&data.bed_profile)),
            ("joint_table", create_table_texture(&data.joint_table)),
            ("contacts", create_table_texture(&data.contacts)),
            ("user_colors", colors.clone()),
            ("user_normals", normals.clone()),
        ]
    }
}
