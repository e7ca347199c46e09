//! Finds the bricks that each passage and pillar can change. Unlike forms, they are culled against each other.
//!
//! A shape's distance at a brick's centre and its Lipschitz bound give an interval for the whole brick. The shape is
//! dropped from the brick if that interval lies past the narrow band, or past another passage's interval.

use glam::{IVec3, Vec4};
use rayon::prelude::*;

use super::{
    overlaps::{ChunkOverlap, sort_overlaps},
    shape_sampler::{ROW_COUNT, SelectionGrid, ShapeSampler, iterate_rows, to_row_mask},
};
use crate::field::{
    brick_set::BrickBox,
    sdf::shape::{JUNCTION_BLEND, PILLAR, PILLAR_BLEND, Shape},
};

/// The most that a smooth union moves the surface, as a fraction of its width.
const FILLET_DEPTH_FACTOR: f32 = 0.25;

struct Passage<'a> {
    sampler: ShapeSampler<'a>,
    /// The most that its distance varies between a brick's centre and any of the brick's samples, in metres.
    slack: f32,
    /// The distance past which it changes nothing, in metres, and the bricks that can be within that.
    range: f32,
    range_bounds: BrickBox,
    /// The bricks that it can open alone, and with a fillet.
    band_bounds: BrickBox,
    fillet_bounds: BrickBox,
}

/// Memory that is reused between chunks.
#[derive(Default)]
struct Scratch {
    /// The lower bounds in each row of each overlap.
    min_distances: Vec<Vec4>,
    /// For each overlap, the bricks that need it if they have no junction.
    band_masks: Vec<u64>,
}

/// Finds the bricks that shapes of at least two chains overlap, from masks that are added chain by chain.
#[derive(Default)]
struct JunctionFinder {
    chain: u32,
    chain_mask: u64,
    earlier_chains_mask: u64,
    junction_mask: u64,
}

impl JunctionFinder {
    #[inline]
    fn add_mask(&mut self, chain: u32, mask: u64) {
        if chain != self.chain {
            self.chain = chain;
            self.earlier_chains_mask |= std::mem::take(&mut self.chain_mask);
        }
        if chain != PILLAR {
            self.chain_mask |= mask;
            self.junction_mask |= mask & self.earlier_chains_mask;
        }
    }
}

/// The sorted overlaps of `shapes`, and for each chunk the bricks that they may open.
pub(super) fn cull_passages(
    selection_grid: &SelectionGrid,
    shapes: &[Shape],
) -> (Vec<ChunkOverlap>, Vec<(IVec3, u64)>) {
    profiling::scope!("passage culling");
    let passages: Vec<Passage<'_>> =
        shapes.par_iter().map(|shape| Passage::new(selection_grid, shape)).collect();
    let mut overlaps = Vec::new();
    for (passage, member) in passages.iter().zip(0..) {
        passage
            .range_bounds
            .for_each_chunk(|chunk, mask| overlaps.push(ChunkOverlap { chunk, member, mask }));
    }
    sort_overlaps(&mut overlaps);
    let band_width = selection_grid.grid.band_width();
    let open_masks = overlaps
        .par_chunk_by_mut(|a, b| a.chunk == b.chunk)
        .map_init(Scratch::default, |scratch, overlaps| {
            (overlaps[0].chunk, cull_chunk(&passages, band_width, overlaps, scratch))
        })
        .collect();
    (overlaps, open_masks)
}

impl<'a> Passage<'a> {
    fn new(selection_grid: &SelectionGrid, shape: &'a Shape) -> Self {
        let grid = &selection_grid.grid;
        let range = match shape.chain {
            PILLAR => grid.truncation() + (1.0 + FILLET_DEPTH_FACTOR) * PILLAR_BLEND,
            _ => grid.band_width() + (1.0 + FILLET_DEPTH_FACTOR) * JUNCTION_BLEND,
        };
        Self {
            sampler: ShapeSampler::new(shape, grid.voxel_size),
            slack: selection_grid.compute_brick_radius() * shape.lipschitz_bound(),
            range,
            range_bounds: selection_grid.find_bounds(shape, range),
            band_bounds: selection_grid.find_bounds(shape, grid.band_width()),
            fillet_bounds: selection_grid
                .find_bounds(shape, grid.band_width() + FILLET_DEPTH_FACTOR * JUNCTION_BLEND),
        }
    }
}

