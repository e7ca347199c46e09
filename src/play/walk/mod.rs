//! Verifies that a cave is playable. Walkability is computed from the collider alone, independently of corridor planning.
//!
//! The capsule sweep (`clearance`) and the moves (`tile_graph`) are computed by tile, in parallel, and a tile is reused
//! while the chunks that it reads are unchanged. Only the searches from the entrance cover the whole cave.

mod anchors;
mod chambers;
mod clearance;
mod diagnosis;
mod features;
mod floor;
mod floor_graph;
mod graph;
mod links;
mod margins;
mod marker_height;
mod moves;
mod navmesh;
mod placement;
mod route;
mod search;
mod span;
mod sweep;
#[cfg(test)]
mod tests;
mod tile_graph;
mod water_levels;

use std::sync::{Arc, OnceLock};

use glam::Vec3;
use rayon::prelude::*;

pub use anchors::{Anchor, Mount};
pub use floor::{Access, Floor, Spot};
pub use links::Link;
pub use navmesh::{Navmesh, NavmeshChunk, OffMeshLink, Path};
pub(crate) use placement::find_foot_position;
pub use route::Move;

pub use crate::corridor::Climb;
use crate::{
    Blueprint, Mesh, Plan, Result,
    fault::{Destination, Fault},
    math::get_or_compute,
    mesh::{ChunkedMesh, MeshIndex},
    recipe::Boundary,
};
use chambers::ChamberShapes;
use floor::FloorInputs;
use water_levels::WaterLevels;

/// The maximum distance from the end of a portal's route to its corridor waypoint, in metres.
const PORTAL_WAYPOINT_RADIUS: f32 = 1.0;
/// The same to its station, in a cave with no corridor.
const PORTAL_STATION_RADIUS: f32 = 4.0;

/// A path from the entrance to a destination. It is walkable in both directions, with a margin from the walker's limits.
/// [`Cave::find_moves`](crate::Cave::find_moves) gives the move that each segment needs.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Route {
    /// The destination.
    pub to: Destination,
    /// The path length, in metres.
    pub length: f32,
    /// Foot positions, at most 0.25 m apart.
    pub points: Vec<Vec3>,
    /// Which segments are jumps and climbs. The other moves depend on the water, which verification need not wait for.
    polyline_moves: Vec<Move>,
}

/// The playability analysis of a cave for the recipe's walker. Returned by [`Cave::walk`](crate::Cave::walk).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Walk {
    /// The positions where the walker can stand.
    pub floor: Floor,
    /// One route for each reachable chamber, then one for each reachable portal other than the entrance.
    pub routes: Vec<Route>,
    /// Empty if the cave is playable.
    pub faults: Vec<Fault>,
    navmesh: OnceLock<Arc<Navmesh>>,
    /// The latest navmesh of an earlier revision of the cave, whose unchanged chunks are reused.
    previous_navmesh: Option<Arc<Navmesh>>,
}

impl Walk {
    /// `rock` gives only the heights of the routes' ends. `water` is needed only if the walker has a wade limit. The result does not depend on `previous`, which is the
    /// analysis of an earlier revision of the cave.
    pub(crate) fn new(
        blueprint: &Blueprint,
        rock: &MeshIndex,
        collider: &ChunkedMesh,
        water: Option<&Mesh>,
        previous: Option<&Self>,
    ) -> Result<Self> {
        let plan = blueprint.plan();
        let corridor = blueprint.inputs.corridor.as_ref();
        let entrance = corridor.map_or_else(
            || placement::estimate_foot_position(&plan.get_start_station()),
            |corridor| corridor.points[corridor.entrance].position,
        );
        let no_water = Mesh::default();
        let inputs = FloorInputs {
            collider,
            water: water.unwrap_or(&no_water),
            walker: &blueprint.recipe.walker,
            entrance,
            // Without a corridor, the entrance passage may be too low for the walker.
            fallback_radius: if corridor.is_some() { 0.0 } else { placement::MAX_SEARCH_RADIUS },
            climbs: corridor.map_or(&[][..], |corridor| &corridor.climbs),
            chambers: ChamberShapes::new(plan),
        };
        let mut floor = Floor::from_inputs(inputs, previous.map(|previous| &previous.floor))?;
        floor.spawn_point = floor.spawn_point.map(|foot| floor.place_marker(foot, rock, &blueprint.recipe));

        let destinations: Vec<Destination> = iter_destinations(plan).collect();
        let (routes, mut faults): (Vec<Route>, Vec<Fault>) =
            destinations.into_par_iter().partition_map(|destination| {
                let target = get_target_position(blueprint, destination);
                match find_route(blueprint, rock, &floor, destination, target) {
                    Some(route) => rayon::iter::Either::Left(route),
                    None => rayon::iter::Either::Right(Fault::Unreached(destination, target)),
                }
            });
        // The walker can leave the natural ground of a collar over the terrain, which the collider lacks.
        let is_underground = |&trap: &Vec3| plan.ground().is_none_or(|ground| !ground.is_outdoors(trap));
        faults.extend(floor.traps().into_iter().filter(is_underground).map(Fault::Trap));
        if !floor.has_floor_at_entrance {
            faults = vec![Fault::NoEntrance(entrance)];
        }
        let previous_navmesh = previous
            .and_then(|previous| previous.navmesh.get().or(previous.previous_navmesh.as_ref()))
            .cloned();
        Ok(Self { floor, routes, faults, navmesh: OnceLock::new(), previous_navmesh })
    }

