//! Digging, undo and detached rock.

use avian3d::prelude::*;
use bevy::prelude::*;
use bevy_speleo::{
    CaveDebris, EditCave, EditOperation,
    speleo::{Backend, Recipe, glam, recipe::Edit},
};

use crate::support::{PLAIN_RECIPE, TestApp, create_oblique_transform, parse_recipe, take_logged_errors};

/// Half the side of the cavity, in metres.
const CAVITY_HALF_SIDE: f32 = 4.0;

/// A cubic cavity in solid rock, around the origin.
pub fn create_cavity_recipe() -> Recipe {
    let create_cube =
        |side: f32| Edit::cuboid(glam::Vec3::ZERO, glam::Vec3::splat(side), glam::Quat::IDENTITY);
    let mut recipe = parse_recipe(PLAIN_RECIPE);
    recipe.edits = vec![create_cube(20.0).added(), create_cube(2.0 * CAVITY_HALF_SIDE)];
    recipe
}

#[test]
fn edits_are_in_world_space_and_can_be_undone_and_sent_to_a_peer() {
    let mut app = TestApp::new_headless(Some(Backend::Cpu));
    let transform = create_oblique_transform();
    let cave = app.spawn_cave(create_cavity_recipe(), transform);
    let peer = app.spawn_cave(create_cavity_recipe(), ());
    app.wait_until_idle();
    let ray = Ray3d::new(transform.translation, transform.right());
    let wall_distance = CAVITY_HALF_SIDE * transform.scale.x;
    let wall = ray.get_point(wall_distance);
    let assert_depth = |app: &mut TestApp, expected_depth: f32| {
        for distance in [app.cast_ray(ray).unwrap().distance, app.cast_physics_ray(ray).unwrap()] {
            let depth = distance - wall_distance;
            assert!((depth - expected_depth).abs() < 0.3, "the depth is {depth}, not {expected_depth}");
        }
    };
    assert_depth(&mut app, 0.0);
    let hit = app.cast_ray(ray).unwrap();
    assert!(hit.cave == cave && hit.position.distance(wall) < 0.3 && hit.normal.dot(*ray.direction) < -0.99);

    let box_rotation = glam::Quat::from_array(transform.rotation.to_array());
    let cuboid = Edit::cuboid(wall.to_array().into(), glam::Vec3::new(14.0, 3.0, 3.0), box_rotation);
    for (edit, expected_depth) in [
        (EditCave::dig(cave, wall, 3.0), 3.0),
        (EditCave::dig_capsule(cave, wall, ray.get_point(wall_distance + 3.0), 2.0), 5.0),
        (EditCave { cave, operation: EditOperation::Append(cuboid) }, 7.0),
        (EditCave::fill(cave, wall, 4.0), -4.0),
        (EditCave::undo(cave), 7.0),
        (EditCave::undo(cave), 5.0),
    ] {
        app.apply_edit(edit);
        assert_depth(&mut app, expected_depth);
    }

    for edited in app.events().edits.clone() {
        app.world_mut()
            .write_message(EditCave { cave: peer, operation: EditOperation::Command(edited.command) });
    }
    app.wait_until_idle();
    assert_eq!(app.get_stream(peer).recipe().edits, app.get_stream(cave).recipe().edits);

    // The third undo finds only the recipe's own edits.
    for _ in 0..3 {
        app.apply_edit(EditCave::undo(cave));
    }
    assert_eq!(app.get_stream(cave).recipe().edits, create_cavity_recipe().edits);
    assert_depth(&mut app, 0.0);
    assert_eq!(take_logged_errors(), [""; 0]);

    app.apply_edit(EditCave::dig(cave, wall, f32::NAN));
    assert!(matches!(&app.events().failures[..], [failure] if failure.message.contains("radius")));
    assert!(matches!(&take_logged_errors()[..], [error] if error.contains("radius")));
}

#[test]
fn detached_rock_falls_to_the_floor_and_is_despawned_with_its_cave() {
    let mut app = TestApp::new_headless(Some(Backend::Cpu));
    let mut recipe = create_cavity_recipe();
    recipe.edits.push(Edit::capsule(glam::Vec3::Y * 5.0, glam::Vec3::ZERO, 0.9).added());
    let origin = Vec3::new(30.0, 10.0, 0.0);
    let cave = app.spawn_cave(recipe, Transform::from_translation(origin));
    app.wait_until_idle();
    app.apply_edit(EditCave::dig(cave, origin + Vec3::Y * 2.5, 1.5));
    let [detached] = &app.events().detachments[..] else { panic!("expected 1 `RockDetached`") };
    let debris = detached.debris;
    let get_height =
        |app: &TestApp| app.world().get::<GlobalTransform>(debris).unwrap().translation().y - origin.y;
    assert!(get_height(&app).abs() < 1.0);

    for _ in 0..90 {
        app.update();
    }
    let height_above_floor = get_height(&app) + CAVITY_HALF_SIDE;
    assert!((0.4..1.4).contains(&height_above_floor), "{height_above_floor} m");
    let volume = app.world().get::<CaveDebris>(debris).unwrap().volume;
    let density = app.world().get::<ComputedMass>(debris).unwrap().value() / volume;
    assert!((1500.0..4000.0).contains(&density), "{density} kg/m³");

    app.modify_recipe(cave, |recipe| recipe.seed += 1);
    app.wait_until_idle();
    assert!(app.world().get_entity(debris).is_err());
}
