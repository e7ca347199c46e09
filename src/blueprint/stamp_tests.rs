//! Stamps in generated caves: against analytic geometry, as playable rooms, and as files that a recipe names.

use std::{path::Path, sync::Arc};

use glam::Vec3;

use crate::{
    Backend, Blueprint, Generator, Preset, Recipe,
    mesh::solid::tests::{compute_box_distance, create_box, create_sphere, format_obj},
    plan::PinKind,
    play::Destination,
    recipe::{InputFiles, Stamp, StampFill, make_paths_relative, strip_directories},
};

const MESH_DIRECTORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/meshes");

/// `cube.obj` spans ±1, and `sphere.obj` has a radius of 1. `open.obj` lacks a face.
fn create_files() -> InputFiles {
    let mut files = InputFiles::default();
    let cube = create_box(Vec3::NEG_ONE, Vec3::ONE);
    files.insert("open.obj", format_obj(&cube[1..]).into());
    files.insert("cube.obj", format_obj(&cube).into());
    files.insert("sphere.obj", format_obj(&create_sphere(16)).into());
    files
}

fn create_stamp(file: &str, fill: StampFill, position: [f32; 3], scale: [f32; 3]) -> Stamp {
    Stamp { file: file.into(), fill, position, scale, ..Stamp::default() }
}

fn create_recipe(stamps: Vec<Stamp>) -> Recipe {
    Recipe { size: [24.0, 16.0, 24.0], playable: false, stamps, ..Recipe::preset(Preset::Game) }
}

/// A crypt that the only route from the entrance to the exit passes through.
fn create_level(seed: u32, is_eroded: bool) -> Recipe {
    let text = format!(
        r#"preset = "game"
        seed = {seed}
        size = [48, 18, 36]
        boundary = "open"
        layout.density = 0.5
        pins.entrances = [{{ name = "in", position = [-24, 0, 0] }}, {{ name = "out", position = [24, -3, 13], spring = true }}]
        pins.passages = [{{ from = "in", to = "West", width = 3, height = 3 }}, {{ from = "south", to = "out" }}]
        [[stamps]]
        name = "crypt"
        file = '{MESH_DIRECTORY}/crypt.obj'
        erode = {is_eroded}
        position = [0, -3, 0]
        rotation = [0, 20, 0]
        doorways = [{{ name = "west", position = [-7, 0, 0] }}, {{ name = "south", position = [0, 0, 6] }}]"#
    );
    Recipe::from_toml(&text).unwrap()
}

#[test]
fn exact_stamps_match_analytic_geometry_in_the_field_and_the_mesh() {
    /// The sagitta of the sphere's widest quad, in metres.
    const TESSELLATION_ERROR: f32 = 0.01;
    /// Regression range: vertices stay 2% of a voxel from the samples, and interpolate a curved field.
    const MESH_TOLERANCE: f32 = 0.03;

    let half_size = Vec3::new(8.0, 4.0, 6.0);
    let room = Stamp {
        rotation: [10.0, 30.0, -5.0],
        ..create_stamp("cube.obj", StampFill::Air, [1.0, 0.0, 0.0], half_size.into())
    };
    let to_local = Stamp { scale: [1.0; 3], ..room.clone() }.compute_transform().inverse();
    // It floats in the room.
    let ball = create_stamp("sphere.obj", StampFill::Rock, [2.0, 0.5, 1.0], [2.0; 3]);
    let get_room_distance =
        |point: Vec3| compute_box_distance(to_local.transform_point3(point), -half_size, half_size);
    let get_ball_depth = |point: Vec3| 2.0 - point.distance(Vec3::new(2.0, 0.5, 1.0));

    let mut generator = Generator::new(Backend::Gpu).unwrap();
    let blueprint = Blueprint::with_input_files(&create_recipe(vec![room, ball]), &create_files()).unwrap();
    let (cave, field) = (generator.build(blueprint).unwrap(), generator.field().unwrap());
    let truncation = field.bricks.truncation;
    let mut wall_sample_count = 0;
    for cell in crate::math::iterate_lattice(field.bricks.grid.min_cell + 1, field.bricks.grid.max_cell - 1) {
        let (point, actual) = (field.bricks.grid.cell_to_position(cell), field.sample(cell));
        let expected = get_room_distance(point).max(get_ball_depth(point)).clamp(-truncation, truncation);
        // The cave's own passages may open the room's walls further, and nothing may close them.
        assert!(actual <= expected + TESSELLATION_ERROR, "{actual} m and not {expected} m at {point}");
        if get_ball_depth(point) > get_room_distance(point).max(-truncation) {
            assert!(actual >= expected - TESSELLATION_ERROR, "{actual} m and not {expected} m at {point}");
        }
        wall_sample_count +=
            usize::from(get_room_distance(point).abs() < 0.125 && (actual - expected).abs() < 1e-3);
    }
    // The box has 832 m² of wall, which is 13,312 samples in a layer one voxel thick.
    assert!(wall_sample_count > 13_312 / 2, "{wall_sample_count}");

    let mesh = cave.mesh().unwrap();
    let positions = mesh.vertices.iter().map(|vertex| Vec3::from(vertex.position));
    let inner: Vec<Vec3> = positions.filter(|&point| get_room_distance(point) < -0.25).collect();
    assert!(
        inner.len() > 500 && inner.iter().all(|&point| get_ball_depth(point).abs() < MESH_TOLERANCE),
        "{}",
        inner.len()
    );
    let mut decor = cave.decor().unwrap().vertices.iter();
    assert!(decor.all(|vertex| get_room_distance(vertex.position.into()) > -0.25));
}

