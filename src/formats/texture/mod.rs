//! Procedural tiling textures for exports. They use only correctly rounded arithmetic, so their bytes are reproducible.

mod periodic_noise;
mod surfaces;

use std::sync::OnceLock;

use glam::{IVec2, Vec2, Vec3};
use image::{
    RgbImage,
    codecs::{
        jpeg::JpegEncoder,
        png::{CompressionType, FilterType, PngEncoder},
    },
};
use rayon::prelude::*;

use crate::{Group, math::get_or_compute};
use surfaces::{sample_materials, sample_scallop_height, sample_water_height};

/// Pixels along each side. A roughness map has half as many.
const TEXTURE_SIZE: i32 = 512;
/// The JPEG quality of a tiling texture, from 1 to 100.
pub(super) const TILING_QUALITY: u8 = 90;

/// A texture that tiles along both axes. A colour is in sRGB and nearly grey, and a material's colour multiplies it. A
/// normal map has green up, as in glTF. A roughness map is a factor on the material's roughness.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Texture {
    /// The colour of dry rock.
    RockColor,
    /// The normal map of dry rock.
    RockNormal,
    /// The roughness of dry rock.
    RockRoughness,
    /// The colour of wet rock.
    WetRockColor,
    /// The normal map of wet rock.
    WetRockNormal,
    /// The roughness of wet rock.
    WetRockRoughness,
    /// The colour of calcite.
    CalciteColor,
    /// The normal map of calcite.
    CalciteNormal,
    /// The roughness of calcite.
    CalciteRoughness,
    /// The colour of fallen blocks.
    BreakdownColor,
    /// The normal map of fallen blocks.
    BreakdownNormal,
    /// The roughness of fallen blocks.
    BreakdownRoughness,
    /// The colour of sediment.
    SedimentColor,
    /// The normal map of sediment.
    SedimentNormal,
    /// The roughness of sediment.
    SedimentRoughness,
    /// A normal map of 8 × 8 scallops, with the flow along +u.
    ScallopNormal,
    /// The normal map of ripples.
    WaterNormal,
}

impl Texture {
    /// Every texture.
    pub const ALL: [Self; 17] = [
        Self::RockColor,
        Self::RockNormal,
        Self::RockRoughness,
        Self::WetRockColor,
        Self::WetRockNormal,
        Self::WetRockRoughness,
        Self::CalciteColor,
        Self::CalciteNormal,
        Self::CalciteRoughness,
        Self::BreakdownColor,
        Self::BreakdownNormal,
        Self::BreakdownRoughness,
        Self::SedimentColor,
        Self::SedimentNormal,
        Self::SedimentRoughness,
        Self::ScallopNormal,
        Self::WaterNormal,
    ];

    /// The colour, normal and roughness maps of `group`.
    pub fn of_group(group: Group) -> [Self; 3] {
        Self::ALL.as_chunks().0[group as usize]
    }

    /// The image name in a GLB file.
    pub fn name(self) -> &'static str {
        [
            "rock_color",
            "rock_normal",
            "rock_roughness",
            "wet_rock_color",
            "wet_rock_normal",
            "wet_rock_roughness",
            "calcite_color",
            "calcite_normal",
            "calcite_roughness",
            "breakdown_color",
            "breakdown_normal",
            "breakdown_roughness",
            "sediment_color",
            "sediment_normal",
            "sediment_roughness",
            "scallop_normal",
            "water_normal",
        ][self as usize]
    }

    /// The encoded PNG file, generated on first use.
    pub fn png(self) -> &'static [u8] {
        static PNGS: [OnceLock<Vec<u8>>; Texture::ALL.len()] = [const { OnceLock::new() }; _];
        get_or_compute(&PNGS[self as usize], || {
            let mut png = Vec::new();
            let encoder = PngEncoder::new_with_quality(&mut png, CompressionType::Fast, FilterType::Paeth);
            self.get_image().write_with_encoder(encoder).expect("encoding to a `Vec` cannot fail");
            png
        })
        .as_slice()
    }

    /// The encoded JPEG file, generated on first use.
    pub(super) fn get_jpeg(self) -> &'static [u8] {
        static JPEGS: [OnceLock<Vec<u8>>; Texture::ALL.len()] = [const { OnceLock::new() }; _];
        get_or_compute(&JPEGS[self as usize], || encode_jpeg(self.get_image(), TILING_QUALITY)).as_slice()
    }

    pub(super) fn get_image(self) -> &'static RgbImage {
        static MATERIAL_MAPS: OnceLock<Vec<RgbImage>> = OnceLock::new();
        static SCALLOP_MAP: OnceLock<RgbImage> = OnceLock::new();
        static WATER_MAP: OnceLock<RgbImage> = OnceLock::new();
        let sample_normal_map = |sample_height: fn(Vec2) -> f32| {
            let heights: Vec<f32> = iter_pixel_uvs().map(sample_height).collect();
            build_normal_map(|index| heights[index])
        };
        match self {
            Self::ScallopNormal => get_or_compute(&SCALLOP_MAP, || sample_normal_map(sample_scallop_height)),
            Self::WaterNormal => get_or_compute(&WATER_MAP, || sample_normal_map(sample_water_height)),
            _ => &get_or_compute(&MATERIAL_MAPS, build_material_maps)[self as usize],
        }
    }
}

