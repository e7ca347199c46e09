//! Liquid, and the causeways that keep all floor reachable. Lengths are in tiles.
//!
//! A *block* is a 2 × 2 square of cells, identified by its top left cell. A path two cells wide is a chain of blocks.

use std::collections::VecDeque;

use glam::{IVec2, Vec2};

use super::floor::{ENTRANCE_RADIUS, FloorBuilder};
use crate::{
    math::{
        random::{Random, derive_stream_seed, sample_value_noise},
        streams,
    },
    tiles::{
        CavernStyle, Grid, Tile,
        components::GridComponents,
        grid::{NEIGHBOURS_4, cell_centre, iter_rectangle},
        noise::{Perlin2d, compute_threshold},
    },
};

/// The radius that stays dry around a reserved pack tile.
const PACK_DRY_RADIUS: f32 = 2.3;
const GROTTO_PACK_DRY_RADIUS: f32 = 3.2;
/// The margins that stay dry outside the entrance's and the arena's radius.
const ENTRANCE_DRY_MARGIN: f32 = 1.0;
const ARENA_DRY_MARGIN: f32 = 5.0;
/// The radius that stays passable around the route.
const ROUTE_PATH_RADIUS: f32 = 1.5;
/// An island with fewer blocks is flooded instead of connected.
const MIN_ISLAND_BLOCKS: usize = 14;
/// A pool with fewer tiles would disappear when its shore is blurred.
const MIN_POOL_TILES: usize = 9;

const PUDDLE_PERIOD: f32 = 6.5;
/// The fraction of a warren's floor that is wet at a `liquid.amount` of 1.
const PUDDLE_COVERAGE: f32 = 0.24;
const LAKE_PERIOD: f32 = 13.0;
/// The dry fraction of a grotto's floor is this to the power of `liquid.amount`.
const LAKE_DRY_FRACTION: f32 = 0.14;

/// The route length per lava flow.
const FLOW_SPACING: f32 = 62.0;
/// The length of a flow on each side of the route.
const FLOW_HALF_LENGTH: i32 = 34;
/// The route length without flows: at the start, and in total besides the arena's radius.
const FLOW_START_MARGIN: usize = 8;
const FLOW_TOTAL_MARGIN: usize = 24;
/// The half width of the central difference that estimates the route's tangent. At most `FLOW_START_MARGIN`.
const TANGENT_HALF_WIDTH: usize = 8;
/// A flow's jitter, as a fraction of its interval of the route.
const FLOW_JITTER: f32 = 0.25;
/// The maximum deviation from the route's normal in radians, its period, and the distance over which it fades in.
const FLOW_MAX_ANGLE: f32 = 1.1;
const FLOW_ANGLE_PERIOD: f32 = 9.0;
const FLOW_ANGLE_FADE_DISTANCE: f32 = 6.0;
const FLOW_RADIUS: f32 = 2.7;
const FLOW_RADIUS_AMPLITUDE: f32 = 0.9;
const FLOW_RADIUS_PERIOD: f32 = 7.0;
/// Over its last `FLOW_TAPER_LENGTH`, a flow's radius loses the second fraction and keeps the first.
const FLOW_TIP_FRACTION: f32 = 0.6;
const FLOW_TAPER_FRACTION: f32 = 0.4;
const FLOW_TAPER_LENGTH: f32 = 10.0;

/// Marks the blocks whose four cells are all passable.
fn find_passable_blocks(is_passable: &Grid<bool>) -> Grid<bool> {
    is_passable.apply_stencil(|centre, [_, _, _, east, south_east, south, _, _]| {
        centre & east & south_east & south == 1
    })
}

/// Marks the cells that a path two cells wide reaches from `start`.
pub(super) fn find_reachable_cells(is_passable: &Grid<bool>, start: IVec2) -> Grid<bool> {
    let components = GridComponents::from_mask(&find_passable_blocks(is_passable));
    let start_label = components.find_label(start);
    let mut reachable_blocks = is_passable.map(|_| false);
    reachable_blocks.fill_cells(components.select_cells(|label| Some(label) == start_label), true);
    reachable_blocks
        .apply_stencil(|centre, [north_west, north, .., west]| centre | west | north_west | north == 1)
}

