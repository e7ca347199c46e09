//! What is derived from a drawable mesh: readback, water, decor, collider, verification and files.

use std::io::sink;

use speleo::{Backend, Cave, Generator, Preset, formats::Format};

use crate::support::{
    Result, create_recipe, format_duration, measure_duration, print_heading, sample_median,
};

const SEED_COUNT: u32 = 3;

type Operation = fn(&mut Cave) -> speleo::Result<()>;

/// Each is timed on a cave that has cached the results of all earlier ones.
const OPERATIONS: [(&str, Operation); 11] = [
    ("Readback and weld", |cave| cave.mesh().map(drop)),
    ("Water", |cave| cave.water().map(drop)),
    ("Decor", |cave| cave.decor().map(drop)),
    ("Collider", |cave| cave.collider().map(drop)),
    ("Walkable floor and routes", |cave| cave.walk().map(drop)),
    ("GLB", |cave| write_glb(cave, &[])),
    ("OBJ", |cave| cave.write(Format::Obj, &mut sink())),
    ("PLY", |cave| cave.write(Format::Ply, &mut sink())),
    ("STL", |cave| cave.write(Format::Stl, &mut sink())),
    ("Level JSON", |cave| cave.write(Format::Json, &mut sink())),
    ("GLB with no textures or colours", |cave| write_glb(cave, &[("texture", "false"), ("colors", "false")])),
];

/// Sets each `(key, value)` of `overrides` in the cave's `[export]` table, and encodes a GLB to a sink.
pub fn write_glb(cave: &mut Cave, overrides: &[(&str, &str)]) -> speleo::Result<()> {
    let mut recipe = cave.recipe().clone();
    for (key, value) in overrides {
        recipe.set(&format!("export.{key}"), value)?;
    }
    cave.set_export(recipe.export)?;
    cave.write(Format::Glb, &mut sink())
}

/// Repaired caves, each rebuilt from its final blueprint so that it has no cached results.
fn generate_uncached_caves(generator: &mut Generator, preset: Preset) -> speleo::Result<Vec<Cave>> {
    (0..SEED_COUNT)
        .map(|seed_index| {
            let cave = generator.generate(&create_recipe(preset, seed_index))?;
            generator.build(cave.blueprint().clone())
        })
        .collect()
}

fn measure_operation(label: &str, operation: Operation, caves_by_preset: &mut [Vec<Cave>; 2]) -> Result {
    let [game_ms, showcase_ms] = caves_by_preset.each_mut().map(|caves| {
        sample_median(SEED_COUNT, |index| Ok(measure_duration(|| operation(&mut caves[index as usize]))?))
    });
    println!("| {label} | {} | {} |", format_duration(game_ms?), format_duration(showcase_ms?));
    Ok(())
}

pub fn measure_exports() -> Result {
    let mut generator = Generator::new(Backend::Gpu)?;
    let mut caves_by_preset = [
        generate_uncached_caves(&mut generator, Preset::Game)?,
        generate_uncached_caves(&mut generator, Preset::Showcase)?,
    ];
    print_heading("From a drawable mesh to files", &["Step", "`game`", "`showcase`"]);
    measure_operation(
        "GLB, with all that it needs",
        |cave| write_glb(cave, &[]),
        &mut caves_by_preset.clone(),
    )?;
    for (label, operation) in OPERATIONS {
        measure_operation(label, operation, &mut caves_by_preset)?;
    }
    Ok(())
}
