//! From a recipe to a drawable mesh, in total and by pass.

use speleo::{Backend, Blueprint, Cave, Generator, Preset, Recipe, gpu::Gpu, wgpu};

use crate::support::{
    Result, compute_column_medians, create_recipe, format_duration, measure_median_duration, print_heading,
    try_time_call,
};

/// One `f32` channel of a brick of 8³ samples.
const BRICK_CHANNEL_BYTES: f64 = 2048.0;
/// Approximate size of what the `frames` pass writes for one chunk.
const CHUNK_FRAME_BYTES: f64 = 12_000.0;

/// Generates a drawable cave with no verification or repair. Returns it and the duration in milliseconds.
pub fn time_build(generator: &mut Generator, recipe: &Recipe) -> Result<(Cave, f64)> {
    Ok(try_time_call(|| generator.build(Blueprint::new(recipe)?))?)
}

pub fn measure_presets() -> Result {
    let columns = [
        "Preset",
        "Triangles",
        "Layout and preparation",
        "Field",
        "Mesh",
        "New seed",
        "CPU reference",
        "Ratio",
        "Scallop slider",
        "Memory",
        "µs/m²",
        "kB/m²",
    ];
    print_heading("A new cave", &columns);
    for &preset in Preset::ALL {
        let mut generator = Generator::new(Backend::Gpu)?;
        let mut reference = Generator::new(Backend::Cpu)?;
        let seed_count = if preset == Preset::System { 3 } else { 5 };
        // Warm-up, on a seed that is not measured.
        time_build(&mut generator, &create_recipe(preset, seed_count))?;
        let mut durations = Vec::new();
        let mut figures = Vec::new();
        for seed_index in 0..seed_count {
            let mut recipe = create_recipe(preset, seed_index);
            let (cave, total_ms) = time_build(&mut generator, &recipe)?;
            let (_, reference_ms) = time_build(&mut reference, &recipe)?;
            recipe.scallops.strength = 0.6;
            let (revised_cave, slider_ms) =
                try_time_call(|| generator.build(cave.blueprint().revised(&recipe)?))?;
            let area = revised_cave.mesh()?.audit().area;
            let report = cave.report();
            let stages = report.timings_ms;
            let byte_count = report.memory_bytes as f64;
            durations.push([stages.plan, stages.field, stages.mesh, total_ms, reference_ms, slider_ms]);
            figures.push([
                report.triangles as f64,
                reference_ms / total_ms,
                byte_count / 1e6,
                1e3 * total_ms / area,
                1e-3 * byte_count / area,
            ]);
        }
        let [blueprint, field, mesh, total, reference, slider] =
            compute_column_medians(&durations).map(format_duration);
        let [triangle_count, ratio, megabytes, us_per_m2, kb_per_m2] = compute_column_medians(&figures);
        println!(
            "| `{}` | {triangle_count} | {blueprint} | {field} | {mesh} | {total} | {reference} | {ratio:.1} \
             | {slider} | {megabytes:.0} MB | {us_per_m2:.0} | {kb_per_m2:.1} |",
            preset.name()
        );
    }
    Ok(())
}

/// Bytes read plus bytes written per millisecond by a copy between two device buffers.
fn measure_bandwidth(gpu: &Gpu) -> Result<f64> {
    const BUFFER_BYTES: u64 = 128 << 20;
    const COPY_COUNT: usize = 8;
    let buffers = [(); 2].map(|()| {
        gpu.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: BUFFER_BYTES,
            usage: wgpu::BufferUsages::COPY_SRC | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        })
    });
    let elapsed_ms = measure_median_duration(5, |_| {
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        for index in 0..COPY_COUNT {
            encoder.copy_buffer_to_buffer(&buffers[index % 2], 0, &buffers[1 - index % 2], 0, BUFFER_BYTES);
        }
        gpu.queue.submit([encoder.finish()]);
        Ok(gpu.device.poll(wgpu::PollType::wait_indefinitely())?)
    })?;
    Ok(2.0 * COPY_COUNT as f64 * BUFFER_BYTES as f64 / elapsed_ms)
}

/// The minimum number of bytes that `pass` reads and writes, or 0 if there is no estimate.
fn estimate_memory_traffic(cave: &Cave, pass: &str, wall_area: f64) -> Result<f64> {
    let report = cave.report();
    let channel_bytes = BRICK_CHANNEL_BYTES * report.bricks as f64;
    Ok(match pass {
        "mesh" => {
            let mesh = cave.mesh()?;
            let mesh_bytes = size_of_val(mesh.vertices.as_slice()) + size_of_val(mesh.triangles.as_slice());
            channel_bytes + mesh_bytes as f64
        }
        "retreat" => 2.0 * channel_bytes * f64::from(cave.recipe().retreat.iterations),
        "settle" => 4.0 * channel_bytes,
        "frames" => {
            let chunk_count: usize =
                cave.gpu_mesh().iter().flat_map(|mesh| mesh.pages()).map(|page| page.chunks().count()).sum();
            CHUNK_FRAME_BYTES * chunk_count as f64
        }
        "shapes" | "select" | "detachment" => channel_bytes,
        // A process reads and writes one channel of the bricks that contain the wall that it displaces.
        _ => report.processes.iter().find(|(name, _)| *name == pass).map_or(0.0, |(_, effect)| {
            2.0 * channel_bytes * (f64::from(effect.wall_area_m2) / wall_area).min(1.0)
        }),
    })
}

pub fn measure_passes() -> Result {
    let mut generator = Generator::new(Backend::Gpu)?;
    let bytes_per_ms = measure_bandwidth(generator.gpu().ok_or("no adapter")?)?;
    // Warm-up.
    time_build(&mut generator, &create_recipe(Preset::Showcase, 1))?;
    let cave = generator.generate(&create_recipe(Preset::Showcase, 0))?;
    let wall_area = cave.mesh()?.audit().area;
    print_heading(
        &format!("The passes of one `showcase`, at a copy bandwidth of {:.1} GB/s", bytes_per_ms / 1e6),
        &["Pass", "Time", "Fraction", "Bandwidth bound"],
    );
    let mut passes = cave.report().passes_ms.clone();
    passes.sort_by(|(_, a), (_, b)| b.total_cmp(a));
    let total_ms: f64 = passes.iter().map(|(_, elapsed_ms)| elapsed_ms).sum();
    for (pass, elapsed_ms) in passes {
        let byte_count = estimate_memory_traffic(&cave, pass, wall_area)?;
        let bound = if byte_count > 0.0 { format_duration(byte_count / bytes_per_ms) } else { String::new() };
        let percentage = 100.0 * elapsed_ms / total_ms;
        println!("| `{pass}` | {} | {percentage:.1}% | {bound} |", format_duration(elapsed_ms));
    }
    Ok(())
}
