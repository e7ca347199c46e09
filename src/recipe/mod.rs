//! Recipes: the validated parameters that a cave is made from.
//!
//! Each parameter is declared once, in `table.rs`. The typed structs, TOML conversion, validation, the shader
//! uniform, the reference page, the JSON Schema and stage invalidation are all derived from that declaration.
//!
//! ```
//! use speleo::{Preset, Recipe, recipe::Style};
//!
//! let mut recipe = Recipe::preset(Preset::Game);
//! recipe.style = Style::Labyrinth;
//! recipe.set("scallops.strength", "0.5")?;
//! assert_eq!(Recipe::from_toml(&recipe.to_toml())?, recipe);
//! # Ok::<(), speleo::Error>(())
//! ```

#[macro_use]
mod declare;

mod appearance;
#[cfg(test)]
mod area_tests;
mod areas;
mod cave;
mod declared;
mod describe;
mod edits;
mod input_files;
mod parameter;
mod paths;
mod pin_names;
mod pins;
mod population;
mod presets;
mod read;
mod stamp_constraints;
mod stamps;
mod table;
mod terrain;
#[cfg(test)]
mod tests;
mod text;
mod update;
mod value;
mod walker;

pub use appearance::{Appearance, PaletteName};
pub use areas::{Area, AreaShape, AreaWater, MAX_AREAS};
pub(crate) use areas::{
    AreaVolume, STRENGTH_NAMES, blend_overrides, find_max_strength, is_strength_overridden, sample_strength,
};
pub use cave::{MAX_VOXELS_PER_SIDE, json_schema, reference_page};
pub use declared::Declared;
pub(crate) use describe::{format_json_schema, format_reference_page};
pub use edits::{Edit, EditMode, EditShape, MAX_EDITS, MAX_REGION};
pub use input_files::InputFiles;
pub(crate) use parameter::{HasTable, ListItem, TableOf};
pub use parameter::{ItemSchema, Kind, Parameter, Stage, Table};
pub(crate) use paths::{list_input_files, make_paths_relative, strip_directories};
#[cfg(feature = "viewer")]
pub(crate) use pin_names::normalize_name;
pub use pins::{ChamberFloor, ChamberPin, EntrancePin, KeepOutPin, PassagePin, Pins};
pub use population::{DirectorRules, DropTable, Loot, PopulationRules, Rarity, Species, ZoneRule};
pub(crate) use read::set_from_text;
pub use stamps::{Doorway, MAX_STAMP_FILE_BYTES, MAX_STAMP_TRIANGLES, MAX_STAMPS, Stamp, StampFill};
pub use table::{
    Abrasion, Armoring, Bedding, Biogenic, BlockScour, Boundary, Boxwork, Breakdown, Condensation,
    Constriction, Cupolas, Curtains, Detachment, DripstoneShape, Dripstones, Export, Facets, Feeders,
    Flowstone, Genesis, Hydrology, Incision, Joints, Karren, Knickpoints, Layout, Lithology, MassTransfer,
    Microstructure, Mixing, Normals, Packs, Paragenesis, Plucking, Pockets, Potholes, Preset, Recipe, Relief,
    Retreat, Rimstone, Rock, Scallops, Sediment, Style, Surface, Undercut, Walker, Water, WaterTable,
    Wetness,
};
pub use terrain::Terrain;
pub use text::read_recipe_kind;
pub(crate) use text::{
    MAX_FILE_BYTES, decode_text, format_recipe, open_recipe, parse_kind, parse_recipe, read_text,
};
pub(crate) use update::update_toml;
pub(crate) use value::RecipeField;
pub use value::{Choice, Item, MAX_LIST_LENGTH, MAX_TEXT_BYTES, Value};
