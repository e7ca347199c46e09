//! Tile map generation.

use speleo::{
    glam::IVec2,
    tiles::{CavernRecipe, CavernStyle, Layers, LayersRecipe, TileRecipe},
};

use crate::support::{FIRST_SEED, Result, measure_median_duration, print_duration_row, print_heading};

const SEED_COUNT: u32 = 41;

fn measure_operation<R: TileRecipe, T>(
    label: &str,
    recipe: &R,
    operation: impl Fn(&R) -> speleo::Result<T>,
) -> Result {
    let median_ms =
        measure_median_duration(SEED_COUNT, |index| Ok(operation(&recipe.with_seed(FIRST_SEED + index))?))?;
    print_duration_row(label, median_ms);
    Ok(())
}

pub fn measure_tile_maps() -> Result {
    print_heading("Tile maps", &["Measure", "Time"]);
    let mut recipe = LayersRecipe::default();
    let default_density = recipe.packs.density;
    for (width, height) in [(1897, 949), (6000, 3000)] {
        recipe.width = width;
        recipe.height = height;
        for (density, variant) in [(0.0, "tiles alone"), (default_density, "with packs")] {
            recipe.packs.density = density;
            measure_operation(
                &format!("`layers`, {width} × {height}, {variant}"),
                &recipe,
                TileRecipe::generate,
            )?;
        }
    }
    measure_operation("One 64 × 64 part of that, from the recipe", &recipe, |recipe| {
        // Prime strides scatter the parts over the world.
        let origin = IVec2::new(recipe.seed as i32 * 61 % 6000, recipe.seed as i32 * 71 % 2900);
        Layers::new(recipe)?.part(origin, IVec2::splat(64))
    })?;

    let mut recipe = CavernRecipe::default();
    for &style in CavernStyle::ALL {
        recipe.style = style;
        for (width, height, pack_count) in [(128, 96, 12), (405, 304, 120)] {
            recipe.width = width;
            recipe.height = height;
            recipe.packs.count = pack_count;
            let label = format!("`cavern`, {}, {width} × {height}", style.name());
            measure_operation(&label, &recipe, TileRecipe::generate)?;
        }
    }
    Ok(())
}
