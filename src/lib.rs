//! Limestone caves as game-ready meshes, generated on the GPU.
//!
//! ```
//! use speleo::{Backend, Generator, Preset, Recipe};
//!
//! let mut recipe = Recipe::preset(Preset::Plain);
//! recipe.seed = 7;
//! let cave = Generator::new(Backend::Auto)?.generate(&recipe)?;
//! # let directory = tempfile::tempdir()?;
//! # std::env::set_current_dir(&directory)?;
//! cave.save("cave.glb")?;
//! # Ok::<(), speleo::Error>(())
//! ```
//!
//! Lengths are metres, y is up, axes are right-handed and the box is centred on the origin. The field is
//! positive in rock, and front faces point into the air.
//!
//! A [`Recipe`] becomes a [`Plan`] on the CPU, the plan becomes a [`Field`] on the GPU, and the field
//! becomes a [`Mesh`] there. A [`Generator`] does all of that in one blocking call. A game that owns a device
//! uses [`live`], which records the same passes into its encoder, streams regions, applies edits and answers queries.

#![warn(missing_docs)]

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

#[cfg(doctest)]
#[doc = include_str!("../docs/playable.md")]
struct PlayablePage;

#[macro_use]
mod math;
#[macro_use]
pub mod recipe;

pub mod appearance;
mod bake;
mod blueprint;
mod cave;
mod corridor;
mod decor;
mod error;
mod fault;
mod field;
pub mod formats;
mod generator;
#[cfg(test)]
mod golden_tests;
pub mod gpu;
pub mod live;
pub mod material;
mod mesh;
pub mod plan;
pub mod play;
pub mod populate;
mod process;
mod reference;
pub mod render;
mod report;
mod session;
pub mod terrain;
pub mod tiles;
#[cfg(feature = "viewer")]
pub mod viewer;
mod water;

pub use crate::water::Pool;
pub use blueprint::{Blueprint, MAX_BRICKS};
pub use cave::{Cave, Marker};
pub use corridor::OpenedPin;
pub use error::{Error, Result};
pub use field::{Field, Group};
pub use generator::{Backend, Generator};
pub use glam;
pub use mesh::{Audit, ChunkedMesh, Mesh, MeshArrays, Vertex};
pub use plan::Plan;
pub use recipe::{Preset, Recipe};
pub use report::{Effect, Report, Timings};
pub use wgpu;
// A dev-dependency cannot be optional, so the benchmark's peer meshers are dependencies of the library.
#[cfg(feature = "bench-peers")]
use {fast_surface_nets as _, isomesh_gpu as _};
