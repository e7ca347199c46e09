//! Flow paths and basins on the rock mesh. Vertices are identified by their positions.
//!
//! Water runs to its lowest neighbour until it reaches a drain or a local minimum. From a minimum, a priority flood
//! finds the saddle over which it spills. Each result records the box that it read, so it can be reused after an edit
//! elsewhere.

use std::sync::{Arc, Mutex, PoisonError};

use glam::{Vec3, Vec3Swizzles};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::drains::Drains;
use crate::{
    math::{MinHeap, to_sort_key},
    mesh::{Aabb, MeshIndex, PositionKey, bounds, to_position_key},
};

/// A basin must exceed this depth, in metres, and this area, in m², to count as a pool.
const MIN_POOL_DEPTH: f32 = 0.07;
const MIN_POOL_AREA: f32 = 0.6;
/// The area of an equilateral triangulation per half-edge, as a fraction of the squared edge length: √3 / 12.
const AREA_PER_HALF_EDGE: f32 = 0.144;
/// A floor that is this far above a vertex, in metres, is the top of an overhang.
const MIN_OVERHANG_HEIGHT: f32 = 0.01;
/// The initial capacity of a flood, in vertices. Most basins are smaller.
const FLOOD_CAPACITY: usize = 100;

/// A path on which each vertex is the lowest neighbour of the one before.
#[derive(Debug)]
pub(super) struct Descent {
    pub vertices: Vec<Vec3>,
    /// The last vertex, unless it is a drain.
    minimum: Option<Vec3>,
    read_bounds: Aabb,
}

impl Descent {
    const EMPTY: Self = Self { vertices: Vec::new(), minimum: None, read_bounds: bounds::EMPTY };

    fn new(rock: &MeshIndex, drains: &Drains, start: Vec3) -> Self {
        let mut vertices = vec![start];
        let mut position = start;
        let minimum = loop {
            if drains.get_height(position).is_some_and(|height| height <= position.y) {
                break None;
            }
            let mut lowest = position;
            rock.visit_neighbours(position, |neighbour| {
                if neighbour.y < lowest.y {
                    lowest = neighbour;
                }
            });
            if lowest == position {
                break Some(position);
            }
            position = lowest;
            vertices.push(position);
        };
        Self { read_bounds: bounds::enclose_points(vertices.iter().copied()), vertices, minimum }
    }
}

/// The depression round a local minimum, filled until it spills towards a lower vertex or into a drain.
#[derive(Debug)]
pub(super) struct Basin {
    /// The spill height, in metres.
    pub level: f32,
    /// The vertices below `level`.
    pub vertices: Vec<Vec3>,
    pub bounds: Aabb,
    /// The same for every minimum of the basin that is equally low.
    pub deepest: Vec3,
    /// The deepest vertex that has no overhang between it and the surface, if the basin is a pool.
    pub open_bottom: Vec3,
    /// In m².
    pub area: f32,
    /// The path from the minimum, which it excludes, to the saddle or the drain.
    pub crossing: Vec<Vec3>,
    /// The path on from the saddle.
    pub outflow: Descent,
    read_bounds: Aabb,
}

