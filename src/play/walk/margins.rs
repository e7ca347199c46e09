//! The moves that keep a margin from the walker's limits. Routes and the navmesh use only these, so that a character
//! controller that steers straight at their points follows them in both directions.
//!
//! A controller climbs a step by lifting its capsule a whole `step`, moving it forward and lowering it. That needs the
//! headroom for the lift, a tread at the foot of the step on which the capsule does not slide away, and gentle ground
//! to lower it onto.

use std::ops::Range;

use glam::{IVec2, Vec3Swizzles};

use super::{
    moves::{MAX_JUMP_COLUMNS, MovementRules},
    span::{DIRECTIONS, Span, SpanRef, SpanSource, Support},
};
use crate::recipe::Walker;

/// Ground is gentle if it is this much less steep than `walker.slope`, in degrees.
const SLOPE_MARGIN: f32 = 4.0;
/// The slopes of the faces that cannot be a riser, in degrees above `walker.slope`. A controller slides up such a face
/// until it stalls, where a steeper one makes it step.
const STALLING_SLOPES: [f32; 2] = [-1.0, 10.0];
/// Ground is a tread, from which a step or a jump may start, up to this fraction of `walker.slope`.
const TREAD_SLOPE_FRACTION: f32 = 0.7;
/// The fraction of `walker.step` and of `walker.jump_height` that is used.
const RISE_FRACTION: f32 = 0.86;
/// The clearance over the capsule, in addition to its skin, in metres.
const HEAD_MARGIN: f32 = 0.03;
/// A rise that exceeds the gradients at both of its ends by this many columns' pitch hides a step.
const HIDDEN_STEP_RISE: f32 = 0.06;
/// The maximum distance from a riser to the ground at its foot or its top, in columns.
const MAX_RISER_COLUMNS: i32 = 2;
/// How many columns from a span the test of a step reads: the riser, and the landing beyond it.
pub(super) const STEP_SEARCH_COLUMNS: i32 = MAX_RISER_COLUMNS + 1;

/// A reversible move to the adjacent column.
#[derive(Clone, Copy)]
pub(super) struct Stride<'a> {
    pub target: SpanRef<'a>,
    /// Whether the capsule touches ground that is not gentle.
    pub is_step: bool,
    /// How much taller the capsule could be, in metres.
    pub spare_headroom: f32,
}

pub(super) struct MarginRules<'a, S> {
    spans: &'a S,
    walker: &'a Walker,
    limits: MovementRules<'a, S>,
    gentle_normal_y: f32,
    tread_normal_y: f32,
    stalling_normal_ys: Range<f32>,
    /// The maximum rise of gentle ground between two columns, in metres.
    max_gentle_rise: f32,
    max_step_rise: f32,
}

impl<'a, S: SpanSource> MarginRules<'a, S> {
    pub fn new(spans: &'a S, walker: &'a Walker) -> Self {
        let gentle_slope = (walker.slope - SLOPE_MARGIN).to_radians();
        let [max_stalling_normal_y, min_stalling_normal_y] =
            STALLING_SLOPES.map(|offset| libm::cosf((walker.slope + offset).to_radians()));
        Self {
            stalling_normal_ys: min_stalling_normal_y..max_stalling_normal_y,
            spans,
            walker,
            limits: MovementRules::new(spans, walker),
            gentle_normal_y: libm::cosf(gentle_slope),
            tread_normal_y: libm::cosf((TREAD_SLOPE_FRACTION * walker.slope).to_radians()),
            max_gentle_rise: libm::tanf(gentle_slope) * spans.pitch(),
            max_step_rise: RISE_FRACTION * walker.step,
        }
    }

    fn is_gentle(&self, span: &Span) -> bool {
        span.normal.y >= self.gentle_normal_y
    }

    pub fn is_tread(&self, span: &Span) -> bool {
        span.normal.y >= self.tread_normal_y
    }

    fn compute_contact_rise(&self, lower: &Span, upper: &Span) -> f32 {
        upper.compute_contact_height(self.walker.radius) - lower.compute_contact_height(self.walker.radius)
    }

