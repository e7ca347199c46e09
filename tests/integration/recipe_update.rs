//! Saving a recipe over an existing file updates that file in place.

use std::fs;

use proptest::{prelude::*, test_runner::RngSeed};
use speleo::{
    Preset, Recipe,
    formats::Output,
    recipe::{Choice, Declared, Kind, Parameter, Value, read_recipe_kind},
    tiles::{CavernRecipe, LayersRecipe},
};

/// Opens `source`, applies `change` and saves it. Returns the new text, which must parse to the changed recipe.
fn update_text<R: Declared>(source: &str, change: impl FnOnce(&mut R)) -> String {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("recipe.toml");
    fs::write(&path, source).unwrap();
    let mut recipe = R::open(&path, None).unwrap();
    change(&mut recipe);
    Output::new(&path).unwrap().write_recipe(&recipe).unwrap().commit().unwrap();
    let text = fs::read_to_string(&path).unwrap();
    assert!(R::open(&path, None).unwrap() == recipe, "{text}");
    assert_eq!(read_recipe_kind(&path).unwrap(), R::KIND);
    text
}

fn set_keys(source: &str, settings: &[(&str, &str)]) -> String {
    update_text::<Recipe>(source, |recipe| {
        for (key, value) in settings {
            recipe.set(key, value).unwrap();
        }
    })
}

const COMMENTED_RECIPE: &str = "# The first level\n\npreset = 'Plain'   # small\n# Chosen in review\nSeed = 0x10 # sixteen\n\
                         size = [40, 13, 2_5]\nsurvey = './a.3d'\n\n[Relief] # walls\nscale = 2\n# The end\n";

#[test]
fn only_changed_keys_are_written_and_the_bom_and_line_endings_are_kept() {
    let expected = "# The first level\n\npreset = 'Plain'   # small\n# Chosen in review\nSeed = 7 # sixteen\n\
                    size = [40, 20.0, 2_5]\nsurvey = './a.3d'\nstyle = \"tunnels\"\n\n[Relief] # walls\nscale = 2\n\
                    strength = 0.1\n\n[scallops]\nstrength = 0.5\n# The end\n";
    let settings = [
        ("seed", "7"),
        ("size", "[40, 20, 25]"),
        ("style", "tunnels"),
        ("relief.strength", "0.1"),
        ("scallops.strength", "0.5"),
    ];
    for (bom, line_ending) in [("", "\n"), ("\u{feff}", "\n"), ("", "\r\n"), ("\u{feff}", "\r\n")] {
        let encode = |text: &str| format!("{bom}{}", text.replace('\n', line_ending));
        assert_eq!(set_keys(&encode(COMMENTED_RECIPE), &[]), encode(COMMENTED_RECIPE));
        assert_eq!(set_keys(&encode(COMMENTED_RECIPE), &settings), encode(expected));
    }
}

#[test]
fn a_new_key_follows_the_style_of_its_table_and_stays_below_the_file_header() {
    for (source, key, expected) in [
        ("relief.scale = 2\n", "relief.strength", "relief.scale = 2\nrelief.strength = 0.25\n"),
        ("relief = { scale = 2 }\n", "relief.strength", "relief = { scale = 2, strength = 0.25 }\n"),
        ("'relief.strength' = 1\n", "relief.strength", "'relief.strength' = 0.25\n"),
        ("# Header", "voxel_size", "# Header\nvoxel_size = 0.25\n"),
        ("# Header\n\n[relief]\n", "voxel_size", "# Header\n\nvoxel_size = 0.25\n[relief]\n"),
    ] {
        assert_eq!(set_keys(source, &[(key, "0.25")]), expected);
    }
}

#[test]
fn a_changed_preset_writes_only_the_keys_that_differ_from_it() {
    let text = update_text("preset = 'lab' # start\nseed = 3\n", |recipe: &mut Recipe| {
        *recipe = Recipe::preset(Preset::Game);
        recipe.seed = 3;
    });
    assert_eq!(text, "preset = \"game\" # start\nseed = 3\n");
}

#[test]
fn list_items_keep_their_comments_when_others_are_inserted_or_removed() {
    let change = |recipe: &mut Recipe| {
        recipe.edits.retain(|edit| edit.radius != 2.0);
        recipe.set("edits[2].radius", "5").unwrap();
    };
    let remove = |recipe: &mut Recipe| recipe.edits.retain(|edit| edit.radius != 2.0);
    let tables = "[[edits]] # a\nradius = 1\n\n# b\n[[edits]]\nradius = 2\n\n# c\n[[edits]]\nradius = 3\n";
    let kept = "[[edits]] # a\nradius = 1\n\n# c\n[[edits]]\nradius = 3\n";
    assert_eq!(update_text(tables, remove), kept);
    assert_eq!(
        update_text(kept, change),
        format!("{kept}\n[[edits]]\nradius = 5.0\n"),
        "a new item has only the keys that differ from the defaults"
    );
    let inline = "edits = [\n  { radius = 1 }, # a\n  { radius = 2 }, # b\n  { radius = 3 } # c\n]\n";
    let kept = "edits = [\n  { radius = 1 }, # a\n  { radius = 3 } # c\n]\n";
    assert_eq!(update_text(inline, remove), kept);
    assert_eq!(
        update_text(kept, change),
        "edits = [\n  { radius = 1 }, # a\n  { radius = 3 }, # c\n  { radius = 5.0 }\n]\n"
    );
    assert_eq!(
        set_keys("edits = [] # none\n", &[("edits[0].radius", "2")]),
        "edits = [\n    { radius = 2.0 },\n] # none\n"
    );
    assert_eq!(set_keys("seed = 1\n\n# Notes\n\n[[edits]]\n", &[("edits", "[]")]), "seed = 1\n\n# Notes\n");
}

