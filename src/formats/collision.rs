//! Checks that no output replaces an input or another output.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use super::{
    format::Format,
    output::{Output, resolve_path},
};
use crate::{Error, Result};

/// Equal for two resolved paths that name one file. Hard links are distinct: a rename replaces only one of them.
fn to_comparison_key(resolved: &Path) -> PathBuf {
    // The default file systems of these platforms ignore letter case.
    if cfg!(any(windows, target_os = "macos")) {
        resolved.to_string_lossy().to_lowercase().into()
    } else {
        resolved.into()
    }
}

/// Fails if an output or its companion resolves to another of them, or to one of `inputs`, each a key and a path.
pub(super) fn check_collisions<'a>(
    outputs: impl IntoIterator<Item = &'a Output>,
    inputs: &[(String, PathBuf)],
) -> Result<()> {
    // For each file, its description, and its format if it is a companion.
    let mut files: HashMap<PathBuf, (String, Option<Format>)> = HashMap::new();
    for (key, path) in inputs {
        let description = format!("the `{key}` input {}", path.display());
        files.insert(to_comparison_key(&resolve_path(path)), (description, None));
    }
    for output in outputs {
        let description = format!("the output {}", output.path().display());
        let companion = output.get_companion().map(|companion| {
            let description = format!("{}, which is written with {description}", companion.path().display());
            (companion.target.clone(), (description, Some(companion.format())))
        });
        for (target, (description, companion_format)) in
            [(output.target.clone(), (description, None))].into_iter().chain(companion)
        {
            match files.insert(to_comparison_key(&target), (description.clone(), companion_format)) {
                // `NAME.tmj` and `NAME.tmx` share one tileset.
                Some((_, format)) if format.is_some() && format == companion_format => {}
                Some((other, _)) => {
                    let message =
                        format!("{description} is the same file as {other}; use another output path");
                    return Err(Error::Io(std::io::Error::new(std::io::ErrorKind::InvalidInput, message)));
                }
                None => {}
            }
        }
    }
    Ok(())
}
