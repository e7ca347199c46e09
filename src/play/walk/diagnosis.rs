//! Diagnoses a cave's faults for repair, and computes the fills that remove its traps.

use rustc_hash::FxHashSet;

use super::{
    Access, Fault, Floor, Walk,
    span::{DIRECTIONS, SpanSource},
};
use crate::{
    corridor::{Diagnosis, PitFill},
    math::MinHeap,
};

/// The maximum depth of a pit that is filled, in metres. A deeper one is a passage.
const MAX_PIT_DEPTH: f32 = 2.5;
/// The maximum number of spans that a filled pit covers.
const MAX_PIT_SPAN_COUNT: usize = 1500;
/// The minimum depth of a fill, in metres, because a low ceiling can trap the walker in a shallow pit.
const MIN_FILL_DEPTH: f32 = 0.2;
/// The priority flood orders heights as integer millimetres.
const MILLIMETRES_PER_METRE: f32 = 1e3;

impl Walk {
    pub(crate) fn diagnose(&self) -> Diagnosis {
        if self.faults.is_empty() {
            Diagnosis::Playable
        } else if self.faults.iter().all(|fault| matches!(fault, Fault::Trap(_))) {
            self.floor.compute_pit_fills().map_or(Diagnosis::Blocked, Diagnosis::Pits)
        } else {
            Diagnosis::Blocked
        }
    }
}

impl Floor {
    /// The fills that raise every trap to its rim; `None` if any pit is too large.
    pub(super) fn compute_pit_fills(&self) -> Option<Vec<PitFill>> {
        let mut trap_spans = self.list_trap_spans();
        trap_spans.sort_by(|&a, &b| self.get_position(a).y.total_cmp(&self.get_position(b).y));
        let radius = self.walker().radius + self.pitch();
        let mut fills = Vec::new();
        let mut filled_spans = FxHashSet::default();
        for trap_span in trap_spans {
            if filled_spans.contains(&trap_span) {
                continue;
            }
            let (pit_spans, rim_height) = self.flood_pit(trap_span)?;
            let fill_height = rim_height.max(self.get_position(trap_span).y + MIN_FILL_DEPTH);
            // The flood visits low ground first, so one fill serves a block of 2 × 2 columns.
            let mut blocks = FxHashSet::default();
            for &span in
                pit_spans.iter().filter(|&&span| blocks.insert(self.graph.grid.get_span(span).column >> 1))
            {
                let foot = self.get_position(span);
                fills.push(PitFill { top: foot.with_y(fill_height), radius, depth: fill_height - foot.y });
            }
            filled_spans.extend(pit_spans);
        }
        Some(fills)
    }

    /// Priority flood from a trap until it spills onto safe floor. Returns the flooded spans and the rim's height.
    fn flood_pit(&self, trap_span: usize) -> Option<(Vec<usize>, f32)> {
        let grid = &self.graph.grid;
        let base_height = grid.get_span(trap_span).bottom;
        let mut frontier = MinHeap::from_iter([(0, trap_span)]);
        let mut visited = FxHashSet::from_iter([trap_span]);
        let mut flooded = Vec::new();
        let mut interior_count = 1;
        let mut rim_height = base_height;
        while flooded.len() < MAX_PIT_SPAN_COUNT && rim_height < base_height + MAX_PIT_DEPTH {
            let (_, index) = frontier.pop()?;
            let span = grid.get_span(index);
            if span.bottom > rim_height {
                interior_count = flooded.len();
                rim_height = span.bottom;
            }
            if self.find_spot_index(index).is_some()
                && self.get_access(grid.locate_span(index)) == Access::Safe
            {
                // The spans flooded since the last rise are on the slope outside the rim.
                flooded.truncate(interior_count);
                return Some((flooded, rim_height));
            }
            flooded.push(index);
            for next in DIRECTIONS.iter().flat_map(|&direction| grid.iter_column(span.column + direction)) {
                if next.bottom <= span.top && next.top >= span.bottom && visited.insert(next.id) {
                    frontier.push((((next.bottom - base_height) * MILLIMETRES_PER_METRE) as i32, next.id));
                }
            }
        }
        None
    }
}
