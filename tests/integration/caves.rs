//! End-to-end validity of generated meshes, across styles, boundaries and extreme parameter values.

use proptest::{prelude::*, test_runner::RngSeed};
use speleo::{
    Backend, Blueprint, Error, Generator, Preset, Recipe,
    formats::Format,
    glam::{Quat, Vec3},
    recipe::{Boundary, Edit, Genesis, Kind, Parameter, Style, Value},
};

fn create_generator() -> Generator {
    Generator::new(Backend::Gpu).unwrap()
}

/// Asserts that `recipe` gives one watertight surface, and that every station is in air.
fn assert_valid_closed_cave(generator: &mut Generator, recipe: &Recipe) {
    let cave = generator.generate(recipe).unwrap();
    let audit = cave.mesh().unwrap().audit();
    let field = generator.field().unwrap();
    assert!(audit.is_closed_cave(), "{audit:?}\n{}", recipe.to_toml());
    assert!(
        cave.plan().stations.iter().all(|station| field.distance(station.position.into()) < 0.0),
        "{}",
        recipe.to_toml()
    );
}

#[test]
fn flowstone_does_not_fill_a_passage_of_a_few_voxels() {
    let mut generator = create_generator();
    let toml = "preset = 'plain'\nstyle = 'labyrinth'\nsize = [24, 20, 24]\nvoxel_size = 1\nflowstone.strength = 1\n\
        boundary = 'closed'\ndetachment.strength = 1\nlayout = { density = 2, passage_size = 1.6 }";
    let mut recipe = Recipe::from_toml(toml).unwrap();
    for seed in 1..=6 {
        recipe.seed = seed;
        assert_valid_closed_cave(&mut generator, &recipe);
    }
}

#[test]
fn every_style_and_genesis_gives_one_watertight_surface_that_encloses_its_stations() {
    let mut generator = create_generator();
    let mut recipe = Recipe::preset(Preset::Game);
    recipe.size = [44.0, 24.0, 34.0];
    for &style in Style::ALL {
        for &genesis in Genesis::ALL {
            recipe.seed += 1;
            recipe.style = style;
            recipe.genesis = genesis;
            assert_valid_closed_cave(&mut generator, &recipe);
        }
    }
}

#[test]
fn showcase_meets_its_minimum_passage_length_and_wall_area() {
    let cave = create_generator().generate(&Recipe::default()).unwrap();
    let audit = cave.mesh().unwrap().audit();
    // The preset's design minimums: 4,000 m² of wall and 300 m of passage.
    assert!(audit.is_closed_cave() && audit.area >= 4000.0 && cave.plan().length() >= 300.0, "{audit:?}");
    for (name, effect) in &cave.report().processes {
        assert!(effect.active && effect.wall_area_m2 > 0.0 || *name == "detachment", "{name}: {effect:?}");
    }
}

#[test]
fn flowstone_that_places_nothing_is_inactive() {
    let mut recipe = Recipe::preset(Preset::Showcase);
    recipe.size = [32.0, 13.0, 25.0];
    recipe.voxel_size = 0.25;
    recipe.flowstone.strength = 0.001;
    let cave = create_generator().generate(&recipe).unwrap();
    let (_, effect) = cave.report().processes.iter().find(|(name, _)| *name == "flowstone").unwrap();
    assert_eq!((effect.active, effect.wall_area_m2), (false, 0.0));
    assert_eq!(effect.reason, Some("strength is too low to place any of its forms"));
}

