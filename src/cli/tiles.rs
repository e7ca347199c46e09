//! `speleo layers` and `speleo cavern`: validate all inputs and outputs, generate a map, and commit all files or none.

use std::{ops::Range, path::PathBuf, time::Instant};

use clap::{Args, ValueEnum};
use serde_json::json;
use speleo::{
    Backend, Result,
    formats::{Format, MapFiles, Output},
    glam::IVec2,
    recipe::Choice,
    render::{RgbaImage, Sheet},
    tiles::{CavernRecipe, Framing, Layers, LayersRecipe, Orbit, Painter, TileMap, TileRecipe},
};

use super::{
    console::{start_spinner, write_stdout},
    parsers::{parse_image_size, parse_rectangle, parse_seed_range},
    pictures::check_seed_outputs,
    recipe::RecipeArguments,
};

/// The default size of each image of a sheet, in pixels.
const THUMBNAIL_WIDTH: u32 = 512;
const MIN_THUMBNAIL_HEIGHT: u32 = 16;
const MAX_THUMBNAIL_HEIGHT: u32 = 2 * THUMBNAIL_WIDTH;

#[derive(Args)]
pub struct MapArguments {
    #[command(flatten)]
    recipe: RecipeArguments,
    /// A file to write: .png, .txt, .tmj or .tmx (Tiled), .json, .toml (the recipe), or for a cavern .glb.
    #[arg(short, long, value_name = "FILE", required_unless_present = "json")]
    output: Vec<PathBuf>,
    /// Stop after a step: sets the recipe's `until`. Layers: rows, gate, roof, floor, taper, slope, chambers, worms, connect.
    /// Cavern: route, sow, smooth, reopen, arena, prune, widen, furnish, flood.
    #[arg(long, value_name = "STEP")]
    until: Option<String>,
    /// Ignored: tile maps are always generated on the CPU.
    #[arg(long, default_value = "auto", ignore_case = true)]
    backend: Backend,
    /// Print the report as JSON.
    #[arg(long)]
    json: bool,
    /// The image size in pixels, 16 to 4096 per side [default: from the map's size]
    #[arg(long, value_name = "WxH", value_parser = parse_image_size)]
    size: Option<[u32; 2]>,
    /// Make a sheet of the seeds from A up to, but not including, B. A sheet has at most 64 pictures.
    #[arg(long, value_name = "A..B", value_parser = parse_seed_range, conflicts_with = "seed")]
    seeds: Option<Range<u32>>,
}

#[derive(Args)]
pub struct LayersArguments {
    #[command(flatten)]
    map: MapArguments,
    /// Generate only this rectangle of tiles. It may cross the seam.
    #[arg(long, value_name = "X,Y,WIDTH,HEIGHT", value_parser = parse_rectangle, allow_hyphen_values = true)]
    part: Option<[i32; 4]>,
}

#[derive(Args)]
pub struct CavernArguments {
    #[command(flatten)]
    map: MapArguments,
    /// The type of view in a .png.
    #[arg(long, default_value = "map", ignore_case = true)]
    view: MapViewOption,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum MapViewOption {
    /// The tiles, from directly above.
    Map,
    /// The 3D mesh of the map.
    Rock,
}

pub fn run_layers(arguments: &LayersArguments) -> Result<()> {
    export_map(&arguments.map, MapViewOption::Map, |recipe: &LayersRecipe| match arguments.part {
        Some([x, y, width, height]) => Layers::new(recipe)?.part(IVec2::new(x, y), IVec2::new(width, height)),
        None => recipe.generate(),
    })
}

pub fn run_cavern(arguments: &CavernArguments) -> Result<()> {
    export_map(&arguments.map, arguments.view, CavernRecipe::generate)
}

fn export_map<R: TileRecipe>(
    arguments: &MapArguments,
    view: MapViewOption,
    generate: impl Fn(&R) -> Result<TileMap>,
) -> Result<()> {
    let mut recipe: R = arguments.recipe.load_recipe()?;
    if let Some(name) = &arguments.until {
        recipe.set("until", R::Step::NAMES[R::Step::from_name("--until", name)?.index()])?;
    }
    let files = MapFiles::new::<R>(&arguments.output)?;
    Output::check_all(files.outputs(), &recipe, arguments.recipe.file.as_deref())?;
    check_seed_outputs(arguments.seeds.as_ref(), files.outputs())?;
    let progress = start_spinner("generating");
    let mut seeds = arguments.seeds.clone().into_iter().flatten();
    let first_recipe = seeds.next().map_or(recipe.clone(), |seed| recipe.with_seed(seed));
    let start_time = Instant::now();
    let map = generate(&first_recipe)?;
    let elapsed = start_time.elapsed();
    let painter = Painter::new(map);
    let mut sheet = None;
    if files.outputs().iter().any(|output| output.format() == Format::Png) {
        let image_count = arguments.seeds.as_ref().map_or(1, Range::len);
        let size = arguments.size.unwrap_or_else(|| compute_default_size(&painter, image_count));
        let sheet = sheet.insert(Sheet::new(image_count, size)?);
        progress.set_message("painting");
        sheet.add(&render_map(&painter, view, size));
        for seed in seeds {
            progress.set_message(format!("seed {seed}"));
            sheet.add(&render_map(&Painter::new(generate(&recipe.with_seed(seed))?), view, size));
        }
    }
    progress.set_message("writing");
    files.save(painter.map(), sheet.as_ref().map(Sheet::image))?;
    progress.finish_and_clear();
    for path in files.list_modified_tilesets() {
        eprintln!("kept {}, which has been modified; delete it to get the default tileset", path.display());
    }
    let report = painter.map().report();
    let elapsed_ms = 1e3 * elapsed.as_secs_f64();
    eprintln!("{report}, in {elapsed_ms:.1} ms on the CPU");
    if arguments.json {
        let mut document = json!(report);
        document["kind"] = json!(R::KIND);
        document["backend"] = json!("cpu");
        document["adapter"] = json!("the CPU");
        document["timings_ms"] = json!({ "plan": elapsed_ms });
        write_stdout(&format!("{document:#}\n"))?;
    }
    Ok(())
}

/// The natural size of the map for a single image, or a thumbnail with its aspect ratio for a sheet.
fn compute_default_size(painter: &Painter, image_count: usize) -> [u32; 2] {
    let [width, height] = painter.natural_size();
    if image_count == 1 {
        return [width, height];
    }
    [THUMBNAIL_WIDTH, (THUMBNAIL_WIDTH * height / width).clamp(MIN_THUMBNAIL_HEIGHT, MAX_THUMBNAIL_HEIGHT)]
}

fn render_map(painter: &Painter, view: MapViewOption, size: [u32; 2]) -> RgbaImage {
    if view == MapViewOption::Map {
        return painter.picture(Framing::whole(painter.map(), size), size);
    }
    let solids = painter.map().solids();
    Orbit::whole(&solids, size).picture(&solids, size)
}
