//! Pack placement, and the director.

use speleo::{
    glam::{IVec2, Vec2, Vec3},
    populate::{Director, Order, Player, View},
    tiles::{CavernRecipe, CavernStyle, LayersRecipe, TileRecipe},
};

use crate::support::{
    FIRST_SEED, Result, measure_duration, print_duration_row, print_heading, sample_median, time_call,
};

const SEED_COUNT: u32 = 41;
/// The director's tick period in seconds, so every step is a tick.
const TIME_STEP: f32 = 0.1;
/// Ten minutes of game time.
const STEP_COUNT: u32 = 6000;
const MAX_MONSTER_COUNT: usize = 100;

pub fn measure_population() -> Result {
    print_heading("Population", &["Measure", "Time"]);
    let mut recipe = CavernRecipe::default();
    for &style in CavernStyle::ALL {
        recipe.style = style;
        measure_pack_placement(&format!("a cavern, {}", style.name()), &recipe)?;
    }
    measure_pack_placement("a default world", &LayersRecipe::default())?;

    let map = CavernRecipe::default().with_seed(FIRST_SEED).generate()?;
    let mut director = Director::new(&map.population, &recipe.director)?;
    let mut monsters = Vec::new();
    simulate_play(&mut director, &map.route, &mut monsters);
    let ((), elapsed_ms) = time_call(|| simulate_play(&mut director, &map.route, &mut monsters));
    print_duration_row(
        "A step of the director, from the tenth minute to the twentieth",
        elapsed_ms / f64::from(STEP_COUNT),
    );
    Ok(())
}

/// From the tiles to the packs, including the ground graph and its walking distances.
fn measure_pack_placement(label: &str, recipe: &impl TileRecipe) -> Result {
    let median_ms = sample_median(SEED_COUNT, |index| {
        let map = recipe.with_seed(FIRST_SEED + index).generate()?;
        Ok(measure_duration(|| map.populate())?)
    })?;
    print_duration_row(&format!("Populating {label}"), median_ms);
    Ok(())
}

/// Runs [`STEP_COUNT`] steps while the player walks back and forth along `route`. The oldest monsters are removed.
fn simulate_play(director: &mut Director, route: &[IVec2], monsters: &mut Vec<Vec3>) {
    let tiles_per_second = 6.0;
    let period = 2 * route.len();
    for _ in 0..STEP_COUNT {
        let phase = (tiles_per_second * director.time()) as usize % period;
        let position = route[phase.min(period - 1 - phase)].as_vec2() + 0.5;
        let player = Player { position: position.extend(0.0), life: 1.0 };
        let view = View::rectangle(position, Vec2::new(16.0, 9.0));
        for order in director.step(TIME_STEP, player, &view, monsters.iter().copied()) {
            match order {
                Order::Spawn(spawn) => monsters.push(spawn.position),
                Order::Move { monster, to } => monsters[monster] = to,
            }
        }
        monsters.drain(..monsters.len().saturating_sub(MAX_MONSTER_COUNT));
    }
}
