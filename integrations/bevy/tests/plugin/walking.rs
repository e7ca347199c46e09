//! A character body on avian3d's move-and-slide, in the colliders of a `game` cave.

use bevy::prelude::*;
use bevy_speleo::{
    CaveFocus, CaveRegion, CaveSettings, EditCave,
    player::CharacterBody,
    speleo::{Backend, live::StreamRegion, play::Destination},
};

use crate::support::{GAME_RECIPE, TIME_STEP, TestApp, parse_recipe, take_logged_errors, to_bevy_vector};

/// In m/s.
const SPEED: f32 = 3.0;
/// A point is reached within these horizontal and vertical distances, in metres.
const ARRIVAL_DISTANCE: f32 = 0.15;
const ARRIVAL_HEIGHT: f32 = 0.7;
/// The body is blocked if it gains less than `MIN_PROGRESS` metres in this many frames.
const MAX_STALLED_FRAME_COUNT: usize = 30;
const MIN_PROGRESS: f32 = 0.01;

fn spawn_body(app: &mut TestApp, position: Vec3) -> Entity {
    app.world_mut()
        .spawn((CharacterBody::default(), Transform::from_translation(position + Vec3::Y * 0.05)))
        .id()
}

fn get_position(app: &TestApp, body: Entity) -> Vec3 {
    app.world().get::<Transform>(body).unwrap().translation
}

fn set_velocity(app: &mut TestApp, body: Entity, velocity: Vec3) {
    let mut body = app.world_mut().get_mut::<CharacterBody>(body).unwrap();
    body.velocity = velocity.with_y(body.velocity.y);
}

/// Steers `body` to each of `points`. The error has its position and the point that it could not reach.
fn follow_points(
    app: &mut TestApp,
    body: Entity,
    points: impl IntoIterator<Item = Vec3>,
) -> Result<(), [Vec3; 2]> {
    let result = points.into_iter().try_for_each(|target| {
        let (mut min_distance, mut stalled_frame_count) = (f32::INFINITY, 0);
        loop {
            let offset = target - get_position(app, body);
            let distance = offset.xz().length();
            if distance < ARRIVAL_DISTANCE && offset.y.abs() < ARRIVAL_HEIGHT {
                return Ok(());
            } else if distance < min_distance - MIN_PROGRESS {
                (min_distance, stalled_frame_count) = (distance, 0);
            } else if stalled_frame_count == MAX_STALLED_FRAME_COUNT {
                return Err([target - offset, target]);
            }
            stalled_frame_count += 1;
            set_velocity(app, body, (offset.with_y(0.0) / TIME_STEP.as_secs_f32()).clamp_length_max(SPEED));
            app.update();
        }
    });
    set_velocity(app, body, Vec3::ZERO);
    result
}

/// The verified routes, in the space of the cave.
fn list_routes(region: &StreamRegion) -> Vec<(Destination, Vec<Vec3>)> {
    let to_cave_space = |&point| to_bevy_vector(region.offset.as_vec3() + point);
    region
        .routes()
        .unwrap()
        .iter()
        .map(|route| (route.to, route.points.iter().map(to_cave_space).collect()))
        .collect()
}

/// The nearest two of `points` that are about level, with at least 1 m of rock between them at chest height.
fn find_wall(region: &StreamRegion, points: &[Vec3]) -> [Vec3; 2] {
    let pairs = points.iter().flat_map(|&start| points.iter().map(move |&end| [start, end]));
    let walls = pairs.filter(|&[start, end]| {
        let sample_count = (start.distance(end) * 10.0) as usize;
        let samples =
            (0..sample_count).map(|index| start.lerp(end, index as f32 / sample_count as f32) + Vec3::Y);
        (end.y - start.y).abs() < 0.25 * start.distance(end)
            && sample_count < 100
            && samples.filter(|point| region.snapshot.is_rock(point.to_array().into())).count() >= 10
    });
    walls.min_by(|a, b| a[0].distance(a[1]).total_cmp(&b[0].distance(b[1]))).expect("no two routes are near")
}

