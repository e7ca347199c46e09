//! `Live` in a frame loop: time on the caller's thread, digs, region streaming and queries.

use std::time::Duration;

use speleo::{
    Backend, Generator, Preset, Recipe,
    glam::{DVec3, IVec3, Vec3},
    gpu::Gpu,
    live::{Event, Live, Region, Settings},
    recipe::{Boundary, Edit},
};

use crate::{
    generation::time_build,
    support::{
        Result, compute_median, compute_quantile, create_recipe, format_duration, measure_duration,
        measure_median_duration, print_duration_row, print_heading, time_call,
    },
};

/// The sleep between frames when frame times are measured: 60 Hz.
pub const FRAME_INTERVAL: Duration = Duration::from_micros(16_667);
/// The sleep between frames when the latency of a result is measured.
pub const POLL_INTERVAL: Duration = Duration::from_micros(50);
/// A frame budget that fits a whole generation.
const UNLIMITED_BUDGET: Duration = Duration::from_secs(9);
/// In metres.
pub const DIG_RADIUS: f32 = 1.0;

/// The calls that each entry of [`FrameTimes`] covers.
const FRAME_TIME_LABELS: [&str; 3] = ["`update`", "`update` and `finish`", "`update`, `finish` and `submit`"];
/// Cumulative durations within one frame, in milliseconds.
type FrameTimes = [f64; 3];

pub fn run_frame(gpu: &Gpu, live: &mut Live) -> Result<(Vec<Event>, FrameTimes)> {
    let mut encoder = gpu.device.create_command_encoder(&Default::default());
    let (events, update_ms) = time_call(|| live.update(&mut encoder));
    let (commands, finish_ms) = time_call(|| encoder.finish());
    let (_, submit_ms) = time_call(|| gpu.queue.submit([commands]));
    Ok((events?, [update_ms, update_ms + finish_ms, update_ms + finish_ms + submit_ms]))
}

/// Runs at least one frame, and sleeps for `interval` before each.
pub fn run_until_idle(gpu: &Gpu, live: &mut Live, interval: Duration) -> Result<Vec<FrameTimes>> {
    let mut frames = Vec::new();
    while frames.is_empty() || live.is_busy() {
        std::thread::sleep(interval);
        let (_, frame_times) = run_frame(gpu, live)?;
        frames.push(frame_times);
    }
    Ok(frames)
}

/// Loads one region up to its snapshot, with post-processing off.
pub fn load_cave(gpu: &Gpu, recipe: Recipe) -> Result<Live> {
    let mut live = Live::new(gpu, recipe)?;
    live.settings.dressing = false;
    live.settings.reach = 0.0;
    live.settings.budget = UNLIMITED_BUDGET;
    run_until_idle(gpu, &mut live, POLL_INTERVAL)?;
    live.settings.budget = Settings::default().budget;
    Ok(live)
}

fn get_first_region(live: &Live) -> Result<&Region> {
    Ok(live.regions().next().ok_or("no region is loaded")?)
}

/// A unit vector with a golden-angle azimuth and a hashed height, so indices cover the sphere uniformly.
pub fn sample_direction(index: u32) -> Vec3 {
    const GOLDEN_ANGLE: f32 = 2.399_963;
    let azimuth = GOLDEN_ANGLE * (index % 100_000) as f32;
    let y = (index.wrapping_mul(0x9e37_79b1) >> 8) as f32 / (1 << 23) as f32 - 1.0;
    (Vec3::new(azimuth.cos(), 0.0, azimuth.sin()) * (1.0 - y * y).sqrt()).with_y(y)
}

/// The position of the station that a hash of `index` selects.
fn sample_station(region: &Region, index: u32) -> Vec3 {
    let stations = &region.plan().stations;
    stations[(index.wrapping_mul(0x85eb_ca6b) >> 8) as usize % stations.len()].position
}

/// Digs a sphere where a ray from a station hits the wall. `index` selects the station and the direction.
pub fn dig_random_wall(live: &mut Live, index: u32) -> Result {
    const STATION_STRIDE: usize = 37;
    /// In metres.
    const RAY_LENGTH: f32 = 99.0;
    let region = get_first_region(live)?;
    let stations = &region.plan().stations;
    let origin = stations[index as usize * STATION_STRIDE % stations.len()].position;
    let hit =
        region.snapshot().and_then(|snapshot| snapshot.ray_cast(origin, sample_direction(index), RAY_LENGTH));
    let edit =
        Edit::sphere(hit.map_or(origin, |hit| hit.position), DIG_RADIUS).in_region(region.coordinate());
    Ok(live.edit(edit)?)
}

pub fn measure_frame_loop() -> Result {
    let mut generator = Generator::new(Backend::Gpu)?;
    let gpu = generator.gpu().ok_or("no adapter")?.clone();
    print_heading("In a running game", &["Measure", "Time"]);
    measure_frame_times(&gpu)?;
    measure_digs(&gpu, &mut generator)?;
    measure_streaming(&gpu)?;
    measure_queries(&gpu)
}

