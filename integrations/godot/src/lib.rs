//! The Godot extension: the node `SpeleoCave`, and its menu in the editor.
//! `doc/SpeleoCave.xml` is the node's class reference.

mod cave;
mod class_reference;
mod convert;
mod editor_menu;
mod logger;
mod recipe;
mod scene;
mod shader;
#[cfg(feature = "thread-clock")]
mod thread_clock;

use godot::prelude::*;
use speleo::live::StreamReleaser;

/// Drops the streams of freed nodes off the main thread.
static STREAM_RELEASER: StreamReleaser = StreamReleaser::new();

/// An error is a message for Godot's log.
type Result<T, E = Box<dyn std::error::Error>> = std::result::Result<T, E>;

struct SpeleoExtension;

// SAFETY: the library's other threads call Godot only to log, and stop that before it shuts down.
#[gdextension]
unsafe impl ExtensionLibrary for SpeleoExtension {
    fn on_stage_init(stage: InitStage) {
        match stage {
            InitStage::Scene => logger::install_logger(),
            InitStage::Editor => class_reference::register_class_reference(),
            _ => {}
        }
    }

    fn on_stage_deinit(stage: InitStage) {
        if stage == InitStage::Scene {
            STREAM_RELEASER.wait_until_idle();
            log::set_max_level(log::LevelFilter::Off);
        }
    }
}
