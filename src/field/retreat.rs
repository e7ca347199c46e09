//! Numerical constants of the retreat pass, shared by WGSL and the CPU reference. Its rates are in `process::retreat`.

shader_constants! {
    /// Retreat fades out from this fraction of the truncation distance to the truncation distance.
    pub(crate) RETREAT_FADE_START: f32 = 0.4;
    /// The lower bound on the squared gradient when curvature is computed.
    pub(crate) MIN_GRADIENT_SQUARED: f32 = 0.25;
    /// The range of squared curvature, per squared voxel, over which a wall is classified as an edge.
    pub(crate) EDGE_CURVATURE_START: f32 = 0.02;
    pub(crate) EDGE_CURVATURE_END: f32 = 0.3;
    /// The amplitude and frequency of the second octave of the etching pattern, relative to the first.
    pub(crate) ETCH_OCTAVE_GAIN: f32 = 0.4;
    pub(crate) ETCH_LACUNARITY: f32 = 2.5;
    /// The noise value at which an etched patch starts in the first iteration, and the width of its edge.
    pub(crate) ETCH_THRESHOLD: f32 = 0.25;
    pub(crate) ETCH_EDGE_WIDTH: f32 = 0.2;
}
