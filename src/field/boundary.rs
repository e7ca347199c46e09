//! Constants of the boundary pass, shared by WGSL and the CPU reference.

shader_constants! {
    /// The wavelength of the noise that displaces the envelope, in metres.
    pub(crate) ENVELOPE_WAVELENGTH: f32 = 5.0;
    /// The noise magnitude at which the envelope reaches its minimum or maximum depth.
    pub(crate) ENVELOPE_NOISE_RANGE: f32 = 0.8;
    /// The minimum distance over which a region's shapes fade in from its halo, in metres.
    pub(crate) SEAM_FADE: f32 = 0.55;
    /// The maximum of that distance.
    pub(crate) MAX_SEAM_FADE: f32 = 3.0 * SEAM_FADE;
    /// The minimum thickness of rock that remains at the sides of the box after erosion, in metres.
    pub(crate) ENVELOPE_MARGIN: f32 = 0.1;
    /// How far inside a closed box the sealing surface lies, in voxels.
    pub(crate) SEAL_DEPTH_VOXELS: f32 = 0.1;
}
