//! Narrow-band brick selection: finds the bricks that are not solid rock, and the shapes that affect each.
//!
//! A brick is skipped only if the shapes' bounds or their distances at its centre prove that all its samples, and the
//! layer just past it, are truncated rock. All air is stored, so that deposits can be added anywhere in it after the
//! selection.

use glam::{IVec3, Vec4};
use rayon::prelude::*;

use super::{
    carved::CarvedShapes,
    overlaps::{ChunkOverlap, OverlapList, TaskBricks, add_task_lists, sort_overlaps},
    passage_culling::cull_passages,
    shape_sampler::{SelectionGrid, ShapeSampler, to_row_mask},
    work::WorkLists,
};
use crate::{
    Plan,
    field::{
        BRICK_SIZE, ENVELOPE_BLEND, ENVELOPE_DEPTH, VoxelGrid,
        brick_set::{BrickBox, BrickSet},
        bricks::BrickLayout,
        sdf::shape::{LIP_BLEND, Shape, Sweep},
    },
    recipe::Stage,
};

/// The number of shapes in one parallel task.
const SHAPES_PER_TASK: usize = 16;

/// Estimates a plan's brick count from its wall area.
pub(super) fn estimate_brick_count(plan: &Plan, grid: &VoxelGrid) -> usize {
    let brick_size = BRICK_SIZE as f32 * grid.voxel_size;
    let band_thickness = grid.band_width() + grid.truncation() + brick_size;
    let wall_area: f32 = plan
        .legs
        .iter()
        .map(|leg| leg.length * std::f32::consts::TAU * plan.stations[leg.from].radius())
        .sum();
    (wall_area * band_thickness / (brick_size * brick_size * brick_size)) as usize
}

/// Where some shapes have an effect. A member is an index into those shapes.
#[derive(Default)]
pub(super) struct ShapeSelection {
    overlaps: Vec<ChunkOverlap>,
    /// For each chunk, the bricks that the shapes may open.
    open_masks: Vec<(IVec3, u64)>,
}

/// The selection of each kind of shape in [`CarvedShapes`].
pub(super) struct BrickSelection {
    pub passages: ShapeSelection,
    pub portals: ShapeSelection,
    /// One for each process.
    pub forms: Vec<ShapeSelection>,
}

impl BrickSelection {
    /// Adds every brick that may not be solid rock to `stored`.
    pub fn add_open_bricks(&self, stored: &mut BrickSet) {
        for selection in [&self.passages, &self.portals].into_iter().chain(&self.forms) {
            selection.open_masks.iter().for_each(|&(chunk, mask)| stored.insert_mask(chunk, mask));
        }
    }

    /// Adds the task lists of the passages, the boundary and each process's forms.
    pub fn add_tasks(&self, carved: &CarvedShapes, bricks: &BrickLayout, work: &mut WorkLists) {
        let interior = TaskBricks::Outside(find_interior_bricks(&bricks.grid));
        let mut lists = vec![
            self.passages.to_list(0, TaskBricks::All),
            self.portals.to_list(carved.portals.start, interior),
        ];
        let forms = self.forms.iter().zip(&carved.forms);
        lists.extend(forms.map(|(selection, range)| selection.to_list(range.start, TaskBricks::Overlapped)));
        let mut ranges = add_task_lists(&lists, bricks, work).into_iter();
        work.shapes = ranges.next().unwrap_or_default();
        work.boundary = ranges.next().unwrap_or_default();
        work.forms = ranges.collect();
    }
}

impl ShapeSelection {
    /// Selects passages and pillars.
    pub fn from_passages(selection_grid: &SelectionGrid, shapes: &[Shape]) -> Self {
        let (overlaps, open_masks) = cull_passages(selection_grid, shapes);
        Self { overlaps, open_masks }
    }

