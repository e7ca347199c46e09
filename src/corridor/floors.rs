//! The initial, ungraded corridor: one waypoint on the floor below each station.

use glam::{Vec3, Vec3Swizzles};

use super::graph::{Corridor, PassageExtent, Waypoint};
pub(super) use crate::field::sdf::corridor_segment::EROSION_ALLOWANCE;
use crate::{
    Plan, Recipe,
    field::{ENVELOPE_DEPTH, sdf::shape::Sweep},
    plan::{Portal, STATION_SPACING, SectionType, ShapeSdf, Station, seams::create_region_grid},
    recipe::Boundary,
    terrain::Mouth,
};

/// The minimum rock between the corridor and the bottom of the box, in metres.
const MIN_BASE_THICKNESS: f32 = 0.8;
/// The maximum depth of the corridor in a pool, in metres.
const MAX_WADING_DEPTH: f32 = 0.7;
/// The passage half-width that a waypoint in a chamber is given, in metres.
const CHAMBER_HALF_WIDTH: f32 = 1.5;
/// A stream cut belongs to a station if its top is within these distances of it, in metres.
const CUT_SEARCH_RADIUS: f32 = 0.6 * STATION_SPACING;
const CUT_SEARCH_HEIGHT: f32 = 2.0;
/// A shaft that leans further than this from its foot, in metres, has ledges.
const MAX_SHAFT_LEAN: f32 = 2.5;
/// The distance between the last waypoint and an open side of the box, in metres.
const OPEN_SIDE_MARGIN: f32 = 0.6;
/// The distance from the halo to the region's own corridor, horizontally and vertically, in metres.
const HALO_CLEARANCE: Vec3 = Vec3::new(1.2, 0.7, 1.2);

/// The shapes that streams cut into the floors. The corridor follows their bottoms.
#[derive(Debug, Default)]
pub(crate) struct StreamCuts {
    pub canyons: Vec<Sweep>,
    pub pools: Vec<Sweep>,
}

/// Fills an empty `corridor` with the waypoints, links, destinations and side areas of `plan`. Returns each
/// station's waypoint.
pub(super) fn add_floor_waypoints(
    corridor: &mut Corridor,
    recipe: &Recipe,
    plan: &Plan,
    sdf: &ShapeSdf,
    stream_cuts: &StreamCuts,
) -> Vec<usize> {
    let min_height = -compute_half_extent(recipe, plan).y;
    let canyon_bottoms = find_cut_bottoms(plan, &stream_cuts.canyons);
    let pool_bottoms = find_cut_bottoms(plan, &stream_cuts.pools);
    let shaft_feet = find_shaft_feet(plan);

    let mut is_pinned: Vec<bool> =
        plan.stations.iter().map(|station| plan.is_over_fixed_floor(station.position)).collect();
    for pinned in &plan.pinned.sections {
        is_pinned[pinned.station] = true;
    }

    let mut station_points = vec![0; plan.stations.len()];
    for (index, station) in plan.stations.iter().enumerate().filter(|&(index, _)| shaft_feet[index] == index)
    {
        let mut waypoint = project_to_floor(sdf, station, station.position, min_height);
        if is_pinned[index] {
            // A pinned floor is not eroded, and no stream cuts it.
            waypoint.position.y += EROSION_ALLOWANCE;
            station_points[index] = corridor.add_point(waypoint);
            continue;
        }
        let bed =
            canyon_bottoms[index].filter(|bed| bed.y < waypoint.position.y).unwrap_or(waypoint.position);
        let height = pool_bottoms[index].map_or(bed.y, |pool| pool.y.clamp(bed.y - MAX_WADING_DEPTH, bed.y));
        waypoint.position = bed.with_y(height.max(min_height));
        station_points[index] = corridor.add_point(waypoint);
    }
    // Stations in a shaft share the waypoint at its foot.
    for (index, station) in plan.stations.iter().enumerate().filter(|&(index, _)| shaft_feet[index] != index)
    {
        station_points[index] = station_points[shaft_feet[index]];
        let mut waypoint = project_to_floor(sdf, station, station.position, min_height);
        waypoint.position.y = corridor.get_height(station_points[index]);
        waypoint.extent.floor = waypoint.position.y;
        corridor.side_areas.push([waypoint; 2]);
    }
    corridor.links = plan
        .legs
        .iter()
        .map(|leg| [station_points[leg.from], station_points[leg.to]])
        .filter(|[a, b]| a != b)
        .collect();

    for (portal_index, portal) in plan.portals.iter().enumerate() {
        let station = &plan.stations[portal.station];
        let mut previous = station_points[portal.station];
        // A seam has waypoints of its own, and a mouth replaces the approach to the box.
        let approach = sample_portal_approach(recipe, station, portal)
            .filter(|_| plan.seams.is_empty() && plan.ground().is_none())
            .map(|position| project_to_floor(sdf, station, position, min_height));
        for waypoint in
            approach.chain(plan.find_mouth(portal_index).into_iter().flat_map(list_mouth_waypoints))
        {
            let next = corridor.add_point(waypoint);
            corridor.links.push([previous, next]);
            previous = next;
        }
        corridor.portals.push(previous);
    }
    let entrance_portal = plan.portals.iter().position(|portal| portal.station == 0 && !portal.spring);
    corridor.entrance = entrance_portal.map_or(station_points[0], |portal| corridor.portals[portal]);
    corridor.chambers = plan.chambers.iter().map(|chamber| station_points[chamber.station]).collect();
    corridor.side_areas.extend(plan.chambers.iter().flat_map(|chamber| &chamber.lobes).map(create_lobe_area));
    station_points
}

