//! Mesh simplification by half-edge collapse, which keeps the topology, bounds the error and adds no intersection.
//!
//! - **Error.** Each triangle lists the removed vertices that are assigned to it, and a collapse must keep all of them
//!   within the tolerance: a one-sided Hausdorff bound from the source vertices. A quadric only ranks the collapses of
//!   one vertex, as it measures a mean and would remove thin features first.
//! - **Topology.** Every collapse satisfies the link condition.
//! - **Intersections.** They are rare, so collapses are not tested one by one. The result is tested, and the collapses
//!   that caused an intersection are reverted.
//!
//! Each sweep collapses an independent set. Towards a triangle count, a pass runs spatial partitions in parallel. They
//! depend only on the mesh, so the result does not depend on the thread count.

mod collapse;
mod fan;
mod half_edge;
mod history;
mod intersection;
mod partition;
mod patch;
mod shared;
#[cfg(test)]
pub(super) mod tests;
mod vec3x4;

use std::{collections::BTreeSet, ops::Range};

use glam::Vec3A;
use rayon::prelude::*;

use crate::{Group, Mesh};
use collapse::Collapser;
use half_edge::HalfEdgeMesh;
use history::CollapseLog;
use intersection::{BoundedTriangle, find_intersections, retain_unpredictable};
use partition::PartitionGrid;
pub(super) use patch::Patch;
use shared::{SharedF32, SharedU32};

/// A null index.
const NONE: u32 = u32::MAX;
/// The range of the factor by which the tolerance rises between two passes towards a triangle count.
const MIN_TOLERANCE_GROWTH: f32 = 1.1;
const MAX_TOLERANCE_GROWTH: f32 = 3.0;
/// What another pass at the same tolerance is expected to remove, as a fraction of what the last one did.
const SAME_TOLERANCE_YIELD: f32 = 0.3;
/// A pass has this many sweeps for each multiple of the target count that must still be removed.
const SWEEPS_PER_EXCESS: f32 = 16.0;
/// More sweeps would leave a partition's border denser than its interior.
const MAX_SWEEPS_PER_PASS: f32 = 4.0;
/// The maximum number of sweeps at a fixed tolerance.
const MAX_SWEEP_COUNT: u32 = 64;
/// The minimum number of items in a parallel task that does little work for each.
const MIN_TASK_LENGTH: usize = 8192;

/// When a remaining vertex is next tested.
#[derive(Default)]
struct VertexSchedule {
    /// The vertex is not expected to have a valid collapse below this tolerance, in metres.
    retry_tolerance: SharedF32,
    /// A collapse of the vertex caused an intersection, so it stays below this tolerance, in metres.
    blocked_tolerance: SharedF32,
    /// The last sweep in which a neighbour was collapsed.
    modified_sweep: SharedU32,
    /// Its partition in the current pass.
    partition: SharedU32,
}

struct TriangleState {
    /// The head of the list of removed vertices that are assigned to the triangle.
    first_removed: SharedU32,
    /// The vertex of the last collapse in the history that modified or removed the triangle.
    last_collapse: SharedU32,
}

/// A partly simplified mesh. It can be read, and then simplified further.
pub(crate) struct Simplifier<'a> {
    mesh: &'a Mesh,
    connectivity: HalfEdgeMesh,
    /// The positions of the mesh's vertices, and then of those that an earlier simplifier removed.
    positions: Vec<Vec3A>,
    /// For each position, the next in its triangle's list of removed vertices.
    next_removed: Vec<SharedU32>,
    normals: Vec<Vec3A>,
    schedules: Vec<VertexSchedule>,
    /// For each removed vertex, the indices of the log and the record of its collapse in `history`.
    collapse_ids: Vec<[SharedU32; 2]>,
    triangles: Vec<TriangleState>,
    triangle_count: usize,
    /// The triangles that remained when `history` was last cleared, in ascending order.
    triangle_indices: Vec<u32>,
    /// Each triangle's group, if the borders between groups are preserved.
    groups: Option<Vec<Group>>,
    /// Whether each vertex is on an open edge or a seam. Those vertices stay, and so do the edges between them.
    is_locked: Vec<bool>,
    /// The remaining vertices. They are in ascending order whenever `history` is empty.
    vertices: Vec<u32>,
    /// Whether the current pass has several partitions.
    is_partitioned: bool,
    /// The collapses since the last intersection test.
    history: Vec<CollapseLog>,
    /// The identifier of the next sweep. None has 0.
    next_sweep: u32,
    /// In metres.
    tolerance: f32,
    /// The largest distance at which a collapse before `history` assigned a vertex, in metres.
    error: f32,
}

