//! Lowers waypoints by the minimum that makes every pair compatible.

use super::{dimensions::HEIGHT_TOLERANCE, graph::Corridor};
use crate::math::MinHeap;

/// The deepest cut that keeps a link walkable, in units of the vertical separation. A steeper link is a pitch.
const MAX_CUT_DEPTH: f32 = 1.05;
/// Extra clearance below a station that the floor would cover, in metres.
const STATION_MARGIN: f32 = 0.02;

/// Relaxes heights from the lowest waypoint upwards, as in Dijkstra's algorithm, then marks the pitches.
///
/// Heights only decrease and are bounded below, so it terminates.
pub(super) fn grade_corridor(corridor: &mut Corridor) {
    let dimensions = corridor.dimensions;
    let adjacency = corridor.build_adjacency(&corridor.links);
    let original_heights: Vec<f32> = corridor.points.iter().map(|point| point.position.y).collect();
    let min_height = original_heights.iter().copied().fold(0.0, f32::min);
    // Non-negative floats sort like their bits.
    let to_priority = |height: f32| (height - min_height).to_bits();
    let mut queue: MinHeap<_> =
        original_heights.iter().enumerate().map(|(point, &height)| (to_priority(height), point)).collect();
    while let Some((priority, point)) = queue.pop() {
        let position = corridor.points[point].position;
        if priority != to_priority(position.y) {
            continue;
        }
        if let Some(station) = corridor.find_covered_station(position, dimensions.floor_radius())
            && let height = (station.y - dimensions.station_clearance() - STATION_MARGIN).max(min_height)
            && height < position.y
        {
            corridor.points[point].position.y = height;
            queue.push((to_priority(height), point));
            continue;
        }
        let linked = adjacency[point]
            .iter()
            .map(|&other| (other, corridor.horizontal_distance(other, position), true));
        let unlinked = corridor
            .find_points_near(position, dimensions.horizontal_separation())
            .filter(|(other, _)| !adjacency[point].contains(other))
            .map(|(other, run)| (other, run, false));
        let neighbours: Vec<_> = linked.chain(unlinked).collect();
        for (other, run, is_linked) in neighbours {
            let [lower, upper] = if corridor.get_height(point) < corridor.get_height(other) {
                [point, other]
            } else {
                [other, point]
            };
            let max_rise =
                if is_linked { dimensions.gradient * run } else { dimensions.max_unlinked_rise(run) };
            let rise = corridor.get_height(upper) - corridor.get_height(lower);
            let graded_height = corridor.get_height(lower) + max_rise;
            let can_cut = is_linked
                && rise > max_rise + HEIGHT_TOLERANCE
                && original_heights[upper] - graded_height < MAX_CUT_DEPTH * dimensions.vertical_separation();
            if can_cut || dimensions.is_conflict(run, rise, max_rise) {
                corridor.points[upper].position.y = graded_height;
                queue.push((to_priority(graded_height), upper));
            }
        }
    }
    extract_pitches(corridor);
}

/// Moves the links that are still too steep to `pitches`.
fn extract_pitches(corridor: &mut Corridor) {
    for [a, b] in std::mem::take(&mut corridor.links) {
        let rise = corridor.get_height(a) - corridor.get_height(b);
        let run = corridor.horizontal_distance(a, corridor.points[b].position);
        if rise.abs() <= corridor.dimensions.gradient * run + 2.0 * HEIGHT_TOLERANCE {
            corridor.links.push([a, b]);
        } else {
            corridor.pitches.push(if rise > 0.0 { [a, b] } else { [b, a] });
        }
    }
}
