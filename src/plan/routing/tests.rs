//! Pinned positions are preserved, keep-out boxes stay solid, and an invalid pin is reported by its key.

use glam::{Vec3, vec3};
use petgraph::unionfind::UnionFind;
use proptest::prelude::*;

use super::pins::ResolvedPins;
use crate::{
    Backend, Generator, Plan, Recipe,
    plan::{keep_out::MAX_RETREAT_VOXELS, types::Station},
    recipe::{ChamberPin, EntrancePin, Genesis, KeepOutPin, PassagePin, Style},
};

const PINS: &str = "
    [[pins.entrances]]
    position = [32, -6, 12]
    spring = true
    [[pins.entrances]]
    position = [-32, 4, -10]
    [[pins.entrances]]
    position = [18, 13, -15]
    [[pins.chambers]]
    position = [12, -4, 12]
    radius = 6
    height = 7
    [[pins.passages]]
    points = [[-32, 4, -10], [-20, 3, -14], [-12, 1, -16]]
    width = 3
    height = 2.5
    [[pins.keep_out]]
    min = [-8, -13, -6]
    max = [2, 13, 4]
";

fn find_station(plan: &Plan, position: Vec3) -> &Station {
    plan.stations.iter().find(|station| station.position == position).expect("every pin has a station")
}

fn is_connected(plan: &Plan) -> bool {
    let mut sets = UnionFind::<usize>::new(plan.stations.len());
    plan.legs.iter().filter(|leg| sets.union(leg.from, leg.to)).count() + 1 == plan.stations.len()
}

fn count_vertices_in_boxes(generator: &mut Generator, recipe: &Recipe, boxes: &[[Vec3; 2]]) -> usize {
    let cave = generator.generate(recipe).unwrap();
    let positions = cave.mesh().unwrap().vertices.iter().map(|vertex| Vec3::from(vertex.position));
    // Regression range.
    assert!(positions.len() > 5000);
    positions.filter(|&position| boxes.iter().any(|&[min, max]| position.clamp(min, max) == position)).count()
}

#[test]
fn pins_are_preserved_while_seed_varies_other_passages() {
    let mut lengths = Vec::new();
    for (seed, &style) in (0..60).zip(Style::ALL.iter().cycle()) {
        let genesis = Genesis::ALL[seed as usize % 3];
        let plan = Plan::new(&Recipe { seed, style, genesis, ..Recipe::from_toml(PINS).unwrap() }).unwrap();
        let portals: Vec<_> =
            plan.portals.iter().map(|portal| (portal.position.round(), portal.spring)).collect();
        let expected = [vec3(-32.0, 4.0, -10.0), vec3(32.0, -6.0, 12.0), vec3(18.0, 13.0, -15.0)];
        assert_eq!(portals, expected.into_iter().zip([false, true, false]).collect::<Vec<_>>());
        assert!(plan.portals[0].station == 0 && is_connected(&plan));
        let chamber = &plan.chambers[find_station(&plan, vec3(12.0, -4.0, 12.0)).chamber.unwrap()];
        assert_eq!((chamber.radius, chamber.height), (6.0, 7.0));
        let bend = find_station(&plan, vec3(-20.0, 3.0, -14.0));
        assert!(bend.width >= 3.0 && bend.chamber.is_none() && bend.discharge > 0.0, "{seed}: {bend:?}");
        let spring = &plan.stations[plan.portals[1].station];
        // The discharge is the default `hydrology.recharge`. The length is a regression range.
        assert!((spring.discharge - 2.0).abs() < 1e-3 && plan.length() > 200.0, "{seed}: {}", plan.length());
        lengths.push(plan.length().to_bits());
    }
    lengths.dedup();
    assert_eq!(lengths.len(), 60);
}

#[test]
fn eroded_mesh_has_no_vertex_in_keep_out_boxes() {
    assert_eq!(MAX_RETREAT_VOXELS, crate::process::retreat::LONGEST_RETREAT);
    let mut generator = Generator::new(Backend::Gpu).unwrap();
    for (seed, &style) in (0..).zip(Style::ALL) {
        let mut recipe =
            Recipe { seed, style, size: [44.0, 22.0, 34.0], voxel_size: 0.5, ..Recipe::default() };
        recipe.layout.passage_size = 1.6;
        recipe.incision.depth = 5.0;
        recipe.relief.strength = 1.0;
        recipe.retreat.iterations = 8;
        recipe.retreat.strength = 1.0;
        recipe.retreat.patchiness = 1.0;
        // A column, and a slab under half of the floor.
        let boxes = [
            [vec3(-3.0, -11.0, -3.0), vec3(3.0, 11.0, 3.0)],
            [vec3(-22.0, -11.0, -17.0), vec3(0.0, -4.0, 17.0)],
        ];
        assert!(
            count_vertices_in_boxes(&mut generator, &recipe, &boxes) > 0,
            "{style:?} avoids the boxes without a pin"
        );
        recipe.pins.keep_out = boxes
            .map(|[min, max]| KeepOutPin { min: min.into(), max: max.into(), ..KeepOutPin::default() })
            .into();
        assert_eq!(count_vertices_in_boxes(&mut generator, &recipe, &boxes), 0, "{style:?}");
    }
}

