//! The state that streaming, generation, editing and post-processing share.

use std::{collections::BTreeMap, sync::Arc};

use glam::IVec3;

use super::{
    event::Event,
    recipe_state::{DebrisEdits, RecipeState, count_common_edits},
    region::Region,
};
use crate::{Error, Result};

#[derive(Debug)]
pub(super) struct RegionStore {
    pub state: RecipeState,
    /// Whether generation includes the recipe's edits. Otherwise they are applied in place afterwards.
    pub bakes_edits: bool,
    pub removes_detached_rock: bool,
    /// The edits that have been inserted into `state` to remove such rock, until a stream takes them.
    pub new_debris_edits: Vec<DebrisEdits>,
    pub regions: BTreeMap<[i32; 3], Region>,
    /// The regions whose work failed. They are not retried until the next recipe.
    pub failed_regions: Vec<IVec3>,
    /// Since the last update returned.
    pub events: Vec<Event>,
}

impl RegionStore {
    pub fn new(state: RecipeState) -> Self {
        Self {
            state,
            bakes_edits: true,
            removes_detached_rock: false,
            new_debris_edits: Vec::new(),
            regions: BTreeMap::new(),
            failed_regions: Vec::new(),
            events: Vec::new(),
        }
    }

    pub fn set_state(&mut self, state: RecipeState) {
        let previous = std::mem::replace(&mut self.state, state);
        if previous.version != self.state.version {
            self.failed_regions.clear();
        }
        if !Arc::ptr_eq(&previous.recipe, &self.state.recipe) {
            self.compare_edits();
        }
    }

    /// Updates each region's `applied_edit_count`. Any change to the recipe's edits but an append requires this.
    pub fn compare_edits(&mut self) {
        for region in self.regions.values_mut() {
            region.applied_edit_count = count_common_edits(&region.applied_edits, &self.state.recipe.edits);
        }
    }

    pub fn mark_caught_up_regions(&mut self) {
        for region in self.regions.values_mut() {
            region.has_caught_up |= has_all_edits(region, &self.state);
        }
    }

    /// Gives each region's cave the recipe's appearance, which may have changed since the region's job started.
    pub fn update_appearances(&mut self) -> Result<()> {
        let caves = self.regions.values_mut().filter_map(|region| region.cave.as_mut());
        let RecipeState { recipe, input_files, .. } = &self.state;
        for cave in caves {
            if cave.recipe().appearance != recipe.appearance {
                Arc::make_mut(cave).set_appearance(recipe.appearance.clone())?;
            }
            if !cave.blueprint().input_files.is_same_source(input_files) {
                Arc::make_mut(cave).set_input_files(input_files.clone());
            }
        }
        Ok(())
    }

    /// The region that the job `job_id` generated, unless it has been replaced or unloaded since.
    pub fn find_region_by_job(&mut self, job_id: u64) -> Option<&mut Region> {
        self.regions.values_mut().find(|region| region.job.id == job_id)
    }

    /// Whether `region` is from the current recipe, and has not failed.
    pub fn is_current(&self, region: &Region) -> bool {
        region.job.recipe_version == self.state.version
            && !region.is_outdated
            && !self.failed_regions.contains(&region.coordinate())
    }

    pub fn has_pending_edits(&self, region: &Region) -> bool {
        self.is_current(region) && !has_all_edits(region, &self.state)
    }

    /// Whether the region at `coordinate` has not failed, and is missing, outdated or due for repair.
    pub fn needs_generation(&self, coordinate: IVec3) -> bool {
        !self.failed_regions.contains(&coordinate)
            && self
                .regions
                .get(&coordinate.to_array())
                .is_none_or(|region| !self.is_current(region) || region.pending_repair.is_some())
    }

    /// `coordinate` is the region that the failed work belonged to, if any.
    pub fn mark_region_failed(&mut self, coordinate: Option<IVec3>, error: &Error) {
        if let Some(coordinate) = coordinate {
            log::warn!("skipping region {coordinate} until the next recipe: {error}");
            self.failed_regions.push(coordinate);
        }
    }

    /// Adds `region`, in place of any other at its coordinate.
    pub fn insert_region(&mut self, mut region: Region) {
        region.applied_edit_count = count_common_edits(&region.applied_edits, &self.state.recipe.edits);
        let coordinate = region.job.coordinate;
        if let Some(replaced) = self.regions.insert(coordinate.into(), region) {
            replaced.release();
        }
        self.events.push(Event::Drawable(coordinate));
    }

    pub fn unload_region(&mut self, coordinate: IVec3) {
        if let Some(region) = self.regions.remove(&coordinate.to_array()) {
            log::debug!("unloading region {coordinate}");
            region.release();
            self.events.push(Event::Unloaded(coordinate));
        }
    }
}

/// Whether `region` has exactly the edits of `state`.
fn has_all_edits(region: &Region, state: &RecipeState) -> bool {
    region.applied_edit_count == region.applied_edits.len().max(state.recipe.edits.len())
}