#[test]
fn body_walks_the_routes_then_digs_through_a_wall_and_walks_through_the_hole() {
    let mut app = TestApp::new_headless(Some(Backend::Cpu));
    let cave = app.spawn_cave(parse_recipe(GAME_RECIPE), ());
    app.wait_until_idle();
    let region = app.get_region(cave, IVec3::ZERO);
    let routes = list_routes(&region);
    assert!(routes.iter().any(|(_, points)| points.len() > 80), "no route is 20 m long");
    let spawn_point = app.events().ready[0].spawn_point.unwrap();
    let body = spawn_body(&mut app, spawn_point.translation);
    for (destination, points) in &routes {
        let round_trip = points.iter().chain(points.iter().rev()).copied();
        assert_eq!(follow_points(&mut app, body, round_trip), Ok(()), "{destination:?}");
    }

    let points: Vec<_> = routes.iter().flat_map(|(_, points)| points).step_by(2).copied().collect();
    let [start, end] = find_wall(&region, &points);
    let (_, route) = routes.iter().find(|(_, points)| points.contains(&start)).unwrap();
    let approach = route.iter().copied().take_while(|&point| point != start).chain([start]);
    assert_eq!(follow_points(&mut app, body, approach), Ok(()));
    assert!(follow_points(&mut app, body, [end]).is_err(), "the wall from {start} to {end} does not block");
    assert_eq!(follow_points(&mut app, body, [start]), Ok(()));
    let radius = 1.3;
    app.apply_edit(EditCave::dig_capsule(cave, start + Vec3::Y * radius, end + Vec3::Y * radius, radius));
    assert_eq!(follow_points(&mut app, body, [end, start]), Ok(()));
    assert_eq!(take_logged_errors(), [""; 0]);
}

#[test]
fn body_crosses_a_seam_and_the_regions_stream_around_it() {
    let mut app = TestApp::new_headless(Some(Backend::Cpu));
    let recipe = parse_recipe("preset = 'game'\nboundary = 'endless'\nsize = [36, 16, 36]\nvoxel_size = 0.5");
    let cave = app.spawn_cave(recipe, ());
    app.world_mut().get_mut::<CaveSettings>(cave).unwrap().reach = 2.0;
    app.wait_until_idle();
    let first_region = app.get_region(cave, IVec3::ZERO);
    let first_entity = app.events().ready_regions[0].region;
    let side_routes = list_routes(&first_region).into_iter().filter_map(|(destination, points)| {
        let Destination::Portal(index) = destination else { return None };
        let outward = to_bevy_vector(first_region.cave.plan().portals[index].outward);
        (outward.y == 0.0).then_some((outward.as_ivec3(), points))
    });
    let (next_coordinate, route) = side_routes.min_by_key(|(_, points)| points.len()).unwrap();
    let body = spawn_body(&mut app, route[0]);
    assert_eq!(follow_points(&mut app, body, route), Ok(()));

    app.world_mut().entity_mut(cave).insert(CaveFocus(body));
    app.wait_until_idle();
    let position = get_position(&app, body);
    let routes = list_routes(&app.get_region(cave, next_coordinate)).into_iter().map(|(_, points)| points);
    let mut directed_routes = routes.flat_map(|points| [points.iter().rev().copied().collect(), points]);
    let route = directed_routes.find(|points| points[0].distance(position) < 2.5).unwrap();
    let seam_distance = |point: &Vec3| (*point - position).dot(next_coordinate.as_vec3());
    let point_count = route.iter().position(|point| seam_distance(point) > 10.0).unwrap_or(route.len());
    assert_eq!(follow_points(&mut app, body, route[..point_count].to_vec()), Ok(()));
    app.wait_until_idle();

    let position = get_position(&app, body).as_dvec3().to_array().into();
    assert_eq!(app.get_stream(cave).recipe().locate(position).0.to_array(), next_coordinate.to_array());
    assert!(app.world().get::<CharacterBody>(body).unwrap().is_grounded);
    assert!(app.world().get_entity(first_entity).is_err(), "the first region is still loaded");
    assert_eq!(app.count_entities::<With<CaveRegion>>(), app.get_stream(cave).regions().count());
    assert_eq!(app.events().ready.len(), 1);

    // A dig in world space reaches the region that the body is in.
    let ray = Ray3d::new(get_position(&app, body) + Vec3::Y, Dir3::NEG_Y);
    let floor = app.cast_ray(ray).unwrap();
    app.apply_edit(EditCave::dig(cave, floor.position, 1.0));
    assert!(app.cast_physics_ray(ray).unwrap() > floor.distance + 0.7);
    assert_eq!(take_logged_errors(), [""; 0]);
}
