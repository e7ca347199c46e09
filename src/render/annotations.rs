//! Line annotations: the overlays, and a survey's scale bar, north arrow and height grid.

use glam::{Mat4, Vec2, Vec3, Vec4, Vec4Swizzles, vec2};

use super::{
    Overlay, Scene, Shot, View, camera::Projection, population_overlay, shader_interface::LineInstance,
    stroke_font,
};
use crate::{
    Plan, Result,
    play::{Access, Walk},
    populate::Population,
};

pub(super) type Rgba8 = [u8; 4];
const TEXT_COLOR: Rgba8 = [28, 28, 34, 255];
const GRID_COLOR: Rgba8 = [60, 70, 90, 40];
const WHITE: Rgba8 = [255, 255, 255, 255];
const STREAM_COLOR: Rgba8 = [40, 170, 255, 255];
const DRY_COLOR: Rgba8 = [255, 70, 40, 255];
const ROUTE_COLOR: Rgba8 = [90, 255, 110, 255];
const CLIMB_COLOR: Rgba8 = [255, 220, 40, 255];
const UNREACHABLE_COLOR: Rgba8 = [200, 90, 255, 255];
const FAULT_COLOR: Rgba8 = [255, 20, 20, 255];
/// Raises floor annotations, in metres, so that rough rock does not occlude them.
const FLOOR_OFFSET: Vec3 = Vec3::new(0.0, 0.1, 0.0);

/// Lines are clipped at this view depth, in metres.
const CLIP_DEPTH: f32 = 0.5;
/// Widths and margins are in annotation units: one pixel at this image height, scaled with the height.
const REFERENCE_HEIGHT: f32 = 640.0;
const MIN_PIXELS_PER_UNIT: f32 = 0.8;
/// In the same units.
const TEXT_HEIGHT: f32 = 13.0;
/// The maximum length of the scale bar, as a fraction of the image's width.
pub(super) const MAX_SCALE_BAR_FRACTION: f32 = 0.22;
/// Legs with less than this fraction of the maximum discharge get no arrow.
const MIN_DISCHARGE_FRACTION: f32 = 1e-3;
/// The size of an arrowhead, as fractions of the leg's length.
const ARROWHEAD_LENGTH: f32 = 0.35;
const ARROWHEAD_HALF_WIDTH: f32 = 0.2;

// The label's position and stroke widths, in annotation units.
const LABEL_LEFT: f32 = 12.0;
const LABEL_BASELINE: f32 = 26.0;
const LABEL_OUTLINE_WIDTH: f32 = 5.0;
const LABEL_STROKE_WIDTH: f32 = 2.0;

// The gap after a glyph in text heights, and the stroke width in annotation units.
const GLYPH_GAP: f32 = 0.3;
const TEXT_STROKE_WIDTH: f32 = 1.5;
const NAME_OUTLINE_WIDTH: f32 = 4.5;

// Overlay line widths and dot diameters, in annotation units.
const LEG_WIDTH: f32 = 1.8;
const STATION_DIAMETER: f32 = 3.2;
const ARROW_MIN_WIDTH: f32 = 1.0;
const ARROW_WIDTH_RANGE: f32 = 2.0;
const SPOT_DIAMETER: f32 = 3.0;
const ROUTE_WIDTH: f32 = 2.2;
const CLIMB_WIDTH: f32 = 4.0;
const FAULT_WIDTH: f32 = 7.0;

// A site's diameter as a fraction of the site spacing, and the height of pack discs in multiples of `FLOOR_OFFSET`.
const SITE_DIAMETER_FRACTION: f32 = 0.5;
const PACK_OFFSET_SCALE: f32 = 4.0;

// The scale bar, in annotation units.
const SCALE_BAR_LEFT: f32 = 26.0;
const SCALE_BAR_BOTTOM: f32 = 20.0;
const SCALE_BAR_WIDTH: f32 = 2.0;
const MAJOR_TICK_LENGTH: f32 = 9.0;
const MINOR_TICK_LENGTH: f32 = 4.0;
const TICK_WIDTH: f32 = 1.3;
const SCALE_LABEL_OFFSET: f32 = 15.0;

// The north arrow, in annotation units from the top right corner and from its centre.
const NORTH_ARROW_RIGHT: f32 = 40.0;
const NORTH_ARROW_TOP: f32 = 66.0;
const NORTH_ARROW_HALF_LENGTH: f32 = 20.0;
const NORTH_BARB_OFFSET: f32 = 8.0;
const NORTH_BARB_HALF_WIDTH: f32 = 6.0;
const NORTH_ARROW_WIDTH: f32 = 1.8;
const NORTH_LABEL_DISTANCE: f32 = 34.0;
const NORTH_LABEL_BASELINE: f32 = 6.0;

