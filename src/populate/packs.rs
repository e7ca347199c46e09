//! Packs, their budgets, and weighted sampling of species.

use glam::Vec3;
use serde::Serialize;

use super::HEAT_RANGE;
use crate::{
    Error, Result,
    math::random::Random,
    recipe::{PopulationRules, Species, ZoneRule},
};

/// A group of monsters around one spot.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Pack {
    /// The spot, which is also the position of the first member.
    pub position: Vec3,
    /// The name of the zone that contains the spot.
    pub zone: String,
    /// The walking distance from the entrance.
    pub distance: f32,
    /// The heat at the spot.
    pub heat: f32,
    /// The index of the territory that contains the spot.
    pub territory: usize,
    /// The maximum total cost of the members.
    pub budget: f32,
    /// The total cost of the members, at most `budget`.
    pub spent: f32,
    /// Never empty.
    pub members: Vec<Member>,
}

/// One monster of a pack.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Member {
    /// An index into the rules' `monsters`.
    pub species: usize,
    /// The name of the species.
    pub name: String,
    /// The cost of the species.
    pub cost: f32,
    /// The position of one of the ground's sites.
    pub position: Vec3,
}

impl PopulationRules {
    /// The factor on every budget.
    pub(super) fn difficulty(&self) -> f32 {
        self.tier as f32 * self.modifier
    }

    pub(super) fn compute_budget(&self, zone: &ZoneRule, heat: f32) -> f32 {
        self.budget * self.difficulty() * zone.factor * heat
    }

    /// Roulette-wheel selection by each species' weight times `weight_scale`. Returns `None` if all products are 0.
    pub(super) fn sample_species(
        &self,
        rng: &mut Random,
        weight_scale: impl Fn(usize, &Species) -> f32,
    ) -> Option<usize> {
        let candidates = self
            .monsters
            .iter()
            .enumerate()
            .map(|(index, species)| (index, species.weight * weight_scale(index, species)))
            .filter(|&(_, weight)| weight > 0.0);
        let (last_index, _) = candidates.clone().next_back()?;
        let mut remaining = rng.sample_range(0.0, candidates.clone().map(|(_, weight)| weight).sum());
        for (index, weight) in candidates {
            remaining -= weight;
            if remaining < 0.0 {
                return Some(index);
            }
        }
        Some(last_index)
    }

    /// Fails if a pack could be unable to afford any monster. The check assumes the minimum heat, so it does not
    /// depend on the seed.
    pub fn check_affordable(&self) -> Result<()> {
        let cheapest = self
            .monsters
            .iter()
            .filter(|species| species.weight > 0.0)
            .min_by(|a, b| a.cost.total_cmp(&b.cost));
        for zone in self.zones.iter().filter(|zone| zone.has_packs()) {
            let min_budget = self.compute_budget(zone, *HEAT_RANGE.start());
            let actual = match cheapest {
                Some(species) if species.cost <= min_budget => continue,
                Some(species) => format!("a list whose cheapest, {:?}, costs {}", species.name, species.cost),
                None => "a list in which no monster has a positive `weight`".into(),
            };
            let allowed = format!(
                "a list with an affordable monster; at the minimum heat, zone {:?} has a budget of {min_budget:.2}",
                zone.name
            );
            return Err(Error::invalid_value("population.monsters", actual, allowed));
        }
        Ok(())
    }
}
