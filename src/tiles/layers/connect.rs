//! Makes a world a single cave: fills the small caves, and joins the others by worms along a minimum spanning tree
//! (Kruskal's algorithm).

use std::collections::VecDeque;

use glam::IVec2;
use petgraph::unionfind::UnionFind;

use super::{window::TileWindow, worm::Worm};
use crate::{
    math::{noise::derive_seed, random::derive_stream_seed, streams},
    tiles::{
        Grid, LayersRecipe, Tile,
        components::GridComponents,
        grid::{NEIGHBOURS_4, cell_centre},
    },
};

/// The cell size of the coarse grid on which adjacent caves are found, in tiles.
const COARSE_CELL_SIZE: i32 = 8;

/// A tile and the label of its cave.
#[derive(Clone, Copy)]
struct CaveSample {
    label: usize,
    tile: IVec2,
}

pub(super) fn connect_caves(recipe: &LayersRecipe, tiles: &mut Grid<Tile>) {
    let size = tiles.size();
    let caves = GridComponents::new(tiles, true, Tile::is_passable);
    let largest = caves.find_largest();
    let is_kept = |label: usize| caves.sizes[label] >= recipe.min_cave as usize || Some(label) == largest;
    tiles.fill_cells(caves.select_cells(|label| !is_kept(label)), Tile::Rock);
    let samples = caves.runs.iter().filter(|run| is_kept(run.label)).flat_map(|run| {
        run.cells().step_by(COARSE_CELL_SIZE as usize).map(|tile| CaveSample { label: run.label, tile })
    });
    let mut edges = find_candidate_edges(samples, size);
    // Moves the end beyond the seam if that shortens the edge.
    for [start, end] in &mut edges {
        end.tile.x = start.tile.x + (end.tile.x - start.tile.x + size.x / 2).rem_euclid(size.x) - size.x / 2;
    }
    edges.sort_by_key(|[start, end]| start.tile.as_i64vec2().distance_squared(end.tile.as_i64vec2()));
    let mut connected = UnionFind::new(caves.sizes.len());
    edges.retain(|[start, end]| connected.union(start.label, end.label));

    let seed = derive_stream_seed(recipe.seed, streams::CONNECT);
    let set = recipe.worms.first().cloned().unwrap_or_default();
    let mut window = TileWindow { min: IVec2::ZERO, size, world_size: size, tiles: &mut tiles.cells };
    for (edge, index) in edges.into_iter().zip(0..) {
        let endpoints = edge.map(|sample| cell_centre(sample.tile));
        Worm { endpoints, seed: derive_seed(seed, index), set: &set }.carve(&mut window);
    }
}

/// Grows a discrete Voronoi diagram of `samples` by multi-source breadth-first search, and returns the adjacent pairs
/// that are in different caves.
fn find_candidate_edges(samples: impl Iterator<Item = CaveSample>, size: IVec2) -> Vec<[CaveSample; 2]> {
    let mut owners: Grid<Option<CaveSample>> =
        Grid::new((size + COARSE_CELL_SIZE - 1) / COARSE_CELL_SIZE, None);
    let mut edges = Vec::new();
    let mut claim_cell = |cell: IVec2, sample: CaveSample, queue: &mut VecDeque<_>| {
        let cell = cell.with_x(cell.x.rem_euclid(owners.size().x));
        match owners.get(cell) {
            Some(None) => {
                owners[cell] = Some(sample);
                queue.push_back((cell, sample));
            }
            Some(Some(owner)) if owner.label != sample.label => edges.push([owner, sample]),
            _ => {}
        }
    };
    let mut queue = VecDeque::new();
    for sample in samples {
        claim_cell(sample.tile / COARSE_CELL_SIZE, sample, &mut queue);
    }
    while let Some((cell, sample)) = queue.pop_front() {
        for offset in NEIGHBOURS_4 {
            claim_cell(cell + offset, sample, &mut queue);
        }
    }
    edges
}
