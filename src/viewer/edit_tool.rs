//! The dig tool: turns clicks and drags into strokes, applies those as edits, and outlines detached rock.
//!
//! Every stroke goes through the editor's queue, and begins once there is a snapshot to cast its rays against.

use egui::{Color32, Event, Modifiers, Painter, PointerButton, Pos2, Response, Stroke};
use glam::{IVec3, Vec2, Vec3};

use super::{
    camera_controller::CameraController,
    camera_input::CameraInput,
    editor::EditorState,
    stroke::{DigStroke, PointerRay, RegionPoint, cast_ray},
    theme::ACCENT_COLOR,
    viewport::Viewport,
};
use crate::{
    live::{DetachedComponent, Snapshot},
    render::Camera,
};

/// A hit within this fraction of an edit's radius from its centre is on a surface that the edit changes.
const STALE_RADIUS_FRACTION: f32 = 0.5;
const DETACHED_BOUNDS_STROKE: Stroke = Stroke { width: 1.5, color: ACCENT_COLOR };
/// A dark outline under a light line, so that the cursor is visible on any background.
const CURSOR_STROKES: [Stroke; 2] = [
    Stroke { width: 3.0, color: Color32::from_black_alpha(120) },
    Stroke { width: 1.2, color: Color32::WHITE },
];

#[derive(Debug, Default)]
pub(super) struct EditTool {
    /// One for each displayed region. Empty until the worker has generated the cave for editing.
    pub snapshots: Vec<(IVec3, Snapshot)>,
    /// The rock that the last edit detached, by region.
    detached_components: Vec<(IVec3, DetachedComponent)>,
    /// The length of the recipe's `edits` when `detached_components` was last updated.
    edit_count: usize,
    /// Edits that `snapshots` may not include yet, each as its centre and its radius in metres.
    unconfirmed_edits: Vec<(RegionPoint, f32)>,
}

impl EditTool {
    /// Records newly detached rock, and notifies the user of the total for the last edit.
    pub fn add_detached_components(
        &mut self,
        components: Vec<(IVec3, DetachedComponent)>,
        editor: &mut EditorState,
    ) {
        let edit_count = editor.document.recipe().edits.len();
        if std::mem::replace(&mut self.edit_count, edit_count) != edit_count {
            self.detached_components.clear();
        }
        if components.is_empty() {
            return;
        }
        self.detached_components.extend(components);
        let volume: f32 = self.detached_components.iter().map(|(_, component)| component.volume).sum();
        let count = self.detached_components.len();
        let noun = if count == 1 { "piece" } else { "pieces" };
        editor.notify_info(format!(
            "Cut loose {volume:.2} m³ of rock, in {count} {noun}. It stays until it is dug away."
        ));
    }

    /// Draws the cursor and the detached rock over the viewport, and queues this frame's pointer input.
    pub fn show(
        &self,
        response: &Response,
        controller: &CameraController,
        camera: Camera,
        editor: &mut EditorState,
    ) {
        let viewport = Viewport { camera, rect: response.rect };
        let painter = response.ctx.layer_painter(response.layer_id).with_clip_rect(response.rect);
        for (region, component) in &self.detached_components {
            let bounds = component.bounds.map(|corner| corner + controller.get_region_offset(*region));
            viewport.draw_box(&painter, bounds, DETACHED_BOUNDS_STROKE);
        }
        let radius = editor.display.dig_radius;
        if let Some(pointer_position) = response.hover_pos().filter(|_| !is_looking(response)) {
            self.draw_cursor(&painter, &viewport, controller, pointer_position, radius);
        }
        queue_strokes(response, &viewport, controller.scene.region(), editor);
    }

    /// Turns queued strokes into edits, in order, until one has to wait for geometry. `is_up_to_date` means that the
    /// worker has finished the current recipe, so that no newer snapshot is coming.
    pub fn apply_queued_digs(
        &mut self,
        controller: &CameraController,
        editor: &mut EditorState,
        is_up_to_date: bool,
    ) {
        if is_up_to_date {
            self.unconfirmed_edits.clear();
            if self.snapshots.is_empty() {
                editor.discard_queued_digs("digging is unavailable in a slice and with the effect overlay");
            }
        }
        while let Some(stroke) = editor.queued_digs.front_mut() {
            if stroke.snapshots.is_none() {
                let hit = stroke.pending_rays.front().and_then(|ray| self.find_hit(controller, ray));
                // The region that a ray would hit may still be loading.
                if hit.map_or(!is_up_to_date, |position| self.is_surface_stale(controller, position)) {
                    break;
                }
                stroke.snapshots = Some(self.snapshots.clone());
                // Each stroke is an undo step of its own.
                editor.document.commit_undo_step();
            }
            let (edits, is_held) = (stroke.take_edits(controller), stroke.is_held);
            for (edit, point) in edits {
                self.unconfirmed_edits.push((point, edit.radius));
                editor.append_edit(edit);
            }
            if is_held {
                break;
            }
            editor.queued_digs.pop_front();
        }
    }

