//! Cameras and their projections.

use glam::{Mat4, Vec2, Vec3, Vec4};

use crate::{Error, Result};

shader_constants! {
    /// The near plane distance, in metres.
    pub(super) NEAR: f32 = 0.05;
    /// The depth range of an orthographic projection, in metres. It contains the largest box from any direction.
    pub(super) FAR: f32 = 8192.0;
}

/// The maximum absolute camera coordinate, in metres.
const MAX_COORDINATE: f32 = 4000.0;
/// In metres.
const MIN_TARGET_DISTANCE: f32 = 0.01;
/// In degrees.
const DEFAULT_FIELD_OF_VIEW: f32 = 62.0;

/// A camera with no roll. In a plan view, profile or slice, it sets the centre and the scale.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Camera {
    /// In metres from the centre of the box.
    pub position: Vec3,
    /// The point at the centre of the image.
    pub target: Vec3,
    /// The vertical field of view, in degrees.
    pub field_of_view: f32,
}

impl Camera {
    /// Creates a validated camera with a vertical field of view of 62°.
    pub fn new(position: Vec3, target: Vec3) -> Result<Self> {
        let camera = Self::new_unchecked(position, target);
        camera.validate().map(|()| camera)
    }

    pub(crate) fn new_unchecked(position: Vec3, target: Vec3) -> Self {
        Self { position, target, field_of_view: DEFAULT_FIELD_OF_VIEW }
    }

    /// Checks every field. Rendering also calls this, so fields can be assigned freely.
    pub fn validate(&self) -> Result<()> {
        for (key, point) in [("camera", self.position), ("target", self.target)] {
            if !point.abs().cmple(Vec3::splat(MAX_COORDINATE)).all() {
                let allowed = format!("x,y,z, each from -{MAX_COORDINATE} to {MAX_COORDINATE} m");
                return Err(Error::invalid_value(key, point, allowed));
            }
        }
        if self.target_distance() < MIN_TARGET_DISTANCE {
            return Err(Error::invalid_value(
                "target",
                self.target,
                format!("at least {MIN_TARGET_DISTANCE} m from the camera"),
            ));
        }
        if !(10.0..=120.0).contains(&self.field_of_view) {
            return Err(Error::invalid_value("fov", self.field_of_view, "a number from 10 to 120°"));
        }
        Ok(())
    }

    #[cfg(any(test, feature = "viewer"))]
    pub(crate) fn translate(self, offset: Vec3) -> Self {
        Self { position: self.position + offset, target: self.target + offset, ..self }
    }

    pub(crate) fn target_distance(&self) -> f32 {
        self.position.distance(self.target)
    }

    /// The right, up and forward unit vectors. When looking straight down, up is -z.
    pub(crate) fn axes(&self) -> [Vec3; 3] {
        let forward = (self.target - self.position).normalize_or(Vec3::NEG_Z);
        let right = forward.cross(Vec3::Y).normalize_or(Vec3::X);
        [right, right.cross(forward), forward]
    }

    /// The tangent of half the vertical field of view.
    pub(crate) fn tan_half_fov(&self) -> f32 {
        (self.field_of_view.to_radians() / 2.0).tan()
    }

    pub(super) fn to_projection(self, aspect: f32, is_orthographic: bool) -> Projection {
        let axes = self.axes();
        let half_extent = Vec2::new(aspect, 1.0) * self.tan_half_fov();
        if is_orthographic {
            Projection {
                eye: self.target - axes[2] * FAR / 2.0,
                axes,
                half_extent: half_extent * self.target_distance(),
                is_orthographic,
            }
        } else {
            Projection { eye: self.position, axes, half_extent, is_orthographic }
        }
    }
}

/// The view and projection of a camera or a shadow map.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Projection {
    pub eye: Vec3,
    /// Right, up and forward.
    pub axes: [Vec3; 3],
    /// Half the view's width and height: at a depth of 1 m in perspective, or at any depth if orthographic.
    pub half_extent: Vec2,
    pub is_orthographic: bool,
}

impl Projection {
    /// The world-to-clip matrix, with reversed depth.
    pub fn to_matrix(self) -> Mat4 {
        let [view_x, view_y, view_z] = self.axes.map(|axis| axis.extend(-axis.dot(self.eye)));
        let (depth, divisor) =
            if self.is_orthographic { (Vec4::W - view_z / FAR, Vec4::W) } else { (Vec4::W * NEAR, view_z) };
        Mat4::from_cols(view_x / self.half_extent.x, view_y / self.half_extent.y, depth, divisor).transpose()
    }

    /// Conservative test of an axis-aligned cube against the four side planes of the frustum.
    pub fn intersects_cube(&self, centre: Vec3, half_side: f32) -> bool {
        let [right, up, forward] = self.axes;
        let sides = [
            (right, self.half_extent.x),
            (-right, self.half_extent.x),
            (up, self.half_extent.y),
            (-up, self.half_extent.y),
        ];
        sides.into_iter().all(|(outward, half_extent)| {
            let (normal, limit) = if self.is_orthographic {
                (outward, half_extent)
            } else {
                (outward - forward * half_extent, 0.0)
            };
            normal.dot(centre - self.eye) <= limit + half_side * normal.abs().element_sum()
        })
    }
}
