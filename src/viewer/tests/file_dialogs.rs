//! Open, save and export through an injected file dialog.

use std::{
    cell::RefCell,
    fs,
    path::{Path, PathBuf},
    rc::Rc,
    task::{Poll, Waker},
};

use egui::{Key, Modifiers};
use egui_kittest::{Harness, kittest::Queryable};
use tempfile::TempDir;

use super::support::{create_editor, get_error_text};
use crate::{
    Recipe,
    viewer::{
        application::CloseGuard,
        cave_panels::{GenerationStatus, show_cave_panels},
        commands::SceneAction,
        editor::EditorState,
        file_dialog::{DialogPurpose, DialogRequest},
    },
};

#[derive(Default)]
struct MockDialog {
    requests: Vec<DialogRequest>,
    /// `None` while the dialog is open.
    result: Option<Option<PathBuf>>,
    waker: Option<Waker>,
}

/// The cave viewer's panels, with a recipe that has no file.
struct Fixture {
    harness: Harness<'static, EditorState>,
    dialog: Rc<RefCell<MockDialog>>,
    directory: TempDir,
}

impl Fixture {
    fn new() -> Self {
        let dialog = Rc::new(RefCell::new(MockDialog::default()));
        let shared_dialog = dialog.clone();
        let mut editor = create_editor(Recipe::default());
        editor.file_dialog.open_dialog = Box::new(move |request| {
            let dialog = shared_dialog.clone();
            dialog.borrow_mut().requests.push(request.clone());
            Box::pin(std::future::poll_fn(move |context| {
                let mut dialog = dialog.borrow_mut();
                dialog.waker = Some(context.waker().clone());
                dialog.result.take().map_or(Poll::Pending, Poll::Ready)
            }))
        });
        let harness = Harness::builder()
            .with_size([1200.0, 600.0])
            .build_ui_state(|ui, editor| show_cave_panels(ui, editor, GenerationStatus::default()), editor);
        Self { harness, dialog, directory: tempfile::tempdir().unwrap() }
    }

    fn click_button(&mut self, label: &str) {
        self.harness.run();
        self.harness.get_by_label(label).click();
        self.harness.run();
    }

    fn press_key(&mut self, modifiers: Modifiers, key: Key) {
        self.harness.key_press_modifiers(modifiers, key);
        self.harness.run();
    }

    fn get_path(&self, file_name: &str) -> PathBuf {
        self.directory.path().join(file_name)
    }

    /// Closes the dialog with `file_name`, or cancels it.
    fn close_dialog(&mut self, file_name: Option<&str>) {
        self.dialog.borrow_mut().result = Some(file_name.map(|name| self.get_path(name)));
        self.dialog.borrow_mut().waker.take().expect("no dialog is open").wake();
        assert!(self.harness.ctx.has_requested_repaint());
        self.harness.run();
    }

    fn list_purposes(&self) -> Vec<DialogPurpose> {
        self.dialog.borrow().requests.iter().map(|request| request.purpose).collect()
    }

    fn read_seed(&self, file_name: &str) -> u32 {
        Recipe::open(self.get_path(file_name), None).unwrap().seed
    }
}

#[test]
fn only_the_first_save_and_save_as_open_a_dialog() {
    let mut fixture = Fixture::new();
    fixture.press_key(Modifiers::COMMAND, Key::S);
    // The UI keeps running while the dialog is open, and opens no second one.
    fixture.press_key(Modifiers::NONE, Key::R);
    fixture.click_button("Open");
    assert!(get_error_text(fixture.harness.state()).contains("already open"));
    fixture.close_dialog(Some("a"));
    assert_eq!(fixture.read_seed("a.toml"), 2);
    fixture.harness.get_by_label("a.toml");

    fixture.press_key(Modifiers::NONE, Key::R);
    fixture.press_key(Modifiers::COMMAND, Key::S);
    assert_eq!((fixture.read_seed("a.toml"), fixture.list_purposes()), (3, vec![DialogPurpose::Save]));

    fixture.press_key(Modifiers::NONE, Key::R);
    fixture.click_button("Save as");
    assert_eq!(fixture.dialog.borrow().requests[1].suggested_path, fixture.get_path("a.toml"));
    fixture.close_dialog(Some("b.toml"));
    assert_eq!((fixture.read_seed("a.toml"), fixture.read_seed("b.toml")), (3, 4));
}

#[test]
fn only_the_file_that_the_dialog_confirmed_is_replaced() {
    let mut fixture = Fixture::new();
    fs::write(fixture.get_path("a.toml"), "seed = 50\n").unwrap();
    for (file_name, expected_seed) in [(None, 50), (Some("a"), 50), (Some("a.toml"), 1)] {
        fixture.click_button("Save as");
        fixture.close_dialog(file_name);
        assert_eq!(fixture.read_seed("a.toml"), expected_seed, "{file_name:?}");
    }
}

#[test]
fn opening_prompts_for_unsaved_changes_and_the_prompt_can_browse() {
    let mut fixture = Fixture::new();
    fs::write(fixture.get_path("other.toml"), "seed = 50\n").unwrap();
    fixture.press_key(Modifiers::NONE, Key::R);
    fixture.press_key(Modifiers::COMMAND, Key::O);
    fixture.close_dialog(Some("other.toml"));
    fixture.click_button("Browse…");
    fixture.close_dialog(Some("first.toml"));
    assert_eq!(fixture.list_purposes(), [DialogPurpose::Open, DialogPurpose::SaveFromPrompt]);
    assert_eq!((fixture.read_seed("first.toml"), fixture.harness.state().document.recipe().seed), (2, 50));
    fixture.harness.state_mut().request_close();
    assert!(fixture.harness.state().should_close());
}

#[test]
fn export_suggests_the_last_valid_path() {
    let mut fixture = Fixture::new();
    for file_name in ["a.obj", "b.doc", "c"] {
        fixture.press_key(Modifiers::COMMAND, Key::E);
        fixture.close_dialog(Some(file_name));
        assert_eq!(get_error_text(fixture.harness.state()).contains("one of .glb"), file_name == "b.doc");
    }
    let exported_paths: Vec<&Path> = (fixture.harness.state().scene_actions.iter())
        .filter_map(
            |action| if let SceneAction::Export(output) = action { Some(output.path()) } else { None },
        )
        .collect();
    assert_eq!(exported_paths, [fixture.get_path("a.obj"), fixture.get_path("c.obj")]);
}
