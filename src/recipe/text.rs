//! Parsing and formatting of complete recipes as TOML.

use std::{fmt::Write, io::Read, path::Path};

use toml::{
    Spanned,
    de::{DeTable, DeValue},
};

use super::{
    declared::Declared,
    parameter::{Kind, Parameter},
    read::{SpannedValue, ValueReader, create_duplicate_key_error, find_choice, parse_integer},
    value::{Choice, Value},
};
use crate::{Error, Result};

/// The version of the recipe format that this release writes.
pub(super) const FORMAT_VERSION: u32 = 1;

/// Fits `MAX_EDITS` edits at full precision. A larger file cannot be a recipe.
pub(crate) const MAX_FILE_BYTES: u64 = 16 << 20;
/// Bounds the parser's memory: each line break, comma or dot can start a value, which takes about 100 bytes.
const MAX_SEPARATORS: usize = 4_000_000;
/// The maximum length of a syntax error that quotes its source line. A longer one has only the line number.
const MAX_QUOTED_BYTES: usize = 1000;

/// Reads the `kind` of a recipe file, in lower case. It is `cave` if the file has no such key.
pub fn read_recipe_kind(path: &Path) -> Result<String> {
    parse_file(path, parse_kind)
}

/// [`read_recipe_kind`], from the file's text.
pub(crate) fn parse_kind(text: &str) -> Result<String> {
    let document = parse_document(text)?;
    let entry = document.iter().find(|(name, _)| name.get_ref().eq_ignore_ascii_case("kind"));
    let kind = entry.and_then(|(_, value)| value.get_ref().as_str()).unwrap_or("cave");
    Ok(kind.trim().to_lowercase())
}

/// Reads a recipe file. `preset` overrides the preset that the file names.
pub(crate) fn open_recipe<R: Declared>(path: &Path, preset: Option<R::Preset>) -> Result<R> {
    parse_file(path, |text| parse_recipe(text, preset, path.parent()))
}

fn parse_file<T>(path: &Path, parse: impl FnOnce(&str) -> Result<T>) -> Result<T> {
    read_text(path).and_then(|text| parse(&text)).map_err(|error| error.in_file(path))
}

/// Reads a UTF-8 file of at most [`MAX_FILE_BYTES`].
pub(crate) fn read_text(path: &Path) -> Result<String> {
    decode_text(&read_file_prefix(path, MAX_FILE_BYTES)?).map(str::to_owned)
}

/// Reads at most `max_byte_count + 1` bytes. The limit is applied while reading, because a pipe has no length.
pub(super) fn read_file_prefix(path: &Path, max_byte_count: u64) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)?.take(max_byte_count + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Checks the size and the encoding of a recipe file.
pub(crate) fn decode_text(bytes: &[u8]) -> Result<&str> {
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(Error::TooLarge(format!("a recipe has at most {MAX_FILE_BYTES} bytes")));
    }
    str::from_utf8(bytes).map_err(|_| Error::Syntax("it must be text, saved as UTF-8".into()))
}

/// Formats `recipe` as TOML, with every key.
pub(crate) fn format_recipe<R: Declared>(recipe: &R) -> String {
    let preset = R::Preset::NAMES[recipe.base_preset().index()];
    let mut text = format!("version = {FORMAT_VERSION}\nkind = \"{}\"\npreset = \"{preset}\"\n", R::KIND);
    for table in R::tables() {
        if !table.name.is_empty() {
            _ = writeln!(text, "\n[{}]", table.name);
        }
        write_keys(&mut text, "", table.parameters, recipe);
    }
    text
}

/// Writes lists of tables last, because every key after a `[[header]]` belongs to that table.
fn write_keys<R>(text: &mut String, prefix: &str, parameters: &[Parameter<R>], recipe: &R) {
    let mut lists = String::new();
    for parameter in parameters {
        match (parameter.kind, parameter.get(recipe)) {
            (Kind::List { item: schema, .. }, Value::List(items)) if !items.is_empty() => {
                for item in &items {
                    _ = writeln!(lists, "\n[[{prefix}{}]]", parameter.key);
                    write_keys(&mut lists, &format!("{prefix}{}.", parameter.key), schema.parameters, item);
                }
            }
            (_, value) => _ = writeln!(text, "{} = {}", parameter.name(), parameter.format(value)),
        }
    }
    text.push_str(&lists);
}