/// Raises the side area of each shaft to the waypoint at its foot, where a seam has raised or replaced that waypoint.
pub(super) fn raise_shaft_floors(corridor: &mut Corridor, plan: &Plan, station_points: &[usize]) {
    let feet = find_shaft_feet(plan).into_iter().enumerate().filter(|&(station, foot)| station != foot);
    // The shafts' side areas come first, in the order of their stations.
    for (area, (_, foot)) in corridor.side_areas.iter_mut().zip(feet) {
        let height = area[0].position.y.max(corridor.points[station_points[foot]].position.y);
        for end in area {
            (end.position.y, end.extent.floor) = (height, height);
        }
    }
}

/// Half the size of the part of the box that the corridor stays in, except at a portal.
pub(super) fn compute_half_extent(recipe: &Recipe, plan: &Plan) -> Vec3 {
    let mut margin = Vec3::new(ENVELOPE_DEPTH, MIN_BASE_THICKNESS, ENVELOPE_DEPTH);
    if !plan.seams.is_empty() {
        margin = margin.max(HALO_CLEARANCE + create_region_grid(recipe).halo as f32 * recipe.voxel_size);
    }
    plan.size(recipe) / 2.0 - margin
}

/// Sphere-traces down from `position`, with no range limit, and returns the height of the planned floor.
pub(super) fn find_floor_height(sdf: &ShapeSdf, mut position: Vec3) -> f32 {
    loop {
        let clearance = -sdf.distance(position);
        if clearance < ShapeSdf::HIT_DISTANCE {
            return position.y;
        }
        position.y -= clearance.max(ShapeSdf::MIN_STEP);
    }
}

/// The waypoint below `position`, with the passage size of `station`.
fn project_to_floor(sdf: &ShapeSdf, station: &Station, position: Vec3, min_height: f32) -> Waypoint {
    let floor = (find_floor_height(sdf, position) - EROSION_ALLOWANCE).max(min_height);
    let extent = PassageExtent {
        half_width: if station.chamber.is_some() { CHAMBER_HALF_WIDTH } else { station.width / 2.0 },
        floor,
        axis: position.y,
        ceiling: position.y + station.height - station.floor,
    };
    Waypoint { position: position.with_y(floor), extent }
}

