//! Paths between two positions: A* over the polygons and links, the funnel algorithm, and heights from the floor.

use glam::{Vec3, Vec3Swizzles};

use super::{
    assembly::{Navmesh, iter_edges},
    funnel::{Portal, find_corners},
};
use crate::{
    math::MinHeap,
    play::walk::{
        floor::Floor,
        floor_graph::CLIMB_COST,
        route::{Move, POINT_SPACING, Polyline},
        span::SpanSource,
        tile_graph::{CROUCH_COST, JUMP_COST, SWIM_COST},
    },
};

/// The maximum distance from an end of a path to the navmesh, in metres.
const MAX_SNAP_DISTANCE: f32 = 2.0;
/// How far a path stays from the ends of the edges that it crosses, in walker radii, and as a fraction of the edge.
const CORNER_MARGIN: f32 = 0.7;
const MAX_CORNER_MARGIN_FRACTION: f32 = 0.45;
/// An edge that is shorter than this many walker radii leaves no such margin. Crossing it costs this many metres more.
const NARROW_EDGE_LENGTH: f32 = 0.8;
const NARROW_EDGE_COST: f32 = 2.0;
/// The additional cost per metre of ascent or descent.
const VERTICAL_COST: f32 = 1.0;
/// The horizontal distance between points, as a fraction of their maximum distance. It allows for a slope.
const SAMPLE_SPACING_FRACTION: f32 = 0.85;

/// A path that the walker can follow in both directions. Returned by [`Cave::find_path`](crate::Cave::find_path).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Path {
    /// Foot positions, at most 0.25 m apart.
    pub points: Vec<Vec3>,
    /// The move from each of `points` to the next.
    pub moves: Vec<Move>,
    /// The path length, in metres.
    pub length: f32,
}

/// How a path enters a polygon.
#[derive(Clone, Copy)]
enum Entry {
    Start,
    /// The vertices of an edge of the previous polygon.
    Edge([u32; 2]),
    /// The index of a link, and which of its ends is in the polygon.
    Link(usize, usize),
}

#[derive(Clone, Copy)]
struct SearchNode {
    cost: f32,
    position: Vec3,
    previous: usize,
    entry: Entry,
    is_closed: bool,
}

impl Navmesh {
    pub(in crate::play::walk) fn find_path(&self, floor: &Floor, from: Vec3, to: Vec3) -> Option<Path> {
        let (start_polygon, start) = self.find_nearest_point(from)?;
        let (end_polygon, end) = self.find_nearest_point(to)?;
        let mut polyline = Polyline::new(drop_to_floor(floor, start));
        let mut portals = vec![[start; 2]];
        for entry in
            self.search_polygons((start_polygon, start), (end_polygon, end), floor.walker().radius)?
        {
            match entry {
                Entry::Start => {}
                Entry::Edge(edge) => portals.push(self.create_portal(edge, floor.walker().radius)),
                Entry::Link(index, side) => {
                    let link = &self.links[index];
                    let [near, far] = [1 - side, side].map(|side| [link.start, link.end][side]);
                    portals.push([self.find_closest_point(link.polygons[1 - side], near); 2]);
                    append_funnel(floor, &portals, &mut polyline);
                    polyline.append_line(near, Move::Walk);
                    floor.append_lift(&mut polyline, far, link.movement);
                    portals = vec![[self.find_closest_point(link.polygons[side], far); 2]];
                }
            }
        }
        portals.push([end; 2]);
        append_funnel(floor, &portals, &mut polyline);
        let moves = floor.classify_segments(&polyline.points, &polyline.moves, &self.water);
        Some(Path { length: polyline.compute_length(), points: polyline.points, moves })
    }

    fn get_edge_positions(&self, edge: [u32; 2]) -> [Vec3; 2] {
        edge.map(|vertex| self.vertices[vertex as usize])
    }

