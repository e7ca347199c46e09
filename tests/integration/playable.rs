//! Playability as a game observes it: an independent character controller follows the routes of the level file on the
//! collider of the GLB file.

mod backends;
mod controller;
mod moves;
mod navmesh;
mod rapier;

use std::collections::HashSet;

use serde_json::Value;
use speleo::{
    Backend, Cave, Error, Generator, Preset, Recipe,
    formats::Format,
    glam::{IVec3, Vec3},
    play::{Destination, Fault},
    recipe::{Edit, Export},
};

use controller::CharacterController;

const LEVEL_FORMATS: [Format; 5] = [Format::Glb, Format::Obj, Format::Ply, Format::Stl, Format::Json];
/// Added to the `game` preset, so that a cave generates and exports quickly.
const SMALL_CAVE: &str = "size=[32,13,25] export.texture=false export.colors=false";
/// A wall of rock across a [`SMALL_CAVE`], between its entrance and its chamber.
const BLOCKING_WALL: &str = "edits=[{shape='box',add=true,position=[7,0,0],size=[1,14,26]}]";

/// Generates the `game` preset with `settings`, which are `key=value` pairs separated by whitespace.
fn generate_cave(generator: &mut Generator, settings: &str) -> Cave {
    let mut recipe = Recipe::preset(Preset::Game);
    for (key, value) in settings.split_whitespace().filter_map(|setting| setting.split_once('=')) {
        recipe.set(key, value).unwrap();
    }
    generator.generate(&recipe).unwrap()
}

fn export_bytes(cave: &Cave, format: Format) -> speleo::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    cave.write(format, &mut bytes).map(|()| bytes)
}

fn parse_vec3(value: &Value) -> Vec3 {
    serde_json::from_value(value.clone()).unwrap()
}

