//! Prints the plugin's share of the main thread while regenerating and streaming, and resident memory over many
//! regenerations. The times are the thread's CPU time in `SpeleoUpdate`, which includes avian3d's hooks. Linux only.

#[path = "../examples/support/offscreen.rs"]
#[expect(dead_code, reason = "the benchmark captures no image")]
mod offscreen;

use std::time::Duration;

use avian3d::prelude::PhysicsPlugins;
use bevy::{app::MainScheduleOrder, ecs::schedule::ScheduleLabel, prelude::*};
use bevy_speleo::{
    Cave, CaveFocus, CaveRecipe, CaveSettings, CaveState, SpeleoPlugin, SpeleoUpdate, speleo::Recipe,
};

const GAME_RECIPE: &str = "preset = 'game'\nsize = [32, 16, 32]";
const TINY_RECIPE: &str = "preset = 'plain'\nsize = [16, 12, 16]\nvoxel_size = 0.5";
const GAME_REGENERATION_COUNT: usize = 3;
const TINY_REGENERATION_COUNT: usize = 200;
/// The focus crosses two seams, in this many steps of 4 m.
const STREAMING_STEP_COUNT: usize = 14;

/// It runs `SpeleoUpdate` in its position.
#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
struct TimedUpdate;

#[derive(Resource, Default)]
struct FrameTimes(Vec<Duration>);

fn read_thread_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is valid for writes.
    assert_eq!(unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) }, 0);
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

fn read_resident_memory() -> String {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap().trim().into()
}

fn run_timed_update(world: &mut World) {
    let start_time = read_thread_time();
    world.run_schedule(SpeleoUpdate);
    let duration = read_thread_time() - start_time;
    world.resource_mut::<FrameTimes>().0.push(duration);
}

fn print_frame_times(app: &mut App, name: &str) {
    let mut times = std::mem::take(&mut app.world_mut().resource_mut::<FrameTimes>().0);
    times.sort();
    let [median, p99, max] = [50, 99, 100].map(|percent| times[(times.len() * percent).div_ceil(100) - 1]);
    println!(
        "{name}: median {median:.2?}, 99th percentile {p99:.2?}, maximum {max:.2?} in {} frames",
        times.len()
    );
}

fn wait_until_idle(app: &mut App, cave: Entity) {
    // A change to an asset or a transform reaches the plugin in the following frame.
    app.update();
    offscreen::update_until(app, |app| app.world().get(cave).is_some_and(CaveState::is_idle));
}

/// The first generation is not measured.
fn spawn_cave(app: &mut App, recipe_text: &str, components: impl Bundle) -> Entity {
    let recipe = app.world_mut().add_asset(CaveRecipe::from(Recipe::from_toml(recipe_text).unwrap()));
    let cave = app.world_mut().spawn((Cave(recipe), components)).id();
    wait_until_idle(app, cave);
    app.insert_resource(FrameTimes::default());
    cave
}

fn regenerate_cave(app: &mut App, cave: Entity) {
    let id = app.world().get::<Cave>(cave).unwrap().0.id();
    app.world_mut().resource_mut::<Assets<CaveRecipe>>().get_mut(id).unwrap().recipe.seed += 1;
    wait_until_idle(app, cave);
}

fn main() {
    let mut app = App::new();
    app.add_plugins((
        offscreen::create_offscreen_plugins(),
        PhysicsPlugins::default(),
        SpeleoPlugin::default(),
    ))
    .init_resource::<FrameTimes>()
    .add_systems(TimedUpdate, run_timed_update);
    let mut order = app.world_mut().resource_mut::<MainScheduleOrder>();
    order.insert_after(SpeleoUpdate, TimedUpdate);
    order.labels.retain(|&label| label != SpeleoUpdate.intern());
    app.finish();
    app.cleanup();

    let cave = spawn_cave(&mut app, GAME_RECIPE, ());
    for _ in 0..GAME_REGENERATION_COUNT {
        regenerate_cave(&mut app, cave);
    }
    print_frame_times(&mut app, "regenerating");
    app.world_mut().despawn(cave);

    let focus = app.world_mut().spawn(Transform::IDENTITY).id();
    let mut settings = CaveSettings::default();
    (settings.reach, settings.lod_distance) = (6.0, 12.0);
    let cave =
        spawn_cave(&mut app, &format!("{GAME_RECIPE}\nboundary = 'endless'"), (settings, CaveFocus(focus)));
    for _ in 0..STREAMING_STEP_COUNT {
        app.world_mut().get_mut::<Transform>(focus).unwrap().translation.x += 4.0;
        wait_until_idle(&mut app, cave);
    }
    print_frame_times(&mut app, "streaming");
    app.world_mut().despawn(cave);

    let cave = spawn_cave(&mut app, TINY_RECIPE, ());
    for count in 1..=TINY_REGENERATION_COUNT {
        regenerate_cave(&mut app, cave);
        if count % 25 == 0 {
            println!("resident memory after {count} regenerations: {}", read_resident_memory());
        }
    }
    print_frame_times(&mut app, "regenerating a tiny cave");
}
