//! `survey_prefix`, and the errors and corridors of playable surveys.

use glam::{IVec3, ivec3};
use tempfile::NamedTempFile;

use super::{
    survex::{LegKind, Lrud, SurvexData, SurvexLeg, parse_file},
    tests::{encode_survey, get_fixture_path},
};
use crate::{Backend, Blueprint, Error, Generator, Plan, Preset, Recipe};

/// The legs of the survey `name` through `stations`, which are in metres east, north and up.
fn create_legs(name: &str, stations: impl IntoIterator<Item = IVec3>) -> Vec<SurvexLeg> {
    let stations: Vec<IVec3> = stations.into_iter().map(|station| 100 * station).collect();
    stations
        .array_windows()
        .map(|&ends| SurvexLeg { ends, kind: LegKind::Passage, survey: name.into() })
        .collect()
}

/// The `game` preset with `survey`, and the file that it names.
fn create_game_recipe(survey: &SurvexData) -> (Recipe, NamedTempFile) {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, encode_survey(survey)).unwrap();
    (Recipe { survey: file.path().into(), ..Recipe::preset(Preset::Game) }, file)
}

fn with_prefix(recipe: &Recipe, prefix: &str) -> Recipe {
    Recipe { survey_prefix: prefix.into(), ..recipe.clone() }
}

#[test]
fn prefix_selects_nested_surveys_in_any_case_and_format_version() {
    for version in [3, 7, 8] {
        let recipe = Recipe { survey: get_fixture_path(version), ..Recipe::default() };
        let plan = Plan::new(&with_prefix(&recipe, "pot.a")).unwrap();
        // The legs of `stream_passage_16` total 55.1 m. `pot.a_separate_rift` starts with the same characters.
        assert!((plan.length() - 55.1).abs() < 3.0 && plan.survey.unwrap().pieces == 1, "{}", plan.length());
        for spelling in ["POT.A", " pot.a. ", "Pot.A.stream_passage_16."] {
            assert_eq!(Plan::new(&with_prefix(&recipe, spelling)).unwrap(), plan, "{spelling}");
        }
        assert_eq!(Plan::new(&with_prefix(&recipe, "pot")).unwrap(), Plan::new(&recipe).unwrap());
    }
}

#[test]
fn unknown_prefix_error_lists_the_available_prefixes() {
    let recipe = Recipe { survey: get_fixture_path(8), ..Recipe::default() };
    let get_message =
        |recipe: &Recipe, prefix| Blueprint::new(&with_prefix(recipe, prefix)).unwrap_err().to_string();
    // `pot.surface` exists, but has no passage.
    for prefix in ["pot.a_sep", "pot.surface"] {
        let message = get_message(&recipe, prefix);
        assert!(message.contains(&format!("`survey_prefix` cannot be {prefix:?}")), "{message}");
        assert!(
            message.contains("\"pot.a_separate_rift\" (12 m)") && message.contains("\"pot.a\""),
            "{message}"
        );
    }
    let message = get_message(&recipe, "upper");
    assert!(message.contains("file: \"pot.the_entrance_series_of_1974.upper\""), "{message}");
    assert!(get_message(&Recipe::default(), "pot").contains("unless `survey` names a file"));
    let legs = create_legs("", [IVec3::ZERO, IVec3::X]);
    let (unnamed, _file) = create_game_recipe(&SurvexData { legs, ..SurvexData::default() });
    assert!(get_message(&unnamed, "pot").contains("no named surveys"));
}

#[test]
fn unnamed_leg_takes_the_survey_of_its_stations_with_the_separator_of_the_header() {
    let mut file = b"Survex 3D Image File\nv8\ntitle\0\0:\n@0\n\0\0\x0f".to_vec();
    let [from, to] = [[0; 12], [1; 12]];
    for item in [&from[..], b"\x60", &to, b"\x82\x05A:B:1", &from, b"\x82\x112", &to, b"\0"] {
        file.extend(item);
    }
    let survey = parse_file(&file).unwrap();
    assert_eq!((&*survey.legs[0].survey, &*survey.normalise_name("a:B:")), ("a.b", "a.b"));
}

#[test]
fn oversized_survey_is_refused_with_prefixes_that_fit() {
    let create_zigzag = |name: &str, north: i32, leg_count: i32| {
        create_legs(name, (0..=leg_count).map(|index| ivec3(100 * (index % 2), north + 9 * (index / 2), 0)))
    };
    let legs = [create_zigzag("system.west", 0, 590), create_zigzag("system.east.inlet", -100, 2)].concat();
    let (recipe, _file) = create_game_recipe(&SurvexData { legs, ..SurvexData::default() });
    let error = Blueprint::new(&recipe).unwrap_err().to_string();
    assert!(error.ends_with("`survey_prefix`, such as \"system.east\" (200 m)"), "{error}");
    assert!(Blueprint::new(&with_prefix(&recipe, "system.east")).is_ok());
}

#[test]
fn destination_in_a_separate_piece_is_refused_before_generation() {
    let legs = [("cave.north", 30), ("cave.south", 0)]
        .map(|(name, north)| create_legs(name, [ivec3(0, north, 0), ivec3(10, north, 0)]))
        .concat();
    let entrances = vec![IVec3::ZERO, ivec3(0, 3000, 0)];
    let (mut recipe, _file) = create_game_recipe(&SurvexData { legs, entrances, ..SurvexData::default() });
    let Err(Error::Disconnected(message)) = Blueprint::new(&recipe) else {
        panic!("expected `Disconnected`")
    };
    for expected in
        ["2 separate pieces", "portal 1", "`*equate`", "`survey_prefix`", "\"cave.north\"", "\"cave.south\""]
    {
        assert!(message.contains(expected), "{message}");
    }
    assert!(Blueprint::new(&with_prefix(&recipe, "cave.north")).is_ok());
    assert!(Blueprint::new(&Recipe { playable: false, ..recipe.clone() }).is_ok());
    recipe.export.allow_faults = true;
    assert!(Blueprint::new(&recipe).is_ok());
}

/// A short passage to the foot of an aven that is `height` metres high, with a chamber at its top.
fn create_aven(height: i32) -> SurvexData {
    let stations = [IVec3::ZERO, ivec3(8, 0, 0), ivec3(8, 0, height)];
    let distances = [[1.0; 4], [1.0; 4], [4.0, 4.0, 3.0, 1.0]];
    let tube = (stations.into_iter().zip(distances))
        .map(|(station, distances)| Lrud { coordinates: 100 * station, distances: distances.map(Some) });
    SurvexData {
        legs: create_legs("aven", stations),
        entrances: vec![IVec3::ZERO],
        tubes: vec![tube.collect()],
        separator: None,
    }
}

#[test]
fn chamber_at_the_top_of_an_aven_is_reachable() {
    // `Blueprint::new` fails unless the corridor reaches the chamber.
    for (height, slope) in [(12, 25.0), (150, 45.0)] {
        let (mut recipe, _file) = create_game_recipe(&create_aven(height));
        (recipe.walker.slope, recipe.voxel_size) = (slope, 0.5);
        Blueprint::new(&recipe).unwrap();
    }
    let mut generator = Generator::new(Backend::Cpu).unwrap();
    let (mut recipe, _file) = create_game_recipe(&create_aven(12));
    for can_climb in [false, true] {
        recipe.walker.climb = can_climb;
        let cave = generator.generate(&recipe).unwrap();
        cave.verify().unwrap();
        assert_eq!(cave.walk().unwrap().routes.len(), 1);
    }
}
