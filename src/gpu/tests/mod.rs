//! Tests of the shaders against the CPU reference, and of job invariants. They fail if there is no adapter.

mod detachment;
mod device;
mod jobs;
mod parity;
mod scan;
mod shaders;

use std::sync::LazyLock;

use super::{Gpu, Pipeline, field_passes::FieldPass, pipeline::INITIAL_EXTRA_COMPONENT_CAPACITY};
use crate::{Blueprint, Preset, Recipe, blueprint::Step};

static GPU: LazyLock<Gpu> =
    LazyLock::new(|| Gpu::open().expect("these tests need an adapter; tests/run installs one"));

fn create_pipeline() -> Pipeline {
    Pipeline::new(&GPU).unwrap()
}

/// The `game` preset, in a small box.
fn create_small_recipe(seed: u32) -> Recipe {
    let mut recipe = Recipe::preset(Preset::Game);
    recipe.seed = seed;
    recipe.size = [32.0, 20.0, 24.0];
    recipe
}

/// Runs one step of a blueprint that the pipeline has started.
fn run_step(pipeline: &mut Pipeline, blueprint: &Blueprint, step: Step) {
    pipeline.upload_inputs(step.stage()).unwrap();
    let recorder = &mut pipeline.context.recorder;
    GPU.submit_and_wait(|encoder| {
        let extra_component_capacity = INITIAL_EXTRA_COMPONENT_CAPACITY;
        FieldPass { recorder, blueprint, step, is_fused: false, extra_component_capacity }.queue()?;
        recorder.encode_all(encoder)
    })
    .unwrap();
}