// Limits on the y component of the camera's up axis, for a plan view and for a profile.
const PLAN_VIEW_MAX_UP_Y: f32 = 0.01;
const PROFILE_MIN_UP_Y: f32 = 0.99;

// The height grid. The step is a fraction of half the view's height, and the others are in annotation units.
const GRID_MAX_STEP_FRACTION: f32 = 0.5;
const GRID_TOP_MARGIN: f32 = 22.0;
const GRID_BOTTOM_MARGIN: f32 = 50.0;
const GRID_LINE_WIDTH: f32 = 1.0;
const GRID_LABEL_RIGHT: f32 = 36.0;
const GRID_LABEL_OFFSET: f32 = 5.0;

pub(super) struct LineBuilder {
    projection: Projection,
    clip_from_world: Mat4,
    size: Vec2,
    /// The scale from annotation units to pixels.
    pixels_per_unit: f32,
    instances: Vec<LineInstance>,
}

pub(super) fn build_annotations(scene: &Scene, shot: &Shot, size: [u32; 2]) -> Result<Vec<LineInstance>> {
    let projection = shot.to_projection(size);
    let size = Vec2::from(size.map(|side| side as f32));
    let mut builder = LineBuilder {
        projection,
        clip_from_world: projection.to_matrix(),
        size,
        pixels_per_unit: (size.y / REFERENCE_HEIGHT).max(MIN_PIXELS_PER_UNIT),
        instances: Vec::new(),
    };
    builder.add_ground(scene.cave(), shot);
    match shot.overlay {
        Overlay::Network => builder.add_network(scene.cave().plan()),
        Overlay::Flow => builder.add_flow_arrows(scene.cave().plan()),
        Overlay::Walk => builder.add_walk(scene.cave().walk()?),
        overlay if overlay.needs_walk() => builder.add_population(scene.cave().population()?, overlay),
        _ => {}
    }
    if shot.view.is_parallel() {
        builder.add_survey_marks(shot.view);
    }
    if matches!(shot.view, View::Plan | View::Profile) {
        builder.add_portals(scene.cave());
        if shot.names {
            builder.add_pin_names(scene.cave());
        }
    }
    if let Some(label) = shot.label {
        let corner = vec2(LABEL_LEFT, LABEL_BASELINE) * builder.pixels_per_unit;
        let text = label.to_string();
        builder.add_text(&text, corner, LABEL_OUTLINE_WIDTH, TEXT_COLOR);
        builder.add_text(&text, corner, LABEL_STROKE_WIDTH, WHITE);
    }
    Ok(builder.instances)
}

/// The largest of 1, 2, 5, 10, 20 and so on that is at most `max_length` metres, and at least 1.
pub(super) fn round_down_length(max_length: f32) -> f32 {
    let power = 10f32.powf(max_length.max(1.0).log10().floor());
    [5.0, 2.0].map(|digit| digit * power).into_iter().find(|&length| length <= max_length).unwrap_or(power)
}

/// Moves the clip-space `endpoint` towards `other` until its depth is at least `CLIP_DEPTH`.
fn clip_endpoint(endpoint: Vec4, other: Vec4) -> Vec4 {
    if endpoint.w < CLIP_DEPTH {
        endpoint.lerp(other, (CLIP_DEPTH - endpoint.w) / (other.w - endpoint.w))
    } else {
        endpoint
    }
}

impl LineBuilder {
    fn add_instance(&mut self, endpoints: [Vec3; 2], width: f32, color: Rgba8) {
        self.instances.push(LineInstance {
            endpoints,
            half_width: width * self.pixels_per_unit / 2.0,
            image_size: self.size,
            color,
        });
    }

    /// Adds a screen-space line, in front of all geometry.
    pub(super) fn add_screen_line(&mut self, endpoints: [Vec2; 2], width: f32, color: Rgba8) {
        self.add_instance(endpoints.map(|end| end.extend(1.0)), width, color);
    }

    fn add_text(&mut self, text: &str, corner: Vec2, width: f32, color: Rgba8) {
        for line in stroke_font::layout_text(text) {
            self.add_screen_line(
                line.map(|end| corner + end * TEXT_HEIGHT * self.pixels_per_unit),
                width,
                color,
            );
        }
    }

    fn add_centred_text(&mut self, text: &str, base: Vec2) {
        let width = self.measure_text(text);
        self.add_text(text, base - Vec2::X * width / 2.0, TEXT_STROKE_WIDTH, TEXT_COLOR);
    }

