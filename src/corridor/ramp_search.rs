//! Hybrid A* over position and heading, for a ramp that is compatible with the rest of the corridor.
//!
//! A search has several starts and several targets, since any one of them may be enclosed by other waypoints. Near a
//! target it tries a straight line, which arrives at a height that the discrete steps would miss. A limit on the
//! expansions in each cell of a coarse grid takes it out of a local minimum before it has enumerated every state there.

use std::f32::consts::TAU;

use glam::{IVec3, Vec3, Vec3Swizzles};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    floors::{EROSION_ALLOWANCE, compute_half_extent},
    graph::Corridor,
};
use crate::{
    Plan, Recipe,
    math::{
        MinHeap,
        random::{angle_to_direction, derive_stream_seed, hash_to_unit, sample_value_noise},
        streams,
    },
    plan::{KeepOut, ShapeSdf, keep_out::ROUTE_CLEARANCE},
};

/// The horizontal distance between the waypoints of a ramp, in metres.
const STEP_LENGTH: f32 = 1.1;
/// The number of discrete headings. A ramp turns by at most one at each waypoint.
const HEADING_COUNT: i32 = 12;
/// Each attempt rotates the headings by this fraction of their spacing.
const HEADING_OFFSET_PER_ATTEMPT: f32 = 0.38;
/// The cell size of the closed set, and of the grid that limits expansions, in metres.
const STATE_CELL_SIZE: Vec3 = Vec3::new(0.8, 0.4, 0.8);
const COARSE_CELL_SIZE: Vec3 = Vec3::new(2.2, 1.2, 2.2);
/// A ramp ends at any reachable waypoint within this horizontal distance, in metres.
const GOAL_RADIUS: f32 = 1.3 * STEP_LENGTH;
/// A straight line to a target is at most this long horizontally, in metres, and turns by an angle with at least this cosine.
const MAX_DIRECT_RUN: f32 = 4.0 * STEP_LENGTH;
const MIN_DIRECT_COSINE: f32 = 0.5;

/// The cost per metre on a floor, in rock and in the air.
const FLOOR_COST: f32 = 1.0;
const TUNNEL_COST: f32 = 1.5;
const BRIDGE_COST: f32 = 5.0;
/// A waypoint within this distance of a floor is on it, in metres.
const FLOOR_TOLERANCE: f32 = 0.3;
/// A waypoint higher than this above a floor is on a bridge, in metres.
const MIN_BRIDGE_HEIGHT: f32 = 0.6;
/// Weighted A* heuristic, in cost per remaining metre. Inadmissible: fewer expansions, longer paths.
const HEURISTIC_WEIGHT: f32 = 2.6;
/// The weight of the smaller of the horizontal distance and the distance that the climb needs.
const MINOR_DISTANCE_WEIGHT: f32 = 0.1;

/// A ramp prefers a sine-generated curve, as a meandering stream does. This is the cost of each heading of deviation.
const TURN_COST: f32 = 0.3;
/// The mean wavelength of that curve in steps, and the noise on its phase in radians with its length scale in steps.
const MEANDER_WAVELENGTH: f32 = 11.0;
const MEANDER_PHASE_NOISE: f32 = 2.2;
const MEANDER_NOISE_SCALE: f32 = 7.0;
/// The gradient of a step, as a fraction of the limit: the mean and the amplitude of a noise that is clamped to 1, and
/// its length scale in steps. Steep reaches alternate with gentle ones.
const MEAN_GRADIENT_FRACTION: f32 = 1.0;
const GRADIENT_NOISE: f32 = 0.7;
const GRADIENT_NOISE_SCALE: f32 = 3.5;

/// The height by which a ramp may exceed the slope limit against a nearby waypoint, in metres.
const RISE_TOLERANCE: f32 = 0.15;
/// A waypoint at least this high above the foot of a climb obstructs it, in metres.
const MIN_OBSTRUCTION_HEIGHT: f32 = 1.0;
/// The minimum distance from the axis of a ramp to a keep-out box, in metres.
const KEEP_OUT_CLEARANCE: f32 = ROUTE_CLEARANCE - 0.7;

