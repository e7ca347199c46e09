//! The message at the bottom of the viewport.

use egui::{Align2, Area, Color32, Context, Frame, Id, Rect};

use super::theme::ERROR_COLOR;

/// Gap below the message, in points.
const BOTTOM_MARGIN: f32 = 14.0;
/// The message wraps at this fraction of the viewport's width, clamped to the two limits in points.
const WRAP_WIDTH_FRACTION: f32 = 0.8;
const MIN_WRAP_WIDTH: f32 = 120.0;
const MAX_WRAP_WIDTH: f32 = 620.0;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Notification {
    pub text: String,
    pub is_error: bool,
}

/// Shows `notification`, and clears it when the user dismisses it.
pub(super) fn show_notification(
    context: &Context,
    notification: &mut Option<Notification>,
    viewport_rect: Rect,
) {
    let Some(Notification { text, is_error }) = notification.clone() else { return };
    let area = Area::new(Id::unique("notification"))
        .pivot(Align2::CENTER_BOTTOM)
        .fixed_pos(viewport_rect.shrink(BOTTOM_MARGIN).center_bottom());
    area.show(context, |ui| {
        Frame::popup(ui.style()).show(ui, |ui| {
            ui.set_max_width(
                (WRAP_WIDTH_FRACTION * viewport_rect.width()).clamp(MIN_WRAP_WIDTH, MAX_WRAP_WIDTH),
            );
            ui.horizontal_wrapped(|ui| {
                ui.colored_label(if is_error { ERROR_COLOR } else { Color32::WHITE }, text);
                if ui.small_button("Dismiss").clicked() {
                    *notification = None;
                }
            });
        });
    });
}