    /// Adds `text` with a light outline, centred on `base` but inside the image.
    pub(super) fn add_outlined_name(&mut self, text: &str, base: Vec2) {
        let width = self.measure_text(text);
        let margin = NAME_OUTLINE_WIDTH * self.pixels_per_unit;
        let corner = base.with_x((base.x - width / 2.0).min(self.size.x - width - margin).max(margin));
        self.add_text(text, corner, NAME_OUTLINE_WIDTH, WHITE);
        self.add_text(text, corner, TEXT_STROKE_WIDTH, TEXT_COLOR);
    }

    /// The width of `text`, in pixels.
    fn measure_text(&self, text: &str) -> f32 {
        (stroke_font::ADVANCE * text.len() as f32 - GLYPH_GAP) * TEXT_HEIGHT * self.pixels_per_unit
    }

    pub(super) fn pixels_per_unit(&self) -> f32 {
        self.pixels_per_unit
    }

    pub(super) fn to_clip(&self, position: Vec3) -> Vec4 {
        self.clip_from_world * position.extend(1.0)
    }

    pub(super) fn clip_to_pixel(&self, clip: Vec4) -> Vec3 {
        ((clip.xy() / clip.w * vec2(0.5, -0.5) + 0.5) * self.size).extend(clip.z / clip.w)
    }

    /// Adds a world-space line, clipped at `CLIP_DEPTH`.
    pub(super) fn add_world_line(&mut self, endpoints: [Vec3; 2], width: f32, color: Rgba8) {
        let [start, end] = endpoints.map(|end| self.to_clip(end));
        if start.w.max(end.w) > CLIP_DEPTH {
            self.add_instance(
                [clip_endpoint(start, end), clip_endpoint(end, start)].map(|clip| self.clip_to_pixel(clip)),
                width,
                color,
            );
        }
    }

    fn add_network(&mut self, plan: &Plan) {
        for leg in &plan.legs {
            self.add_world_line(
                [leg.from, leg.to].map(|end| plan.stations[end].position),
                LEG_WIDTH,
                if leg.stream { STREAM_COLOR } else { DRY_COLOR },
            );
        }
        for station in &plan.stations {
            self.add_world_line([station.position; 2], STATION_DIAMETER, WHITE);
        }
    }

    /// Adds an arrow on every second leg, with a width that grows with its discharge.
    fn add_flow_arrows(&mut self, plan: &Plan) {
        let max_discharge =
            plan.legs.iter().fold(1e-9, |max_discharge: f32, leg| max_discharge.max(leg.discharge));
        for leg in
            plan.legs.iter().step_by(2).filter(|leg| leg.discharge > MIN_DISCHARGE_FRACTION * max_discharge)
        {
            let [tail, head] = [leg.from, leg.to].map(|end| plan.stations[end].position);
            let view_direction = if self.projection.is_orthographic {
                self.projection.axes[2]
            } else {
                head - self.projection.eye
            };
            let arrowhead_offset =
                (head - tail).cross(view_direction).normalize_or_zero() * ARROWHEAD_HALF_WIDTH * leg.length;
            for from in [
                tail,
                head.lerp(tail, ARROWHEAD_LENGTH) + arrowhead_offset,
                head.lerp(tail, ARROWHEAD_LENGTH) - arrowhead_offset,
            ] {
                self.add_world_line(
                    [from, head],
                    ARROW_MIN_WIDTH + ARROW_WIDTH_RANGE * (leg.discharge / max_discharge).sqrt(),
                    WHITE,
                );
            }
        }
    }

    /// Adds dots on unreachable and trap spots, the routes and climbs, and a vertical line at each fault.
    fn add_walk(&mut self, walk: &Walk) {
        for spot in walk.floor.spots().iter().filter(|spot| spot.access != Access::Safe) {
            let color = if spot.access == Access::Trap { FAULT_COLOR } else { UNREACHABLE_COLOR };
            self.add_world_line([spot.position + FLOOR_OFFSET; 2], SPOT_DIAMETER, color);
        }
        for pair in walk.routes.iter().flat_map(|route| route.points.windows(2)) {
            self.add_world_line([pair[0] + FLOOR_OFFSET, pair[1] + FLOOR_OFFSET], ROUTE_WIDTH, ROUTE_COLOR);
        }
        for climb in walk.floor.climbs() {
            self.add_world_line(
                [climb.foot + FLOOR_OFFSET, climb.foot.with_y(climb.head.y) + FLOOR_OFFSET],
                CLIMB_WIDTH,
                CLIMB_COLOR,
            );
        }
        for position in walk.faults.iter().map(|fault| fault.position()) {
            self.add_world_line(
                [position, position + Vec3::Y * walk.floor.walker().height],
                FAULT_WIDTH,
                FAULT_COLOR,
            );
        }
    }

