//! The output of both tile generators.

use std::f32::consts::{FRAC_PI_2, TAU};

use glam::{IVec2, Vec2, Vec3};
use serde_json::{Map, Value};

use super::{CavernRecipe, Grid, LayersRecipe, grid::cell_centre};
use crate::{math::random::angle_to_direction, populate::Population, recipe::Declared};

/// The content of one map cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Tile {
    /// Solid.
    Rock,
    /// A cavern's floor, or the air of a side-view world.
    Floor,
    /// Lava, ooze or water.
    Liquid,
    /// A walkway or a crossing over liquid.
    Causeway,
}

impl Tile {
    /// Every tile. Exports number them in this order.
    pub const ALL: [Self; 4] = [Self::Rock, Self::Floor, Self::Liquid, Self::Causeway];

    /// The name used in exports.
    pub fn name(self) -> &'static str {
        ["rock", "floor", "liquid", "causeway"][self as usize]
    }

    /// The character used in the text form.
    pub fn glyph(self) -> char {
        ['#', '.', '~', '='][self as usize]
    }

    /// Whether a character can occupy the tile.
    pub fn is_passable(self) -> bool {
        matches!(self, Self::Floor | Self::Causeway)
    }
}

/// The disc of floor that contains a cavern's boss.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Arena {
    /// The centre tile.
    pub centre: IVec2,
    /// In tiles.
    pub radius: f32,
    /// The centre tile of the only gate.
    pub gate: IVec2,
}

impl Arena {
    /// The thickness of the wall around the disc, in tiles. Only the gate passes through it.
    pub(super) const WALL_THICKNESS: i32 = 3;

    /// Whether `tile` is in the disc.
    pub fn contains(&self, tile: IVec2) -> bool {
        tile.as_vec2().distance_squared(self.centre.as_vec2()) <= self.radius * self.radius
    }
}

/// An elliptical area that is mostly open.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Chamber {
    /// An open tile at the centre.
    pub centre: IVec2,
    /// The width and height, in tiles.
    pub size: Vec2,
}

/// A point or an ellipse on a map, which every export includes.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Object {
    /// The name of the Tiled object layer.
    pub layer: String,
    /// The object type, such as `entrance`.
    pub kind: String,
    /// The centre, in tiles from the top left corner. The centre of the first tile is (0.5, 0.5).
    pub position: Vec2,
    /// The width and height of an ellipse, in tiles; zero for a point.
    pub size: Vec2,
    /// The character in the text form, if any. If two objects share a tile, the earlier one is shown.
    #[serde(skip)]
    pub glyph: Option<char>,
    /// Custom properties. Tiled files store numbers, booleans and strings natively, and other values as JSON text.
    pub properties: Map<String, Value>,
}

impl Object {
    /// A point object at the centre of `tile`.
    pub fn new(layer: &str, kind: &str, tile: IVec2, glyph: Option<char>) -> Self {
        Self {
            layer: layer.to_owned(),
            kind: kind.to_owned(),
            position: cell_centre(tile),
            size: Vec2::ZERO,
            glyph,
            properties: Map::new(),
        }
    }
}

/// The recipe that generated a map.
#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    /// A side-view world.
    Layers(LayersRecipe),
    /// A top-down level.
    Cavern(CavernRecipe),
}

/// A side-view world, a part of one, or a top-down cavern. Positions are (column, row) from the top left.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TileMap {
    /// The recipe that generated the map.
    pub source: Source,
    /// The content of each cell.
    pub tiles: Grid<Tile>,
    /// The world position of the top left tile. Every other position in the map is relative to it.
    pub origin: IVec2,
    /// Whether the last column is adjacent to the first.
    pub wraps: bool,
    /// The start tile. In a world it is the largest cave's highest ledge with headroom. A part of a world has none.
    pub entrance: Option<IVec2>,
    /// A cavern's arena.
    pub arena: Option<Arena>,
    /// The chambers. Empty for a part of a world.
    pub chambers: Vec<Chamber>,
    /// The monster packs. Empty for a part of a world, and for a map stopped before the last step.
    pub population: Population,
    /// The tiles that a cavern keeps dry, to guarantee that its packs fit.
    pub(super) reserved_tiles: Vec<IVec2>,
    /// A cavern's route from the entrance to the arena, tile by tile.
    pub route: Vec<IVec2>,
    /// The exported objects: the entrance, the boss, the packs, their members and the chambers. Callers may add more.
    pub objects: Vec<Object>,
}

