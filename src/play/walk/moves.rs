//! Everything that the walker can do at the limits of its settings: it strides, scrambles, jumps, slides and falls
//! between spans. These moves decide which floor is reachable, and which is a trap.

use glam::IVec2;

use super::span::{DIRECTIONS, Span, SpanRef, SpanSource, Support};
use crate::recipe::Walker;

/// The maximum length of a stride, in columns: enough to cross the edge of a step, which the capsule touches early.
const MAX_STRIDE_COLUMNS: i32 = 3;
/// The maximum length of a jump, in columns.
pub(super) const MAX_JUMP_COLUMNS: i32 = 6;

pub(super) struct MovementRules<'a, S> {
    spans: &'a S,
    walker: &'a Walker,
    /// The cosine of `walker.slope`.
    min_normal_y: f32,
    /// The tangent of `walker.slope`.
    max_gradient: f32,
}

impl<'a, S: SpanSource> MovementRules<'a, S> {
    pub fn new(spans: &'a S, walker: &'a Walker) -> Self {
        let slope = walker.slope.to_radians();
        Self { spans, walker, min_normal_y: libm::cosf(slope), max_gradient: libm::tanf(slope) }
    }

    /// Whether the contact under `span` is within the walker's slope limit.
    pub fn is_floor(&self, span: &Span) -> bool {
        span.normal.y >= self.min_normal_y
    }

    /// Whether the walker stays at rest in `span`: on a floor, or wedged between slopes.
    pub fn is_stable(&self, span: &Span) -> bool {
        self.is_floor(span) || self.iter_slide_targets(span).next().is_none()
    }

    /// The maximum height gain of one stride in `direction`, in metres.
    fn compute_max_rise(&self, direction: IVec2) -> f32 {
        self.walker.step.max(self.max_gradient * self.spans.compute_run(direction))
    }

    /// Whether two floor spans differ by at most `walker.step`, or lie on one slope. `run` is their horizontal
    /// distance if they are adjacent, and otherwise 0.
    fn is_within_step(&self, a: &Span, b: &Span, run: f32) -> bool {
        let (lower, upper) = if a.bottom < b.bottom { (a, b) } else { (b, a) };
        if matches!(upper.support, Support::Face | Support::Water) {
            return upper.bottom - lower.bottom <= self.walker.step.max(self.max_gradient * run);
        }
        // A capsule rolls over the edge of a step while its foot is still below it, so compare contact heights.
        let radius = self.walker.radius;
        let rise = upper.compute_contact_height(radius) - lower.compute_contact_height(radius);
        let normal_y = lower.normal.y.max(upper.normal.y);
        rise <= self.walker.step || rise <= run * (1.0 / (normal_y * normal_y) - 1.0).max(0.0).sqrt()
    }

    /// The adjacent spans that are lower than `span` and open to it.
    fn iter_slide_targets(&self, span: &Span) -> impl Iterator<Item = SpanRef<'a>> + use<'a, S> {
        let (spans, column, bottom) = (self.spans, span.column, span.bottom);
        DIRECTIONS
            .iter()
            .filter_map(move |&direction| spans.find_span(column + direction, bottom, bottom))
            .filter(move |next| next.bottom < bottom)
    }

