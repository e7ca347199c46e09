//! Recipes as assets: loading, hot reload and errors.

use bevy::prelude::*;
use bevy_speleo::{CaveMarker, EditCave, speleo::Backend};

use crate::{
    offscreen::update_until,
    support::{PLAIN_RECIPE, TestApp, parse_recipe, take_logged_errors},
};

const RECIPE_PATH: &str = "caves/test.cave.toml";

/// Waits for a failure that names `expected_text`, both as an event and in the log.
#[track_caller]
fn expect_failure(app: &mut TestApp, expected_text: &str) {
    app.wait_for_events(|events| {
        events.failures.iter().any(|failure| failure.message.contains(expected_text))
    });
    update_until(app, |_| take_logged_errors().iter().any(|error| error.contains(expected_text)));
}

#[test]
fn saving_a_recipe_regenerates_and_a_bad_one_keeps_the_cave() {
    let mut app = TestApp::new_headless(Some(Backend::Cpu));
    app.write_asset(RECIPE_PATH, format!("\u{feff}{PLAIN_RECIPE}seed = 1").replace('\n', "\r\n"));
    let cave = app.load_cave(RECIPE_PATH);
    app.wait_until_idle();
    let first_chunks = app.list_chunks(cave);
    assert!(!first_chunks.is_empty());

    for (line, expected_text) in [
        ("scalops.strength = 1", "scalops"),
        ("map = 'missing.toml'", "missing.toml"),
        ("map = '../../outside.toml'", "outside the asset directory"),
    ] {
        app.write_asset(RECIPE_PATH, format!("{PLAIN_RECIPE}{line}"));
        expect_failure(&mut app, expected_text);
        app.wait_until_idle();
        assert!(app.list_chunks(cave) == first_chunks, "{line}");
    }

    app.write_asset(RECIPE_PATH, format!("{PLAIN_RECIPE}seed = 2"));
    app.wait_for_events(|events| events.ready.len() == 2);
    let reference = app.spawn_cave(parse_recipe(&format!("{PLAIN_RECIPE}seed = 2")), ());
    app.wait_until_idle();
    assert!(app.list_chunks(cave) != first_chunks);
    assert!(app.list_chunks(cave) == app.list_chunks(reference));
    let marker_count = app.get_region(cave, IVec3::ZERO).markers.len();
    assert_eq!(app.count_entities::<With<CaveMarker>>(), 2 * marker_count);
}

#[test]
fn saving_a_map_regenerates_and_a_bad_one_keeps_the_cave() {
    let map = "kind = 'cavern'\nwidth = 44\nheight = 24\narena.radius = 4\npacks.count = 2\n";
    let mut app = TestApp::new_headless(Some(Backend::Cpu));
    app.write_asset("maps/den.toml", map);
    app.write_asset(RECIPE_PATH, "preset = 'plain'\nvoxel_size = 0.5\nmap = '../maps/den.toml'");
    let cave = app.load_cave(RECIPE_PATH);
    app.wait_until_idle();
    let first_chunks = app.list_chunks(cave);
    assert!(!first_chunks.is_empty());

    app.write_asset("maps/den.toml", format!("{map}widht = 3"));
    expect_failure(&mut app, "widht");
    app.wait_until_idle();
    assert!(app.list_chunks(cave) == first_chunks);

    app.write_asset("maps/den.toml", format!("{map}seed = 5"));
    app.wait_for_events(|events| events.ready.len() == 2);
    assert!(app.list_chunks(cave) != first_chunks);
}

#[test]
fn recipe_from_code_is_validated_and_keeps_its_edits_through_a_change_of_appearance() {
    let mut app = TestApp::new_headless(Some(Backend::Cpu));
    let mut recipe = parse_recipe(PLAIN_RECIPE);
    recipe.voxel_size = -1.0;
    let cave = app.spawn_cave(recipe, ());
    app.world_mut().write_message(EditCave::dig(cave, Vec3::ZERO, 2.0));
    expect_failure(&mut app, "voxel_size");

    app.modify_recipe(cave, |recipe| recipe.voxel_size = 0.5);
    app.wait_until_idle();
    assert_eq!(app.get_stream(cave).recipe().edits.len(), 1);

    app.modify_recipe(cave, |recipe| recipe.set("appearance.walls_color", "#804020").unwrap());
    app.wait_until_idle();
    assert_eq!((app.get_stream(cave).recipe().edits.len(), app.events().ready.len()), (1, 1));

    app.modify_recipe(cave, |recipe| recipe.seed += 1);
    app.wait_until_idle();
    assert_eq!((app.get_stream(cave).recipe().edits.len(), app.events().ready.len()), (0, 2));
}
