//! A value that is computed in the background, or by the first thread that needs it.

use std::{
    fmt,
    ops::Deref,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Arc, Mutex, OnceLock, PoisonError},
};

type Computation<T> = Arc<dyn Fn() -> T + Send + Sync>;

/// The result of a pure function, which may use rayon. Dereferencing it waits for the result, or computes it.
///
/// A rayon worker never waits: the computation may be suspended lower on its own stack, under a job that it stole.
/// It computes a second copy instead, so dereference the value once before a parallel loop that reads it.
pub(crate) struct Deferred<T>(Arc<Shared<T>>);

struct Shared<T> {
    value: OnceLock<T>,
    /// `None` once `value` is set, which frees what the function captured.
    computation: Mutex<Option<Computation<T>>>,
    /// Held by the thread that is computing the first copy.
    computation_lock: Mutex<()>,
}

impl<T> Deferred<T> {
    /// Nothing is computed before [`Self::spawn`] or the first dereference.
    pub fn new(compute: impl Fn() -> T + Send + Sync + 'static) -> Self {
        Self::from_parts(OnceLock::new(), Some(Arc::new(compute)))
    }

    pub fn from_value(value: T) -> Self {
        Self::from_parts(value.into(), None)
    }

    fn from_parts(value: OnceLock<T>, computation: Option<Computation<T>>) -> Self {
        Self(Arc::new(Shared {
            value,
            computation: Mutex::new(computation),
            computation_lock: Mutex::new(()),
        }))
    }

    /// Starts the computation on the current rayon pool. It is cancelled if `self` is dropped before it runs.
    pub fn spawn(&self)
    where
        T: Send + Sync + 'static,
    {
        let shared = Arc::downgrade(&self.0);
        // A panic would abort the process. It poisons the lock instead, and the thread that needs the value repeats it.
        rayon::spawn(move || {
            _ = catch_unwind(AssertUnwindSafe(|| {
                if let Some(shared) = shared.upgrade()
                    && let Ok(_guard) = shared.computation_lock.try_lock()
                {
                    shared.compute();
                }
            }));
        });
    }

    /// Whether a spawned computation has yet to finish on another thread. It is false on the only worker of a pool,
    /// which no amount of polling would let run it.
    pub fn is_pending(&self) -> bool {
        let is_only_worker = rayon::current_thread_index().is_some() && rayon::current_num_threads() == 1;
        self.0.value.get().is_none() && !is_only_worker && !self.0.computation_lock.is_poisoned()
    }
}

impl<T> Shared<T> {
    fn compute(&self) {
        let lock_computation = || self.computation.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(compute) = lock_computation().clone() else { return };
        _ = self.value.set(compute());
        *lock_computation() = None;
    }

    #[cold]
    fn wait_or_compute(&self) -> &T {
        let _guard = match rayon::current_thread_index() {
            Some(_) => self.computation_lock.try_lock().ok(),
            None => self.computation_lock.lock().ok(),
        };
        self.compute();
        self.value.wait()
    }
}

impl<T> Deref for Deferred<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.0.value.get().unwrap_or_else(|| self.0.wait_or_compute())
    }
}

impl<T: fmt::Debug> fmt::Debug for Deferred<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.value.fmt(formatter)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use rayon::{ThreadPool, ThreadPoolBuilder, prelude::*};

    use super::*;

    fn create_pool(thread_count: usize) -> ThreadPool {
        ThreadPoolBuilder::new().num_threads(thread_count).build().unwrap()
    }

    #[test]
    fn workers_of_any_pool_size_read_a_parallel_computation_without_deadlock() {
        for thread_count in [1, 2, 5] {
            create_pool(thread_count).install(|| {
                let sum = Deferred::new(|| (0..10_000u64).into_par_iter().sum::<u64>());
                sum.spawn();
                assert!(thread_count > 1 || !sum.is_pending());
                assert!((0..64).into_par_iter().all(|_| *sum == 49_995_000));
            });
        }
    }

    #[test]
    fn threads_outside_the_pool_share_one_computation_and_free_its_captures() {
        let call_count = Arc::new(AtomicUsize::new(0));
        let captured_count = call_count.clone();
        let value = Deferred::new(move || captured_count.fetch_add(1, Ordering::SeqCst));
        value.spawn();
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| assert_eq!(*value, 0));
            }
        });
        drop(value.0.computation_lock.lock());
        assert_eq!((call_count.load(Ordering::SeqCst), Arc::strong_count(&call_count)), (1, 1));
    }

    #[test]
    fn a_background_panic_reaches_the_reader() {
        let value = Deferred::<u32>::new(|| panic!("the computation failed"));
        value.spawn();
        while value.is_pending() {
            std::thread::yield_now();
        }
        assert!(catch_unwind(AssertUnwindSafe(|| *value)).is_err());
    }
}