fn parse_document(text: &str) -> Result<DeTable<'_>> {
    if text.bytes().filter(|byte| b"\n,.".contains(byte)).count() > MAX_SEPARATORS {
        return Err(Error::TooLarge(format!("a recipe has at most {MAX_SEPARATORS} lines, commas and dots")));
    }
    DeTable::parse(text).map(Spanned::into_inner).map_err(|error| match (error.to_string(), error.span()) {
        (message, Some(span)) if message.len() > MAX_QUOTED_BYTES => {
            add_line_number(text, span.start, Error::Syntax(error.message().into()))
        }
        (message, _) => Error::Syntax(message.trim_end().into()),
    })
}

/// Wraps `cause` with the number of the line that contains the byte `offset`.
fn add_line_number(text: &str, offset: usize, cause: Error) -> Error {
    let line = text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1;
    Error::Line { line, cause: Box::new(cause) }
}

/// Parses a recipe. `preset` overrides the preset in `text`, and relative paths are resolved against `directory`.
pub(crate) fn parse_recipe<R: Declared>(
    text: &str,
    preset: Option<R::Preset>,
    directory: Option<&Path>,
) -> Result<R> {
    let document = parse_document(text)?;
    let mut entries = Vec::new();
    flatten_table::<R>("", &document, &mut entries);
    // These keys determine how the others are read, so they are applied first.
    entries.sort_by_key(|(key, _)| (key != "version", key != "kind", key != "preset"));
    let mut recipe = preset.map_or_else(R::default, R::from_preset);
    for (index, (key, input)) in entries.iter().enumerate() {
        let mut reader = ValueReader { text, directory, offset: input.span().start };
        let result = if entries[..index].iter().any(|(earlier_key, _)| earlier_key == key) {
            Err(create_duplicate_key_error(key))
        } else {
            apply_entry(&mut reader, &mut recipe, key, input, preset)
        };
        result.map_err(|cause| add_line_number(text, reader.offset, cause))?;
    }
    Ok(recipe)
}

fn apply_entry<R: Declared>(
    reader: &mut ValueReader<'_>,
    recipe: &mut R,
    key: &str,
    input: &SpannedValue<'_>,
    preset: Option<R::Preset>,
) -> Result<()> {
    let value = reader.parse_or_quote(input);
    match key {
        "version" if parse_integer(&value) == Some(FORMAT_VERSION) => {}
        "version" => {
            return Err(Error::invalid_value(key, value, format!("{FORMAT_VERSION} in this release")));
        }
        "kind" if value.as_str().and_then(|kind| find_choice(kind, &[R::KIND])).is_some() => {}
        "kind" => return Err(Error::invalid_value(key, value, R::KIND)),
        "preset" => {
            let stored_preset = R::Preset::from_name(key, value.as_str().unwrap_or(&value.to_string()))?;
            *recipe = R::from_preset(preset.unwrap_or(stored_preset));
        }
        _ => reader.assign_parameter(R::parameter(key)?, recipe, key, &[], input)?,
    }
    Ok(())
}

/// Appends each value of `table` to `entries`, with its dotted key in lower case.
fn flatten_table<'a, R: Declared>(
    prefix: &str,
    table: &'a DeTable<'a>,
    entries: &mut Vec<(String, &'a SpannedValue<'a>)>,
) {
    for (name, value) in table {
        let key = format!("{prefix}{}", name.get_ref().to_lowercase());
        match value.get_ref() {
            _ if R::parameters().any(|parameter| parameter.key == key) => entries.push((key, value)),
            DeValue::Table(inner) if !inner.is_empty() => {
                flatten_table::<R>(&format!("{key}."), inner, entries)
            }
            DeValue::Table(_) if R::tables().iter().any(|table| table.name == key) => {}
            _ => entries.push((key, value)),
        }
    }
}