/// The style's liquid, before any paths are kept clear.
pub(super) fn generate_liquid_mask(floor: &FloorBuilder<'_>) -> Grid<bool> {
    let amount = floor.recipe.liquid.amount;
    match floor.recipe.style {
        CavernStyle::Ashen => generate_flows(floor, amount),
        CavernStyle::Warrens => generate_pools(floor, PUDDLE_PERIOD, PUDDLE_COVERAGE * amount),
        CavernStyle::Grotto => {
            generate_pools(floor, LAKE_PERIOD, 1.0 - libm::powf(LAKE_DRY_FRACTION, amount))
        }
    }
}

/// Thresholded noise that covers about `coverage` of the floor.
fn generate_pools(floor: &FloorBuilder<'_>, period: f32, coverage: f32) -> Grid<bool> {
    let pool_noise = Perlin2d::new(derive_stream_seed(floor.recipe.seed, streams::LIQUID), period);
    let threshold = compute_threshold(coverage);
    Grid::from_fn(floor.layout.size, |cell| {
        floor.is_open[cell] && pool_noise.sample(cell_centre(cell)) > threshold
    })
}

/// Winding lava flows that cross the route at stratified positions.
fn generate_flows(floor: &FloorBuilder<'_>, amount: f32) -> Grid<bool> {
    let route = &floor.layout.route;
    let mut is_wet = Grid::new(floor.layout.size, false);
    let mut rng = Random::new(floor.recipe.seed, streams::FLOWS);
    let usable_length =
        route.len().saturating_sub(floor.recipe.arena.radius as usize + FLOW_TOTAL_MARGIN) as f32;
    let flow_count = (amount * usable_length / FLOW_SPACING).ceil() as usize;
    for flow in 0..flow_count {
        let stratum = flow as f32 + rng.sample_range(0.5 - FLOW_JITTER, 0.5 + FLOW_JITTER);
        let index = FLOW_START_MARGIN + (usable_length * stratum / flow_count as f32) as usize;
        let tangent = (route[index + TANGENT_HALF_WIDTH] - route[index - TANGENT_HALF_WIDTH]).as_vec2();
        let normal = tangent.perp().normalize_or(Vec2::X);
        let angle_seed = rng.next_u32();
        let radius_seed = rng.next_u32();
        for side in [-1.0, 1.0] {
            let mut position = cell_centre(route[index]);
            for step in 0..FLOW_HALF_LENGTH {
                let distance = side * step as f32;
                let angle_weight = (step as f32 / FLOW_ANGLE_FADE_DISTANCE).min(1.0);
                let angle = FLOW_MAX_ANGLE
                    * sample_value_noise(angle_seed, distance / FLOW_ANGLE_PERIOD)
                    * angle_weight;
                let taper = ((FLOW_HALF_LENGTH - step) as f32 / FLOW_TAPER_LENGTH).min(1.0);
                let radius = (FLOW_RADIUS
                    + FLOW_RADIUS_AMPLITUDE * sample_value_noise(radius_seed, distance / FLOW_RADIUS_PERIOD))
                    * (FLOW_TIP_FRACTION + FLOW_TAPER_FRACTION * taper);
                is_wet.fill_disc(position.floor().as_ivec2(), radius, true);
                position += side * Vec2::new(libm::cosf(angle), libm::sinf(angle)).rotate(normal);
            }
        }
    }
    is_wet.apply_majority_filter()
}

