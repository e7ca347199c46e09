//! The spawn director for endless play. It runs on a fixed timestep, so its orders do not depend on the frame rate.

use std::{f32::consts::TAU, sync::Arc};

use glam::Vec3;

use super::{Ground, Population, View};
use crate::{
    Error, Result,
    math::{
        noise::derive_seed,
        random::{Random, derive_stream_seed, sample_value_noise},
        streams,
    },
    recipe::{DirectorRules, PopulationRules},
};

const TICKS_PER_SECOND: f64 = 10.0;
const TICK_SECONDS: f32 = (1.0 / TICKS_PER_SECOND) as f32;
/// A tick fires this early, so that rounding error in the summed frame times cannot delay it by a frame.
const TICK_TOLERANCE_SECONDS: f64 = 1e-3;
const MAX_STEP_SECONDS: f32 = 60.0;
/// The time constant with which recent damage decays.
const DAMAGE_DECAY_SECONDS: f32 = 4.0;
/// The maximum income that accumulates while nothing can spawn.
const MAX_SAVED_SECONDS: f32 = 4.0;
const SECONDS_PER_DANGER_LEVEL: f32 = 60.0;
/// The interval over which `director.crossings` is counted.
const CROSSING_WINDOW_SECONDS: f32 = 900.0;
/// Keeps the intensity noise's argument in the range where `f32` represents every integer.
const MAX_KNOT: f32 = 1e7;
/// Random directions tried per spawn position.
const DIRECTION_ATTEMPTS: usize = 12;
/// Radius of the search for a site at the view's border, in gaps.
const SEARCH_RADIUS: f32 = 2.5;
/// Limits the spawns and the moves of one tick, separately.
const MAX_ORDERS_PER_TICK: usize = 16;
/// Each search of a tick has a random stream, identified by a slot. The spawns' slots start at 0.
const FIRST_MOVE_SLOT: usize = MAX_ORDERS_PER_TICK;
const BORDER_QUERY_SLOT: usize = 2 * MAX_ORDERS_PER_TICK;

/// The player state that the director reads.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Player {
    /// In the ground's coordinates.
    pub position: Vec3,
    /// The remaining fraction of life, from 0 to 1.
    pub life: f32,
}

/// The difficulty factors that grow with play time.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Danger {
    /// Increases by one per minute.
    pub level: f32,
    /// The factor on a new monster's life.
    pub life: f32,
    /// The factor on a new monster's damage.
    pub damage: f32,
    /// The budget that accrues per second at the mean intensity, before tier and modifier.
    pub income: f32,
    /// The maximum number of living monsters.
    pub limit: usize,
    /// The fraction of new monsters that are elite.
    pub elites: f32,
}

impl DirectorRules {
    /// The danger after `seconds` of play.
    pub fn danger(&self, seconds: f32) -> Danger {
        let level = seconds.max(0.0) / SECONDS_PER_DANGER_LEVEL;
        Danger {
            level,
            life: ((1.0 + self.life_growth * level) * libm::powf(self.life_compound, level)).min(f32::MAX),
            damage: 1.0 + self.damage_growth * level,
            income: self.income * (1.0 + self.income_growth * level),
            limit: (self.limit as f32 + self.limit_growth * level) as usize,
            elites: (self.elites + self.elite_growth * level).min(1.0),
        }
    }

    /// The intensity for `seed` after `seconds` of play, from 0 to 1 with a mean of 0.5.
    pub fn intensity(&self, seed: u32, seconds: f32) -> f32 {
        // Value noise changes sign in half of its knot intervals.
        let knot = 2.0 * self.crossings * seconds / CROSSING_WINDOW_SECONDS;
        0.5 + 0.5
            * sample_value_noise(derive_stream_seed(seed, streams::INTENSITY), knot.clamp(0.0, MAX_KNOT))
    }
}

/// A new monster.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Spawn {
    /// Seconds since the start of the run.
    pub time: f32,
    /// An index into the population rules' `monsters`.
    pub species: usize,
    /// The position of a site just outside the view.
    pub position: Vec3,
    /// Whether the director paid the elite cost. The game defines the effect.
    pub is_elite: bool,
    /// The danger at `time`, with the factors on life and damage.
    pub danger: Danger,
}

