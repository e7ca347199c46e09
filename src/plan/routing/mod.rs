//! Procedural layout: routes passages through the joint lattice, subject to the recipe's pins.

mod builder;
mod centre_lines;
mod lattice;
mod pin_routes;
pub(super) mod pins;
mod routes;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use glam::Vec3;

use super::{
    assembly::assemble_plan,
    chamber_floor::level_approaches,
    chambers::FLOOR_DEPTH,
    geology::Geology,
    model::Plan,
    rooms::{self, Rooms},
    seams::{self, Seam},
    surface,
    types::MAX_PASSAGE_LENGTH,
};
use crate::{
    Error, Recipe, Result,
    field::sdf::shape::{CrossSection, Sweep},
    recipe::Boundary,
    terrain::{Heightmap, Overburden},
};
use lattice::JointLattice;
use pins::ResolvedPins;

/// The number of route sets that are tried before the keep-out boxes are reported as unsatisfiable.
const MAX_ATTEMPTS: u32 = 8;

/// The routes stay under `heightmap`, if there is one, and avoid `rooms`.
pub(super) fn route_cave(recipe: &Recipe, heightmap: Option<&Arc<Heightmap>>, rooms: &Rooms) -> Result<Plan> {
    let length = routes::compute_target_length(recipe);
    if length > MAX_PASSAGE_LENGTH {
        return Err(Error::TooLarge(format!(
            "`size` {:?} at `layout.density` {} holds {length:.0} m of passage, and the limit is \
             {MAX_PASSAGE_LENGTH} m; lower either",
            recipe.size, recipe.layout.density
        )));
    }
    let seams = seams::create_seams(recipe)?;
    let region_recipe = seams::create_region_recipe(recipe, &seams);
    let mut pins = ResolvedPins::new(&region_recipe)?;
    let overburden = heightmap
        .map(|heightmap| Overburden { heightmap: heightmap.clone(), thickness: recipe.terrain.thickness });
    if let Some(overburden) = &overburden {
        apply_overburden(recipe, &mut pins, overburden)?;
    }
    pins.enclosed_stations = rooms.list_enclosed_stations(&pins.centre_lines, &pins.positions);
    pins.room_boxes.clone_from(&rooms.boxes);
    let geology = match recipe.boundary {
        Boundary::Endless => Geology::new(recipe).with_origin(recipe.region_offset(recipe.region.into())),
        _ => Geology::with_drainage(&region_recipe, pins.drainage_direction()),
    };
    let route = |attempt: u32| -> Result<Plan> {
        let plan = try_route(&region_recipe, &geology, &pins, &seams, attempt)?;
        overburden.as_ref().map(|overburden| surface::check_cover(recipe, &plan, overburden)).transpose()?;
        Ok(plan)
    };
    // If every attempt fails, the error is that of the first.
    let mut plan =
        route(0).or_else(|error| (1..MAX_ATTEMPTS).find_map(|attempt| route(attempt).ok()).ok_or(error))?;
    if !seams.is_empty() {
        plan.nearby_seams = seams::create_nearby_seams(recipe);
    }
    Ok(plan)
}

/// Keeps routes out of `overburden`, and checks that the pinned chambers fit under it without being shrunk.
fn apply_overburden(recipe: &Recipe, pins: &mut ResolvedPins, overburden: &Overburden) -> Result<()> {
    let entrances = pins.entrances.iter().chain(&pins.spring).map(|portal| pins.positions[portal.station]);
    pins.keep_out.set_overburden(overburden.clone(), entrances.collect());
    for site in &pins.chambers {
        let centre = pins.positions[site.centre];
        let rise = site.height.map_or(site.radius / 2.0, |height| height - FLOOR_DEPTH);
        let dome = Sweep::new([centre; 2], [CrossSection::rounded(site.radius / 2.0, rise); 2]);
        if pins.keep_out.intersects_overburden(&dome) {
            let subject = format!("`{}`", pins.get_key(site.centre));
            return Err(surface::create_cover_error(recipe, &overburden.heightmap, &subject, centre));
        }
    }
    Ok(())
}

/// Each `attempt` takes different routes through the same rock.
fn try_route(
    recipe: &Recipe,
    geology: &Geology,
    pins: &ResolvedPins,
    seams: &[Seam],
    attempt: u32,
) -> Result<Plan> {
    let route_keep_out = pins.keep_out.with_boxes(&pins.room_boxes);
    let mut lattice = JointLattice::new(recipe, geology, &route_keep_out);
    let half_size = Vec3::from(recipe.size) / 2.0;
    let seam_points = seams.iter().flat_map(Seam::build_sweeps).step_by(2).map(|sweep| sweep.ends[0]);
    for position in seam_points.filter(|position| position.abs().cmplt(half_size).all()) {
        lattice.avoid_seam(position);
    }
    let route_set = routes::generate_routes(recipe, &mut lattice, pins, attempt)?;
    let mut network = centre_lines::build_network(recipe, &lattice, &route_set, pins);
    level_approaches(&mut network, &recipe.pins.chambers, pins.positions.len());
    // Smoothing can move a route into a room's bounds. Those are conservative, so the last attempt ignores them.
    let routed_positions = &network.positions[pins.positions.len()..];
    if attempt + 1 < MAX_ATTEMPTS && rooms::is_any_near(&pins.room_boxes, routed_positions) {
        return Err(Error::Pin("`stamps` leave no room for a cave in the box".into()));
    }
    seams::add_seam_springs(seams, &mut network);
    let mut plan =
        assemble_plan(recipe, &network, geology.clone(), lattice.water_table, pins.keep_out.clone());
    for (portal, seam) in plan.portals.iter_mut().zip(seams) {
        portal.position = seam.origin;
    }
    plan.seams = seams.to_vec();
    plan.named_pins.clone_from(&pins.names);
    if !plan.keep_out.is_empty()
        && let Some(index) =
            plan.build_sweeps().iter().find_map(|sweep| plan.keep_out.find_intersecting_box(sweep))
    {
        return Err(Error::Pin(format!("`pins.keep_out[{index}]` leaves no room for a cave in the box")));
    }
    Ok(plan)
}
