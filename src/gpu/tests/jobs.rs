//! A job gives the same cave however it is sliced, resumed or rerun.

use std::{sync::Arc, time::Duration};

use super::{GPU, create_pipeline, create_small_recipe, run_step};
use crate::{
    Blueprint, Cave, Mesh, Preset, Recipe,
    blueprint::{Coverage, Step},
    gpu::{
        Pipeline,
        ids::TextureId,
        page_pool::count_page_chunks,
        recorder::{ARGS_CAPACITY, MAX_TIMED_PASSES},
        status::MAX_PAGES,
    },
    process::PROCESSES,
    recipe::{Boundary, Parameter, Stage, Style},
};

fn generate_from_scratch(recipe: &Recipe) -> Cave {
    create_pipeline().generate(Blueprint::new(recipe).unwrap()).unwrap()
}

fn run_passes(pipeline: &mut Pipeline, max_pass_count: usize) {
    GPU.submit_and_wait(|encoder| pipeline.record(encoder, max_pass_count)).unwrap();
}

fn set_all_strengths(recipe: &mut Recipe, strength: &str) {
    for process in PROCESSES {
        recipe.set(&format!("{}.strength", process.table_name()), strength).unwrap();
    }
}

fn have_same_mesh(a: &Cave, b: &Cave) -> bool {
    a.mesh().unwrap() == b.mesh().unwrap()
}

/// The triangles as positions, in an order that does not depend on chunks or pages.
fn sort_triangles(mesh: &Mesh) -> Vec<[[u32; 3]; 3]> {
    let get_position_bits =
        |triangle: &[u32; 3]| triangle.map(|index| mesh.vertices[index as usize].position.map(f32::to_bits));
    let mut triangles: Vec<_> = mesh.triangles.iter().map(get_position_bits).collect();
    triangles.sort_unstable();
    triangles
}

#[test]
fn one_pass_at_a_time_gives_the_same_bytes() {
    let mut pipeline = create_pipeline();
    pipeline.start(Blueprint::new(&create_small_recipe(1)).unwrap()).unwrap();
    while pipeline.passes_left() > 0 {
        assert!(pipeline.poll().unwrap().is_none());
        run_passes(&mut pipeline, 1);
    }
    assert!(have_same_mesh(
        &pipeline.poll().unwrap().unwrap(),
        &generate_from_scratch(&create_small_recipe(1))
    ));
    assert!(pipeline.poll().unwrap().is_none());
}

#[test]
fn a_job_in_batches_or_in_frames_completes_on_the_only_thread_of_a_pool() {
    let recipe = Recipe { voxel_size: 0.5, ..create_small_recipe(1) };
    let [batched, budgeted] = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap().install(|| {
        let mut pipeline = create_pipeline();
        pipeline.start(Blueprint::new(&recipe).unwrap()).unwrap();
        let mut batch_count = 0;
        while let pass_count @ 1.. = pipeline.passes_in_batch() {
            run_passes(&mut pipeline, pass_count);
            batch_count += 1;
        }
        assert_eq!(batch_count, 3);
        let batched = pipeline.poll().unwrap().unwrap();
        pipeline.start(Blueprint::new(&recipe).unwrap()).unwrap();
        while pipeline.passes_left() > 0 {
            GPU.submit_and_wait(|encoder| pipeline.record_within(encoder, Duration::from_secs(1))).unwrap();
        }
        [batched, pipeline.poll().unwrap().unwrap()]
    });
    assert!(have_same_mesh(&batched, &budgeted));
}

#[test]
fn passes_in_slices_give_the_same_bytes_even_if_the_job_is_replaced_within_one() {
    let mut pipeline = create_pipeline();
    let first = Blueprint::new(&create_small_recipe(1)).unwrap();

    let mut recipe = create_small_recipe(1);
    recipe.wetness.strength = 0.2;
    let revised = first.revised(&recipe).unwrap();
    let mut frame_count = 0;
    pipeline.start(first).unwrap();
    let pass_count = pipeline.passes_left();
    while pipeline.passes_left() > 0 {
        GPU.submit_and_wait(|encoder| pipeline.record_within(encoder, Duration::ZERO)).unwrap();
        frame_count += 1;
        if frame_count % 101 == 0 && frame_count < 700 {
            pipeline.start(revised.clone()).unwrap();
        }
    }
    // Regression range.
    assert!(frame_count > 5 * pass_count, "{frame_count} frames for {pass_count} passes");
    let cave = pipeline.poll().unwrap().unwrap();
    let expected = generate_from_scratch(&recipe);
    assert!(have_same_mesh(&cave, &expected));
    assert_eq!(cave.report().processes, expected.report().processes);
}

