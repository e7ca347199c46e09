//! Small egui and formatting helpers shared by the panels.

use std::fmt::Debug;

use egui::{Context, Response, Ui};

/// Sets the label by which screen readers, and tests, identify a widget.
pub(super) fn set_accessible_label(response: &Response, label: impl Into<String>) {
    response.ctx.accesskit_node_builder(response.id, |node| node.set_label(label.into()));
}

/// Whether a text field or a modal dialog has the keyboard, so that keys are not shortcuts.
pub(super) fn is_keyboard_captured(context: &Context) -> bool {
    context.text_edit_focused() || context.memory(|memory| memory.top_modal_layer().is_some())
}

/// One tab for each of `options`, labelled with its `Debug` name. Returns whether `selected` changed.
pub(super) fn show_tabs<T: Copy + Debug + PartialEq>(ui: &mut Ui, selected: &mut T, options: &[T]) -> bool {
    let previous = *selected;
    for &option in options {
        ui.selectable_value(selected, option, format!("{option:?}"));
    }
    *selected != previous
}

/// Adds thousands separators: `5000` becomes `5,000`.
pub(super) fn format_count(count: usize) -> String {
    if count < 1000 {
        count.to_string()
    } else {
        format!("{},{:03}", format_count(count / 1000), count % 1000)
    }
}

/// `voxel_size` becomes `Voxel size`.
pub(super) fn to_sentence_case(identifier: &str) -> String {
    let text = identifier.replace('_', " ");
    let mut characters = text.chars();
    characters.next().map(|first| first.to_uppercase().chain(characters).collect()).unwrap_or_default()
}
