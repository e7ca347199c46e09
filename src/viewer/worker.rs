//! The thread that generates and exports, so that neither blocks the UI.

use std::{
    sync::mpsc::{Receiver, Sender, channel},
    thread::JoinHandle,
};

use super::{
    messages::{CommandQueue, GenerationRequest, SceneUpdate, ScreenshotRequest, WorkerCommand, WorkerEvent},
    preview::create_endless_preview,
    scene_generator::SceneGenerator,
    scene_stream::{SceneStream, has_same_base_geometry},
    scene_styler::SceneStyler,
    strategy::{
        ExportStrategy, GenerationStrategy, WorkerStatus, select_export_strategy, select_generation_strategy,
        should_keep_stream,
    },
};
use crate::{
    Blueprint, Cave, Error, Recipe, Result,
    formats::Output,
    gpu::Gpu,
    recipe::Boundary,
    render::{Renderer, Scene, write_png},
};

/// Once a generation takes longer than this, later ones start with a preview.
const PREVIEW_THRESHOLD_MS: f64 = 250.0;
/// Samples per pixel.
const SCREENSHOT_SAMPLE_COUNT: u32 = 8;

/// The UI thread's handle to the worker thread.
#[derive(Debug)]
pub(super) struct Worker {
    commands: Option<Sender<WorkerCommand>>,
    pub events: Receiver<WorkerEvent>,
    thread: Option<JoinHandle<()>>,
}

impl Worker {
    /// `blueprint` is that of the first recipe, which is not prepared again. `wake_ui` is called after each event.
    pub fn spawn(gpu: &Gpu, blueprint: Blueprint, wake_ui: impl Fn() + Send + 'static) -> Self {
        let (command_sender, command_receiver) = channel();
        let (event_sender, event_receiver) = channel();
        let mut state = WorkerState {
            gpu: gpu.clone(),
            commands: CommandQueue::new(command_receiver),
            send_event: Box::new(move |event| {
                if event_sender.send(event).is_ok() {
                    wake_ui();
                }
            }),
            full_generator: SceneGenerator::new(gpu),
            preview_generator: SceneGenerator::new(gpu),
            is_slow: gpu.is_software(),
            cached_scene: None,
            latest_request: None,
            stream: None,
            styler: SceneStyler::default(),
        };
        state.full_generator.session.set_blueprint(blueprint);
        let thread = std::thread::spawn(|| state.run());
        Self { commands: Some(command_sender), events: event_receiver, thread: Some(thread) }
    }

    pub fn send_command(&self, command: WorkerCommand) -> Result<()> {
        let result = self.commands.as_ref().and_then(|sender| sender.send(command).ok());
        result.ok_or_else(|| Error::WorkerPanic("the generator thread has stopped".into()))
    }
}

impl Drop for Worker {
    /// Blocks until the queued exports are written. The window has closed, so their errors go to standard error.
    fn drop(&mut self) {
        self.commands = None;
        self.thread.take().map(JoinHandle::join);
        for event in self.events.try_iter() {
            if let WorkerEvent::Exported(_, Err(error)) = event {
                eprintln!("error: {error}");
            }
        }
    }
}

struct WorkerState {
    gpu: Gpu,
    commands: CommandQueue,
    send_event: Box<dyn Fn(WorkerEvent) + Send>,
    full_generator: SceneGenerator,
    preview_generator: SceneGenerator,
    is_slow: bool,
    /// The full-detail scene of the latest request's recipe. It never comes from `stream`.
    cached_scene: Option<Scene>,
    latest_request: Option<GenerationRequest>,
    /// Replaces `full_generator` while the cave is being edited, or is endless.
    stream: Option<SceneStream>,
    styler: SceneStyler,
}

impl WorkerState {
    fn run(mut self) {
        while let Some(command) = self.commands.wait_for_command() {
            match command {
                WorkerCommand::Generate(request) => {
                    self.latest_request = Some((*request).clone());
                    if let Err(error) = self.handle_request(&request) {
                        self.handle_error(error);
                    }
                }
                WorkerCommand::Export(output, view) => {
                    let result = self.write_export(&output, view.as_deref());
                    (self.send_event)(WorkerEvent::Exported(output, result));
                }
            }
            // At least one step runs, so that a continuous sequence of commands cannot starve the stream.
            while self.step_stream() && self.commands.is_idle() {}
        }
    }

