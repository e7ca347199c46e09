//! The SDF of an edit. The CPU reference of the brush in `shaders/common/brush.wgsl`.

use bytemuck::{Pod, Zeroable};
use glam::{IVec3, Mat3, Vec3, Vec4};

use crate::{
    field::{BRICK_SIZE, VoxelGrid},
    math::iterate_lattice,
};

/// An oriented rounded box. Zero half-extents give a capsule or a sphere.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Brush {
    pub cell: IVec3,
    /// 1 adds rock, and -1 removes it.
    pub sign: f32,
    pub offset: Vec3,
    pub radius: f32,
    /// The box's unit axes (`xyz`) and half-extents (`w`).
    pub axes: [Vec4; 3],
}

impl Brush {
    /// A brush that removes the capsule from `start` to `start + span`, in metres from cell zero.
    pub fn capsule(start: Vec3, span: Vec3, radius: f32, voxel_size: f32) -> Self {
        let direction = span.normalize_or(Vec3::X);
        let (second_axis, third_axis) = direction.any_orthonormal_pair();
        let axes = [direction.extend(span.length() / 2.0), second_axis.extend(0.0), third_axis.extend(0.0)];
        let centre = start + span / 2.0;
        let cell = (centre / voxel_size).round().as_ivec3();
        Self { cell, sign: -1.0, offset: centre - cell.as_vec3() * voxel_size, radius, axes }
    }

    /// A brush that removes a rotated box.
    pub fn cuboid(centre: Vec3, size: Vec3, rotation: Mat3, voxel_size: f32) -> Self {
        let axes = [0, 1, 2].map(|axis| rotation.col(axis).extend(size[axis] / 2.0));
        Self { axes, ..Self::capsule(centre, Vec3::ZERO, 0.0, voxel_size) }
    }

    /// The position of `cell` relative to the centre, in metres.
    pub(super) fn get_relative_position(&self, cell: IVec3, voxel_size: f32) -> Vec3 {
        (cell - self.cell).as_vec3() * voxel_size - self.offset
    }

    pub(super) fn distance(&self, cell: IVec3, voxel_size: f32) -> f32 {
        let point = self.get_relative_position(cell, voxel_size);
        let outside = Vec3::from(self.axes.map(|axis| point.dot(axis.truncate()).abs() - axis.w));
        outside.max(Vec3::ZERO).length() + outside.max_element().min(0.0) - self.radius
    }

    /// The value of the sample at `cell` after the edit. The outer `border_layer_count` layers of the grid are
    /// unchanged.
    pub fn apply_brush(
        &self,
        grid: &VoxelGrid,
        truncation: f32,
        border_layer_count: i32,
        cell: IVec3,
        before: f32,
    ) -> f32 {
        if grid.contains(cell - border_layer_count) && grid.contains(cell + border_layer_count) {
            self.sign * (self.sign * before).max(-self.distance(cell, grid.voxel_size)).min(truncation)
        } else {
            before
        }
    }

    /// The inclusive bounds of the cells that the brush can change. If there are none, the minimum exceeds the
    /// maximum.
    pub fn compute_cell_bounds(&self, grid: &VoxelGrid, truncation: f32) -> [IVec3; 2] {
        let extent: Vec3 = self.axes.iter().map(|axis| axis.truncate().abs() * axis.w).sum();
        let radius_in_cells = ((extent + self.radius + truncation) / grid.voxel_size).ceil().as_ivec3() + 1;
        [(self.cell - radius_in_cells).max(grid.min_cell), (self.cell + radius_in_cells).min(grid.max_cell)]
    }

    /// Whether the brush can change any sample of `grid`.
    pub fn overlaps_grid(&self, grid: &VoxelGrid, truncation: f32) -> bool {
        let [min_cell, max_cell] = self.compute_cell_bounds(grid, truncation);
        min_cell.cmple(max_cell).all()
    }

    /// The bricks that the brush can change.
    pub fn iterate_bricks(&self, grid: VoxelGrid, truncation: f32) -> impl Iterator<Item = IVec3> {
        let [min_cell, max_cell] = self.compute_cell_bounds(&grid, truncation);
        let max_distance = truncation + 3f32.sqrt() * (BRICK_SIZE / 2) as f32 * grid.voxel_size;
        iterate_lattice(min_cell >> 3, max_cell >> 3).filter(move |&brick| {
            self.distance(brick * BRICK_SIZE + BRICK_SIZE / 2, grid.voxel_size) < max_distance
        })
    }

    /// The number of bricks that [`Self::iterate_bricks`] tests.
    pub fn count_candidate_bricks(&self, grid: &VoxelGrid, truncation: f32) -> u64 {
        let [min_cell, max_cell] = self.compute_cell_bounds(grid, truncation);
        ((max_cell >> 3i32) - (min_cell >> 3i32) + 1).max(IVec3::ZERO).as_u64vec3().element_product()
    }

    /// Estimates the number of bricks that the brush can change in an unbounded grid.
    pub fn estimate_brick_count(&self, voxel_size: f32, truncation: f32) -> f32 {
        self.axes
            .iter()
            .map(|axis| 2.0 * (axis.w + self.radius + truncation) / (BRICK_SIZE as f32 * voxel_size) + 1.0)
            .product()
    }
}
