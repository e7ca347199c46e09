//! The size of a stream, from its discharge.

use crate::Recipe;

/// The depth and the half-width of a stream with a discharge of 1 m³/s, in metres.
const UNIT_SIZE: [f32; 2] = [0.24, 1.1];
/// Both scale with the fourth root of the discharge, between these limits.
const MIN_SCALE: f32 = 0.35;
const MAX_SCALE: f32 = 1.5;
/// The maximum depth over a dip in the bed, as a multiple of the nominal depth.
pub(super) const MAX_DEPTH_RATIO: f32 = 1.5;
/// A stream's nominal depth, as a fraction of the limit on standing water. It is deeper over the dips in its bed.
const STREAM_WADE_FRACTION: f32 = 0.4;

/// The maximum depth of standing water, in metres, if the cave is playable by a walker who cannot swim.
pub(super) fn compute_max_depth(recipe: &Recipe) -> Option<f32> {
    recipe.walker.max_water_depth().filter(|_| recipe.is_playable())
}

/// The nominal depth and half-width, in metres, for `discharge` in m³/s where `water.strength` is `strength`.
pub(super) fn compute_channel_size(discharge: f32, strength: f32, recipe: &Recipe) -> [f32; 2] {
    // The half-width is a divisor.
    let scale = strength.max(f32::EPSILON) * discharge.sqrt().sqrt().clamp(MIN_SCALE, MAX_SCALE);
    let max_depth = compute_max_depth(recipe).map_or(f32::MAX, |depth| STREAM_WADE_FRACTION * depth);
    [(UNIT_SIZE[0] * scale).min(max_depth), UNIT_SIZE[1] * scale]
}
