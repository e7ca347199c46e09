//! Renders a map in 2D at any scale, by shading each pixel independently on the CPU.

use std::f32::consts::FRAC_1_SQRT_2;

use glam::{IVec2, UVec2, Vec2, Vec3};
use image::RgbaImage;
use rayon::prelude::*;

use super::{
    Source, Tile, TileMap,
    grid::{cell_centre, iter_rectangle},
    palette::{BACKGROUND, Palette, pack_rgba, unpack_rgb},
    smooth_mask::SmoothMask,
};
use crate::math::noise::smooth_step;

/// Limits of `Painter::natural_size`, in pixels.
const MIN_IMAGE_SIDE: u32 = 16;
const MAX_IMAGE_SIDE: f32 = 4096.0;
/// A smaller world is magnified by the largest integer that keeps it within this many pixels.
const TARGET_WORLD_SIDE: f32 = 1024.0;
const CAVERN_PIXELS_PER_TILE: f32 = 10.0;

/// Supersampling limit of a side view, per pixel and axis.
const MAX_SAMPLES_PER_AXIS: f32 = 4.0;
/// Stretches the colour variation vertically into a side view's strata.
const STRATA_SCALE: f32 = 5.0;

/// The displacement of the rock's shadow, in tiles.
const SHADOW_OFFSET: Vec2 = Vec2::new(0.45, 0.6);
const SHADOW_STRENGTH: f32 = 0.5;
/// The approximate distance, in tiles, per unit of a shore's mask value.
const TILES_PER_MASK_UNIT: f32 = 3.0;
/// The light that emissive liquid adds to nearby ground, and the darkening next to water.
const GLOW_STRENGTH: f32 = 0.3;
const WETNESS_STRENGTH: f32 = 0.3;
/// The brightness of rock: a constant, a slope term, and a term that darkens the interior.
const ROCK_AMBIENT: f32 = 0.95;
const ROCK_SLOPE_GAIN: f32 = 0.9;
const ROCK_EDGE_GAIN: f32 = 0.3;

/// The minimum scale at which markers are drawn, in pixels per tile.
const MIN_WORLD_MARKER_SCALE: f32 = 3.0;
const MIN_CAVERN_MARKER_SCALE: f32 = 1.5;
/// The radius of a marker's outline, relative to the marker's.
const MARKER_OUTLINE_RATIO: f32 = 1.3;

/// The part of a map that a picture shows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Framing {
    /// The point at the centre of the picture, in tiles.
    pub centre: Vec2,
    /// Pixels per tile.
    pub scale: f32,
}

impl Framing {
    /// Fits all of `map` into a picture of `size` pixels.
    pub fn whole(map: &TileMap, size: [u32; 2]) -> Self {
        let map_size = map.tiles.size().as_vec2();
        Self { centre: map_size / 2.0, scale: (UVec2::from(size).as_vec2() / map_size).min_element() }
    }
}

#[derive(Clone, Debug)]
struct CavernMasks {
    liquid: SmoothMask,
    basin: SmoothMask,
    rock: SmoothMask,
}

/// A map with the precomputed data for rendering it.
#[derive(Clone, Debug)]
pub struct Painter {
    map: TileMap,
    palette: Palette,
    /// `None` for a side view.
    masks: Option<CavernMasks>,
    has_emissive_liquid: bool,
}

impl Painter {
    /// Precomputes the blurred masks, once for any number of pictures.
    pub fn new(map: TileMap) -> Self {
        let masks = (!map.is_side_view()).then(|| CavernMasks {
            liquid: SmoothMask::from_liquid(&map.tiles),
            basin: SmoothMask::from_basin(&map.tiles),
            rock: SmoothMask::new(&map.tiles.map(|tile| tile == Tile::Rock), 1),
        });
        let has_emissive_liquid =
            matches!(&map.source, Source::Cavern(recipe) if recipe.has_emissive_liquid());
        Self { palette: Palette::new(&map.source), masks, has_emissive_liquid, map }
    }

    /// The map.
    pub fn map(&self) -> &TileMap {
        &self.map
    }

