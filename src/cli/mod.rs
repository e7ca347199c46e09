//! The command-line interface.

mod arguments;
mod cave;
mod check;
mod console;
mod interrupt;
mod parsers;
mod pictures;
mod recipe;
mod textures;
mod tiles;
#[cfg(feature = "viewer")]
mod view;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use speleo::{
    Recipe, Result,
    gpu::Gpu,
    recipe::Declared,
    tiles::{CavernRecipe, LayersRecipe},
};

use arguments::{CliArguments, CliCommand};
use console::write_stdout;
use recipe::RecipeKind;

/// Parses the command line, runs the subcommand and prints any error.
pub fn run() -> ExitCode {
    let arguments = CliArguments::parse();
    let result = match arguments.command {
        #[cfg(feature = "viewer")]
        None => run_with_signal_handlers(|| view::run_view(arguments.view)),
        #[cfg(not(feature = "viewer"))]
        None => unreachable!("without the `viewer` feature, clap requires a subcommand"),
        Some(command) => run_command(command),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run_command(command: CliCommand) -> Result<()> {
    match command {
        #[cfg(feature = "viewer")]
        CliCommand::View(arguments) => run_with_signal_handlers(|| view::run_view(arguments)),
        CliCommand::Cave(arguments) => run_with_signal_handlers(|| cave::run_cave(&arguments)),
        CliCommand::Layers(arguments) => run_with_signal_handlers(|| tiles::run_layers(&arguments)),
        CliCommand::Cavern(arguments) => run_with_signal_handlers(|| tiles::run_cavern(&arguments)),
        CliCommand::Check(arguments) => check::run_check(&arguments),
        CliCommand::Params { kind: RecipeKind::Cave, json } => print_parameters::<Recipe>(json),
        CliCommand::Params { kind: RecipeKind::Layers, json } => print_parameters::<LayersRecipe>(json),
        CliCommand::Params { kind: RecipeKind::Cavern, json } => print_parameters::<CavernRecipe>(json),
        CliCommand::Textures { directory } => {
            run_with_signal_handlers(|| textures::write_textures(&directory))
        }
        CliCommand::Adapters => print_adapters(),
        CliCommand::Completions { shell } => print_completions(shell),
    }
}

/// Runs a `command` that writes files, so that a signal cannot interrupt their commit.
fn run_with_signal_handlers(command: impl FnOnce() -> Result<()>) -> Result<()> {
    interrupt::install_signal_handlers()?;
    command()
}

fn print_completions(shell: clap_complete::Shell) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut CliArguments::command(), "speleo", &mut script);
    write_stdout(&String::from_utf8_lossy(&script))
}

fn print_parameters<R: Declared>(as_json_schema: bool) -> Result<()> {
    write_stdout(&if as_json_schema { R::json_schema() } else { R::reference_page() })
}

/// Prints one line for each backend, starting with the one that `auto` selects.
fn print_adapters() -> Result<()> {
    for adapter in Gpu::adapters(&Gpu::instance()) {
        let info = adapter.get_info();
        let kind = if info.device_type == speleo::wgpu::DeviceType::Cpu { "software" } else { "hardware" };
        write_stdout(&format!(
            "gpu  {} ({kind}, {}, {} {})\n",
            info.name, info.backend, info.driver, info.driver_info
        ))?;
    }
    write_stdout("cpu  the CPU reference\n")
}
