//! Reserves tiles for the packs before liquid is applied, so that they fit on every seed. Dry tiles are preferred,
//! and liquid is removed around the others. `populate` uses these tiles only if its own sampling finds too few spots.

use glam::IVec2;

use super::floor::FloorBuilder;
use crate::{
    Result,
    math::{random::Random, streams},
    populate::{Ground, Plane, Site, sample_poisson_disk},
    tiles::{Grid, grid::rasterise_line},
};

/// Multiples of `packs.spacing` that are tried in turn, so that the tiles spread over a large floor.
const SPACING_FACTORS: [f32; 3] = [1.8, 1.4, 1.0];
/// Keeps rounding error from bringing two reserved tiles within `packs.spacing`.
const SPACING_EPSILON: f32 = 1e-3;
/// The radii of a den that is carved for a pack and of its tunnel, in tiles.
const DEN_RADIUS: f32 = 2.5;
const TUNNEL_RADIUS: f32 = 1.5;

pub(super) fn reserve_pack_tiles(floor: &mut FloorBuilder<'_>, is_wet: &Grid<bool>) -> Result<Vec<IVec2>> {
    let tiles = sample_floor_tiles(floor, is_wet)?;
    Ok(if tiles.len() == floor.recipe.packs.count as usize { tiles } else { carve_dens(floor) })
}

/// Up to `packs.count` Poisson-disk samples of the tiles whose eight neighbours are floor.
fn sample_floor_tiles(floor: &FloorBuilder<'_>, is_wet: &Grid<bool>) -> Result<Vec<IVec2>> {
    let packs = floor.recipe.packs;
    let is_far_from_liquid = is_wet.map(|is_wet| !is_wet).erode().erode();
    let mut tiles: Vec<IVec2> =
        floor.is_open.erode().true_positions().filter(|&tile| !floor.is_locked[tile]).collect();
    Random::new(floor.recipe.seed, streams::PACKS).shuffle(&mut tiles);
    let (dry_tiles, wet_tiles): (Vec<IVec2>, Vec<IVec2>) =
        tiles.into_iter().partition(|&tile| is_far_from_liquid[tile]);
    let tiles = [vec![floor.layout.entrance()], dry_tiles, wet_tiles].concat();
    // Walking distances are not known yet. Equal distances make the first site the entrance.
    let sites = tiles.iter().map(|tile| Site {
        position: tile.as_vec2().extend(0.0),
        distance: 0.0,
        openness: 0.0,
        is_roomy: true,
    });
    let ground = Ground::new(sites.collect(), Plane::Xy, 1.0)?;
    let mut selected = Vec::new();
    for factor in SPACING_FACTORS {
        let order = selected.into_iter().chain(0..tiles.len());
        let spacing = packs.spacing as f32 * factor + SPACING_EPSILON;
        selected =
            sample_poisson_disk(&ground, order, spacing, |_| true).take(packs.count as usize).collect();
        if selected.len() == packs.count as usize {
            break;
        }
    }
    Ok(selected.into_iter().map(|index| tiles[index]).collect())
}

/// The fallback for a small floor: carves the lattice points that are nearest to the route, and connects them to it.
fn carve_dens(floor: &mut FloorBuilder<'_>) -> Vec<IVec2> {
    let FloorBuilder { recipe, layout, .. } = *floor;
    let mut dens: Vec<IVec2> = layout.iter_pack_lattice(recipe).collect();
    dens.sort_by(|&a, &b| floor.route_distances[a].total_cmp(&floor.route_distances[b]));
    dens.truncate(recipe.packs.count as usize);
    for &den in &dens {
        let route = layout.route.iter().filter(|&&cell| layout.is_before_arena(recipe, cell));
        let nearest = route.min_by_key(|cell| cell.distance_squared(den)).copied().unwrap_or(den);
        for cell in rasterise_line(den, nearest) {
            floor.is_open.fill_disc(cell, TUNNEL_RADIUS, true);
        }
        floor.is_open.fill_disc(den, DEN_RADIUS, true);
    }
    floor.widen_thin_cells();
    dens
}
