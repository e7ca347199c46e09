//! The lattice of possible flow paths, and weighted A* over it.
//!
//! A node is the intersection of a horizon with one joint from each of the two main sets, so a route lies on the
//! same fractures and contacts that the walls later show.

use glam::{IVec3, Mat3, Vec3};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    Recipe,
    math::{
        MinHeap, iterate_lattice,
        random::{derive_stream_seed, hash_to_unit},
        streams,
    },
    plan::{
        geology::Geology,
        keep_out::{KeepOut, ROUTE_CLEARANCE},
        styles::StepCosts,
        types::{BOX_MARGIN, WaterTableSurface},
    },
};

/// x and z index the joints of the two main sets; y indexes the horizons.
pub(super) type LatticeNode = IVec3;

/// The node limit of a search whose caller can try another start.
pub(super) const SEARCH_LIMIT: usize = 4000;
/// The node limit of a search from a pin, which has no alternative.
pub(super) const PIN_SEARCH_LIMIT: usize = 200_000;

/// Joints are skipped to keep nodes at least this far apart, in metres.
const MIN_NODE_SPACING: f32 = 4.2;
/// The minimum distance from the midpoint of a step to a keep-out box, in metres.
const MIDPOINT_CLEARANCE: f32 = ROUTE_CLEARANCE - 1.0;
/// The search for a nearby node samples this many nodes in each direction, at this many doubling strides.
const NEIGHBOURHOOD_RADIUS: i32 = 4;
const NEIGHBOURHOOD_SCALES: i32 = 7;
/// Weighted A* heuristic, in cost per remaining metre. Inadmissible: fewer expansions, longer paths.
const HEURISTIC_WEIGHT: f32 = 1.3;

/// The resistance of a closed joint, and its reduction at full aperture.
const JOINT_RESISTANCE: f32 = 1.4;
const APERTURE_REDUCTION: f32 = 0.8;
/// The resistance of a strong contact, and its reduction at full weakness.
const CONTACT_RESISTANCE: f32 = 1.6;
const WEAKNESS_REDUCTION: f32 = 0.7;
/// A joint intersection is open or closed in runs of this many horizons, which divides a descent into pitches.
const HORIZONS_PER_PITCH: i32 = 3;
const OPEN_PITCH_PROBABILITY: f32 = 0.45;
const CLOSED_PITCH_RESISTANCE: f32 = 8.0;
/// Each edge has a random cost multiplier with this minimum and range.
const MIN_HETEROGENEITY: f32 = 0.55;
const HETEROGENEITY_RANGE: f32 = 1.3;
/// The distance from the water table beyond which its cost is constant, in metres.
const MAX_WATER_TABLE_DISTANCE: f32 = 12.0;
/// A step that rises by more than this is uphill, in metres.
const MIN_UPHILL_RISE: f32 = 1.0;

/// A node within these horizontal and vertical distances of a seam's passage, in metres, has this factor on its cost.
const SEAM_CLEARANCE: [f32; 2] = [3.2, 4.5];
const SEAM_COST: f32 = 12.0;

/// The resistances of the fractures that meet at a node.
#[derive(Clone, Copy)]
struct NodeResistances {
    joints: [f32; 2],
    contact: f32,
}

pub(super) struct JointLattice<'a> {
    pub geology: &'a Geology,
    /// Half the size of the part of the box that stations stay in.
    pub half_extent: Vec3,
    pub water_table: WaterTableSurface,
    /// The nodes that a route passes through.
    pub occupied: FxHashSet<LatticeNode>,
    near_occupied: FxHashSet<LatticeNode>,
    near_seams: FxHashSet<LatticeNode>,
    /// The positions of the nodes that were moved onto pins.
    pub pinned: FxHashMap<LatticeNode, Vec3>,
    pub keep_out: &'a KeepOut,
    /// Converts the offsets of three planes to their intersection.
    planes_to_position: Mat3,
    joints_per_node: i32,
    seed: u32,
}

