//! Recipes and the frame loop that the `Live` tests share.

use std::{
    sync::LazyLock,
    time::{Duration, Instant},
};

use speleo::{
    Backend, Generator, Mesh, Preset, Recipe, Result,
    glam::{IVec3, Vec3},
    gpu::Gpu,
    live::{Event, Live, Snapshot},
};

pub static GPU: LazyLock<Gpu> = LazyLock::new(|| Gpu::open().expect("these tests need a graphics adapter"));
/// Ends a test that hangs. It is not a performance bound.
pub const TIMEOUT: Duration = Duration::from_secs(600);
/// Leaves the CPU to the background threads between frames.
const FRAME_INTERVAL: Duration = Duration::from_micros(300);
/// In metres: floating-point rounding at the scale of the test boxes.
pub const POSITION_TOLERANCE: f32 = 1e-4;

/// Every process enabled, in a small box, with no repair.
pub fn create_small_recipe(seed: u32) -> Recipe {
    let mut recipe = Recipe::preset(Preset::Game);
    recipe.seed = seed;
    recipe.size = [32.0, 16.0, 24.0];
    recipe.playable = false;
    recipe
}

/// A `Live` with a large budget and no post-processing.
pub fn create_live(gpu: &Gpu, recipe: &Recipe) -> Live {
    let mut live = Live::new(gpu, recipe.clone()).unwrap();
    live.settings.budget = Duration::from_secs(1);
    live.settings.dressing = false;
    live
}

pub fn run_frame(gpu: &Gpu, live: &mut Live) -> Result<Vec<Event>> {
    let mut encoder = gpu.device.create_command_encoder(&Default::default());
    let result = live.update(&mut encoder);
    gpu.queue.submit([encoder.finish()]);
    std::thread::sleep(FRAME_INTERVAL);
    result
}

/// Runs at least one frame, and returns the events of all of them.
pub fn run_until_idle(gpu: &Gpu, live: &mut Live) -> Result<Vec<Event>> {
    let start_time = Instant::now();
    let mut events = run_frame(gpu, live)?;
    while live.is_busy() {
        events.extend(run_frame(gpu, live)?);
        assert!(start_time.elapsed() < TIMEOUT, "still busy after {TIMEOUT:?}");
    }
    Ok(events)
}

/// The snapshot of the region `[0, 0, 0]`.
pub fn get_snapshot(live: &Live) -> &Snapshot {
    live.region(IVec3::ZERO).unwrap().snapshot().unwrap()
}

/// The mesh that the blocking API generates.
pub fn generate_mesh(recipe: &Recipe) -> Mesh {
    Generator::new(Backend::Gpu).unwrap().generate(recipe).unwrap().mesh().unwrap().clone()
}

#[track_caller]
pub fn assert_same_surface(actual: &Mesh, expected: &Mesh) {
    assert!(actual.triangles == expected.triangles && actual.groups == expected.groups);
    let max_distance = std::iter::zip(&actual.vertices, &expected.vertices)
        .map(|(a, b)| Vec3::from(a.position).distance(b.position.into()))
        .fold(0.0, f32::max);
    assert!(max_distance < POSITION_TOLERANCE, "vertices differ by up to {max_distance} m");
}
