//! Sampling of drop tables, and their exact probabilities.

use crate::{
    Error, Result,
    math::{random::Random, streams},
    recipe::{DropTable, Loot},
};

/// The upper bound on a rarity's chance after bonuses.
pub const MAX_CHANCE: f32 = 0.95;

/// Combines `bonuses` multiplicatively into one factor. A bonus of 0.25 is a factor of 1.25.
pub fn bonus_factor(bonuses: impl IntoIterator<Item = f32>) -> f32 {
    bonuses.into_iter().map(|bonus| (1.0 + bonus).max(0.0)).product()
}

/// A random number generator whose sequence is the same on every platform.
#[derive(Clone, Debug)]
pub struct Dice {
    rng: Random,
}

impl Dice {
    /// A generator initialised from `seed`.
    pub fn new(seed: u32) -> Self {
        Self { rng: Random::new(seed, streams::DROP_ROLLS) }
    }

    /// A uniform integer in `0..count`.
    pub fn below(&mut self, count: u32) -> u32 {
        self.rng.sample_index(count as usize) as u32
    }
}

impl Loot {
    /// The table for `source`, ignoring ASCII case. Fails unless exactly one table matches and its chances are in range.
    pub fn table(&self, source: &str) -> Result<&DropTable> {
        let mut matches = self.tables.iter().filter(|table| table.source.eq_ignore_ascii_case(source));
        let (Some(table), None) = (matches.next(), matches.next()) else {
            let sources: Vec<&str> = self.tables.iter().map(|table| table.source.as_str()).collect();
            let allowed = format!("the source of exactly one of `loot.tables`, which has {sources:?}");
            return Err(Error::invalid_value("source", format!("{source:?}"), allowed));
        };
        if table.rarities.iter().any(|rarity| !(0.0..=1.0).contains(&rarity.chance)) {
            self.validate()?;
        }
        Ok(table)
    }
}

impl DropTable {
    /// Samples one drop and returns its name. `factor`, from [`bonus_factor`], scales every chance.
    pub fn roll(&self, factor: f32, dice: &mut Dice) -> &str {
        self.scale_chances(factor)
            .find(|&(_, probability)| dice.rng.sample_bernoulli(probability))
            .map_or(&self.commonest, |(name, _)| name)
    }

    /// The probability that [`Self::roll`] returns each name, with `commonest` last. The probabilities sum to 1.
    pub fn odds(&self, factor: f32) -> Vec<(&str, f64)> {
        let mut odds = Vec::with_capacity(self.rarities.len() + 1);
        let mut remaining = 1.0;
        for (name, conditional_probability) in
            self.scale_chances(factor).chain([(self.commonest.as_str(), 1.0)])
        {
            let probability = remaining * f64::from(conditional_probability);
            remaining -= probability;
            odds.push((name, probability));
        }
        odds
    }

    fn scale_chances(&self, factor: f32) -> impl Iterator<Item = (&str, f32)> {
        self.rarities.iter().map(move |rarity| {
            let scaled = rarity.chance * factor;
            // The comparison also maps NaN to 0.
            (rarity.name.as_str(), if scaled > 0.0 { MAX_CHANCE.min(scaled) } else { 0.0 })
        })
    }
}
