//! The parameter table, from which an editor can generate its inspector.

use std::ffi::c_char;

use speleo::{
    Recipe,
    recipe::{Declared, Kind, Parameter, Stage},
};

use crate::{SpeleoParameterKind, SpeleoStatus, SpeleoStorage, arguments::write_output};

/// The description of one parameter.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct SpeleoParameter {
    /// The dotted key.
    pub key: *const c_char,
    pub description: *const c_char,
    /// "" if it is dimensionless.
    pub unit: *const c_char,
    /// The allowed values, in words.
    pub allowed: *const c_char,
    pub kind: SpeleoParameterKind,
    /// 0 if a change to it regenerates nothing, and otherwise 1.
    pub regenerates: u32,
    /// The inclusive range of each number. Both are 0 for a kind that has none.
    pub min: f64,
    pub max: f64,
    /// The names of a `SPELEO_PARAMETER_KIND_CHOICE`.
    pub choices: *const *const c_char,
    pub choice_count: usize,
    /// The keys of each item of a `SPELEO_PARAMETER_KIND_LIST`.
    pub item_parameters: *const SpeleoParameter,
    pub item_parameter_count: usize,
}

/// A list of parameters.
#[repr(C)]
pub struct SpeleoParameterList {
    /// It owns the list and all that it points to.
    pub storage: *const SpeleoStorage,
    pub parameters: *const SpeleoParameter,
    pub count: usize,
}

fn convert_parameter<R>(storage: &mut SpeleoStorage, parameter: &Parameter<R>) -> SpeleoParameter {
    let (mut choices, mut item_parameters) = (&[][..], &[][..]);
    let (kind, min, max) = match parameter.kind {
        Kind::Number { min, max } => (SpeleoParameterKind::Number, min.into(), max.into()),
        Kind::Integer { min, max } => (SpeleoParameterKind::Integer, min.into(), max.into()),
        Kind::Size { min, max } => (SpeleoParameterKind::Size, min.into(), max.into()),
        Kind::Point { min, max } => (SpeleoParameterKind::Point, min.into(), max.into()),
        Kind::Cell { min, max } => (SpeleoParameterKind::Cell, min.into(), max.into()),
        Kind::Numbers { min, max } => (SpeleoParameterKind::Numbers, min.into(), max.into()),
        Kind::Points { min, max } => (SpeleoParameterKind::Points, min.into(), max.into()),
        Kind::Override { min, max } => (SpeleoParameterKind::Override, min.into(), max.into()),
        Kind::Choice(names) => {
            choices = names;
            (SpeleoParameterKind::Choice, 0.0, 0.0)
        }
        Kind::List { min, max, item } => {
            item_parameters = item.parameters;
            (SpeleoParameterKind::List, min as f64, max as f64)
        }
        Kind::Flag => (SpeleoParameterKind::Flag, 0.0, 0.0),
        Kind::File => (SpeleoParameterKind::File, 0.0, 0.0),
        Kind::Color => (SpeleoParameterKind::Color, 0.0, 0.0),
        // A value of any kind can be edited as text.
        _ => (SpeleoParameterKind::Text, 0.0, 0.0),
    };
    let (choices, choice_count) = storage.add_converted(choices, |storage, name| storage.add_string(name));
    let (item_parameters, item_parameter_count) = storage.add_converted(item_parameters, convert_parameter);
    SpeleoParameter {
        key: storage.add_string(parameter.key),
        description: storage.add_string(parameter.doc.trim()),
        unit: storage.add_string(parameter.unit),
        allowed: storage.add_string(&parameter.allowed()),
        kind,
        regenerates: (parameter.stage != Stage::Appearance).into(),
        min,
        max,
        choices,
        choice_count,
        item_parameters,
        item_parameter_count,
    }
}

/// Lists every parameter of a recipe, with those of each table together.
///
/// Ownership: the caller releases `list->storage`.
/// Threading: any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn speleo_list_parameters(list: *mut SpeleoParameterList) -> SpeleoStatus {
    let create_list = || {
        let mut storage = SpeleoStorage::default();
        let (parameters, count) = storage.add_converted(Recipe::parameters(), convert_parameter);
        Ok(SpeleoParameterList { storage: storage.into_raw(), parameters, count })
    };
    unsafe { write_output("list", list, create_list) }
}
