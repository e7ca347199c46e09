//! Selects the resident regions of an endless cave: those nearest to the focus, up to the memory cap.

use glam::{DVec3, IVec3};

use super::{region::Region, region_store::RegionStore, settings::Settings};
use crate::{
    math::iterate_lattice,
    recipe::{Boundary, MAX_REGION},
};

/// Hysteresis: a loaded region stays until its distance exceeds this multiple of the streaming radius.
const UNLOAD_RADIUS_FACTOR: f64 = 1.3;
/// The maximum number of candidate regions in each direction from the focus.
const MAX_SEARCH_EXTENT: i32 = 4;
/// The distance given to the region that contains the focus, so that it sorts first. As a radius, it selects only that region.
const FOCUS_REGION_DISTANCE: f64 = -1.0;

/// Returns the regions that should be loaded, nearest first, and unloads the others.
///
/// `max_region_bytes` is the running maximum of a region's memory use, and the estimate for every region.
pub(super) fn update_resident_regions(
    store: &mut RegionStore,
    focus: DVec3,
    settings: &Settings,
    max_region_bytes: &mut u64,
) -> Vec<IVec3> {
    *max_region_bytes = store.regions.values().map(Region::memory_bytes).fold(*max_region_bytes, u64::max);
    let max_region_count = (settings.memory_cap / (*max_region_bytes).max(1)).max(1) as usize;
    let mut target_regions = list_regions_in_range(store, focus, settings.reach);
    target_regions.truncate(max_region_count);
    let evicted_regions: Vec<IVec3> = store
        .regions
        .values()
        .map(Region::coordinate)
        .filter(|coordinate| !target_regions.contains(coordinate))
        .collect();
    for coordinate in evicted_regions {
        store.unload_region(coordinate);
    }
    target_regions
}

/// The regions within `radius` metres of `focus`, nearest first. Hysteresis scales the distance of a loaded region.
fn list_regions_in_range(store: &RegionStore, focus: DVec3, radius: f32) -> Vec<IVec3> {
    let recipe = &store.state.recipe;
    let region_size = recipe.region_size().as_dvec3();
    let (focus_region, _) = recipe.locate(focus);
    let focus_region = focus_region.clamp(IVec3::splat(-MAX_REGION), IVec3::splat(MAX_REGION));
    let radius =
        if recipe.boundary == Boundary::Endless { f64::from(radius.max(0.0)) } else { FOCUS_REGION_DISTANCE };
    let extent = (UNLOAD_RADIUS_FACTOR * radius / region_size + 1.0).floor().as_ivec3();
    let extent = extent.clamp(IVec3::ZERO, IVec3::splat(MAX_SEARCH_EXTENT));

    let mut candidates = Vec::new();
    for coordinate in iterate_lattice(focus_region - extent, focus_region + extent) {
        let centre_offset = coordinate.as_dvec3() * region_size - focus;
        let box_distance = (centre_offset.abs() - region_size / 2.0).max(DVec3::ZERO).length();
        let distance = if coordinate == focus_region {
            FOCUS_REGION_DISTANCE
        } else if store.regions.contains_key(&coordinate.to_array()) {
            box_distance / UNLOAD_RADIUS_FACTOR
        } else {
            box_distance
        };
        if distance <= radius && coordinate.abs().max_element() <= MAX_REGION {
            candidates.push((distance, coordinate));
        }
    }
    candidates.sort_by(|(a, _), (b, _)| a.total_cmp(b));
    candidates.into_iter().map(|(_, coordinate)| coordinate).collect()
}