#[test]
fn a_process_is_active_only_if_it_changes_the_cave() {
    let mut plain_recipe = Recipe::preset(Preset::Plain);
    plain_recipe.voxel_size = 0.5;
    for backend in [Backend::Cpu, Backend::Gpu] {
        let mut generator = Generator::new(backend).unwrap();
        let plain = generator.generate(&plain_recipe).unwrap();
        let plain_mesh = plain.mesh().unwrap();
        let mut reasons = Vec::new();
        for (name, _) in &plain.report().processes {
            for strength in ["0.0001", "1"] {
                let mut recipe = plain_recipe.clone();
                recipe.set(&format!("{name}.strength"), strength).unwrap();
                let cave = generator.generate(&recipe).unwrap();
                let (_, effect) =
                    cave.report().processes.iter().find(|(other_name, _)| other_name == name).unwrap();
                let mesh = cave.mesh().unwrap();
                let context = format!("{backend:?}, {name} at {strength}: {effect:?}");
                let has_decor = !cave.decor().unwrap().triangles.is_empty();
                assert_eq!(effect.reason.is_none(), effect.active, "{context}");
                if effect.active {
                    assert!(mesh != plain_mesh || has_decor, "{context}");
                } else {
                    let (audit, plain_audit) = (mesh.audit(), plain_mesh.audit());
                    let mean_displacement = (audit.volume - plain_audit.volume).abs() / audit.area;
                    // The report's threshold for an inactive process: 1 mm.
                    assert!(mean_displacement < 1e-3 && !has_decor, "{context}");
                    assert_eq!((effect.wall_area_m2, effect.greatest_depth_m), (0.0, 0.0), "{context}");
                }
                reasons.push(effect.reason);
            }
        }
        for expected_reason in [
            None,
            Some("it moves no wall by more than 1 mm"),
            Some("strength is too low to place any of its forms"),
            Some("no rock is loose and no air is sealed off"),
        ] {
            assert!(reasons.contains(&expected_reason), "{backend:?}: {expected_reason:?}");
        }
    }
}

#[test]
fn open_cave_has_boundary_edges_only_at_its_portals() {
    let mut generator = create_generator();
    for (seed, &style) in Style::ALL.iter().enumerate() {
        let mut recipe = Recipe::preset(Preset::Game);
        recipe.seed = seed as u32;
        recipe.style = style;
        recipe.size = [32.0, 20.0, 25.0];
        recipe.boundary = Boundary::Open;
        let cave = generator.generate(&recipe).unwrap();
        let mesh = cave.mesh().unwrap();
        let portals = &cave.plan().portals;
        let positions = mesh.vertices.iter().map(|vertex| Vec3::from(vertex.position));
        let boundary_points: Vec<Vec3> =
            positions.filter(|position| position.abs().cmpge(Vec3::from(recipe.size) / 2.0).any()).collect();
        let audit = mesh.audit();
        assert!(audit.is_manifold() && audit.open_edges == boundary_points.len(), "{audit:?}");
        // Regression range.
        assert!(
            boundary_points
                .iter()
                .all(|&point| portals.iter().any(|portal| portal.position.distance(point) < 4.5))
        );
        let field = generator.field().unwrap();
        assert!(
            portals.len() == 2 && portals.iter().all(|portal| field.distance(portal.position.into()) < 0.0)
        );
    }
}

#[test]
fn closed_cave_ends_in_a_rough_wall_behind_its_portal() {
    let mut recipe = Recipe::preset(Preset::Plain);
    recipe.boundary = Boundary::Closed;
    let cave = create_generator().generate(&recipe).unwrap();
    let spring = cave.plan().portals[1];
    // The end wall: the vertices near the portal that face into the cave.
    let vertices = cave.mesh().unwrap().vertices.iter();
    let mut depths: Vec<f32> = vertices
        .filter(|vertex| Vec3::from(vertex.normal).dot(spring.outward) < -0.7)
        .map(|vertex| Vec3::from(vertex.position) - spring.position)
        .filter(|offset| offset.length() < 3.3)
        .map(|offset| -offset.dot(spring.outward))
        .collect();
    depths.sort_by(f32::total_cmp);
    // Regression ranges.
    assert!(depths.len() > 20 && depths[0] > 1.0, "{depths:?}");
    let interdecile_range = depths[depths.len() * 9 / 10] - depths[depths.len() / 10];
    assert!(interdecile_range > 0.15, "{depths:?}");
}

