//! The per-sample uniform. It matches `Frame` in `shaders/render/frame.wgsl`.

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3};

use super::{
    Scene, Shot,
    daylight::{DaylightUniform, build_scene_lights},
    lights::{LIGHT_COUNT, LightUniform},
};

/// The step of the R2 low-discrepancy sequence.
const R2_STEP: Vec2 = Vec2::new(0.754_877_7, 0.569_840_3);

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct FrameUniform {
    eye: Vec3,
    is_orthographic: f32,
    right: Vec3,
    half_width: f32,
    up: Vec3,
    half_height: f32,
    forward: Vec3,
    sample_index: u32,
    size: Vec2,
    pub jitter: Vec2,
    overlay: u32,
    exposure: f32,
    height_range: Vec2,
    lights: [LightUniform; LIGHT_COUNT as usize],
    daylight: DaylightUniform,
}

impl FrameUniform {
    pub fn new(scene: &Scene, shot: &Shot, size: [u32; 2], sample_index: u32) -> Self {
        let projection = shot.to_projection(size);
        let [right, up, forward] = projection.axes;
        let [min, max] = scene.bounds();
        let daylight = DaylightUniform::new(scene.cave().plan(), &shot.camera).unwrap_or_default();
        let exposure_scale = if shot.is_lit() {
            scene.material_buffers.get_exposure_scale(projection.eye) * daylight.exposure_scale()
        } else {
            1.0
        };
        Self {
            eye: projection.eye,
            is_orthographic: f32::from(projection.is_orthographic),
            right,
            half_width: projection.half_extent.x,
            up,
            half_height: projection.half_extent.y,
            forward,
            sample_index,
            size: Vec2::from(size.map(|side| side as f32)),

            jitter: (0.5 + R2_STEP * sample_index as f32).fract() - 0.5,
            overlay: shot.overlay as u32,
            exposure: exposure_scale * shot.exposure.exp2(),
            height_range: Vec2::new(min.y, max.y),
            lights: build_scene_lights(scene.cave().plan(), shot),
            daylight,
        }
    }
}
