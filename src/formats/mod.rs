//! File formats, and atomic output: a failure leaves existing files unchanged.
//!
//! [`Cave::save`] is enough for one file. Several are written first and then committed, so that all appear or none.
//!
//! ```
//! use speleo::{Backend, Generator, Preset, Recipe, formats::{Output, Written}};
//!
//! # let directory = tempfile::tempdir()?;
//! # std::env::set_current_dir(&directory)?;
//! let (model, level) = (Output::new("cave.obj")?, Output::new("cave.json")?);
//! let cave = Generator::new(Backend::Cpu)?.generate(&Recipe::preset(Preset::Plain))?;
//! let written = [model.write(|file| cave.write_for(&model, file))?, level.write(|file| cave.write_for(&level, file))?];
//! Written::commit_all(written)?;
//! # Ok::<(), speleo::Error>(())
//! ```

mod collision;
mod format;
mod glb;
mod level;
mod mesh;
mod output;
mod recipe_file;
mod terrain;
mod texture;
mod tiles;
mod written;

use std::{io::Write, path::Path};

pub use format::Format;
pub use output::Output;
pub use texture::Texture;
pub use tiles::MapFiles;
pub use written::Written;

use format::CAVE_FORMATS;

use crate::{Cave, Error, Result, recipe::strip_directories};

/// The generator name and version that exported files record.
const GENERATOR: &str = concat!("speleo ", env!("CARGO_PKG_VERSION"));

impl Cave {
    /// Saves the cave in the format that the extension of `path` selects. On an error, an existing file is unchanged.
    /// With terrain, a mesh also gets `NAME.holes.png`, and a generated hill `NAME.heightmap.png` and `.raw`.
    /// An existing recipe is updated in place, and the recipe's `survey` or `map` is never replaced.
    ///
    /// A `playable` cave must pass [`Self::verify`] for every format but the recipe and the picture, unless
    /// `export.allow_faults` is set.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let output = Output::new(path)?;
        output.write(|file| self.write_for(&output, file))?.commit()
    }

    /// Writes the cave in a format. An OBJ has no materials, as a stream has no material library.
    pub fn write(&self, format: Format, out: &mut dyn Write) -> Result<()> {
        self.write_format(format, None, out)
    }

    /// Writes the contents of `output` to `out`. It is an error if `output` is the recipe's `survey` or `map`.
    pub fn write_for(&self, output: &Output, out: &mut dyn Write) -> Result<()> {
        collision::check_collisions([output], &crate::recipe::list_input_files(self.recipe()))?;
        _ = output.palette.set(Box::new(self.recipe().appearance.resolve()));
        output.set_terrain_files(terrain::encode_terrain_files(self, output)?);
        self.write_format(output.format(), Some(output), out)
    }

    fn write_format(&self, format: Format, output: Option<&Output>, out: &mut dyn Write) -> Result<()> {
        if matches!(format, Format::Glb | Format::Obj | Format::Ply | Format::Stl)
            && self.mesh()?.triangles.is_empty()
        {
            return Err(Error::NoRoom("the `edits` leave no wall, so there is no mesh to write".into()));
        }
        // The recipe and the picture are exempt: they are needed to investigate a fault.
        if self.recipe().is_playable()
            && !self.recipe().export.allow_faults
            && !matches!(format, Format::Toml | Format::Png)
        {
            self.verify()?;
        }
        let embed_recipe = || strip_directories(self.recipe()).to_toml();
        match format {
            Format::Glb => glb::write(self, &embed_recipe(), out),
            Format::Obj => {
                Ok(mesh::write_obj(self.mesh()?, output.and_then(Output::companion_name).as_deref(), out)?)
            }
            Format::Ply => Ok(mesh::write_ply(self.mesh()?, out)?),
            Format::Stl => Ok(mesh::write_stl(self.mesh()?, out)?),
            Format::Json => level::write_level_json(self, &embed_recipe(), out),
            Format::Toml => {
                let text = output.map(|output| output.format_recipe(self.recipe())).transpose()?;
                Ok(out.write_all(text.unwrap_or_else(|| self.recipe().to_toml()).as_bytes())?)
            }
            Format::Png => crate::render::write_png(&self.picture()?, out),
            Format::Text | Format::Tmj | Format::Tmx => Err(Error::invalid_value(
                "format",
                format!("{format:?}"),
                format!("one of {CAVE_FORMATS:?} for a cave"),
            )),
        }
    }
}
