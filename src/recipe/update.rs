//! Updates the text of a recipe in place: only keys whose values changed are written, and comments are kept.

use std::path::Path;

use toml_edit::{Array, ArrayOfTables, DocumentMut, InlineTable, Item as Node, RawString, Table, TableLike};

use super::{
    declared::Declared,
    parameter::{ItemSchema, Kind, Parameter},
    paths::make_paths_relative,
    table::Recipe,
    text::parse_recipe,
    value::{Choice, Item, Value},
};
use crate::{Error, Result};

/// The longest run of inserted or removed list elements that is recognised within a list. It bounds the search.
const MAX_LOOKAHEAD: usize = 256;

impl Recipe {
    /// Returns `source`, the text of a recipe file, with the keys rewritten that differ from this recipe. Its comments
    /// and layout are kept, and paths are written as they are. An empty `source` gets what differs from the preset.
    ///
    /// ```
    /// let mut recipe = speleo::Recipe::from_toml("survey = 'a.svx'")?;
    /// recipe.seed = 8;
    /// assert_eq!(recipe.update_toml("seed = 7 # Lucky\n")?, "seed = 8 # Lucky\nsurvey = \"a.svx\"\n");
    /// # Ok::<(), speleo::Error>(())
    /// ```
    pub fn update_toml(&self, source: &str) -> Result<String> {
        update_document(source, self, None)
    }
}

/// Returns `source`, the text of a recipe file in `directory`, edited so that it parses to `recipe`.
pub(crate) fn update_toml<R: Declared>(source: &str, recipe: &R, directory: &Path) -> Result<String> {
    update_document(source, recipe, Some(directory))
}

/// With no `directory`, paths are compared and written as they are spelled.
fn update_document<R: Declared>(source: &str, recipe: &R, directory: Option<&Path>) -> Result<String> {
    let normalize_paths = |recipe: R| match directory {
        Some(directory) => make_paths_relative(&recipe, directory),
        None => recipe,
    };
    let parse = |text: &str, preset| parse_recipe::<R>(text, preset, directory).map(normalize_paths);
    let new = normalize_paths(recipe.clone());
    let preset = recipe.base_preset();
    let stored = parse(source, None)?;
    let (header, body) = source.split_at(find_header_end(source));
    let mut document: DocumentMut = body.parse().map_err(to_syntax_error)?;
    // A file without `kind` is read as a cave recipe.
    let needs_kind = R::KIND != Recipe::KIND && find_key(document.as_table(), "kind").is_none();
    if stored == new && !needs_kind {
        return Ok(source.to_owned());
    }

    let mut editor = DocumentEditor::default();
    let root = document.as_table_mut();
    if needs_kind {
        root.insert("kind", toml_edit::value(R::KIND));
    }
    if stored.base_preset() != preset {
        let (table, name) = locate_key(root, "preset");
        let value = copy_decor(table.get(&name), R::Preset::NAMES[preset.index()].into());
        set_node(table, &name, value.into());
    }
    // A key that the file omits has the value of the new preset.
    let old = parse(source, Some(preset))?;
    let defaults = R::from_preset(preset);
    editor.update_keys(root, R::parameters(), [&old, &new, &defaults], false)?;

    let mut body = document.to_string() + &editor.detached_comments;
    if 2 * source.matches("\r\n").count() > source.matches('\n').count() {
        body = body.replace("\r\n", "\n").replace('\n', "\r\n");
    }
    let is_header_terminated = header.trim_start_matches('\u{feff}').is_empty() || header.ends_with('\n');
    let updated = [header, if is_header_terminated { "" } else { "\n" }, &body].concat();
    if parse(&updated, None)? != new {
        return Err(Error::Syntax("the updated file would not parse to the same recipe".into()));
    }
    Ok(updated)
}

fn to_syntax_error(error: toml_edit::TomlError) -> Error {
    Error::Syntax(error.message().into())
}

/// The byte length of the BOM and of the leading comments that are not attached to the first key or table.
fn find_header_end(source: &str) -> usize {
    let mut offset = source.len() - source.strip_prefix('\u{feff}').unwrap_or(source).len();
    let mut header_end = offset;
    for line in source[offset..].split_inclusive('\n') {
        offset += line.len();
        match line.trim_start().chars().next() {
            None => header_end = offset,
            Some('#') => {}
            Some(_) => return header_end,
        }
    }
    offset
}

