//! The cave viewer's panels, driven by simulated pointer and keyboard input.

use egui::{Key, Modifiers, accesskit::Role};
use egui_kittest::{
    Harness,
    kittest::{NodeT, Queryable},
};

use super::support::{create_editor, get_error_text};
use crate::{
    Preset, Recipe,
    recipe::{Boundary, Kind, Parameter, Rock, Style, Value},
    render::{Overlay, View},
    viewer::{
        cave_panels::{GenerationStatus, show_cave_panels},
        editor::EditorState,
        theme::apply_theme,
    },
};

type PanelHarness = Harness<'static, EditorState>;

/// The panels for the default recipe, in a window tall enough for every parameter that matches `search_query`.
fn create_panel_harness(search_query: &str) -> PanelHarness {
    let mut editor = create_editor(Recipe::default());
    editor.search_query = search_query.into();
    let mut harness = Harness::builder()
        .with_size([1200.0, 2400.0])
        .build_ui_state(|ui, editor| show_cave_panels(ui, editor, GenerationStatus::default()), editor);
    apply_theme(&harness.ctx);
    harness.run();
    harness
}

fn get_recipe(harness: &PanelHarness) -> &Recipe {
    harness.state().document.recipe()
}

fn click_widget(harness: &mut PanelHarness, label: &str) {
    harness.get_by_label(label).click();
    harness.run();
}

fn press_key(harness: &mut PanelHarness, modifiers: Modifiers, key: Key) {
    harness.key_press_modifiers(modifiers, key);
    harness.run();
}

/// Replaces the contents of a field, and presses Enter.
fn enter_text(harness: &mut PanelHarness, role: Role, label: &str, text: &str) {
    harness.get_by_role_and_label(role, label).click();
    harness.run();
    press_key(harness, Modifiers::COMMAND, Key::A);
    harness.event(egui::Event::Text(text.into()));
    press_key(harness, Modifiers::NONE, Key::Enter);
}

fn enter_number(harness: &mut PanelHarness, label: &str, text: &str) {
    enter_text(harness, Role::SpinButton, label, text);
}

/// Drags a slider through `fractions` of its length. Values outside 0 to 1 are past its ends.
fn drag_slider(harness: &mut PanelHarness, key: &str, fractions: &[f32]) {
    let track = harness.get_by_role_and_label(Role::Slider, key).rect();
    let positions: Vec<egui::Pos2> =
        fractions.iter().map(|&fraction| track.lerp_inside([fraction, 0.5])).collect();
    harness.hover_at(positions[0]);
    harness.drag_at(positions[0]);
    positions.iter().for_each(|&position| harness.hover_at(position));
    harness.drop_at(positions[positions.len() - 1]);
    harness.run();
}

/// Changes `parameter` through its widget, and returns the value that the recipe should then have.
fn change_parameter(harness: &mut PanelHarness, parameter: &Parameter<Recipe>) -> Value {
    let key = parameter.key;
    match (parameter.kind, parameter.get(get_recipe(harness))) {
        (Kind::Number { min, max }, Value::Number(number)) => {
            drag_slider(harness, key, &[0.5, 1.2]);
            assert_eq!(parameter.get(get_recipe(harness)), Value::Number(max), "{key}");
            drag_slider(harness, key, &[0.5, -0.2]);
            assert_eq!(parameter.get(get_recipe(harness)), Value::Number(min), "{key}");
            let new_number = number.midpoint(if number == max { min } else { max });
            enter_number(harness, key, &new_number.to_string());
            Value::Number(new_number)
        }
        (Kind::Integer { min, max }, Value::Integer(number)) => {
            let new_number = if number == max { min } else { max };
            enter_number(harness, key, &new_number.to_string());
            Value::Integer(new_number)
        }
        (Kind::Size { min, .. } | Kind::Point { min, .. } | Kind::Cell { min, .. }, _) => {
            let vector = [min + 1.0, min + 2.0, min + 3.0];
            for (axis, component) in ["x", "y", "z"].into_iter().zip(vector) {
                enter_number(harness, &format!("{key} {axis}"), &component.to_string());
            }
            Value::Size(vector)
        }
        (Kind::Choice(names), Value::Choice(index)) => {
            let new_index = (index + 1) % names.len();
            click_widget(harness, key);
            click_widget(harness, names[new_index]);
            Value::Choice(new_index)
        }
        (_, Value::Flag(flag)) => {
            click_widget(harness, key);
            Value::Flag(!flag)
        }
        (Kind::Color, _) => {
            enter_text(harness, Role::TextInput, key, "#10A0ff");
            Value::Color(Some([0x10, 0xa0, 0xff]))
        }
        (Kind::Override { min, .. }, _) => {
            drag_slider(harness, key, &[0.5, -0.2]);
            assert_eq!(parameter.get(get_recipe(harness)), Value::Override(Some(min)), "{key}");
            enter_number(harness, key, "0.125");
            Value::Override(Some(0.125))
        }
        (Kind::Text, _) => {
            enter_text(harness, Role::TextInput, key, "typed");
            Value::Text("typed".into())
        }
        (Kind::File, _) => {
            enter_text(harness, Role::TextInput, key, "typed");
            Value::File("typed".into())
        }
        (Kind::Numbers { .. }, Value::Numbers(mut numbers)) => {
            click_widget(harness, &format!("add to {key}"));
            numbers.extend(numbers.last().copied());
            Value::Numbers(numbers)
        }
        (Kind::List { item: form, .. }, Value::List(mut items)) => {
            (0..2).for_each(|_| click_widget(harness, &format!("add to {key}")));
            click_widget(harness, &format!("remove {key}[{}]", items.len()));
            items.push(form.default_item());
            Value::List(items)
        }
        _ => panic!("`{key}` has a kind that this test does not handle"),
    }
}