#[test]
fn invalid_pin_error_names_its_key() {
    let wall = "keep_out = [{ min = [9, -13, -25], max = [10, 13, 25] }]";
    for (pins, expected) in [
        ("chambers = [{ position = [0, 12, 0] }]", "`pins.chambers[0].position` cannot be [0, 12, 0]"),
        ("chambers = [{ position = [0, 5, 0], height = 20 }]", "`pins.chambers[0].height`"),
        ("chambers = [{ position = [0, 0, 20], radius = 9 }]", "`pins.chambers[0].radius`"),
        ("chambers = [{}, {}]", "`pins.chambers[1]` has the same position as `pins.chambers[0]`"),
        ("entrances = [{ position = [32, 13, 0] }]", "`pins.entrances[0].position`"),
        (
            "entrances = [{ spring = true }, { position = [9, 0, 0], spring = true }]",
            "`pins.entrances[1]` cannot",
        ),
        ("passages = [{ points = [[1, 1, 1]] }]", "`pins.passages[0].points`"),
        ("passages = [{ points = [[0, 0, 0], [40, 0, 0]] }]", "`pins.passages[0].points[1]`"),
        ("passages = [{ width = 0.2 }]", "`pins.passages[0].width`"),
        ("keep_out = [{ min = [2, 0, 0] }]", "`pins.keep_out[0].max`"),
        ("keep_out = [{ min = [-99, -99, -99], max = [99, 99, 99] }]", "`pins.keep_out[0]` leaves no room"),
        (
            &format!("passages = [{{ points = [[0, 0, 0], [20, 0, 0]] }}]\n{wall}"),
            "`pins.passages[0]` is too near",
        ),
        (
            &format!("chambers = [{{ position = [3, 0, 0] }}]\n{wall}"),
            "`pins.chambers[0]` is too near `pins.keep_out[0]`",
        ),
        (
            &format!(
                "entrances = [{{ position = [-32, 0, 0] }}]\nchambers = [{{ position = [22, 0, 0] }}]\n{wall}"
            ),
            "`pins.chambers[0]` is walled off",
        ),
    ] {
        let error =
            Plan::new(&Recipe::from_toml(&format!("[pins]\n{pins}")).unwrap()).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
    for (setting, expected) in [("voxel_size = 0.6", "`voxel_size`"), ("survey = 'cave.3d'", "`pins` cannot")]
    {
        let error =
            crate::Blueprint::new(&Recipe::from_toml(&format!("{setting}\n{PINS}")).unwrap()).unwrap_err();
        assert!(error.to_string().contains(expected), "{error}");
    }
}

fn arbitrary_position() -> impl Strategy<Value = [f32; 3]> + Clone {
    [-22..=22i8, -8..=8, -16..=16].prop_map(|coordinates| coordinates.map(f32::from))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::with_cases(300) })]

    #[test]
    fn any_valid_pins_yield_connected_plan_through_all_of_them(
        seed in 0..1000u32,
        style in prop::sample::select(Style::ALL),
        entrances in prop::collection::vec(arbitrary_position(), 0..3),
        chambers in prop::collection::vec(arbitrary_position(), 0..3),
        passages in prop::collection::vec(prop::collection::vec(arbitrary_position(), 2..4), 0..4),
        keep_out in prop::collection::vec(arbitrary_position(), 0..3),
    ) {
        let mut recipe = Recipe { seed, style, ..Recipe::default() };
        let entrance = |(index, &position)| EntrancePin { position, spring: index == seed as usize % 3, ..EntrancePin::default() };
        recipe.pins.entrances = entrances.iter().enumerate().map(entrance).collect();
        recipe.pins.chambers = chambers.iter().map(|&position| ChamberPin { position, ..ChamberPin::default() }).collect();
        recipe.pins.passages = passages.iter().map(|points| PassagePin { points: points.clone(), ..PassagePin::default() }).collect();
        recipe.pins.keep_out = keep_out.iter().map(|&min| KeepOutPin { min, max: min.map(|value| value + 4.0), ..KeepOutPin::default() }).collect();
        if ResolvedPins::new(&recipe).is_ok() {
            let plan = Plan::new(&recipe).map_err(|error| TestCaseError::fail(error.to_string()))?;
            prop_assert!(is_connected(&plan));
            for &pin in entrances.iter().chain(&chambers).chain(passages.iter().flatten()) {
                prop_assert!(find_station(&plan, pin.into()).velocity.is_finite());
            }
            // Regression range.
            prop_assert!(plan.legs.iter().all(|leg| leg.length < 6.0));
        }
    }
}
