//! The set of stored bricks, their slot order and their neighbour table.

use std::{ops::Range, sync::Arc};

use glam::{IVec2, IVec3, Vec3Swizzles};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{
    BRICK_SIZE, CHUNK_SIZE, VoxelGrid,
    brick_set::{BrickBox, BrickSet, get_brick_in_chunk, iterate_bits},
    get_sample_index,
    regions::{Regions, SkippedPhase},
};
pub(crate) use super::{
    brick_ref::BrickRef,
    brick_set::{get_chunk_coordinate, get_index_in_chunk, get_sort_key},
};
use crate::math::{Deferred, iterate_lattice};

/// A block of 4³ bricks: the unit of meshing and drawing.
#[derive(Clone, Debug)]
pub(crate) struct Chunk {
    pub coordinate: IVec3,
    pub slots: Range<usize>,
}

/// The slots of one chunk.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ChunkSlots {
    pub coordinate: IVec3,
    first_slot: u32,
    /// Bit [`get_index_in_chunk`] is set for each stored brick.
    pub mask: u64,
}

impl ChunkSlots {
    /// The slot of the stored brick with `index` in the chunk.
    #[inline]
    pub fn get_slot(&self, index: usize) -> u32 {
        self.first_slot + (self.mask & !(u64::MAX << index)).count_ones()
    }
}

#[derive(Debug)]
struct SlotTable {
    /// In slot order.
    chunks: Vec<ChunkSlots>,
    chunks_by_coordinate: FxHashMap<IVec3, ChunkSlots>,
    brick_count: usize,
}

/// What lies around the stored bricks. Only a pass with a stencil reads it.
#[derive(Debug)]
pub(crate) struct Topology {
    regions: Regions,
    neighbours: Vec<[BrickRef; 27]>,
}

/// The stored bricks of a field. Each has a *slot*: its index in every channel.
#[derive(Debug)]
pub(crate) struct BrickLayout {
    pub grid: VoxelGrid,
    /// The field's value in skipped rock, in metres.
    pub truncation: f32,
    /// The brick coordinates of each slot, sorted by [`get_sort_key`].
    pub coordinates: Vec<IVec3>,
    pub chunks: Vec<Chunk>,
    pub topology: Deferred<Topology>,
    slot_table: Arc<SlotTable>,
}

pub(crate) fn get_neighbour_index(step: IVec3) -> usize {
    (step + 1).dot(IVec3::new(1, 3, 9)) as usize
}

impl SlotTable {
    fn new(stored: &BrickSet) -> Self {
        let mut brick_count = 0;
        let assign_slots = |(coordinate, mask): (IVec3, u64)| {
            let slots = ChunkSlots { coordinate, first_slot: brick_count, mask };
            brick_count += mask.count_ones();
            slots
        };
        let chunks: Vec<ChunkSlots> = stored.list_chunks().into_iter().map(assign_slots).collect();
        let chunks_by_coordinate = chunks.iter().map(|&chunk| (chunk.coordinate, chunk)).collect();
        Self { chunks, chunks_by_coordinate, brick_count: stored.len() }
    }

    fn build_topology(&self, grid: &VoxelGrid, phase: SkippedPhase<'_>) -> Topology {
        profiling::scope!("brick topology");
        let chunk_masks = self.chunks.iter().map(|chunk| (chunk.coordinate, chunk.mask)).collect();
        let regions = Regions::new(grid, chunk_masks, phase);
        let mut neighbours: Vec<[BrickRef; 27]> = bytemuck::zeroed_vec(self.brick_count);
        let mut remaining = neighbours.as_mut_slice();
        let chunk_tables: Vec<&mut [[BrickRef; 27]]> = self
            .chunks
            .iter()
            .filter_map(|chunk| remaining.split_off_mut(..chunk.mask.count_ones() as usize))
            .collect();
        chunk_tables
            .into_par_iter()
            .zip(&self.chunks)
            .for_each(|(table, chunk)| self.fill_neighbours(&regions, chunk, table));
        Topology { regions, neighbours }
    }

    /// Fills the neighbour table of one chunk, from a dense copy of the chunk and the layer around it.
    fn fill_neighbours(&self, regions: &Regions, chunk: &ChunkSlots, neighbours: &mut [[BrickRef; 27]]) {
        const PADDED_SIZE: usize = CHUNK_SIZE as usize + 2;
        let first_brick = chunk.coordinate * CHUNK_SIZE;
        let padded = BrickBox { min: first_brick - 1, max: first_brick + CHUNK_SIZE };
        let mut dense = [[[BrickRef::HOST_ROCK; PADDED_SIZE]; PADDED_SIZE]; PADDED_SIZE];
        for (z, layer) in (0..).zip(&mut dense) {
            for x in 0..PADDED_SIZE as i32 {
                let column = padded.min.xz() + IVec2::new(x, z);
                let runs = regions.get_runs(column).unwrap_or_default().iter();
                for run in runs.filter(|run| run.get_brick_ref() != BrickRef::HOST_ROCK) {
                    for y in run.min_y.max(padded.min.y)..=run.max_y.min(padded.max.y) {
                        layer[(y - padded.min.y) as usize][x as usize] = run.get_brick_ref();
                    }
                }
            }
        }
        iterate_lattice(chunk.coordinate - 1, chunk.coordinate + 1)
            .filter_map(|coordinate| self.chunks_by_coordinate.get(&coordinate))
            .for_each(|other| {
                for index in iterate_bits(other.mask & padded.get_mask(other.coordinate)) {
                    let offset = (get_brick_in_chunk(other.coordinate, index) - padded.min).as_usizevec3();
                    dense[offset.z][offset.y][offset.x] = BrickRef::stored(other.get_slot(index) as usize);
                }
            });
        for (brick_refs, index) in neighbours.iter_mut().zip(iterate_bits(chunk.mask)) {
            let offset = get_brick_in_chunk(IVec3::ZERO, index & 63).as_usizevec3();
            let (rows, _) = brick_refs.as_chunks_mut::<3>();
            for (row_index, row) in rows.iter_mut().enumerate() {
                row.copy_from_slice(
                    &dense[offset.z + row_index / 3][offset.y + row_index % 3][offset.x..offset.x + 3],
                );
            }
        }
    }
}