    /// The default picture size: 10 pixels per tile for a cavern and at least 1 for a world, limited to 4,096 per side.
    pub fn natural_size(&self) -> [u32; 2] {
        let map_size = self.map.tiles.size().as_vec2();
        let preferred_scale = if self.map.is_side_view() {
            (TARGET_WORLD_SIDE / map_size.max_element()).floor().max(1.0)
        } else {
            CAVERN_PIXELS_PER_TILE
        };
        let scale = preferred_scale.min(MAX_IMAGE_SIDE / map_size.max_element());
        (map_size * scale).round().as_uvec2().to_array().map(|side| side.max(MIN_IMAGE_SIDE))
    }

    /// Renders a picture of `size` pixels, with a marker for each point object. A world repeats beyond its seam.
    pub fn picture(&self, framing: Framing, size @ [width, height]: [u32; 2]) -> RgbaImage {
        let origin = framing.centre - UVec2::from(size).as_vec2() / (2.0 * framing.scale);
        let mut image = RgbaImage::new(width, height);
        image.par_chunks_mut(4 * width.max(1) as usize).enumerate().for_each(|(y, row)| {
            for (x, pixel) in row.chunks_mut(4).enumerate() {
                let point = origin + (Vec2::new(x as f32, y as f32) + 0.5) / framing.scale;
                pixel.copy_from_slice(&pack_rgba(self.shade_pixel(point, 1.0 / framing.scale)));
            }
        });
        let min_marker_scale =
            if self.map.is_side_view() { MIN_WORLD_MARKER_SCALE } else { MIN_CAVERN_MARKER_SCALE };
        for object in self.map.objects.iter().filter(|object| object.size == Vec2::ZERO) {
            let (colour, radius_in_tiles) = match object.kind.as_str() {
                "entrance" => (0x3ddc84, 1.3),
                "boss" => (0xe0304a, 1.8),
                "pack" => (0xf4f0e6, 0.7),
                "gate" => continue,
                _ => (0xc77dff, 0.3),
            };
            let centre = (object.position - origin) * framing.scale;
            draw_marker(
                &mut image,
                centre,
                radius_in_tiles * framing.scale.max(min_marker_scale),
                unpack_rgb(colour),
            );
        }
        image
    }

    /// Renders a tileset of four squares, each `side` pixels wide, in the order of [`Tile::ALL`].
    pub(crate) fn render_tileset(source: &Source, side: u32) -> RgbaImage {
        let palette = Palette::new(source);
        RgbaImage::from_fn(4 * side, side, |x, _| {
            pack_rgba(palette.tile_colour(Tile::ALL[(x / side) as usize], 0.5)).into()
        })
    }

    /// `point` and `pixel_size` are in tiles.
    fn shade_pixel(&self, point: Vec2, pixel_size: f32) -> Vec3 {
        let is_outside = point.cmplt(Vec2::ZERO) | point.cmpge(self.map.tiles.size().as_vec2());
        if is_outside.y || (is_outside.x && !self.map.wraps) || !point.is_finite() {
            return unpack_rgb(BACKGROUND);
        }
        match &self.masks {
            Some(masks) => self.shade_cavern(masks, point, pixel_size),
            None => self.shade_side_view(point, pixel_size),
        }
    }

    fn shade_side_view(&self, point: Vec2, pixel_size: f32) -> Vec3 {
        let samples_per_axis = pixel_size.ceil().min(MAX_SAMPLES_PER_AXIS) as i32;
        let open_count = iter_rectangle(IVec2::ZERO, IVec2::splat(samples_per_axis - 1))
            .map(|sample| cell_centre(sample) / samples_per_axis as f32 - 0.5)
            .filter(|&offset| self.map.tile((point + offset * pixel_size).floor().as_ivec2()).is_passable())
            .count();
        let open_fraction = open_count as f32 / (samples_per_axis * samples_per_axis) as f32;
        let world_row = point.y.floor() + self.map.origin.y as f32;
        let variation = self.palette.sample_variation(Vec2::new(0.0, world_row / STRATA_SCALE));
        self.palette
            .tile_colour(Tile::Rock, variation)
            .lerp(self.palette.tile_colour(Tile::Floor, variation), open_fraction)
    }