    pub fn from_portals(selection_grid: &SelectionGrid, portals: &[Shape]) -> Self {
        let band_width = selection_grid.grid.band_width();
        Self {
            overlaps: find_overlaps(selection_grid, portals, band_width.max(ENVELOPE_DEPTH) + ENVELOPE_BLEND),
            open_masks: merge_masks(&find_overlaps(selection_grid, portals, band_width)),
        }
    }

    /// Selects the forms of a process that carves in `stage`.
    pub fn from_forms(selection_grid: &SelectionGrid, forms: &[Sweep], stage: Stage) -> Self {
        let grid = &selection_grid.grid;
        let shapes: Vec<Shape> = forms.iter().map(|form| form.build_shape(grid.voxel_size)).collect();
        let rock_distance = if stage == Stage::Finish { grid.truncation() } else { grid.band_width() };
        let overlaps = find_overlaps(selection_grid, &shapes, rock_distance + LIP_BLEND);
        Self { open_masks: merge_masks(&overlaps), overlaps }
    }

    fn to_list(&self, first_member: usize, task_bricks: TaskBricks) -> OverlapList<'_> {
        OverlapList { overlaps: &self.overlaps, first_member, task_bricks }
    }
}

/// The bricks that the rock which closes the box cannot change.
fn find_interior_bricks(grid: &VoxelGrid) -> BrickBox {
    let depth =
        ((ENVELOPE_DEPTH + ENVELOPE_BLEND + grid.truncation()) / grid.voxel_size).ceil() as i32 + grid.halo;
    BrickBox {
        min: (grid.min_cell + depth + BRICK_SIZE - 1) >> BRICK_SIZE.ilog2(),
        max: ((grid.max_cell - depth) >> BRICK_SIZE.ilog2()) - 1,
    }
}

/// The bricks that may be within `range` metres of each of `shapes`, sorted.
fn find_overlaps(selection_grid: &SelectionGrid, shapes: &[Shape], range: f32) -> Vec<ChunkOverlap> {
    let find_batch_overlaps = |(batch_index, batch): (usize, &[Shape])| {
        let mut overlaps = Vec::new();
        for (shape, member) in batch.iter().zip((batch_index * SHAPES_PER_TASK) as u32..) {
            add_overlaps(selection_grid, shape, member, range, &mut overlaps);
        }
        overlaps
    };
    let batches: Vec<Vec<ChunkOverlap>> =
        shapes.par_chunks(SHAPES_PER_TASK).enumerate().map(find_batch_overlaps).collect();
    let mut overlaps = batches.concat();
    sort_overlaps(&mut overlaps);
    overlaps
}

fn add_overlaps(
    selection_grid: &SelectionGrid,
    shape: &Shape,
    member: u32,
    range: f32,
    overlaps: &mut Vec<ChunkOverlap>,
) {
    let sampler = ShapeSampler::new(shape, selection_grid.grid.voxel_size);
    let limit = range + selection_grid.compute_brick_radius() * shape.lipschitz_bound();
    selection_grid.find_bounds(shape, range).for_each_chunk(|chunk, bounds_mask| {
        let mut mask = 0;
        match shape.side_count {
            0 => sampler.for_each_row(chunk, bounds_mask, |row, local| {
                mask |= to_row_mask(row, shape.may_be_within(local, limit));
            }),
            _ => sampler.for_each_row(chunk, bounds_mask, |row, local| {
                mask |= to_row_mask(row, shape.compute_lane_distances(local).cmplt(Vec4::splat(limit)));
            }),
        }
        if mask & bounds_mask != 0 {
            overlaps.push(ChunkOverlap { chunk, member, mask: mask & bounds_mask });
        }
    });
}

/// The union of the sorted `overlaps` in each chunk.
fn merge_masks(overlaps: &[ChunkOverlap]) -> Vec<(IVec3, u64)> {
    let groups = overlaps.chunk_by(|a, b| a.chunk == b.chunk);
    groups.map(|group| (group[0].chunk, group.iter().fold(0, |mask, overlap| mask | overlap.mask))).collect()
}
