//! Chooses the routes of a cave: the trunk, a fossil level, tributaries, loops and chamber sites.

use glam::{IVec3, Vec3};

use super::{
    builder::{RouteBuilder, RouteSet},
    lattice::{JointLattice, LatticeNode, SEARCH_LIMIT},
    pin_routes::{self, PinComponent},
    pins::ResolvedPins,
};
use crate::{
    Recipe, Result,
    plan::{
        styles::{FORBIDDEN, StepCosts, StyleParameters},
        types::{PassageRole, WaterTableSurface},
    },
    recipe::{Genesis, Style},
};

/// A small footprint is replaced by `SMALL_AREA_SCALE` times its geometric mean with `SMALL_AREA`, in m².
const SMALL_AREA: f32 = 2000.0;
const SMALL_AREA_SCALE: f32 = 0.7;
/// The box counts as full after this many consecutive failures to add a tributary.
const MAX_CONSECUTIVE_FAILURES: usize = 40;

/// The distance between the waypoints of a trunk, in metres.
const WAYPOINT_SPACING: f32 = 19.0;
/// The maximum lateral offset of a waypoint: in metres, and as a normalised coordinate.
const WAYPOINT_AMPLITUDE: f32 = 0.8 * WAYPOINT_SPACING;
const MAX_NORMALISED_AMPLITUDE: f32 = 0.9;
/// The minimum lateral offset, as a fraction of the maximum.
const MIN_WAYPOINT_OFFSET: f32 = 0.15;
/// The concavity of a stream's long profile, which is steepest at its head.
const PROFILE_CONCAVITY: f32 = 0.4;
const VERTICAL_PROFILE_CONCAVITY: f32 = 1.0;
/// The minimum length of a step that bypasses the lattice, in metres.
const MIN_DIRECT_LENGTH: f32 = 2.0;

/// The maximum depth of the shaft below a fossil level, in horizons.
const MAX_FOSSIL_SHAFT_HORIZONS: i32 = 3;
/// The upstream end of a fossil level, and its rise above the shaft, in normalised coordinates.
const FOSSIL_START: f32 = -0.85;
const FOSSIL_RISE: f32 = 0.35;
const FOSSIL_RAMP_COST: f32 = 3.0;

/// Chambers are added at this multiple of the rate of passages, so that they spread over the whole cave.
const CHAMBER_RATE: f32 = 1.4;
const CHAMBER_CANDIDATES: usize = 24;
/// The range of the radius of later chambers, relative to the first.
const MIN_MINOR_CHAMBER_SCALE: f32 = 0.42;
const MAX_MINOR_CHAMBER_SCALE: f32 = 0.65;
/// The limits of a chamber's radius: in metres, and relative to the smaller horizontal half-extent.
const MIN_CHAMBER_RADIUS: f32 = 1.5;
const MAX_CHAMBER_EXTENT_FRACTION: f32 = 0.62;
/// The clearance that a site needs, and beyond which all sites are equal, in radii.
const MIN_CHAMBER_CLEARANCE: f32 = 0.6;
const MAX_CHAMBER_CLEARANCE: f32 = 1.3;
/// The distance that a chamber may extend into the margin of the box, in metres.
const CHAMBER_OVERHANG: f32 = 2.0;
/// The minimum rock between two chambers, in metres.
const CHAMBER_SEPARATION: f32 = 3.0;

/// The number of candidate sinks for a tributary, and their minimum distance from the cave in metres.
const SINK_CANDIDATES: usize = 3;
const MIN_SINK_DISTANCE: f32 = 7.0;
const MAZE_SINK_CANDIDATES: usize = 6;
const MIN_MAZE_SINK_DISTANCE: f32 = 3.0;
const PREFERRED_MAZE_SINK_DISTANCE: f32 = 9.0;
/// The fall of the sinks towards the spring, in normalised coordinates.
const SINK_SLOPE: f32 = 0.15;
/// A tributary joins within this height of its outlet: metres, plus a fraction of its total fall.
const JUNCTION_HEIGHT_TOLERANCE: f32 = 2.5;
const JUNCTION_FALL_FRACTION: f32 = 0.4;

