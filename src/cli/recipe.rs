//! The options that select a recipe, which all generating subcommands share.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use speleo::{
    Error, Result,
    recipe::{Choice, Declared},
};

#[derive(Clone, Copy, ValueEnum)]
pub enum RecipeKind {
    Cave,
    Layers,
    Cavern,
}

#[derive(Args)]
pub struct RecipeArguments {
    /// A TOML recipe.
    #[arg(value_name = "RECIPE")]
    pub file: Option<PathBuf>,
    /// The base preset. Cave: showcase (the default), lab, game, system, plain. Layers: world, level. Cavern: level, large.
    #[arg(long, value_name = "NAME")]
    preset: Option<String>,
    /// The seed.
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    seed: Option<String>,
    /// Set a parameter by its dotted key. `speleo params` lists them.
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
}

impl RecipeArguments {
    /// Applies, in order: the preset, the keys of the file, `--seed` and each `--set`.
    pub fn load_recipe<R: Declared>(&self) -> Result<R> {
        let preset = self.preset.as_deref().map(|name| R::Preset::from_name("preset", name)).transpose()?;
        let mut recipe = match &self.file {
            Some(path) => R::open(path, preset)?,
            None => preset.map_or_else(R::default, R::from_preset),
        };
        if let Some(seed) = &self.seed {
            recipe.set("seed", seed)?;
        }
        for setting in &self.set {
            let (key, value) = setting.split_once('=').ok_or_else(|| Error::InvalidValue {
                key: "--set".into(),
                value: format!("{setting:?}"),
                allowed: "KEY=VALUE".into(),
            })?;
            recipe.set(key, value)?;
        }
        Ok(recipe)
    }
}
