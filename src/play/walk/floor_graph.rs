//! The moves of all the tiles as one graph, and the searches from the entrance.
//!
//! Reachability is searched over each tile's strongly connected components, which are few where the walker can go.

use std::sync::Arc;

use rayon::prelude::*;

use super::{
    clearance::{ClearanceGrid, compute_prefix_sums},
    graph::AdjacencyLists,
    span::SpanSource,
    tile_graph::{COST_UNITS_PER_METRE, RouteNode, TileGraph},
};
use crate::{
    math::shortest_paths::{ShortestPath, ShortestPathSearch},
    recipe::Walker,
};

/// The route cost of a climb, per metre.
pub(super) const CLIMB_COST: f32 = 9.0;

/// The reachability of a [`Spot`](crate::play::Spot) from the entrance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    /// The walker can reach it and return.
    Safe,
    /// The walker can reach it, but cannot return.
    Trap,
    /// The walker cannot reach it.
    Unreachable,
}

/// Its nodes are the spans of `grid`.
#[derive(Clone, Debug)]
pub(super) struct FloorGraph {
    pub grid: ClearanceGrid,
    /// One for each of `grid.tiles`.
    pub tiles: Vec<Arc<TileGraph>>,
    /// The foot and the head of each climb.
    pub climbs: Vec<[usize; 2]>,
    /// The index of each tile's first component in a list of all of them, then their count.
    component_bases: Vec<usize>,
}

impl FloorGraph {
    /// `previous` must have the same `walker`. The result has no climbs.
    pub fn new(grid: ClearanceGrid, walker: &Walker, previous: Option<&Self>) -> Self {
        let update_tile = |tile: usize| {
            let window = grid.get_window(tile);
            let reused = previous.and_then(|previous| {
                let old_tile = previous.grid.find_tile(grid.tiles[tile].coordinate)?;
                let is_current =
                    previous.grid.get_window(old_tile).is_equal(&window, TileGraph::get_halo(walker));
                is_current.then(|| previous.tiles[old_tile].clone())
            });
            reused.unwrap_or_else(|| Arc::new(TileGraph::new(&window, walker)))
        };
        let tiles: Vec<Arc<TileGraph>> =
            (0..grid.tiles.len()).into_par_iter().with_max_len(1).map(update_tile).collect();
        let component_bases = compute_prefix_sums(tiles.iter().map(|tile| tile.component_exits.node_count()));
        Self { grid, tiles, climbs: Vec::new(), component_bases }
    }

    /// The component of a span, which is given as its tile and its index in that tile.
    #[inline]
    pub fn get_component(&self, (tile, index): (usize, usize)) -> usize {
        self.component_bases[tile] + self.tiles[tile].components[index] as usize
    }

    pub fn get_route_node(&self, span: usize) -> &RouteNode {
        let (tile, index) = self.grid.locate_span(span);
        &self.tiles[tile].route_nodes[index]
    }

    /// The other end of each climb at `span`.
    pub fn iter_climb_targets(&self, span: usize) -> impl Iterator<Item = usize> {
        let ends = self.climbs.iter().flat_map(|&[foot, head]| [[foot, head], [head, foot]]);
        ends.filter_map(move |[source, target]| (source == span).then_some(target))
    }

    /// The spans that one reversible stride or climb, at the walker's limits, connects to `span`.
    pub fn iter_neighbours(&self, span: usize) -> impl Iterator<Item = usize> {
        let (tile, index) = self.grid.locate_span(span);
        let graph = &self.tiles[tile];
        let strides = &graph.moves.get(index)[..graph.stride_counts[index].into()];
        strides
            .iter()
            .map(move |&target| self.grid.to_grid_id(tile, target))
            .chain(self.iter_climb_targets(span))
    }

    /// The straight distance between the feet in two spans, in metres.
    pub fn compute_distance(&self, source: usize, target: usize) -> f32 {
        let [start, end] =
            [source, target].map(|span| self.grid.get_foot_position(&self.grid.get_span(span)));
        start.distance(end)
    }

