//! An app that renders with no window, and is updated by its caller. The tests and the benchmark share it.

use std::{
    sync::mpsc,
    time::{Duration, Instant},
};

use bevy::{
    app::{PluginGroupBuilder, TerminalCtrlCHandlerPlugin},
    camera::{RenderTarget, ShadowLodOrigin},
    prelude::*,
    render::{
        RenderApp, RenderPlugin,
        pipelined_rendering::PipelinedRenderingPlugin,
        render_resource::{PipelineCache, PollType, TextureFormat},
        renderer::RenderDevice,
        view::screenshot::{Screenshot, ScreenshotCaptured},
    },
    window::ExitCondition,
    winit::WinitPlugin,
};
use image::RgbImage;

pub const TIMEOUT: Duration = Duration::from_secs(600);
const POLL_INTERVAL: Duration = Duration::from_millis(30);
/// A new camera, light or material takes a few frames to queue its pipelines.
const WARM_UP_FRAME_COUNT: usize = 4;

pub fn create_offscreen_plugins() -> PluginGroupBuilder {
    DefaultPlugins
        .set(WindowPlugin { primary_window: None, exit_condition: ExitCondition::DontExit, ..default() })
        .set(RenderPlugin { synchronous_pipeline_compilation: true, ..default() })
        .disable::<WinitPlugin>()
        .disable::<PipelinedRenderingPlugin>()
        .disable::<TerminalCtrlCHandlerPlugin>()
}

/// Updates `app` at least once, and until `condition` holds. It panics on a timeout, or if the app exits.
#[track_caller]
pub fn update_until(app: &mut App, mut condition: impl FnMut(&mut App) -> bool) {
    let start_time = Instant::now();
    loop {
        app.update();
        assert_eq!(app.should_exit(), None);
        if condition(app) {
            return;
        }
        assert!(start_time.elapsed() < TIMEOUT, "the condition is still false after {TIMEOUT:?}");
        std::thread::sleep(POLL_INTERVAL);
    }
}

/// Renders one image through `camera`, which is inactive afterwards.
pub fn capture_image(app: &mut App, camera: Entity, [width, height]: [u32; 2]) -> RgbImage {
    let world = app.world_mut();
    let target =
        world.add_asset(Image::new_target_texture(width, height, TextureFormat::Rgba8UnormSrgb, None));
    world.entity_mut(camera).insert((RenderTarget::from(target.clone()), ShadowLodOrigin));
    set_camera_active(app, camera, true);
    let mut frame_count = 0;
    update_until(app, |app| {
        let pipelines = app.sub_app(RenderApp).world().resource::<PipelineCache>();
        frame_count = if pipelines.waiting_pipelines().next().is_none() { frame_count + 1 } else { 0 };
        wait_for_device(app);
        frame_count == WARM_UP_FRAME_COUNT
    });
    let (sender, receiver) = mpsc::channel();
    app.world_mut()
        .spawn(Screenshot::image(target))
        .observe(move |screenshot: On<ScreenshotCaptured>| _ = sender.send(screenshot.image.clone()));
    let mut image = None;
    update_until(app, |app| {
        wait_for_device(app);
        image = receiver.try_recv().ok();
        image.is_some()
    });
    set_camera_active(app, camera, false);
    image.unwrap().try_into_dynamic().unwrap().to_rgb8()
}

fn set_camera_active(app: &mut App, camera: Entity, is_active: bool) {
    app.world_mut().get_mut::<Camera>(camera).unwrap().is_active = is_active;
}

fn wait_for_device(app: &App) {
    app.world().resource::<RenderDevice>().poll(PollType::wait_indefinitely()).unwrap();
}
