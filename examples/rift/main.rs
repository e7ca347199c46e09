//! Rift: a small top-down survival game, built only on Speleo's public API.
//!
//!     cargo run --release --example rift [SEED]
//!
//! `camp`, `jewels`, `hero`, `movement` and `run` implement the rules and do not depend on the window.
//! `draw` and `scene` are the user interface.

mod camp;
mod draw;
mod hero;
mod jewels;
mod movement;
mod run;
mod scene;
#[cfg(test)]
mod tests;

use std::{
    process::ExitCode,
    time::{SystemTime, UNIX_EPOCH},
};

fn main() -> ExitCode {
    let Ok(seed) = std::env::args().nth(1).map_or_else(|| Ok(seed_from_clock()), |seed| seed.parse()) else {
        eprintln!("error: the seed must be an integer from 0 to {}", u32::MAX);
        return ExitCode::FAILURE;
    };
    let mut game = draw::Game::new(seed);
    match speleo::viewer::window("Rift", [1200, 720], move |ui| game.update(ui)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn seed_from_clock() -> u32 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().subsec_nanos()
}
