//! Draws the pins, the grid and the cursor over the rendered view.

use egui::{
    Align2, Color32, CursorIcon, FontId, Painter, Pos2, Rect, Response, Shape, Stroke, StrokeKind, Vec2, vec2,
};
use glam::Vec3;

use super::{
    input::get_pointer_state,
    model::{LayoutModel, PointerState, Tool},
    operations::{Attachment, is_same_position},
    picking::{MARKER_PICK_RADIUS, PinPart, get_centre_line},
    pin::{Pin, PinKind, list_pins},
    projection::{VERTICAL_AXIS, ViewProjection},
    shape::{PinShape, find_longest_segment},
};
use crate::{
    Recipe,
    recipe::Boundary,
    render::View,
    viewer::{editor::EditorState, theme::VIEWPORT_MARGIN},
};

const BOX_COLOR: Color32 = Color32::from_rgb(112, 122, 168);
const INVALID_COLOR: Color32 = Color32::from_rgb(255, 50, 40);
/// Under every line and label, so that they are visible on any background.
const SHADOW_COLOR: Color32 = Color32::from_black_alpha(190);
// Opacities, from 0 to 1.
const MINOR_GRID_OPACITY: f32 = 0.16;
const MAJOR_GRID_OPACITY: f32 = 0.45;
const FILL_OPACITY: f32 = 0.16;
const SELECTED_FILL_OPACITY: f32 = 0.34;

// Sizes, in points.
const BOX_LINE_WIDTH: f32 = 2.0;
const GRID_LINE_WIDTH: f32 = 1.0;
const LINE_WIDTH: f32 = 1.5;
const SELECTED_LINE_WIDTH: f32 = 2.5;
const SHADOW_WIDTH: f32 = 1.6;
const MARKER_RADIUS: f32 = 5.5;
const POINT_RADIUS: f32 = 3.5;
const TARGET_RADIUS: f32 = 10.0;
const HANDLE_SIZE: f32 = 8.0;
const DASH_LENGTH: f32 = 3.0;
const MIN_GRID_SPACING: f32 = 9.0;
const FONT_SIZE: f32 = 12.0;
const LABEL_PADDING: Vec2 = vec2(4.0, 1.0);
const LABEL_OFFSET: Vec2 = vec2(0.0, 10.0);
const LABEL_CORNER_RADIUS: f32 = 3.0;

/// Each pair is a minor and a major grid spacing, in metres.
const GRID_SPACINGS: [(f32, f32); 9] = [
    (0.25, 1.0),
    (0.5, 5.0),
    (1.0, 5.0),
    (2.0, 10.0),
    (5.0, 20.0),
    (10.0, 50.0),
    (20.0, 100.0),
    (50.0, 200.0),
    (100.0, 500.0),
];

struct LayoutPainter<'a> {
    painter: Painter,
    projection: &'a ViewProjection,
}

pub fn get_pin_color(kind: PinKind) -> Color32 {
    match kind {
        PinKind::Entrance => Color32::from_rgb(96, 226, 110),
        PinKind::Chamber => Color32::from_rgb(255, 184, 56),
        PinKind::Passage => Color32::from_rgb(70, 214, 240),
        PinKind::KeepOut => Color32::from_rgb(208, 140, 255),
        PinKind::Area => Color32::from_rgb(255, 130, 190),
        PinKind::Stamp => Color32::from_rgb(230, 230, 120),
    }
}

/// Draws the pins alone, for a view in which they are not being edited.
pub fn paint_pins(response: &Response, recipe: &Recipe, projection: &ViewProjection) {
    let painter = LayoutPainter::new(response, projection);
    let pins = list_pins(recipe);
    pins.iter().for_each(|pin| painter.draw_shape(pin, get_pin_color(pin.id.kind), false));
    pins.iter().rev().for_each(|pin| painter.draw_markers(pin, get_pin_color(pin.id.kind)));
}

