//! `CaveStream` in an engine's frame loop.

use speleo::{
    Preset,
    glam::IVec3,
    gpu::Gpu,
    live::{CaveStream, StreamEvent},
    recipe::{Boundary, Edit, InputFiles},
};

use crate::{
    live::{DIG_RADIUS, FRAME_INTERVAL, sample_direction},
    support::{Result, compute_quantile, create_recipe, format_duration, measure_duration, print_heading},
};

/// The time that a `CaveStream` takes on the engine's thread: every call of one frame, and the drop of its events.
pub fn measure_polling() -> Result {
    const STEP_COUNT: u32 = 6;
    const DIGS_PER_STEP: u32 = 5;
    let create_endless_recipe = |seed_index: u32| {
        let mut recipe = create_recipe(Preset::Game, seed_index);
        recipe.boundary = Boundary::Endless;
        recipe
    };
    print_heading("In an engine", &["Measure", "Time"]);
    let mut stream = CaveStream::with_gpu(&Gpu::open()?, create_endless_recipe(0), InputFiles::default())?;
    let mut settings = stream.settings();
    settings.reach = 0.0;
    stream.set_settings(settings);
    let mut frame_times = Vec::new();
    for step in 0..STEP_COUNT {
        let (recipe, region) = (create_endless_recipe(step / 2), IVec3::X * step as i32);
        let mut frame_index = 0;
        while frame_index <= DIGS_PER_STEP || stream.is_busy() {
            std::thread::sleep(FRAME_INTERVAL);
            frame_times.push(measure_duration(|| -> Result {
                if frame_index == 0 && step % 2 == 0 {
                    stream.set_recipe(recipe.clone(), InputFiles::default())?;
                } else if frame_index < DIGS_PER_STEP {
                    stream.edit(
                        Edit::sphere(4.0 * sample_direction(frame_index), DIG_RADIUS).in_region(region),
                    )?;
                }
                stream.follow(recipe.region_offset(region));
                for event in stream.poll() {
                    if let StreamEvent::Failed(error) = event {
                        return Err(error.into());
                    }
                }
                Ok(())
            })?);
            frame_index += 1;
        }
    }
    let [median, p99] =
        [0.5, 0.99].map(|fraction| format_duration(compute_quantile(frame_times.clone(), fraction)));
    println!(
        "| `CaveStream` on the polling thread, over {} frames of regenerating, streaming and digging: median, 99th percentile | {median}, {p99} |",
        frame_times.len()
    );
    Ok(())
}
