//! Recipes that format version 1 wrote in full still open, and keep every value.

use speleo::{
    Recipe,
    recipe::Declared,
    tiles::{CavernRecipe, LayersRecipe},
};
use toml::Value;

/// Asserts that `actual` has every key of `expected`, with the same value. Later releases may add keys.
fn assert_contains(actual: &Value, expected: &Value, path: &str) {
    match (actual, expected) {
        (Value::Table(actual), Value::Table(expected)) => {
            for (key, value) in expected {
                let path = format!("{path}.{key}");
                assert_contains(actual.get(key).expect(&path), value, &path);
            }
        }
        (Value::Array(actual), Value::Array(expected)) => {
            assert_eq!(actual.len(), expected.len(), "{path}");
            for (actual, expected) in actual.iter().zip(expected) {
                assert_contains(actual, expected, path);
            }
        }
        _ => assert_eq!(actual, expected, "{path}"),
    }
}

fn assert_round_trip<R: Declared>(stored: &str) {
    let rewritten = R::from_toml(stored).unwrap().to_toml();
    assert_contains(&toml::from_str(&rewritten).unwrap(), &toml::from_str(stored).unwrap(), "");
}

#[test]
fn version_1_recipes_keep_every_value() {
    assert_round_trip::<Recipe>(include_str!("../recipes/v1-cave.toml"));
    assert_round_trip::<CavernRecipe>(include_str!("../recipes/v1-cavern.toml"));
    assert_round_trip::<LayersRecipe>(include_str!("../recipes/v1-layers.toml"));
}