/// Draws the grid, the pins, the selection's handles and the cursor.
pub fn paint_layout_editor(response: &Response, editor: &EditorState, projection: &ViewProjection) {
    let painter = LayoutPainter::new(response, projection);
    let (layout, recipe) = (&editor.layout, editor.document.recipe());
    let pins = list_pins(recipe);
    let error = editor.notification.as_ref().filter(|notification| notification.is_error);
    let get_color = |pin: &Pin| {
        let is_invalid = error.is_some_and(|error| error.text.contains(&pin.id.key()));
        if is_invalid { INVALID_COLOR } else { get_pin_color(pin.id.kind) }
    };
    let selected_pin = pins.iter().find(|pin| Some(pin.id) == layout.selected_id());

    painter.draw_grid(recipe.size.into(), layout);
    for pin in &pins {
        painter.draw_drop_lines(pin, layout.plane_origin.y);
        painter.draw_shape(pin, get_color(pin), Some(pin.id) == layout.selected_id());
    }
    // In reverse, so that a chamber's marker covers the ends of its passages.
    pins.iter().rev().for_each(|pin| painter.draw_markers(pin, get_color(pin)));
    painter.draw_names(&pins, selected_pin, get_color);
    let selected_point = layout.selection.and_then(|selection| {
        recipe
            .pins
            .passages
            .get(selection.id.index)?
            .points
            .get(selection.point_index?)
            .copied()
            .map(Vec3::from)
    });
    let selected_position = selected_point.or(selected_pin.and_then(|pin| pin.shape.position()));
    if let Some(pin) = selected_pin.filter(|_| layout.tool() == Tool::Select) {
        painter.draw_handles(pin);
        selected_position.inspect(|&position| painter.draw_marker(position, MARKER_RADIUS, Color32::WHITE));
    }

    let pointer = get_pointer_state(response, editor, projection);
    let cursor_position = painter.draw_cursor(layout, recipe, &pins, pointer);
    let readout = if layout.is_dragging() {
        selected_pin.map(|pin| format_dimensions(&pin.shape, selected_position))
    } else {
        cursor_position.map(format_position)
    };
    let corner = response.rect.shrink(VIEWPORT_MARGIN).left_top();
    let hint_rect = painter.draw_label(
        corner,
        Align2::LEFT_TOP,
        get_hint(layout, recipe, projection.view),
        Color32::LIGHT_GRAY,
    );
    if let Some(readout) = readout {
        painter.draw_label(
            hint_rect.left_bottom() + LABEL_PADDING.y * Vec2::DOWN,
            Align2::LEFT_TOP,
            &readout,
            Color32::WHITE,
        );
    }
}

fn format_position(position: Vec3) -> String {
    format!("x {:.2}   y {:.2}   z {:.2}", position.x, position.y, position.z)
}

/// The position and size of a pin that is being dragged.
fn format_dimensions(shape: &PinShape, position: Option<Vec3>) -> String {
    let size = match *shape {
        PinShape::Point(_) => None,
        PinShape::Chamber { radius, height, .. } => Some(format!("radius {radius:.2}   height {height:.2}")),
        PinShape::Sphere { radius, .. } => Some(format!("radius {radius:.2}")),
        PinShape::Box([min, max]) => Some(format!("size {:.2}", max - min)),
        PinShape::Passage { width, height, .. } => Some(format!("width {width:.2}   height {height:.2}")),
    };
    Vec::from_iter(position.map(format_position).into_iter().chain(size)).join("   ·   ")
}

fn get_hint(layout: &LayoutModel, recipe: &Recipe, view: View) -> &'static str {
    match layout.tool() {
        Tool::Select if view == View::Cutaway => "Drag a pin to move it; with Shift, up or down.",
        Tool::Select => "Drag a pin to move it, a square to resize it, or a passage to bend it.",
        Tool::Add(PinKind::Entrance)
            if recipe.boundary == Boundary::Closed && !recipe.terrain.is_enabled() =>
        {
            "Click to add an entrance. It ends in rock while the boundary is closed."
        }
        Tool::Add(PinKind::Entrance) => "Click to add an entrance.",
        Tool::Add(PinKind::Passage) if layout.draft_points().is_empty() => {
            "Click where the passage starts, or drag from there."
        }
        Tool::Add(PinKind::Passage) => "Click to add points. Click a pin, or right-click, to finish.",
        Tool::Add(_) => "Click to add, or drag to set the size.",
    }
}

impl<'a> LayoutPainter<'a> {
    fn new(response: &Response, projection: &'a ViewProjection) -> Self {
        Self {
            painter: response.ctx.layer_painter(response.layer_id).with_clip_rect(response.rect),
            projection,
        }
    }

    fn draw_segment(&self, ends: [Vec3; 2], stroke: Stroke) {
        if let [Some(start), Some(end)] = ends.map(|end| self.projection.project_point(end)) {
            self.painter.line_segment([start, end], stroke);
        }
    }