    /// The first floor span in `direction`, if the heights of all spans up to it lie within one step.
    fn find_stride_target(&self, source: &Span, direction: IVec2) -> Option<SpanRef<'a>> {
        let max_rise = self.compute_max_rise(direction);
        let (mut min_bottom, mut max_bottom) = (source.bottom, source.bottom);
        let mut min_top = source.top;
        for column_count in 1..MAX_STRIDE_COLUMNS + 1 {
            let column = source.column + direction * column_count;
            let target = self.spans.find_span(column, max_bottom, min_bottom + max_rise)?;
            min_bottom = min_bottom.min(target.bottom);
            max_bottom = max_bottom.max(target.bottom);
            min_top = min_top.min(target.top);
            if max_bottom - min_bottom > max_rise || max_bottom > min_top {
                return None;
            }
            if self.is_floor(&target) {
                let run = if column_count == 1 { self.spans.compute_run(direction) } else { 0.0 };
                return self.is_within_step(source, &target, run).then_some(target);
            }
        }
        None
    }

    /// The span one column from `source` in `direction`, if it is at most a step above `origin`, the last stable span.
    fn find_scramble_target(&self, origin: &Span, source: &Span, direction: IVec2) -> Option<SpanRef<'a>> {
        let max_height = source.top.min(origin.bottom + self.compute_max_rise(direction));
        let target = self.spans.find_span(source.column + direction, source.bottom, max_height)?;
        let run = if source.column == origin.column { self.spans.compute_run(direction) } else { 0.0 };
        let is_too_high = self.is_floor(&target)
            && target.bottom > origin.bottom
            && !self.is_within_step(origin, &target, run);
        (!is_too_high).then_some(target)
    }

    /// Breadth-first search over steep ground within one stride of the stable span `origin`. Appends every span that
    /// the walker can scramble to, unless it is in `targets` already.
    fn append_scramble_targets(&self, origin: SpanRef<'a>, targets: &mut Vec<SpanRef<'a>>) {
        // For each nearby column, the identifier of the span that was last added.
        const SIDE: i32 = 2 * MAX_STRIDE_COLUMNS + 1;
        let mut last_ids = [u32::MAX; (SIDE * SIDE) as usize];
        let get_index = |span: &Span| {
            (span.column - origin.column + MAX_STRIDE_COLUMNS).dot(IVec2::new(1, SIDE)) as usize
        };
        targets.iter().chain([&origin]).for_each(|span| last_ids[get_index(span)] = span.id as u32);
        let mut cursor = targets.len();
        let mut source = origin;
        loop {
            for direction in DIRECTIONS {
                let Some(target) = self.find_scramble_target(&origin, &source, direction) else { continue };
                let last_id = std::mem::replace(&mut last_ids[get_index(&target)], target.id as u32);
                let is_new = last_id == u32::MAX
                    || last_id != target.id as u32 && targets.iter().all(|other| other.id != target.id);
                if is_new {
                    targets.push(target);
                }
            }
            let Some(offset) = targets[cursor..].iter().position(|span| {
                (span.column - origin.column).abs().max_element() < MAX_STRIDE_COLUMNS
                    && !self.is_floor(span)
                    && span.bottom >= origin.bottom - self.walker.step
            }) else {
                return;
            };
            source = targets[cursor + offset];
            cursor += offset + 1;
        }
    }

    /// The spans that the walker passes over if it rises by up to `height` metres from `origin`, and then moves in
    /// `direction`. They end before an obstacle or a gap in the floor.
    pub fn iter_jump_spans(
        &self,
        origin: &Span,
        direction: IVec2,
        height: f32,
    ) -> impl Iterator<Item = SpanRef<'a>> + use<'a, S> {
        let (spans, column, min_bottom) = (self.spans, origin.column, origin.bottom - self.walker.step);
        let mut min_height = origin.bottom;
        let mut max_height = origin.top.min(origin.bottom + height);
        (1..MAX_JUMP_COLUMNS + 1).map_while(move |column_count| {
            let span = spans.find_span(column + direction * column_count, min_height, max_height)?;
            min_height = min_height.max(span.bottom);
            max_height = max_height.min(span.top);
            (span.bottom >= min_bottom).then_some(span)
        })
    }

    /// Appends the steep spans that a jump in `direction` can land on, and the floor beyond them.
    fn append_jump_targets(&self, origin: &Span, direction: IVec2, targets: &mut Vec<SpanRef<'a>>) {
        let Walker { radius, jump_height, .. } = *self.walker;
        for span in self.iter_jump_spans(origin, direction, jump_height) {
            if !self.is_floor(&span) {
                targets.push(span);
                continue;
            }
            if span.compute_contact_height(radius) - origin.compute_contact_height(radius) <= jump_height {
                targets.push(span);
            }
            return;
        }
    }

    /// The span where the walker comes to rest after a move in `direction`; `None` if the move is blocked.
    pub fn find_move_target(&self, span: &Span, direction: IVec2) -> Option<SpanRef<'a>> {
        let target = self.find_stride_target(span, direction).or_else(|| {
            self.find_scramble_target(span, span, direction)
                .filter(|next| self.is_floor(next) || next.bottom < span.bottom)
        })?;
        Some(self.find_landing(target))
    }

    /// The stable span at which steepest descent from `span` ends.
    pub fn find_landing(&self, mut span: SpanRef<'a>) -> SpanRef<'a> {
        while !self.is_floor(&span)
            && let Some(lowest) = self.iter_slide_targets(&span).min_by(|a, b| a.bottom.total_cmp(&b.bottom))
        {
            span = lowest;
        }
        span
    }

    /// Overwrites `targets` with the end of every move from `span`. Returns the number of strides, which come first,
    /// join two floor spans, and are reversible.
    pub fn collect_targets(&self, span: SpanRef<'a>, targets: &mut Vec<SpanRef<'a>>) -> usize {
        targets.clear();
        if !self.is_floor(&span) {
            self.iter_slide_targets(&span).for_each(|target| targets.push(target));
            if targets.is_empty() {
                self.append_scramble_targets(span, targets);
            }
            return 0;
        }
        let mut is_blocked = [true; DIRECTIONS.len()];
        for (direction, is_blocked) in DIRECTIONS.into_iter().zip(&mut is_blocked) {
            if let Some(target) = self.find_stride_target(&span, direction) {
                targets.push(target);
                *is_blocked = false;
            }
        }
        let stride_count = targets.len();
        if stride_count < DIRECTIONS.len() {
            self.append_scramble_targets(span, targets);
            if self.walker.can_jump() {
                for (direction, _) in
                    DIRECTIONS.into_iter().zip(is_blocked).filter(|&(_, is_blocked)| is_blocked)
                {
                    self.append_jump_targets(&span, direction, targets);
                }
            }
        }
        stride_count
    }
}