#[test]
fn long_edit_list_is_summarised_and_removing_it_is_undoable() {
    let mut harness = create_panel_harness("edits");
    (0..5000).for_each(|_| harness.state_mut().append_edit(Default::default()));
    harness.run();
    harness.get_by_label("5,000 edits");
    assert!(harness.query_by_label("remove edits[0]").is_none());
    click_widget(&mut harness, "Remove all");
    assert!(get_recipe(&harness).edits.is_empty());
    click_widget(&mut harness, "Undo");
    assert_eq!(get_recipe(&harness).edits.len(), 5000);
}

#[test]
fn every_parameter_has_a_working_widget_and_reset_button() {
    let mut harness = create_panel_harness("");
    for parameter in Parameter::all() {
        let mut initial_recipe = Recipe::default();
        // A region coordinate is valid only in an endless cave.
        if matches!(parameter.kind, Kind::Cell { .. }) {
            initial_recipe.boundary = Boundary::Endless;
        }
        let key = parameter.key;
        harness.state_mut().modify_recipe(|recipe| recipe.set("boundary", initial_recipe.boundary.name()));
        harness.state_mut().search_query = key.into();
        harness.run();

        let mut expected = initial_recipe.clone();
        parameter.set(&mut expected, change_parameter(&mut harness, parameter)).unwrap();
        assert_eq!(get_recipe(&harness), &expected, "{key}: {}", get_error_text(harness.state()));
        click_widget(&mut harness, &format!("reset {key}"));
        assert_eq!(get_recipe(&harness), &initial_recipe, "{key}");
    }
}

#[test]
fn a_roughness_that_follows_the_palette_displays_its_value() {
    let key = "appearance.walls_roughness";
    let mut harness = create_panel_harness(key);
    for palette in ["ice", "sandstone"] {
        harness.state_mut().modify_recipe(|recipe| recipe.set("appearance.palette", palette));
        harness.run();
        let appearance = &get_recipe(&harness).appearance;
        let displayed = harness.get_by_role_and_label(Role::Slider, key).accesskit_node().numeric_value();
        assert_eq!(displayed, Some(appearance.resolve().materials[0].roughness.into()));
        assert_eq!(appearance.walls_roughness, None);
    }
}

#[test]
fn invalid_value_shows_an_error_and_keeps_the_recipe() {
    for (key, text, reported_value) in [
        ("relief.strength", "7", "7.0"),
        ("relief.strength", "NaN", "\"NaN\""),
        ("relief.strength", "deep", "\"deep\""),
        ("seed", "-1", "-1"),
        ("seed", "2.5", "2.5"),
    ] {
        let mut harness = create_panel_harness(key);
        enter_number(&mut harness, key, text);
        assert_eq!(get_recipe(&harness), &Recipe::default());
        harness.get_by_label(&format!(
            "`{key}` cannot be {reported_value}: it must be {}",
            Parameter::find(key).unwrap().allowed()
        ));
        click_widget(&mut harness, "Dismiss");
        assert_eq!(harness.state().notification, None);
    }
}

