//! The left panel: preset, undo and redo, parameter search, parameters and files.

use egui::{Button, ComboBox, Frame, Label, Margin, Panel, RichText, ScrollArea, TextEdit, Ui, Vec2, vec2};

use super::{
    commands::EditorCommand, editor::EditorState, parameter_list::show_parameter_list, theme::ACCENT_COLOR,
    widgets::set_accessible_label,
};
use crate::{
    Report,
    recipe::{Choice, Declared},
};

// Layout, in points.
const SIDEBAR_WIDTH: f32 = 352.0;
const TOP_PADDING: f32 = 6.0;
const SEARCH_PADDING: f32 = 2.0;
const TITLE_FONT_SIZE: f32 = 19.0;
const TITLE_PADDING: f32 = 14.0;
const PRESET_SELECTOR_WIDTH: f32 = 118.0;
const FILE_PANEL_MARGIN: Margin = Margin::symmetric(0, 8);
const FILE_BUTTON_SIZE: Vec2 = vec2(58.0, 18.0);
/// Three buttons and their spacing.
const FILE_BUTTONS_WIDTH: f32 = 194.0;

struct FileButton {
    text: &'static str,
    command: EditorCommand,
    tooltip: &'static str,
}

const RECIPE_BUTTONS: [FileButton; 3] = [
    FileButton {
        text: "Open",
        command: EditorCommand::Open,
        tooltip: "Open a recipe, and follow changes to it. A file can also be dropped on the window.",
    },
    FileButton {
        text: "Save",
        command: EditorCommand::Save,
        tooltip: "Write the recipe to its .toml file. An existing recipe keeps its comments.",
    },
    FileButton {
        text: "Save as",
        command: EditorCommand::SaveAs,
        tooltip: "Choose a new file for the recipe.",
    },
];
const EXPORT_BUTTONS: [FileButton; 2] = [
    FileButton {
        text: "Export",
        command: EditorCommand::Export,
        tooltip: "Write a file, in the format that its extension names.",
    },
    FileButton {
        text: "Picture",
        command: EditorCommand::SaveScreenshot,
        tooltip: "Save this view as a new .png in the current directory.",
    },
];

/// `show_inspector` adds widgets above the parameters, except during a search.
pub(super) fn show_sidebar<R: Declared>(
    ui: &mut Ui,
    editor: &mut EditorState<R>,
    report: Option<&Report>,
    show_inspector: impl FnOnce(&mut Ui, &mut EditorState<R>),
) {
    Panel::left("recipe").exact_size(SIDEBAR_WIDTH).resizable(false).show(ui, |ui| {
        ui.add_space(TOP_PADDING);
        ui.horizontal(|ui| show_header(ui, editor));
        let search_field = TextEdit::singleline(&mut editor.search_query).hint_text("Search the parameters");
        ui.add(search_field.desired_width(f32::INFINITY));
        ui.add_space(SEARCH_PADDING);
        Panel::bottom("files")
            .frame(Frame::new().inner_margin(FILE_PANEL_MARGIN))
            .resizable(false)
            .show(ui, |ui| show_file_panel(ui, editor));
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            // The scope keeps the ids of the parameters' widgets independent of the inspector's contents.
            ui.scope(|ui| {
                if editor.search_query.trim().is_empty() {
                    show_inspector(ui, editor);
                }
            });
            show_parameter_list(ui, editor, report)
        });
    });
}

fn show_header<R: Declared>(ui: &mut Ui, editor: &mut EditorState<R>) {
    ui.label(RichText::new("Speleo").size(TITLE_FONT_SIZE).color(ui.visuals().hyperlink_color));
    ui.add_space(TITLE_PADDING);
    show_preset_selector(ui, editor);
    for (text, is_enabled, command) in [
        ("Undo", editor.document.can_undo(), EditorCommand::Undo),
        ("Redo", editor.document.can_redo(), EditorCommand::Redo),
    ] {
        if ui.add_enabled(is_enabled, Button::new(text)).clicked() {
            editor.execute_command(command);
        }
    }
}

fn show_preset_selector<R: Declared>(ui: &mut Ui, editor: &mut EditorState<R>) {
    let selected_index = editor.document.recipe().base_preset().index();
    let selector = ComboBox::from_id_salt("preset")
        .selected_text(R::Preset::NAMES[selected_index])
        .width(PRESET_SELECTOR_WIDTH)
        .show_ui(ui, |ui| {
            for (index, &name) in R::Preset::NAMES.iter().enumerate() {
                if ui.selectable_label(index == selected_index, name).clicked() {
                    editor.execute_command(EditorCommand::ApplyPreset(index));
                }
            }
        });
    let response = selector.response.on_hover_text("Start again from a preset, with the same seed.");
    set_accessible_label(&response, "preset");
}

fn show_file_panel<R: Declared>(ui: &mut Ui, editor: &mut EditorState<R>) {
    ui.horizontal(|ui| {
        if editor.has_unsaved_changes() {
            ui.colored_label(ACCENT_COLOR, "Unsaved changes");
        } else {
            ui.weak("No unsaved changes");
        }
        if let Some(path) = editor.document.path() {
            let file_name = Label::new(path.file_name().unwrap_or_default().to_string_lossy()).truncate();
            ui.add(file_name.show_tooltip_when_elided(false)).on_hover_text(path.display().to_string());
        }
    });
    let recipe_command = show_file_row(ui, "recipe file", &mut editor.recipe_path, &RECIPE_BUTTONS);
    let export_command = show_file_row(ui, "export file", &mut editor.export_path, &EXPORT_BUTTONS);
    if let Some(command) = recipe_command.or(export_command) {
        editor.execute_command(command);
    }
}

/// A path field and its buttons. Returns the command of the button that was clicked.
fn show_file_row(
    ui: &mut Ui,
    label: &str,
    path: &mut String,
    buttons: &[FileButton],
) -> Option<EditorCommand> {
    let mut clicked_command = None;
    ui.horizontal(|ui| {
        let path_field = TextEdit::singleline(path)
            .hint_text("Path (optional)")
            .desired_width(ui.available_width() - FILE_BUTTONS_WIDTH);
        let response =
            ui.add(path_field).on_hover_text("A path typed here is used instead of a file dialog.");
        set_accessible_label(&response, label);
        for button in buttons {
            if ui
                .add_sized(FILE_BUTTON_SIZE, Button::new(button.text))
                .on_hover_text(button.tooltip)
                .clicked()
            {
                clicked_command = Some(button.command);
            }
        }
    });
    clicked_command
}
