//! Finds one position where the walker can stand, from only the triangles near it.

use glam::{Vec3, Vec3Swizzles};
use rayon::prelude::*;

use super::{clearance::ClearanceGrid, floor::to_single_chunk, search::find_floor_span, span::SpanSource};
use crate::{Mesh, plan::Station, recipe::Walker};

/// The maximum distance from a station to the floor that represents it, in metres.
pub(super) const MAX_SEARCH_RADIUS: f32 = 24.0;
/// Tried in order, in metres. The cost of each is proportional to its square.
const SEARCH_RADII: [f32; 3] = [1.5, 6.0, MAX_SEARCH_RADIUS];

/// A point below `station` that is in air and near the floor, from the plan alone.
pub(super) fn estimate_foot_position(station: &Station) -> Vec3 {
    station.position - Vec3::Y * station.floor.min(1.0)
}

/// A foot position at or near `station` where `walker` stands on `mesh` without intersecting it.
/// `None` if there is none within [`MAX_SEARCH_RADIUS`].
pub(crate) fn find_foot_position(mesh: &Mesh, walker: &Walker, station: &Station) -> Option<Vec3> {
    let point = estimate_foot_position(station);
    SEARCH_RADII.into_iter().find_map(|radius| {
        // Spans are exact within `radius`, as every triangle that a capsule there could touch is included.
        let is_in_range = |&triangle: &[u32; 3]| {
            let [a, b, c] = mesh.corners(triangle).map(Vec3::xz);
            let closest = point.xz().clamp(a.min(b).min(c), a.max(b).max(c));
            closest.distance(point.xz()) <= radius + 2.0 * walker.radius
        };
        let triangles: Vec<[u32; 3]> = mesh.triangles.par_iter().copied().filter(is_in_range).collect();
        let nearby = to_single_chunk(Mesh::from_groups(&mesh.vertices, [&triangles, &[], &[], &[], &[]]));
        // The walker stands upright at a marker, on the bed of any water.
        let walker = Walker { crouch_height: 0.0, ..*walker };
        let grid = ClearanceGrid::new(&nearby, &Mesh::default(), &walker, None).ok()?;
        let foot = grid.get_foot_position(find_floor_span(&grid, &walker, point, radius, |_| true)?.span);
        (foot.xz().distance(point.xz()) <= radius).then_some(foot)
    })
}
