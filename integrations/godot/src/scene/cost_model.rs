//! Predicts the main thread's time for a chunk, so that a large one is not started at the end of a frame's budget.

use std::{collections::HashMap, time::Duration};

use speleo::live::Layer;

/// The weight of the earlier samples, at each new one.
const DECAY: f32 = 0.9;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum StepKind {
    /// Creates a chunk's resource.
    Create(Layer),
    /// Puts it in the scene. Jolt builds a collider's tree then.
    Commit(Layer),
}

/// For each kind of step, exponentially weighted sums of the seconds and of the triangles.
#[derive(Default)]
pub struct CostModel(HashMap<StepKind, (f32, f32)>);

impl CostModel {
    pub fn estimate_time(&self, (kind, triangle_count): (StepKind, usize)) -> Duration {
        let (seconds, triangles) = self.0.get(&kind).copied().unwrap_or_default();
        Duration::try_from_secs_f32(seconds * triangle_count as f32 / triangles).unwrap_or_default()
    }

    pub fn record_time(&mut self, (kind, triangle_count): (StepKind, usize), time: Duration) {
        let (seconds, triangles) = self.0.entry(kind).or_default();
        *seconds = DECAY * *seconds + time.as_secs_f32();
        *triangles = DECAY * *triangles + triangle_count as f32;
    }
}