impl TileMap {
    pub(super) fn from_tiles(source: Source, tiles: Grid<Tile>) -> Self {
        Self {
            source,
            tiles,
            origin: IVec2::ZERO,
            wraps: false,
            entrance: None,
            arena: None,
            chambers: Vec::new(),
            population: Population::default(),
            reserved_tiles: Vec::new(),
            route: Vec::new(),
            objects: Vec::new(),
        }
    }

    /// Whether the map is a vertical section rather than a plan view.
    pub fn is_side_view(&self) -> bool {
        matches!(self.source, Source::Layers(_))
    }

    /// The `kind` of the recipe.
    pub fn kind(&self) -> &'static str {
        if self.is_side_view() { LayersRecipe::KIND } else { CavernRecipe::KIND }
    }

    /// The seed of the recipe.
    pub fn seed(&self) -> u32 {
        match &self.source {
            Source::Layers(recipe) => recipe.seed,
            Source::Cavern(recipe) => recipe.seed,
        }
    }

    /// The complete recipe, as TOML.
    pub fn recipe_toml(&self) -> String {
        match &self.source {
            Source::Layers(recipe) => recipe.to_toml(),
            Source::Cavern(recipe) => recipe.to_toml(),
        }
    }

    /// The side length of a tile in 3D, in metres.
    pub fn tile_size(&self) -> f32 {
        match &self.source {
            Source::Layers(recipe) => recipe.cave.tile_size,
            Source::Cavern(recipe) => recipe.rock.tile_size,
        }
    }

    /// Converts `point`, in tiles, to a 3D position: on a cavern's floor, or on the mid-plane of a world.
    pub fn in_metres(&self, point: Vec2) -> Vec3 {
        let Source::Layers(recipe) = &self.source else {
            let offset = (point - self.tiles.size().as_vec2() / 2.0) * self.tile_size();
            return Vec3::new(offset.x, 0.0, offset.y);
        };
        let world_size = Vec2::new(recipe.width as f32, recipe.height as f32);
        let offset = self.origin.as_vec2() + point - world_size / 2.0;
        let radius = world_size.x / TAU;
        let horizontal = if recipe.cave.ring {
            angle_to_direction(FRAC_PI_2 - offset.x / radius) * radius
        } else {
            Vec3::X * offset.x
        };
        horizontal.with_y(-offset.y) * self.tile_size()
    }

    /// The tile at `cell`, whose column wraps if the map does. Cells outside the map are rock.
    pub fn tile(&self, cell: IVec2) -> Tile {
        self.tiles
            .get(cell)
            .or_else(|| {
                self.tiles.get(cell.with_x(cell.x.rem_euclid(self.tiles.size().x))).filter(|_| self.wraps)
            })
            .unwrap_or(Tile::Rock)
    }

    /// Whether a character can stand in `cell`: on a cavern's floor or causeways, or in air that has rock under it.
    pub fn is_walkable(&self, cell: IVec2) -> bool {
        self.tile(cell).is_passable() && (!self.is_side_view() || self.tile(cell + IVec2::Y) == Tile::Rock)
    }

    /// Every walkable tile, in row-major order.
    pub fn walkable(&self) -> impl Iterator<Item = IVec2> {
        self.tiles.positions().filter(|&cell| self.is_walkable(cell))
    }

    /// The chamfer distance from each tile to rock, in tiles: 0 in rock and 1 next to it. It ignores a world's seam.
    pub fn openness(&self) -> Grid<f32> {
        self.tiles.map(|tile| tile == Tile::Rock).compute_distance_transform()
    }

    /// The text form: one line per row, with the tiles' and the objects' glyphs.
    pub fn to_text(&self) -> String {
        let mut glyphs = self.tiles.map(Tile::glyph);
        for object in self.objects.iter().rev() {
            let cell = object.position.floor().as_ivec2();
            if let Some(glyph) = object.glyph.filter(|glyph| !glyph.is_control() && glyphs.contains(cell)) {
                glyphs[cell] = glyph;
            }
        }
        glyphs.rows().flat_map(|row| row.iter().chain(&['\n'])).collect()
    }
}
