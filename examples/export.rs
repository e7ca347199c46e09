//! Generates a cave and exports it: `cargo run --release --example export`.

use speleo::{Backend, Generator, Preset, Recipe, recipe::Style};

fn main() -> speleo::Result<()> {
    let mut recipe = Recipe::preset(Preset::Game);
    recipe.seed = 7;
    recipe.style = Style::Caverns;
    let cave = Generator::new(Backend::Auto)?.generate(&recipe)?;
    cave.save("cave.glb")?;
    cave.save("cave.json")?;

    let report = cave.report();
    println!("cave.glb: {} triangles, generated on {}", report.triangles, report.adapter);
    println!("cave.json: the entrance station is at {}", cave.plan().stations[0].position);
    Ok(())
}
