//! The benchmark's clock, which other processes do not affect.

use godot::prelude::*;

#[derive(GodotClass)]
#[class(no_init)]
struct SpeleoThreadClock;

#[godot_api]
impl SpeleoThreadClock {
    /// The CPU time of the calling thread, in milliseconds.
    #[func]
    fn get_cpu_time_ms() -> f64 {
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: `time` is valid for writes.
        unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
        time.tv_sec as f64 * 1e3 + time.tv_nsec as f64 * 1e-6
    }
}
