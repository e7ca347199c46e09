//! File output for tile maps.

mod json;
#[cfg(test)]
mod tests;
mod tiled;

use std::{
    collections::BTreeSet,
    fs::File,
    io::{BufReader, Write},
    path::{Path, PathBuf},
};

use image::RgbaImage;

use super::{Format, Output, Written, collision::check_collisions, glb};
use crate::{
    Result,
    recipe::Declared,
    render::write_png,
    tiles::{CavernRecipe, CavernStyle, Framing, LayersRecipe, Painter, Source, TileMap, TileRecipe},
};

/// The formats that a cavern supports. A side-view map has no 3D mesh, so it supports all but the last.
const MAP_FORMATS: [Format; 7] =
    [Format::Png, Format::Text, Format::Tmj, Format::Tmx, Format::Json, Format::Toml, Format::Glb];

/// Output paths that are known to be writable, distinct and supported by one kind of map.
#[derive(Clone, Debug)]
pub struct MapFiles {
    outputs: Vec<Output>,
}

impl MapFiles {
    /// Checks the paths for a map from a recipe `R`. No file is modified.
    pub fn new<R: TileRecipe>(paths: &[impl AsRef<Path>]) -> Result<Self> {
        Self::from_paths(paths, R::KIND == LayersRecipe::KIND)
    }

    fn from_paths(paths: &[impl AsRef<Path>], is_side_view: bool) -> Result<Self> {
        let formats = &MAP_FORMATS[..MAP_FORMATS.len() - usize::from(is_side_view)];
        let outputs = paths
            .iter()
            .map(|path| Output::with_formats(path.as_ref(), formats))
            .collect::<Result<Vec<_>>>()?;
        check_collisions(&outputs, &[])?;
        let tilesets = outputs.iter().filter_map(Output::get_companion);
        tilesets.filter(|tileset| !is_modified(tileset)).try_for_each(|tileset| tileset.check_writable())?;
        Ok(Self { outputs })
    }

    /// The outputs, in the order of their paths.
    pub fn outputs(&self) -> &[Output] {
        &self.outputs
    }

    /// The existing tilesets of these maps that the user has changed. [`Self::save`] keeps them.
    pub fn list_modified_tilesets(&self) -> BTreeSet<PathBuf> {
        let tilesets = self.outputs.iter().filter_map(Output::get_companion);
        tilesets.filter(is_modified).map(|tileset| tileset.path().to_owned()).collect()
    }

    /// Commits all files or none. A `.png` contains `picture`, or by default the entire map.
    pub fn save(&self, map: &TileMap, picture: Option<&RgbaImage>) -> Result<()> {
        let mut files = Vec::new();
        for output in &self.outputs {
            let written = output.write(|out| write_map(map, output, picture, out))?;
            files.push(match output.get_companion().filter(|tileset| !is_modified(tileset)) {
                Some(tileset) => written.with_companion(tileset, |out| {
                    write_png(&Painter::render_tileset(&map.source, tiled::TILE_SIZE_PIXELS), out)
                })?,
                None => written,
            });
        }
        Written::commit_all(files)
    }
}

/// Whether the file exists and its pixels differ from those of every tileset that can be generated.
fn is_modified(tileset: &Output) -> bool {
    tileset.path().is_file() && !read_png(tileset.path()).is_some_and(|image| is_generated_tileset(&image))
}

fn read_png(path: &Path) -> Option<RgbaImage> {
    let reader =
        image::ImageReader::with_format(BufReader::new(File::open(path).ok()?), image::ImageFormat::Png);
    Some(reader.decode().ok()?.into_rgba8())
}

fn is_generated_tileset(image: &RgbaImage) -> bool {
    // A tileset depends only on the kind of map and on a cavern's style.
    let caverns = CavernStyle::ALL.iter().map(|&style| CavernRecipe { style, ..CavernRecipe::default() });
    let mut sources = caverns.map(Source::Cavern).chain([Source::Layers(LayersRecipe::default())]);
    sources.any(|source| Painter::render_tileset(&source, tiled::TILE_SIZE_PIXELS) == *image)
}

fn write_map(map: &TileMap, output: &Output, picture: Option<&RgbaImage>, out: &mut dyn Write) -> Result<()> {
    let tileset_name = &output.companion_name().unwrap_or_default();
    match (output.format(), picture) {
        (Format::Png, Some(picture)) => write_png(picture, out),
        (Format::Png, None) => {
            let painter = Painter::new(map.clone());
            let size = painter.natural_size();
            write_png(&painter.picture(Framing::whole(map, size), size), out)
        }
        (Format::Tmj, _) => Ok(tiled::TiledMap::new(map, tileset_name).write_json(out)?),
        (Format::Tmx, _) => Ok(tiled::TiledMap::new(map, tileset_name).write_xml(out)?),
        (Format::Json, _) => Ok(json::write_level_json(map, out)?),
        (Format::Glb, _) => glb::cavern::write(map, out),
        (Format::Toml, _) => {
            let text = match &map.source {
                Source::Layers(recipe) => output.format_recipe(recipe)?,
                Source::Cavern(recipe) => output.format_recipe(recipe)?,
            };
            Ok(out.write_all(text.as_bytes())?)
        }
        _ => Ok(out.write_all(map.to_text().as_bytes())?),
    }
}

impl TileMap {
    /// Saves the map in the format that the extension of `path` selects. `NAME.tmj` and `NAME.tmx` also write
    /// `NAME.tileset.png`, unless the user has changed that file. On an error, existing files are unchanged.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        MapFiles::from_paths(&[path], self.is_side_view())?.save(self, None)
    }
}
