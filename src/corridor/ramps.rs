//! Connects the components that pitches separate: by a climb if the walker can climb, otherwise by a ramp.

use std::collections::VecDeque;

use glam::Vec3;

use super::{
    dimensions::FLOOR_RADIUS_FACTOR,
    floors::{EROSION_ALLOWANCE, find_floor_height},
    graph::{Climb, Corridor, PassageExtent, Waypoint},
    ramp_search::{RampPath, RampSearch, SearchLimits, can_add_point},
};
use crate::{
    Plan, Recipe,
    plan::{Chamber, ShapeSdf},
};

/// A component that is not reachable gets a search from every `SEARCH_INTERVAL`th waypoint that is visited.
const SEARCH_INTERVAL: usize = 12;
/// The maximum number of searches with each of the quick and the wide limits for one component.
const MAX_SEARCHES: usize = 3;
/// A ledge with fewer waypoints stays unconnected if the walker can drop from it.
const MIN_COMPONENT_SIZE: usize = 4;
/// The distance from the line of a climb to the edge of the upper floor, in half-widths.
const CLIMB_SETBACK: f32 = 1.3;
/// The distance from that edge to the head of the climb, in half-widths.
const CLIMB_HEAD_INSET: f32 = 0.5;
/// The maximum horizontal length of a pitch that is climbed, in metres.
const MAX_CLIMB_RUN: f32 = 4.0;
/// The position of a chamber's destination along a lobe, as a fraction.
const LOBE_DESTINATION_FRACTION: f32 = 0.65;
/// A floor further than this from a lobe's planned floor, in metres, belongs to another shape.
const LOBE_FLOOR_TOLERANCE: f32 = 0.9;
/// A waypoint further than this below a chamber's station, in metres, is in a shaft below the chamber.
const MAX_CHAMBER_WAYPOINT_DEPTH: f32 = 4.5;
/// The positions along a lobe that are tried for a ledge, as fractions.
const LEDGE_FRACTIONS: [f32; 3] = [1.0, 1.2, LOBE_DESTINATION_FRACTION];

/// Visits the waypoints breadth-first from the entrance and connects each component that is not yet reachable.
/// Returns whether the walker can get from the entrance to each waypoint.
pub(super) fn connect_components(
    corridor: &mut Corridor,
    recipe: &Recipe,
    plan: &Plan,
    sdf: &ShapeSdf,
    attempt: u32,
) -> Vec<bool> {
    profiling::scope!("ramps");
    let full_adjacency = corridor.build_adjacency(corridor.links.iter().chain(&corridor.pitches));
    let point_count = corridor.points.len();
    let entrance = corridor.entrance;
    let adjacency = corridor.build_adjacency(&corridor.links);
    let (mut components, labels) = find_components(corridor, &adjacency);
    let mut planner = RampPlanner {
        corridor,
        sdf,
        search: RampSearch::new(recipe, plan, sdf, attempt),
        adjacency,
        is_reachable: vec![false; point_count],
    };
    planner.mark_reachable(entrance);

    let mut is_visited = vec![false; point_count];
    is_visited[entrance] = true;
    // Each entry is a waypoint and its nearest reachable ancestor.
    let mut queue = VecDeque::from([(entrance, entrance)]);
    let mut failures = Vec::new();
    while let Some((point, ancestor)) = queue.pop_front() {
        let component = &mut components[labels[point]];
        if !planner.is_reachable[point] && component.needs_connection() {
            let is_due = component.visit_count % SEARCH_INTERVAL == 0
                && component.visit_count < MAX_SEARCHES * SEARCH_INTERVAL;
            if recipe.walker.climb && planner.try_add_climb(point, ancestor)
                || is_due
                    && [SearchLimits::QUICK, SearchLimits::WIDE]
                        .into_iter()
                        .any(|limits| planner.try_add_ramp(point, ancestor, limits))
            {
                planner.mark_reachable(point);
            } else if component.visit_count == 0 {
                failures.push(point);
            }
            component.visit_count += 1;
        }
        let ancestor = if planner.is_reachable[point] { point } else { ancestor };
        for &next in &full_adjacency[point] {
            if !is_visited[next] {
                is_visited[next] = true;
                queue.push_back((next, ancestor));
            }
        }
    }
    // Later ramps may have made a nearer waypoint reachable.
    for point in failures {
        if planner.is_reachable[point] {
            continue;
        }
        let target = planner.find_nearest_reachable(planner.corridor.points[point].position);
        if planner.try_add_ramp(point, target, SearchLimits::EXHAUSTIVE) {
            planner.mark_reachable(point);
        }
    }
    for (index, chamber) in plan.chambers.iter().enumerate() {
        planner.connect_chamber_floor(index, chamber);
        let height = planner.corridor.get_height(planner.corridor.chambers[index]);
        if plan.stations[chamber.station].position.y - height > MAX_CHAMBER_WAYPOINT_DEPTH {
            planner.connect_chamber_ledge(index, chamber);
        }
    }
    planner.is_reachable
}