#[test]
fn a_later_stage_parameter_reruns_fewer_passes_and_gives_the_same_bytes() {
    let mut pipeline = create_pipeline();
    let mut cave = pipeline.generate(Blueprint::new(&create_small_recipe(1)).unwrap()).unwrap();
    let mut pass_counts = Vec::new();
    for key in [
        "joints.strength",
        "relief.strength",
        "scallops.strength",
        "retreat.strength",
        "flowstone.strength",
        "wetness.strength",
    ] {
        let mut recipe = cave.recipe().clone();
        recipe.set(key, "0.35").unwrap();
        let revised = cave.blueprint().revised(&recipe).unwrap();
        assert!(Arc::ptr_eq(&revised.inputs, &cave.blueprint().inputs), "{key} must keep the bricks");
        pipeline.start(revised).unwrap();
        pass_counts.push(pipeline.passes_left());
        run_passes(&mut pipeline, usize::MAX);
        cave = pipeline.poll().unwrap().unwrap();
        let expected = generate_from_scratch(&recipe);
        assert!(have_same_mesh(&cave, &expected), "{key}");
        assert_eq!(cave.report().processes, expected.report().processes, "{key}");
    }
    assert!(pass_counts.is_sorted_by(|a, b| a > b), "{pass_counts:?}");
}

#[test]
fn the_first_revision_of_the_erosion_allocates_the_checkpoints() {
    let mut pipeline = create_pipeline();
    let mut recipe = Recipe { voxel_size: 0.5, playable: false, ..create_small_recipe(1) };
    let first = pipeline.generate(Blueprint::new(&recipe).unwrap()).unwrap();
    let mut revise = |key: &str, value: &str| {
        recipe.set(key, value).unwrap();
        let cave = pipeline.generate(first.blueprint().revised(&recipe).unwrap()).unwrap();
        (cave, pipeline.context.recorder.resources.allocated_bytes(), pipeline.command_counts().dispatches)
    };
    let (expected, shared_bytes, _) = revise("flowstone.strength", "0.3");
    let (_, checkpoint_bytes, full_count) = revise("scallops.strength", "0.3");
    assert!(checkpoint_bytes > shared_bytes);
    let (resumed, _, resumed_count) =
        revise("scallops.strength", &first.recipe().scallops.strength.to_string());
    assert!(resumed_count < full_count);
    assert!(have_same_mesh(&resumed, &expected));
}

#[test]
fn a_blocking_job_has_one_round_trip_and_counts_only_its_own_commands() {
    let mut pipeline = create_pipeline();
    let blueprint = Blueprint::new(&Recipe::preset(Preset::Plain)).unwrap();
    pipeline.generate(blueprint.clone()).unwrap();
    let full = pipeline.command_counts();
    assert_eq!(full.round_trips, 1);
    assert!(full.compute_passes < full.dispatches && full.indirect_dispatches < full.dispatches, "{full:?}");
    assert!(0 < full.barriers && full.barriers < full.dispatches + full.transfers, "{full:?}");
    // The same blueprint reruns only the mesher, whose dispatches share a compute pass.
    pipeline.generate(blueprint).unwrap();
    let mesh_only = pipeline.command_counts();
    assert!(mesh_only.dispatches < full.dispatches && mesh_only.compute_passes <= 2, "{mesh_only:?}");
}

#[test]
fn fused_erosion_gives_the_bits_of_single_processes() {
    let mut pipeline = create_pipeline();
    let blueprint = Blueprint::new(&Recipe { voxel_size: 0.4, ..create_small_recipe(1) }).unwrap();
    pipeline.start(blueprint.clone()).unwrap();
    let steps = blueprint.list_steps(Stage::Shapes);
    assert!(pipeline.passes_left() < steps.len());
    for step in steps {
        run_step(&mut pipeline, &blueprint, step);
    }
    let resources = &pipeline.context.recorder.resources;
    let expected = resources.read_atlas(TextureId::Finished, blueprint.inputs.bricks.len()).unwrap();
    let cave = pipeline.generate(blueprint).unwrap();
    assert!(pipeline.field().unwrap().distance == expected);
    for name in ["relief", "lithology", "water_table"] {
        assert!(cave.report().passes_ms.iter().any(|&(pass_name, _)| pass_name == name), "{name}");
    }
}

