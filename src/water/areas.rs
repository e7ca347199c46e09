//! The settings of `[water]` at a position, with the recipe's areas applied.

use glam::Vec3;

use crate::{
    Recipe,
    recipe::{Area, AreaWater, blend_overrides, find_max_strength, sample_strength},
};

/// `water.strength` as a function of position.
#[derive(Debug, Default)]
pub(super) struct WaterStrength {
    global_strength: f32,
    /// The areas that override it.
    areas: Vec<Area>,
}

impl WaterStrength {
    pub fn new(recipe: &Recipe) -> Self {
        let areas = recipe.areas.iter().filter(|area| area.find_strength("water").is_some());
        Self { global_strength: recipe.water.strength, areas: areas.cloned().collect() }
    }

    pub fn sample(&self, position: Vec3) -> f32 {
        sample_strength(&self.areas, "water", self.global_strength, position)
    }

    /// Whether the cave has no water at all.
    pub fn is_zero_everywhere(&self) -> bool {
        find_max_strength(&self.areas, "water", self.global_strength) == 0.0
    }

    /// Whether the areas leave no water at `position`.
    #[inline]
    pub fn is_dry(&self, position: Vec3) -> bool {
        !self.areas.is_empty() && self.sample(position) == 0.0
    }
}

/// `water.pools` at `position`.
pub(super) fn sample_pool_fraction(recipe: &Recipe, position: Vec3) -> f32 {
    blend_overrides(&recipe.areas, position, recipe.water.pools, |area| {
        (area.water == AreaWater::Wet).then_some(1.0)
    })
}
