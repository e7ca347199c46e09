//! The user's texture sets, as the layers of two mipmapped texture arrays.

use std::{path::PathBuf, time::SystemTime};

use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec4};
use image::{RgbImage, imageops};
use rayon::prelude::*;

use crate::{
    Group, Result,
    appearance::{TextureSet, decode_srgb, encode_srgb},
    recipe::{Appearance, InputFiles},
};

/// The maximum side of a layer, in texels. Five sets of this size take 213 MiB.
const MAX_LAYER_SIDE: u32 = 2048;

/// OpenGL makes an array of one layer a plain 2D texture.
const MIN_LAYER_COUNT: usize = 2;

/// Matches `TextureSet` in `shaders/render/rock.wgsl`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct TextureSetUniform {
    has_maps: Vec3,
    layer: u32,
    tint: Vec3,
    /// 0 if the group has no map.
    texels_per_metre: f32,
}

/// A path and its modification time, which identify the contents of a map.
type FileVersion = (PathBuf, Option<SystemTime>);

/// Which maps the layers hold, and where they came from.
#[derive(Clone, Debug)]
pub(crate) struct TextureLayout {
    file_versions: Vec<FileVersion>,
    /// For each layer: its group, and whether it has a colour, a normal and a roughness map.
    layers: Vec<(Group, [bool; 3])>,
    side: u32,
}

/// The texture arrays `user_colors` and `user_normals`. Sample them with repetition and trilinear filtering.
///
/// Each layer has every mip level, from the largest down to one texel, and four bytes for each texel.
#[derive(Clone)]
#[non_exhaustive]
pub struct TextureLayers {
    /// The width and the height of a layer: a power of two, which is 1 if the recipe names no map.
    pub side: u32,
    /// At least two layers of `Rgba8UnormSrgb`.
    pub colors: Vec<Vec<u8>>,
    /// As many layers of `Rgba8Unorm`.
    pub normals: Vec<Vec<u8>>,
    pub(crate) layout: TextureLayout,
}

impl std::fmt::Debug for TextureLayers {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.layout.fmt(formatter)
    }
}

fn list_file_versions(appearance: &Appearance) -> Vec<FileVersion> {
    let paths = Group::ALL.into_iter().flat_map(|group| appearance.get_texture_paths(group));
    paths.map(|path| (path.into(), path.metadata().and_then(|metadata| metadata.modified()).ok())).collect()
}

fn list_maps(set: &TextureSet) -> [Option<&RgbImage>; 3] {
    [&set.color, &set.normal, &set.roughness].map(Option::as_ref)
}

impl TextureLayers {
    /// Reads the maps that `appearance` names.
    pub(crate) fn load(appearance: &Appearance, files: &InputFiles) -> Result<Self> {
        let file_versions = list_file_versions(appearance);
        let mut sets = Vec::new();
        for group in Group::ALL {
            let set = appearance.load_textures_from(group, files)?;
            sets.extend((set != TextureSet::default()).then_some((group, set)));
        }
        let maps = sets.iter().flat_map(|(_, set)| list_maps(set)).flatten();
        let max_side = maps.map(|map| map.width().max(map.height())).max().unwrap_or(1);
        let side = max_side.next_power_of_two().min(MAX_LAYER_SIDE);
        let (mut colors, mut normals) = (Vec::new(), Vec::new());
        for (_, set) in &sets {
            let [color, normal, roughness] = list_maps(set).map(|map| resize_map(map, side));
            colors.push(build_layer(&color, &roughness, true));
            normals.push(build_layer(&normal, &roughness, false));
        }
        let texel_count: usize = (0..=side.ilog2()).map(|level| (side as usize >> level).pow(2)).sum();
        for layers in [&mut colors, &mut normals] {
            layers.resize(sets.len().max(MIN_LAYER_COUNT), vec![0; 4 * texel_count]);
        }
        let layers =
            sets.iter().map(|(group, set)| (*group, list_maps(set).map(|map| map.is_some()))).collect();
        Ok(Self { side, colors, normals, layout: TextureLayout { file_versions, layers, side } })
    }