fn measure_frame_times(gpu: &Gpu) -> Result {
    const SEED_COUNT: u32 = 6;
    const DIGS_PER_SEED: u32 = 5;
    let mut live = load_cave(gpu, create_recipe(Preset::Game, 0))?;
    live.settings.dressing = true;
    let mut frames = Vec::new();
    for seed_index in 1..=SEED_COUNT {
        live.set_recipe(create_recipe(Preset::Game, seed_index))?;
        frames.extend(run_until_idle(gpu, &mut live, FRAME_INTERVAL)?);
        for index in 0..DIGS_PER_SEED {
            dig_random_wall(&mut live, index)?;
        }
        frames.extend(run_until_idle(gpu, &mut live, FRAME_INTERVAL)?);
    }
    for (column, label) in FRAME_TIME_LABELS.into_iter().enumerate() {
        let [median, p99] = [0.5, 0.99].map(|fraction| {
            format_duration(compute_quantile(frames.iter().map(|frame| frame[column]).collect(), fraction))
        });
        println!(
            "| {label}, over {} frames of regenerating and digging: median, 99th percentile | {median}, {p99} |",
            frames.len()
        );
    }
    Ok(())
}

fn measure_digs(gpu: &Gpu, generator: &mut Generator) -> Result {
    const ROUND_COUNT: u32 = 9;
    const DIGS_PER_ROUND: u32 = 9;
    /// Above the index of every measured dig.
    const FIRST_PRIOR_DIG_INDEX: u32 = 100;
    for (label, preset, prior_dig_count) in [
        ("`game`", Preset::Game, 0),
        ("`game` after 1,000 others", Preset::Game, 1000),
        ("`system`", Preset::System, 0),
    ] {
        let mut live = load_cave(gpu, create_recipe(preset, 0))?;
        for index in 0..prior_dig_count {
            dig_random_wall(&mut live, FIRST_PRIOR_DIG_INDEX + index)?;
        }
        run_until_idle(gpu, &mut live, POLL_INTERVAL)?;
        // The machine's speed drifts, so digs and full generations are interleaved.
        let mut dig_times = Vec::new();
        let mut build_times = Vec::new();
        for round in 0..ROUND_COUNT {
            let (_, build_ms) = time_build(generator, &create_recipe(Preset::Game, round))?;
            build_times.push(build_ms);
            for index in 0..DIGS_PER_ROUND {
                dig_random_wall(&mut live, round * DIGS_PER_ROUND + index)?;
                dig_times.push(measure_duration(|| run_until_idle(gpu, &mut live, POLL_INTERVAL))?);
            }
        }
        let dig_ms = compute_median(dig_times);
        println!(
            "| A dig of 1 m radius in {label}, to its snapshot | {}, or {:.1}% of a new `game` cave |",
            format_duration(dig_ms),
            100.0 * dig_ms / compute_median(build_times)
        );
    }
    Ok(())
}

fn measure_streaming(gpu: &Gpu) -> Result {
    /// About 100 km from the origin.
    const FIRST_REGION_X: i32 = 1600;
    let mut recipe = create_recipe(Preset::Game, 0);
    recipe.boundary = Boundary::Endless;
    let mut live = load_cave(gpu, recipe.clone())?;
    live.settings.budget = UNLIMITED_BUDGET;
    let region_ms = measure_median_duration(5, |index| {
        live.follow(recipe.region_offset(IVec3::new(FIRST_REGION_X + 2 * index as i32, 0, 0)) + DVec3::ONE);
        run_until_idle(gpu, &mut live, POLL_INTERVAL)
    })?;
    println!(
        "| An endless `game` region 100 km out, to its snapshot | {}, and it uses {} MB |",
        format_duration(region_ms),
        get_first_region(&live)?.memory_bytes() / 1_000_000
    );
    Ok(())
}

fn measure_queries(gpu: &Gpu) -> Result {
    const CAST_COUNT: u32 = 10_000;
    /// In metres.
    const CAST_LENGTH: f32 = 10.0;
    let live = load_cave(gpu, create_recipe(Preset::Game, 0))?;
    let region = get_first_region(&live)?;
    let snapshot = region.snapshot().ok_or("the region has no snapshot")?;
    // Each point is up to 2.5 m from a station.
    let points: Vec<Vec3> = (0..1_000_000)
        .map(|index| sample_station(region, index) + sample_direction(index) * (index % 251) as f32 / 100.0)
        .collect();
    let distances_ms = measure_median_duration(5, |_| {
        Ok(points.iter().map(|&point| snapshot.distance(point)).sum::<f32>())
    })?;
    print_duration_row(
        "A million `distance` queries scattered along the passages, on one thread",
        distances_ms,
    );
    for (label, radius) in [("ray cast", 0.0), ("sphere cast", 0.3)] {
        let casts_ms = measure_median_duration(5, |_| {
            let hits = (0..CAST_COUNT).filter_map(|index| {
                snapshot.sphere_cast(
                    sample_station(region, index),
                    sample_direction(index),
                    CAST_LENGTH,
                    radius,
                )
            });
            Ok(hits.count())
        })?;
        print_duration_row(&format!("One {label} of {CAST_LENGTH} m"), casts_ms / f64::from(CAST_COUNT));
    }
    Ok(())
}
