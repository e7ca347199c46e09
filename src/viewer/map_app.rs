//! The tile-map viewer's frame. Maps are generated on a background thread and rendered on the CPU.

use std::{
    sync::mpsc::{self, Receiver, TryRecvError},
    time::Instant,
};

use egui::{Color32, ColorImage, Context, Key, Panel, Pos2, Rect, Sense, TextureHandle, Ui};

use super::{
    application::{Application, CloseGuard},
    camera_input::CameraInput,
    commands::SceneAction,
    editor::{EditorState, FILE_POLL_INTERVAL},
    frame_end::finish_frame,
    map_view::{MapScene, MapView},
    population_overlay::show_legend,
    population_plots::show_plots_toggle,
    shortcuts::{Keymap, handle_input, show_help_window},
    sidebar::show_sidebar,
    theme::ACCENT_COLOR,
    widgets::is_keyboard_captured,
};
use crate::{
    Error, Result,
    formats::MapFiles,
    recipe::{Choice, Kind, Value},
    render::{MAX_SIDE, Overlay, RgbaImage},
    tiles::{Source, TileRecipe},
};

/// Resolution limit during interaction, about 670 × 375.
const MAX_DRAFT_PIXEL_COUNT: f32 = 2.5e5;
/// Frames that egui needs before the panel sizes, and so the viewport size, are final.
const LAYOUT_FRAME_COUNT: u64 = 2;
/// The shortcut for each value of the `style` parameter.
const STYLE_KEYS: [Key; 3] = [Key::Num1, Key::Num2, Key::Num3];
const FULL_UV_RECT: Rect = Rect::from_min_max(Pos2::ZERO, Pos2::new(1.0, 1.0));

#[derive(Clone, PartialEq)]
struct MapRequest<R: TileRecipe> {
    recipe: R,
    last_step: R::Step,
}

/// The last rendered image, and the view and size that it was rendered for.
struct CachedImage {
    image: RgbaImage,
    texture: TextureHandle,
    view: MapView,
    size: [u32; 2],
}

pub(super) struct MapApp<R: TileRecipe> {
    pub editor: EditorState<R>,
    pub view: MapView,
    pub scene: MapScene,
    /// The generator step after which to stop.
    last_step: R::Step,
    /// The recipe of `scene`, restored after a failure.
    last_good_recipe: R,
    /// The last request that was started. One runs at a time, and intermediate recipes are skipped.
    last_request: MapRequest<R>,
    pending_result: Option<Receiver<Result<MapScene>>>,
    cached_image: Option<CachedImage>,
    is_layout_final: bool,
}

impl<R: TileRecipe> MapRequest<R> {
    fn generate_scene(&self) -> Result<MapScene> {
        let start_time = Instant::now();
        let map = self.recipe.generate_until(self.last_step)?;
        Ok(MapScene::new(map, start_time.elapsed()))
    }
}

impl<R: TileRecipe> MapApp<R> {
    /// Generates the first map on the calling thread.
    pub fn new(mut editor: EditorState<R>) -> Result<Self> {
        editor.suggested_export_path = format!("{}.tmj", R::KIND).into();
        editor.create_export_output = |path| Ok(MapFiles::new::<R>(&[path])?.outputs()[0].clone());
        let request = MapRequest { recipe: editor.document.recipe().clone(), last_step: R::last_step() };
        Ok(Self {
            editor,
            view: MapView::default(),
            scene: request.generate_scene()?,
            last_step: request.last_step,
            last_good_recipe: request.recipe.clone(),
            last_request: request,
            pending_result: None,
            cached_image: None,
            is_layout_final: false,
        })
    }

    /// Handles the shortcuts that only the tile-map viewer has.
    fn handle_map_keys(&mut self, context: &Context) {
        let step_index = (self.last_step.index() + usize::from(is_key_pressed(context, Key::ArrowRight)))
            .saturating_sub(is_key_pressed(context, Key::ArrowLeft).into());
        self.last_step = R::Step::ALL.get(step_index).copied().unwrap_or(self.last_step);
        if is_key_pressed(context, Key::C) && !self.scene.map().is_side_view() {
            self.view.is_3d ^= true;
        }
        if is_key_pressed(context, Key::O) {
            self.view.cycle_overlay();
        }
        if is_key_pressed(context, Key::V) {
            self.view.reset_camera();
        }
        if let Some(index) = STYLE_KEYS.into_iter().position(|key| is_key_pressed(context, key))
            && let Some(style) = R::parameters()
                .find(|parameter| parameter.key == "style" && matches!(parameter.kind, Kind::Choice(_)))
        {
            self.editor.modify_recipe(|recipe| style.set(recipe, Value::Choice(index)));
        }
    }

