//! Converts a map's walkable tiles to a [`Ground`], and populates it.

use glam::IVec2;

use super::{Arena, Grid, Source, Tile, TileMap, grid::cell_centre};
use crate::{
    Result,
    math::noise::smooth_step,
    populate::{Demand, Ground, Plane, Population, Site},
};

/// A cavern site's distance from rock at an openness of 0 and of 1, in tiles.
const PASSAGE_CLEARANCE: f32 = 1.5;
const CHAMBER_CLEARANCE: f32 = 4.5;
/// A world site's headroom at an openness of 0 and of 1, in tiles.
const PASSAGE_HEADROOM: f32 = 12.0;
const CHAMBER_HEADROOM: f32 = 28.0;
/// The resolution of the headroom measurement, in tiles. A pack's spot needs at least one step.
const HEADROOM_STEP: i32 = 3;
/// Enough steps to exceed `CHAMBER_HEADROOM`.
const HEADROOM_STEP_COUNT: i32 = CHAMBER_HEADROOM as i32 / HEADROOM_STEP + 1;
/// A world's `packs.density` is the number of packs per this many ledge tiles.
const DENSITY_UNIT_TILES: f32 = 1000.0;

impl TileMap {
    /// The 4-connected walking distance from `start` to each tile, or `u32::MAX` if it is unreachable. In a side view,
    /// paths cross the air, as for a character that can jump and climb.
    pub fn steps_from(&self, start: IVec2) -> Grid<u32> {
        let mut distances = Grid::new(self.tiles.size(), u32::MAX);
        self.visit_breadth_first(start, |index, distance| distances.cells[index] = distance);
        distances
    }

    /// Calls `visit` with the index and walking distance of each tile that is reachable from `start`, nearest first.
    fn visit_breadth_first(&self, start: IVec2, mut visit: impl FnMut(usize, u32)) {
        if !self.tiles.get(start).is_some_and(Tile::is_passable) {
            return;
        }
        let width = self.tiles.size().x as u32;
        let mut is_unvisited = self.tiles.map(Tile::is_passable).cells;
        let start_index = start.y as u32 * width + start.x as u32;
        is_unvisited[start_index as usize] = false;
        let mut frontier = vec![start_index];
        let mut next_frontier = Vec::new();
        let mut distance = 0;
        while !frontier.is_empty() {
            for index in frontier.drain(..) {
                visit(index as usize, distance);
                let column = index % width;
                // Without wrapping, an edge tile is its own neighbour, which is already visited.
                let wrap = |opposite: u32| if self.wraps { opposite } else { index };
                let left = if column > 0 { index - 1 } else { wrap(index + width - 1) };
                let right = if column + 1 < width { index + 1 } else { wrap(index - column) };
                for neighbour in [left, right, index.wrapping_sub(width), index + width] {
                    if is_unvisited.get_mut(neighbour as usize).is_some_and(std::mem::take) {
                        next_frontier.push(neighbour);
                    }
                }
            }
            std::mem::swap(&mut frontier, &mut next_frontier);
            distance += 1;
        }
    }

    /// The walkable tiles that are reachable from the entrance.
    pub fn ground(&self) -> Result<Ground> {
        let width = self.tiles.size().x as usize;
        let tiles = self.tiles.cells();
        let cavern_fields =
            (!self.is_side_view()).then(|| (self.openness(), self.tiles.map(Tile::is_passable).erode()));
        let mut sites = Vec::new();
        self.visit_breadth_first(self.entrance.unwrap_or(IVec2::NEG_ONE), |index, distance| {
            if cavern_fields.is_none() && tiles.get(index + width).is_some_and(|&below| below != Tile::Rock) {
                return;
            }
            let cell = IVec2::new((index as u32 % width as u32) as i32, (index as u32 / width as u32) as i32);
            let (openness, is_roomy) = match &cavern_fields {
                Some((clearances, is_interior)) => (
                    smooth_step(PASSAGE_CLEARANCE, CHAMBER_CLEARANCE, clearances[cell]),
                    is_interior[cell] && tiles[index] == Tile::Floor && !self.is_arena_or_wall(cell),
                ),
                None => self.measure_ledge(cell),
            };
            sites.push(Site {
                position: cell_centre(cell).extend(0.0),
                distance: distance as f32,
                openness,
                is_roomy,
            });
        });
        let plane = if self.wraps { Plane::Cylinder(width as f32) } else { Plane::Xy };
        let mut ground = Ground::new(sites, plane, 1.0)?;
        ground.reserved_sites = self
            .reserved_tiles
            .iter()
            .filter_map(|&cell| ground.nearest(cell_centre(cell).extend(0.0), 0.5, |_| true))
            .collect();
        Ok(ground)
    }

    fn is_arena_or_wall(&self, cell: IVec2) -> bool {
        self.arena.is_some_and(|arena| {
            let outer_radius = arena.radius + Arena::WALL_THICKNESS as f32;
            cell.distance_squared(arena.centre) as f32 <= outer_radius * outer_radius
        })
    }

    /// Returns a ledge tile's openness, and whether it has headroom and a walkable tile on each side.
    fn measure_ledge(&self, cell: IVec2) -> (f32, bool) {
        let headroom = (1..=HEADROOM_STEP_COUNT)
            .map(|step| step * HEADROOM_STEP)
            .take_while(|&height| self.tile(cell - IVec2::Y * height).is_passable())
            .last();
        let is_flat = self.is_walkable(cell - IVec2::X) && self.is_walkable(cell + IVec2::X);
        (
            smooth_step(PASSAGE_HEADROOM, CHAMBER_HEADROOM, headroom.unwrap_or(0) as f32),
            is_flat && headroom.is_some(),
        )
    }

    /// Populates the map from its recipe. Generating a complete map calls this and stores the result in `population`.
    pub fn populate(&self) -> Result<Population> {
        let ground = self.ground()?;
        let (rules, demand) = match &self.source {
            Source::Cavern(recipe) => (
                &recipe.population,
                Demand { packs: recipe.packs.count, spacing: recipe.packs.spacing as f32, is_strict: true },
            ),
            Source::Layers(recipe) => {
                let packs =
                    (recipe.packs.density * ground.sites().len() as f32 / DENSITY_UNIT_TILES).round() as u32;
                (&recipe.population, Demand { packs, spacing: recipe.packs.spacing as f32, is_strict: false })
            }
        };
        Population::new(ground, self.seed(), rules, demand)
    }

    /// The tile of each pack's spot.
    pub fn pack_tiles(&self) -> Vec<IVec2> {
        self.population.packs.iter().map(|pack| pack.position.truncate().as_ivec2()).collect()
    }
}
