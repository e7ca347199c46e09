//! Atomic file output.
//!
//! Contents go to an anonymous temporary file, which the operating system frees however the process ends. A named
//! temporary file exists only within [`Written::commit_all`], for the duration of one file copy.

use std::{
    collections::BTreeMap,
    fs::File,
    io::Write,
    sync::{Mutex, MutexGuard, PoisonError},
};

use super::{collision::check_collisions, format::Format, mesh::write_material_library, output::Output};
use crate::{Error, Result, recipe::Appearance};

/// Named temporary files exist only while this lock is held.
fn lock_commits() -> MutexGuard<'static, ()> {
    static LOCK: Mutex<()> = Mutex::new(());
    LOCK.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A complete file that is not yet committed to its path. Dropping it discards the contents.
#[derive(Debug)]
#[must_use = "the file is discarded unless `commit` is called"]
pub struct Written<'a> {
    output: &'a Output,
    file: File,
    companion: Option<(Output, File)>,
    terrain_files: Vec<(Output, File)>,
}

impl Output {
    /// Writes the contents to an anonymous temporary file. `NAME.obj` also gets `NAME.mtl`, unless that exists.
    pub fn write(&self, contents: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<Written<'_>> {
        let file = self.write_anonymous(contents);
        let terrain_files = self.set_terrain_files(Vec::new()).into_iter().map(|(output, bytes)| {
            output.write_anonymous(|out| Ok(out.write_all(&bytes)?)).map(|file| (output, file))
        });
        let written = Written {
            output: self,
            file: file?,
            companion: None,
            terrain_files: terrain_files.collect::<Result<_>>()?,
        };
        match self.get_companion() {
            Some(library) if self.format() == Format::Obj && !library.target.exists() => {
                let palette = self.palette.get_or_init(|| Box::new(Appearance::default().resolve()));
                written.with_companion(library, |out| Ok(write_material_library(palette, out)?))
            }
            _ => Ok(written),
        }
    }

    /// Waits for any commit in progress, and calls `exit` before another can start.
    /// Call it on a termination signal, so that neither a temporary file nor a partial commit is left.
    pub fn abandon_all(exit: impl FnOnce()) {
        let _lock = lock_commits();
        exit();
    }
}

impl Written<'_> {
    pub(super) fn with_companion(
        self,
        output: Output,
        contents: impl FnOnce(&mut dyn Write) -> Result<()>,
    ) -> Result<Self> {
        let file = output.write_anonymous(contents)?;
        Ok(Self { companion: Some((output, file)), ..self })
    }

    /// Atomically creates or replaces the file.
    pub fn commit(self) -> Result<()> {
        Self::commit_all([self])
    }

    /// Commits several files. No file is replaced until all are complete, or if two have the same path.
    pub fn commit_all(files: impl IntoIterator<Item = Self>) -> Result<()> {
        let files: Vec<Self> = files.into_iter().collect();
        // `NAME.glb` and `NAME.obj` share their terrain files.
        let terrain_outputs = files
            .iter()
            .flat_map(|written| &written.terrain_files)
            .map(|(output, _)| (output.path(), output));
        let terrain_outputs = BTreeMap::from_iter(terrain_outputs).into_values();
        check_collisions(files.iter().map(|written| written.output).chain(terrain_outputs), &[])?;
        let _lock = lock_commits();
        let mut staged = Vec::new();
        for Self { output, file, companion, terrain_files } in files {
            for (output, file) in [(output.clone(), file)].into_iter().chain(companion).chain(terrain_files) {
                staged.push((output.add_path_to_error(output.copy_to_named(file))?.into_temp_path(), output));
            }
        }
        staged.into_iter().try_for_each(|(path, output)| {
            output.add_path_to_error(path.persist(&output.target).map_err(|error| Error::Io(error.error)))
        })
    }
}
