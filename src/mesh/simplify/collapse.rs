//! Chooses the neighbour that a vertex collapses into, and validates that half-edge collapse.
//!
//! The test is compiled once for each valence, so it has one unpredictable jump instead of one for each loop.

use std::ops::Range;

use glam::{Vec3, Vec3A, Vec4};

use super::{
    NONE, Simplifier,
    fan::{Fan, FanLocator, find_minimum_lane},
    half_edge::HalfEdge,
    history::{Assignment, CollapseLog},
    vec3x4::LANE_COUNT,
};
use crate::mesh::triangle::segment_distance_squared;

/// How many neighbours of a vertex are tested against the error bound before the vertex is kept.
const MAX_ATTEMPT_COUNT: usize = 2;
/// No other neighbour is tested after a collapse whose error exceeds this, in tolerances.
const MAX_RETRIED_ERROR: f32 = 1.3;
/// A collapse whose root-mean-square quadric error exceeds this, in tolerances, is not tested: nearly all would fail.
const MAX_QUADRIC_ERROR: f32 = 1.5;
/// The factor by which a collapse lowers the tolerance at which each neighbour is tested again.
const RETRY_DECAY: f32 = 0.8;
/// The weight of an edge's squared length in its collapse cost. It favours short edges on flat surfaces.
const EDGE_LENGTH_WEIGHT: f32 = 5e-4;
/// The cosine of the largest rotation of a triangle's normal in one collapse.
const MIN_ROTATION_COSINE: f32 = 0.2;
/// A collapse may create a triangle with a lower height-to-edge ratio only if it replaces one that is lower still.
const MIN_HEIGHT_TO_EDGE_RATIO: f32 = 0.02;
/// The same for the cosine between a triangle's normal and its vertex normals, which keeps fins off floors.
const MIN_SHADING_COSINE: f32 = 0.6;
/// The maximum distance from the midpoint of a new edge to the triangles that it replaces, in tolerances.
const MAX_MIDPOINT_DISTANCE: f32 = 0.8;
/// The maximum distance that one collapse moves the border between two groups, in tolerances.
const MAX_BORDER_DISPLACEMENT: f32 = 6.0;
/// The fraction of the tolerance that removed vertices may use. The rest covers rounding.
const ROUNDING_MARGIN: f32 = 0.999;
/// A partition's sweeps end after one that collapses at most this fraction of its vertices.
const MIN_SWEEP_YIELD: f32 = 0.01;
/// The link condition takes at least this many steps around a vertex, so that its loop usually has one length.
const MIN_LINK_STEP_COUNT: u32 = 8;

/// The neighbourhood of an interior vertex, anticlockwise.
struct OneRing<const VALENCE: usize> {
    vertex: u32,
    centre: Vec3A,
    edges: [HalfEdge; VALENCE],
    neighbours: [u32; VALENCE],
    positions: [Vec3A; VALENCE],
}

impl<const VALENCE: usize> OneRing<VALENCE> {
    /// The ring of `vertex` that starts with its outgoing half-edge `edge`.
    #[inline(always)]
    fn new(simplifier: &Simplifier<'_>, vertex: u32, mut edge: HalfEdge) -> Self {
        let centre = simplifier.positions[vertex as usize];
        let mut ring = Self { vertex, centre, edges: [edge; _], neighbours: [0; _], positions: [centre; _] };
        for index in 0..VALENCE {
            let neighbour = simplifier.connectivity.target(edge);
            ring.edges[index] = edge;
            edge = simplifier.connectivity.swing(edge);
            ring.neighbours[index] = neighbour;
            ring.positions[index] = simplifier.positions[neighbour as usize];
        }
        ring
    }

    #[inline(always)]
    fn gather_normals(&self, simplifier: &Simplifier<'_>) -> [Vec3A; VALENCE] {
        let mut normals = [Vec3A::ZERO; VALENCE];
        for (normal, &neighbour) in normals.iter_mut().zip(&self.neighbours) {
            *normal = simplifier.normals[neighbour as usize];
        }
        normals
    }
}

