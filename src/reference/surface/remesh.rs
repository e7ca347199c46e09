//! Remeshes the chunks that an edit has changed. The CPU counterpart of `gpu/remesher.rs`.

use std::sync::Arc;

use glam::IVec3;
use rayon::prelude::*;

use super::mesher::SurfaceMesher;
use crate::{
    Blueprint, Field, Mesh,
    blueprint::RemeshPatch,
    field::{
        bricks::BrickLayout,
        editable::{BrickContent, EditableField},
        sdf::solid::AnalyticSolid,
    },
    math::iterate_lattice,
    reference::{atlas::Atlas, frames::blend_patch_frames},
};

/// The mesh of each chunk of `patch`, which is part of `field`. A mesh may be empty.
pub(crate) fn remesh_patch(
    blueprint: &Blueprint,
    anchored_solids: &[AnalyticSolid],
    field: &EditableField,
    patch: &RemeshPatch,
) -> Vec<(IVec3, Arc<Mesh>)> {
    // Every skipped brick of the layout is rock, so skipped air is stored too.
    let neighbours = patch.coordinates.iter().flat_map(|&brick| iterate_lattice(brick - 1, brick + 1));
    let air_bricks = neighbours.filter(|&brick| matches!(field.get_brick(brick), BrickContent::Air));
    let stored = patch.coordinates.iter().copied().chain(air_bricks).collect();
    let bricks = BrickLayout::in_rock(*field.grid(), field.unedited_layout.truncation, &stored);
    let gather_channel = |channel: usize| -> Vec<_> {
        bricks.coordinates.iter().map(|&brick| *field.get_channels(brick)[channel]).collect()
    };
    let [distance, bedrock] = [0, 1].map(gather_channel);
    let atlas = Atlas {
        frames: blend_patch_frames(blueprint, patch),
        base: Vec::new(),
        erosion: Default::default(),
        saved_erosion: Default::default(),
        field: Field::new(Arc::new(bricks), distance),
        bedrock,
        anchored_solids: anchored_solids.to_vec(),
    };
    let mesh = SurfaceMesher { blueprint, atlas: &atlas, patch: Some(patch) }.build_mesh();
    let chunks = patch.chunks.par_iter().map(|chunk| chunk.coordinate);
    chunks.map(|chunk| (chunk, mesh.get(chunk).cloned().unwrap_or_default())).collect()
}