/// Returns the final tiles: applies `is_wet`, keeps the key areas dry, adds causeways, and floods unreachable floor.
pub(super) fn apply_liquid(
    floor: &FloorBuilder<'_>,
    mut is_wet: Grid<bool>,
    pack_tiles: &[IVec2],
) -> Grid<Tile> {
    let style = floor.recipe.style;
    let entrance = floor.layout.entrance();
    let pack_radius = if style == CavernStyle::Grotto { GROTTO_PACK_DRY_RADIUS } else { PACK_DRY_RADIUS };
    for &tile in pack_tiles {
        is_wet.fill_disc(tile, pack_radius, false);
    }
    is_wet.fill_disc(entrance, ENTRANCE_RADIUS + ENTRANCE_DRY_MARGIN, false);
    is_wet.fill_disc(floor.layout.arena.centre, floor.layout.arena.radius + ARENA_DRY_MARGIN, false);
    let is_wet = is_wet.zip_with(&floor.is_open, |is_wet, is_open| is_wet & is_open);

    let mut is_path = floor.route_distances.map(|distance| distance <= ROUTE_PATH_RADIUS);
    let is_passable = subtract_mask(&floor.is_open, &subtract_mask(&is_wet, &is_path));
    connect_islands(floor, &is_passable, pack_tiles, &mut is_path);
    let mut is_liquid = subtract_mask(&is_wet, &is_path);
    let pools = GridComponents::from_mask(&is_liquid);
    is_liquid.fill_cells(pools.select_cells(|label| pools.sizes[label] < MIN_POOL_TILES), false);

    let is_reachable = find_reachable_cells(&subtract_mask(&floor.is_open, &is_liquid), entrance);
    Grid::from_fn(is_wet.size(), |cell| match (floor.is_open[cell], is_reachable[cell]) {
        (false, _) => Tile::Rock,
        (true, false) => Tile::Liquid,
        // A path through a warren's puddle is plain floor.
        _ if is_wet[cell] && is_path[cell] && style != CavernStyle::Warrens => Tile::Causeway,
        _ => Tile::Floor,
    })
}

fn subtract_mask(mask: &Grid<bool>, excluded: &Grid<bool>) -> Grid<bool> {
    mask.zip_with(excluded, |is_included, is_excluded| is_included & !is_excluded)
}

/// Adds to `is_path` a shortest path to the entrance's island from each island that is large or has a pack.
fn connect_islands(
    floor: &FloorBuilder<'_>,
    is_passable: &Grid<bool>,
    pack_tiles: &[IVec2],
    is_path: &mut Grid<bool>,
) {
    let islands = GridComponents::from_mask(&find_passable_blocks(is_passable));
    let entrance_label = islands.find_label(floor.layout.entrance());
    let mut needs_path: Vec<bool> = islands.sizes.iter().map(|&size| size >= MIN_ISLAND_BLOCKS).collect();
    for label in pack_tiles.iter().filter_map(|&tile| islands.find_label(tile)) {
        needs_path[label] = true;
    }
    let sources = islands.select_cells(|label| Some(label) == entrance_label).collect();
    let distances = compute_block_distances(&find_passable_blocks(&floor.is_open), sources);
    let mut nearest_blocks: Vec<Option<IVec2>> = vec![None; needs_path.len()];
    for run in islands.runs.iter().filter(|run| needs_path[run.label] && Some(run.label) != entrance_label) {
        nearest_blocks[run.label] =
            run.cells().chain(nearest_blocks[run.label]).min_by_key(|&block| distances[block]);
    }
    for mut next_block in nearest_blocks {
        while let Some(block) = next_block {
            // Three cells wide rather than two, because the blurred shore narrows the path.
            is_path.fill_cells(iter_rectangle(block - 1, block + 1), true);
            next_block = NEIGHBOURS_4
                .into_iter()
                .map(|offset| block + offset)
                .filter(|&neighbour| distances[neighbour] < distances[block])
                .min_by(|&a, &b| floor.route_distances[a].total_cmp(&floor.route_distances[b]));
        }
    }
}

/// Multi-source breadth-first search from the blocks in `queue`. Unreachable blocks get `u32::MAX`.
fn compute_block_distances(is_open_block: &Grid<bool>, mut queue: VecDeque<IVec2>) -> Grid<u32> {
    let mut distances = Grid::new(is_open_block.size(), u32::MAX);
    distances.fill_cells(queue.iter().copied(), 0);
    while let Some(block) = queue.pop_front() {
        for neighbour in NEIGHBOURS_4.map(|offset| block + offset) {
            if is_open_block[neighbour] && distances[neighbour] == u32::MAX {
                distances[neighbour] = distances[block] + 1;
                queue.push_back(neighbour);
            }
        }
    }
    distances
}
