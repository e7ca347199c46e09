//! A uniform grid of buckets in a hash map, for broad-phase queries.

use glam::{IVec3, Vec3, Vec3A};
use rustc_hash::FxHashMap;

use super::iterate_lattice;

/// Items by the grid cells that their axis-aligned bounds overlap.
///
/// A query returns a superset of the overlapping items, and returns an item once for each shared cell. Its order is
/// deterministic: cells with x fastest and z slowest, and insertion order within a cell.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct SpatialHash<T> {
    /// Infinite along an axis that is ignored.
    cell_size: Vec3A,
    buckets: FxHashMap<IVec3, Vec<T>>,
}

impl<T> SpatialHash<T> {
    /// A grid of cubes with sides of `cell_size`.
    pub fn new(cell_size: f32) -> Self {
        Self { cell_size: Vec3A::splat(cell_size), buckets: FxHashMap::default() }
    }

    /// A grid of vertical columns with sides of `cell_size`, which ignores y.
    pub fn with_columns(cell_size: f32) -> Self {
        Self { cell_size: Vec3A::new(cell_size, f32::INFINITY, cell_size), buckets: FxHashMap::default() }
    }

    #[inline]
    fn get_cell(&self, point: Vec3) -> IVec3 {
        (Vec3A::from(point) / self.cell_size).floor().as_ivec3()
    }

    /// Adds `item` to every cell that overlaps `[min, max]`.
    pub fn insert(&mut self, [min, max]: [Vec3; 2], item: T)
    where
        T: Copy,
    {
        // Internal iteration compiles the nested ranges to plain loops.
        iterate_lattice(self.get_cell(min), self.get_cell(max))
            .for_each(|cell| self.buckets.entry(cell).or_default().push(item));
    }

    /// The items in every cell that overlaps `[min, max]`.
    pub fn query_box(&self, [min, max]: [Vec3; 2]) -> impl Iterator<Item = &T> {
        iterate_lattice(self.get_cell(min), self.get_cell(max))
            .filter_map(|cell| self.buckets.get(&cell))
            .flatten()
    }

    /// The items in the cell that contains `point`.
    #[inline]
    pub fn query_point(&self, point: Vec3) -> &[T] {
        self.buckets.get(&self.get_cell(point)).map_or(&[], Vec::as_slice)
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn arbitrary_bounds() -> impl Strategy<Value = [Vec3; 2]> {
        ([-9f32..9.0, -9.0..9.0, -9.0..9.0], 0f32..5.0)
            .prop_map(|(min, side)| [min.into(), Vec3::from(min) + side])
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::with_cases(64) })]

        #[test]
        fn query_returns_every_overlapping_item(
            items in prop::collection::vec(arbitrary_bounds(), 40),
            query in arbitrary_bounds(),
        ) {
            for mut hash in [SpatialHash::new(2.0), SpatialHash::with_columns(2.0)] {
                for &bounds in &items {
                    hash.insert(bounds, bounds);
                }
                for item in items.iter().filter(|[min, max]| min.cmple(query[1]).all() && max.cmpge(query[0]).all()) {
                    prop_assert!(hash.query_box(query).any(|found| found == item));
                }
            }
        }
    }
}