impl<'a> JointLattice<'a> {
    pub fn new(recipe: &Recipe, geology: &'a Geology, keep_out: &'a KeepOut) -> Self {
        let [first, second, ..] = &geology.joint_sets;
        Self {
            geology,
            half_extent: Vec3::from(recipe.size) / 2.0 - BOX_MARGIN,
            water_table: WaterTableSurface { spring: Vec3::ZERO, gradient: recipe.hydrology.gradient },
            occupied: FxHashSet::default(),
            near_occupied: FxHashSet::default(),
            near_seams: FxHashSet::default(),
            pinned: FxHashMap::default(),
            keep_out,
            planes_to_position: Mat3::from_cols(first.normal, geology.bed_normal, second.normal)
                .transpose()
                .inverse(),
            joints_per_node: (MIN_NODE_SPACING / first.spacing).ceil() as i32,
            seed: derive_stream_seed(recipe.seed, streams::LATTICE),
        }
    }

    /// The position of `node`, clamped to `half_extent`.
    pub fn position(&self, node: LatticeNode) -> Vec3 {
        self.unclamped_position(node).clamp(-self.half_extent, self.half_extent)
    }

    fn unclamped_position(&self, node: LatticeNode) -> Vec3 {
        let pinned_position = self.pinned.get(&node).copied();
        pinned_position.unwrap_or_else(|| self.planes_to_position * self.get_plane_offsets(node))
    }

    /// The offsets of the three planes that meet at `node`. Each depends on one coordinate.
    fn get_plane_offsets(&self, node: LatticeNode) -> Vec3 {
        let [first, second, ..] = &self.geology.joint_sets;
        Vec3::new(
            first.offset(node.x * self.joints_per_node),
            self.geology.get_horizon(node.y).offset,
            second.offset(node.z * self.joints_per_node),
        )
    }

    fn is_in_bounds(&self, position: Vec3) -> bool {
        position.abs().cmple(self.half_extent).all()
            && self.keep_out.route_distance(position) > ROUTE_CLEARANCE
    }

    /// The unpinned node nearest to `position` that is clear of the keep-out boxes and, if possible, inside the box.
    pub fn find_nearest_node(&self, position: Vec3) -> LatticeNode {
        let adjacent = self.find_adjacent_node(position);
        if self.keep_out.route_distance(self.position(adjacent)) > ROUTE_CLEARANCE
            && !self.pinned.contains_key(&adjacent)
        {
            return adjacent;
        }
        self.search_neighbourhood(adjacent, position, |node| {
            self.is_in_bounds(self.unclamped_position(node)) && !self.pinned.contains_key(&node)
        })
        .unwrap_or(adjacent)
    }

    /// Moves a free node to `position` and occupies it. Unless `is_required`, only the adjacent node is considered.
    pub fn pin_node(&mut self, position: Vec3, is_required: bool) -> Option<LatticeNode> {
        let mut node = self.find_adjacent_node(position);
        if self.occupied.contains(&node) {
            if !is_required {
                return None;
            }
            node = self.search_neighbourhood(node, position, |node| !self.occupied.contains(&node))?;
        }
        self.pinned.insert(node, position);
        self.occupy_nodes(&[node]);
        Some(node)
    }

    /// An approximately nearest node to `position` that satisfies `predicate`, sampled around `centre` at growing strides.
    fn search_neighbourhood(
        &self,
        centre: LatticeNode,
        position: Vec3,
        predicate: impl Fn(LatticeNode) -> bool,
    ) -> Option<LatticeNode> {
        (0..NEIGHBOURHOOD_SCALES).find_map(|scale| {
            let stride = IVec3::new(1 << scale, 1 << (scale / 2), 1 << scale);
            iterate_lattice(IVec3::splat(-NEIGHBOURHOOD_RADIUS), IVec3::splat(NEIGHBOURHOOD_RADIUS))
                .map(|offset| centre + offset * stride)
                .filter(|&node| predicate(node))
                .min_by_key(|&node| self.unclamped_position(node).distance_squared(position).to_bits())
        })
    }

