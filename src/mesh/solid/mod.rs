//! Solids from mesh files: decoding, the check that a mesh is closed, and inside and distance queries.

mod decode;
mod polygon;
mod shells;
#[cfg(test)]
pub(crate) mod tests;
mod triangle_set;
mod union;

pub(crate) use decode::decode_triangles;
pub(crate) use shells::build_shells;
pub(crate) use triangle_set::Shell;
pub(crate) use union::Solid;
