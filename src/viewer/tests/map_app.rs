//! The tile-map viewer.

use egui::{Key, Modifiers, accesskit::Role};
use egui_kittest::{Harness, kittest::Queryable};

use super::support::{create_editor, create_harness, wait_until_stable};
use crate::{
    render::RgbaImage,
    tiles::{CavernRecipe, CavernStep, CavernStyle, LayersPreset, LayersRecipe, TileRecipe},
    viewer::{map_app::MapApp, map_view::MapView},
};

type MapHarness<R> = Harness<'static, MapApp<R>>;

fn create_map_harness<R: TileRecipe>(recipe: R) -> MapHarness<R> {
    create_harness(MapApp::new(create_editor(recipe)).unwrap(), [900.0, 900.0])
}

fn click_widget<R: TileRecipe>(harness: &mut MapHarness<R>, label: &str) {
    harness.get_by_label(label).click();
    wait_until_stable(harness);
}

fn enter_number<R: TileRecipe>(harness: &mut MapHarness<R>, label: &str, text: &str) {
    harness.get_by_role_and_label(Role::SpinButton, label).click();
    wait_until_stable(harness);
    harness.key_press_modifiers(Modifiers::COMMAND, Key::A);
    harness.event(egui::Event::Text(text.into()));
    harness.key_press(Key::Enter);
    wait_until_stable(harness);
}

fn render_thumbnail<R: TileRecipe>(app: &MapApp<R>) -> RgbaImage {
    app.view.render(&app.scene, [256, 192])
}

#[test]
fn shortcuts_and_tabs_select_the_seed_style_step_and_3d_view() {
    let mut harness = create_map_harness(CavernRecipe::default());
    // `6` is a cave shortcut, which must have no effect here.
    [Key::R, Key::Num3, Key::Num6].into_iter().for_each(|key| harness.key_press(key));
    click_widget(&mut harness, "arena");
    harness.key_press(Key::ArrowRight);
    click_widget(&mut harness, "3D rock");
    let expected = CavernRecipe { seed: 2, style: CavernStyle::Grotto, ..CavernRecipe::default() };
    let app = harness.state();
    assert_eq!(app.scene.map(), &expected.generate_until(CavernStep::Prune).unwrap());
    assert!(app.view.is_3d && app.editor.notification.is_none());
    assert_ne!(app.view.render(&app.scene, [64, 48]), MapView::default().render(&app.scene, [64, 48]));
}

#[test]
fn each_population_overlay_has_its_own_image_and_legend_and_the_plots_follow_the_bonus() {
    let mut harness = create_map_harness(CavernRecipe::default());
    let mut previous_images = vec![render_thumbnail(harness.state())];
    // The legend texts and the probabilities are regression values for the default recipe.
    for legend_text in ["Heat 1.35", "depths: ", "wraith", "brute, at 6"] {
        harness.key_press(Key::O);
        wait_until_stable(&mut harness);
        harness.get_by_label_contains(legend_text);
        let image = render_thumbnail(harness.state());
        assert!(!previous_images.contains(&image), "{legend_text}");
        previous_images.push(image);
    }
    click_widget(&mut harness, "Plots");
    harness.get_by_label_contains("Intensity passes its mean");
    harness.get_by_label("common 17.60%");
    enter_number(&mut harness, "Bonus to drops", "100");
    harness.get_by_label("common 0.19%");
}

#[test]
fn drag_pans_the_map_and_the_frame_button_resets_the_camera() {
    let mut harness = create_map_harness(CavernRecipe::default());
    harness.hover_at([600.0, 400.0].into());
    harness.drag_at([600.0, 400.0].into());
    harness.hover_at([700.0, 450.0].into());
    harness.drop_at([700.0, 450.0].into());
    wait_until_stable(&mut harness);
    assert_ne!(harness.state().view, MapView::default());
    click_widget(&mut harness, "Frame");
    assert_eq!(harness.state().view, MapView::default());
}

#[test]
fn too_small_width_shows_an_error_and_keeps_the_recipe() {
    let mut harness = create_map_harness(CavernRecipe::default());
    enter_number(&mut harness, "width", "30");
    harness.get_by_label_contains("need a `width` of");
    assert_eq!(harness.state().editor.document.recipe(), &CavernRecipe::default());
}

#[test]
fn list_items_are_editable_and_the_export_includes_the_changes() {
    let mut expected = LayersRecipe::preset(LayersPreset::Level);
    let mut harness = create_map_harness(expected.clone());
    click_widget(&mut harness, "remove worms[0]");
    click_widget(&mut harness, "layers[1]");
    enter_number(&mut harness, "layers[1].roof", "20");
    expected.worms.remove(0);
    expected.layers[1].roof = 20.0;

    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("world.txt");
    harness.state_mut().editor.export_path = path.display().to_string();
    click_widget(&mut harness, "Export");
    assert!(std::fs::read_to_string(path).unwrap() == expected.generate().unwrap().to_text());
}
