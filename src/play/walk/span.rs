//! Spans, and the indexing of the tiled grid of columns that holds them.

use std::ops::Deref;

use glam::{IVec2, Vec3};

/// The side of a tile, in columns. A power of two.
pub(super) const TILE_SIZE: i32 = 32;
pub(super) const COLUMNS_PER_TILE: usize = (TILE_SIZE * TILE_SIZE) as usize;

/// The offsets of a column's 8-connected neighbours, in order of angle.
pub(super) const DIRECTIONS: [IVec2; 8] = [
    IVec2::new(1, 0),
    IVec2::new(1, 1),
    IVec2::new(0, 1),
    IVec2::new(-1, 1),
    IVec2::new(-1, 0),
    IVec2::new(-1, -1),
    IVec2::new(0, -1),
    IVec2::new(1, -1),
];
/// The offsets of its 4-connected neighbours, in the same order.
pub(super) const AXES: [IVec2; 4] = [DIRECTIONS[0], DIRECTIONS[2], DIRECTIONS[4], DIRECTIONS[6]];

/// What a capsule rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Support {
    /// The interior of a triangle.
    Face,
    /// A convex edge between two triangles that are within the walker's slope limit.
    Ridge,
    /// A convex edge of a steeper triangle, such as the edge of a step.
    Ledge,
    /// The walker swims.
    Water,
}

/// An interval of foot heights in one column at which the walker is in air and intersects nothing. A walker that can
/// crouch is crouched.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Span {
    pub column: IVec2,
    /// The foot height at rest, in metres.
    pub bottom: f32,
    /// The foot height at which the head touches the ceiling, in metres.
    pub top: f32,
    /// The contact normal at `bottom`.
    pub normal: Vec3,
    pub support: Support,
}

impl Span {
    /// The height of the point that a capsule of `radius` rests on, in metres.
    #[inline]
    pub fn compute_contact_height(&self, radius: f32) -> f32 {
        self.bottom + radius * (1.0 - self.normal.y)
    }
}

/// A span, with its identifier in a [`SpanSource`].
#[derive(Clone, Copy, Debug)]
pub(super) struct SpanRef<'a> {
    pub id: usize,
    pub span: &'a Span,
}

impl Deref for SpanRef<'_> {
    type Target = Span;

    #[inline]
    fn deref(&self) -> &Span {
        self.span
    }
}

/// Spans by column: those of a whole cave, or those around one tile.
pub(super) trait SpanSource {
    /// The distance between columns, in metres.
    fn pitch(&self) -> f32;

    /// The spans in `column`, lowest first, and the identifier of the first. Identifiers are consecutive.
    fn get_column_spans(&self, column: IVec2) -> (usize, &[Span]);

    #[inline(always)]
    fn iter_column(&self, column: IVec2) -> impl DoubleEndedIterator<Item = SpanRef<'_>> {
        let (first_id, spans) = self.get_column_spans(column);
        spans.iter().enumerate().map(move |(layer, span)| SpanRef { id: first_id + layer, span })
    }

    /// The highest span in `column` that overlaps the foot heights from `min_height` to `max_height`.
    #[inline(always)]
    fn find_span(&self, column: IVec2, min_height: f32, max_height: f32) -> Option<SpanRef<'_>> {
        self.iter_column(column).rfind(|span| span.bottom <= max_height).filter(|span| span.top >= min_height)
    }

    /// The position of the foot at rest in `span`.
    #[inline]
    fn get_foot_position(&self, span: &Span) -> Vec3 {
        Vec3::new(span.column.x as f32 * self.pitch(), span.bottom, span.column.y as f32 * self.pitch())
    }

    /// The horizontal distance to the adjacent column in `direction`, in metres.
    #[inline]
    fn compute_run(&self, direction: IVec2) -> f32 {
        self.pitch() * if direction.x * direction.y == 0 { 1.0 } else { std::f32::consts::SQRT_2 }
    }
}

/// The coordinates in the inclusive rectangle from `min` to `max`, in row-major order.
pub(super) fn iter_rectangle(min: IVec2, max: IVec2) -> impl Iterator<Item = IVec2> {
    (min.y..=max.y).flat_map(move |z| (min.x..=max.x).map(move |x| IVec2::new(x, z)))
}

#[inline]
pub(super) fn get_tile(column: IVec2) -> IVec2 {
    column >> TILE_SIZE.ilog2()
}

#[inline]
pub(super) fn get_index_in_tile(column: IVec2) -> usize {
    (column & (TILE_SIZE - 1)).dot(IVec2::new(1, TILE_SIZE)) as usize
}
