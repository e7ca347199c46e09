//! The input for remeshing a few edited chunks: their bricks and every neighbour that the mesher reads, in compact slots.

use std::{hash::Hash, sync::Arc};

use glam::IVec3;
use rustc_hash::FxHashMap;

use super::{Blueprint, flow_sources::InfluenceSphere, work::WorkLists};
use crate::{
    field::{
        CHUNK_SIZE, Samples,
        bricks::{BrickRef, Chunk, get_chunk_coordinate, get_neighbour_index, get_sort_key},
        editable::{BrickContent, EditableField},
        frame::FlowSource,
        sdf::solid::AnalyticSolid,
    },
    math::{get_corner_offset, iterate_lattice},
};

#[derive(Debug, Default)]
pub(crate) struct RemeshPatch {
    /// The chunks to remesh.
    pub chunks: Vec<Chunk>,
    /// Their bricks, and then a halo of one brick around them.
    pub coordinates: Vec<IVec3>,
    pub neighbours: Vec<[BrickRef; 27]>,
    /// Each slot's final samples, and its samples before any deposit.
    pub samples: Vec<[Arc<Samples>; 2]>,
    /// Each slot's indices into the anchored solids, in the format of [`Deposits`](super::deposits::Deposits).
    pub brick_solids: Vec<u32>,
    pub anchored_solids: Vec<AnalyticSolid>,
    /// The chunks, before supersampling, whose flow frames are read.
    pub frame_chunks: Vec<IVec3>,
    /// Each slot's index into `frame_chunks`.
    pub frame_chunk_indices: Vec<u32>,
    pub sources: Vec<FlowSource>,
    /// One task for each of `frame_chunks`.
    pub work: WorkLists,
}

/// Returns the index of `key` in order of first use, and calls `on_insert` if it is new.
fn intern_key<K: Hash + Eq>(indices: &mut FxHashMap<K, u32>, key: K, on_insert: impl FnOnce()) -> u32 {
    let next_index = indices.len() as u32;
    *indices.entry(key).or_insert_with(|| {
        on_insert();
        next_index
    })
}

impl RemeshPatch {
    /// `anchored_solids` are the blueprint's solids after the `seat` pass.
    pub fn new(
        blueprint: &Blueprint,
        anchored_solids: &[AnalyticSolid],
        field: &EditableField,
        chunks: impl Iterator<Item = IVec3>,
    ) -> Self {
        let mut chunks: Vec<IVec3> = chunks.collect();
        chunks.sort_unstable_by_key(|&chunk| get_sort_key(chunk * CHUNK_SIZE));
        let mut patch = Self::default();
        for coordinate in chunks {
            let first_slot = patch.coordinates.len();
            patch.coordinates.extend(field.iterate_stored_bricks(coordinate));
            let slots = first_slot..patch.coordinates.len();
            if !slots.is_empty() {
                patch.chunks.push(Chunk { coordinate, slots });
            }
        }
        patch.build_neighbour_table(field);
        patch.add_solids(blueprint, anchored_solids);
        patch.assign_frame_chunks(blueprint);
        patch.add_sources(blueprint);
        patch
    }

    /// Appends the halo bricks, and fills in every slot's neighbours and samples.
    fn build_neighbour_table(&mut self, field: &EditableField) {
        let mut slots: FxHashMap<IVec3, u32> = self.coordinates.iter().copied().zip(0..).collect();
        let meshed_count = slots.len();
        let mut slot = 0;
        while let Some(&centre) = self.coordinates.get(slot) {
            let mut neighbours = [BrickRef::HOST_ROCK; 27];
            for (neighbour, brick) in neighbours.iter_mut().zip(iterate_lattice(centre - 1, centre + 1)) {
                *neighbour =
                    match (slots.get(&brick), field.get_brick(brick)) {
                        (Some(&known_slot), _) => BrickRef::stored(known_slot as usize),
                        (None, BrickContent::Stored(_)) if slot < meshed_count => BrickRef::stored(
                            intern_key(&mut slots, brick, || self.coordinates.push(brick)) as usize,
                        ),
                        // The mesher reads nothing past the halo.
                        (None, other) => BrickRef::skipped(0, matches!(other, BrickContent::Air)),
                    };
            }
            self.neighbours.push(neighbours);
            if let BrickContent::Stored(samples) = field.get_brick(centre) {
                self.samples.push(samples.clone());
            }
            slot += 1;
        }
    }

    fn add_solids(&mut self, blueprint: &Blueprint, anchored_solids: &[AnalyticSolid]) {
        let inputs = &blueprint.inputs;
        let mut solid_indices = FxHashMap::default();
        self.brick_solids = vec![self.coordinates.len() as u32 + 1; self.coordinates.len() + 1];
        for (slot, &brick) in self.coordinates.iter().enumerate() {
            let original_slot = inputs.final_bricks.find_brick(brick).slot();
            for &solid in original_slot.map_or(&[][..], |slot| inputs.deposits.get_brick_solids(slot)) {
                self.brick_solids.push(intern_key(&mut solid_indices, solid, || {
                    self.anchored_solids.push(anchored_solids[solid as usize])
                }));
            }
            self.brick_solids[slot + 1] = self.brick_solids.len() as u32;
        }
    }

    fn assign_frame_chunks(&mut self, blueprint: &Blueprint) {
        let supersample_shift = blueprint.recipe.surface.supersample - 1;
        let meshed_count = self.chunks.last().map_or(0, |chunk| chunk.slots.end);
        let mut chunk_indices = FxHashMap::default();
        for (&brick, neighbours) in self.coordinates.iter().zip(&self.neighbours) {
            // A halo brick contains vertices only if it is just past a meshed brick.
            let has_vertices = (0..8).any(|index| {
                neighbours[get_neighbour_index(-get_corner_offset(index))]
                    .slot()
                    .is_some_and(|slot| slot < meshed_count)
            });
            let chunk = get_chunk_coordinate(brick >> supersample_shift);
            self.frame_chunk_indices.push(if has_vertices {
                intern_key(&mut chunk_indices, chunk, || self.frame_chunks.push(chunk))
            } else {
                0
            });
        }
    }

    fn add_sources(&mut self, blueprint: &Blueprint) {
        let inputs = &blueprint.inputs;
        let (seam_sources, other_sources) = inputs.sources.split_at(inputs.seam_source_count);
        let min_chunk = self.frame_chunks.iter().copied().fold(IVec3::MAX, IVec3::min);
        let max_chunk = self.frame_chunks.iter().copied().fold(IVec3::MIN, IVec3::max);
        let mut chunk_sources: Vec<Vec<u32>> = vec![Vec::new(); self.frame_chunks.len()];
        self.sources = seam_sources.to_vec();
        for source in other_sources {
            let sphere = InfluenceSphere::new(source, &inputs.bricks.grid);
            let [sphere_min, sphere_max] = sphere.chunk_bounds();
            if sphere_min.cmple(max_chunk).all() && sphere_max.cmpge(min_chunk).all() {
                for (members, &chunk) in chunk_sources.iter_mut().zip(&self.frame_chunks) {
                    if sphere.intersects_chunk(chunk) {
                        members.push(self.sources.len() as u32);
                    }
                }
                self.sources.push(*source);
            }
        }
        self.work.frames = self.work.add_tasks(chunk_sources.iter().map(Vec::as_slice).enumerate());
    }
}
