//! The state between runs: the inventory, the dealer, and starting and finishing a run.

use speleo::{
    populate::{Dice, bonus_factor},
    tiles::{CavernRecipe, CavernStyle},
};

use crate::{
    jewels::{JewelInventory, MAX_GRADE, Stat},
    run::{MAX_TIER, Rewards, Run, RunState},
};

/// The price of a tier-1 shard, in gold. Prices grow with the square of the tier.
const BASE_SHARD_PRICE: u32 = 10;
/// The upper limit of the recipe key `population.modifier`.
const MAX_MODIFIER: f32 = 10.0;

pub struct Camp {
    pub gold: u32,
    pub orbs: u32,
    /// Indexed by tier, from 1. Each run consumes one shard.
    pub shard_counts: [u32; MAX_TIER + 1],
    /// The highest tier whose boss has been killed.
    pub max_cleared_tier: usize,
    pub jewels: JewelInventory,
    dice: Dice,
}

pub fn get_shard_price(tier: usize) -> u32 {
    BASE_SHARD_PRICE * (tier * tier) as u32
}

impl Camp {
    pub fn new(seed: u32) -> Self {
        let mut shard_counts = [0; MAX_TIER + 1];
        shard_counts[1] = 1;
        Self {
            gold: 0,
            orbs: 0,
            shard_counts,
            max_cleared_tier: 0,
            jewels: JewelInventory::new(),
            dice: Dice::new(seed),
        }
    }

    pub fn buy_shard(&mut self, tier: usize) -> Result<(), &'static str> {
        if !(1..=self.max_cleared_tier).contains(&tier) {
            return Err("The dealer sells only tiers that you have beaten.");
        }
        self.gold = self.gold.checked_sub(get_shard_price(tier)).ok_or("Not enough gold.")?;
        self.shard_counts[tier] += 1;
        Ok(())
    }

    /// Spends an orb to raise the grade of the jewel at `bag_index`.
    pub fn upgrade_jewel(&mut self, bag_index: usize) -> Result<(), &'static str> {
        let jewel = self.jewels.bag.get_mut(bag_index).filter(|jewel| jewel.grade < MAX_GRADE);
        let jewel = jewel.ok_or("That jewel cannot be upgraded.")?;
        self.orbs = self.orbs.checked_sub(1).ok_or("You have no orb.")?;
        jewel.grade += 1;
        Ok(())
    }

    /// Consumes a shard and generates a cavern from a new seed. Returns `None` if there is no shard of `tier`.
    pub fn start_run(&mut self, tier: usize) -> speleo::Result<Option<Run>> {
        let Some(shard_count) = self.shard_counts.get_mut(tier).filter(|count| **count > 0) else {
            return Ok(None);
        };
        *shard_count -= 1;
        let mut recipe = CavernRecipe::from_toml(include_str!("rift.toml"))?;
        recipe.seed = self.dice.below(u32::MAX);
        recipe.style = CavernStyle::ALL[self.dice.below(CavernStyle::ALL.len() as u32) as usize];
        recipe.population.tier = tier as u32;
        recipe.population.modifier = bonus_factor([self.jewels.total_bonus(Stat::Density)]).min(MAX_MODIFIER);
        Run::new(recipe, self.jewels.clone()).map(Some)
    }

    /// Adds the rewards that `run` keeps to the inventory, and returns them.
    pub fn finish_run(&mut self, run: &Run) -> Rewards {
        if run.portal.is_some() {
            self.max_cleared_tier = self.max_cleared_tier.max(run.tier());
        }
        let mut rewards =
            if run.state == RunState::Exited { run.rewards.clone() } else { Rewards::default() };
        rewards.gold = (rewards.gold as f32 * run.payout_factor()) as u32;
        self.gold += rewards.gold;
        self.orbs += rewards.orbs;
        for &tier in &rewards.shard_tiers {
            self.shard_counts[tier] += 1;
        }
        self.jewels.bag.extend(&rewards.jewels);
        // A free shard prevents a soft lock.
        if self.shard_counts.iter().all(|&count| count == 0) {
            self.shard_counts[1] = 1;
        }
        rewards
    }
}