/// The limits of one search.
#[derive(Clone, Copy)]
pub(super) struct SearchLimits {
    /// The number of starts, and of targets.
    pub end_count: usize,
    /// The number of expansions in one coarse cell.
    max_cell_expansions: u32,
    /// The number of expansions: a constant, and a multiple of the steps that the shortest ramp would have.
    base_expansions: usize,
    expansions_per_step: usize,
}

impl SearchLimits {
    pub const QUICK: Self =
        Self { end_count: 9, max_cell_expansions: 4, base_expansions: 120, expansions_per_step: 12 };
    pub const WIDE: Self =
        Self { end_count: 24, max_cell_expansions: 10, base_expansions: 1200, expansions_per_step: 50 };
    pub const EXHAUSTIVE: Self =
        Self { end_count: 80, max_cell_expansions: 60, base_expansions: 30_000, expansions_per_step: 300 };
}

#[derive(Clone, Copy)]
struct SearchNode {
    position: Vec3,
    heading_index: i32,
    cost: f32,
    step_count: u32,
    /// A start is its own parent.
    parent: usize,
}

pub(super) struct RampPath {
    /// An index into the search's starts.
    pub start: usize,
    /// The new waypoints, excluding the start.
    pub positions: Vec<Vec3>,
    /// The reachable waypoint at which the ramp ends.
    pub end: usize,
}

/// The inputs that all searches of one attempt share.
pub(super) struct RampSearch<'a> {
    sdf: &'a ShapeSdf,
    keep_out: &'a KeepOut,
    /// Half the size of the part of the box that ramps stay in.
    half_extent: Vec3,
    directions: [Vec3; HEADING_COUNT as usize],
    seed: u32,
}

impl<'a> RampSearch<'a> {
    pub fn new(recipe: &Recipe, plan: &'a Plan, sdf: &'a ShapeSdf, attempt: u32) -> Self {
        Self {
            sdf,
            keep_out: &plan.keep_out,
            half_extent: compute_half_extent(recipe, plan),
            directions: std::array::from_fn(|index| {
                angle_to_direction(
                    TAU * (index as f32 + HEADING_OFFSET_PER_ATTEMPT * attempt as f32) / HEADING_COUNT as f32,
                )
            }),
            seed: derive_stream_seed(recipe.seed.wrapping_add(attempt), streams::RAMPS),
        }
    }

