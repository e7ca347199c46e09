//! Digging with the mouse.

use std::sync::Arc;

use egui::{Event, Key, Modifiers, PointerButton, Vec2, vec2};
use egui_kittest::{Harness, kittest::Queryable};
use glam::{Quat, Vec3};

use super::support::{
    create_cave_harness, create_small_recipe, get_error_text, wait_until, wait_until_stable,
};
use crate::{
    Backend, Blueprint, Generator, Recipe,
    formats::Format,
    recipe::{Edit, EditMode},
    render::Camera,
    viewer::{application::Application, cave_app::CaveApp, commands::EditorCommand},
};

/// Clicks the centre of the viewport, and runs one frame.
fn send_click(harness: &mut Harness<'_, CaveApp>, button: PointerButton) {
    let pos = harness.state().canvas.rect.center();
    harness.hover_at(pos);
    for pressed in [true, false] {
        harness.event(Event::PointerButton { pos, button, pressed, modifiers: Modifiers::NONE });
    }
    harness.step();
}

fn click_and_wait(harness: &mut Harness<'_, CaveApp>, button: PointerButton) {
    send_click(harness, button);
    wait_until_stable(harness);
}

fn get_camera(app: &CaveApp) -> Camera {
    app.displayed_view().unwrap().1.camera
}

fn get_blueprint(app: &CaveApp) -> &Blueprint {
    app.displayed_view().unwrap().0.scene.cave().blueprint()
}

fn get_edits(app: &CaveApp) -> &[Edit] {
    &app.editor.document.recipe().edits
}

/// Distance to the rock at the centre of the viewport, in metres.
fn measure_depth(app: &CaveApp) -> f32 {
    let camera = get_camera(app);
    let (_, snapshot) = &app.edit_tool.snapshots[0];
    snapshot.ray_cast(camera.position, camera.axes()[2], f32::INFINITY).unwrap().distance
}

#[test]
fn clicks_edit_without_regeneration_and_undo_and_export_include_them() {
    /// The default of 1 m, after one step down.
    const RADIUS: f32 = 0.75;
    /// A sphere centred on the surface moves it by its radius. This allows 0.15 m for the 0.25 m voxels.
    const MIN_DEPTH_CHANGE: f32 = 0.6;
    /// Edit centres are rounded to millimetres.
    const DEPTH_TOLERANCE: f32 = 1e-3;

    let mut harness = create_cave_harness(Recipe { playable: false, ..create_small_recipe(1) });
    harness.key_press(Key::T);
    harness.key_press(Key::OpenBracket);
    wait_until_stable(&mut harness);
    let initial_pass_inputs = get_blueprint(harness.state()).inputs.clone();
    let initial_depth = measure_depth(harness.state());

    click_and_wait(&mut harness, PointerButton::Primary);
    let edited_depth = measure_depth(harness.state());
    assert!(edited_depth > initial_depth + MIN_DEPTH_CHANGE, "{initial_depth} m, then {edited_depth} m");
    // If the dig cut rock loose, the notification of that covers the click position.
    harness.state_mut().editor.notification = None;
    harness.step();
    click_and_wait(&mut harness, PointerButton::Secondary);
    let filled_depth = measure_depth(harness.state());
    assert!(filled_depth < edited_depth - MIN_DEPTH_CHANGE, "{edited_depth} m, then {filled_depth} m");
    let edits = Vec::from_iter(get_edits(harness.state()).iter().map(|edit| (edit.add, edit.radius)));
    assert_eq!(edits, [(false, RADIUS), (true, RADIUS)]);
    assert!(Arc::ptr_eq(&initial_pass_inputs, &get_blueprint(harness.state()).inputs));

    harness.key_press_modifiers(Modifiers::COMMAND, Key::Z);
    wait_until_stable(&mut harness);
    assert!((measure_depth(harness.state()) - edited_depth).abs() < DEPTH_TOLERANCE);

    // A sphere of rock hangs from a column in a cavity, and the last edit cuts the column.
    let centre = get_camera(harness.state()).position.lerp(Vec3::ZERO, 0.9);
    let editor = &mut harness.state_mut().editor;
    editor.append_edit(Edit::sphere(centre, 2.0));
    editor.append_edit(Edit::sphere(centre, 0.6).added());
    editor.append_edit(Edit::capsule(centre, centre + Vec3::Y * 3.0, 0.4).added());
    wait_until_stable(&mut harness);
    harness.state_mut().editor.append_edit(Edit::sphere(centre + Vec3::Y * 1.4, 0.8));
    wait_until_stable(&mut harness);
    harness.get_by_label_contains("Cut loose");

    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("a.stl");
    let editor = &mut harness.state_mut().editor;
    editor.export_path = path.display().to_string();
    editor.execute_command(EditorCommand::Export);
    let mut expected_bytes = Vec::new();
    let cave = Generator::new(Backend::Gpu).unwrap().generate(editor.document.recipe()).unwrap();
    cave.write(Format::Stl, &mut expected_bytes).unwrap();
    wait_until(&mut harness, |_| path.exists());
    assert!(std::fs::read(path).unwrap() == expected_bytes);
    assert_eq!(get_error_text(&harness.state().editor), "");
}

