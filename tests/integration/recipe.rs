//! Parsing, validation and serialisation of cave recipes.

use proptest::{prelude::*, test_runner::RngSeed};
use speleo::{
    Preset, Recipe,
    recipe::{Kind, Parameter, Style, Value, json_schema, reference_page},
    tiles::CavernRecipe,
};

fn get_parse_error(text: &str) -> String {
    Recipe::from_toml(text).unwrap_err().to_string()
}

#[test]
fn presets_match_the_documentation() {
    for (preset, size, voxel_size) in [
        (Preset::Showcase, [64.0, 26.0, 50.0], 0.125),
        (Preset::Lab, [32.0, 13.0, 25.0], 0.125),
        (Preset::Game, [64.0, 26.0, 50.0], 0.25),
        (Preset::System, [256.0, 64.0, 256.0], 0.25),
        (Preset::Plain, [32.0, 13.0, 25.0], 0.25),
    ] {
        let recipe = Recipe::preset(preset);
        recipe.validate().unwrap();
        assert_eq!(
            (recipe.size, recipe.voxel_size, recipe.surface.supersample == 2),
            (size, voxel_size, preset == Preset::Lab)
        );
        let mut strengths = Parameter::all().filter(|parameter| parameter.name() == "strength");
        assert!(
            strengths
                .all(|strength| (strength.get(&recipe) == Value::Number(0.0)) == (preset == Preset::Plain))
        );
    }
}

#[test]
fn alternative_spellings_parse_to_the_same_recipe() {
    let canonical =
        Recipe::from_toml("preset = \"game\"\nseed = 3\nstyle = \"tunnels\"\n[relief]\nscale = 2.0\n")
            .unwrap();
    assert_eq!(
        (canonical.seed, canonical.style, canonical.relief.scale, canonical.voxel_size),
        (3, Style::Tunnels, 2.0, 0.25)
    );
    for text in [
        "\u{feff}preset = \"game\"\r\nseed = 3\r\nstyle = \"tunnels\"\r\n[relief]\r\nscale = 2\r\n[joints]\r\n",
        "Seed = 3.0\nSTYLE = 'Tunnels'\nrelief.scale = \"2\"\npreset = 'GAME' # last\nversion = 1\nkind = 'Cave'",
        "relief = { scale = 2 }\nseed = 0x3\nstyle = \"tunnels\"\npreset = \"game\"",
    ] {
        assert_eq!(Recipe::from_toml(text).unwrap(), canonical, "{text}");
    }
}

#[test]
fn errors_report_line_key_value_and_allowed_range() {
    assert_eq!(
        get_parse_error("seed = 1\n[scalops]\nstrength = 1"),
        "line 3: unknown key `scalops.strength`; the nearest is `scallops.strength`"
    );
    assert_eq!(
        get_parse_error("voxel_size = nan"),
        "line 1: `voxel_size` cannot be nan: it must be a number from 0.03 to 1 m"
    );
    assert_eq!(
        get_parse_error("seed = 1.5"),
        "line 1: `seed` cannot be 1.5: it must be an integer from 0 to 4294967295"
    );
    assert!(get_parse_error("supersample = 2").ends_with("`surface.supersample`"));
    assert!(get_parse_error("[releif]").contains("`relief."));
    assert!(
        get_parse_error("style = \"maze\"").contains("one of caverns, tunnels, vertical, labyrinth, mixed")
    );
    assert!(get_parse_error("size = [64, 26]").contains("[x, y, z]"));
    assert!(get_parse_error("new_key = 1\nversion = 2").contains("`version` cannot be 2"));
    assert!(get_parse_error("seed = 1\nSeed = 2").contains("`seed` is given twice"));
    assert!(get_parse_error("seed = ").contains("line 1"));
}

#[test]
fn generation_rejects_a_field_assigned_out_of_range() {
    let mut recipe = Recipe::default();
    recipe.relief.strength = f32::NAN;
    assert!(
        speleo::Blueprint::new(&recipe).unwrap_err().to_string().contains("`relief.strength` cannot be NaN")
    );
}

#[test]
fn the_schema_has_every_parameter() {
    let schema: serde_json::Value = serde_json::from_str(&json_schema()).unwrap();
    for parameter in Parameter::all() {
        let property = parameter.key.split('.').fold(&schema, |object, name| &object["properties"][name]);
        assert!(
            property["description"].as_str().unwrap().starts_with(parameter.doc)
                && !property["default"].is_null()
        );
    }
}

#[test]
fn colours_parse_as_people_type_them_and_errors_name_the_format() {
    let mut recipe = Recipe::default();
    for text in ["#a0B0c1", "\"#A0B0C1\"", " a0b0c1 "] {
        recipe.set("appearance.walls_color", text).unwrap();
        assert_eq!(recipe.appearance.walls_color, Some([0xa0, 0xb0, 0xc1]), "{text}");
    }
    for (text, expected) in
        [("102030", Some([0x10, 0x20, 0x30])), ("1e5000", Some([0x1e, 0x50, 0])), ("Palette", None)]
    {
        recipe.set("appearance.walls_color", text).unwrap();
        assert_eq!(recipe.appearance.walls_color, expected, "{text}");
    }
    for text in ["red", "#abc", "+abcde", "#a0b0c1ff", "[1, 0, 0]"] {
        let message = recipe.set("appearance.walls_color", text).unwrap_err().to_string();
        assert!(message.contains("appearance.walls_color") && message.contains("#rrggbb"), "{message}");
    }
}

