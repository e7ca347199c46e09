//! The layout editor's cameras. They frame the recipe's box, so they stay still while the cave changes.

use egui::{Pos2, Rect};
use glam::Vec3;

use super::{
    projection::{Constraint, ViewProjection},
    shape::list_box_corners,
};
use crate::{
    render::{Axis, Camera, View},
    viewer::{
        camera_input::{CameraInput, MAX_ORBIT_DISTANCE},
        viewport::Viewport,
    },
};

/// The fraction of the viewport's width or height that the framed box spans.
const FRAME_FRACTION: f32 = 0.86;

#[derive(Debug)]
pub struct LayoutCameras {
    /// The axis along which a profile looks.
    pub profile_axis: Axis,
    /// The cameras that the user has moved, by view and profile axis. Any other frames the box.
    moved_cameras: Vec<((View, Option<Axis>), Camera)>,
}

impl Default for LayoutCameras {
    fn default() -> Self {
        Self { profile_axis: Axis::Z, moved_cameras: Vec::new() }
    }
}

impl LayoutCameras {
    pub fn reset_cameras(&mut self) {
        self.moved_cameras.clear();
    }

    /// The projection of `view` into `rect`. `scene_camera` gives the field of view, and a cutaway's direction.
    pub fn create_projection(
        &self,
        view: View,
        rect: Rect,
        box_size: Vec3,
        scene_camera: Camera,
    ) -> ViewProjection {
        let moved_camera = self.moved_cameras.iter().find(|(key, _)| *key == self.get_key(view));
        let camera = moved_camera.map(|&(_, camera)| camera).unwrap_or_else(|| {
            let position = match view {
                View::Plan => Vec3::Y,
                View::Profile => self.profile_axis.direction(),
                _ => -scene_camera.axes()[2],
            };
            let camera = Camera { position, target: Vec3::ZERO, ..scene_camera };
            frame_box(camera, box_size, rect.aspect_ratio(), view)
        });
        ViewProjection { viewport: Viewport { camera, rect }, view }
    }

    /// Pans, orbits and zooms `projection`. An orthographic view zooms about `pointer_position`.
    pub fn apply_input(
        &mut self,
        projection: &mut ViewProjection,
        input: &CameraInput,
        pointer_position: Option<Pos2>,
    ) {
        let locate_pointer = |projection: &ViewProjection| {
            let plane = Constraint::Plane(projection.normal_axis());
            projection.unproject_point(pointer_position?, Vec3::ZERO, plane)
        };
        let previous_camera = projection.viewport.camera;
        let zoom_centre = locate_pointer(projection);
        projection.viewport.camera = input.move_camera(previous_camera, projection.view);
        if projection.view.is_parallel()
            && input.scroll_delta != 0.0
            && let Some((before, after)) = zoom_centre.zip(locate_pointer(projection))
        {
            let camera = projection.viewport.camera.translate(before - after);
            projection.viewport.camera = if camera.validate().is_ok() { camera } else { previous_camera };
        }
        if projection.viewport.camera != previous_camera {
            let key = self.get_key(projection.view);
            self.moved_cameras.retain(|(other_key, _)| *other_key != key);
            self.moved_cameras.push((key, projection.viewport.camera));
        }
    }

    fn get_key(&self, view: View) -> (View, Option<Axis>) {
        (view, (view == View::Profile).then_some(self.profile_axis))
    }
}

/// Moves `camera`, which is 1 m from the origin and looks at it, to the distance at which the box fills the view.
fn frame_box(camera: Camera, box_size: Vec3, aspect_ratio: f32, view: View) -> Camera {
    let [right, up, forward] = camera.axes();
    let distances = list_box_corners([-box_size / 2.0, box_size / 2.0]).map(|corner| {
        let half_height = (corner.dot(right).abs() / aspect_ratio).max(corner.dot(up).abs());
        let depth = if view.is_parallel() { 0.0 } else { corner.dot(forward) };
        half_height / (FRAME_FRACTION * camera.tan_half_fov()) - depth
    });
    let distance = distances.into_iter().fold(1.0, f32::max).min(MAX_ORBIT_DISTANCE);
    Camera { position: camera.position * distance, ..camera }
}