    /// The lowest span in the adjacent column that is open at the foot of `span`.
    #[inline(always)]
    fn find_adjacent(&self, span: &Span, direction: IVec2) -> Option<SpanRef<'a>> {
        self.spans.iter_column(span.column + direction).find(|next| next.top >= span.bottom)
    }

    /// The spare headroom of a step up in `direction` from the tread `lower`; `None` if the step is too high, leads onto
    /// more steep ground or a single column, or does not fit. `min_top` is the lowest top of its spans.
    fn measure_step(&self, [lower, upper]: [&Span; 2], direction: IVec2, mut min_top: f32) -> Option<f32> {
        let is_top_wide = [direction.perp(), -direction.perp()]
            .into_iter()
            .any(|side| self.find_adjacent(upper, side).is_some_and(|beside| self.is_gentle(&beside)));
        if !is_top_wide {
            return None;
        }
        if let Some(landing) = self.find_adjacent(upper, direction) {
            if !self.is_gentle(&landing) && landing.bottom > upper.bottom {
                return None;
            }
            min_top = min_top.min(landing.top);
        }
        // The capsule may have slid part of the way up before it is lifted.
        let spare_headroom = min_top - (lower.bottom.midpoint(upper.bottom) + self.walker.step + HEAD_MARGIN);
        (self.compute_contact_rise(lower, upper) <= self.max_step_rise && spare_headroom >= 0.0)
            .then_some(spare_headroom)
    }

    /// The spare headroom of `span`, if a route may pass through it: it is gentle, or on the riser of a step.
    pub fn measure_span(&self, span: &Span) -> Option<f32> {
        if self.is_gentle(span) { Some(f32::INFINITY) } else { self.measure_riser(span) }
    }

    /// Follows the line of steepest descent through `riser`, down to a tread and up to gentle ground.
    fn measure_riser(&self, riser: &Span) -> Option<f32> {
        // The contact is at least this far above a tread that the capsule clears.
        if self.walker.radius * (self.tread_normal_y - riser.normal.y) > self.max_step_rise {
            return None;
        }
        if riser.support == Support::Face && self.stalling_normal_ys.contains(&riser.normal.y) {
            return None;
        }
        let downhill = quantize_direction(riser);
        let mut min_top = riser.top;
        let mut find_end = |direction: IVec2, min_normal_y: f32| {
            let mut span = riser;
            for _ in 0..MAX_RISER_COLUMNS {
                span = self.find_adjacent(span, direction)?.span;
                min_top = min_top.min(span.top);
                if (span.bottom - riser.bottom).abs() > self.max_step_rise {
                    return None;
                }
                if span.normal.y >= min_normal_y {
                    return Some(span);
                }
            }
            None
        };
        let lower = find_end(downhill, self.tread_normal_y)?;
        let upper = find_end(-downhill, self.gentle_normal_y)?;
        self.measure_step([lower, upper], -downhill, min_top).filter(|_| lower.bottom <= riser.bottom)
    }

    /// Whether the capsule rolls over a steep edge between the gentle spans `lower` and `upper`.
    fn has_hidden_step(&self, lower: &Span, upper: &Span) -> bool {
        let rise = upper.bottom - lower.bottom;
        if rise > self.max_gentle_rise {
            return true;
        }
        // On an edge, the normal's y component falls by 1 for each radius that the capsule descends.
        if upper.normal.y - rise / self.walker.radius >= self.gentle_normal_y {
            return false;
        }
        let direction = (upper.column - lower.column).as_vec2();
        let [lower_gradient, upper_gradient] =
            [lower, upper].map(|span| -span.normal.xz().dot(direction) / span.normal.y);
        upper.support == Support::Ledge
            || rise > self.spans.pitch() * (lower_gradient.max(upper_gradient) + HIDDEN_STEP_RISE)
    }

    /// The stride along `axis` from `source`, if both of its ends pass [`Self::measure_span`]. The caller checks that.
    /// The result is symmetric.
    pub fn find_stride(&self, source: SpanRef<'a>, axis: IVec2) -> Option<Stride<'a>> {
        let target = self.find_adjacent(&source, axis)?;
        let is_ascent = (source.bottom, source.column.to_array()) < (target.bottom, target.column.to_array());
        let (lower, upper) = if is_ascent { (source, target) } else { (target, source) };
        let min_top = lower.top.min(upper.top);
        let spare_headroom = min_top - (upper.bottom + HEAD_MARGIN);
        if upper.bottom - lower.bottom > self.max_step_rise.max(self.max_gentle_rise)
            || spare_headroom < 0.0
            || self.find_adjacent(&target, -axis)?.id != source.id
        {
            return None;
        }
        if !self.is_gentle(&lower) || !self.is_gentle(&upper) {
            return Some(Stride { target, is_step: true, spare_headroom });
        }
        if !self.has_hidden_step(&lower, &upper) {
            return Some(Stride { target, is_step: false, spare_headroom });
        }
        let spare_headroom = self
            .measure_step([lower.span, upper.span], upper.column - lower.column, min_top)?
            .min(spare_headroom);
        self.is_tread(&lower).then_some(Stride { target, is_step: true, spare_headroom })
    }

    /// The tread that a jump from the tread `source` along `axis` lands on, if it is higher than a step.
    fn find_jump_up(&self, source: &Span, axis: IVec2) -> Option<SpanRef<'a>> {
        let max_rise = RISE_FRACTION * self.walker.jump_height;
        let (mut max_bottom, mut min_top) = (source.bottom, source.top);
        let target = self.limits.iter_jump_spans(source, axis, max_rise).find(|span| {
            (max_bottom, min_top) = (max_bottom.max(span.bottom), min_top.min(span.top));
            self.is_tread(span)
        })?;
        let is_jump = (self.max_step_rise..=max_rise).contains(&self.compute_contact_rise(source, &target));
        (is_jump && min_top >= max_bottom + HEAD_MARGIN).then_some(target)
    }

    /// The other end of a jump along `axis`: up from `source`, or down from it where the walker can jump back.
    pub fn find_jump(&self, source: SpanRef<'a>, axis: IVec2) -> Option<SpanRef<'a>> {
        if !self.walker.can_jump() || !self.is_tread(&source) {
            return None;
        }
        self.find_jump_up(&source, axis).or_else(|| {
            let (min_height, max_height) = (source.bottom, source.bottom + self.walker.step);
            let lower = (1..=MAX_JUMP_COLUMNS)
                .map_while(|count| self.spans.find_span(source.column + axis * count, min_height, max_height))
                .find(|span| self.is_tread(span))?;
            (self.find_jump_up(&lower, -axis)?.id == source.id).then_some(lower)
        })
    }
}

/// The member of [`DIRECTIONS`] that is nearest to the horizontal part of the contact normal.
fn quantize_direction(span: &Span) -> IVec2 {
    /// The tangent of 22.5°.
    const SECTOR_TANGENT: f32 = std::f32::consts::SQRT_2 - 1.0;
    let normal = span.normal.xz();
    let is_significant = normal.abs().cmpgt(glam::Vec2::splat(SECTOR_TANGENT * normal.abs().max_element()));
    let direction = IVec2::select(is_significant, normal.signum().as_ivec2(), IVec2::ZERO);
    if direction == IVec2::ZERO { DIRECTIONS[0] } else { direction }
}
