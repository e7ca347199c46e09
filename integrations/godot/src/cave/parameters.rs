//! The recipe's parameters as properties of the node.

use std::borrow::Cow;

use godot::prelude::*;
use speleo::recipe::{Kind, Parameter};

use super::{SpeleoCave, log_error};
use crate::recipe::{PRESET_PROPERTY, RecipeState, STORED_PROPERTY, find_parameter, to_variant};

impl SpeleoCave {
    /// The recipe's state, with the digs that only the stream has.
    pub(super) fn get_current_state(&self) -> Cow<'_, RecipeState> {
        let mut state = Cow::Borrowed(&self.state);
        if let Some(runtime) = self.runtime.as_ref().filter(|_| self.has_newer_edits) {
            state.to_mut().set_edits(&runtime.stream().recipe().edits);
        }
        state
    }

    pub(super) fn copy_newer_edits(&mut self) {
        if let Cow::Owned(state) = self.get_current_state() {
            self.state = state;
        }
    }

    pub(super) fn replace_state(&mut self, state: RecipeState) {
        self.is_recipe_dirty |= state.recipe() != self.get_current_state().recipe();
        (self.state, self.has_newer_edits) = (state, false);
        self.base_mut().notify_property_list_changed();
    }

    pub(super) fn read_property(&self, name: &str) -> Option<Variant> {
        match name {
            PRESET_PROPERTY => Some(self.state.recipe().preset.name().to_variant()),
            STORED_PROPERTY => Some(self.get_current_state().to_dictionary().to_variant()),
            _ => {
                let parameter = find_parameter(name)?;
                let state =
                    if name == "edits" { self.get_current_state() } else { Cow::Borrowed(&self.state) };
                Some(to_variant(parameter.kind, &parameter.get(state.recipe())))
            }
        }
    }

    pub(super) fn read_property_default(&self, name: &str) -> Option<Variant> {
        match name {
            PRESET_PROPERTY => Some(RecipeState::DEFAULT_PRESET.name().to_variant()),
            _ => Some(self.state.get_default(find_parameter(name)?)),
        }
    }

    /// Returns whether `name` is one of the recipe's properties. An invalid `value` is logged, and changes nothing.
    pub(super) fn write_property(&mut self, name: &str, value: &Variant) -> bool {
        match name {
            PRESET_PROPERTY => {
                let mut state = self.get_current_state().into_owned();
                match value.stringify().to_string().parse().and_then(|preset| state.set_preset(preset)) {
                    Ok(()) => self.replace_state(state),
                    Err(error) => log_error(error),
                }
            }
            STORED_PROPERTY => match value.try_to() {
                Ok(dictionary) => {
                    let mut state = self.state.clone();
                    state.set_dictionary(&dictionary).into_iter().for_each(log_error);
                    self.replace_state(state);
                }
                Err(_) => log_error(format!("`{STORED_PROPERTY}` is {value}, but must be a dictionary")),
            },
            _ => match find_parameter(name) {
                Some(parameter) => self.write_parameter(parameter, value).unwrap_or_else(log_error),
                None => return false,
            },
        }
        true
    }

    pub(super) fn write_parameter(
        &mut self,
        parameter: &'static Parameter,
        value: &Variant,
    ) -> speleo::Result<()> {
        let is_edit_list = parameter.key == "edits";
        if is_edit_list {
            self.copy_newer_edits();
        }
        let previous = parameter.get(self.state.recipe());
        self.state.set_value(parameter, value)?;
        let is_changed = parameter.get(self.state.recipe()) != previous;
        self.is_recipe_dirty |= is_changed;
        self.has_newer_edits &= !(is_edit_list && is_changed);
        // The state of a check box is in the property list. Rebuilding it for every value would interrupt a drag.
        let has_check_box = matches!(parameter.kind, Kind::Color | Kind::Override { .. });
        if has_check_box && to_variant(parameter.kind, &previous).is_nil() != value.is_nil() {
            self.base_mut().notify_property_list_changed();
        }
        Ok(())
    }
}
