//! Routes over the floor as polylines, and the move that each of their segments needs.

use std::collections::{VecDeque, hash_map::Entry};

use glam::Vec3;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::{
    floor::Floor,
    span::{Span, SpanRef, SpanSource, Support, iter_rectangle},
    tile_graph::RouteNode,
    water_levels::WaterLevels,
};
use crate::math::shortest_paths::iter_predecessors;

/// The maximum distance between consecutive points, in metres: 0.25, less a margin for rounding.
pub(super) const POINT_SPACING: f32 = 0.249;
/// Water is waded if the foot is deeper than this, in metres.
const MIN_WADE_DEPTH: f32 = 0.1;
/// The maximum height difference between a point of a path and its span, in metres.
const MAX_SPAN_OFFSET: f32 = 0.5;

/// How the walker crosses a part of a route, a path or the navmesh. Where several apply, it is the last of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Move {
    /// Upright, on ground that may have steps up to `walker.step`.
    Walk,
    /// On the bed, in water from 0.1 m to `walker.wade_depth` deep.
    Wade,
    /// Under a ceiling that is too low to walk upright.
    Crouch,
    /// Afloat, with the foot `walker.wade_depth` under the surface.
    Swim,
    /// Up a ledge by jumping, or down it by dropping.
    Jump,
    /// Along a [`Climb`](crate::play::Climb), up or down.
    Climb,
}

impl Move {
    /// The move in `span`, whose foot is under `water_depth` metres of water.
    pub(super) fn from_span(span: &Span, node: &RouteNode, water_depth: f32) -> Self {
        if span.support == Support::Water {
            Self::Swim
        } else if node.needs_crouch {
            Self::Crouch
        } else if water_depth > MIN_WADE_DEPTH {
            Self::Wade
        } else {
            Self::Walk
        }
    }
}

/// Foot positions at most 0.25 m apart.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Polyline {
    pub points: Vec<Vec3>,
    /// For each segment, `Jump` or `Climb` if it leaves the floor, and otherwise `Walk`.
    pub moves: Vec<Move>,
}

impl Polyline {
    pub fn new(start: Vec3) -> Self {
        Self { points: vec![start], moves: Vec::new() }
    }

    pub fn get_end(&self) -> Vec3 {
        self.points[self.points.len() - 1]
    }

    pub fn append_line(&mut self, end: Vec3, movement: Move) {
        let start = self.get_end();
        let segment_count = (start.distance(end) / POINT_SPACING).ceil() as usize;
        for index in (0..segment_count).rev() {
            self.points.push(end + (start - end) * (index as f32 / segment_count as f32));
            self.moves.push(movement);
        }
    }

    /// The polyline with its first and its last point moved to `start` and `end`.
    pub fn with_ends(mut self, [start, end]: [Vec3; 2]) -> Self {
        let last_index = self.points.len() - 1;
        self.points[last_index] = end;
        let mut polyline = Self::new(start);
        for (&point, &movement) in self.points[1..].iter().zip(&self.moves) {
            polyline.append_line(point, movement);
        }
        polyline
    }

    pub fn compute_length(&self) -> f32 {
        self.points.array_windows().fold(0.0, |length, [start, end]| length + start.distance(*end))
    }
}

impl Floor {
    /// Foot positions at most 0.25 m apart, from the entrance to `spot`. The walker can follow the route in both
    /// directions. It keeps a margin from the walker's limits as far as the floor allows, and avoids walls and drops.
    pub fn route(&self, spot: usize) -> Option<Vec<Vec3>> {
        let tail = self.find_strides_from_route_tree(self.find_spot_span(spot)?)?;
        let mut polyline = self.trace_route(tail[0]);
        for &[source, target] in tail.array_windows() {
            let [start, end] = [source, target].map(|span| self.graph.grid.get_span(span));
            if (end.column - start.column).abs().max_element() == 1
                && (end.bottom - start.bottom).abs() <= self.pitch()
            {
                polyline.append_line(self.get_position(target), Move::Walk);
            } else {
                self.append_lift(&mut polyline, self.get_position(target), Move::Walk);
            }
        }
        Some(polyline.points)
    }