    /// The box, and the grid on the plane of editing.
    fn draw_grid(&self, box_size: Vec3, layout: &LayoutModel) {
        let normal_axis = self.projection.normal_axis();
        let half_size = box_size / 2.0;
        let scale = self
            .projection
            .project_with_scale(self.projection.viewport.camera.target)
            .map_or(0.0, |(_, scale)| scale);
        let spacings = GRID_SPACINGS
            .into_iter()
            .find(|&(spacing, _)| spacing >= layout.snap_step && spacing * scale >= MIN_GRID_SPACING);
        if let Some((spacing, major_spacing)) = spacings {
            for axis in (0..3).filter(|&axis| axis != normal_axis) {
                let max_index = (half_size[axis] / spacing) as i32;
                for coordinate in (-max_index..=max_index).map(|index| index as f32 * spacing) {
                    let ends = [-half_size, half_size].map(|mut end| {
                        end[normal_axis] = layout.plane_origin[normal_axis];
                        end[axis] = coordinate;
                        end
                    });
                    let opacity = if coordinate % major_spacing == 0.0 {
                        MAJOR_GRID_OPACITY
                    } else {
                        MINOR_GRID_OPACITY
                    };
                    self.draw_segment(ends, Stroke::new(GRID_LINE_WIDTH, BOX_COLOR.gamma_multiply(opacity)));
                }
            }
        }
        if self.projection.view == View::Cutaway {
            let plane = [-half_size, half_size].map(|corner| corner.with_y(layout.plane_origin.y));
            if let Some(outline) = PinShape::Box(plane).list_outlines(self.projection).into_iter().next() {
                self.painter.add(Shape::closed_line(outline, Stroke::new(GRID_LINE_WIDTH, BOX_COLOR)));
            }
        }
        for outline in PinShape::Box([-half_size, half_size]).list_outlines(self.projection) {
            self.painter.add(Shape::closed_line(outline, Stroke::new(BOX_LINE_WIDTH, BOX_COLOR)));
        }
    }

    /// In a cutaway, vertical lines to the grid show the height of each marker.
    fn draw_drop_lines(&self, pin: &Pin, grid_height: f32) {
        if self.projection.view != View::Cutaway {
            return;
        }
        for position in pin.shape.position().iter().chain(get_centre_line(pin)) {
            let mut ends = [*position; 2];
            ends[1][VERTICAL_AXIS] = grid_height;
            // A line that leaves the viewport could have any number of dashes.
            let is_visible =
                |ends: &Vec<Pos2>| ends.iter().all(|&end| self.painter.clip_rect().contains(end));
            if let Some(ends) = self.projection.project_points(&ends).filter(is_visible) {
                let stroke = Stroke::new(GRID_LINE_WIDTH, Color32::WHITE);
                self.painter.extend(Shape::dashed_line(&ends, stroke, DASH_LENGTH, DASH_LENGTH));
            }
        }
    }

    fn draw_shape(&self, pin: &Pin, color: Color32, is_selected: bool) {
        let fill_color = color.gamma_multiply(if is_selected { SELECTED_FILL_OPACITY } else { FILL_OPACITY });
        let line_width = if is_selected { SELECTED_LINE_WIDTH } else { LINE_WIDTH };
        let outlines = pin.shape.list_outlines(self.projection);
        if let Some(outline) = outlines.first() {
            self.painter.add(Shape::convex_polygon(outline.clone(), fill_color, Stroke::NONE));
        }
        for stroke in list_strokes(line_width, color) {
            self.painter.extend(outlines.iter().map(|outline| Shape::closed_line(outline.clone(), stroke)));
        }
        if let PinShape::Point(position) = pin.shape {
            for endpoint in pin.endpoints.iter().filter(|endpoint| endpoint.position != position) {
                self.draw_polyline(&[position, endpoint.position], LINE_WIDTH, color);
            }
        }
        if let PinShape::Passage { points, width, height } = &pin.shape {
            let size = if self.projection.view == View::Profile { height } else { width };
            for &[start, end] in points.array_windows() {
                let scale =
                    self.projection.project_with_scale(start.midpoint(end)).map_or(0.0, |(_, scale)| scale);
                self.draw_segment([start, end], Stroke::new(size * scale, fill_color));
            }
            self.draw_polyline(points, line_width, color);
        }
    }

    fn draw_polyline(&self, points: &[Vec3], line_width: f32, color: Color32) {
        for stroke in list_strokes(line_width, color) {
            points.array_windows().for_each(|&ends| self.draw_segment(ends, stroke));
        }
    }

    fn draw_markers(&self, pin: &Pin, color: Color32) {
        let endpoints = pin.endpoints.iter().map(|endpoint| &endpoint.position);
        for &point in get_centre_line(pin).iter().chain(endpoints) {
            self.draw_marker(point, POINT_RADIUS, color);
        }
        pin.shape.position().inspect(|&position| self.draw_marker(position, MARKER_RADIUS, color));
    }

    fn draw_marker(&self, position: Vec3, radius: f32, color: Color32) {
        if let Some(centre) = self.projection.project_point(position) {
            self.painter.circle(centre, radius, color, Stroke::new(SHADOW_WIDTH, SHADOW_COLOR));
        }
    }

