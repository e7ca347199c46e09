//! Tests of the public API and the command, in one binary so that the crate is linked once.

mod architecture;
mod caves;
#[cfg(feature = "cli")]
mod cli;
#[cfg(feature = "cli")]
mod exports;
#[cfg(feature = "cli")]
mod files;
mod level_design;
mod live;
#[cfg(feature = "cli")]
mod maps;
mod mesher;
mod playable;
mod public_api;
mod recipe;
mod recipe_update;
#[cfg(feature = "cli")]
mod render;
mod simplification;
mod stored_recipes;
#[cfg(feature = "cli")]
mod support;
#[cfg(all(target_os = "linux", feature = "cli", feature = "viewer"))]
mod viewer;
