//! A side-view world on a cylinder: galleries and chambers along rows, and Perlin worms between them.

mod check;
mod connect;
mod gallery;
mod window;
mod world;
mod worm;

pub use world::{Layers, MAX_TILES};

use super::{LayersRecipe, LayersStep, TileMap, TileRecipe};
use crate::Result;

impl TileRecipe for LayersRecipe {
    type Step = LayersStep;

    fn generate_until(&self, step: LayersStep) -> Result<TileMap> {
        Layers::new(self)?.until(step).whole()
    }

    fn faults(&self) -> Result<Vec<String>> {
        check::find_faults(self)
    }

    fn seed(&self) -> u32 {
        self.seed
    }

    fn with_seed(&self, seed: u32) -> Self {
        Self { seed, ..self.clone() }
    }
}
