//! General-purpose numerics and containers, independent of caves.

#[macro_use]
pub(crate) mod shader_constants;

mod deferred;
mod lattice;
mod min_heap;
pub(crate) mod noise;
mod once;
pub(crate) mod random;
pub(crate) mod shortest_paths;
pub(crate) mod simd;
mod spatial_hash;
pub(crate) mod streams;

pub(crate) use deferred::Deferred;
pub(crate) use lattice::{get_corner_offset, interpolate_trilinear, iterate_lattice};
pub(crate) use min_heap::{MinHeap, to_sort_key};
pub(crate) use once::{get_or_compute, try_get_or_compute};
pub(crate) use spatial_hash::SpatialHash;