/// Why a collapse is not applied.
enum Rejection {
    /// It would spoil the shape of a triangle, or change the topology.
    Invalid,
    /// It needs at least this tolerance, in metres.
    Error(f32),
}

/// Collapses the vertices of one partition.
pub(super) struct Collapser {
    pub log: CollapseLog,
    /// The sweep in progress.
    sweep: u32,
    /// Scratch space for the removed vertices that the collapse under test affects.
    assignments: Vec<Assignment>,
}

impl Collapser {
    pub fn new(log: CollapseLog) -> Self {
        Self { log, sweep: 0, assignments: vec![Assignment::default(); 64] }
    }

    /// Runs `sweeps` over `vertices`, which are in one partition, until one collapses nearly none. A sweep
    /// collapses an independent set.
    pub fn run_sweeps(&mut self, simplifier: &Simplifier<'_>, mut vertices: Vec<u32>, sweeps: Range<u32>) {
        for sweep in sweeps {
            self.sweep = sweep;
            let initial_count = vertices.len();
            vertices.retain(|&vertex| {
                let schedule = &simplifier.schedules[vertex as usize];
                let is_waiting = (schedule.modified_sweep.get() == sweep)
                    | (schedule.retry_tolerance.get() > simplifier.tolerance);
                is_waiting || !self.visit_vertex(simplifier, vertex)
            });
            if (initial_count - vertices.len()) as f32 <= MIN_SWEEP_YIELD * initial_count as f32 {
                return;
            }
        }
    }

    /// Tries to collapse `vertex`. Returns false if a later sweep of this pass could still collapse it.
    #[inline(always)]
    fn visit_vertex(&mut self, simplifier: &Simplifier<'_>, vertex: u32) -> bool {
        match simplifier.connectivity.get_valence(vertex) {
            3 => self.visit_ring::<3, 1, 1>(simplifier, vertex),
            4 => self.visit_ring::<4, 1, 1>(simplifier, vertex),
            5 => self.visit_ring::<5, 2, 1>(simplifier, vertex),
            6 => self.visit_ring::<6, 2, 1>(simplifier, vertex),
            7 => self.visit_ring::<7, 2, 2>(simplifier, vertex),
            8 => self.visit_ring::<8, 2, 2>(simplifier, vertex),
            9 => self.visit_ring::<9, 3, 2>(simplifier, vertex),
            10 => self.visit_ring::<10, 3, 2>(simplifier, vertex),
            11 => self.visit_ring::<11, 3, 3>(simplifier, vertex),
            12 => self.visit_ring::<12, 3, 3>(simplifier, vertex),
            // It stays until other collapses lower its valence.
            _ => {
                simplifier.postpone_vertex(vertex, 0.0);
                false
            }
        }
    }

