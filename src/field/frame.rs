//! The flow frame: the hydrological state at a position. The CPU reference of `shaders/common/frame.wgsl`.
//!
//! The frame varies over metres, so it is computed once at the brick corners, by inverse-distance weighting of the
//! network's points, and interpolated from there. The result is continuous at junctions and bends.

use bytemuck::{Pod, Zeroable};
use glam::{IVec3, Vec3};

shader_constants! {
    /// The number of weights in a frame: one for each erosion process, and one at [`WETNESS_WEIGHT_INDEX`].
    pub(crate) MAX_PROCESS_WEIGHTS: u32 = 16;
    /// The index of the weight that measures present-day water flow.
    pub(crate) WETNESS_WEIGHT_INDEX: u32 = MAX_PROCESS_WEIGHTS - 1;
    /// The number of four-component texels in a [`FlowFrame`].
    pub(crate) FRAME_TEXELS: i32 = (size_of::<FlowFrame>() / 16) as i32;
    /// The distance from a passage's wall at which its blend weight reaches 0, in metres.
    pub(crate) FLOW_SOURCE_RANGE: f32 = 7.0;
    /// The `height` of a frame in a brick at the side of an endless region, away from its seams, in metres. Such a frame
    /// is also dry. Both regions then find the same wet border on a wall that an edit opens through the side.
    pub(crate) SIDE_FRAME_HEIGHT: f32 = 3.0;
    /// A blended process weight below this becomes 0, so that the process can skip distant bricks.
    pub(crate) WEIGHT_THRESHOLD: f32 = 0.08;
    /// The distance over which a seam's frame is blended into the region's frame, in metres.
    SEAM_FRAME_FADE: f32 = 1.0;
}

/// The number of brick corners in a chunk: 5³.
pub(crate) const CHUNK_CORNERS: usize = 125;

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct FlowFrame {
    /// The downstream direction. It is shorter than 1 where opposing flows meet, which fades directional features.
    pub flow: Vec3,
    /// The base-2 logarithm of the speed in m/s.
    pub log_speed: f32,
    /// The height above the bed of the passage, in metres.
    pub height: f32,
    /// The passage's mean radius, in metres.
    pub radius: f32,
    /// The remaining fraction of the water's dissolution capacity.
    pub reactant: f32,
    /// The fraction of the flow that reaches the wall.
    pub exposure: f32,
    /// The weight of each erosion process, in `[0, 1]`.
    pub weights: [f32; MAX_PROCESS_WEIGHTS as usize],
}

/// A point of the passage network from which frames are blended. `frame.height` is the height of this point.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct FlowSource {
    pub cell: IVec3,
    /// The length of passage that the point represents, in metres.
    pub length: f32,
    pub offset: Vec3,
    /// The distance from the point to the wall, in metres.
    pub wall_distance: f32,
    pub frame: FlowFrame,
}

impl FlowSource {
    /// The blend weight at `offset` metres from the source. The quartic falloff makes the nearest passage dominate.
    pub fn compute_blend_weight(&self, offset: Vec3) -> f32 {
        let outside_distance = (offset.length() - self.wall_distance).max(0.0);
        let falloff = (1.0 - outside_distance / FLOW_SOURCE_RANGE).max(0.0) / (1.0 + outside_distance);
        self.length * (falloff * falloff) * (falloff * falloff)
    }

    /// For a seam source: the fraction of the frame at `offset` that comes from the region's passages, at `depth` metres
    /// inside the region. It is 0 within `length` of the side and `wall_distance` of the source.
    pub fn compute_seam_blend(&self, offset: Vec3, depth: f32) -> f32 {
        ((depth - self.length).max(offset.length() - self.wall_distance) / SEAM_FRAME_FADE).clamp(0.0, 1.0)
    }
}

/// The index of a brick corner within its chunk.
pub(crate) fn get_corner_index(corner: IVec3) -> usize {
    corner.dot(IVec3::new(1, 5, 25)) as usize
}
