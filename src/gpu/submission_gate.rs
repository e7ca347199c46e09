//! Suspends this crate's queue submissions while the caller configures a surface.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

#[derive(Debug, Default)]
pub(super) struct SubmissionGate {
    /// Its lock is held during each submission.
    pause_count: Mutex<usize>,
    resumed: Condvar,
}

impl SubmissionGate {
    fn lock(&self) -> MutexGuard<'_, usize> {
        self.pause_count.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits until there is no pause, and then runs `submit`.
    pub fn run_submission(&self, submit: impl FnOnce()) {
        let _guard = self.resumed.wait_while(self.lock(), |pause_count| *pause_count > 0);
        submit();
    }

    pub fn pause(self: &Arc<Self>) -> SubmissionPause {
        *self.lock() += 1;
        SubmissionPause(self.clone())
    }
}

/// The guard of [`Gpu::pause_submissions`](super::Gpu::pause_submissions). It can be dropped on any thread.
#[derive(Debug)]
#[must_use = "submissions resume when it is dropped"]
pub struct SubmissionPause(Arc<SubmissionGate>);

impl Drop for SubmissionPause {
    fn drop(&mut self) {
        *self.0.lock() -= 1;
        self.0.resumed.notify_all();
    }
}
