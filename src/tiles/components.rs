//! Connected-component labelling of a grid, by union-find over run-length encoded rows.

use std::ops::Range;

use glam::IVec2;
use petgraph::unionfind::UnionFind;

use super::Grid;

/// A maximal run of inside cells in one row.
#[derive(Clone, Debug)]
pub(super) struct CellRun {
    pub row: i32,
    pub columns: Range<i32>,
    pub label: usize,
}

impl CellRun {
    pub fn cells(&self) -> impl Iterator<Item = IVec2> + use<> {
        let row = self.row;
        self.columns.clone().map(move |column| IVec2::new(column, row))
    }
}

/// The 4-connected components of a grid.
#[derive(Debug)]
pub(super) struct GridComponents {
    /// In row-major order.
    pub runs: Vec<CellRun>,
    /// The cell count of each label.
    pub sizes: Vec<usize>,
}

impl GridComponents {
    pub fn new<T: Copy>(grid: &Grid<T>, wraps: bool, is_inside: impl Fn(T) -> bool) -> Self {
        let mut runs = Vec::<CellRun>::new();
        let mut sets = UnionFind::<usize>::new_empty();
        // The runs of the previous row that can still overlap a run of this one.
        let mut above = 0..0;
        for (cells, row) in grid.rows().zip(0..) {
            let first_run = runs.len();
            let mut end = 0;
            while let Some(gap) = cells[end..].iter().position(|&cell| is_inside(cell)) {
                let start = end + gap;
                end = start + cells[start..].iter().take_while(|&&cell| is_inside(cell)).count();
                let columns = start as i32..end as i32;
                let label = sets.new_set();
                above.start +=
                    runs[above.clone()].iter().take_while(|run| run.columns.end <= columns.start).count();
                for run in runs[above.clone()].iter().take_while(|run| run.columns.start < columns.end) {
                    sets.union(run.label, label);
                }
                runs.push(CellRun { row, columns, label });
            }
            if wraps && is_inside(cells[0]) && end == cells.len() {
                sets.union(first_run, runs.len() - 1);
            }
            above = first_run..runs.len();
        }
        // Labels follow the order of first appearance, so they do not depend on the union-find's roots.
        let mut root_labels = vec![None; runs.len()];
        let mut sizes = Vec::new();
        for run in &mut runs {
            run.label = *root_labels[sets.find_mut(run.label)].get_or_insert(sizes.len());
            sizes.resize(sizes.len().max(run.label + 1), 0);
            sizes[run.label] += run.columns.len();
        }
        Self { runs, sizes }
    }

    /// The components of the true cells, without wrapping.
    pub fn from_mask(mask: &Grid<bool>) -> Self {
        Self::new(mask, false, |is_inside| is_inside)
    }

    pub fn find_label(&self, cell: IVec2) -> Option<usize> {
        let index = self.runs.partition_point(|run| (run.row, run.columns.end) <= (cell.y, cell.x));
        self.runs
            .get(index)
            .filter(|run| run.row == cell.y && run.columns.contains(&cell.x))
            .map(|run| run.label)
    }

    pub fn find_largest(&self) -> Option<usize> {
        (0..self.sizes.len()).max_by_key(|&label| self.sizes[label])
    }

    /// The cells of the components whose labels satisfy `predicate`, in row-major order.
    pub fn select_cells(&self, predicate: impl Fn(usize) -> bool) -> impl Iterator<Item = IVec2> {
        self.runs.iter().filter(move |run| predicate(run.label)).flat_map(CellRun::cells)
    }
}
