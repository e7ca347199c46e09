//! Procedural patterns that several processes share. The CPU reference of `shaders/common/rock.wgsl`.

use glam::{IVec3, Vec2, Vec3};

use super::sample_context::SampleContext;
use crate::math::{
    iterate_lattice,
    noise::{
        PHASE_ONE, compute_lattice_keys, compute_phase, derive_seed, get_phase_fraction, hash_lattice_point,
        hash_to_vector, rotate_to_lattice, sample_gradient_noise, smooth_step,
    },
};

shader_constants! {
    /// Scallop length times flow speed in Curl's relation, in m²/s: a Reynolds number of 23,000 in water at 10 °C.
    pub(crate) CURL_CONSTANT: f32 = 0.03;
    /// The maximum scallop length, as a fraction of the passage radius.
    MAX_SCALLOP_RADIUS_FRACTION: f32 = 0.7;
    /// The lower bound on that maximum length, in voxels.
    MIN_SCALLOP_VOXELS: f32 = 5.5;
    /// The maximum offset of a cell's centre from its lattice point along each axis, in scallop lengths.
    JITTER: f32 = 0.36;
    /// The squared radius of a cell, in squared scallop lengths. It keeps each cell within the 3³ search
    /// neighbourhood.
    CELL_RADIUS_SQUARED: f32 = 0.62;
    /// The curvature that an asymmetry of 1 adds to the upstream and downstream faces of a cell. A lower downstream
    /// value would extend the cell past the search neighbourhood.
    UPSTREAM_SKEW: f32 = 2.0;
    DOWNSTREAM_SKEW: f32 = -0.5;
    /// Converts squared distance to depth, for a depth-to-length ratio of 1/8.
    SCALLOP_CURVATURE: f32 = 0.85;
    /// The depth that flattening converges to. It is large enough to keep the crests inside the rock.
    MEAN_SCALLOP_DEPTH: f32 = 0.24;
    /// The smoothing radius of the absolute value in ridged noise, in noise units.
    RIDGE_ROUNDING: f32 = 0.07;
    /// The spacing of the rock's permeable paths, in metres.
    PORE_WAVELENGTH: f32 = 2.6;
    /// The spacing of the three taps of streak noise, in wavelengths.
    STREAK_STEP: f32 = 0.55;
    /// Restores the variance of the sum of those taps: about `1 / sqrt(3)`.
    STREAK_GAIN: f32 = 0.58;
    /// The difference between the two greatest cell depths at which the crest mask reaches 0.
    CREST_MASK_WIDTH: f32 = 0.25;
}

/// A sample of cellular (Worley) noise: its penetration depths into the nearby cells, in squared scallop lengths.
pub(crate) struct ScallopCells {
    pub max_depth: f32,
    pub second_depth: f32,
    /// The Euclidean norm of all the depths: a smooth maximum, without crests.
    pub smooth_depth: f32,
}

impl ScallopCells {
    /// The depth of a scalloped wall, in scallop lengths. Cell centres lie at varying distances from the wall, which
    /// adds low-frequency variation. `flattening` is the fraction of it to subtract, and also widens the troughs.
    pub fn compute_scallop_depth(&self, flattening: f32) -> f32 {
        let depth = self.max_depth - flattening * (self.smooth_depth - MEAN_SCALLOP_DEPTH);
        SCALLOP_CURVATURE * depth.max(0.0)
    }

    /// 1 on the crest between two cells, falling to 0 beside it.
    pub fn compute_crest_mask(&self) -> f32 {
        smooth_step(CREST_MASK_WIDTH, 0.0, self.max_depth - self.second_depth)
    }
}

