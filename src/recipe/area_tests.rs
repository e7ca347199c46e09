//! Tests of the keys of `[[areas]]`, and of the blending of their overrides.

use glam::Vec3;

use super::{AreaShape, PaletteName, Parameter, Recipe, STRENGTH_NAMES, sample_strength};

fn get_parse_error(text: &str) -> String {
    Recipe::from_toml(text).unwrap_err().to_string()
}

#[test]
fn every_strength_except_detachment_can_be_overridden() {
    let names = Parameter::all().filter_map(|parameter| parameter.key.strip_suffix(".strength"));
    assert_eq!(Vec::from_iter(names.filter(|&name| name != "detachment")), STRENGTH_NAMES);
}

#[test]
fn every_spelling_of_strengths_parses_to_the_same_recipe() {
    let mut expected = Recipe::default();
    expected.set("areas[0].strengths.relief", "0.5").unwrap();
    expected.set("areas.0.strengths.Dripstones", "1").unwrap();
    expected.set("areas[0].palette", "ice").unwrap();
    assert_eq!((expected.areas[0].strengths.len(), expected.areas[0].palette), (2, Some(PaletteName::Ice)));
    for text in [
        "[[areas]]\npalette = 'Ice'\nstrengths = { relief = 0.5, dripstones = 1 }",
        "[[areas]]\npalette = 'ice'\nstrengths.RELIEF = '0.5'\nstrengths.dripstones = 1.0",
        "[[areas]]\npalette = 'ice'\n[areas.strengths]\ndripstones = 1\nrelief = 0.5",
        &expected.to_toml(),
        &expected.update_toml("").unwrap(),
    ] {
        assert_eq!(Recipe::from_toml(text).unwrap(), expected, "{text}");
    }
}

#[test]
fn errors_report_the_line_the_entry_and_the_allowed_names() {
    let message = get_parse_error("[[areas]]\n[areas.strengths]\nrelief = 1\nstalactites = 1");
    assert!(message.starts_with("line 4: `areas[0].strengths` cannot be { stalactites = 1 }"), "{message}");
    assert!(message.ends_with(&STRENGTH_NAMES.join(", ")), "{message}");
    assert!(get_parse_error("[[areas]]\nstrengths.relief = 2").contains("from 0 to 1"));
    assert!(get_parse_error("[[areas]]\nstrengths = 1").contains("a table of numbers"));
    assert!(get_parse_error("[[areas]]\nstrengths = { relief = 1, Relief = 0 }").contains("given twice"));
    assert!(get_parse_error("[[areas]]\npalette = 'snow'").contains("one of inherit, limestone,"));
    let mut recipe = Recipe::from_toml("boundary = 'endless'\n[[areas]]").unwrap();
    assert!(recipe.validate().unwrap_err().to_string().contains("closed or open with `areas`"));
    recipe.areas[0].strengths.insert("a b".into(), 1.0);
    assert!(recipe.validate().unwrap_err().to_string().contains("{ \"a b\" = 1.0 }"));
}

#[test]
fn updating_strengths_keeps_the_other_entries_and_comments() {
    for (source, expected) in [
        (
            "[[areas]]\n[areas.strengths]\nRelief = 1 # Rough\nkarren = 0\njoints = 0 # Smooth\n",
            "[[areas]]\n[areas.strengths]\nRelief = 0.5 # Rough\njoints = 0 # Smooth\nwater = 0.0\n",
        ),
        (
            "[[areas]]\nstrengths = { relief = 1, karren = 0, joints = 0 } # Smooth\n",
            "[[areas]]\nstrengths = { relief = 0.5, joints = 0, water = 0.0 } # Smooth\n",
        ),
    ] {
        let mut recipe = Recipe::from_toml(source).unwrap();
        recipe.set("areas[0].strengths", "{ relief = 0.5, joints = 0, water = 0 }").unwrap();
        assert_eq!(recipe.update_toml(source).unwrap(), expected);
    }
}

#[test]
fn overrides_fade_over_the_softness_and_later_areas_win() {
    let mut recipe = Recipe::from_toml(
        "[[areas]]\nsize = [8, 4, 8]\nsoftness = 2\nwater = 'dry'\nstrengths = { relief = 1, wetness = 0.25 }
         [[areas]]\nshape = 'sphere'\nposition = [-4, 0, 0]\nradius = 1\nsoftness = 0\nstrengths.relief = 0",
    )
    .unwrap();
    assert_eq!(recipe.areas[1].shape, AreaShape::Sphere);
    let sample = |recipe: &Recipe, name: &str, x: f32| sample_strength(&recipe.areas, name, 0.5, Vec3::X * x);
    assert_eq!([0.0, 4.0, 5.0, 6.0, -4.0].map(|x| sample(&recipe, "relief", x)), [1.0, 1.0, 0.75, 0.5, 0.0]);
    assert_eq!(["water", "wetness", "joints"].map(|name| sample(&recipe, name, -4.0)), [0.0, 0.25, 0.5]);
    recipe.areas.reverse();
    assert_eq!(sample(&recipe, "relief", -4.0), 1.0);
}
