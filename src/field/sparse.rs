//! A field in CPU memory: either generated, or supplied by the caller.

use std::sync::Arc;

use glam::IVec3;
use rayon::prelude::*;

use super::{
    BRICK_SIZE, Samples, VoxelGrid,
    bricks::{BrickLayout, BrickRef},
    get_sample_offset,
};
use crate::{
    Error, Result,
    math::{get_corner_offset, interpolate_trilinear, iterate_lattice},
    recipe::MAX_VOXELS_PER_SIDE,
};

/// The maximum number of samples in a field that the caller supplies.
const MAX_SUPPLIED_SAMPLES: u64 = 1 << 28;

/// Samples of a field that is positive in rock, stored only near the surface.
///
/// Far from the surface it is truncated to one positive and one negative value. A sample of exactly zero is rock.
#[derive(Clone, Debug)]
pub struct Field {
    pub(crate) bricks: Arc<BrickLayout>,
    pub(crate) distance: Vec<Samples>,
    /// Whether each region of skipped bricks is air, after detachment.
    pub(crate) region_air: Vec<bool>,
    /// The [`Group`](crate::Group) index of each sample. `None` means that every sample is `Group::Walls`.
    pub(crate) material: Option<Vec<Samples>>,
}

impl Field {
    /// Creates a field from a dense array of `values`, with `counts` samples along the axes, x fastest and z slowest.
    /// Samples are `voxel_size` metres apart, and the first is at the origin.
    pub fn from_samples(counts: [u32; 3], voxel_size: f32, values: &[f32]) -> Result<Self> {
        let sample_count: u64 =
            counts.iter().fold(1, |sample_count, &count| sample_count.saturating_mul(count.into()));
        if counts.iter().any(|&count| count < 2 || count as f32 > MAX_VOXELS_PER_SIDE)
            || sample_count > MAX_SUPPLIED_SAMPLES
        {
            let allowed =
                format!("2 to {MAX_VOXELS_PER_SIDE} each, and at most {MAX_SUPPLIED_SAMPLES} in all");
            return Err(Error::invalid_value("counts", format!("{counts:?}"), allowed));
        }
        if values.len() as u64 != sample_count {
            return Err(Error::invalid_value(
                "values",
                format!("{} samples", values.len()),
                format!("{sample_count} samples"),
            ));
        }
        if !(1e-6..=1e6).contains(&voxel_size) {
            return Err(Error::invalid_value(
                "voxel_size",
                voxel_size,
                "a number from 0.000001 to 1000000 m",
            ));
        }
        if let Some(value) = values.par_iter().find_first(|value| !(-1e15..=1e15).contains(*value)) {
            return Err(Error::invalid_value("values", value, "numbers from -1e15 to 1e15"));
        }
        let max_cell = IVec3::from_array(counts.map(|count| count as i32 - 1));
        let grid = VoxelGrid { voxel_size, min_cell: IVec3::ZERO, max_cell, origin: IVec3::ZERO, halo: 0 };
        let all_bricks: Vec<IVec3> = iterate_lattice(IVec3::ZERO, max_cell >> 3).collect();
        let stored: Vec<IVec3> =
            all_bricks.into_par_iter().filter(|&brick| is_near_surface(&grid, values, brick)).collect();
        let bricks = BrickLayout::new(grid, grid.truncation(), &stored.into_iter().collect(), |brick| {
            values[get_dense_index(&grid, brick * BRICK_SIZE)] < 0.0
        });
        let distance = gather_samples(&bricks, |cell| values[get_dense_index(&grid, cell)]);
        Ok(Self::new(Arc::new(bricks), distance))
    }

    pub(crate) fn new(bricks: Arc<BrickLayout>, distance: Vec<Samples>) -> Self {
        Self { region_air: bricks.region_air().to_vec(), bricks, distance, material: None }
    }

    /// Assigns the group that `group` returns to each sample. A cell's triangles take the group of its first rock
    /// corner.
    pub fn with_groups(mut self, group: impl Fn([i32; 3]) -> crate::Group + Sync) -> Self {
        let grid = self.bricks.grid;
        self.material = Some(gather_samples(&self.bricks, |cell| {
            f32::from(group(cell.clamp(grid.min_cell, grid.max_cell).to_array()) as u8)
        }));
        self
    }

    /// The sample spacing, in metres.
    pub fn voxel_size(&self) -> f32 {
        self.bricks.grid.voxel_size
    }

