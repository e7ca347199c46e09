//! The dispatches, barriers and round trips of a generation, which decide its latency on hardware.

use speleo::{
    Blueprint, Preset,
    gpu::{Gpu, Pipeline},
};

use crate::support::{Result, create_recipe, print_heading};

pub fn count_commands() -> Result {
    print_heading(
        "The commands of a generation",
        &["Job", "Dispatches", "Of which indirect", "Compute passes", "Transfers", "Barriers", "Round trips"],
    );
    let mut pipeline = Pipeline::new(&Gpu::open()?)?;
    let mut print_counts = |job: &str, blueprints: &[Blueprint]| -> Result {
        for blueprint in blueprints {
            pipeline.generate(blueprint.clone())?;
        }
        let counts = pipeline.command_counts();
        println!(
            "| {job} | {} | {} | {} | {} | {} | {} |",
            counts.dispatches,
            counts.indirect_dispatches,
            counts.compute_passes,
            counts.transfers,
            counts.barriers,
            counts.round_trips
        );
        Ok(())
    };
    print_counts("A new `game`", &[Blueprint::new(&create_recipe(Preset::Game, 0))?])?;
    let mut recipe = create_recipe(Preset::Showcase, 0);
    let showcase = Blueprint::new(&recipe)?;
    print_counts("A new `showcase`", std::slice::from_ref(&showcase))?;
    // The first revision allocates the checkpoints, and the second resumes from one.
    let [first, second] = [0.8, 0.6].map(|strength| {
        recipe.scallops.strength = strength;
        showcase.revised(&recipe)
    });
    print_counts("Its scallop slider", &[first?, second?])
}
