//! The entrances and the names of pins, on a plan or a profile.

use glam::{Vec2, Vec3};

use super::{
    annotations::{LineBuilder, Rgba8},
    stroke_font,
};
use crate::{Cave, plan::PinKind, recipe::Boundary};

const ENTRANCE_COLOR: Rgba8 = [200, 30, 30, 255];
const SPRING_COLOR: Rgba8 = [20, 80, 220, 255];
/// An arrow's gap from its portal, its length, the length of its barbs, and its line width, in annotation units.
const ARROW_GAP: f32 = 6.0;
const ARROW_LENGTH: f32 = 26.0;
const BARB_LENGTH: f32 = 9.0;
const ARROW_WIDTH: f32 = 2.6;
/// The angle between a barb and its arrow, in radians.
const BARB_ANGLE: f32 = 0.5;
/// The height of a name above the point that it labels, in annotation units. An entrance's is below its arrow.
const NAME_OFFSET: f32 = 12.0;
const ENTRANCE_NAME_OFFSET: f32 = -34.0;
/// A longer name is truncated, in characters.
const MAX_NAME_LENGTH: usize = 24;

impl LineBuilder {
    /// Adds an arrow into each entrance and out of each spring. The seams of an endless cave are neither.
    pub(super) fn add_portals(&mut self, cave: &Cave) {
        let (plan, boundary) = (cave.plan(), cave.recipe().boundary);
        for portal in plan.portals.iter().filter(|_| boundary != Boundary::Endless) {
            let position = if cave.recipe().is_open() {
                portal.position
            } else {
                plan.stations[portal.station].position
            };
            let origin = self.project_to_pixel(position);
            // A portal that faces the camera is marked from above.
            let outward = Some(self.project_to_pixel(position + portal.outward) - origin)
                .filter(|offset| offset.length() > 0.1)
                .map_or(Vec2::NEG_Y, Vec2::normalize)
                * self.pixels_per_unit();
            let [near, far] =
                [ARROW_GAP, ARROW_GAP + ARROW_LENGTH].map(|distance| origin + outward * distance);
            let (tail, head, color) =
                if portal.spring { (near, far, SPRING_COLOR) } else { (far, near, ENTRANCE_COLOR) };
            let barb = (tail - head) * BARB_LENGTH / ARROW_LENGTH;
            let [left, right] = [BARB_ANGLE, -BARB_ANGLE].map(|angle| head + barb.rotate_angle(angle));
            for start in [tail, left, right] {
                self.add_screen_line([start, head], ARROW_WIDTH, color);
            }
        }
    }

    pub(super) fn add_pin_names(&mut self, cave: &Cave) {
        for pin in &cave.plan().named_pins {
            let text: String = stroke_font::transliterate(&pin.name).chars().take(MAX_NAME_LENGTH).collect();
            let offset = if pin.kind == PinKind::Entrance { ENTRANCE_NAME_OFFSET } else { NAME_OFFSET };
            let base = self.project_to_pixel(pin.position) - Vec2::Y * offset * self.pixels_per_unit();
            self.add_outlined_name(&text, base);
        }
    }

    fn project_to_pixel(&self, position: Vec3) -> Vec2 {
        self.clip_to_pixel(self.to_clip(position)).truncate()
    }
}
