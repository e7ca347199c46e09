//! Meshes for features smaller than a voxel. Each is a closed surface whose root is embedded in the rock. All but the
//! curtains are instances of a few dozen prototypes.
//!
//! The instances are grouped by the chunk of their origin. Chunks are built in parallel, and after an edit only those
//! above or below it are built again.

mod curtain;
mod dripstone;
mod fitting;
mod ledge;
mod piece;
mod profile;
mod stone;
mod surface;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use glam::IVec3;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::{
    Blueprint, Mesh,
    mesh::{
        Aabb, ChunkedMesh, MeshIndex, Obstacle, SeparatedObstacles, VerticalRaycaster, bounds, share_if_equal,
    },
    process::placer::{DecorInstance, DecorKind},
};
use fitting::{compute_footprint, fit_instance, refit_piece};
pub(crate) use piece::{Piece, reduce_to_budget};
pub(crate) use surface::{PlacedSurface, Shading, flat_shade_rubble, merge_surfaces};

const MIN_INSTANCES_PER_TASK: usize = 64;

/// The instances whose origins are in one chunk.
#[derive(Debug)]
struct DecorBatch {
    chunk: IVec3,
    instances: Vec<DecorInstance>,
    /// The columns of rock that they are fitted to.
    read_bounds: Aabb,
}

/// A cave's decor.
#[derive(Debug)]
pub(crate) struct Decor {
    pub chunks: ChunkedMesh,
    /// The parts of it that collide. No two overlap.
    pub obstacles: Vec<Obstacle>,
    rock: ChunkedMesh,
    batches: Arc<[DecorBatch]>,
    /// For each of `batches`: its pieces, and the sorted indices of those that have no room for their hulls.
    batch_pieces: Vec<Arc<[Piece]>>,
    omitted_indices: Vec<Vec<usize>>,
}

impl Decor {
    /// `previous` must be the decor of the same blueprint, before some edits.
    pub fn new(blueprint: &Blueprint, rock: &MeshIndex, previous: Option<&Self>) -> Self {
        let chunk_size = rock.mesh.chunk_size;
        let batches = previous
            .map_or_else(|| group_instances(blueprint, chunk_size), |previous| previous.batches.clone());
        let changes = previous.map_or_default(|previous| rock.mesh.list_changed_bounds(&previous.rock));
        let batch_pieces = batches.par_iter().enumerate().with_max_len(1).map(|(index, batch)| {
            if let Some(previous) = previous
                && !bounds::overlaps_any(&batch.read_bounds, &changes)
            {
                return previous.batch_pieces[index].clone();
            }
            let instances = batch.instances.par_iter().with_min_len(MIN_INSTANCES_PER_TASK);
            let pieces = instances.filter_map(|instance| {
                fit_instance(blueprint, instance, &|origin| rock.find_open_gap(origin))
            });
            pieces.collect::<Vec<_>>().into()
        });
        let batch_pieces: Vec<Arc<[Piece]>> = batch_pieces.collect();
        let (obstacles, omitted_indices) = separate_pieces(&batch_pieces);
        let mut decor = Self {
            chunks: ChunkedMesh::default(),
            obstacles,
            rock: rock.mesh.clone(),
            batches,
            batch_pieces,
            omitted_indices,
        };
        let chunks = decor.batches.par_iter().enumerate().filter_map(|(index, batch)| {
            let old_mesh = previous.and_then(|previous| previous.chunks.get(batch.chunk));
            if let Some(previous) = previous
                && Arc::ptr_eq(&previous.batch_pieces[index], &decor.batch_pieces[index])
                && previous.omitted_indices[index] == decor.omitted_indices[index]
            {
                return Some((batch.chunk, old_mesh?.clone()));
            }
            let surfaces: Vec<_> = decor.iter_batch(index).map(Piece::get_surface).collect();
            Some((batch.chunk, share_if_equal(merge_surfaces(&surfaces).0, old_mesh)))
        });
        decor.chunks = ChunkedMesh::new(chunk_size, chunks.collect::<Vec<_>>());
        decor
    }

    fn iter_batch(&self, batch_index: usize) -> impl Iterator<Item = &Piece> {
        let omitted_indices = &self.omitted_indices[batch_index];
        let pieces = self.batch_pieces[batch_index].iter().enumerate();
        pieces.filter(|(index, _)| omitted_indices.binary_search(index).is_err()).map(|(_, piece)| piece)
    }

    /// The pieces that are in [`Self::chunks`].
    pub fn iter_pieces(&self) -> impl Iterator<Item = &Piece> {
        (0..self.batches.len()).flat_map(|index| self.iter_batch(index))
    }

    /// The pieces, rooted again in `rock`, which approximates the rock that they were fitted to. None gains triangles.
    pub fn refit_pieces(&self, rock: &Mesh) -> Vec<Piece> {
        let raycaster = VerticalRaycaster::new(rock);
        let pieces: Vec<&Piece> = self.iter_pieces().collect();
        let pieces = pieces.into_par_iter().with_min_len(MIN_INSTANCES_PER_TASK);
        pieces.filter_map(|piece| refit_piece(piece, &|origin| raycaster.find_open_gap(origin))).collect()
    }
}

/// The obstacles, and for each batch the sorted indices of the pieces whose obstacles did not fit beside the others.
/// Curtains have priority, and then longer pieces.
fn separate_pieces(batch_pieces: &[Arc<[Piece]>]) -> (Vec<Obstacle>, Vec<Vec<usize>>) {
    let mut candidates = Vec::new();
    for (batch_index, pieces) in batch_pieces.iter().enumerate() {
        let colliding = pieces.iter().enumerate().filter(|(_, piece)| !piece.obstacles.is_empty());
        candidates.extend(colliding.map(|(index, piece)| (piece, batch_index, index)));
    }
    let get_priority = |piece: &Piece| match piece.instance.kind {
        DecorKind::Curtain => f32::MAX,
        _ => piece.instance.size[0],
    };
    candidates.sort_by(|a, b| get_priority(b.0).total_cmp(&get_priority(a.0)));
    let mut separated = SeparatedObstacles::new();
    let mut omitted_indices = vec![Vec::new(); batch_pieces.len()];
    for (piece, batch_index, index) in candidates {
        if !separated.try_insert(&piece.obstacles) {
            omitted_indices[batch_index].push(index);
        }
    }
    omitted_indices.iter_mut().for_each(|indices| indices.sort_unstable());
    (separated.obstacles, omitted_indices)
}

/// The instances that are present at the recipe's strengths.
fn iter_instances(blueprint: &Blueprint) -> impl Iterator<Item = &DecorInstance> {
    let strengths = blueprint.list_solid_strengths();
    (blueprint.inputs.deposits.decor.iter())
        .filter(move |(process, instance)| instance.strength_threshold < strengths[*process][0])
        .map(|(_, instance)| instance)
}

/// The batches, in the order of their first instances.
fn group_instances(blueprint: &Blueprint, chunk_size: f32) -> Arc<[DecorBatch]> {
    let mut batches: Vec<DecorBatch> = Vec::new();
    let mut batch_indices = FxHashMap::default();
    for instance in iter_instances(blueprint) {
        let chunk = (instance.origin / chunk_size).floor().as_ivec3();
        let index = *batch_indices.entry(chunk).or_insert_with(|| {
            batches.push(DecorBatch { chunk, instances: Vec::new(), read_bounds: bounds::EMPTY });
            batches.len() - 1
        });
        let batch = &mut batches[index];
        batch.instances.push(*instance);
        batch.read_bounds = bounds::merge(batch.read_bounds, compute_footprint(instance));
    }
    batches.into()
}
