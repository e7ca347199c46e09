//! Runs edit jobs without blocking, one region at a time.
//!
//! A background thread edits a copy of the snapshot's field. The GPU remeshes the chunks that changed, and they are read
//! back before delivery, so that the mesh and the snapshot change in the same update. With no GPU, that thread remeshes them.

use glam::IVec3;

use super::{background::BackgroundTask, edit_job::EditJob, region_store::RegionStore};
use crate::{Result, field::editable::EditableField, gpu::ChunkRemesher};

/// A job whose patch is uploaded, with the edited field.
#[derive(Debug)]
pub(super) struct RemeshJob {
    remesher: Box<ChunkRemesher>,
    job: Box<EditJob>,
    field: EditableField,
}

/// Each active state has the coordinate of its region. The remesher is `None` on the CPU backend.
#[derive(Debug, Default)]
pub(super) enum EditState {
    /// There is no remesher: the pipeline is not compiled yet, or an error discarded it.
    #[default]
    Uninitialized,
    Idle(Option<Box<ChunkRemesher>>),
    Applying(IVec3, BackgroundTask<Result<RemeshJob>>),
    Remeshing(IVec3, RemeshJob),
    Finishing(IVec3, Option<Box<ChunkRemesher>>, BackgroundTask<Result<Box<EditJob>>>),
}

impl EditState {
    /// The region that is being edited.
    pub fn active_region(&self) -> Option<IVec3> {
        match self {
            Self::Uninitialized | Self::Idle(_) => None,
            Self::Applying(coordinate, _)
            | Self::Remeshing(coordinate, _)
            | Self::Finishing(coordinate, ..) => Some(*coordinate),
        }
    }

    /// Does one frame's work. Returns whether it recorded anything into `encoder`.
    pub fn update(
        &mut self,
        store: &mut RegionStore,
        encoder: Option<&mut wgpu::CommandEncoder>,
    ) -> Result<bool> {
        self.poll(store)?;
        self.start_next_job(store)?;
        let Some(encoder) = encoder else { return Ok(false) };
        let Self::Remeshing(_, RemeshJob { remesher, job, .. }) = self else { return Ok(false) };
        remesher.record(encoder, &job.blueprint, &job.patch).inspect_err(|_| *self = Self::Uninitialized)
    }

    /// Advances past a finished stage.
    fn poll(&mut self, store: &mut RegionStore) -> Result<()> {
        *self = match std::mem::take(self) {
            Self::Applying(coordinate, task) if !task.is_running() => {
                let remesh = task.join()??;
                if remesh.job.patch.chunks.is_empty() {
                    remesh.job.store_result(store);
                    Self::Idle(Some(remesh.remesher))
                } else {
                    Self::Remeshing(coordinate, remesh)
                }
            }
            Self::Remeshing(coordinate, mut remesh) => match remesh.remesher.poll()? {
                Some(patch_mesh) => {
                    let RemeshJob { remesher, job, field } = remesh;
                    let task = BackgroundTask::spawn(move || job.read_back(&patch_mesh, field))?;
                    Self::Finishing(coordinate, Some(remesher), task)
                }
                None => Self::Remeshing(coordinate, remesh),
            },
            Self::Finishing(_, remesher, task) if !task.is_running() => {
                task.join()??.store_result(store);
                Self::Idle(remesher)
            }
            unchanged => unchanged,
        };
        Ok(())
    }

    fn start_next_job(&mut self, store: &mut RegionStore) -> Result<()> {
        if matches!(self, Self::Idle(_))
            && let Some(job) = EditJob::select_next(store)
            && let Self::Idle(remesher) = std::mem::take(self)
        {
            let coordinate = job.coordinate();
            log::debug!("editing region {coordinate}");
            *self = match remesher {
                Some(remesher) => {
                    Self::Applying(coordinate, BackgroundTask::spawn(move || upload_patch(job, remesher))?)
                }
                None => {
                    Self::Finishing(coordinate, None, BackgroundTask::spawn(move || Ok(job.run_on_cpu()))?)
                }
            };
        }
        Ok(())
    }
}

/// Edits the field of `job`, and uploads the chunks that changed.
fn upload_patch(mut job: Box<EditJob>, mut remesher: Box<ChunkRemesher>) -> Result<RemeshJob> {
    let field = job.edit_field();
    remesher.upload(&job.blueprint, &job.patch)?;
    Ok(RemeshJob { remesher, job, field })
}
