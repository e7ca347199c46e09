//! Generates any rectangle of a side-view world.

use std::ops::Range;

use glam::{IVec2, Vec2};
use rayon::prelude::*;

use super::{
    connect::connect_caves,
    gallery::{Gallery, embed_column},
    window::TileWindow,
    worm::Worm,
};
use crate::{
    Error, Result,
    tiles::{Chamber, Grid, LayersRecipe, LayersStep, Source, Tile, TileMap, components::GridComponents},
};

/// The maximum number of tiles per call. A larger world must be generated in parts.
pub const MAX_TILES: u64 = 1 << 27;
/// Tile rows per parallel task.
const ROWS_PER_BAND: usize = 512;
/// The preferred and the minimum headroom at the entrance, in tiles.
const ENTRANCE_HEADROOMS: [i32; 2] = [8, 3];
/// An open segment is listed as a chamber if it reaches this fraction of its set's nominal height.
const MIN_CHAMBER_HEIGHT_RATIO: f32 = 0.6;

/// A side-view world, from which any rectangle can be generated.
#[derive(Clone, Debug)]
pub struct Layers {
    recipe: LayersRecipe,
    /// One list per entry of the recipe's `layers`.
    gallery_sets: Vec<Vec<Gallery>>,
}

impl Layers {
    /// Validates `recipe` and selects the gallery rows. It generates no tiles.
    pub fn new(recipe: &LayersRecipe) -> Result<Self> {
        recipe.validate()?;
        let gallery_sets =
            (0..recipe.layers.len()).map(|set_index| Gallery::create_set(recipe, set_index)).collect();
        Ok(Self { recipe: recipe.clone(), gallery_sets })
    }

    /// The same world, stopped after `step`, or after the recipe's `until` if that is earlier.
    pub fn until(mut self, step: LayersStep) -> Self {
        self.recipe.until = step.min(self.recipe.until);
        self
    }

    /// The width and height, in tiles.
    pub fn size(&self) -> IVec2 {
        self.recipe.size()
    }

    /// Generates the entire world, with its entrance, chambers and packs.
    pub fn whole(&self) -> Result<TileMap> {
        let mut map = self.part(IVec2::ZERO, self.size())?;
        map.entrance = find_entrance(&map);
        map.chambers = self.find_chambers();
        map.chambers.retain(|chamber| map.tiles[chamber.centre].is_passable());
        // Building the ground costs about as much as the tiles, so it is skipped if no pack is requested.
        let has_quota = self.recipe.population.zones.iter().any(|zone| zone.packs > 0);
        if self.recipe.until == LayersStep::Connect && (self.recipe.packs.density > 0.0 || has_quota) {
            map.population = map.populate()?;
        }
        Ok(map.with_default_objects())
    }

    /// Generates the rectangle of `size` whose top left tile is `origin`. It equals that part of [`Self::whole`], and
    /// may cross the seam. With `connect`, it costs as much as the entire world.
    pub fn part(&self, origin: IVec2, size: IVec2) -> Result<TileMap> {
        let world_size = self.size();
        if size.min_element() < 1
            || size.cmpgt(world_size).any()
            || !(0..=world_size.y - size.y).contains(&origin.y)
        {
            let allowed =
                format!("1 to {} columns wide, and within rows 0 to {}", world_size.x, world_size.y - 1);
            return Err(Error::invalid_value("part", format!("{size} tiles from {origin}"), allowed));
        }
        let origin = origin.with_x(origin.x.rem_euclid(world_size.x));
        let tiles = if self.recipe.connect && self.recipe.until == LayersStep::Connect {
            let mut world_tiles = self.generate_tiles(IVec2::ZERO, world_size)?;
            connect_caves(&self.recipe, &mut world_tiles);
            Grid::from_fn(size, |cell| world_tiles[(origin + cell) % world_size])
        } else {
            self.generate_tiles(origin, size)?
        };
        let source = Source::Layers(self.recipe.clone());
        Ok(TileMap { origin, wraps: size.x == world_size.x, ..TileMap::from_tiles(source, tiles) })
    }

