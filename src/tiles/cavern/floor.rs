//! The steps that classify each cell as floor or rock. Lengths are in tiles.

use glam::IVec2;

use super::layout::CavernLayout;
use crate::{
    math::{
        noise::{mix, smooth_step},
        random::{Random, derive_stream_seed, hash_to_unit},
        streams,
    },
    tiles::{
        Arena, CavernRecipe, Grid,
        components::GridComponents,
        grid::{NEIGHBOURS_8, cell_centre, iter_rectangle},
        noise::Perlin2d,
    },
};

/// The width of the map's border, which always remains rock.
const BORDER_WIDTH: i32 = 2;
/// The radius that is cleared around the entrance.
pub(super) const ENTRANCE_RADIUS: f32 = 3.5;

/// The probability of floor falls from its maximum to 0 between these multiples of the floor's radius.
const FALLOFF_START: f32 = 0.75;
const FALLOFF_END: f32 = 2.0;
/// The lower limit of the noise factor on that radius.
const MIN_RADIUS_FACTOR: f32 = 0.1;
/// The factor on the probability at the map's edge, and the distances over which it rises to 1.
const EDGE_PROBABILITY_FACTOR: f32 = 0.3;
const EDGE_FADE_START: f32 = 1.0;
const EDGE_FADE_END: f32 = 7.0;

/// The open cells required on every side of a pillar.
const PILLAR_CLEARANCE: i32 = 2;
const MIN_PILLAR_ROUTE_DISTANCE: f32 = 1.5;
const MIN_PILLAR_ENTRANCE_DISTANCE: i32 = 6;

pub(super) struct FloorBuilder<'a> {
    pub recipe: &'a CavernRecipe,
    pub layout: &'a CavernLayout,
    pub is_open: Grid<bool>,
    pub route_distances: Grid<f32>,
    /// The cells that later steps must not change: the border, and the arena with its wall and gate.
    pub is_locked: Grid<bool>,
}

/// Whether a cell is part of a one-cell-wide strip or a diagonal pinch, of either floor or rock.
fn is_thin(centre: u8, neighbours: [u8; 8]) -> bool {
    let differs = neighbours.map(|neighbour| neighbour ^ centre);
    let transition_count =
        (0..8).fold(0u8, |sum, index| sum.wrapping_add(differs[index] ^ differs[(index + 1) % 8]));
    let [_, north, _, east, _, south, _, west] = differs;
    (transition_count >= 4) | (north & south | east & west != 0)
}

impl<'a> FloorBuilder<'a> {
    /// Starts with only the route open.
    pub fn new(recipe: &'a CavernRecipe, layout: &'a CavernLayout) -> Self {
        let mut is_open = Grid::new(layout.size, false);
        is_open.fill_cells(layout.route.iter().copied(), true);
        let is_locked =
            Grid::from_fn(layout.size, |cell| compute_edge_distance(cell, layout.size) < BORDER_WIDTH);
        Self { recipe, layout, route_distances: is_open.compute_distance_transform(), is_open, is_locked }
    }

    /// Opens random cells, with a probability that falls with the distance from the route.
    pub fn seed_cells(&mut self) {
        let style = self.recipe.style.base_parameters();
        let floor = self.recipe.floor;
        let seed = derive_stream_seed(self.recipe.seed, streams::INITIAL_TILES);
        let radius_noise = Perlin2d::new(seed, style.variation_period);
        let variation = style.radius_variation * floor.variation;
        self.is_open = Grid::from_fn(self.layout.size, |cell| {
            let radius_factor =
                (1.0 + variation * radius_noise.sample(cell_centre(cell))).max(MIN_RADIUS_FACTOR);
            let radius = style.floor_radius * floor.reach * radius_factor;
            let route_factor =
                smooth_step(FALLOFF_END * radius, FALLOFF_START * radius, self.route_distances[cell]);
            // Without this fade, the border would clip the floor in a straight line.
            let edge_distance = compute_edge_distance(cell, self.layout.size) as f32;
            let edge_factor =
                mix(EDGE_PROBABILITY_FACTOR, 1.0, smooth_step(EDGE_FADE_START, EDGE_FADE_END, edge_distance));
            let probability = floor.chance * (route_factor * edge_factor);
            !self.is_locked[cell] && hash_to_unit(seed, &[cell.y << 16 | cell.x]) < probability
        });
    }

