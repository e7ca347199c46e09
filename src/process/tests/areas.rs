//! Areas: inside one, the cave is that of its overrides, and outside it is that of the recipe.

use super::*;
use crate::{
    Blueprint, Mesh,
    recipe::{Area, STRENGTH_NAMES},
};

/// The distance from the centre of the longest form or deposit to its end, in metres. Regression range.
const MAX_FORM_RADIUS: f32 = 8.0;
/// In metres. The parity of whole caves is 1e-3 voxels.
const TOLERANCE: f32 = 1e-3;

/// A different strength for each process, so that one that reads another's is detected.
fn list_strengths() -> impl Iterator<Item = (&'static str, f32)> {
    STRENGTH_NAMES.iter().enumerate().map(|(index, &name)| (name, 0.98 - 0.015 * index as f32))
}

/// A cave with the strengths of [`list_strengths`] times `scale`.
fn create_scaled_recipe(scale: f32) -> Recipe {
    let mut recipe = create_recipe(2, "size=[48,20,30] voxel_size=0.3");
    for (name, strength) in list_strengths() {
        recipe.set(&format!("{name}.strength"), &(scale * strength).to_string()).unwrap();
    }
    recipe
}

/// An area with the strengths of [`list_strengths`] times `scale`, which covers every x below `max_x`.
fn create_half_space(max_x: f32, scale: f32) -> Area {
    Area {
        position: [max_x - 500.0, 0.0, 0.0],
        size: [1000.0; 3],
        softness: 1.0,
        strengths: list_strengths().map(|(name, strength)| (name.into(), scale * strength)).collect(),
        ..Area::default()
    }
}

fn iter_positions(mesh: &Mesh) -> impl Iterator<Item = Vec3> {
    mesh.vertices.iter().map(|vertex| vertex.position.into())
}

/// The greatest difference between the fields at the rock vertices of both caves that `is_selected` accepts, in metres.
fn measure_difference(caves: [&(Cave, Field); 2], is_selected: impl Fn(Vec3) -> bool) -> f32 {
    let positions = caves.into_iter().flat_map(|(cave, _)| iter_positions(cave.mesh().unwrap()));
    let differences = positions.filter(|&position| is_selected(position)).map(|position| {
        let [first, second] = caves.map(|(_, field)| field.distance(position.into()));
        (first - second).abs()
    });
    differences.reduce(f32::max).expect("some vertex is selected")
}

/// The numbers of vertices of decor and of wet rock that `is_selected` accepts.
fn count_details(cave: &Cave, is_selected: impl Fn(Vec3) -> bool) -> [usize; 2] {
    let wet_vertices = cave.mesh().unwrap().vertices.iter().filter(|vertex| vertex.weights[0] > 127);
    [
        iter_positions(cave.decor().unwrap()).filter(|&position| is_selected(position)).count(),
        wet_vertices.filter(|vertex| is_selected(vertex.position.into())).count(),
    ]
}

fn assert_same_cave(caves: [&(Cave, Field); 2], is_selected: impl Fn(Vec3) -> bool + Copy) {
    let difference = measure_difference(caves, is_selected);
    assert!(difference < TOLERANCE, "{difference}");
    let [actual, expected] = caves.map(|(cave, _)| count_details(cave, is_selected));
    assert!(
        actual.into_iter().zip(expected).all(|(a, b)| a.abs_diff(b) <= b / 100),
        "{actual:?} {expected:?}"
    );
}

#[test]
fn area_raises_and_lowers_every_strength_on_its_own_side_only() {
    let uniform_caves = [0.0, 1.0].map(|scale| generate_cave_and_field(&create_scaled_recipe(scale)));
    let is_inside = |position: Vec3| position.x < -MAX_FORM_RADIUS;
    let is_outside = |position: Vec3| position.x > 1.0 + MAX_FORM_RADIUS;
    for is_selected in [&is_inside as &dyn Fn(Vec3) -> bool, &is_outside] {
        assert!(measure_difference(uniform_caves.each_ref(), is_selected) > 0.5);
        assert!(count_details(&uniform_caves[1].0, is_selected).iter().all(|&count| count > 100));
    }
    for [global_index, local_index] in [[0, 1], [1, 0]] {
        let mut recipe = create_scaled_recipe(global_index as f32);
        recipe.areas.push(create_half_space(0.0, local_index as f32));
        let cave = generate_cave_and_field(&recipe);
        assert_same_cave([&cave, &uniform_caves[local_index]], is_inside);
        assert_same_cave([&cave, &uniform_caves[global_index]], is_outside);
        assert!(cave.0.mesh().unwrap().audit().is_manifold());
    }
}