    fn show_toolbar(&mut self, ui: &mut Ui) {
        if !self.scene.map().is_side_view() {
            ui.selectable_value(&mut self.view.is_3d, false, "Map");
            ui.selectable_value(&mut self.view.is_3d, true, "3D rock");
            ui.separator();
        }
        ui.weak("Until");
        for (&step, &name) in R::Step::ALL.iter().zip(R::Step::NAMES) {
            ui.selectable_value(&mut self.last_step, step, name);
        }
        ui.separator();
        for overlay in Overlay::POPULATION_OVERLAYS {
            let is_selected = self.view.overlay == overlay;
            if ui.selectable_label(is_selected, format!("{overlay:?}")).clicked() {
                self.view.overlay = if is_selected { Overlay::None } else { overlay };
            }
        }
        match &self.scene.map().source {
            Source::Layers(recipe) => show_plots_toggle(ui, recipe.seed, &recipe.director, &recipe.loot),
            Source::Cavern(recipe) => show_plots_toggle(ui, recipe.seed, &recipe.director, &recipe.loot),
        }
        ui.separator();
        if ui.button("Frame").clicked() {
            self.view.reset_camera();
        }
        ui.toggle_value(&mut self.editor.shows_help, "Keys (H)");
    }

    fn show_status_bar(&self, ui: &mut Ui) {
        ui.label(&self.scene.status_text);
        if self.pending_result.is_some() {
            ui.colored_label(ACCENT_COLOR, "Generating…");
        }
    }

    /// Takes the result of the running generation, if it has finished.
    fn poll_generation(&mut self) -> Result<()> {
        let Some(receiver) = &self.pending_result else { return Ok(()) };
        match receiver.try_recv() {
            Err(TryRecvError::Empty) => return Ok(()),
            Err(error @ TryRecvError::Disconnected) => return Err(Error::Io(std::io::Error::other(error))),
            Ok(Ok(scene)) => {
                if scene.map().tiles.size() != self.scene.map().tiles.size() {
                    self.view.reset_camera();
                }
                self.scene = scene;
                self.last_good_recipe = self.last_request.recipe.clone();
                self.cached_image = None;
            }
            Ok(Err(error)) => {
                self.editor.notify_error(error);
                if *self.editor.document.recipe() == self.last_request.recipe {
                    self.editor.document.revert_to(&self.last_good_recipe);
                }
            }
        }
        self.pending_result = None;
        Ok(())
    }

    fn start_generation_if_changed(&mut self, context: &Context) {
        if self.pending_result.is_some() {
            return;
        }
        let request = MapRequest { recipe: self.editor.document.recipe().clone(), last_step: self.last_step };
        if request == self.last_request {
            return;
        }
        let (sender, receiver) = mpsc::channel();
        self.last_request = request.clone();
        self.pending_result = Some(receiver);
        let context = context.clone();
        std::thread::spawn(move || {
            if sender.send(request.generate_scene()).is_ok() {
                context.request_repaint();
            }
        });
    }

