//! The cave viewer's frame: receive worker events, run the UI, send a request if anything changed, and render.

use std::time::{Duration, Instant};

use egui::{Align2, Color32, Context, FontId, Rect, Response, Sense, Ui};
use glam::{IVec3, Vec3};

use super::{
    application::{Application, CloseGuard},
    camera_controller::CameraController,
    camera_input::CameraInput,
    canvas::Canvas,
    cave_panels::{GenerationStatus, show_cave_panels},
    commands::SceneAction,
    edit_tool::{EditTool, reserve_drag},
    editor::{EditorState, FILE_POLL_INTERVAL},
    layout::{
        input::handle_layout_input,
        painter::{paint_layout_editor, paint_pins},
        projection::ViewProjection,
    },
    messages::{GenerationRequest, SceneUpdate, ScreenshotRequest, WorkerCommand, WorkerEvent},
    notification::Notification,
    population_overlay::show_legend,
    viewport::Viewport,
    worker::Worker,
};
use crate::{
    Blueprint, Error, Recipe, Result,
    gpu::Gpu,
    render::{MAX_SIDE, MIN_SIDE, Overlay, Shot, View},
};

/// Time without input before a software adapter refines the image. Each sample stalls a frame there.
const REFINEMENT_DELAY: Duration = Duration::from_millis(250);
/// Weight of the latest frame in the exponential moving average of the frame time.
const FRAME_TIME_SMOOTHING: f32 = 0.2;
/// In points.
const PLACEHOLDER_FONT_SIZE: f32 = 17.0;

#[derive(Debug)]
pub(super) struct CaveApp {
    pub editor: EditorState,
    pub canvas: Canvas,
    pub edit_tool: EditTool,
    worker: Worker,
    /// `None` until the first scene arrives.
    camera_controller: Option<CameraController>,
    last_request: Option<GenerationRequest>,
    /// Whether `last_request` has failed, or has been delivered in full.
    is_request_complete: bool,
    is_preview: bool,
    /// The last recipe that generated successfully, restored after a failure.
    last_good_recipe: Option<Recipe>,
    /// The error of a recipe that was not reverted, such as one step of a drag. The next cave dismisses it.
    transient_error: Option<Notification>,
    /// The shot and size of the last frame, which a `.png` export reproduces.
    current_view: Option<ScreenshotRequest>,
    is_software_adapter: bool,
    was_camera_moving: bool,
    frame_time_ms: Option<f32>,
    last_input_time: Instant,
    /// Leaves the worker's events unread, so that a test can act during a generation.
    #[cfg(test)]
    pub is_worker_paused: bool,
}

impl CaveApp {
    /// `blueprint` is that of the editor's recipe.
    pub fn new(gpu: &Gpu, context: &Context, editor: EditorState, blueprint: Blueprint) -> Result<Self> {
        let context = context.clone();
        Ok(Self {
            editor,
            canvas: Canvas::new(gpu)?,
            edit_tool: EditTool::default(),
            worker: Worker::spawn(gpu, blueprint, move || context.request_repaint()),
            camera_controller: None,
            last_request: None,
            is_request_complete: false,
            is_preview: false,
            last_good_recipe: None,
            transient_error: None,
            current_view: None,
            is_software_adapter: gpu.is_software(),
            was_camera_moving: false,
            frame_time_ms: None,
            last_input_time: Instant::now(),
            #[cfg(test)]
            is_worker_paused: false,
        })
    }

    /// The camera controller and the shot of the last frame.
    #[cfg(test)]
    pub fn displayed_view(&self) -> Option<(&CameraController, Shot)> {
        self.camera_controller.as_ref().zip(self.current_view.map(|view| view.shot))
    }

    fn poll_worker(&self) -> Option<WorkerEvent> {
        #[cfg(test)]
        if self.is_worker_paused {
            return None;
        }
        self.worker.events.try_recv().ok()
    }