    fn handle_request(&mut self, request: &GenerationRequest) -> Result<()> {
        profiling::scope!("handle request");
        self.styler.set_appearance(&self.gpu, &request.recipe.appearance)?;
        let recipe = request.to_region_recipe();
        self.cached_scene.take_if(|scene| *scene.cave().recipe() != recipe);
        let status = self.get_status(&recipe);
        if !should_keep_stream(request, status) {
            self.stream = None;
        }
        match select_generation_strategy(request, status) {
            GenerationStrategy::ReuseScene => {
                if let Some(scene) = &self.cached_scene {
                    self.send_update(request, SceneUpdate::new(scene.clone()));
                }
                Ok(())
            }
            GenerationStrategy::UpdateStream => self.update_stream(request),
            GenerationStrategy::StartStream { preview_recipe } => {
                self.prepare_and_preview(request, &recipe, preview_recipe.as_ref())?;
                self.update_stream(request)
            }
            GenerationStrategy::PreviewOnly { preview_recipe } => {
                self.generate_preview(request, &preview_recipe, None)
            }
            GenerationStrategy::FullDetail { preview_recipe } => {
                self.cached_scene = None;
                let blueprint = self.prepare_and_preview(request, &recipe, preview_recipe.as_ref())?;
                self.generate_full_detail(request, blueprint, preview_recipe.is_some())
            }
        }
    }

    fn get_status(&self, recipe: &Recipe) -> WorkerStatus {
        WorkerStatus {
            is_slow: self.is_slow,
            has_matching_stream: self
                .stream
                .as_ref()
                .is_some_and(|stream| has_same_base_geometry(&stream.request.recipe, recipe)),
            has_cached_scene: self.cached_scene.is_some(),
            has_cached_walk: self
                .cached_scene
                .as_ref()
                .is_some_and(|scene| scene.cave().cached_walk().is_some()),
        }
    }

    /// Returns the full-detail blueprint. It is prepared first, so that a cave that is too large fails immediately.
    fn prepare_and_preview(
        &mut self,
        request: &GenerationRequest,
        recipe: &Recipe,
        preview_recipe: Option<&Recipe>,
    ) -> Result<Blueprint> {
        let blueprint = self.full_generator.session.prepare_unrepaired(recipe)?;
        if let Some(preview_recipe) = preview_recipe {
            self.generate_preview(request, preview_recipe, Some(&blueprint))?;
        }
        Ok(blueprint)
    }

    /// An endless cave's preview needs `full_blueprint`, which is prepared here if it is `None`.
    fn generate_preview(
        &mut self,
        request: &GenerationRequest,
        preview_recipe: &Recipe,
        full_blueprint: Option<&Blueprint>,
    ) -> Result<()> {
        log::debug!("generating a preview with {} m voxels", preview_recipe.voxel_size);
        let blueprint = if request.recipe.boundary != Boundary::Endless {
            self.preview_generator.session.prepare_unrepaired(preview_recipe)?
        } else if let Some(full_blueprint) = full_blueprint {
            create_endless_preview(full_blueprint, preview_recipe)?
        } else {
            let full_blueprint =
                self.full_generator.session.prepare_unrepaired(&request.to_region_recipe())?;
            create_endless_preview(&full_blueprint, preview_recipe)?
        };
        let preview_request = GenerationRequest { needs_walk: false, ..request.clone() };
        if let Some(update) =
            self.preview_generator.generate_scene(blueprint, &preview_request, &mut || false)?
        {
            self.send_update(request, SceneUpdate { is_preview: true, is_partial: true, ..update });
        }
        Ok(())
    }

    /// The first scene of a request is never superseded, so that a drag displays intermediate caves.
    fn generate_full_detail(
        &mut self,
        request: &GenerationRequest,
        blueprint: Blueprint,
        has_preview: bool,
    ) -> Result<()> {
        let is_superseded = &mut || has_preview && self.commands.is_superseded();
        if let Some(update) = self.full_generator.generate_scene(blueprint, request, is_superseded)? {
            let timings = update.scene.cave().report().timings_ms;
            self.is_slow = self.gpu.is_software() || timings.field + timings.mesh > PREVIEW_THRESHOLD_MS;
            self.cached_scene = Some(update.scene.clone());
            self.send_update(request, update);
        }
        Ok(())
    }