#[test]
fn a_file_that_is_not_a_recipe_of_the_same_kind_is_kept() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("a.toml");
    for contents in [&b"[package]\nname = 'game'"[..], b"kind = 'cavern'", b"seed = ", b"\xff\xfes\0"] {
        fs::write(&path, contents).unwrap();
        let message = Recipe::default().save(&path).unwrap_err().to_string();
        assert!(message.contains("a.toml: the file exists and is not a valid cave recipe"), "{message}");
        assert_eq!(fs::read(&path).unwrap(), contents);
    }
}

/// Sets the parameter that `random` selects to a value within its range, or inserts, removes or changes list items.
fn mutate_parameter<R>(
    parameters: &[&Parameter<R>],
    owner: &mut R,
    random: &mut impl Iterator<Item = usize>,
) {
    let mut next_random = || random.next().unwrap_or(0);
    let is_list =
        |parameter: &&&Parameter<R>| matches!(parameter.kind, Kind::List { .. } | Kind::Points { .. });
    let lists: Vec<_> = parameters.iter().filter(is_list).copied().collect();
    let candidates = if next_random() % 2 == 0 && !lists.is_empty() { &lists } else { parameters };
    let parameter = candidates[next_random() % candidates.len()];
    let choice = next_random();
    let interpolate = |min: f32, max: f32| min + (max - min) * (choice % 997) as f32 / 997.0;
    let value = match (parameter.kind, parameter.get(owner)) {
        (Kind::Number { min, max }, _) => Value::Number(interpolate(min, max)),
        (Kind::Integer { min, max }, _) => Value::Integer((choice as u32).clamp(min, max)),
        (Kind::Size { min, max } | Kind::Point { min, max }, Value::Size(mut size)) => {
            size[choice % 3] = interpolate(min, max);
            Value::Size(size)
        }
        (Kind::Points { min, max }, Value::Points(mut points)) => {
            points.insert(choice % (points.len() + 1), [interpolate(min, max); 3]);
            points.truncate(1 + next_random() % 4);
            Value::Points(points)
        }
        (Kind::Choice(names), _) => Value::Choice(choice % names.len()),
        (Kind::Color, _) => Value::Color((choice % 3 > 0).then_some([choice as u8, 0, 255])),
        (Kind::Override { min, max }, _) => {
            Value::Override((choice % 3 > 0).then_some(interpolate(min, max)))
        }
        (Kind::NamedNumbers { names, min, max }, Value::NamedNumbers(mut numbers)) => {
            numbers.insert(names[choice % names.len()].into(), interpolate(min, max));
            Value::NamedNumbers(numbers)
        }
        (_, Value::Flag(flag)) => Value::Flag(!flag),
        (Kind::Text, _) => Value::Text(["", "a\nb\r\n", "'\"\\ # é", "\0\x7f\t"][choice % 4].into()),
        (Kind::List { item: schema, .. }, Value::List(mut items)) => {
            let index = choice % (items.len() + 1);
            match next_random() % 6 {
                0 => items.clear(),
                1 if index < items.len() => drop(items.remove(index)),
                operation => {
                    if operation < 4 || index == items.len() {
                        items.insert(index, schema.default_item());
                    }
                    let rest: Vec<usize> = (0..16).map(|_| next_random()).collect();
                    let keys: Vec<_> = schema.parameters.iter().collect();
                    mutate_parameter(&keys, &mut items[index], &mut rest.into_iter());
                }
            }
            Value::List(items)
        }
        (_, value) => value,
    };
    parameter.set(owner, value).unwrap();
}

/// Saves three successive sets of changes to each of several spellings of a recipe.
fn check_round_trips<R: Declared>(random: &[usize]) {
    let parameters: Vec<_> = R::parameters().collect();
    let mut random = random.iter().copied().cycle();
    for body in [
        &R::default().to_toml(),
        "",
        "population = { tier = 2, monsters = [{ name = 'a' }, { cost = 2 }] }\nloot = { tables = [{}] }",
        "Population.Tier = 2\n[[Loot.Tables]]\n[[population.zones]]\n[[Loot.Tables.rarities]]\n[[Loot.Tables]]\n",
    ] {
        let mut text = format!("\u{feff}# Header\n\n{body}").replace('\n', "\r\n");
        for _ in 0..3 {
            text = update_text(&text, |recipe: &mut R| {
                recipe.set_base_preset(R::Preset::ALL[random.next().unwrap() % R::Preset::ALL.len()]);
                for _ in 0..6 {
                    mutate_parameter(&parameters, recipe, &mut random);
                }
            });
            assert!(text.starts_with("\u{feff}# Header\r\n\r\n"), "{text}");
            assert_eq!(text.matches('\n').count(), text.matches("\r\n").count());
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 0, ..ProptestConfig::with_cases(16) })]

    #[test]
    fn an_updated_file_parses_to_the_saved_recipe(random in prop::collection::vec(0usize..100_000, 499)) {
        check_round_trips::<Recipe>(&random);
        check_round_trips::<LayersRecipe>(&random);
        check_round_trips::<CavernRecipe>(&random);
    }
}
