//! A kinematic capsule on avian3d's move-and-slide, with gravity, steps and a slope limit.

use std::time::Duration;

use avian3d::{character_controller::move_and_slide::MoveHitData, prelude::*};
use bevy::prelude::*;
use speleo::recipe::Walker;

/// In m/s².
const GRAVITY: f32 = 9.81;
/// A longer frame is split into substeps.
const MAX_TIME_STEP: f32 = 1.0 / 30.0;
/// The gap between the capsule and the rock, in metres.
const SKIN_WIDTH: f32 = 0.01;
/// The tread of a step is sampled this far beyond its edge, in metres.
const TREAD_PROBE_DISTANCE: f32 = 0.1;
/// A falling body that descends less than this fraction of its motion is wedged between steep faces, and stands there.
const WEDGED_DESCENT_FRACTION: f32 = 0.05;

/// A walking capsule. The entity's translation is its lowest point, and the entity must have no parent.
#[derive(Component, Clone, Debug, Default)]
#[require(Transform)]
pub struct CharacterBody {
    /// Its `radius`, `height`, `step` and `slope`.
    pub walker: Walker,
    /// In m/s. Set x and z to walk, and y to jump.
    pub velocity: Vec3,
    /// Whether it stood on the ground after the last update.
    pub is_grounded: bool,
}

struct Mover<'a, 'w, 's> {
    physics: &'a MoveAndSlide<'w, 's>,
    shape: Collider,
    filter: SpatialQueryFilter,
    step_height: f32,
    min_ground_normal_y: f32,
    time_step: f32,
}

pub fn move_bodies(
    time: Res<Time>,
    physics: MoveAndSlide,
    mut bodies: Query<(&mut CharacterBody, &mut Transform)>,
) {
    let substep_count = (time.delta_secs() / MAX_TIME_STEP).ceil();
    for (mut body, mut transform) in &mut bodies {
        let Walker { radius, height, step, slope, .. } = body.walker;
        let mover = Mover {
            physics: &physics,
            shape: Collider::capsule(radius - SKIN_WIDTH, (height - 2.0 * radius).max(0.0)),
            filter: SpatialQueryFilter::default(),
            step_height: step,
            min_ground_normal_y: slope.to_radians().cos(),
            time_step: time.delta_secs() / substep_count,
        };
        let centre_offset = Vec3::Y * radius.max(height / 2.0);
        let mut centre = transform.translation + centre_offset;
        for _ in 0..substep_count as u32 {
            centre = if body.is_grounded && body.velocity.y <= 0.0 {
                mover.walk(&mut body, centre)
            } else {
                mover.fall(&mut body, centre)
            };
        }
        transform.translation = centre - centre_offset;
    }
}

impl Mover<'_, '_, '_> {
    /// Lifts the capsule by a step, moves it and lowers it. If that climbs a steep face, it slides along the face instead.
    fn walk(&self, body: &mut CharacterBody, start: Vec3) -> Vec3 {
        body.velocity.y = 0.0;
        let lift =
            self.cast_shape(start, Vec3::Y * self.step_height).map_or(self.step_height, |hit| hit.distance);
        let (lifted, _) = self.slide(start + Vec3::Y * lift, body.velocity);
        let Some(ground) = self.cast_shape(lifted, Vec3::NEG_Y * (lift + self.step_height)) else {
            body.is_grounded = false;
            return lifted - Vec3::Y * lift;
        };
        if ground.distance >= lift || self.is_walkable(&ground) {
            return lifted - Vec3::Y * ground.distance;
        }
        let away_from_face = ground.normal1.with_y(0.0).normalize_or_zero();
        let along_face = body.velocity - away_from_face * body.velocity.dot(away_from_face).min(0.0);
        self.slide(start, along_face).0
    }

    fn fall(&self, body: &mut CharacterBody, start: Vec3) -> Vec3 {
        body.velocity.y -= GRAVITY * self.time_step;
        let (end, has_hit_ground) = self.slide(start, body.velocity);
        let is_wedged = end.y - start.y > WEDGED_DESCENT_FRACTION * body.velocity.y * self.time_step;
        body.is_grounded = body.velocity.y < 0.0 && (has_hit_ground || is_wedged);
        end
    }

    /// Whether `contact` is on gentle ground, or on the edge of a step whose tread is gentle.
    fn is_walkable(&self, contact: &MoveHitData) -> bool {
        let beyond_edge = -TREAD_PROBE_DISTANCE * contact.normal1.with_y(0.0).normalize_or_zero();
        let origin = contact.point1 + beyond_edge + Vec3::Y * self.step_height;
        let find_tread = || {
            self.physics.spatial_query.cast_ray(
                origin,
                Dir3::NEG_Y,
                2.0 * self.step_height,
                true,
                &self.filter,
            )
        };
        contact.normal1.y >= self.min_ground_normal_y
            || find_tread().is_some_and(|tread| tread.normal.y >= self.min_ground_normal_y)
    }

    fn cast_shape(&self, centre: Vec3, motion: Vec3) -> Option<MoveHitData> {
        self.physics.cast_move(&self.shape, centre, Quat::IDENTITY, motion, SKIN_WIDTH, &self.filter)
    }

    /// Returns the new centre, and whether the capsule touched gentle ground.
    fn slide(&self, centre: Vec3, velocity: Vec3) -> (Vec3, bool) {
        let mut has_hit_ground = false;
        let output = self.physics.move_and_slide(
            &self.shape,
            centre,
            Quat::IDENTITY,
            velocity,
            Duration::from_secs_f32(self.time_step),
            &MoveAndSlideConfig { skin_width: SKIN_WIDTH, ..default() },
            &self.filter,
            |hit| {
                has_hit_ground |= hit.normal.y >= self.min_ground_normal_y;
                MoveAndSlideHitResponse::Accept
            },
        );
        (output.position, has_hit_ground)
    }
}
