//! One frame of keyboard and pointer input, and the camera motion that it produces.

use egui::{InputState, Key, PointerButton, Response};
use glam::{Quat, Vec2, Vec3};

use super::widgets::is_keyboard_captured;
use crate::render::{Camera, View};

/// In metres per second.
pub(super) const FLY_SPEED: f32 = 3.5;
/// Speed multiplier while Shift is held.
const SPRINT_FACTOR: f32 = 4.0;
/// In seconds. It limits the distance travelled in one slow frame.
const MAX_TIME_STEP: f32 = 0.25;
/// In radians per point of drag.
const LOOK_SENSITIVITY: f32 = 0.004;
/// In radians. Just under π/2, where yaw is undefined.
const MAX_PITCH: f32 = 1.53;
/// Forward motion of the interior camera, in metres per point of scroll.
const DOLLY_SENSITIVITY: f32 = 0.012;
/// Keyboard panning of an exterior camera, in viewport heights per second.
const PAN_SPEED: f32 = 0.6;
/// Change in the natural logarithm of the orbit distance, per point of scroll.
const ZOOM_SENSITIVITY: f32 = 0.003;
/// Limits of the distance from an exterior camera to its target, in metres.
const MIN_ORBIT_DISTANCE: f32 = 2.0;
pub(super) const MAX_ORBIT_DISTANCE: f32 = 3000.0;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct CameraInput {
    /// Key movement along right, up and forward, in seconds at base speed.
    pub movement: Vec3,
    /// Drag with the primary button, in points.
    pub look_delta: Vec2,
    /// Drag with any button, in viewport heights.
    pub pan_delta: Vec2,
    /// In points.
    pub scroll_delta: f32,
    /// Whether a movement key is down or a drag is in progress.
    pub is_active: bool,
}

impl CameraInput {
    pub fn from_response(viewport: &Response) -> Self {
        // These lock the context, so they cannot be called inside `Context::input`.
        let has_keyboard = !is_keyboard_captured(&viewport.ctx);
        let drag_delta = Vec2::from(<[f32; 2]>::from(viewport.drag_delta()));
        let is_hovered = viewport.hovered();
        let is_dragged = viewport.dragged();
        let is_primary_drag = viewport.dragged_by(PointerButton::Primary);
        viewport.ctx.input(|input| {
            let direction =
                if has_keyboard && !input.modifiers.command { read_direction(input) } else { Vec3::ZERO };
            let speed_factor = if input.modifiers.shift { SPRINT_FACTOR } else { 1.0 };
            Self {
                movement: direction * input.stable_dt.min(MAX_TIME_STEP) * speed_factor,
                look_delta: if is_primary_drag { drag_delta } else { Vec2::ZERO },
                pan_delta: drag_delta / viewport.rect.height().max(1.0),
                scroll_delta: if is_hovered { input.smooth_scroll_delta.y } else { 0.0 },
                is_active: direction != Vec3::ZERO || is_dragged,
            }
        })
    }

    /// Returns `camera` after this input, or unchanged if the result would be invalid.
    pub fn move_camera(&self, camera: Camera, view: View) -> Camera {
        // Recomputing a stationary camera could change it by rounding, which would restart accumulation.
        if *self == (Self { is_active: self.is_active, ..Self::default() }) {
            return camera;
        }
        let moved_camera = match view {
            View::Inside => self.fly_camera(camera),
            _ => self.orbit_camera(camera, view == View::Cutaway),
        };
        if moved_camera.validate().is_ok() { moved_camera } else { camera }
    }

    fn fly_camera(&self, camera: Camera) -> Camera {
        let [right, _, forward] = camera.axes();
        let step = self.movement * FLY_SPEED + Vec3::Z * self.scroll_delta * DOLLY_SENSITIVITY;
        let position = camera.position + (right * step.x + Vec3::Y * step.y + forward * step.z);
        Camera {
            position,
            target: position + self.rotate_forward_axis(&camera) * camera.target_distance(),
            ..camera
        }
    }

    /// Pans and zooms. If `can_rotate`, a primary-button drag rotates around the target instead of panning.
    fn orbit_camera(&self, camera: Camera, can_rotate: bool) -> Camera {
        let [right, up, forward] = camera.axes();
        let is_rotating = can_rotate && self.look_delta != Vec2::ZERO;
        let pointer_pan = if is_rotating { Vec2::ZERO } else { self.pan_delta * Vec2::new(-1.0, 1.0) };
        let pan = Vec2::new(self.movement.x, self.movement.z) * PAN_SPEED + pointer_pan;
        let view_height = 2.0 * camera.target_distance() * camera.tan_half_fov();
        let target = camera.target + (right * pan.x + up * pan.y) * view_height;
        let distance = (camera.target_distance() * (-ZOOM_SENSITIVITY * self.scroll_delta).exp())
            .clamp(MIN_ORBIT_DISTANCE, MAX_ORBIT_DISTANCE);
        let direction = if is_rotating { self.rotate_forward_axis(&camera) } else { forward };
        Camera { position: target - direction * distance, target, ..camera }
    }

    /// The camera's forward axis after the yaw and pitch of `look_delta`.
    fn rotate_forward_axis(&self, camera: &Camera) -> Vec3 {
        let [right, _, forward] = camera.axes();
        let pitch = forward.y.clamp(-1.0, 1.0).asin();
        let new_pitch = (pitch - self.look_delta.y * LOOK_SENSITIVITY).clamp(-MAX_PITCH, MAX_PITCH);
        let yaw_rotation = Quat::from_rotation_y(-self.look_delta.x * LOOK_SENSITIVITY);
        yaw_rotation * Quat::from_axis_angle(right, new_pitch - pitch) * forward
    }
}

/// Right, up and forward, each -1, 0 or 1.
fn read_direction(input: &InputState) -> Vec3 {
    Vec3::new(
        read_axis(input, Key::A, Key::D),
        read_axis(input, Key::Q, Key::E),
        read_axis(input, Key::S, Key::W),
    )
}

fn read_axis(input: &InputState, negative_key: Key, positive_key: Key) -> f32 {
    // `key_pressed` also catches a key that was pressed and released within one frame.
    let [negative, positive] =
        [negative_key, positive_key].map(|key| f32::from(input.key_down(key) || input.key_pressed(key)));
    positive - negative
}
