//! Builds a population: selects the spots, buys each pack's members, and places them on a Vogel spiral.

use std::{f32::consts::TAU, sync::Arc};

use glam::Vec3;

use super::{
    Demand, Ground, Member, Pack, Population, Site, climate::Climate, spots::select_spots, zones::build_zones,
};
use crate::{
    Error, Result,
    math::{random::Random, streams},
    recipe::{PopulationRules, Species},
};

/// In radians.
const GOLDEN_ANGLE: f32 = 2.399_963_2;
/// The distance of member n from the spot is this many gaps, times √n.
const SPIRAL_SCALE: f32 = 0.9;
/// Tolerance of the search for a member's site, in gaps.
const SEARCH_MARGIN: f32 = 3.0;
/// The maximum ratio of walking distance to spiral radius. A site with a longer detour is behind a wall.
const MAX_DETOUR_RATIO: f32 = 2.0;

/// Returns the real position of a site, or `None` if no monster may stand there. It is called only for the sites that
/// would otherwise be chosen, so its other results have no effect.
type SiteLocator<'a> = dyn Fn(usize) -> Option<Vec3> + 'a;

impl Population {
    /// Populates `ground`. Fails if a quota does not fit, or if a pack could be unable to afford any monster.
    pub fn new(ground: Ground, seed: u32, rules: &PopulationRules, demand: Demand) -> Result<Self> {
        let positions: Vec<Vec3> = ground.sites().iter().map(|site| site.position).collect();
        Self::with_located_sites(ground, seed, rules, demand, &|site| Some(positions[site]))
    }

    /// [`Self::new`] for a ground that is an estimate of the real one.
    pub(crate) fn with_located_sites(
        ground: Ground,
        seed: u32,
        rules: &PopulationRules,
        demand: Demand,
        locate_site: &SiteLocator<'_>,
    ) -> Result<Self> {
        rules.validate()?;
        if !(0.1..=1e4).contains(&demand.spacing) {
            return Err(Error::invalid_value("spacing", demand.spacing, "a number from 0.1 to 10000"));
        }
        if let Some(first) = rules.zones.first().filter(|_| rules.zones.iter().all(|zone| zone.share == 0.0))
        {
            return Err(Error::invalid_value(
                "population.zones[0].share",
                first.share,
                "above 0 in at least one zone",
            ));
        }
        rules.check_affordable()?;
        let mut population = Self {
            packs: Vec::new(),
            zones: build_zones(&ground, rules, demand.packs),
            climate: Climate::new(&ground, seed, rules, demand.spacing),
            ground: Arc::new(ground),
            rules: rules.clone(),
            seed,
        };
        let spots = select_spots(&population, demand, &|site| locate_site(site).is_some())?;
        let mut builder = PackBuilder::new(&population, &spots, locate_site);
        population.packs = spots.iter().map(|&spot| builder.build_pack(spot)).collect();
        Ok(population)
    }

    /// The same packs, zones and fields over other sites.
    pub(crate) fn with_ground(self, ground: Ground) -> Self {
        Self { ground: Arc::new(ground), ..self }
    }
}

struct PackBuilder<'a> {
    population: &'a Population,
    locate_site: &'a SiteLocator<'a>,
    /// Per site: whether it is within one gap of a spot or a placed member.
    is_occupied: Vec<bool>,
    rng: Random,
}

impl<'a> PackBuilder<'a> {
    fn new(population: &'a Population, spots: &[usize], locate_site: &'a SiteLocator<'a>) -> Self {
        let mut builder = Self {
            population,
            locate_site,
            is_occupied: vec![false; population.ground.sites().len()],
            rng: Random::new(population.seed, streams::MEMBERS),
        };
        for &spot in spots {
            builder.mark_occupied(spot);
        }
        builder
    }

    fn mark_occupied(&mut self, site: usize) {
        let ground = self.population.ground();
        ground.for_each_in_radius(ground.sites()[site].position, ground.gap(), |neighbour, _| {
            self.is_occupied[neighbour] = true
        });
    }

    /// Adds members until no species is affordable, the pack is full, or no free site remains.
    fn build_pack(&mut self, spot: usize) -> Pack {
        let population = self.population;
        let rules = population.rules();
        let sites = population.ground.sites();
        let centre = &sites[spot];
        let heat = population.heat(centre);
        let territory = population.territory(centre);
        let favourite = population.favourite(territory);
        let zone = &rules.zones[population.zone(centre)];
        let budget = rules.compute_budget(zone, heat);
        let start_angle = self.rng.sample_range(0.0, TAU);
        let mut spent = 0.0;
        let mut members = Vec::new();
        for member_index in 0..rules.members {
            let species =
                rules.sample_species(&mut self.rng, |index, species| match spent + species.cost <= budget {
                    true if favourite == Some(index) => rules.favour,
                    is_affordable => f32::from(is_affordable),
                });
            let Some(species) = species else { break };
            let site = if member_index == 0 {
                Some(spot)
            } else {
                self.find_member_site(centre, start_angle, member_index)
            };
            let Some((site, position)) = site.zip(site.and_then(self.locate_site)) else { break };
            self.mark_occupied(site);
            let Species { name, cost, .. } = rules.monsters[species].clone();
            spent += cost;
            members.push(Member { species, name, cost, position });
        }
        Pack {
            position: (self.locate_site)(spot).unwrap_or(centre.position),
            zone: zone.name.clone(),
            distance: centre.distance,
            heat,
            territory,
            budget,
            spent,
            members,
        }
    }

    /// The free site nearest to point `member_index` of the spiral around `centre`.
    fn find_member_site(&self, centre: &Site, start_angle: f32, member_index: u32) -> Option<usize> {
        let ground = self.population.ground();
        let gap = ground.gap();
        let radius = SPIRAL_SCALE * self.population.rules.formation * gap * (member_index as f32).sqrt();
        let angle = start_angle + member_index as f32 * GOLDEN_ANGLE;
        let target = centre.position + ground.plane().compute_direction(angle) * radius;
        let max_walk = MAX_DETOUR_RATIO * radius + SEARCH_MARGIN * gap;
        let is_free = |site: usize| {
            !self.is_occupied[site]
                && (ground.sites()[site].distance - centre.distance).abs() <= max_walk
                && (self.locate_site)(site).is_some()
        };
        ground
            .nearest(target, gap, is_free)
            .or_else(|| ground.nearest(target, radius + SEARCH_MARGIN * gap, is_free))
    }
}
