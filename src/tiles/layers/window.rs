//! A writable rectangle of a world.

use std::ops::Range;

use glam::IVec2;

use crate::tiles::Tile;

/// The tiles of a rectangle that is being generated. It may cross the seam.
pub(super) struct TileWindow<'a> {
    /// The world position of the top left tile.
    pub min: IVec2,
    pub size: IVec2,
    pub world_size: IVec2,
    /// Row-major.
    pub tiles: &'a mut [Tile],
}

impl TileWindow<'_> {
    /// The world position of the bottom right tile, whose column may be beyond the seam.
    pub fn max(&self) -> IVec2 {
        self.min + self.size - 1
    }

    /// Opens the part of `columns` that is in the window. Both arguments are world coordinates, and `row` must be in
    /// the window.
    #[inline]
    pub fn carve_span(&mut self, row: i32, columns: Range<i32>) {
        let tiles = &mut self.tiles[(row - self.min.y) as usize * self.size.x as usize..];
        let offset = (columns.start - self.min.x).rem_euclid(self.world_size.x);
        for offset in [offset, offset - self.world_size.x] {
            let [start, end] = [offset, offset + columns.end - columns.start]
                .map(|column| column.clamp(0, self.size.x) as usize);
            tiles[start..end].fill(Tile::Floor);
        }
    }
}