impl<'a> Simplifier<'a> {
    /// A tolerance, in metres, at which the error no longer limits simplification.
    pub const MAX_TOLERANCE: f32 = 16.0;

    pub fn new(mesh: &'a Mesh) -> Self {
        let (connectivity, is_locked) = HalfEdgeMesh::new(mesh);
        let mut vertices = (0..mesh.vertices.len() as u32).collect();
        retain_unpredictable(&mut vertices, |vertex| connectivity.has_vertex(vertex));
        let create_triangle =
            |_| TriangleState { first_removed: SharedU32::new(NONE), last_collapse: SharedU32::new(NONE) };
        Self {
            mesh,
            positions: mesh.vertices.iter().map(|vertex| vertex.position.into()).collect(),
            next_removed: mesh.vertices.iter().map(|_| SharedU32::new(NONE)).collect(),
            normals: mesh.vertices.iter().map(|vertex| vertex.normal.into()).collect(),
            schedules: mesh.vertices.iter().map(|_| VertexSchedule::default()).collect(),
            collapse_ids: mesh.vertices.iter().map(|_| Default::default()).collect(),
            triangles: mesh.triangles.iter().map(create_triangle).collect(),
            triangle_count: mesh.triangles.len(),
            triangle_indices: (0..mesh.triangles.len() as u32).collect(),
            groups: None,
            is_locked,
            vertices,
            connectivity,
            is_partitioned: false,
            history: Vec::new(),
            next_sweep: 1,
            tolerance: 0.0,
            error: 0.0,
        }
    }

    /// Limits how far each collapse moves the borders between groups.
    pub fn with_group_borders(self) -> Self {
        let groups =
            Group::ALL.into_iter().flat_map(|group| std::iter::repeat_n(group, self.mesh.group(group).len()));
        Self { groups: Some(groups.collect()), ..self }
    }

    /// Locks every edge between triangles of different parts. `get_part` takes a triangle's index in the source mesh.
    pub fn lock_seams<T: PartialEq>(&mut self, get_part: impl Fn(usize) -> T + Sync) {
        let seam = self.vertices.par_iter().copied().filter(|&vertex| {
            !self.is_locked[vertex as usize] && {
                let mut parts = self.connectivity.iter_outgoing(vertex).map(|edge| get_part(edge.triangle()));
                parts.next().is_some_and(|first| parts.any(|other| other != first))
            }
        });
        self.lock_vertices(seam.collect::<Vec<_>>());
    }

    /// Keeps `vertices`, and the edges between them.
    pub fn lock_vertices(&mut self, vertices: impl IntoIterator<Item = u32>) {
        for vertex in vertices {
            self.is_locked[vertex as usize] = true;
        }
    }

    pub fn triangle_count(&self) -> usize {
        self.triangle_count
    }

    /// An estimate of how many triangles cannot be removed because of locked vertices.
    pub fn count_locked_triangles(&self) -> usize {
        (2 * self.is_locked.iter().filter(|&&is_locked| is_locked).count()).min(self.triangle_count)
    }

    /// The remaining triangles of `group`, each with its index in the source mesh.
    pub fn iter_triangles(&self, group: Group) -> impl Iterator<Item = (usize, [u32; 3])> {
        let range = &self.mesh.groups[group as usize];
        let find_bound = |bound| self.triangle_indices.partition_point(|&index| (index as usize) < bound);
        let indices = self.triangle_indices[find_bound(range.start)..find_bound(range.end)].iter();
        indices.map(|&index| (index as usize, self.connectivity.get_corners(index as usize)))
    }

    /// For each source triangle, the `value` of its current corners; the default if it has been removed.
    pub fn map_triangles<T: Default + Send>(&self, value: impl Fn([u32; 3]) -> T + Sync) -> Vec<T> {
        let connectivity = &self.connectivity;
        let indices = (0..self.triangles.len()).into_par_iter().with_min_len(MIN_TASK_LENGTH);
        indices
            .map(|index| {
                if connectivity.has_triangle(index) {
                    value(connectivity.get_corners(index))
                } else {
                    T::default()
                }
            })
            .collect()
    }

