//! `speleo view`, which is also the default subcommand.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use speleo::{
    Recipe, Result,
    formats::Output,
    recipe::{Declared, read_recipe_kind},
    tiles::{CavernRecipe, LayersRecipe},
    viewer::Viewer,
};

use super::{
    parsers::parse_image_size,
    recipe::{RecipeArguments, RecipeKind},
};

#[derive(Args)]
pub struct ViewArguments {
    #[command(flatten)]
    recipe: RecipeArguments,
    /// The kind of recipe [default: the recipe's kind, or a cave]
    #[arg(long, ignore_case = true)]
    kind: Option<RecipeKind>,
    /// The window's size [default: 1440x840]
    #[arg(long, value_name = "WxH", value_parser = parse_image_size)]
    size: Option<[u32; 2]>,
    /// Save the first stable frame to a .png, and exit.
    #[arg(long, value_name = "FILE")]
    screenshot: Option<PathBuf>,
}

pub fn run_view(arguments: ViewArguments) -> Result<()> {
    let file_kind = arguments.recipe.file.as_deref().map(read_recipe_kind).transpose()?;
    match arguments.kind.or_else(|| RecipeKind::from_str(&file_kind?, true).ok()).unwrap_or(RecipeKind::Cave)
    {
        RecipeKind::Cave => create_viewer::<Recipe>(arguments)?.run(),
        RecipeKind::Layers => create_viewer::<LayersRecipe>(arguments)?.run(),
        RecipeKind::Cavern => create_viewer::<CavernRecipe>(arguments)?.run(),
    }
}

fn create_viewer<R: Declared>(arguments: ViewArguments) -> Result<Viewer<R>> {
    let recipe: R = arguments.recipe.load_recipe()?;
    // The viewer reports a wrong extension, or a path that is not writable.
    if let Some(Ok(screenshot)) = arguments.screenshot.as_ref().map(Output::new) {
        Output::check_all(&[screenshot], &recipe, arguments.recipe.file.as_deref())?;
    }
    let mut viewer = Viewer::new(recipe);
    viewer.file = arguments.recipe.file;
    viewer.screenshot = arguments.screenshot;
    viewer.size = arguments.size.unwrap_or(viewer.size);
    Ok(viewer)
}
