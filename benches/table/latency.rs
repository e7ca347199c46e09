//! The latencies that a game waits for. Each row is a median over its samples, after a warm-up.

use speleo::{
    Backend, Blueprint, Cave, Generator, Plan, Preset,
    gpu::{Gpu, Pipeline},
    live::Event,
    recipe::Edit,
    render::{Renderer, Scene, View},
    wgpu,
};

use crate::{
    exports::write_glb,
    generation::time_build,
    live::{DIG_RADIUS, POLL_INTERVAL, dig_random_wall, load_cave, run_frame, run_until_idle},
    support::{
        Result, compute_column_medians, create_recipe, measure_duration, measure_median_duration,
        print_duration_row, print_heading, sample_median, try_time_call,
    },
};

const REPLAY_EDIT_COUNT: usize = 5000;
/// The first is the viewer's size while flying, on a software adapter.
const FRAME_SIZES: [[u32; 2]; 2] = [[400, 225], [1280, 720]];

pub fn measure_latencies() -> Result {
    let mut generator = Generator::new(Backend::Gpu)?;
    let gpu = generator.gpu().ok_or("no adapter")?.clone();
    // One replay takes many seconds on a software adapter.
    let (sample_count, replay_count) = if gpu.is_software() { (5, 1) } else { (21, 5) };
    print_heading("Latency", &["Measure", "Time"]);
    measure_cpu_stages(&gpu)?;
    let cave = measure_generation(&mut generator, Preset::Game, sample_count)?;
    measure_level(&mut generator, sample_count)?;
    measure_dig(&gpu, 21)?;
    measure_replay(&mut generator, &cave, replay_count)?;
    measure_flight(&gpu, Preset::Game, &cave)?;
    let cave = measure_generation(&mut generator, Preset::Showcase, sample_count.div_ceil(2))?;
    measure_flight(&gpu, Preset::Showcase, &cave)
}

/// The CPU's part of a generation, which no adapter speeds up. The passes are recorded but not submitted.
fn measure_cpu_stages(gpu: &Gpu) -> Result {
    const SAMPLE_COUNT: u32 = 21;
    const LABELS: [&str; 6] = [
        "CPU time before the first dispatch",
        "of which layout and preparation",
        "of which upload",
        "of which command recording",
        "layout alone",
        "all CPU planning",
    ];
    let mut pipeline = Pipeline::new(gpu)?;
    for preset in [Preset::Game, Preset::Showcase] {
        let mut samples = Vec::new();
        for seed_index in 0..=SAMPLE_COUNT {
            let recipe = create_recipe(preset, seed_index);
            let (blueprint, blueprint_ms) = try_time_call(|| Blueprint::new(&recipe))?;
            let upload_ms = measure_duration(|| pipeline.start(blueprint.clone()))?;
            let recording_ms = measure_duration(|| {
                let mut encoder = gpu.device.create_command_encoder(&Default::default());
                pipeline.record(&mut encoder, pipeline.passes_in_batch()).map(|()| encoder.finish())
            })?;
            blueprint.wait_until_prepared();
            gpu.device.poll(wgpu::PollType::wait_indefinitely())?;
            let layout_ms = measure_duration(|| Plan::new(&recipe))?;
            let planning_ms = measure_duration(|| {
                let blueprint = Blueprint::new(&recipe)?;
                blueprint.wait_until_prepared();
                Ok::<_, speleo::Error>(blueprint)
            })?;
            let total_ms = blueprint_ms + upload_ms + recording_ms;
            samples.push([total_ms, blueprint_ms, upload_ms, recording_ms, layout_ms, planning_ms]);
        }
        // The first sample is the warm-up, which allocates the buffers.
        for (label, median_ms) in LABELS.into_iter().zip(compute_column_medians(&samples[1..])) {
            print_duration_row(&format!("`{}`: {label}", preset.name()), median_ms);
        }
    }
    Ok(())
}

/// Returns the warm-up cave, whose seed no other row uses.
fn measure_generation(generator: &mut Generator, preset: Preset, sample_count: u32) -> Result<Cave> {
    const WARM_UP_SEED_INDEX: u32 = 100;
    let cave = generator.generate(&create_recipe(preset, WARM_UP_SEED_INDEX))?;
    let median_ms = sample_median(sample_count, |index| {
        time_build(generator, &create_recipe(preset, index)).map(|(_, elapsed_ms)| elapsed_ms)
    })?;
    print_duration_row(&format!("`{}`: recipe to drawable mesh", preset.name()), median_ms);
    Ok(cave)
}

