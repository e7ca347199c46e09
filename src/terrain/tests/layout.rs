//! How a plan fits its terrain.

use glam::{Vec2, Vec3Swizzles};

use super::{HEIGHTMAP_PATH, create_recipe_under, create_small_recipe, get_ridge_height};
use crate::{
    Blueprint, Plan, Recipe,
    recipe::{Boundary, Style},
};

/// The deepest point of the first mouth's path, relative to its outer end, in metres.
fn measure_descent(plan: &Plan) -> f32 {
    let mouth = &plan.mouths()[0];
    mouth.path[mouth.path.len() - 1].y - mouth.path[mouth.headwall_step].y
}

#[test]
fn a_generated_hill_fits_every_style_and_opens_every_portal() {
    for (seed, &style) in (1..=10).zip(Style::ALL.iter().cycle()) {
        let mut recipe = Recipe { style, ..create_small_recipe(seed) };
        recipe.terrain.generate = true;
        let plan = Plan::new(&recipe).unwrap();
        let ground = plan.ground().unwrap();
        assert_eq!(plan.mouths().len(), plan.portals.len(), "seed {seed}");
        for mouth in plan.mouths() {
            let end = mouth.path[mouth.path.len() - 1];
            assert!(ground.is_outdoors(end), "seed {seed}");
            assert!(
                ground.collars().iter().any(|collar| collar.compute_inset(end.xz()) > 2.0),
                "seed {seed}"
            );
        }
        // The hill adapts to the cave, and no station moves.
        assert_eq!(
            plan.stations,
            Plan::new(&Recipe { style, ..create_small_recipe(seed) }).unwrap().stations
        );
    }
}

#[test]
fn an_entrance_is_a_doline_on_level_ground_and_a_level_mouth_in_a_slope() {
    let pins = "[{ position = [-14, 0, 0] }]";
    let (mut level, level_files) = create_recipe_under(1, |_| 8.0);
    let (mut sloping, sloping_files) = create_recipe_under(1, |point| (20.0 + 0.8 * point.x).max(-5.0));
    level.set("pins.entrances", pins).unwrap();
    sloping.set("pins.entrances", pins).unwrap();
    assert!(measure_descent(&Plan::with_input_files(&level, &level_files).unwrap()) > 4.0);
    let plan = Plan::with_input_files(&sloping, &sloping_files).unwrap();
    assert!(measure_descent(&plan) < 1.0 && plan.portals[0].outward.x < -0.7);
}

#[test]
fn routes_stay_under_a_valley_that_cuts_into_the_box() {
    for seed in 1..=6 {
        let (recipe, files) = create_recipe_under(seed, |point| 4.0 + 0.5 * point.y.abs().min(20.0));
        let plan = Plan::with_input_files(&recipe, &files).unwrap();
        let heightmap = plan.ground().unwrap().heightmap();
        for station in &plan.stations {
            let depth = heightmap.sample_height(station.position.xz()) - station.position.y;
            assert!(depth > recipe.terrain.thickness + 2.0, "seed {seed}: {depth} m at {}", station.position);
        }
    }
}

#[test]
fn a_cave_that_does_not_fit_is_reported_with_the_file_and_the_cause() {
    let chamber = ("pins.chambers", "[{ position = [0, 0, 0], radius = 6, height = 7 }]");
    let passage = ("pins.passages", "[{ points = [[0, 5, -9], [0, 5, 9]], width = 3, height = 3 }]");
    let entrances = ("pins.entrances", "[{ position = [-14, 3, 0] }]");
    for (height, (key, value), expected) in [
        (8.0, chamber, "`pins.chambers[0]` at"),
        (9.0, passage, "does not fit under the terrain"),
        (-20.0, ("seed", "1"), "does not fit under the terrain"),
        (80.0, ("seed", "1"), "no walkable passage"),
        (12.0, ("terrain.offset", "[90, 0, 0]"), "the terrain covers only"),
        (0.0, entrances, "terrain"),
    ] {
        let (mut recipe, files) = create_recipe_under(1, |_| height);
        recipe.size[0] = 64.0;
        recipe.set(key, value).unwrap();
        let error = Plan::with_input_files(&recipe, &files).unwrap_err().to_string();
        assert!(error.contains(HEIGHTMAP_PATH) && error.contains(expected), "{error}");
    }
}

#[test]
fn an_air_stamp_raises_a_generated_hill_and_must_fit_under_a_heightmap() {
    let (mut recipe, mut files) = create_recipe_under(1, |_| 12.0);
    recipe.size = [80.0, 30.0, 30.0];
    files.insert("tower.obj", include_bytes!("../../../docs/meshes/plinth.obj").to_vec());
    recipe
        .set("pins.entrances", "[{ position = [-36, 0, 0] }, { position = [36, 0, 0], spring = true }]")
        .unwrap();
    recipe.set("stamps", "[{ file = 'tower.obj', position = [0, 12, 0] }]").unwrap();
    recipe.stamps[0].file = "tower.obj".into();
    let error = Plan::with_input_files(&recipe, &files).unwrap_err().to_string();
    assert!(error.contains(HEIGHTMAP_PATH) && error.contains("`stamps[0]`"), "{error}");
    recipe.terrain = crate::recipe::Terrain { generate: true, ..Default::default() };
    let plan = Plan::with_input_files(&recipe, &files).unwrap();
    let top = plan.stamps[0].solid.surface.bounds[1].y;
    assert!(plan.ground().unwrap().heightmap().sample_height(Vec2::ZERO) > top + recipe.terrain.thickness);
}

#[test]
fn terrain_refuses_an_endless_cave_and_coarse_voxels() {
    let mut recipe = create_small_recipe(1);
    recipe.terrain.generate = true;
    for (changed, key) in [
        (Recipe { boundary: Boundary::Endless, ..recipe.clone() }, "`boundary`"),
        (Recipe { voxel_size: 0.6, ..recipe }, "`voxel_size`"),
    ] {
        let error = Blueprint::new(&changed).unwrap_err().to_string();
        assert!(error.contains(key) && error.contains("`terrain`"), "{error}");
    }
}

#[test]
fn a_revision_of_any_terrain_key_lays_the_cave_out_again() {
    let (recipe, files) = create_recipe_under(2, |point| get_ridge_height(point * Vec2::new(0.5, 1.0)));
    let blueprint = Blueprint::with_input_files(&recipe, &files).unwrap();
    for (key, value) in [
        ("terrain.size", "[190, 180]"),
        ("terrain.height_range", "[-40, 90]"),
        ("terrain.offset", "[2, 0, 0]"),
        ("terrain.thickness", "6"),
        ("walker.slope", "30"),
    ] {
        let mut changed = recipe.clone();
        changed.set(key, value).unwrap();
        let revised = blueprint.revised(&changed).unwrap();
        assert!(revised.plan() != blueprint.plan(), "{key}");
        assert!(revised.plan() == &Plan::with_input_files(&changed, &files).unwrap(), "{key}");
    }
}
