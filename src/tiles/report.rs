//! Map statistics.

use std::fmt;

use glam::IVec2;

use super::{Tile, TileMap, components::GridComponents};

/// A sudden drop is the end of a ledge with at least this length and this much air below it, in tiles.
const MIN_LEDGE_LENGTH: i32 = 4;
const MIN_DROP_HEIGHT: i32 = 12;

/// Statistics of a map. Each share is a fraction from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct MapReport {
    /// The number of columns.
    pub width: i32,
    /// The number of rows.
    pub height: i32,
    /// The fraction of all tiles that are open, meaning not rock.
    pub open_share: f64,
    /// The fraction of the open tiles that are liquid.
    pub liquid_share: f64,
    /// The number of connected components of open tiles.
    pub caves: usize,
    /// The fraction of the open tiles that are in the largest cave.
    pub largest_cave_share: f64,
    /// The number of chambers.
    pub chambers: usize,
    /// In a side view, the number of horizontal ledges at least 4 tiles long that end over 12 or more tiles of air.
    pub sudden_drops: usize,
    /// The number of packs.
    pub packs: usize,
}

impl fmt::Display for MapReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} × {} tiles, {:.0}% open", self.width, self.height, 100.0 * self.open_share)?;
        if self.caves > 1 {
            let percent = 100.0 * self.largest_cave_share;
            write!(f, ", {percent:.0}% of that in the largest of {} caves", self.caves)?;
        }
        for (name, count) in
            [("chambers", self.chambers), ("sudden drops", self.sudden_drops), ("packs", self.packs)]
        {
            if count > 0 {
                write!(f, ", {count} {name}")?;
            }
        }
        Ok(())
    }
}

impl TileMap {
    /// Computes the map's statistics.
    pub fn report(&self) -> MapReport {
        let caves = GridComponents::new(&self.tiles, self.wraps, |tile| tile != Tile::Rock);
        let open_count: usize = caves.sizes.iter().sum();
        let liquid_count = self.tiles.cells().iter().filter(|&&tile| tile == Tile::Liquid).count();
        let largest_cave_size = caves.find_largest().map_or(0, |label| caves.sizes[label]);
        let ledges = caves.select_cells(|_| self.is_side_view()).filter(|&cell| self.is_walkable(cell));
        MapReport {
            width: self.tiles.size().x,
            height: self.tiles.size().y,
            open_share: open_count as f64 / self.tiles.cells().len() as f64,
            liquid_share: liquid_count as f64 / open_count.max(1) as f64,
            caves: caves.sizes.len(),
            largest_cave_share: largest_cave_size as f64 / open_count.max(1) as f64,
            chambers: self.chambers.len(),
            sudden_drops: ledges.map(|cell| self.count_sudden_drops(cell)).sum(),
            packs: self.population.packs.len(),
        }
    }

    /// The number of sides of the walkable `cell` that have a sudden drop.
    fn count_sudden_drops(&self, cell: IVec2) -> usize {
        [IVec2::X, IVec2::NEG_X]
            .into_iter()
            .filter(|&direction| {
                (0..=MIN_DROP_HEIGHT)
                    .all(|depth| self.tile(cell + direction + IVec2::Y * depth).is_passable())
                    && (1..MIN_LEDGE_LENGTH).all(|offset| self.is_walkable(cell - direction * offset))
            })
            .count()
    }
}