    /// Outlines the sphere that a click at `pointer_position` would edit.
    fn draw_cursor(
        &self,
        painter: &Painter,
        viewport: &Viewport,
        controller: &CameraController,
        pointer_position: Pos2,
        radius: f32,
    ) {
        let direction = viewport.compute_ray_direction(pointer_position);
        if let Some((region, hit)) =
            cast_ray(&self.snapshots, controller, viewport.camera.position, direction)
            && let Some((centre, depth)) =
                viewport.project_point(hit.position + controller.get_region_offset(region))
        {
            for stroke in CURSOR_STROKES {
                painter.circle_stroke(centre, radius * viewport.focal_length() / depth, stroke);
            }
        }
    }

    /// Where `ray` hits the current snapshots, relative to the scene's region.
    fn find_hit(&self, controller: &CameraController, ray: &PointerRay) -> Option<Vec3> {
        let origin = ray.origin + controller.get_region_offset(ray.region);
        let (region, hit) = cast_ray(&self.snapshots, controller, origin, ray.direction)?;
        Some(hit.position + controller.get_region_offset(region))
    }

    /// Whether a surface point lies deep inside an unconfirmed edit. The snapshot may then predate that edit, and a
    /// stroke that began there would only repeat it.
    fn is_surface_stale(&self, controller: &CameraController, position: Vec3) -> bool {
        let mut edits = self.unconfirmed_edits.iter();
        edits.any(|(centre, radius)| {
            position.distance(centre.to_scene(controller)) < STALE_RADIUS_FRACTION * radius
        })
    }
}

/// Whether a drag with these keys held moves the camera, instead of making a stroke.
fn is_camera_modifier(modifiers: Modifiers) -> bool {
    modifiers.command || modifiers.ctrl || modifiers.alt
}

fn is_looking(response: &Response) -> bool {
    response.dragged_by(PointerButton::Middle)
        || response.dragged() && is_camera_modifier(response.ctx.input(|input| input.modifiers))
}

/// Takes a plain drag away from the camera. The middle button then looks, as the primary does otherwise.
pub(super) fn reserve_drag(response: &Response, input: &mut CameraInput) {
    if response.dragged_by(PointerButton::Middle) {
        input.look_delta = <[f32; 2]>::from(response.drag_delta()).into();
    } else if !is_looking(response) {
        (input.look_delta, input.pan_delta) = (Vec2::ZERO, Vec2::ZERO);
    }
}

/// Starts, extends and ends strokes. Positions come from the events, because a slow frame has many.
fn queue_strokes(response: &Response, viewport: &Viewport, region: IVec3, editor: &mut EditorState) {
    let create_ray = |position: Pos2| {
        let direction = viewport.compute_ray_direction(viewport.rect.clamp(position)).normalize();
        PointerRay { region, origin: viewport.camera.position, direction }
    };
    let (mut events, latest_position) =
        response.ctx.input(|input| (input.events.clone(), input.pointer.latest_pos()));
    // The camera may have moved under a still pointer.
    events.extend(latest_position.map(Event::PointerMoved));
    for event in events {
        match (event, editor.queued_digs.back_mut().filter(|stroke| stroke.is_held)) {
            (Event::PointerMoved(position), Some(stroke)) => stroke.add_ray(create_ray(position)),
            (Event::PointerButton { button, pressed: false, .. }, Some(stroke)) => {
                stroke.is_held = button != stroke.button
            }
            (Event::PointerButton { pos, button, pressed: true, modifiers }, None)
                if matches!(button, PointerButton::Primary | PointerButton::Secondary)
                    && !is_camera_modifier(modifiers)
                    && (response.is_pointer_button_down_on() || response.clicked_by(button))
                    && response.rect.contains(pos) =>
            {
                let display = &editor.display;
                editor.queued_digs.push_back(DigStroke::new(
                    display.dig_mode,
                    button,
                    display.dig_radius,
                    create_ray(pos),
                ));
            }
            _ => {}
        }
    }
    if editor.queued_digs.iter().any(|stroke| !stroke.is_held || !stroke.pending_rays.is_empty()) {
        response.ctx.request_repaint();
    }
}
