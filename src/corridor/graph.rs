//! The corridor's waypoint graph and its spatial queries.

use std::collections::BTreeMap;

use glam::{Vec3, Vec3Swizzles};
use rustc_hash::{FxHashMap, FxHashSet};

use super::dimensions::{Clearance, CorridorDimensions};
use crate::{
    field::sdf::corridor_segment::SHOULDER_WIDTH,
    math::SpatialHash,
    plan::{PINNED_SIZE_TOLERANCE, Station},
};

/// A larger component is not a ledge.
const MAX_LEDGE_POINT_COUNT: usize = 3;

/// A pitch that the walker climbs: vertically from `foot`, then horizontally to `head`.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct Climb {
    /// A position on the lower floor.
    pub foot: Vec3,
    /// A position on the upper floor.
    pub head: Vec3,
}

/// A pinned passage that was enlarged or regraded, because the walker has no other route.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct OpenedPin {
    /// Its index in `pins.passages`.
    pub passage: usize,
    /// A station at which its size does not hold.
    pub position: Vec3,
}

/// The constraints on a waypoint in a pinned passage.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct PinnedPoint {
    pub pin: OpenedPin,
    pub clearance: Clearance,
    /// Whether `clearance` exceeds the pinned size by more than the tolerance.
    pub is_tight: bool,
    /// Whether it is at the passage's mouth, where its floor meets that of a chamber or of another passage.
    pub is_at_mouth: bool,
    /// The waypoint's height before grading, in metres.
    pub initial_height: f32,
}

impl PinnedPoint {
    /// Whether the pinned size does not hold with the waypoint at `height`.
    pub fn is_opened(&self, height: f32) -> bool {
        self.is_tight || self.initial_height - height > PINNED_SIZE_TOLERANCE
    }
}

/// The extent of the planned passage around a waypoint. Heights are in metres from the centre of the box.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct PassageExtent {
    pub half_width: f32,
    /// The height of the passage floor. In a canyon the corridor may be lower.
    pub floor: f32,
    /// The height of the centre line.
    pub axis: f32,
    pub ceiling: f32,
}

/// A point on the corridor floor.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Waypoint {
    pub position: Vec3,
    pub extent: PassageExtent,
}

/// A graph of waypoints. Every `usize` is an index into `points`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Corridor {
    pub dimensions: CorridorDimensions,
    pub points: Vec<Waypoint>,
    /// Walkable edges.
    pub links: Vec<[usize; 2]>,
    /// Edges that are too steep to walk, as `[upper, lower]`.
    pub(super) pitches: Vec<[usize; 2]>,
    pub climbs: Vec<Climb>,
    /// The waypoints of each ramp, in order, including the two that it connects.
    pub ramps: Vec<Vec<usize>>,
    /// Chamber lobes and shafts beside the corridor, whose floors are kept free of pits.
    pub side_areas: Vec<[Waypoint; 2]>,
    /// Where the walker starts.
    pub entrance: usize,
    /// The destination in each chamber.
    pub chambers: Vec<usize>,
    /// The destination at each portal.
    pub portals: Vec<usize>,
    pub(super) pinned_points: FxHashMap<usize, PinnedPoint>,
    /// The waypoints of pinned passages that are not opened, and those that a seam's replace. They have no links, and ramps avoid them.
    pub(super) closed_points: FxHashSet<usize>,
    /// The waypoints that are shared with other regions of an endless cave, and their heights.
    pub seam_heights: BTreeMap<usize, f32>,
    /// Both grids ignore height, so grading does not invalidate them.
    point_grid: SpatialHash<usize>,
    station_grid: SpatialHash<Vec3>,
}

impl Corridor {
    /// A corridor with no waypoints, in a cave with `stations`.
    pub(super) fn empty(dimensions: CorridorDimensions, stations: &[Station]) -> Self {
        let cell_size = dimensions.horizontal_separation();
        let mut station_grid = SpatialHash::with_columns(cell_size);
        for station in stations {
            station_grid.insert([station.position; 2], station.position);
        }
        Self {
            dimensions,
            points: Vec::new(),
            links: Vec::new(),
            pitches: Vec::new(),
            climbs: Vec::new(),
            ramps: Vec::new(),
            side_areas: Vec::new(),
            entrance: 0,
            chambers: Vec::new(),
            portals: Vec::new(),
            pinned_points: FxHashMap::default(),
            closed_points: FxHashSet::default(),
            seam_heights: BTreeMap::new(),
            point_grid: SpatialHash::with_columns(cell_size),
            station_grid,
        }
    }

