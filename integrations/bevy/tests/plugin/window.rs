//! A real window whose surface is reconfigured while generation submits to the same queue.

use bevy::{
    app::TerminalCtrlCHandlerPlugin,
    diagnostic::FrameCount,
    log::LogPlugin,
    prelude::*,
    window::PresentMode,
    winit::{WinitPlugin, WinitSettings},
};
use bevy_speleo::{Cave, CaveReady, CaveRecipe, SpeleoPlugin};

use crate::{
    offscreen::TIMEOUT,
    support::{PLAIN_RECIPE, lock_process, parse_recipe, take_logged_errors},
};

const GENERATION_COUNT: u32 = 3;

fn reconfigure_window(frame_count: Res<FrameCount>, mut window: Single<&mut Window>, time: Res<Time<Real>>) {
    assert!(time.elapsed() < TIMEOUT);
    if frame_count.0.is_multiple_of(2) {
        window.resolution.set_physical_resolution(64 + frame_count.0 % 64, 64);
    } else {
        let is_fifo = window.present_mode == PresentMode::Fifo;
        window.present_mode = if is_fifo { PresentMode::AutoNoVsync } else { PresentMode::Fifo };
    }
}

/// It exits in the middle of the generation that follows the last.
fn regenerate(
    _: On<CaveReady>,
    cave: Single<&Cave>,
    mut recipes: ResMut<Assets<CaveRecipe>>,
    mut commands: Commands,
    mut generation_count: Local<u32>,
) {
    recipes.get_mut(&cave.0).unwrap().recipe.seed += 1;
    *generation_count += 1;
    if *generation_count == GENERATION_COUNT {
        commands.insert_resource(FramesUntilExit(3));
    }
}

#[derive(Resource)]
struct FramesUntilExit(u32);

fn count_down(mut frames: If<ResMut<FramesUntilExit>>, mut exit: MessageWriter<AppExit>) {
    frames.0.0 = frames.0.0.saturating_sub(1);
    if frames.0.0 == 0 {
        exit.write(AppExit::Success);
    }
}

#[test]
fn resizing_changing_the_present_mode_and_exiting_during_generation_raise_no_error() {
    let _process_lock = lock_process();
    let plugins = DefaultPlugins.set(WinitPlugin { run_on_any_thread: true });
    let mut app = App::new();
    app.add_plugins(plugins.disable::<LogPlugin>().disable::<TerminalCtrlCHandlerPlugin>())
        .add_plugins(SpeleoPlugin::default())
        .insert_resource(WinitSettings::continuous())
        .add_systems(Update, (reconfigure_window, count_down))
        .add_observer(regenerate);
    let recipe = app.world_mut().add_asset(CaveRecipe::from(parse_recipe(PLAIN_RECIPE)));
    app.world_mut().spawn(Cave(recipe));
    // The camera sees no layer, so the frames are cheap.
    app.world_mut().spawn((Camera3d::default(), Msaa::Off, bevy::camera::visibility::RenderLayers::none()));
    assert_eq!(app.run(), AppExit::Success);
    assert_eq!(take_logged_errors(), [""; 0]);
}