    /// The nearest of the 27 nodes around `position`, preferring those that are in bounds.
    fn find_adjacent_node(&self, position: Vec3) -> LatticeNode {
        let [first, second, ..] = &self.geology.joint_sets;
        let cell = LatticeNode::new(
            first.index_at(position).div_euclid(self.joints_per_node),
            (position.dot(self.geology.bed_normal) / self.geology.horizon_spacing()).floor() as i32,
            second.index_at(position).div_euclid(self.joints_per_node),
        );
        iterate_lattice(cell - 1, cell + 1)
            .min_by_key(|&node| {
                let candidate = self.unclamped_position(node);
                (!self.is_in_bounds(candidate), candidate.distance_squared(position).to_bits())
            })
            .unwrap_or(cell)
    }

    /// Makes routes avoid the point `position` of a seam's passage, whose floor cannot be regraded around them.
    pub fn avoid_seam(&mut self, position: Vec3) {
        let centre = self.find_adjacent_node(position);
        for node in iterate_lattice(centre - 1, centre + 1) {
            let offset = self.unclamped_position(node) - position;
            if offset.with_y(0.0).length() < SEAM_CLEARANCE[0] && offset.y.abs() < SEAM_CLEARANCE[1] {
                self.near_seams.insert(node);
            }
        }
    }

    pub fn occupy_nodes(&mut self, nodes: &[LatticeNode]) {
        for &node in nodes {
            self.occupied.insert(node);
            let in_horizon = iterate_lattice(node - IVec3::new(1, 0, 1), node + IVec3::new(1, 0, 1));
            self.near_occupied.extend(in_horizon.chain([node + IVec3::Y, node - IVec3::Y]));
        }
    }

    /// A low-cost path from `start` through free nodes to a node that satisfies `is_goal`.
    ///
    /// The heuristic aims at `target`. The search fails once it has seen more than `node_limit` nodes.
    pub fn find_path(
        &self,
        start: LatticeNode,
        target: Vec3,
        costs: &StepCosts,
        node_limit: usize,
        is_goal: impl Fn(LatticeNode) -> bool,
    ) -> Option<Vec<LatticeNode>> {
        struct Visit {
            cost: f32,
            parent: Option<LatticeNode>,
        }

        // The 18-connected neighbourhood.
        let steps: Vec<IVec3> = iterate_lattice(IVec3::NEG_ONE, IVec3::ONE)
            .filter(|step| (1..=2).contains(&step.length_squared()))
            .collect();
        let mut visits = FxHashMap::from_iter([(start, Visit { cost: 0.0, parent: None })]);
        // Entries are (estimate, node, cost). Non-negative floats sort like their bits.
        let mut open = MinHeap::from_iter([(0u32, start.to_array(), 0u32)]);
        while let Some((_, node, cost_bits)) = open.pop() {
            let node = LatticeNode::from(node);
            let cost = f32::from_bits(cost_bits);
            if cost > visits[&node].cost {
                continue;
            }
            if node != start && is_goal(node) {
                let mut path: Vec<LatticeNode> =
                    std::iter::successors(Some(node), |node| visits[node].parent).collect();
                path.reverse();
                return Some(path);
            }
            if visits.len() > node_limit {
                break;
            }
            let from = self.position(node);
            let plane_offsets = [-1, 0, 1].map(|offset| self.get_plane_offsets(node + offset));
            let resistances = self.get_resistances(node);
            for &step in &steps {
                let next = node + step;
                let best_cost = visits.get(&next).map_or(f32::INFINITY, |visit| visit.cost);
                if best_cost <= cost {
                    continue;
                }
                let pinned_position = self.pinned.get(&next).copied();
                let to = pinned_position.unwrap_or_else(|| {
                    let index = (step + 1).as_usizevec3();
                    self.planes_to_position
                        * Vec3::new(
                            plane_offsets[index.x].x,
                            plane_offsets[index.y].y,
                            plane_offsets[index.z].z,
                        )
                });
                if !(self.is_in_bounds(to) || pinned_position.is_some())
                    || self.keep_out.route_distance(from.midpoint(to)) < MIDPOINT_CLEARANCE
                    || (self.occupied.contains(&next) && !is_goal(next))
                    || self.crosses_route(node, step)
                {
                    continue;
                }
                let next_cost = cost
                    + from.distance(to)
                        * self.compute_cost_per_metre(node, resistances, step, [from, to], costs);
                if next_cost < best_cost {
                    visits.insert(next, Visit { cost: next_cost, parent: Some(node) });
                    let remaining = to - target;
                    let estimate = next_cost
                        + HEURISTIC_WEIGHT * remaining.with_y(remaining.y * costs.shaft.min(1.0)).length();
                    open.push((estimate.to_bits(), next.to_array(), next_cost.to_bits()));
                }
            }
        }
        None
    }

