//! Fixtures and wait loops shared by the viewer's tests.

use std::{
    sync::LazyLock,
    time::{Duration, Instant},
};

use egui_kittest::Harness;

use crate::{
    Blueprint, Preset, Recipe,
    gpu::Gpu,
    recipe::Declared,
    viewer::{
        application::Application,
        cave_app::CaveApp,
        document::RecipeDocument,
        editor::EditorState,
        messages::{SceneUpdate, WorkerEvent},
        worker::Worker,
    },
};

pub static GPU: LazyLock<Gpu> = LazyLock::new(|| Gpu::open().expect("these tests need a graphics adapter"));
/// Ends a test that hangs. It is not a performance bound.
pub const TIMEOUT: Duration = Duration::from_secs(300);
const POLL_INTERVAL: Duration = Duration::from_millis(15);
/// Frames in which queued input takes effect: one to handle it, one to send the request, one to lay out the result.
const INPUT_FRAME_COUNT: usize = 3;

pub fn create_small_recipe(seed: u32) -> Recipe {
    Recipe { seed, size: [26.0, 14.0, 20.0], ..Recipe::preset(Preset::Game) }
}

/// An editor with no file.
pub fn create_editor<R: Declared>(recipe: R) -> EditorState<R> {
    EditorState::new(RecipeDocument::new(recipe, None).unwrap())
}

/// The text of the editor's error notification, or an empty string.
pub fn get_error_text<R: Declared>(editor: &EditorState<R>) -> &str {
    editor.notification.as_ref().filter(|notification| notification.is_error).map_or("", |error| &error.text)
}

/// Runs `app` in a harness of `size` points, until its image is stable.
pub fn create_harness<A: Application + 'static>(app: A, size: [f32; 2]) -> Harness<'static, A> {
    let mut harness =
        Harness::builder().with_size(size).build_ui_state(|ui, app: &mut A| app.show_frame(ui).unwrap(), app);
    wait_until_stable(&mut harness);
    harness
}

pub fn create_cave_harness(recipe: Recipe) -> Harness<'static, CaveApp> {
    let blueprint = Blueprint::new(&recipe).unwrap();
    let app = CaveApp::new(&GPU, &egui::Context::default(), create_editor(recipe), blueprint).unwrap();
    create_harness(app, [640.0, 300.0])
}

#[track_caller]
pub fn wait_until<A: Application>(harness: &mut Harness<'_, A>, condition: impl Fn(&A) -> bool) {
    let start_time = Instant::now();
    harness.run_steps(INPUT_FRAME_COUNT);
    while !condition(harness.state()) {
        assert!(start_time.elapsed() < TIMEOUT, "timed out with the title {:?}", harness.state().title());
        std::thread::sleep(POLL_INTERVAL);
        harness.step();
    }
}

#[track_caller]
pub fn wait_until_stable<A: Application>(harness: &mut Harness<'_, A>) {
    wait_until(harness, A::is_stable);
}

/// Every scene update up to and including the first one of `recipe` that is not a preview.
pub fn receive_updates(worker: &Worker, recipe: &Recipe) -> Vec<SceneUpdate> {
    let mut updates = Vec::new();
    loop {
        if let WorkerEvent::Generated(request, result) = worker.events.recv_timeout(TIMEOUT).unwrap() {
            let update = result.unwrap();
            let is_last = request.recipe == *recipe && !update.is_preview;
            updates.push(*update);
            if is_last {
                return updates;
            }
        }
    }
}
