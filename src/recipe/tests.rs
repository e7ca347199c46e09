//! Tests of the declaration macros, on a sample recipe with a parameter of each kind.

use proptest::{prelude::*, test_runner::RngSeed};

use super::{Declared, Preset};
use crate::Result;

item! {
    /// A tag.
    SampleTag {
        /// Its weights.
        weights: Vec<f32> = vec![0.5], [0.0, 1.0];
    }
}

item! {
    /// A pin.
    SamplePin {
        /// Its tags.
        tags: Vec<SampleTag> = Vec::new(), [0, 2];
        /// Its position.
        at: Point = [0.0; 3], [-9.0, 9.0] "m";
        /// Its name.
        name: String = String::new();
    }
}

table! {
    /// A table that several recipes could have.
    common: SampleTable {
        /// More pins.
        pins: Vec<SamplePin> = vec![SamplePin::default()], [1, 3];
        /// A list of points.
        polyline: Vec<Point> = Vec::new(), [-9.0, 9.0] "m";
    }
}

parameters! {
    /// A recipe with a parameter of each kind.
    SampleRecipe = "sample", Preset::Plain {
        /// Pins.
        pins: Vec<SamplePin> = Vec::new(), [0, 3];
        /// A flag.
        open: bool = false => Mesh;
        /// A file.
        survey: File = Default::default();
    }
    use common: SampleTable;
}

impl SampleRecipe {
    fn preset(preset: Preset) -> Self {
        Self { preset, ..Self::default() }
    }

    fn check_constraints(&self) -> Result<()> {
        Ok(())
    }
}

fn get_parse_error(text: &str) -> String {
    SampleRecipe::from_toml(text).unwrap_err().to_string()
}

#[test]
fn lists_parse_from_headers_inline_tables_and_indexed_keys() {
    let text = "OPEN = 'True'\n[[pins]]\nAt = [1, -2, 3]\n[[pins.tags]]\n[[pins]]\nname = 'b'\n\
                [common]\npolyline = [[0, 0, -1]]";
    let parsed = SampleRecipe::from_toml(text).unwrap();
    assert_eq!((parsed.open, parsed.pins[0].at, parsed.pins[1].name.as_str()), (true, [1.0, -2.0, 3.0], "b"));
    assert_eq!(
        (&parsed.pins[0].tags, &parsed.common.polyline),
        (&vec![SampleTag::default()], &vec![[0.0, 0.0, -1.0]])
    );
    let mut assigned = SampleRecipe::default();
    for (key, value) in [
        ("open", "true"),
        ("pins", "[{ at = [1, -2, 3] }]"),
        ("pins[0].tags.0", "{}"),
        ("Pins.1.Name", "b"),
        ("common.polyline", "[[0, 0, -1]]"),
    ] {
        assigned.set(key, value).unwrap();
    }
    assert_eq!(assigned, parsed);
    for (key, value) in [("pins[3].name", "c"), ("pins[2].at", "1"), ("open.0", "true"), ("0", "1"), ("", "")]
    {
        assert!(assigned.set(key, value).is_err() && assigned == parsed, "{key}");
    }
}

#[test]
fn list_errors_report_the_line_and_item_index() {
    assert_eq!(
        get_parse_error("[[pins]]\n[[pins]]\nat = [0, 0, -10]"),
        "line 3: `pins[1].at` cannot be [0, 0, -10]: it must be [x, y, z], each from -9 to 9 m"
    );
    assert_eq!(
        get_parse_error("[[pins]]\nnane = 'a'"),
        "line 2: unknown key `pins[0].nane`; the nearest is `pins[0].name`"
    );
    assert!(get_parse_error(&"[[pins]]\n".repeat(4)).contains("cannot be 4 tables"));
    assert!(get_parse_error("[pins]\nname = 'a'").contains("`[[pins]]` tables"));
    assert!(get_parse_error("[[pins]]\nname = 'a'\nName = 'b'").contains("`pins[0].name` is given twice"));
    assert!(get_parse_error("open = 2").contains("true or false"));
    assert!(get_parse_error("preset = 'other'\nkind = 'cave'").contains("it must be sample"));
    let mut assigned = SampleRecipe::default();
    assigned.common.pins[0].at[1] = f32::NAN;
    assert!(assigned.validate().unwrap_err().to_string().contains("`common.pins[0].at`"));
}

#[test]
fn relative_paths_resolve_against_the_recipe_directory() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("recipe.toml");
    for (name, expected) in [("a.3d", directory.path().join("a.3d")), ("", "".into())] {
        std::fs::write(&path, format!("kind = 'Sample'\nsurvey = '{name}'")).unwrap();
        assert_eq!(SampleRecipe::open(&path, None).unwrap().survey, expected);
    }
    assert_eq!(super::read_recipe_kind(&path).unwrap(), "sample");
}

#[test]
fn reference_page_and_schema_describe_item_keys() {
    assert!(SampleRecipe::reference_page().contains("### `[[common.pins.tags]]`"));
    let schema: serde_json::Value = serde_json::from_str(&SampleRecipe::json_schema()).unwrap();
    let pins = &schema["properties"]["common"]["properties"]["pins"];
    assert_eq!(pins["items"]["properties"]["at"]["items"]["minimum"], -9.0);
    assert_eq!(pins["default"][0]["name"], "");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn strings_round_trip_through_toml(name in "[\"'\\\\\\[\\]\n\r\t\0#=a é]{0,12}", at in [-9f32..9.0, -9f32..9.0, -9f32..9.0]) {
        let pin = SamplePin { at, name: name.clone(), tags: vec![SampleTag::default(); 2] };
        let sample = SampleRecipe { pins: vec![pin; 2], survey: name.into(), ..SampleRecipe::default() };
        prop_assert_eq!(&SampleRecipe::from_toml(&sample.to_toml()).unwrap(), &sample);
        let mut inline = SampleRecipe::default();
        let pins = SampleRecipe::parameter("pins").unwrap();
        inline.set("pins", &pins.format(pins.get(&sample))).unwrap();
        prop_assert_eq!(inline.pins, sample.pins);
    }
}