impl Basin {
    fn new(rock: &MeshIndex, drains: &Drains, minimum: Vec3) -> Self {
        // Each vertex that has been reached, and the index of the one that it was reached from.
        let mut nodes: Vec<(Vec3, usize)> = Vec::with_capacity(FLOOD_CAPACITY);
        nodes.push((minimum, 0));
        let mut is_reached = FxHashSet::with_capacity_and_hasher(FLOOD_CAPACITY, Default::default());
        is_reached.insert(to_position_key(minimum));
        // A drain above its vertex has a second entry, at its own height.
        let mut frontier = MinHeap::from_iter([(to_sort_key(minimum.y), 0u32, false)]);
        let mut vertices = Vec::new();
        let mut flooded_area = 0.0;
        let (mut level, mut submerged_count, mut area) = (minimum.y, 0, 0.0);
        let mut outlet = (0, true);
        while let Some((_, index, is_drain)) = frontier.pop() {
            let index = index as usize;
            let position = nodes[index].0;
            let drain_height = drains.get_height(position);
            let height = drain_height.filter(|_| is_drain).unwrap_or(position.y);
            if height > level {
                (level, submerged_count, area) = (height, vertices.len(), flooded_area);
            }
            if is_drain
                || position.y < minimum.y
                || drain_height.is_some_and(|height| height <= position.y || height < level)
            {
                outlet = (index, is_drain);
                break;
            }
            frontier.extend(drain_height.map(|height| (to_sort_key(height), index as u32, true)));
            vertices.push(position);
            rock.visit_neighbours(position, |neighbour| {
                flooded_area += AREA_PER_HALF_EDGE * neighbour.xz().distance_squared(position.xz());
                if is_reached.insert(to_position_key(neighbour)) {
                    frontier.push((to_sort_key(neighbour.y), nodes.len() as u32, false));
                    nodes.push((neighbour, index));
                }
            });
        }
        let (outlet_index, is_drained) = outlet;
        let path_indices = std::iter::successors(Some(outlet_index), |&index| Some(nodes[index].1));
        let mut crossing: Vec<Vec3> =
            path_indices.take_while(|&index| index > 0).map(|index| nodes[index].0).collect();
        crossing.reverse();
        // The flood may pass through shallower basins beyond the saddle, so the flow is traced again from there.
        let mut outflow = Descent::EMPTY;
        if !is_drained {
            let saddle_end = crossing.iter().rposition(|vertex| vertex.y >= level).map_or(0, |last| last + 1);
            if let Some(&start) = crossing.get(saddle_end) {
                outflow = Descent::new(rock, drains, start);
            }
            crossing.truncate(saddle_end);
        }
        let flood_bounds = bounds::enclose_points(vertices.iter().copied().chain([nodes[outlet_index].0]));
        vertices.truncate(submerged_count);
        let deepest =
            vertices.iter().copied().min_by_key(|&vertex| (to_sort_key(vertex.y), to_position_key(vertex)));
        let deepest = deepest.unwrap_or(minimum);
        let mut basin = Self {
            level,
            bounds: bounds::enclose_points(vertices.iter().copied()),
            deepest,
            open_bottom: deepest,
            vertices,
            area,
            crossing,
            read_bounds: bounds::merge(flood_bounds, outflow.read_bounds),
            outflow,
        };
        if basin.is_pool() {
            let is_open = |vertex: Vec3| {
                let gap = rock.find_air_gap(vertex.with_y(level));
                gap.is_some_and(|gap| gap.floor.position.y < vertex.y + MIN_OVERHANG_HEIGHT)
            };
            let mut candidates =
                MinHeap::from_iter(basin.vertices.iter().map(|vertex| to_sort_key(vertex.y)).zip(0usize..));
            let mut deepest_first =
                std::iter::from_fn(|| candidates.pop()).map(|(_, index)| basin.vertices[index]);
            basin.open_bottom = deepest_first.find(|&vertex| is_open(vertex)).unwrap_or(deepest);
            basin.read_bounds = bounds::merge(basin.read_bounds, bounds::to_column(basin.bounds));
        }
        basin
    }

    pub fn is_pool(&self) -> bool {
        self.level - self.deepest.y > MIN_POOL_DEPTH && self.area > MIN_POOL_AREA
    }
}

/// The flow paths from a set of vertices to their drains.
#[derive(Debug, Default)]
pub(super) struct Drainage {
    /// By first vertex.
    descents: FxHashMap<PositionKey, Arc<Descent>>,
    /// By minimum.
    basins: FxHashMap<PositionKey, Arc<Basin>>,
    /// For each minimum, that of the highest basin downstream, which submerges it; or else its own.
    enclosing_minima: FxHashMap<PositionKey, PositionKey>,
}

/// One part of a flow path.
pub(super) struct Reach<'a> {
    pub vertices: &'a [Vec3],
    /// The full basin that `vertices` run into or cross, if any. Those below its level are in it.
    pub basin: Option<&'a Arc<Basin>>,
}