    /// [`Self::visit_vertex`] for one valence. `OLD` and `NEW` are the packet counts of the fan before and after.
    #[inline(never)]
    fn visit_ring<const VALENCE: usize, const OLD: usize, const NEW: usize>(
        &mut self,
        simplifier: &Simplifier<'_>,
        vertex: u32,
    ) -> bool {
        let ring = OneRing::<VALENCE>::new(simplifier, vertex, simplifier.connectivity.get_outgoing(vertex));
        if !simplifier.is_in_one_partition(vertex, &ring.neighbours) {
            return true;
        }
        let [errors, lengths] =
            Fan::<OLD>::new(ring.centre, &ring.positions, VALENCE).evaluate_quadric::<VALENCE>();
        let mut costs = errors;
        for packet in 0..OLD {
            costs[packet] += EDGE_LENGTH_WEIGHT * lengths[packet];
        }
        let mut targets = match find_allowed_targets(simplifier, &ring) {
            Ok(targets) => targets,
            Err(required_tolerance) => {
                simplifier.postpone_vertex(vertex, required_tolerance);
                return false;
            }
        };
        let mut required_tolerance = f32::INFINITY;
        let mut attempt_count = 0;
        while targets != 0 && attempt_count < MAX_ATTEMPT_COUNT {
            let target = find_cheapest_target(costs, targets);
            targets &= !(1 << target);
            let squared_error = errors[target / LANE_COUNT].to_array()[target % LANE_COUNT];
            let max_error = MAX_QUADRIC_ERROR * simplifier.tolerance;
            if squared_error > max_error * max_error {
                required_tolerance = required_tolerance.min(squared_error.sqrt() / MAX_QUADRIC_ERROR);
                break;
            }
            match self.try_collapse::<VALENCE, OLD, NEW>(simplifier, vertex, ring.edges[target]) {
                Ok(()) => return true,
                Err(Rejection::Invalid) => {}
                Err(Rejection::Error(tolerance)) => {
                    required_tolerance = required_tolerance.min(tolerance);
                    attempt_count += 1;
                    if tolerance > MAX_RETRIED_ERROR * simplifier.tolerance {
                        break;
                    }
                }
            }
        }
        simplifier
            .postpone_vertex(vertex, if required_tolerance.is_finite() { required_tolerance } else { 0.0 });
        false
    }

    /// Collapses `vertex` along its outgoing half-edge `edge`, if that is valid.
    #[inline(always)]
    fn try_collapse<const VALENCE: usize, const OLD: usize, const NEW: usize>(
        &mut self,
        simplifier: &Simplifier<'_>,
        vertex: u32,
        edge: HalfEdge,
    ) -> Result<(), Rejection> {
        let ring = OneRing::<VALENCE>::new(simplifier, vertex, edge);
        let fan = Fan::<NEW>::new(ring.positions[0], &ring.positions[1..], VALENCE - 2);
        let max_midpoint_distance = MAX_MIDPOINT_DISTANCE * simplifier.tolerance;
        // A new edge has one end on an old plane, so its midpoint is half as far from that plane as the apex is.
        let (keeps_orientation, is_flat) =
            fan.compare_planes(ring.centre, MIN_ROTATION_COSINE, 2.0 * max_midpoint_distance);
        if !keeps_orientation {
            return Err(Rejection::Invalid);
        }
        let normals = ring.gather_normals(simplifier);
        let ratio = fan.compute_squared_height_ratios().min_element();
        let cosine =
            fan.compute_squared_shading_cosines(normals[0], &normals[1..], VALENCE - 2).min_element();
        let is_well_shaped =
            (ratio > MIN_HEIGHT_TO_EDGE_RATIO.powi(2)) & (cosine > MIN_SHADING_COSINE.powi(2));
        if !is_well_shaped && !improves_shape::<VALENCE, OLD>(simplifier, vertex, edge, ratio, cosine) {
            return Err(Rejection::Invalid);
        }
        let (assignment_count, squared_error) =
            self.assign_removed_vertices(simplifier, &ring, &fan.to_locator())?;
        if !is_flat {
            check_edge_midpoints::<VALENCE, OLD>(simplifier, vertex, edge, max_midpoint_distance)?;
        }
        if !satisfies_link_condition(simplifier, &ring) {
            return Err(Rejection::Invalid);
        }
        let assignments = &self.assignments[..assignment_count];
        simplifier.apply_collapse(
            vertex,
            &ring.edges,
            &ring.neighbours,
            assignments,
            squared_error,
            &mut self.log,
        );
        for neighbour in ring.neighbours {
            let schedule = &simplifier.schedules[neighbour as usize];
            schedule.retry_tolerance.set(RETRY_DECAY * schedule.retry_tolerance.get());
            schedule.modified_sweep.set(self.sweep);
        }
        Ok(())
    }

