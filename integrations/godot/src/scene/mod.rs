//! Turns a stream's events into resources, and then into nodes.

mod bake;
mod change;
mod cost_model;
mod geometry;
mod material;
mod nodes;
mod queue;

pub use bake::bake_scene;
pub use change::Notice;
pub use nodes::{CaveNodes, NodeSettings};
pub use queue::UpdateQueue;