    fn handle_worker_event(&mut self, event: WorkerEvent) -> Result<()> {
        match event {
            WorkerEvent::Generated(request, Ok(update)) => self.apply_scene_update(*request, *update)?,
            WorkerEvent::Generated(request, Err(error)) => self.handle_generation_error(&request, error)?,
            WorkerEvent::Exported(output, Ok(())) => {
                self.editor.notify_info(format!("Wrote {}", output.path().display()))
            }
            WorkerEvent::Exported(_, Err(error)) | WorkerEvent::RegionFailed(error) => {
                self.editor.notify_error(error)
            }
        }
        Ok(())
    }

    fn apply_scene_update(&mut self, request: GenerationRequest, update: SceneUpdate) -> Result<()> {
        match &mut self.camera_controller {
            Some(controller) => {
                let was_camera_reset =
                    controller.set_scene(update.scene, &request.recipe, update.has_new_layout)?;
                if was_camera_reset {
                    self.editor.discard_queued_digs("the cave that they were aimed at was replaced");
                }
            }
            None => self.camera_controller = Some(CameraController::new(update.scene, &request.recipe)?),
        }
        if update.has_new_layout || update.snapshots.is_empty() {
            self.edit_tool = EditTool::default();
        }
        self.edit_tool.snapshots = update.snapshots;
        self.edit_tool.add_detached_components(update.detached_components, &mut self.editor);
        if let Some(error) = self.transient_error.take() {
            self.editor.notification.take_if(|notification| *notification == error);
        }
        self.is_preview = update.is_preview;
        self.is_request_complete = !update.is_partial && self.last_request.as_ref() == Some(&request);
        // During a drag the worker generates only the preview, so the full-detail recipe is unverified.
        if !(update.is_preview && request.is_held) {
            self.last_good_recipe = Some(request.recipe);
        }
        Ok(())
    }

    /// Shows `error` and reverts the recipe. Returns `error` if no generation has succeeded yet.
    fn handle_generation_error(&mut self, request: &GenerationRequest, error: Error) -> Result<()> {
        let Some(last_good_recipe) = &self.last_good_recipe else { return Err(error) };
        self.editor.notify_error(error);
        self.transient_error.clone_from(&self.editor.notification);
        if self.last_request.as_ref() == Some(request) {
            self.is_request_complete = true;
            if !request.is_held {
                self.transient_error = None;
                self.editor.document.revert_to(last_good_recipe);
            }
        }
        Ok(())
    }

    fn apply_queued_digs(&mut self) {
        let Some(controller) = &self.camera_controller else { return };
        let recipe = self.editor.document.recipe();
        let is_up_to_date = self.is_request_complete
            && self
                .last_request
                .as_ref()
                .is_some_and(|request| request.is_digging && !request.is_held && request.recipe == *recipe);
        self.edit_tool.apply_queued_digs(controller, &mut self.editor, is_up_to_date);
    }

    fn show_panels(&mut self, ui: &mut Ui) {
        let controller = self.camera_controller.as_ref();
        let cave = controller.map(|controller| controller.scene.cave());
        let status = GenerationStatus {
            report: cave.map(|cave| cave.report()),
            walk: cave.and_then(|cave| cave.cached_walk()),
            regions: controller.and_then(CameraController::loaded_regions),
            is_preview: self.is_preview,
            is_generating: !self.is_request_complete,
            frame_time_ms: self.frame_time_ms,
        };
        show_cave_panels(ui, &mut self.editor, status);
    }

    fn build_request(&self, is_dragging_widget: bool) -> GenerationRequest {
        let recipe = self.editor.document.recipe();
        let display = &self.editor.display;
        // A drag counts only once it has changed the recipe, so that dragging a window or a scroll bar does not.
        let is_held = is_dragging_widget
            && self.last_request.as_ref().is_some_and(|request| request.is_held || request.recipe != *recipe);
        let mut request = GenerationRequest {
            needs_field: display.view == View::Slice,
            needs_walk: display.is_walking || display.overlay.needs_walk(),
            effect: (display.overlay == Overlay::Effect).then_some(display.effect_process),
            is_held,
            is_digging: display.is_digging || !self.editor.queued_digs.is_empty(),
            ..GenerationRequest::new(recipe.clone())
        };
        if let Some(controller) = &self.camera_controller
            && let Some(focus) = controller.compute_streaming_focus(recipe, request.needs_full_field())
        {
            request.focus = focus;
        }
        request
    }