    fn send_update(&mut self, request: &GenerationRequest, update: SceneUpdate) {
        let result =
            self.styler.apply_to(update.scene).map(|scene| Box::new(SceneUpdate { scene, ..update }));
        (self.send_event)(WorkerEvent::Generated(Box::new(request.clone()), result));
    }

    fn handle_error(&mut self, error: Error) {
        if invalidates_checkpoints(&error) {
            log::warn!("discarding the pipelines and their checkpoints: {error}");
            self.full_generator = SceneGenerator::new(&self.gpu);
            self.preview_generator = SceneGenerator::new(&self.gpu);
            self.stream = None;
        }
        if let Some(request) = self.latest_request.clone() {
            (self.send_event)(WorkerEvent::Generated(Box::new(request), Err(error)));
        }
    }

    /// The stream, if it received the latest request.
    fn get_active_stream(&mut self) -> Option<&mut SceneStream> {
        self.stream.as_mut().filter(|stream| self.latest_request.as_ref() == Some(&stream.request))
    }

    fn update_stream(&mut self, request: &GenerationRequest) -> Result<()> {
        match &mut self.stream {
            Some(stream) => stream.set_request(request)?,
            None => self.stream = Some(SceneStream::new(&self.gpu, request)?),
        }
        Ok(())
    }

    /// Runs one step of the active stream. Returns false if it had no work.
    fn step_stream(&mut self) -> bool {
        let Some(stream) = self.get_active_stream().filter(|stream| stream.is_busy()) else { return false };
        match stream.run_step() {
            Ok(None) => {}
            Ok(Some(update)) => {
                let request = stream.request.clone();
                self.send_update(&request, update);
            }
            Err(error) if stream.has_generated_region() && !invalidates_checkpoints(&error) => {
                (self.send_event)(WorkerEvent::RegionFailed(error))
            }
            Err(error) => {
                self.stream = None;
                self.handle_error(error);
            }
        }
        true
    }

    fn write_export(&mut self, output: &Output, view: Option<&ScreenshotRequest>) -> Result<()> {
        profiling::scope!("export");
        log::debug!("exporting {}", output.path().display());
        let request = self.latest_request.clone().ok_or_else(|| create_no_scene_error(output))?;
        let pending_file = match select_export_strategy(output.format(), view) {
            ExportStrategy::Screenshot(&ScreenshotRequest { shot, region, size }) => {
                let scene = self.wait_for_scene().ok_or_else(|| create_no_scene_error(output))?;
                let scene = self.styler.apply_to(scene)?;
                let shot = shot.translate(request.recipe.region_offset(region - scene.region()).as_vec3());
                output.write(|file| {
                    write_png(
                        &Renderer::new(&self.gpu)?.picture(&scene, &shot, size, SCREENSHOT_SAMPLE_COUNT)?,
                        file,
                    )
                })
            }
            ExportStrategy::Recipe => output.write_recipe(&request.recipe),
            ExportStrategy::Cave => {
                output.write(|file| self.generate_export_cave(&request)?.write_for(output, file))
            }
        };
        pending_file?.commit()
    }

    /// The complete scene of the latest request, after any streaming has finished.
    fn wait_for_scene(&mut self) -> Option<Scene> {
        while self.step_stream() {}
        self.get_active_stream().and_then(SceneStream::compose_scene).or_else(|| self.cached_scene.clone())
    }

    /// The camera's region, repaired and with every edit, as the command line generates it.
    fn generate_export_cave(&mut self, request: &GenerationRequest) -> Result<Cave> {
        let session = &mut self.full_generator.session;
        let mut cave = match &self.cached_scene {
            Some(scene) => session.repair(scene.cave().clone()),
            None => session.generate(&request.to_region_recipe()),
        }?;
        cave.set_appearance(request.recipe.appearance.clone())?;
        Ok(cave)
    }
}

/// Whether `error` may have left a checkpoint partly written.
fn invalidates_checkpoints(error: &Error) -> bool {
    matches!(error, Error::Device(_) | Error::WorkerPanic(_))
}

fn create_no_scene_error(output: &Output) -> Error {
    Error::invalid_state("export requires a completed generation").in_file(output.path())
}
