//! Zones: intervals of walking distance, each with a pack quota.

use super::Ground;
use crate::recipe::{PopulationRules, ZoneRule};

/// An interval of walking distance from the entrance.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Zone {
    /// The name of the zone's rule.
    pub name: String,
    /// The start of the interval, inclusive.
    pub from: f32,
    /// The end of the interval, exclusive except in the last zone.
    pub to: f32,
    /// The requested pack count. If the rule has no fixed quota, packs that do not fit move to other such zones.
    pub quota: u32,
}

impl ZoneRule {
    /// Whether the zone receives part of the packs that remain after the fixed quotas.
    pub(super) fn shares_remainder(&self) -> bool {
        self.packs == 0 && self.density > 0.0
    }

    pub(super) fn has_packs(&self) -> bool {
        self.packs > 0 || self.density > 0.0
    }

    fn remainder_weight(&self) -> f64 {
        if self.shares_remainder() { f64::from(self.share * self.density) } else { 0.0 }
    }
}

impl PopulationRules {
    /// Distributes `pack_count` over the zones.
    pub(crate) fn compute_quotas(&self, pack_count: u32) -> Vec<u32> {
        let remainder = pack_count.saturating_sub(self.zones.iter().map(|zone| zone.packs).sum());
        let total_weight: f64 = self.zones.iter().map(ZoneRule::remainder_weight).sum();
        let mut cumulative_weight = 0.0;
        let mut assigned_count = 0;
        let mut quotas = Vec::with_capacity(self.zones.len());
        for zone in &self.zones {
            cumulative_weight += zone.remainder_weight();
            // Rounding the cumulative count makes the parts sum to `remainder` exactly.
            let cumulative_count = if total_weight > 0.0 {
                (f64::from(remainder) * cumulative_weight / total_weight).round() as u32
            } else {
                0
            };
            quotas.push(zone.packs + cumulative_count - assigned_count);
            assigned_count = cumulative_count;
        }
        quotas
    }
}

/// Puts the zone boundaries at quantiles of the walking distances of the sites that can be spots, so that each zone
/// gets its `share` of those sites in any layout.
pub(super) fn build_zones(ground: &Ground, rules: &PopulationRules, pack_count: u32) -> Vec<Zone> {
    let sites = ground.sites();
    let max_distance = sites.iter().map(|site| site.distance).fold(0.0, f32::max);
    let mut distances: Vec<f32> = sites
        .iter()
        .filter(|site| site.is_roomy && ground.get_fixed_zone(site).is_none())
        .map(|site| site.distance)
        .collect();
    distances.sort_unstable_by(f32::total_cmp);
    let total_weight: f64 = rules.zones.iter().map(|zone| f64::from(zone.share)).sum();
    let mut cumulative_weight = 0.0;
    let mut from = 0.0;
    let mut zones = Vec::with_capacity(rules.zones.len());
    for (rule, quota) in rules.zones.iter().zip(rules.compute_quotas(pack_count)) {
        cumulative_weight += f64::from(rule.share);
        let quantile_index = (distances.len() as f64 * cumulative_weight / total_weight).round() as usize;
        let to = distances.get(quantile_index).copied().unwrap_or(max_distance);
        zones.push(Zone { name: rule.name.clone(), from, to, quota });
        from = to;
    }
    zones
}