#[test]
fn clicks_during_generation_are_queued_and_match_clicks_made_after_it() {
    let buttons = [PointerButton::Primary, PointerButton::Primary, PointerButton::Secondary];
    let mut harness =
        create_cave_harness(Recipe { playable: false, voxel_size: 0.5, ..create_small_recipe(1) });
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("a.toml");
    harness.state_mut().editor.recipe_path = path.display().to_string();

    // Enabling the tool regenerates the cave. Events are withheld so that every click precedes the result.
    harness.state_mut().is_worker_paused = true;
    harness.key_press(Key::T);
    harness.run_steps(3);
    harness.get_by_label("Generating…");
    buttons.into_iter().for_each(|button| send_click(&mut harness, button));
    harness.key_press_modifiers(Modifiers::COMMAND, Key::S);
    harness.run_steps(2);
    harness.get_by_label("Queued digs: 3");
    assert!(harness.state().title().starts_with('*') && !path.exists());
    harness.state_mut().is_worker_paused = false;
    wait_until_stable(&mut harness);
    let queued_edits = get_edits(harness.state()).to_vec();
    assert_eq!(Vec::from_iter(queued_edits.iter().map(|edit| edit.add)), [false, false, true]);
    assert_eq!(Recipe::open(&path, None).unwrap().edits, queued_edits);

    // In this small window the "Saved" notification covers the click position.
    harness.get_by_label("Dismiss").click();
    for remaining_count in [2, 1, 0] {
        harness.state_mut().editor.execute_command(EditorCommand::Undo);
        assert_eq!(get_edits(harness.state()).len(), remaining_count);
    }
    wait_until_stable(&mut harness);
    buttons.into_iter().for_each(|button| click_and_wait(&mut harness, button));
    assert_eq!(get_edits(harness.state()), queued_edits);

    // A click on one cave is not applied to another.
    harness.state_mut().editor.execute_command(EditorCommand::ToggleDigging);
    harness.state_mut().editor.execute_command(EditorCommand::StepSeed(1));
    wait_until_stable(&mut harness);
    harness.state_mut().is_worker_paused = true;
    harness.key_press(Key::T);
    harness.key_press(Key::R);
    harness.run_steps(3);
    send_click(&mut harness, PointerButton::Primary);
    harness.state_mut().is_worker_paused = false;
    wait_until(&mut harness, |app| app.editor.queued_digs.is_empty());
    assert!(get_error_text(&harness.state().editor).contains("Discarded the queued digs (1)"));
    assert_eq!(get_edits(harness.state()), queued_edits);
}

/// Drags through `offsets` from the centre of the viewport, in points, with one frame for each.
fn send_drag(harness: &mut Harness<'_, CaveApp>, button: PointerButton, offsets: &[Vec2]) {
    harness.state_mut().editor.notification = None;
    harness.step();
    let centre = harness.state().canvas.rect.center();
    for (index, &offset) in offsets.iter().enumerate() {
        let pos = centre + offset;
        harness.hover_at(pos);
        harness.step();
        if index == 0 || index == offsets.len() - 1 {
            harness.event(Event::PointerButton {
                pos,
                button,
                pressed: index == 0,
                modifiers: Modifiers::NONE,
            });
            harness.step();
        }
    }
}

