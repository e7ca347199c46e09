//! Connected-component labelling of skipped bricks, without visiting the whole volume of the box.
//!
//! Stored bricks split each vertical column of bricks into runs. A run is all rock or all air, and union-find joins
//! horizontally adjacent runs into regions. Around a cave, a column of chunks with no stored brick is host rock.

use glam::{IVec2, IVec3, Vec3Swizzles};
use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;

use super::{
    CHUNK_SIZE, VoxelGrid,
    brick_ref::BrickRef,
    brick_set::{BrickBox, get_chunk_coordinate, get_index_in_chunk},
};
use crate::math::iterate_lattice;

/// The phase of the skipped bricks.
#[derive(Clone, Copy)]
pub(super) enum SkippedPhase<'a> {
    Rock,
    /// A function that returns whether a skipped brick in the box is air. It is called once for each run.
    Queried(&'a dyn Fn(IVec3) -> bool),
}

/// A vertical run of skipped bricks, with inclusive bounds.
#[derive(Clone, Copy, Debug)]
pub(super) struct BrickRun {
    pub min_y: i32,
    pub max_y: i32,
    air: bool,
    region: u32,
}

#[derive(Debug)]
pub(super) struct Regions {
    grid_bricks: BrickBox,
    /// For each column of chunks, the index in `column_starts` of the first of its 16 columns of bricks.
    chunk_columns: FxHashMap<IVec2, usize>,
    /// The index of each column's first run, and an end offset.
    column_starts: Vec<u32>,
    /// Each column's runs within the box, from the bottom.
    runs: Vec<BrickRun>,
    /// Whether each region is air.
    pub air: Vec<bool>,
}

const HOST_REGION: u32 = 0;

impl Regions {
    /// `chunk_masks` has the stored bricks of each chunk.
    pub fn new(grid: &VoxelGrid, mut chunk_masks: Vec<(IVec3, u64)>, phase: SkippedPhase<'_>) -> Self {
        let grid_bricks = BrickBox::from_cells(grid, grid.min_cell, grid.max_cell);
        if let SkippedPhase::Queried(_) = phase {
            // An empty chunk in each column makes every column of the box explicit.
            let [min_chunk, max_chunk] =
                [grid_bricks.min, grid_bricks.max].map(|brick| get_chunk_coordinate(brick).with_y(0));
            chunk_masks.extend(iterate_lattice(min_chunk, max_chunk).map(|chunk| (chunk, 0)));
        }
        chunk_masks.sort_unstable_by_key(|(chunk, _)| (chunk.z, chunk.x, chunk.y));
        let mut regions = Self {
            grid_bricks,
            chunk_columns: FxHashMap::default(),
            column_starts: vec![0],
            runs: Vec::new(),
            air: Vec::new(),
        };
        // The column and index of each run that is not known to be host rock. Its region is its position here plus one.
        let mut unlabelled_runs: Vec<(IVec2, usize)> = Vec::new();
        for chunks in chunk_masks.chunk_by(|(a, _), (b, _)| a.xz() == b.xz()) {
            let chunk_column = chunks[0].0.xz();
            regions.chunk_columns.insert(chunk_column, regions.column_starts.len() - 1);
            for index in 0..CHUNK_SIZE * CHUNK_SIZE {
                let column = chunk_column * CHUNK_SIZE + IVec2::new(index % CHUNK_SIZE, index / CHUNK_SIZE);
                if regions.is_in_box(column) {
                    regions.add_runs(column, chunks, phase, &mut unlabelled_runs);
                }
                regions.column_starts.push(regions.runs.len() as u32);
            }
        }
        regions.label_runs(&unlabelled_runs);
        regions
    }

    fn is_in_box(&self, column: IVec2) -> bool {
        column.cmpge(self.grid_bricks.min.xz()).all() && column.cmple(self.grid_bricks.max.xz()).all()
    }

    /// Appends the runs of `column`, which passes through `chunks` from the bottom.
    fn add_runs(
        &mut self,
        column: IVec2,
        chunks: &[(IVec3, u64)],
        phase: SkippedPhase<'_>,
        unlabelled_runs: &mut Vec<(IVec2, usize)>,
    ) {
        let (bottom, top) = (self.grid_bricks.min.y, self.grid_bricks.max.y);
        let get_brick = |y: i32| IVec3::new(column.x, y, column.y);
        let mut min_y = bottom;
        let mut end_run = |end_y: i32| {
            if end_y > min_y {
                let air = matches!(phase, SkippedPhase::Queried(is_air) if is_air(get_brick(min_y)));
                let mut region = HOST_REGION;
                if air || min_y > bottom && end_y <= top {
                    unlabelled_runs.push((column, self.runs.len()));
                    region = unlabelled_runs.len() as u32;
                }
                self.runs.push(BrickRun { min_y, max_y: end_y - 1, air, region });
            }
            min_y = end_y + 1;
        };
        for &(chunk, mask) in chunks {
            for y in chunk.y * CHUNK_SIZE..(chunk.y + 1) * CHUNK_SIZE {
                if mask >> get_index_in_chunk(get_brick(y)) & 1 != 0 {
                    end_run(y);
                }
            }
        }
        end_run(top + 1);
    }

    /// Merges the regions of adjacent runs, and numbers them in run order, so that the host rock is 0.
    fn label_runs(&mut self, unlabelled_runs: &[(IVec2, usize)]) {
        let mut sets: UnionFind<u32> = UnionFind::new(unlabelled_runs.len() + 1);
        for &(column, run_index) in unlabelled_runs {
            let run = &self.runs[run_index];
            for step in [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y] {
                match self.get_runs(column + step) {
                    Some(adjacent_runs) => {
                        for other in adjacent_runs.iter().filter(|other| run.is_connected_to(other)) {
                            sets.union(run.region, other.region);
                        }
                    }
                    None if !run.air => _ = sets.union(run.region, HOST_REGION),
                    None => {}
                }
            }
        }
        let roots = sets.into_labeling();
        let mut labels = vec![None; roots.len()];
        labels[roots[HOST_REGION as usize] as usize] = Some(HOST_REGION);
        self.air = vec![false];
        for &(_, run_index) in unlabelled_runs {
            let run = &mut self.runs[run_index];
            run.region = *labels[roots[run.region as usize] as usize].get_or_insert_with(|| {
                self.air.push(run.air);
                self.air.len() as u32 - 1
            });
        }
    }

    /// The runs of a column of bricks, or `None` if all of it is host rock.
    pub fn get_runs(&self, column: IVec2) -> Option<&[BrickRun]> {
        let first_index = self.chunk_columns.get(&(column >> CHUNK_SIZE.ilog2()))?;
        let index = first_index + (column & (CHUNK_SIZE - 1)).dot(IVec2::new(1, CHUNK_SIZE)) as usize;
        let runs = &self.runs[self.column_starts[index] as usize..self.column_starts[index + 1] as usize];
        self.is_in_box(column).then_some(runs)
    }

    pub fn find_brick(&self, brick: IVec3) -> BrickRef {
        let mut runs = self.get_runs(brick.xz()).unwrap_or_default().iter();
        runs.find(|run| (run.min_y..=run.max_y).contains(&brick.y))
            .map_or(BrickRef::HOST_ROCK, BrickRun::get_brick_ref)
    }
}

impl BrickRun {
    pub fn get_brick_ref(&self) -> BrickRef {
        BrickRef::skipped(self.region, self.air)
    }

    fn is_connected_to(&self, other: &Self) -> bool {
        self.air == other.air && self.min_y <= other.max_y && other.min_y <= self.max_y
    }
}