    fn create_portal(&self, edge: [u32; 2], radius: f32) -> Portal {
        let [start, end] = self.get_edge_positions(edge);
        let margin = (CORNER_MARGIN * radius / start.xz().distance(end.xz())).min(MAX_CORNER_MARGIN_FRACTION);
        [start.lerp(end, margin), end.lerp(start, margin)]
    }

    /// The polygon within [`MAX_SNAP_DISTANCE`] that is nearest to `point`, and the position on it.
    fn find_nearest_point(&self, point: Vec3) -> Option<(usize, Vec3)> {
        // A polygon may extend slightly past the square of its chunk.
        let max_offset = self.chunk_size * 0.55 + MAX_SNAP_DISTANCE;
        let nearby_chunks = self.chunks.iter().enumerate().filter(|(_, chunk)| {
            ((chunk.coordinate.as_vec2() + 0.5) * self.chunk_size - point.xz()).abs().max_element()
                <= max_offset
        });
        nearby_chunks
            .flat_map(|(index, _)| self.polygon_bases[index]..self.polygon_bases[index + 1])
            .map(|polygon| (polygon, self.find_closest_point(polygon, point)))
            .filter(|(_, closest)| closest.distance(point) <= MAX_SNAP_DISTANCE)
            .min_by_key(|&(_, closest)| {
                // Height counts for little, so that a point above a slope stays above the same position.
                ((closest - point) * Vec3::new(1.0, 0.25, 1.0)).length_squared().to_bits()
            })
    }

    /// The position on `polygon` that is horizontally closest to `point`.
    fn find_closest_point(&self, polygon: usize, point: Vec3) -> Vec3 {
        let indices = &self.polygons[polygon];
        let edges = || iter_edges(indices).map(|edge| self.get_edge_positions(edge));
        if edges().all(|[start, end]| (end - start).xz().perp_dot((point - start).xz()) <= 0.0) {
            // The polygon is nearly planar. Its plane has Newell's normal.
            let centroid = edges().map(|[start, _]| start).sum::<Vec3>() / indices.len() as f32;
            let normal: Vec3 = edges().map(|[start, end]| (start - centroid).cross(end - centroid)).sum();
            return point.with_y(centroid.y - normal.xz().dot((point - centroid).xz()) / normal.y);
        }
        let closest_points = edges().map(|[start, end]| {
            let delta = (end - start).xz();
            start.lerp(end, ((point - start).xz().dot(delta) / delta.length_squared()).clamp(0.0, 1.0))
        });
        closest_points
            .min_by_key(|closest| closest.xz().distance_squared(point.xz()).to_bits())
            .unwrap_or(point)
    }

