//! A software rasteriser for a cavern's 3D form, with an orthographic camera. It needs no graphics adapter.

use glam::{IVec2, Mat3, UVec2, Vec2, Vec3};
use image::RgbaImage;
use rayon::prelude::*;

use super::{
    Solid,
    grid::{cell_centre, iter_rectangle},
    palette::{BACKGROUND, pack_rgba, unpack_rgb},
};

/// Points towards the light.
const LIGHT_DIRECTION: Vec3 = Vec3::new(-0.45, 0.8, 0.4);
const AMBIENT_LIGHT: f32 = 0.5;
const DIFFUSE_LIGHT: f32 = 0.62;
const MIN_BRIGHTNESS: f32 = 0.3;
/// In radians.
const DEFAULT_YAW: f32 = 0.25;
const DEFAULT_PITCH: f32 = 0.9;
/// The size of a fitted picture, in half extents of the meshes. The excess over 2 is the margin.
const FIT_RATIO: f32 = 2.05;
/// Pixel rows per parallel task.
const ROWS_PER_BAND: usize = 128;

/// An orthographic camera for a cavern's 3D form.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Orbit {
    /// The point at the centre of the picture, in metres.
    pub target: Vec3,
    /// The rotation about the vertical axis, in radians.
    pub yaw: f32,
    /// The elevation above the horizon, in radians.
    pub pitch: f32,
    /// Pixels per metre.
    pub scale: f32,
}

impl Orbit {
    /// Fits all `solids` into a picture of `size` pixels, seen from above and in front.
    pub fn whole(solids: &[Solid], size: [u32; 2]) -> Self {
        let orbit = Self { target: Vec3::ZERO, yaw: DEFAULT_YAW, pitch: DEFAULT_PITCH, scale: 1.0 };
        let rotation = orbit.view_rotation();
        let half_extent = solids
            .iter()
            .flat_map(|solid| &solid.positions)
            .map(|&position| (rotation * position).truncate().abs())
            .fold(Vec2::splat(1e-3), Vec2::max);
        Self { scale: (UVec2::from(size).as_vec2() / (FIT_RATIO * half_extent)).min_element(), ..orbit }
    }

    /// The rotation from world space to view space: x right, y up, and z towards the eye.
    pub(crate) fn view_rotation(&self) -> Mat3 {
        Mat3::from_rotation_x(self.pitch) * Mat3::from_rotation_y(self.yaw)
    }

    /// Renders `solids` into a picture of `size` pixels.
    pub fn picture(&self, solids: &[Solid], size @ [width, height]: [u32; 2]) -> RgbaImage {
        const FLIP_Y: Vec3 = Vec3::new(1.0, -1.0, 1.0);
        let rotation = self.view_rotation();
        let centre = (UVec2::from(size).as_vec2() / 2.0).extend(0.0);
        let screen_positions: Vec<Vec<Vec3>> = solids
            .iter()
            .map(|solid| {
                solid
                    .positions
                    .iter()
                    .map(|&position| centre + rotation * (position - self.target) * FLIP_Y * self.scale)
                    .collect()
            })
            .collect();
        let mut image = RgbaImage::from_pixel(width, height, pack_rgba(unpack_rgb(BACKGROUND)).into());
        image.par_chunks_mut(4 * ROWS_PER_BAND * width.max(1) as usize).enumerate().for_each(
            |(band, bytes)| {
                let mut depths = vec![f32::MIN; bytes.len() / 4];
                let min = IVec2::new(0, (band * ROWS_PER_BAND) as i32);
                let max = min + IVec2::new(width as i32, (depths.len() / width as usize) as i32) - 1;
                for (solid, positions) in solids.iter().zip(&screen_positions) {
                    for &triangle in &solid.triangles {
                        let corners = triangle.map(|index| positions[index as usize].truncate());
                        rasterise_triangle(corners, min, max, |pixel, weights| {
                            let index = ((pixel.y - min.y) * width as i32 + pixel.x) as usize;
                            let depth = interpolate_attribute(positions, triangle, weights).z;
                            if depth > depths[index] {
                                depths[index] = depth;
                                bytes[4 * index..][..4]
                                    .copy_from_slice(&pack_rgba(shade_fragment(solid, triangle, weights)));
                            }
                        });
                    }
                }
            },
        );
        image
    }
}

#[inline]
fn interpolate_attribute(values: &[Vec3], triangle: [u32; 3], weights: Vec3) -> Vec3 {
    Mat3::from_cols_array_2d(&triangle.map(|index| values[index as usize].into())) * weights
}

fn shade_fragment(solid: &Solid, triangle: [u32; 3], weights: Vec3) -> Vec3 {
    let colour = interpolate_attribute(&solid.colours, triangle, weights);
    if solid.glows {
        return colour;
    }
    let normal = interpolate_attribute(&solid.normals, triangle, weights).normalize_or_zero();
    colour * (AMBIENT_LIGHT + DIFFUSE_LIGHT * normal.dot(LIGHT_DIRECTION)).max(MIN_BRIGHTNESS)
}

/// Calls `visit` with the position and barycentric weights of each covered pixel in the inclusive clip rectangle.
/// Back faces are culled.
fn rasterise_triangle(
    [a, b, c]: [Vec2; 3],
    clip_min: IVec2,
    clip_max: IVec2,
    mut visit: impl FnMut(IVec2, Vec3),
) {
    let double_area = (c - a).perp_dot(b - a);
    let min = a.min(b).min(c).as_ivec2().max(clip_min);
    let max = a.max(b).max(c).as_ivec2().min(clip_max);
    if double_area <= 0.0 || min.cmpgt(max).any() {
        return;
    }
    for pixel in iter_rectangle(min, max) {
        let [a, b, c] = [a, b, c].map(|corner| corner - cell_centre(pixel));
        let weights = Vec3::new(c.perp_dot(b), a.perp_dot(c), b.perp_dot(a));
        if weights.min_element() >= 0.0 {
            visit(pixel, weights / double_area);
        }
    }
}
