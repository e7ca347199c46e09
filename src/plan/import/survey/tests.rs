//! Survey import, tested against files that Survex wrote from `tests/surveys/pot.svx`.

use glam::{IVec3, Vec2, Vec3, dvec3, ivec3, vec2, vec3};
use petgraph::unionfind::UnionFind;
use proptest::prelude::*;

use super::{
    convert_survey,
    sizes::TYPICAL_EROSION,
    survex::{LegKind, Lrud, SurvexData, SurvexLeg, SurveyCoordinates, parse_file},
};
use crate::{
    Backend, Blueprint, Generator, Plan, Preset, Recipe,
    plan::types::{SectionType, Station},
};

pub(super) fn get_fixture_path(version: u8) -> std::path::PathBuf {
    format!("{}/tests/surveys/pot-v{version}.3d", env!("CARGO_MANIFEST_DIR")).into()
}

fn read_fixture(version: u8) -> Vec<u8> {
    std::fs::read(get_fixture_path(version)).unwrap()
}

fn create_recipe() -> Recipe {
    Recipe { survey: get_fixture_path(8), ..Recipe::preset(Preset::System) }
}

/// Encodes a version 8 file, following only the specification. Each station is named after its coordinates.
pub(super) fn encode_survey(survey: &SurvexData) -> Vec<u8> {
    let mut file = b"Survex 3D Image File\nv8\ntitle\0EPSG:32634\n@0\n\0\0".to_vec();
    let mut name_length = 0;
    for SurvexLeg { ends: [from, to], kind, survey: name } in &survey.legs {
        let code = match kind {
            LegKind::Passage => 0x40,
            LegKind::Surface => 0x41,
            LegKind::Duplicate => 0x42,
            LegKind::Splay => 0x44,
        };
        file.push(0x0f);
        file.extend(encode_integers(from.as_ref()));
        file.extend([code, 0, std::mem::replace(&mut name_length, name.len() as u8), name.len() as u8]);
        file.extend(name.bytes());
        file.extend(encode_integers(to.as_ref()));
    }
    let mut write_named_item = |code: u8, station: SurveyCoordinates, payload: &[i32]| {
        let name = station.to_string().into_bytes();
        file.extend([code, 0, name_length, name.len() as u8]);
        name_length = name.len() as u8;
        file.extend(name);
        file.extend(encode_integers(payload));
    };
    for &entrance in &survey.entrances {
        write_named_item(0x86, entrance, entrance.as_ref());
    }
    for tube in &survey.tubes {
        for (index, &Lrud { coordinates, distances }) in tube.iter().enumerate() {
            write_named_item(0x82, coordinates, coordinates.as_ref());
            let centimetres = distances.map(|metres| metres.map_or(-1, |metres| (100.0 * metres) as i32));
            write_named_item(0x32 + u8::from(index + 1 == tube.len()), coordinates, &centimetres);
        }
    }
    file.push(0);
    file
}

fn encode_integers(values: &[i32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

fn encode_passages(legs: impl Iterator<Item = [SurveyCoordinates; 2]>) -> Vec<u8> {
    let legs = legs.map(|ends| SurvexLeg { ends, kind: LegKind::Passage, survey: "".into() }).collect();
    encode_survey(&SurvexData { legs, ..SurvexData::default() })
}

/// A version 8 header up to the file flags, followed by `parts`.
fn prepend_header(parts: &[&[u8]]) -> Vec<u8> {
    [b"Survex 3D Image File\nv8\nt\n@0\n", &parts.concat()[..]].concat()
}

/// The error message for a survey file with `contents`. It must start with the file's path.
fn get_import_error(contents: &[u8]) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, contents).unwrap();
    let message =
        Blueprint::new(&Recipe { survey: file.path().into(), ..create_recipe() }).unwrap_err().to_string();
    assert!(message.starts_with(file.path().to_str().unwrap()), "{message}");
    message
}

fn compute_eroded_size(station: &Station) -> Vec2 {
    vec2(station.width, station.height) + 2.0 * TYPICAL_EROSION
}

