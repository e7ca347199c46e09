//! An editable field. Clones share unmodified chunks and bricks (copy on write).

use std::sync::Arc;

use glam::{IVec3, Vec3};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    BRICK_SAMPLES, BRICK_SIZE, CHUNK_SIZE, Field, Samples, VoxelGrid,
    bricks::{BrickLayout, get_chunk_coordinate, get_index_in_chunk, get_neighbour_index},
    get_sample_index, get_sample_offset,
    sdf::{brush::Brush, filter::Filter},
};
use crate::math::{get_corner_offset, interpolate_trilinear, iterate_lattice};

const CHUNK_BRICKS: usize = (CHUNK_SIZE * CHUNK_SIZE * CHUNK_SIZE) as usize;

#[derive(Clone, Debug)]
pub(crate) enum BrickContent {
    Rock,
    Air,
    /// The final samples and the bedrock samples, from before any deposit. Equal channels share one allocation.
    Stored([Arc<Samples>; 2]),
}

#[derive(Clone, Debug)]
pub(crate) struct EditableField {
    /// The brick layout before any edit.
    pub unedited_layout: Arc<BrickLayout>,
    /// Whether each region of skipped bricks is air.
    region_air: Arc<[bool]>,
    chunks: FxHashMap<IVec3, Arc<[BrickContent; CHUNK_BRICKS]>>,
}

/// The accumulated effects of edits.
#[derive(Debug, Default)]
pub(crate) struct EditChanges {
    /// The chunks whose meshes are out of date.
    pub dirty_chunks: FxHashSet<IVec3>,
    /// The samples that changed from rock to air.
    pub removed_cells: Vec<IVec3>,
}

impl EditChanges {
    /// Adds the chunks whose meshes read any cell within the inclusive bounds.
    fn mark_cells_dirty(&mut self, [min_cell, max_cell]: [IVec3; 2], mesh_apron: i32) {
        let chunk_shift = (BRICK_SIZE * CHUNK_SIZE).ilog2();
        self.dirty_chunks.extend(iterate_lattice(
            (min_cell - 1 - mesh_apron) >> chunk_shift,
            (max_cell + mesh_apron) >> chunk_shift,
        ));
    }
}

/// The inverse of [`get_index_in_chunk`].
fn get_brick_coordinate(chunk: IVec3, index: usize) -> IVec3 {
    let index = index as i32;
    chunk * CHUNK_SIZE + IVec3::new(index, index / CHUNK_SIZE, index / (CHUNK_SIZE * CHUNK_SIZE)) % CHUNK_SIZE
}

impl EditableField {
    /// `bedrock` holds the samples of `field` before any deposit.
    pub fn new(field: &Field, bedrock: &[Samples]) -> Self {
        let empty = Self {
            unedited_layout: field.bricks.clone(),
            region_air: field.region_air.as_slice().into(),
            chunks: FxHashMap::default(),
        };
        let chunks = field
            .bricks
            .chunks
            .par_iter()
            .map(|chunk| {
                let contents = std::array::from_fn(|index| {
                    let brick = get_brick_coordinate(chunk.coordinate, index);
                    match field.bricks.find_brick(brick).slot() {
                        Some(slot) => BrickContent::Stored(BrickContent::share_channels(
                            &field.distance[slot],
                            &bedrock[slot],
                        )),
                        None => empty.get_brick(brick).clone(),
                    }
                });
                (chunk.coordinate, Arc::new(contents))
            })
            .collect();
        Self { chunks, ..empty }
    }

    pub fn grid(&self) -> &VoxelGrid {
        &self.unedited_layout.grid
    }

    pub fn get_brick(&self, brick: IVec3) -> &BrickContent {
        match self.chunks.get(&get_chunk_coordinate(brick)) {
            Some(contents) => &contents[get_index_in_chunk(brick)],
            None if self.region_air[self.unedited_layout.find_skipped_brick(brick).region()] => {
                &BrickContent::Air
            }
            None => &BrickContent::Rock,
        }
    }

    /// The coordinates of the stored bricks of `chunk`, in slot order.
    pub fn iterate_stored_bricks(&self, chunk: IVec3) -> impl Iterator<Item = IVec3> {
        self.chunks
            .get(&chunk)
            .into_iter()
            .flat_map(|contents| contents.iter().enumerate())
            .filter(|(_, content)| matches!(content, BrickContent::Stored(_)))
            .map(move |(index, _)| get_brick_coordinate(chunk, index))
    }

