//! Converts a cave's walkable floor to spawn sites, and populates them.
//!
//! Two backends' colliders can differ by centimetres, and a different site would change every later choice. Packs
//! are therefore chosen among the sites that the blueprint plans. The full mesh, which agrees far more closely, rejects
//! those that have no clear ground, and gives the height.

use std::cell::OnceCell;

use glam::{Vec3, Vec3Swizzles};

use super::{
    planned_sites::{PlannedSite, plan_sites},
    walk::{Access, Floor},
};
use crate::{
    Blueprint, Recipe, Result,
    math::random::angle_to_direction,
    mesh::{MeshIndex, RAY_OFFSET},
    populate::{Demand, Ground, Plane, Population, Site},
    recipe::Walker,
};

/// The minimum distance between two monsters, in walker radii.
const MIN_MONSTER_SPACING: f32 = 2.8;
/// The neighbour count of a spot that has floor in every direction.
const INTERIOR_NEIGHBOUR_COUNT: usize = 8;
/// `packs.density` is the pack count for this area of floor, in m².
const DENSITY_UNIT_AREA: f32 = 100.0;
/// The maximum change in height between two adjacent samples of the rock at a site, as a fraction of `walker.step`.
const MAX_RISE_FRACTION: f32 = 0.7;
/// A site has ground and headroom at this many points around it, this many metres outside the walker's radius.
const RING_SAMPLE_COUNT: u32 = 8;
const RING_MARGIN: f32 = 0.15;
/// A site this far below the planned floor of a chamber is still in it, in metres.
const MAX_FLOOR_EROSION: f32 = 1.5;

impl Floor {
    /// Spawn sites on the [`Access::Safe`] floor, about one walker radius apart.
    pub fn ground(&self) -> Result<Ground> {
        let sampled_spots = self.spots().iter().enumerate().filter(|&(index, spot)| {
            let column = (spot.position.xz() / self.pitch()).round().as_ivec2();
            let is_even_column = (column.x | column.y) & 1 == 0;
            spot.access == Access::Safe && (is_even_column || self.entrance() == Some(index))
        });
        let sites = sampled_spots.map(|(index, spot)| Site {
            position: spot.position,
            distance: spot.distance,
            openness: spot.chamber.is_some().into(),
            is_roomy: self.neighbours(index).count() >= INTERIOR_NEIGHBOUR_COUNT,
        });
        Ground::new(sites.collect(), Plane::Xz, MIN_MONSTER_SPACING * self.walker().radius)
    }
}

pub(crate) fn populate_floor(blueprint: &Blueprint, floor: &Floor, rock: &MeshIndex) -> Result<Population> {
    let recipe = blueprint.recipe();
    let zones = recipe.resolve_chamber_zones()?;
    let zoned_chambers: Vec<_> = blueprint
        .plan()
        .chambers
        .iter()
        .filter_map(|chamber| Some((chamber, (*zones.get(chamber.pin?)?)?)))
        .collect();
    let find_zone = |position: Vec3| {
        let mut chambers = zoned_chambers.iter().rev();
        chambers
            .find(|(chamber, _)| chamber.is_over_lobes(&chamber.lobes, position, MAX_FLOOR_EROSION))
            .map(|&(_, zone)| zone)
    };
    let Some(corridor) = &blueprint.inputs.corridor else {
        let demand = create_demand(recipe, floor.area(Access::Safe));
        return Population::new(
            floor.ground()?.with_fixed_zones(find_zone),
            recipe.seed,
            &recipe.population,
            demand,
        );
    };
    let walker = floor.walker();
    let planned_sites = plan_sites(blueprint.plan(), corridor, walker);
    let create_ground = |sites| {
        Ground::new(sites, Plane::Xz, MIN_MONSTER_SPACING * walker.radius)
            .map(|ground| ground.with_fixed_zones(find_zone))
    };
    let standing_sites = planned_sites.iter().filter_map(|planned| {
        let position = find_safe_position(floor, planned.site.position, walker.height / 2.0)?;
        Some(Site { position, ..planned.site })
    });
    let positions = vec![OnceCell::new(); planned_sites.len()];
    let locate_site = |index: usize| {
        *positions[index].get_or_init(|| {
            let foot = find_clear_ground(rock, walker, &planned_sites[index])?;
            Some(floor.place_marker(find_safe_position(floor, foot, walker.radius)?, rock, recipe))
        })
    };
    let population = Population::with_located_sites(
        create_ground(planned_sites.iter().map(|planned| planned.site).collect())?
            .with_height_error(walker.height),
        recipe.seed,
        &recipe.population,
        create_demand(recipe, planned_sites.len() as f32 * walker.radius * walker.radius),
        &locate_site,
    )?;
    Ok(population.with_ground(create_ground(standing_sites.collect())?))
}

fn create_demand(recipe: &Recipe, floor_area: f32) -> Demand {
    let pack_count = (recipe.packs.density * floor_area / DENSITY_UNIT_AREA).ceil() as u32;
    Demand { packs: pack_count, spacing: recipe.packs.spacing, is_strict: false }
}

/// The safe spot in the column of `position`, if it is at most `max_rise` metres above it.
fn find_safe_position(floor: &Floor, position: Vec3, max_rise: f32) -> Option<Vec3> {
    let spot = floor.spots()[floor.below(position + Vec3::Y * max_rise)?];
    (spot.access == Access::Safe).then_some(spot.position)
}

/// The rock at a site, if the walker can go straight to it from the corridor, and has clearance on every side there.
fn find_clear_ground(rock: &MeshIndex, walker: &Walker, planned: &PlannedSite) -> Option<Vec3> {
    let max_rise = MAX_RISE_FRACTION * walker.step;
    let find_ground = |position: Vec3, tolerance: f32| {
        let gap = rock.find_air_gap(position + RAY_OFFSET + Vec3::Y * tolerance)?;
        let foot = position.with_y(gap.floor.position.y);
        (foot.y > position.y - tolerance && gap.height() > walker.height).then_some(foot)
    };
    let offset = planned.site.position - planned.corridor_position;
    let step_count = (offset.length() / walker.radius).ceil();
    let mut foot = find_ground(planned.corridor_position, walker.height / 2.0)?;
    for _ in 0..step_count as u32 {
        foot = find_ground(foot + offset / step_count, max_rise)?;
    }
    let mut ring = (0..RING_SAMPLE_COUNT).map(|index| {
        angle_to_direction(std::f32::consts::TAU * index as f32 / RING_SAMPLE_COUNT as f32)
            * (walker.radius + RING_MARGIN)
    });
    ring.all(|offset| find_ground(foot + offset, max_rise).is_some()).then_some(foot)
}
