//! A child process from launch to a GLB file, equivalent to `speleo cave --preset NAME -o FILE.glb`.

use std::process::Command;

use speleo::{Backend, Generator, Preset};

use crate::support::{Result, create_recipe, format_duration, print_heading, try_time_call};

/// The argument with which this program runs itself as the child.
pub const CHILD_FLAG: &str = "--one-cave";
/// The environment variables that disable Mesa's and NVIDIA's shader caches.
const NO_SHADER_CACHE: [(&str, &str); 2] =
    [("MESA_SHADER_CACHE_DISABLE", "true"), ("__GL_SHADER_DISK_CACHE", "0")];

struct ChildMeasurement {
    startup_ms: f64,
    total_ms: f64,
    peak_memory_kib: f64,
}

/// Exports one cave, then prints the start-up time in milliseconds and, on Linux, the peak resident memory in KiB.
pub fn run_child(preset: Preset) -> Result {
    let cave = Generator::new(Backend::Gpu)?.generate(&create_recipe(preset, 0))?;
    cave.save(tempfile::tempdir()?.path().join("cave.glb"))?;
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let peak_memory = status.split_whitespace().skip_while(|&token| token != "VmHWM:").nth(1);
    println!("{} {}", cave.report().timings_ms.startup, peak_memory.unwrap_or("NaN"));
    Ok(())
}

fn measure_child(preset: Preset, environment: &[(&str, &str)]) -> Result<ChildMeasurement> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args([CHILD_FLAG, preset.name()]).envs(environment.iter().copied());
    let (output, total_ms) = try_time_call(|| command.output())?;
    let stdout = String::from_utf8(output.stdout)?;
    let (startup, peak_memory) = stdout.trim().split_once(' ').ok_or_else(|| {
        format!(
            "the child process for `{}` failed: {}",
            preset.name(),
            String::from_utf8_lossy(&output.stderr)
        )
    })?;
    Ok(ChildMeasurement { startup_ms: startup.parse()?, total_ms, peak_memory_kib: peak_memory.parse()? })
}

pub fn measure_command() -> Result {
    print_heading(
        "The whole command",
        &["Preset", "Start-up", "Start to file", "With no shader cache", "Peak memory"],
    );
    for &preset in Preset::ALL {
        let cold = measure_child(preset, &NO_SHADER_CACHE)?;
        // Fills the shader cache.
        measure_child(preset, &[])?;
        let warm = measure_child(preset, &[])?;
        println!(
            "| `{}` | {} | {} | {} | {:.0} MB |",
            preset.name(),
            format_duration(warm.startup_ms),
            format_duration(warm.total_ms),
            format_duration(cold.total_ms),
            warm.peak_memory_kib * 1024e-6
        );
    }
    Ok(())
}
