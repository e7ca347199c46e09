//! Checks the playability of an edited region on a background thread, after its cave has been delivered.
//!
//! Reachability is a property of the whole region, so the check does not delay the collider, the water or the decor.

use glam::IVec3;

use super::{
    background::{BackgroundTask, run_on_background_pool},
    event::Event,
    region::{Region, RegionJob},
    region_store::RegionStore,
};
use crate::{Result, play::Fault};

#[derive(Debug)]
pub(super) struct VerificationJob {
    region_job: RegionJob,
    /// The region's `cave_revision` that is being checked.
    cave_revision: Option<u64>,
    task: BackgroundTask<Result<Vec<Fault>>>,
}

/// Whether `region` is playable, and its faults are older than its cave.
pub(super) fn needs_verification(store: &RegionStore, region: &Region) -> bool {
    store.is_current(region)
        && region.blueprint.recipe().is_playable()
        && region.faults_revision != region.cave_revision
}

impl VerificationJob {
    /// Starts on the latest cave of a region that needs it.
    pub fn start_next(store: &RegionStore) -> Result<Option<Self>> {
        let region = store.regions.values().find(|region| needs_verification(store, region));
        let Some((region, cave)) = region.and_then(|region| Some((region, region.cave.clone()?))) else {
            return Ok(None);
        };
        let task =
            BackgroundTask::spawn(move || run_on_background_pool(1, || Ok(cave.walk()?.faults.clone())))?;
        Ok(Some(Self { region_job: region.job, cave_revision: region.cave_revision, task }))
    }

    pub fn coordinate(&self) -> IVec3 {
        self.region_job.coordinate
    }

    pub fn is_running(&self) -> bool {
        self.task.is_running()
    }

    /// `generating_region` is the region that is being generated, if any.
    pub fn store_result(self, store: &mut RegionStore, generating_region: Option<IVec3>) -> Result<()> {
        let faults = self.task.join()??;
        if store.find_region_by_job(self.region_job.id).is_some() {
            store_faults(store, self.region_job, self.cave_revision, faults, generating_region);
            store.events.push(Event::Verified(self.region_job.coordinate));
        }
        Ok(())
    }
}

/// Sets the faults of the region of `job`, and reports them unless a repair is about to replace it.
pub(super) fn store_faults(
    store: &mut RegionStore,
    job: RegionJob,
    cave_revision: Option<u64>,
    faults: Vec<Fault>,
    generating_region: Option<IVec3>,
) {
    // A loaded region is generated again from the same recipe only to repair it.
    let is_repairing = job.recipe_version == store.state.version && generating_region == Some(job.coordinate);
    let Some(region) = store.find_region_by_job(job.id) else { return };
    region.faults = Some(faults.clone());
    region.faults_revision = cave_revision;
    if !is_repairing && region.pending_repair.is_none() && !faults.is_empty() {
        store.events.push(Event::Unplayable { region: job.coordinate, faults });
    }
}
