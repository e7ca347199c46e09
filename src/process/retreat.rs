//! Retreat: slow dissolution of the finished walls. It reads neighbouring samples, so it has a dedicated
//! pass: `shaders/pass/retreat.wgsl`.

use super::Process;
use crate::math::streams;

pub(super) const PROCESS: Process = Process::new(streams::RETREAT);

shader_constants! {
    /// The displacement of the wall in one iteration, in voxels per unit of curvature.
    pub(crate) ROUNDING_RATE: f32 = 0.36;
    /// The corresponding rate for edges and corners.
    pub(crate) EDGE_RATE: f32 = 0.3;
    /// The stability limit on the sum of both rates. Above it, a one-voxel bump overshoots into a pit.
    pub(crate) STABLE_RATE: f32 = 0.25;
    /// The maximum displacement over all iterations, in voxels. Beyond it, the surface would approach the field's
    /// truncation distance and show grid artefacts.
    pub(crate) LONGEST_RETREAT: f32 = 1.3;
    /// The fraction by which a crest or a coating reduces retreat.
    pub(crate) CREST_PROTECTION: f32 = 0.85;
    /// The uniform etch depth of one iteration at the mean reaction rate, in metres.
    pub(crate) ETCH_DEPTH: f32 = 0.015;
    /// The maximum deviation of the reaction rate, as a fraction of its mean.
    pub(crate) RATE_SPREAD: f32 = 0.7;
    /// The depth that one iteration adds to a patch, in metres.
    pub(crate) PATCH_DEPTH: f32 = 0.07;
    /// The width of the larger patches, in metres. The smaller are 2.5 times finer.
    pub(crate) PATCH_WAVELENGTH: f32 = 2.4;
    /// The decrease per iteration of the noise threshold that bounds the patches.
    pub(crate) PATCH_GROWTH: f32 = 0.09;
}