    fn is_recipe_requested(&self) -> bool {
        self.last_request.as_ref().is_some_and(|request| request.recipe == *self.editor.document.recipe())
    }

    fn send_request_if_changed(&mut self, request: GenerationRequest, context: &Context) -> Result<()> {
        if self.last_request.as_ref() != Some(&request) {
            self.worker.send_command(WorkerCommand::Generate(Box::new(request.clone())))?;
            self.last_request = Some(request);
            self.is_request_complete = false;
            context.request_repaint();
        }
        Ok(())
    }

    fn show_viewport(&mut self, ui: &Ui, response: &Response) -> Result<()> {
        let context = ui.ctx();
        let Some(controller) = &mut self.camera_controller else {
            show_placeholder(ui, response.rect);
            return Ok(());
        };
        let mut input = CameraInput::from_response(response);
        if std::mem::replace(&mut self.was_camera_moving, input.movement != Vec3::ZERO) {
            let latest_ms = 1e3 * context.input(|state| state.unstable_dt);
            let mean_ms = self.frame_time_ms.unwrap_or(latest_ms);
            self.frame_time_ms = Some(mean_ms + FRAME_TIME_SMOOTHING * (latest_ms - mean_ms));
        }
        if self.editor.display.is_digging && !self.editor.display.view.is_parallel() {
            reserve_drag(response, &mut input);
        }
        let shot = update_view(response, controller, &mut self.editor, &mut input)?;

        let pixel_rect = response.rect * context.pixels_per_point();
        self.canvas.rect = Rect::from_min_max(pixel_rect.min.round(), pixel_rect.max.round());
        let size = compute_render_size(self.canvas.rect.size());
        self.current_view = Some(ScreenshotRequest { shot, region: controller.scene.region(), size });

        if self.editor.display.is_digging && !shot.view.is_parallel() {
            self.edit_tool.show(response, controller, shot.camera, &mut self.editor);
        }
        let available_shot = controller.apply_fallbacks(shot);
        if Overlay::POPULATION_OVERLAYS.contains(&available_shot.overlay) {
            show_legend(ui, response.rect, controller.scene.cave().population()?, shot.overlay);
        }

        // Refinement does not wait for the distant regions of an endless cave.
        let is_scene_ready = self.is_request_complete
            || controller.loaded_regions().is_some() && !self.edit_tool.snapshots.is_empty();
        let is_idle =
            is_scene_ready && !input.is_active && self.last_input_time.elapsed() >= REFINEMENT_DELAY;
        let may_refine = is_idle || !self.is_software_adapter;
        self.canvas.render(&controller.scene, &available_shot, size, may_refine)?;

        if input.is_active || may_refine && !self.canvas.is_converged() {
            context.request_repaint();
        } else if is_scene_ready && !self.canvas.is_converged() {
            context.request_repaint_after(REFINEMENT_DELAY);
        }
        Ok(())
    }

    fn run_scene_actions(&mut self, context: &Context) -> Result<()> {
        for action in std::mem::take(&mut self.editor.scene_actions) {
            match (action, &mut self.camera_controller) {
                (SceneAction::Export(output), _) => self
                    .worker
                    .send_command(WorkerCommand::Export(output, self.current_view.map(Box::new)))?,
                (SceneAction::CycleViewpoint, Some(controller)) => {
                    controller.cycle_viewpoint(self.editor.display.view)?
                }
                (SceneAction::PlaceLights, Some(controller)) => controller.place_lights()?,
                (_, None) => {}
            }
            context.request_repaint();
        }
        Ok(())
    }
}

