//! `speleo textures`: commits all texture files or none.

use std::path::Path;

use speleo::{
    Result,
    formats::{Output, Texture, Written},
};

pub fn write_textures(directory: &Path) -> Result<()> {
    let outputs: Vec<Output> = Texture::ALL
        .into_iter()
        .map(|texture| Output::new(directory.join(texture.name()).with_extension("png")))
        .collect::<Result<_>>()?;
    let mut files = Vec::new();
    for (output, texture) in outputs.iter().zip(Texture::ALL) {
        files.push(output.write(|file| Ok(file.write_all(texture.png())?))?);
    }
    Written::commit_all(files)
}
