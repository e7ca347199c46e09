//! Rapier's character controller follows the routes and navmesh paths on the exported collider.

use std::process::Command;

use proptest::{
    prelude::RngExt,
    test_runner::{RngAlgorithm, TestRng},
};
use serde_json::{Value, json};
use speleo::{Backend, Cave, Generator, formats::Format, glam::Vec3};

use super::{SMALL_CAVE, export_bytes, generate_cave, parse_level, parse_triangles};

/// `tests/run` installs its dependency.
const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/engines/rapier.js");

/// Returns the legs on which the controller stalled, when it walks each of `paths` there and back.
fn find_failed_legs(cave: &Cave, paths: &[Vec<Vec3>]) -> Vec<Value> {
    let triangles = parse_triangles(&export_bytes(cave, Format::Glb).unwrap(), "collider-colonly");
    let indices: Vec<[usize; 3]> =
        (0..triangles.len()).map(|index| [0, 1, 2].map(|corner| 3 * index + corner)).collect();
    let scene = json!({
        "walker": parse_level(cave)["walker"],
        "vertices": triangles.as_flattened(),
        "triangles": indices,
        "paths": paths,
    });
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, scene.to_string()).unwrap();
    let output = Command::new("node").arg(SCRIPT).arg(file.path()).output().expect("Node.js 26 on `PATH`");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let result: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(result["leg_count"], 2 * paths.len());
    result["failures"].as_array().unwrap().clone()
}

/// Paths between the centres of random polygons.
fn sample_navmesh_paths(cave: &Cave, path_count: usize) -> Vec<Vec<Vec3>> {
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32]);
    let navmesh = &parse_level(cave)["navmesh"];
    let vertices: Vec<Vec3> = serde_json::from_value(navmesh["vertices"].clone()).unwrap();
    let polygons: Vec<Vec<usize>> = serde_json::from_value(navmesh["polygons"].clone()).unwrap();
    let mut sample_position = || {
        let polygon = &polygons[random.random_range(0..polygons.len())];
        polygon.iter().map(|&vertex| vertices[vertex]).sum::<Vec3>() / polygon.len() as f32
    };
    (0..path_count)
        .map(|_| cave.find_path(sample_position(), sample_position()).unwrap().unwrap().points)
        .collect()
}

#[test]
fn controller_walks_routes_and_200_navmesh_paths_in_both_directions() {
    let mut generator = Generator::new(Backend::Gpu).unwrap();
    for settings in ["seed=9120344 style=caverns".to_owned(), format!("{SMALL_CAVE} seed=12 style=vertical")]
    {
        let cave =
            generate_cave(&mut generator, &format!("export.texture=false export.colors=false {settings}"));
        let routes = cave.walk().unwrap().routes.iter().map(|route| route.points.clone());
        let paths: Vec<Vec<Vec3>> = routes.chain(sample_navmesh_paths(&cave, 100)).collect();
        assert!(paths.len() > 100, "{settings}");
        assert_eq!(find_failed_legs(&cave, &paths), [] as [Value; 0], "{settings}");

        let start = paths[0][0];
        let through_rock = vec![start, start + Vec3::X * 200.0];
        assert_eq!(find_failed_legs(&cave, &[through_rock]).len(), 2, "{settings}");
    }
}