/// The path of the dotted `key` as the file spells it, in any letter case.
fn find_key(table: &dyn TableLike, key: &str) -> Option<Vec<String>> {
    table.iter().find_map(|(name, node)| {
        let rest = match key.strip_prefix(&name.to_lowercase())? {
            "" => Vec::new(),
            rest => find_key(node.as_table_like()?, rest.strip_prefix('.')?)?,
        };
        Some([vec![name.to_owned()], rest].concat())
    })
}

/// The table that holds, or is to hold, the dotted `key`, and the name of the key in it. A missing table is added.
fn locate_key<'a>(root: &'a mut dyn TableLike, key: &str) -> (&'a mut dyn TableLike, String) {
    let mut path = find_key(root, key).unwrap_or_else(|| match key.split_once('.') {
        Some((table, name)) => {
            [find_key(root, table).unwrap_or(vec![table.into()]), vec![name.into()]].concat()
        }
        None => vec![key.into()],
    });
    let name = path.pop().unwrap_or_default();
    let table = path.iter().fold(root, |parent, name| {
        let mut empty = Table::new();
        empty.set_implicit(true);
        let node = parent.entry(name).or_insert(empty.into());
        node.as_table_like_mut().expect("the recipe parsed, so each prefix of a key is a table")
    });
    (table, name)
}

/// Replaces a value without touching its key, which holds the comments above the line.
fn set_node(table: &mut dyn TableLike, name: &str, node: Node) {
    if let Some(existing) = table.get_mut(name) {
        *existing = node;
        return;
    }
    // In an inline table, the space before the closing brace would otherwise precede the new comma.
    if let Some((_, Node::Value(last))) = table.iter_mut().last()
        && get_raw_text(last.decor().suffix()) == " "
    {
        last.decor_mut().set_suffix("");
    }
    table.insert(name, node);
}

/// Gives `value` the whitespace and trailing comment of the node that it replaces.
fn copy_decor(replaced: Option<&Node>, mut value: toml_edit::Value) -> toml_edit::Value {
    *value.decor_mut() = replaced.and_then(Node::as_value).map(|old| old.decor().clone()).unwrap_or_default();
    value
}

/// For each element of `new`, the index of the element of `old` that it keeps or modifies. The indices ascend.
fn align_elements<T: PartialEq>(old: &[T], new: &[T]) -> Vec<Option<usize>> {
    let mut next = 0;
    let align = |(index, element): (usize, &T)| {
        let (old_rest, new_rest) = (&old[next..], &new[index..]);
        let window = old_rest.len().abs_diff(new_rest.len()).min(MAX_LOOKAHEAD) + 1;
        let first = old_rest.first()?;
        if old_rest.len() > new_rest.len() {
            next += old_rest.iter().take(window).position(|other| other == element).unwrap_or(0);
        } else if first != element && new_rest.iter().take(window).any(|other| other == first) {
            return None;
        }
        next += 1;
        Some(next - 1)
    };
    new.iter().enumerate().map(align).collect()
}

