//! Pack spots: Poisson-disk candidates, reduced to each zone's quota by heat-weighted sampling.

use std::cell::Cell;

use super::{Demand, Ground, Population};
use crate::{
    Error, Result,
    math::{random::Random, streams},
};

/// Tried in turn until every zone has enough candidates. Each starts from the order that the previous one left.
const STRATEGIES: [SamplingStrategy; 7] = [
    SamplingStrategy::Shuffled,
    SamplingStrategy::Shuffled,
    SamplingStrategy::Shuffled,
    SamplingStrategy::Outward,
    SamplingStrategy::Inward,
    SamplingStrategy::QuotasFirst,
    SamplingStrategy::ReservedFirst,
];

/// The order in which dart throwing tries the sites.
#[derive(Clone, Copy, PartialEq)]
enum SamplingStrategy {
    Shuffled,
    /// By increasing walking distance, which fits about 1.5 times as many samples.
    Outward,
    Inward,
    /// Outward, starting with the zones that have a fixed quota.
    QuotasFirst,
    /// Starting with the ground's reserved sites.
    ReservedFirst,
}

/// Poisson-disk sampling by dart throwing: yields the sites of `order` that are at least `spacing` from the entrance
/// and from every site already yielded, and that then satisfy `is_usable`.
pub(crate) fn sample_poisson_disk(
    ground: &Ground,
    order: impl Iterator<Item = usize>,
    spacing: f32,
    is_usable: impl Fn(usize) -> bool,
) -> impl Iterator<Item = usize> {
    let mut is_covered = vec![false; ground.sites().len()];
    let cover = move |is_covered: &mut [bool], site: usize| {
        ground.for_each_in_radius(ground.sites()[site].position, spacing, |neighbour, _| {
            is_covered[neighbour] = true
        });
    };
    if let Some(entrance) = ground.entrance() {
        cover(&mut is_covered, entrance);
    }
    order.filter(move |&site| {
        let is_accepted = !is_covered[site] && is_usable(site);
        if is_accepted {
            cover(&mut is_covered, site);
        }
        is_accepted
    })
}

/// Counts of packs that did not fit, compared lexicographically: the most serious is first.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
struct Shortfall {
    /// Missing from zones with a fixed quota.
    unmet_quota: usize,
    /// Missing from the other zones, after overflow between them.
    unplaced: usize,
    /// Overflowed their zone, whether or not another zone took them.
    displaced: usize,
}

/// The candidates of each zone, and the number of them that become spots.
struct SpotAllocation {
    candidates: Vec<Vec<usize>>,
    counts: Vec<usize>,
    shortfall: Shortfall,
}

impl SpotAllocation {
    fn new(population: &Population, sites: impl Iterator<Item = usize>) -> Self {
        let zones = &population.zones;
        let rules = &population.rules.zones;
        let mut candidates = vec![Vec::new(); zones.len()];
        for site in sites {
            candidates[population.zone(&population.ground.sites()[site])].push(site);
        }
        let mut counts = Vec::with_capacity(zones.len());
        let mut shortfall = Shortfall::default();
        for ((zone, rule), zone_candidates) in zones.iter().zip(rules).zip(&candidates) {
            let missing_count = (zone.quota as usize).saturating_sub(zone_candidates.len());
            counts.push(zone.quota as usize - missing_count);
            if rule.shares_remainder() {
                shortfall.displaced += missing_count;
            } else {
                shortfall.unmet_quota += missing_count;
            }
        }
        shortfall.unplaced = shortfall.displaced;
        for zone in (0..zones.len()).rev().filter(|&zone| rules[zone].shares_remainder()) {
            let extra_count = shortfall.unplaced.min(candidates[zone].len() - counts[zone]);
            counts[zone] += extra_count;
            shortfall.unplaced -= extra_count;
        }
        Self { candidates, counts, shortfall }
    }

