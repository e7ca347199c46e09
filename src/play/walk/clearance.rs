//! A multi-layer heightfield of the free space of a vertical capsule among a mesh's triangles, stored by tile.

use std::{collections::BTreeMap, sync::Arc};

use glam::{IVec2, IVec3, Vec2, Vec3, Vec3Swizzles};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    features::{ChunkFeatures, SweepDimensions},
    span::{
        COLUMNS_PER_TILE, Span, SpanRef, SpanSource, TILE_SIZE, get_index_in_tile, get_tile, iter_rectangle,
    },
    sweep::compute_spans,
    water_levels::WaterLevels,
};
use crate::{Error, Mesh, Result, mesh::ChunkedMesh, recipe::Walker};

/// Column coordinates are clamped to this magnitude, so that adding an offset cannot overflow.
const MAX_COLUMN_COORDINATE: f32 = 1e9;
/// The limit on the total column count of the triangles' horizontal bounds: 4 km² for the default walker.
const MAX_COLUMN_COUNT: f64 = 128e6;
/// The tiles of a [`TileWindow`] are in row-major order, so this is the slot of its own tile.
const CENTRE_SLOT: usize = 4;
/// The identifier of a span in a [`TileWindow`] has its slot above this many bits. In the centre tile, they hold its
/// index. In another tile they hold its column, then its layer in that column, which edits elsewhere do not change.
const INDEX_BITS: u32 = 28;
const LAYER_BITS: u32 = INDEX_BITS - COLUMNS_PER_TILE.ilog2();
/// The tile of every span whose identifier is a multiple of this is stored.
const SPANS_PER_BLOCK: usize = 16;

#[derive(Debug, PartialEq)]
pub(super) struct SpanTile {
    pub coordinate: IVec2,
    /// Sorted by column, then by height.
    pub spans: Vec<Span>,
    /// The index of each column's first span, then the end of the last column.
    offsets: Vec<u32>,
}

impl SpanTile {
    fn new(coordinate: IVec2, spans: Vec<Span>) -> Self {
        let mut offsets = vec![0; COLUMNS_PER_TILE + 1];
        spans.iter().for_each(|span| offsets[get_index_in_tile(span.column) + 1] += 1);
        (0..COLUMNS_PER_TILE).for_each(|index| offsets[index + 1] += offsets[index]);
        Self { coordinate, spans, offsets }
    }

    /// The spans in `column`, and the index of the first.
    #[inline]
    fn get_column_spans(&self, column: IVec2) -> (usize, &[Span]) {
        let index = get_index_in_tile(column);
        let range = self.offsets[index] as usize..self.offsets[index + 1] as usize;
        (range.start, &self.spans[range])
    }
}

/// A span's identifier is its index in the concatenation of the tiles.
#[derive(Clone, Debug)]
pub(super) struct ClearanceGrid {
    pitch: f32,
    /// Sorted by z, then x.
    pub tiles: Vec<Arc<SpanTile>>,
    /// The identifier of each tile's first span, then the span count.
    pub base_ids: Vec<usize>,
    block_tiles: Vec<u32>,
    /// For each tile, the index of the tile in each slot of its window.
    neighbours: Vec<[Option<u32>; 9]>,
    tile_indices: FxHashMap<IVec2, usize>,
    /// The inputs, for the next update. Each chunk has its column count.
    chunks: FxHashMap<IVec3, (Arc<ChunkFeatures>, f64)>,
    water: WaterLevels,
}

