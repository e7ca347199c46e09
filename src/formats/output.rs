//! Validated output paths, and the temporary files beside them.

use std::{
    fs::{File, Permissions},
    io::{BufWriter, ErrorKind, Seek, Write},
    path::{Path, PathBuf},
    sync::{Arc, Mutex, OnceLock, PoisonError},
};

use tempfile::NamedTempFile;

use super::format::{CAVE_FORMATS, Format};
use crate::{Result, appearance::Palette};

/// The longest chain of symbolic links that is followed, as on Linux.
const MAX_LINK_DEPTH: usize = 40;
const WRITE_BUFFER_BYTES: usize = 1 << 20;

/// The absolute path with all symbolic links resolved. The file itself need not exist.
pub(super) fn resolve_path(path: &Path) -> PathBuf {
    let chain = std::iter::successors(Some(path.to_owned()), |path| {
        path.read_link().ok().map(|link| path.with_file_name(link))
    });
    let last = Path::new(".").join(chain.take(MAX_LINK_DEPTH).last().unwrap_or_default());
    let resolve_parent = || Some(last.parent()?.canonicalize().ok()?.join(last.file_name()?));
    last.canonicalize().ok().or_else(resolve_parent).unwrap_or(last)
}

/// An output, and the contents that it is to have.
type PendingFile = (Output, Vec<u8>);

/// An output path that is known to be writable, so that an invalid one fails before generation starts.
#[derive(Clone, Debug)]
pub struct Output {
    /// The path as given, for error messages.
    path: PathBuf,
    /// The path with symbolic links resolved, so that writing replaces the target and not the link.
    pub(super) target: PathBuf,
    format: Format,
    /// The colours of the cave that was written to it, for the material library of an OBJ.
    pub(super) palette: OnceLock<Box<Palette>>,
    /// The files of the terrain of the cave that is being written to it.
    terrain_files: Arc<Mutex<Vec<PendingFile>>>,
}

impl Output {
    /// Checks the extension of `path`, and that the file can be created. No file is modified.
    pub fn new(path: impl AsRef<Path>) -> Result<Self> {
        Self::with_formats(path.as_ref(), CAVE_FORMATS)
    }

    pub(super) fn with_formats(path: &Path, formats: &[Format]) -> Result<Self> {
        let output = Self::from_path(path.to_owned(), Format::from_extension(path, formats)?);
        output.check_writable()?;
        Ok(output)
    }

    pub(super) fn from_path(path: PathBuf, format: Format) -> Self {
        Self {
            target: resolve_path(&path),
            path,
            format,
            palette: OnceLock::new(),
            terrain_files: Arc::default(),
        }
    }

    /// Replaces the files that are committed with this one, each with its contents. Returns the previous ones.
    pub(super) fn set_terrain_files(&self, files: Vec<PendingFile>) -> Vec<PendingFile> {
        std::mem::replace(&mut self.terrain_files.lock().unwrap_or_else(PoisonError::into_inner), files)
    }

    /// The format that the extension selects.
    pub fn format(&self) -> Format {
        self.format
    }

    /// The path as given.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The file that this one refers to: the material library of an OBJ, or the tileset of a Tiled map.
    pub(super) fn get_companion(&self) -> Option<Self> {
        match self.format {
            Format::Obj => {
                // In a `mtllib` statement, whitespace separates file names and `#` starts a comment.
                let stem = self.path.file_stem()?.to_string_lossy();
                let stem = stem.replace(|character: char| character.is_whitespace() || character == '#', "_");
                Some(Self::from_path(self.path.with_file_name(stem + ".mtl"), Format::Text))
            }
            Format::Tmj | Format::Tmx => {
                Some(Self::from_path(self.path.with_extension("tileset.png"), Format::Png))
            }
            _ => None,
        }
    }

    pub(super) fn companion_name(&self) -> Option<String> {
        Some(self.get_companion()?.path.file_name()?.to_string_lossy().into_owned())
    }

    pub(super) fn check_writable(&self) -> Result<()> {
        self.write_anonymous(|_| Ok(())).map(drop)
    }

    pub(super) fn write_anonymous(
        &self,
        contents: impl FnOnce(&mut dyn Write) -> Result<()>,
    ) -> Result<File> {
        let write = || {
            self.read_permissions()?;
            let file = tempfile::tempfile_in(self.target_directory())?;
            let mut buffered = BufWriter::with_capacity(WRITE_BUFFER_BYTES, &file);
            contents(&mut buffered)?;
            buffered.flush()?;
            drop(buffered);
            Ok(file)
        };
        self.add_path_to_error(write())
    }

    fn target_directory(&self) -> &Path {
        self.target.parent().unwrap_or(Path::new("."))
    }

    /// The permissions of the existing file, if there is one. It is an error if it must not be replaced.
    fn read_permissions(&self) -> std::io::Result<Option<Permissions>> {
        match self.target.metadata() {
            Ok(metadata) if !metadata.is_file() => {
                Err(std::io::Error::other("it exists and is not a regular file"))
            }
            Ok(metadata) if metadata.permissions().readonly() => Err(ErrorKind::PermissionDenied.into()),
            Ok(metadata) => Ok(Some(metadata.permissions())),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Copies an anonymous file to a named one beside the target. No portable call gives it a name directly.
    pub(super) fn copy_to_named(&self, mut contents: File) -> Result<NamedTempFile> {
        let permissions = self.read_permissions()?;
        // `File::create_new` applies the umask; `tempfile`'s default mode is owner-only.
        let mut file = tempfile::Builder::new()
            .prefix(".speleo-")
            .make_in(self.target_directory(), |path| File::create_new(path))?;
        permissions.map(|permissions| file.as_file().set_permissions(permissions)).transpose()?;
        contents.rewind()?;
        std::io::copy(&mut contents, file.as_file_mut())?;
        Ok(file)
    }

    pub(super) fn add_path_to_error<T>(&self, result: Result<T>) -> Result<T> {
        result.map_err(|error| error.in_file(&self.path))
    }
}