/// `quality` is from 1 to 100. Every channel keeps the full resolution, as a normal map needs.
pub(super) fn encode_jpeg(image: &RgbImage, quality: u8) -> Vec<u8> {
    let mut jpeg = Vec::new();
    let encoder = JpegEncoder::new_with_quality(&mut jpeg, quality);
    image.write_with_encoder(encoder).expect("every texture is within the size limit of JPEG");
    jpeg
}

/// The three maps of each group. They are built together, because they share their noise.
fn build_material_maps() -> Vec<RgbImage> {
    let texels: Vec<_> = iter_pixel_uvs().map(sample_materials).collect();
    let maps = (0..Group::ALL.len()).into_par_iter().flat_map_iter(|group| {
        let get_texel = |x: i32, y: i32| texels[(x + TEXTURE_SIZE * y) as usize][group];
        [
            build_image(TEXTURE_SIZE, |x, y| get_texel(x, y).color),
            build_normal_map(|index| texels[index][group].height),
            build_image(TEXTURE_SIZE / 2, |x, y| Vec3::splat(get_texel(2 * x, 2 * y).roughness)),
        ]
    });
    maps.collect()
}

/// The UV coordinates of the pixel centres, in row-major order.
fn iter_pixel_uvs() -> impl IndexedParallelIterator<Item = Vec2> {
    (0..TEXTURE_SIZE * TEXTURE_SIZE).into_par_iter().map(|index| {
        (IVec2::new(index % TEXTURE_SIZE, index / TEXTURE_SIZE).as_vec2() + 0.5) / TEXTURE_SIZE as f32
    })
}

/// Differentiates a height field, in tiles, by central differences. `get_height` takes a row-major pixel index.
fn build_normal_map(get_height: impl Fn(usize) -> f32) -> RgbImage {
    let get_height = |x: i32, y: i32| {
        get_height(((x & (TEXTURE_SIZE - 1)) + TEXTURE_SIZE * (y & (TEXTURE_SIZE - 1))) as usize)
    };
    build_image(TEXTURE_SIZE, |x, y| {
        let normal = Vec3::new(
            get_height(x - 1, y) - get_height(x + 1, y),
            get_height(x, y + 1) - get_height(x, y - 1),
            2.0 / TEXTURE_SIZE as f32,
        );
        0.5 + 0.5 * normal.normalize()
    })
}

/// A square image. The components of `get_pixel` are from 0 to 1.
fn build_image(size: i32, get_pixel: impl Fn(i32, i32) -> Vec3) -> RgbImage {
    RgbImage::from_fn(size as u32, size as u32, |x, y| {
        (255.0 * get_pixel(x as i32, y as i32) + 0.5).as_u8vec3().to_array().into()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decode_texture(texture: Texture) -> image::Rgb32FImage {
        image::load_from_memory(texture.png()).unwrap().into_rgb32f()
    }

    #[test]
    fn textures_tile_without_seams() {
        for texture in Texture::ALL {
            let decoded = decode_texture(texture);
            for decoded in [image::imageops::rotate90(&decoded), decoded] {
                let last = decoded.width() - 1;
                let get_color = |x: u32, y: u32| Vec3::from(decoded.get_pixel(x % decoded.width(), y).0);
                let sum_column_difference = |x: u32| {
                    (0..decoded.height()).map(|y| get_color(x, y).distance(get_color(x + 1, y))).sum::<f32>()
                };
                assert!(
                    sum_column_difference(last) <= (0..last).map(sum_column_difference).fold(0.0, f32::max),
                    "{texture:?}"
                );
            }
        }
    }

    #[test]
    fn scallops_are_steepest_where_they_face_downstream() {
        let decoded = decode_texture(Texture::ScallopNormal);
        let third_moment: f32 = decoded.pixels().map(|pixel| (2.0 * pixel[0] - 1.0).powi(3)).sum();
        // Regression range.
        assert!(third_moment / (TEXTURE_SIZE * TEXTURE_SIZE) as f32 > 0.002, "{third_moment}");
    }

    #[test]
    fn normal_map_green_points_up() {
        let heights: Vec<f32> = iter_pixel_uvs().map(|uv| uv.y).collect();
        // A 45° slope encodes as 0.5 + 0.5 / √2 = 0.85.
        assert!(build_normal_map(|index| heights[index]).get_pixel(100, 9)[1] > 204);
    }
}
