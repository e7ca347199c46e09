//! Prints every figure of `docs/performance.md` for the current adapter, as Markdown.
//!
//! `cargo bench --bench table --features bench-peers [-- SECTION...]`. The binary needs no checkout and no network,
//! so it can be copied to any machine with a GPU.

mod command;
mod counts;
mod exports;
mod generation;
mod latency;
mod live;
#[cfg(feature = "bench-peers")]
mod meshers;
mod population;
mod stream;
mod support;
mod tiles;

use speleo::gpu::Gpu;

use support::Result;

/// A section's name on the command line, and the function that prints it.
type Section = (&'static str, fn() -> Result);

const SECTIONS: &[Section] = &[
    ("caves", generation::measure_presets),
    ("latency", latency::measure_latencies),
    ("passes", generation::measure_passes),
    ("counts", counts::count_commands),
    #[cfg(feature = "bench-peers")]
    ("meshers", meshers::compare_meshers),
    ("command", command::measure_command),
    ("exports", exports::measure_exports),
    ("running", live::measure_frame_loop),
    ("stream", stream::measure_polling),
    ("tiles", tiles::measure_tile_maps),
    ("population", population::measure_population),
];

fn main() -> Result {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    if let [flag, preset] = arguments.as_slice()
        && flag == command::CHILD_FLAG
    {
        return command::run_child(preset.parse()?);
    }
    let section_names: Vec<&str> = SECTIONS.iter().map(|&(name, _)| name).collect();
    if let Some(unknown) = arguments.iter().find(|argument| !section_names.contains(&argument.as_str())) {
        return Err(format!("unknown section {unknown}; expected one of {}", section_names.join(", ")).into());
    }
    println!("Adapter: {}. Threads: {}.", Gpu::open()?.name(), rayon::current_num_threads());
    for (name, print_section) in SECTIONS {
        if arguments.is_empty() || arguments.iter().any(|argument| argument == name) {
            print_section()?;
        }
    }
    Ok(())
}