/// The initial value of the accumulator that schedules loops.
const INITIAL_LOOP_CREDIT: f32 = 0.6;
const LOOP_ATTEMPTS: usize = 12;
/// The ends of a loop are more than this many edges apart in the graph.
const LOOP_EXCLUSION_HOPS: usize = 6;
const MAZE_LOOP_EXCLUSION_HOPS: usize = 3;
/// The maximum straight distance between the ends of a loop, in metres.
const MAX_LOOP_SPAN: f32 = 24.0;
const MAX_LOOP_NODES: usize = 9;
const LOOP_RAMP_COST: f32 = 1.7;

/// The total passage length that `recipe` requests, in metres.
pub(super) fn compute_target_length(recipe: &Recipe) -> f32 {
    let footprint = recipe.size[0] * recipe.size[2];
    let area = footprint.max((footprint * SMALL_AREA).sqrt() * SMALL_AREA_SCALE);
    StyleParameters::new(recipe.style).length_per_area * recipe.layout.density * area
}

pub(super) fn generate_routes(
    recipe: &Recipe,
    lattice: &mut JointLattice<'_>,
    pins: &ResolvedPins,
    attempt: u32,
) -> Result<RouteSet> {
    let (components, pin_nodes) = pin_routes::attach_pins(pins, lattice);
    let mut builder = RouteBuilder::new(recipe, lattice, pins, pin_nodes, attempt);
    builder.add_trunk(&components);
    builder.connect_pins(components)?;
    if recipe.style == Style::Mixed {
        builder.add_fossil_level();
    }
    builder.grow_to_length(compute_target_length(recipe));
    Ok(builder.route_set)
}

impl RouteBuilder<'_, '_> {
    fn is_maze(&self) -> bool {
        self.recipe.style == Style::Labyrinth
    }

    fn add_trunk(&mut self, components: &[PinComponent]) {
        let side = self.random.sample_sign();
        let mut waypoints = self.generate_waypoints(
            [-1.0, 1.0],
            [self.style.entrance_height, self.style.spring_height],
            side,
        );
        if self.is_maze() {
            for node in &mut waypoints {
                *node = self.snap_to_maze_horizon(*node);
            }
        }
        if !components.is_empty() {
            waypoints = self.insert_pin_waypoints(components, waypoints);
        }
        let spring = match self.pins.spring {
            Some(portal) => self.pins.positions[portal.station],
            None => self.lattice.position(waypoints[waypoints.len() - 1]),
        };
        self.lattice.water_table.spring = spring + Vec3::Y * WaterTableSurface::SPRING_DEPTH;
        let mut costs = self.step_costs();
        if self.recipe.style == Style::Mixed {
            costs.shaft = FORBIDDEN;
        }
        let nodes = self.route_through_waypoints(&waypoints, &costs);
        self.add_route(nodes, PassageRole::Trunk);
    }

    /// Adds an older, higher trunk that ends in a shaft down to the active one, if there is space above it.
    fn add_fossil_level(&mut self) {
        let trunk = &self.route_set.routes[0].nodes;
        let lower_trunk = &trunk[trunk.len() * 2 / 5..trunk.len() * 9 / 10];
        let up = if self.recipe.genesis == Genesis::Hypogene { IVec3::NEG_Y } else { IVec3::Y };
        let candidates = lower_trunk.iter().map(|&foot| (foot, self.count_free_horizons(foot, up)));
        let Some((foot, depth @ 1..)) = candidates.max_by_key(|&(_, depth)| depth) else { return };
        let shaft: Vec<LatticeNode> = (0..=depth).map(|level| foot + up * level).collect();
        self.lattice.occupy_nodes(&shaft);

        let head = foot + up * depth;
        let normalised_head = self.lattice.position(head) / self.lattice.half_extent;
        let along = normalised_head.dot(self.lattice.geology.drainage);
        let height = normalised_head.y * up.y as f32;
        let side = self.random.sample_sign();
        let mut waypoints =
            self.generate_waypoints([along, FOSSIL_START], [height, (height + FOSSIL_RISE).min(1.0)], side);
        waypoints[0] = head;
        let costs = StepCosts {
            shaft: FORBIDDEN,
            uphill: 1.0,
            water_table: 0.0,
            ramp: FOSSIL_RAMP_COST,
            ..self.step_costs()
        };
        let upstream_path = self.route_through_waypoints(&waypoints, &costs);
        self.add_route(
            upstream_path.iter().rev().chain(shaft.iter().rev().skip(1)).copied().collect(),
            PassageRole::Fossil,
        );
    }

