//! Runs a whole generation in one call, on the GPU or the CPU.

use super::{cpu::generate_on_cpu, executor::Executor};
use crate::{Blueprint, Cave, Field, Result, gpu::Pipeline};

/// An opened [`Backend`](crate::Backend).
#[derive(Debug)]
pub(crate) enum ComputeBackend {
    Gpu(Box<Pipeline>),
    Cpu { last_field: Option<Field> },
}

/// An executor that never stops early.
#[derive(Debug)]
pub(crate) struct BlockingExecutor {
    pub backend: ComputeBackend,
    /// The time taken to open `backend`, for each report.
    pub startup_ms: f64,
    /// Why each earlier choice of adapter failed, for each report.
    pub fallback_causes: Vec<String>,
}

impl Executor for BlockingExecutor {
    fn execute(&mut self, blueprint: Blueprint, _: &mut dyn FnMut() -> bool) -> Result<Option<Cave>> {
        let mut cave = match &mut self.backend {
            ComputeBackend::Gpu(pipeline) => pipeline.generate(blueprint)?,
            ComputeBackend::Cpu { last_field } => {
                // Free the old field first, so that two are never in memory together.
                *last_field = None;
                let Some((cave, atlas)) = generate_on_cpu(blueprint, &mut || false)? else { return Ok(None) };
                *last_field = Some(atlas.field);
                cave
            }
        };
        cave.report.timings_ms.startup = self.startup_ms;
        cave.report.fallback_causes.clone_from(&self.fallback_causes);
        Ok(Some(cave))
    }
}
