//! Saving a recipe, and checking outputs against a recipe's input files.
//!
//! A new recipe file has every key, and an existing one is updated in place.

use std::path::Path;

use super::{
    collision::check_collisions,
    format::Format,
    output::{Output, resolve_path},
    written::Written,
};
use crate::{
    Error, Recipe, Result,
    recipe::{Declared, list_input_files, make_paths_relative, read_recipe_kind, read_text, update_toml},
    tiles::{CavernRecipe, LayersRecipe},
};

impl Output {
    /// Checks, before any work, that writing `outputs` for `recipe` loses no file. Symbolic links are resolved.
    ///
    /// No output may be another output, a tileset or material library that comes with one, or a file that the recipe
    /// names. Only a `.toml` output may be `recipe_file`, and an existing `.toml` must be a recipe of this kind.
    pub fn check_all<R: Declared>(outputs: &[Self], recipe: &R, recipe_file: Option<&Path>) -> Result<()> {
        check_collisions(outputs, &list_input_files(recipe))?;
        let (recipes, exports): (Vec<_>, Vec<_>) =
            outputs.iter().partition(|output| output.format() == Format::Toml);
        check_collisions(exports, recipe_file.map(|path| ("RECIPE".into(), path.to_owned())).as_slice())?;
        for output in recipes {
            let exists = output.add_path_to_error(output.read_existing_recipe::<R>())?.is_some();
            // A file without `kind` may parse as any kind. It is a cave's, unless it was just opened as an `R`.
            let is_source = recipe_file.is_some_and(|path| resolve_path(path) == output.target);
            if exists && !is_source && read_recipe_kind(output.path())? != R::KIND {
                return output.add_path_to_error(Err(create_wrong_kind_error::<R>(
                    "without `kind`, it is a cave recipe",
                )));
            }
        }
        Ok(())
    }

    /// Writes a recipe of any kind as TOML. In an existing recipe file only the changed keys are written, so its
    /// comments and layout are kept. It is an error if the existing file is not a recipe of this kind.
    pub fn write_recipe<R: Declared>(&self, recipe: &R) -> Result<Written<'_>> {
        self.write(|file| Ok(file.write_all(self.format_recipe(recipe)?.as_bytes())?))
    }

    /// The new contents of this file. Paths in it are relative to the file's directory.
    pub(super) fn format_recipe<R: Declared>(&self, recipe: &R) -> Result<String> {
        check_collisions([self], &list_input_files(recipe))?;
        let directory = self.path().parent().unwrap_or(Path::new(""));
        match self.read_existing_recipe::<R>()? {
            Some(source) => update_toml(&source, recipe, directory),
            None => Ok(make_paths_relative(recipe, directory).to_toml()),
        }
    }

    /// The text of the existing file, or `None` if it is missing or blank.
    fn read_existing_recipe<R: Declared>(&self) -> Result<Option<String>> {
        if !self.target.exists() {
            return Ok(None);
        }
        let text = read_text(&self.target).and_then(|text| R::from_toml(&text).map(|_| text));
        Ok(Some(text.map_err(create_wrong_kind_error::<R>)?).filter(|text| !text.trim().is_empty()))
    }
}

fn create_wrong_kind_error<R: Declared>(cause: impl std::fmt::Display) -> Error {
    let message = format!(
        "the file exists and is not a valid {} recipe, so it was not replaced; \
         correct it, delete it or use another path ({cause})",
        R::KIND
    );
    Error::Io(std::io::Error::new(std::io::ErrorKind::AlreadyExists, message))
}

macro_rules! impl_save {
    ($($Recipe:ident),*) => {$(
        impl $Recipe {
            /// Saves the recipe to a `.toml` file, as [`Output::write_recipe`] does.
            pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
                Output::with_formats(path.as_ref(), &[Format::Toml])?.write_recipe(self)?.commit()
            }
        }
    )*};
}

impl_save!(Recipe, LayersRecipe, CavernRecipe);
