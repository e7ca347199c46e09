//! Recipes and their input files, through Godot's file access, so that they load from an exported game's pack.

use std::{io, path::PathBuf};

use godot::{
    classes::{DirAccess, FileAccess, ResourceLoader, Texture2D, file_access::ModeFlags},
    global::Error as Status,
    prelude::*,
};
use speleo::{Recipe, recipe::InputFiles};

use crate::Result;

/// The input files of the last recipe. They are read again only if their paths or modification times change.
#[derive(Default)]
pub struct InputFileCache {
    entry: Option<(Vec<(PathBuf, u64)>, InputFiles)>,
}

impl InputFileCache {
    pub fn load(&mut self, recipe: &Recipe) -> speleo::Result<InputFiles> {
        let get_version = |(_, path): (String, PathBuf)| {
            let name = GString::from(path.to_string_lossy().as_ref());
            (path, if FileAccess::file_exists(&name) { FileAccess::get_modified_time(&name) } else { 0 })
        };
        let versions: Vec<_> = recipe.list_input_files().into_iter().map(get_version).collect();
        match &self.entry {
            Some((cached_versions, files)) if *cached_versions == versions => Ok(files.clone()),
            _ => {
                let mut textures = recipe.list_input_files();
                textures.retain(|(key, _)| key.starts_with("appearance."));
                // A heightmap or a mesh is read as it is: Godot's import of it loses precision, or is a scene.
                let files = InputFiles::load(recipe, |path| {
                    let is_texture = textures.iter().any(|(_, texture)| texture == path);
                    (if is_texture { read_texture } else { read_file })(&path.to_string_lossy())
                })?;
                self.entry = Some((versions, files.clone()));
                Ok(files)
            }
        }
    }
}

fn read_file(path: &str) -> io::Result<Vec<u8>> {
    let file = FileAccess::open(path, ModeFlags::READ);
    let mut file = file.ok_or_else(|| io::Error::other(describe_status(FileAccess::get_open_error())))?;
    let byte_count = file.get_length().cast_signed();
    Ok(file.get_buffer(byte_count).to_vec())
}

/// An image is taken from its imported texture if the core cannot decode it, or if an export has left out its file.
fn read_texture(path: &str) -> io::Result<Vec<u8>> {
    let extension = GString::from(path).get_extension().to_lower().to_string();
    let can_decode_file =
        matches!(extension.as_str(), "png" | "jpg" | "jpeg") && FileAccess::file_exists(path);
    if can_decode_file || !ResourceLoader::singleton().exists(path) {
        return read_file(path);
    }
    let image = try_load::<Texture2D>(path).ok().and_then(|texture| texture.get_image());
    let image = image.ok_or_else(|| io::Error::other("it is not an image"))?;
    // This decompresses a copy of the image.
    Ok(image.save_png_to_buffer().to_vec())
}

fn describe_status(status: Status) -> String {
    godot::global::error_string(status.ord().into()).to_string()
}

fn map_paths(recipe: &Recipe, convert: impl Fn(&str) -> String) -> Recipe {
    recipe.map_input_files(|path| convert(&path.to_string_lossy()).into())
}

/// Reads a recipe file. Its relative paths are resolved against its directory.
pub fn load_recipe(path: &str) -> Result<Recipe> {
    let recipe = Recipe::from_bytes(&read_file(path)?)?;
    let directory = GString::from(path).get_base_dir();
    Ok(map_paths(&recipe, |file| match GString::from(file).is_relative_path() {
        true => directory.path_join(file).simplify_path().to_string(),
        false => file.into(),
    }))
}

/// Writes the keys that differ from those of the file at `path`, and keeps its comments. Paths in it are relative,
/// so that the `speleo` command can read it too.
pub fn save_recipe(path: &str, recipe: Recipe) -> Result<()> {
    let recipe_path = GString::from(path).simplify_path().to_string();
    let recipe = map_paths(&recipe, |file| make_relative(file, &recipe_path));
    let source = if FileAccess::file_exists(path) { read_file(path)? } else { Vec::new() };
    let text = (String::from_utf8(source).map_err(|error| error.to_string()))
        .and_then(|source| recipe.update_toml(&source).map_err(|error| error.to_string()))
        .map_err(|cause| format!("it is not a valid cave recipe, so it was not replaced: {cause}"))?;

    let temporary_path = format!("{path}.{}.tmp", std::process::id());
    let mut file = FileAccess::open(&temporary_path, ModeFlags::WRITE)
        .ok_or_else(|| describe_status(FileAccess::get_open_error()))?;
    let is_written = file.store_buffer(&PackedByteArray::from(text.as_bytes()));
    file.close();
    let status = if is_written {
        DirAccess::rename_absolute(&temporary_path, path)
    } else {
        Status::ERR_FILE_CANT_WRITE
    };
    if status != Status::OK {
        DirAccess::remove_absolute(&temporary_path);
        return Err(describe_status(status).into());
    }
    Ok(())
}

/// The path of `file` from the directory of `recipe_path`, or `file` itself if they have different roots.
fn make_relative(file: &str, recipe_path: &str) -> String {
    let Some((directory, _)) = recipe_path.rsplit_once('/') else { return file.into() };
    let [from, to] = [directory, file].map(|path| Vec::from_iter(path.split('/')));
    let common_count = std::iter::zip(&from, &to).take_while(|(a, b)| a == b).count();
    if common_count == 0 {
        return file.into();
    }
    "../".repeat(from.len() - common_count) + &to[common_count..].join("/")
}

#[cfg(test)]
mod tests {
    use super::make_relative;

    #[test]
    fn paths_with_the_same_root_become_relative() {
        assert_eq!(make_relative("res://art/rock.png", "res://cave.toml"), "art/rock.png");
        assert_eq!(make_relative("res://art/rock.png", "res://caves/deep/cave.toml"), "../../art/rock.png");
        assert_eq!(make_relative("res://art/rock.png", "user://cave.toml"), "res://art/rock.png");
    }
}
