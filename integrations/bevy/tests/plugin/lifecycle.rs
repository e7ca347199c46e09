//! Spawning, moving, despawning and exiting.

use std::sync::Arc;

use avian3d::prelude::*;
use bevy::prelude::*;
use bevy_speleo::{
    Cave, CaveChunk, CaveMarker, CaveMaterial, CaveRegion, CaveSettings, CaveState,
    speleo::{Backend, live::Layer},
};

use crate::{
    offscreen::update_until,
    support::{
        GAME_RECIPE, PLAIN_RECIPE, TestApp, create_oblique_transform, parse_recipe, take_logged_errors,
        to_bevy_vector,
    },
};

/// The threads of the streams, and the pools that they start, which inherit the name.
fn count_generation_threads() -> usize {
    let threads = std::fs::read_dir("/proc/self/task").unwrap().flatten();
    let names = threads.filter_map(|thread| std::fs::read_to_string(thread.path().join("comm")).ok());
    names.filter(|name| name.trim() == "speleo").count()
}

#[test]
fn headless_server_gets_colliders_and_markers_that_follow_the_transform() {
    for backend in [Some(Backend::Cpu), None] {
        let mut app = TestApp::new_headless(backend);
        let cave = app.spawn_cave(parse_recipe(GAME_RECIPE), create_oblique_transform());
        app.wait_until_idle();
        let region = app.get_region(cave, IVec3::ZERO);
        let entrance = region.spawn_marker().unwrap();
        assert_eq!(app.count_entities::<With<CaveMarker>>(), region.markers.len());
        assert_eq!(
            app.count_entities::<With<Collider>>(),
            region.cave.collider_chunks().unwrap().iter().count()
        );
        assert_eq!(app.count_entities::<With<Mesh3d>>(), 0);

        let [ready] = &app.events().ready[..] else { panic!("expected 1 `CaveReady`") };
        let expected_position = create_oblique_transform() * to_bevy_vector(entrance.position);
        assert!(ready.spawn_point.unwrap().translation.distance(expected_position) < 1e-3);

        for transform in [create_oblique_transform(), Transform::from_xyz(-7.0, 3.0, 1.0)] {
            app.world_mut().entity_mut(cave).insert(transform);
            app.update();
            app.update();
            let mut markers = app.world_mut().query::<(&Name, &GlobalTransform)>();
            let (_, &marker) =
                markers.iter(app.world()).find(|(name, _)| name.as_str() == entrance.name).unwrap();
            let facing = to_bevy_vector(entrance.rotation.mul_vec3([0.0, 0.0, 1.0].into()));
            assert!(marker.forward().dot(transform.rotation * facing) > 0.999);
            let ray = Ray3d::new(marker.transform_point(Vec3::Y), marker.down());
            for distance in [app.cast_physics_ray(ray).unwrap(), app.cast_ray(ray).unwrap().distance] {
                assert!((distance / transform.scale.y - 1.0).abs() < 0.3, "the floor is {distance} m below");
            }
        }
        assert_eq!(take_logged_errors(), [""; 0]);
    }
}

#[test]
fn settings_add_and_remove_layers() {
    let mut app = TestApp::new_headless(Some(Backend::Cpu));
    let cave = app.spawn_cave(parse_recipe(GAME_RECIPE), ());
    for has_navmesh in [false, true, false] {
        let mut settings = app.world_mut().get_mut::<CaveSettings>(cave).unwrap();
        (settings.navmesh, settings.collider) = (has_navmesh, !has_navmesh);
        app.wait_until_idle();
        assert_eq!(app.list_chunks(cave).iter().any(|(key, _)| key.layer == Layer::Navmesh), has_navmesh);
        assert_eq!(app.count_entities::<With<Collider>>() == 0, has_navmesh);
    }
    assert_eq!(app.events().ready.len(), 1);
}

#[test]
fn removing_the_component_removes_the_cave_and_inserting_it_restores_it() {
    let mut app = TestApp::new_headless(Some(Backend::Cpu));
    let cave = app.spawn_cave(parse_recipe(PLAIN_RECIPE), ());
    let own_child = app.world_mut().spawn((Transform::IDENTITY, ChildOf(cave))).id();
    app.wait_until_idle();
    let chunks = app.list_chunks(cave);
    assert!(!chunks.is_empty());

    let component = app.world_mut().entity_mut(cave).take::<Cave>().unwrap();
    app.update();
    assert_eq!(app.world().get::<Children>(cave).unwrap()[..], [own_child]);
    app.world_mut().entity_mut(cave).insert(component);
    app.wait_until_idle();
    assert!(app.list_chunks(cave) == chunks);
}

#[test]
fn despawning_or_exiting_during_generation_releases_everything() {
    let mut app = TestApp::new_offscreen();
    app.update();
    let builtin_mesh_count = app.world().resource::<Assets<Mesh>>().len();
    // The first cave also starts the global thread pools.
    let cave = app.spawn_cave(parse_recipe(PLAIN_RECIPE), ());
    app.wait_until_idle();
    let region_data = Arc::downgrade(&app.get_region(cave, IVec3::ZERO).cave);
    let persistent_thread_count = count_generation_threads() - 1;
    assert_eq!(app.world().resource::<Assets<CaveMaterial>>().len(), 1);
    app.modify_recipe(cave, |recipe| recipe.seed += 1);
    app.update();
    assert!(!app.world().get::<CaveState>(cave).unwrap().is_idle());
    app.world_mut().despawn(cave);

    // One cave is despawned as its stream starts, and one among its chunks by an observer.
    let cave = app.spawn_cave(parse_recipe(PLAIN_RECIPE), ());
    app.update();
    assert!(app.get_stream(cave).is_busy());
    app.world_mut().despawn(cave);
    let cave = app.spawn_cave(parse_recipe(PLAIN_RECIPE), ());
    app.add_observer(move |_: On<Add<CaveChunk>>, mut commands: Commands| {
        commands.entity(cave).try_despawn()
    });
    update_until(&mut app, |app| app.world().get_entity(cave).is_err());

    update_until(&mut app, |app| {
        count_generation_threads() <= persistent_thread_count
            && region_data.strong_count() == 0
            && app.world().resource::<Assets<CaveMaterial>>().is_empty()
            && app.world().resource::<Assets<Mesh>>().len() == builtin_mesh_count
    });
    assert_eq!(app.count_entities::<Or<(With<CaveRegion>, With<CaveChunk>, With<CaveMarker>)>>(), 0);

    let caves = [(); 2].map(|()| app.spawn_cave(parse_recipe(GAME_RECIPE), ()));
    app.update();
    assert!(caves.iter().all(|&cave| app.get_stream(cave).is_busy()));
    app.world_mut().despawn(caves[0]);
    app.app = App::new();
    // The threads of a dropped rayon pool end on their own.
    update_until(&mut app, |_| count_generation_threads() <= persistent_thread_count);
    assert_eq!(take_logged_errors(), [""; 0]);
}
