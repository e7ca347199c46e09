//! Speleo's limestone caves in Bevy: generated on the renderer's device, streamed and dug while the game runs.
//!
//! Add [`SpeleoPlugin`], and spawn a [`Cave`] with a [`CaveRecipe`]. Its regions, chunks and markers become descendants
//! of that entity. Write an [`EditCave`] message to dig, and observe [`CaveReady`] to position the player.
//!
//! ```no_run
//! use bevy::prelude::*;
//! use bevy_speleo::{Cave, CaveReady, SpeleoPlugin};
//!
//! fn spawn_cave(mut commands: Commands, assets: Res<AssetServer>) {
//!     commands.spawn(Cave(assets.load("game.cave.toml"))).observe(|ready: On<CaveReady>| {
//!         info!("the entrance is at {:?}", ready.spawn_point);
//!     });
//! }
//!
//! App::new().add_plugins((DefaultPlugins, SpeleoPlugin::default())).add_systems(Startup, spawn_cave).run();
//! ```
//!
//! Bevy and Speleo use different versions of glam. This crate's own signatures have Bevy's types.

#![warn(missing_docs)]

mod cave;
mod conversion;
mod edit;
mod events;
mod generation;
mod hierarchy;
mod material;
mod math;
mod meshes;
#[cfg(feature = "avian")]
mod physics;
#[cfg(feature = "player")]
pub mod player;
mod plugin;
mod query;
mod recipe;
mod spawning;
mod surface;

pub use cave::{Cave, CaveFocus, CaveSettings, CaveState};
pub use edit::{EditCave, EditOperation};
pub use events::{CaveEdited, CaveFailed, CaveReady, RegionReady, RockDetached};
pub use hierarchy::{CaveChunk, CaveDebris, CaveMarker, CaveRegion, RegionFaults, RegionLinks};
pub use material::{CaveMaterial, RockExtension};
pub use plugin::{SpeleoPlugin, SpeleoUpdate};
pub use query::{CaveHit, CaveQuery};
pub use recipe::CaveRecipe;
pub use speleo;