    /// The number of mip levels in a layer.
    pub fn mip_level_count(&self) -> u32 {
        self.side.ilog2() + 1
    }
}

impl TextureLayout {
    /// Whether `appearance` names the files that were loaded, and none has been modified since.
    pub fn is_current(&self, appearance: &Appearance) -> bool {
        self.file_versions == list_file_versions(appearance)
    }

    pub(super) fn to_uniform(&self, appearance: &Appearance, group: Group) -> TextureSetUniform {
        let source = appearance.find_texture_source(group);
        let Some(layer) = self.layers.iter().position(|&(owner, _)| owner == source) else {
            return TextureSetUniform::zeroed();
        };
        let [has_color, has_normal, has_roughness] = self.layers[layer].1;
        // The film of water, and not the rock under it, sets the roughness of wet rock.
        let has_roughness = has_roughness && (source == group || group != Group::WetWalls);
        TextureSetUniform {
            has_maps: [has_color, has_normal, has_roughness].map(f32::from).into(),
            layer: layer as u32,
            tint: appearance.resolve().compute_tint(source, group),
            texels_per_metre: self.side as f32 / appearance.texture_size,
        }
    }
}

/// A missing `map` is black.
fn resize_map(map: Option<&RgbImage>, side: u32) -> RgbImage {
    map.map_or_else(
        || RgbImage::new(side, side),
        |map| imageops::resize(map, side, side, imageops::FilterType::Triangle),
    )
}

/// Every mip level of `rgb`, box-filtered, with the green channel of `roughness` in alpha.
fn build_layer(rgb: &RgbImage, roughness: &RgbImage, is_srgb: bool) -> Vec<u8> {
    let pixels = rgb.pixels().zip(roughness.pixels());
    let mut texels: Vec<[u8; 4]> = pixels.map(|(rgb, map)| [rgb[0], rgb[1], rgb[2], map[1]]).collect();
    let mut bytes = Vec::new();
    for level in 0..=rgb.width().ilog2() {
        bytes.extend_from_slice(texels.as_flattened());
        texels = halve_level(&texels, rgb.width() as usize >> level, is_srgb);
    }
    bytes
}

/// The next mip level of a square of `side` texels. If `is_srgb`, colours are averaged in linear RGB.
fn halve_level(texels: &[[u8; 4]], side: usize, is_srgb: bool) -> Vec<[u8; 4]> {
    let decoded: [f32; 256] =
        std::array::from_fn(|byte| if is_srgb { decode_srgb([byte as u8; 3]).x } else { byte as f32 });
    let half_side = side / 2;
    let average_block = |index: usize| {
        let first = 2 * (index / half_side * side + index % half_side);
        let block = [0, 1, side, side + 1].map(|offset| {
            let [red, green, blue, alpha] = texels[first + offset].map(usize::from);
            Vec4::new(decoded[red], decoded[green], decoded[blue], alpha as f32)
        });
        let mean = block.iter().sum::<Vec4>() / 4.0;
        let mut texel = mean.to_array().map(|value| value.round() as u8);
        if is_srgb {
            texel[..3].copy_from_slice(&encode_srgb(mean.truncate()));
        }
        texel
    };
    (0..half_side * half_side).into_par_iter().map(average_block).collect()
}

#[cfg(test)]
mod tests {
    use super::halve_level;

    #[test]
    fn mip_levels_average_colors_in_linear_rgb() {
        let checker = [[0; 4], [255; 4], [255; 4], [0; 4]];
        assert_eq!(halve_level(&checker, 2, true), [[188, 188, 188, 128]]);
        assert_eq!(halve_level(&checker, 2, false), [[128; 4]]);
    }
}