    fn read_sample(&self, content: &BrickContent, cell: IVec3) -> f32 {
        match content {
            BrickContent::Rock => self.unedited_layout.truncation,
            BrickContent::Air => -self.unedited_layout.truncation,
            BrickContent::Stored([samples, _]) => samples[get_sample_index(cell & (BRICK_SIZE - 1))],
        }
    }

    pub fn sample(&self, cell: IVec3) -> f32 {
        self.read_sample(self.get_brick(cell >> 3), cell)
    }

    /// The equivalent of [`Field::distance`].
    pub fn distance(&self, point: Vec3) -> f32 {
        let Some((cell, fraction)) = self.grid().locate_point(point) else {
            return self.unedited_layout.truncation;
        };
        let content = self.get_brick(cell >> 3);
        let local = cell & (BRICK_SIZE - 1);
        match content {
            // Some corners of the cell are in adjacent bricks.
            _ if local.max_element() == BRICK_SIZE - 1 => interpolate_trilinear(fraction, |index| {
                let corner_cell = cell + get_corner_offset(index);
                if corner_cell >> 3 == cell >> 3 {
                    self.read_sample(content, corner_cell)
                } else {
                    self.sample(corner_cell)
                }
            }),
            BrickContent::Stored([samples, _]) => interpolate_trilinear(fraction, |index| {
                samples[get_sample_index(local + get_corner_offset(index))]
            }),
            skipped => self.read_sample(skipped, cell),
        }
    }

    /// The final samples and the bedrock samples of any brick.
    pub fn get_channels(&self, brick: IVec3) -> [Arc<Samples>; 2] {
        match self.get_brick(brick) {
            BrickContent::Stored(channels) => channels.clone(),
            skipped => std::array::repeat(Arc::new([self.read_sample(skipped, IVec3::ZERO); BRICK_SAMPLES])),
        }
    }

    /// Applies `brush` to both channels of the bricks that `is_included` accepts, and records the result in `changes`.
    ///
    /// The outer `border_layer_count` layers of the grid are unchanged. `mesh_apron` is the number of samples that
    /// meshing reads beyond a chunk.
    pub fn apply_brush(
        &mut self,
        brush: &Brush,
        is_included: impl Fn(&IVec3) -> bool,
        border_layer_count: i32,
        mesh_apron: i32,
        changes: &mut EditChanges,
    ) {
        let grid = *self.grid();
        let truncation = self.unedited_layout.truncation;
        let [min_cell, max_cell] = brush.compute_cell_bounds(&grid, truncation);
        for brick in brush.iterate_bricks(grid, truncation).filter(is_included) {
            let [old_distance, old_bedrock] = self.get_channels(brick);
            let cells = iterate_lattice(
                min_cell.max(brick * BRICK_SIZE),
                max_cell.min(brick * BRICK_SIZE + BRICK_SIZE - 1),
            );
            let mut min_changed = IVec3::MAX / 2;
            let mut max_changed = IVec3::MIN / 2;
            let mut edit_channel = |before: &Samples, mut removed_cells: Option<&mut Vec<IVec3>>| {
                let mut after = *before;
                // Internal iteration compiles the nested ranges to plain loops.
                cells.clone().for_each(|cell| {
                    let index = get_sample_index(cell & (BRICK_SIZE - 1));
                    after[index] =
                        brush.apply_brush(&grid, truncation, border_layer_count, cell, before[index]);
                    if after[index] != before[index] {
                        min_changed = min_changed.min(cell);
                        max_changed = max_changed.max(cell);
                    }
                    if let Some(removed_cells) = &mut removed_cells
                        && after[index] < 0.0
                        && before[index] >= 0.0
                    {
                        removed_cells.push(cell);
                    }
                });
                Arc::new(after)
            };
            let distance = edit_channel(&old_distance, Some(&mut changes.removed_cells));
            let bedrock = if Arc::ptr_eq(&old_distance, &old_bedrock) {
                distance.clone()
            } else {
                edit_channel(&old_bedrock, None)
            };
            changes.mark_cells_dirty([min_changed, max_changed], mesh_apron);
            self.set_brick(brick, BrickContent::Stored([distance, bedrock]));
        }
    }

