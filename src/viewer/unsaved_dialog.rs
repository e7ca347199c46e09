//! The modal dialog that offers to save or discard unsaved changes, or to cancel the action that would lose them.

use egui::{Button, Context, Id, Modal, TextEdit, Ui};

use super::{
    commands::{DestructiveAction, PromptChoice},
    editor::EditorState,
    file_dialog::DialogPurpose,
    theme::ERROR_COLOR,
    widgets::set_accessible_label,
};
use crate::recipe::Declared;

/// In points.
const DIALOG_WIDTH: f32 = 380.0;
/// In points, with its spacing.
const BROWSE_BUTTON_WIDTH: f32 = 76.0;
/// Conflicting keys beyond this count are summarised as a number.
const MAX_LISTED_KEYS: usize = 5;

/// Shows the dialog while the editor has a pending prompt. Escape, or a click outside it, cancels.
pub(super) fn show_unsaved_dialog<R: Declared>(context: &Context, editor: &mut EditorState<R>) {
    if editor.prompt.is_none() {
        return;
    }
    let modal = Modal::new(Id::unique("unsaved changes")).show(context, |ui| show_contents(ui, editor));
    if let Some(choice) = modal.inner.or(modal.should_close().then_some(PromptChoice::Cancel)) {
        editor.resolve_prompt(choice);
        context.request_repaint();
    }
}

fn show_contents<R: Declared>(ui: &mut Ui, editor: &mut EditorState<R>) -> Option<PromptChoice> {
    let prompt = editor.prompt.as_mut()?;
    ui.set_width(DIALOG_WIDTH);
    ui.heading("Save your changes?");
    ui.label(describe_action(&prompt.action));
    let browse_button = ui.horizontal(|ui| {
        ui.label("Save to");
        let path_width = ui.available_width() - BROWSE_BUTTON_WIDTH;
        let path_field = TextEdit::singleline(&mut prompt.save_path).desired_width(path_width);
        set_accessible_label(&ui.add(path_field), "save path");
        ui.button("Browse…")
    });
    if browse_button.inner.clicked() {
        editor.open_file_dialog(DialogPurpose::SaveFromPrompt);
    }
    if let Some(notification) = editor.notification.as_ref().filter(|notification| notification.is_error) {
        ui.colored_label(ERROR_COLOR, &notification.text);
    }
    let can_save = editor.queued_digs.is_empty();
    if !can_save {
        ui.weak("Waiting for the queued digs…");
    }
    ui.separator();
    let buttons = [
        ("Save changes", PromptChoice::Save, can_save),
        ("Discard changes", PromptChoice::Discard, true),
        ("Cancel", PromptChoice::Cancel, true),
    ];
    let clicked_choices = ui.horizontal(|ui| {
        buttons.map(|(text, choice, is_enabled)| {
            ui.add_enabled(is_enabled, Button::new(text)).clicked().then_some(choice)
        })
    });
    clicked_choices.inner.into_iter().flatten().next()
}

fn describe_action(action: &DestructiveAction) -> String {
    match action {
        DestructiveAction::Close => "Closing the window discards the unsaved changes to the recipe.".into(),
        DestructiveAction::Open(path) => {
            format!("Opening {} discards the unsaved changes to the recipe.", path.display())
        }
        DestructiveAction::Reload { conflicting_keys } => {
            let (listed, unlisted) = conflicting_keys.split_at(conflicting_keys.len().min(MAX_LISTED_KEYS));
            let suffix =
                if unlisted.is_empty() { String::new() } else { format!(" and {} more", unlisted.len()) };
            format!(
                "The recipe file changed on disk. Reloading it discards your unsaved values of `{}`{suffix}. \
                 Cancel keeps them, and reloads the other keys.",
                listed.join("`, `")
            )
        }
    }
}
