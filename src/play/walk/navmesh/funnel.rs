//! The funnel algorithm: the shortest path, seen from above, through a sequence of portals.

use glam::{Vec3, Vec3Swizzles};

/// A segment that a path must cross. From the near side, the `perp_dot` of the xz offsets of its ends is negative.
pub(super) type Portal = [Vec3; 2];

/// The index of each portal at which the path turns, with the position there. The first and the last of `portals` are
/// single points, and are included.
pub(super) fn find_corners(portals: &[Portal]) -> Vec<(usize, Vec3)> {
    let mut corners = vec![(0, portals[0][0])];
    while let Some(corner) = find_next_corner(portals, corners[corners.len() - 1]) {
        corners.push(corner);
    }
    corners.push((portals.len() - 1, portals[portals.len() - 1][0]));
    corners
}

/// Narrows a funnel from `apex` until one side crosses the other. `None` if it reaches the last portal.
fn find_next_corner(portals: &[Portal], (apex_index, apex): (usize, Vec3)) -> Option<(usize, Vec3)> {
    let get_offset = |portal: usize, side: usize| (portals[portal][side] - apex).xz();
    // The portal that bounds each side of the funnel.
    let mut bounds = [apex_index + 1; 2];
    for index in apex_index + 2..portals.len() {
        for (side, sign) in [(0, -1.0), (1, 1.0)] {
            let offset = get_offset(index, side);
            if sign * get_offset(bounds[side], side).perp_dot(offset) < 0.0 {
                continue;
            }
            let opposite = bounds[1 - side];
            if opposite < index && sign * get_offset(opposite, 1 - side).perp_dot(offset) > 0.0 {
                return Some((opposite, portals[opposite][1 - side]));
            }
            bounds[side] = index;
        }
    }
    None
}
