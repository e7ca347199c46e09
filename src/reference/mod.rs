//! The CPU reference of `shaders/pass` and `shaders/mesh`: the oracle of the parity tests, and the backend when
//! there is no adapter. It is scalar, and parallel over bricks. Files and functions have the names of their shaders.

mod anchor_solids;
mod atlas;
mod boundary;
mod carve;
mod corridor;
mod deposit;
pub(crate) mod detach;
mod edit;
mod erosion;
mod frames;
mod grade;
mod ground;
pub(crate) mod retreat;
mod shapes;
mod stamp;
mod steps;
mod subtract_erosion;
mod supersample;
mod surface;
mod tasks;

pub(crate) use atlas::Atlas;
pub(crate) use surface::{SurfaceMesher, remesh_patch};