    pub fn run_automaton(&mut self) {
        for _ in 0..self.recipe.floor.rounds {
            self.is_open = self.is_open.apply_majority_filter();
        }
        self.fill_locked_cells();
    }

    pub fn reopen_route(&mut self) {
        let radius = self.recipe.style.base_parameters().corridor_radius;
        self.is_open =
            self.is_open.zip_with(&self.route_distances, |is_open, distance| is_open | (distance <= radius));
        self.is_open.fill_disc(self.layout.entrance(), ENTRANCE_RADIUS, true);
    }

    pub fn carve_arena(&mut self) {
        let Arena { centre, radius, .. } = self.layout.arena;
        self.is_locked.fill_disc(centre, radius + Arena::WALL_THICKNESS as f32, true);
        // Locks each one-cell gap between the wall and the border, which could never be widened.
        loop {
            let grown = self
                .is_locked
                .apply_stencil(is_thin)
                .zip_with(&self.is_locked, |is_gap, is_locked| is_gap | is_locked);
            if grown == self.is_locked {
                break;
            }
            self.is_locked = grown;
        }
        self.fill_locked_cells();
        self.is_open.fill_disc(centre, radius, true);
        self.is_open.fill_cells(self.layout.gateway.iter().copied(), true);
    }

    pub fn fill_unreachable(&mut self) {
        let components = GridComponents::from_mask(&self.is_open);
        let entrance_label = components.find_label(self.layout.entrance());
        self.is_open.fill_cells(components.select_cells(|label| Some(label) != entrance_label), false);
    }

    /// Opens each thin rock cell and the neighbours of each thin floor cell, until nothing changes. Each iteration
    /// tests only the cells around the previous one's changes.
    pub fn widen_thin_cells(&mut self) {
        let mut thin_cells: Vec<IVec2> = self.is_open.apply_stencil(is_thin).true_positions().collect();
        while !thin_cells.is_empty() {
            let mut opened: Vec<IVec2> = thin_cells
                .iter()
                .flat_map(|&cell| {
                    let radius = i32::from(self.is_open[cell]);
                    iter_rectangle(cell - radius, cell + radius)
                })
                .filter(|&cell| !self.is_locked[cell])
                .collect();
            opened.retain(|&cell| !std::mem::replace(&mut self.is_open[cell], true));
            thin_cells = opened.iter().flat_map(|&cell| iter_rectangle(cell - 1, cell + 1)).collect();
            thin_cells.retain(|&cell| {
                is_thin(
                    self.is_open[cell].into(),
                    NEIGHBOURS_8.map(|offset| self.is_open[cell + offset].into()),
                )
            });
        }
    }

    /// Adds 2 × 2 pillars, away from the route and with enough clearance to create no thin passage.
    pub fn add_pillars(&mut self) {
        let probability = self.recipe.style.base_parameters().pillar_probability * self.recipe.floor.pillars;
        let mut rng = Random::new(self.recipe.seed, streams::PILLARS);
        for min in self.is_open.positions() {
            if !self.is_open[min] || self.is_locked[min] || !rng.sample_bernoulli(probability) {
                continue;
            }
            let max = min + 1;
            if iter_rectangle(min - PILLAR_CLEARANCE, max + PILLAR_CLEARANCE)
                .all(|cell| self.is_open.get(cell) == Some(true))
                && iter_rectangle(min, max).all(|cell| self.route_distances[cell] > MIN_PILLAR_ROUTE_DISTANCE)
                && min.distance_squared(self.layout.entrance()) > MIN_PILLAR_ENTRANCE_DISTANCE.pow(2)
            {
                self.is_open.fill_cells(iter_rectangle(min, max), false);
            }
        }
    }

    fn fill_locked_cells(&mut self) {
        self.is_open = self.is_open.zip_with(&self.is_locked, |is_open, is_locked| is_open & !is_locked);
    }
}

fn compute_edge_distance(cell: IVec2, map_size: IVec2) -> i32 {
    cell.min(map_size - 1 - cell).min_element()
}
