//! The tile-map viewer's camera, and CPU rendering of the map through it.

use std::{sync::OnceLock, time::Duration};

use glam::Vec2;

use super::{camera_input::CameraInput, population_overlay::draw_overlay};
use crate::{
    render::{Overlay, RgbaImage},
    tiles::{Framing, Orbit, Painter, Solid, TileMap},
};

/// In radians per point of drag.
const ORBIT_SENSITIVITY: f32 = 0.006;
/// Limits of the pitch relative to the default orbit, in radians.
const MIN_PITCH_OFFSET: f32 = -0.75;
const MAX_PITCH_OFFSET: f32 = 0.65;
/// Keyboard panning, in viewport heights per second.
const PAN_SPEED: f32 = 0.8;
/// Change in the base-2 logarithm of the zoom, per point of scroll.
const ZOOM_SENSITIVITY: f32 = 0.005;
/// Limits of the magnification relative to the view of the whole map.
const MIN_ZOOM: f32 = 0.5;
const MAX_ZOOM: f32 = 2000.0;

/// A generated map, with the data for drawing it.
pub(super) struct MapScene {
    painter: Painter,
    /// The generation time and the map's report, for the status bar.
    pub status_text: String,
    /// The 3D meshes, built on first use.
    solids: OnceLock<Vec<Solid>>,
}

impl MapScene {
    pub fn new(map: TileMap, generation_time: Duration) -> Self {
        let status_text = format!("{:.1} ms  ·  {}", 1e3 * generation_time.as_secs_f64(), map.report());
        Self { painter: Painter::new(map), status_text, solids: OnceLock::new() }
    }

    pub fn map(&self) -> &TileMap {
        self.painter.map()
    }
}

/// The camera is stored relative to the view of the whole map, so it is independent of the image size.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct MapView {
    pub is_3d: bool,
    /// `Overlay::None`, or one of `Overlay::OF_POPULATION`. The 3D view ignores it.
    pub overlay: Overlay,
    log2_zoom: f32,
    /// Right and down, in viewport heights at zoom 1.
    pan: Vec2,
    /// Yaw and pitch, in radians.
    orbit_offset: Vec2,
}

impl MapView {
    pub fn reset_camera(&mut self) {
        *self = Self { is_3d: self.is_3d, overlay: self.overlay, ..Self::default() };
    }

    /// Steps through the population overlays, and then back to none.
    pub fn cycle_overlay(&mut self) {
        let overlays = [Overlay::None].into_iter().chain(Overlay::POPULATION_OVERLAYS);
        self.overlay = overlays.skip_while(|&overlay| overlay != self.overlay).nth(1).unwrap_or_default();
    }

    /// `pointer_offset` is from the viewport's centre, in viewport heights. Zooming keeps that point fixed.
    pub fn apply_input(&mut self, input: &CameraInput, pointer_offset: Vec2) {
        let is_orbiting = self.is_3d && input.look_delta != Vec2::ZERO;
        if is_orbiting {
            self.orbit_offset += input.look_delta * ORBIT_SENSITIVITY;
            self.orbit_offset.y = self.orbit_offset.y.clamp(MIN_PITCH_OFFSET, MAX_PITCH_OFFSET);
        }
        let pointer_pan = if is_orbiting { Vec2::ZERO } else { input.pan_delta };
        let pan = Vec2::new(input.movement.x, -input.movement.z) * PAN_SPEED - pointer_pan;
        let previous_extent = (-self.log2_zoom).exp2();
        self.log2_zoom =
            (self.log2_zoom + ZOOM_SENSITIVITY * input.scroll_delta).clamp(MIN_ZOOM.log2(), MAX_ZOOM.log2());
        let extent = (-self.log2_zoom).exp2();
        self.pan += pan * previous_extent + pointer_offset * (previous_extent - extent);
    }

    pub fn render(&self, scene: &MapScene, size: [u32; 2]) -> RgbaImage {
        let pan_pixels = self.pan * size[1] as f32;
        if self.is_3d {
            self.render_3d(scene, size, pan_pixels)
        } else {
            self.render_2d(scene, size, pan_pixels)
        }
    }

    fn render_2d(&self, scene: &MapScene, size: [u32; 2], pan_pixels: Vec2) -> RgbaImage {
        let Framing { centre, scale } = Framing::whole(scene.map(), size);
        let framing = Framing { centre: centre + pan_pixels / scale, scale: scale * self.log2_zoom.exp2() };
        let mut image = scene.painter.picture(framing, size);
        if self.overlay != Overlay::None {
            draw_overlay(&mut image, scene.map(), framing, self.overlay);
        }
        image
    }

    fn render_3d(&self, scene: &MapScene, size: [u32; 2], pan_pixels: Vec2) -> RgbaImage {
        let solids = scene.solids.get_or_init(|| scene.map().solids());
        let mut orbit = Orbit::whole(solids, size);
        orbit.yaw += self.orbit_offset.x;
        orbit.pitch += self.orbit_offset.y;
        orbit.target +=
            orbit.view_rotation().transpose() * (pan_pixels * Vec2::new(1.0, -1.0) / orbit.scale).extend(0.0);
        orbit.scale *= self.log2_zoom.exp2();
        orbit.picture(solids, size)
    }
}
