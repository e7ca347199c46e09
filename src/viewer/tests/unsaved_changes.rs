//! The unsaved marker and prompt, in the cave viewer's panels and in the tile-map viewer.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use egui::{Key, Modifiers};
use egui_kittest::{Harness, kittest::Queryable};
use tempfile::TempDir;

use super::support::{create_editor, create_harness, get_error_text, wait_until};
use crate::{
    Recipe,
    tiles::CavernRecipe,
    viewer::{
        application::{Application, CloseGuard},
        cave_panels::{GenerationStatus, show_cave_panels},
        commands::{DestructiveAction, EditorCommand, PromptChoice},
        document::RecipeDocument,
        editor::EditorState,
        map_app::MapApp,
    },
};

#[derive(Debug)]
struct DroppedPath(PathBuf);

impl egui::DroppedFile for DroppedPath {
    fn path(&self) -> &Path {
        &self.0
    }

    fn bytes(&self) -> Result<Vec<u8>, String> {
        fs::read(&self.0).map_err(|error| error.to_string())
    }
}

/// The cave viewer's panels, editing a file with seed 1 whose seed has been changed to 2 and not saved.
struct Fixture {
    harness: Harness<'static, EditorState>,
    path: PathBuf,
    directory: TempDir,
}

impl Fixture {
    fn new() -> Self {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("a.toml");
        fs::write(&path, "seed = 1\n").unwrap();
        let document = RecipeDocument::new(Recipe::open(&path, None).unwrap(), Some(&path)).unwrap();
        let mut harness = Harness::builder()
            .with_size([1200.0, 600.0])
            .build_ui_state(show_frame, EditorState::new(document));
        harness.get_by_label("No unsaved changes");
        harness.key_press(Key::R);
        harness.run();
        harness.get_by_label("Unsaved changes");
        Self { harness, path, directory }
    }

    fn click_button(&mut self, label: &str) {
        self.harness.run();
        self.harness.get_by_label(label).click();
        self.harness.run();
    }

    fn recipe(&self) -> &Recipe {
        self.harness.state().document.recipe()
    }
}

fn show_frame(ui: &mut egui::Ui, editor: &mut EditorState) {
    editor.poll_file();
    show_cave_panels(ui, editor, GenerationStatus::default());
}

fn read_seed(path: &Path) -> u32 {
    Recipe::open(path, None).unwrap().seed
}

#[test]
fn marker_clears_on_undo_and_on_save() {
    let mut fixture = Fixture::new();
    for (label, expected_marker) in [("Undo", ""), ("Redo", "*"), ("Save", ""), ("Undo", "*")] {
        fixture.click_button(label);
        assert_eq!(fixture.harness.state().unsaved_marker(), expected_marker, "{label}");
    }
}

#[test]
fn closing_prompts_only_with_unsaved_changes() {
    let mut unchanged = create_editor(Recipe { seed: 9, ..Recipe::default() });
    unchanged.request_close();
    assert!(unchanged.should_close());

    for (label, expected_close, expected_file_seed) in
        [("Save changes", true, 2), ("Discard changes", true, 1), ("Cancel", false, 1)]
    {
        let mut fixture = Fixture::new();
        fixture.harness.state_mut().request_close();
        fixture.harness.run();
        assert!(!fixture.harness.state().should_close());
        // Shortcuts are disabled behind the dialog.
        fixture.harness.key_press(Key::R);
        fixture.click_button(label);
        assert_eq!(fixture.harness.state().should_close(), expected_close, "{label}");
        assert_eq!((fixture.recipe().seed, read_seed(&fixture.path)), (2, expected_file_seed), "{label}");
        assert!(fixture.harness.state().prompt.is_none());
    }
}

#[test]
fn opening_or_dropping_a_file_prompts_and_saves_to_the_previous_file() {
    for is_dropped in [false, true] {
        for (label, expected_seed, expected_file_seed) in
            [("Save changes", 50, 2), ("Discard changes", 50, 1), ("Cancel", 2, 1)]
        {
            let mut fixture = Fixture::new();
            let other_path = fixture.directory.path().join("b.toml");
            fs::write(&other_path, "seed = 50\n").unwrap();
            if is_dropped {
                fixture.harness.input_mut().dropped_files.push(Arc::new(DroppedPath(other_path.clone())));
            } else {
                fixture.harness.state_mut().recipe_path = other_path.display().to_string();
                fixture.harness.key_press_modifiers(Modifiers::COMMAND, Key::O);
            }
            fixture.click_button(label);
            assert_eq!(fixture.recipe().seed, expected_seed, "{label}");
            assert_eq!(
                (read_seed(&fixture.path), read_seed(&other_path)),
                (expected_file_seed, 50),
                "{label}"
            );
            assert_eq!(fixture.harness.state().has_unsaved_changes(), label == "Cancel");
        }
    }
}