    /// Finds a ramp from one of `starts` to any reachable waypoint. The heuristic aims at the waypoints `targets`.
    pub fn find_path(
        &self,
        corridor: &Corridor,
        is_reachable: &[bool],
        starts: &[Vec3],
        targets: &[usize],
        limits: SearchLimits,
    ) -> Option<RampPath> {
        let dimensions = &corridor.dimensions;
        let target_positions: Vec<Vec3> =
            targets.iter().map(|&point| corridor.points[point].position).collect();
        let estimate_cost = |position| {
            HEURISTIC_WEIGHT * estimate_remaining_run(position, &target_positions, dimensions.gradient)
        };
        let seed = hash_to_unit(self.seed, &starts[0].as_ivec3().to_array()).to_bits();
        let min_step_count =
            estimate_remaining_run(starts[0], &target_positions, dimensions.gradient) / STEP_LENGTH;
        let max_expansions = limits.base_expansions + limits.expansions_per_step * min_step_count as usize;

        let mut nodes: Vec<SearchNode> = (starts.iter().zip(0..))
            .map(|(&position, parent)| SearchNode {
                position,
                heading_index: 0,
                cost: 0.0,
                step_count: 0,
                parent,
            })
            .collect();
        // Priorities are the bits of non-negative floats, which sort like the floats.
        let mut open: MinHeap<(u32, u32)> =
            starts.iter().zip(0..).map(|(&start, index)| (estimate_cost(start).to_bits(), index)).collect();
        let mut closed = FxHashSet::default();
        let mut cell_expansions = FxHashMap::<IVec3, u32>::default();
        while closed.len() < max_expansions {
            let index = open.pop()?.1 as usize;
            let node = nodes[index];
            let is_start = node.step_count == 0;
            if !is_start {
                let state = ((node.position / STATE_CELL_SIZE).floor().as_ivec3(), node.heading_index / 2);
                let expansion_count =
                    cell_expansions.entry((node.position / COARSE_CELL_SIZE).floor().as_ivec3()).or_default();
                if *expansion_count >= limits.max_cell_expansions
                    || closed.contains(&state)
                    || !can_extend_path(corridor, &nodes, node.parent, node.position)
                {
                    continue;
                }
                *expansion_count += 1;
                closed.insert(state);
            }
            if let Some((last_positions, end)) =
                self.find_direct_line(corridor, is_reachable, &nodes, index, targets)
            {
                let mut path: Vec<usize> = trace_back(&nodes, index).collect();
                let start = path.pop()?;
                let positions = path.iter().rev().map(|&index| nodes[index].position).chain(last_positions);
                return Some(RampPath { start, positions: positions.collect(), end });
            }

            let (preferred_turn, gradient_fraction) = sample_meander(seed, node.step_count);
            let max_rise = gradient_fraction * dimensions.gradient * STEP_LENGTH;
            for turn in if is_start { 0..HEADING_COUNT } else { -1..2 } {
                let heading_index = (node.heading_index + turn).rem_euclid(HEADING_COUNT);
                let ahead = node.position + self.directions[heading_index as usize] * STEP_LENGTH;
                let depth = self.sdf.distance(ahead) - EROSION_ALLOWANCE;
                let turn_cost = if is_start { 0.0 } else { TURN_COST * (turn as f32 - preferred_turn).abs() };
                // The middle choice follows a floor if one is in range.
                for rise in [-max_rise, if depth.abs() < max_rise { depth } else { 0.0 }, max_rise] {
                    let position = ahead + Vec3::Y * rise;
                    if self.is_in_bounds(position, dimensions.headroom) {
                        // A gentle reach costs less, or the search would stall at it.
                        let length = STEP_LENGTH * gradient_fraction;
                        let cost = node.cost + length * get_cost_per_metre(depth - rise) + turn_cost;
                        open.push(((cost + estimate_cost(position)).to_bits(), nodes.len() as u32));
                        let step_count = node.step_count + 1;
                        nodes.push(SearchNode { position, heading_index, cost, step_count, parent: index });
                    }
                }
            }
        }
        None
    }

    /// A straight, walkable line from node `index` to a reachable waypoint: the positions between them, and that waypoint.
    fn find_direct_line(
        &self,
        corridor: &Corridor,
        is_reachable: &[bool],
        nodes: &[SearchNode],
        index: usize,
        targets: &[usize],
    ) -> Option<(Vec<Vec3>, usize)> {
        let node = &nodes[index];
        let is_walkable = |&(point, run): &(usize, f32)| {
            (corridor.get_height(point) - node.position.y).abs() <= corridor.dimensions.gradient * run
        };
        let adjacent =
            corridor.find_points_near(node.position, GOAL_RADIUS).filter(|&(point, _)| is_reachable[point]);
        let ahead = targets
            .iter()
            .map(|&point| (point, corridor.horizontal_distance(point, node.position)))
            .filter(|&(point, run)| {
                let offset = corridor.points[point].position - node.position;
                run < MAX_DIRECT_RUN
                    && (node.step_count == 0
                        || offset.dot(self.directions[node.heading_index as usize]) > MIN_DIRECT_COSINE * run)
            });
        let (end, run) = adjacent.chain(ahead).filter(is_walkable).min_by(|(_, a), (_, b)| a.total_cmp(b))?;
        let link_count = (run / GOAL_RADIUS).ceil();
        let positions = (1..link_count as usize)
            .map(|link| node.position.lerp(corridor.points[end].position, link as f32 / link_count));
        let is_clear = positions.clone().all(|position| {
            self.is_in_bounds(position, corridor.dimensions.headroom)
                && can_extend_path(corridor, nodes, index, position)
                && self.sdf.distance(position) - EROSION_ALLOWANCE > -MIN_BRIDGE_HEIGHT
        });
        is_clear.then(|| (positions.collect(), end))
    }

