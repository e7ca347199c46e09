//! Greedy Poisson-disk selection among candidate sites, each of which may turn out to be unsuitable.

use glam::Vec3;
use rayon::prelude::*;

use super::{
    placer::{DepositPlacer, Placement},
    spacing::SpacedPoints,
};
use crate::math::random::Random;

/// The number of consecutive sites that one parallel task evaluates.
const BATCH_SIZE: usize = 32;

/// Calls `place_site` for each of `sites`, in order, that is at least `spacing` metres from every earlier site where it
/// returned true. A site is a position and the argument for `place_site`.
///
/// Each site has its own random generator, so its result does not depend on the others. Batches of sites are therefore
/// evaluated speculatively in parallel, and the serial pass evaluates only those that its batch wrongly skipped.
pub(super) fn place_spaced_sites<T: Sync>(
    placer: &mut DepositPlacer<'_>,
    sites: &[(Vec3, T)],
    spacing: f32,
    random: &mut Random,
    place_site: impl Fn(&mut DepositPlacer<'_>, Vec3, &T, &mut Random) -> bool + Sync,
) {
    let seed = random.next_u32();
    let template = placer.fork();
    let evaluate_site = |index: usize| {
        let (position, argument) = &sites[index];
        let mut site_placer = template.fork();
        place_site(&mut site_placer, *position, argument, &mut Random::for_item(seed, index))
            .then_some(site_placer.placement)
    };

    // The outer `None` marks a site that has not been evaluated.
    let mut results: Vec<Option<Option<Placement>>> = vec![None; sites.len()];
    results.par_chunks_mut(BATCH_SIZE).enumerate().for_each(|(batch_index, batch)| {
        let mut accepted: Vec<Vec3> = Vec::new();
        for (result, index) in batch.iter_mut().zip(batch_index * BATCH_SIZE..) {
            let (position, _) = sites[index];
            if accepted.iter().all(|other| other.distance_squared(position) >= spacing * spacing)
                && result.insert(evaluate_site(index)).is_some()
            {
                accepted.push(position);
            }
        }
    });

    let mut accepted = SpacedPoints::new(spacing);
    for (index, result) in results.into_iter().enumerate() {
        let (position, _) = sites[index];
        if accepted.can_insert(position)
            && let Some(placement) = result.unwrap_or_else(|| evaluate_site(index))
        {
            accepted.try_insert(position);
            placer.placement.append(placement);
        }
    }
}
