//! Tests of terrain, from files to exports. Those that generate a cave fail if there is no adapter.

mod collars;
mod files;
mod layout;

use std::sync::{LazyLock, Mutex};

use glam::Vec2;

use crate::{Backend, Blueprint, Cave, Generator, Preset, Recipe, recipe::InputFiles};

const HEIGHTMAP_PATH: &str = "valley.raw";
/// Of the test heightmaps. Their cells are not a multiple of any voxel size.
const RESOLUTION: usize = 129;
const SIZE: f32 = 170.0;
const HEIGHT_RANGE: [f32; 2] = [-40.0, 88.0];

static GENERATOR: LazyLock<Mutex<Generator>> =
    LazyLock::new(|| Generator::new(Backend::Gpu).expect("these tests need an adapter").into());

fn generate_cave(recipe: &Recipe, files: &InputFiles) -> Cave {
    let blueprint = Blueprint::with_input_files(recipe, files).unwrap();
    let mut generator = GENERATOR.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
    generator.build(blueprint).and_then(|cave| generator.mend(cave)).unwrap()
}

/// A small playable cave with coarse voxels and no terrain.
fn create_small_recipe(seed: u32) -> Recipe {
    Recipe { seed, size: [36.0, 18.0, 30.0], voxel_size: 0.5, ..Recipe::preset(Preset::Game) }
}

/// [`create_small_recipe`] under a raw heightmap, whose height in metres at each x and z is `get_height`.
fn create_recipe_under(seed: u32, get_height: impl Fn(Vec2) -> f32) -> (Recipe, InputFiles) {
    let mut recipe = create_small_recipe(seed);
    recipe.terrain.heightmap = HEIGHTMAP_PATH.into();
    recipe.terrain.size = vec![SIZE; 2];
    recipe.terrain.height_range = HEIGHT_RANGE.into();
    let samples = (0..RESOLUTION * RESOLUTION).flat_map(|index| {
        let coordinates = Vec2::new((index % RESOLUTION) as f32, (index / RESOLUTION) as f32);
        let height = get_height((coordinates / (RESOLUTION - 1) as f32 - 0.5) * SIZE);
        let fraction = (height - HEIGHT_RANGE[0]) / (HEIGHT_RANGE[1] - HEIGHT_RANGE[0]);
        ((fraction * f32::from(u16::MAX)).round() as u16).to_le_bytes()
    });
    let mut files = InputFiles::default();
    files.insert(HEIGHTMAP_PATH, samples.collect());
    (recipe, files)
}

/// A ridge along z with gullies, whose flanks reach the floor of a valley 34 m from it.
fn get_ridge_height(point: Vec2) -> f32 {
    (16.0 - 0.65 * point.x.abs()).max(-6.0)
        + 1.5 * libm::sinf(0.3 * point.y)
        + 0.25 * libm::sinf(2.1 * point.x + 1.7 * point.y)
}