    fn show_viewport(&mut self, ui: &mut Ui) {
        let response = ui.allocate_rect(ui.available_rect_before_wrap(), Sense::DRAG);
        let rect = response.rect;
        let input = CameraInput::from_response(&response);
        let pointer_offset =
            response.hover_pos().map_or(egui::Vec2::ZERO, |position| position - rect.center())
                / rect.height().max(1.0);
        self.view.apply_input(&input, glam::Vec2::new(pointer_offset.x, pointer_offset.y));

        let is_camera_moving = input.is_active || input.scroll_delta != 0.0;
        let is_draft = is_camera_moving || ui.ctx().dragged_id().is_some();
        let size = compute_render_size(rect.size() * ui.ctx().pixels_per_point(), is_draft);
        self.cached_image.take_if(|cached| cached.view != self.view || cached.size != size);
        let cached = self.cached_image.get_or_insert_with(|| {
            let image = self.view.render(&self.scene, size);
            let pixels = ColorImage::from_rgba_unmultiplied(size.map(|side| side as usize), &image);
            let texture = ui.ctx().load_texture("map", pixels, Default::default());
            CachedImage { image, texture, view: self.view, size }
        });
        ui.painter().image(cached.texture.id(), rect, FULL_UV_RECT, Color32::WHITE);

        if self.view.overlay != Overlay::None && !self.view.is_3d {
            show_legend(ui, rect, &self.scene.map().population, self.view.overlay);
        }
        if is_camera_moving {
            ui.ctx().request_repaint();
        }
    }

    fn run_exports(&mut self) {
        for action in std::mem::take(&mut self.editor.scene_actions) {
            let SceneAction::Export(output) = action else { continue };
            let image = self.cached_image.as_ref().map(|cached| &cached.image);
            match MapFiles::new::<R>(&[output.path()]).and_then(|files| files.save(self.scene.map(), image)) {
                Ok(()) => self.editor.notify_info(format!("Wrote {}", output.path().display())),
                Err(error) => self.editor.notify_error(error),
            }
        }
    }
}

impl<R: TileRecipe> Application for MapApp<R> {
    fn show_frame(&mut self, ui: &mut Ui) -> Result<()> {
        self.is_layout_final = ui.ctx().cumulative_frame_nr() >= LAYOUT_FRAME_COUNT;
        if !self.is_layout_final {
            ui.ctx().request_repaint();
        }
        self.editor.poll_file();
        handle_input(ui.ctx(), &mut self.editor, Keymap::TileMap);
        self.handle_map_keys(ui.ctx());
        if self.editor.shows_panels {
            show_sidebar(ui, &mut self.editor, None, |_, _| {});
            Panel::top("toolbar").show(ui, |ui| ui.horizontal_wrapped(|ui| self.show_toolbar(ui)));
            Panel::bottom("status").show(ui, |ui| ui.horizontal(|ui| self.show_status_bar(ui)));
        }
        show_help_window(ui.ctx(), &mut self.editor.shows_help, Keymap::TileMap);

        let viewport_rect = ui.available_rect_before_wrap();
        self.poll_generation()?;
        self.start_generation_if_changed(ui.ctx());
        self.show_viewport(ui);
        // Exports wait for the map of the current recipe.
        if self.is_stable() {
            self.run_exports();
        }
        finish_frame(ui, &mut self.editor, viewport_rect);
        if self.editor.document.path().is_some() {
            ui.ctx().request_repaint_after(FILE_POLL_INTERVAL);
        }
        Ok(())
    }

    fn title(&self) -> String {
        let activity = if self.is_stable() { "" } else { " (generating)" };
        format!(
            "{}Speleo: {}, seed {}{activity}",
            self.editor.unsaved_marker(),
            R::KIND,
            self.scene.map().seed()
        )
    }

    fn is_stable(&self) -> bool {
        self.is_layout_final && self.pending_result.is_none() && self.cached_image.is_some()
    }

    fn close_guard(&mut self) -> Option<&mut dyn CloseGuard> {
        Some(&mut self.editor)
    }
}

/// Whether `key` was pressed in this frame as a shortcut with no modifiers.
fn is_key_pressed(context: &Context, key: Key) -> bool {
    !is_keyboard_captured(context)
        && context.input(|input| input.key_pressed(key) && input.modifiers.is_none())
}

/// Scales a viewport size in pixels down to the image size limit, and to the draft resolution if `is_draft`.
fn compute_render_size(viewport_size: egui::Vec2, is_draft: bool) -> [u32; 2] {
    let draft_scale =
        if is_draft { (MAX_DRAFT_PIXEL_COUNT / (viewport_size.x * viewport_size.y)).sqrt() } else { 1.0 };
    let size = viewport_size * draft_scale.min(MAX_SIDE as f32 / viewport_size.max_elem()).min(1.0);
    [size.x, size.y].map(|side| (side.round() as u32).max(1))
}
