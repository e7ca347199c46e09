//! Streams: their thalwegs (the deepest lines of their channels) on the mesh, and the height of their surfaces.

use std::{cmp::Reverse, collections::hash_map::Entry, sync::Arc};

use glam::{Vec3, Vec3Swizzles};
use rustc_hash::FxHashMap;

use super::{
    areas::WaterStrength,
    channel::{MAX_DEPTH_RATIO, compute_channel_size},
    drainage::{Basin, Drainage},
    drains::{Inlet, StreamSource},
};
use crate::{
    Recipe,
    math::{SpatialHash, noise::smooth_step, to_sort_key},
    mesh::{PositionKey, to_position_key},
};

/// The cell size of the spatial hashes, in metres.
const HASH_CELL_SIZE: f32 = 4.0;
/// The half-extent of a source's box in the spatial hash, in metres.
const SOURCE_HALF_EXTENT: f32 = 2.0;
/// A thalweg takes the discharge of the sources within this distance, in metres, if it is greater than its own.
const DISCHARGE_RADIUS: f32 = 3.0;
/// A source is skipped if a thalweg passes within its passage's half-width, up to this limit, plus the margin. In metres.
const MAX_MERGE_HALF_WIDTH: f32 = 4.0;
const MERGE_MARGIN: f32 = 1.0;

/// The depth fades to zero between these bed gradients, so that a waterfall is only wet rock.
const FADE_START_GRADIENT: f32 = 0.55;
const FADE_END_GRADIENT: f32 = 1.5 * FADE_START_GRADIENT;
/// The half-width of the moving average of the bed's height along a thalweg, in metres.
const SMOOTHING_RADIUS: f32 = 1.2;

/// A vertex on a thalweg. Heights and lengths are in metres.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct ThalwegPoint {
    pub vertex: Vec3,
    pub surface_height: f32,
    /// The nominal size of the stream.
    pub depth: f32,
    pub half_width: f32,
    /// The height to which water over the vertex can drain.
    bed_height: f32,
    /// Whether the vertex is in a pool.
    pub is_still: bool,
}

/// Follows the flow path from each stream's inlet that no earlier thalweg passes, highest first, to a drain or to an
/// earlier thalweg. Returns their points, and the basins that they cross.
pub(super) fn trace_thalwegs<'a>(
    drainage: &'a Drainage,
    inlets: &[Inlet],
    recipe: &Recipe,
    strength: &WaterStrength,
) -> (Vec<ThalwegPoint>, Vec<&'a Arc<Basin>>) {
    let mut sources: Vec<(Vec3, StreamSource)> =
        inlets.iter().filter_map(|inlet| Some((inlet.vertex, inlet.stream?))).collect();
    sources.sort_by_key(|(_, source)| Reverse(to_sort_key(source.centre.y)));
    let mut source_hash = SpatialHash::<&StreamSource>::new(HASH_CELL_SIZE);
    for (vertex, source) in &sources {
        source_hash.insert([vertex - SOURCE_HALF_EXTENT, vertex + SOURCE_HALF_EXTENT], source);
    }
    let mut points: Vec<ThalwegPoint> = Vec::new();
    let mut basins = Vec::new();
    let mut point_indices = FxHashMap::<PositionKey, usize>::default();
    let mut traced_vertices = SpatialHash::<Vec3>::new(HASH_CELL_SIZE);
    for &(start, source) in &sources {
        let merge_radius = MERGE_MARGIN + (0.5 * source.width).min(MAX_MERGE_HALF_WIDTH);
        let mut nearby_vertices = (traced_vertices.query_point(start).iter())
            .chain(traced_vertices.query_box([start - merge_radius, start + merge_radius]));
        if nearby_vertices.any(|vertex| vertex.distance_squared(start) < merge_radius * merge_radius) {
            continue;
        }
        drop(nearby_vertices);
        let first_point = points.len();
        let mut discharge = source.discharge;
        'path: for reach in drainage.iter_reaches(start) {
            basins.extend(reach.basin);
            for &vertex in reach.vertices {
                let entry = point_indices.entry(to_position_key(vertex));
                let earlier_index =
                    if let Entry::Occupied(entry) = &entry { Some(*entry.get()) } else { None };
                entry.or_insert(points.len());
                // A path that leaves a basin the way that it came has a loop, which is erased.
                if let Some(index) = earlier_index.filter(|&index| index >= first_point) {
                    for erased in points.drain(index + 1..) {
                        point_indices.remove(&to_position_key(erased.vertex));
                    }
                    continue;
                }
                for other in source_hash.query_point(vertex) {
                    if other.discharge > discharge && other.centre.distance(vertex) < DISCHARGE_RADIUS {
                        discharge = other.discharge;
                    }
                }
                let [depth, half_width] = compute_channel_size(discharge, strength.sample(vertex), recipe);
                let basin = reach.basin.filter(|basin| vertex.y < basin.level);
                let bed_height = basin.map_or(vertex.y, |basin| basin.level);
                let is_still = basin.is_some_and(|basin| basin.is_pool());
                let surface_height = bed_height;
                points.push(ThalwegPoint { vertex, surface_height, depth, half_width, bed_height, is_still });
                if earlier_index.is_some() {
                    break 'path;
                }
            }
        }
        for point in &points[first_point..] {
            traced_vertices.insert([point.vertex; 2], point.vertex);
        }
        compute_profile(&mut points[first_point..]);
    }
    (points, basins)
}

/// Sets the height of the water surface at each point of `thalweg`.
fn compute_profile(thalweg: &mut [ThalwegPoint]) {
    let mut arc_lengths = vec![0.0f32; thalweg.len()];
    for index in 1..thalweg.len() {
        let run = thalweg[index].vertex.xz().distance(thalweg[index - 1].vertex.xz());
        arc_lengths[index] = arc_lengths[index - 1] + run;
    }
    let total_length = arc_lengths.last().copied().unwrap_or_default();
    let mut running_min = f32::MAX;
    let (mut window_start, mut window_end) = (0, 0);
    for (index, &arc_length) in arc_lengths.iter().enumerate() {
        while arc_lengths[window_start] < arc_length - SMOOTHING_RADIUS {
            window_start += 1;
        }
        while arc_lengths.get(window_end).is_some_and(|&other| other <= arc_length + SMOOTHING_RADIUS) {
            window_end += 1;
        }
        let ThalwegPoint { depth, bed_height, is_still, .. } = thalweg[index];
        let window = &thalweg[window_start..window_end];
        let gradient =
            (window[0].bed_height - window[window.len() - 1].bed_height) / (2.0 * SMOOTHING_RADIUS);
        let mean_bed_height = window.iter().map(|point| point.bed_height).sum::<f32>() / window.len() as f32;
        // The depth fades in at the source, and out before the sink or a pool, so that it meets the pool's surface.
        let pool_index = (index..window_end).find(|&later| thalweg[later].is_still);
        let remaining_length = pool_index.map_or(total_length, |later| arc_lengths[later]) - arc_length;
        let depth = depth
            * smooth_step(FADE_END_GRADIENT, FADE_START_GRADIENT, gradient)
            * smooth_step(0.0, SMOOTHING_RADIUS, arc_length.min(2.0 * remaining_length));
        let height = if is_still {
            bed_height
        } else {
            (mean_bed_height + depth).clamp(bed_height, bed_height + MAX_DEPTH_RATIO * depth)
        };
        // After the fade-in, the surface never rises downstream.
        running_min = if arc_length < SMOOTHING_RADIUS { height } else { running_min.min(height) };
        thalweg[index].surface_height = running_min;
    }
}
