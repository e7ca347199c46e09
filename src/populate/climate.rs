//! The two fields over a level: heat, and territories, which are the cells of a noise-warped Voronoi diagram.

use std::{f32::consts::TAU, ops::RangeInclusive};

use glam::Vec3;

use super::{Ground, Plane, Site};
use crate::{
    math::{
        noise::{compute_phase, derive_seed, sample_gradient_noise},
        random::{Random, angle_to_direction},
        streams,
    },
    recipe::PopulationRules,
};

/// The minimum and maximum heat.
pub const HEAT_RANGE: RangeInclusive<f32> = 0.4..=2.0;
/// The number of territories in a level.
pub const TERRITORY_COUNT: usize = 6;
/// Noise lattice points per wavelength.
const NOISE_RESOLUTION: f32 = 256.0;
/// The number of random sites from which farthest-point sampling selects the territory centres.
const CENTRE_CANDIDATE_COUNT: usize = 48;
/// Amplitude of the border warp, as a fraction of the distance between centres.
const WARP_AMPLITUDE: f32 = 0.4;
/// Wavelengths of the border warp per distance between centres.
const WARP_FREQUENCY: f32 = 2.0;
/// Noise stream indices.
const HEAT_CHANNEL: u32 = 0;
const WARP_CHANNELS: [u32; 3] = [1, 2, 3];

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Climate {
    seed: u32,
    plane: Plane,
    heat_period: f32,
    centres: Vec<Vec3>,
    /// The minimum distance between two centres.
    centre_spacing: f32,
    /// One species index per territory.
    pub favoured_species: Vec<usize>,
}

impl Climate {
    pub fn new(ground: &Ground, seed: u32, rules: &PopulationRules, spacing: f32) -> Self {
        let mut rng = Random::new(seed, streams::CLIMATE);
        let sites = ground.sites();
        let mut climate = Self {
            seed: rng.next_u32(),
            plane: ground.plane(),
            heat_period: rules.heat_period * spacing,
            ..Self::default()
        };
        // Each candidate has its distance to the nearest centre selected so far.
        let mut candidates: Vec<(Vec3, f32)> = (0..CENTRE_CANDIDATE_COUNT)
            .filter_map(|_| sites.get(rng.sample_index(sites.len())))
            .map(|site| (climate.embed_site(site), f32::MAX))
            .collect();
        for _ in 0..TERRITORY_COUNT {
            let Some(&(centre, separation)) = candidates.iter().max_by(|(_, a), (_, b)| a.total_cmp(b))
            else {
                break;
            };
            for (point, distance) in &mut candidates {
                *distance = distance.min(point.distance(centre));
            }
            climate.centres.push(centre);
            climate.centre_spacing = separation.max(ground.gap());
        }
        let mut species: Vec<usize> =
            (0..rules.monsters.len()).filter(|&index| rules.monsters[index].weight > 0.0).collect();
        rng.shuffle(&mut species);
        climate.favoured_species = species.into_iter().cycle().take(TERRITORY_COUNT).collect();
        climate
    }

    pub fn sample_heat(&self, site: &Site, rules: &PopulationRules) -> f32 {
        let variation =
            rules.heat_noise * self.sample_channel(self.embed_site(site) / self.heat_period, HEAT_CHANNEL);
        (1.0 + variation + rules.chamber_heat * (2.0 * site.openness - 1.0))
            .clamp(*HEAT_RANGE.start(), *HEAT_RANGE.end())
    }

    pub fn find_territory(&self, site: &Site) -> usize {
        let point = self.embed_site(site);
        let noise_point = point * WARP_FREQUENCY / self.centre_spacing;
        let warp = Vec3::from(WARP_CHANNELS.map(|channel| self.sample_channel(noise_point, channel)));
        let warped = point + warp * WARP_AMPLITUDE * self.centre_spacing;
        let distances = self.centres.iter().map(|centre| centre.distance_squared(warped));
        distances.enumerate().min_by(|(_, a), (_, b)| a.total_cmp(b)).map_or(0, |(index, _)| index)
    }

    /// The position at which the fields are sampled. A cylindrical plane is embedded in 3D, so that they have no seam.
    fn embed_site(&self, site: &Site) -> Vec3 {
        let Plane::Cylinder(width) = self.plane else { return site.position };
        (angle_to_direction(TAU * site.position.x / width) * width / TAU).with_y(site.position.y)
    }

    /// Samples one noise channel at `point`, which is in wavelengths.
    fn sample_channel(&self, point: Vec3, channel: u32) -> f32 {
        // The modulus prevents overflow when the lattice is rotated.
        let cell = (point * NOISE_RESOLUTION).as_ivec3() % (1 << 24);
        sample_gradient_noise(compute_phase(cell, 1.0 / NOISE_RESOLUTION), derive_seed(self.seed, channel))
    }
}
