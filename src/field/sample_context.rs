//! The inputs and outputs of an erosion process at one sample. The CPU reference of
//! `shaders/common/sample_context.wgsl`.

use glam::{IVec3, Vec3};

use super::{EROSION_KNEE, MAX_EROSION_DEPTH, strata::Strata};
use crate::{
    Recipe,
    math::noise::{compute_phase, derive_seed, sample_gradient_noise, smooth_step},
};

/// The inputs of an erosion process at one sample.
pub(crate) struct SampleContext<'a> {
    pub recipe: &'a Recipe,
    pub strata: &'a Strata,
    /// The seed of the process's random stream.
    pub seed: u32,
    pub voxel_size: f32,
    /// The cell in the world's lattice.
    pub cell: IVec3,
    /// The position relative to the centre of the box, in metres.
    pub position: Vec3,
    /// The orientation of the carved wall: -1 on a floor, 0 on a side wall and 1 on a ceiling.
    pub facing: f32,
    /// The process weight, in `[0, 1]`.
    pub weight: f32,
    /// The strength of the process here, with the areas applied.
    pub strength: f32,
    // The remaining fields are interpolated from the flow frame.
    pub flow: Vec3,
    pub log_speed: f32,
    pub height: f32,
    pub radius: f32,
    pub reactant: f32,
    pub exposure: f32,
}

/// The erosion depth at a sample, in metres. Erosion only removes rock.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Erosion {
    /// The depth removed by dissolution.
    pub chemical: f32,
    /// The depth removed by all other processes.
    pub mechanical: f32,
    /// A mask in `[0, 1]` that protects crests and coatings from retreat.
    pub crest: f32,
}

impl Erosion {
    pub fn add_chemical(self, depth: f32) -> Self {
        Self { chemical: self.chemical + depth, ..self }
    }

    pub fn add_mechanical(self, depth: f32) -> Self {
        Self { mechanical: self.mechanical + depth, ..self }
    }

    /// The sum of both depths, soft-limited to [`MAX_EROSION_DEPTH`].
    pub fn compute_total_depth(&self) -> f32 {
        let total = self.chemical + self.mechanical;
        let excess = (total - EROSION_KNEE).max(0.0) / (MAX_EROSION_DEPTH - EROSION_KNEE);
        total.min(EROSION_KNEE) + (MAX_EROSION_DEPTH - EROSION_KNEE) * excess / (1.0 + excess * excess).sqrt()
    }
}

impl SampleContext<'_> {
    /// Gradient noise from the process's stream `stream_index`. The vertical frequency is `vertical_scale` times the
    /// horizontal frequency, so 0 gives noise that is constant in y.
    pub fn sample_noise(&self, stream_index: u32, wavelength: f32, vertical_scale: i32) -> f32 {
        sample_gradient_noise(
            compute_phase(self.cell * IVec3::new(1, vertical_scale, 1), self.voxel_size / wavelength),
            derive_seed(self.seed, stream_index),
        )
    }

    /// 1 on a side wall, and small on a ceiling or floor, where water cannot reach the beds behind the surface.
    pub fn compute_side_wall_weight(&self) -> f32 {
        1.0 - 0.85 * self.facing * self.facing
    }

    /// An anti-aliasing weight for features of size `length`: 1 from five voxels, falling to 0 at three voxels.
    pub fn compute_band_limit_weight(&self, length: f32) -> f32 {
        smooth_step(3.0, 5.0, length / self.voxel_size)
    }
}
