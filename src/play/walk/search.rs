//! Spatial searches over spans: the span for a position, and the end spans of a climb.

use glam::{Vec3, Vec3Swizzles};

use super::{
    clearance::ClearanceGrid,
    moves::MovementRules,
    span::{SpanRef, SpanSource, iter_rectangle},
};
use crate::{corridor::Climb, recipe::Walker};

/// The maximum distance from the entrance, or from an end of a climb, to its floor span, in metres.
const SNAP_RADIUS: f32 = 1.5;
/// The limit on the radius of a nearest-span query, in metres.
const MAX_QUERY_RADIUS: f32 = 64.0;
/// Height differences up to this, in metres, do not affect which column a planned position snaps to. The choice is
/// therefore the same on any collider of one cave.
const SNAP_HEIGHT_TOLERANCE: f32 = 1.0;

/// The nearest span within `max_radius` metres of `point` that satisfies `predicate`, where the first
/// `height_tolerance` metres of height count for nothing. The search radius doubles until it contains one.
pub(super) fn find_nearest_span<'a>(
    grid: &'a ClearanceGrid,
    point: Vec3,
    max_radius: f32,
    height_tolerance: f32,
    predicate: impl Fn(SpanRef<'a>) -> bool,
) -> Option<SpanRef<'a>> {
    let centre = grid.get_column(point);
    let max_radius = max_radius.min(MAX_QUERY_RADIUS);
    let mut radius = grid.pitch();
    loop {
        let half_extent = (radius / grid.pitch()) as i32 + 1;
        let mut nearest = None;
        let mut min_distance = radius;
        for column in iter_rectangle(centre - half_extent, centre + half_extent) {
            for span in grid.iter_column(column) {
                let offset = grid.get_foot_position(&span) - point;
                let distance = offset.xz().extend((offset.y.abs() - height_tolerance).max(0.0)).length();
                // Of two spans in one column, the one that is nearer in height wins. Otherwise the first does.
                let is_nearer = distance < min_distance
                    || distance == min_distance
                        && nearest.is_none_or(|other: SpanRef<'_>| {
                            other.column == column && offset.y.abs() < (other.bottom - point.y).abs()
                        });
                if is_nearer && offset.length() <= max_radius && predicate(span) {
                    (nearest, min_distance) = (Some(span), distance);
                }
            }
        }
        if nearest.is_some() || radius >= max_radius {
            return nearest;
        }
        radius *= 2.0;
    }
}

/// The span that represents the planned position `point`.
pub(super) fn snap_to_span<'a>(
    grid: &'a ClearanceGrid,
    point: Vec3,
    max_radius: f32,
    predicate: impl Fn(SpanRef<'a>) -> bool,
) -> Option<SpanRef<'a>> {
    find_nearest_span(grid, point, max_radius, SNAP_HEIGHT_TOLERANCE, predicate)
}

/// The floor span within [`SNAP_RADIUS`] of `point`; else the one that a fall from `point` ends on; else the nearest
/// within `fallback_radius` metres. Each of the three searches tries the spans that satisfy `is_preferred` first.
pub(super) fn find_floor_span<'a>(
    grid: &'a ClearanceGrid,
    walker: &'a Walker,
    point: Vec3,
    fallback_radius: f32,
    is_preferred: impl Fn(usize) -> bool,
) -> Option<SpanRef<'a>> {
    let rules = MovementRules::new(grid, walker);
    let snap = |point: Vec3, radius: f32| {
        snap_to_span(grid, point, radius, |span| rules.is_floor(&span) && is_preferred(span.id))
            .or_else(|| snap_to_span(grid, point, radius, |span| rules.is_floor(&span)))
    };
    snap(point, SNAP_RADIUS)
        .or_else(|| {
            let span = grid.find_span(grid.get_column(point), point.y - walker.height, point.y)?;
            snap(grid.get_foot_position(&rules.find_landing(span)), SNAP_RADIUS)
        })
        .or_else(|| snap(point, fallback_radius))
}

/// The floor spans at the foot and the head of `climb`, if the walker fits vertically up from the first and then
/// horizontally across to the second. Both satisfy `is_allowed`.
pub(super) fn find_climb_spans(
    grid: &ClearanceGrid,
    walker: &Walker,
    climb: &Climb,
    is_allowed: impl Fn(usize) -> bool,
) -> Option<[usize; 2]> {
    let rules = MovementRules::new(grid, walker);
    let snap =
        |point| snap_to_span(grid, point, SNAP_RADIUS, |span| rules.is_floor(&span) && is_allowed(span.id));
    let (foot, head) = (snap(climb.foot)?, snap(climb.head)?);
    let traversed_spans: Vec<SpanRef<'_>> = grid
        .iter_columns_along(grid.get_foot_position(&foot), grid.get_foot_position(&head))
        .map(|column| grid.find_span(column, head.bottom, head.bottom + walker.step))
        .collect::<Option<_>>()?;
    let max_bottom = traversed_spans.iter().map(|span| span.bottom).fold(head.bottom, f32::max);
    let has_headroom = traversed_spans.iter().all(|span| span.top >= max_bottom);
    (traversed_spans[0].id == foot.id && has_headroom).then_some([foot.id, head.id])
}
