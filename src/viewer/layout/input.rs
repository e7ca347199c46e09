//! Passes egui's pointer and keyboard input to the layout model and its cameras.

use egui::{Key, PointerButton, Response};
use glam::Vec2;

use super::{model::PointerState, projection::ViewProjection};
use crate::{
    Result,
    render::{Camera, View},
    viewer::{camera_input::CameraInput, editor::EditorState, widgets::is_keyboard_captured},
};

/// Handles this frame's input to the viewport, and returns the projection to render. `camera_input` loses any drag
/// that edits the layout. `scene_camera` is the camera of the view outside the layout editor.
pub fn handle_layout_input(
    response: &Response,
    editor: &mut EditorState,
    camera_input: &mut CameraInput,
    scene_camera: Camera,
) -> ViewProjection {
    let box_size = editor.document.recipe().size.into();
    let mut projection =
        editor.layout.cameras.create_projection(editor.display.view, response.rect, box_size, scene_camera);
    let had_pointer_capture = editor.layout.has_pointer_capture();
    if let Err(error) =
        handle_pointer(response, editor, &projection).and_then(|()| handle_keys(response, editor))
    {
        editor.notify_error(error);
    }
    editor.layout.discard_stale_state(editor.document.recipe());
    if (had_pointer_capture || editor.layout.has_pointer_capture())
        && response.dragged_by(PointerButton::Primary)
    {
        *camera_input =
            CameraInput { look_delta: Vec2::ZERO, pan_delta: Vec2::ZERO, is_active: false, ..*camera_input };
    }
    editor.layout.cameras.apply_input(&mut projection, camera_input, response.hover_pos());
    projection
}

/// The pointer, if it is over the viewport or is dragging a pin.
pub fn get_pointer_state<'a>(
    response: &Response,
    editor: &EditorState,
    projection: &'a ViewProjection,
) -> Option<PointerState<'a>> {
    let is_captured = editor.layout.is_dragging() || response.drag_stopped();
    let (position, is_shift_down) =
        response.ctx.input(|input| (input.pointer.interact_pos(), input.modifiers.shift));
    let position = position.filter(|_| response.contains_pointer() || is_captured)?;
    Some(PointerState { projection, position, is_vertical: is_shift_down && projection.view != View::Plan })
}

fn handle_pointer(response: &Response, editor: &mut EditorState, projection: &ViewProjection) -> Result<()> {
    let Some(pointer) = get_pointer_state(response, editor, projection) else { return Ok(()) };
    let (is_pressed, is_down, is_released, is_secondary_clicked) = response.ctx.input(|input| {
        let state = &input.pointer;
        (state.primary_pressed(), state.primary_down(), state.primary_released(), state.secondary_clicked())
    });
    let EditorState { layout, document, notification, .. } = editor;
    if is_pressed && response.hovered() {
        notification.take_if(|notification| notification.is_error);
        layout.press_button(document, pointer)?;
    }
    if is_released || !is_down && layout.is_dragging() {
        layout.release_button(document, pointer)
    } else if is_secondary_clicked {
        layout.finish_passage(document)
    } else {
        layout.move_pointer(document, pointer)
    }
}

fn handle_keys(response: &Response, editor: &mut EditorState) -> Result<()> {
    let is_pressed =
        |key| !is_keyboard_captured(&response.ctx) && response.ctx.input(|input| input.key_pressed(key));
    let EditorState { layout, document, .. } = editor;
    if is_pressed(Key::Escape) {
        layout.cancel_gesture(document);
    } else if is_pressed(Key::Enter) {
        layout.finish_passage(document)?;
    } else if is_pressed(Key::Delete) || is_pressed(Key::Backspace) {
        layout.delete_selection(document)?;
    }
    Ok(())
}
