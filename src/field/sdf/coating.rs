//! Coatings: calcite that conforms to the eroded rock. The CPU reference of `shaders/common/coating.wgsl`.
//!
//! A coating has no surface of its own. It is an offset of the low-pass filtered bedrock, within a vertical *envelope*
//! whose horizontal section is a capsule. The offset falls to zero inside the envelope, and the rest of the envelope
//! changes only the material.
//!
//! | Member | Meaning |
//! |---|---|
//! | `shape.axis`, `shape.length` | Down, from the top of the envelope to its bottom |
//! | `shape.up` | Horizontal: out of the wall, or along a joint |
//! | `shape.start_section` | The radius at the top, the elongation along and against `up`, and the extent against `up` |
//! | `shape.section_delta` | The gain in radius, the shift along `up`, the drop over which both occur, and the depth at which the thickness is full, in radii |
//! | `detail` | The thickness, the convexity from 0 to 1, and the amplitudes of tiers and ribs in thicknesses |
//! | `waves` | The frequencies of tiers and ribs in cycles per metre, the phase, and the rate at which the thickness decays in front of the capsule's segment, per m² |

use std::f32::consts::PI;

use glam::{IVec3, Vec2, Vec3};

use super::solid::{AnalyticSolid, COATING, TERRACES};
use crate::math::noise::{mix, smooth_max, smooth_min, smooth_step};

shader_constants! {
    /// The radius of the low-pass filter of the bedrock, in voxels. The shader's vertical filter assumes this value.
    FILTER_RADIUS: i32 = 2;
    /// How strongly the filtered field is expanded where truncation has flattened it, from 0 to 1.
    FILTER_EXPANSION: f32 = 0.82;
    /// The maximum offset that the expanded field can carry, in truncation distances.
    pub(crate) MAX_OFFSET_TRUNCATIONS: f32 = 1.35;

    /// The width of the border that has no thickness, in metres, and the rate at which the offset falls within it.
    pub(super) BORDER_WIDTH: f32 = 0.12;
    BORDER_SLOPE: f32 = 2.0;
    /// The fraction of the gain in radius that is concentrated at the bottom.
    ENVELOPE_FLARE: f32 = 0.6;
    /// The frequency of the lobes of the outline in radians per metre, and their amplitude in radii.
    OUTLINE_FREQUENCY: f32 = 3.1;
    OUTLINE_AMPLITUDE: f32 = 0.2;
    /// The gradient of the envelope's depth at its flat ends, their displacement by lobes and their fillet, in metres.
    END_SLOPE: f32 = 2.0;
    END_AMPLITUDE: f32 = 0.15;
    END_BLEND: f32 = 0.4;
    /// The gradient of the material's depth inside the envelope, its limit and its inset in metres, and its gain from
    /// thickness. Where a coating has no thickness, the depth stays near zero, which is drawn as a translucent glaze.
    GLAZE_SLOPE: f32 = 0.2;
    MAX_GLAZE_DEPTH: f32 = 0.13;
    GLAZE_INSET: f32 = 0.11;
    THICKNESS_GAIN: f32 = 0.5;
    /// The frequency of the vertical streaks in that glaze in radians per metre, and their amplitude in metres.
    STREAK_FREQUENCY: f32 = 7.0;
    STREAK_AMPLITUDE: f32 = 0.035;
    /// The thickness at the top, as a fraction of that at the bottom.
    TOP_THICKNESS: f32 = 0.7;

    /// The weight of the distance across the floor in the length of the flow path.
    FLOOR_PATH_WEIGHT: f32 = 0.9;
    /// The distance across the floor at which the ribs have twice their spacing, in metres.
    RIB_DIVERGENCE: f32 = 1.6;
    /// The fraction of a tier over which its canopy grows, above the undercut.
    CANOPY_FRACTION: f32 = 0.72;
    /// The width of a canopy, in ribs, and the length of the pendant below a rib, in tiers.
    CANOPY_WIDTH: f32 = 2.7;
    PENDANT_LENGTH: f32 = 0.14;
}

