//! The parameter values of the cave presets.

use std::str::FromStr;

use super::{
    declared::Declared,
    table::{Boundary, Preset, Recipe},
    value::{Choice, Value},
};
use crate::{Error, Result};

impl FromStr for Preset {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::from_name("preset", name)
    }
}

/// The `size` of the `lab` and `plain` presets, in metres.
const SMALL_BOX_SIZE: [f32; 3] = [32.0, 13.0, 25.0];
/// In metres. Each chunk has its own maps and materials.
const ENGINE_CHUNK_SIZE: f32 = 32.0;
const ENGINE_TRIANGLE_BUDGET: u32 = 100_000;

impl Recipe {
    /// The unmodified recipe of `preset`.
    pub fn preset(preset: Preset) -> Self {
        let mut recipe = Self { preset, ..Self::default() };
        match preset {
            Preset::Showcase => {}
            Preset::Lab => {
                recipe.size = SMALL_BOX_SIZE;
                recipe.surface.supersample = 2;
            }
            Preset::Game => {
                recipe.use_coarse_grid();
                recipe.export.collider = true;
                recipe.playable = true;
            }
            Preset::Engine => {
                recipe = Self { preset, ..Self::preset(Preset::Game) };
                recipe.export.bake = true;
                recipe.export.chunks = true;
                recipe.export.chunk_size = ENGINE_CHUNK_SIZE;
                recipe.export.triangles = ENGINE_TRIANGLE_BUDGET;
            }
            Preset::System => {
                recipe.use_coarse_grid();
                recipe.size = [256.0, 64.0, 256.0];
                recipe.layout.density = 0.35;
                recipe.hydrology.recharge = 6.0;
            }
            Preset::Plain => {
                recipe.use_coarse_grid();
                recipe.size = SMALL_BOX_SIZE;
                recipe.boundary = Boundary::Open;
                for strength in Self::parameters().filter(|parameter| parameter.name() == "strength") {
                    (strength.write)(&mut recipe, Value::Number(0.0));
                }
            }
        }
        recipe
    }

    /// Doubles `voxel_size`, disables refinement, and enlarges the scallops so that the grid still resolves them.
    fn use_coarse_grid(&mut self) {
        self.voxel_size *= 2.0;
        self.scallops.scale *= 1.9;
        self.surface.refinement = 0;
    }
}
