//! The layout editor: pins that are drawn over a plan view, profile or cutaway, and edited with the mouse.
//!
//! `operations` are the changes to a recipe, and `model` turns pointer positions into them. Neither uses a widget or
//! the device. `input`, `panels` and `painter` connect the model to egui.

pub mod camera;
pub mod input;
pub mod model;
pub mod operations;
pub mod painter;
pub mod panels;
pub mod picking;
pub mod pin;
pub mod projection;
pub mod shape;
#[cfg(test)]
mod tests;