fn get_array(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn parse_triangles(glb: &[u8], node_name: &str) -> Vec<[Vec3; 3]> {
    let gltf = gltf::Gltf::from_slice(glb).unwrap();
    let mut triangles = Vec::new();
    for node in gltf.nodes().filter(|node| node.name() == Some(node_name)) {
        for primitive in node.mesh().unwrap().primitives() {
            let reader = primitive.reader(|_| gltf.blob.as_deref());
            let positions: Vec<Vec3> = reader.read_positions().unwrap().map(Vec3::from).collect();
            let corners: Vec<Vec3> =
                reader.read_indices().unwrap().into_u32().map(|index| positions[index as usize]).collect();
            triangles.extend(corners.as_chunks::<3>().0);
        }
    }
    triangles
}

fn parse_level(cave: &Cave) -> Value {
    serde_json::from_slice(&export_bytes(cave, Format::Json).unwrap()).unwrap()
}

/// Asserts that a controller follows every route of a cave in both directions. Returns it, and the routes.
fn assert_routes_are_walkable(
    generator: &mut Generator,
    settings: &str,
) -> (CharacterController, Vec<Vec<Vec3>>) {
    let cave = generate_cave(generator, &format!("export.texture=false export.colors=false {settings}"));
    let [glb, level] = [Format::Glb, Format::Json]
        .map(|format| export_bytes(&cave, format).unwrap_or_else(|error| panic!("{settings}: {error}")));
    let level: Value = serde_json::from_slice(&level).unwrap();
    let climbs =
        get_array(&level["climbs"]).iter().map(|climb| ["foot", "head"].map(|key| parse_vec3(&climb[key])));
    let controller = CharacterController::new(
        &parse_triangles(&glb, "collider-colonly"),
        &level["walker"],
        climbs.collect(),
    );
    let routes: Vec<Vec<Vec3>> = get_array(&level["routes"])
        .iter()
        .map(|route| get_array(route).iter().map(parse_vec3).collect())
        .collect();

    // Each destination's station, and the maximum horizontal distance from it to the route's end. Regression ranges.
    let plan = cave.plan();
    let chambers = plan.chambers.iter().map(|chamber| (chamber.station, chamber.radius + 3.0));
    let exits = plan.portals[1..].iter().map(|portal| (portal.station, 8.0));
    let destinations: Vec<(usize, f32)> = chambers.chain(exits).collect();
    assert_eq!(routes.len(), destinations.len(), "{settings}");
    for (route, (station, max_distance)) in routes.iter().zip(destinations) {
        assert_eq!(route[0], parse_vec3(&level["entrance"]), "{settings}");
        let end_offset = route[route.len() - 1] - plan.stations[station].position;
        assert!(end_offset.with_y(0.0).length() < max_distance, "{settings}");
        // The spacing in docs/playable.md.
        assert!(route.windows(2).all(|pair| pair[0].distance(pair[1]) <= 0.25), "{settings}");
        let reversed_route: Vec<Vec3> = route.iter().rev().copied().collect();
        assert_eq!(controller.follow_route(route), Ok(()), "{settings}");
        assert_eq!(controller.follow_route(&reversed_route), Ok(()), "{settings}");
    }
    (controller, routes)
}

#[test]
fn capsule_follows_every_route_in_both_directions() {
    let mut generator = Generator::new(Backend::Gpu).unwrap();
    for style in ["caverns", "tunnels", "labyrinth", "mixed"] {
        assert_routes_are_walkable(&mut generator, &format!("style={style} size=[44,22,34] seed=11"));
    }
    assert_routes_are_walkable(
        &mut generator,
        "size=[40,20,30] boundary=open walker.radius=0.5 walker.height=2.2 walker.slope=35",
    );

    // Negative controls: a lower slope limit, a taller capsule, a route through a wall, and a missing climb.
    let (controller, routes) = assert_routes_are_walkable(&mut generator, "style=vertical size=[44,26,34]");
    let route = routes.last().unwrap();
    assert!(controller.climbs.is_empty());
    assert!(CharacterController { slope: 15.0, ..controller.clone() }.follow_route(route).is_err());
    assert!(CharacterController { height: 4.0, ..controller.clone() }.follow_route(route).is_err());
    assert!(controller.follow_route(&[route[0], route[route.len() - 1]]).is_err());

    let (controller, routes) =
        assert_routes_are_walkable(&mut generator, "style=vertical size=[44,26,34] walker.climb=true");
    assert!(
        CharacterController { climbs: Vec::new(), ..controller }
            .follow_route(routes.last().unwrap())
            .is_err()
    );
}

#[test]
#[ignore = "slow: generates 50 full-size caves"]
fn capsule_follows_the_routes_of_fifty_full_size_caves() {
    let mut generator = Generator::new(Backend::Gpu).unwrap();
    for style in ["caverns", "tunnels", "vertical", "labyrinth", "mixed"] {
        for seed in 1000..1010 {
            assert_routes_are_walkable(&mut generator, &format!("style={style} seed={seed}"));
        }
    }
}

#[test]
fn level_links_connect_all_chambers_and_anchors_are_mesh_vertices() {
    let cave = generate_cave(&mut Generator::new(Backend::Gpu).unwrap(), "style=caverns size=[52,20,40]");
    let level = parse_level(&cave);
    let links: Vec<[usize; 2]> = get_array(&level["links"])
        .iter()
        .map(|link| serde_json::from_value(link["chambers"].clone()).unwrap())
        .collect();
    let mut connected_chambers = HashSet::from([0]);
    // No path has more edges than there are links.
    for _ in 0..links.len() {
        for link in &links {
            if link.iter().any(|chamber| connected_chambers.contains(chamber)) {
                connected_chambers.extend(link);
            }
        }
    }
    let chamber_count = cave.plan().chambers.len();
    assert!(chamber_count > 1 && (0..chamber_count).all(|chamber| connected_chambers.contains(&chamber)));

    let vertices = &cave.mesh().unwrap().vertices;
    // The angles that `Mount` documents, with a margin.
    for (mount, normal_y_range) in [("floor", 0.9..1.01), ("wall", -0.35..0.35), ("ceiling", -1.01..-0.85)] {
        let anchors: Vec<&Value> =
            get_array(&level["anchors"]).iter().filter(|anchor| anchor["mount"] == mount).collect();
        // Regression range.
        assert!(anchors.len() > 30, "{mount}");
        for anchor in anchors {
            assert!(normal_y_range.contains(&parse_vec3(&anchor["normal"]).y));
            assert!(anchor["distance"].as_f64().unwrap() >= 0.0);
            let position = parse_vec3(&anchor["position"]);
            assert!(vertices.iter().any(|vertex| Vec3::from(vertex.position) == position));
        }
    }
}

#[test]
fn unplayable_cave_reports_the_fault_position() {
    let mut generator = Generator::new(Backend::Gpu).unwrap();
    let unverified = generate_cave(&mut generator, "style=vertical size=[36,26,28] playable=false");
    let Err(Error::Unplayable(faults)) = unverified.verify() else { panic!("expected a fault at a shaft") };
    assert!(unverified.verify().unwrap_err().to_string().contains(&format!("{:.1}", faults[0].position())));
    assert!(export_bytes(&unverified, Format::Stl).is_ok());
    // A ramp for this `walker.radius` and `walker.slope` cannot turn within `size`.
    let narrow = generate_cave(
        &mut generator,
        "style=vertical size=[12,40,12] walker.slope=25 walker.radius=0.8 walker.height=3",
    );
    for format in LEVEL_FORMATS {
        assert!(matches!(export_bytes(&narrow, format), Err(Error::Unplayable(_))), "{format:?}");
    }
    assert!(export_bytes(&narrow, Format::Toml).is_ok());
}

/// The name and the translation of each marker.
fn parse_markers(glb: &[u8]) -> Vec<(String, Vec3)> {
    let gltf = gltf::Gltf::from_slice(glb).unwrap();
    let parent = gltf.nodes().find(|node| node.name() == Some("markers"));
    let nodes = parent.iter().flat_map(gltf::Node::children);
    nodes.map(|node| (node.name().unwrap().to_owned(), node.transform().decomposed().0.into())).collect()
}

/// Asserts that `cave` is exported only with `export.allow_faults`, and returns its faults.
fn assert_export_requires_allow_faults(cave: &mut Cave) -> Vec<Fault> {
    let Err(Error::Unplayable(faults)) = cave.verify() else { panic!("expected faults") };
    for format in LEVEL_FORMATS {
        let error = export_bytes(cave, format).expect_err("expected the export to fail");
        let message = error.to_string();
        assert!(
            matches!(&error, Error::Unplayable(reported) if *reported == faults),
            "{format:?}: {message}"
        );
        let position = format!("{:.1}", faults[0].position());
        assert!(message.contains(&position) && message.contains("`export.allow_faults = true`"), "{message}");
    }
    let directory = tempfile::tempdir().unwrap();
    assert!(cave.save(directory.path().join("cave.glb")).is_err());
    assert_eq!(std::fs::read_dir(directory.path()).unwrap().count(), 0);
    cave.save(directory.path().join("cave.toml")).unwrap();

    let mut export: Export = cave.recipe().export;
    export.allow_faults = true;
    export.collider = false;
    cave.set_export(export).unwrap();
    for format in LEVEL_FORMATS {
        assert!(!export_bytes(cave, format).unwrap().is_empty());
    }
    let level = parse_level(cave);
    let expected_faults: Vec<String> = faults.iter().map(Fault::to_string).collect();
    assert_eq!((&level["playable"], &level["faults"]), (&false.into(), &expected_faults.into()));
    assert!(cave.verify().is_err());
    faults
}

/// Generates the recipe of `cave`, which must be playable, with a sphere of rock over its spawn point.
fn bury_spawn_point(generator: &mut Generator, cave: &Cave) -> Cave {
    cave.verify().unwrap();
    let mut recipe = cave.recipe().clone();
    recipe.edits.push(Edit::sphere(cave.spawn_point().unwrap().unwrap(), 4.0).added());
    generator.generate(&recipe).unwrap()
}

#[test]
fn exports_verify_the_cave_with_its_edits() {
    let mut generator = Generator::new(Backend::Gpu).unwrap();
    let mut blocked = generate_cave(&mut generator, &format!("{SMALL_CAVE} {BLOCKING_WALL}"));
    let faults = assert_export_requires_allow_faults(&mut blocked);
    assert!(matches!(faults[0], Fault::Unreached(Destination::Chamber(0), _)), "{faults:?}");

    // An edit that blocks nothing needs no `export.allow_faults`.
    let edited =
        generate_cave(&mut generator, &format!("{SMALL_CAVE} edits=[{{position=[-14,5,10],radius=0.5}}]"));
    assert_eq!(parse_level(&edited)["playable"], true);

    let mut buried = bury_spawn_point(&mut generator, &edited);
    let faults = assert_export_requires_allow_faults(&mut buried);
    assert!(matches!(faults[..], [Fault::NoEntrance(_)]), "{faults:?}");
    assert!(buried.spawn_point().unwrap().is_none() && parse_level(&buried)["entrance"].is_null());
    assert!(
        parse_markers(&export_bytes(&buried, Format::Glb).unwrap())
            .iter()
            .all(|(name, _)| name != "entrance")
    );
}

#[test]
fn exports_verify_caves_from_tile_maps_and_surveys() {
    let mut generator = Generator::new(Backend::Gpu).unwrap();
    for layout in ["map=tests/maps/den.toml", "survey=tests/surveys/pot-v8.3d"] {
        let cave = generate_cave(&mut generator, &format!("{SMALL_CAVE} voxel_size=0.5 {layout}"));
        let faults = assert_export_requires_allow_faults(&mut bury_spawn_point(&mut generator, &cave));
        assert!(matches!(faults[..], [Fault::NoEntrance(_)]), "{layout}: {faults:?}");
    }
}

#[test]
fn capsule_walks_through_all_six_seams_of_an_endless_region_100_km_out() {
    let mut generator = Generator::new(Backend::Gpu).unwrap();
    let mut generate_region = |region: IVec3| {
        let [i, j, k] = region.to_array();
        let cave =
            generate_cave(&mut generator, &format!("{SMALL_CAVE} boundary=endless region=[{i},{j},{k}]"));
        cave.verify().unwrap();
        cave
    };
    let region = IVec3::new(3200, -7200, 3900);
    let cave = generate_region(region);
    let walker = &parse_level(&cave)["walker"];
    // Where the routes of `cave` meet the side with normal `outward`.
    let find_seam_end = |cave: &Cave, outward: Vec3| {
        let portal = cave.plan().portals.iter().position(|portal| portal.outward == outward).unwrap();
        let route = cave.walk().unwrap().routes.iter().find(|route| route.to == Destination::Portal(portal));
        route.map_or(cave.spawn_point().unwrap().unwrap(), |route| route.points[route.points.len() - 1])
    };
    for outward in IVec3::AXES.into_iter().flat_map(|axis| [axis, -axis]) {
        let neighbour = generate_region(region + outward);
        let offset = outward.as_vec3() * cave.recipe().region_size();
        let triangles: Vec<[Vec3; 3]> = [(&cave, Vec3::ZERO), (&neighbour, offset)]
            .into_iter()
            .flat_map(|(cave, offset)| {
                let mesh = cave.collider().unwrap();
                mesh.triangles.iter().map(move |triangle| {
                    triangle.map(|vertex| Vec3::from(mesh.vertices[vertex as usize].position) + offset)
                })
            })
            .collect();
        let start = find_seam_end(&cave, outward.as_vec3());
        let end = find_seam_end(&neighbour, -outward.as_vec3()) + offset;
        let route: Vec<Vec3> = (0..=20).map(|step| start.lerp(end, step as f32 / 20.0)).collect();
        let controller = CharacterController::new(&triangles, walker, Vec::new());
        assert_eq!(controller.follow_route(&route), Ok(()), "{outward}");
        assert_eq!(controller.follow_route(&Vec::from_iter(route.into_iter().rev())), Ok(()), "{outward}");
    }
}

#[cfg(feature = "cli")]
#[test]
fn the_check_command_verifies_the_final_cave_and_ignores_allow_faults() {
    let output = std::process::Command::new(env!("CARGO_BIN_EXE_speleo"))
        .args(
            "check cave --preset game --set size=[32,13,25] --set export.allow_faults=true --set".split(' '),
        )
        .arg(BLOCKING_WALL)
        .output()
        .unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_eq!(output.status.code(), Some(1), "{text}");
    assert!(text.contains("no route to chamber 0 at [") && !text.contains("allow_faults"), "{text}");
}

#[test]
fn the_spawn_point_is_shared_and_the_walker_fits_at_every_marker() {
    let mut generator = Generator::new(Backend::Gpu).unwrap();
    for settings in [
        "seed=1 packs.density=3 packs.spacing=4",
        "seed=2 voxel_size=0.5 boundary=open walker.radius=0.5 walker.height=2.2",
        "seed=3 voxel_size=0.5 playable=false style=tunnels",
        "seed=4 playable=false export.collider=false",
        "seed=5 voxel_size=0.5 playable=false export.collider=false style=labyrinth walker.height=2.6",
        "seed=3 voxel_size=0.5 playable=false export.collider=false export.triangles=1500",
        "seed=6 playable=false boundary=endless",
    ] {
        let cave = generate_cave(&mut generator, &format!("{SMALL_CAVE} {settings}"));
        let glb = export_bytes(&cave, Format::Glb).unwrap();
        let level = parse_level(&cave);
        let plan = cave.plan();
        let markers = parse_markers(&glb);
        let spawn_point = cave.spawn_point().unwrap().unwrap();
        let is_simplified = cave.recipe().export.triangles > 0;
        assert_eq!(markers[0].0, "entrance");
        assert!(is_simplified || markers[0].1 == spawn_point, "{settings}");
        let triangles = if cave.recipe().export.collider {
            assert_eq!(parse_vec3(&level["entrance"]), spawn_point, "{settings}");
            parse_triangles(&glb, "collider-colonly")
        } else {
            parse_triangles(&glb, "cave")
        };

        let mut pack_marker_count = 0;
        for (index, pack) in level["packs"].as_array().into_iter().flatten().enumerate() {
            assert!(
                markers.contains(&(format!("pack_{index}"), parse_vec3(&pack["position"]))),
                "{settings}"
            );
            for (member_index, member) in get_array(&pack["members"]).iter().enumerate() {
                assert!(
                    markers.contains(&(
                        format!("monster_{index}_{member_index}"),
                        parse_vec3(&member["position"])
                    ))
                );
            }
            pack_marker_count += 1 + get_array(&pack["members"]).len();
        }
        assert!(pack_marker_count > 0 || !settings.contains("packs."), "{settings}");
        assert_eq!(markers.len(), plan.portals.len() + plan.chambers.len() + pack_marker_count, "{settings}");

        let controller = CharacterController::new(&triangles, &level["walker"], Vec::new());
        let field = generator.field().unwrap();
        for (name, foot) in markers {
            assert!(
                controller.is_collision_free(foot + Vec3::Y * 1e-3),
                "{settings}: {name} intersects the rock at {foot}"
            );
            let centre = foot + Vec3::Y * controller.height / 2.0;
            assert!(field.distance(centre.into()) < 0.0, "{settings}: {name} is inside the rock at {foot}");
            let landing = controller.snap_to_ground(foot + Vec3::Y * 1e-3);
            // Regression range.
            assert!(
                landing.is_ok_and(|landing| foot.y - landing.foot.y < 0.1),
                "{settings}: {name} is in mid-air at {foot}"
            );
        }
    }
}
