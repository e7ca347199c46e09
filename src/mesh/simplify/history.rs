//! Applies collapses, and logs them so that any one can be reverted, as in a progressive mesh.

use std::ops::Range;

use rayon::prelude::*;

use super::{NONE, Simplifier, half_edge::HalfEdge};

/// Moves a removed vertex between the triangles that bound its distance from the simplified mesh.
#[derive(Clone, Copy, Default)]
pub(super) struct Assignment {
    pub vertex: u32,
    /// [`NONE`] for the vertex that the collapse removes.
    pub old_triangle: u32,
    pub triangle: u32,
}

/// Identifies a collapse. Of two that share a triangle, the later is the greater.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct CollapseId {
    log_index: u32,
    record_index: u32,
}

struct CollapseRecord {
    vertex: u32,
    /// The largest squared distance among the vertices that it assigned, in m²; 0 once it is reverted.
    error_squared: f32,
    /// Its range of the log's `edges`.
    fan: Range<u32>,
    /// Its range of the log's `assignments`.
    assignments: Range<u32>,
}

/// The collapses of one partition in one pass, with the state that each overwrote.
pub(super) struct CollapseLog {
    /// Its index in [`Simplifier::history`].
    index: u32,
    records: Vec<CollapseRecord>,
    /// Each half-edge of a fan, with the `last_collapse` of its triangle.
    edges: Vec<(HalfEdge, u32)>,
    /// The vertex and the old triangle of each assignment.
    assignments: Vec<[u32; 2]>,
}

impl CollapseLog {
    /// Reserves space for about `capacity` collapses.
    pub fn new(index: usize, capacity: usize) -> Self {
        const MEAN_VALENCE: usize = 6;
        Self {
            index: index as u32,
            records: Vec::with_capacity(capacity),
            edges: Vec::with_capacity(MEAN_VALENCE * capacity),
            assignments: Vec::with_capacity(MEAN_VALENCE * capacity),
        }
    }

    pub fn collapse_count(&self) -> usize {
        self.records.len()
    }
}

fn widen_range(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}

