//! Tests a shape against the bricks in its bounds, one row of four bricks at a time.

use glam::{BVec4A, IVec3, Vec3, Vec4};

use crate::field::{BRICK_SIZE, CHUNK_SIZE, VoxelGrid, brick_set::BrickBox, sdf::shape::Shape};

/// Covers the rounding error of a shape's bounds, in cells.
const BOUNDS_EPSILON: f32 = 0.01;
/// The rows of bricks along x in a chunk. Each is one SIMD vector, and four bits of a mask.
pub(super) const ROW_COUNT: usize = (CHUNK_SIZE * CHUNK_SIZE) as usize;
const ROW_MASK: u64 = 0xf;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Coverage {
    NearWalls,
    /// Every brick, with every shape: the dense baseline that tests compare the selection with.
    Everything,
}

/// The grid that bricks are selected from.
#[derive(Clone, Copy)]
pub(super) struct SelectionGrid {
    pub grid: VoxelGrid,
    pub coverage: Coverage,
}

impl SelectionGrid {
    /// The bricks with a sample, or one in the layer just past them, in the bounds of `shape` and `margin` metres.
    pub fn find_bounds(&self, shape: &Shape, margin: f32) -> BrickBox {
        let grid = &self.grid;
        if self.coverage == Coverage::Everything {
            return BrickBox::from_cells(grid, grid.min_cell, grid.max_cell);
        }
        let (min, max) = shape.compute_clipped_bounds(margin);
        let min_cell = ((min + shape.offset) / grid.voxel_size - BOUNDS_EPSILON).ceil().as_ivec3();
        let max_cell = ((max + shape.offset) / grid.voxel_size + BOUNDS_EPSILON).floor().as_ivec3();
        BrickBox::from_cells(grid, shape.cell + min_cell - 1, shape.cell + max_cell)
    }

    /// The maximum distance from a brick's centre to one of its samples or the layer past them, in metres.
    pub fn compute_brick_radius(&self) -> f32 {
        match self.coverage {
            Coverage::NearWalls => 3f32.sqrt() / 2.0 * BRICK_SIZE as f32 * self.grid.voxel_size,
            Coverage::Everything => f32::INFINITY,
        }
    }
}

/// Transforms the centres of bricks to a shape's local frame.
pub(super) struct ShapeSampler<'a> {
    pub shape: &'a Shape,
    voxel_size: f32,
    /// The local coordinates of a row's four bricks, relative to its first.
    lane_offsets: [Vec4; 3],
    /// The local offset of each row of a chunk from its first.
    row_offsets: [Vec3; ROW_COUNT],
}

impl<'a> ShapeSampler<'a> {
    pub fn new(shape: &'a Shape, voxel_size: f32) -> Self {
        let brick_size = BRICK_SIZE as f32 * voxel_size;
        let [x_step, y_step, z_step] = Vec3::AXES.map(|axis| shape.rotate_to_local(axis * brick_size));
        let row_length = CHUNK_SIZE as usize;
        Self {
            shape,
            voxel_size,
            lane_offsets: x_step.to_array().map(|step| Vec4::new(0.0, 1.0, 2.0, 3.0) * step),
            row_offsets: std::array::from_fn(|row| {
                y_step * (row % row_length) as f32 + z_step * (row / row_length) as f32
            }),
        }
    }

    /// Calls `visit` with each row of `chunk` that has a brick in `mask`, and the local coordinates of its bricks.
    #[inline(always)]
    pub fn for_each_row(&self, chunk: IVec3, mask: u64, mut visit: impl FnMut(usize, [Vec4; 3])) {
        let first_centre = chunk * CHUNK_SIZE * BRICK_SIZE + BRICK_SIZE / 2;
        let origin =
            self.shape.rotate_to_local(self.shape.get_relative_position(first_centre, self.voxel_size));
        let [lateral, up, axial] = self.lane_offsets;
        for row in iterate_rows(mask) {
            let start = origin + self.row_offsets[row];
            visit(row, [lateral + start.x, up + start.y, axial + start.z]);
        }
    }
}

/// The indices of the rows that have a brick in `mask`.
#[inline(always)]
pub(super) fn iterate_rows(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let first_bit = (mask != 0).then_some(mask.trailing_zeros() & !(CHUNK_SIZE as u32 - 1))?;
        mask &= !(ROW_MASK << first_bit);
        Some(first_bit as usize / CHUNK_SIZE as usize)
    })
}

/// The bricks of `row` whose lanes are true.
#[inline(always)]
pub(super) fn to_row_mask(row: usize, lanes: BVec4A) -> u64 {
    u64::from(lanes.bitmask()) << (row * CHUNK_SIZE as usize)
}
