use glam::{Vec2, Vec3};

use super::fixtures::generate_caverns;
use crate::{
    populate::Pack,
    recipe::{Declared, Kind, Parameter, Value},
    tiles::{CavernRecipe, CavernStyle, LayersPreset, LayersRecipe, TileMap, TileRecipe},
};

/// FNV-1a, because the standard hasher may change between Rust releases.
fn hash_map_contents(map: &TileMap) -> u64 {
    let text = format!("{}{:?}{:?}{:?}", map.to_text(), map.entrance, map.chambers, map.population.packs);
    text.bytes()
        .fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}

/// Servers and clients generate the same map from a stored recipe. A changed hash breaks that between releases.
#[test]
fn both_generators_match_their_golden_hashes() {
    let worlds = LayersPreset::ALL.iter().map(|&preset| LayersRecipe::preset(preset).generate().unwrap());
    let maps = worlds.chain(generate_caverns(1..2));
    let hashes: Vec<String> = maps.map(|map| format!("{:016x}", hash_map_contents(&map))).collect();
    assert_eq!(
        hashes,
        ["98fe11c51c2d64a6", "16e8ec2cadd1d525", "e61d53a8e44761fb", "56f1309fd23e06ac", "44d9ae5d362e3400"]
    );
}

/// Every output that a numeric parameter can affect.
#[derive(PartialEq)]
struct MapOutputs {
    text: String,
    solid_positions: Vec<Vec<Vec3>>,
    origin_in_metres: Vec3,
    packs: Vec<Pack>,
}

fn generate_outputs(recipe: &impl TileRecipe) -> MapOutputs {
    let map = recipe.generate().unwrap();
    MapOutputs {
        text: map.to_text(),
        solid_positions: map.solids().into_iter().map(|solid| solid.positions).collect(),
        origin_in_metres: map.in_metres(Vec2::ZERO),
        packs: map.population.packs,
    }
}

/// A different valid value for `parameter`, or `None` if it is not numeric.
fn perturb_value<R>(parameter: &Parameter<R>, owner: &R) -> Option<String> {
    match (parameter.kind, parameter.get(owner)) {
        (Kind::Number { max, .. }, Value::Number(number)) => {
            Some(if 1.4 * number <= max { 1.4 * number } else { 0.6 * number }.to_string())
        }
        // Few packs are full, so only a lower limit has an effect.
        _ if parameter.key == "population.members" => Some("2".into()),
        (_, Value::Integer(integer)) => Some((integer + integer / 2 + 1).to_string()),
        _ => None,
    }
}

/// Perturbs each numeric parameter in turn, including those of each list's first item.
fn assert_each_number_has_an_effect<R: TileRecipe>(recipe: R) {
    let mut changes = Vec::new();
    for parameter in R::parameters() {
        // These do not affect a map. The tests of `populate` cover them.
        if parameter.key.starts_with("loot.") || parameter.key.starts_with("director.") {
            continue;
        }
        changes.push((parameter.key.to_owned(), perturb_value(parameter, &recipe)));
        if let (Kind::List { item, .. }, Value::List(items)) = (parameter.kind, parameter.get(&recipe)) {
            for field in item.parameters {
                changes
                    .push((format!("{}[0].{}", parameter.key, field.key), perturb_value(field, &items[0])));
            }
        }
    }
    let baseline = generate_outputs(&recipe);
    for (key, value) in changes {
        let Some(value) = value else { continue };
        let mut changed = recipe.clone();
        changed.set(&key, &value).unwrap();
        assert!(generate_outputs(&changed) != baseline, "`{key}` = {value} has no effect");
        assert_eq!(R::from_toml(&changed.to_toml()).unwrap(), changed);
    }
}

#[test]
fn every_number_changes_the_map_and_round_trips_through_toml() {
    assert_each_number_has_an_effect(CavernRecipe { style: CavernStyle::Warrens, ..Default::default() });
    assert_each_number_has_an_effect(LayersRecipe {
        min_cave: 3000,
        width: 2000,
        ..LayersRecipe::preset(LayersPreset::Level)
    });
}

#[test]
fn reference_pages_are_up_to_date() {
    for (stored, expected) in [
        (include_str!("../../../docs/parameters-layers.md"), LayersRecipe::reference_page()),
        (include_str!("../../../docs/parameters-cavern.md"), CavernRecipe::reference_page()),
    ] {
        assert!(
            stored.replace("\r\n", "\n") == expected,
            "run `cargo run -- params KIND > docs/parameters-KIND.md`"
        );
    }
}
