use glam::Vec3;

use crate::{
    populate::{Demand, Ground, Plane, Population, Site},
    recipe::PopulationRules,
};

/// Populates a flat square of `side` × `side` sites with uniform openness.
pub fn populate_square(side: i32, seed: u32, rules: &PopulationRules, pack_count: u32) -> Population {
    let sites = (0..side * side).map(|index| {
        let position = Vec3::new((index % side) as f32, (index / side) as f32, 0.0);
        Site { position, distance: position.length(), openness: 0.5, is_roomy: true }
    });
    let ground = Ground::new(sites.collect(), Plane::Xy, 1.0).unwrap();
    Population::new(ground, seed, rules, Demand { packs: pack_count, spacing: 10.0, is_strict: true })
        .unwrap()
}