    /// Keeps the one-sided Hausdorff bound: assigns the vertex, and every removed vertex of its triangles, to a triangle
    /// of `new_fan` within the tolerance. Returns the number of `assignments`, and their largest squared distance.
    #[inline(always)]
    fn assign_removed_vertices<const VALENCE: usize, const NEW: usize>(
        &mut self,
        simplifier: &Simplifier<'_>,
        ring: &OneRing<VALENCE>,
        new_fan: &FanLocator<NEW>,
    ) -> Result<(usize, f32), Rejection> {
        // The triangles' lists are read breadth first, with `assignments` as the queue, so that they share one loop.
        let queue = &mut self.assignments;
        let mut length = 1;
        queue[0] = Assignment { vertex: ring.vertex, old_triangle: NONE, triangle: NONE };
        for edge in ring.edges {
            let vertex = simplifier.triangles[edge.triangle()].first_removed.get();
            queue[length] = Assignment { vertex, old_triangle: edge.triangle() as u32, triangle: NONE };
            length += usize::from(vertex != NONE);
        }
        let limit = (ROUNDING_MARGIN * simplifier.tolerance).powi(2);
        let mut max_distance = 0.0;
        let mut index = 0;
        while index < length {
            if length == queue.len() {
                queue.resize(2 * length, Assignment::default());
            }
            let Assignment { vertex, old_triangle, .. } = queue[index];
            let next = simplifier.next_removed[vertex as usize].get();
            queue[length] = Assignment { vertex: next, old_triangle, triangle: NONE };
            length += usize::from(next != NONE);
            let (lane, distance) = new_fan.locate_point(simplifier.positions[vertex as usize], limit);
            if distance > limit {
                return Err(Rejection::Error(distance.sqrt() / ROUNDING_MARGIN));
            }
            max_distance = if distance > max_distance { distance } else { max_distance };
            queue[index].triangle = ring.edges[1 + lane].triangle() as u32;
            index += 1;
        }
        Ok((length, max_distance))
    }
}

/// A bit mask of the neighbours to try. A vertex on one border between groups collapses only along that border.
/// The error is the tolerance at which the border may move that far.
#[inline(always)]
fn find_allowed_targets<const VALENCE: usize>(
    simplifier: &Simplifier<'_>,
    ring: &OneRing<VALENCE>,
) -> Result<u32, f32> {
    let all = (1 << VALENCE) - 1;
    let Some(groups) = &simplifier.groups else { return Ok(all) };
    let mut border = 0u32;
    let mut previous_group = groups[ring.edges[VALENCE - 1].triangle()];
    for (index, edge) in ring.edges.iter().enumerate() {
        let group = groups[edge.triangle()];
        border |= u32::from(std::mem::replace(&mut previous_group, group) != group) << index;
    }
    if border == 0 || border.count_ones() != 2 {
        return Ok(all);
    }
    let get_offset = |index: u32| {
        let neighbour = simplifier.connectivity.target(ring.edges[index as usize]);
        Vec3::from(simplifier.positions[neighbour as usize] - ring.centre)
    };
    let distance_squared =
        segment_distance_squared(Vec3::ZERO, get_offset(border.trailing_zeros()), get_offset(border.ilog2()));
    let required = distance_squared.sqrt() / MAX_BORDER_DISPLACEMENT;
    if required <= simplifier.tolerance { Ok(border) } else { Err(required) }
}