    /// The number of consecutive free, in-bounds nodes from `foot` in direction `up`.
    fn count_free_horizons(&self, foot: LatticeNode, up: IVec3) -> i32 {
        (1..=MAX_FOSSIL_SHAFT_HORIZONS)
            .map(|level| foot + up * level)
            .take_while(|&node| {
                !self.lattice.occupied.contains(&node)
                    && self.lattice.find_nearest_node(self.lattice.position(node)) == node
            })
            .count() as i32
    }

    /// Waypoints on alternating sides of the drainage axis, starting on `side`. The ranges are in normalised coordinates.
    fn generate_waypoints(
        &mut self,
        [start, end]: [f32; 2],
        [start_height, end_height]: [f32; 2],
        side: f32,
    ) -> Vec<LatticeNode> {
        let length = (self.to_position(end, 0.0, 0.0) - self.to_position(start, 0.0, 0.0)).length();
        let segment_count = (length / WAYPOINT_SPACING).round().max(2.0);
        let amplitude =
            (WAYPOINT_AMPLITUDE / self.to_position(0.0, 1.0, 0.0).length()).min(MAX_NORMALISED_AMPLITUDE);
        let concavity =
            if self.recipe.style == Style::Vertical { VERTICAL_PROFILE_CONCAVITY } else { PROFILE_CONCAVITY };
        (0..=segment_count as usize)
            .map(|index| {
                let fraction = index as f32 / segment_count;
                let sign = if index.is_multiple_of(2) { side } else { -side };
                let across = sign * self.random.sample_range(MIN_WAYPOINT_OFFSET, 1.0) * amplitude;
                let along = start + (end - start) * fraction;
                let height = end_height
                    + (start_height - end_height) * (1.0 - fraction) * (1.0 - concavity * fraction);
                self.lattice.find_nearest_node(self.to_position(along, across, height))
            })
            .collect()
    }

    /// Finds and occupies a path through `waypoints`, skipping any that cannot be reached.
    fn route_through_waypoints(&mut self, waypoints: &[LatticeNode], costs: &StepCosts) -> Vec<LatticeNode> {
        let mut nodes = vec![waypoints[0]];
        self.lattice.occupy_nodes(&nodes);
        for &goal in &waypoints[1..] {
            let start = nodes[nodes.len() - 1];
            let [from, to] = [start, goal].map(|node| self.lattice.position(node));
            let is_unlinked_pin =
                self.lattice.pinned.contains_key(&goal) && !self.adjacency.contains_key(&goal);
            let is_available =
                !self.lattice.occupied.contains(&goal) || is_unlinked_pin && !nodes.contains(&goal);
            if !is_available {
                continue;
            }
            let path =
                self.lattice.find_path(start, to, costs, SEARCH_LIMIT, |node| node == goal).or_else(|| {
                    // A box narrower than the joint spacing has no path through the lattice.
                    let is_clear = from.distance(to) > MIN_DIRECT_LENGTH
                        && self.lattice.keep_out.is_segment_clear([from, to]);
                    is_clear.then(|| vec![start, goal])
                });
            if let Some(path) = path {
                self.lattice.occupy_nodes(&path);
                nodes.extend(&path[1..]);
            }
        }
        nodes
    }

    /// A maze stays on the horizon through the centre of the box, wherever that horizon is inside the box.
    fn snap_to_maze_horizon(&self, node: LatticeNode) -> LatticeNode {
        self.lattice.find_nearest_node(self.lattice.position(node.with_y(0)))
    }

