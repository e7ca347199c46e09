//! The tiling textures of one group, and the factors that give them the palette's colour and roughness.

use std::borrow::Cow;

use glam::Vec3;
use image::RgbImage;

use crate::{
    Group, Recipe, Result,
    appearance::{Palette, PaletteMap, TextureSet, decode_srgb},
    formats::texture::{TILING_QUALITY, Texture, encode_jpeg},
    recipe::InputFiles,
};

/// Vertex colours can only darken, so a material that has them is this much brighter than its palette colour.
const VERTEX_COLOR_HEADROOM: f32 = 1.3;
/// The approximate mean of the built-in roughness maps.
const MEAN_ROUGHNESS: f32 = 0.88;
/// The mean of a colour map is taken over every pixel with a multiple of this index. It is prime, so no column is skipped.
const MEAN_STRIDE: usize = 61;
/// The lower bound on a colour component that another is divided by.
const MIN_DIVISOR: Vec3 = Vec3::splat(1e-4);

pub(super) struct TilingMap {
    pub name: String,
    pub jpeg: Cow<'static, [u8]>,
}

/// Colours are in linear RGB.
pub(super) struct TilingSet {
    /// Colour, normal and roughness; `None` without `export.texture`.
    pub maps: Option<[TilingMap; 3]>,
    /// In metres.
    pub tile_size: f32,
    pub color_factor: Vec3,
    pub roughness_factor: f32,
    /// Whether the user's map gives the colour, so that beds and stains do not tint it.
    pub has_custom_color: bool,
    /// The mean albedo before any tint, outside every area.
    pub base_color: Vec3,
    /// The mean albedo under a white vertex colour.
    pub max_color: Vec3,
}

impl TilingSet {
    pub fn new(recipe: &Recipe, files: &InputFiles, palette_map: &PaletteMap, group: Group) -> Result<Self> {
        let palette = palette_map.base();
        let (options, appearance, style) = (&recipe.export, &recipe.appearance, palette.material(group));
        let source = appearance.find_texture_source(group);
        let TextureSet { color, normal, roughness } = if options.texture {
            appearance.load_textures_from(source, files)?
        } else {
            TextureSet::default()
        };
        let source_style = palette.material(source);
        let builtin = Texture::of_group(group);
        let (texture_mean, base_color, color_factor) = if let Some(image) = &color {
            let factor = limit_brightness(palette.compute_tint(source, group));
            let mean = compute_mean_color(image);
            (mean, mean * factor, factor)
        } else {
            let mean = if options.texture { compute_mean_color(builtin[0].get_image()) } else { Vec3::ONE };
            let headroom = if options.colors { VERTEX_COLOR_HEADROOM } else { 1.0 };
            let get_factor =
                |palette: &Palette| limit_brightness(headroom * palette.material(group).color / mean);
            (mean, style.color, palette_map.find_max_color(get_factor))
        };
        let roughness_factor = match roughness {
            Some(_) => style.roughness.max(f32::EPSILON) / source_style.roughness.max(f32::EPSILON),
            None if options.texture => style.roughness / MEAN_ROUGHNESS,
            None => style.roughness,
        };
        let has_custom_color = color.is_some();
        let images = [("color", color), ("normal", normal), ("roughness", roughness)];
        let is_custom = images.iter().any(|(_, image)| image.is_some());
        let create_map = |index: usize| match &images[index] {
            (kind, Some(image)) => TilingMap {
                name: format!("{}_{kind}_map", source.name()),
                jpeg: encode_jpeg(image, TILING_QUALITY).into(),
            },
            (_, None) => {
                TilingMap { name: builtin[index].name().into(), jpeg: builtin[index].get_jpeg().into() }
            }
        };
        Ok(Self {
            maps: options.texture.then(|| std::array::from_fn(create_map)),
            tile_size: if is_custom { appearance.texture_size } else { options.tile_size },
            color_factor,
            roughness_factor: roughness_factor.min(1.0),
            has_custom_color,
            base_color,
            max_color: (color_factor * texture_mean).max(MIN_DIVISOR),
        })
    }

    /// The `COLOR_0` that gives the mean `albedo`, or as much of it as the factor allows. Its alpha is `occlusion`.
    #[inline]
    pub fn encode_color(&self, albedo: Vec3, occlusion: f32) -> [u8; 4] {
        let tint = (albedo / self.max_color).min(Vec3::ONE);
        (255.0 * (tint * occlusion).extend(occlusion) + 0.5).as_u8vec4().to_array()
    }
}

/// Scales `color` so that no component is over 1, which keeps its hue.
fn limit_brightness(color: Vec3) -> Vec3 {
    color / color.max_element().max(1.0)
}

fn compute_mean_color(image: &RgbImage) -> Vec3 {
    let pixels = image.as_chunks().0.iter().step_by(MEAN_STRIDE);
    let pixel_count = pixels.len();
    (pixels.map(|&pixel| decode_srgb(pixel).as_dvec3()).sum::<glam::DVec3>() / pixel_count as f64).as_vec3()
}
