//! The interface of both tile generators.

use super::TileMap;
use crate::{
    Result,
    recipe::{Choice, Declared},
};

/// A recipe for a tile map.
pub trait TileRecipe: Declared {
    /// The generator's steps, in order.
    type Step: Choice;

    /// Generates the map up to `step`, or up to the recipe's `until` if that is earlier. The map's recipe has
    /// that step as its `until`, so it generates the same map again.
    fn generate_until(&self, step: Self::Step) -> Result<TileMap>;

    /// The step that completes a map.
    fn last_step() -> Self::Step {
        Self::Step::ALL[Self::Step::ALL.len() - 1]
    }

    /// Generates the map up to the recipe's `until`, which by default is the last step.
    fn generate(&self) -> Result<TileMap> {
        self.generate_until(Self::last_step())
    }

    /// Generates the map and returns one message per violated invariant. The list should be empty.
    fn faults(&self) -> Result<Vec<String>>;

    /// The recipe's seed.
    fn seed(&self) -> u32;

    /// A copy of the recipe with `seed`.
    fn with_seed(&self, seed: u32) -> Self;
}
