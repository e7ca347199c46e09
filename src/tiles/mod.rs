//! Tile maps: side-view worlds and top-down caverns. They are bit-identical on every platform.
//!
//! ```
//! use speleo::{glam::IVec2, tiles::{CavernRecipe, CavernStyle, Layers, LayersRecipe, Object, TileRecipe}};
//!
//! let mut recipe = CavernRecipe::default();
//! recipe.style = CavernStyle::Grotto;
//! let mut cavern = recipe.generate()?;
//! let spot = cavern.walkable().last().unwrap();
//! cavern.objects.push(Object::new("loot", "chest", spot, Some('$')));
//! # let directory = tempfile::tempdir()?;
//! # std::env::set_current_dir(&directory)?;
//! cavern.save("grotto.tmj")?;
//!
//! // Any part of a world can be generated independently.
//! let world = Layers::new(&LayersRecipe::default())?;
//! let part = world.part(IVec2::new(2990, 400), IVec2::new(64, 64))?;
//! assert_eq!(part.to_text().lines().count(), 64);
//! # Ok::<(), speleo::Error>(())
//! ```

mod cavern;
mod cavern_recipe;
mod components;
mod contour;
mod generate;
mod grid;
mod ground;
mod layers;
mod layers_recipe;
mod map;
mod noise;
mod objects;
mod paint;
mod palette;
mod report;
mod skeleton;
mod smooth_mask;
mod solid;
mod solid_picture;
#[cfg(test)]
mod tests;

pub use cavern_recipe::{
    CavernArena, CavernFloor, CavernLiquid, CavernPacks, CavernPreset, CavernRecipe, CavernRock, CavernRoute,
    CavernStep, CavernStyle,
};
pub use contour::Outline;
pub use generate::TileRecipe;
pub use grid::Grid;
pub use layers::{Layers, MAX_TILES};
pub use layers_recipe::{LayerSet, LayersCave, LayersPacks, LayersPreset, LayersRecipe, LayersStep, WormSet};
pub use map::{Arena, Chamber, Object, Source, Tile, TileMap};
pub use paint::{Framing, Painter};
pub use report::MapReport;
pub(crate) use skeleton::{MedialAxis, MedialDisc};
pub use solid::Solid;
pub use solid_picture::Orbit;
