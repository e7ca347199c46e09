//! The sparse narrow-band SDF that both backends compute, and the types that its passes share.
//!
//! The field is positive in rock and approximates the distance to the wall, in metres. It is stored only in bricks of
//! 8³ samples near a wall. It is truncated, so every other brick is constant and is *skipped*.
//!
//! The noise, shapes, solids, flow frames, strata, rock patterns and sample context have WGSL counterparts in
//! `shaders/common`.

pub(crate) mod boundary;
pub(crate) mod brick_ref;
pub(crate) mod brick_set;
pub(crate) mod bricks;
pub(crate) mod editable;
pub(crate) mod frame;
mod grid;
mod group;
mod regions;
pub(crate) mod retreat;
pub(crate) mod rock;
pub(crate) mod sample_context;
pub(crate) mod sdf;
mod sparse;
pub(crate) mod strata;

pub(crate) use grid::{
    BRICK_SAMPLES, BRICK_SIZE, CHUNK_SIZE, ENVELOPE_BLEND, ENVELOPE_DEPTH, EROSION_KNEE, MAX_EROSION_DEPTH,
    SHADER_CONSTANTS, Samples, TRUNCATION_VOXELS, VoxelGrid, get_sample_index, get_sample_offset,
};
pub use group::Group;
pub use sparse::Field;
