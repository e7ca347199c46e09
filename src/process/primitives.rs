//! Shapes that several carving processes use.

use glam::Vec3;

use crate::field::sdf::shape::{CrossSection, Sweep};

/// The minimum length of a bore's axis, in metres.
const MIN_BORE_LENGTH: f32 = 0.05;
/// The minimum height of a basin above the stream bed, in metres.
const MIN_BASIN_HEIGHT: f32 = 0.3;

/// A tapered capsule along `direction`, whose axis starts `setback` before `wall_point` and whose tip is `depth`
/// past it. `radii` are those of the mouth and the tip.
pub(super) fn create_bore(
    wall_point: Vec3,
    direction: Vec3,
    setback: f32,
    depth: f32,
    radii: [f32; 2],
) -> Sweep {
    let ends = [
        wall_point - direction * setback,
        wall_point + direction * (depth - radii[1]).max(MIN_BORE_LENGTH - setback),
    ];
    let sweep = Sweep::new(ends, radii.map(|radius| CrossSection::rounded(radius, radius)));
    Sweep { up: direction.any_orthonormal_vector(), zero_strength_offset: -direction * depth, ..sweep }
}

/// A basin between two points of a stream bed. It extends up to `top_y`, so that it opens into the passage.
pub(super) fn create_basin(
    bed_points: [Vec3; 2],
    top_y: f32,
    depths: [f32; 2],
    half_widths: [f32; 2],
) -> Sweep {
    let half_heights =
        [0, 1].map(|end| ((top_y - bed_points[end].y).max(MIN_BASIN_HEIGHT) + depths[end]) / 2.0);
    let ends = [0, 1].map(|end| bed_points[end] + Vec3::Y * (half_heights[end] - depths[end]));
    let sections = [0, 1].map(|end| CrossSection::rounded(half_widths[end], half_heights[end]));
    Sweep { zero_strength_offset: Vec3::Y * depths[0].max(depths[1]), ..Sweep::new(ends, sections) }
}
