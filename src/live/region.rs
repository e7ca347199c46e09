//! One loaded region of a live cave.

use std::sync::Arc;

use glam::{DVec3, IVec3};

use super::{background::drop_in_background, debris::Debris, edit_command::EditId, snapshot::Snapshot};
use crate::{
    Blueprint, Cave, Plan, Report,
    field::{editable::EditableField, sdf::solid::AnalyticSolid},
    gpu::GpuMesh,
    play::Fault,
    recipe::Edit,
};

/// One generation of one region.
#[derive(Clone, Copy, Debug)]
pub(super) struct RegionJob {
    /// Unique within a `Live`.
    pub id: u64,
    pub coordinate: IVec3,
    pub recipe_version: u64,
}

/// One loaded box of a cave. A finite cave is the single region `[0, 0, 0]`.
#[derive(Debug)]
pub struct Region {
    pub(super) job: RegionJob,
    pub(super) blueprint: Arc<Blueprint>,
    pub(super) report: Arc<Report>,
    /// `None` on the CPU backend, whose regions are never public.
    pub(super) mesh: Option<GpuMesh>,
    pub(super) snapshot: Option<Snapshot>,
    pub(super) anchored_solids: Arc<[AnalyticSolid]>,
    pub(super) cave: Option<Arc<Cave>>,
    /// The snapshot as generated, kept until its post-processing starts.
    pub(super) unedited_snapshot: Option<Snapshot>,
    /// The next repair round, which will replace this region.
    pub(super) pending_repair: Option<Box<Blueprint>>,
    /// The field as generated, from which the bricks of a removed edit are restored.
    pub(super) generated_field: Option<Arc<EditableField>>,
    /// The edits that `mesh` includes.
    pub(super) applied_edits: Vec<Edit>,
    /// How many of the first of those are known to equal the recipe's.
    pub(super) applied_edit_count: usize,
    /// How many of the first of those `generated_field` includes.
    pub(super) baked_edit_count: usize,
    /// Whether one of the baked edits has been removed, so that the region must be generated again.
    pub(super) is_outdated: bool,
    /// Whether the region has had all of the recipe's edits at any time.
    pub(super) has_caught_up: bool,
    /// The rock that has been removed and not yet reported, each with the first `mesh_revision` that lacks it, and its dig.
    pub(super) debris: Vec<(u64, EditId, Debris)>,
    /// Incremented by each edit job that changes `mesh`.
    pub(super) mesh_revision: u64,
    /// The `mesh_revision` that `cave` was built from.
    pub(super) cave_revision: Option<u64>,
    /// The result of the latest playability check, and the `cave_revision` that it checked.
    pub(super) faults: Option<Vec<Fault>>,
    pub(super) faults_revision: Option<u64>,
    pub(super) snapshot_bytes: u64,
    pub(super) cave_bytes: u64,
}

impl Region {
    pub(super) fn new(job: RegionJob, blueprint: Blueprint, report: Report, mesh: Option<GpuMesh>) -> Self {
        Self {
            job,
            generated_field: None,
            applied_edits: blueprint.recipe.edits[..blueprint.inputs.edit_count].to_vec(),
            applied_edit_count: 0,
            baked_edit_count: blueprint.inputs.edit_count,
            is_outdated: false,
            has_caught_up: false,
            debris: Vec::new(),
            blueprint: Arc::new(blueprint),
            report: Arc::new(report),
            mesh,
            snapshot: None,
            anchored_solids: Arc::default(),
            cave: None,
            unedited_snapshot: None,
            pending_repair: None,
            mesh_revision: 0,
            cave_revision: None,
            faults: None,
            faults_revision: None,
            snapshot_bytes: 0,
            cave_bytes: 0,
        }
    }

    /// Returns the GPU buffers to their pool immediately, and frees the CPU data in the background.
    pub(super) fn release(self) {
        drop_in_background((
            self.blueprint,
            self.snapshot,
            self.unedited_snapshot,
            self.generated_field,
            self.cave,
        ));
    }

    /// Its coordinate in the grid of regions.
    pub fn coordinate(&self) -> IVec3 {
        self.blueprint.recipe.region.into()
    }

    /// The position of its centre, in metres. All positions in the region are relative to it.
    pub fn offset(&self) -> DVec3 {
        self.blueprint.recipe.region_offset(self.coordinate())
    }

    /// Its rock mesh, ready to draw.
    pub fn mesh(&self) -> &GpuMesh {
        self.mesh.as_ref().expect("a public `Live` always has a device")
    }

    /// Its layout.
    pub fn plan(&self) -> &Plan {
        self.blueprint.plan()
    }

    /// Statistics and timings of its generation.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// The same rock as [`Self::mesh`], for queries. It is ready a few frames after the mesh.
    pub fn snapshot(&self) -> Option<&Snapshot> {
        self.snapshot.as_ref()
    }

    /// The region on the CPU, with its water, its decor and any collider that the recipe exports already built by chunk.
    /// It is ready last, and lags a few frames behind edits. It requires [`Settings::dressing`](super::Settings::dressing).
    pub fn cave(&self) -> Option<&Arc<Cave>> {
        self.cave.as_ref()
    }

    /// The faults that the latest playability check found: empty if the region is proven playable. After an edit,
    /// [`Event::Verified`](super::Event::Verified) updates them. `None` until [`Self::cave`] is first ready, and if the
    /// recipe is not `playable`.
    pub fn faults(&self) -> Option<&[Fault]> {
        self.faults.as_deref()
    }

    /// Its approximate GPU and CPU memory use.
    pub fn memory_bytes(&self) -> u64 {
        self.mesh.as_ref().map_or(0, GpuMesh::byte_count) + self.snapshot_bytes + self.cave_bytes
    }
}
