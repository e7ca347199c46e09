//! The cave viewer's panels, worker and canvas together.

use egui::Key;
use egui_kittest::{Harness, kittest::Queryable};

use super::support::{
    create_cave_harness, create_small_recipe, get_error_text, wait_until, wait_until_stable,
};
use crate::{
    render::{Overlay, View},
    viewer::{cave_app::CaveApp, commands::EditorCommand},
};

fn get_statistics_text(harness: &Harness<'_, CaveApp>) -> Option<String> {
    harness.get_by_label_contains("triangles").value()
}

fn is_camera_in_air(app: &CaveApp) -> bool {
    app.displayed_view()
        .is_some_and(|(controller, shot)| controller.scene.has_clearance_at(shot.camera.position).unwrap())
}

#[test]
fn failed_generation_or_export_shows_an_error_and_keeps_the_cave_and_the_recipe() {
    let mut recipe = create_small_recipe(1);
    recipe.scallops.strength = 0.0;
    let mut harness = create_cave_harness(recipe.clone());
    harness.state_mut().editor.search_query = "scallops.strength".into();
    harness.run_steps(2);
    harness.get_by_label("Scallops (inactive: strength is 0)");
    let expected_statistics = get_statistics_text(&harness);

    harness.state_mut().editor.modify_recipe(|recipe| recipe.set("size", "[1024, 100, 1024]"));
    wait_until(&mut harness, |app| !get_error_text(&app.editor).is_empty());
    wait_until_stable(&mut harness);
    harness.get_by_label_contains("too large");
    assert_eq!(harness.state().editor.document.recipe(), &recipe);
    assert_eq!(get_statistics_text(&harness), expected_statistics);

    let directory = tempfile::tempdir().unwrap();
    let editor = &mut harness.state_mut().editor;
    editor.export_path = directory.path().join("a.glb").display().to_string();
    editor.execute_command(EditorCommand::Export);
    directory.close().unwrap();
    wait_until(&mut harness, |app| get_error_text(&app.editor).contains("a.glb"));
    assert_eq!(harness.state().editor.document.recipe(), &recipe);
    assert_eq!(get_statistics_text(&harness), expected_statistics);
}

#[test]
fn every_view_renders_and_a_new_layout_moves_the_camera_out_of_rock() {
    let mut harness = create_cave_harness(create_small_recipe(1));
    for (view, overlay) in
        [(View::Slice, Overlay::Network), (View::Cutaway, Overlay::Effect), (View::Inside, Overlay::None)]
    {
        harness.state_mut().editor.display.view = view;
        harness.state_mut().editor.display.overlay = overlay;
        wait_until_stable(&mut harness);
        let (controller, shot) = harness.state().displayed_view().unwrap();
        let rendered_shot = controller.apply_fallbacks(shot);
        assert_eq!((rendered_shot.view, rendered_shot.overlay), (view, overlay));
        assert_eq!(get_error_text(&harness.state().editor), "");
    }
    for (key, value) in [("seed", "2"), ("layout.meander", "0.3")] {
        // The box is 14 m high and centred on the origin, so y = 8 m is outside it.
        harness.key_down(Key::E);
        wait_until(&mut harness, |app| app.displayed_view().unwrap().1.camera.position.y > 8.0);
        harness.key_up(Key::E);
        assert!(!is_camera_in_air(harness.state()));
        harness.state_mut().editor.modify_recipe(|recipe| recipe.set(key, value));
        wait_until_stable(&mut harness);
        assert!(is_camera_in_air(harness.state()), "{key}");
    }
}
