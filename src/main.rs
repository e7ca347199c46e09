//! The `speleo` command.

mod cli;

fn main() -> std::process::ExitCode {
    // Without a desktop session, Mesa's device-selection layer prints a spurious error. `Gpu` ranks the adapters,
    // so the layer is not needed.
    if std::env::var_os("XDG_RUNTIME_DIR").is_none() {
        // SAFETY: no other thread exists yet.
        unsafe { std::env::set_var("NODEVICE_SELECT", "1") };
    }
    cli::run()
}
