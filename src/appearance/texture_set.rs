//! The user's own tiling textures.

use std::{io::Cursor, path::Path};

use image::{ImageReader, ImageResult, Limits, RgbImage};

use crate::{
    Error, Group, Result,
    recipe::{Appearance, InputFiles},
};

/// The maximum width and height of a texture, in pixels.
pub const MAX_TEXTURE_SIDE: u32 = 4096;
/// Fits an uncompressed 16-bit RGBA image of the maximum size.
const MAX_FILE_BYTES: u64 = 256 << 20;

/// The maps that a recipe names for one material.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct TextureSet {
    /// In sRGB.
    pub color: Option<RgbImage>,
    /// In tangent space, with green up.
    pub normal: Option<RgbImage>,
    /// In the green channel.
    pub roughness: Option<RgbImage>,
}

impl Appearance {
    /// The colour, normal and roughness maps of `group`. A path is empty if there is no such map.
    pub(crate) fn get_texture_paths(&self, group: Group) -> [&Path; 3] {
        match group {
            Group::Walls => [&self.walls_color_map, &self.walls_normal_map, &self.walls_roughness_map],
            Group::WetWalls => {
                [&self.wet_walls_color_map, &self.wet_walls_normal_map, &self.wet_walls_roughness_map]
            }
            Group::Speleothems => {
                [&self.speleothems_color_map, &self.speleothems_normal_map, &self.speleothems_roughness_map]
            }
            Group::Breakdown => {
                [&self.breakdown_color_map, &self.breakdown_normal_map, &self.breakdown_roughness_map]
            }
            Group::Sediment => {
                [&self.sediment_color_map, &self.sediment_normal_map, &self.sediment_roughness_map]
            }
        }
    }

    /// The group whose maps `group` is drawn with. Wet rock and fallen blocks that have none take those of dry rock,
    /// with [`Palette::compute_tint`](super::Palette::compute_tint).
    pub fn find_texture_source(&self, group: Group) -> Group {
        let has_no_maps = self.get_texture_paths(group).iter().all(|path| path.as_os_str().is_empty());
        if has_no_maps && matches!(group, Group::WetWalls | Group::Breakdown) { Group::Walls } else { group }
    }

    /// Reads the maps that this table names for `group`.
    pub fn load_textures(&self, group: Group) -> Result<TextureSet> {
        self.load_textures_from(group, &InputFiles::default())
    }

    /// [`Self::load_textures`], with the maps from `files`.
    pub fn load_textures_from(&self, group: Group, files: &InputFiles) -> Result<TextureSet> {
        let load_map = |kind: &str, path: &Path| {
            let image = (!path.as_os_str().is_empty()).then(|| decode_image(path, files)).transpose();
            image.map_err(|cause| {
                let allowed =
                    format!("a PNG or JPEG file of at most {MAX_TEXTURE_SIDE} pixels a side ({cause})");
                Error::invalid_value(
                    &format!("appearance.{}_{kind}_map", group.name()),
                    format!("{path:?}"),
                    allowed,
                )
            })
        };
        let [color, normal, roughness] = self.get_texture_paths(group);
        Ok(TextureSet {
            color: load_map("color", color)?,
            normal: load_map("normal", normal)?,
            roughness: load_map("roughness", roughness)?,
        })
    }
}

fn decode_image(path: &Path, files: &InputFiles) -> ImageResult<RgbImage> {
    let mut limits = Limits::default();
    (limits.max_image_width, limits.max_image_height) = (Some(MAX_TEXTURE_SIDE), Some(MAX_TEXTURE_SIDE));
    let mut reader =
        ImageReader::new(Cursor::new(files.read(path, MAX_FILE_BYTES)?)).with_guessed_format()?;
    reader.limits(limits);
    Ok(reader.decode()?.into_rgb8())
}