#[test]
fn an_interrupted_job_does_not_affect_the_next() {
    let mut pipeline = create_pipeline();
    let first = Blueprint::new(&create_small_recipe(1)).unwrap();
    let mut recipe = create_small_recipe(1);
    recipe.retreat.strength = 0.2;
    let expected = generate_from_scratch(&recipe);
    pipeline.start(first.clone()).unwrap();
    for recorded_count in (1..pipeline.passes_left()).step_by(7).chain([usize::MAX]) {
        pipeline.generate(Blueprint::new(&create_small_recipe(2)).unwrap()).unwrap();
        pipeline.start(first.clone()).unwrap();
        run_passes(&mut pipeline, recorded_count);
        assert!(
            have_same_mesh(&pipeline.generate(first.revised(&recipe).unwrap()).unwrap(), &expected),
            "after {recorded_count} passes"
        );
    }
}

#[test]
fn an_overflow_keeps_the_old_mesh_and_reruns() {
    let mut pipeline = create_pipeline();
    let old = pipeline.generate(Blueprint::new(&create_small_recipe(1)).unwrap()).unwrap();
    pipeline.context.page_pool.vertices_per_brick = 1.0;
    pipeline.start(Blueprint::new(&create_small_recipe(2)).unwrap()).unwrap();
    run_passes(&mut pipeline, usize::MAX);
    assert!(pipeline.poll().unwrap().is_none());
    assert_eq!(pipeline.passes_left(), 1);
    run_passes(&mut pipeline, 1);
    assert!(have_same_mesh(
        &pipeline.poll().unwrap().unwrap(),
        &generate_from_scratch(&create_small_recipe(2))
    ));
    assert!(have_same_mesh(&old, &generate_from_scratch(&create_small_recipe(1))));
}

#[test]
fn a_mesh_too_large_for_one_buffer_is_split_into_pages() {
    let mut pipeline = create_pipeline();
    pipeline.context.page_pool.max_buffer_bytes = 400_000;
    let cave = pipeline.generate(Blueprint::new(&create_small_recipe(1)).unwrap()).unwrap();
    let pages = cave.gpu_mesh().unwrap().pages();
    // The size limit is `max_buffer_bytes`. Page count: regression range.
    assert!(
        pages.len() > 2
            && pages.iter().all(|page| page.vertices().size().max(page.indices().size()) <= 400_000)
    );
    assert!(have_same_mesh(&cave, &generate_from_scratch(&create_small_recipe(1))));
}

/// A cave with every mesh pass and a fast layout.
fn create_refined_blueprint() -> Blueprint {
    let mut recipe = Recipe { voxel_size: 0.15, ..Recipe::preset(Preset::Plain) };
    recipe.surface.refinement = 2;
    recipe.surface.smoothing = 0.5;
    Blueprint::new(&recipe).unwrap()
}

/// The smallest page size with which the mesh fits in `MAX_PAGES`.
fn find_min_bricks_per_page(blueprint: &Blueprint) -> usize {
    let chunks = &blueprint.inputs.final_bricks.chunks;
    (1..)
        .find(|&bricks_per_page| {
            let mut remaining = chunks.as_slice();
            for _ in 0..MAX_PAGES {
                remaining = &remaining[count_page_chunks(remaining, bricks_per_page)..];
            }
            remaining.is_empty()
        })
        .unwrap()
}

#[test]
fn a_job_has_no_limit_on_dispatches() {
    let blueprint = create_refined_blueprint();
    let mut pipeline = create_pipeline();
    let expected = pipeline.generate(blueprint.clone()).unwrap();
    assert_eq!(expected.gpu_mesh().unwrap().pages().len(), 1);
    pipeline.context.page_pool.bricks_per_page = find_min_bricks_per_page(&blueprint);

    // In one batch, which also exceeds the capacity of the arguments buffer.
    let unsliced = pipeline.generate(blueprint.clone()).unwrap();
    let dispatch_count = pipeline.command_counts().dispatches;
    assert!(dispatch_count > ARGS_CAPACITY, "{dispatch_count}");
    assert!(sort_triangles(unsliced.mesh().unwrap()) == sort_triangles(expected.mesh().unwrap()));

    pipeline.start(blueprint).unwrap();
    while pipeline.passes_left() > 0 {
        GPU.submit_and_wait(|encoder| {
            (0..256).try_for_each(|_| pipeline.record_within(encoder, Duration::ZERO))
        })
        .unwrap();
    }
    assert!(pipeline.command_counts().compute_passes > MAX_TIMED_PASSES);
    let sliced = pipeline.poll().unwrap().unwrap();
    // Regression range.
    assert!(sliced.gpu_mesh().unwrap().pages().len() >= 24);
    assert!(have_same_mesh(&sliced, &unsliced));
    assert!(sliced.report().timings_ms.field > 0.0);
}

