//! The interface that all kinds of recipe share.

use std::{fmt::Debug, path::Path};

use super::{
    parameter::{Parameter, Table, find_nearest_key},
    value::Choice,
};
use crate::{Error, Result};

/// A kind of recipe: a cave, or one of the tile maps. Code that is generic over the kind uses this trait.
pub trait Declared: Clone + Debug + Default + PartialEq + Send + Sync + 'static {
    /// The value of `kind` in TOML and on the command line.
    const KIND: &str;
    /// The presets of this kind.
    type Preset: Choice;

    /// Every table, the top-level keys first.
    fn tables() -> &'static [Table<Self>];

    /// The unmodified recipe of `preset`.
    fn from_preset(preset: Self::Preset) -> Self;

    /// The preset that this recipe is based on.
    fn base_preset(&self) -> Self::Preset;

    /// Sets the preset that this recipe is based on, without changing any parameter.
    fn set_base_preset(&mut self, preset: Self::Preset);

    /// Checks every value.
    fn validate(&self) -> Result<()>;

    /// Every parameter, in the order of the reference page.
    fn parameters() -> impl Iterator<Item = &'static Parameter<Self>> {
        Self::tables().iter().flat_map(|table| table.parameters)
    }

    /// The parameter with this dotted `key`, ignoring case.
    fn parameter(key: &str) -> Result<&'static Parameter<Self>> {
        let normalized = key.trim().to_lowercase();
        Self::parameters().find(|parameter| parameter.key == normalized).ok_or_else(|| {
            let keys = Self::parameters().map(|parameter| parameter.key).chain(["version", "kind", "preset"]);
            Error::UnknownKey { key: key.to_owned(), nearest: find_nearest_key(&normalized, keys).to_owned() }
        })
    }

    /// Parses a recipe: an optional `preset` to start from, and any keys to override.
    fn from_toml(text: &str) -> Result<Self>;

    /// Reads a recipe file. `preset` overrides the preset that the file names.
    fn open(path: &Path, preset: Option<Self::Preset>) -> Result<Self>;

    /// The full recipe, with every key.
    fn to_toml(&self) -> String;

    /// Sets a parameter from a TOML value, whose quotes are optional. On an error the recipe is unchanged.
    fn set(&mut self, key: &str, value: &str) -> Result<()>;

    /// The reference of every parameter, in Markdown.
    fn reference_page() -> String;

    /// A JSON Schema of recipe files, for completion and validation in editors.
    fn json_schema() -> String;
}
