//! The input of the ground pass for one vertical column of samples, and the constants that WGSL shares.

use bytemuck::{Pod, Zeroable};

shader_constants! {
    /// The horizontal wavelength of the noise that forms ledges on an outcrop, in metres.
    pub(crate) LEDGE_WAVELENGTH: f32 = 9.0;
    /// The ratio of that wavelength to the vertical one.
    pub(crate) LEDGE_ELONGATION: i32 = 5;
    /// The noise magnitude at which a ledge has its full depth.
    pub(crate) LEDGE_NOISE_RANGE: f32 = 0.2;
    /// The ledges' fraction of an outcrop's relief. Crags have the rest.
    pub(crate) LEDGE_WEIGHT: f32 = 0.45;
    /// The wavelength of the crags, in metres.
    pub(crate) CRAG_WAVELENGTH: f32 = 3.2;
    /// The height over which the relief fades in from the foot of an outcrop, in metres.
    pub(crate) FOOT_FADE: f32 = 1.2;
    /// The width of the fillet between the ground and the cave, in voxels.
    pub(crate) GROUND_BLEND_VOXELS: f32 = 2.0;
}

/// Matches `GroundColumn` in `shaders/pass/ground.wgsl`. Lengths are in metres.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct GroundColumn {
    pub height: f32,
    /// The y of the ground's unit normal, which converts a height difference to a distance.
    pub normal_y: f32,
    /// The depth of an outcrop's relief.
    pub relief: f32,
    /// The height of the foot of the outcrop, below which it has no relief.
    pub foot_height: f32,
}

impl GroundColumn {
    /// A column outside every patch, which the pass leaves unchanged.
    pub const UNCHANGED: Self = Self { height: 1e5, normal_y: 1.0, relief: 0.0, foot_height: 0.0 };
}