    /// An analysis with no destinations.
    #[cfg(test)]
    pub(crate) fn from_floor(floor: Floor) -> Self {
        Self {
            floor,
            routes: Vec::new(),
            faults: Vec::new(),
            navmesh: OnceLock::new(),
            previous_navmesh: None,
        }
    }

    /// The navmesh, which the first call computes. `water` is the cave's.
    pub(crate) fn get_navmesh(&self, water: &Mesh) -> &Navmesh {
        get_or_compute(&self.navmesh, || {
            profiling::scope!("build navmesh");
            Arc::new(Navmesh::new(&self.floor, water, self.previous_navmesh.as_deref()))
        })
        .as_ref()
    }

    pub(crate) fn find_path(&self, water: &Mesh, from: Vec3, to: Vec3) -> Option<Path> {
        self.get_navmesh(water).find_path(&self.floor, from, to)
    }

    pub(crate) fn find_moves(&self, water: &Mesh, route: &Route) -> Vec<Move> {
        let water = WaterLevels::new(water, self.floor.walker());
        self.floor.classify_segments(&route.points, &route.polyline_moves, &water)
    }
}

/// Every chamber, then every portal other than the entrance.
fn iter_destinations(plan: &Plan) -> impl Iterator<Item = Destination> {
    let exits = plan.portals.iter().enumerate().filter(|(_, portal)| portal.station != 0 || portal.spring);
    let chambers = (0..plan.chambers.len()).map(Destination::Chamber);
    chambers.chain(exits.map(|(index, _)| Destination::Portal(index)))
}

/// The corridor waypoint of `destination`, or an estimate from its station if the cave has no corridor.
fn get_target_position(blueprint: &Blueprint, destination: Destination) -> Vec3 {
    let plan = blueprint.plan();
    if let Some(corridor) = blueprint.inputs.corridor.as_ref() {
        let waypoint = match destination {
            Destination::Chamber(index) => corridor.chambers[index],
            Destination::Portal(index) => corridor.portals[index],
        };
        return corridor.points[waypoint].position;
    }
    let station = match destination {
        Destination::Chamber(index) => plan.chambers[index].station,
        Destination::Portal(index) => plan.portals[index].station,
    };
    placement::estimate_foot_position(&plan.stations[station])
}

/// The route to the spot of `destination` that is horizontally nearest to `target`. That is normally in the column
/// of `target`, so it does not depend on how the collider is triangulated.
fn find_route(
    blueprint: &Blueprint,
    rock: &MeshIndex,
    floor: &Floor,
    destination: Destination,
    target: Vec3,
) -> Option<Route> {
    // Without a corridor, floor near the station of an incline is not a route through it.
    if let Destination::Portal(index) = destination
        && blueprint.recipe.boundary == Boundary::Endless
        && blueprint.inputs.corridor.is_none()
        && blueprint.plan().portals[index].outward.y != 0.0
    {
        return None;
    }
    let (radius, chamber) = match destination {
        Destination::Chamber(index) => (floor.chambers.compute_max_distance(index, target), Some(index)),
        Destination::Portal(_) if blueprint.inputs.corridor.is_some() => (PORTAL_WAYPOINT_RADIUS, None),
        Destination::Portal(_) => (PORTAL_STATION_RADIUS, None),
    };
    let end = search::snap_to_span(&floor.graph.grid, target, radius, |span| {
        floor.is_routed(span.id)
            && floor.find_spot_index(span.id).is_some()
            && (chamber.is_none() || floor.find_chamber(&span) == chamber)
    })?;
    let marker = floor.place_marker(floor.get_position(end.id), rock, &blueprint.recipe);
    let polyline = floor.trace_route(end.id).with_ends([floor.spawn_point?, marker]);
    let length = polyline.compute_length();
    Some(Route { to: destination, length, points: polyline.points, polyline_moves: polyline.moves })
}
