//! Timing, statistics and Markdown output for all sections. Durations are in milliseconds.

use std::{hint::black_box, time::Instant};

use speleo::{Preset, Recipe};

pub type Result<T = (), E = Box<dyn std::error::Error>> = std::result::Result<T, E>;

/// No parameter was tuned on seeds from this one up.
pub const FIRST_SEED: u32 = 1000;

pub fn create_recipe(preset: Preset, seed_index: u32) -> Recipe {
    let mut recipe = Recipe::preset(preset);
    recipe.seed = FIRST_SEED + seed_index;
    recipe
}

/// Returns the result of `operation` and its duration.
pub fn time_call<T>(operation: impl FnOnce() -> T) -> (T, f64) {
    let start_time = Instant::now();
    (black_box(operation()), start_time.elapsed().as_secs_f64() * 1e3)
}

/// [`time_call`] for an operation that can fail.
pub fn try_time_call<T, E>(operation: impl FnOnce() -> Result<T, E>) -> Result<(T, f64), E> {
    let (result, elapsed_ms) = time_call(operation);
    Ok((result?, elapsed_ms))
}

/// Returns the duration of `operation`, which excludes dropping its result.
pub fn measure_duration<T, E>(operation: impl FnOnce() -> Result<T, E>) -> Result<f64, E> {
    try_time_call(operation).map(|(_, elapsed_ms)| elapsed_ms)
}

/// The nearest-rank quantile, for `fraction` from 0 to 1.
pub fn compute_quantile(mut values: Vec<f64>, fraction: f64) -> f64 {
    values.sort_by(f64::total_cmp);
    values[((values.len() - 1) as f64 * fraction).round() as usize]
}

pub fn compute_median(values: Vec<f64>) -> f64 {
    compute_quantile(values, 0.5)
}

pub fn compute_column_medians<const N: usize>(samples: &[[f64; N]]) -> [f64; N] {
    std::array::from_fn(|column| compute_median(samples.iter().map(|sample| sample[column]).collect()))
}

/// The median of the values that `measure` returns for the indices `0..sample_count`.
pub fn sample_median(sample_count: u32, measure: impl FnMut(u32) -> Result<f64>) -> Result<f64> {
    Ok(compute_median((0..sample_count).map(measure).collect::<Result<_>>()?))
}

/// The median duration of `operation` for the indices `0..sample_count`.
pub fn measure_median_duration<T>(
    sample_count: u32,
    mut operation: impl FnMut(u32) -> Result<T>,
) -> Result<f64> {
    sample_median(sample_count, |index| measure_duration(|| operation(index)))
}

/// Formats a duration with up to three significant digits and a unit.
pub fn format_duration(milliseconds: f64) -> String {
    let (value, unit) = match milliseconds {
        1e3.. => (milliseconds / 1e3, "s"),
        0.1.. => (milliseconds, "ms"),
        _ => (milliseconds * 1e3, "µs"),
    };
    format!("{value:.*} {unit}", usize::from(value < 100.0) + usize::from(value < 10.0))
}

pub fn print_heading(title: &str, columns: &[&str]) {
    println!("\n### {title}\n\n| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()));
}

pub fn print_duration_row(label: &str, milliseconds: f64) {
    println!("| {label} | {} |", format_duration(milliseconds));
}
