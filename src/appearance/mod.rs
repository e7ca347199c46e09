//! The colours and textures that a recipe's `[appearance]` table selects, for pictures, exports and engines.
//!
//! ```
//! use speleo::{Group, Recipe};
//!
//! let mut recipe = Recipe::default();
//! recipe.set("appearance.palette", "ice")?;
//! recipe.set("appearance.walls_roughness", "0.5")?;
//! assert_eq!(recipe.appearance.resolve().material(Group::Walls).roughness, 0.5);
//! # Ok::<(), speleo::Error>(())
//! ```

mod palette;
mod palette_map;
mod presets;
mod srgb;
mod texture_set;

pub use palette::{MaterialStyle, Palette, RockPattern};
pub use palette_map::PaletteMap;
pub(crate) use srgb::{decode_srgb, encode_srgb, linearize_srgb};
pub use texture_set::{MAX_TEXTURE_SIDE, TextureSet};
