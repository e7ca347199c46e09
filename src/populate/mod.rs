//! Level population: monster packs, drop tables, and a spawn director for endless play.
//!
//! The input is a [`Ground`], which can be built from any walkable area. The same ground, seed and rules give
//! bit-identical results on every platform.
//!
//! ```
//! use speleo::{
//!     glam::Vec2,
//!     populate::{Director, Order, Player, View, bonus_factor},
//!     tiles::{CavernRecipe, TileRecipe},
//! };
//!
//! let recipe = CavernRecipe::default();
//! let population = recipe.generate()?.population;
//! assert!(population.packs.iter().all(|pack| pack.spent <= pack.budget));
//!
//! let odds = recipe.loot.table("boss")?.odds(bonus_factor([0.25, 0.6]));
//! assert!(odds.last().is_some_and(|&(name, chance)| name == "common" && chance < 0.002));
//!
//! let mut director = Director::new(&population, &recipe.director)?;
//! let player = Player { position: population.packs[0].position, life: 1.0 };
//! let view = View::rectangle(player.position.truncate(), Vec2::new(16.0, 9.0));
//! for order in director.step(10.0, player, &view, []) {
//!     assert!(matches!(order, Order::Spawn(spawn) if !view.shows(spawn.position)));
//! }
//! # Ok::<(), speleo::Error>(())
//! ```

mod climate;
mod director;
mod drops;
mod generate;
mod ground;
mod packs;
mod population;
mod spots;
#[cfg(test)]
mod tests;
mod view;
mod zones;

pub use climate::{HEAT_RANGE, TERRITORY_COUNT};
pub use director::{Danger, Director, Order, Player, Spawn};
pub use drops::{Dice, MAX_CHANCE, bonus_factor};
pub use ground::{Ground, Plane, Site};
pub use packs::{Member, Pack};
pub use population::{Demand, Population};
pub(crate) use spots::sample_poisson_disk;
pub use view::View;
pub use zones::Zone;