    fn draw_handles(&self, pin: &Pin) {
        for handle in pin.shape.list_handles(self.projection) {
            let rect = Rect::from_center_size(handle.screen_position, Vec2::splat(HANDLE_SIZE));
            self.painter.rect(
                rect,
                0.0,
                Color32::WHITE,
                Stroke::new(SHADOW_WIDTH, SHADOW_COLOR),
                StrokeKind::Outside,
            );
        }
    }

    /// Labels each pin, unless that would overlap an earlier label. A passage is labelled only while it is selected.
    fn draw_names(&self, pins: &[Pin], selected_pin: Option<&Pin>, get_color: impl Fn(&Pin) -> Color32) {
        let mut label_rects: Vec<Rect> = Vec::new();
        let other_pins =
            pins.iter().filter(|&pin| pin.id.kind != PinKind::Passage && Some(pin) != selected_pin);
        for pin in selected_pin.into_iter().chain(other_pins) {
            // A passage's handles are at the middle of this segment.
            let line_position =
                find_longest_segment(get_centre_line(pin)).map(|[start, end]| start.lerp(end, 0.2));
            let position = pin.shape.position().or(line_position);
            let Some(anchor) = position.and_then(|position| self.projection.project_point(position)) else {
                continue;
            };
            let rect = self.measure_label(anchor + LABEL_OFFSET, Align2::CENTER_TOP, &pin.label());
            if !label_rects.iter().any(|other| other.intersects(rect)) {
                label_rects.push(self.draw_label(rect.min, Align2::LEFT_TOP, &pin.label(), get_color(pin)));
            }
        }
    }

    fn measure_label(&self, anchor: Pos2, alignment: Align2, text: &str) -> Rect {
        let galley =
            self.painter.layout_no_wrap(text.into(), FontId::proportional(FONT_SIZE), Color32::WHITE);
        alignment.anchor_size(anchor, galley.size() + 2.0 * LABEL_PADDING)
    }

    fn draw_label(&self, anchor: Pos2, alignment: Align2, text: &str, color: Color32) -> Rect {
        let rect = self.measure_label(anchor, alignment, text);
        self.painter.rect_filled(rect, LABEL_CORNER_RADIUS, SHADOW_COLOR);
        self.painter.text(
            rect.min + LABEL_PADDING,
            Align2::LEFT_TOP,
            text,
            FontId::proportional(FONT_SIZE),
            color,
        );
        rect
    }

    /// Shows what a press would do, and the passage that is being drawn. Returns the position under the cursor.
    fn draw_cursor(
        &self,
        layout: &LayoutModel,
        recipe: &Recipe,
        pins: &[Pin],
        pointer: Option<PointerState<'_>>,
    ) -> Option<Vec3> {
        let context = self.painter.ctx();
        let cursor = pointer.and_then(|pointer| layout.locate_cursor(recipe, pointer));
        let Tool::Add(kind) = layout.tool() else {
            if layout.is_dragging() {
                context.set_cursor_icon(CursorIcon::Grabbing);
                return None;
            }
            let Some(hit) = pointer?.create_picker(pins).pick_part(layout.selected_id()) else {
                return cursor.map(|cursor| cursor.position);
            };
            context.set_cursor_icon(CursorIcon::Grab);
            if matches!(hit.part, PinPart::Segment(_)) {
                self.draw_marker(hit.position, POINT_RADIUS, Color32::WHITE);
            }
            let distance = self.projection.project_point(hit.position)?.distance(pointer?.position);
            return if distance <= MARKER_PICK_RADIUS {
                Some(hit.position)
            } else {
                cursor.map(|cursor| cursor.position)
            };
        };
        let mut points: Vec<Vec3> =
            layout.draft_points().iter().chain(&cursor).map(|point| point.position).collect();
        points.dedup_by(|a, b| is_same_position(*a, *b));
        self.draw_polyline(&points, SELECTED_LINE_WIDTH, get_pin_color(kind));
        points.iter().for_each(|&point| self.draw_marker(point, POINT_RADIUS, get_pin_color(kind)));
        let cursor = cursor?;
        context.set_cursor_icon(CursorIcon::Crosshair);
        if !matches!(cursor.attachment, Attachment::Free { .. }) {
            let centre = self.projection.project_point(cursor.position)?;
            for stroke in list_strokes(LINE_WIDTH, Color32::WHITE) {
                self.painter.circle_stroke(centre, TARGET_RADIUS, stroke);
            }
        }
        Some(cursor.position)
    }
}

/// A dark stroke, and the coloured one to draw over it.
fn list_strokes(width: f32, color: Color32) -> [Stroke; 2] {
    [Stroke::new(width + SHADOW_WIDTH, SHADOW_COLOR), Stroke::new(width, color)]
}