fn measure_level(generator: &mut Generator, sample_count: u32) -> Result {
    const LABELS: [&str; 3] = [
        "`game`: drawable mesh to verified collider, floor, water and decor",
        "`game`: recipe to playable level, with any repair",
        "`game`: playable level to GLB with three levels of detail, in chunks",
    ];
    let mut samples = Vec::new();
    for seed_index in 0..sample_count {
        let (cave, build_ms) = time_build(generator, &create_recipe(Preset::Game, seed_index))?;
        let post_processing_ms = measure_duration(|| cave.post_process())?;
        // A cave with no faults is returned as it is, with its results cached.
        let (mut cave, repair_ms) = try_time_call(|| {
            let cave = generator.mend(cave)?;
            cave.post_process()?;
            cave.verify().map(|()| cave)
        })?;
        let export_ms = measure_duration(|| write_glb(&mut cave, &[("lods", "3"), ("chunks", "true")]))?;
        samples.push([post_processing_ms, build_ms + post_processing_ms + repair_ms, export_ms]);
    }
    for (label, median_ms) in LABELS.into_iter().zip(compute_column_medians(&samples)) {
        print_duration_row(label, median_ms);
    }
    Ok(())
}

fn measure_dig(gpu: &Gpu, sample_count: u32) -> Result {
    let mut live = load_cave(gpu, create_recipe(Preset::Game, 0))?;
    live.settings.dressing = true;
    // Warm-up.
    dig_random_wall(&mut live, sample_count)?;
    let median_ms = sample_median(sample_count, |index| {
        run_until_idle(gpu, &mut live, POLL_INTERVAL)?;
        measure_duration(|| -> Result {
            dig_random_wall(&mut live, index)?;
            loop {
                let (events, _) = run_frame(gpu, &mut live)?;
                if events.iter().any(|event| matches!(event, Event::Dressed(_))) {
                    return Ok(());
                }
                if !live.is_busy() {
                    return Err(format!("dig {index} finished with no `Event::Dressed`").into());
                }
                std::thread::sleep(POLL_INTERVAL);
            }
        })
    })?;
    print_duration_row("`game`: a dig of 1 m radius in `Live`, to its `Dressed`", median_ms);
    Ok(())
}

/// Generates `cave` again with digs centred on evenly strided vertices of its mesh.
fn measure_replay(gpu_generator: &mut Generator, cave: &Cave, sample_count: u32) -> Result {
    let vertices = &cave.mesh()?.vertices;
    let mut recipe = cave.recipe().clone();
    recipe.edits = (0..REPLAY_EDIT_COUNT)
        .map(|index| vertices[index * vertices.len() / REPLAY_EDIT_COUNT].position)
        .map(|position| Edit::sphere(position.into(), DIG_RADIUS))
        .collect();
    for (backend, generator) in [("GPU", gpu_generator), ("CPU", &mut Generator::new(Backend::Cpu)?)] {
        let median_ms = measure_median_duration(sample_count, |_| time_build(generator, &recipe))?;
        let label =
            format!("`game`: recipe with {REPLAY_EDIT_COUNT} edits to mesh, on the {backend} backend");
        print_duration_row(&label, median_ms);
    }
    Ok(())
}

/// Frames of one sample each, with their readback. The camera flies forward from three viewpoints, under fixed lights.
fn measure_flight(gpu: &Gpu, preset: Preset, cave: &Cave) -> Result {
    const FRAMES_PER_VIEWPOINT: usize = 3;
    /// In metres.
    const DISTANCE_PER_FRAME: f32 = 0.1;
    let mut renderer = Renderer::new(gpu)?;
    let scene = Scene::new(cave)?;
    let mut samples = Vec::new();
    for camera in scene.viewpoints(3)? {
        let mut shot = scene.shot(View::Inside, Some(camera))?;
        // Warm-up, which compiles the pipelines and draws the placed lights' shadow maps.
        renderer.picture(&scene, &shot, FRAME_SIZES[0], 1)?;
        let step = (camera.target - camera.position).normalize() * DISTANCE_PER_FRAME;
        for _ in 0..FRAMES_PER_VIEWPOINT {
            let mut sample = [0.0; FRAME_SIZES.len()];
            for (elapsed_ms, size) in sample.iter_mut().zip(FRAME_SIZES) {
                shot.camera.position += step;
                shot.camera.target += step;
                *elapsed_ms = measure_duration(|| renderer.picture(&scene, &shot, size, 1))?;
            }
            samples.push(sample);
        }
    }
    for ([width, height], median_ms) in FRAME_SIZES.into_iter().zip(compute_column_medians(&samples)) {
        print_duration_row(
            &format!("`{}`: a {width} × {height} frame while flying", preset.name()),
            median_ms,
        );
    }
    Ok(())
}
