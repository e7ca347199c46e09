//! One run: the packs, the boss and its portal, and then endless play. Lengths are in tiles.

use std::fmt;

use speleo::{
    Result,
    glam::Vec2,
    populate::{Dice, Director, Order, Player, View, bonus_factor},
    tiles::{CavernRecipe, Grid, TileMap, TileRecipe},
};

use crate::{
    hero::{Hero, SKILLS},
    jewels::{Jewel, JewelInventory, Stat},
    movement::{BODY_RADIUS, find_descent_direction, move_and_slide, tile_centre},
};

pub const MAX_TIER: usize = 8;
/// The longest `dt` that [`Run::step`] supports.
pub const MAX_STEP_SECONDS: f32 = 0.05;
/// Seconds of endless play between bosses.
pub const BOSS_PERIOD: f32 = 120.0;
pub const PORTAL_RADIUS: f32 = 1.2;
/// The portal activates once the hero has been this far from it.
const PORTAL_ACTIVATION_DISTANCE: f32 = 4.0;
const PAYOUT_PER_DANGER_LEVEL: f32 = 0.25;
const LIFE_REGENERATION_PER_SECOND: f32 = 1.5;
/// The walking distance within which a monster wakes and can be targeted.
const AGGRO_DISTANCE: u32 = 11;
/// Steering weight of the push between overlapping monsters. The pursuit has weight 1.
const SEPARATION_WEIGHT: f32 = 0.8;

const PICKUP_RADIUS: f32 = 0.9;
const GEM_ATTRACTION_RADIUS: f32 = 3.0;
/// In tiles per second.
const GEM_SPEED: f32 = 18.0;
const ELITE_DROP_BONUS: f32 = 3.0;
const BOSS_GOLD_PER_TIER: u32 = 10;

// A monster's stats derive from its power, which is its cost times `ELITE_POWER_FACTOR` if it is elite.
const BOSS_COST: f32 = 30.0;
const ELITE_POWER_FACTOR: f32 = 3.0;
const LIFE_PER_POWER: f32 = 9.0;
const LIFE_GAIN_PER_TIER: f32 = 0.25;
const DAMAGE_PER_SQRT_POWER: f32 = 4.0;
const BASE_RADIUS: f32 = 0.22;
const RADIUS_PER_SQRT_POWER: f32 = 0.11;
/// In tiles per second. The bonus is divided by the cost.
const BASE_SPEED: f32 = 2.2;
const SPEED_BONUS: f32 = 1.6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RunState {
    Playing,
    Exited,
    Died,
}

/// The loot of a run, which is kept only if the hero exits through the portal.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rewards {
    pub gold: u32,
    pub orbs: u32,
    pub shard_tiers: Vec<usize>,
    pub jewels: Vec<Jewel>,
}

impl fmt::Display for Rewards {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { gold, orbs, shard_tiers, jewels } = self;
        write!(f, "gold {gold}, shards {}, jewels {}, orbs {orbs}", shard_tiers.len(), jewels.len())
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Monster {
    /// An index into the recipe's monsters, or `None` for a boss.
    pub species: Option<usize>,
    pub position: Vec2,
    pub radius: f32,
    pub life: f32,
    pub max_life: f32,
    /// Contact damage per second.
    pub damage: f32,
    pub speed: f32,
    pub is_elite: bool,
    pub is_awake: bool,
}

impl Monster {
    pub fn is_boss(&self) -> bool {
        self.species.is_none()
    }

