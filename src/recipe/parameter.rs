//! Parameter descriptors: key, type, range and stage, and validated access to the value.

use std::borrow::Borrow;

use strsim::damerau_levenshtein;

use super::value::{Item, MAX_LIST_LENGTH, MAX_TEXT_BYTES, PALETTE_VALUE, RecipeField, Value};
use crate::{Error, Result};

/// The maximum number of characters of an invalid value that an error quotes.
const MAX_QUOTED_CHARS: usize = 120;
/// Longer than any key. A misspelled key is truncated to this length, which bounds the cost of the edit distance.
const MAX_QUERY_BYTES: usize = 64;

/// The stages of a generation, in order. A change to a parameter reruns its stage and all later ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Stage {
    /// The rock structure, the passage network and its hydrology.
    Network,
    /// The placement of each process, and the selection of the bricks near a wall.
    Sites,
    /// Passages, chambers and the large forms carved from them.
    Shapes,
    /// Erosion controlled by the rock structure: relief, beds and joints.
    Structure,
    /// Erosion controlled by water and air flow.
    Flow,
    /// The eroded field: sharp-edged forms, the boundary and wall retreat.
    Finish,
    /// The finished field: deposits, and then detachment.
    Deposits,
    /// Marching cubes, refinement, normals and groups; then water and decor.
    Mesh,
    /// The collider and files, which are derived from the finished mesh.
    Export,
    /// The materials of pictures and files.
    Appearance,
}

/// The type and range of a parameter. Ranges are inclusive.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the `min` and `max` fields are self-explanatory")]
pub enum Kind {
    /// A real number.
    Number { min: f32, max: f32 },
    /// An unsigned integer.
    Integer { min: u32, max: u32 },
    /// Three lengths, along x, y and z.
    Size { min: f32, max: f32 },
    /// One of these names.
    Choice(&'static [&'static str]),
    /// True or false.
    Flag,
    /// A string.
    Text,
    /// The path of a file; empty for none.
    File,
    /// A position. Its value is a [`Value::Size`].
    Point { min: f32, max: f32 },
    /// Three integers, along x, y and z. Its value is a [`Value::Size`].
    Cell { min: f32, max: f32 },
    /// A list of real numbers.
    Numbers { min: f32, max: f32 },
    /// A list of positions.
    Points { min: f32, max: f32 },
    /// From `min` to `max` tables with the schema `item`.
    List { min: usize, max: usize, item: &'static ItemSchema },
    /// A colour, as `"#rrggbb"` in sRGB, or `"palette"`.
    Color,
    /// A real number, or `"palette"`.
    Override { min: f32, max: f32 },
    /// A table of real numbers, whose keys are any of `names`.
    NamedNumbers { names: &'static [&'static str], min: f32, max: f32 },
}

/// The schema of the tables in a list.
#[derive(Debug)]
pub struct ItemSchema {
    /// The type name of an item.
    pub name: &'static str,
    /// The keys of an item. They are valid only for an [`Item`] with this schema.
    pub parameters: &'static [Parameter<Item>],
    pub(crate) create_default: fn() -> Item,
}

impl ItemSchema {
    /// An item with every key at its default.
    pub fn default_item(&self) -> Item {
        (self.create_default)()
    }
}

impl PartialEq for ItemSchema {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

/// An element of a list of tables. `item!` implements it.
pub(crate) trait ListItem {
    const SCHEMA: ItemSchema;

    fn to_item(&self) -> Item;
    fn from_item(item: Item) -> Self;
}

impl<T: ListItem> RecipeField for Vec<T> {
    fn to_value(&self) -> Value {
        Value::List(self.iter().map(T::to_item).collect())
    }

    fn set_value(&mut self, value: Value) {
        if let Value::List(items) = value {
            *self = items.into_iter().map(T::from_item).collect();
        }
    }
}

/// A group of parameters: one table of a recipe's TOML.
#[derive(Debug)]
pub struct Table<R: 'static = crate::Recipe> {
    /// The table's name; empty for the top-level keys.
    pub name: &'static str,
    /// The description of the table.
    pub doc: &'static str,
    /// Its parameters.
    pub parameters: &'static [Parameter<R>],
}

/// A recipe that contains the table `T`.
pub(crate) trait HasTable<T>: 'static {
    fn table(&self) -> &T;
    fn table_mut(&mut self) -> &mut T;
}

/// The struct of a table, with descriptors that access it through the recipe `R`.
pub(crate) trait TableOf<R: 'static> {
    const TABLE: Table<R>;
}

