//! The uniform that holds one dispatch's arguments: `Args` in `shaders/common/dispatch.wgsl`.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

/// A `bool` in a uniform, where WGSL allows only a `u32` that is 0 or 1.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct Bool32(u32);

impl From<bool> for Bool32 {
    fn from(value: bool) -> Self {
        Self(value.into())
    }
}

/// The WGSL struct documents each field. A field has one meaning, and is 0 for kernels that do not read it.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Args {
    pub parts: [u32; 2],
    pub group_offset: u32,
    pub first: u32,
    pub count: u32,
    pub seed: u32,
    pub strength: f32,
    pub statistics_index: u32,

    pub seam_count: u32,
    pub is_near_list: Bool32,
    pub list_index: u32,
    pub process_mask: u32,
    pub max_carve_depth: f32,
    pub floor_relief: f32,
    pub iteration: u32,
    pub is_closed: Bool32,
    pub border_layer_count: u32,

    pub is_air_phase: Bool32,
    pub region_count: u32,
    pub component_capacity: u32,
    pub direction_count: u32,
    pub anchor_count: u32,

    pub is_top_level: Bool32,
    pub vertex_capacity: u32,
    pub triangle_capacity: u32,
    pub chunk_count: u32,
    pub supersample_shift: u32,
    pub is_smoothing: Bool32,
}

impl Args {
    /// Arguments for a range of tasks, slots or words.
    pub fn from_range(range: Range<usize>) -> Self {
        Self { first: range.start as u32, count: range.len() as u32, ..Self::default() }
    }
}
