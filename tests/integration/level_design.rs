//! The tutorial's level: names, a flat floor, a lake and a zone.

use speleo::{
    Backend, Cave, Generator, Plan, Recipe,
    glam::{Vec3, Vec3Swizzles},
    plan::PinKind,
    play::Destination,
};

const LEVEL: &str = include_str!("../../docs/level.toml");
const HALL_FLOOR: Vec3 = Vec3::new(5.0, -5.3, 0.0);

fn create_recipe(settings: &[(&str, &str)]) -> Recipe {
    let mut recipe = Recipe::from_toml(LEVEL).unwrap();
    for (key, value) in settings {
        recipe.set(key, value).unwrap();
    }
    recipe
}

/// The fraction of the upward-facing rock within 7 m of the hall's centre, and on the far side from `lake`, that is within 0.15 m of
/// the floor's height.
fn measure_flat_fraction(cave: &Cave, lake: Vec3) -> f32 {
    let heights: Vec<f32> = (cave.mesh().unwrap().vertices.iter())
        .filter(|vertex| vertex.normal[1] > 0.0)
        .map(|vertex| Vec3::from(vertex.position) - HALL_FLOOR)
        .filter(|offset| {
            offset.xz().length() < 7.0
                && offset.y.abs() < 1.0
                && offset.xz().dot((lake - HALL_FLOOR).xz()) < 0.0
        })
        .map(|offset| offset.y)
        .collect();
    heights.iter().filter(|height| height.abs() < 0.15).count() as f32 / heights.len() as f32
}

#[test]
fn the_hall_has_its_lake_and_its_flat_floor() {
    let mut generator = Generator::new(Backend::Gpu).unwrap();
    for seed in ["71", "72", "73"] {
        let cave = generator.generate(&create_recipe(&[("seed", seed)])).unwrap();
        cave.verify().unwrap();
        let lake = cave.pools().unwrap().iter().max_by(|a, b| a.area.total_cmp(&b.area)).unwrap();
        assert!(lake.position.distance(HALL_FLOOR) < 14.0 && lake.area > 50.0, "seed {seed}: {lake:?}");
        assert!((lake.depth - 1.5).abs() < 0.1, "seed {seed}: {lake:?}");
        let flat_fraction = measure_flat_fraction(&cave, lake.position);
        assert!(flat_fraction > 0.95, "seed {seed}: {flat_fraction}");
    }
    let mut natural =
        create_recipe(&[("seed", "71"), ("pins.chambers[0].floor", "natural"), ("playable", "false")]);
    let cave = generator.generate(&natural).unwrap();
    assert!(cave.pools().unwrap().iter().any(|pool| (pool.depth - 1.5).abs() < 0.2 && pool.area > 50.0));
    natural.pins.chambers[0].water_depth = 0.0;
    assert!(measure_flat_fraction(&generator.generate(&natural).unwrap(), Vec3::ZERO) < 0.5);
}

#[test]
fn names_reach_the_markers_and_the_level_json_and_a_zone_has_only_its_chamber() {
    let zones = "[{ name = 'cave' }, { name = 'Lair', share = 0, packs = 1, factor = 3 }]";
    let recipe = create_recipe(&[("population.zones", zones)]);
    let cave = Generator::new(Backend::Gpu).unwrap().generate(&recipe).unwrap();

    let markers = cave.list_markers().unwrap();
    let find_marker = |name: &str| markers.iter().find(|marker| marker.properties["name"] == name).unwrap();
    let kinds = ["mouth", "spring", "boss hall", "treasure", "loop"].map(|name| find_marker(name).kind());
    assert_eq!(kinds, ["entrance", "exit", "chamber", "chamber", "passage"]);
    assert!(find_marker("boss hall").position.distance(HALL_FLOOR) < 1.0);
    assert!(cave.walk().unwrap().routes.iter().any(|route| route.to == Destination::Chamber(0)));

    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("level.json");
    cave.save(&path).unwrap();
    let level: serde_json::Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    assert_eq!(level["chambers"][0]["name"], "boss hall");
    assert_eq!(level["portals"][0]["name"], "mouth");
    let crawl = level["named_pins"].as_array().unwrap().iter().find(|pin| pin["name"] == "crawl").unwrap();
    assert_eq!(crawl["kind"], "passage");
    assert!(crawl["stations"].as_array().unwrap().len() > 10);

    let packs = &cave.population().unwrap().packs;
    let (lair_packs, other_packs): (Vec<_>, Vec<_>) = packs.iter().partition(|pack| pack.zone == "Lair");
    assert!(lair_packs.len() == 1 && lair_packs[0].position.distance(HALL_FLOOR) < 13.0, "{lair_packs:?}");
    assert!(
        !other_packs.is_empty() && other_packs.iter().all(|pack| pack.position.distance(HALL_FLOOR) > 6.0)
    );
}

#[test]
fn a_passage_follows_the_chamber_that_it_names() {
    let recipe = create_recipe(&[
        ("pins.chambers[0].position", "[9, -3, 4]"),
        ("pins.passages[4].to", "' Boss Hall'"),
    ]);
    let plan = Plan::new(&recipe).unwrap();
    let passage = plan.named_pins.iter().find(|pin| pin.name == "loop").unwrap();
    let last_station = *passage.stations.last().unwrap();
    assert_eq!(plan.stations[last_station].position, Vec3::new(9.0, -3.0, 4.0));
    assert_eq!(plan.find_pin_name(PinKind::Chamber, last_station), Some("boss hall"));
}

#[test]
fn errors_name_the_key_the_value_and_what_is_allowed() {
    for (key, value, expected_parts) in [
        ("pins.passages[3].from", "vault", ["`pins.passages[3].from`", "\"vault\"", "\"treasure\""]),
        (
            "pins.passages[1].name",
            "MOUTH",
            ["`pins.passages[1].name`", "\"MOUTH\"", "`pins.entrances[0].name`"],
        ),
        ("pins.chambers[0].zone", "boss", ["`pins.chambers[0].zone`", "\"boss\"", "\"depths\""]),
        ("pins.chambers[1].water_depth", "2", ["`pins.chambers[1].water_depth`", "0.87 m", "`radius`"]),
        ("walker.wade_depth", "1", ["`pins.chambers[0].water_depth`", "0.80 m", "`walker.swim`"]),
    ] {
        let mut recipe = create_recipe(&[]);
        let message = recipe.set(key, value).and_then(|()| Plan::new(&recipe)).unwrap_err().to_string();
        assert!(expected_parts.iter().all(|part| message.contains(part)), "{message}");
    }
}
