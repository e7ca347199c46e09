//! Regeneration, memory reuse and recovery from errors.

use std::time::Duration;

use speleo::{
    Error, Preset, Recipe,
    glam::{IVec3, Vec3},
    gpu::Gpu,
    live::Event,
    recipe::Edit,
    wgpu,
};

use super::support::{
    GPU, assert_same_surface, create_live, create_small_recipe, generate_mesh, get_snapshot, run_frame,
    run_until_idle,
};

#[test]
fn mesh_matches_the_generator_and_superseded_recipes_are_never_delivered() {
    let mut live = create_live(&GPU, &create_small_recipe(1));
    live.settings.dressing = true;
    let coordinate = IVec3::ZERO;
    let expected_events =
        [Event::Drawable(coordinate), Event::Queryable(coordinate), Event::Dressed(coordinate)];
    assert_eq!(run_until_idle(&GPU, &mut live).unwrap(), expected_events);
    let first_mesh = live.region(coordinate).unwrap().mesh().clone();
    live.settings.budget = Duration::ZERO;
    for seed in 2..8 {
        // Each recipe is superseded at a later stage than the one before, and the first mesh stays loaded.
        live.set_recipe(create_small_recipe(seed)).unwrap();
        for _ in 0..3 * seed {
            assert_eq!(run_frame(&GPU, &mut live).unwrap(), []);
        }
        assert_eq!(
            live.region(coordinate).unwrap().mesh().pages()[0].vertices(),
            first_mesh.pages()[0].vertices()
        );
    }
    assert_eq!(run_until_idle(&GPU, &mut live).unwrap(), expected_events);
    let region = live.region(coordinate).unwrap();
    let expected_mesh = generate_mesh(&create_small_recipe(7));
    assert!(region.mesh().read().unwrap() == expected_mesh);
    assert!(*region.cave().unwrap().mesh().unwrap() == expected_mesh);
    assert!(first_mesh.read().unwrap() == generate_mesh(&create_small_recipe(1)));
}

#[test]
fn a_change_of_appearance_regenerates_nothing() {
    let mut recipe = create_small_recipe(1);
    recipe.voxel_size = 0.5;
    let mut live = create_live(&GPU, &recipe);
    live.settings.dressing = true;
    // The first change arrives during the generation, and the second after it.
    let mut events = run_frame(&GPU, &mut live).unwrap();
    for palette in ["ice", "basalt"] {
        recipe.set("appearance.palette", palette).unwrap();
        live.set_recipe(recipe.clone()).unwrap();
        events.extend(run_until_idle(&GPU, &mut live).unwrap());
        assert_eq!(live.region(IVec3::ZERO).unwrap().cave().unwrap().recipe(), &recipe);
    }
    assert_eq!(events, [Event::Drawable, Event::Queryable, Event::Dressed].map(|event| event(IVec3::ZERO)));
}

#[test]
fn gpu_memory_does_not_grow_over_a_thousand_regenerations() {
    const SAMPLE_INTERVAL: u32 = 100;
    let gpu = Gpu::open().unwrap();
    let mut recipe = Recipe::preset(Preset::Plain);
    recipe.size = [12.0; 3];
    recipe.voxel_size = 1.0;
    let mut live = create_live(&gpu, &recipe);
    let mut memory_samples = Vec::new();
    let mut vertex_buffers = Vec::new();
    for iteration in 0..1000 {
        recipe.seed = iteration % 10;
        live.set_recipe(recipe.clone()).unwrap();
        run_until_idle(&gpu, &mut live).unwrap();
        let vertex_buffer = live.region(IVec3::ZERO).unwrap().mesh().pages()[0].vertices();
        if iteration >= SAMPLE_INTERVAL && !vertex_buffers.contains(vertex_buffer) {
            vertex_buffers.push(vertex_buffer.clone());
        }
        if (iteration + 1) % SAMPLE_INTERVAL == 0 {
            gpu.device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
            let report = gpu.device.generate_allocator_report();
            memory_samples
                .push(report.map(|report| (report.total_allocated_bytes, report.allocations.len())));
        }
    }
    assert!(memory_samples[0].is_some());
    assert!(memory_samples[1..].iter().all(|&sample| sample <= memory_samples[0]), "{memory_samples:?}");
    // Regression range.
    assert!(vertex_buffers.len() <= 3, "{} vertex buffers", vertex_buffers.len());
}

#[test]
fn failed_buffer_allocation_keeps_the_loaded_cave_and_the_frame_valid() {
    // The limit simulates exhausted memory: the field of `game` fits, and its vertex buffer does not.
    let required_limits = wgpu::Limits { max_buffer_size: 6 << 20, ..Default::default() };
    let adapter = Gpu::adapters(&Gpu::instance()).remove(0);
    let request = adapter.request_device(&wgpu::DeviceDescriptor { required_limits, ..Default::default() });
    let (device, queue) = pollster::block_on(request).unwrap();
    let gpu = Gpu::borrow(&device, &queue);
    let small_recipe = Recipe::preset(Preset::Plain);
    let mut live = create_live(&gpu, &small_recipe);
    run_until_idle(&gpu, &mut live).unwrap();
    let expected_mesh = get_snapshot(&live).mesh();

    live.set_recipe(Recipe::preset(Preset::Game)).unwrap();
    let message = run_until_idle(&gpu, &mut live).unwrap_err().to_string();
    assert!(message.contains("'vertices'"), "{message}");
    assert!(get_snapshot(&live).mesh() == expected_mesh);

    live.set_recipe(small_recipe).unwrap();
    assert!(run_until_idle(&gpu, &mut live).unwrap().contains(&Event::Queryable(IVec3::ZERO)));
    assert!(get_snapshot(&live).mesh() == expected_mesh);
}

#[test]
fn invalid_edit_oversized_recipe_and_device_loss_are_errors_with_no_data_loss() {
    let gpu = Gpu::open().unwrap();
    let mut live = create_live(&gpu, &create_small_recipe(1));
    run_until_idle(&gpu, &mut live).unwrap();
    live.edit(Edit::sphere(Vec3::ZERO, 1.0)).unwrap();
    for (edit, expected_key) in [
        (Edit::sphere(Vec3::NAN, 1.0), "edits[1].position"),
        (Edit::sphere(Vec3::ZERO, 1.0).in_region(IVec3::X), "edits[1].region"),
    ] {
        assert!(live.edit(edit).unwrap_err().to_string().contains(expected_key));
    }
    run_until_idle(&gpu, &mut live).unwrap();
    let edited_recipe = live.recipe().clone();
    let edited_mesh = get_snapshot(&live).mesh();

    let mut oversized_recipe = Recipe::preset(Preset::System);
    oversized_recipe.voxel_size = 0.03;
    live.set_recipe(oversized_recipe).unwrap();
    assert!(matches!(run_until_idle(&gpu, &mut live), Err(Error::TooLarge(_))));
    assert!(run_until_idle(&gpu, &mut live).unwrap().is_empty());
    assert!(get_snapshot(&live).mesh() == edited_mesh);

    live.set_recipe(edited_recipe).unwrap();
    gpu.device.destroy();
    assert!(matches!(run_until_idle(&gpu, &mut live), Err(Error::Device(_))));
    let mut live = create_live(&GPU, live.recipe());
    run_until_idle(&GPU, &mut live).unwrap();
    assert_same_surface(&get_snapshot(&live).mesh(), &edited_mesh);
}