    /// Whether `step` is a diagonal that passes between two occupied nodes, and so through their passage.
    fn crosses_route(&self, node: LatticeNode, step: IVec3) -> bool {
        let axis_step = if step.x == 0 { step.with_y(0) } else { IVec3::X * step.x };
        step.length_squared() == 2
            && self.occupied.contains(&(node + axis_step))
            && self.occupied.contains(&(node + step - axis_step))
    }

    fn compute_cost_per_metre(
        &self,
        node: LatticeNode,
        resistances: NodeResistances,
        step: IVec3,
        [from, to]: [Vec3; 2],
        costs: &StepCosts,
    ) -> f32 {
        let heterogeneity =
            MIN_HETEROGENEITY + HETEROGENEITY_RANGE * hash_to_unit(self.seed, &(node * 2 + step).to_array());
        let height = self.water_table.height_above(to);
        let water_table = 1.0 + costs.water_table * height.abs().min(MAX_WATER_TABLE_DISTANCE);
        let uphill = if height > 0.0 && to.y > from.y + MIN_UPHILL_RISE { costs.uphill } else { 1.0 };
        let crowding = if self.near_occupied.contains(&(node + step)) { costs.crowding } else { 1.0 };
        let cost = self.compute_fracture_resistance(node, resistances, step, costs)
            * heterogeneity
            * water_table
            * uphill
            * crowding;
        if self.near_seams.contains(&(node + step)) { SEAM_COST * cost } else { cost }
    }

    fn get_resistances(&self, node: LatticeNode) -> NodeResistances {
        let [first, second, ..] = &self.geology.joint_sets;
        let joints =
            [first.joint(node.x * self.joints_per_node), second.joint(node.z * self.joints_per_node)]
                .map(|joint| JOINT_RESISTANCE - APERTURE_REDUCTION * joint.aperture);
        let contact = CONTACT_RESISTANCE - WEAKNESS_REDUCTION * self.geology.get_horizon(node.y).weakness;
        NodeResistances { joints, contact }
    }

    /// The resistance of the joints and the contact that `step` follows.
    fn compute_fracture_resistance(
        &self,
        node: LatticeNode,
        NodeResistances { joints, contact }: NodeResistances,
        step: IVec3,
        costs: &StepCosts,
    ) -> f32 {
        match (step.x != 0, step.y != 0, step.z != 0) {
            (true, _, true) => costs.oblique * contact,
            (false, _, false) => {
                let pitch = (node.y.min(node.y + step.y) + node.x + node.z).div_euclid(HORIZONS_PER_PITCH);
                let is_open = hash_to_unit(self.seed, &[node.x, pitch, node.z, 0]) < OPEN_PITCH_PROBABILITY;
                costs.shaft * joints[0] * joints[1] * if is_open { 1.0 } else { CLOSED_PITCH_RESISTANCE }
            }
            (crosses_first_set, is_sloping, _) => {
                joints[usize::from(crosses_first_set)] * if is_sloping { costs.ramp } else { contact }
            }
        }
    }
}
