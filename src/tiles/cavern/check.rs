//! Checks the invariants of a cavern, from the generated map alone.

use glam::IVec2;

use super::liquid::find_reachable_cells;
use crate::tiles::{CavernRecipe, Tile, TileMap, components::GridComponents, grid::iter_rectangle};

pub(in crate::tiles) fn find_faults(recipe: &CavernRecipe, map: &TileMap) -> Vec<String> {
    let (Some(entrance), Some(arena)) = (map.entrance, map.arena) else {
        return vec!["the entrance or the arena is missing".into()];
    };
    let mut faults = Vec::new();
    let is_passable = map.tiles.map(Tile::is_passable);
    let is_reachable = find_reachable_cells(&is_passable, entrance);
    if !is_reachable[arena.centre] {
        faults.push(format!("no path two tiles wide leads to the arena at {}", arena.centre));
    }
    if let Some(cell) = is_passable.true_positions().find(|&cell| !is_reachable[cell]) {
        faults.push(format!("no path two tiles wide leads to the floor at {cell}"));
    }

    // Blocking the gate must disconnect the arena from the entrance.
    let mut is_open = map.tiles.map(|tile| tile != Tile::Rock);
    let half_width = IVec2::splat(recipe.arena.gate as i32 / 2);
    is_open.fill_cells(iter_rectangle(arena.gate - half_width, arena.gate + half_width), false);
    let components = GridComponents::from_mask(&is_open);
    if components.find_label(arena.centre) == components.find_label(entrance) {
        faults.push("the arena has an opening besides its gate".into());
    }

    let spots = map.pack_tiles();
    let expected_count: u32 = recipe.population.compute_quotas(recipe.packs.count).iter().sum();
    if spots.len() != expected_count as usize {
        faults.push(format!("{} of {expected_count} packs have a spot", spots.len()));
    }
    let min_distance_squared = (recipe.packs.spacing as i32).pow(2);
    for (index, &spot) in spots.iter().enumerate() {
        if map.tile(spot) != Tile::Floor || arena.contains(spot) {
            faults.push(format!("the pack at {spot} is not on dry floor outside the arena"));
        }
        if spots[..index]
            .iter()
            .chain([&entrance])
            .any(|other| other.distance_squared(spot) < min_distance_squared)
        {
            faults.push(format!(
                "the pack at {spot} is within `packs.spacing` of another pack or the entrance"
            ));
        }
    }
    faults
}