    fn surface_distance(&self, point: Vec2) -> f32 {
        self.position.distance(point) - self.radius
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Item {
    /// Gives this much experience.
    Gem(u32),
    /// Kills every monster on screen, except bosses.
    Blast,
    /// Attracts every gem to the hero.
    Magnet,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pickup {
    pub item: Item,
    pub position: Vec2,
    pub is_attracted: bool,
}

impl Pickup {
    pub fn is_gem(&self) -> bool {
        matches!(self.item, Item::Gem(_))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Portal {
    pub position: Vec2,
    pub is_active: bool,
}

/// An event of the last step, for visual effects.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Event {
    Bolt { target: Vec2 },
    Wave { range: f32 },
    Collected(Item),
    BossSpawned,
}

pub struct Run {
    pub recipe: CavernRecipe,
    pub map: TileMap,
    pub hero: Hero,
    pub monsters: Vec<Monster>,
    pub pickups: Vec<Pickup>,
    /// Appears when the first boss dies, which starts endless play.
    pub portal: Option<Portal>,
    pub director: Director,
    pub rewards: Rewards,
    pub state: RunState,
    pub events: Vec<Event>,
    jewels: JewelInventory,
    dice: Dice,
    /// The walking distance from each tile to the hero's.
    hero_distances: Grid<u32>,
    extra_boss_count: u32,
}

impl Run {
    pub fn new(recipe: CavernRecipe, jewels: JewelInventory) -> Result<Self> {
        let map = recipe.generate()?;
        let (entrance, arena) =
            map.entrance.zip(map.arena).expect("every cavern has an entrance and an arena");
        let mut run = Self {
            hero: Hero::new(tile_centre(entrance)),
            monsters: Vec::new(),
            pickups: Vec::new(),
            portal: None,
            director: Director::new(&map.population, &recipe.director)?,
            rewards: Rewards::default(),
            state: RunState::Playing,
            events: Vec::new(),
            jewels,
            dice: Dice::new(recipe.seed),
            hero_distances: map.steps_from(entrance),
            extra_boss_count: 0,
            recipe,
            map,
        };
        let members = run.map.population.packs.iter().flat_map(|pack| &pack.members);
        run.monsters = members
            .map(|member| run.create_monster(Some(member.species), member.position.truncate(), false))
            .collect();
        run.monsters.push(run.create_monster(None, tile_centre(arena.centre), false));
        Ok(run)
    }

    pub fn tier(&self) -> usize {
        self.recipe.population.tier as usize
    }

    /// The factor on the gold when the hero exits.
    pub fn payout_factor(&self) -> f32 {
        1.0 + PAYOUT_PER_DANGER_LEVEL * self.director.danger().level
    }

    /// The library supplies only the species and the danger; the stats are the game's.
    fn create_monster(&self, species: Option<usize>, position: Vec2, is_elite: bool) -> Monster {
        let cost = species.map_or(BOSS_COST, |species| self.recipe.population.monsters[species].cost);
        let power = cost * if is_elite { ELITE_POWER_FACTOR } else { 1.0 };
        let danger = self.director.danger();
        let life =
            LIFE_PER_POWER * power * danger.life * (1.0 + LIFE_GAIN_PER_TIER * (self.tier() as f32 - 1.0));
        Monster {
            species,
            position,
            radius: BASE_RADIUS + RADIUS_PER_SQRT_POWER * power.sqrt(),
            life,
            max_life: life,
            damage: DAMAGE_PER_SQRT_POWER * power.sqrt() * danger.damage,
            speed: BASE_SPEED + SPEED_BONUS / cost,
            is_elite,
            is_awake: self.portal.is_some(),
        }
    }

    /// Advances by `dt` seconds, at most [`MAX_STEP_SECONDS`]. The camera is centred on the hero.
    pub fn step(&mut self, dt: f32, move_direction: Vec2, view_half_size: Vec2) -> Result<()> {
        self.events.clear();
        if self.state != RunState::Playing || self.hero.can_take_card() {
            return Ok(());
        }
        self.hero.position = move_and_slide(
            &self.map,
            self.hero.position,
            move_direction.clamp_length_max(1.0) * Hero::SPEED * dt,
        );
        self.hero.life = (self.hero.life + LIFE_REGENERATION_PER_SECOND * dt).min(self.hero.max_life());
        if self.hero_distances[self.hero.position.as_ivec2()] != 0 {
            self.hero_distances = self.map.steps_from(self.hero.position.as_ivec2());
        }
        let view = View::rectangle(self.hero.position, view_half_size);
        if let Some(portal) = &mut self.portal {
            let distance = portal.position.distance(self.hero.position);
            portal.is_active |= distance > PORTAL_ACTIVATION_DISTANCE;
            if portal.is_active && distance < PORTAL_RADIUS {
                self.state = RunState::Exited;
                return Ok(());
            }
            self.update_director(dt, &view);
        }
        self.update_monsters(dt);
        self.cast_skills(dt);
        self.collect_pickups(dt, &view);
        for dead in self.monsters.extract_if(.., |monster| monster.life <= 0.0).collect::<Vec<_>>() {
            self.drop_loot(dead)?;
        }
        if self.hero.life <= 0.0 {
            self.state = RunState::Died;
        }
        Ok(())
    }

    fn update_director(&mut self, dt: f32, view: &View) {
        let player =
            Player { position: self.hero.position.extend(0.0), life: self.hero.life / self.hero.max_life() };
        let positions = self.monsters.iter().map(|monster| monster.position.extend(0.0));
        for order in self.director.step(dt, player, view, positions) {
            match order {
                Order::Spawn(spawn) => {
                    let monster =
                        self.create_monster(Some(spawn.species), spawn.position.truncate(), spawn.is_elite);
                    self.monsters.push(monster);
                }
                Order::Move { monster, to } => {
                    self.monsters[monster].position = to.truncate();
                    self.monsters[monster].is_awake = true;
                }
            }
        }
        if self.director.time() >= BOSS_PERIOD * (self.extra_boss_count + 1) as f32
            && let Some(position) = self.director.border(player.position, view)
        {
            self.monsters.push(self.create_monster(None, position.truncate(), false));
            self.events.push(Event::BossSpawned);
            self.extra_boss_count += 1;
        }
    }

    fn update_monsters(&mut self, dt: f32) {
        let previous_monsters = self.monsters.clone();
        for monster in &mut self.monsters {
            monster.is_awake |= self.hero_distances[monster.position.as_ivec2()] <= AGGRO_DISTANCE;
            if !monster.is_awake {
                continue;
            }
            let to_hero = self.hero.position - monster.position;
            let mut pursuit = find_descent_direction(&self.hero_distances, monster.position)
                .unwrap_or(to_hero.normalize_or_zero());
            if to_hero.length() < monster.radius + BODY_RADIUS {
                pursuit = Vec2::ZERO;
                self.hero.life -= monster.damage * dt;
            }
            let separation: Vec2 = previous_monsters
                .iter()
                .filter(|other| other.position.distance(monster.position) < monster.radius + other.radius)
                .map(|other| (monster.position - other.position).normalize_or_zero())
                .sum();
            let steering = (pursuit + SEPARATION_WEIGHT * separation).clamp_length_max(1.0);
            monster.position = move_and_slide(&self.map, monster.position, steering * monster.speed * dt);
        }
    }

    fn cast_skills(&mut self, dt: f32) {
        let hero = &mut self.hero;
        for (index, skill) in SKILLS.iter().enumerate() {
            hero.skill_timers[index] -= dt;
            if hero.skill_timers[index] > 0.0 {
                continue;
            }
            // The walking distance stands in for a line-of-sight test.
            let mut targets: Vec<&mut Monster> = self
                .monsters
                .iter_mut()
                .filter(|monster| monster.surface_distance(hero.position) < skill.range)
                .filter(|monster| self.hero_distances[monster.position.as_ivec2()] <= AGGRO_DISTANCE)
                .collect();
            targets.sort_by(|a, b| {
                a.surface_distance(hero.position).total_cmp(&b.surface_distance(hero.position))
            });
            hero.skill_timers[index] =
                if targets.is_empty() { 0.0 } else { hero.skill_timers[index] + hero.compute_period(skill) };
            for target in targets.into_iter().take(skill.max_targets) {
                target.life -= hero.compute_damage(skill);
                self.events.push(match skill.max_targets {
                    usize::MAX => Event::Wave { range: skill.range },
                    _ => Event::Bolt { target: target.position },
                });
            }
        }
    }

    fn collect_pickups(&mut self, dt: f32, view: &View) {
        let hero_position = self.hero.position;
        for pickup in &mut self.pickups {
            pickup.is_attracted |=
                pickup.is_gem() && pickup.position.distance(hero_position) < GEM_ATTRACTION_RADIUS;
            if pickup.is_attracted {
                pickup.position = pickup.position.move_towards(hero_position, GEM_SPEED * dt);
            }
        }
        let collected: Vec<Pickup> = self
            .pickups
            .extract_if(.., |pickup| pickup.position.distance(hero_position) < PICKUP_RADIUS)
            .collect();
        for Pickup { item, .. } in collected {
            self.events.push(Event::Collected(item));
            match item {
                Item::Gem(experience) => self.hero.experience += experience,
                Item::Magnet => {
                    for pickup in &mut self.pickups {
                        pickup.is_attracted = pickup.is_gem();
                    }
                }
                Item::Blast => {
                    for monster in &mut self.monsters {
                        if !monster.is_boss() && view.shows(monster.position.extend(0.0)) {
                            monster.life = 0.0;
                        }
                    }
                }
            }
        }
    }

    /// Rolls the drop table `source`, with the jewels' bonuses to `stats` and the elite bonus of `monster`.
    fn roll_drop(&mut self, monster: &Monster, source: &str, stats: &[Stat]) -> Result<&str> {
        let elite_bonus = if monster.is_elite { ELITE_DROP_BONUS } else { 0.0 };
        let bonuses = stats.iter().map(|&stat| self.jewels.total_bonus(stat)).chain([elite_bonus]);
        Ok(self.recipe.loot.table(source)?.roll(bonus_factor(bonuses), &mut self.dice))
    }

    fn drop_loot(&mut self, monster: Monster) -> Result<()> {
        let tier = self.tier();
        let position = monster.position;
        let gem = Item::Gem(parse_grade(self.roll_drop(&monster, "gem", &[Stat::Rarity])?).pow(2));
        let power_up = match self.roll_drop(&monster, "power-up", &[Stat::Quantity])? {
            "blast" => Some(Item::Blast),
            "magnet" => Some(Item::Magnet),
            _ => None,
        };
        for item in [gem].into_iter().chain(power_up) {
            self.pickups.push(Pickup { item, position, is_attracted: false });
        }
        if self.roll_drop(&monster, "gold", &[Stat::Quantity, Stat::Gold])? == "gold" {
            self.rewards.gold += tier as u32;
        }
        if self.roll_drop(&monster, "orb", &[Stat::Quantity, Stat::Crafting])? == "orb" {
            self.rewards.orbs += 1;
        }
        if self.roll_drop(&monster, "shard", &[Stat::Quantity, Stat::Shards])? == "shard" {
            self.rewards.shard_tiers.push(tier);
        }
        if monster.is_boss() {
            let grade = parse_grade(self.roll_drop(&monster, "jewel", &[Stat::Rarity])?);
            let stat = Stat::ALL[self.dice.below(Stat::ALL.len() as u32) as usize];
            self.rewards.jewels.push(Jewel { stat, grade });
            self.rewards.gold += BOSS_GOLD_PER_TIER * tier as u32;
            if self.portal.is_none() {
                self.rewards.shard_tiers.push(MAX_TIER.min(tier + 1));
                self.portal = Some(Portal { position, is_active: false });
            }
        }
        Ok(())
    }
}

/// Converts a rarity name of the `gem` or `jewel` table to a grade.
fn parse_grade(rarity: &str) -> u32 {
    match rarity {
        "small" => 1,
        "large" => 3,
        _ => 2,
    }
}