    /// Whether the space above `floor` is inside the box and clear of the keep-out boxes.
    fn is_in_bounds(&self, floor: Vec3, headroom: f32) -> bool {
        floor.abs().max((floor + Vec3::Y * headroom).abs()).cmple(self.half_extent).all()
            && self.keep_out.route_distance(floor + Vec3::Y * headroom / 2.0) > KEEP_OUT_CLEARANCE
    }
}

/// The preferred turn after `step_count` steps, in headings, and the fraction of the gradient limit for the next step.
fn sample_meander(seed: u32, step_count: u32) -> (f32, f32) {
    let distance = step_count as f32;
    let phase = TAU * distance / MEANDER_WAVELENGTH
        + MEANDER_PHASE_NOISE * sample_value_noise(seed, distance / MEANDER_NOISE_SCALE);
    let gradient_noise = sample_value_noise(seed ^ 1, distance / GRADIENT_NOISE_SCALE);
    (libm::sinf(phase), (MEAN_GRADIENT_FRACTION + GRADIENT_NOISE * gradient_noise).min(1.0))
}

/// Whether a waypoint at `position` would be compatible with all others, obstruct no climb, and cover no station
/// within `floor_radius` metres.
pub(super) fn can_add_point(corridor: &Corridor, position: Vec3, floor_radius: f32) -> bool {
    let dimensions = &corridor.dimensions;
    !corridor.find_points_near(position, dimensions.horizontal_separation()).any(|(point, run)| {
        let rise = corridor.get_height(point) - position.y;
        dimensions.is_conflict(run, rise, dimensions.max_unlinked_rise(run) + RISE_TOLERANCE)
    }) && !corridor.climbs.iter().any(|climb| {
        let heights = climb.foot.y + MIN_OBSTRUCTION_HEIGHT..climb.head.y + dimensions.vertical_separation();
        climb.foot.xz().distance(position.xz()) < dimensions.horizontal_separation()
            && heights.contains(&position.y)
    }) && corridor.find_covered_station(position, floor_radius).is_none()
}

/// The node indices from `index` back to its start.
fn trace_back(nodes: &[SearchNode], index: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(index), |&index| (nodes[index].step_count > 0).then_some(nodes[index].parent))
}

/// Whether a waypoint at `position` is compatible with the corridor, and with the path that ends at node `index`.
fn can_extend_path(corridor: &Corridor, nodes: &[SearchNode], index: usize, position: Vec3) -> bool {
    let dimensions = &corridor.dimensions;
    can_add_point(corridor, position, dimensions.floor_radius())
        && !trace_back(nodes, index).any(|ancestor| {
            let offset = nodes[ancestor].position - position;
            let run = offset.xz().length();
            dimensions.is_conflict(run, offset.y, dimensions.gradient * run + RISE_TOLERANCE)
        })
}

/// `depth` is the distance below the floor surface in metres, negative in air.
fn get_cost_per_metre(depth: f32) -> f32 {
    if depth < -MIN_BRIDGE_HEIGHT {
        BRIDGE_COST
    } else if depth.abs() > FLOOR_TOLERANCE {
        TUNNEL_COST
    } else {
        FLOOR_COST
    }
}

/// About the horizontal length of the shortest ramp from `position` to one of `targets`, in metres.
fn estimate_remaining_run(position: Vec3, targets: &[Vec3], gradient: f32) -> f32 {
    let run_per_rise = gradient.recip();
    let runs = targets.iter().map(|target| {
        let run = position.xz().distance(target.xz());
        let climb_run = (position.y - target.y).abs() * run_per_rise;
        run.max(climb_run) + MINOR_DISTANCE_WEIGHT * run.min(climb_run)
    });
    runs.fold(f32::MAX, f32::min)
}
