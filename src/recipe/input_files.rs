//! The contents of the files that a recipe names, from the file system or from a game's own assets.

use std::{
    borrow::Cow,
    collections::{BTreeMap, btree_map::Entry},
    fmt, io,
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{
    parameter::{Parameter, Stage},
    paths::{list_input_files, list_parameter_files, map_paths},
    table::Recipe,
    text::{decode_text, read_file_prefix},
};
use crate::{Error, Result};

/// The source of the files that a recipe names, such as its `survey`, stamps and textures. The default is the file system.
/// Clones share the contents.
///
/// ```
/// use speleo::{Recipe, recipe::InputFiles};
///
/// let recipe = Recipe::from_bytes(b"preset = 'game'\nmap = 'maps/den.toml'")?;
/// let files = InputFiles::load(&recipe, |path| {
///     assert!(path.ends_with("den.toml"));
///     Ok(b"kind = 'cavern'".to_vec())
/// })?;
/// # Ok::<(), speleo::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct InputFiles {
    /// `None` for the file system.
    contents: Option<Arc<BTreeMap<PathBuf, Vec<u8>>>>,
}

impl InputFiles {
    /// Calls `read_file` once for each distinct path that `recipe` names, as the recipe spells it, and keeps the bytes.
    /// Nothing is then read from the file system: any other path is an error.
    pub fn load(recipe: &Recipe, mut read_file: impl FnMut(&Path) -> io::Result<Vec<u8>>) -> Result<Self> {
        let mut contents = BTreeMap::new();
        for (key, path) in recipe.list_input_files() {
            if let Entry::Vacant(entry) = contents.entry(path.clone()) {
                entry.insert(read_file(&path).map_err(|cause| create_file_error(&key, &path, cause))?);
            }
        }
        Ok(Self { contents: Some(Arc::new(contents)) })
    }

    /// Adds or replaces the file at `path`, as the recipe spells it. As after [`Self::load`], nothing is then read from
    /// the file system. Existing clones do not change.
    pub fn insert(&mut self, path: impl Into<PathBuf>, bytes: Vec<u8>) {
        Arc::make_mut(self.contents.get_or_insert_default()).insert(path.into(), bytes);
    }

    /// The contents of `path`. A file is truncated after `max_byte_count + 1` bytes, so the caller can reject it.
    pub(crate) fn read(&self, path: &Path, max_byte_count: u64) -> io::Result<Cow<'_, [u8]>> {
        let Some(contents) = &self.contents else {
            return read_file_prefix(path, max_byte_count).map(Cow::from);
        };
        let bytes = contents.get(path).map(|bytes| bytes.as_slice().into());
        bytes
            .ok_or_else(|| io::Error::new(io::ErrorKind::NotFound, "it is not among the loaded `InputFiles`"))
    }

    /// Adds the location to an `error` in the file at `path`, which the recipe's `key` names.
    pub(crate) fn locate_error(&self, key: &str, path: &Path, error: Error) -> Error {
        if self.contents.is_some() { create_file_error(key, path, error) } else { error.in_file(path) }
    }

    /// Whether one is a clone of the other.
    pub(crate) fn is_same_source(&self, other: &Self) -> bool {
        self.contents.as_ref().map(Arc::as_ptr) == other.contents.as_ref().map(Arc::as_ptr)
    }

    /// Whether both give the same contents for each file of `recipe` that affects more than its appearance.
    pub(crate) fn has_same_layout_files(&self, other: &Self, recipe: &Recipe) -> bool {
        self.is_same_source(other)
            || Parameter::all()
                .filter(|parameter| parameter.stage != Stage::Appearance)
                .flat_map(|parameter| list_parameter_files(parameter, recipe))
                .all(|(_, path)| self.get(&path) == other.get(&path))
    }

    fn get(&self, path: &Path) -> Option<&Vec<u8>> {
        self.contents.as_ref()?.get(path)
    }
}

impl fmt::Debug for InputFiles {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let paths = self.contents.as_ref().map(|contents| contents.keys());
        formatter.debug_tuple("InputFiles").field(&paths).finish()
    }
}

fn create_file_error(key: &str, path: &Path, cause: impl fmt::Display) -> Error {
    Error::invalid_value(key, format!("{path:?}"), format!("a readable, valid file ({cause})"))
}

impl Recipe {
    /// Reads the bytes of a recipe file. Its paths stay as they are written, for [`InputFiles::load`].
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::from_toml(decode_text(bytes)?)
    }

    /// The key and the path of each file that the recipe names, for an engine that loads assets asynchronously.
    pub fn list_input_files(&self) -> Vec<(String, PathBuf)> {
        list_input_files(self)
    }

    /// This recipe, with `convert` applied to the path of each of [`Self::list_input_files`].
    pub fn map_input_files(&self, convert: impl Fn(&Path) -> PathBuf) -> Self {
        map_paths(self, convert)
    }
}
