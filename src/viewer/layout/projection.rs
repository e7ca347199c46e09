//! The mapping between the cave and the window in a plan view, a profile or a cutaway.

use egui::Pos2;
use glam::Vec3;

use crate::{render::View, viewer::viewport::Viewport};

/// The index of the y axis.
pub const VERTICAL_AXIS: usize = 1;
/// A direction that projects to less than this fraction of its length is too near the view direction to drag along.
const MIN_PROJECTED_FRACTION: f32 = 0.25;

pub struct ViewProjection {
    pub viewport: Viewport,
    pub view: View,
}

/// The subspace, through a given point, in which the pointer moves that point.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Constraint {
    /// The plane that is normal to the axis with this index.
    Plane(usize),
    /// The line with this unit direction.
    Line(Vec3),
}

impl Constraint {
    /// Whether the constraint allows motion along the axis with index `axis`.
    pub fn is_axis_free(self, axis: usize) -> bool {
        match self {
            Self::Plane(normal_axis) => axis != normal_axis,
            Self::Line(direction) => direction[axis] != 0.0,
        }
    }
}

impl ViewProjection {
    pub fn forward(&self) -> Vec3 {
        self.viewport.camera.axes()[2]
    }

    /// The index of the axis that is normal to the plane of editing: the view direction in a profile, and otherwise y.
    pub fn normal_axis(&self) -> usize {
        if self.view == View::Profile { self.forward().abs().max_position() } else { VERTICAL_AXIS }
    }

    /// The screen position of `point` and the scale there, in points per metre. `None` if it is behind the camera.
    pub fn project_with_scale(&self, mut point: Vec3) -> Option<(Pos2, f32)> {
        if self.view.is_parallel() {
            // The orthographic projection equals the perspective one on the plane through the camera's target.
            point -= (point - self.viewport.camera.target).project_onto_normalized(self.forward());
        }
        let (position, depth) = self.viewport.project_point(point)?;
        Some((position, self.viewport.focal_length() / depth))
    }

    pub fn project_point(&self, point: Vec3) -> Option<Pos2> {
        self.project_with_scale(point).map(|(position, _)| position)
    }

    /// `None` if any of `points` is behind the camera.
    pub fn project_points(&self, points: &[Vec3]) -> Option<Vec<Pos2>> {
        points.iter().map(|&point| self.project_point(point)).collect()
    }

    /// The screen offset of one metre along the unit `direction` from `point`, or `None` if it is nearly end-on.
    pub fn project_direction(&self, point: Vec3, direction: Vec3) -> Option<egui::Vec2> {
        let (start, scale) = self.project_with_scale(point)?;
        let offset = self.project_point(point + direction)? - start;
        (offset.length() >= MIN_PROJECTED_FRACTION * scale).then_some(offset)
    }

    /// The point of `constraint`, through `origin`, that is under `screen_position` or nearest to it.
    pub fn unproject_point(
        &self,
        screen_position: Pos2,
        origin: Vec3,
        constraint: Constraint,
    ) -> Option<Vec3> {
        match constraint {
            Constraint::Plane(axis) => {
                let camera = &self.viewport.camera;
                let mut direction = self.viewport.compute_ray_direction(screen_position);
                let mut point = camera.position;
                if self.view.is_parallel() {
                    point += direction * camera.target_distance();
                    direction = self.forward();
                }
                let distance = (origin[axis] - point[axis]) / direction[axis];
                point += direction * distance;
                point[axis] = origin[axis];
                (point.is_finite() && (distance > 0.0 || self.view.is_parallel())).then_some(point)
            }
            Constraint::Line(direction) => {
                let step = self.project_direction(origin, direction)?;
                let distance = (screen_position - self.project_point(origin)?).dot(step) / step.length_sq();
                Some(origin + direction * distance)
            }
        }
    }
}
