//! A first-person character controller on the collider's floor, with the recipe's walker dimensions.

use glam::Vec3;

use crate::{
    play::{Access, Floor},
    render::Camera,
};

/// In metres per second.
const WALK_SPEED: f32 = 2.2;
/// Eye height as a fraction of the walker's height.
const EYE_HEIGHT_FRACTION: f32 = 0.9;
/// Rate of the exponential smoothing of the camera's height over steps and falls, per second.
const HEIGHT_SMOOTHING_RATE: f32 = 12.0;
/// The smoothed camera rises at most this fraction of the way from the eyes to the top of the head, so that it stays
/// below the ceiling.
const MAX_HEADROOM_FRACTION: f32 = 0.5;
/// Search radii for a starting position, in metres: for floor connected to the entrance, and for any floor.
const SAFE_FLOOR_SEARCH_RADIUS: f32 = 16.0;
const ANY_FLOOR_SEARCH_RADIUS: f32 = 64.0;
/// A climb can be taken within this many metres of either end.
const CLIMB_ACTIVATION_RADIUS: f32 = 1.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct WalkController {
    pub foot_position: Vec3,
}

impl WalkController {
    /// Starts on the safe floor nearest to `camera`; failing that, at the spawn point; failing that, on any floor.
    pub fn spawn_near(floor: &Floor, camera: &Camera) -> Option<Self> {
        let origin = camera.position - Vec3::Y * get_eye_height(floor);
        let safe_index = floor.nearest(origin, SAFE_FLOOR_SEARCH_RADIUS, |spot| spot.access == Access::Safe);
        let foot_position =
            safe_index.map(|index| floor.spots()[index].position).or(floor.spawn_point()).or_else(|| {
                floor
                    .nearest(origin, ANY_FLOOR_SEARCH_RADIUS, |_| true)
                    .map(|index| floor.spots()[index].position)
            })?;
        Some(Self { foot_position })
    }

    /// Walks by `movement`, in seconds along right, up and forward, and returns `camera` at the new eye position.
    /// Vertical movement only takes climbs.
    pub fn move_camera(&mut self, floor: &Floor, camera: Camera, movement: Vec3) -> Camera {
        let right = camera.axes()[0];
        let time_step = movement.abs().max_element();
        let step = (right * movement.x + Vec3::Y.cross(right) * movement.z).clamp_length_max(time_step);
        self.foot_position = floor.moved(self.foot_position, step * WALK_SPEED);
        if let Some(destination) = self.find_climb_destination(floor, movement.y) {
            self.foot_position = destination;
        }

        let eye_height = get_eye_height(floor);
        let eye_position = self.foot_position + Vec3::Y * eye_height;
        let decay = if time_step > 0.0 { (-HEIGHT_SMOOTHING_RATE * time_step).exp() } else { 0.0 };
        let max_height_offset = MAX_HEADROOM_FRACTION * (floor.walker().height - eye_height);
        let height_offset = ((camera.position.y - eye_position.y) * decay).min(max_height_offset);
        let position = eye_position + Vec3::Y * height_offset;
        Camera { position, target: camera.target + (position - camera.position), ..camera }
    }

    /// The far end of a nearby climb that leads up if `vertical_movement` is positive, or down if it is negative.
    fn find_climb_destination(&self, floor: &Floor, vertical_movement: f32) -> Option<Vec3> {
        floor
            .climbs()
            .iter()
            .flat_map(|climb| [(climb.foot, climb.head), (climb.head, climb.foot)])
            .find(|(start, end)| {
                start.distance(self.foot_position) < CLIMB_ACTIVATION_RADIUS
                    && (end.y - start.y) * vertical_movement > 0.0
            })
            .map(|(_, end)| end)
    }
}

fn get_eye_height(floor: &Floor) -> f32 {
    EYE_HEIGHT_FRACTION * floor.walker().height
}
