//! The sun and the sky over a cave with terrain, and the view of its entrance from outside.

use bytemuck::{Pod, Zeroable};
use glam::{Quat, Vec2, Vec3, Vec3Swizzles};

use super::{
    Camera, Shot,
    camera::{FAR, Projection},
    lighting_setup::LightPlacement,
    lights::{LIGHT_COUNT, LIGHT_RANGE, LightUniform, build_lights},
};
use crate::{
    Plan,
    math::noise::{mix, smooth_step},
};

shader_constants! {
    /// Half the side of the sun's and the zenith's shadow maps, in metres.
    pub(super) DAYLIGHT_HALF_EXTENT: f32 = 56.0;
}

/// The centre of those maps is rounded to this, so that a moving camera rarely redraws them, in metres.
const CENTRE_SPACING: f32 = 16.0;
/// The sun's elevation, and its azimuth from the direction that the entrance faces, in radians.
const SUN_ELEVATION: f32 = 0.78;
const SUN_AZIMUTH: f32 = 1.05;
/// The light that stands for the sky in a mouth: its distance outside the arch and its clearance in arch heights, and
/// its colour in linear RGB.
const MOUTH_LIGHT_DISTANCE: f32 = 0.7;
const MOUTH_LIGHT_CLEARANCE: f32 = 1.0;
const MOUTH_LIGHT_COLOR: Vec3 = Vec3::new(2.0, 2.2, 2.4);
/// A factor on that light for a camera outdoors, whose exposure would leave the mouth black.
const OUTDOOR_MOUTH_GAIN: f32 = 2.0;
/// The exposure compensation for a camera outdoors, as a factor. The meter aims at a dim picture, which suits a cave.
const OUTDOOR_EXPOSURE: f32 = 1.9;
/// The lamps fade in as the camera goes this far under the ground, in metres.
const LAMP_FADE_DEPTH: f32 = 3.0;
/// The view of the entrance: its minimum distance in arch widths, its azimuth in radians, and its height in metres.
const VIEW_DISTANCE: f32 = 2.4;
const VIEW_AZIMUTH: f32 = -0.2;
const EYE_HEIGHT: f32 = 1.7;

/// Matches `Daylight` in `shaders/render/frame.wgsl`.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct DaylightUniform {
    centre: Vec3,
    /// 1 for a camera above the ground, and 0 for one in the cave.
    outdoor_weight: f32,
    to_sun: Vec3,
    padding: f32,
}

impl DaylightUniform {
    /// `None` if `plan` has no terrain.
    pub fn new(plan: &Plan, camera: &Camera) -> Option<Self> {
        let depth = plan.ground()?.sample_surface(camera.position.xz()) - camera.position.y;
        let facing = plan.mouths().first().map_or(Vec3::X, |mouth| plan.portals[mouth.portal].outward);
        Some(Self {
            centre: (camera.position / CENTRE_SPACING).round() * CENTRE_SPACING,
            outdoor_weight: smooth_step(LAMP_FADE_DEPTH, 0.0, depth),
            to_sun: Quat::from_rotation_y(SUN_AZIMUTH) * facing * SUN_ELEVATION.cos()
                + Vec3::Y * SUN_ELEVATION.sin(),
            padding: 0.0,
        })
    }

    /// A factor on the metered exposure.
    pub fn exposure_scale(&self) -> f32 {
        mix(1.0, OUTDOOR_EXPOSURE, self.outdoor_weight)
    }

    /// The projections of the shadow maps of the sun and of the zenith.
    pub fn list_projections(&self) -> [Projection; 2] {
        [self.to_sun, Vec3::Y].map(|to_light| Projection {
            eye: self.centre + to_light * FAR / 2.0,
            axes: Camera::new_unchecked(to_light, Vec3::ZERO).axes(),
            half_extent: Vec2::splat(DAYLIGHT_HALF_EXTENT),
            is_orthographic: true,
        })
    }
}

/// The lights of `shot`. With terrain, they are off outdoors, and the sky in the nearest mouth replaces the last.
pub(super) fn build_scene_lights(plan: &Plan, shot: &Shot) -> [LightUniform; LIGHT_COUNT as usize] {
    let mut lights = build_lights(shot);
    let Some(daylight) = DaylightUniform::new(plan, &shot.camera) else { return lights };
    for light in &mut lights {
        light.color *= 1.0 - daylight.outdoor_weight;
    }
    let mouths = plan.mouths().iter().map(|mouth| (mouth.centre.distance(shot.camera.position), mouth));
    if let Some((distance, mouth)) = mouths.min_by(|(a, _), (b, _)| a.total_cmp(b))
        && (distance < LIGHT_RANGE || daylight.outdoor_weight > 0.0)
    {
        let placement = LightPlacement {
            position: mouth.centre
                + plan.portals[mouth.portal].outward * MOUTH_LIGHT_DISTANCE * mouth.arch_size.y,
            clearance: MOUTH_LIGHT_CLEARANCE * mouth.arch_size.y,
        };
        let color = MOUTH_LIGHT_COLOR * mix(1.0, OUTDOOR_MOUTH_GAIN, daylight.outdoor_weight);
        lights[LIGHT_COUNT as usize - 1] = LightUniform::new_point(shot, placement, color);
    }
    lights
}

/// A camera that looks at the entrance from the ground outside, if `plan` has terrain.
pub(super) fn frame_entrance(plan: &Plan) -> Option<Camera> {
    let mouth = plan.find_entrance_mouth()?;
    let distance = mouth.path.last()?.distance(mouth.centre).max(VIEW_DISTANCE * mouth.arch_size.x);
    let position =
        mouth.centre + Quat::from_rotation_y(VIEW_AZIMUTH) * plan.portals[mouth.portal].outward * distance;
    let height = (plan.ground()?.sample_surface(position.xz()) + EYE_HEIGHT).max(mouth.centre.y - EYE_HEIGHT);
    Some(Camera::new_unchecked(position.with_y(height), mouth.centre + Vec3::Y * mouth.arch_size.y / 4.0))
}