    fn shade_cavern(&self, masks: &CavernMasks, point: Vec2, pixel_size: f32) -> Vec3 {
        let palette = &self.palette;
        let variation = palette.sample_variation(point);
        let occluder_height = masks.rock.sample(point - SHADOW_OFFSET);
        let rock_coverage = compute_coverage(self.compute_rock_depth(point), pixel_size);
        let mut colour = Vec3::ZERO;
        if rock_coverage < 1.0 {
            let depth = masks.liquid.sample(point);
            let basin_coverage =
                compute_coverage(TILES_PER_MASK_UNIT * masks.basin.sample(point), pixel_size);
            let liquid_coverage = compute_coverage(TILES_PER_MASK_UNIT * depth, pixel_size);
            let mut ground = palette
                .tile_colour(Tile::Floor, variation)
                .lerp(palette.tile_colour(Tile::Causeway, variation), basin_coverage);
            if self.has_emissive_liquid {
                ground +=
                    palette.tile_colour(Tile::Liquid, 0.0) * GLOW_STRENGTH * smooth_step(-0.5, 0.1, depth);
            } else {
                ground *= 1.0 - WETNESS_STRENGTH * smooth_step(-0.2, 0.0, depth);
            }
            colour =
                ground.lerp(palette.liquid_colour(point, depth, self.has_emissive_liquid), liquid_coverage);
            colour *= 1.0 - SHADOW_STRENGTH * smooth_step(-0.5, 0.4, occluder_height);
        }
        if rock_coverage > 0.0 {
            let height = masks.rock.sample(point);
            let brightness =
                ROCK_AMBIENT + ROCK_SLOPE_GAIN * (height - occluder_height) + ROCK_EDGE_GAIN * (0.5 - height);
            colour = colour.lerp(palette.tile_colour(Tile::Rock, variation) * brightness, rock_coverage);
        }
        colour
    }

    /// The signed distance from `point` to the rock's marching-squares outline, in tiles and positive inside. It is
    /// accurate only near the outline.
    fn compute_rock_depth(&self, point: Vec2) -> f32 {
        let square = (point - 0.5).floor();
        let corners = [IVec2::ZERO, IVec2::X, IVec2::ONE, IVec2::Y];
        let is_rock = corners.map(|corner| self.map.tile(square.as_ivec2() + corner) == Tile::Rock);
        let offsets = corners.map(|corner| (point - 0.5 - square - corner.as_vec2()).abs());
        let bevel_depth = |corner_is_rock: bool| {
            offsets
                .iter()
                .zip(is_rock)
                .filter(|&(_, is_rock)| is_rock == corner_is_rock)
                .map(|(offset, _)| (0.5 - offset.element_sum()) * FRAC_1_SQRT_2)
                .fold(f32::MIN, f32::max)
        };
        match is_rock.iter().filter(|&&is_rock| is_rock).count() {
            // Two adjacent corners: a straight wall.
            2 if is_rock[0] != is_rock[2] => {
                let axis = usize::from(is_rock[0] == is_rock[1]);
                0.5 - offsets[if is_rock[0] { 0 } else { 2 }][axis]
            }
            0..=2 => bevel_depth(true),
            _ => -bevel_depth(false),
        }
    }
}

/// The anti-aliased coverage of a pixel whose centre is `depth` inside an edge.
fn compute_coverage(depth: f32, pixel_size: f32) -> f32 {
    (depth / pixel_size + 0.5).clamp(0.0, 1.0)
}

/// Draws an anti-aliased disc with a dark outline. `centre` and `radius` are in pixels.
fn draw_marker(image: &mut RgbaImage, centre: Vec2, radius: f32, colour: Vec3) {
    let outline_radius = MARKER_OUTLINE_RATIO * radius;
    let half_size = outline_radius + 1.0;
    let min = (centre - half_size).as_ivec2().max(IVec2::ZERO);
    let max = (centre + half_size).as_ivec2().min(UVec2::from(image.dimensions()).as_ivec2() - 1);
    for position in iter_rectangle(min, max) {
        let distance = cell_centre(position).distance(centre);
        let [outline_coverage, fill_coverage] =
            [outline_radius, radius].map(|radius| (radius + 0.5 - distance).clamp(0.0, 1.0));
        let pixel = image.get_pixel_mut(position.x as u32, position.y as u32);
        let backdrop = Vec3::from_array([0, 1, 2].map(|channel| f32::from(pixel[channel]) / 255.0));
        *pixel =
            pack_rgba(backdrop.lerp(unpack_rgb(BACKGROUND), outline_coverage).lerp(colour, fill_coverage))
                .into();
    }
}
