//! Playability analysis: the walkable floor of a cave, the routes from its entrance, and its navmesh.
//!
//! ```
//! use speleo::{Backend, Generator, Preset, Recipe};
//!
//! let mut recipe = Recipe::preset(Preset::Plain);
//! recipe.playable = true;
//! let cave = Generator::new(Backend::Auto)?.generate(&recipe)?;
//! cave.verify()?;
//! let route = &cave.walk()?.routes[0];
//! assert!(route.points.windows(2).all(|pair| pair[0].distance(pair[1]) <= 0.25));
//! # Ok::<(), speleo::Error>(())
//! ```

mod ground;
mod planned_sites;
mod walk;

pub use crate::fault::{Destination, Fault};
pub(crate) use ground::populate_floor;
pub(crate) use walk::find_foot_position;
pub use walk::{
    Access, Anchor, Climb, Floor, Link, Mount, Move, Navmesh, NavmeshChunk, OffMeshLink, Path, Route, Spot,
    Walk,
};
