//! The navigation mesh: the routed floor as convex polygons, with off-mesh links for jumps and climbs.
//!
//! Each tile of the floor becomes one chunk: `cells` gives it a quadrilateral for each span, `decimation` reduces those
//! to few triangles, and `polygons` merges the triangles and stitches them to the adjacent tiles.

mod assembly;
mod cells;
mod decimation;
mod funnel;
mod path;
mod polygons;

pub use assembly::{Navmesh, NavmeshChunk, OffMeshLink};
pub use path::Path;