impl ClearanceGrid {
    /// `previous` must have the same `walker`. A tile whose spans do not change keeps its `Arc`.
    pub fn new(
        collider: &ChunkedMesh,
        water: &Mesh,
        walker: &Walker,
        previous: Option<&Self>,
    ) -> Result<Self> {
        let dimensions = SweepDimensions::new(walker);
        let chunks = update_chunks(collider, walker, previous)?;
        let water = WaterLevels::new(water, walker);

        let mut chunks_by_tile: BTreeMap<[i32; 2], Vec<&ChunkFeatures>> = BTreeMap::new();
        for (chunk, _) in collider.iter() {
            let features = &*chunks[&chunk].0;
            for tile in features.by_tile.keys() {
                chunks_by_tile.entry([tile.y, tile.x]).or_default().push(features);
            }
        }
        let mut stale_tiles = FxHashSet::<IVec2>::default();
        if let Some(previous) = previous {
            for (first, second) in [(&chunks, &previous.chunks), (&previous.chunks, &chunks)] {
                for (chunk, (features, _)) in first {
                    if !second.get(chunk).is_some_and(|(other, _)| Arc::ptr_eq(features, other)) {
                        stale_tiles.extend(features.by_tile.keys());
                    }
                }
            }
        }
        let update_tile = |([z, x], chunks): ([i32; 2], Vec<&ChunkFeatures>)| {
            let tile = IVec2::new(x, z);
            let old = previous.and_then(|previous| Some(&previous.tiles[previous.find_tile(tile)?]));
            let is_current = !stale_tiles.contains(&tile)
                && previous.is_some_and(|old| old.water.get_triangles(tile) == water.get_triangles(tile));
            if let Some(old) = old.filter(|_| is_current) {
                return old.clone();
            }
            let features = chunks.iter().map(|chunk| (&*chunk.mesh, chunk.by_tile[&tile].as_slice()));
            let mut spans = compute_spans(&dimensions, tile, features);
            water.apply_wade_limit(tile, &mut spans, walker);
            old.filter(|old| old.spans == spans)
                .cloned()
                .unwrap_or_else(|| Arc::new(SpanTile::new(tile, spans)))
        };
        let tiles: Vec<Arc<SpanTile>> =
            Vec::from_iter(chunks_by_tile).into_par_iter().with_max_len(1).map(update_tile).collect();

        let tile_indices: FxHashMap<IVec2, usize> =
            tiles.iter().enumerate().map(|(index, tile)| (tile.coordinate, index)).collect();
        let neighbours = tiles.iter().map(|tile| {
            std::array::from_fn(|slot| {
                let offset = IVec2::new(slot as i32 % 3, slot as i32 / 3) - 1;
                tile_indices.get(&(tile.coordinate + offset)).map(|&index| index as u32)
            })
        });
        let base_ids = compute_prefix_sums(tiles.iter().map(|tile| tile.spans.len()));
        let mut block_tiles = Vec::new();
        for (tile, end_id) in base_ids[1..].iter().enumerate() {
            block_tiles.resize(end_id.div_ceil(SPANS_PER_BLOCK), tile as u32);
        }
        Ok(Self {
            pitch: dimensions.pitch,
            base_ids,
            block_tiles,
            neighbours: neighbours.collect(),
            tiles,
            tile_indices,
            chunks,
            water,
        })
    }

    pub fn span_count(&self) -> usize {
        self.base_ids[self.tiles.len()]
    }

    /// The index of the tile at `coordinate`.
    pub fn find_tile(&self, coordinate: IVec2) -> Option<usize> {
        self.tile_indices.get(&coordinate).copied()
    }

    /// The index of the tile of span `id`, and the span's index in it.
    #[inline]
    pub fn locate_span(&self, id: usize) -> (usize, usize) {
        let mut tile = self.block_tiles[id / SPANS_PER_BLOCK] as usize;
        while self.base_ids[tile + 1] <= id {
            tile += 1;
        }
        (tile, id - self.base_ids[tile])
    }

    pub fn get_span(&self, id: usize) -> SpanRef<'_> {
        let (tile, index) = self.locate_span(id);
        SpanRef { id, span: &self.tiles[tile].spans[index] }
    }

    pub fn get_window(&self, tile: usize) -> TileWindow<'_> {
        TileWindow {
            pitch: self.pitch,
            min_tile: self.tiles[tile].coordinate - 1,
            tiles: self.neighbours[tile].map(|index| Some(&*self.tiles[index? as usize])),
        }
    }

    /// As [`Self::locate_span`], for an identifier in the window of `tile`.
    #[inline]
    pub fn locate_window_span(&self, tile: usize, window_id: u32) -> (usize, usize) {
        let (slot, index) = split_window_id(window_id as usize);
        if slot == CENTRE_SLOT {
            return (tile, index);
        }
        let tile = self.neighbours[tile][slot].map_or(tile, |neighbour| neighbour as usize);
        (tile, self.tiles[tile].offsets[index >> LAYER_BITS] as usize + index % (1 << LAYER_BITS))
    }

    /// Converts an identifier in the window of `tile` to one in the grid.
    #[inline]
    pub fn to_grid_id(&self, tile: usize, window_id: u32) -> usize {
        let (tile, index) = self.locate_window_span(tile, window_id);
        self.base_ids[tile] + index
    }

    /// The column nearest to `point`.
    pub fn get_column(&self, point: Vec3) -> IVec2 {
        let limit = Vec2::splat(MAX_COLUMN_COORDINATE);
        (point.xz() / self.pitch).round().clamp(-limit, limit).as_ivec2()
    }

    /// The columns along the horizontal projection of a segment, including both ends.
    pub fn iter_columns_along(&self, start: Vec3, end: Vec3) -> impl Iterator<Item = IVec2> {
        let step_count = (self.get_column(end) - self.get_column(start)).abs().max_element().max(1);
        (0..=step_count).map(move |step| self.get_column(start.lerp(end, step as f32 / step_count as f32)))
    }
}

impl SpanSource for ClearanceGrid {
    fn pitch(&self) -> f32 {
        self.pitch
    }

    fn get_column_spans(&self, column: IVec2) -> (usize, &[Span]) {
        let Some(tile) = self.find_tile(get_tile(column)) else { return (0, &[]) };
        let (first_index, spans) = self.tiles[tile].get_column_spans(column);
        (self.base_ids[tile] + first_index, spans)
    }
}

