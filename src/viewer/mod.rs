//! An interactive editor for recipes: a control for every parameter, over the image that
//! [`render`](crate::render) draws.
//!
//! ```no_run
//! use speleo::{Preset, Recipe, viewer::Viewer};
//!
//! Viewer::new(Recipe::preset(Preset::Game)).run()?;
//! # Ok::<(), speleo::Error>(())
//! ```
//!
//! The panels modify an `EditorState` and have no access to the device. Each frame, the application compares that
//! state with its last request and sends any change to a worker thread, which generates only the latest request.
//! The canvas redraws only when the scene or the camera changes, and accumulates samples while neither does.

mod application;
mod camera_controller;
mod camera_input;
mod canvas;
mod cave_app;
mod cave_panels;
mod commands;
mod display_settings;
mod document;
mod edit_tool;
mod editor;
mod event_loop;
mod file_dialog;
mod frame_end;
mod input_queue;
mod layout;
mod map_app;
mod map_view;
mod messages;
mod notification;
mod parameter_list;
mod parameter_widget;
mod population_overlay;
mod population_plots;
mod preview;
mod scene_generator;
mod scene_stream;
mod scene_styler;
mod shortcuts;
mod sidebar;
mod strategy;
mod stroke;
mod surface_state;
#[cfg(test)]
mod tests;
mod theme;
mod unsaved_dialog;
mod viewport;
mod walk_controller;
mod widgets;
mod window_renderer;
mod worker;

use std::path::PathBuf;

pub use egui;

use crate::{
    Blueprint, Recipe, Result, formats::Format, recipe::Declared, render::check_picture, tiles::TileRecipe,
};
use application::{ApplicationFactory, CallbackApp};
use cave_app::CaveApp;
use document::{RecipeDocument, create_output};
use editor::EditorState;
use event_loop::run_event_loop;
use map_app::MapApp;

/// Width and height in logical pixels.
const DEFAULT_WINDOW_SIZE: [u32; 2] = [1440, 840];

/// The configuration of a viewer for a cave or a tile map.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Viewer<R = Recipe> {
    /// The initial recipe.
    pub recipe: R,
    /// The file that the recipe came from. It is reloaded when it changes.
    pub file: Option<PathBuf>,
    /// The window's width and height, in logical pixels.
    pub size: [u32; 2],
    /// A `.png` path for the first stable frame. The window closes once it is saved.
    pub screenshot: Option<PathBuf>,
}

impl<R> Viewer<R> {
    /// A viewer of `recipe` with no file, no screenshot and the default size.
    pub fn new(recipe: R) -> Self {
        Self { recipe, file: None, size: DEFAULT_WINDOW_SIZE, screenshot: None }
    }
}

impl Viewer {
    /// Opens the window, and returns when it is closed. Call it once, on the main thread.
    pub fn run(self) -> Result<()> {
        run_viewer(self, |editor| {
            let blueprint = Blueprint::new(editor.document.recipe())?;
            Ok(Box::new(|gpu, context| Ok(Box::new(CaveApp::new(gpu, context, editor, blueprint)?))))
        })
    }
}

impl<R: TileRecipe> Viewer<R> {
    /// Opens the window, and returns when it is closed. Call it once, on the main thread.
    pub fn run(self) -> Result<()> {
        run_viewer(self, |editor| {
            let app = MapApp::new(editor)?;
            Ok(Box::new(|_, _| Ok(Box::new(app))))
        })
    }
}

/// `create_factory` runs before the window opens, so that an invalid recipe is reported without one.
fn run_viewer<R: Declared>(
    viewer: Viewer<R>,
    create_factory: impl FnOnce(EditorState<R>) -> Result<ApplicationFactory>,
) -> Result<()> {
    check_picture(viewer.size, 1)?;
    let screenshot = viewer.screenshot.map(|path| create_output(&path, Format::Png, ".png")).transpose()?;
    let document = RecipeDocument::new(viewer.recipe, viewer.file.as_deref())?;
    run_event_loop(viewer.size, screenshot, create_factory(EditorState::new(document))?)
}

/// Opens an empty window that `frame` fills with [`egui`], for a small tool or game. `size` is in logical pixels.
/// It returns when the window is closed or `frame` fails. Call it once, on the main thread.
pub fn window(
    title: &str,
    size: [u32; 2],
    frame: impl FnMut(&mut egui::Ui) -> Result<()> + 'static,
) -> Result<()> {
    check_picture(size, 1)?;
    let app = CallbackApp { title: title.to_owned(), show_frame: frame };
    run_event_loop(size, None, Box::new(|_, _| Ok(Box::new(app))))
}
