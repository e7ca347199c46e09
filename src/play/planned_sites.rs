//! Spawn sites beside the corridor. They depend on the blueprint alone, so they are the same on every backend.

use std::collections::BTreeMap;

use glam::{IVec2, Vec3, Vec3Swizzles};

use crate::{Plan, corridor::Corridor, populate::Site, recipe::Walker};

/// The fraction of a chamber's radius, around its centre, that has sites.
const CHAMBER_RADIUS_FRACTION: f32 = 0.8;
/// The minimum distance from a pack's spot to the planned wall, in walker radii.
const MIN_SPOT_CLEARANCE: f32 = 0.5;

#[derive(Clone, Copy, Debug)]
pub(super) struct PlannedSite {
    /// Its height is the corridor's.
    pub site: Site,
    /// The nearest point of the corridor's centre line.
    pub corridor_position: Vec3,
}

impl PlannedSite {
    fn lateral_distance(&self) -> f32 {
        self.site.position.distance(self.corridor_position)
    }
}

/// One site for each storey of each column, on a horizontal lattice with a pitch of `walker.radius`.
pub(super) fn plan_sites(plan: &Plan, corridor: &Corridor, walker: &Walker) -> Vec<PlannedSite> {
    let distances = corridor.compute_distances();
    let mut columns: BTreeMap<[i32; 2], Vec<PlannedSite>> = BTreeMap::new();
    for &link in corridor.links.iter().filter(|link| distances[link[0]].is_finite()) {
        let [start, end] = link.map(|point| corridor.points[point]);
        let chamber_radius = measure_chamber_radius(plan, start.position);
        let half_width = start.extent.half_width.max(corridor.dimensions.half_width);
        let radius = half_width.max(chamber_radius) - walker.radius;
        let [start, end] = [start.position, end.position];
        let min = ((start.xz().min(end.xz()) - radius) / walker.radius).ceil().as_ivec2();
        let max = ((start.xz().max(end.xz()) + radius) / walker.radius).floor().as_ivec2();
        let axis = (end - start).xz();
        for column in (min.y..=max.y).flat_map(|z| (min.x..=max.x).map(move |x| IVec2::new(x, z))) {
            let point = column.as_vec2() * walker.radius;
            let fraction =
                ((point - start.xz()).dot(axis) / axis.length_squared().max(f32::EPSILON)).clamp(0.0, 1.0);
            let corridor_position = start.lerp(end, fraction);
            let lateral_distance = point.distance(corridor_position.xz());
            if lateral_distance <= radius {
                let site = Site {
                    position: point.extend(corridor_position.y).xzy(),
                    distance: distances[link[0]]
                        + fraction * (distances[link[1]] - distances[link[0]])
                        + lateral_distance,
                    openness: (chamber_radius > 0.0).into(),
                    is_roomy: lateral_distance <= radius - MIN_SPOT_CLEARANCE * walker.radius,
                };
                let storeys = columns.entry(column.into()).or_default();
                keep_nearest(storeys, PlannedSite { site, corridor_position }, walker.height);
            }
        }
    }
    columns.into_values().flatten().collect()
}

/// The distance from `position` to the edge of the chamber that contains it, in metres; 0 in a passage.
fn measure_chamber_radius(plan: &Plan, position: Vec3) -> f32 {
    let radii = plan.chambers.iter().filter_map(|chamber| {
        let centre = plan.stations[chamber.station].position;
        ((centre.y - position.y).abs() < chamber.height)
            .then(|| CHAMBER_RADIUS_FRACTION * chamber.radius - centre.xz().distance(position.xz()))
    });
    radii.fold(0.0, f32::max)
}

/// Adds `candidate` to a column's sites, unless one within `storey_height` of it is nearer to the corridor.
fn keep_nearest(storeys: &mut Vec<PlannedSite>, candidate: PlannedSite, storey_height: f32) {
    let height = candidate.site.position.y;
    match storeys.iter_mut().find(|other| (other.site.position.y - height).abs() < storey_height) {
        Some(other) if candidate.lateral_distance() < other.lateral_distance() => *other = candidate,
        Some(_) => {}
        None => storeys.push(candidate),
    }
}
