//! The navmesh and the moves, in the library, the level file and the GLB file.

use serde_json::{Value, json};
use speleo::{Backend, Generator, formats::Format, glam::Vec3, play::Move};

use super::{
    CharacterController, SMALL_CAVE, export_bytes, generate_cave, get_array, parse_level, parse_triangles,
};

/// Converts through text, as a file does. `serde_json::to_value` would widen each `f32` exactly.
fn to_json(value: &impl serde::Serialize) -> Value {
    serde_json::from_str(&serde_json::to_string(value).unwrap()).unwrap()
}

#[test]
fn exported_navmesh_matches_the_library_and_a_capsule_follows_its_paths() {
    let settings = format!("{SMALL_CAVE} style=caverns export.navmesh=true");
    let cave = generate_cave(&mut Generator::new(Backend::Gpu).unwrap(), &settings);
    let (navmesh, level) = (cave.navmesh().unwrap(), parse_level(&cave));
    assert_eq!(level["navmesh"]["vertices"], to_json(&navmesh.vertices));
    assert_eq!(level["navmesh"]["polygons"], to_json(&navmesh.polygons));
    assert_eq!(level["navmesh"]["links"], json!([]));
    assert_eq!(get_array(&level["navmesh"]["moves"]).len(), navmesh.polygons.len());
    assert_eq!(
        navmesh.chunks.iter().map(|chunk| chunk.polygons.len()).sum::<usize>(),
        navmesh.polygons.len()
    );

    let glb = export_bytes(&cave, Format::Glb).unwrap();
    let get_position = |vertex: u32| navmesh.vertices[vertex as usize];
    let triangles: Vec<[Vec3; 3]> =
        navmesh.triangulate().iter().map(|triangle| triangle.map(get_position)).collect();
    assert!(parse_triangles(&glb, "navigation-navmesh") == triangles);

    let walk = cave.walk().unwrap();
    let spawn_point = cave.spawn_point().unwrap().unwrap();
    for (route, exported_moves) in walk.routes.iter().zip(get_array(&level["route_moves"])) {
        let moves = cave.find_moves(route).unwrap();
        assert!(
            moves.len() + 1 == route.points.len() && moves.iter().all(|&movement| movement <= Move::Wade)
        );
        assert_eq!(*exported_moves, to_json(&moves));
        // A route keeps further from the walls than a path, so it is seldom shorter.
        let path = cave.find_path(spawn_point, route.points[moves.len()]).unwrap().unwrap();
        assert!(path.length < 1.1 * route.length + 0.5, "{} {}", path.length, route.length);
    }
    assert!(get_array(&level["links"]).iter().all(|link| !get_array(&link["moves"]).is_empty()));

    let controller =
        CharacterController::new(&parse_triangles(&glb, "collider-colonly"), &level["walker"], Vec::new());
    let centroids: Vec<Vec3> = triangles.iter().map(|&[a, b, c]| (a + b + c) / 3.0).collect();
    for (&from, &to) in centroids.iter().zip(centroids.iter().rev()).step_by(centroids.len() / 12) {
        assert_eq!(controller.follow_route(&cave.find_path(from, to).unwrap().unwrap().points), Ok(()));
    }
    assert_eq!(cave.find_path(spawn_point, Vec3::splat(100.0)).unwrap(), None);
}