    /// Adds tributaries, loops and chambers until the graph is `target_length` metres long or the box is full.
    fn grow_to_length(&mut self, target_length: f32) {
        let chamber_count = (self.style.chambers_per_100_m * target_length / 100.0).ceil() as usize;
        let loops_per_tributary = self.style.loops_per_tributary * self.recipe.layout.loops;
        let mut loop_credit = if loops_per_tributary > 0.0 { INITIAL_LOOP_CREDIT } else { 0.0 };
        let mut failure_count = 0;
        while self.length < target_length && failure_count < MAX_CONSECUTIVE_FAILURES {
            let chamber_progress = (CHAMBER_RATE * self.length / target_length).min(1.0);
            if (self.route_set.chambers.len() as f32) < chamber_count as f32 * chamber_progress {
                self.try_add_chamber();
            }
            if loop_credit >= 1.0
                && let Some(nodes) = (0..LOOP_ATTEMPTS).find_map(|_| self.find_loop())
            {
                self.add_route(nodes, PassageRole::Loop);
                loop_credit -= 1.0;
            } else if let Some(nodes) = self.find_tributary() {
                self.add_route(nodes, PassageRole::Tributary);
                failure_count = 0;
                loop_credit += loops_per_tributary;
            } else {
                failure_count += 1;
            }
        }
        if chamber_count > 0 && self.route_set.chambers.is_empty() {
            self.try_add_chamber();
        }
    }

    /// Adds a chamber at the best of several random nodes, if it has enough clearance.
    fn try_add_chamber(&mut self) {
        let scale = if self.route_set.chambers.is_empty() {
            1.0
        } else {
            self.random.sample_range(MIN_MINOR_CHAMBER_SCALE, MAX_MINOR_CHAMBER_SCALE)
        };
        let half_extent = self.lattice.half_extent;
        let max_radius = (self.style.chamber_radius * self.recipe.layout.chamber_size)
            .min(MAX_CHAMBER_EXTENT_FRACTION * half_extent.x.min(half_extent.z));
        let radius = scale * max_radius;
        let best = (0..CHAMBER_CANDIDATES)
            .map(|_| {
                let (node, position) = self.nodes[self.random.sample_index(self.nodes.len())];
                (node, self.compute_chamber_clearance(position, radius))
            })
            .max_by(|(_, a), (_, b)| a.total_cmp(b));
        if let Some((node, clearance)) = best
            && radius > MIN_CHAMBER_RADIUS
            && clearance > MIN_CHAMBER_CLEARANCE * radius
        {
            self.route_set.chambers.push((node, radius));
        }
    }

    /// The space for a chamber of `radius` at `centre`, in metres.
    fn compute_chamber_clearance(&self, centre: Vec3, radius: f32) -> f32 {
        // These offsets put each limit at the same threshold: the top at the centre, other obstacles at one radius.
        let top_offset = MIN_CHAMBER_CLEARANCE * radius;
        let obstacle_offset = 0.4 * radius;
        let to_sides = self.lattice.half_extent - centre.abs();
        (to_sides.x.min(to_sides.z) + CHAMBER_OVERHANG)
            .min(self.lattice.half_extent.y - centre.y + top_offset)
            .min(self.distance_to_chambers(centre) - obstacle_offset - CHAMBER_SEPARATION)
            .min(self.distance_to_pins(centre) - obstacle_offset)
            .min(MAX_CHAMBER_CLEARANCE * radius)
    }

    /// The signed distance from `position` to the nearest chamber wall, in metres.
    fn distance_to_chambers(&self, position: Vec3) -> f32 {
        self.route_set
            .chambers
            .iter()
            .map(|&(node, radius)| self.lattice.position(node).distance(position) - radius)
            .fold(f32::MAX, f32::min)
    }

