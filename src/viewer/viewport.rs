//! Perspective projection between scene space and a rectangle of the window.

use egui::{Painter, Pos2, Rect, Stroke, vec2};
use glam::{BVec3, Vec3};

use crate::render::Camera;

/// Points nearer than this depth, in metres, are not projected.
const NEAR_PLANE_DEPTH: f32 = 0.05;
/// The bit for each axis in the index of a box corner.
const AXIS_BITS: [u8; 3] = [1, 2, 4];

pub(super) struct Viewport {
    pub camera: Camera,
    /// In points.
    pub rect: Rect,
}

impl Viewport {
    /// In points: the projected size of one metre at a depth of one metre.
    pub fn focal_length(&self) -> f32 {
        self.rect.height() / (2.0 * self.camera.tan_half_fov())
    }

    /// The direction of the ray through `screen_position`. It is not normalised.
    pub fn compute_ray_direction(&self, screen_position: Pos2) -> Vec3 {
        let [right, up, forward] = self.camera.axes();
        let offset = (screen_position - self.rect.center()) / self.focal_length();
        forward + right * offset.x - up * offset.y
    }

    /// The screen position and the depth of `point`, or `None` if it is behind the near plane.
    pub fn project_point(&self, point: Vec3) -> Option<(Pos2, f32)> {
        let [x, y, depth] = self.camera.axes().map(|axis| axis.dot(point - self.camera.position));
        (depth > NEAR_PLANE_DEPTH)
            .then(|| (self.rect.center() + vec2(x, -y) * self.focal_length() / depth, depth))
    }

    /// Draws the edges of an axis-aligned box, except those with an end behind the near plane.
    pub fn draw_box(&self, painter: &Painter, [min, max]: [Vec3; 2], stroke: Stroke) {
        let corners: [_; 8] = std::array::from_fn(|index| {
            let is_max = BVec3::from(AXIS_BITS.map(|bit| index as u8 & bit != 0));
            self.project_point(Vec3::select(is_max, max, min))
        });
        for start_index in 0..8 {
            for bit in AXIS_BITS.into_iter().filter(|bit| start_index & bit == 0) {
                if let [Some((start, _)), Some((end, _))] =
                    [start_index, start_index | bit].map(|index| corners[usize::from(index)])
                {
                    painter.line_segment([start, end], stroke);
                }
            }
        }
    }
}
