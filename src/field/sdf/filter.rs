//! Edits that smooth or flatten the surface inside their brush. The CPU reference of `shaders/pass/filter.wgsl`.

use bytemuck::{Pod, Zeroable};
use glam::{IVec3, Vec3};

use super::brush::Brush;
use crate::{
    field::{BRICK_SIZE, Samples, VoxelGrid, get_sample_index, get_sample_offset},
    math::{
        iterate_lattice,
        noise::{mix, smooth_step},
    },
};

shader_constants! {
    /// The radius of the box filter that smooths, in voxels.
    SMOOTHING_RADIUS: i32 = 2;
    /// The depth inside a brush at which its filter has full effect, as a fraction of the greatest depth.
    FILTER_FADE_FRACTION: f32 = 0.5;
}

/// The side of a brick with the samples around it that smoothing reads.
const PADDED_SIZE: usize = (BRICK_SIZE + 2 * SMOOTHING_RADIUS) as usize;
const KERNEL_SIZE: usize = 2 * SMOOTHING_RADIUS as usize + 1;

/// A blend of the field towards a target: its local mean, or the distance to a plane through the brush's centre.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Filter {
    pub brush: Brush,
    /// The plane's unit normal, towards the air.
    pub normal: Vec3,
    /// 1 for the mean, and 0 for the plane.
    pub is_smoothing: u32,
}

/// An edit on the grid.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum EditOperation {
    /// Adds or subtracts the brush.
    Solid(Brush),
    Filter(Filter),
}

impl EditOperation {
    /// The volume that it changes.
    pub fn brush(&self) -> &Brush {
        match self {
            Self::Solid(brush) | Self::Filter(Filter { brush, .. }) => brush,
        }
    }

    /// Whether its result in one brick depends on the adjacent bricks.
    pub fn has_stencil(&self) -> bool {
        matches!(self, Self::Filter(filter) if filter.is_smoothing == 1)
    }
}

impl Filter {
    /// The samples of `brick` after the edit. `get_sample` gives any cell of the grid before it.
    ///
    /// The outer `border_layer_count` layers of the grid are unchanged. Smoothing also leaves the samples that the next
    /// region of an endless cave shares, because the two regions would read different ones.
    pub fn filter_brick(
        &self,
        grid: &VoxelGrid,
        truncation: f32,
        border_layer_count: i32,
        brick: IVec3,
        get_sample: impl Fn(IVec3) -> f32,
    ) -> Samples {
        let first_cell = brick * BRICK_SIZE;
        let means = (self.is_smoothing == 1).then(|| compute_means(grid, first_cell, &get_sample));
        let min_half_extent = self.brush.axes.iter().map(|axis| axis.w).fold(f32::MAX, f32::min);
        let fade_depth = FILTER_FADE_FRACTION * (self.brush.radius + min_half_extent);
        std::array::from_fn(|index| {
            let cell = first_cell + get_sample_offset(index);
            let before = get_sample(cell);
            let is_inside =
                grid.contains(cell - border_layer_count) && grid.contains(cell + border_layer_count);
            if !is_inside || means.is_some() && grid.is_in_halo(cell) {
                return before;
            }
            let plane_depth = -self.brush.get_relative_position(cell, grid.voxel_size).dot(self.normal);
            let target =
                means.as_ref().map_or(plane_depth, |means| means[index]).clamp(-truncation, truncation);
            mix(before, target, smooth_step(0.0, fade_depth, -self.brush.distance(cell, grid.voxel_size)))
        })
    }
}

/// The mean of the box around each sample of a brick. Cells are clamped to the grid, since the rock past an open side
/// is not a wall.
fn compute_means(grid: &VoxelGrid, first_cell: IVec3, get_sample: impl Fn(IVec3) -> f32) -> Samples {
    let padded: Vec<f32> =
        iterate_lattice(first_cell - SMOOTHING_RADIUS, first_cell + BRICK_SIZE - 1 + SMOOTHING_RADIUS)
            .map(|cell| get_sample(cell.clamp(grid.min_cell, grid.max_cell)))
            .collect();
    let mut means = [0.0; _];
    for base in iterate_lattice(IVec3::ZERO, IVec3::new(BRICK_SIZE - 1, 0, BRICK_SIZE - 1)) {
        let layer_sums: [f32; PADDED_SIZE] = std::array::from_fn(|y| {
            let rows =
                (base.z as usize..).take(KERNEL_SIZE).map(|z| &padded[PADDED_SIZE * (y + PADDED_SIZE * z)..]);
            rows.flat_map(|row| &row[base.x as usize..][..KERNEL_SIZE]).sum()
        });
        for (y, layers) in (0..).zip(layer_sums.windows(KERNEL_SIZE)) {
            means[get_sample_index(base.with_y(y))] = layers.iter().sum::<f32>() / KERNEL_SIZE.pow(3) as f32;
        }
    }
    means
}