#[test]
fn an_eroded_stamp_contains_its_mesh_and_erosion_is_bounded() {
    let stamp = Stamp { erode: true, ..create_stamp("sphere.obj", StampFill::Air, [0.0; 3], [4.0; 3]) };
    let mut generator = Generator::new(Backend::Gpu).unwrap();
    let mut recipe = create_recipe(vec![stamp]);
    for key in ["breakdown", "dripstones", "sediment", "flowstone", "rimstone"] {
        recipe.set(&format!("{key}.strength"), "0").unwrap();
    }
    generator.build(Blueprint::with_input_files(&recipe, &create_files()).unwrap()).unwrap();
    let field = generator.field().unwrap();
    let directions = create_sphere(6).concat();
    let mut depths: Vec<f32> = (directions.iter())
        .map(|direction| {
            (0..200)
                .map(|step| 0.05 * step as f32)
                .find(|&radius| field.distance((direction * radius).into()) >= 0.0)
                .map_or(f32::MAX, |radius| radius - 4.0)
        })
        .collect();
    depths.sort_by(f32::total_cmp);
    let [min, lower_quartile, median] = [0, depths.len() / 4, depths.len() / 2].map(|index| depths[index]);
    // Further rays pass into the cave's own passages.
    assert!(
        min > -0.05 && (0.1..crate::field::MAX_EROSION_DEPTH).contains(&lower_quartile),
        "{min}, {lower_quartile}"
    );
    assert!(median - min > 0.1, "{min}, {median}");
}

#[test]
fn a_level_is_playable_through_the_doorways_of_a_room() {
    let mut generator = Generator::new(Backend::Gpu).unwrap();
    for (seed, is_eroded) in [(1, false), (2, false), (4, true)] {
        let recipe = create_level(seed, is_eroded);
        let cave = generator.generate(&recipe).unwrap();
        cave.verify().unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        let plan = cave.plan();
        let name =
            plan.named_pins.iter().find(|pin| pin.name == "crypt" && pin.kind == PinKind::Chamber).unwrap();
        let chamber = plan.stations[name.stations[0]].chamber.unwrap();
        let route = cave
            .walk()
            .unwrap()
            .routes
            .iter()
            .find(|route| route.to == Destination::Chamber(chamber))
            .unwrap();
        let solid = &plan.stamps[0].solid;
        assert!(solid.contains(route.points.last().unwrap() + Vec3::Y), "seed {seed}");
        let sill = Vec3::from(recipe.find_named_position("west").unwrap()).with_y(-3.0);
        assert!(route.points.iter().any(|point| point.distance(sill) < 1.0), "seed {seed}");
        assert!(cave.report().opened_pins.iter().all(|pin| pin.passage < 2));
        if is_eroded {
            continue;
        }
        // Away from its doorways, every wall is where the mesh is.
        let (field, opened) = (generator.field().unwrap(), plan.stamps[0].opened_solid.as_ref().unwrap());
        for &[a, b, c] in &opened.surface.triangles {
            let (centroid, normal) = ((a + b + c) / 3.0, (b - a).cross(c - a).normalize_or_zero());
            if solid.contains(centroid - 0.3 * normal)
                && opened.surface.find_nearest(centroid + 0.3 * normal, 0.29).is_none()
            {
                assert!(
                    field.distance((centroid + 0.3 * normal).into()) > 0.0
                        && field.distance((centroid - 0.3 * normal).into()) < 0.0,
                    "{centroid}"
                );
            }
        }
    }
}

