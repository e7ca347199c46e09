//! Runs a generation a few passes at a time, on a device that also renders.

use crate::{
    Result,
    gpu::{Gpu, Pipeline},
};

/// A pipeline that is compiled on first use. `Live` records its passes into the game's encoder, and the viewer
/// submits them itself through `Executor`.
#[derive(Debug)]
pub(crate) struct IncrementalExecutor {
    gpu: Gpu,
    pipeline: Option<Pipeline>,
}

impl IncrementalExecutor {
    pub fn new(gpu: &Gpu) -> Self {
        Self { gpu: gpu.clone(), pipeline: None }
    }

    pub fn from_pipeline(pipeline: Pipeline) -> Self {
        Self { gpu: pipeline.gpu().clone(), pipeline: Some(pipeline) }
    }

    /// The pipeline, if it has been compiled.
    pub fn pipeline(&self) -> Option<&Pipeline> {
        self.pipeline.as_ref()
    }

    /// The first successful call compiles the shaders.
    pub fn get_or_compile_pipeline(&mut self) -> Result<&mut Pipeline> {
        match &mut self.pipeline {
            Some(pipeline) => Ok(pipeline),
            slot => {
                profiling::scope!("compile pipeline");
                Ok(slot.insert(Pipeline::new(&self.gpu)?))
            }
        }
    }
}

#[cfg(feature = "viewer")]
impl super::executor::Executor for IncrementalExecutor {
    /// A software adapter gets one pass per submission, so that frames can render between passes. Its timestamps are
    /// near zero while it also renders, so those passes are timed by the wall clock.
    fn execute(
        &mut self,
        blueprint: crate::Blueprint,
        is_superseded: &mut dyn FnMut() -> bool,
    ) -> Result<Option<crate::Cave>> {
        /// Passes per submission on a hardware adapter with timestamp queries.
        const BATCH_PASS_COUNT: usize = 16;

        let gpu = self.gpu.clone();
        let uses_wall_clock =
            gpu.is_software() || !gpu.device.features().contains(wgpu::Features::TIMESTAMP_QUERY);
        let max_pass_count = if uses_wall_clock { 1 } else { BATCH_PASS_COUNT };
        let mut pass_times = Vec::new();
        let pipeline = self.get_or_compile_pipeline()?;
        pipeline.keep_checkpoints();
        pipeline.start(blueprint)?;
        while !is_superseded() {
            let start_time = std::time::Instant::now();
            gpu.submit_and_wait(|encoder| pipeline.record(encoder, max_pass_count))?;
            pass_times
                .push((pipeline.last_pass_name(), crate::report::to_milliseconds(start_time.elapsed())));
            if let Some(mut cave) = pipeline.poll()? {
                if uses_wall_clock {
                    cave.report.set_pass_times(&pass_times);
                }
                return Ok(Some(cave));
            }
        }
        Ok(None)
    }
}