/// One parameter of a recipe, or of an [`Item`] in one of its lists.
#[derive(Debug)]
pub struct Parameter<R = crate::Recipe> {
    /// The dotted key, as `--set` takes it.
    pub key: &'static str,
    /// The description.
    pub doc: &'static str,
    /// The unit; empty if dimensionless.
    pub unit: &'static str,
    /// Its type and range.
    pub kind: Kind,
    /// The first stage that it affects.
    pub stage: Stage,
    pub(crate) read: fn(&R) -> Value,
    pub(crate) write: fn(&mut R, Value),
}

impl<R> Parameter<R> {
    /// The key within its table.
    pub fn name(&self) -> &'static str {
        self.key.split_once('.').map_or(self.key, |(_, name)| name)
    }

    /// Its value in `recipe`.
    pub fn get(&self, recipe: &R) -> Value {
        (self.read)(recipe)
    }

    /// Sets it in `recipe`. Fails if `value` has the wrong type or is out of range.
    pub fn set(&self, recipe: &mut R, value: Value) -> Result<()> {
        self.check(self.key, &value)?;
        (self.write)(recipe, value);
        Ok(())
    }

    /// A description of the allowed values.
    pub fn allowed(&self) -> String {
        let unit = if self.unit.is_empty() { String::new() } else { format!(" {}", self.unit) };
        let list = format!("a list of at most {MAX_LIST_LENGTH}");
        match self.kind {
            Kind::Number { min, max } => format!("a number from {min} to {max}{unit}"),
            Kind::Integer { min, max } => format!("an integer from {min} to {max}{unit}"),
            Kind::Size { min, max } | Kind::Point { min, max } => {
                format!("[x, y, z], each from {min} to {max}{unit}")
            }
            Kind::Cell { min, max } => format!("[i, j, k], each an integer from {min} to {max}"),
            Kind::Choice(names) => format!("one of {}", names.join(", ")),
            Kind::Flag => "true or false".into(),
            Kind::Text => format!("text of at most {MAX_TEXT_BYTES} bytes"),
            Kind::File => "the path of a file, or \"\" for none".into(),
            Kind::Numbers { min, max } => format!("{list} numbers from {min} to {max}{unit}"),
            Kind::Points { min, max } => format!("{list} points [x, y, z], each from {min} to {max}{unit}"),
            Kind::List { min, max, .. } => format!("a list of {min} to {max} `[[{}]]` tables", self.key),
            Kind::NamedNumbers { names, min, max } => {
                format!(
                    "a table of numbers from {min} to {max}{unit}, with any of the keys {}",
                    names.join(", ")
                )
            }
            Kind::Color => format!("a colour as \"#rrggbb\", or \"{PALETTE_VALUE}\""),
            Kind::Override { min, max } => {
                format!("a number from {min} to {max}{unit}, or \"{PALETTE_VALUE}\"")
            }
        }
    }

    /// Formats `value` as TOML that parses back to exactly the same value.
    pub fn format(&self, value: impl Borrow<Value>) -> String {
        match (value.borrow(), self.kind) {
            (Value::Number(number) | Value::Override(Some(number)), _) => format!("{number:?}"),
            (Value::Color(Some([red, green, blue])), _) => format!("\"#{red:02x}{green:02x}{blue:02x}\""),
            (Value::Color(None) | Value::Override(None), _) => format!("\"{PALETTE_VALUE}\""),
            (Value::Integer(number), _) => number.to_string(),
            (Value::Size([i, j, k]), Kind::Cell { .. }) => format!("[{i}, {j}, {k}]"),
            (Value::Size(size), _) => format!("{size:?}"),
            (&Value::Choice(index), Kind::Choice(names)) if index < names.len() => {
                format!("\"{}\"", names[index])
            }
            (Value::Choice(index), _) => format!("choice {index}"),
            (Value::Flag(flag), _) => flag.to_string(),
            (Value::Text(text), _) => toml::Value::from(text.as_str()).to_string(),
            (Value::File(path), _) => toml::Value::from(path.to_string_lossy().as_ref()).to_string(),
            (Value::Numbers(numbers), _) => format!("{numbers:?}"),
            (Value::NamedNumbers(numbers), _) if numbers.is_empty() => "{}".into(),
            (Value::NamedNumbers(numbers), _) => {
                let format_pair =
                    |(name, number): (&String, _)| format!("{} = {number:?}", toml_edit::Key::new(name));
                format!("{{ {} }}", Vec::from_iter(numbers.iter().map(format_pair)).join(", "))
            }
            (Value::Points(points), _) => format!("{points:?}"),
            (Value::List(items), Kind::List { item: schema, .. }) => {
                let tables: Vec<_> = items.iter().map(|item| format_inline_table(schema, item)).collect();
                format!("[{}]", tables.join(", "))
            }
            (Value::List(items), _) => format!("{} tables", items.len()),
        }
    }

    /// Checks the type and range of `value`. An error reports `key`, which includes any list indices.
    pub(crate) fn check(&self, key: &str, value: &Value) -> Result<()> {
        let is_valid = match (self.kind, value) {
            (Kind::Number { min, max }, &Value::Number(number)) => is_in_range(&[number], min, max),
            (Kind::Integer { min, max }, Value::Integer(number)) => (min..=max).contains(number),
            (Kind::Size { min, max } | Kind::Point { min, max }, Value::Size(size)) => {
                is_in_range(size, min, max)
            }
            (Kind::Cell { min, max }, Value::Size(cell)) => {
                is_in_range(cell, min, max) && cell.iter().all(|number| number.fract() == 0.0)
            }
            (Kind::Choice(names), &Value::Choice(index)) => index < names.len(),
            (Kind::Flag, Value::Flag(_)) | (Kind::Color, Value::Color(_)) => true,
            (Kind::Override { min, max }, Value::Override(number)) => {
                is_in_range(number.as_slice(), min, max)
            }
            (Kind::Text, Value::Text(text)) => text.len() <= MAX_TEXT_BYTES,
            (Kind::File, Value::File(path)) => path.as_os_str().len() <= MAX_TEXT_BYTES,
            (Kind::Numbers { min, max }, Value::Numbers(numbers)) => {
                numbers.len() <= MAX_LIST_LENGTH && is_in_range(numbers, min, max)
            }
            (Kind::NamedNumbers { names, min, max }, Value::NamedNumbers(numbers)) => numbers
                .iter()
                .all(|(name, number)| names.contains(&name.as_str()) && (min..=max).contains(number)),
            (Kind::Points { min, max }, Value::Points(points)) => {
                points.len() <= MAX_LIST_LENGTH && is_in_range(points.as_flattened(), min, max)
            }
            (Kind::List { min, max, item: schema }, Value::List(items)) => {
                if !(min..=max).contains(&items.len()) {
                    return Err(Error::invalid_value(key, format!("{} tables", items.len()), self.allowed()));
                }
                for (index, item) in items.iter().enumerate() {
                    for (parameter, value) in schema.parameters.iter().zip(&item.0) {
                        parameter.check(&format!("{key}[{index}].{}", parameter.key), value)?;
                    }
                }
                items.iter().all(|item| item.0.len() == schema.parameters.len())
            }
            _ => false,
        };
        if is_valid { Ok(()) } else { Err(self.create_value_error(key, &self.format(value))) }
    }

    /// The error for an invalid value of this parameter, spelled as `text`.
    pub(super) fn create_value_error(&self, key: &str, text: &str) -> Error {
        let quoted = match text.char_indices().nth(MAX_QUOTED_CHARS) {
            Some((end, _)) => format!("{}…", &text[..end]),
            None => text.to_owned(),
        };
        Error::invalid_value(key, quoted, self.allowed())
    }
}

fn is_in_range(numbers: &[f32], min: f32, max: f32) -> bool {
    numbers.iter().all(|number| (min..=max).contains(number))
}

fn format_inline_table(schema: &ItemSchema, item: &Item) -> String {
    let pairs: Vec<_> = std::iter::zip(schema.parameters, &item.0)
        .map(|(parameter, value)| format!("{} = {}", parameter.key, parameter.format(value)))
        .collect();
    format!("{{ {} }}", pairs.join(", "))
}

/// The key with the smallest Damerau-Levenshtein distance to `query`. Each component of a dotted key is a
/// candidate too, and loses a tie with a full key.
pub(super) fn find_nearest_key<'a>(query: &str, keys: impl Iterator<Item = &'a str>) -> &'a str {
    let query = &query[..query.floor_char_boundary(MAX_QUERY_BYTES)];
    keys.min_by_key(|key| {
        let component_costs = key.split('.').map(|component| 2 * damerau_levenshtein(query, component) + 1);
        component_costs.fold(2 * damerau_levenshtein(query, key), usize::min)
    })
    .unwrap_or_default()
}