impl SampleContext<'_> {
    /// One octave of ridged noise, where octave 0 is the largest: 0 on a ridge, and about 0.5 in a depression.
    pub fn sample_relief_octave(&self, octave: u32, wavelength: f32) -> f32 {
        // Octave 0 is compressed vertically, like the beds, and biased towards depressions.
        let (vertical_scale, bias) = if octave == 0 { (2, 0.25) } else { (1, 0.0) };
        let phase = compute_phase(self.cell * IVec3::new(1, vertical_scale, 1), self.voxel_size / wavelength);
        let value = sample_gradient_noise(phase, derive_seed(self.strata.uniform.relief_seed, octave)) + bias;
        (value * value + RIDGE_ROUNDING * RIDGE_ROUNDING).sqrt() - RIDGE_ROUNDING
    }

    /// The relative permeability of the rock, in `[0, 1]`.
    pub fn sample_permeability(&self) -> f32 {
        let phase = compute_phase(self.cell, self.voxel_size / PORE_WAVELENGTH);
        let [sheet_noise, tube_noise] = [0, 1].map(|stream_index| {
            sample_gradient_noise(phase, derive_seed(self.strata.uniform.pore_seed, stream_index))
        });
        // As the contrast rises, the zero set of one noise (sheets) narrows to that of both (tubes).
        let contrast = self.strata.uniform.contrast;
        let distance = Vec2::new(sheet_noise, tube_noise * contrast * contrast).length();
        smooth_step(0.6 - 0.42 * contrast.sqrt(), 0.04, distance)
    }

    /// The base-2 logarithm of the scallop length in metres, from Curl's relation, limited by the passage radius.
    pub fn compute_log_scallop_length(&self) -> f32 {
        let curl_log_length = (self.recipe.scallops.scale * CURL_CONSTANT).log2() - self.log_speed;
        curl_log_length
            .min((MAX_SCALLOP_RADIUS_FRACTION * self.radius).max(MIN_SCALLOP_VOXELS * self.voxel_size).log2())
    }

    /// Samples cellular noise with cells of size `length`. `asymmetry` steepens their upstream faces.
    pub fn sample_scallop_cells(
        &self,
        stream_index: u32,
        length: f32,
        flow: Vec3,
        asymmetry: f32,
    ) -> ScallopCells {
        let phase = compute_phase(self.cell, self.voxel_size / length);
        let position = get_phase_fraction(phase) - 0.5;
        let lattice_flow = rotate_to_lattice(flow);
        let seed = derive_seed(self.seed, stream_index);
        let mut max_depth = 0.0f32;
        let mut second_depth = 0.0f32;
        let mut squared_sum = 0.0;
        for step in iterate_lattice(IVec3::NEG_ONE, IVec3::ONE) {
            let keys = compute_lattice_keys(phase, step);
            let offset = position
                - step.as_vec3()
                - hash_to_vector(hash_lattice_point(keys.x ^ keys.y ^ keys.z ^ seed)) * JITTER;
            let downstream = offset.dot(lattice_flow);
            let skew = if downstream < 0.0 { UPSTREAM_SKEW } else { DOWNSTREAM_SKEW } * asymmetry;
            let depth =
                (CELL_RADIUS_SQUARED - offset.length_squared() - skew * downstream * downstream).max(0.0);
            second_depth = second_depth.max(max_depth.min(depth));
            max_depth = max_depth.max(depth);
            squared_sum += depth * depth;
        }
        ScallopCells { max_depth, second_depth, smooth_depth: squared_sum.sqrt() }
    }

    /// Noise that is stretched along the flow by a three-tap line integral convolution. Unlike scaled coordinates, it
    /// does not distort where the flow turns.
    pub fn sample_streak_noise(&self, stream_index: u32, wavelength: f32) -> f32 {
        let phase = compute_phase(self.cell, self.voxel_size / wavelength);
        let seed = derive_seed(self.seed, stream_index);
        let step = (rotate_to_lattice(self.flow) * (STREAK_STEP * PHASE_ONE)).as_ivec3().as_uvec3();
        STREAK_GAIN
            * (sample_gradient_noise(phase.wrapping_sub(step), seed)
                + sample_gradient_noise(phase, seed)
                + sample_gradient_noise(phase.wrapping_add(step), seed))
    }
}
