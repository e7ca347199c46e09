//! Builds a region's water, decor and collider on a background thread, and checks the playability of a new region.
//!
//! After an edit, each is updated from the region's previous cave.

use std::sync::Arc;

use glam::IVec3;

use super::{
    background::{BackgroundTask, drop_in_background, run_on_background_pool},
    event::Event,
    region::{Region, RegionJob},
    region_store::RegionStore,
    snapshot::Snapshot,
    verification::store_faults,
};
use crate::{Blueprint, Cave, Recipe, Report, Result, play::Fault, recipe::Edit};

#[derive(Debug)]
struct PostProcessedCave {
    cave: Cave,
    byte_count: u64,
    /// `None` unless the cave is playable and as generated.
    faults: Option<Vec<Fault>>,
    /// The next repair round, if the cave needs one.
    repair: Option<Blueprint>,
}

#[derive(Debug)]
pub(super) struct PostProcessingJob {
    region_job: RegionJob,
    /// The region's `mesh_revision` that is being processed. It is 0 for the mesh as generated.
    mesh_revision: u64,
    task: BackgroundTask<Result<PostProcessedCave>>,
}

/// Whether `region` has a snapshot, and its cave is missing or older than its mesh.
pub(super) fn needs_post_processing(store: &RegionStore, region: &Region) -> bool {
    store.is_current(region)
        && region.snapshot.is_some()
        && region.cave_revision != Some(region.mesh_revision)
}

impl PostProcessingJob {
    /// Starts on a region that needs it. A region is processed first as generated, and again only once it has caught up with the edits.
    pub fn start_next(store: &mut RegionStore) -> Result<Option<Self>> {
        let job_id = store
            .regions
            .values()
            .filter(|region| needs_post_processing(store, region))
            .find(|region| region.unedited_snapshot.is_some() || region.has_caught_up)
            .map(|region| region.job.id);
        let Some(region) = job_id.and_then(|job_id| store.find_region_by_job(job_id)) else {
            return Ok(None);
        };
        let mesh_revision = if region.unedited_snapshot.is_some() { 0 } else { region.mesh_revision };
        let Some(snapshot) = region.unedited_snapshot.take().or_else(|| region.snapshot.clone()) else {
            return Ok(None);
        };
        log::debug!("post-processing revision {mesh_revision} of region {}", region.coordinate());
        let blueprint = region.blueprint.clone();
        let report = region.report.clone();
        let edits = (mesh_revision > 0).then(|| region.applied_edits.clone());
        let previous = region.cave.clone();
        // An update after an edit is brief, and the player is waiting for it.
        let min_thread_count = if previous.is_some() { 2 } else { 1 };
        let task = BackgroundTask::spawn(move || {
            run_on_background_pool(min_thread_count, || {
                post_process(&blueprint, &report, &snapshot, edits, previous.as_deref())
            })
        })?;
        Ok(Some(Self { region_job: region.job, mesh_revision, task }))
    }

    pub fn coordinate(&self) -> IVec3 {
        self.region_job.coordinate
    }

    pub fn is_running(&self) -> bool {
        self.task.is_running()
    }

    /// `generating_region` is the region that is being generated, if any.
    pub fn store_result(self, store: &mut RegionStore, generating_region: Option<IVec3>) -> Result<()> {
        let RegionJob { id, coordinate, .. } = self.region_job;
        let PostProcessedCave { cave, byte_count, faults, repair } = self.task.join()??;
        let Some(region) = store.find_region_by_job(id) else {
            drop_in_background(cave);
            return Ok(());
        };
        drop_in_background(region.cave.replace(Arc::new(cave)));
        region.cave_revision = Some(self.mesh_revision);
        region.cave_bytes = byte_count;
        region.pending_repair = region.pending_repair.take().or(repair.map(Box::new));
        if let Some(faults) = faults {
            store_faults(store, self.region_job, Some(self.mesh_revision), faults, generating_region);
        }
        store.events.push(Event::Dressed(coordinate));
        Ok(())
    }
}

/// `edits` are those that `snapshot` includes, if any were applied in place. Such a cave is not repaired,
/// and is verified later.
fn post_process(
    blueprint: &Blueprint,
    report: &Report,
    snapshot: &Snapshot,
    edits: Option<Vec<Edit>>,
    previous: Option<&Cave>,
) -> Result<PostProcessedCave> {
    profiling::scope!("post-process region");
    let is_edited = edits.is_some();
    let blueprint = match edits {
        Some(edits) => blueprint.with_recipe(Recipe { edits, ..blueprint.recipe().clone() }),
        None => blueprint.clone(),
    };
    let rock = snapshot.rock.clone();
    let report = Report { triangles: rock.mesh.count_triangles(), ..report.clone() };
    let cave = match previous {
        Some(previous) => previous.to_edited(blueprint, report, rock),
        None => Cave::from_index(blueprint, report, rock),
    };
    let is_verified = !is_edited && cave.recipe().is_playable();
    cave.compute_products(is_verified)?;
    let faults = is_verified.then(|| cave.walk().map(|walk| walk.faults.clone())).transpose()?;
    let repair = if is_edited { None } else { cave.mended()? };
    Ok(PostProcessedCave { byte_count: cave.count_product_bytes(), cave, faults, repair })
}
