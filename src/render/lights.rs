//! The colours, intensities and beams of a shot's lights.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

use super::{Look, Shot, lighting_setup::LightPlacement};

shader_constants! {
    /// The headlamp, followed by the placed lights.
    pub(super) LIGHT_COUNT: u32 = 4;
    /// The distance at which a light's falloff reaches zero, in metres.
    pub(super) LIGHT_RANGE: f32 = 32.0;
    /// The side of a shadow map, in texels.
    pub(super) SHADOW_MAP_SIZE: u32 = 768;
    /// The tangent of half a cube face's field of view. Faces overlap by more than the filter radius.
    pub(super) CUBE_FACE_TAN_HALF_FOV: f32 = 1.01;
    /// The tangent of half the field of view of the headlamp's shadow map.
    pub(super) HEADLAMP_TAN_HALF_FOV: f32 = 1.5;
}

// Linear RGB.
const NEUTRAL_COLOR: Vec3 = Vec3::new(1.0, 0.95, 0.88);
const COOL_COLOR: Vec3 = Vec3::new(0.58, 0.86, 1.2);
const WARM_COLOR: Vec3 = Vec3::new(1.15, 0.90, 0.64);

// Intensities are relative: the exposure is metered. See `LightUniform::spill` for spills.
const SOLO_HEADLAMP_INTENSITY: f32 = 2.0;
const SOLO_HEADLAMP_SPILL: f32 = 0.15;
/// Divided by the mean view depth in metres, or by `MIN_HEADLAMP_DEPTH` if that is greater.
const HEADLAMP_INTENSITY: f32 = 0.25;
const MIN_HEADLAMP_DEPTH: f32 = 3.0;
const HEADLAMP_SPILL: f32 = 0.3;
/// The headlamp's clearance, as a fraction of the mean view depth.
const HEADLAMP_CLEARANCE_RATIO: f32 = 0.7;
/// The headlamp's offset from the camera, in metres.
const HEADLAMP_OFFSET_UP: f32 = 0.16;
const HEADLAMP_OFFSET_LEFT: f32 = 0.12;
const BACKLIGHT_INTENSITY: f32 = 1.3;
const BACKLIGHT_SPILL: f32 = 0.4;
const FIGURE_BACKLIGHT_SPILL: f32 = 0.12;
const BACKLIGHT_SCATTERING: f32 = 0.003;
/// The backlight points at the camera, plus this multiple of the camera's up vector.
const BACKLIGHT_TILT: f32 = 0.45;
const SIDE_LIGHT_INTENSITY: f32 = 0.6;
const FILL_LIGHT_INTENSITY: f32 = 0.25;
const FIGURE_FILL_LIGHT_INTENSITY: f32 = 0.9;
/// Clearance limits, in metres. They keep these lights local, because an evenly lit chamber looks flat.
const MAX_SIDE_LIGHT_CLEARANCE: f32 = 2.6;
const MAX_FILL_LIGHT_CLEARANCE: f32 = 2.4;

/// Matches `Light` in `shaders/render/frame.wgsl`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(super) struct LightUniform {
    pub position: Vec3,
    pub clearance: f32,
    pub color: Vec3,
    pub scattering: f32,
    pub direction: Vec3,
    /// The blend weight from a beam along `direction` (0) to an omnidirectional light (1).
    pub spill: f32,
}

impl LightUniform {
    /// Intensity scales with the squared clearance, so that large and small passages receive the same irradiance.
    pub fn new_point(
        shot: &Shot,
        LightPlacement { position, clearance }: LightPlacement,
        color: Vec3,
    ) -> Self {
        let [_, _, forward] = shot.camera.axes();
        Self {
            position,
            clearance,
            color: color * clearance * clearance,
            scattering: 0.0,
            direction: forward,
            spill: 1.0,
        }
    }

    fn new_headlamp(shot: &Shot, intensity: f32, spill: f32) -> Self {
        let [right, up, _] = shot.camera.axes();
        let placement = LightPlacement {
            position: shot.camera.position + HEADLAMP_OFFSET_UP * up - HEADLAMP_OFFSET_LEFT * right,
            clearance: HEADLAMP_CLEARANCE_RATIO * shot.lighting.mean_depth,
        };
        Self { spill, ..Self::new_point(shot, placement, NEUTRAL_COLOR * intensity) }
    }

    /// It faces the camera, so the far walls need the fill light.
    fn new_backlight(shot: &Shot, placement: LightPlacement, spill: f32) -> Self {
        let [_, up, _] = shot.camera.axes();
        let to_camera = (shot.camera.position - placement.position).normalize_or_zero();
        Self {
            scattering: BACKLIGHT_SCATTERING,
            direction: (to_camera + BACKLIGHT_TILT * up).normalize_or(up),
            spill,
            ..Self::new_point(shot, placement, COOL_COLOR * BACKLIGHT_INTENSITY / spill.sqrt())
        }
    }
}

fn limit_clearance(placement: LightPlacement, max_clearance: f32) -> LightPlacement {
    LightPlacement { clearance: placement.clearance.min(max_clearance), ..placement }
}

/// Returns the headlamp, backlight, side light and fill light. Unused lights are black.
pub(super) fn build_lights(shot: &Shot) -> [LightUniform; LIGHT_COUNT as usize] {
    let setup = &shot.lighting;
    if shot.look == Look::Headlamp {
        let unused = LightUniform::new_point(shot, setup.side_light, Vec3::ZERO);
        return [
            LightUniform::new_headlamp(shot, SOLO_HEADLAMP_INTENSITY, SOLO_HEADLAMP_SPILL),
            unused,
            unused,
            unused,
        ];
    }
    let (backlight, fill_placement, fill_color) = if shot.figure && setup.figure.is_some() {
        let backlight = LightUniform::new_backlight(shot, setup.figure_backlight, FIGURE_BACKLIGHT_SPILL);
        (backlight, setup.backlight, WARM_COLOR * FIGURE_FILL_LIGHT_INTENSITY)
    } else {
        let backlight = LightUniform::new_backlight(shot, setup.backlight, BACKLIGHT_SPILL);
        (backlight, setup.fill_light, NEUTRAL_COLOR * FILL_LIGHT_INTENSITY)
    };
    let side_placement = limit_clearance(setup.side_light, MAX_SIDE_LIGHT_CLEARANCE);
    [
        LightUniform::new_headlamp(
            shot,
            HEADLAMP_INTENSITY / setup.mean_depth.max(MIN_HEADLAMP_DEPTH),
            HEADLAMP_SPILL,
        ),
        backlight,
        LightUniform::new_point(shot, side_placement, WARM_COLOR * SIDE_LIGHT_INTENSITY),
        LightUniform::new_point(shot, limit_clearance(fill_placement, MAX_FILL_LIGHT_CLEARANCE), fill_color),
    ]
}
