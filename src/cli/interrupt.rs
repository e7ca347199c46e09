//! Termination signals end the command at once, unless files are being committed: the commit finishes first.

use std::{
    ffi::c_int,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use signal_hook::consts;
use speleo::{Result, formats::Output};

/// A signal handler can only set a flag, and Windows cannot block on one, so the flag is polled.
const POLL_INTERVAL: Duration = Duration::from_millis(20);

const SIGNALS: &[c_int] = &[
    consts::SIGINT,
    consts::SIGTERM,
    #[cfg(unix)]
    consts::SIGHUP,
    #[cfg(unix)]
    consts::SIGQUIT,
];

/// Whether the parent process set the signal to be ignored, as `nohup` does with SIGHUP.
fn is_ignored(number: c_int) -> bool {
    const SIG_IGN: usize = 1;
    unsafe extern "C" {
        fn signal(number: c_int, handler: usize) -> usize;
    }
    // SAFETY: this is the ISO C function. No handler is installed yet, and the previous disposition is restored.
    unsafe {
        let previous = signal(number, SIG_IGN);
        signal(number, previous);
        previous == SIG_IGN
    }
}

/// After any commit in progress, the default action of the signal runs, so that an enclosing shell loop stops too.
pub fn install_signal_handlers() -> Result<()> {
    let received_signal = Arc::new(AtomicUsize::new(0));
    for &signal in SIGNALS.iter().filter(|&&signal| !is_ignored(signal)) {
        signal_hook::flag::register_usize(signal, received_signal.clone(), signal as usize)?;
    }
    std::thread::Builder::new().spawn(move || {
        while received_signal.load(Ordering::Relaxed) == 0 {
            std::thread::sleep(POLL_INTERVAL);
        }
        let signal = received_signal.load(Ordering::Relaxed) as i32;
        Output::abandon_all(|| _ = signal_hook::low_level::emulate_default_handler(signal));
    })?;
    Ok(())
}
