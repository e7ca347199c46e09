//! Signed-distance primitives, in the layout that the shaders read.

pub(crate) mod brush;
pub(crate) mod coating;
pub(crate) mod corridor_segment;
pub(crate) mod filter;
pub(crate) mod fracture;
pub(crate) mod shape;
pub(crate) mod solid;
pub(crate) mod stamp;
pub(crate) mod terraces;
