//! The inspector's properties, generated from the parameter table.

use std::{collections::HashMap, sync::LazyLock};

use godot::{
    prelude::*,
    register::info::{PropertyHint, PropertyHintInfo, PropertyInfo, PropertyUsageFlags as Usage},
};
use speleo::{
    Preset, Recipe,
    recipe::{Kind, Parameter, Value},
};

use super::{PRESET_PROPERTY, STORED_PROPERTY};

/// The inspector rounds a number to this step.
const NUMBER_STEP: f32 = 0.001;

/// The inspector shows each table as a section, because of the slash.
pub fn get_property_name(parameter: &Parameter) -> String {
    parameter.key.replace('.', "/")
}

/// Godot calls this for every property of the node, such as `position`.
pub fn find_parameter(property_name: &str) -> Option<&'static Parameter> {
    static PARAMETERS: LazyLock<HashMap<String, &Parameter>> = LazyLock::new(|| {
        Parameter::all().map(|parameter| (get_property_name(parameter), parameter)).collect()
    });
    PARAMETERS.get(property_name).copied()
}

fn get_type(kind: Kind) -> (VariantType, &'static str) {
    match kind {
        Kind::Number { .. } | Kind::Override { .. } => (VariantType::FLOAT, "float"),
        Kind::Integer { .. } => (VariantType::INT, "int"),
        Kind::Size { .. } | Kind::Point { .. } => (VariantType::VECTOR3, "Vector3"),
        Kind::Cell { .. } => (VariantType::VECTOR3I, "Vector3i"),
        Kind::Flag => (VariantType::BOOL, "bool"),
        Kind::Color => (VariantType::COLOR, "Color"),
        Kind::Numbers { .. } => (VariantType::PACKED_FLOAT32_ARRAY, "PackedFloat32Array"),
        Kind::Points { .. } => (VariantType::PACKED_VECTOR3_ARRAY, "PackedVector3Array"),
        Kind::List { .. } => (VariantType::ARRAY, "Array"),
        _ => (VariantType::STRING, "String"),
    }
}

pub fn get_type_name(kind: Kind) -> &'static str {
    get_type(kind).1
}

fn get_hint(parameter: &Parameter) -> (PropertyHint, String) {
    let suffix =
        if parameter.unit.is_empty() { String::new() } else { format!(",suffix:{}", parameter.unit) };
    match parameter.kind {
        Kind::Number { min, max }
        | Kind::Override { min, max }
        | Kind::Size { min, max }
        | Kind::Point { min, max } => {
            // The inspector's values are `min` plus multiples of the step, so a finer `min` is the step itself.
            let step = if min > 0.0 { NUMBER_STEP.min(min) } else { NUMBER_STEP };
            (PropertyHint::RANGE, format!("{min},{max},{step}{suffix}"))
        }
        Kind::Integer { min, max } => (PropertyHint::RANGE, format!("{min},{max},1{suffix}")),
        Kind::Cell { min, max } => (PropertyHint::RANGE, format!("{min},{max},1")),
        Kind::Choice(names) => (PropertyHint::ENUM, names.join(",")),
        Kind::File => (PropertyHint::FILE_PATH, String::new()),
        Kind::Color => (PropertyHint::COLOR_NO_ALPHA, String::new()),
        Kind::List { .. } => (PropertyHint::ARRAY_TYPE, "Dictionary".into()),
        _ => (PropertyHint::NONE, String::new()),
    }
}

fn create_property(
    name: &str,
    variant_type: VariantType,
    hint: (PropertyHint, String),
    usage: Usage,
) -> PropertyInfo {
    PropertyInfo {
        variant_type,
        class_name: StringName::default(),
        property_name: name.into(),
        hint_info: PropertyHintInfo { hint: hint.0, hint_string: GString::from(&hint.1) },
        usage,
    }
}

pub fn list_properties(recipe: &Recipe) -> Vec<PropertyInfo> {
    let no_hint = (PropertyHint::NONE, String::new());
    let mut properties = vec![
        PropertyInfo::new_group("", ""),
        create_property(
            PRESET_PROPERTY,
            VariantType::STRING,
            (PropertyHint::ENUM, Preset::NAMES.join(",")),
            Usage::DEFAULT,
        ),
        create_property(STORED_PROPERTY, VariantType::DICTIONARY, no_hint, Usage::STORAGE),
    ];
    properties.extend(Parameter::all().map(|parameter| {
        // A value that the palette can supply has a check box, and is null while that is clear.
        let usage = match parameter.get(recipe) {
            Value::Color(None) | Value::Override(None) => Usage::EDITOR | Usage::CHECKABLE,
            Value::Color(_) | Value::Override(_) => Usage::EDITOR | Usage::CHECKABLE | Usage::CHECKED,
            _ => Usage::EDITOR,
        };
        create_property(&get_property_name(parameter), get_type(parameter.kind).0, get_hint(parameter), usage)
    }));
    properties
}
