//! Walkable path planning: a graph of floor waypoints, graded for the walker, that connects the entrance of a
//! playable cave to the rest of it.
//!
//! The corridor follows the passage floors and only ever cuts down into them. Where the cut would be too deep the
//! link becomes a pitch, which a ramp or a climb then bypasses. No station moves, and no floor covers one.
//!
//! Any two waypoints are *compatible*: they are horizontally separated, or the upper leaves the lower its headroom,
//! or they lie on one walkable slope. The floor of one part of the corridor therefore never blocks another.

mod aprons;
mod clearance;
mod connectivity;
mod dimensions;
mod distances;
mod floors;
mod grading;
mod graph;
mod merging;
mod pins;
mod ramp_passages;
mod ramp_search;
mod ramps;
mod repair;
mod seams;
#[cfg(test)]
mod tests;

pub(crate) use connectivity::check_plan_connectivity;
pub(crate) use dimensions::{CorridorDimensions, get_floor_limits};
pub(crate) use floors::StreamCuts;
pub use graph::{Climb, OpenedPin};
pub(crate) use graph::{Corridor, Waypoint};
pub(crate) use repair::{Diagnosis, PitFill, RepairState};
pub(crate) use seams::list_seam_waypoints;

use crate::{
    Error, Recipe, Result,
    plan::{Plan, ShapeSdf},
};

/// If no ramp reaches a destination, the waypoints that enclose it are removed: within each of these radii in turn, in
/// units of the horizontal separation.
const CLEARING_RADII: [f32; 5] = [1.6, 1.6, 2.3, 3.2, 4.2];

impl Corridor {
    /// Plans the corridor. Each higher `attempt` is slightly wider and less steep, and has different ramps.
    pub fn new(
        recipe: &Recipe,
        plan: &Plan,
        sdf: &ShapeSdf,
        stream_cuts: &StreamCuts,
        attempt: u32,
    ) -> Result<Self> {
        check_plan_connectivity(recipe, plan)?;
        let create_graded = || {
            let mut corridor =
                Self::empty(dimensions::CorridorDimensions::new(recipe, attempt), &plan.stations);
            let station_points = floors::add_floor_waypoints(&mut corridor, recipe, plan, sdf, stream_cuts);
            pins::apply_pins(&mut corridor, recipe, plan, &station_points, attempt);
            seams::add_seam_waypoints(&mut corridor, plan);
            grading::grade_corridor(&mut corridor);
            seams::restore_seam_waypoints(&mut corridor);
            floors::raise_shaft_floors(&mut corridor, plan, &station_points);
            corridor
        };
        let mut corridor = create_graded();
        let mut is_reachable = ramps::connect_components(&mut corridor, recipe, plan, sdf, attempt);
        if corridor.find_unreached_destination(&is_reachable).is_some() {
            let mut enclosed_points = corridor.list_enclosed_points(&is_reachable);
            for radius in CLEARING_RADII {
                let mut cleared = create_graded();
                for &point in &enclosed_points {
                    cleared.clear_around(point, radius * cleared.dimensions.horizontal_separation());
                }
                let is_reached = ramps::connect_components(&mut cleared, recipe, plan, sdf, attempt);
                if cleared.find_unreached_destination(&is_reached).is_none() {
                    (corridor, is_reachable) = (cleared, is_reached);
                    break;
                }
                enclosed_points.extend(cleared.list_enclosed_points(&is_reached));
            }
        }
        if attempt == 0 {
            corridor.check_connectivity(recipe, &is_reachable)?;
        }
        // The corridor is cut after all erosion, so it needs less clearance from a keep-out box than a passage.
        let intrusion = corridor.clearance_spheres().find(|&(centre, radius)| {
            plan.keep_out.distance(centre) < radius + corridor.dimensions.floor_thickness()
        });
        match intrusion {
            Some((centre, _)) => {
                Err(Error::Pin(format!("`pins.keep_out` leaves the `walker` no room at {centre:.1}")))
            }
            None => Ok(corridor),
        }
    }
}