/// A command for the game to execute.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Order {
    /// Add a monster.
    Spawn(Spawn),
    /// Teleport a monster that is beyond the leash distance.
    Move {
        /// An index into the `monsters` passed to [`Director::step`].
        monster: usize,
        /// The position of a site just outside the view.
        to: Vec3,
    },
}

/// The monster that the director is saving for. It is selected before it is affordable, so that cheap species do not
/// starve expensive ones.
#[derive(Clone, Copy, Debug)]
struct PendingSpawn {
    species: usize,
    is_elite: bool,
}

/// Spawns monsters for the length of a run. It is deterministic: it reads only its arguments, and a clone continues
/// exactly as the original would.
#[derive(Clone, Debug)]
pub struct Director {
    ground: Arc<Ground>,
    population_rules: PopulationRules,
    rules: DirectorRules,
    seed: u32,
    elapsed_seconds: f64,
    tick_count: u64,
    budget: f32,
    pending_spawn: Option<PendingSpawn>,
    species_rng: Random,
    /// The player's life at the previous tick.
    previous_life: Option<f32>,
    /// The exponentially decaying sum of the life lost.
    recent_damage: f32,
    breather_end_time: f32,
}

impl Director {
    /// A director at the start of a run, with the ground, monsters, tier, modifier and seed of `population`.
    pub fn new(population: &Population, rules: &DirectorRules) -> Result<Self> {
        rules.validate()?;
        if population.ground.sites().is_empty() {
            return Err(Error::NoRoom(
                "a director requires at least one site, and this population's ground has none".into(),
            ));
        }
        if !population.rules.monsters.iter().any(|species| species.weight > 0.0) {
            return Err(Error::invalid_value(
                "population.monsters",
                "empty",
                "a list with a monster of positive `weight`",
            ));
        }
        Ok(Self {
            ground: population.ground.clone(),
            population_rules: population.rules.clone(),
            rules: *rules,
            seed: population.seed,
            elapsed_seconds: 0.0,
            tick_count: 0,
            budget: 0.0,
            pending_spawn: None,
            species_rng: Random::new(population.seed, streams::SPECIES_SELECTION),
            previous_life: None,
            recent_damage: 0.0,
            breather_end_time: 0.0,
        })
    }

    /// The time of the last tick, in seconds since the start of the run.
    pub fn time(&self) -> f32 {
        (self.tick_count as f64 / TICKS_PER_SECOND) as f32
    }

    /// The current danger.
    pub fn danger(&self) -> Danger {
        self.rules.danger(self.time())
    }

    /// The current intensity, from 0 to 1.
    pub fn intensity(&self) -> f32 {
        self.rules.intensity(self.seed, self.time())
    }

    /// Whether income is reduced after heavy damage.
    pub fn is_breather(&self) -> bool {
        self.time() < self.breather_end_time
    }

    /// Advances by `dt` seconds, clamped to 60. `monsters` are the positions of the living monsters to which the limit
    /// and the leash apply.
    pub fn step(
        &mut self,
        dt: f32,
        player: Player,
        view: &View,
        monsters: impl IntoIterator<Item = Vec3>,
    ) -> Vec<Order> {
        if dt > 0.0 {
            self.elapsed_seconds += f64::from(dt.min(MAX_STEP_SECONDS));
        }
        let target_tick_count = ((self.elapsed_seconds + TICK_TOLERANCE_SECONDS) * TICKS_PER_SECOND) as u64;
        let mut orders = Vec::new();
        if self.tick_count == target_tick_count {
            return orders;
        }
        let mut monsters: Vec<Vec3> = monsters.into_iter().collect();
        let mut living_count = monsters.len();
        while self.tick_count < target_tick_count {
            self.tick_count += 1;
            self.track_damage(player.life);
            self.apply_leash(player.position, view, &mut monsters, &mut orders);
            self.spend_budget(player.position, view, &mut living_count, &mut orders);
        }
        orders
    }

    /// The position of a site just outside `view`, for a monster that the game spawns itself. The result varies from
    /// tick to tick, and is `None` if the search finds no site.
    pub fn border(&self, player: Vec3, view: &View) -> Option<Vec3> {
        self.find_spawn_position(player, view, BORDER_QUERY_SLOT)
    }

