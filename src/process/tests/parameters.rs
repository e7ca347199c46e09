//! Every recipe parameter has an effect, and declares the first stage that reads it.

use std::cmp::Reverse;

use super::*;
use crate::{
    Blueprint,
    play::Access,
    recipe::{Kind, Parameter, Rock, Stage, Value},
};

/// The recipe overrides that some parameters need in order to have an effect.
const PREREQUISITES: [&str; 4] = ["", "boundary=endless", "playable=true", "voxel_size=0.2"];
/// These need a survey, a mesh file, or a crawl, a ledge or a deep pool. The tests of those features have them.
const KEYS_TESTED_ELSEWHERE: &[&str] = &[
    "stamps",
    "survey_prefix",
    "walker.crouch_height",
    "walker.jump_height",
    "walker.wade_depth",
    "walker.swim",
];

/// A valid value of `parameter` that is far from `value`.
fn perturb_value(parameter: &Parameter, value: Value) -> Value {
    match (parameter.kind, value) {
        (_, Value::Number(_)) if parameter.name() == "strength" => Value::Number(0.0),
        (Kind::Number { min, max }, Value::Number(value)) => {
            Value::Number((value + if value - min > max - value { min } else { max }) / 2.0)
        }
        (Kind::Integer { max, .. }, Value::Integer(value)) => {
            Value::Integer(if value < max { value + 1 } else { value - 1 })
        }
        (Kind::Choice(names), Value::Choice(index)) => Value::Choice((index + 1) % names.len()),
        (_, Value::Flag(flag)) => Value::Flag(!flag),
        (_, Value::Size(size)) => Value::Size(size.map(|side| side - 4.0)),
        (Kind::File, _) if parameter.key == "map" => {
            Value::File(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/maps/den.toml").into())
        }
        (Kind::File, _) => {
            Value::File(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/surveys/pot-v8.3d").into())
        }
        (Kind::List { item, .. }, _) => Value::List(vec![item.default_item()]),
        _ => unreachable!("a value has its parameter's kind"),
    }
}

/// The element of [`PREREQUISITES`] that `parameter` needs.
fn get_prerequisite(parameter: &Parameter) -> &'static str {
    match parameter.key.split('.').next() {
        Some("region") => "boundary=endless",
        // Only a stalactite that the grid resolves can become a column.
        _ if parameter.key == "dripstones.columns" => "voxel_size=0.2",
        Some("walker") => "playable=true",
        _ => "",
    }
}

fn build_cave(blueprint: Blueprint) -> Cave {
    GENERATOR.with_borrow_mut(|generator| generator.build(blueprint).unwrap())
}

/// Perturbs `parameter` in `recipe`, whose cave is `baseline`, and returns whether the output changes.
///
/// Asserts that no stage before the parameter's own depends on it. Otherwise a live edit would show a stale cave.
fn changes_output(parameter: &Parameter, recipe: &Recipe, baseline: &Cave) -> bool {
    let mut changed = recipe.clone();
    parameter.set(&mut changed, perturb_value(parameter, parameter.get(recipe))).unwrap();
    let incremental = baseline.blueprint().revised(&changed).unwrap();
    let rebuilt = Blueprint::new(&changed).unwrap();
    assert!(incremental.plan == rebuilt.plan, "{} leaves a stale plan", parameter.key);
    let (actual, expected) = (&incremental.inputs, &rebuilt.inputs);
    assert!(
        actual.shapes == expected.shapes
            && actual.sources == expected.sources
            && actual.strata == expected.strata
            && *actual.deposits == *expected.deposits,
        "{} leaves stale pass inputs",
        parameter.key
    );
    let cave = build_cave(incremental);
    let meshes_differ = [Cave::mesh, Cave::water, Cave::decor]
        .iter()
        .any(|get_mesh| get_mesh(&cave).unwrap() != get_mesh(baseline).unwrap());
    // `walker.step` changes the walkable area. It changes the mesh only if the cave then needs repair.
    meshes_differ || parameter.key == "walker.step" && measure_safe_area(&cave) != measure_safe_area(baseline)
}

fn measure_safe_area(cave: &Cave) -> f32 {
    cave.walk().unwrap().floor.area(Access::Safe)
}

#[test]
fn every_parameter_changes_the_output_and_declares_its_first_stage() {
    // The GLB writer's tests cover the export stage, and the terrain's its keys.
    let mut unverified: Vec<&Parameter> = Parameter::all()
        // An area with the default keys overrides nothing. `areas.rs` measures each override.
        .filter(|parameter| parameter.key != "areas")
        .filter(|parameter| {
            parameter.stage < Stage::Export
                && !parameter.key.starts_with("terrain.")
                && !KEYS_TESTED_ELSEWHERE.contains(&parameter.key)
        })
        .collect();
    // Latest stage first, so that most changes rerun few passes.
    unverified.sort_by_key(|parameter| Reverse(parameter.stage));
    for (seed, rock) in (1..9).zip([Rock::Heterogeneous, Rock::Wormhole].into_iter().cycle()) {
        for prerequisite in PREREQUISITES {
            if unverified.iter().all(|parameter| get_prerequisite(parameter) != prerequisite) {
                continue;
            }
            let mut recipe =
                Recipe { seed, rock, size: [44.0, 22.0, 34.0], voxel_size: 0.3, ..Recipe::default() };
            if let Some((key, value)) = prerequisite.split_once('=') {
                recipe.set(key, value).unwrap();
            }
            let baseline = build_cave(Blueprint::new(&recipe).unwrap());
            unverified.retain(|parameter| {
                get_prerequisite(parameter) != prerequisite || !changes_output(parameter, &recipe, &baseline)
            });
        }
    }
    let keys: Vec<&str> = unverified.iter().map(|parameter| parameter.key).collect();
    assert!(keys.is_empty(), "these parameters have no effect: {keys:?}");
}

#[test]
fn erosion_shaders_read_no_parameter_of_a_later_stage() {
    for process in PROCESSES {
        let Some(erosion) = process.erosion else { continue };
        for parameter in Parameter::all() {
            if erosion.shader.contains(&format!("recipe.{}", parameter.key.replace('.', "_"))) {
                assert!(parameter.stage <= erosion.stage, "{} reads {}", process.name, parameter.key);
            }
        }
    }
}
