//! The colour of water, for renderers that blend it by alpha.

use glam::{Vec3, Vec4};

use crate::{
    Vertex,
    appearance::Palette,
    math::noise::{mix, smooth_step},
    water::MAX_ENCODED_DEPTH,
};

/// The brightness of shallow water, relative to the palette's colour of deep water.
const SHALLOW_WATER_GAIN: f32 = 3.0;
/// Water reaches `SHORE_OPACITY` at `SHORE_DEPTH` metres, and then absorbs this fraction of the rest for each metre.
const SHORE_DEPTH: f32 = 0.08;
const SHORE_OPACITY: f32 = 0.3;
const WATER_EXTINCTION: f32 = 1.2;

/// The linear colour and the opacity of a vertex of water. It is transparent at the shore, and grows darker and more
/// opaque with its depth.
pub fn compute_water_color(palette: &Palette, vertex: &Vertex) -> Vec4 {
    get_shallow_water_color(palette).extend(1.0) * compute_water_tint(vertex)
}

/// The brightest colour that water has.
pub(crate) fn get_shallow_water_color(palette: &Palette) -> Vec3 {
    (SHALLOW_WATER_GAIN * palette.water.color).min(Vec3::ONE)
}

/// The factor on [`get_shallow_water_color`], and the opacity.
pub(crate) fn compute_water_tint(vertex: &Vertex) -> Vec4 {
    let depth = MAX_ENCODED_DEPTH * f32::from(vertex.surface[1]) / 255.0;
    let absorbed = 1.0 - libm::expf(-WATER_EXTINCTION * depth);
    let opacity = smooth_step(0.0, SHORE_DEPTH, depth) * mix(SHORE_OPACITY, 1.0, absorbed);
    Vec3::splat(mix(1.0, 1.0 / SHALLOW_WATER_GAIN, absorbed)).extend(opacity)
}
