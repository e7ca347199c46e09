//! Moves work off the frame thread.

use std::thread::JoinHandle;

use crate::{Error, Result};

/// A background thread whose result is polled without blocking.
///
/// It is a dedicated thread, because rayon's pool may be busy for many frames.
#[derive(Debug)]
pub(super) struct BackgroundTask<T>(Option<JoinHandle<T>>);

impl<T: Send + 'static> BackgroundTask<T> {
    pub fn spawn(work: impl FnOnce() -> T + Send + 'static) -> Result<Self> {
        Ok(Self(Some(std::thread::Builder::new().name("speleo".into()).spawn(work)?)))
    }

    pub fn is_running(&self) -> bool {
        self.0.as_ref().is_some_and(|thread| !thread.is_finished())
    }

    /// Blocks if the task is still running. A panic is returned as an error.
    pub fn join(mut self) -> Result<T> {
        let thread = self.0.take().ok_or_else(|| Error::internal("the thread was already joined"))?;
        thread.join().map_err(Error::from_panic)
    }
}

impl<T> Drop for BackgroundTask<T> {
    /// Joins the thread: one that uses the device while the process exits can crash the driver.
    fn drop(&mut self) {
        self.0.take().map(JoinHandle::join);
    }
}

/// Deallocates a large value on another thread.
pub(super) fn drop_in_background(value: impl Send + 'static) {
    rayon::spawn(|| drop(value));
}

/// Runs parallel work on a separate thread pool. It leaves one core free for the game, unless that would leave it fewer
/// than `min_thread_count`.
pub(super) fn run_on_background_pool<T: Send>(
    min_thread_count: usize,
    work: impl FnOnce() -> Result<T> + Send,
) -> Result<T> {
    let core_count = rayon::current_num_threads();
    let thread_count = (core_count - 1).max(min_thread_count).min(core_count);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(thread_count).build();
    pool.map_err(std::io::Error::other)?.install(work)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn worker_panic_is_returned_with_its_message() {
        let literal = BackgroundTask::<()>::spawn(|| panic!("literal message")).unwrap().join();
        assert!(matches!(literal, Err(Error::WorkerPanic(message)) if message == "literal message"));
        let index = std::hint::black_box(7);
        let formatted = BackgroundTask::<()>::spawn(move || panic!("index {index}")).unwrap().join();
        assert!(matches!(formatted, Err(Error::WorkerPanic(message)) if message == "index 7"));
    }
}