#[test]
fn zero_timestamps_give_a_wall_clock_report() {
    let mut pipeline = create_pipeline();
    // Without a query set, the status holds zeros in place of the timestamps.
    pipeline.context.recorder.query_set = None;
    pipeline.start(Blueprint::new(&Recipe::preset(Preset::Plain)).unwrap()).unwrap();
    run_passes(&mut pipeline, usize::MAX);
    let cave = pipeline.poll().unwrap().unwrap();
    assert!(cave.report().timings_ms.field > 0.0);
    assert_eq!(cave.report().passes_ms, []);
}

#[test]
fn a_dropped_mesh_returns_its_buffers_to_the_pool() {
    let mut pipeline = create_pipeline();
    let mut generate_vertex_buffer = || {
        let cave = pipeline.generate(Blueprint::new(&create_small_recipe(1)).unwrap()).unwrap();
        (cave.gpu_mesh().unwrap().pages()[0].vertices().clone(), cave)
    };
    let (retained_buffer, cave) = generate_vertex_buffer();
    assert_ne!(generate_vertex_buffer().0, retained_buffer);
    drop(cave);
    assert_eq!(generate_vertex_buffer().0, retained_buffer);
}

#[test]
fn sparse_and_dense_bricks_give_the_same_mesh() {
    let mut pipeline = create_pipeline();
    for (seed, style, boundary, supersample) in [
        (1, Style::Mixed, Boundary::Closed, 1),
        (2, Style::Caverns, Boundary::Open, 1),
        (3, Style::Vertical, Boundary::Closed, 2),
    ] {
        let mut recipe = create_small_recipe(seed);
        recipe.size = [26.0, 16.0, 22.0];
        recipe.style = style;
        recipe.boundary = boundary;
        recipe.surface.supersample = supersample;
        recipe.retreat.iterations = 4;
        set_all_strengths(&mut recipe, "1");
        let sparse = Blueprint::new(&recipe).unwrap();
        let dense = Blueprint::from_plan(
            &recipe,
            sparse.plan.clone(),
            sparse.inputs.bricks.grid,
            Coverage::Everything,
        )
        .unwrap();
        // Regression range.
        assert!(sparse.inputs.bricks.len() < dense.inputs.bricks.len() * 3 / 4);
        let [sparse, dense] = [sparse, dense].map(|blueprint| pipeline.generate(blueprint).unwrap());
        assert!(sort_triangles(sparse.mesh().unwrap()) == sort_triangles(dense.mesh().unwrap()), "{style:?}");
    }
}

#[test]
fn a_strength_of_zero_gives_the_bits_of_skipping_the_process() {
    let mut pipeline = create_pipeline();
    let mut recipe = Recipe { voxel_size: 0.4, ..Recipe::default() };
    set_all_strengths(&mut recipe, "0");
    // Non-zero erosion, as input for the processes that only scale it.
    recipe.microstructure.strength = 0.5;
    let base = Blueprint::new(&recipe).unwrap();
    for table in PROCESSES.iter().map(|process| process.table_name()) {
        let [disabled, enabled] = ["0", "1"].map(|strength| {
            let mut recipe = recipe.clone();
            recipe.set(&format!("{table}.strength"), strength).unwrap();
            base.revised(&recipe).unwrap()
        });
        pipeline.start(enabled.clone()).unwrap();
        let is_kept =
            |step: &Step| step.process().is_none_or(|process| PROCESSES[process].table_name() != table);
        for step in enabled.list_steps(Stage::Shapes).into_iter().filter(is_kept) {
            run_step(&mut pipeline, &enabled, step);
        }
        let skipped = pipeline
            .context
            .recorder
            .resources
            .read_atlas(TextureId::Finished, base.inputs.bricks.len())
            .unwrap();
        pipeline.generate(disabled).unwrap();
        assert!(pipeline.field().unwrap().distance == skipped, "{table}");
    }
}

#[test]
fn brick_count_does_not_grow_with_the_box_for_a_fixed_plan() {
    let recipe = Recipe::default();
    let blueprint = Blueprint::new(&recipe).unwrap();
    let larger = Recipe { size: recipe.size.map(|side| 2.0 * side), ..recipe };
    // Regression range.
    assert!(
        blueprint.keeping_plan(&larger).unwrap().inputs.bricks.len()
            < blueprint.inputs.bricks.len() * 21 / 20
    );
    // `revised` does not reuse a plan that came from `keeping_plan`.
    let revised = blueprint.keeping_plan(&larger).unwrap().revised(&larger).unwrap();
    assert!(revised.plan == Blueprint::new(&larger).unwrap().plan);
}

#[test]
fn no_strength_affects_a_stage_before_shapes() {
    for strength in Parameter::all().filter(|parameter| parameter.name() == "strength") {
        assert!(strength.stage >= Stage::Shapes, "{}", strength.key);
    }
}
