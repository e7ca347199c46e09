//! Makes vertex attributes agree where two regions of an endless cave meet.
//!
//! Occlusion is baked from the surrounding mesh, and a region has only one side of it at a seam. The flow
//! is shared only in the passage that crosses a side, and not where an edit does. Both regions therefore blend these
//! values to the same constants.

use glam::Vec3;
use rayon::prelude::*;

use crate::{Blueprint, Mesh, math::noise::smooth_step};

/// The ambient visibility on a seam: the mean of the passage that crosses it.
pub(super) const SEAM_VISIBILITY: f32 = 0.9;
/// The distance from a seam at which the blend ends, in metres: the length of an occlusion ray.
const BLEND_DISTANCE: f32 = 2.0;
/// A vertex within this distance of a side of the region is on a seam, in metres.
const SIDE_TOLERANCE: f32 = 1e-3;

/// Blend weights: 0 selects the seam constant, and 1 the vertex's value.
#[derive(Clone, Copy, Debug)]
pub(super) struct SeamWeights {
    pub occlusion: f32,
    /// For the flow and the values derived from it.
    pub flow: f32,
}

/// Returns the weights of each vertex of `mesh`. They are all 1 unless the cave is endless.
pub(super) fn compute_seam_weights(blueprint: &Blueprint, mesh: &Mesh) -> Vec<SeamWeights> {
    let mut weights = vec![SeamWeights { occlusion: 1.0, flow: 1.0 }; mesh.vertices.len()];
    let seams = &blueprint.plan.seams;
    let grid = blueprint.inputs.bricks.grid;
    if seams.is_empty() {
        return weights;
    }
    let [min, max] = grid.meshed_bounds();
    let distance_to_side = |position: Vec3| (position - min).min(max - position).min_element();
    let seam_positions: Vec<Vec3> = (mesh.vertices.iter().map(|vertex| Vec3::from(vertex.position)))
        .filter(|&position| distance_to_side(position) < SIDE_TOLERANCE)
        .collect();
    weights.par_iter_mut().zip(&mesh.vertices).for_each(|(weights, vertex)| {
        let position = Vec3::from(vertex.position);
        if distance_to_side(position) < BLEND_DISTANCE {
            let distances = seam_positions.iter().map(|seam_position| seam_position.distance(position));
            weights.occlusion = smooth_step(0.0, BLEND_DISTANCE, distances.fold(BLEND_DISTANCE, f32::min));
            let crossed_seams = seams
                .iter()
                .filter(|seam| (position - seam.origin).dot(seam.outward.as_vec3()).abs() < BLEND_DISTANCE);
            let passage_weights = crossed_seams.map(|seam| {
                let offset = position - seam.origin;
                let distances = seam.sweeps.iter().map(|sweep| sweep.distance(offset));
                smooth_step(
                    grid.band_width(),
                    grid.band_width() - grid.truncation(),
                    distances.fold(f32::MAX, f32::min),
                )
            });
            weights.flow = passage_weights.fold(weights.occlusion, f32::max);
        }
    });
    weights
}
