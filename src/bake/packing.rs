//! Packs charts into an atlas with a skyline, by their outlines.
//!
//! The unit is a cell of 4 × 4 texels, and no two charts share one. A chart also owns every cell that is adjacent to one
//! that it touches. Block compression and the first two mipmaps therefore never mix two charts.

use std::ops::Range;

use glam::{UVec2, Vec2};

/// The side of a cell, in texels.
pub(super) const CELL_SIZE: u32 = 4;
/// The maximum side of an atlas, in texels.
pub(crate) const MAX_ATLAS_SIDE: u32 = 2048;
/// The cost of the empty cells above a chart, relative to that of placing its cells one row lower.
const WASTE_WEIGHT: u32 = 2;

/// The cells that a chart owns.
#[derive(Clone, Debug)]
pub(super) struct Outline {
    /// The rows of each column.
    pub columns: Vec<Range<u32>>,
    pub row_count: u32,
}

impl Outline {
    /// Also returns the corner of the first cell. `triangles` are connected, and in texels.
    pub fn new(triangles: &[[Vec2; 3]]) -> (Self, Vec2) {
        let points = triangles.as_flattened().iter();
        let (min, max) =
            points.fold((Vec2::MAX, Vec2::MIN), |(min, max), &point| (min.min(point), max.max(point)));
        let to_cells = |point: Vec2| (point - min) / CELL_SIZE as f32;
        let last_cell = to_cells(max).as_uvec2();
        let row_count = last_cell.y + 3;
        let mut columns = vec![row_count..0; last_cell.x as usize + 3];
        for &[a, b, c] in triangles {
            for edge in [[a, b], [b, c], [c, a]] {
                let [start, end] = edge.map(to_cells);
                let (left, right) = if start.x <= end.x { (start, end) } else { (end, start) };
                let interpolate = |x: f32| left.y + (right.y - left.y) * (x - left.x) / (right.x - left.x);
                for column in left.x as usize..=right.x as usize {
                    let (left_side, right_side) = (column as f32, column as f32 + 1.0);
                    let first_y = if left_side > left.x { interpolate(left_side) } else { left.y };
                    let last_y = if right_side < right.x { interpolate(right_side) } else { right.y };
                    for rows in &mut columns[column..column + 3] {
                        rows.start = rows.start.min(first_y.min(last_y) as u32);
                        rows.end = rows.end.max(first_y.max(last_y) as u32 + 3).min(row_count);
                    }
                }
            }
        }
        (Self { columns, row_count }, min - CELL_SIZE as f32)
    }

    /// The size of its bounding box, in texels.
    pub fn size(&self) -> UVec2 {
        CELL_SIZE * UVec2::new(self.columns.len() as u32, self.row_count)
    }

    fn count_cells(&self) -> u32 {
        self.columns.iter().map(|rows| rows.end - rows.start).sum()
    }
}

/// The smallest atlas with power-of-two sides that `outlines` were packed into, and the corner of each, in texels.
pub(super) fn pack_outlines(outlines: &[&Outline]) -> Option<(UVec2, Vec<UVec2>)> {
    let cell_counts: Vec<u32> = outlines.iter().map(|outline| outline.count_cells()).collect();
    let mut order: Vec<usize> = (0..outlines.len()).collect();
    order.sort_by_key(|&index| std::cmp::Reverse(cell_counts[index]));
    let cell_count: u64 = cell_counts.into_iter().map(u64::from).sum();
    let sizes = (0..=2 * (MAX_ATLAS_SIDE / CELL_SIZE).ilog2())
        .map(|exponent| UVec2::new(1 << exponent.div_ceil(2), 1 << (exponent / 2)));
    sizes.filter(|size| u64::from(size.element_product()) >= cell_count).find_map(|size| {
        let mut skyline = vec![0; size.x as usize];
        let mut corners = vec![UVec2::ZERO; outlines.len()];
        for &index in &order {
            corners[index] = CELL_SIZE * insert_outline(&mut skyline, size.y, outlines[index])?;
        }
        Some((CELL_SIZE * size, corners))
    })
}

/// Returns the outline's first cell. `skyline` has the first free row of each column.
fn insert_outline(skyline: &mut [u32], row_count: u32, outline: &Outline) -> Option<UVec2> {
    let candidates = skyline.windows(outline.columns.len()).enumerate().filter_map(|(column, free_rows)| {
        let pairs = || free_rows.iter().zip(&outline.columns);
        let row = pairs().map(|(free_row, rows)| free_row.saturating_sub(rows.start)).max()?;
        let waste: u32 = pairs().map(|(free_row, rows)| row + rows.start - free_row).sum();
        let cost = row * free_rows.len() as u32 + WASTE_WEIGHT * waste;
        (row + outline.row_count <= row_count).then_some((cost, column, row))
    });
    let (_, column, row) = candidates.min()?;
    for (free_row, rows) in skyline[column..].iter_mut().zip(&outline.columns) {
        *free_row = row + rows.end;
    }
    Some(UVec2::new(column as u32, row))
}