#[test]
fn supersampling_keeps_every_sample_and_quadruples_the_triangles() {
    let mut recipe = Recipe::preset(Preset::Game);
    recipe.size = [24.0, 14.0, 20.0];
    recipe.detachment.strength = 0.0;
    // Deposits and the walker's floor are applied after supersampling, at the finer resolution.
    recipe.playable = false;
    // Splitting along the wet boundary adds triangles in proportion to length, not area.
    recipe.wetness.strength = 0.0;
    for deposit in ["breakdown", "sediment", "dripstones", "flowstone", "rimstone", "curtains"] {
        recipe.set(&format!("{deposit}.strength"), "0").unwrap();
    }
    let mut generator = create_generator();
    let [(coarse, coarse_field), (fine, fine_field)] = [1, 2].map(|supersample| {
        recipe.surface.supersample = supersample;
        (generator.generate(&recipe).unwrap(), generator.field().unwrap())
    });
    for vertex in &coarse.mesh().unwrap().vertices {
        // The nearest sample of the preset's 0.25 m grid.
        let sample = vertex.position.map(|metres| (metres * 4.0).round() / 4.0);
        assert_eq!(coarse_field.distance(sample), fine_field.distance(sample));
    }
    // Halving the voxel size gives 2² times the triangles, ±5%.
    assert!((3.8..4.2).contains(&(fine.report().triangles as f32 / coarse.report().triangles as f32)));
}

#[test]
fn oversized_cave_is_an_error_that_names_the_key() {
    for (key, value) in [("voxel_size", "0.03"), ("size", "[1024, 100, 1024]")] {
        let mut recipe = Recipe::preset(Preset::System);
        recipe.set(key, value).unwrap();
        let error = Blueprint::new(&recipe).unwrap_err();
        assert!(matches!(error, Error::TooLarge(_)) && error.to_string().contains(key), "{error}");
    }
}

#[test]
fn excessive_total_edit_volume_is_an_error() {
    let mut recipe = Recipe::preset(Preset::Plain);
    recipe.edits = vec![Edit::sphere(Vec3::ZERO, 16.0); 50_000];
    let error = Blueprint::new(&recipe).unwrap_err();
    assert!(matches!(error, Error::TooLarge(_)) && error.to_string().contains("`edits`"), "{error}");
}

/// The minimum or the maximum of `parameter`. A few keys are special cases.
fn generate_extreme_value(parameter: &Parameter) -> BoxedStrategy<Value> {
    let choose_between = |a: Value, b: Value| prop_oneof![Just(a), Just(b)].boxed();
    match (parameter.key, parameter.kind) {
        ("seed", _) => any::<u32>().prop_map(Value::Integer).boxed(),
        ("voxel_size", _) => (0.3f32..=1.0).prop_map(Value::Number).boxed(),
        // At its maximum the walker never crouches, as at its minimum.
        ("walker.crouch_height", _) => choose_between(Value::Number(0.0), Value::Number(0.5)),
        ("boundary", _) => Just(Value::Choice(Boundary::Closed as usize)).boxed(),
        // A cave with terrain is not closed.
        ("terrain.generate", _) => Just(Value::Flag(false)).boxed(),
        (_, Kind::Size { min, .. }) => {
            [(); 3].map(|()| prop_oneof![Just(min), min..40.0]).prop_map(Value::Size).boxed()
        }
        (_, Kind::Number { min, max }) => choose_between(Value::Number(min), Value::Number(max)),
        (_, Kind::Integer { min, max }) => choose_between(Value::Integer(min), Value::Integer(max)),
        (_, Kind::Choice(names)) => (0..names.len()).prop_map(Value::Choice).boxed(),
        (_, Kind::Flag) => choose_between(Value::Flag(false), Value::Flag(true)),
        // Paths and lists have no range.
        _ => Just(parameter.get(&Recipe::default())).boxed(),
    }
}

