//! The layout editor in the cave viewer, with its widgets, the worker and the canvas.

use egui::{Key, Modifiers, Pos2, Rect, accesskit::Role};
use egui_kittest::{Harness, kittest::Queryable};
use glam::{Vec3, vec3};

use super::support::{GPU, create_editor, create_harness, get_error_text, wait_until, wait_until_stable};
use crate::{
    Blueprint, Recipe,
    render::View,
    viewer::{cave_app::CaveApp, layout::projection::ViewProjection, theme::apply_theme, viewport::Viewport},
};

type AppHarness = Harness<'static, CaveApp>;

const HALL_POSITION: Vec3 = vec3(-2.0, -1.0, 0.0);
const LEVEL: &str = r#"
    preset = "plain"
    size = [40, 14, 28]
    voxel_size = 0.5
    layout.density = 0.1
    pins.entrances = [{ name = "mouth", position = [-20, 0, 0] }]
    pins.chambers = [{ name = "hall", position = [-2, -1, 0], radius = 3 }]
    pins.passages = [{ from = "mouth", to = "hall" }]
    pins.keep_out = [{ min = [12, -7, 8], max = [20, 7, 14] }]
"#;

fn create_layout_harness() -> AppHarness {
    let recipe = Recipe::from_toml(LEVEL).unwrap();
    let blueprint = Blueprint::new(&recipe).unwrap();
    let mut editor = create_editor(recipe);
    editor.display.toggle_layout_editor();
    let app = CaveApp::new(&GPU, &egui::Context::default(), editor, blueprint).unwrap();
    let mut harness = create_harness(app, [760.0, 420.0]);
    apply_theme(&harness.ctx);
    wait_until_stable(&mut harness);
    harness
}

fn get_recipe(harness: &AppHarness) -> &Recipe {
    harness.state().editor.document.recipe()
}

/// The recipe of the cave that is displayed.
fn get_scene_recipe(app: &CaveApp) -> &Recipe {
    app.displayed_view().unwrap().0.scene.cave().recipe()
}

fn project_point(harness: &AppHarness, point: Vec3) -> Pos2 {
    let rect: Rect = harness.state().canvas.rect / harness.ctx.pixels_per_point();
    let camera = harness.state().displayed_view().unwrap().1.camera;
    ViewProjection { viewport: Viewport { camera, rect }, view: View::Plan }.project_point(point).unwrap()
}

fn press_at(harness: &mut AppHarness, point: Vec3) {
    let position = project_point(harness, point);
    harness.hover_at(position);
    harness.drag_at(position);
    harness.run_steps(2);
}

fn move_to(harness: &mut AppHarness, point: Vec3) {
    harness.hover_at(project_point(harness, point));
    harness.run_steps(2);
}

fn release_at(harness: &mut AppHarness, point: Vec3) {
    harness.drop_at(project_point(harness, point));
    harness.run_steps(2);
}

#[test]
fn cave_follows_a_drag_and_an_invalid_step_keeps_the_last_cave() {
    let mut harness = create_layout_harness();
    let initial_recipe = get_recipe(&harness).clone();
    let initial_camera = harness.state().displayed_view().unwrap().1.camera;
    let get_hall_position = |app: &CaveApp| Vec3::from(get_scene_recipe(app).pins.chambers[0].position);
    let (first_position, last_position) = (vec3(1.0, -1.0, -4.0), vec3(3.0, -1.0, -5.0));
    let keep_out_position = vec3(15.0, -1.0, 9.0);

    press_at(&mut harness, HALL_POSITION);
    move_to(&mut harness, first_position);
    wait_until(&mut harness, |app| get_hall_position(app) == first_position);
    move_to(&mut harness, keep_out_position);
    wait_until(&mut harness, |app| get_error_text(&app.editor).contains("pins.keep_out[0]"));
    assert_eq!(get_hall_position(harness.state()), first_position);
    assert_eq!(get_recipe(&harness).pins.chambers[0].position, keep_out_position.to_array());
    move_to(&mut harness, last_position);
    wait_until(&mut harness, |app| get_hall_position(app) == last_position);
    assert_eq!(get_error_text(&harness.state().editor), "");

    // Releasing at an invalid position reverts to the last valid one, and the error stays.
    move_to(&mut harness, keep_out_position);
    release_at(&mut harness, keep_out_position);
    wait_until_stable(&mut harness);
    assert_eq!(get_recipe(&harness).pins.chambers[0].position, last_position.to_array());
    assert!(get_error_text(&harness.state().editor).contains("pins.keep_out[0]"));
    assert_eq!(harness.state().displayed_view().unwrap().1.camera, initial_camera);

    harness.key_press_modifiers(Modifiers::COMMAND, Key::Z);
    harness.run_steps(2);
    assert!(*get_recipe(&harness) == initial_recipe && !harness.state().editor.document.can_undo());
}

#[test]
fn inspector_renames_and_deletes_and_a_drag_on_empty_space_pans() {
    let mut harness = create_layout_harness();
    harness.get_by_label("hall").click();
    harness.run_steps(2);
    harness.get_by_role_and_label(Role::TextInput, "pins.chambers[0].name").click();
    harness.run_steps(2);
    harness.event(egui::Event::Text("way".into()));
    // In a text field this key deletes a character, and not the pin.
    harness.key_press(Key::Backspace);
    harness.run_steps(2);

    // A press in the viewport commits the text before it changes the selection.
    let initial_position = project_point(&harness, Vec3::ZERO);
    press_at(&mut harness, vec3(8.0, 0.0, -8.0));
    move_to(&mut harness, vec3(4.0, 0.0, -8.0));
    release_at(&mut harness, vec3(8.0, 0.0, -8.0));
    assert_eq!(get_recipe(&harness).pins.passages[0].to, "hallwa");
    assert!(project_point(&harness, Vec3::ZERO).x < initial_position.x - 10.0);

    harness.get_by_label("hallwa").click();
    harness.run_steps(2);
    harness.get_by_label("Delete").click();
    harness.run_steps(2);
    harness.get_by_label("keep_out[0]").click();
    harness.run_steps(2);
    harness.key_press(Key::Delete);
    wait_until_stable(&mut harness);
    let pins = &get_scene_recipe(harness.state()).pins;
    assert!(pins.chambers.is_empty() && pins.keep_out.is_empty());
    assert_eq!(pins.passages[0].points, [HALL_POSITION.to_array()]);
}