#[test]
fn area_over_a_playable_cave_equals_global_strengths_and_is_reported() {
    let expected = generate_cave_and_field(&Recipe { playable: true, ..create_scaled_recipe(1.0) });
    let areas = vec![create_half_space(100.0, 0.3), create_half_space(100.0, 1.0)];
    let actual = generate_cave_and_field(&Recipe { playable: true, areas, ..create_scaled_recipe(0.0) });
    assert_same_cave([&actual, &expected], |_| true);
    let list_effects = |cave: &Cave| {
        Vec::from_iter(
            cave.report().processes.iter().map(|(name, effect)| (*name, effect.active, effect.reason)),
        )
    };
    assert_eq!(list_effects(&actual.0), list_effects(&expected.0));
    let [actual_count, expected_count] =
        [actual, expected].map(|(cave, _)| cave.water().unwrap().triangles.len());
    assert!(expected_count > 0 && actual_count.abs_diff(expected_count) <= expected_count / 100);
}

#[test]
fn revising_a_global_strength_gives_the_inputs_of_a_new_blueprint() {
    let mut recipe = create_recipe(
        1,
        "size=[24,14,24] voxel_size=0.5 areas[0].strengths={sediment=1,dripstones=1,relief=1}",
    );
    let blueprint = Blueprint::new(&recipe).unwrap();
    for (name, is_reused) in
        [("relief", true), ("flowstone", true), ("dripstones", false), ("paragenesis", false)]
    {
        let mut recipe = recipe.clone();
        recipe.set(&format!("{name}.strength"), "0.9").unwrap();
        let (revised, expected) = (blueprint.revised(&recipe).unwrap(), Blueprint::new(&recipe).unwrap());
        assert_eq!(std::sync::Arc::ptr_eq(&revised.inputs, &blueprint.inputs), is_reused, "{name}");
        assert!(revised.inputs.shapes == expected.inputs.shapes, "{name}");
        assert!(*revised.inputs.deposits == *expected.inputs.deposits, "{name}");
    }
    recipe.areas[0].radius += 1.0;
    assert!(!std::sync::Arc::ptr_eq(&blueprint.revised(&recipe).unwrap().inputs, &blueprint.inputs));
}

#[test]
fn dry_area_has_no_water_and_wet_area_has_the_only_water() {
    let generate_water = |global_settings: &str, area_water: &str| {
        let area =
            format!("areas[0]={{position=[-500,0,0],size=[1000,1000,1000],softness=1,water='{area_water}'}}");
        let overrides = format!(
            "size=[48,20,30] voxel_size=0.4 relief.strength=0.7 rimstone.strength=1 {global_settings} {area}"
        );
        let cave = generate_cave(&create_recipe(2, &overrides));
        let count = |range: std::ops::Range<f32>| {
            iter_positions(cave.water().unwrap()).filter(|position| range.contains(&position.x)).count()
        };
        // The shore can extend one edge past the last wet vertex.
        [count(-100.0..-0.7), count(1.7..100.0), count(6.0..100.0)]
    };
    let [inside, _, distant] = generate_water("", "inherit");
    assert!(inside > 200 && distant > 200, "{inside} {distant}");
    let dry_counts = generate_water("", "dry");
    // Regression range: a stream that rises again takes a slightly different path.
    assert!(dry_counts[0] == 0 && dry_counts[2].abs_diff(distant) < distant / 10, "{dry_counts:?} {distant}");
    let wet_counts = generate_water("water.strength=0 water.pools=0", "wet");
    assert!(wet_counts[0] > inside && wet_counts[1] == 0, "{wet_counts:?} {inside}");
}

#[test]
fn example_of_the_manual_is_playable_with_a_dry_gallery_and_a_decorated_grotto() {
    let cave = generate_cave(&Recipe::from_toml(include_str!("../../../docs/areas.toml")).unwrap());
    cave.verify().unwrap();
    let [gallery_counts, grotto_counts] = [0, 1].map(|index| {
        let is_inside = |position: Vec3| cave.recipe().areas[index].compute_weight(position) == 1.0;
        let rock = cave.mesh().unwrap();
        let calcite_corners =
            rock.group(crate::Group::Speleothems).iter().map(|&[corner, ..]| corner as usize);
        [
            calcite_corners.filter(|&corner| is_inside(rock.vertices[corner].position.into())).count(),
            iter_positions(cave.water().unwrap()).filter(|&position| is_inside(position)).count(),
            count_details(&cave, is_inside)[1],
        ]
    });
    assert_eq!(gallery_counts, [0; 3]);
    assert!(grotto_counts.iter().all(|&count| count > 500), "{grotto_counts:?}");
}