/// Eight stations on a coarse lattice, so that there are repeated, crossing, vertical and zero-length legs.
fn arbitrary_survey() -> impl Strategy<Value = SurvexData> {
    let kinds = [LegKind::Passage, LegKind::Passage, LegKind::Duplicate, LegKind::Splay, LegKind::Surface];
    let distance = prop::option::of(prop::sample::select(vec![0.0f32, 0.25, 2.0, 9.0, 400.0]));
    let lrud = (0..8usize, prop::array::uniform4(distance));
    (
        prop::sample::select(vec![1, 40, 500]),
        prop::array::uniform8([-2..3, -2..3, -2..3]),
        prop::collection::vec(([0..8usize, 0..8usize], prop::sample::select(kinds.to_vec())), 1..24),
        prop::collection::vec(0..8usize, 0..3),
        prop::collection::vec(prop::collection::vec(lrud, 1..5), 0..3),
    )
        .prop_map(|(scale, cells, legs, entrances, tubes)| {
            let stations: [IVec3; 8] = cells.map(|cell| scale * IVec3::from(cell));
            SurvexData {
                legs: legs
                    .into_iter()
                    .map(|(ends, kind)| SurvexLeg {
                        ends: ends.map(|end| stations[end]),
                        kind,
                        survey: "a.b".into(),
                    })
                    .collect(),
                separator: None,
                entrances: entrances.into_iter().map(|index| stations[index]).collect(),
                tubes: tubes
                    .into_iter()
                    .map(|tube| {
                        tube.into_iter()
                            .map(|(index, distances)| Lrud { coordinates: stations[index], distances })
                            .collect()
                    })
                    .collect(),
            }
        })
}

#[test]
fn every_version_matches_dump3d_output() {
    let survey = parse_file(&read_fixture(8)).unwrap();
    let count_legs = |kind: LegKind| survey.legs.iter().filter(|leg| leg.kind == kind).count();
    assert_eq!(
        [LegKind::Passage, LegKind::Duplicate, LegKind::Splay, LegKind::Surface].map(count_legs),
        [9, 3, 4, 1]
    );
    assert_eq!(survey.entrances, [ivec3(451_264_567, 541_234_589, 150_000)]);
    let distances: Vec<_> = survey.tubes.iter().map(|tube| (tube.len(), tube[0].distances)).collect();
    assert_eq!(
        distances,
        [
            (1, [Some(400.0), None, None, None]),
            (1, [Some(0.8), None, Some(1.0), None]),
            (3, [1.0, 3.0, 2.0, 1.0].map(Some))
        ]
    );
    for version in [5, 6, 7] {
        assert_eq!(parse_file(&read_fixture(version)).unwrap(), survey, "v{version}");
    }
    assert_eq!(parse_file(&read_fixture(3)).unwrap(), SurvexData { tubes: Vec::new(), ..survey });
}

#[test]
fn plan_has_only_passage_legs_with_surveyed_sizes() {
    let plan = Plan::new(&create_recipe()).unwrap();
    let fitted = plan.survey.unwrap();
    assert_eq!((fitted.origin, fitted.pieces), (dvec3(4_512_646.0, 5_412_348.0, 1492.0), 2));
    // Regression range.
    assert!(
        fitted.size.cmplt(vec3(76.0, 38.0, 42.0)).all(),
        "the box {} includes the surface leg",
        fitted.size
    );
    // 94.1 m of legs including the duplicate that connects the sump. The resurvey would add 20 m and a loop.
    assert!((plan.length() - 94.1).abs() < 4.0, "{}", plan.length());
    assert_eq!(plan.legs.len() + fitted.pieces - plan.stations.len(), 1);
    assert_eq!(plan.passages.iter().filter(|passage| passage.section_type == SectionType::Shaft).count(), 1);
    // The entrance leads north, with 1 m to the left, 3 m to the right, 2 m up and 1 m down.
    let entrance = &plan.stations[0];
    assert!((compute_eroded_size(entrance) - vec2(4.0, 3.0)).length() < 1e-3);
    let floor = entrance.position - Vec3::Y * (entrance.floor + TYPICAL_EROSION);
    assert!(floor.distance(vec3(-0.33 + 1.0, 8.0 - 1.0, 2.11)) < 0.03, "{floor}");
    // The sump is measured only by splays. Regression range.
    let sump = plan.stations.iter().max_by(|a, b| a.position.x.total_cmp(&b.position.x)).unwrap();
    assert!((compute_eroded_size(sump) - vec2(5.0, 4.0)).length() < 0.3, "{sump:?}");
}

#[test]
fn mesh_is_manifold_and_open_only_with_open_boundary() {
    let mut generator = Generator::new(Backend::Cpu).unwrap();
    let mut recipe = Recipe { voxel_size: 0.4, ..create_recipe() };
    let audit = generator.generate(&recipe).unwrap().mesh().unwrap().audit();
    assert!(audit.is_manifold() && audit.open_edges == 0 && audit.surfaces == 2, "{audit:?}");
    recipe.boundary = crate::recipe::Boundary::Open;
    assert!(generator.generate(&recipe).unwrap().mesh().unwrap().audit().open_edges > 0);
}

