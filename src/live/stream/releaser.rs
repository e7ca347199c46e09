//! Drops streams off the main thread.

use std::sync::{Mutex, MutexGuard, PoisonError};

use super::handle::CaveStream;
use crate::live::background::BackgroundTask;

/// Drops [`CaveStream`]s on background threads, and joins those threads when it is dropped itself.
///
/// A plugin keeps one for its whole life. If it is a `static`, call [`Self::wait_until_idle`] when the engine shuts
/// down: a thread that uses the device while the process exits can crash the driver.
#[derive(Debug, Default)]
pub struct StreamReleaser {
    tasks: Mutex<Vec<BackgroundTask<()>>>,
}

impl StreamReleaser {
    /// A releaser with no streams.
    pub const fn new() -> Self {
        Self { tasks: Mutex::new(Vec::new()) }
    }

    /// Cancels the work of `stream`, and returns without waiting for it or freeing its data.
    /// If no thread can be spawned, it drops `stream` itself.
    pub fn release(&self, mut stream: CaveStream) {
        stream.stop();
        let task = BackgroundTask::spawn(move || drop(stream));
        let mut tasks = self.lock_tasks();
        tasks.retain(BackgroundTask::is_running);
        tasks.extend(task.ok());
    }

    /// Whether every released stream has been dropped.
    pub fn is_idle(&self) -> bool {
        !self.lock_tasks().iter().any(BackgroundTask::is_running)
    }

    /// Blocks until every released stream has been dropped, which takes as long as its stages in progress.
    pub fn wait_until_idle(&self) {
        self.lock_tasks().clear();
    }

    fn lock_tasks(&self) -> MutexGuard<'_, Vec<BackgroundTask<()>>> {
        self.tasks.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