#[test]
fn generated_passages_avoid_a_room_and_an_unreferenced_doorway_is_joined() {
    for seed in 1..=20 {
        let mut recipe =
            Recipe { size: [64.0, 24.0, 50.0], pins: Default::default(), ..create_level(seed, false) };
        recipe.layout.density = 1.0;
        let plan = crate::Plan::new(&recipe).unwrap();
        let mut components = petgraph::unionfind::UnionFind::new(plan.stations.len());
        plan.legs.iter().for_each(|leg| _ = components.union(leg.from, leg.to));
        assert!((0..plan.stations.len()).all(|station| components.equiv(0, station)), "seed {seed}");
        let routed = plan.passages.iter().filter(|passage| passage.size_pin.is_none());
        for &station in routed.flat_map(|passage| &passage.stations) {
            let position = plan.stations[station].position;
            let solid = &plan.stamps[0].solid;
            assert!(
                !solid.contains(position) && solid.surface.find_nearest(position, 1.5).is_none(),
                "seed {seed}: {position}"
            );
        }
    }
}

#[test]
fn errors_name_the_key_or_the_file_and_the_cause() {
    for (key, value, parts) in [
        ("stamps[0].file", "missing.obj", ["missing.obj", "os error"]),
        ("stamps[0].position", "[0, -3, 14]", ["`stamps[0].doorways[0]`", "inside the box"]),
        ("stamps[0].scale", "[1000, 1, 1]", ["`stamps[0].scale`", "crypt.obj"]),
        ("stamps[0].doorways[0].position", "[-4, 0, 0]", ["`stamps[0].doorways[0].position`", "of a wall"]),
        (
            "stamps[0].doorways[0].position",
            "[-7, 2.5, 0]",
            ["`stamps[0].doorways[0].position`", "level with a floor"],
        ),
        ("stamps[0].doorways[0].name", "In", ["`stamps[0].doorways[0].name`", "`pins.entrances[0].name`"]),
        ("stamps[0].fill", "rock", ["`stamps[0].doorways`", "\"air\""]),
        ("pins.passages[0].points", "[[0, -2, 0]]", ["`pins.passages[0]` crosses `stamps[0]`", "`doorways`"]),
        ("pins.passages[0].to", "east", ["`pins.passages[0].to`", "\"south\""]),
    ] {
        let mut recipe = create_level(1, false);
        recipe.set(key, value).unwrap();
        let message = crate::Plan::new(&recipe).map(drop).unwrap_err().to_string();
        assert!(parts.iter().all(|part| message.contains(part)), "{key}: {message}");
    }
    for (file, x, parts) in [
        ("open.obj", 0.0, ["`stamps[0].file`", "open.obj", "is open"]),
        ("cube.obj", 40.0, ["`stamps[0].position`", "cube.obj", "overlaps the box"]),
    ] {
        let recipe = create_recipe(vec![create_stamp(file, StampFill::Air, [x, 0.0, 0.0], [1.0; 3])]);
        let message =
            Blueprint::with_input_files(&recipe, &create_files()).map(drop).unwrap_err().to_string();
        assert!(parts.iter().all(|part| message.contains(part)), "{message}");
    }
}

#[test]
fn a_stamps_path_is_listed_made_relative_and_stripped() {
    let mut recipe = create_level(1, false);
    recipe.stamps.insert(0, Stamp::default());
    let get_paths = |recipe: Recipe| Vec::from_iter(recipe.stamps.into_iter().map(|stamp| stamp.file));
    assert_eq!(recipe.list_input_files(), [("stamps[1].file".into(), recipe.stamps[1].file.clone())]);
    let directory = Path::new(MESH_DIRECTORY).parent().unwrap();
    assert_eq!(get_paths(make_paths_relative(&recipe, directory)), ["", "meshes/crypt.obj"].map(Path::new));
    assert_eq!(get_paths(strip_directories(&recipe)), ["", "crypt.obj"].map(Path::new));
    assert_eq!(Recipe::from_bytes(recipe.to_toml().as_bytes()).unwrap(), recipe);
}

#[test]
fn a_revision_reads_a_stamp_again_only_if_its_file_has_changed() {
    let recipe = create_recipe(vec![create_stamp("cube.obj", StampFill::Air, [0.0; 3], [1.0; 3])]);
    let first = Blueprint::with_input_files(&recipe, &create_files()).unwrap();
    let mut files = create_files();
    assert!(Arc::ptr_eq(&first.plan, &Blueprint::for_repair(&recipe, &files, Some(&first)).unwrap().plan));
    files.insert("cube.obj", format_obj(&create_box(Vec3::ZERO, Vec3::ONE)).into());
    let changed = Blueprint::for_repair(&recipe, &files, Some(&first)).unwrap();
    assert_eq!(changed.plan.stamps[0].solid.surface.bounds, [Vec3::ZERO, Vec3::ONE]);
}