#[test]
fn saved_recipe_references_survey_by_relative_path() {
    let root = tempfile::tempdir().unwrap();
    let [project, moved] = ["project", "moved"].map(|name| root.path().join(name));
    for directory in ["data", "levels/one"] {
        std::fs::create_dir_all(project.join(directory)).unwrap();
    }
    let recipe = Recipe { survey: project.join("data/pot.3d"), voxel_size: 1.0, ..create_recipe() };
    std::fs::write(&recipe.survey, read_fixture(8)).unwrap();
    let cave = Generator::new(Backend::Cpu).unwrap().generate(&recipe).unwrap();
    cave.save(project.join("levels/one/pot.toml")).unwrap();
    std::fs::rename(project, &moved).unwrap();
    assert_eq!(
        &Plan::new(&Recipe::open(moved.join("levels/one/pot.toml"), None).unwrap()).unwrap(),
        cave.plan()
    );
}

#[test]
fn invalid_file_error_names_path_and_cause() {
    let extreme_coordinates: &[u8] = &[0xff, 0xff, 0xff, 0x7f, 0, 0, 0, 0x80, 0, 0, 0, 0];
    for (contents, expected) in [
        (b"*begin pot\n".to_vec(), "not a Survex .3d file"),
        (b"Survex 3D Image File\r\nv0.01\r\n".to_vec(), "\"v0.01\""),
        (prepend_header(&[&[0x80, 0, 0]]), "extended elevation"),
        (prepend_header(&[&[0, 0, 0]]), "no underground legs"),
        (prepend_header(&[&[0, 0x20]]), "no item 0x20"),
        (
            prepend_header(&[&[0, 0x0f], &[0; 12], &[0x60], extreme_coordinates, &[0, 0]]),
            "the limit is 16000 m",
        ),
        (encode_passages((0..4).map(|y| [ivec3(0, y, 0), ivec3(800_000, y, 0)])), "the limit is 30000 m"),
        (encode_passages((0..30_001).map(|x| [ivec3(x, 0, 0), ivec3(x, 1, 0)])), "30001 underground legs"),
        (encode_passages((0..2500).map(|n| [ivec3(n / 50, 0, 0), ivec3(n % 50, 1, 0)])), "2401 loops"),
    ] {
        let message = get_import_error(&contents);
        assert!(message.contains(expected), "{message}");
    }
    for contents in [3, 7, 8].map(read_fixture) {
        assert!((0..contents.len()).all(|length| parse_file(&contents[..length]).is_err()));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::with_cases(1500) })]

    #[test]
    fn corrupted_file_yields_error_or_finite_plan(
        version in prop::sample::select(vec![3, 5, 7, 8]),
        corruptions in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..4),
    ) {
        let mut bytes = read_fixture(version);
        for (index, byte) in corruptions {
            *index.get_mut(&mut bytes) = byte;
        }
        if let Ok(plan) = parse_file(&bytes).and_then(|survey| convert_survey(&create_recipe(), &survey)) {
            let half_size = plan.size(&create_recipe()) / 2.0;
            prop_assert!(plan.stations.iter().all(|station| station.position.abs().cmple(half_size).all()));
            prop_assert!(plan.stations.iter().all(|station| station.area() > 0.0 && station.velocity.is_finite()));
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::with_cases(100) })]

    #[test]
    fn any_survey_round_trips_and_its_plan_is_translation_invariant(survey in arbitrary_survey()) {
        prop_assert_eq!(&parse_file(&encode_survey(&survey)).unwrap(), &survey);
        let has_passage = survey.legs.iter().any(|leg| leg.ends[0] != leg.ends[1] && leg.kind == LegKind::Passage);
        let recipe = Recipe { voxel_size: 1.0, ..create_recipe() };
        let Ok(plan) = convert_survey(&recipe, &survey) else {
            prop_assert!(!has_passage);
            return Ok(());
        };
        let mut sets = UnionFind::<usize>::new(plan.stations.len());
        let union_count = plan.legs.iter().filter(|leg| sets.union(leg.from, leg.to)).count();
        prop_assert_eq!(plan.stations.len() - union_count, plan.survey.unwrap().pieces);

        let mut translated = survey.clone();
        let leg_ends = translated.legs.iter_mut().flat_map(|leg| &mut leg.ends);
        let tube_stations = translated.tubes.iter_mut().flatten().map(|lrud| &mut lrud.coordinates);
        for coordinates in leg_ends.chain(tube_stations).chain(&mut translated.entrances) {
            *coordinates += ivec3(-451_234_500, 941_234_500, 150_000);
        }
        prop_assert_eq!(&convert_survey(&recipe, &translated).unwrap().stations, &plan.stations);

        let grid = crate::field::VoxelGrid::from_size(plan.size(&recipe), recipe.voxel_size);
        let inputs = Blueprint::from_plan(&recipe, plan.into(), grid, crate::blueprint::Coverage::NearWalls).unwrap().inputs;
        prop_assert!(inputs.shapes.iter().all(|shape| shape.offset.is_finite() && shape.start_section.is_finite()));
        prop_assert!(inputs.sources.iter().flat_map(|source| source.frame.weights).all(f32::is_finite));
    }
}