    fn track_damage(&mut self, life: f32) {
        let damage = self.previous_life.replace(life).map_or(0.0, |previous| (previous - life).max(0.0));
        self.recent_damage = self.recent_damage * (1.0 - TICK_SECONDS / DAMAGE_DECAY_SECONDS) + damage;
        if self.recent_damage >= self.rules.heavy_damage {
            self.recent_damage = 0.0;
            // A saved budget would otherwise be spent during the breather.
            self.budget = 0.0;
            self.breather_end_time = self.time() + self.rules.breather;
        }
    }

    fn apply_leash(&self, player: Vec3, view: &View, monsters: &mut [Vec3], orders: &mut Vec<Order>) {
        // Exceeds the offset of any spawn position, so that a short leash does not move a monster on every tick.
        let hysteresis = 2.0 * SEARCH_RADIUS * self.ground.gap();
        let leash = self.rules.leash.max(self.rules.clearance + hysteresis);
        let distant_monsters = monsters.iter_mut().enumerate().filter(|(_, position)| {
            let position = self.ground.plane().find_nearest_image(**position, player);
            position.distance_squared(player) > leash * leash
                && view.signed_distance(position) > self.rules.margin + hysteresis
        });
        for (slot, (monster, position)) in distant_monsters.take(MAX_ORDERS_PER_TICK).enumerate() {
            let Some(to) = self.find_spawn_position(player, view, FIRST_MOVE_SLOT + slot) else { break };
            *position = to;
            orders.push(Order::Move { monster, to });
        }
    }

    fn spend_budget(&mut self, player: Vec3, view: &View, living_count: &mut usize, orders: &mut Vec<Order>) {
        let danger = self.danger();
        let breather_factor = if self.is_breather() { self.rules.breather_income } else { 1.0 };
        let income = danger.income * self.population_rules.difficulty();
        // Twice the intensity has a mean of 1.
        self.budget += income * 2.0 * self.intensity() * breather_factor * TICK_SECONDS;
        for slot in 0..MAX_ORDERS_PER_TICK {
            self.pending_spawn = self.pending_spawn.or_else(|| self.sample_spawn(danger.elites));
            let Some(PendingSpawn { species, is_elite }) = self.pending_spawn else { return };
            let cost = self.population_rules.monsters[species].cost
                * if is_elite { self.rules.elite_cost } else { 1.0 };
            self.budget = self.budget.min(cost + income * MAX_SAVED_SECONDS);
            if cost > self.budget || *living_count >= danger.limit {
                return;
            }
            let Some(position) = self.find_spawn_position(player, view, slot) else { return };
            orders.push(Order::Spawn(Spawn { time: self.time(), species, position, is_elite, danger }));
            self.budget -= cost;
            self.pending_spawn = None;
            *living_count += 1;
        }
    }

    fn sample_spawn(&mut self, elite_probability: f32) -> Option<PendingSpawn> {
        let species = self.population_rules.sample_species(&mut self.species_rng, |_, _| 1.0)?;
        Some(PendingSpawn { species, is_elite: self.species_rng.sample_bernoulli(elite_probability) })
    }

    /// Each `slot` of each tick has a separate random stream, so one search does not affect the next.
    fn find_spawn_position(&self, player: Vec3, view: &View, slot: usize) -> Option<Vec3> {
        let Self { ground, rules, .. } = self;
        let tick_seed = derive_seed(self.seed, self.tick_count as u32).rotate_left(7);
        let mut rng = Random::new(derive_seed(tick_seed, slot as u32), streams::SPAWN_POSITION);
        let search_radius = SEARCH_RADIUS * ground.gap();
        let site = (0..DIRECTION_ATTEMPTS).find_map(|_| {
            let direction = ground.plane().compute_direction(rng.sample_range(0.0, TAU));
            let distance = view.find_exit_distance(player, direction, rules.margin).max(rules.clearance)
                + 0.5 * search_radius;
            ground.nearest(player + direction * distance, search_radius, |site| {
                let position = ground.plane().find_nearest_image(ground.sites()[site].position, player);
                view.signed_distance(position) >= rules.margin && position.distance(player) >= rules.clearance
            })
        });
        site.map(|site| ground.sites()[site].position)
    }
}
