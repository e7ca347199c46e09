//! `speleo cave`: validates all inputs and outputs, generates a cave, and commits all files or none.

use std::path::PathBuf;

use clap::Args;
use speleo::{
    Backend, Blueprint, Generator, Recipe, Report, Result,
    formats::{Format, Output, Written},
    gpu::Gpu,
    render::write_png,
};

use super::{
    console::{start_spinner, write_stdout},
    pictures::{PictureArguments, RenderBatch},
    recipe::RecipeArguments,
};

#[derive(Args)]
pub struct CaveArguments {
    #[command(flatten)]
    recipe: RecipeArguments,
    /// A file to write: .glb, .obj, .ply, .stl, .png, .json (level data) or .toml (the recipe).
    #[arg(short, long, value_name = "FILE", required_unless_present = "json")]
    output: Vec<PathBuf>,
    /// The backend that generates the cave.
    #[arg(long, default_value = "auto", ignore_case = true)]
    backend: Backend,
    /// Print the report as JSON.
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    pictures: PictureArguments,
}

pub fn run_cave(arguments: &CaveArguments) -> Result<()> {
    let recipe: Recipe = arguments.recipe.load_recipe()?;
    let outputs: Vec<Output> = arguments.output.iter().map(Output::new).collect::<Result<_>>()?;
    Output::check_all(&outputs, &recipe, arguments.recipe.file.as_deref())?;
    let has_png_output = outputs.iter().any(|output| output.format() == Format::Png);
    let exports_population =
        outputs.iter().any(|output| matches!(output.format(), Format::Glb | Format::Json));
    if recipe.playable && exports_population {
        recipe.validate().and_then(|()| recipe.population.check_affordable())?;
    }
    let batch = RenderBatch::new(&arguments.pictures, &recipe, &outputs)?;
    let recipe = batch.apply_first_seed(recipe);
    let progress = start_spinner("planning");
    let blueprint = Blueprint::new(&recipe)?;
    progress.set_message("compiling shaders");
    let mut generator = Generator::new(arguments.backend)?;
    let gpu = has_png_output.then(|| generator.gpu().cloned().map_or_else(Gpu::open, Ok)).transpose()?;
    progress.set_message("generating");
    let cave = generator.build(blueprint).and_then(|cave| generator.mend(cave))?;
    progress.set_message("rendering");
    let sheet = gpu.map(|gpu| batch.render_sheet(&gpu, &mut generator, &cave, &progress)).transpose()?;
    drop(generator);
    let mut files = Vec::new();
    for output in &outputs {
        progress.set_message(format!("writing {}", output.path().display()));
        files.push(output.write(|file| match &sheet {
            Some(sheet) if output.format() == Format::Png => write_png(sheet.image(), file),
            _ => cave.write_for(output, file),
        })?);
    }
    Written::commit_all(files)?;
    progress.finish_and_clear();
    for pin in &cave.report().opened_pins {
        eprintln!(
            "`pins.passages[{}]` is enlarged or regraded at {:.1}, because the `walker` has no other route",
            pin.passage, pin.position
        );
    }
    if let Some(ground) = cave.plan().ground().filter(|_| recipe.terrain.generate) {
        let heightmap = ground.heightmap();
        let ([width, height], [low, high]) = (heightmap.resolution(), heightmap.height_range());
        eprintln!(
            "the hill has {width} × {height} samples over {} m, with heights from {low} to {high} m",
            heightmap.size()
        );
    }
    eprintln!("{}", format_summary(cave.report()));
    if arguments.json {
        write_stdout(&(serde_json::to_string_pretty(cave.report()).map_err(std::io::Error::from)? + "\n"))?;
    }
    Ok(())
}

fn format_summary(report: &Report) -> String {
    let timings = report.timings_ms;
    let fallback_note: String = report.fallback_causes.iter().map(|cause| format!(" ({cause})")).collect();
    format!(
        "{:.0} m of passage and {} triangles in {:.0} ms, on {}{fallback_note}",
        report.passage_m,
        report.triangles,
        timings.plan + timings.field + timings.mesh,
        report.adapter
    )
}
