//! The floor of a stamped room as a graph, in which routes between its doorways are found.

use glam::{IVec2, Vec3, Vec3Swizzles};
use rustc_hash::FxHashMap;

use crate::{
    math::shortest_paths::{ShortestPath, ShortestPathSearch, compute_shortest_paths},
    mesh::{Aabb, bounds, solid::Solid},
};

/// The minimum distance between columns in metres, and their maximum number along a side.
const MIN_SPACING: f32 = 0.5;
const MAX_COLUMN_COUNT: f32 = 160.0;
/// The minimum height of the air over a floor, in metres.
const MIN_HEADROOM: f32 = 0.6;
/// The maximum rise between adjacent nodes, as a multiple of the spacing.
const MAX_GRADIENT: f32 = 1.1;
/// The clearance at which a step costs twice its length, in metres. It keeps routes away from walls and drops.
const PREFERRED_CLEARANCE: f32 = 2.0;
/// The room is bounded by up to this many boxes along each side.
const TILE_COUNT: i32 = 4;

#[derive(Clone, Copy, Debug)]
pub(super) struct FloorNode {
    pub position: Vec3,
    /// The distance to the ceiling, in metres.
    pub headroom: f32,
    /// The horizontal distance to the nearest wall or drop, in metres.
    pub clearance: f32,
    column: IVec2,
}

pub(super) struct RoomFloor {
    pub nodes: Vec<FloorNode>,
    /// The distance between columns, in metres.
    pub spacing: f32,
    neighbours: Vec<Vec<usize>>,
    column_counts: IVec2,
}

impl RoomFloor {
    pub fn new(solid: &Solid) -> Self {
        let [min, max] = solid.surface.bounds.map(Vec3Swizzles::xz);
        let spacing = ((max - min).max_element() / MAX_COLUMN_COUNT).max(MIN_SPACING);
        let column_counts = ((max - min) / spacing).as_ivec2().max(IVec2::ONE);
        let origin = min.midpoint(max) - (column_counts - 1).as_vec2() * spacing / 2.0;
        let mut nodes = Vec::new();
        let mut column_nodes = FxHashMap::default();
        for column in (0..column_counts.y).flat_map(|z| (0..column_counts.x).map(move |x| IVec2::new(x, z))) {
            let (point, first) = (origin + column.as_vec2() * spacing, nodes.len());
            nodes.extend(solid.list_inside_spans(point).into_iter().filter_map(|[floor, ceiling]| {
                let node = FloorNode {
                    position: point.extend(floor).xzy(),
                    headroom: ceiling - floor,
                    clearance: 0.0,
                    column,
                };
                (node.headroom >= MIN_HEADROOM).then_some(node)
            }));
            column_nodes.insert(column, first..nodes.len());
        }
        let list_neighbours = |node: &FloorNode| {
            let steps =
                (0..9).map(|index| IVec2::new(index % 3, index / 3) - 1).filter(|&step| step != IVec2::ZERO);
            let candidates =
                steps.filter_map(|step| column_nodes.get(&(node.column + step)).cloned()).flatten();
            candidates
                .filter(|&other: &usize| {
                    (nodes[other].position.y - node.position.y).abs() <= MAX_GRADIENT * spacing
                })
                .collect()
        };
        let mut floor =
            Self { neighbours: nodes.iter().map(list_neighbours).collect(), nodes, spacing, column_counts };
        floor.set_clearances();
        floor
    }

    /// Dijkstra's algorithm from every node at an edge of the floor.
    fn set_clearances(&mut self) {
        let mut search = ShortestPathSearch::new(self.nodes.len(), None, self.spacing);
        for index in (0..self.nodes.len()).filter(|&index| self.neighbours[index].len() < 8) {
            search.relax(index, index, self.spacing / 2.0);
        }
        while let Some((index, clearance)) = search.pop() {
            self.nodes[index].clearance = clearance;
            for &next in &self.neighbours[index] {
                search.relax(
                    index,
                    next,
                    clearance + self.nodes[index].position.distance(self.nodes[next].position),
                );
            }
        }
    }

    pub fn find_nearest_node(&self, point: Vec3) -> Option<usize> {
        (0..self.nodes.len()).min_by_key(|&index| self.nodes[index].position.distance(point).to_bits())
    }

    /// The tree of the best routes to `root`.
    pub fn compute_routes(&self, root: usize) -> Vec<ShortestPath> {
        compute_shortest_paths(self.nodes.len(), root, self.spacing, |index| {
            self.neighbours[index].iter().map(move |&next| {
                let [from, to] = [index, next].map(|index| self.nodes[index]);
                (
                    next,
                    from.position.distance(to.position)
                        * (1.0 + PREFERRED_CLEARANCE / to.clearance.max(self.spacing / 2.0)),
                )
            })
        })
    }

    /// Among the nodes that `start` is connected to, the most open. A tie goes to the nearest to their centroid.
    pub fn find_centre(&self, start: usize) -> usize {
        let routes = self.compute_routes(start);
        let connected = || (0..self.nodes.len()).filter(|&index| routes[index].is_reachable());
        let centroid =
            connected().map(|index| self.nodes[index].position).sum::<Vec3>() / connected().count() as f32;
        let get_rank = |&index: &usize| {
            let node = &self.nodes[index];
            (-(node.clearance / self.spacing) as i32, node.position.distance(centroid).to_bits())
        };
        connected().min_by_key(get_rank).unwrap_or(start)
    }

    /// A few boxes that contain the room. They fit a rotated or concave one better than a single box.
    pub fn list_bounding_boxes(&self) -> Vec<Aabb> {
        let mut boxes = vec![bounds::EMPTY; (TILE_COUNT * TILE_COUNT) as usize];
        for node in &self.nodes {
            let tile = node.column * TILE_COUNT / self.column_counts;
            let tile_bounds = &mut boxes[(tile.x + TILE_COUNT * tile.y) as usize];
            let column_bounds = [node.position, node.position + Vec3::Y * node.headroom];
            *tile_bounds = bounds::merge(*tile_bounds, bounds::expand(column_bounds, self.spacing));
        }
        boxes.retain(|&tile_bounds| tile_bounds != bounds::EMPTY);
        boxes
    }
}