impl Simplifier<'_> {
    /// Collapses `vertex` along `fan[0]`. `assignments` covers it and the removed vertices of `fan`'s triangles.
    #[inline(always)]
    pub(super) fn apply_collapse<const VALENCE: usize>(
        &self,
        vertex: u32,
        fan: &[HalfEdge; VALENCE],
        neighbours: &[u32; VALENCE],
        assignments: &[Assignment],
        error_squared: f32,
        log: &mut CollapseLog,
    ) {
        let (first_edge, first_assignment) = (log.edges.len() as u32, log.assignments.len() as u32);
        let mut edges = [(fan[0], NONE); VALENCE];
        for index in 0..VALENCE {
            let triangle = &self.triangles[fan[index].triangle()];
            triangle.first_removed.set(NONE);
            edges[index] = (fan[index], triangle.last_collapse.replace(vertex));
        }
        log.edges.extend_from_slice(&edges);
        self.connectivity.collapse_edge(vertex, fan, neighbours);
        log.assignments.extend(assignments.iter().map(|assignment| {
            self.assign_vertex(assignment.vertex, assignment.triangle);
            [assignment.vertex, assignment.old_triangle]
        }));
        let [log_index, record_index] = &self.collapse_ids[vertex as usize];
        log_index.set(log.index);
        record_index.set(log.records.len() as u32);
        log.records.push(CollapseRecord {
            vertex,
            error_squared,
            fan: first_edge..log.edges.len() as u32,
            assignments: first_assignment..log.assignments.len() as u32,
        });
    }

    /// Pushes a removed vertex onto a triangle's list.
    #[inline(always)]
    pub(super) fn assign_vertex(&self, vertex: u32, triangle: u32) {
        self.next_removed[vertex as usize]
            .set(self.triangles[triangle as usize].first_removed.replace(vertex));
    }

    /// The last collapse in the history that modified or removed `triangle`.
    pub(super) fn find_last_collapse(&self, triangle: u32) -> Option<CollapseId> {
        let [log_index, record_index] =
            self.collapse_ids.get(self.triangles.get(triangle as usize)?.last_collapse.get() as usize)?;
        Some(CollapseId { log_index: log_index.get(), record_index: record_index.get() })
    }

    fn get_record(&self, id: CollapseId) -> &CollapseRecord {
        &self.history[id.log_index as usize].records[id.record_index as usize]
    }

    /// Reverts a collapse, after every later one that depends on it, and returns its vertex. Appends each triangle
    /// that changes to `restored`.
    pub(super) fn revert_collapse(&mut self, id: CollapseId, restored: &mut Vec<u32>) -> u32 {
        let log_index = id.log_index as usize;
        let fan = widen_range(&self.get_record(id).fan);
        for index in fan.clone() {
            let triangle = self.history[log_index].edges[index].0.triangle() as u32;
            while let Some(later) = self.find_last_collapse(triangle).filter(|&last| last != id) {
                self.revert_collapse(later, restored);
            }
        }
        self.history[log_index].records[id.record_index as usize].error_squared = 0.0;
        let log = &self.history[log_index];
        let record = self.get_record(id);
        let vertex = record.vertex;
        let edges: Vec<HalfEdge> = log.edges[fan.clone()].iter().map(|&(edge, _)| edge).collect();
        self.connectivity.split_vertex(vertex, &edges);
        for &(edge, previous_collapse) in &log.edges[fan] {
            let triangle = &self.triangles[edge.triangle()];
            triangle.first_removed.set(NONE);
            triangle.last_collapse.set(previous_collapse);
            self.schedules[self.connectivity.target(edge) as usize].retry_tolerance.set(0.0);
            restored.push(edge.triangle() as u32);
        }
        // The first assignment is that of the vertex itself.
        self.next_removed[vertex as usize].set(NONE);
        for &[removed, old_triangle] in &log.assignments[widen_range(&record.assignments)][1..] {
            self.assign_vertex(removed, old_triangle);
        }
        self.vertices.push(vertex);
        self.triangle_count += 2;
        vertex
    }

    /// Reverts collapses of the last pass, whose logs start at `first_log`, while at most `target_count` triangles
    /// result. Of those that no other depends on, it takes the ones with the largest errors.
    pub(super) fn revert_worst_collapses(&mut self, first_log: usize, target_count: usize) {
        let mut restored = Vec::new();
        while self.triangle_count + 2 <= target_count {
            let simplifier = &*self;
            let collapses = self.history[first_log..].par_iter().flat_map_iter(|log| {
                let is_last = |record: &CollapseRecord| {
                    let mut edges = log.edges[widen_range(&record.fan)].iter();
                    edges.all(|(edge, _)| {
                        simplifier.triangles[edge.triangle()].last_collapse.get() == record.vertex
                    })
                };
                log.records.iter().zip(0..).filter(move |(record, _)| is_last(record)).map(
                    |(record, record_index)| {
                        (!record.error_squared.to_bits(), CollapseId { log_index: log.index, record_index })
                    },
                )
            });
            let mut collapses: Vec<(u32, CollapseId)> = collapses.collect();
            let excess_count = (target_count - self.triangle_count) / 2;
            if excess_count < collapses.len() {
                collapses.select_nth_unstable(excess_count);
                collapses.truncate(excess_count);
            }
            // In log order, for cache locality.
            collapses.sort_unstable_by_key(|&(_, id)| id);
            for (_, id) in collapses {
                self.revert_collapse(id, &mut restored);
            }
        }
    }

    /// Makes every collapse so far permanent, and includes it in the error.
    pub(super) fn clear_history(&mut self) {
        let records = self.history.iter().flat_map(|log| &log.records);
        self.error = self.error.max(records.map(|record| record.error_squared).fold(0.0, f32::max).sqrt());
        self.history.clear();
        // Reverted collapses appended to both lists. The stable sort is quick on input that is nearly sorted.
        self.vertices.sort();
        self.triangle_indices.sort();
        self.triangle_indices.dedup();
        for &triangle in &self.triangle_indices {
            self.triangles[triangle as usize].last_collapse.set(NONE);
        }
    }
}
