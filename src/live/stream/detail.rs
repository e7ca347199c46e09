//! Selects and builds each chunk's level of detail.
//!
//! The simplifier keeps the vertices and the edges on a chunk's open border, so any two levels meet without a crack.

use std::sync::Arc;

use glam::{IVec3, Vec3};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::{ChunkedMesh, Mesh, mesh::Simplifier};

/// The maximum error of each level after the full mesh, in metres. Each starts at twice the distance of the last.
const LEVEL_TOLERANCES: [f32; 3] = [0.04, 0.08, 0.16];
/// A chunk keeps its level until its distance is outside that level's range by this factor.
const HYSTERESIS_FACTOR: f32 = 1.15;
/// One update changes the level of at most this many unedited chunks, so that it does not delay the next edit.
const MAX_LEVEL_CHANGE_COUNT: usize = 16;

#[derive(Clone, Copy, Debug)]
pub(super) struct Viewpoint {
    /// Relative to the centre of the region.
    pub position: Vec3,
    pub lod_distance: f32,
}

impl Viewpoint {
    fn compute_distance(self, chunk: IVec3, chunk_size: f32) -> f32 {
        let offset = (chunk.as_vec3() + 0.5) * chunk_size - self.position;
        (offset.abs() - chunk_size / 2.0).max(Vec3::ZERO).length()
    }

    fn select_level(self, distance: f32, current_level: Option<usize>) -> usize {
        let compute_level = |distance: f32| {
            (0..LEVEL_TOLERANCES.len())
                .filter(|&level| distance > self.lod_distance * (1 << level) as f32)
                .count()
        };
        current_level.map_or(compute_level(distance), |level| {
            level
                .max(compute_level(distance / HYSTERESIS_FACTOR))
                .min(compute_level(distance * HYSTERESIS_FACTOR))
        })
    }
}

/// The rock of one region, with each chunk at its own level.
#[derive(Clone, Debug, Default)]
pub(super) struct DetailLevels {
    pub chunks: ChunkedMesh,
    source: ChunkedMesh,
    /// 0 is the full mesh.
    levels: FxHashMap<IVec3, usize>,
}

impl DetailLevels {
    /// The distance, the coordinate and the new level of each chunk whose level should change.
    fn iterate_level_changes(&self, viewpoint: Viewpoint) -> impl Iterator<Item = (f32, IVec3, usize)> {
        self.levels.iter().filter_map(move |(&chunk, &level)| {
            let distance = viewpoint.compute_distance(chunk, self.source.chunk_size);
            let new_level = viewpoint.select_level(distance, Some(level));
            (new_level != level).then_some((distance, chunk, new_level))
        })
    }

    pub fn is_outdated(&self, viewpoint: Viewpoint) -> bool {
        self.iterate_level_changes(viewpoint).next().is_some()
    }

    /// Rebuilds every chunk in which `source` differs from the last one, and the nearest whose level should change.
    pub fn update(&mut self, source: &ChunkedMesh, viewpoint: Viewpoint) {
        let mut level_changes: Vec<_> = self.iterate_level_changes(viewpoint).collect();
        level_changes.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut new_levels: FxHashMap<IVec3, usize> = level_changes
            .into_iter()
            .take(MAX_LEVEL_CHANGE_COUNT)
            .map(|(_, chunk, level)| (chunk, level))
            .collect();
        for chunk in source.list_changes(&self.source) {
            let distance = viewpoint.compute_distance(chunk, source.chunk_size);
            new_levels.insert(chunk, viewpoint.select_level(distance, self.levels.get(&chunk).copied()));
        }
        let meshes: Vec<_> = Vec::from_iter(new_levels)
            .into_par_iter()
            .map(|(chunk, level)| (chunk, level, source.get(chunk).map(|mesh| simplify_chunk(mesh, level))))
            .collect();
        for (chunk, level, mesh) in meshes {
            self.levels.remove(&chunk);
            self.levels.extend(mesh.is_some().then_some((chunk, level)));
            self.chunks.replace(chunk, mesh.unwrap_or_default());
        }
        self.source = source.clone();
    }
}

fn simplify_chunk(mesh: &Arc<Mesh>, level: usize) -> Arc<Mesh> {
    let Some(index) = level.checked_sub(1) else { return mesh.clone() };
    let mut simplifier = Simplifier::new(mesh).with_group_borders();
    simplifier.simplify_to_tolerance(LEVEL_TOLERANCES[index], &[]);
    Arc::new(simplifier.to_mesh())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_level_is_kept_near_its_threshold() {
        let viewpoint = Viewpoint { position: Vec3::ZERO, lod_distance: 10.0 };
        assert_eq!(
            [0.0, 9.0, 11.0, 21.0, 41.0, 999.0].map(|distance| viewpoint.select_level(distance, None)),
            [0, 0, 1, 2, 3, 3]
        );
        assert_eq!([11.0, 12.0].map(|distance| viewpoint.select_level(distance, Some(0))), [0, 1]);
        assert_eq!([9.0, 8.0].map(|distance| viewpoint.select_level(distance, Some(1))), [1, 0]);
    }
}
