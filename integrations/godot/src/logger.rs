//! Forwards the core's warnings to Godot's log.

use godot::prelude::*;
use log::{Level, LevelFilter, Log, Metadata, Record};

struct GodotLogger;

impl Log for GodotLogger {
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.level() <= Level::Warn && metadata.target().starts_with("speleo")
    }

    fn log(&self, record: &Record) {
        if self.enabled(record.metadata()) {
            godot_warn!("SpeleoCave: {}", record.args());
        }
    }

    fn flush(&self) {}
}

pub fn install_logger() {
    // If the extension is initialised again, the logger is already set.
    _ = log::set_logger(&GodotLogger);
    log::set_max_level(LevelFilter::Warn);
}