#[test]
fn a_drag_is_one_continuous_stroke_and_one_undo_step_with_each_brush() {
    /// The distance from the camera to the wall that is edited, in metres.
    const WALL_DISTANCE: f32 = 4.0;
    /// For the 0.25 m voxels, in metres.
    const TOLERANCE: f32 = 0.15;

    let mut harness = create_cave_harness(Recipe { playable: false, ..create_small_recipe(1) });
    harness.key_press(Key::T);
    wait_until_stable(&mut harness);
    let camera = get_camera(harness.state());
    let [right, up, forward] = camera.axes();
    let rotation = Quat::from_mat3(&glam::Mat3::from_cols(right, up, -forward));
    let editor = &mut harness.state_mut().editor;
    editor.append_edit(
        Edit::cuboid(camera.position + forward * 4.0, Vec3::new(12.0, 6.0, 5.0), rotation).added(),
    );
    editor.append_edit(Edit::cuboid(camera.position + forward * 1.5, Vec3::new(10.0, 4.0, 5.0), rotation));
    wait_until_stable(&mut harness);
    let points_per_metre =
        harness.state().canvas.rect.height() / (2.0 * camera.tan_half_fov() * WALL_DISTANCE);
    // The pointer jumps 2 m between two frames, which is twice the radius.
    let path = [-2.0, 0.0, 1.9, 2.0].map(|x| vec2(x * points_per_metre, 0.0));
    // The depth of the surface behind the wall's plane, along the stroke.
    let measure_depths = |app: &CaveApp| -> Vec<f32> {
        let origins = (-6..=6).map(|step| camera.position + right * 0.25 * step as f32);
        origins
            .map(|origin| {
                app.edit_tool.snapshots[0].1.ray_cast(origin, forward, 9.0).unwrap().distance - WALL_DISTANCE
            })
            .collect()
    };
    let assert_depths = |app: &CaveApp, expected: f32| {
        let depths = measure_depths(app);
        assert!(
            depths.iter().all(|depth| (depth - expected).abs() < TOLERANCE),
            "{depths:?}, and not {expected} m"
        );
    };
    let undo_stroke = |harness: &mut Harness<'_, CaveApp>| {
        harness.state_mut().editor.execute_command(EditorCommand::Undo);
        wait_until_stable(harness);
    };

    // Two strokes are queued before the first is applied.
    harness.state_mut().is_worker_paused = true;
    send_drag(&mut harness, PointerButton::Secondary, &path);
    send_drag(&mut harness, PointerButton::Primary, &path);
    let filled_count = get_edits(harness.state()).len();
    harness.state_mut().is_worker_paused = false;
    wait_until_stable(&mut harness);
    assert!(get_edits(harness.state()).len() > filled_count + 4);
    undo_stroke(&mut harness);
    assert_eq!(get_edits(harness.state()).len(), filled_count);
    assert_depths(harness.state(), -1.0);
    undo_stroke(&mut harness);
    assert_eq!(get_edits(harness.state()).len(), 2);

    send_drag(&mut harness, PointerButton::Primary, &path);
    wait_until_stable(&mut harness);
    assert_depths(harness.state(), 1.0);
    assert_eq!(get_camera(harness.state()), camera);
    let dug_count = get_edits(harness.state()).len();

    harness.get_by_label("Smooth").click();
    harness.state_mut().editor.display.dig_radius = 2.0;
    send_drag(&mut harness, PointerButton::Primary, &path);
    wait_until_stable(&mut harness);
    assert!(get_edits(harness.state())[dug_count..].iter().all(|edit| edit.mode == EditMode::Smooth));
    assert!(measure_depths(harness.state())[6] < 1.0 - TOLERANCE);
    undo_stroke(&mut harness);
    assert_eq!(get_edits(harness.state()).len(), dug_count);

    // The stroke starts on the intact wall, and extends that plane over a pit and a bump.
    undo_stroke(&mut harness);
    let wall_centre = camera.position + forward * WALL_DISTANCE;
    harness.state_mut().editor.append_edit(Edit::sphere(wall_centre + right * 0.25, 0.5));
    harness.state_mut().editor.append_edit(Edit::sphere(wall_centre + right * 1.25, 0.4).added());
    harness.key_press(Key::B);
    wait_until_stable(&mut harness);
    assert!(measure_depths(harness.state())[7] > 2.0 * TOLERANCE);
    send_drag(&mut harness, PointerButton::Primary, &path);
    wait_until_stable(&mut harness);
    assert_eq!(get_edits(harness.state()).last().unwrap().mode, EditMode::Flatten);
    assert_depths(harness.state(), 0.0);

    let edit_count = get_edits(harness.state()).len();
    send_drag(&mut harness, PointerButton::Middle, &path);
    assert!(get_camera(harness.state()) != camera && get_edits(harness.state()).len() == edit_count);
    assert_eq!(get_error_text(&harness.state().editor), "");
}