/// An approximate distance to the bedrock in metres, from the mean of its truncated field.
fn expand_filtered_distance(mean: f32, truncation: f32) -> f32 {
    let saturation = mean.min(0.0) / truncation;
    mean / (1.0 - FILTER_EXPANSION * saturation * saturation).sqrt()
}

/// The low-pass filtered distance to the bedrock, in metres. `get_sample` gives the truncated field at the horizontal and the
/// vertical offset of a cell.
///
/// The filter is a vertical box over five columns: the four diagonal ones, and the centre with twice their weight.
pub(crate) fn filter_distance(truncation: f32, get_sample: impl Fn(IVec3, i32) -> f32) -> f32 {
    let mut sum = 0.0;
    for [x, z, weight] in [[-1, -1, 1], [1, -1, 1], [-1, 1, 1], [1, 1, 1], [0, 0, 2]] {
        let column = IVec3::new(x, 0, z) * FILTER_RADIUS;
        sum += weight as f32 * (-FILTER_RADIUS..=FILTER_RADIUS).map(|y| get_sample(column, y)).sum::<f32>();
    }
    expand_filtered_distance(sum / (6 * (2 * FILTER_RADIUS + 1)) as f32, truncation)
}

/// A point in the envelope of a coating.
pub(super) struct CoatingSample {
    /// The signed depth inside the envelope, in metres.
    pub depth: f32,
    /// The thickness before tiers and ribs, in metres. They only reduce it.
    pub thickness: f32,
    /// The distances across the flow, out from the wall's foot, and down from the top, in metres.
    position: Vec3,
}

impl CoatingSample {
    /// Zero inside the envelope's border, and negative from there outwards, in metres.
    fn compute_border_offset(&self) -> f32 {
        BORDER_SLOPE * (self.depth - BORDER_WIDTH).min(0.0)
    }
}

impl AnalyticSolid {
    /// Whether it is a [`COATING`] or [`TERRACES`].
    pub fn is_conformal(&self) -> bool {
        matches!(self.kind, COATING | TERRACES)
    }

    /// The signed depth of a relative `point` inside a conformal solid's envelope, and an upper bound on the thickness
    /// there, in metres.
    pub fn evaluate_envelope(&self, point: Vec3) -> [f32; 2] {
        let sample = self.sample_coating(point);
        [sample.depth, sample.thickness]
    }

    /// As [`Self::evaluate_envelope`], with the depth inside the calcite material.
    pub fn evaluate_material(&self, point: Vec3) -> [f32; 2] {
        let [depth, thickness] = self.evaluate_envelope(point);
        let angles = STREAK_FREQUENCY * point + self.waves.z;
        let streaks = (angles.x + 1.5 * (0.8 * angles.z).sin()).sin();
        let glaze = depth.min(GLAZE_SLOPE * depth).min(MAX_GLAZE_DEPTH) - GLAZE_INSET;
        // The envelope of terraces includes walls, to which they add nothing.
        let gain = if self.kind == COATING { THICKNESS_GAIN } else { 0.0 };
        [glaze + gain * thickness + STREAK_AMPLITUDE * streaks, thickness]
    }