#[test]
fn the_reference_page_is_current() {
    let stored = include_str!("../../docs/parameters.md").replace("\r\n", "\n");
    assert!(stored == reference_page(), "run `cargo run -- params cave > docs/parameters.md`");
}

fn create_value_strategy(parameter: &Parameter) -> BoxedStrategy<Value> {
    match parameter.kind {
        Kind::Number { min, max } => (min..=max).prop_map(Value::Number).boxed(),
        Kind::Integer { min, max } => (min..=max).prop_map(Value::Integer).boxed(),
        Kind::Size { min, max } | Kind::Point { min, max } => {
            [min..=max, min..=max, min..=max].prop_map(Value::Size).boxed()
        }
        Kind::Choice(names) => (0..names.len()).prop_map(Value::Choice).boxed(),
        Kind::Color => any::<Option<[u8; 3]>>().prop_map(Value::Color).boxed(),
        Kind::Override { min, max } => proptest::option::of(min..=max).prop_map(Value::Override).boxed(),
        Kind::Flag => any::<bool>().prop_map(Value::Flag).boxed(),
        Kind::Text => ".{0,8}".prop_map(Value::Text).boxed(),
        Kind::File => ".{0,8}".prop_map(|path| Value::File(path.into())).boxed(),
        Kind::List { min, max, item } => {
            (min..=max.min(min + 2)).prop_map(|count| Value::List(vec![item.default_item(); count])).boxed()
        }
        _ => Just(parameter.get(&Recipe::default())).boxed(),
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn recipes_round_trip_through_toml(values in Parameter::all().map(create_value_strategy).collect::<Vec<_>>()) {
        let mut recipe = Recipe::preset(Preset::Lab);
        for (parameter, value) in Parameter::all().zip(values) {
            parameter.set(&mut recipe, value).unwrap();
        }
        prop_assert_eq!(Recipe::from_toml(&recipe.to_toml()).unwrap(), recipe);
    }

    #[test]
    fn corrupted_recipe_is_rejected_or_valid(offset in 0usize..600, removed_length in 0usize..12, replacement in "[\\[\\]{}=.,\"'#\n0-9a-zé -]{0,6}") {
        let mut text = Recipe::default().to_toml();
        text.replace_range(offset..offset + removed_length, &replacement);
        match Recipe::from_toml(&text) {
            Ok(recipe) => prop_assert!(recipe.validate().is_ok()),
            Err(error) => prop_assert!(error.to_string().contains("line ")),
        }
    }
}

#[test]
fn file_size_limit_fits_max_edits_and_rejects_larger_files() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("edits.toml");
    let mut recipe = Recipe::default();
    let longest_point = "[-0.000123456784, -0.000123456784, -0.000123456784]";
    recipe.set("boundary", "endless").unwrap();
    let edit = format!(
        "{{ position = {longest_point}, length = {longest_point}, rotation = {longest_point}, region = [-30000, -30000, -30000] }}"
    );
    recipe.set("edits[0]", &edit).unwrap();
    recipe.edits = vec![recipe.edits[0].clone(); speleo::recipe::MAX_EDITS];
    std::fs::write(&path, recipe.to_toml()).unwrap();
    assert!(Recipe::open(&path, None).unwrap() == recipe);
    // One past the limit on bytes, and then on separators.
    std::fs::write(&path, vec![b'#'; (16 << 20) + 1]).unwrap();
    assert!(Recipe::open(&path, None).unwrap_err().to_string().contains("at most 16777216 bytes"));
    assert!(get_parse_error(&format!("seed = [{}]", "1,".repeat(4_000_001))).contains("commas"));
}

#[test]
fn a_syntax_error_on_a_very_long_line_does_not_quote_it() {
    let message = Recipe::from_toml(&format!("seed = 1\n{}", "a ".repeat(5000))).unwrap_err().to_string();
    // Regression range: far below the 10,000 bytes of the line.
    assert!(message.starts_with("line 2: not valid TOML") && message.len() < 200, "{message}");
}

#[test]
fn every_recipe_in_the_manual_opens() {
    let pages = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/docs"))
        .unwrap()
        .map(|page| page.unwrap().path());
    let mut recipe_count = 0;
    for page in pages.filter(|page| page.extension().is_some_and(|extension| extension == "md")) {
        let text = std::fs::read_to_string(&page).unwrap();
        let blocks = text.split("```toml").skip(1).map(|rest| rest.split("```").next().unwrap());
        for block in blocks.filter(|block| !block.contains("[dependencies]")) {
            let result = match block.contains("kind = \"cavern\"") {
                true => CavernRecipe::from_toml(block).and_then(|recipe| recipe.validate()),
                false => Recipe::from_toml(block).and_then(|recipe| recipe.validate()),
            };
            assert!(result.is_ok(), "{}: {result:?}", page.display());
            recipe_count += 1;
        }
    }
    // Regression range: it fails if the search stops finding the blocks.
    assert!(recipe_count >= 6, "{recipe_count}");
}
