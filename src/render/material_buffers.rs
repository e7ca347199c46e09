//! The per-cave buffers that the material shaders read.

use glam::Vec3;
use wgpu::BindingResource;

use super::{
    shader_interface::{RenderBinding, UPLOAD_USAGE},
    targets::create_render_texture,
    user_textures::UserTextures,
};
use crate::{
    Blueprint, Error, Group, Result,
    appearance::{Palette, PaletteMap},
    gpu::{Gpu, upload::UploadBatch},
    material::{Table, build_tables, build_uniforms},
    recipe::Appearance,
};

/// The exposure follows this power of the rock's albedo, within this range.
const EXPOSURE_ALBEDO_EXPONENT: f32 = 0.9;
const EXPOSURE_SCALE_RANGE: [f32; 2] = [0.6, 1.8];

/// The uniforms, tables and textures that materials read.
#[derive(Clone, Debug)]
pub(super) struct MaterialBuffers {
    uniforms: [(RenderBinding, wgpu::Buffer); 2],
    tables: [(RenderBinding, wgpu::TextureView); 3],
    pub user_textures: UserTextures,
    /// Whether any area changes the material.
    pub has_areas: bool,
    palette_map: PaletteMap,
}

impl MaterialBuffers {
    /// A factor on the exposure that is metered at `eye`, which would otherwise show white and black rock as the same grey.
    pub fn get_exposure_scale(&self, eye: Vec3) -> f32 {
        compute_exposure_scale(&self.palette_map.sample(eye))
    }

    pub fn iter_resources(&self) -> impl Iterator<Item = (RenderBinding, BindingResource<'_>)> {
        let uniforms = self.uniforms.iter().map(|(binding, buffer)| (*binding, buffer.as_entire_binding()));
        uniforms
            .chain(self.tables.iter().map(|(binding, view)| (*binding, BindingResource::TextureView(view))))
            .chain(self.user_textures.list_resources())
    }
}

/// The buffers of a cave with its recipe's appearance. Call this inside [`Gpu::with_error_scope`].
pub(super) fn upload_material_buffers(gpu: &Gpu, blueprint: &Blueprint) -> Result<MaterialBuffers> {
    let appearance = &blueprint.recipe().appearance;
    upload_styled_buffers(
        gpu,
        blueprint,
        appearance,
        UserTextures::load(gpu, appearance, &blueprint.input_files)?,
    )
}

/// [`upload_material_buffers`] with another `appearance`, whose maps `user_textures` holds.
pub(super) fn upload_styled_buffers(
    gpu: &Gpu,
    blueprint: &Blueprint,
    appearance: &Appearance,
    user_textures: UserTextures,
) -> Result<MaterialBuffers> {
    let (rock, planes) = build_uniforms(blueprint, appearance, &user_textures.layout);
    let mut uploads = UploadBatch::new(gpu);
    let uniforms = [
        (RenderBinding::Rock, uploads.create_buffer(&[rock], UPLOAD_USAGE)?),
        (RenderBinding::Strata, uploads.create_buffer(&[planes], UPLOAD_USAGE)?),
    ];
    let mut upload_table = |table: Table| {
        let texture = create_render_texture(gpu, table.size, 1, table.format);
        uploads.write_texture(texture.as_image_copy(), &table.bytes, texture.size())?;
        Ok::<_, Error>(texture.create_view(&Default::default()))
    };
    let [bed_profile, joint_table, contacts] = build_tables(blueprint);
    let tables = [
        (RenderBinding::BedProfile, upload_table(bed_profile)?),
        (RenderBinding::JointTable, upload_table(joint_table)?),
        (RenderBinding::Contacts, upload_table(contacts)?),
    ];
    uploads.submit();
    let palette_map = PaletteMap::new(appearance, &blueprint.recipe().areas);
    Ok(MaterialBuffers { uniforms, tables, user_textures, has_areas: rock.area_count > 0, palette_map })
}

/// 1 for rock as bright as the default limestone.
fn compute_exposure_scale(palette: &Palette) -> f32 {
    let tint =
        palette.material(Group::Walls).color / Appearance::default().resolve().material(Group::Walls).color;
    let [min, max] = EXPOSURE_SCALE_RANGE;
    tint.element_product().cbrt().powf(EXPOSURE_ALBEDO_EXPONENT).clamp(min, max)
}
