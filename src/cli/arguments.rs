//! The subcommands, and the examples in their help.

use std::path::PathBuf;

use clap::{Parser, Subcommand};

use super::{
    cave::CaveArguments,
    check::CheckArguments,
    recipe::RecipeKind,
    tiles::{CavernArguments, LayersArguments},
};

const EXAMPLES: &[&str] = &[
    #[cfg(feature = "viewer")]
    "view --preset lab",
    "cave -o cave.glb",
    "cave --preset game --seed 7 --set style=labyrinth -o maze.glb -o maze.toml",
    "cave maze.toml --set scallops.strength=0.5 -o inside.png",
    "cave --preset game --view plan --seeds 1..10 -o sheet.png",
    "layers --seed 3 -o world.png -o world.tmj",
    "cavern --set style=grotto -o grotto.png -o grotto.glb",
    "check cavern --seeds 0..1000",
    "params cave",
    "completions bash > speleo.bash",
];

/// The help section with the examples that start with `prefix`.
fn format_examples(prefix: &str) -> String {
    let lines = EXAMPLES.iter().filter(|line| line.starts_with(prefix));
    lines.fold("Examples:".to_owned(), |text, line| text + "\n  speleo " + line)
}

/// Limestone caves as game-ready meshes, generated on the GPU.
#[derive(Parser)]
#[command(version, after_help = format_examples(""), args_conflicts_with_subcommands = true)]
#[cfg_attr(not(feature = "viewer"), command(subcommand_required = true))]
pub struct CliArguments {
    #[command(subcommand)]
    pub command: Option<CliCommand>,
    #[cfg(feature = "viewer")]
    #[command(flatten)]
    pub view: super::view::ViewArguments,
}

#[derive(Subcommand)]
pub enum CliCommand {
    /// Open the viewer. This is the default.
    #[cfg(feature = "viewer")]
    #[command(after_help = format_examples("view "))]
    View(super::view::ViewArguments),
    /// Generate a cave and write it to files.
    #[command(after_help = format_examples("cave "))]
    Cave(Box<CaveArguments>),
    /// Generate a side-view world of tiles and write it to files.
    #[command(after_help = format_examples("layers "))]
    Layers(LayersArguments),
    /// Generate a top-down level of tiles and write it to files.
    #[command(after_help = format_examples("cavern "))]
    Cavern(CavernArguments),
    /// Generate a range of seeds, and list any that fail verification.
    #[command(after_help = format_examples("check "))]
    Check(CheckArguments),
    /// Print the reference of every recipe parameter.
    #[command(after_help = format_examples("params "))]
    Params {
        /// The kind of recipe.
        #[arg(default_value = "cave", ignore_case = true)]
        kind: RecipeKind,
        /// Print a JSON Schema instead.
        #[arg(long)]
        json: bool,
    },
    /// Write the tiling rock and scallop textures as PNG files, for materials of your own.
    Textures {
        /// The output directory.
        #[arg(default_value = ".")]
        directory: PathBuf,
    },
    /// List the backends, starting with the one that `auto` selects.
    Adapters,
    /// Print a shell completion script.
    #[command(after_help = format_examples("completions "))]
    Completions {
        /// The shell.
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
}
