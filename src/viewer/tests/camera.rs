//! Flying, orbiting, walking, and crossing between the regions of an endless cave.

use egui::Key;
use egui_kittest::kittest::Queryable;
use glam::{DVec3, IVec3, Vec2, Vec3};

use super::support::{GPU, create_cave_harness, create_small_recipe, receive_updates, wait_until_stable};
use crate::{
    Blueprint, Plan, Recipe,
    play::Walk,
    recipe::Boundary,
    render::{Camera, Overlay, View},
    viewer::{
        camera_controller::CameraController,
        camera_input::CameraInput,
        display_settings::DisplaySettings,
        messages::{GenerationRequest, WorkerCommand},
        walk_controller::WalkController,
        worker::Worker,
    },
};

/// Flies upwards for `seconds`, and returns the camera's world position.
fn fly_up(controller: &mut CameraController, recipe: &Recipe, seconds: f32) -> DVec3 {
    let input = CameraInput { movement: Vec3::Y * seconds, ..CameraInput::default() };
    let shot = controller.update_shot(&mut DisplaySettings::default(), &input).unwrap();
    recipe.region_offset(controller.scene.region()) + shot.camera.position.as_dvec3()
}

#[test]
fn interior_camera_rotates_in_place_and_orbit_camera_keeps_its_target() {
    let camera = Camera::new(Vec3::ZERO, Vec3::NEG_Z * 10.0).unwrap();
    // This drag reaches the pitch limit of 1.53 rad, where a 10 m axis rises by 10 sin 1.53 = 9.99 m.
    let drag = CameraInput { look_delta: Vec2::new(100.0, -1e5), ..CameraInput::default() };
    let rotated = drag.move_camera(camera, View::Inside);
    assert_eq!(rotated.position, camera.position);
    assert!(rotated.target.x > 0.0 && (9.9..10.0).contains(&rotated.target.y));

    let orbited = drag.move_camera(camera, View::Cutaway);
    assert_eq!(orbited.target, camera.target);
    // The tolerance is for f32 rounding.
    assert!((orbited.target_distance() - 10.0).abs() < 1e-3 && orbited.position.y < -9.0);

    // One second at 3.5 m/s.
    let flown = CameraInput { movement: Vec3::Z, ..CameraInput::default() }.move_camera(camera, View::Inside);
    assert_eq!(flown.position, Vec3::NEG_Z * 3.5);
    assert_eq!(flown.axes(), camera.axes());
}

#[test]
fn walking_camera_stays_on_the_floor_and_can_follow_a_route() {
    /// 0.9 of the default walker's 1.8 m.
    const EYE_HEIGHT: f32 = 1.62;
    /// Regression bounds, in metres: from the foot to the nearest floor sample, and to each route point.
    const MAX_FLOOR_DISTANCE: f32 = 0.7;
    const MAX_ROUTE_DISTANCE: f32 = 0.5;
    /// In seconds, and the distance in metres that such a step cannot overshoot at 2.2 m/s.
    const TIME_STEP: f32 = 0.02;
    const ARRIVAL_RADIUS: f32 = 0.05;

    let recipe = create_small_recipe(1);
    let mut harness = create_cave_harness(recipe.clone());
    harness.state_mut().editor.display.overlay = Overlay::Walk;
    harness.key_press(Key::G);
    wait_until_stable(&mut harness);
    harness.get_by_label("Proven playable");
    let (controller, shot) = harness.state().displayed_view().unwrap();
    assert_eq!(controller.apply_fallbacks(shot).overlay, Overlay::Walk);

    let scene = controller.scene.clone();
    let Walk { floor, routes, .. } = scene.cave().walk().unwrap();
    let mut controller = CameraController::new(scene.clone(), &recipe).unwrap();
    let mut display = harness.state().editor.display;
    // 220 m forward in a 26 m box, while turning slowly and holding "up".
    let input = CameraInput {
        movement: Vec3::new(0.0, 0.1, 0.1),
        look_delta: Vec2::X * 4.0,
        ..CameraInput::default()
    };
    for _ in 0..1000 {
        let eye_position = controller.update_shot(&mut display, &input).unwrap().camera.position;
        let foot_position = eye_position - Vec3::Y * EYE_HEIGHT;
        assert!(floor.nearest(foot_position, MAX_FLOOR_DISTANCE, |_| true).is_some(), "{eye_position}");
    }

    // Facing each point of a route in turn, forward movement alone reaches its end.
    let route = routes.last().unwrap();
    let mut walker = WalkController { foot_position: route.points[0] };
    for &point in &route.points {
        for _ in 0..20 {
            if (point - walker.foot_position).with_y(0.0).length() > ARRIVAL_RADIUS {
                let camera = Camera::new(walker.foot_position, point.with_y(walker.foot_position.y)).unwrap();
                walker.move_camera(floor, camera, Vec3::Z * TIME_STEP);
            }
        }
        assert!(walker.foot_position.distance(point) < MAX_ROUTE_DISTANCE, "{walker:?}, {point}");
    }
    // Regression bound: the route is long enough to be a test.
    assert!(route.length > 15.0);

    // When flying, the same input rises 35 m, out of a box whose top is at y = 7 m.
    display.is_walking = false;
    let last_shot = (0..100).map(|_| controller.update_shot(&mut display, &input).unwrap()).last().unwrap();
    assert!(last_shot.camera.position.y > 10.0);
}

#[test]
fn crossing_a_seam_100_km_out_rebases_the_origin_and_keeps_the_world_position() {
    let start_region = IVec3::new(4200, -7000, 4500);
    let recipe = Recipe {
        boundary: Boundary::Endless,
        size: [24.0, 14.0, 22.0],
        region: start_region.into(),
        ..create_small_recipe(3)
    };
    let worker = Worker::spawn(&GPU, Blueprint::new(&recipe).unwrap(), || {});
    worker.send_command(WorkerCommand::Generate(Box::new(GenerationRequest::new(recipe.clone())))).unwrap();
    let mut updates = receive_updates(&worker, &recipe);
    // The preview has the same layout, although its voxels are too large for an endless cave.
    assert_eq!(updates.len(), 1 + usize::from(GPU.is_software()));
    let expected_stations = Plan::new(&recipe).unwrap().stations;
    assert!(updates.iter().all(|update| update.scene.cave().plan().stations == expected_stations));

    let mut controller = CameraController::new(updates.pop().unwrap().scene, &recipe).unwrap();
    while recipe.locate(fly_up(&mut controller, &recipe, 0.1)).0 == start_region {}
    let expected_position = fly_up(&mut controller, &recipe, 0.0);
    let focus = controller.compute_streaming_focus(&recipe, false).unwrap();
    let request = GenerationRequest { focus, ..GenerationRequest::new(recipe.clone()) };
    worker.send_command(WorkerCommand::Generate(Box::new(request))).unwrap();
    while controller.loaded_regions().is_some_and(|(region, count)| region == start_region || count < 2) {
        let update = receive_updates(&worker, &recipe).pop().unwrap();
        controller.set_scene(update.scene, &recipe, update.has_new_layout).unwrap();
    }
    assert_eq!(controller.scene.region(), start_region + IVec3::Y);
    // Region-relative f32 coordinates below 16 m have a spacing of about 1e-6 m.
    assert!(fly_up(&mut controller, &recipe, 0.0).distance(expected_position) < 1e-5);
    assert!(controller.scene.regions().any(|(offset, _)| offset == Vec3::NEG_Y * recipe.size[1]));
}