    /// Adds a waypoint and returns its index.
    pub(super) fn add_point(&mut self, waypoint: Waypoint) -> usize {
        let index = self.points.len();
        self.point_grid.insert([waypoint.position; 2], index);
        self.points.push(waypoint);
        index
    }

    /// Whether `point` is in a pinned passage that is not opened.
    pub fn is_closed(&self, point: usize) -> bool {
        self.closed_points.contains(&point)
    }

    pub(super) fn is_destination(&self, point: usize) -> bool {
        self.entrance == point || self.chambers.contains(&point) || self.portals.contains(&point)
    }

    /// For each waypoint, whether it is on a ledge: a small component, with no destination and no climb, that the
    /// walker only falls on to and off again.
    pub fn mark_ledges(&self) -> Vec<bool> {
        let mut is_ledge = vec![false; self.points.len()];
        let adjacency = self.build_adjacency(&self.links);
        for &[upper, _] in &self.pitches {
            let mut component = vec![upper];
            let mut next = 0;
            while let Some(&point) = component.get(next).filter(|_| component.len() <= MAX_LEDGE_POINT_COUNT)
            {
                for &other in &adjacency[point] {
                    component.extend((!component.contains(&other)).then_some(other));
                }
                next += 1;
            }
            let has_climb = |point: usize| {
                let mut ends = self.climbs.iter().flat_map(|climb| [climb.foot, climb.head]);
                ends.any(|end| end.distance(self.points[point].position) < self.dimensions.half_width)
            };
            if component.len() <= MAX_LEDGE_POINT_COUNT
                && !component.iter().any(|&point| self.is_destination(point) || has_climb(point))
            {
                for point in component {
                    is_ledge[point] = true;
                }
            }
        }
        is_ledge
    }

    /// The clearance along `link`. It is less than the corridor's dimensions only in a pinned passage.
    pub fn get_link_clearance(&self, link: [usize; 2]) -> Clearance {
        let [a, b] = link.map(|point| {
            self.pinned_points.get(&point).map_or(self.dimensions.clearance(), |pinned| pinned.clearance)
        });
        Clearance { half_width: a.half_width.min(b.half_width), headroom: a.headroom.min(b.headroom) }
    }

    /// The depth of rock below a waypoint at `position` that covers no station, in metres.
    pub fn find_support_depth(&self, position: Vec3) -> f32 {
        let dimensions = &self.dimensions;
        let radius = dimensions.floor_radius() + SHOULDER_WIDTH / 2.0;
        let gap = dimensions.station_clearance() + SHOULDER_WIDTH / 2.0;
        self.iter_stations_near(position, radius)
            .filter(|station| station.y < position.y)
            .map(|station| position.y - station.y - gap)
            .fold(dimensions.support_depth(), f32::min)
            .max(dimensions.floor_thickness() - SHOULDER_WIDTH / 2.0)
    }

    pub(super) fn get_height(&self, point: usize) -> f32 {
        self.points[point].position.y
    }

    pub(super) fn horizontal_distance(&self, point: usize, position: Vec3) -> f32 {
        self.points[point].position.xz().distance(position.xz())
    }

    /// The position of a station that a floor of `radius` metres at `position` would cover.
    pub(super) fn find_covered_station(&self, position: Vec3, radius: f32) -> Option<Vec3> {
        let clearance = self.dimensions.station_clearance();
        let covered_heights = -self.dimensions.floor_thickness() - clearance..clearance;
        self.iter_stations_near(position, radius)
            .find(|station| covered_heights.contains(&(station.y - position.y)))
    }

    /// The position of each station, at any height, within `radius` metres of `position`.
    pub(super) fn iter_stations_near(&self, position: Vec3, radius: f32) -> impl Iterator<Item = Vec3> {
        let candidates = self.station_grid.query_box([position - radius, position + radius]).copied();
        candidates.filter(move |station| station.xz().distance(position.xz()) < radius)
    }

    /// The index and horizontal distance of each waypoint, at any height, within `radius` metres of `position`.
    pub(super) fn find_points_near(&self, position: Vec3, radius: f32) -> impl Iterator<Item = (usize, f32)> {
        self.point_grid
            .query_box([position - radius, position + radius])
            .map(move |&point| (point, self.horizontal_distance(point, position)))
            .filter(move |&(_, distance)| distance < radius)
    }

    /// The adjacency list of the undirected graph with `edges`.
    pub(super) fn build_adjacency<'a>(
        &self,
        edges: impl IntoIterator<Item = &'a [usize; 2]>,
    ) -> Vec<Vec<usize>> {
        let mut adjacency = vec![Vec::new(); self.points.len()];
        for &[a, b] in edges {
            adjacency[a].push(b);
            adjacency[b].push(a);
        }
        adjacency
    }
}