/// A connected component of the walkable links.
#[derive(Default)]
struct Component {
    size: usize,
    has_destination: bool,
    /// Whether the walker can leave it by falling down a pitch.
    has_descent: bool,
    /// The number of its waypoints that were visited while it was not reachable.
    visit_count: usize,
}

impl Component {
    fn needs_connection(&self) -> bool {
        self.size >= MIN_COMPONENT_SIZE || self.has_destination || !self.has_descent
    }
}

/// The components, and each waypoint's index into them.
fn find_components(corridor: &Corridor, adjacency: &[Vec<usize>]) -> (Vec<Component>, Vec<usize>) {
    let mut components = Vec::new();
    let mut labels = vec![usize::MAX; adjacency.len()];
    let mut stack = Vec::new();
    for first in 0..adjacency.len() {
        let mut size = 0;
        stack.push(first);
        while let Some(point) = stack.pop() {
            if labels[point] == usize::MAX {
                labels[point] = components.len();
                size += 1;
                stack.extend(&adjacency[point]);
            }
        }
        components.extend((size > 0).then(|| Component { size, ..Component::default() }));
    }
    for &point in corridor.chambers.iter().chain(&corridor.portals) {
        components[labels[point]].has_destination = true;
    }
    for &[upper, lower] in &corridor.pitches {
        components[labels[upper]].has_descent |= labels[upper] != labels[lower];
    }
    (components, labels)
}

struct RampPlanner<'a> {
    corridor: &'a mut Corridor,
    sdf: &'a ShapeSdf,
    search: RampSearch<'a>,
    /// The adjacency list of the corridor's links.
    adjacency: Vec<Vec<usize>>,
    /// Whether the walker can get from the entrance to each waypoint.
    is_reachable: Vec<bool>,
}

