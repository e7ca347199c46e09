//! Colours and spacing of the UI.

use egui::{Color32, Context, CornerRadius, SurrenderFocusOn};

pub(super) const ACCENT_COLOR: Color32 = Color32::from_rgb(232, 170, 92);
pub(super) const ERROR_COLOR: Color32 = Color32::from_rgb(255, 130, 115);
/// Gap between the edge of the viewport and a window or legend over it, in points.
pub(super) const VIEWPORT_MARGIN: f32 = 8.0;

pub(super) fn apply_theme(context: &Context) {
    context.set_theme(egui::Theme::Dark);
    context.options_mut(|options| {
        // A slow frame can separate the press and the release of a click by any duration.
        options.input_options.max_click_duration = f64::INFINITY;
        // A text field commits its value before a press in the viewport selects another pin.
        options.input_options.surrender_focus_on = SurrenderFocusOn::Presses;
    });
    context.global_style_mut(|style| {
        // Animations cause extra frames, which are expensive on a software adapter.
        style.animation_time = 0.0;
        style.visuals.text_cursor.blink = false;

        style.interaction.selectable_labels = false;
        style.spacing.item_spacing = [6.0, 5.0].into();
        style.spacing.scroll = egui::style::ScrollStyle::solid();

        let visuals = &mut style.visuals;
        visuals.panel_fill = Color32::from_rgb(24, 24, 27);
        visuals.window_fill = Color32::from_rgb(30, 30, 34);
        visuals.hyperlink_color = ACCENT_COLOR;
        visuals.selection.bg_fill = Color32::from_rgb(140, 92, 38);
        visuals.selection.stroke.color = Color32::WHITE;
        visuals.widgets.noninteractive.fg_stroke.color = Color32::from_gray(186);
        visuals.widgets.inactive.fg_stroke.color = Color32::from_gray(205);
        visuals.widgets.inactive.weak_bg_fill = Color32::from_rgb(46, 46, 52);
        visuals.widgets.inactive.bg_fill = Color32::from_rgb(52, 52, 58);
        visuals.widgets.inactive.corner_radius = CornerRadius::same(3);
    });
}
