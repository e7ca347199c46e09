//! Sets of bricks, stored as one 64-bit mask for each chunk.

use glam::IVec3;
use rustc_hash::FxHashMap;

use super::{BRICK_SIZE, CHUNK_SIZE, VoxelGrid};
use crate::math::iterate_lattice;

/// The bits of each coordinate in a chunk's key.
const KEY_BITS: u32 = 21;

/// The key that sorts bricks by chunk, and then within the chunk.
pub(crate) fn get_sort_key(brick: IVec3) -> [i32; 6] {
    let chunk = get_chunk_coordinate(brick);
    [chunk.z, chunk.y, chunk.x, brick.z, brick.y, brick.x]
}

/// The key that sorts the chunks of one grid in the order of [`get_sort_key`].
#[inline]
pub(crate) fn get_chunk_key(chunk: IVec3) -> i64 {
    (i64::from(chunk.z) << (2 * KEY_BITS)) + (i64::from(chunk.y) << KEY_BITS) + i64::from(chunk.x)
}

#[inline]
pub(crate) fn get_chunk_coordinate(brick: IVec3) -> IVec3 {
    brick >> CHUNK_SIZE.ilog2()
}

/// A brick's index among the 64 of its chunk, which is its bit in a mask.
#[inline]
pub(crate) fn get_index_in_chunk(brick: IVec3) -> usize {
    (brick & (CHUNK_SIZE - 1)).dot(IVec3::new(1, CHUNK_SIZE, CHUNK_SIZE * CHUNK_SIZE)) as usize
}

/// The inverse of [`get_index_in_chunk`].
#[inline]
pub(crate) fn get_brick_in_chunk(chunk: IVec3, index: usize) -> IVec3 {
    let index = index as i32;
    chunk * CHUNK_SIZE + IVec3::new(index & 3, (index >> 2) & 3, index >> 4)
}

/// The indices of the set bits of `mask`, in ascending order.
#[inline]
pub(crate) fn iterate_bits(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let index = (mask != 0).then_some(mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        index
    })
}

/// The bricks from `min` to `max`, inclusive. It is empty if `min` exceeds `max` along any axis.
#[derive(Clone, Copy, Debug)]
pub(crate) struct BrickBox {
    pub min: IVec3,
    pub max: IVec3,
}

impl BrickBox {
    /// The bricks of `grid` that contain a cell from `min_cell` to `max_cell`.
    pub fn from_cells(grid: &VoxelGrid, min_cell: IVec3, max_cell: IVec3) -> Self {
        Self {
            min: min_cell.max(grid.min_cell) >> BRICK_SIZE.ilog2(),
            max: max_cell.min(grid.max_cell) >> BRICK_SIZE.ilog2(),
        }
    }

    /// Its bricks in `chunk`.
    #[inline]
    pub fn get_mask(&self, chunk: IVec3) -> u64 {
        /// For each axis, the bricks whose coordinate in the chunk is less than 0, 1, 2, 3 and 4.
        const BELOW: [[u64; 5]; 3] = [
            [0, 0x1111_1111_1111_1111, 0x3333_3333_3333_3333, 0x7777_7777_7777_7777, u64::MAX],
            [0, 0x000f_000f_000f_000f, 0x00ff_00ff_00ff_00ff, 0x0fff_0fff_0fff_0fff, u64::MAX],
            [0, 0xffff, 0xffff_ffff, 0xffff_ffff_ffff, u64::MAX],
        ];
        let (start, end) = (self.min - chunk * CHUNK_SIZE, self.max + 1 - chunk * CHUNK_SIZE);
        let mask_below = |axis: usize, coordinate: i32| BELOW[axis][coordinate.clamp(0, CHUNK_SIZE) as usize];
        (mask_below(0, end.x) & mask_below(1, end.y) & mask_below(2, end.z))
            & !(mask_below(0, start.x) | mask_below(1, start.y) | mask_below(2, start.z))
    }

    /// Calls `visit` with each chunk that it overlaps, and its bricks there.
    #[inline]
    pub fn for_each_chunk(&self, mut visit: impl FnMut(IVec3, u64)) {
        if self.min.cmple(self.max).all() {
            iterate_lattice(get_chunk_coordinate(self.min), get_chunk_coordinate(self.max))
                .for_each(|chunk| visit(chunk, self.get_mask(chunk)));
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct BrickSet {
    chunk_masks: FxHashMap<IVec3, u64>,
    brick_count: usize,
}

impl BrickSet {
    pub fn len(&self) -> usize {
        self.brick_count
    }

    pub fn insert(&mut self, brick: IVec3) {
        self.insert_mask(get_chunk_coordinate(brick), 1 << get_index_in_chunk(brick));
    }

    pub fn insert_box(&mut self, bricks: BrickBox) {
        bricks.for_each_chunk(|chunk, mask| self.insert_mask(chunk, mask));
    }

    pub fn insert_mask(&mut self, chunk: IVec3, mask: u64) {
        if mask != 0 {
            let chunk_mask = self.chunk_masks.entry(chunk).or_default();
            self.brick_count += (mask & !*chunk_mask).count_ones() as usize;
            *chunk_mask |= mask;
        }
    }

    /// Each chunk that has a brick, with its mask, sorted by [`get_chunk_key`].
    pub fn list_chunks(&self) -> Vec<(IVec3, u64)> {
        let mut chunks: Vec<(IVec3, u64)> =
            self.chunk_masks.iter().map(|(&chunk, &mask)| (chunk, mask)).collect();
        chunks.sort_unstable_by_key(|&(chunk, _)| get_chunk_key(chunk));
        chunks
    }
}

impl FromIterator<IVec3> for BrickSet {
    fn from_iter<I: IntoIterator<Item = IVec3>>(bricks: I) -> Self {
        let mut set = Self::default();
        bricks.into_iter().for_each(|brick| set.insert(brick));
        set
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::with_cases(64) })]

        #[test]
        fn a_box_inserts_exactly_its_bricks_in_storage_order(
            min in [-9..9, -9..9, -9..9i32],
            extent in [-1..9, -1..9, -1..9i32],
        ) {
            let bricks = BrickBox { min: min.into(), max: IVec3::from(min) + IVec3::from(extent) };
            let mut set = BrickSet::default();
            set.insert_box(bricks);
            let actual: Vec<IVec3> = set
                .list_chunks()
                .into_iter()
                .flat_map(|(chunk, mask)| iterate_bits(mask).map(move |index| get_brick_in_chunk(chunk, index)))
                .collect();
            let mut expected: Vec<IVec3> = iterate_lattice(bricks.min, bricks.max).collect();
            expected.sort_by_key(|&brick| get_sort_key(brick));
            prop_assert_eq!(set.len(), expected.len());
            prop_assert_eq!(actual, expected);
        }
    }
}
