//! `speleo check`: generates a range of seeds, lists their faults, and fails if there are any.

use std::ops::Range;

use clap::Args;
use serde_json::json;
use speleo::{
    Backend, Generator, Recipe, Result,
    recipe::Boundary,
    tiles::{CavernRecipe, LayersRecipe, TileRecipe},
};

use super::{
    console::{start_progress_bar, write_stdout},
    parsers::parse_seed_range,
    recipe::{RecipeArguments, RecipeKind},
};

#[derive(Args)]
pub struct CheckArguments {
    /// The kind of recipe.
    #[arg(ignore_case = true)]
    kind: RecipeKind,
    #[command(flatten)]
    recipe: RecipeArguments,
    /// Check the seeds from A up to, but not including, B [default: the recipe's seed]
    #[arg(long, value_name = "A..B", value_parser = parse_seed_range, conflicts_with = "seed")]
    seeds: Option<Range<u32>>,
    /// The backend that generates a cave.
    #[arg(long, default_value = "auto", ignore_case = true)]
    backend: Backend,
    /// Print the result as JSON.
    #[arg(long)]
    json: bool,
}

pub fn run_check(arguments: &CheckArguments) -> Result<()> {
    match arguments.kind {
        RecipeKind::Cave => check_caves(arguments),
        RecipeKind::Layers => check_maps::<LayersRecipe>(arguments),
        RecipeKind::Cavern => check_maps::<CavernRecipe>(arguments),
    }
}

fn check_caves(arguments: &CheckArguments) -> Result<()> {
    let mut recipe: Recipe = arguments.recipe.load_recipe()?;
    recipe.validate()?;
    let mut generator = Generator::new(arguments.backend)?;
    check_seeds(arguments, recipe.seed, |seed| {
        recipe.seed = seed;
        let cave = generator.generate(&recipe)?;
        let audit = cave.mesh()?.audit();
        // Edits can detach rock and enclose air pockets, so several components are allowed.
        let is_edited = !recipe.edits.is_empty();
        let is_mesh_valid = match recipe.boundary {
            _ if recipe.is_open() => audit.is_manifold(),
            Boundary::Closed if is_edited => audit.is_manifold() && audit.open_edges == 0,
            Boundary::Closed => audit.is_closed_cave(),
            _ => audit.is_manifold(),
        };
        let mesh_fault = (!is_mesh_valid).then(|| format!("the mesh is not sound: {audit:?}"));
        let faults = if recipe.is_playable() { cave.walk()?.faults.as_slice() } else { &[] };
        Ok(mesh_fault.into_iter().chain(faults.iter().map(ToString::to_string)).collect())
    })
}

fn check_maps<R: TileRecipe>(arguments: &CheckArguments) -> Result<()> {
    let recipe: R = arguments.recipe.load_recipe()?;
    recipe.validate()?;
    check_seeds(arguments, recipe.seed(), |seed| recipe.with_seed(seed).faults())
}

/// Runs `find_faults` for each seed of `--seeds`, or for `default_seed`. An error from it counts as a fault of that
/// seed, and the remaining seeds are still checked.
fn check_seeds(
    arguments: &CheckArguments,
    default_seed: u32,
    mut find_faults: impl FnMut(u32) -> Result<Vec<String>>,
) -> Result<()> {
    let seeds =
        arguments.seeds.as_ref().map_or(default_seed..=default_seed, |seeds| seeds.start..=seeds.end - 1);
    let seed_count = u64::from(seeds.end() - seeds.start()) + 1;
    let progress = start_progress_bar(seed_count);
    let mut failures = Vec::new();
    for seed in progress.wrap_iter(seeds) {
        let faults = find_faults(seed).unwrap_or_else(|error| vec![error.to_string()]);
        if !arguments.json {
            for fault in &faults {
                progress.suspend(|| write_stdout(&format!("seed {seed}: {fault}\n")))?;
            }
        }
        if !faults.is_empty() {
            failures.push(json!({ "seed": seed, "faults": faults }));
        }
    }
    if arguments.json {
        let summary = json!({ "checked": seed_count, "failed": failures.len(), "failures": failures });
        write_stdout(&format!("{summary:#}\n"))?;
    }
    if !failures.is_empty() {
        return Err(std::io::Error::other(format!("{} of {seed_count} seeds failed", failures.len())).into());
    }
    eprintln!("{seed_count} of {seed_count} seeds passed");
    Ok(())
}