#[test]
fn reload_prompts_only_for_keys_with_unsaved_values() {
    for (label, expected_seed, expected_file_seed) in
        [("Save changes", 2, 2), ("Discard changes", 30, 30), ("Cancel", 2, 30)]
    {
        let mut fixture = Fixture::new();
        fs::write(&fixture.path, "seed = 1\nvoxel_size = 0.25\n").unwrap();
        fixture.harness.run();
        assert_eq!((fixture.recipe().seed, fixture.recipe().voxel_size), (2, 0.25));
        assert!(fixture.harness.state().prompt.is_none());

        fs::write(&fixture.path, "seed = 30\nvoxel_size = 0.375\n").unwrap();
        fixture.harness.run();
        fixture.harness.get_by_label_contains("unsaved values of `seed`.");
        fixture.click_button(label);
        assert_eq!((fixture.recipe().seed, fixture.recipe().voxel_size), (expected_seed, 0.375), "{label}");
        let file_recipe = Recipe::open(&fixture.path, None).unwrap();
        assert_eq!((file_recipe.seed, file_recipe.voxel_size), (expected_file_seed, 0.375), "{label}");
        assert_eq!(fixture.harness.state().has_unsaved_changes(), label == "Cancel");
        assert!(fixture.harness.state().prompt.is_none());
    }
}

#[test]
fn prompt_stays_open_when_the_save_fails_or_needs_confirmation() {
    let directory = tempfile::tempdir().unwrap();
    let existing_path = directory.path().join("b.toml");
    fs::write(&existing_path, "seed = 50\n").unwrap();
    let mut editor = create_editor(Recipe::default());
    editor.execute_command(EditorCommand::StepSeed(1));
    // The last case checks that a warning in a cancelled prompt does not count as a confirmation.
    for (path, expected_message) in [
        (&directory.path().join("missing/a.toml"), "a.toml"),
        (&existing_path, "exists"),
        (&existing_path, "exists"),
    ] {
        editor.resolve_prompt(PromptChoice::Cancel);
        editor.recipe_path = path.display().to_string();
        editor.request_close();
        editor.resolve_prompt(PromptChoice::Save);
        assert!(get_error_text(&editor).contains(expected_message), "{}", get_error_text(&editor));
        assert!(editor.prompt.is_some() && !editor.should_close());
        assert_eq!(read_seed(&existing_path), 50);
    }
    editor.resolve_prompt(PromptChoice::Save);
    assert!(editor.should_close());
    assert_eq!(read_seed(&existing_path), 2);
}

#[test]
fn file_that_fails_to_generate_does_not_become_the_save_target() {
    let mut fixture = Fixture::new();
    let other_path = fixture.directory.path().join("b.toml");
    fs::write(&other_path, "seed = 50\n").unwrap();
    let last_good_recipe = fixture.recipe().clone();
    let editor = fixture.harness.state_mut();
    editor.request_action(DestructiveAction::Open(other_path.clone()));
    editor.resolve_prompt(PromptChoice::Discard);
    editor.document.revert_to(&last_good_recipe);
    assert_eq!(editor.document.path(), Some(fixture.path.as_path()));
    editor.execute_command(EditorCommand::Save);
    assert_eq!(read_seed(&other_path), 50);
}

#[test]
fn recovery_file_holds_the_unsaved_changes_and_replaces_nothing() {
    let mut fixture = Fixture::new();
    let directory = fixture.directory.path();
    fs::write(directory.join("speleo-unsaved-1.toml"), "seed = 50\n").unwrap();
    let path = fixture.harness.state_mut().save_recovery_file(directory).unwrap().unwrap();
    assert_eq!(path, directory.join("speleo-unsaved-2.toml"));
    assert_eq!((read_seed(&path), read_seed(&fixture.path)), (2, 1));
    assert_eq!(create_editor(Recipe::default()).save_recovery_file(directory).unwrap(), None);
}

#[test]
fn map_viewer_marks_its_title_prompts_and_finishes_its_export_before_closing() {
    let directory = tempfile::tempdir().unwrap();
    let recipe_path = directory.path().join("a.toml");
    let export_path = directory.path().join("a.txt");
    let mut app = MapApp::new(create_editor(CavernRecipe::default())).unwrap();
    app.editor.recipe_path = recipe_path.display().to_string();
    app.editor.export_path = export_path.display().to_string();
    assert!(app.title().starts_with("Speleo"));
    app.editor.execute_command(EditorCommand::StepSeed(1));
    assert!(app.title().starts_with("*Speleo"));

    app.close_guard().unwrap().request_close();
    let mut harness = create_harness(app, [800.0, 600.0]);
    harness.get_by_label("Save changes").click();
    harness.run_steps(2);
    assert_eq!(CavernRecipe::open(&recipe_path, None).unwrap().seed, 2);
    assert!(harness.state().editor.should_close());

    harness.state_mut().editor.execute_command(EditorCommand::Export);
    assert!(!harness.state().editor.should_close());
    wait_until(&mut harness, |app| app.editor.should_close());
    assert!(export_path.exists());
}
