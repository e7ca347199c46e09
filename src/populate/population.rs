//! A level's population and its per-site queries.

use std::sync::Arc;

use super::{Ground, Pack, Site, Zone, climate::Climate};
use crate::recipe::PopulationRules;

/// The requested number and spacing of a level's packs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Demand {
    /// The total pack count, including the zones' fixed quotas. Zones without a quota divide the remainder.
    pub packs: u32,
    /// The minimum distance between two pack spots, and between a spot and the entrance.
    pub spacing: f32,
    /// Whether it is an error if the remainder does not fit.
    pub is_strict: bool,
}

/// The packs of one level, and the fields that placed them. The default has no ground and no packs.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Population {
    /// Sorted by walking distance from the entrance.
    pub packs: Vec<Pack>,
    /// One entry per zone rule.
    pub zones: Vec<Zone>,
    pub(super) ground: Arc<Ground>,
    pub(super) rules: PopulationRules,
    pub(super) climate: Climate,
    pub(super) seed: u32,
}

impl Population {
    /// The sites on which monsters can stand.
    pub fn ground(&self) -> &Ground {
        &self.ground
    }

    /// The rules that generated this population.
    pub fn rules(&self) -> &PopulationRules {
        &self.rules
    }

    /// The factor on pack probability and budget at `site`: about 1, and within [`HEAT_RANGE`](super::HEAT_RANGE).
    pub fn heat(&self, site: &Site) -> f32 {
        self.climate.sample_heat(site, &self.rules)
    }

    /// The index of the territory that contains `site`, less than [`TERRITORY_COUNT`](super::TERRITORY_COUNT).
    pub fn territory(&self, site: &Site) -> usize {
        self.climate.find_territory(site)
    }

    /// The species that `territory` favours, as an index into the rules' `monsters`.
    pub fn favourite(&self, territory: usize) -> Option<usize> {
        self.climate.favoured_species.get(territory).copied()
    }

    /// The index in [`Self::zones`] of the zone that contains `site`.
    pub fn zone(&self, site: &Site) -> usize {
        self.ground.get_fixed_zone(site).unwrap_or_else(|| {
            let last_band = self.rules.zones.iter().rposition(|rule| rule.share > 0.0).unwrap_or_default();
            self.zones.partition_point(|zone| zone.to <= site.distance).min(last_band)
        })
    }
}
