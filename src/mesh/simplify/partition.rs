//! The spatial partition that lets one pass collapse edges in parallel.
//!
//! A vertex is collapsed only if its whole ring is in its grid cell, so no two cells modify the same triangle. The grid
//! shifts with every pass, which frees the vertices that the last one locked.

use glam::{IVec3, Vec3A};
use rayon::prelude::*;

use super::{MIN_TASK_LENGTH, Simplifier};

/// About how many vertices a cell holds where the surface crosses it.
const VERTICES_PER_CELL: f32 = 1500.0;
/// The factor by which cells grow with each pass at the maximum tolerance, so that every ring eventually fits in one.
const CELL_GROWTH: f32 = 1.05;
/// The shift between passes, in cells: the additive recurrence of the R3 low-discrepancy sequence.
const SHIFT_STEP: Vec3A = Vec3A::new(0.819_172_5, 0.671_043_6, 0.549_700_5);
/// Cells this many apart along an axis share a partition, which bounds the number of partitions.
const PERIOD: i32 = 16;

pub(super) struct PartitionGrid {
    cells_per_metre: f32,
    /// In cells.
    shift: Vec3A,
}

impl PartitionGrid {
    /// The grid after `growth_count` such passes, for `vertex_count` vertices on a surface of `area` m².
    /// Each `shift_index` gives another offset.
    pub fn new(area: f32, vertex_count: usize, growth_count: u32, shift_index: u32) -> Self {
        let base_size = (area * VERTICES_PER_CELL / vertex_count as f32).sqrt().max(f32::EPSILON);
        let cell_size = (0..growth_count).fold(base_size, |size, _| size * CELL_GROWTH);
        Self { cells_per_metre: cell_size.recip(), shift: (SHIFT_STEP * shift_index as f32).fract() }
    }

    /// The index of the partition that contains `position`.
    fn get_partition(&self, position: Vec3A) -> u32 {
        let cell = (position * self.cells_per_metre + self.shift).floor().as_ivec3();
        (cell & (PERIOD - 1)).dot(IVec3::new(1, PERIOD, PERIOD * PERIOD)) as u32
    }
}

impl Simplifier<'_> {
    /// Assigns every remaining vertex to a partition of `grid`. Returns the vertices that may be collapsed, grouped by
    /// partition. No group is empty.
    pub(super) fn partition_vertices(&self, grid: &PartitionGrid) -> Vec<Vec<u32>> {
        let keys = self.vertices.par_iter().with_min_len(MIN_TASK_LENGTH).map(|&vertex| {
            let partition = grid.get_partition(self.positions[vertex as usize]);
            self.schedules[vertex as usize].partition.set(partition);
            if self.is_movable(vertex) { partition as u16 } else { u16::MAX }
        });
        let keys: Vec<u16> = keys.collect();
        let mut partitions = vec![Vec::new(); PERIOD.pow(3) as usize];
        for (key, &vertex) in keys.into_iter().zip(&self.vertices) {
            if let Some(partition) = partitions.get_mut(usize::from(key)) {
                partition.push(vertex);
            }
        }
        partitions.retain(|partition| !partition.is_empty());
        partitions
    }

    #[inline(always)]
    pub(super) fn is_in_one_partition(&self, vertex: u32, neighbours: &[u32]) -> bool {
        let get_partition = |vertex: u32| self.schedules[vertex as usize].partition.get();
        !self.is_partitioned || neighbours.iter().all(|&other| get_partition(other) == get_partition(vertex))
    }
}
