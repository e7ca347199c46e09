//! The corridor through the seams of an endless cave.
//!
//! A seam's waypoints depend only on the seam, so the corridors of its two regions meet exactly. They are never graded:
//! the region's waypoints are raised or lowered to meet them, and any that is still incompatible is removed.

use glam::Vec3;

use super::{
    floors::EROSION_ALLOWANCE,
    graph::{Corridor, PassageExtent, Waypoint},
    merging::RISE_TOLERANCE,
};
use crate::{Plan, plan::seams::Seam};

/// The minimum depth in the region of the floor at a seam's destination, in metres.
const MIN_DESTINATION_DEPTH: f32 = 0.35;
/// The region's waypoints within this distance of a seam along the corridor may be raised to meet it, to at most this
/// height above their passage's floor. In metres.
const MAX_RAISED_DISTANCE: f32 = 9.0;
const MAX_FILL_HEIGHT: f32 = 0.6;

/// The waypoints between the legs of `seam`, from upstream to downstream, relative to its cell.
pub(crate) fn list_seam_waypoints(seam: &Seam) -> Vec<Waypoint> {
    let [start, end] = seam.sweeps[0].ends;
    // A section is perpendicular to its axis.
    let secant = start.distance(end) / (end - start).with_y(0.0).length();
    let waypoints = seam.sweeps[1..].iter().map(|sweep| {
        let (centre, section) = (sweep.ends[0], sweep.sections[0]);
        let floor = centre.y - secant * (section.depth() + EROSION_ALLOWANCE);
        let ceiling = centre.y + secant * section.headroom();
        let extent = PassageExtent { half_width: section.half_width, floor, axis: centre.y, ceiling };
        Waypoint { position: centre.with_y(floor), extent }
    });
    waypoints.collect()
}

/// Adds the waypoints of each seam to the ungraded `corridor`, whose portals end at their stations.
pub(super) fn add_seam_waypoints(corridor: &mut Corridor, plan: &Plan) {
    if plan.seams.is_empty() {
        return;
    }
    let adjacency = corridor.build_adjacency(&corridor.links);
    for (portal, seam) in plan.seams.iter().enumerate() {
        let origin = seam.origin;
        let mut waypoints = list_seam_waypoints(seam);
        if !seam.is_spring() {
            waypoints.reverse();
        }
        let station_point = corridor.portals[portal];
        raise_approach(corridor, &adjacency, station_point, origin + waypoints[0].position);
        let mut previous = station_point;
        for Waypoint { position, extent } in waypoints {
            let [floor, axis, ceiling] =
                [extent.floor, extent.axis, extent.ceiling].map(|height| height + origin.y);
            let extent = PassageExtent { floor, axis, ceiling, ..extent };
            let point = corridor.add_point(Waypoint { position: position + origin, extent });
            corridor.seam_heights.insert(point, floor);
            corridor.links.push([previous, point]);
            previous = point;
            if -position.dot(seam.outward.as_vec3()) > MIN_DESTINATION_DEPTH {
                corridor.portals[portal] = point;
            }
        }
    }
    corridor.entrance = corridor.portals[0];
}

/// Raises `start` and the waypoints beyond it onto a walkable slope from `top`, where they lie in a canyon or a hollow.
fn raise_approach(corridor: &mut Corridor, adjacency: &[Vec<usize>], start: usize, top: Vec3) {
    let dimensions = corridor.dimensions;
    let mut stack = vec![(start, top, 0.0)];
    while let Some((point, previous, distance)) = stack.pop() {
        let run = corridor.horizontal_distance(point, previous);
        let Waypoint { position, extent } = &mut corridor.points[point];
        let max_height = (extent.floor + MAX_FILL_HEIGHT).min(extent.axis - dimensions.station_clearance());
        let height = (previous.y - dimensions.max_unlinked_rise(run)).min(max_height);
        if height > position.y && distance < MAX_RAISED_DISTANCE {
            position.y = height;
            stack.extend(adjacency[point].iter().map(|&next| (next, *position, distance + run)));
        }
    }
}

/// Undoes the grading of the seams' waypoints, and merges each waypoint that then conflicts with one into it.
pub(super) fn restore_seam_waypoints(corridor: &mut Corridor) {
    if corridor.seam_heights.is_empty() {
        return;
    }
    let dimensions = corridor.dimensions;
    let adjacency = corridor.build_adjacency(&corridor.links);
    let mut replacements: Vec<usize> = (0..corridor.points.len()).collect();
    for (&point, &height) in &corridor.seam_heights {
        corridor.points[point].position.y = height;
    }
    for &point in corridor.seam_heights.keys() {
        let position = corridor.points[point].position;
        for (other, run) in corridor.find_points_near(position, dimensions.horizontal_separation()) {
            let is_linked = adjacency[point].contains(&other);
            let max_rise =
                if is_linked { dimensions.gradient * run } else { dimensions.max_unlinked_rise(run) };
            let is_nearest = replacements[other] == other
                || run < corridor.horizontal_distance(replacements[other], corridor.points[other].position);
            if !corridor.seam_heights.contains_key(&other)
                && is_nearest
                && dimensions.is_conflict(
                    run,
                    corridor.get_height(other) - position.y,
                    max_rise + RISE_TOLERANCE,
                )
            {
                replacements[other] = point;
            }
        }
    }
    corridor.merge_waypoints(&replacements);
}
