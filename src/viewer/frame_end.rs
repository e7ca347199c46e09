//! The steps that end a UI frame in both the cave viewer and the tile-map viewer.

use egui::{Rect, Ui};

use super::{editor::EditorState, notification::show_notification, unsaved_dialog::show_unsaved_dialog};
use crate::recipe::Declared;

/// Polls the file dialog, shows the notification or the prompt, and commits an undo step.
pub(super) fn finish_frame<R: Declared>(ui: &Ui, editor: &mut EditorState<R>, viewport_rect: Rect) {
    editor.poll_file_dialog(ui.ctx());
    // The prompt shows errors itself.
    if editor.prompt.is_none() {
        show_notification(ui.ctx(), &mut editor.notification, viewport_rect);
    }
    show_unsaved_dialog(ui.ctx(), editor);
    // A drag is one undo step, however many frames it spans. A stroke ends when its last edit is applied.
    if !ui.input(|input| input.pointer.any_down()) {
        editor.queued_digs.iter_mut().for_each(|stroke| stroke.is_held = false);
        if editor.queued_digs.is_empty() {
            editor.document.commit_undo_step();
        }
    }
}
