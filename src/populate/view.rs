//! A camera's view frustum.

use glam::{Mat4, Vec2, Vec3};

/// The four side planes of a camera's frustum. It is unbounded in depth.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    /// The outward unit normal and the offset of each plane.
    planes: [(Vec3, f32); 4],
}

impl View {
    /// An axis-aligned rectangle of a tile map.
    pub fn rectangle(centre: Vec2, half_size: Vec2) -> Self {
        let planes = [Vec2::X, Vec2::NEG_X, Vec2::Y, Vec2::NEG_Y]
            .map(|normal| (normal.extend(0.0), -normal.dot(centre) - normal.abs().dot(half_size)));
        Self { planes }
    }

    /// The frustum of any orthographic or perspective camera. `to_clip` transforms ground positions to clip space.
    pub fn from_matrix(to_clip: Mat4) -> Self {
        let [x, y, w] = [0, 1, 3].map(|row| to_clip.row(row));
        let planes = [x - w, -x - w, y - w, -y - w].map(|plane| {
            let length = plane.truncate().length();
            (plane.truncate() / length, plane.w / length)
        });
        Self { planes }
    }

    /// Whether `point` is inside the frustum. Occlusion is ignored.
    pub fn shows(&self, point: Vec3) -> bool {
        self.signed_distance(point) <= 0.0
    }

    /// The maximum signed distance from `point` to the planes, which is negative inside the frustum.
    pub fn signed_distance(&self, point: Vec3) -> f32 {
        self.planes
            .iter()
            .map(|(normal, offset)| normal.dot(point) + offset)
            .fold(f32::NEG_INFINITY, f32::max)
    }

    /// The distance along a ray at which it is `margin` outside the frustum, or infinity if it never is.
    pub(super) fn find_exit_distance(&self, origin: Vec3, direction: Vec3, margin: f32) -> f32 {
        self.planes
            .iter()
            .filter(|(normal, _)| normal.dot(direction) > 0.0)
            .map(|(normal, offset)| (margin - normal.dot(origin) - offset) / normal.dot(direction))
            .fold(f32::INFINITY, f32::min)
    }
}
