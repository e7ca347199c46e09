//! Procedural tile colours, in sRGB from 0 to 1.

use glam::{Vec2, Vec3};

use super::{CavernRecipe, CavernStyle, Source, Tile, noise::Perlin2d};
use crate::math::{noise::smooth_step, random::derive_stream_seed, streams};

pub(super) const BACKGROUND: u32 = 0x101012;

/// The periods of the two octaves of colour variation, in tiles.
const PATCH_PERIOD: f32 = 9.0;
const GRAIN_PERIOD: f32 = 2.3;
const GRAIN_AMPLITUDE: f32 = 0.45;
/// The summed noise at which the variation saturates.
const VARIATION_LIMIT: f32 = 1.1;
/// The weights of the noise and of the depth in a liquid's colour.
const LIQUID_NOISE_WEIGHT: f32 = 0.35;
const LIQUID_DEPTH_WEIGHT: f32 = 0.65;

/// The dark and light colour of each tile, in the order of [`Tile::ALL`].
type TileColours = [[u32; 2]; 4];

const ASHEN: TileColours =
    [[0x1d1719, 0x3d2c2a], [0x6b605c, 0x8b7d74], [0xe2400a, 0xffb52e], [0x9a8f86, 0xb5a99c]];
const WARRENS: TileColours =
    [[0x271a0d, 0x432f1a], [0xa48650, 0xc2a56c], [0x4f9a14, 0xa8dc32], [0x8a6a3c, 0xa5824c]];
const GROTTO: TileColours =
    [[0x141c29, 0x2a3a4c], [0x76909a, 0x9ab0ac], [0x0f4c80, 0x2384ae], [0xb9a77f, 0xd8c8a0]];
const WORLD: TileColours =
    [[0x2a2320, 0x3f342c], [0xdccfb2, 0xe8ddc4], [0x0f4c80, 0x2384ae], [0xb9a77f, 0xd8c8a0]];

#[derive(Clone, Debug)]
pub(super) struct Palette {
    colours: [[Vec3; 2]; 4],
    patch_noise: Perlin2d,
    grain_noise: Perlin2d,
}

pub(super) fn unpack_rgb(hex: u32) -> Vec3 {
    Vec3::from_array([16, 8, 0].map(|shift| f32::from((hex >> shift) as u8) / 255.0))
}

pub(super) fn pack_rgba(colour: Vec3) -> [u8; 4] {
    (colour.extend(1.0) * 255.0 + 0.5).to_array().map(|channel| channel as u8)
}

impl Palette {
    pub fn new(source: &Source) -> Self {
        let (colours, seed) = match source {
            Source::Layers(recipe) => (WORLD, recipe.seed),
            Source::Cavern(recipe) => match recipe.style {
                CavernStyle::Ashen => (ASHEN, recipe.seed),
                CavernStyle::Warrens => (WARRENS, recipe.seed),
                CavernStyle::Grotto => (GROTTO, recipe.seed),
            },
        };
        Self {
            colours: colours.map(|pair| pair.map(unpack_rgb)),
            patch_noise: Perlin2d::new(derive_stream_seed(seed, streams::PATCHES), PATCH_PERIOD),
            grain_noise: Perlin2d::new(derive_stream_seed(seed, streams::GRAIN), GRAIN_PERIOD),
        }
    }

    /// Interpolates from the dark colour of `tile`, at a `lightness` of 0, to its light colour, at 1.
    pub fn tile_colour(&self, tile: Tile, lightness: f32) -> Vec3 {
        let [dark, light] = self.colours[tile as usize];
        dark.lerp(light, lightness)
    }

    /// A lightness from 0 to 1 at `point`, which is in tiles.
    pub fn sample_variation(&self, point: Vec2) -> f32 {
        smooth_step(
            -VARIATION_LIMIT,
            VARIATION_LIMIT,
            self.patch_noise.sample(point) + GRAIN_AMPLITUDE * self.grain_noise.sample(point),
        )
    }

    /// `depth` is the liquid's mask value at `point`, at most 0.5. Emissive liquid lightens with depth, and water darkens.
    pub fn liquid_colour(&self, point: Vec2, depth: f32, is_emissive: bool) -> Vec3 {
        let depth_fraction = smooth_step(0.0, 0.5, depth);
        let lightness = if is_emissive { depth_fraction } else { 1.0 - depth_fraction };
        self.tile_colour(
            Tile::Liquid,
            LIQUID_NOISE_WEIGHT * self.sample_variation(point) + LIQUID_DEPTH_WEIGHT * lightness,
        )
    }
}

impl CavernRecipe {
    pub(super) fn has_emissive_liquid(&self) -> bool {
        self.style != CavernStyle::Grotto
    }
}
