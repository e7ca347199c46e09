//! The input of the mesh pass that removes the enclosure of each patch's air.

use bytemuck::{Pod, Zeroable};
use glam::{IVec2, Vec2};

/// Matches `ClipRegion` in `shaders/mesh/clip.wgsl`. Lengths are in metres, and bounds are x and z.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct ClipRegion {
    /// The collar, rounded outwards to grid planes. Only triangles above `max_height` are removed within it.
    pub kept_bounds: [Vec2; 2],
    /// Nothing outside these is removed.
    pub enclosure_bounds: [Vec2; 2],
    /// The patch's columns of samples. Each has a height above which triangles outside `kept_bounds` are removed.
    pub first_cell: IVec2,
    pub cell_counts: IVec2,
    pub max_height: f32,
    pub voxel_size: f32,
    /// The index of the first column's height. The others follow, with x varying first.
    pub first_height: u32,
    /// 1 if another region follows, and otherwise 0.
    pub has_next: u32,
}

/// Whether `point` is strictly inside `bounds`.
pub(crate) fn is_within(point: Vec2, [min, max]: [Vec2; 2]) -> bool {
    (point.cmpgt(min) & point.cmplt(max)).all()
}
