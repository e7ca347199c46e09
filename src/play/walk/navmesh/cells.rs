//! The routed floor of one tile as a mesh with one quadrilateral for each span.
//!
//! Spans that a stride joins share a side. A corner on the border of the floor is moved in until it is almost on the
//! lines between the spans' columns, where the capsule is known to fit. A single file of spans is thus a thin strip.

use glam::IVec2;

use crate::play::walk::{floor::Floor, route::Move, span::AXES, water_levels::WaterLevels};

/// Horizontal coordinates are integers, with this many units between columns, so that every orientation test is exact.
pub(super) const UNITS_PER_COLUMN: i32 = 8;
/// How far a corner on the border moves towards the columns, and how far one in an inner corner moves out, in units.
const BORDER_INSET: i32 = 3;
const INNER_CORNER_OUTSET: i32 = 1;

/// A vertex. Two tiles compute identical ones on their common border.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct GridVertex {
    /// The x and z coordinates, in units.
    pub point: IVec2,
    /// In metres.
    pub height: f32,
}

impl GridVertex {
    pub fn to_key(self) -> (IVec2, u32) {
        (self.point, self.height.to_bits())
    }
}

/// What lies beyond a side of a polygon.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Side {
    /// Another polygon of the tile.
    Interior,
    /// Nothing that is routed.
    Wall,
    /// A polygon of the adjacent tile along this member of [`AXES`].
    Tile(u8),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Cell {
    /// The foot position in the span.
    pub centre: GridVertex,
    pub movement: Move,
    /// Corner `i` lies between axes `i` and `i + 1`.
    pub corners: [GridVertex; 4],
    /// Side `i` runs from corner `i` to corner `i + 1`.
    pub sides: [Side; 4],
}

/// A span, as its tile and its index in that tile.
type SpanLocation = (usize, usize);

/// The index in `tile` of each routed span that has a stride, and its cell.
pub(super) fn build_cells(floor: &Floor, tile: usize, water: &WaterLevels) -> (Vec<usize>, Vec<Cell>) {
    let grid = &floor.graph.grid;
    let (spans, nodes) = (&grid.tiles[tile].spans, &floor.graph.tiles[tile].route_nodes);
    let indices: Vec<usize> = (0..spans.len())
        .filter(|&index| floor.is_routed(grid.base_ids[tile] + index) && nodes[index].has_strides())
        .collect();
    let depths = water.compute_depths(grid.tiles[tile].coordinate, spans);
    let cells = indices.iter().map(|&index| Cell {
        centre: GridVertex { point: spans[index].column * UNITS_PER_COLUMN, height: spans[index].bottom },
        movement: Move::from_span(&spans[index], &nodes[index], depths[index]),
        corners: std::array::from_fn(|corner| compute_corner(floor, (tile, index), corner)),
        sides: std::array::from_fn(|side| {
            let axis = (side + 1) % 4;
            match follow_stride(floor, (tile, index), axis) {
                None => Side::Wall,
                Some((other_tile, _)) if other_tile == tile => Side::Interior,
                Some(_) => Side::Tile(axis as u8),
            }
        }),
    });
    let cells = cells.collect();
    (indices, cells)
}

#[inline]
fn follow_stride(floor: &Floor, (tile, index): SpanLocation, axis: usize) -> Option<SpanLocation> {
    let target = floor.graph.tiles[tile].route_nodes[index].strides[axis]?;
    Some(floor.graph.grid.locate_window_span(tile, target))
}

/// The direction from a column to its `corner`.
fn get_corner_direction(corner: usize) -> IVec2 {
    AXES[corner % 4] + AXES[(corner + 1) % 4]
}

/// The vertex at `corner` of `span`. It depends only on the chain of spans that strides join around that corner.
fn compute_corner(floor: &Floor, span: SpanLocation, corner: usize) -> GridVertex {
    let get_span = |(tile, index): SpanLocation| &floor.graph.grid.tiles[tile].spans[index];
    // Indexed by the corner that each span of the chain has there. The next span has the next corner.
    let mut heights = [0.0; 4];
    heights[corner] = get_span(span).bottom;
    let (mut first_corner, mut first, mut span_count) = (corner, span, 1);
    let (mut last_corner, mut last) = (corner, span);
    while span_count < 4
        && let Some(next) = follow_stride(floor, last, last_corner)
    {
        (last_corner, last, span_count) = ((last_corner + 1) % 4, next, span_count + 1);
        heights[last_corner] = get_span(last).bottom;
    }
    while span_count < 4
        && let Some(previous) = follow_stride(floor, first, (first_corner + 1) % 4)
    {
        (first_corner, first, span_count) = ((first_corner + 3) % 4, previous, span_count + 1);
        heights[first_corner] = get_span(first).bottom;
    }
    let point =
        get_span(span).column * UNITS_PER_COLUMN + get_corner_direction(corner) * (UNITS_PER_COLUMN / 2);
    if span_count == 4 && follow_stride(floor, last, last_corner) == Some(first) {
        return GridVertex { point, height: heights.iter().sum::<f32>() / 4.0 };
    }
    // The two spans of the chain that the vertex lies between.
    let [a, b] = [[0, 0], [0, 1], [0, 2], [1, 2]][span_count - 1].map(|offset| (first_corner + offset) % 4);
    let shift = if span_count == 3 {
        get_corner_direction(first_corner + 1) * INNER_CORNER_OUTSET
    } else {
        (get_corner_direction(a) + get_corner_direction(b)) / 2 * -BORDER_INSET
    };
    GridVertex { point: point + shift, height: (heights[a] + heights[b]) / 2.0 }
}