    /// Whether a route that keeps a margin from the walker's limits leads to `span`.
    #[inline]
    pub(super) fn is_routed(&self, span: usize) -> bool {
        self.route_tree[span].is_reachable()
    }

    /// The spans of the fewest strides at the walker's limits from a routed span to `end`, by breadth-first search.
    fn find_strides_from_route_tree(&self, end: usize) -> Option<Vec<usize>> {
        let mut successors = FxHashMap::from_iter([(end, end)]);
        let mut queue = VecDeque::from([end]);
        while let Some(span) = queue.pop_front() {
            if self.is_routed(span) {
                let get_next = |&span: &usize| (span != end).then(|| successors[&span]);
                return Some(std::iter::successors(Some(span), get_next).collect());
            }
            for neighbour in self.graph.iter_neighbours(span) {
                if let Entry::Vacant(entry) = successors.entry(neighbour) {
                    entry.insert(span);
                    queue.push_back(neighbour);
                }
            }
        }
        None
    }

    /// The route from the entrance to `end`, which must be [routed](Self::is_routed).
    pub(super) fn trace_route(&self, end: usize) -> Polyline {
        let grid = &self.graph.grid;
        let mut spans: Vec<usize> = iter_predecessors(&self.route_tree, end).collect();
        spans.reverse();
        let mut polyline = Polyline::new(self.get_position(spans[0]));
        for &[source, target] in spans.array_windows() {
            let (tile, index) = grid.locate_span(source);
            let mut edges = self.graph.tiles[tile].route_edges.get(index).iter();
            let position = self.get_position(target);
            match edges.find(|edge| grid.to_grid_id(tile, edge.target) == target) {
                Some(edge) if edge.is_jump => self.append_lift(&mut polyline, position, Move::Jump),
                Some(_) => polyline.append_line(position, Move::Walk),
                None => self.append_lift(&mut polyline, position, Move::Climb),
            }
        }
        polyline
    }

    /// Appends a move that goes vertically up, horizontally across and vertically down to `end`.
    pub(super) fn append_lift(&self, polyline: &mut Polyline, end: Vec3, movement: Move) {
        let grid = &self.graph.grid;
        let start = polyline.get_end();
        let min_height = start.y.max(end.y);
        let height = grid
            .iter_columns_along(start, end)
            .filter_map(|column| grid.find_span(column, min_height, min_height + self.walker().step))
            .map(|span| span.bottom)
            .fold(min_height, f32::max);
        for point in [start.with_y(height), end.with_y(height), end] {
            polyline.append_line(point, movement);
        }
    }

    /// The routed span that is nearest to `point` among the four columns around it, if `point` is on the floor.
    pub(super) fn find_routed_span(&self, point: Vec3) -> Option<SpanRef<'_>> {
        let grid = &self.graph.grid;
        let min_column = grid.get_column(point - self.pitch() / 2.0);
        // Height counts for little, since that of `point` is approximate.
        let get_offset =
            |span: &SpanRef<'_>| (grid.get_foot_position(span) - point) * Vec3::new(1.0, 0.1, 1.0);
        iter_rectangle(min_column, min_column + 1)
            .flat_map(|column| grid.iter_column(column))
            .filter(|span| self.is_routed(span.id) && (span.bottom - point.y).abs() < MAX_SPAN_OFFSET)
            .min_by_key(|span| get_offset(span).length_squared().to_bits())
    }

    /// Refines `polyline_moves`, those of a [`Polyline`] through `points`, with the crouching, wading and swimming.
    pub(super) fn classify_segments(
        &self,
        points: &[Vec3],
        polyline_moves: &[Move],
        water: &WaterLevels,
    ) -> Vec<Move> {
        let point_moves: Vec<Move> = (points.iter())
            .map(|&point| {
                self.find_routed_span(point).map_or(Move::Walk, |span| {
                    Move::from_span(&span, self.graph.get_route_node(span.id), water.compute_depth(&span))
                })
            })
            .collect();
        let segments = point_moves.array_windows().zip(polyline_moves);
        segments.map(|(&[start, end], &movement)| movement.max(start).max(end)).collect()
    }
}
