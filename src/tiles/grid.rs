//! A dense 2D array, with binary morphology and rasterisation.

use std::ops::{Index, IndexMut};

use glam::{IVec2, Vec2, ivec2};

/// Offsets of the 4-connected neighbours, clockwise from east. Rows increase downwards.
pub(super) const NEIGHBOURS_4: [IVec2; 4] = [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y];

/// Offsets of the 8-connected neighbours, clockwise from north-west.
pub(super) const NEIGHBOURS_8: [IVec2; 8] = [
    ivec2(-1, -1),
    ivec2(0, -1),
    ivec2(1, -1),
    ivec2(1, 0),
    ivec2(1, 1),
    ivec2(0, 1),
    ivec2(-1, 1),
    ivec2(-1, 0),
];

/// A row-major array of cells, with the top row first. Indexing out of bounds panics; [`Self::get`] does not.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Grid<T> {
    size: IVec2,
    pub(super) cells: Vec<T>,
}

impl<T: Copy> Grid<T> {
    pub(super) fn new(size: IVec2, value: T) -> Self {
        Self { size, cells: vec![value; size.x as usize * size.y as usize] }
    }

    pub(super) fn from_fn(size: IVec2, mut value_at: impl FnMut(IVec2) -> T) -> Self {
        let mut cells = Vec::with_capacity(size.x as usize * size.y as usize);
        for y in 0..size.y {
            cells.extend((0..size.x).map(|x| value_at(IVec2::new(x, y))));
        }
        Self { size, cells }
    }

    /// The number of columns and rows.
    pub fn size(&self) -> IVec2 {
        self.size
    }

    /// Every value, in row-major order.
    pub fn cells(&self) -> &[T] {
        &self.cells
    }

    /// The rows, from the top.
    pub fn rows(&self) -> impl Iterator<Item = &[T]> {
        self.cells.chunks(self.size.x as usize)
    }

    /// The column and row of every cell, in the order of [`Self::cells`].
    pub fn positions(&self) -> impl Iterator<Item = IVec2> + use<T> {
        iter_rectangle(IVec2::ZERO, self.size - 1)
    }

    /// The value at `cell`, or `None` if that is out of bounds.
    pub fn get(&self, cell: IVec2) -> Option<T> {
        self.contains(cell).then(|| self[cell])
    }

    pub(super) fn contains(&self, cell: IVec2) -> bool {
        cell.as_uvec2().cmplt(self.size.as_uvec2()).all()
    }

    pub(super) fn get_clamped(&self, cell: IVec2) -> T {
        self[cell.clamp(IVec2::ZERO, self.size - 1)]
    }

    pub(super) fn map<U>(&self, transform: impl FnMut(T) -> U) -> Grid<U> {
        Grid { size: self.size, cells: self.cells.iter().copied().map(transform).collect() }
    }

    pub(super) fn zip_with<U: Copy, V>(
        &self,
        other: &Grid<U>,
        mut combine: impl FnMut(T, U) -> V,
    ) -> Grid<V> {
        Grid {
            size: self.size,
            cells: self.cells.iter().zip(&other.cells).map(|(&a, &b)| combine(a, b)).collect(),
        }
    }

    pub(super) fn fill_cells(&mut self, cells: impl IntoIterator<Item = IVec2>, value: T) {
        // Internal iteration, which is much faster than a `for` loop over nested iterators.
        cells.into_iter().for_each(|cell| self[cell] = value);
    }

    /// Sets the cells that are within `radius` of `centre`, measured between cell centres.
    pub(super) fn fill_disc(&mut self, centre: IVec2, radius: f32, value: T) {
        let half_size = IVec2::splat(radius as i32);
        for cell in
            iter_rectangle((centre - half_size).max(IVec2::ZERO), (centre + half_size).min(self.size - 1))
        {
            if cell.distance_squared(centre) as f32 <= radius * radius {
                self[cell] = value;
            }
        }
    }
}