/// Edits an inline array that holds `old` so that it holds `new`. `update` is given the node and the old value of
/// each changed element, or `None` for an inserted one.
fn update_array<T: PartialEq>(
    array: &mut Array,
    [old, new]: [&[T]; 2],
    mut update: impl FnMut(Option<(toml_edit::Value, &T)>, &T) -> Result<toml_edit::Value>,
) -> Result<()> {
    let mut nodes: Vec<toml_edit::Value> = array.iter().cloned().collect();
    // The text before each element, and before the closing bracket.
    let mut gaps: Vec<String> = nodes.iter().map(|node| get_raw_text(node.decor().prefix()).into()).collect();
    let mut closing = get_raw_text(Some(array.trailing())).to_owned();
    if let Some(last) = nodes.last_mut().filter(|_| !array.trailing_comma()) {
        closing.insert_str(0, get_raw_text(last.decor().suffix()));
        last.decor_mut().set_suffix("");
    }
    let mut separator = gaps.last().and_then(|gap| Some(&gap[gap.rfind('\n')?..])).unwrap_or(" ").to_owned();
    gaps.push(closing);
    // A comment on the first line of a gap belongs to the preceding element, and moves with it.
    let split_gap = |index: usize| gaps[index].split_at(gaps[index].find('\n').unwrap_or(0));
    let (mut comment, _) = split_gap(0);
    let (_, mut closing) = split_gap(nodes.len());
    array.clear();
    for (source, element) in align_elements(old, new).into_iter().zip(new) {
        let mut node = match source {
            Some(index) if old[index] == *element => nodes[index].clone(),
            _ => update(source.map(|index| (nodes[index].clone(), &old[index])), element)?,
        };
        // An empty list that gains tables has one on each line.
        if nodes.is_empty() && node.is_inline_table() {
            (separator, closing) = ("\n    ".into(), if closing.contains('\n') { closing } else { "\n" });
            array.set_trailing_comma(true);
        }
        let indent = match source.map_or(separator.as_str(), |index| split_gap(index).1) {
            " " if array.is_empty() && gaps[0].is_empty() => "",
            indent => indent,
        };
        node.decor_mut().set_prefix(join_gap(comment, indent));
        comment = source.map_or("", |index| split_gap(index + 1).0);
        array.push_formatted(node);
    }
    array.set_trailing(join_gap(comment, closing));
    Ok(())
}

/// Joins a trailing `comment` and the text after it, which must start on a new line.
fn join_gap(comment: &str, rest: &str) -> String {
    [comment, if comment.is_empty() || rest.starts_with('\n') { "" } else { "\n" }, rest].concat()
}

fn to_toml_value<R>(parameter: &Parameter<R>, value: &Value) -> Result<toml::Value> {
    let text = parameter.format(value);
    text.parse().map_err(|_| parameter.create_value_error(parameter.key, &text))
}

fn get_raw_text(raw: Option<&RawString>) -> &str {
    raw.and_then(RawString::as_str).unwrap_or_default()
}

/// The node for a changed plain value. The unchanged elements of an array keep their spelling and comments.
fn update_value(
    old: Option<(toml_edit::Value, &toml::Value)>,
    new: &toml::Value,
) -> Result<toml_edit::Value> {
    match (old, new) {
        (Some((toml_edit::Value::Array(mut array), toml::Value::Array(old))), toml::Value::Array(new)) => {
            update_array(&mut array, [old, new], update_value)?;
            Ok(array.into())
        }
        (old, _) => {
            let text = match new {
                // A JSON string is a single-line TOML string, so the file's line ending cannot alter it.
                toml::Value::String(text) => serde_json::json!(text).to_string().replace('\x7f', "\\u007F"),
                _ => new.to_string(),
            };
            let replaced = old.map(|(node, _)| Node::Value(node));
            Ok(copy_decor(replaced.as_ref(), text.parse().map_err(to_syntax_error)?))
        }
    }
}

/// Edits a table of plain values that holds `old` so that it holds `new`. Its unchanged entries keep their comments.
fn update_entries(table: &mut dyn TableLike, old: &toml::Value, new: &toml::Value) -> Result<()> {
    let mut spellings: Vec<String> = table.iter().map(|(name, _)| name.into()).collect();
    let added = new.as_table().into_iter().flat_map(toml::Table::keys).filter(|name| old.get(name).is_none());
    spellings.extend(added.cloned());
    for spelling in spellings {
        let name = spelling.trim().to_lowercase();
        match new.get(&name) {
            None => _ = table.remove(&spelling),
            Some(value) if old.get(&name) == Some(value) => {}
            Some(value) => {
                let node = copy_decor(table.get(&spelling), update_value(None, value)?);
                set_node(table, &spelling, node.into());
            }
        }
    }
    Ok(())
}

#[derive(Default)]
struct DocumentEditor {
    /// Comments above removed tables that a blank line separated from them. They move to the end of the file.
    detached_comments: String,
}

