//! The recipe asset, and its loader.

use std::{collections::HashMap, io, path::Path};

use bevy::{
    asset::{AssetLoader, AssetPath, LoadContext, io::Reader},
    prelude::*,
};
use speleo::{Recipe, recipe::InputFiles};

/// A recipe with the files that it names. Load one from TOML, or convert a [`Recipe`] with `into`.
#[derive(Asset, TypePath, Clone, Debug)]
pub struct CaveRecipe {
    /// The parameters.
    pub recipe: Recipe,
    /// Its `survey`, `map` and textures. A converted [`Recipe`] reads them from the file system.
    pub files: InputFiles,
}

impl From<Recipe> for CaveRecipe {
    fn from(recipe: Recipe) -> Self {
        Self { recipe, files: InputFiles::default() }
    }
}

#[derive(TypePath)]
pub struct RecipeLoader;

impl AssetLoader for RecipeLoader {
    type Asset = CaveRecipe;
    type Settings = ();
    type Error = speleo::Error;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        _settings: &(),
        context: &mut LoadContext<'_>,
    ) -> speleo::Result<CaveRecipe> {
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).await?;
        let recipe = Recipe::from_bytes(&bytes)?;
        let mut contents = HashMap::new();
        for (_, path) in recipe.list_input_files() {
            let result = read_dependency(context, &path).await;
            contents.insert(path, result);
        }
        let files = InputFiles::load(&recipe, |path| {
            contents.remove(path).unwrap_or_else(|| Err(io::ErrorKind::NotFound.into()))
        })?;
        Ok(CaveRecipe { recipe, files })
    }

    fn extensions(&self) -> &[&str] {
        &["cave.toml"]
    }
}

/// Reads `path`, which is relative to the recipe. A change to that file then reloads the recipe.
async fn read_dependency(context: &mut LoadContext<'_>, path: &Path) -> io::Result<Vec<u8>> {
    let asset_path = context.path().resolve_embed(&AssetPath::from_path(path));
    if asset_path.is_unapproved() {
        return Err(io::Error::other("it is outside the asset directory"));
    }
    context.read_asset_bytes(asset_path).await.map_err(io::Error::other)
}
