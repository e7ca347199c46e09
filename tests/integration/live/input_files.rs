//! Recipes, surveys, maps and textures from bytes.

use std::{io, path::Path};

use speleo::{Backend, Generator, Group, Plan, Recipe, formats::Format, glam::IVec3, recipe::InputFiles};

use super::stream_support::{Engine, create_coarse_recipe};

const SURVEY_PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/surveys/pot-v8.3d");
const MAP_PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/maps/den.toml");

fn add_bom_and_crlf(text: &str) -> Vec<u8> {
    format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes()
}

fn create_recipe(key: &str) -> Recipe {
    Recipe::from_bytes(&add_bom_and_crlf(&format!(
        "preset = 'plain'\nvoxel_size = 0.5\n{key} = 'pack/input'\n"
    )))
    .unwrap()
}

fn load_file(recipe: &Recipe, bytes: &[u8]) -> InputFiles {
    InputFiles::load(recipe, |path| {
        assert_eq!(path, Path::new("pack/input"));
        Ok(bytes.to_vec())
    })
    .unwrap()
}

#[test]
fn layout_files_from_bytes_give_the_plan_of_the_file_and_errors_name_the_key_and_the_path() {
    let map_bytes = add_bom_and_crlf(&std::fs::read_to_string(MAP_PATH).unwrap());
    for (key, path, bytes) in
        [("survey", SURVEY_PATH, std::fs::read(SURVEY_PATH).unwrap()), ("map", MAP_PATH, map_bytes)]
    {
        let mut recipe = create_recipe(key);
        let files = load_file(&recipe, &bytes);
        let plan = Plan::with_input_files(&recipe, &files).unwrap();
        let mut inserted_files = InputFiles::default();
        inserted_files.insert("pack/input", bytes.clone());
        assert_eq!(
            Plan::with_input_files(&recipe, &inserted_files).unwrap().stations.len(),
            plan.stations.len()
        );
        for error in [
            InputFiles::load(&recipe, |_| Err(io::ErrorKind::NotFound.into())).unwrap_err(),
            Plan::with_input_files(&recipe, &load_file(&recipe, b"\xff\xfe")).unwrap_err(),
        ] {
            let message = error.to_string();
            assert!(message.contains(&format!("`{key}`")) && message.contains("pack/input"), "{message}");
        }
        recipe.set(key, path).unwrap();
        assert_eq!(format!("{:?}", plan.stations), format!("{:?}", Plan::new(&recipe).unwrap().stations));
        // The file exists, and is not read.
        assert!(Plan::with_input_files(&recipe, &files).unwrap_err().to_string().contains("`InputFiles`"));
    }
    assert!(Recipe::from_bytes(b"seed = \xff").unwrap_err().to_string().contains("UTF-8"));
}

#[test]
fn a_stream_regenerates_when_only_the_bytes_of_its_map_change() {
    let mut engine = Engine::new(Backend::Cpu, create_coarse_recipe(1));
    let (recipe, text) = (create_recipe("map"), std::fs::read_to_string(MAP_PATH).unwrap());
    let [first_rock, second_rock] = [1, 2].map(|seed| {
        let files = load_file(&recipe, format!("seed = {seed}\n{text}").as_bytes());
        engine.stream.set_recipe(recipe.clone(), files).unwrap();
        assert_eq!(engine.run_until_idle().ready_regions, [IVec3::ZERO]);
        engine.get_rock()
    });
    assert!(first_rock != second_rock);
}

#[test]
fn textures_from_bytes_are_decoded_and_exported() {
    let image = image::RgbImage::from_pixel(4, 4, image::Rgb([200, 30, 40]));
    let mut png = Vec::new();
    image.write_to(&mut io::Cursor::new(&mut png), image::ImageFormat::Png).unwrap();
    let mut recipe = create_recipe("appearance.walls_color_map");
    recipe.export.texture = true;
    let files = load_file(&recipe, &png);
    assert_eq!(recipe.appearance.load_textures_from(Group::Walls, &files).unwrap().color, Some(image));
    let message = recipe
        .appearance
        .load_textures_from(Group::Walls, &load_file(&recipe, b"text"))
        .unwrap_err()
        .to_string();
    assert!(message.contains("`appearance.walls_color_map`") && message.contains("pack/input"), "{message}");

    let mut generator = Generator::new(Backend::Cpu).unwrap();
    generator.set_input_files(files);
    generator.generate(&recipe).unwrap().write(Format::Glb, &mut Vec::new()).unwrap();
}
