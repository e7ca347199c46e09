//! Keyboard shortcuts, file drops, and the help window that lists the bindings.

use egui::{Align2, Context, Event, Key, KeyboardShortcut, Modifiers, Vec2, vec2};

use super::{
    commands::{DestructiveAction, EditorCommand},
    editor::EditorState,
    widgets::is_keyboard_captured,
};
use crate::recipe::{Declared, Rock, Style};

/// Gap between the help window's columns and between its rows, in points.
const HELP_GRID_SPACING: Vec2 = vec2(18.0, 5.0);

/// Selects the bindings that apply to a viewer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Keymap {
    Cave,
    TileMap,
}

struct KeyBinding {
    shortcut: KeyboardShortcut,
    command: EditorCommand,
    description: &'static str,
}

const fn bind_key(
    modifiers: Modifiers,
    key: Key,
    command: EditorCommand,
    description: &'static str,
) -> KeyBinding {
    KeyBinding { shortcut: KeyboardShortcut::new(modifiers, key), command, description }
}

const NONE: Modifiers = Modifiers::NONE;
const SHIFT: Modifiers = Modifiers::SHIFT;
/// The Command key on macOS.
const CTRL: Modifiers = Modifiers::COMMAND;

const KEY_BINDINGS: &[KeyBinding] = &[
    bind_key(NONE, Key::R, EditorCommand::StepSeed(1), "Next seed"),
    bind_key(SHIFT, Key::R, EditorCommand::StepSeed(-1), "Previous seed"),
    bind_key(NONE, Key::Num1, EditorCommand::SetStyle(Style::Caverns), "Caverns"),
    bind_key(NONE, Key::Num2, EditorCommand::SetStyle(Style::Tunnels), "Tunnels"),
    bind_key(NONE, Key::Num3, EditorCommand::SetStyle(Style::Vertical), "Vertical"),
    bind_key(NONE, Key::Num4, EditorCommand::SetStyle(Style::Labyrinth), "Labyrinth"),
    bind_key(NONE, Key::Num5, EditorCommand::SetStyle(Style::Mixed), "Mixed"),
    bind_key(NONE, Key::Num6, EditorCommand::SetRock(Rock::Microporous), "Microporous rock"),
    bind_key(NONE, Key::Num7, EditorCommand::SetRock(Rock::Heterogeneous), "Heterogeneous rock"),
    bind_key(NONE, Key::Num8, EditorCommand::SetRock(Rock::Wormhole), "Wormhole rock"),
    bind_key(NONE, Key::V, EditorCommand::CycleViewpoint, "Next viewpoint; outside, frame the cave"),
    bind_key(NONE, Key::L, EditorCommand::PlaceLights, "Place the lights for this view"),
    bind_key(NONE, Key::F, EditorCommand::ToggleFigure, "Show or hide the figure"),
    bind_key(NONE, Key::G, EditorCommand::ToggleWalking, "Walk on the ground, or fly"),
    bind_key(NONE, Key::T, EditorCommand::ToggleDigging, "Dig with the mouse, or stop"),
    bind_key(NONE, Key::B, EditorCommand::CycleDigMode, "Next brush: dig, smooth or flatten"),
    bind_key(NONE, Key::OpenBracket, EditorCommand::StepDigRadius(-1), "Dig smaller"),
    bind_key(NONE, Key::CloseBracket, EditorCommand::StepDigRadius(1), "Dig larger"),
    bind_key(NONE, Key::M, EditorCommand::ToggleLayoutEditor, "Edit the layout, or stop"),
    bind_key(NONE, Key::C, EditorCommand::CycleView, "Next view"),
    bind_key(NONE, Key::O, EditorCommand::CycleOverlay, "Next overlay"),
    bind_key(NONE, Key::U, EditorCommand::TogglePanels, "Show or hide the panels"),
    bind_key(NONE, Key::P, EditorCommand::SaveScreenshot, "Save the picture"),
    bind_key(NONE, Key::H, EditorCommand::ToggleHelp, "Show or hide this help"),
    bind_key(CTRL, Key::Z, EditorCommand::Undo, "Undo"),
    bind_key(CTRL.plus(SHIFT), Key::Z, EditorCommand::Redo, "Redo"),
    bind_key(CTRL, Key::Y, EditorCommand::Redo, "Redo"),
    bind_key(CTRL, Key::O, EditorCommand::Open, "Open a recipe"),
    bind_key(CTRL, Key::S, EditorCommand::Save, "Save the recipe"),
    bind_key(CTRL.plus(SHIFT), Key::S, EditorCommand::SaveAs, "Save the recipe as a new file"),
    bind_key(CTRL, Key::E, EditorCommand::Export, "Export"),
];

