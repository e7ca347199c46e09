//! The recipe of a node: a preset, and the parameters that override it.

use std::collections::BTreeSet;

use godot::prelude::*;
use speleo::{
    Preset, Recipe,
    recipe::{Edit, Parameter},
};

use super::variant::{set_from_variant, to_variant};

#[derive(Clone)]
pub struct RecipeState {
    recipe: Recipe,
    /// The unmodified recipe of the preset.
    defaults: Recipe,
    /// The keys that keep their values when the preset changes, so that undoing that change restores them all.
    overridden_keys: BTreeSet<&'static str>,
    /// Stored entries that this release cannot read. Saving the scene keeps them.
    rejected_entries: Vec<(String, Variant)>,
}

impl Default for RecipeState {
    fn default() -> Self {
        Self::new(Recipe::preset(Self::DEFAULT_PRESET))
    }
}

impl RecipeState {
    pub const DEFAULT_PRESET: Preset = Preset::Game;

    pub fn new(recipe: Recipe) -> Self {
        let defaults = Recipe::preset(recipe.preset);
        let changed = Parameter::all().filter(|parameter| parameter.get(&recipe) != parameter.get(&defaults));
        let overridden_keys = changed.map(|parameter| parameter.key).collect();
        Self { recipe, defaults, overridden_keys, rejected_entries: Vec::new() }
    }

    pub fn recipe(&self) -> &Recipe {
        &self.recipe
    }

    pub fn get_default(&self, parameter: &Parameter) -> Variant {
        to_variant(parameter.kind, &parameter.get(&self.defaults))
    }

    pub fn set_preset(&mut self, preset: Preset) -> speleo::Result<()> {
        let defaults = Recipe::preset(preset);
        let mut recipe = defaults.clone();
        for parameter in Parameter::all().filter(|parameter| self.overridden_keys.contains(parameter.key)) {
            parameter.set(&mut recipe, parameter.get(&self.recipe))?;
        }
        (self.recipe, self.defaults) = (recipe, defaults);
        Ok(())
    }

    pub fn set_edits(&mut self, edits: &[Edit]) {
        self.recipe.edits = edits.to_vec();
        self.overridden_keys.insert("edits");
    }

    /// A null `value` restores the preset's. On an error, nothing changes.
    pub fn set_value(&mut self, parameter: &'static Parameter, value: &Variant) -> speleo::Result<()> {
        let default_value = parameter.get(&self.defaults);
        if value.is_nil() {
            parameter.set(&mut self.recipe, default_value.clone())?;
        } else {
            set_from_variant(&mut self.recipe, parameter, value)?;
        }
        self.rejected_entries.retain(|(key, _)| key != parameter.key);
        if parameter.get(&self.recipe) == default_value {
            self.overridden_keys.remove(parameter.key);
        } else {
            self.overridden_keys.insert(parameter.key);
        }
        Ok(())
    }

    /// The parameters that differ from the preset, by recipe key.
    pub fn to_dictionary(&self) -> VarDictionary {
        let mut dictionary = VarDictionary::new();
        for parameter in Parameter::all() {
            let value = parameter.get(&self.recipe);
            if value != parameter.get(&self.defaults) {
                dictionary.set(parameter.key, &to_variant(parameter.kind, &value));
            }
        }
        for (key, value) in &self.rejected_entries {
            dictionary.set(key.as_str(), value);
        }
        dictionary
    }

    /// Replaces every override with the entries of `dictionary`, and returns the error of each invalid entry.
    pub fn set_dictionary(&mut self, dictionary: &AnyDictionary) -> Vec<speleo::Error> {
        *self = Self::new(self.defaults.clone());
        let mut errors = Vec::new();
        for (key, value) in dictionary.iter_shared() {
            let key = key.stringify().to_string();
            if let Err(error) = Parameter::find(&key).and_then(|parameter| self.set_value(parameter, &value))
            {
                errors.push(error);
                self.rejected_entries.push((key, value));
            }
        }
        errors
    }
}
