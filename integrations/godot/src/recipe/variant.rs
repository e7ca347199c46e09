//! Parameter values as Variants. A Variant is read through its TOML text, so the core checks it and words the errors.

use godot::prelude::*;
use speleo::{
    Recipe,
    recipe::{Edit, Item, ItemSchema, Kind, Parameter, Value},
};

use crate::{Result, convert::to_vector3};

/// Deeper than any list of a recipe. An array can contain itself.
const MAX_NESTING_DEPTH: usize = 8;

pub fn to_variant(kind: Kind, value: &Value) -> Variant {
    match (value, kind) {
        (Value::Number(number) | Value::Override(Some(number)), _) => {
            // The shortest decimal, so that a script and a saved scene see 0.1 and not 0.10000000149.
            number.to_string().parse().unwrap_or(f64::from(*number)).to_variant()
        }
        (Value::Integer(number), _) => number.to_variant(),
        (&Value::Size(cell), Kind::Cell { .. }) => to_vector3(cell).to_vector3i().to_variant(),
        (&Value::Size(size), _) => to_vector3(size).to_variant(),
        (&Value::Choice(index), Kind::Choice(names)) => names[index].to_variant(),
        (Value::Flag(flag), _) => flag.to_variant(),
        (Value::Text(text), _) => text.to_variant(),
        (Value::File(path), _) => path.to_string_lossy().as_ref().to_variant(),
        (Value::Numbers(numbers), _) => PackedFloat32Array::from(numbers.as_slice()).to_variant(),
        (Value::Points(points), _) => {
            PackedVector3Array::from_iter(points.iter().copied().map(to_vector3)).to_variant()
        }
        (&Value::Color(Some([red, green, blue])), _) => {
            Color::from_rgba8(red, green, blue, u8::MAX).to_variant()
        }
        (Value::NamedNumbers(numbers), _) => {
            let mut dictionary = VarDictionary::new();
            for (name, &number) in numbers {
                dictionary.set(name.as_str(), &to_variant(kind, &Value::Number(number)));
            }
            dictionary.to_variant()
        }
        (Value::List(items), Kind::List { item: schema, .. }) => {
            Array::from_iter(items.iter().map(|item| to_dictionary(schema, item))).to_variant()
        }
        _ => Variant::nil(),
    }
}

fn to_dictionary(schema: &ItemSchema, item: &Item) -> VarDictionary {
    let mut dictionary = VarDictionary::new();
    for parameter in schema.parameters {
        dictionary.set(parameter.key, &to_variant(parameter.kind, &parameter.get(item)));
    }
    dictionary
}

fn quote_text(text: &str) -> String {
    // A JSON string is a TOML string, once DEL is escaped.
    serde_json::json!(text).to_string().replace('\x7f', "\\u007F")
}

/// A type that TOML lacks becomes a string, which the core then rejects.
fn format_toml(variant: &Variant, depth: usize) -> String {
    let format_nested = |element: &Variant| format_toml(element, depth + 1);
    match variant.get_type() {
        VariantType::BOOL | VariantType::INT => variant.stringify().to_string(),
        VariantType::FLOAT => format!("{:?}", variant.to::<f64>()).to_lowercase(),
        VariantType::VECTOR3 => format!("{:?}", variant.to::<Vector3>().to_array()).to_lowercase(),
        VariantType::VECTOR3I => format!("{:?}", variant.to::<Vector3i>().to_array()),
        VariantType::COLOR => format!("\"#{}\"", variant.to::<Color>().to_html_without_alpha()),
        _ if depth >= MAX_NESTING_DEPTH => quote_text("…"),
        VariantType::DICTIONARY => {
            let dictionary = variant.to::<AnyDictionary>();
            let format_entry = |(key, value): (Variant, Variant)| {
                format!("{} = {}", quote_text(&key.stringify().to_string()), format_nested(&value))
            };
            format!("{{ {} }}", Vec::from_iter(dictionary.iter_shared().map(format_entry)).join(", "))
        }
        _ if let Ok(array) = variant.try_to_relaxed::<AnyArray>() => {
            format!(
                "[{}]",
                Vec::from_iter(array.iter_shared().map(|element| format_nested(&element))).join(", ")
            )
        }
        _ => quote_text(&variant.stringify().to_string()),
    }
}

/// Sets `parameter`. On an error, `recipe` is unchanged.
pub fn set_from_variant(recipe: &mut Recipe, parameter: &Parameter, variant: &Variant) -> speleo::Result<()> {
    match parameter.kind {
        // `Recipe::set` would resolve a `res://` path against the working directory.
        Kind::File => parameter.set(recipe, Value::File(variant.stringify().to_string().into())),
        _ => recipe.set(parameter.key, &format_toml(variant, 0)),
    }
}

/// Reads a dictionary with the keys of an `[[edits]]` table.
pub fn parse_edit(dictionary: &Variant) -> Result<Edit> {
    let mut recipe = Recipe::default();
    recipe.set("edits[0]", &format_toml(dictionary, 0))?;
    Ok(recipe.edits.pop().unwrap_or_default())
}
