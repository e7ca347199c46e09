//! Opening, saving and reloading a recipe file.

use std::{fs, path::Path};

use super::support::{create_editor, get_error_text};
use crate::{
    Preset, Recipe,
    recipe::Declared,
    tiles::CavernRecipe,
    viewer::{commands::EditorCommand, document::RecipeDocument, editor::EditorState},
};

fn rewrite_and_poll(editor: &mut EditorState, path: &Path, text: &str) {
    fs::write(path, text).unwrap();
    editor.poll_file();
}

/// Opens `text`, selects the next seed, saves, and returns the file's text.
fn save_with_next_seed<R: Declared>(text: &str) -> String {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("a.toml");
    fs::write(&path, text).unwrap();
    let mut editor =
        EditorState::new(RecipeDocument::new(R::open(&path, None).unwrap(), Some(&path)).unwrap());
    editor.execute_command(EditorCommand::StepSeed(1));
    editor.execute_command(EditorCommand::Save);
    assert!(!editor.has_unsaved_changes(), "{}", get_error_text(&editor));
    fs::read_to_string(&path).unwrap()
}

#[test]
fn saving_over_values_that_were_not_loaded_needs_confirmation() {
    // The first fails validation, the second is rejected after generation, and the third has not been polled.
    for (addition, is_polled) in [
        ("boundary = 'endless'\npins.chambers = [{ position = [0, 0, 0] }]", true),
        ("pins.chambers = [{ position = [200, 0, 0] }]", true),
        ("style = 'tunnels'", false),
    ] {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("a.toml");
        fs::write(&path, "seed = 3\n").unwrap();
        let recipe = Recipe::open(&path, None).unwrap();
        let mut editor = EditorState::new(RecipeDocument::new(recipe.clone(), Some(&path)).unwrap());
        let text = format!("seed = 3\n{addition} # Written in a text editor.\n");
        fs::write(&path, &text).unwrap();
        if is_polled {
            editor.poll_file();
        }
        if editor.document.recipe() != &recipe {
            editor.document.revert_to(&recipe);
        }

        editor.execute_command(EditorCommand::Save);
        assert!(get_error_text(&editor).contains("not loaded"), "{addition}");
        assert_eq!(fs::read_to_string(&path).unwrap(), text);
        editor.execute_command(EditorCommand::Save);
        assert_eq!(Recipe::open(&path, None).unwrap(), recipe, "{addition}");
    }
}

#[test]
fn saved_recipe_round_trips_and_a_file_that_is_not_a_recipe_is_never_replaced() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("a.toml");
    fs::write(&path, "unrelated").unwrap();
    let recipe = Recipe { seed: 9, ..Recipe::preset(Preset::Lab) };
    let mut writer = create_editor(recipe.clone());
    let mut reader = create_editor(Recipe::default());
    writer.recipe_path = path.display().to_string();
    reader.recipe_path = path.display().to_string();

    reader.execute_command(EditorCommand::Open);
    assert!(get_error_text(&reader).contains("a.toml"));
    assert_eq!(reader.document.recipe(), &Recipe::default());
    for expected_message in ["exists", "not replaced"] {
        writer.execute_command(EditorCommand::Save);
        assert!(get_error_text(&writer).contains(expected_message));
        assert_eq!(fs::read_to_string(&path).unwrap(), "unrelated");
    }

    fs::remove_file(&path).unwrap();
    writer.execute_command(EditorCommand::Save);
    reader.execute_command(EditorCommand::Open);
    assert_eq!((reader.document.recipe(), get_error_text(&reader)), (&recipe, ""));

    writer.recipe_path = directory.path().join("a.glb").display().to_string();
    writer.execute_command(EditorCommand::Save);
    assert!(get_error_text(&writer).contains("must be .toml"));
    assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 1);
}

#[test]
fn reload_merges_changed_keys_and_ignores_an_empty_or_invalid_file() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("a.toml");
    fs::write(&path, "seed = 2").unwrap();
    let mut recipe = Recipe::open(&path, Some(Preset::Game)).unwrap();
    recipe.relief.strength = 0.25;
    let mut editor = EditorState::new(RecipeDocument::new(recipe.clone(), Some(&path)).unwrap());

    let expected = Recipe { seed: 30, voxel_size: 0.125, ..recipe };
    for text in ["seed = 30\nvoxel_size = 0.125", ""] {
        rewrite_and_poll(&mut editor, &path, text);
        assert_eq!((editor.document.recipe(), get_error_text(&editor)), (&expected, ""));
    }
    rewrite_and_poll(&mut editor, &path, "sede = 4");
    assert_eq!(editor.document.recipe(), &expected);
    assert!(get_error_text(&editor).contains("line 1: unknown key `sede`"), "{}", get_error_text(&editor));
    rewrite_and_poll(&mut editor, &path, "seed = 555");
    assert_eq!(editor.document.recipe().seed, 555);
}

#[test]
fn save_changes_only_the_edited_key_and_keeps_comments() {
    let cave =
        "# Level one\npreset = \"game\"\nseed = 7 # Lucky\n\n# Smoother walls\n[relief]\nstrength = 0.25\n";
    assert_eq!(save_with_next_seed::<Recipe>(cave), cave.replace('7', "8"));
    let cavern = "# Level two\nkind = \"cavern\"\nseed = 7 # Lucky\n";
    assert_eq!(save_with_next_seed::<CavernRecipe>(cavern), cavern.replace('7', "8"));
}

#[test]
fn save_and_export_never_replace_an_input_of_the_recipe() {
    let directory = tempfile::tempdir().unwrap();
    let map_path = directory.path().join("level.toml");
    fs::write(&map_path, "kind = \"cavern\"\n").unwrap();
    let mut editor = create_editor(Recipe { map: map_path.clone(), ..Recipe::default() });
    editor.recipe_path = map_path.display().to_string();
    editor.export_path = map_path.display().to_string();
    // Confirming the overwrite makes no difference.
    for command in [EditorCommand::Export, EditorCommand::Save] {
        editor.execute_command(command);
        editor.execute_command(command);
        assert!(get_error_text(&editor).contains("the `map` input"), "{}", get_error_text(&editor));
    }
    assert!(editor.scene_actions.is_empty());
    assert_eq!(fs::read_to_string(&map_path).unwrap(), "kind = \"cavern\"\n");
}
