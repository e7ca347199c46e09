//! A recipe as Godot properties and files.

mod files;
mod properties;
mod state;
mod variant;

pub use files::{InputFileCache, load_recipe, save_recipe};
pub use properties::{find_parameter, get_property_name, get_type_name, list_properties};
pub use state::RecipeState;
pub use variant::{parse_edit, to_variant};

/// The property that selects the preset.
pub const PRESET_PROPERTY: &str = "preset";
/// The property that a scene stores: a dictionary of the parameters that differ from the preset. Godot would omit a
/// separate property if it had the class's default value, even with a preset that has another.
pub const STORED_PROPERTY: &str = "parameters";