    /// A*, in which a polygon is at the midpoint of the edge that it is entered by. Returns the entries along the path.
    fn search_polygons(
        &self,
        (first, start): (usize, Vec3),
        (last, end): (usize, Vec3),
        radius: f32,
    ) -> Option<Vec<Entry>> {
        let unvisited = SearchNode {
            cost: f32::INFINITY,
            position: start,
            previous: first,
            entry: Entry::Start,
            is_closed: false,
        };
        let mut nodes = vec![unvisited; self.polygons.len()];
        nodes[first].cost = 0.0;
        let mut queue = MinHeap::from_iter([(0, first)]);
        loop {
            let (_, polygon) = queue.pop()?;
            if polygon == last {
                break;
            }
            if std::mem::replace(&mut nodes[polygon].is_closed, true) {
                continue;
            }
            let node = nodes[polygon];
            let cost_per_metre = match self.moves[polygon] {
                Move::Crouch => 1.0 + CROUCH_COST,
                Move::Swim => 1.0 + SWIM_COST,
                _ => 1.0,
            };
            let compute_cost = |exit: Vec3| {
                let delta = exit - node.position;
                node.cost + cost_per_metre * delta.length() + VERTICAL_COST * delta.y.abs()
            };
            let mut relax = |target: usize, cost: f32, position: Vec3, entry: Entry| {
                if !nodes[target].is_closed && cost < nodes[target].cost {
                    nodes[target] = SearchNode { cost, position, previous: polygon, entry, is_closed: false };
                    queue.push(((cost + position.distance(end)).to_bits(), target));
                }
            };
            for (edge, &neighbour) in iter_edges(&self.polygons[polygon]).zip(self.neighbours.get(polygon)) {
                if let Some(neighbour) = neighbour {
                    let [a, b] = self.get_edge_positions(edge);
                    let is_narrow = a.xz().distance(b.xz()) < NARROW_EDGE_LENGTH * radius;
                    let cost = compute_cost(a.midpoint(b)) + f32::from(is_narrow) * NARROW_EDGE_COST;
                    relax(neighbour as usize, cost, a.midpoint(b), Entry::Edge(edge));
                }
            }
            for &index in self.polygon_links.get(polygon) {
                let link = &self.links[index];
                let side = usize::from(link.polygons[0] == polygon);
                let [near, far] = [1 - side, side].map(|side| [link.start, link.end][side]);
                let length = near.distance(far);
                let link_cost =
                    if link.movement == Move::Jump { JUMP_COST + length } else { CLIMB_COST * length };
                relax(link.polygons[side], compute_cost(near) + link_cost, far, Entry::Link(index, side));
            }
        }
        let polygons =
            std::iter::successors(Some(last), |&polygon| (polygon != first).then(|| nodes[polygon].previous));
        let mut entries: Vec<Entry> = polygons.map(|polygon| nodes[polygon].entry).collect();
        entries.reverse();
        Some(entries)
    }
}

/// Appends the shortest path through `portals`, at the heights of the floor.
fn append_funnel(floor: &Floor, portals: &[Portal], polyline: &mut Polyline) {
    for &[(first_portal, start), (last_portal, end)] in find_corners(portals).array_windows() {
        let delta = (end - start).xz();
        // The fraction of the segment and the height at which it crosses each portal.
        let crossings = portals[first_portal + 1..last_portal].iter().map(|&[a, b]| {
            let fraction = delta.perp_dot((start - a).xz()) / delta.perp_dot((b - a).xz());
            let crossing = a.lerp(b, if fraction.is_finite() { fraction.clamp(0.0, 1.0) } else { 0.5 });
            ((crossing - start).xz().dot(delta) / delta.length_squared(), crossing.y)
        });
        let profile: Vec<(f32, f32)> =
            [(0.0, start.y)].into_iter().chain(crossings).chain([(1.0, end.y)]).collect();
        let sample_count = (delta.length() / (SAMPLE_SPACING_FRACTION * POINT_SPACING)).ceil();
        let mut cursor = 0;
        for sample in 1..=sample_count as usize {
            let fraction = sample as f32 / sample_count;
            while cursor + 2 < profile.len() && profile[cursor + 1].0 < fraction {
                cursor += 1;
            }
            let [(low_fraction, low), (high_fraction, high)] = [profile[cursor], profile[cursor + 1]];
            let weight = (fraction - low_fraction) / (high_fraction - low_fraction).max(f32::EPSILON);
            let point = start.lerp(end, fraction).with_y(low + (high - low) * weight.clamp(0.0, 1.0));
            polyline.append_line(drop_to_floor(floor, point), Move::Walk);
        }
    }
}

/// Moves a position on the navmesh vertically to the tangent plane of the nearest span.
fn drop_to_floor(floor: &Floor, point: Vec3) -> Vec3 {
    floor.find_routed_span(point).map_or(point, |span| {
        let offset = (point - floor.graph.grid.get_foot_position(&span)).xz();
        // On the edge of a step, the tangent plane holds only for a short distance.
        let max_rise = 0.5 * floor.pitch();
        point.with_y(span.bottom - (span.normal.xz().dot(offset) / span.normal.y).clamp(-max_rise, max_rise))
    })
}
