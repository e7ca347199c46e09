//! The hero, its skills, and the upgrade cards.

use speleo::glam::Vec2;

const BASE_LIFE: f32 = 100.0;
const LIFE_PER_VIGOUR: f32 = 25.0;
/// This many Might cards double the damage.
const MIGHT_PER_DOUBLING: f32 = 3.0;
const CAST_SPEED_PER_CELERITY: f32 = 0.15;
const PERIOD_FACTOR_PER_RHYTHM: f32 = 0.9;
/// A skill's period is its cooldown plus this many use times.
const USE_TIME_WEIGHT: f32 = 1.5;
const MIN_PERIOD_SECONDS: f32 = 0.5;
/// The experience that the first card costs, and the increase for each later one.
const BASE_CARD_COST: u32 = 10;
const CARD_COST_INCREMENT: u32 = 5;

pub struct Skill {
    /// In seconds.
    pub cooldown: f32,
    /// In seconds.
    pub use_time: f32,
    /// In tiles.
    pub range: f32,
    pub damage: f32,
    /// The skill hits this many of the nearest monsters.
    pub max_targets: usize,
}

/// Single-target bolts, and an area-of-effect wave.
pub const SKILLS: [Skill; 2] = [
    Skill { cooldown: 0.3, use_time: 0.3, range: 8.0, damage: 12.0, max_targets: 2 },
    Skill { cooldown: 1.4, use_time: 0.6, range: 3.8, damage: 14.0, max_targets: usize::MAX },
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Card {
    /// Increases damage.
    Might,
    /// Increases cast speed.
    Celerity,
    /// Shortens every skill's period.
    Rhythm,
    /// Increases maximum life, and heals fully.
    Vigour,
}

impl Card {
    pub const ALL: [Self; 4] = [Self::Might, Self::Celerity, Self::Rhythm, Self::Vigour];
}

pub struct Hero {
    pub position: Vec2,
    pub life: f32,
    /// Progress towards the next card.
    pub experience: u32,
    /// Indexed by [`Card`].
    pub card_counts: [u32; Card::ALL.len()],
    /// Seconds until each skill is ready.
    pub skill_timers: [f32; SKILLS.len()],
}

impl Hero {
    /// In tiles per second.
    pub const SPEED: f32 = 6.0;

    pub fn new(position: Vec2) -> Self {
        Self { position, life: BASE_LIFE, experience: 0, card_counts: [0; _], skill_timers: [0.0; _] }
    }

    fn card_count(&self, card: Card) -> u32 {
        self.card_counts[card as usize]
    }

    pub fn max_life(&self) -> f32 {
        BASE_LIFE + LIFE_PER_VIGOUR * self.card_count(Card::Vigour) as f32
    }

    pub fn compute_damage(&self, skill: &Skill) -> f32 {
        skill.damage * (1.0 + self.card_count(Card::Might) as f32 / MIGHT_PER_DOUBLING)
    }

    /// The seconds between two casts of `skill`.
    pub fn compute_period(&self, skill: &Skill) -> f32 {
        let cast_speed = 1.0 + CAST_SPEED_PER_CELERITY * self.card_count(Card::Celerity) as f32;
        let rhythm_factor: f32 =
            (0..self.card_count(Card::Rhythm)).map(|_| PERIOD_FACTOR_PER_RHYTHM).product();
        ((skill.cooldown + USE_TIME_WEIGHT * skill.use_time) / cast_speed * rhythm_factor)
            .max(MIN_PERIOD_SECONDS)
    }

    pub fn next_card_cost(&self) -> u32 {
        BASE_CARD_COST + CARD_COST_INCREMENT * self.card_counts.iter().sum::<u32>()
    }

    pub fn can_take_card(&self) -> bool {
        self.experience >= self.next_card_cost()
    }

    pub fn take_card(&mut self, card: Card) {
        if self.can_take_card() {
            self.experience -= self.next_card_cost();
            self.card_counts[card as usize] += 1;
            if card == Card::Vigour {
                self.life = self.max_life();
            }
        }
    }
}