    /// The equivalent of [`Self::apply_brush`] for an edit that smooths or flattens.
    pub fn apply_filter(
        &mut self,
        filter: &Filter,
        is_included: impl Fn(&IVec3) -> bool,
        border_layer_count: i32,
        mesh_apron: i32,
        changes: &mut EditChanges,
    ) {
        let grid = *self.grid();
        let truncation = self.unedited_layout.truncation;
        let filter_brick = |brick: IVec3| {
            let neighbours: Vec<&BrickContent> =
                iterate_lattice(brick - 1, brick + 1).map(|other| self.get_brick(other)).collect();
            let [distance, bedrock] = [0, 1].map(|channel| {
                let get_sample = |cell: IVec3| match neighbours[get_neighbour_index((cell >> 3) - brick)] {
                    BrickContent::Stored(channels) => {
                        channels[channel][get_sample_index(cell & (BRICK_SIZE - 1))]
                    }
                    skipped => self.read_sample(skipped, cell),
                };
                filter.filter_brick(&grid, truncation, border_layer_count, brick, get_sample)
            });
            (brick, BrickContent::share_channels(&distance, &bedrock))
        };
        let bricks = filter.brush.iterate_bricks(grid, truncation).filter(is_included);
        for (brick, channels) in bricks.map(filter_brick).collect::<Vec<_>>() {
            let [before, _] = self.get_channels(brick);
            let removed_indices =
                (0..BRICK_SAMPLES).filter(|&index| channels[0][index] < 0.0 && before[index] >= 0.0);
            changes
                .removed_cells
                .extend(removed_indices.map(|index| brick * BRICK_SIZE + get_sample_offset(index)));
            self.replace_channels(brick, channels, mesh_apron, changes);
        }
    }

    /// Sets the samples of `brick`. It stays stored, so that a chunk whose surface disappears is still remeshed.
    pub fn replace_channels(
        &mut self,
        brick: IVec3,
        channels: [Arc<Samples>; 2],
        mesh_apron: i32,
        changes: &mut EditChanges,
    ) {
        for (old, new) in std::iter::zip(self.get_channels(brick), &channels) {
            let changed_indices = (0..BRICK_SAMPLES).filter(|&index| old[index] != new[index]);
            let bounds = changed_indices
                .map(|index| [brick * BRICK_SIZE + get_sample_offset(index); 2])
                .reduce(|[min, max], [cell, _]| [min.min(cell), max.max(cell)]);
            if let Some(bounds) = bounds {
                changes.mark_cells_dirty(bounds, mesh_apron);
            }
        }
        self.set_brick(brick, BrickContent::Stored(channels));
    }

    /// Replaces one brick, and first copies its chunk if that is shared.
    fn set_brick(&mut self, brick: IVec3, content: BrickContent) {
        let chunk = get_chunk_coordinate(brick);
        let mut contents = self.chunks.remove(&chunk).unwrap_or_else(|| {
            Arc::new(std::array::from_fn(|index| self.get_brick(get_brick_coordinate(chunk, index)).clone()))
        });
        Arc::make_mut(&mut contents)[get_index_in_chunk(brick)] = content;
        self.chunks.insert(chunk, contents);
    }

    /// The memory that `chunk` uses, in bytes.
    pub fn count_chunk_bytes(&self, chunk: IVec3) -> u64 {
        let contents = self.chunks.get(&chunk).into_iter().flat_map(|contents| contents.iter());
        contents
            .map(|content| {
                (size_of::<BrickContent>() + content.count_allocations() * size_of::<Samples>()) as u64
            })
            .sum()
    }
}

impl BrickContent {
    /// The channels of a stored brick, in one allocation if they are equal.
    fn share_channels(distance: &Samples, bedrock: &Samples) -> [Arc<Samples>; 2] {
        let distance = Arc::new(*distance);
        let bedrock = if *distance == *bedrock { distance.clone() } else { Arc::new(*bedrock) };
        [distance, bedrock]
    }

    fn count_allocations(&self) -> usize {
        match self {
            Self::Stored([distance, bedrock]) => 2 - usize::from(Arc::ptr_eq(distance, bedrock)),
            Self::Rock | Self::Air => 0,
        }
    }
}