    fn generate_tiles(&self, origin: IVec2, size: IVec2) -> Result<Grid<Tile>> {
        if size.as_u64vec2().element_product() > MAX_TILES {
            return Err(Error::TooLarge(format!(
                "{} × {} tiles, and the limit is {MAX_TILES} at once; lower `width` or `height`, or generate \
                 parts with `connect` off",
                size.x, size.y
            )));
        }
        let columns: Vec<Vec2> = (0..size.x).map(|x| embed_column(origin.x + x, self.size().x)).collect();
        let mut grid = Grid::new(size, Tile::Rock);
        grid.cells.par_chunks_mut(ROWS_PER_BAND * columns.len()).enumerate().for_each(|(band, tiles)| {
            let min = origin + IVec2::Y * (band * ROWS_PER_BAND) as i32;
            let size = size.with_y((tiles.len() / columns.len()) as i32);
            self.carve_window(&mut TileWindow { min, size, world_size: self.size(), tiles }, &columns);
        });
        Ok(grid)
    }

    /// `columns` holds the result of [`embed_column`] for each column of `window`.
    fn carve_window(&self, window: &mut TileWindow<'_>, columns: &[Vec2]) {
        let until = self.recipe.until;
        let rows = window.min.y..window.min.y + window.size.y;
        let galleries = Gallery::find_overlapping(&self.gallery_sets, rows.start as f32..rows.end as f32);
        for gallery in galleries.filter(|gallery| !gallery.set.chambers || until >= LayersStep::Chambers) {
            for (x, &column) in columns.iter().enumerate() {
                for row in gallery.compute_open_rows(column, &rows, until) {
                    window.tiles[(row - rows.start) as usize * columns.len() + x] = Tile::Floor;
                }
            }
        }
        if until >= LayersStep::Worms {
            for set_index in 0..self.recipe.worms.len() {
                for worm in Worm::find_overlapping(
                    &self.recipe,
                    &self.gallery_sets,
                    set_index,
                    window.min,
                    window.max(),
                ) {
                    worm.carve(window);
                }
            }
        }
    }

    fn find_chambers(&self) -> Vec<Chamber> {
        let width = self.size().x;
        let columns: Vec<Vec2> = (0..width).map(|x| embed_column(x, width)).collect();
        let galleries: Vec<&Gallery> = self
            .gallery_sets
            .iter()
            .flatten()
            .filter(|gallery| gallery.set.chambers && self.recipe.until >= LayersStep::Chambers)
            .collect();
        galleries
            .into_par_iter()
            .flat_map_iter(|gallery| self.find_gallery_chambers(gallery, &columns))
            .collect()
    }

    /// One chamber per open segment of `gallery` that is tall enough.
    fn find_gallery_chambers(&self, gallery: &Gallery, columns: &[Vec2]) -> Vec<Chamber> {
        let all_rows = 0..self.size().y;
        let mut spans: Vec<(i32, Range<i32>)> = columns
            .iter()
            .enumerate()
            .map(|(x, &column)| (x as i32, gallery.compute_open_rows(column, &all_rows, self.recipe.until)))
            .collect();
        // Starting at a closed column keeps the seam from splitting a segment.
        let first_closed = spans.iter().position(|(_, rows)| rows.is_empty()).unwrap_or(0);
        spans.rotate_left(first_closed);
        let min_height = MIN_CHAMBER_HEIGHT_RATIO * (gallery.set.roof + gallery.set.floor);
        spans
            .split(|(_, rows)| rows.is_empty())
            .filter_map(|segment| {
                let height = segment.iter().map(|(_, rows)| rows.len()).max()? as f32;
                let (x, rows) = &segment[segment.len() / 2];
                let centre = IVec2::new(*x, rows.start.midpoint(rows.end));
                (height >= min_height)
                    .then_some(Chamber { centre, size: Vec2::new(segment.len() as f32, height) })
            })
            .collect()
    }
}

/// The largest cave's highest ledge with enough headroom.
fn find_entrance(map: &TileMap) -> Option<IVec2> {
    let caves = GridComponents::new(&map.tiles, true, Tile::is_passable);
    let largest = caves.find_largest()?;
    ENTRANCE_HEADROOMS.into_iter().find_map(|headroom| {
        caves.select_cells(|label| label == largest).find(|&cell| {
            map.is_walkable(cell)
                && (1..headroom).all(|height| map.tile(cell - height * IVec2::Y).is_passable())
        })
    })
}