    fn add_population(&mut self, population: &Population, overlay: Overlay) {
        let diameter = SITE_DIAMETER_FRACTION * population.ground().gap();
        for (site, color) in population_overlay::iter_site_colors(population, overlay) {
            self.add_disc(population_overlay::OverlayDisc {
                position: site.position + FLOOR_OFFSET,
                diameter,
                color,
            });
        }
        for mark in population_overlay::build_pack_discs(population, overlay) {
            self.add_disc(population_overlay::OverlayDisc {
                position: mark.position + PACK_OFFSET_SCALE * FLOOR_OFFSET,
                ..mark
            });
        }
    }

    /// Adds a camera-facing disc with a world-space diameter.
    fn add_disc(
        &mut self,
        population_overlay::OverlayDisc { position, diameter, color: [red, green, blue] }: population_overlay::OverlayDisc,
    ) {
        let pixels_per_metre = self.size.y / (2.0 * self.projection.half_extent.y * self.to_clip(position).w);
        self.add_world_line(
            [position; 2],
            diameter * pixels_per_metre / self.pixels_per_unit,
            [red, green, blue, 255],
        );
    }

    fn add_survey_marks(&mut self, view: View) {
        let pixels_per_unit = self.pixels_per_unit;
        let pixels_per_metre = self.size.x / (2.0 * self.projection.half_extent.x);
        let length = round_down_length(MAX_SCALE_BAR_FRACTION * self.size.x / pixels_per_metre);
        let left = vec2(SCALE_BAR_LEFT * pixels_per_unit, self.size.y - SCALE_BAR_BOTTOM * pixels_per_unit);
        let bar_point = |fraction: f32| left + Vec2::X * fraction * length * pixels_per_metre;
        self.add_screen_line([left, bar_point(1.0)], SCALE_BAR_WIDTH, TEXT_COLOR);
        for tick in 0..=10 {
            let base = bar_point(tick as f32 / 10.0);
            self.add_screen_line(
                [
                    base,
                    base - Vec2::Y
                        * pixels_per_unit
                        * if tick % 5 == 0 { MAJOR_TICK_LENGTH } else { MINOR_TICK_LENGTH },
                ],
                TICK_WIDTH,
                TEXT_COLOR,
            );
        }
        self.add_centred_text("0", left - Vec2::Y * SCALE_LABEL_OFFSET * pixels_per_unit);
        self.add_centred_text(
            &format!("{length} m"),
            bar_point(1.0) - Vec2::Y * SCALE_LABEL_OFFSET * pixels_per_unit,
        );
        let [right, up, _] = self.projection.axes;
        if up.y < PLAN_VIEW_MAX_UP_Y {
            let centre =
                vec2(self.size.x - NORTH_ARROW_RIGHT * pixels_per_unit, NORTH_ARROW_TOP * pixels_per_unit);
            let north = vec2(-right.z, up.z) * pixels_per_unit;
            for from in [
                -NORTH_ARROW_HALF_LENGTH * north,
                NORTH_BARB_OFFSET * north + NORTH_BARB_HALF_WIDTH * north.perp(),
                NORTH_BARB_OFFSET * north - NORTH_BARB_HALF_WIDTH * north.perp(),
            ] {
                self.add_screen_line(
                    [centre + from, centre + NORTH_ARROW_HALF_LENGTH * north],
                    NORTH_ARROW_WIDTH,
                    TEXT_COLOR,
                );
            }
            self.add_centred_text(
                "N",
                centre + NORTH_LABEL_DISTANCE * north + Vec2::Y * NORTH_LABEL_BASELINE * pixels_per_unit,
            );
        } else if view == View::Profile && up.y > PROFILE_MIN_UP_Y {
            let step = round_down_length(GRID_MAX_STEP_FRACTION * self.projection.half_extent.y);
            let middle = (self.projection.eye.y / step).round();
            // Adding zero turns -0 into 0.
            for height in (-5..=5).map(|level| (middle + level as f32) * step + 0.0) {
                let row = self.size.y / 2.0 - (height - self.projection.eye.y) * pixels_per_metre;
                if !(GRID_TOP_MARGIN * pixels_per_unit..self.size.y - GRID_BOTTOM_MARGIN * pixels_per_unit)
                    .contains(&row)
                {
                    continue;
                }
                self.add_screen_line([vec2(0.0, row), vec2(self.size.x, row)], GRID_LINE_WIDTH, GRID_COLOR);
                self.add_centred_text(
                    &format!("{height} m"),
                    vec2(
                        self.size.x - GRID_LABEL_RIGHT * pixels_per_unit,
                        row - GRID_LABEL_OFFSET * pixels_per_unit,
                    ),
                );
            }
        }
    }
}
