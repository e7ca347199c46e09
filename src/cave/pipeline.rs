//! The methods of [`Pipeline`] that return a [`Cave`]. They are here because `gpu` is a lower layer than `cave`.

use super::Cave;
use crate::{
    Blueprint, Result,
    gpu::{JobOutput, Pipeline},
};

impl Pipeline {
    /// Returns the job's cave once, after its passes have completed. It never blocks.
    ///
    /// If a buffer overflowed, there is no cave yet, and the job has passes to record again.
    pub fn poll(&mut self) -> Result<Option<Cave>> {
        Ok(self.poll_job()?.map(create_cave))
    }

    /// Runs a job, and blocks until it is complete.
    pub fn generate(&mut self, blueprint: Blueprint) -> Result<Cave> {
        self.run_job(blueprint).map(create_cave)
    }
}

fn create_cave(output: JobOutput) -> Cave {
    Cave::new(output.blueprint, output.report, Some(output.mesh))
}