#[test]
fn search_filters_parameters_and_typing_does_not_trigger_shortcuts() {
    let mut harness = create_panel_harness("");
    harness.get_by_role_and_label(Role::Slider, "voxel_size");
    harness.get_all_by_role(Role::TextInput).next().unwrap().click();
    harness.run();
    press_key(&mut harness, Modifiers::NONE, Key::R);
    harness.event(egui::Event::Text("Scallops UPSTREAM".into()));
    harness.run();
    harness.get_by_role_and_label(Role::Slider, "scallops.asymmetry");
    assert!(harness.query_by_role_and_label(Role::Slider, "voxel_size").is_none());
    assert_eq!(get_recipe(&harness), &Recipe::default());
}

#[test]
fn parameter_shows_its_unit_and_a_tooltip() {
    let mut harness = create_panel_harness("bedding.thickness");
    harness.get_by_label("Thickness").hover();
    // Simulated time must pass the tooltip delay.
    harness.run_steps(8);
    harness.get_by_label(Parameter::find("bedding.thickness").unwrap().doc);
    assert!(
        harness.get_by_role_and_label(Role::SpinButton, "bedding.thickness").value().unwrap().ends_with(" m")
    );
}

#[test]
fn slider_drag_and_preset_change_are_one_undo_step_each() {
    let mut harness = create_panel_harness("relief.strength");
    drag_slider(&mut harness, "relief.strength", &[0.5, 0.4, 0.3, 0.2]);
    let dragged_recipe = get_recipe(&harness).clone();
    harness.get_by_value("showcase").click();
    harness.run();
    click_widget(&mut harness, "game");
    assert_eq!(get_recipe(&harness), &Recipe::preset(Preset::Game));
    click_widget(&mut harness, "Undo");
    assert!(*get_recipe(&harness) == dragged_recipe && dragged_recipe != Recipe::default());
    press_key(&mut harness, Modifiers::COMMAND, Key::Z);
    assert!(*get_recipe(&harness) == Recipe::default() && !harness.state().document.can_undo());
    click_widget(&mut harness, "Redo");
    assert_eq!(get_recipe(&harness), &dragged_recipe);
}

#[test]
fn shortcuts_select_the_seed_style_rock_and_view() {
    let mut harness = create_panel_harness("");
    let styles = [Style::Caverns, Style::Tunnels, Style::Vertical, Style::Labyrinth, Style::Mixed];
    for (key, style) in [Key::Num1, Key::Num2, Key::Num3, Key::Num4, Key::Num5].into_iter().zip(styles) {
        press_key(&mut harness, Modifiers::NONE, key);
        assert_eq!(get_recipe(&harness).style, style);
    }
    for (key, rock) in
        [(Key::Num6, Rock::Microporous), (Key::Num7, Rock::Heterogeneous), (Key::Num8, Rock::Wormhole)]
    {
        press_key(&mut harness, Modifiers::NONE, key);
        assert_eq!(get_recipe(&harness).rock, rock);
    }
    [Key::R, Key::R, Key::C, Key::O, Key::H]
        .into_iter()
        .for_each(|key| press_key(&mut harness, Modifiers::NONE, key));
    press_key(&mut harness, Modifiers::SHIFT, Key::R);
    let display = harness.state().display;
    assert_eq!(
        (get_recipe(&harness).seed, display.view, display.overlay),
        (Recipe::default().seed + 1, View::Cutaway, Overlay::Groups)
    );
    harness.get_by_label("Next seed");
}

#[test]
fn strength_of_an_area_can_be_added_edited_and_removed() {
    let mut harness = create_panel_harness("areas");
    for label in ["add to areas", "areas[0]", "add to areas[0].strengths", "bedding"] {
        click_widget(&mut harness, label);
    }
    assert_eq!(get_recipe(&harness).areas[0].strengths, [("bedding".into(), 1.0)].into());
    enter_number(&mut harness, "areas[0].strengths.bedding", "0.25");
    assert_eq!(get_recipe(&harness).areas[0].strengths, [("bedding".into(), 0.25)].into());
    click_widget(&mut harness, "remove areas[0].strengths[0]");
    assert!(get_recipe(&harness).areas[0].strengths.is_empty());
}
