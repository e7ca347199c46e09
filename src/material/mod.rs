//! The inputs of the viewer's material as plain data, for a renderer of your own.
//! [`material_wgsl`](crate::render::material_wgsl) is the shader that reads them.

pub(crate) mod tables;
mod texture_layers;
pub(crate) mod uniforms;
mod water;

use std::sync::Arc;

pub use tables::Table;
pub(crate) use tables::build_tables;
pub use texture_layers::TextureLayers;
pub(crate) use texture_layers::TextureLayout;
pub(crate) use uniforms::build_uniforms;
pub use water::compute_water_color;
pub(crate) use water::{compute_water_tint, get_shallow_water_color};

use crate::{
    Cave, Result,
    appearance::{Palette, PaletteMap},
    recipe::InputFiles,
};

/// The contents of the material's bindings, for one cave or region. Each field is named after its WGSL variable.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MaterialData {
    /// A uniform, in WGSL's layout. Its length is a multiple of 16.
    pub rock: Vec<u8>,
    /// The same.
    pub strata: Vec<u8>,
    /// The beds.
    pub bed_profile: Table,
    /// The joints.
    pub joint_table: Table,
    /// The contacts between beds.
    pub contacts: Table,
    /// `user_colors` and `user_normals`. The regions of a stream share them, so upload each `Arc` once.
    pub user_textures: Arc<TextureLayers>,
    /// The colours outside every area, for materials of your own.
    pub palette: Palette,
    /// The colours at each position, for water.
    pub palette_map: PaletteMap,
    input_files: InputFiles,
}

impl MaterialData {
    /// The material of `cave`. It reads the textures that the recipe's `[appearance]` names.
    pub fn new(cave: &Cave) -> Result<Self> {
        Self::with_textures_of(cave, None)
    }

    /// [`Self::new`], sharing the textures of `other` if they are from the same files.
    pub(crate) fn with_textures_of(cave: &Cave, other: Option<&Self>) -> Result<Self> {
        let (blueprint, appearance) = (cave.blueprint(), &cave.recipe().appearance);
        let input_files = blueprint.input_files.clone();
        let user_textures = match other {
            Some(other)
                if other.input_files.is_same_source(&input_files)
                    && other.user_textures.layout.is_current(appearance) =>
            {
                other.user_textures.clone()
            }
            _ => Arc::new(TextureLayers::load(appearance, &input_files)?),
        };
        let (rock, strata) = build_uniforms(blueprint, appearance, &user_textures.layout);
        let [bed_profile, joint_table, contacts] = build_tables(blueprint);
        let (rock, strata) = (bytemuck::bytes_of(&rock).into(), bytemuck::bytes_of(&strata).into());
        Ok(Self {
            rock,
            strata,
            bed_profile,
            joint_table,
            contacts,
            user_textures,
            palette: appearance.resolve(),
            palette_map: PaletteMap::new(appearance, &cave.recipe().areas),
            input_files,
        })
    }

    /// Whether both are the same, given that they are from one generation of one region.
    pub(crate) fn has_same_appearance(&self, other: &Self) -> bool {
        self.rock == other.rock && Arc::ptr_eq(&self.user_textures, &other.user_textures)
    }
}
