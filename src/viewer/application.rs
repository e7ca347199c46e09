//! The interface between the event loop and the contents of the window.

use super::canvas::Canvas;
use crate::{Result, gpu::Gpu};

pub(super) trait Application {
    /// Runs the UI for one frame. An error closes the window.
    fn show_frame(&mut self, ui: &mut egui::Ui) -> Result<()>;

    fn title(&self) -> String;

    /// Whether the image shows the current recipe at its final quality.
    fn is_stable(&self) -> bool;

    /// The 3D image under the UI, or `None` if egui draws everything.
    fn canvas(&mut self) -> Option<&mut Canvas> {
        None
    }

    /// `None` if the application has no state to lose, and closes at once.
    fn close_guard(&mut self) -> Option<&mut dyn CloseGuard> {
        None
    }
}

/// Protects unsaved changes when the window closes.
pub(super) trait CloseGuard {
    /// Called when the user closes the window, which stays open until [`Self::should_close`].
    fn request_close(&mut self);

    fn should_close(&self) -> bool;

    /// Called when an error is about to close the window, and there is no way to prompt.
    fn handle_fatal_error(&mut self);
}

/// Creates the application once the window and its device exist.
pub(super) type ApplicationFactory = Box<dyn FnOnce(&Gpu, &egui::Context) -> Result<Box<dyn Application>>>;

/// An application with a fixed title, whose UI is one callback.
pub(super) struct CallbackApp<F> {
    pub title: String,
    pub show_frame: F,
}

impl<F: FnMut(&mut egui::Ui) -> Result<()>> Application for CallbackApp<F> {
    fn show_frame(&mut self, ui: &mut egui::Ui) -> Result<()> {
        (self.show_frame)(ui)
    }

    fn title(&self) -> String {
        self.title.clone()
    }

    fn is_stable(&self) -> bool {
        true
    }
}