    /// An upper bound on the distance from any source vertex to the remaining triangles, in metres.
    pub fn error(&self) -> f32 {
        self.error
    }

    /// The remaining triangles, with only the vertices that they use. Both keep their order.
    pub fn to_mesh(&self) -> Mesh {
        let mut mesh = Mesh { triangles: Vec::with_capacity(self.triangle_count), ..Mesh::default() };
        let mut remap = vec![NONE; self.mesh.vertices.len()];
        mesh.vertices.extend(self.vertices.iter().zip(0..).map(|(&vertex, index)| {
            remap[vertex as usize] = index;
            self.mesh.vertices[vertex as usize]
        }));
        for group in Group::ALL {
            let first = mesh.triangles.len();
            let triangles = self.iter_triangles(group).map(|(_, triangle)| triangle);
            mesh.triangles
                .extend(triangles.map(|[a, b, c]| [remap[a as usize], remap[b as usize], remap[c as usize]]));
            mesh.groups[group as usize] = first..mesh.triangles.len();
        }
        mesh
    }

    /// Removes nearly all the triangles that `tolerance` metres of error allows, on one thread. No new triangle
    /// intersects one of `obstacles`.
    pub fn simplify_to_tolerance(&mut self, tolerance: f32, obstacles: &[[Vec3A; 3]]) {
        self.tolerance = tolerance;
        self.collapse_within_tolerance();
        self.revert_intersections(obstacles);
    }

    fn collapse_within_tolerance(&mut self) {
        self.is_partitioned = false;
        let mut vertices = self.vertices.clone();
        retain_unpredictable(&mut vertices, |vertex| self.is_movable(vertex));
        self.run_pass(vec![vertices], MAX_SWEEP_COUNT);
    }

    /// Raises the tolerance through `tolerances`, in metres, until at most `target_count` triangles remain.
    pub fn simplify_to_count(&mut self, target_count: usize, tolerances: Range<f32>) {
        self.tolerance = self.tolerance.max(tolerances.start);
        if self.tolerance >= tolerances.end {
            return;
        }
        self.is_partitioned = true;
        let area = estimate_area(self.mesh);
        // The number of passes at the maximum tolerance.
        let mut final_pass_count = 0;
        loop {
            let is_final = self.tolerance >= tolerances.end;
            let is_stuck = is_final && !self.vertices.iter().any(|&vertex| self.is_candidate(vertex));
            if self.triangle_count <= target_count || is_stuck {
                if self.revert_intersections(&[]) {
                    continue;
                }
                return;
            }
            let (initial_count, first_log) = (self.triangle_count, self.history.len());
            let get_excess = |triangle_count: usize| triangle_count as f32 / target_count.max(1) as f32;
            let sweep_count = (SWEEPS_PER_EXCESS * (get_excess(initial_count) - 1.0))
                .ceil()
                .clamp(1.0, MAX_SWEEPS_PER_PASS) as u32;
            let grid = PartitionGrid::new(area, self.vertices.len(), final_pass_count, self.next_sweep);
            self.run_pass(self.partition_vertices(&grid), sweep_count);
            self.revert_worst_collapses(first_log, target_count);
            final_pass_count += u32::from(is_final);
            let removed_count = initial_count - self.triangle_count;
            if self.triangle_count.saturating_sub(target_count) as f32
                > SAME_TOLERANCE_YIELD * removed_count as f32
            {
                // The triangle count is about inversely proportional to the tolerance.
                let growth =
                    get_excess(self.triangle_count).clamp(MIN_TOLERANCE_GROWTH, MAX_TOLERANCE_GROWTH);
                self.tolerance = (growth * self.tolerance).min(tolerances.end);
            }
        }
    }

    /// Whether `vertex` is allowed to collapse at the current tolerance.
    #[inline]
    fn is_movable(&self, vertex: u32) -> bool {
        !self.is_locked[vertex as usize]
            & (self.schedules[vertex as usize].blocked_tolerance.get() <= self.tolerance)
    }

