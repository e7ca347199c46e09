//! Checks the invariants of a side-view world.

use glam::IVec2;

use super::Layers;
use crate::{
    Result,
    math::{random::Random, streams},
    tiles::{LayersRecipe, Tile, components::GridComponents},
};

/// The side of the parts that are compared with the entire world, in tiles.
const PART_SIDE: i32 = 64;

pub(super) fn find_faults(recipe: &LayersRecipe) -> Result<Vec<String>> {
    let world = Layers::new(recipe)?;
    let map = world.whole()?;
    let size = world.size();
    let mut faults = Vec::new();
    if map.entrance.is_none() {
        faults.push("no ledge has enough headroom for the entrance".to_owned());
    }
    if (0..size.x).any(|x| [0, size.y - 1].iter().any(|&y| map.tile(IVec2::new(x, y)) != Tile::Rock)) {
        faults.push("a cave opens through the top or the bottom row".into());
    }
    if recipe.connect {
        let cave_count = GridComponents::new(&map.tiles, true, Tile::is_passable).sizes.len();
        if cave_count > 1 {
            faults.push(format!("`connect` left {cave_count} caves"));
        }
        return Ok(faults);
    }
    let mut rng = Random::new(map.seed(), streams::CHECK);
    let part_size = size.min(IVec2::splat(PART_SIDE));
    // The first part crosses the seam.
    for x in [-PART_SIDE / 2, rng.sample_index(size.x as usize) as i32] {
        let origin = IVec2::new(x, rng.sample_index((size.y - part_size.y + 1) as usize) as i32);
        let part = world.part(origin, part_size)?.tiles;
        if part.positions().any(|cell| part[cell] != map.tile(origin + cell)) {
            faults.push(format!("the part at {origin} differs from the entire world"));
        }
    }
    Ok(faults)
}
