//! The long profile of the canyons that incision cuts. Other stream processes act on the same bed.

use super::interpolation::Linear;
use crate::{
    Plan, Recipe,
    plan::{Passage, PassageRole, SectionType},
};

/// The fraction of `incision.depth` that a stream cuts, from the fourth root of its fraction of the recharge.
const DEPTH_FRACTION: Linear = Linear { base: 0.15, slope: 0.85 };

/// The passages that can have a canyon.
pub(super) fn find_incised_passages(plan: &Plan) -> impl Iterator<Item = &Passage> {
    plan.passages.iter().filter(|passage| {
        passage.section_type != SectionType::Shaft
            && matches!(passage.role, PassageRole::Trunk | PassageRole::Tributary)
    })
}

/// The depth of the canyon below each station's floor, in metres.
pub(super) fn compute_canyon_depths(recipe: &Recipe, plan: &Plan) -> Vec<f32> {
    let mut depths = vec![0.0f32; plan.stations.len()];
    for passage in find_incised_passages(plan) {
        for (&index, bed_y) in passage.stations.iter().zip(compute_bed_heights(recipe, plan, passage)) {
            let station = &plan.stations[index];
            depths[index] = depths[index].max(station.position.y - station.floor - bed_y);
        }
    }
    depths
}

/// The y coordinate of the canyon's bed at each station of `passage`. It never increases downstream.
pub(super) fn compute_bed_heights(recipe: &Recipe, plan: &Plan, passage: &Passage) -> Vec<f32> {
    let mut heights = Vec::with_capacity(passage.stations.len());
    for (&index, section) in passage.stations.iter().zip(&passage.sections) {
        let station = &plan.stations[index];
        let floor_y = station.position.y - section.depth();
        let fraction = DEPTH_FRACTION.evaluate((station.discharge / recipe.hydrology.recharge).sqrt().sqrt());
        // The water table is the stream's base level.
        let max_depth = plan.water_table.height_above(station.position).max(0.0);
        let depth = if station.stream { (recipe.incision.depth * fraction).min(max_depth) } else { 0.0 };
        heights.push(floor_y - plan.pinned.limit_canyon_depth(station.position, depth));
    }
    for index in (1..heights.len()).rev() {
        heights[index - 1] = heights[index - 1].max(heights[index]);
    }
    heights
}
