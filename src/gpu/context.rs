//! The device state that the pipeline, the mesher and the remesher each own.

use std::sync::Arc;

use super::{
    device::Gpu, kernels::Kernels, page_pool::MeshPagePool, recorder::Recorder, status::StatusReadback,
};
use crate::Result;

#[derive(Debug)]
pub(super) struct ComputeContext {
    pub recorder: Recorder,
    pub page_pool: MeshPagePool,
    pub readback: StatusReadback,
}

impl ComputeContext {
    pub fn new(gpu: &Gpu, kernels: Arc<Kernels>) -> Result<Self> {
        gpu.with_error_scope(|| {
            let mut recorder = Recorder::new(gpu, kernels);
            let page_pool = MeshPagePool::new(&mut recorder)?;
            let readback = StatusReadback::new(&mut recorder)?;
            Ok(Self { recorder, page_pool, readback })
        })
    }

    pub fn gpu(&self) -> &Gpu {
        self.recorder.gpu()
    }

    /// Abandons the current job. Every encoder that it used must have been submitted.
    pub fn reset(&mut self) -> Result<()> {
        self.recorder.reset();
        self.readback.cancel(&mut self.recorder)
    }

    /// Runs `work` inside [`Gpu::with_error_scope`]. After an error any resource may be invalid, so all are released.
    pub fn with_error_recovery<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.gpu().clone().with_error_scope(|| work(self)).inspect_err(|_| self.release())
    }

    /// Drops every resource that a job allocates.
    pub fn release(&mut self) {
        self.page_pool.release();
        self.recorder.release();
    }
}