impl Grid<bool> {
    /// Applies a 3 × 3 stencil into a new grid, whose border is false. `rule` receives a cell and its
    /// [`NEIGHBOURS_8`], each as 0 or 1.
    pub(super) fn apply_stencil(&self, rule: impl Fn(u8, [u8; 8]) -> bool) -> Self {
        let width = self.size.x as usize;
        let interior_width = width.saturating_sub(2);
        let mut result = Self::new(self.size, false);
        for y in 1..self.size.y as usize - 1 {
            // Slices of equal length remove the bounds checks, so that the loop vectorises.
            let get_row = |dy: usize, dx: usize| &self.cells[(y + dy - 1) * width + dx..][..interior_width];
            let neighbours = [
                get_row(0, 0),
                get_row(0, 1),
                get_row(0, 2),
                get_row(1, 2),
                get_row(2, 2),
                get_row(2, 1),
                get_row(2, 0),
                get_row(1, 0),
            ];
            let centres = get_row(1, 1);
            let output = &mut result.cells[y * width + 1..][..interior_width];
            for x in 0..interior_width {
                output[x] = rule(centres[x].into(), std::array::from_fn(|index| neighbours[index][x].into()));
            }
        }
        result
    }

    /// The positions of the true cells, in row-major order.
    pub(super) fn true_positions(&self) -> impl Iterator<Item = IVec2> {
        let width = self.size.x;
        self.cells
            .iter()
            .zip(0..)
            .filter(|&(&value, _)| value)
            .map(move |(_, index)| ivec2(index % width, index / width))
    }

    /// Morphological erosion by a 3 × 3 square.
    pub(super) fn erode(&self) -> Self {
        self.apply_stencil(|centre, neighbours| neighbours.into_iter().fold(centre, |a, b| a & b) == 1)
    }

    /// One cellular-automaton iteration: each cell takes the majority value of its 3 × 3 neighbourhood.
    pub(super) fn apply_majority_filter(&self) -> Self {
        self.apply_stencil(|centre, neighbours| neighbours.into_iter().fold(centre, u8::wrapping_add) >= 5)
    }

    /// The distance from each cell to the nearest true cell, in tiles, by a two-pass 5-7 chamfer transform.
    pub(super) fn compute_distance_transform(&self) -> Grid<f32> {
        const STRAIGHT_COST: u16 = 5;
        const DIAGONAL_COST: u16 = 7;
        let mut costs = self.map(|is_source| if is_source { 0 } else { u16::MAX });
        // Reversing the cells rotates the grid by 180°, so the forward pass also serves as the backward pass.
        for _ in 0..2 {
            let mut previous_row = vec![u16::MAX; self.size.x as usize + 2];
            for row in costs.cells.chunks_mut(self.size.x as usize) {
                let mut left = u16::MAX;
                for (cost, above) in row.iter_mut().zip(previous_row.windows(3)) {
                    let diagonal = above[0].min(above[2]).saturating_add(DIAGONAL_COST);
                    left = left.min(above[1]).saturating_add(STRAIGHT_COST).min(diagonal).min(*cost);
                    *cost = left;
                }
                previous_row[1..=row.len()].copy_from_slice(row);
            }
            costs.cells.reverse();
        }
        costs.map(|cost| f32::from(cost) / f32::from(STRAIGHT_COST))
    }
}

impl<T> Index<IVec2> for Grid<T> {
    type Output = T;

    fn index(&self, cell: IVec2) -> &T {
        &self.cells[cell.y as usize * self.size.x as usize + cell.x as usize]
    }
}

impl<T> IndexMut<IVec2> for Grid<T> {
    fn index_mut(&mut self, cell: IVec2) -> &mut T {
        &mut self.cells[cell.y as usize * self.size.x as usize + cell.x as usize]
    }
}

/// The cells from `min` to `max` inclusive, in row-major order.
pub(super) fn iter_rectangle(min: IVec2, max: IVec2) -> impl Iterator<Item = IVec2> {
    (min.y..=max.y).flat_map(move |y| (min.x..=max.x).map(move |x| IVec2::new(x, y)))
}

/// The centre of `cell`, in tiles from the map's top left corner.
pub(super) fn cell_centre(cell: IVec2) -> Vec2 {
    cell.as_vec2() + 0.5
}

/// The 4-connected line from `start` to `end` inclusive.
pub(super) fn rasterise_line(start: IVec2, end: IVec2) -> impl Iterator<Item = IVec2> {
    let extent = (end - start).abs();
    std::iter::successors(Some(start), move |&cell| {
        let progress = (cell - start).abs();
        let is_x_step = (2 * progress.x + 1) * extent.y < (2 * progress.y + 1) * extent.x;
        (cell != end).then(|| cell + (end - start).signum() * if is_x_step { IVec2::X } else { IVec2::Y })
    })
}