impl RampPlanner<'_> {
    /// Marks every waypoint that is linked to `start`.
    fn mark_reachable(&mut self, start: usize) {
        let mut stack = vec![start];
        while let Some(point) = stack.pop() {
            if !std::mem::replace(&mut self.is_reachable[point], true) {
                stack.extend(&self.adjacency[point]);
            }
        }
    }

    /// Up to `max_count` waypoints in breadth-first order from `start`.
    fn collect_neighbourhood(&self, start: usize, max_count: usize) -> Vec<usize> {
        let mut points = vec![start];
        let mut cursor = 0;
        while cursor < points.len() && points.len() < max_count {
            for &next in &self.adjacency[points[cursor]] {
                if !points.contains(&next) {
                    points.push(next);
                }
            }
            cursor += 1;
        }
        points.truncate(max_count);
        points
    }

    fn find_nearest_reachable(&self, position: Vec3) -> usize {
        let points = &self.corridor.points;
        (0..points.len())
            .filter(|&other| self.is_reachable[other])
            .min_by_key(|&other| points[other].position.distance_squared(position).to_bits())
            .unwrap_or(self.corridor.entrance)
    }

    fn add_link(&mut self, [a, b]: [usize; 2]) {
        self.corridor.links.push([a, b]);
        self.adjacency[a].push(b);
        self.adjacency[b].push(a);
    }

    /// Adds a reachable waypoint that lies in no planned passage, and returns its index.
    fn add_point(&mut self, position: Vec3) -> usize {
        let extent = PassageExtent {
            half_width: self.corridor.dimensions.half_width,
            floor: position.y,
            axis: position.y,
            ceiling: position.y + self.corridor.dimensions.headroom,
        };
        self.is_reachable.push(true);
        self.adjacency.push(Vec::new());
        self.corridor.add_point(Waypoint { position, extent })
    }

    /// Adds a climb on the pitch between `a` and `b`, if there is one and no other waypoint obstructs it.
    fn try_add_climb(&mut self, a: usize, b: usize) -> bool {
        let corridor = &*self.corridor;
        let Some(&[upper, lower]) =
            corridor.pitches.iter().find(|pitch| pitch.contains(&a) && pitch.contains(&b))
        else {
            return false;
        };
        let dimensions = corridor.dimensions;
        let [head, foot] = [upper, lower].map(|point| corridor.points[point].position);
        let edge = foot.with_y(head.y)
            + (head - foot).with_y(0.0).normalize_or_zero() * CLIMB_SETBACK * dimensions.half_width;
        let heights = foot.y + dimensions.vertical_separation()..head.y + dimensions.vertical_separation();
        let is_obstructed =
            corridor.find_points_near(foot, dimensions.horizontal_separation()).any(|(other, run)| {
                let height = corridor.get_height(other);
                let is_off_slope =
                    other != upper && (height - head.y).abs() > dimensions.max_unlinked_rise(run);
                (is_off_slope || run < CLIMB_SETBACK * dimensions.half_width) && heights.contains(&height)
            });
        if is_obstructed
            || corridor.horizontal_distance(upper, foot) > MAX_CLIMB_RUN
            || !can_add_point(corridor, edge, FLOOR_RADIUS_FACTOR * dimensions.half_width)
        {
            return false;
        }
        let edge_point = self.add_point(edge);
        self.add_link([upper, edge_point]);
        self.corridor
            .climbs
            .push(Climb { foot, head: edge.move_towards(head, CLIMB_HEAD_INSET * dimensions.half_width) });
        true
    }

    /// Adds a ramp from near `start` to any reachable waypoint, aiming at those near `target`.
    fn try_add_ramp(&mut self, start: usize, target: usize, limits: SearchLimits) -> bool {
        let [starts, targets] =
            [start, target].map(|point| self.collect_neighbourhood(point, limits.end_count));
        let positions: Vec<Vec3> = starts.iter().map(|&point| self.corridor.points[point].position).collect();
        let Some(path) =
            self.search.find_path(self.corridor, &self.is_reachable, &positions, &targets, limits)
        else {
            return false;
        };
        self.add_path(starts[path.start], path);
        true
    }

    /// Adds a ramp to the floor on each side of a chamber, since its passage may cross it in a canyon.
    fn connect_chamber_floor(&mut self, index: usize, chamber: &Chamber) {
        let centre = self.corridor.chambers[index];
        if !self.is_reachable[centre] {
            return;
        }
        let limits = SearchLimits::QUICK;
        let targets = self.collect_neighbourhood(centre, limits.end_count);
        let eroded_lobes = &chamber.lobes[..chamber.lobes.len() - chamber.fixed_lobes().len()];
        let lobes_per_side = eroded_lobes.len().div_ceil(2).max(1);
        for lobes in eroded_lobes.chunks(lobes_per_side).rev() {
            for lobe in lobes {
                let on_axis = lobe.ends[0].lerp(lobe.ends[1], LOBE_DESTINATION_FRACTION);
                let floor = on_axis.with_y(find_floor_height(self.sdf, on_axis) - EROSION_ALLOWANCE);
                if (on_axis.y - floor.y - lobe.sections[0].depth()).abs() < LOBE_FLOOR_TOLERANCE
                    && can_add_point(self.corridor, floor, self.corridor.dimensions.floor_radius())
                    && let Some(path) =
                        self.search.find_path(self.corridor, &self.is_reachable, &[floor], &targets, limits)
                {
                    let destination = self.add_point(floor);
                    self.corridor.chambers[index] = destination;
                    self.add_path(destination, path);
                    break;
                }
            }
        }
    }

    /// Adds a ramp to a ledge at the planned height of a chamber's floor, for a chamber whose floor is a shaft.
    fn connect_chamber_ledge(&mut self, index: usize, chamber: &Chamber) {
        let ledges = LEDGE_FRACTIONS.into_iter().flat_map(|fraction| {
            chamber.lobes.iter().map(move |lobe| {
                lobe.ends[0].lerp(lobe.ends[1], fraction)
                    - Vec3::Y * (lobe.sections[0].depth() + EROSION_ALLOWANCE)
            })
        });
        let mut ledges: Vec<Vec3> = ledges
            .filter(|&ledge| can_add_point(self.corridor, ledge, self.corridor.dimensions.floor_radius()))
            .collect();
        // Those with the most rock below them.
        ledges.sort_by_cached_key(|&ledge| (-self.sdf.distance(ledge)).max(0.0).to_bits());
        ledges.truncate(SearchLimits::QUICK.end_count);
        let Some(&first) = ledges.first() else { return };
        let target = self.find_nearest_reachable(first);
        let path = [SearchLimits::WIDE, SearchLimits::EXHAUSTIVE].into_iter().find_map(|limits| {
            let targets = self.collect_neighbourhood(target, limits.end_count);
            self.search.find_path(self.corridor, &self.is_reachable, &ledges, &targets, limits)
        });
        if let Some(path) = path {
            let destination = self.add_point(ledges[path.start]);
            self.corridor.chambers[index] = destination;
            self.add_path(destination, path);
        }
    }

    fn add_path(&mut self, start: usize, path: RampPath) {
        let mut ramp = vec![start];
        ramp.extend(path.positions.into_iter().map(|position| self.add_point(position)));
        ramp.push(path.end);
        for &link in ramp.array_windows() {
            self.add_link(link);
        }
        self.corridor.ramps.push(ramp);
    }
}
