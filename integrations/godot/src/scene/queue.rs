//! Spreads a stream's events over frames.
//!
//! The resources of a batch are all created before any is put in the scene, so that the chunks of a dig appear
//! together, and a new cave replaces the old one in few frames.

use std::{
    collections::{HashSet, VecDeque},
    time::{Duration, Instant},
};

use speleo::live::{Layer, StreamEvent};

use super::{
    change::{Change, ChangeBuilder, Notice, count_triangles},
    cost_model::{CostModel, StepKind},
    nodes::CaveNodes,
};
use crate::Result;

pub struct UpdateQueue {
    builder: ChangeBuilder,
    events: VecDeque<StreamEvent>,
    changes: VecDeque<Change>,
    /// Whether `changes` is a complete batch.
    is_committing: bool,
    cost_model: CostModel,
}

/// Removes each event that a later one overwrites, so that the backlog is at most one cave however fast recipes change.
fn remove_superseded_events(events: Vec<StreamEvent>) -> VecDeque<StreamEvent> {
    let (mut later_chunks, mut later_ready_regions) = (HashSet::new(), HashSet::new());
    let mut current_events = VecDeque::with_capacity(events.len());
    for event in events.into_iter().rev() {
        let is_current = match event {
            StreamEvent::ChunkAdded(key, _)
            | StreamEvent::ChunkChanged(key, _)
            | StreamEvent::ChunkRemoved(key) => later_chunks.insert(key),
            StreamEvent::RegionReady { region, .. } => later_ready_regions.insert(region),
            StreamEvent::RegionRemoved(region) => {
                later_ready_regions.insert(region);
                true
            }
            _ => true,
        };
        if is_current {
            current_events.push_front(event);
        }
    }
    current_events
}

impl UpdateQueue {
    pub fn new() -> Result<Self> {
        Ok(Self {
            builder: ChangeBuilder::new()?,
            events: VecDeque::new(),
            changes: VecDeque::new(),
            is_committing: false,
            cost_model: CostModel::default(),
        })
    }

    pub fn is_empty(&self) -> bool {
        self.events.is_empty() && self.changes.is_empty()
    }

    /// Takes all of `events` if the queue is empty, and otherwise none.
    pub fn refill(&mut self, events: impl Iterator<Item = StreamEvent>) {
        if self.is_empty() {
            self.events = remove_superseded_events(events.collect());
        }
    }

    /// The kind and the triangle count of the next step, if it handles a chunk.
    fn get_next_workload(&self) -> Option<(StepKind, usize)> {
        match (self.is_committing, self.changes.front(), self.events.front()) {
            (true, Some(Change::SetChunk { key, triangle_count, .. }), _) => {
                Some((StepKind::Commit(key.layer), *triangle_count))
            }
            (false, _, Some(StreamEvent::ChunkAdded(key, data) | StreamEvent::ChunkChanged(key, data))) => {
                Some((StepKind::Create(key.layer), count_triangles(data)))
            }
            _ => None,
        }
    }

    /// Takes one step, and then each that is expected to end within `budget` of `start_time`.
    pub fn advance(&mut self, nodes: &mut CaveNodes, start_time: Instant, budget: Duration) -> Vec<Notice> {
        let mut notices = Vec::new();
        let mut previous_kind = None;
        let mut is_first_step = true;
        while !self.is_empty() {
            let workload = self.get_next_workload();
            let kind = workload.map(|(kind, _)| kind);
            let expected_time =
                workload.map_or(Duration::ZERO, |workload| self.cost_model.estimate_time(workload));
            // The rock of a dig gets a whole frame, because there are cracks while only part of it is replaced.
            let starts_rock = kind == Some(StepKind::Commit(Layer::Rock)) && kind != previous_kind;
            if !is_first_step && (starts_rock || start_time.elapsed() + expected_time >= budget) {
                break;
            }
            let step_start_time = Instant::now();
            notices.extend(self.take_step(nodes));
            if let Some(workload) = workload {
                self.cost_model.record_time(workload, step_start_time.elapsed());
            }
            (previous_kind, is_first_step) = (kind, false);
        }
        notices
    }

    fn take_step(&mut self, nodes: &mut CaveNodes) -> Option<Notice> {
        if self.is_committing {
            self.is_committing = self.changes.len() > 1;
            return nodes.apply_change(self.changes.pop_front()?);
        }
        self.builder.convert_event(&mut self.events, &mut self.changes);
        let is_region_complete = matches!(self.changes.back(), Some(Change::Notify(Notice::RegionReady(_))));
        self.is_committing = !self.changes.is_empty() && (is_region_complete || self.events.is_empty());
        None
    }
}