/// The index of the lowest of `costs` whose bit is set in `targets`.
#[inline(always)]
fn find_cheapest_target<const PACKET_COUNT: usize>(mut costs: [Vec4; PACKET_COUNT], targets: u32) -> usize {
    /// For each mask of four lanes, infinity in the lanes that it excludes.
    static PENALTIES: [Vec4; 16] = {
        let mut penalties = [Vec4::ZERO; 16];
        let mut mask = 0;
        while mask < 16 {
            const PENALTY: [f32; 2] = [f32::INFINITY, 0.0];
            penalties[mask] = Vec4::new(
                PENALTY[mask & 1],
                PENALTY[mask >> 1 & 1],
                PENALTY[mask >> 2 & 1],
                PENALTY[mask >> 3],
            );
            mask += 1;
        }
        penalties
    };
    for (packet, costs) in costs.iter_mut().enumerate() {
        // `min` also replaces NaN.
        *costs = costs.min(Vec4::MAX) + PENALTIES[(targets >> (LANE_COUNT * packet)) as usize % 16];
    }
    find_minimum_lane(&costs).0
}

/// Whether each of a new fan's squared `ratio` and `cosine` is acceptable, or better than the old fan's.
#[inline(never)]
fn improves_shape<const VALENCE: usize, const OLD: usize>(
    simplifier: &Simplifier<'_>,
    vertex: u32,
    edge: HalfEdge,
    ratio: f32,
    cosine: f32,
) -> bool {
    let ring = OneRing::<VALENCE>::new(simplifier, vertex, edge);
    let fan = Fan::<OLD>::new(ring.centre, &ring.positions, VALENCE);
    let (normal, normals) = (simplifier.normals[vertex as usize], ring.gather_normals(simplifier));
    let old_cosine = fan.compute_squared_shading_cosines(normal, &normals, VALENCE).min_element();
    ratio > MIN_HEIGHT_TO_EDGE_RATIO.powi(2).min(fan.compute_squared_height_ratios().min_element())
        && cosine > MIN_SHADING_COSINE.powi(2).min(old_cosine)
}

/// Tests the midpoint of each new edge against the old fan. Otherwise a triangle across a bend in a ridge could be
/// near every vertex and still far from the surface.
#[inline(never)]
fn check_edge_midpoints<const VALENCE: usize, const OLD: usize>(
    simplifier: &Simplifier<'_>,
    vertex: u32,
    edge: HalfEdge,
    max_distance: f32,
) -> Result<(), Rejection> {
    let ring = OneRing::<VALENCE>::new(simplifier, vertex, edge);
    let old_fan = Fan::<OLD>::new(ring.centre, &ring.positions, VALENCE).to_locator();
    let limit = max_distance * max_distance;
    for &end in &ring.positions[2..VALENCE - 1] {
        let (_, distance) = old_fan.locate_point(ring.positions[0].midpoint(end), limit);
        if distance > limit {
            return Err(Rejection::Error(distance.sqrt() / MAX_MIDPOINT_DISTANCE));
        }
    }
    Ok(())
}

/// The link condition for a collapse into the first neighbour: no new edge exists already, so the topology is kept.
///
/// A new edge between two locked vertices is also refused, as it could exist on the other side of a seam.
#[inline(always)]
fn satisfies_link_condition<const VALENCE: usize>(
    simplifier: &Simplifier<'_>,
    ring: &OneRing<VALENCE>,
) -> bool {
    let Simplifier { connectivity, is_locked, .. } = simplifier;
    if VALENCE == 3 {
        // No edge is new, but a tetrahedron would become two coincident triangles.
        return !connectivity.may_share_opposite_triangle(ring.edges[0], ring.edges[2]);
    }
    let (target, ends) = (ring.neighbours[0], &ring.neighbours[2..VALENCE - 1]);
    if is_locked[target as usize] {
        return ends.iter().all(|&end| {
            !is_locked[end as usize]
                && connectivity.iter_outgoing(end).all(|edge| connectivity.target(edge) != target)
        });
    }
    let mut edge = connectivity.get_outgoing(target);
    for _ in 0..connectivity.get_valence(target).max(MIN_LINK_STEP_COUNT) {
        let neighbour = connectivity.target(edge);
        for &end in ends {
            if end == neighbour {
                return false;
            }
        }
        edge = connectivity.swing(edge);
    }
    true
}
