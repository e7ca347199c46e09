//! The collars of a plan on the grid: the bricks that their air needs, and the inputs of the ground and clip passes.

use std::{ops::Range, sync::Arc};

use glam::{IVec2, IVec3, Vec3Swizzles};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::work::WorkLists;
use crate::{
    Mesh, Plan,
    field::{
        BRICK_SIZE, VoxelGrid,
        brick_set::{BrickBox, BrickSet},
        bricks::BrickLayout,
    },
    terrain::{CollarPatch, Heightmap, clip::ClipRegion, column::GroundColumn},
};

/// The columns of samples in one column of bricks, with x varying first.
pub(crate) type GroundTile = [GroundColumn; (BRICK_SIZE * BRICK_SIZE) as usize];

/// Empty if the plan has no ground.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct GroundInputs {
    heightmap: Option<Arc<Heightmap>>,
    patches: Vec<CollarPatch>,
    pub tiles: Vec<GroundTile>,
    /// One for each patch.
    pub clip_regions: Vec<ClipRegion>,
    pub clip_heights: Vec<f32>,
    /// For each column of bricks: the index of its tile, and the lowest and highest cells that the pass changes.
    tile_ranges: FxHashMap<IVec2, (u32, [i32; 2])>,
}

impl GroundInputs {
    pub(super) fn new(plan: &Plan, grid: &VoxelGrid) -> Self {
        let Some(ground) = plan.ground() else { return Self::default() };
        profiling::scope!("ground columns");
        let patches: Vec<CollarPatch> =
            ground.collars().iter().map(|collar| CollarPatch::new(ground, collar, grid.voxel_size)).collect();
        let columns: Vec<_> = patches.par_iter().map(|patch| patch.build_columns(ground)).collect();
        let mut inputs = Self { heightmap: Some(ground.heightmap.clone()), patches, ..Self::default() };
        for (patch, columns) in inputs.patches.iter().zip(&columns) {
            let has_next = (inputs.clip_regions.len() + 1 < inputs.patches.len()).into();
            let region = patch.build_clip_region(columns, &mut inputs.clip_heights);
            inputs.clip_regions.push(ClipRegion { has_next, ..region });
        }
        let sky_heights: Vec<f32> = inputs.patches.iter().map(|patch| patch.sky_height).collect();
        let columns = columns
            .into_iter()
            .zip(sky_heights)
            .flat_map(|(columns, sky_height)| columns.into_iter().map(move |column| (column, sky_height)));
        for ((cell, column), sky_height) in columns {
            let low = column.height.min(column.foot_height) - grid.truncation() / column.normal_y;
            let [low, high] =
                [low, sky_height + grid.truncation()].map(|y| (y / grid.voxel_size).floor() as i32);
            let (index, range) = inputs.tile_ranges.entry(cell >> BRICK_SIZE.ilog2()).or_insert_with(|| {
                inputs.tiles.push([GroundColumn::UNCHANGED; _]);
                (inputs.tiles.len() as u32 - 1, [low, high])
            });
            *range = [range[0].min(low), range[1].max(high)];
            inputs.tiles[*index as usize][Self::get_column_index(cell)] = column;
        }
        inputs
    }

    /// The index in its tile of the column at the x and z of `cell`.
    pub fn get_column_index(cell: IVec2) -> usize {
        (cell & (BRICK_SIZE - 1)).dot(IVec2::new(1, BRICK_SIZE)) as usize
    }

    /// Adds the bricks that the pass changes to `stored`, and those whose cells have a corner in them.
    pub(super) fn reserve_bricks(&self, grid: &VoxelGrid, stored: &mut BrickSet) {
        for (&brick, &(_, [low, high])) in &self.tile_ranges {
            let [min, max] = [brick * BRICK_SIZE - 1, (brick + 1) * BRICK_SIZE - 1];
            stored.insert_box(BrickBox::from_cells(grid, min.extend(low - 1).xzy(), max.extend(high).xzy()));
        }
    }

    /// Adds a task for each brick that the pass changes. Its members are its tile, and the highest cell that it changes.
    pub(super) fn add_tasks(&self, bricks: &BrickLayout, work: &mut WorkLists) -> Range<usize> {
        if self.tiles.is_empty() {
            return 0..0;
        }
        work.add_brick_tasks(&bricks.coordinates, |brick, members| {
            let tile = self.tile_ranges.get(&brick.xz()).filter(|(_, [low, high])| {
                (low >> BRICK_SIZE.ilog2()..=high >> BRICK_SIZE.ilog2()).contains(&brick.y)
            });
            members.extend(tile.into_iter().flat_map(|&(index, [_, high])| [index, high.cast_unsigned()]));
            tile.is_some()
        })
    }

    /// Stitches each of `chunks`, as the mesher made them, to the heightmap. A chunk may become empty.
    pub fn stitch_chunks(&self, mut chunks: Vec<(IVec3, Arc<Mesh>)>) -> Vec<(IVec3, Arc<Mesh>)> {
        if let Some(heightmap) = &self.heightmap {
            profiling::scope!("stitch collars");
            chunks.par_iter_mut().for_each(|(_, mesh)| {
                for patch in &self.patches {
                    if let Some(stitched) = patch.stitch_chunk(heightmap, mesh) {
                        *mesh = Arc::new(stitched);
                    }
                }
            });
        }
        chunks
    }
}