    /// Whether `vertex` may have a valid collapse at the current tolerance.
    fn is_candidate(&self, vertex: u32) -> bool {
        self.is_movable(vertex) && self.schedules[vertex as usize].retry_tolerance.get() <= self.tolerance
    }

    /// Skips `vertex` until the tolerance rises, to at least `required_tolerance`, or its ring changes enough.
    #[inline]
    fn postpone_vertex(&self, vertex: u32, required_tolerance: f32) {
        self.schedules[vertex as usize].retry_tolerance.set(required_tolerance.max(1.001 * self.tolerance));
    }

    fn run_pass(&mut self, partitions: Vec<Vec<u32>>, sweep_count: u32) {
        let sweeps = self.next_sweep..self.next_sweep + sweep_count;
        self.next_sweep = sweeps.end;
        let logs = partitions.into_par_iter().with_max_len(1).enumerate().map(|(index, vertices)| {
            let capacity = if sweep_count == 1 { vertices.len() / 4 } else { vertices.len() };
            let mut collapser = Collapser::new(CollapseLog::new(self.history.len() + index, capacity));
            collapser.run_sweeps(self, vertices, sweeps.clone());
            collapser.log
        });
        let logs: Vec<CollapseLog> = logs.collect();
        self.triangle_count -= 2 * logs.iter().map(CollapseLog::collapse_count).sum::<usize>();
        self.history.extend(logs);
        retain_unpredictable(&mut self.vertices, |vertex| self.connectivity.has_vertex(vertex));
    }

    /// Reverts collapses until every intersection is between two triangles that the history has not modified, and then
    /// clears the history. Returns whether it reverted any.
    fn revert_intersections(&mut self, obstacles: &[[Vec3A; 3]]) -> bool {
        let initial_count = self.triangle_count;
        let mut triangles = Vec::with_capacity(initial_count + obstacles.len());
        retain_unpredictable(&mut self.triangle_indices, |index| {
            self.connectivity.has_triangle(index as usize)
        });
        triangles.par_extend(self.triangle_indices.par_iter().with_min_len(MIN_TASK_LENGTH).map(|&index| {
            self.get_bounded_triangle(index, self.triangles[index as usize].last_collapse.get() != NONE)
        }));
        triangles.extend(obstacles.iter().map(|&corners| BoundedTriangle::new(NONE, corners, false)));
        loop {
            let restored = self.revert_pairs(&find_intersections(&triangles));
            if restored.is_empty() {
                break;
            }
            triangles.retain_mut(|triangle| {
                triangle.is_modified = false;
                !restored.contains(&triangle.index)
            });
            triangles.extend(restored.iter().map(|&index| self.get_bounded_triangle(index, true)));
            self.triangle_indices.extend(restored);
        }
        self.clear_history();
        self.triangle_count > initial_count
    }

    /// Reverts the last collapse of each intersecting pair of triangles, and returns the triangles that changed.
    fn revert_pairs(&mut self, pairs: &[[u32; 2]]) -> BTreeSet<u32> {
        let mut restored = BTreeSet::new();
        for pair in pairs {
            if !pair.iter().any(|triangle| restored.contains(triangle))
                && let Some(collapse) = self.find_last_collapse(pair[0]).max(self.find_last_collapse(pair[1]))
            {
                let mut triangles = Vec::new();
                let vertex = self.revert_collapse(collapse, &mut triangles);
                self.schedules[vertex as usize].blocked_tolerance.set(self.tolerance.next_up());
                restored.extend(triangles);
            }
        }
        restored
    }

    #[inline]
    fn get_bounded_triangle(&self, index: u32, is_modified: bool) -> BoundedTriangle {
        let [a, b, c] = self.connectivity.get_corners(index as usize);
        let corners = [self.positions[a as usize], self.positions[b as usize], self.positions[c as usize]];
        BoundedTriangle::new(index, corners, is_modified)
    }
}

/// Estimates the area of `mesh`, in m², from a sample of its triangles.
fn estimate_area(mesh: &Mesh) -> f32 {
    const STRIDE: usize = 61;
    let triangles = mesh.triangles.iter().step_by(STRIDE).map(|&triangle| mesh.corners(triangle));
    triangles.map(|[a, b, c]| (b - a).cross(c - a).length() / 2.0).sum::<f32>() * STRIDE as f32
}