impl Drainage {
    /// Reuses each result of `previous` that read nothing within `changes`.
    pub fn new(
        rock: &MeshIndex,
        drains: &Drains,
        starts: &[Vec3],
        previous: &Self,
        changes: &[Aabb],
    ) -> Self {
        let is_valid = |read_bounds: &Aabb| !bounds::overlaps_any(read_bounds, changes);
        // A basin is a function of its minimum, so it does not matter which thread claims it.
        let claimed_minima = Mutex::new(FxHashSet::default());
        let claim = |key| claimed_minima.lock().unwrap_or_else(PoisonError::into_inner).insert(key);
        let trace = |&start: &Vec3| {
            let start_key = to_position_key(start);
            let cached = previous.descents.get(&start_key).filter(|descent| is_valid(&descent.read_bounds));
            let descent = cached.cloned().unwrap_or_else(|| Arc::new(Descent::new(rock, drains, start)));
            let mut basins = Vec::new();
            let mut next_minimum = descent.minimum;
            while let Some(minimum) = next_minimum
                && let key = to_position_key(minimum)
                && claim(key)
            {
                let cached = previous.basins.get(&key).filter(|basin| is_valid(&basin.read_bounds));
                let basin = cached.cloned().unwrap_or_else(|| Arc::new(Basin::new(rock, drains, minimum)));
                next_minimum = basin.outflow.minimum;
                basins.push((key, basin));
            }
            ((start_key, descent), basins)
        };
        let (descents, basins): (Vec<_>, Vec<_>) = starts.par_iter().map(trace).unzip();
        let basins = basins.into_iter().flatten().collect();
        Self {
            descents: descents.into_iter().collect(),
            enclosing_minima: find_enclosing_minima(&basins),
            basins,
        }
    }

    /// Whether any of its results read the rock within `changes`.
    pub fn is_affected(&self, changes: &[Aabb]) -> bool {
        let descents = self.descents.values().map(|descent| &descent.read_bounds);
        let basins = self.basins.values().map(|basin| &basin.read_bounds);
        descents.chain(basins).any(|read_bounds| bounds::overlaps_any(read_bounds, changes))
    }

    /// The flow path from `start`, which must be one of the drainage's, to its drain.
    pub fn iter_reaches(&self, start: Vec3) -> impl Iterator<Item = Reach<'_>> {
        let first = self.descents.get(&to_position_key(start)).map(Arc::as_ref);
        let get_basin = |descent: &Descent| self.basins.get(&to_position_key(descent.minimum?));
        let descents = std::iter::successors(first, move |descent| Some(&get_basin(descent)?.outflow));
        descents.take(self.basins.len() + 1).flat_map(move |descent| {
            let basin = descent
                .minimum
                .and_then(|minimum| self.basins.get(self.enclosing_minima.get(&to_position_key(minimum))?));
            let crossing = get_basin(descent).map_or(&[][..], |basin| &basin.crossing);
            [Reach { vertices: &descent.vertices, basin }, Reach { vertices: crossing, basin }]
        })
    }
}

fn find_enclosing_minima(basins: &FxHashMap<PositionKey, Arc<Basin>>) -> FxHashMap<PositionKey, PositionKey> {
    let mut enclosing_minima = FxHashMap::with_capacity_and_hasher(basins.len(), Default::default());
    let mut chain = Vec::new();
    for &first in basins.keys() {
        // Descend to the first basin that is resolved, then resolve those above it in reverse.
        let mut next = Some(first);
        while let Some(key) = next.filter(|key| !enclosing_minima.contains_key(key)) {
            enclosing_minima.insert(key, key);
            chain.push(key);
            next = basins[&key].outflow.minimum.map(to_position_key);
        }
        let mut highest = next.map(|key| enclosing_minima[&key]);
        while let Some(key) = chain.pop() {
            let enclosing = highest.filter(|other| basins[other].level >= basins[&key].level).unwrap_or(key);
            enclosing_minima.insert(key, enclosing);
            highest = Some(enclosing);
        }
    }
    enclosing_minima
}