impl DocumentEditor {
    /// Writes each of `parameters` that differs between `old` and `new`. `is_inline` describes `root`.
    fn update_keys<R: 'static>(
        &mut self,
        root: &mut dyn TableLike,
        parameters: impl Iterator<Item = &'static Parameter<R>>,
        [old, new, defaults]: [&R; 3],
        is_inline: bool,
    ) -> Result<()> {
        for parameter in parameters {
            let (old, new) = (parameter.get(old), parameter.get(new));
            if old == new {
                continue;
            }
            let (table, name) = locate_key(root, parameter.key);
            if let (Kind::List { item: schema, .. }, Value::List(old), Value::List(new)) =
                (parameter.kind, &old, &new)
            {
                let is_default_empty = parameter.get(defaults) == Value::List(Vec::new());
                match table.get_mut(&name) {
                    Some(Node::Value(toml_edit::Value::Array(array))) => {
                        self.update_inline_list(array, schema, [old, new])?;
                    }
                    Some(Node::ArrayOfTables(tables)) => {
                        self.update_table_list(tables, schema, [old, new])?;
                        if new.is_empty() {
                            table.remove(&name);
                            if !is_default_empty {
                                table.insert(&name, toml_edit::value(Array::new()));
                            }
                        }
                    }
                    _ if is_inline || new.is_empty() => {
                        let mut array = Array::new();
                        self.update_inline_list(&mut array, schema, [&[], new])?;
                        array.fmt();
                        table.insert(&name, toml_edit::value(array));
                    }
                    _ => {
                        let mut tables = ArrayOfTables::new();
                        self.update_table_list(&mut tables, schema, [&[], new])?;
                        table.insert(&name, tables.into());
                    }
                }
                continue;
            }
            let old = to_toml_value(parameter, &old)?;
            if let Some(entries) = table.get_mut(&name).and_then(Node::as_table_like_mut) {
                update_entries(entries, &old, &to_toml_value(parameter, &new)?)?;
                continue;
            }
            let node = table.get(&name).and_then(Node::as_value).cloned();
            set_node(
                table,
                &name,
                update_value(node.map(|node| (node, &old)), &to_toml_value(parameter, &new)?)?.into(),
            );
        }
        Ok(())
    }

    /// Updates one item of a list. With no `old` item, it writes the keys that differ from their defaults.
    fn update_item(
        &mut self,
        table: &mut dyn TableLike,
        schema: &ItemSchema,
        (old, new): (Option<&Item>, &Item),
        is_inline: bool,
    ) -> Result<()> {
        let defaults = schema.default_item();
        self.update_keys(
            table,
            schema.parameters.iter(),
            [old.unwrap_or(&defaults), new, &defaults],
            is_inline,
        )
    }

    fn update_inline_list(
        &mut self,
        array: &mut Array,
        schema: &ItemSchema,
        items: [&[Item]; 2],
    ) -> Result<()> {
        update_array(array, items, |old, new| {
            let (mut table, old) = match old {
                Some((toml_edit::Value::InlineTable(table), old)) => (table, Some(old)),
                _ => (InlineTable::new(), None),
            };
            self.update_item(&mut table, schema, (old, new), true)?;
            Ok(table.into())
        })
    }

    fn update_table_list(
        &mut self,
        tables: &mut ArrayOfTables,
        schema: &ItemSchema,
        [old, new]: [&[Item]; 2],
    ) -> Result<()> {
        let mut nodes: Vec<Option<Table>> = std::mem::take(tables).into_iter().map(Some).collect();
        let mut next = 0;
        for (source, item) in align_elements(old, new).into_iter().zip(new) {
            let mut table = source.and_then(|index| nodes[index].take()).unwrap_or_else(|| {
                // Tables are printed in order of position, so an inserted one takes that of its successor.
                let mut table = Table::new();
                table.set_position(nodes.get(next).and_then(|node| node.as_ref()?.position()));
                table
            });
            next = source.map_or(next, |index| index + 1);
            self.update_item(&mut table, schema, (source.map(|index| &old[index]), item), false)?;
            tables.push(table);
        }
        for removed in nodes.iter().flatten() {
            let prefix = get_raw_text(removed.decor().prefix());
            let detached = prefix[..find_header_end(&format!("{prefix}["))].trim();
            if !detached.is_empty() {
                self.detached_comments += &format!("\n{detached}\n");
            }
        }
        Ok(())
    }
}