impl BrickLayout {
    /// Assigns slots to the `stored` bricks. `is_air` returns the phase of a skipped brick in the box, and is called
    /// once for each vertical run of them.
    pub fn new(grid: VoxelGrid, truncation: f32, stored: &BrickSet, is_air: impl Fn(IVec3) -> bool) -> Self {
        let slot_table = SlotTable::new(stored);
        let topology = Deferred::from_value(slot_table.build_topology(&grid, SkippedPhase::Queried(&is_air)));
        Self::from_parts(grid, truncation, Arc::new(slot_table), topology)
    }

    /// A layout in which every skipped brick is rock. Its `topology` is not computed yet.
    pub fn in_rock(grid: VoxelGrid, truncation: f32, stored: &BrickSet) -> Self {
        let slot_table = Arc::new(SlotTable::new(stored));
        let shared_table = slot_table.clone();
        let topology = Deferred::new(move || shared_table.build_topology(&grid, SkippedPhase::Rock));
        Self::from_parts(grid, truncation, slot_table, topology)
    }

    fn from_parts(
        grid: VoxelGrid,
        truncation: f32,
        slot_table: Arc<SlotTable>,
        topology: Deferred<Topology>,
    ) -> Self {
        let mut coordinates = Vec::with_capacity(slot_table.brick_count);
        let mut chunks = Vec::with_capacity(slot_table.chunks.len());
        for &ChunkSlots { coordinate, first_slot, mask } in &slot_table.chunks {
            coordinates.extend(iterate_bits(mask).map(|index| get_brick_in_chunk(coordinate, index)));
            chunks.push(Chunk { coordinate, slots: first_slot as usize..coordinates.len() });
        }
        Self { grid, truncation, coordinates, chunks, topology, slot_table }
    }

    /// A layout that is [in rock](Self::in_rock) at half the voxel size, with eight child bricks for each stored brick.
    pub fn to_supersampled(&self) -> Self {
        let grid = self.grid.to_supersampled();
        let mut stored = BrickSet::default();
        for &brick in &self.coordinates {
            let first_cell = 2 * BRICK_SIZE * brick;
            stored.insert_box(BrickBox::from_cells(&grid, first_cell, first_cell + 2 * BRICK_SIZE - 1));
        }
        Self::in_rock(grid, self.truncation, &stored)
    }

    pub fn len(&self) -> usize {
        self.coordinates.len()
    }

    /// The slots of each of `chunks`.
    pub fn chunk_slots(&self) -> &[ChunkSlots] {
        &self.slot_table.chunks
    }

    /// The 3³ neighbourhood of each slot, indexed by [`get_neighbour_index`].
    #[inline]
    pub fn neighbours(&self) -> &[[BrickRef; 27]] {
        &self.topology.neighbours
    }

    /// Whether each region of skipped bricks is air. Region 0 is the host rock.
    pub fn region_air(&self) -> &[bool] {
        &self.topology.regions.air
    }

    /// The slot of a brick, if it is stored. Unlike [`Self::find_brick`], it does not need the topology.
    pub fn find_slot(&self, brick: IVec3) -> Option<usize> {
        let chunk = self.slot_table.chunks_by_coordinate.get(&get_chunk_coordinate(brick))?;
        let index = get_index_in_chunk(brick);
        (chunk.mask >> index & 1 != 0).then(|| chunk.get_slot(index) as usize)
    }

    pub fn find_brick(&self, brick: IVec3) -> BrickRef {
        self.find_slot(brick).map_or_else(|| self.find_skipped_brick(brick), BrickRef::stored)
    }

    /// The equivalent of [`Self::find_brick`] for a brick that is known to be skipped.
    pub fn find_skipped_brick(&self, brick: IVec3) -> BrickRef {
        self.topology.regions.find_brick(brick)
    }

    /// The brick that contains `cell`, and the sample's index in it.
    pub fn locate_sample(&self, cell: IVec3) -> (BrickRef, usize) {
        (self.find_brick(cell >> 3), get_sample_index(cell & (BRICK_SIZE - 1)))
    }

    /// The equivalent of [`Self::locate_sample`] for a sample at `local` relative to `slot`, at most one brick outside it.
    #[inline]
    pub fn locate_sample_near(&self, slot: usize, local: IVec3) -> (BrickRef, usize) {
        (self.neighbours()[slot][get_neighbour_index(local >> 3)], get_sample_index(local & (BRICK_SIZE - 1)))
    }

    /// The index of the chunk that contains a stored brick.
    pub fn find_chunk_index(&self, brick: IVec3) -> usize {
        self.chunks.partition_point(|chunk| {
            get_sort_key(chunk.coordinate * CHUNK_SIZE)
                < get_sort_key(get_chunk_coordinate(brick) * CHUNK_SIZE)
        })
    }

    /// The cell of a slot's first sample.
    pub fn get_first_cell(&self, slot: usize) -> IVec3 {
        self.coordinates[slot] * BRICK_SIZE
    }
}
