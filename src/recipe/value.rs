//! Dynamically typed parameter values, and their conversion to and from the fields of a recipe.

use std::{collections::BTreeMap, path::PathBuf};

use crate::{Error, Result};

/// The maximum number of elements in a list of numbers or points.
pub const MAX_LIST_LENGTH: usize = 1024;
/// The maximum length of a string or a path, in bytes.
pub const MAX_TEXT_BYTES: usize = 4096;
/// How a recipe spells a colour or a number that the palette supplies.
pub(super) const PALETTE_VALUE: &str = "palette";

/// The value of a parameter of the [`Kind`](super::Kind) variant with the same name.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// A real number.
    Number(f32),
    /// An unsigned integer.
    Integer(u32),
    /// Three lengths or coordinates, along x, y and z.
    Size([f32; 3]),
    /// An index into the kind's names.
    Choice(usize),
    /// True or false.
    Flag(bool),
    /// A string.
    Text(String),
    /// The path of a file.
    File(PathBuf),
    /// A list of real numbers.
    Numbers(Vec<f32>),
    /// A list of positions.
    Points(Vec<[f32; 3]>),
    /// A list of tables.
    List(Vec<Item>),
    /// A colour in sRGB; `None` for the palette's.
    Color(Option<[u8; 3]>),
    /// A real number; `None` for the palette's.
    Override(Option<f32>),
    /// Real numbers, by name.
    NamedNumbers(BTreeMap<String, f32>),
}

/// One table of a list. The parameters of its [`ItemSchema`](super::ItemSchema) read and write it.
#[derive(Clone, Debug, PartialEq)]
pub struct Item(pub(crate) Vec<Value>);

/// An enum whose variants a recipe selects by name.
pub trait Choice: Copy + PartialEq + std::fmt::Debug + Send + 'static {
    /// Every choice, in the order of [`Self::NAMES`].
    const ALL: &[Self];
    /// The name of each choice in a recipe.
    const NAMES: &[&str];

    /// The index in [`Self::ALL`].
    fn index(self) -> usize;

    /// Finds the choice called `name`, ignoring case. An error reports `key`.
    fn from_name(key: &str, name: &str) -> Result<Self> {
        match Self::NAMES.iter().position(|candidate| candidate.eq_ignore_ascii_case(name.trim())) {
            Some(index) => Ok(Self::ALL[index]),
            None => Err(Error::invalid_value(
                key,
                format!("{name:?}"),
                format!("one of {}", Self::NAMES.join(", ")),
            )),
        }
    }
}

/// A field type of a recipe, convertible to and from [`Value`].
pub(crate) trait RecipeField {
    fn to_value(&self) -> Value;
    /// Ignores a `value` of the wrong variant.
    fn set_value(&mut self, value: Value);
}

macro_rules! impl_recipe_field {
    ($($type:ty => $variant:ident,)*) => {$(
        impl RecipeField for $type {
            fn to_value(&self) -> Value {
                Value::$variant(self.to_owned())
            }

            fn set_value(&mut self, value: Value) {
                if let Value::$variant(inner) = value {
                    *self = inner;
                }
            }
        }
    )*};
}

impl_recipe_field! {
    f32 => Number,
    u32 => Integer,
    [f32; 3] => Size,
    bool => Flag,
    String => Text,
    PathBuf => File,
    Option<[u8; 3]> => Color,
    Option<f32> => Override,
    BTreeMap<String, f32> => NamedNumbers,
    Vec<f32> => Numbers,
    Vec<[f32; 3]> => Points,
}

impl RecipeField for [i32; 3] {
    fn to_value(&self) -> Value {
        Value::Size(self.map(|number| number as f32))
    }

    fn set_value(&mut self, value: Value) {
        if let Value::Size(cell) = value {
            *self = cell.map(|number| number as i32);
        }
    }
}

impl<T: Choice> RecipeField for T {
    fn to_value(&self) -> Value {
        Value::Choice(self.index())
    }

    fn set_value(&mut self, value: Value) {
        if let Value::Choice(index) = value {
            *self = T::ALL.get(index).copied().unwrap_or(*self);
        }
    }
}
