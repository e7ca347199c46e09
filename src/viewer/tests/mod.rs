//! The viewer under egui_kittest, without a window. The tests that generate caves fail if there is no adapter.

mod camera;
mod cave_app;
mod edit_tool;
mod file_dialogs;
mod files;
mod layout_editor;
mod map_app;
mod panels;
mod support;
mod surface_state;
mod unsaved_changes;
mod worker;
