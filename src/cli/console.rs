//! Console output: results on stdout, and progress indicators on stderr.
//!
//! An indicator is drawn only on a terminal, and is cleared when it is dropped.

use std::{
    io::{ErrorKind, Write},
    time::Duration,
};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use speleo::Result;

const REDRAW_INTERVAL: Duration = Duration::from_millis(100);

/// Writes `text` to stdout. A closed pipe, as with `| head`, is not an error.
pub fn write_stdout(text: &str) -> Result<()> {
    match std::io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

/// Starts an indicator for work of unknown length. `message` names the current step.
pub fn start_spinner(message: &'static str) -> ProgressBar {
    start_indicator(ProgressBar::no_length().with_message(message), "{spinner} {msg} ({elapsed})")
}

/// Starts an indicator for `step_count` steps of equal cost.
pub fn start_progress_bar(step_count: u64) -> ProgressBar {
    start_indicator(ProgressBar::new(step_count), "{wide_bar} {pos}/{len}, {eta} left")
}

fn start_indicator(progress: ProgressBar, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("`template` is a valid constant");
    let progress = progress.with_style(style).with_finish(ProgressFinish::AndClear);
    progress.enable_steady_tick(REDRAW_INTERVAL);
    progress
}