fn list_mouth_waypoints(mouth: &Mouth) -> impl Iterator<Item = Waypoint> {
    mouth.path.iter().map(|&position| {
        let [floor, axis, ceiling] =
            [0.0, 0.5, 1.0].map(|fraction| position.y + fraction * mouth.arch_size.y);
        Waypoint { position, extent: PassageExtent { half_width: CHAMBER_HALF_WIDTH, floor, axis, ceiling } }
    })
}

fn create_lobe_area(lobe: &Sweep) -> [Waypoint; 2] {
    [0, 1].map(|end| {
        let centre = lobe.ends[end];
        let section = lobe.sections[end];
        let floor = centre.y - section.depth() - EROSION_ALLOWANCE;
        let extent = PassageExtent {
            half_width: section.half_width,
            floor,
            axis: centre.y,
            ceiling: centre.y + section.headroom(),
        };
        Waypoint { position: centre.with_y(floor), extent }
    })
}

/// For each station, the bottom of the nearest of the `cuts` that open into its floor.
fn find_cut_bottoms(plan: &Plan, cuts: &[Sweep]) -> Vec<Option<Vec3>> {
    struct CutEnd {
        top: Vec3,
        bottom: Vec3,
    }

    let mut ends: Vec<CutEnd> = cuts
        .iter()
        .flat_map(|cut| [0, 1].map(|end| (cut.ends[end], cut.up * cut.sections[end].half_height)))
        .map(|(centre, offset)| CutEnd {
            top: centre + offset,
            bottom: centre - offset - Vec3::Y * EROSION_ALLOWANCE,
        })
        .collect();
    ends.sort_by(|a, b| a.top.x.total_cmp(&b.top.x));
    plan.stations
        .iter()
        .map(|&Station { position, .. }| {
            let first = ends.partition_point(|end| end.top.x < position.x - CUT_SEARCH_RADIUS);
            ends[first..]
                .iter()
                .take_while(|end| end.top.x < position.x + CUT_SEARCH_RADIUS)
                .filter(|end| {
                    end.top.xz().distance(position.xz()) < CUT_SEARCH_RADIUS
                        && (end.top.y - position.y).abs() < CUT_SEARCH_HEIGHT
                })
                .min_by(|a, b| a.top.distance(position).total_cmp(&b.top.distance(position)))
                .map(|end| end.bottom)
        })
        .collect()
}

/// For each station, the station at the foot of its shaft, or itself if it is in no shaft.
fn find_shaft_feet(plan: &Plan) -> Vec<usize> {
    let get_station_height = |station: usize| plan.stations[station].position.y;
    let mut shaft_legs: Vec<[usize; 2]> = plan
        .passages
        .iter()
        .filter(|passage| passage.section_type == SectionType::Shaft)
        .flat_map(|shaft| shaft.stations.array_windows())
        .map(|&[a, b]| if get_station_height(a) < get_station_height(b) { [a, b] } else { [b, a] })
        .collect();
    shaft_legs.sort_by(|a, b| get_station_height(a[0]).total_cmp(&get_station_height(b[0])));
    let mut feet: Vec<usize> = (0..plan.stations.len()).collect();
    for [lower, upper] in shaft_legs {
        let foot = plan.stations[feet[lower]].position;
        if get_station_height(upper) > foot.y
            && plan.stations[upper].position.xz().distance(foot.xz()) < MAX_SHAFT_LEAN
        {
            feet[upper] = feet[lower];
        }
    }
    feet
}

/// Positions from a portal's station to the side of the box, or to the rock that closes it. Empty for a vertical portal.
fn sample_portal_approach(recipe: &Recipe, station: &Station, portal: &Portal) -> impl Iterator<Item = Vec3> {
    let margin = if recipe.boundary == Boundary::Open { OPEN_SIDE_MARGIN } else { ENVELOPE_DEPTH };
    let length =
        if portal.outward.y == 0.0 { station.position.distance(portal.position) - margin } else { 0.0 };
    let step_count = (length / STATION_SPACING).round();
    (1..=step_count as usize)
        .map(move |step| station.position + portal.outward * length * step as f32 / step_count)
}
