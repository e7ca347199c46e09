//! The ground above a cave: a heightmap, the mouths that open into it, and the collars that join the two.
//!
//! A *collar* is a rectangle of whole heightmap cells round one or more mouths. The engine's terrain has a hole there,
//! and the cave's mesh covers it. The mesh's border lies on the edges of those cells, along which the terrain is
//! linear however an engine triangulates it.
//!
//! ```
//! use speleo::{Plan, Preset, Recipe};
//!
//! let mut recipe = Recipe::preset(Preset::Plain);
//! recipe.terrain.generate = true;
//! let plan = Plan::new(&recipe)?;
//! let ground = plan.ground().unwrap();
//! assert_eq!(ground.heightmap().resolution(), [257, 257]);
//! assert_eq!(ground.build_hole_mask().dimensions(), (256, 256));
//! # Ok::<(), speleo::Error>(())
//! ```

mod boulder;
pub(crate) mod clip;
mod collar;
pub(crate) mod column;
mod file;
mod ground;
mod ground_mesh;
mod heightmap;
mod hill;
mod mouth;
mod noise;
mod overburden;
mod patch;
#[cfg(test)]
mod tests;

pub use collar::Collar;
pub(crate) use collar::fit_collars;
pub(crate) use file::load_heightmap;
pub use file::{MAX_HEIGHTMAP_BYTES, MAX_HEIGHTMAP_SIDE};
pub use ground::Ground;
pub use heightmap::Heightmap;
pub(crate) use hill::generate_hill;
pub(crate) use mouth::{Approach, Mouth, MouthSite};
pub(crate) use overburden::Overburden;
pub(crate) use patch::CollarPatch;
