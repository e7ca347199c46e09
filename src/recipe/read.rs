//! Lenient parsing of parameter values from TOML: `2` for `2.0`, any letter case, and optional quotes.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use toml::{Spanned, de::DeValue};

use super::{
    declared::Declared,
    parameter::{ItemSchema, Kind, Parameter, find_nearest_key},
    value::{Item, PALETTE_VALUE, Value},
};
use crate::{Error, Result};

/// A TOML value with its byte range in the source text.
pub(super) type SpannedValue<'a> = Spanned<DeValue<'a>>;

/// Converts TOML values to parameter values, and tracks the source position for error messages.
pub(super) struct ValueReader<'a> {
    /// The source text that the spans index.
    pub text: &'a str,
    /// The base of relative paths. With `None`, paths are left as written.
    pub directory: Option<&'a Path>,
    /// The byte offset in `text` of the most recently read value.
    pub offset: usize,
}

/// Sets `key` from `text`. The key may index into a list, as `list[0].key` or `list.0.key`.
pub(crate) fn set_from_text<R: Declared>(recipe: &mut R, key: &str, text: &str) -> Result<()> {
    let text = text.trim();
    let input =
        DeValue::parse(text).unwrap_or_else(|_| Spanned::new(0..text.len(), DeValue::String(text.into())));
    let dotted_key = key.trim().replace('[', ".").replace(']', "");
    let components: Vec<&str> = dotted_key.split('.').collect();
    let path_start = components
        .iter()
        .position(|component| component.parse::<usize>().is_ok())
        .unwrap_or(components.len());
    let parameter = R::parameter(&components[..path_start.max(1)].join("."))?;
    let mut reader = ValueReader { text, directory: Some(Path::new("")), offset: 0 };
    reader.assign_parameter(parameter, recipe, parameter.key, &components[path_start..], &input)
}