/// Help rows for the input that each viewer handles itself: the input, and its description.
const CAVE_INPUT_HELP: &[(&str, &str)] = &[
    ("W A S D", "Fly or walk; outside, pan"),
    ("Q E", "Down and up, or climb; in a slice, move the plane"),
    ("Shift", "Move faster"),
    ("Drag", "Look, or orbit; on a survey, pan"),
    ("Wheel", "Move forward, or zoom"),
    ("Click, drag", "While digging, use the brush; with the right button, add rock"),
    ("Ctrl+drag", "While digging, look or orbit; so does the middle button"),
    ("Delete", "In the layout editor, delete the selection"),
    ("Esc", "In the layout editor, cancel the drag or the tool"),
];
const TILE_MAP_INPUT_HELP: &[(&str, &str)] = &[
    ("W A S D", "Pan"),
    ("Drag", "Pan; in 3D, orbit, or pan with another button"),
    ("Wheel", "Zoom"),
    ("V", "Frame the whole map"),
    ("Left, Right", "The step before, and the next"),
    ("C", "A cavern's map, or its 3D rock"),
    ("O", "Next overlay: heat, zones, territories, packs"),
    ("1 2 3", "A cavern's styles"),
];

impl Keymap {
    fn bindings(self) -> impl Iterator<Item = &'static KeyBinding> {
        KEY_BINDINGS
            .iter()
            .filter(move |binding| self == Self::Cave || binding.command.applies_to_tile_maps())
    }

    fn find_command(self, event: &Event) -> Option<EditorCommand> {
        let Event::Key { key, pressed: true, repeat: false, modifiers, .. } = event else { return None };
        self.bindings()
            .find(|binding| {
                binding.shortcut.logical_key == *key && modifiers.matches_exact(binding.shortcut.modifiers)
            })
            .map(|binding| binding.command)
    }
}

/// Executes this frame's shortcuts, and opens a recipe that was dropped on the window.
pub(super) fn handle_input<R: Declared>(context: &Context, editor: &mut EditorState<R>, keymap: Keymap) {
    if !is_keyboard_captured(context) {
        let commands: Vec<EditorCommand> = context
            .input(|input| input.events.iter().filter_map(|event| keymap.find_command(event)).collect());
        for command in commands {
            editor.execute_command(command);
        }
    }
    let dropped_path =
        context.input(|input| input.raw.dropped_files.first().map(|file| file.path().to_owned()));
    if let Some(path) = dropped_path {
        editor.request_action(DestructiveAction::Open(path));
    }
}

pub(super) fn show_help_window(context: &Context, is_open: &mut bool, keymap: Keymap) {
    let window = egui::Window::new("Keys").open(is_open).collapsible(false).resizable(false);
    window.anchor(Align2::CENTER_CENTER, Vec2::ZERO).show(context, |ui| {
        let input_help = match keymap {
            Keymap::Cave => CAVE_INPUT_HELP,
            Keymap::TileMap => TILE_MAP_INPUT_HELP,
        };
        let rows: Vec<(String, &str)> = input_help
            .iter()
            .map(|&(input, description)| (input.to_owned(), description))
            .chain(
                keymap
                    .bindings()
                    .map(|binding| (context.format_shortcut(&binding.shortcut), binding.description)),
            )
            .collect();
        let (left_column, right_column) = rows.split_at(rows.len().div_ceil(2));
        egui::Grid::new("keys").spacing(HELP_GRID_SPACING).show(ui, |ui| {
            for (index, left_row) in left_column.iter().enumerate() {
                for (input, description) in [left_row].into_iter().chain(right_column.get(index)) {
                    ui.strong(input);
                    ui.label(*description);
                }
                ui.end_row();
            }
        });
    });
}