impl Application for CaveApp {
    /// Returns only the errors that leave nothing to display. Others become notifications.
    fn show_frame(&mut self, ui: &mut Ui) -> Result<()> {
        if ui.input(|input| !input.events.is_empty()) {
            self.last_input_time = Instant::now();
        }
        self.editor.poll_file();
        while let Some(event) = self.poll_worker() {
            self.handle_worker_event(event)?;
        }
        self.apply_queued_digs();
        self.editor.execute_deferred_commands();
        self.show_panels(ui);

        let sense = if self.editor.display.is_digging { Sense::CLICK | Sense::DRAG } else { Sense::DRAG };
        let response = ui.allocate_rect(ui.available_rect_before_wrap(), sense);
        let is_dragging_widget =
            ui.ctx().dragged_id().is_some() && (!response.dragged() || self.editor.layout.is_dragging());
        self.send_request_if_changed(self.build_request(is_dragging_widget), ui.ctx())?;

        // Exports run even if rendering failed, and after the request, so that they use the current recipe.
        let viewport_result = self.show_viewport(ui, &response);
        let actions_result = self.run_scene_actions(ui.ctx());
        if let Err(error) = viewport_result.and(actions_result) {
            self.editor.notify_error(error);
        }
        // The layout editor changes the recipe after this frame's request.
        if !self.is_recipe_requested() {
            ui.ctx().request_repaint();
        }
        if self.editor.document.path().is_some() {
            ui.ctx().request_repaint_after(FILE_POLL_INTERVAL);
        }
        Ok(())
    }

    fn title(&self) -> String {
        let recipe = self.editor.document.recipe();
        let activity = if !self.is_request_complete {
            " (generating)"
        } else if !self.is_stable() {
            " (drawing)"
        } else {
            ""
        };
        format!(
            "{}Speleo: {}, {} rock, seed {}{activity}",
            self.editor.unsaved_marker(),
            recipe.style.name(),
            recipe.rock.name(),
            recipe.seed
        )
    }

    fn is_stable(&self) -> bool {
        self.is_request_complete
            && self.is_recipe_requested()
            && self.canvas.is_converged()
            && self.editor.queued_digs.is_empty()
    }

    fn canvas(&mut self) -> Option<&mut Canvas> {
        Some(&mut self.canvas)
    }

    fn close_guard(&mut self) -> Option<&mut dyn CloseGuard> {
        Some(&mut self.editor)
    }
}

/// Applies the viewport's input to the layout or the camera, draws the pins, and returns the shot to render.
fn update_view(
    response: &Response,
    controller: &mut CameraController,
    editor: &mut EditorState,
    input: &mut CameraInput,
) -> Result<Shot> {
    // Pins are relative to the region `[0, 0, 0]`, and shots to the scene's region.
    let pin_origin = controller.get_region_offset(IVec3::ZERO);
    if editor.display.is_editing_layout() {
        let shot = controller.update_shot(&mut editor.display, &CameraInput::default())?;
        let projection = handle_layout_input(response, editor, input, shot.camera);
        paint_layout_editor(response, editor, &projection);
        return Ok(Shot { camera: projection.viewport.camera.translate(pin_origin), names: false, ..shot });
    }
    editor.layout.end_gesture();
    let shot = controller.update_shot(&mut editor.display, input)?;
    if editor.display.shows_pins() && editor.shows_panels {
        let viewport = Viewport { camera: shot.camera.translate(-pin_origin), rect: response.rect };
        paint_pins(response, editor.document.recipe(), &ViewProjection { viewport, view: shot.view });
    }
    Ok(shot)
}

/// Scales a viewport size in pixels to the renderer's limits, keeping the aspect ratio where it can.
fn compute_render_size(viewport_size: egui::Vec2) -> [u32; 2] {
    let size = viewport_size * (MAX_SIDE as f32 / viewport_size.max_elem().max(1.0)).min(1.0);
    [size.x, size.y].map(|side| (side.round() as u32).clamp(MIN_SIDE, MAX_SIDE))
}

fn show_placeholder(ui: &Ui, rect: Rect) {
    let font = FontId::proportional(PLACEHOLDER_FONT_SIZE);
    ui.painter().rect_filled(rect, 0.0, Color32::BLACK);
    ui.painter().text(rect.center(), Align2::CENTER_CENTER, "Generating the cave…", font, Color32::GRAY);
}