    pub(super) fn sample_coating(&self, point: Vec3) -> CoatingSample {
        let local = self.shape.rotate_to_local(point);
        let (section, delta) = (self.shape.start_section, self.shape.section_delta);
        let phase = self.waves.z;
        let descent = (local.z / delta.z).clamp(0.0, 1.0);
        let outward = local.y - delta.y * descent;
        let front = outward - outward.clamp(-section.z, section.y);
        let angles = Vec3::new(local.x, outward, local.z) * OUTLINE_FREQUENCY;
        let lobes = 0.6 * (angles.x + 0.3 * angles.z + phase).sin()
            + 0.4 * (1.3 * angles.y + 0.7 * angles.z - 0.8 * angles.x + 2.0 * phase).sin();
        let radius = section.x + delta.x * descent * mix(1.0, descent, ENVELOPE_FLARE);
        let side_depth = radius * (1.0 + OUTLINE_AMPLITUDE * lobes) - Vec2::new(local.x, front).length();
        let end_distance = local.z.min(self.shape.length - local.z).min(outward + section.w);
        let depth = smooth_min(side_depth, END_SLOPE * (end_distance + END_AMPLITUDE * lobes), END_BLEND);
        let core = (depth / (delta.w * radius)).clamp(0.0, 1.0);
        let profile =
            core * core * mix(1.0, 3.0 - 2.0 * core, self.detail.y) / (1.0 + self.waves.w * front * front);
        CoatingSample {
            depth,
            thickness: self.detail.x * profile * mix(TOP_THICKNESS, 1.0, descent),
            position: Vec3::new(local.x, front.max(0.0), local.z),
        }
    }

    /// An upper bound on the offset of a coating's surface from the filtered bedrock at a relative `point`, in metres.
    pub fn compute_max_offset(&self, point: Vec3) -> f32 {
        let sample = self.sample_coating(point);
        sample.thickness + sample.compute_border_offset()
    }

    /// The offset of a coating's surface from the filtered bedrock, in metres.
    fn compute_coating_offset(&self, sample: &CoatingSample) -> f32 {
        let [lateral, front, drop] = sample.position.to_array();
        let [tier_frequency, rib_frequency, phase, _] = self.waves.to_array();
        let across = PI * rib_frequency * lateral * RIB_DIVERGENCE / (RIB_DIVERGENCE + front);
        let warp = (0.37 * across + phase).sin();
        let rib = (across + 0.9 * warp + 0.25 * drop).sin().abs();
        let path = (drop + FLOOR_PATH_WEIGHT * front) * tier_frequency + 0.3 * warp - PENDANT_LENGTH * rib;
        let tier = path.floor();
        // The canopy is zero at both ends of its tier, so each tier can have a different phase.
        let growth = ((path - tier) / CANOPY_FRACTION).min(1.0);
        let lobe = (across / CANOPY_WIDTH + 2.4 * tier + phase).sin().abs();
        let canopy =
            growth * (2.0 - growth) * smooth_step(1.0, CANOPY_FRACTION, path - tier) * mix(0.3, 1.0, lobe);
        let relief = (1.0 - self.detail.z * (1.0 - canopy)) * (1.0 - self.detail.w * (1.0 - rib));
        sample.thickness * relief + sample.compute_border_offset()
    }

    /// The value of a sample after a coating is added. `get_bedrock` returns the sample's
    /// [filtered](filter_distance) distance.
    pub fn apply_coating(
        &self,
        point: Vec3,
        before: f32,
        truncation: f32,
        get_bedrock: impl FnOnce() -> f32,
    ) -> f32 {
        let offset = self.compute_coating_offset(&self.sample_coating(point));
        // The filter is expensive. Its result is at most `truncation`, so it has no effect below this offset.
        if offset < -2.0 * truncation - self.blend_width {
            return before;
        }
        smooth_max(before, get_bedrock() + offset, self.blend_width)
    }

    /// The bounds, relative to the start, of a conformal solid's envelope and `margin` metres round it.
    pub(super) fn compute_envelope_bounds(&self, margin: f32) -> (Vec3, Vec3) {
        let shape = &self.shape;
        let (section, delta) = (shape.start_section, shape.section_delta);
        let radius = (section.x + delta.x) * (1.0 + OUTLINE_AMPLITUDE) + margin;
        let end_margin = END_AMPLITUDE + margin / END_SLOPE;
        let [front, back] =
            [delta.y.max(0.0) + section.y, delta.y.min(0.0) - section.z].map(|y| shape.up * y);
        let extent = Vec3::new(radius, 0.0, radius);
        (
            front.min(back) - extent - Vec3::Y * (shape.length + end_margin),
            front.max(back) + extent + Vec3::Y * end_margin,
        )
    }
}