    /// Picks the start of a tributary by best-candidate sampling.
    fn choose_sink(&mut self) -> Option<LatticeNode> {
        let is_maze = self.is_maze();
        let [min_height, max_height] = self.style.sink_heights;
        let mut best: Option<(f32, LatticeNode)> = None;
        for _ in 0..if is_maze { MAZE_SINK_CANDIDATES } else { SINK_CANDIDATES } {
            let along = self.random.sample_symmetric(1.0);
            let across = self.random.sample_symmetric(1.0);
            let height = self.random.sample_range(min_height, max_height) - SINK_SLOPE * along;
            let node = self.lattice.find_nearest_node(self.to_position(along, across, height));
            let node = if is_maze { self.snap_to_maze_horizon(node) } else { node };
            let position = self.lattice.position(node);
            let distance =
                self.find_outlet(position).distance(position).min(self.distance_to_chambers(position));
            // A maze grows at its edge; a branchwork grows into the emptiest rock.
            let min_distance = if is_maze { MIN_MAZE_SINK_DISTANCE } else { MIN_SINK_DISTANCE };
            let score = if is_maze { -(distance - PREFERRED_MAZE_SINK_DISTANCE).abs() } else { distance };
            if distance > min_distance
                && !self.lattice.occupied.contains(&node)
                && best.is_none_or(|(best_score, _)| score > best_score)
            {
                best = Some((score, node));
            }
        }
        best.map(|(_, node)| node)
    }

    /// A path from a new sink that joins a passage from the side, after most of its fall.
    fn find_tributary(&mut self) -> Option<Vec<LatticeNode>> {
        let sink = self.choose_sink()?;
        let source = self.lattice.position(sink);
        let outlet = self.find_outlet(source);
        let tolerance = JUNCTION_HEIGHT_TOLERANCE + JUNCTION_FALL_FRACTION * (source.y - outlet.y).abs();
        self.lattice.find_path(sink, outlet, &self.step_costs(), SEARCH_LIMIT, |node| {
            (2..=3).contains(&self.get_degree(node))
                && (self.lattice.position(node).y - outlet.y).abs() < tolerance
        })
    }

    /// A path from a random node to one that is near in space but far in the graph.
    fn find_loop(&mut self) -> Option<Vec<LatticeNode>> {
        let (start, from) = self.nodes[self.random.sample_index(self.nodes.len())];
        let excluded = self.collect_nodes_within(
            start,
            if self.is_maze() { MAZE_LOOP_EXCLUSION_HOPS } else { LOOP_EXCLUSION_HOPS },
        );
        let is_goal = |node: LatticeNode| self.can_end_loop(node) && !excluded.contains(&node);
        let &(_, target) = self
            .nodes
            .iter()
            .filter(|&&(node, _)| is_goal(node))
            .min_by_key(|(_, position)| position.distance_squared(from).to_bits())?;
        if !self.can_end_loop(start)
            || target.distance(from) > MAX_LOOP_SPAN
            || self.distance_to_chambers(from.midpoint(target)) < 0.0
        {
            return None;
        }
        // Loops are phreatic, so uphill steps cost no extra.
        let costs = StepCosts {
            uphill: 1.0,
            ramp: if self.is_maze() { FORBIDDEN } else { LOOP_RAMP_COST },
            shaft: FORBIDDEN,
            ..self.step_costs()
        };
        self.lattice
            .find_path(start, target, &costs, SEARCH_LIMIT, is_goal)
            .filter(|path| path.len() <= MAX_LOOP_NODES)
    }

    fn can_end_loop(&self, node: LatticeNode) -> bool {
        let degree = self.get_degree(node);
        degree == 2 || self.is_maze() && degree == 3
    }

    fn get_degree(&self, node: LatticeNode) -> usize {
        self.adjacency.get(&node).map_or(0, Vec::len)
    }

    /// The nodes at most `hop_count` edges from `start`.
    fn collect_nodes_within(&self, start: LatticeNode, hop_count: usize) -> Vec<LatticeNode> {
        let mut nodes = vec![start];
        for _ in 0..hop_count {
            for index in 0..nodes.len() {
                for &neighbour in &self.adjacency[&nodes[index]] {
                    if !nodes.contains(&neighbour) {
                        nodes.push(neighbour);
                    }
                }
            }
        }
        nodes
    }
}