/// Removes the bricks that a shape cannot change from the `overlaps` of one chunk, and returns the chunk's open bricks.
///
/// Only a junction of two chains has a fillet. Elsewhere a passage matters only within the band, where it is nearest.
fn cull_chunk(
    passages: &[Passage<'_>],
    band_width: f32,
    overlaps: &mut [ChunkOverlap],
    scratch: &mut Scratch,
) -> u64 {
    let Scratch { min_distances, band_masks } = scratch;
    min_distances.clear();
    band_masks.clear();
    let mut bounds_junctions = JunctionFinder::default();
    for overlap in overlaps.iter() {
        bounds_junctions.add_mask(passages[overlap.member as usize].sampler.shape.chain, overlap.mask);
    }

    // An upper bound on every sample's distance to the nearest passage.
    let mut max_distances = [Vec4::INFINITY; ROW_COUNT];
    for overlap in overlaps.iter_mut() {
        let Passage { sampler, slack, band_bounds, .. } = &passages[overlap.member as usize];
        let shape = sampler.shape;
        let is_pillar = shape.chain == PILLAR;
        let band_mask = if is_pillar { u64::MAX } else { band_bounds.get_mask(overlap.chunk) };
        let upper_slack = if is_pillar { f32::INFINITY } else { *slack };
        band_masks.push(band_mask);
        overlap.mask &= band_mask | bounds_junctions.junction_mask;
        sampler.for_each_row(overlap.chunk, overlap.mask, |row, local| {
            let distances = shape.compute_lane_distances(local);
            min_distances.push(distances - *slack);
            max_distances[row] = max_distances[row].min(distances + upper_slack);
        });
    }

    let band_limits = max_distances.map(|distances| distances.min(Vec4::splat(band_width)));
    let fillet_limits = Vec4::splat(band_width + FILLET_DEPTH_FACTOR * JUNCTION_BLEND);
    let mut remaining_distances = min_distances.iter();
    let mut junctions = JunctionFinder::default();
    let (mut open_mask, mut fillet_mask) = (0, 0);
    for (overlap, band_mask) in overlaps.iter_mut().zip(band_masks.iter_mut()) {
        let Passage { sampler, range, fillet_bounds, .. } = &passages[overlap.member as usize];
        let chain = sampler.shape.chain;
        let blend_range = if chain == PILLAR { f32::INFINITY } else { JUNCTION_BLEND };
        let (mut in_range, mut in_band, mut in_fillet) = (0, 0, 0);
        for (row, &distances) in iterate_rows(overlap.mask).zip(&mut remaining_distances) {
            let range_limits = (max_distances[row] + blend_range).min(Vec4::splat(*range));
            in_range |= to_row_mask(row, distances.cmplt(range_limits));
            in_band |= to_row_mask(row, distances.cmplt(band_limits[row]));
            in_fillet |= to_row_mask(row, distances.cmplt(fillet_limits));
        }
        overlap.mask &= in_range;
        junctions.add_mask(chain, overlap.mask);
        if chain != PILLAR {
            *band_mask &= overlap.mask & in_band;
            open_mask |= *band_mask;
            fillet_mask |= overlap.mask & in_fillet & fillet_bounds.get_mask(overlap.chunk);
        }
    }
    for (overlap, band_mask) in overlaps.iter_mut().zip(band_masks.iter()) {
        overlap.mask &= band_mask | junctions.junction_mask;
    }
    open_mask | fillet_mask & junctions.junction_mask
}
