//! A top-down level, grown by a cellular automaton around a route from the entrance to the boss.

pub(super) mod check;
mod floor;
mod layout;
mod liquid;
mod reserve;
mod style;

use glam::{IVec2, Vec2};

use super::{CavernRecipe, CavernStep, Chamber, Grid, Source, Tile, TileMap, TileRecipe, grid::NEIGHBOURS_4};
use crate::Result;
use floor::FloorBuilder;
use layout::CavernLayout;

/// The minimum distance from a chamber's centre to rock, in tiles.
const MIN_CHAMBER_RADIUS: f32 = 4.0;
/// A chamber suppresses the smaller ones within this many of its radii.
const CHAMBER_SUPPRESSION_RATIO: f32 = 2.5;

impl TileRecipe for CavernRecipe {
    type Step = CavernStep;

    fn generate_until(&self, step: CavernStep) -> Result<TileMap> {
        self.validate()?;
        let until = step.min(self.until);
        let layout = CavernLayout::new(self);
        let mut floor = FloorBuilder::new(self, &layout);
        let mut reserved_tiles = Vec::new();
        let mut liquid_mask = None;
        for step in CavernStep::ALL.iter().filter(|&&step| step <= until) {
            match step {
                CavernStep::Route | CavernStep::Flood => {}
                CavernStep::Sow => floor.seed_cells(),
                CavernStep::Smooth => floor.run_automaton(),
                CavernStep::Reopen => floor.reopen_route(),
                CavernStep::Arena => floor.carve_arena(),
                CavernStep::Prune => floor.fill_unreachable(),
                CavernStep::Widen => floor.widen_thin_cells(),
                CavernStep::Furnish => {
                    floor.add_pillars();
                    let is_wet = liquid_mask.insert(liquid::generate_liquid_mask(&floor));
                    reserved_tiles = reserve::reserve_pack_tiles(&mut floor, is_wet)?;
                }
            }
        }
        let tiles = match (until, liquid_mask) {
            (CavernStep::Flood, Some(is_wet)) => liquid::apply_liquid(&floor, is_wet, &reserved_tiles),
            _ => floor.is_open.map(|is_open| if is_open { Tile::Floor } else { Tile::Rock }),
        };
        let mut map = TileMap::from_tiles(Source::Cavern(Self { until, ..self.clone() }), tiles);
        if until >= CavernStep::Furnish {
            map.chambers = find_chambers(&map.openness(), &floor.is_locked);
        }
        map.entrance = Some(layout.entrance());
        map.arena = Some(layout.arena);
        map.route = layout.route;
        map.reserved_tiles = reserved_tiles;
        if until == CavernStep::Flood {
            map.population = map.populate()?;
        }
        Ok(map.with_default_objects())
    }

    fn faults(&self) -> Result<Vec<String>> {
        Ok(check::find_faults(self, &self.generate()?))
    }

    fn seed(&self) -> u32 {
        self.seed
    }

    fn with_seed(&self, seed: u32) -> Self {
        Self { seed, ..self.clone() }
    }
}

/// The local maxima of `distances` to rock, after non-maximum suppression.
fn find_chambers(distances: &Grid<f32>, is_locked: &Grid<bool>) -> Vec<Chamber> {
    let mut centres: Vec<IVec2> = distances
        .positions()
        .filter(|&cell| distances[cell] >= MIN_CHAMBER_RADIUS && !is_locked[cell])
        .filter(|&cell| NEIGHBOURS_4.iter().all(|&offset| distances[cell + offset] <= distances[cell]))
        .collect();
    centres.sort_by(|&a, &b| distances[b].total_cmp(&distances[a]));
    let mut is_suppressed = distances.map(|_| false);
    let mut chambers = Vec::new();
    for centre in centres {
        if !is_suppressed[centre] {
            is_suppressed.fill_disc(centre, CHAMBER_SUPPRESSION_RATIO * distances[centre], true);
            chambers.push(Chamber { centre, size: Vec2::splat(2.0 * distances[centre] - 1.0) });
        }
    }
    chambers
}
