use std::ops::Range;

use proptest::{prelude::ProptestConfig, test_runner::RngSeed};

use crate::tiles::{CavernRecipe, CavernStyle, TileMap, TileRecipe};

pub fn create_seeded_config(case_count: u32) -> ProptestConfig {
    ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::with_cases(case_count)
    }
}

/// The default cavern recipe in each style, for each of `seeds`.
pub fn create_cavern_recipes(seeds: Range<u32>) -> impl Iterator<Item = CavernRecipe> {
    seeds.flat_map(|seed| {
        CavernStyle::ALL.iter().map(move |&style| CavernRecipe { seed, style, ..Default::default() })
    })
}

pub fn generate_caverns(seeds: Range<u32>) -> impl Iterator<Item = TileMap> {
    create_cavern_recipes(seeds).map(|recipe| recipe.generate().unwrap())
}
