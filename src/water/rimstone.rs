//! The water in rimstone pools. Seepage keeps each one full, whatever the permeability of the floor round it.

use glam::{IVec3, Vec3};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{areas::WaterStrength, channel::compute_max_depth, patch::WaterPatch, surface::WaterLevel};
use crate::{
    Blueprint,
    field::sdf::solid::{AnalyticSolid, TERRACES},
    math::{MinHeap, to_sort_key},
    mesh::{Aabb, MeshIndex, RAY_OFFSET, bounds, to_position_key},
};

/// The distance from the water up to the lowest point of its dam, in metres.
const FREEBOARD: f32 = 0.004;
/// The range of a pool's depth, in metres. A deeper hollow is a pit or a dig, and is left to the drainage.
const DEPTH_RANGE: std::ops::Range<f32> = 0.03..0.6;
/// The minimum number of vertices under a pool.
const MIN_VERTEX_COUNT: usize = 3;
/// The distance from the top of a flight's planned envelope down to the origin of the ray that finds it, in metres.
const RAY_DEPTH: f32 = 0.2;
/// The shifts of that ray along the flow that are tried in turn, in metres. A stalagmite can contain an origin.
const RAY_SHIFTS: [f32; 3] = [0.0, 0.6, 1.2];

/// The water of one flight of pools.
#[derive(Clone, Debug)]
pub(super) struct RimstoneWater {
    pub patch: WaterPatch,
    pub read_bounds: Aabb,
}

/// The water of each flight that is present. Reuses each of `previous` that read nothing within `changes`.
pub(super) fn fill_rimstone(
    blueprint: &Blueprint,
    rock: &MeshIndex,
    strength: &WaterStrength,
    previous: &[RimstoneWater],
    changes: &[Aabb],
) -> Vec<RimstoneWater> {
    let strengths = blueprint.list_solid_strengths();
    let flights: Vec<&AnalyticSolid> = (blueprint.inputs.deposits.solids.iter())
        .filter(|solid| {
            solid.kind == TERRACES && solid.strength_threshold < strengths[solid.process as usize][0]
        })
        .collect();
    let voxel_size = blueprint.inputs.final_bricks.grid.voxel_size;
    let max_depth = compute_max_depth(&blueprint.recipe).unwrap_or(f32::MAX);
    let waters = flights.par_iter().enumerate().map(|(index, flight)| match previous.get(index) {
        Some(water) if !bounds::overlaps_any(&water.read_bounds, changes) => water.clone(),
        _ => {
            let top = -flight.shape.get_relative_position(IVec3::ZERO, voxel_size);
            let (min, max) = flight.compute_bounds(2.0 * voxel_size);
            let spill_heights =
                FlightSurface::new(flight, top, rock).map_or_default(|surface| surface.flood());
            RimstoneWater {
                patch: WaterPatch::new(fill_pools(spill_heights, max_depth, strength)),
                read_bounds: bounds::to_column([top + min, top + max]),
            }
        }
    });
    waters.collect()
}

/// The connected part of the rock's vertex graph that is within the envelope of a flight, and the vertices next to it.
struct FlightSurface {
    vertices: Vec<Vec3>,
    /// The directed edges from each vertex within the envelope, as indices of the target and the source, sorted.
    reverse_edges: Vec<[usize; 2]>,
    /// The indices of the vertices outside the envelope.
    outlets: Vec<usize>,
}

impl FlightSurface {
    /// `top` is the start of `flight` before it was anchored. Returns `None` if no floor is below it.
    fn new(flight: &AnalyticSolid, top: Vec3, rock: &MeshIndex) -> Option<Self> {
        let origins =
            RAY_SHIFTS.map(|shift| top + flight.shape.up * shift - Vec3::Y * RAY_DEPTH + RAY_OFFSET);
        let start = origins.into_iter().find_map(|origin| rock.find_air_gap(origin))?.floor.corner;
        let half_height = flight.shape.length / 2.0;
        let is_inside = |vertex: Vec3| {
            let [depth, _] = flight.evaluate_envelope((vertex - top).with_y(-half_height));
            depth > 0.0 && (vertex.y - start.y).abs() < half_height
        };
        let mut surface = Self { vertices: vec![start], reverse_edges: Vec::new(), outlets: Vec::new() };
        let mut indices = FxHashMap::from_iter([(to_position_key(start), 0)]);
        let mut index = 0;
        while let Some(&vertex) = surface.vertices.get(index) {
            if is_inside(vertex) {
                rock.visit_neighbours(vertex, |neighbour| {
                    let target = *indices.entry(to_position_key(neighbour)).or_insert_with(|| {
                        surface.vertices.push(neighbour);
                        surface.vertices.len() - 1
                    });
                    surface.reverse_edges.push([target, index]);
                });
            } else {
                surface.outlets.push(index);
            }
            index += 1;
        }
        surface.reverse_edges.sort_unstable();
        Some(surface)
    }

    /// Each vertex in a depression and its spill height, by a priority flood from the outlets. They are in order of
    /// that height.
    fn flood(&self) -> Vec<(Vec3, f32)> {
        let mut is_reached = vec![false; self.vertices.len()];
        let mut frontier = MinHeap::from_iter(
            self.outlets.iter().map(|&index| (to_sort_key(self.vertices[index].y), index)),
        );
        let mut level = f32::MIN;
        let mut submerged = Vec::new();
        while let Some((_, index)) = frontier.pop() {
            let vertex = self.vertices[index];
            level = level.max(vertex.y);
            submerged.extend((vertex.y < level).then_some((vertex, level)));
            let edges =
                &self.reverse_edges[self.reverse_edges.partition_point(|&[target, _]| target < index)..];
            for &[_, source] in edges.iter().take_while(|&&[target, _]| target == index) {
                if !std::mem::replace(&mut is_reached[source], true) {
                    frontier.push((to_sort_key(self.vertices[source].y), source));
                }
            }
        }
        submerged
    }
}

/// The wet vertices of `spill_heights` and the heights of their water, which is at most `max_depth` metres deep.
fn fill_pools(spill_heights: Vec<(Vec3, f32)>, max_depth: f32, strength: &WaterStrength) -> Vec<(Vec3, f32)> {
    let mut heights = Vec::new();
    for pool in spill_heights.chunk_by(|(_, a), (_, b)| a == b) {
        let bottom = pool.iter().map(|(vertex, _)| vertex.y).fold(f32::MAX, f32::min);
        let (_, spill_height) = pool[0];
        let is_dry = pool.iter().any(|&(vertex, _)| strength.is_dry(vertex));
        if DEPTH_RANGE.contains(&(spill_height - bottom)) && pool.len() >= MIN_VERTEX_COUNT && !is_dry {
            let level =
                WaterLevel { height: (spill_height - FREEBOARD).min(bottom + max_depth), is_still: true };
            let wet_vertices = pool.iter().filter(|&&(vertex, _)| level.covers(vertex));
            heights.extend(wet_vertices.map(|&(vertex, _)| (vertex, level.height)));
        }
    }
    heights
}