    /// The access of each component from the span `start`: a breadth-first search, then a search over its reversed edges.
    pub fn compute_access(&self, start: Option<usize>) -> Vec<Access> {
        let mut accesses = vec![Access::Unreachable; self.component_bases[self.tiles.len()]];
        let Some(start) = start.map(|span| self.grid.locate_span(span)) else { return accesses };
        // The reached components are numbered in order of discovery. Each has one of its spans.
        let mut reached = vec![start];
        let mut numbers = vec![u32::MAX; accesses.len()];
        numbers[self.get_component(start)] = 0;
        let climb_ends: Vec<(usize, (usize, usize))> = (self.climbs.iter())
            .flat_map(|&[foot, head]| [[foot, head], [head, foot]])
            .map(|ends| ends.map(|span| self.grid.locate_span(span)))
            .map(|[source, target]| (self.get_component(source), target))
            .collect();
        let mut reversed_edges = Vec::new();
        // For each reached component, the source of the last edge into it.
        let mut last_sources = vec![usize::MAX];
        let mut source = 0;
        while let Some(&(tile, index)) = reached.get(source) {
            let graph = &self.tiles[tile];
            let component = self.get_component((tile, index));
            let exits = graph.component_exits.get(graph.components[index] as usize).iter();
            let climbs = climb_ends.iter().filter(|end| end.0 == component).map(|end| end.1);
            exits.map(|&exit| self.grid.locate_window_span(tile, exit)).chain(climbs).for_each(|target| {
                let number = &mut numbers[self.get_component(target)];
                if *number == u32::MAX {
                    *number = reached.len() as u32;
                    reached.push(target);
                    last_sources.push(usize::MAX);
                }
                if std::mem::replace(&mut last_sources[*number as usize], source) != source {
                    reversed_edges.push((*number as usize, source));
                }
            });
            source += 1;
        }

        reached.iter().for_each(|&span| accesses[self.get_component(span)] = Access::Trap);
        let predecessors = AdjacencyLists::from_pairs(reached.len(), reversed_edges);
        let mut stack = vec![0];
        while let Some(number) = stack.pop() {
            if std::mem::replace(&mut accesses[self.get_component(reached[number])], Access::Safe)
                == Access::Trap
            {
                stack.extend(predecessors.get(number));
            }
        }
        accesses
    }

    /// The least-cost route from `start` to each span, over the moves that keep a margin from the walker's limits.
    pub fn compute_route_tree(&self, start: Option<usize>) -> Vec<ShortestPath> {
        let min_cost = (self.grid.pitch() * COST_UNITS_PER_METRE).floor();
        let mut search = ShortestPathSearch::new(self.grid.span_count(), start, min_cost);
        while let Some((span, cost)) = search.pop() {
            let (tile, index) = self.grid.locate_span(span);
            for edge in self.tiles[tile].route_edges.get(index) {
                search.relax(span, self.grid.to_grid_id(tile, edge.target), cost + f32::from(edge.cost));
            }
            for target in self.iter_climb_targets(span) {
                let climb_cost = CLIMB_COST * COST_UNITS_PER_METRE * self.compute_distance(span, target);
                search.relax(span, target, cost + climb_cost);
            }
        }
        search.paths
    }

    /// The shortest path from `start` to each span over all moves, in metres.
    pub fn compute_distances(&self, start: Option<usize>) -> Vec<ShortestPath> {
        let grid = &self.grid;
        let mut search = ShortestPathSearch::new(grid.span_count(), start, grid.pitch());
        while let Some((span, cost)) = search.pop() {
            let (tile, index) = grid.locate_span(span);
            let position = grid.get_foot_position(&grid.tiles[tile].spans[index]);
            for &target in self.tiles[tile].moves.get(index) {
                let (target_tile, target_index) = grid.locate_window_span(tile, target);
                let target = grid.base_ids[target_tile] + target_index;
                if search.paths[target].cost > cost {
                    let end = grid.get_foot_position(&grid.tiles[target_tile].spans[target_index]);
                    search.relax(span, target, cost + position.distance(end));
                }
            }
            for target in self.iter_climb_targets(span) {
                search.relax(span, target, cost + self.compute_distance(span, target));
            }
        }
        search.paths
    }
}