impl ValueReader<'_> {
    /// Assigns `input` to `parameter`, or to the list element that `path` selects in it. Errors report `key`.
    pub fn assign_parameter<R>(
        &mut self,
        parameter: &Parameter<R>,
        recipe: &mut R,
        key: &str,
        path: &[&str],
        input: &SpannedValue<'_>,
    ) -> Result<()> {
        self.offset = input.span().start;
        let value = match (parameter.kind, parameter.get(recipe), path) {
            (Kind::List { item: schema, .. }, _, []) if let Some(tables) = input.get_ref().as_array() => {
                let mut items = Vec::new();
                for (index, table) in tables.iter().enumerate() {
                    items.push(self.read_item(schema, &format!("{key}[{index}]"), table)?);
                }
                self.offset = input.span().start;
                Value::List(items)
            }
            (Kind::List { item: schema, .. }, Value::List(mut items), [index, item_path @ ..]) => {
                let allowed = format!("an index from 0 to {}, which adds an item", items.len());
                let index = (index.parse().ok().filter(|&index: &usize| index <= items.len()))
                    .ok_or_else(|| Error::invalid_value(&format!("{key}[…]"), index, allowed))?;
                items.resize_with(items.len().max(index + 1), || schema.default_item());
                let key = format!("{key}[{index}]");
                match item_path {
                    [] => items[index] = self.read_item(schema, &key, input)?,
                    [name, rest @ ..] => {
                        self.assign_item_key(schema, &mut items[index], &key, name, rest, input)?
                    }
                }
                Value::List(items)
            }
            (Kind::NamedNumbers { .. }, _, []) if let Some(table) = input.get_ref().as_table() => {
                let mut numbers = BTreeMap::new();
                for (name, value) in table {
                    let (name, number) = self.read_named_number(parameter, key, name.get_ref(), value)?;
                    if numbers.insert(name.clone(), number).is_some() {
                        return Err(create_duplicate_key_error(&format!("{key}.{name}")));
                    }
                }
                Value::NamedNumbers(numbers)
            }
            (Kind::NamedNumbers { .. }, Value::NamedNumbers(mut numbers), [name]) => {
                numbers.extend([self.read_named_number(parameter, key, name, input)?]);
                Value::NamedNumbers(numbers)
            }
            (_, _, []) => {
                let parsed = self.parse_or_quote(input);
                self.convert_value(parameter.kind, input, &parsed)
                    .filter(|value| parameter.check(key, value).is_ok())
                    .ok_or_else(|| parameter.create_value_error(key, &parsed.to_string()))?
            }
            _ => {
                let unknown_key = format!("{key}.{}", path.join("."));
                return Err(Error::UnknownKey { key: unknown_key, nearest: key.to_owned() });
            }
        };
        parameter.check(key, &value)?;
        (parameter.write)(recipe, value);
        Ok(())
    }

    /// Parses the source text of `input` as a TOML value. Text that does not parse becomes a string.
    pub fn parse_or_quote(&self, input: &SpannedValue<'_>) -> toml::Value {
        let text = self.text[input.span()].trim();
        text.parse().unwrap_or_else(|_| text.into())
    }

    /// Reads the entry `name` of a table of numbers, which errors report as `key`. The name is returned in lower case.
    fn read_named_number<R>(
        &mut self,
        parameter: &Parameter<R>,
        key: &str,
        name: &str,
        input: &SpannedValue<'_>,
    ) -> Result<(String, f32)> {
        self.offset = input.span().start;
        let (name, parsed) = (name.trim().to_lowercase(), self.parse_or_quote(input));
        let entry = parse_number(&parsed).map(|number| (name.clone(), number as f32));
        entry
            .filter(|entry| parameter.check(key, &Value::NamedNumbers([entry.clone()].into())).is_ok())
            .ok_or_else(|| parameter.create_value_error(key, &format!("{{ {name} = {parsed} }}")))
    }

    fn read_item(&mut self, schema: &ItemSchema, key: &str, input: &SpannedValue<'_>) -> Result<Item> {
        self.offset = input.span().start;
        let Some(table) = input.get_ref().as_table() else {
            let names: Vec<&str> = schema.parameters.iter().map(|parameter| parameter.key).collect();
            let allowed = format!("a table with any of the keys {}", names.join(", "));
            return Err(Error::invalid_value(key, self.parse_or_quote(input), allowed));
        };
        let mut item = schema.default_item();
        let mut seen_names = Vec::new();
        for (name, value) in table {
            let name = name.get_ref().to_lowercase();
            self.assign_item_key(schema, &mut item, key, &name, &[], value)?;
            if seen_names.contains(&name) {
                return Err(create_duplicate_key_error(&format!("{key}.{name}")));
            }
            seen_names.push(name);
        }
        Ok(item)
    }

    /// Assigns `input` to the parameter `name` of the item that errors report as `item_key`.
    fn assign_item_key(
        &mut self,
        schema: &ItemSchema,
        item: &mut Item,
        item_key: &str,
        name: &str,
        path: &[&str],
        input: &SpannedValue<'_>,
    ) -> Result<()> {
        self.offset = input.span().start;
        let Some(parameter) =
            schema.parameters.iter().find(|parameter| parameter.key.eq_ignore_ascii_case(name))
        else {
            let nearest = find_nearest_key(name, schema.parameters.iter().map(|parameter| parameter.key));
            return Err(Error::UnknownKey {
                key: format!("{item_key}.{name}"),
                nearest: format!("{item_key}.{nearest}"),
            });
        };
        self.assign_parameter(parameter, item, &format!("{item_key}.{}", parameter.key), path, input)
    }

    /// Converts `input` to any `kind` except a table or a list of tables. The range is not checked.
    fn convert_value(&self, kind: Kind, input: &SpannedValue<'_>, parsed: &toml::Value) -> Option<Value> {
        let text = match input.get_ref() {
            DeValue::String(text) => Some(text.as_ref()),
            DeValue::Array(_) | DeValue::Table(_) => None,
            _ => Some(&self.text[input.span()]),
        };
        let is_palette_value = text.and_then(|text| find_choice(text, &[PALETTE_VALUE])).is_some();
        Some(match kind {
            Kind::Color if is_palette_value => Value::Color(None),
            Kind::Color => Value::Color(Some(parse_color(text?)?)),
            Kind::Override { .. } if is_palette_value => Value::Override(None),
            Kind::Override { .. } => Value::Override(Some(parse_number(parsed)? as f32)),
            Kind::Number { .. } => Value::Number(parse_number(parsed)? as f32),
            Kind::Integer { .. } => Value::Integer(parse_integer(parsed)?),
            Kind::Size { .. } | Kind::Point { .. } | Kind::Cell { .. } => {
                Value::Size(parse_numbers(parsed)?.try_into().ok()?)
            }
            Kind::Choice(names) => Value::Choice(find_choice(text?, names)?),
            Kind::Flag => Value::Flag(find_choice(text?, &["false", "true"])? == 1),
            Kind::Text => Value::Text(text?.to_owned()),
            Kind::File => Value::File(self.to_absolute_path(text?)?),
            Kind::Numbers { .. } => Value::Numbers(parse_numbers(parsed)?),
            Kind::Points { .. } => {
                let points = parsed.as_array()?.iter().map(|point| parse_numbers(point)?.try_into().ok());
                Value::Points(points.collect::<Option<_>>()?)
            }
            Kind::List { .. } | Kind::NamedNumbers { .. } => return None,
        })
    }

    /// Paths are stored absolute, so that the recipe can be saved in any directory.
    fn to_absolute_path(&self, text: &str) -> Option<PathBuf> {
        match self.directory {
            Some(directory) if !text.is_empty() => std::path::absolute(directory.join(text)).ok(),
            _ => Some(text.into()),
        }
    }
}

pub(super) fn create_duplicate_key_error(key: &str) -> Error {
    Error::Syntax(format!("`{key}` is given twice"))
}

fn parse_number(value: &toml::Value) -> Option<f64> {
    match value {
        toml::Value::Integer(number) => Some(*number as f64),
        toml::Value::Float(number) => Some(*number),
        toml::Value::String(text) => text.trim().parse().ok(),
        _ => None,
    }
}

pub(super) fn parse_integer(value: &toml::Value) -> Option<u32> {
    parse_number(value).filter(|&number| f64::from(number as u32) == number).map(|number| number as u32)
}

/// Parses six hexadecimal digits, after an optional `#`.
fn parse_color(text: &str) -> Option<[u8; 3]> {
    let text = text.trim();
    let digits = text.strip_prefix('#').unwrap_or(text);
    let [_, red, green, blue] = u32::from_str_radix(digits, 16).ok()?.to_be_bytes();
    (digits.len() == 6 && !digits.starts_with('+')).then_some([red, green, blue])
}

fn parse_numbers(value: &toml::Value) -> Option<Vec<f32>> {
    value.as_array()?.iter().map(|value| Some(parse_number(value)? as f32)).collect()
}

/// The index of `text` in `names`, ignoring case and surrounding whitespace.
pub(super) fn find_choice(text: &str, names: &[&str]) -> Option<usize> {
    names.iter().position(|name| name.eq_ignore_ascii_case(text.trim()))
}