    /// The trilinearly interpolated field at `point`. Everything outside the box is rock.
    pub fn distance(&self, point: [f32; 3]) -> f32 {
        let Some((cell, fraction)) = self.bricks.grid.locate_point(point.into()) else {
            return self.bricks.truncation;
        };
        interpolate_trilinear(fraction, |index| self.sample(cell + get_corner_offset(index)))
    }

    /// The neighbour table, with the phases of skipped bricks after detachment.
    pub(crate) fn build_neighbour_table(&self) -> Vec<[BrickRef; 27]> {
        let mut table = self.bricks.neighbours().to_vec();
        for brick_ref in table.as_flattened_mut().iter_mut().filter(|brick_ref| brick_ref.slot().is_none()) {
            *brick_ref = BrickRef::skipped(brick_ref.region() as u32, self.region_air[brick_ref.region()]);
        }
        table
    }

    /// Copies the phases of skipped bricks from a neighbour table.
    pub(crate) fn update_region_phases(&mut self, neighbours: &[[BrickRef; 27]]) {
        for brick_ref in neighbours.as_flattened().iter().filter(|brick_ref| brick_ref.slot().is_none()) {
            self.region_air[brick_ref.region()] = brick_ref.is_air();
        }
    }

    pub(crate) fn sample(&self, cell: IVec3) -> f32 {
        self.read_sample(self.bricks.locate_sample(cell))
    }

    /// The sample at `local` relative to `slot`, at most one brick outside it.
    pub(crate) fn sample_near(&self, slot: usize, local: IVec3) -> f32 {
        self.read_sample(self.bricks.locate_sample_near(slot, local))
    }

    /// The equivalent of [`Self::sample_near`], with `local` clamped to the box.
    pub(crate) fn sample_in_box(&self, slot: usize, local: IVec3) -> f32 {
        let grid = &self.bricks.grid;
        let first_cell = self.bricks.get_first_cell(slot);
        self.sample_near(slot, local.clamp(grid.min_cell - first_cell, grid.max_cell - first_cell))
    }

    fn read_sample(&self, (brick_ref, index): (BrickRef, usize)) -> f32 {
        match brick_ref.slot() {
            Some(slot) => self.distance[slot][index],
            None if self.region_air[brick_ref.region()] => -self.bricks.truncation,
            None => self.bricks.truncation,
        }
    }

    /// The group index of a sample, addressed as in [`Self::sample_near`].
    pub(crate) fn get_group_near(&self, slot: usize, local: IVec3) -> usize {
        let (brick_ref, index) = self.bricks.locate_sample_near(slot, local);
        brick_ref
            .slot()
            .zip(self.material.as_ref())
            .map_or(0, |(slot, material)| material[slot][index] as usize)
    }
}

/// Whether the dense `values` change sign within `GRADIENT_APRON` samples of `brick`.
fn is_near_surface(grid: &VoxelGrid, values: &[f32], brick: IVec3) -> bool {
    /// The number of samples that a gradient reads beyond the surface.
    const GRADIENT_APRON: i32 = 2;
    let min_cell = (brick * BRICK_SIZE - GRADIENT_APRON).max(IVec3::ZERO);
    let max_cell = (brick * BRICK_SIZE + BRICK_SIZE - 1 + GRADIENT_APRON).min(grid.max_cell);
    let is_air = values[get_dense_index(grid, min_cell)] < 0.0;
    iterate_lattice(min_cell, max_cell.with_x(min_cell.x)).any(|row_start| {
        let row =
            &values[get_dense_index(grid, row_start)..=get_dense_index(grid, row_start.with_x(max_cell.x))];
        row.iter().fold(false, |differs, &value| differs | ((value < 0.0) != is_air))
    })
}

/// The index of `cell` in a dense array. Cells beyond the grid's maximum are clamped to it.
fn get_dense_index(grid: &VoxelGrid, cell: IVec3) -> usize {
    let cell = cell.min(grid.max_cell).as_usizevec3();
    let counts = (grid.max_cell + 1).as_usizevec3();
    cell.x + counts.x * (cell.y + counts.y * cell.z)
}

/// Evaluates `sample_cell` at every sample of the stored bricks.
fn gather_samples(bricks: &BrickLayout, sample_cell: impl Fn(IVec3) -> f32 + Sync) -> Vec<Samples> {
    bricks
        .coordinates
        .par_iter()
        .map(|&brick| std::array::from_fn(|index| sample_cell(brick * BRICK_SIZE + get_sample_offset(index))))
        .collect()
}