/// A tile and its eight neighbours.
pub(super) struct TileWindow<'a> {
    pitch: f32,
    min_tile: IVec2,
    tiles: [Option<&'a SpanTile>; 9],
}

impl<'a> TileWindow<'a> {
    /// Whether both have the same spans in the centre tile, and within `halo` columns of it.
    pub fn is_equal(&self, other: &TileWindow<'_>, halo: i32) -> bool {
        let centre_min = (self.min_tile + 1) * TILE_SIZE;
        iter_rectangle(self.min_tile, self.min_tile + 2).enumerate().all(|(slot, tile)| {
            let min = (tile * TILE_SIZE).max(centre_min - halo);
            let max = (tile * TILE_SIZE).min(centre_min + halo) + TILE_SIZE - 1;
            self.tiles[slot].map(std::ptr::from_ref) == other.tiles[slot].map(std::ptr::from_ref)
                || slot != CENTRE_SLOT
                    && iter_rectangle(min, max)
                        .all(|column| self.get_column_spans(column).1 == other.get_column_spans(column).1)
        })
    }

    /// The spans of the centre tile.
    pub fn iter_spans(&self) -> impl ExactSizeIterator<Item = SpanRef<'a>> + use<'a> {
        let spans = self.tiles[CENTRE_SLOT].map_or(&[][..], |tile| tile.spans.as_slice());
        spans.iter().enumerate().map(|(index, span)| SpanRef { id: CENTRE_SLOT << INDEX_BITS | index, span })
    }
}

impl SpanSource for TileWindow<'_> {
    #[inline]
    fn pitch(&self) -> f32 {
        self.pitch
    }

    #[inline(always)]
    fn get_column_spans(&self, column: IVec2) -> (usize, &[Span]) {
        let offset = get_tile(column) - self.min_tile;
        let slot = (offset.y * 3 + offset.x) as usize;
        let Some(tile) = self.tiles[slot] else { return (0, &[]) };
        let (first_index, spans) = tile.get_column_spans(column);
        let index = if slot == CENTRE_SLOT { first_index } else { get_index_in_tile(column) << LAYER_BITS };
        (slot << INDEX_BITS | index, spans)
    }
}

#[inline]
fn split_window_id(window_id: usize) -> (usize, usize) {
    (window_id >> INDEX_BITS, window_id & ((1 << INDEX_BITS) - 1))
}

/// The index of a window's span in the centre tile; `None` if it is in a neighbour.
#[inline]
pub(super) fn to_centre_index(window_id: usize) -> Option<usize> {
    let (slot, index) = split_window_id(window_id);
    (slot == CENTRE_SLOT).then_some(index)
}

/// The exclusive prefix sums of `counts`, then their total.
pub(super) fn compute_prefix_sums(counts: impl Iterator<Item = usize>) -> Vec<usize> {
    let mut sums = vec![0];
    counts.for_each(|count| sums.push(sums[sums.len() - 1] + count));
    sums
}

/// The features and the column count of each chunk. Fails before it bins a mesh that would exhaust the memory.
fn update_chunks(
    collider: &ChunkedMesh,
    walker: &Walker,
    previous: Option<&ClearanceGrid>,
) -> Result<FxHashMap<IVec3, (Arc<ChunkFeatures>, f64)>> {
    let dimensions = SweepDimensions::new(walker);
    let mut chunks = FxHashMap::default();
    let mut changed = Vec::new();
    for (chunk, mesh) in collider.iter() {
        match previous.and_then(|previous| previous.chunks.get(&chunk)) {
            Some(old) if Arc::ptr_eq(&old.0.mesh, mesh) => _ = chunks.insert(chunk, old.clone()),
            _ => changed.push((chunk, mesh)),
        }
    }
    let column_counts: Vec<f64> =
        changed.par_iter().map(|(_, mesh)| count_columns(mesh, dimensions.pitch)).collect();
    if column_counts.iter().chain(chunks.values().map(|(_, count)| count)).sum::<f64>() > MAX_COLUMN_COUNT {
        return Err(Error::TooLarge(format!(
            "this mesh has too much floor for a `walker.radius` of {} m; use a larger walker or a smaller mesh",
            walker.radius
        )));
    }
    chunks.par_extend(changed.into_par_iter().zip(column_counts).map(|((chunk, mesh), column_count)| {
        (chunk, (Arc::new(ChunkFeatures::new(mesh.clone(), &dimensions)), column_count))
    }));
    Ok(chunks)
}

/// The total area of the triangles' horizontal bounds, in columns.
fn count_columns(mesh: &Mesh, pitch: f32) -> f64 {
    let areas = mesh.triangles.iter().map(|&triangle| {
        let [a, b, c] = mesh.corners(triangle).map(Vec3::xz);
        f64::from(((a.max(b).max(c) - a.min(b).min(c)) / pitch).element_product())
    });
    areas.sum()
}
