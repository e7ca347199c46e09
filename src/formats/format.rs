//! The supported file formats and their extensions.

use std::path::Path;

use crate::{Error, Result};

/// A file format for a cave or a tile map.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Binary glTF, with a material for each group, the recipe, and what its `[export]` table asks for.
    Glb,
    /// Wavefront OBJ, with a named group for each mesh group.
    Obj,
    /// Binary PLY, with normals, and each face's group.
    Ply,
    /// Binary STL.
    Stl,
    /// The level's stations, legs, chambers, portals and pools, and its walkable routes.
    Json,
    /// The full recipe.
    Toml,
    /// An image rendered inside the cave. It needs a graphics adapter.
    Png,
    /// A tile map as lines of text.
    Text,
    /// A tile map in Tiled's JSON format.
    Tmj,
    /// A tile map in Tiled's XML format.
    Tmx,
}

const EXTENSIONS: [(&str, Format); 10] = [
    ("glb", Format::Glb),
    ("obj", Format::Obj),
    ("ply", Format::Ply),
    ("stl", Format::Stl),
    ("json", Format::Json),
    ("toml", Format::Toml),
    ("png", Format::Png),
    ("txt", Format::Text),
    ("tmj", Format::Tmj),
    ("tmx", Format::Tmx),
];

/// The formats that a cave supports.
pub(super) const CAVE_FORMATS: &[Format] =
    &[Format::Glb, Format::Obj, Format::Ply, Format::Stl, Format::Json, Format::Toml, Format::Png];

impl Format {
    /// The cave format that the extension of `path` selects, ignoring case.
    pub fn of(path: &Path) -> Result<Self> {
        Self::from_extension(path, CAVE_FORMATS)
    }

    /// The format among `allowed` that the extension of `path` selects, ignoring case.
    pub(super) fn from_extension(path: &Path, allowed: &[Self]) -> Result<Self> {
        let extension = path.extension().unwrap_or_default();
        let candidates = EXTENSIONS.into_iter().filter(|(_, format)| allowed.contains(format));
        if let Some((_, format)) = candidates.clone().find(|(name, _)| extension.eq_ignore_ascii_case(name)) {
            return Ok(format);
        }
        let names: Vec<_> = candidates.map(|(name, _)| name).collect();
        Err(Error::invalid_value(
            "extension",
            format!("{extension:?}"),
            format!("one of .{}", names.join(", .")),
        )
        .in_file(path))
    }
}