    fn check_demand(&self, population: &Population, demand: Demand) -> Result<()> {
        let spacing = demand.spacing;
        for (index, (rule, &count)) in population.rules.zones.iter().zip(&self.counts).enumerate() {
            if count < rule.packs as usize {
                return Err(Error::NoRoom(format!(
                    "zone {:?} has a quota of {} packs, and on seed {} only {count} fit there {spacing} apart; lower \
                     `population.zones[{index}].packs` or `packs.spacing`, or raise the zone's `share`",
                    rule.name, rule.packs, population.seed
                )));
            }
        }
        if demand.is_strict && self.shortfall.unplaced > 0 {
            return Err(Error::NoRoom(format!(
                "on seed {} only {} of {} packs fit {spacing} apart in the zones that take them; lower \
                 `packs.count` or `packs.spacing`",
                population.seed,
                self.counts.iter().sum::<usize>(),
                demand.packs
            )));
        }
        Ok(())
    }
}

/// Returns the site index of every pack, sorted by walking distance.
pub(super) fn select_spots(
    population: &Population,
    demand: Demand,
    is_usable: &dyn Fn(usize) -> bool,
) -> Result<Vec<usize>> {
    if population.zones.iter().all(|zone| zone.quota == 0) {
        return Ok(Vec::new());
    }
    let mut rng = Random::new(population.seed, streams::SPOTS);
    let allocation = find_best_allocation(population, demand.spacing, is_usable, &mut rng);
    allocation.check_demand(population, demand)?;
    let sites = population.ground.sites();
    let mut spots = Vec::new();
    for (candidates, count) in allocation.candidates.into_iter().zip(allocation.counts) {
        // Weighted sampling without replacement: keeps the smallest of exponential keys whose rate is heat².
        let mut keyed_sites: Vec<(f32, usize)> = candidates
            .into_iter()
            .map(|site| {
                let heat = population.heat(&sites[site]);
                (-libm::logf(1.0 - rng.sample_range(0.0, 1.0)) / (heat * heat), site)
            })
            .collect();
        keyed_sites.sort_by(|(a, _), (b, _)| a.total_cmp(b));
        spots.extend(keyed_sites[..count].iter().map(|&(_, site)| site));
    }
    spots.sort_by(|&a, &b| sites[a].distance.total_cmp(&sites[b].distance));
    Ok(spots)
}

/// Returns the first allocation with the smallest shortfall among [`STRATEGIES`].
fn find_best_allocation(
    population: &Population,
    spacing: f32,
    is_usable: &dyn Fn(usize) -> bool,
    rng: &mut Random,
) -> SpotAllocation {
    let ground = population.ground();
    let sites = ground.sites();
    let rules = &population.rules.zones;
    let get_zone = |site: usize| population.zone(&sites[site]);
    let mut order: Vec<usize> =
        (0..sites.len()).filter(|&site| sites[site].is_roomy && rules[get_zone(site)].has_packs()).collect();
    let mut best = SpotAllocation::new(population, std::iter::empty());
    for strategy in STRATEGIES {
        let mut priority_sites: &[usize] = &[];
        match strategy {
            SamplingStrategy::Shuffled => rng.shuffle(&mut order),
            SamplingStrategy::Outward => {
                order.sort_by(|&a, &b| sites[a].distance.total_cmp(&sites[b].distance))
            }
            SamplingStrategy::Inward => order.reverse(),
            SamplingStrategy::QuotasFirst => {
                order.reverse();
                order.sort_by_cached_key(|&site| rules[get_zone(site)].packs == 0);
            }
            SamplingStrategy::ReservedFirst => priority_sites = &ground.reserved_sites,
        }
        // In the fallback strategies a zone stops at its fixed quota, because surplus candidates would block the next zone.
        let accepted_counts = vec![Cell::new(0); rules.len()];
        let darts = priority_sites.iter().chain(&order).copied().filter(|&site| {
            strategy == SamplingStrategy::Shuffled || {
                let zone = get_zone(site);
                rules[zone].shares_remainder() || accepted_counts[zone].get() < rules[zone].packs
            }
        });
        let candidates = sample_poisson_disk(ground, darts, spacing, is_usable)
            .inspect(|&site| accepted_counts[get_zone(site)].update(|count| count + 1));
        let allocation = SpotAllocation::new(population, candidates);
        if allocation.shortfall < best.shortfall {
            best = allocation;
        }
        if best.shortfall == Shortfall::default() {
            break;
        }
    }
    best
}