fn generate_extreme_recipe() -> impl Strategy<Value = Recipe> {
    Parameter::all().map(generate_extreme_value).collect::<Vec<_>>().prop_map(|values| {
        let mut recipe = Recipe::default();
        for (parameter, value) in Parameter::all().zip(values) {
            parameter.set(&mut recipe, value).unwrap();
        }
        recipe.detachment.strength = 1.0;
        recipe
    })
}

/// Each coordinate is 0, or up to `max_magnitude`.
fn generate_vector(max_magnitude: f32) -> impl Strategy<Value = Vec3> {
    [(); 3].map(|()| prop_oneof![Just(0.0), -max_magnitude..max_magnitude]).prop_map(Vec3::from)
}

/// An edit near the centre of the cave, from the minimum size to the maximum.
fn generate_extreme_edit() -> impl Strategy<Value = Edit> {
    let sizes = prop_oneof![Just(0.01f32), 0.5f32..4.0, Just(16.0)];
    let inputs = (0..3, generate_vector(6.0), generate_vector(30.0), sizes, any::<bool>());
    inputs.prop_map(|(shape, position, axis, size, adds_rock)| {
        let edit = match shape {
            0 => Edit::sphere(position, size),
            1 => Edit::capsule(position, position + axis, size),
            _ => Edit::cuboid(position, Vec3::splat(4.0 * size), Quat::from_scaled_axis(axis)),
        };
        if adds_rock { edit.added() } else { edit }
    })
}

/// `PROPTEST_CASES` and `PROPTEST_RNG_SEED` override the case count and the seed.
fn create_proptest_config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        max_shrink_iters: 0,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

#[test]
fn extreme_recipes_give_valid_closed_caves() {
    let generator = std::cell::RefCell::new(create_generator());
    proptest!(create_proptest_config(60), |(recipe in generate_extreme_recipe())| assert_valid_closed_cave(&mut generator.borrow_mut(), &recipe));
}

#[test]
fn extreme_edits_boundaries_and_exports_give_a_valid_file_or_a_named_error() {
    let generator = std::cell::RefCell::new(create_generator());
    let boundaries = prop::sample::select(Boundary::ALL);
    let region_coordinates = prop::sample::select(&[-30_000, 0, 30_000]);
    let edits = prop::collection::vec(generate_extreme_edit(), 0..4);
    proptest!(create_proptest_config(12), |(
        mut recipe in generate_extreme_recipe(),
        boundary in boundaries,
        coordinate in region_coordinates,
        edits in edits,
    )| {
        recipe.boundary = boundary;
        recipe.voxel_size = 0.6;
        recipe.surface.refinement = 1;
        if boundary == Boundary::Endless {
            recipe.region = [coordinate, -coordinate, coordinate];
            recipe.size = [41.0, 18.0, 41.0];
            recipe.retreat.iterations = 2;
            recipe.surface.supersample = 1;
        }
        recipe.edits = edits.into_iter().map(|edit| edit.in_region(recipe.region.into())).collect();
        let cave = generator.borrow_mut().generate(&recipe).unwrap();
        let audit = cave.mesh().unwrap().audit();
        prop_assert!(audit.is_manifold() && (boundary != Boundary::Closed || audit.open_edges == 0), "{audit:?}");
        let mut bytes = Vec::new();
        match cave.write(Format::Glb, &mut bytes) {
            // A NaN would be serialised as `null`, which the glTF parser rejects.
            Ok(()) => prop_assert!(audit.area > 0.0 && gltf::Gltf::from_slice(&bytes).unwrap().meshes().len() > 0),
            Err(Error::Unplayable(_)) => prop_assert!(recipe.is_playable()),
            Err(error) => {
                let expected_key = if audit.area == 0.0 { "`edits`" } else { "`population." };
                prop_assert!(error.to_string().contains(expected_key), "{error}")
            }
        }
    });
}
