//! The input files that a recipe names, and how a saved recipe or an export spells their paths.

use std::path::{Path, PathBuf};

use super::{
    declared::Declared,
    parameter::{Kind, Parameter},
    value::Value,
};

/// The key and the path of each input file that `recipe` names. A key in a list has its index: `stamps[0].file`.
pub(crate) fn list_input_files<R: Declared>(recipe: &R) -> Vec<(String, PathBuf)> {
    R::parameters().flat_map(|parameter| list_parameter_files(parameter, recipe)).collect()
}

/// [`list_input_files`], for one parameter of a recipe or of a list item.
pub(super) fn list_parameter_files<R>(parameter: &Parameter<R>, owner: &R) -> Vec<(String, PathBuf)> {
    let mut files = Vec::new();
    match (parameter.kind, has_paths(parameter.kind).then(|| parameter.get(owner))) {
        (_, Some(Value::File(path))) if !path.as_os_str().is_empty() => {
            files.push((parameter.key.into(), path))
        }
        (Kind::List { item: schema, .. }, Some(Value::List(items))) => {
            for (index, item) in items.iter().enumerate() {
                let item_files = schema.parameters.iter().flat_map(|inner| list_parameter_files(inner, item));
                files.extend(
                    item_files.map(|(key, path)| (format!("{}[{index}].{key}", parameter.key), path)),
                );
            }
        }
        _ => {}
    }
    files
}

/// Whether a value of `kind` can contain a path.
fn has_paths(kind: Kind) -> bool {
    match kind {
        Kind::List { item, .. } => item.parameters.iter().any(|parameter| has_paths(parameter.kind)),
        _ => kind == Kind::File,
    }
}

/// For a recipe file in `directory`: with relative paths, it can be moved together with its input files.
pub(crate) fn make_paths_relative<R: Declared>(recipe: &R, directory: &Path) -> R {
    map_paths(recipe, |path| compute_relative_path(path, directory).unwrap_or_else(|| path.into()))
}

/// For the recipe that an export embeds: exports are distributed, and directory names may be private.
pub(crate) fn strip_directories<R: Declared>(recipe: &R) -> R {
    map_paths(recipe, |path| path.file_name().unwrap_or_default().into())
}

/// `recipe`, with `convert` applied to each path that is not empty.
pub(super) fn map_paths<R: Declared>(recipe: &R, convert: impl Fn(&Path) -> PathBuf) -> R {
    let mut converted = recipe.clone();
    R::parameters().for_each(|parameter| map_parameter_paths(parameter, &mut converted, &convert));
    converted
}

fn map_parameter_paths<R>(parameter: &Parameter<R>, owner: &mut R, convert: &dyn Fn(&Path) -> PathBuf) {
    let value = match (parameter.kind, has_paths(parameter.kind).then(|| parameter.get(owner))) {
        (_, Some(Value::File(path))) if !path.as_os_str().is_empty() => Value::File(convert(&path)),
        (Kind::List { item: schema, .. }, Some(Value::List(mut items))) => {
            for item in &mut items {
                schema.parameters.iter().for_each(|inner| map_parameter_paths(inner, item, convert));
            }
            Value::List(items)
        }
        _ => return,
    };
    (parameter.write)(owner, value);
}

/// `None` if `file` is empty, or if either directory does not exist.
fn compute_relative_path(file: &Path, directory: &Path) -> Option<PathBuf> {
    // `..` leaves the physical directory, so symbolic links are resolved first.
    let from = Path::new(".").join(directory).canonicalize().ok()?;
    let to = std::path::absolute(file).ok()?.parent()?.canonicalize().ok()?.join(file.file_name()?);
    let common =
        from.ancestors().enumerate().find_map(|(depth, base)| Some((depth, to.strip_prefix(base).ok()?)));
    // Paths on two drives have no common ancestor.
    let Some((depth, rest)) = common else { return Some(to) };
    let components = std::iter::repeat_n("..".as_ref(), depth).chain(rest);
    Some(components.collect::<Vec<_>>().join("/".as_ref()).into())
}
