//! Divides `export.triangles` between the rock, the water and the decor.

use super::{
    decor::DecorCounts,
    fitting::fit_water,
    levels::{LodChain, LodLevel},
};
use crate::{Cave, Error, Result};

/// The fraction of the budget that is set aside for the decor, if it can use that much.
const DECOR_FRACTION: f64 = 0.25;
/// The number of rock counts that are tried before the lowest possible one.
const MAX_ATTEMPT_COUNT: usize = 3;

/// The rock's levels, and the number of triangles that the finest level and its water leave for the decor. The error
/// names the smallest budget that is known to succeed.
pub(super) fn build_rock_levels(cave: &Cave) -> Result<(Vec<LodLevel>, usize)> {
    let (rock, recipe) = (cave.mesh()?, cave.recipe());
    let budget = recipe.export.triangles as usize;
    if budget == 0 {
        return Ok((LodChain::new(rock, recipe, usize::MAX).into_levels(), usize::MAX));
    }
    let decor = DecorCounts::new(cave)?;
    let decor_count = ((DECOR_FRACTION * budget as f64) as usize).min(decor.full).max(decor.min);
    // The water is cut from the rock's triangles, so it shrinks with them.
    let rock_fraction =
        rock.triangles.len() as f64 / (rock.triangles.len() + cave.water()?.triangles.len()) as f64;
    let mut target_count = (rock_fraction * budget.saturating_sub(decor_count) as f64) as usize;
    let mut attempt_count = 0;
    loop {
        let chain = LodChain::new(rock, recipe, target_count);
        let rock_count = chain.finest.count_faces();
        let count =
            rock_count + fit_water(cave, std::slice::from_ref(&chain.finest))?.levels[0].count_faces();
        let min_budget = count + decor.min;
        if min_budget <= budget {
            return Ok((chain.into_levels(), budget - count));
        }
        if target_count == 0 {
            let allowed = format!("0 for no limit, or at least {min_budget} to keep this cave's passages");
            return Err(Error::invalid_value("export.triangles", budget, allowed));
        }
        // The count that can be reached depends a little on the target, which decides when intersections are reverted.
        // A target of 0 gives the same count for every budget, so the budget that the error names always succeeds.
        attempt_count += 1;
        let can_retry = attempt_count < MAX_ATTEMPT_COUNT && rock_count <= target_count;
        target_count = if can_retry { rock_count.saturating_sub(2 * (min_budget - budget)) } else { 0 };
    }
}
