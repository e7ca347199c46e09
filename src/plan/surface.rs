//! Joins a plan to its terrain: checks the rock over it, opens a mouth at each portal, and fits the collars.

use std::{f32::consts::TAU, sync::Arc};

use glam::{IVec3, Vec2, Vec3, Vec3Swizzles};

use super::{
    keep_out::{ENTRANCE_RADIUS, SHAPE_CLEARANCE},
    model::Plan,
    stamp::PlacedStamp,
    types::Portal,
};
use crate::{
    Error, Recipe, Result,
    field::{
        MAX_EROSION_DEPTH,
        sdf::shape::{CrossSection, Sweep},
    },
    math::{
        iterate_lattice,
        random::{Random, angle_to_direction},
        streams,
    },
    recipe::StampFill,
    terrain::{Approach, Ground, Heightmap, Mouth, MouthSite, Overburden, fit_collars, generate_hill},
};

/// The number of directions that are tried for each mouth.
const DIRECTION_COUNT: usize = 24;
/// The gradients that are tried, as fractions of the maximum.
const GRADIENT_FRACTIONS: [f32; 4] = [0.08, 0.35, 0.7, 1.0];
/// The maximum gradient of an approach: a fraction of the steepest that the walker can climb, and its upper limit.
const WALKER_GRADIENT_FRACTION: f32 = 0.4;
const MAX_GRADIENT: f32 = 0.36;
/// The cost of an approach is its length in metres, increased by this fraction for each unit of gradient.
const GRADIENT_COST: f32 = 4.0;
/// The cost of a right angle to the passage, and of each step that is near another passage, in metres.
const TURN_COST: f32 = 14.0;
const CROSSING_COST: f32 = 12.0;
/// A step is near a station within these horizontal and vertical distances, in metres.
const CROSSING_RANGE: Vec2 = Vec2::new(4.0, 6.0);
/// The passage's heading is measured from the stations within this distance of the portal's, in metres.
const HEADING_RADIUS: f32 = 5.0;
/// The floor of an entrance may be this far above the ground, in metres.
const MAX_FLOOR_HEIGHT: f32 = 0.5;
/// The distance from a hollow or an eroded shape to the side of its collar, in metres.
const COLLAR_MARGIN: f32 = 3.5;
/// The maximum side of a collar, in metres.
const MAX_COLLAR_SIDE: f32 = 256.0;
/// The distance from a collar to the sides of the enlarged box, in metres.
const BOX_CLEARANCE: f32 = 4.0;
/// The spacing and the radius of the spheres that stand for the top of a stamp, in metres.
const ROOF_SPACING: f32 = 2.0;
const ROOF_RADIUS: f32 = 0.2;
/// A generated hill has this much more cover than is required, in metres.
const COVER_MARGIN: f32 = 0.3;

/// Adds the ground to `plan`: the `heightmap` that `recipe` names, or else a generated one.
pub(super) fn add_ground(
    recipe: &Recipe,
    plan: &mut Plan,
    heightmap: Option<Arc<Heightmap>>,
    stamps: &[PlacedStamp],
) -> Result<()> {
    let thickness = recipe.terrain.thickness;
    let sites: Vec<MouthSite> = plan.portals.iter().map(|portal| create_site(plan, portal)).collect();
    let lateral_sites: Vec<MouthSite> = (sites.iter().zip(&plan.portals))
        .filter(|(_, portal)| portal.outward.y == 0.0)
        .map(|(&site, _)| site)
        .collect();
    let box_size = plan.size(recipe);
    let air_stamps = stamps.iter().filter(|stamp| stamp.fill == StampFill::Air);
    let roofs: Vec<(usize, Sweep)> = air_stamps
        .flat_map(|stamp| iter_roof_sweeps(stamp, box_size).map(|sweep| (stamp.index, sweep)))
        .collect();
    let heightmap = match heightmap {
        Some(heightmap) => heightmap,
        None => {
            let cover = thickness + SHAPE_CLEARANCE + COVER_MARGIN;
            let mut sweeps = list_cave_sweeps(plan);
            sweeps.extend(roofs.iter().map(|&(_, sweep)| sweep));
            Arc::new(generate_hill(recipe, box_size, &sweeps, &lateral_sites, cover)?)
        }
    };
    let overburden = Overburden { heightmap: heightmap.clone(), thickness };
    let mut shallow_sweeps = check_cover(recipe, plan, &overburden)?;
    for (index, sweep) in roofs.into_iter().filter(|(_, sweep)| !overburden.covers(sweep, SHAPE_CLEARANCE)) {
        if !is_near_portal(plan, &sweep) {
            return Err(create_cover_error(recipe, &heightmap, &format!("`stamps[{index}]`"), sweep.ends[0]));
        }
        shallow_sweeps.push(sweep);
    }
    let mouths = open_mouths(recipe, plan, &heightmap, &sites)?;
    let mouth_sweeps = mouths.iter().flat_map(|mouth| &mouth.sweeps);
    shallow_sweeps.extend(mouth_sweeps.filter(|sweep| !overburden.covers(sweep, SHAPE_CLEARANCE)));

    let shape_areas = shallow_sweeps.iter().map(|sweep| {
        let (min, max) = sweep.build_shape(1.0).compute_bounds(MAX_EROSION_DEPTH);
        [min, max].map(|corner| (sweep.ends[0] + corner).xz())
    });
    let areas: Vec<[Vec2; 2]> = (mouths.iter().map(|mouth| mouth.compute_hollow_bounds(&heightmap)))
        .chain(shape_areas)
        .map(|[min, max]| [min - COLLAR_MARGIN, max + COLLAR_MARGIN])
        .collect();
    if let Some(corner) = areas.as_flattened().iter().find(|&&corner| !heightmap.contains(corner, 0.0)) {
        return Err(create_extent_error(recipe, &heightmap, "the collar of an entrance", *corner));
    }
    let ground = Ground { collars: fit_collars(&heightmap, &areas), heightmap, mouths };
    plan.fitted_size = Some(fit_box(recipe, plan, &ground)?);
    plan.keep_out.set_overburden(overburden, Vec::new());
    plan.ground = Some(Arc::new(ground));
    Ok(())
}

/// The shapes of `plan` without those from its portals to the box, which the mouths replace.
fn list_cave_sweeps(plan: &Plan) -> Vec<Sweep> {
    let mut sweeps = plan.build_sweeps();
    sweeps.retain(|sweep| plan.portals.iter().all(|portal| portal.sweep.ends != sweep.ends));
    sweeps
}

/// Small spheres on the top of the bounding box of `stamp`, within a box of `box_size`. What covers them covers it.
fn iter_roof_sweeps(stamp: &PlacedStamp, box_size: Vec3) -> impl Iterator<Item = Sweep> {
    let [min, max] = stamp.solid.surface.bounds.map(|corner| corner.clamp(-box_size / 2.0, box_size / 2.0));
    let counts = ((max - min) / ROOF_SPACING).ceil().max(Vec3::ONE);
    iterate_lattice(IVec3::ZERO, counts.as_ivec3().with_y(0)).map(move |index| {
        let centre = (min + (max - min) * index.as_vec3() / counts).with_y(max.y);
        Sweep::new([centre; 2], [CrossSection::rounded(ROOF_RADIUS, ROOF_RADIUS); 2])
    })
}

fn is_near_portal(plan: &Plan, sweep: &Sweep) -> bool {
    plan.portals
        .iter()
        .any(|portal| plan.stations[portal.station].position.distance(sweep.ends[0]) < ENTRANCE_RADIUS)
}

/// Returns the shapes that have less rock over them than `overburden` requires. All must be near a portal.
pub(super) fn check_cover(recipe: &Recipe, plan: &Plan, overburden: &Overburden) -> Result<Vec<Sweep>> {
    let heightmap = &overburden.heightmap;
    if let Some(station) =
        plan.stations.iter().find(|station| !heightmap.contains(station.position.xz(), 0.0))
    {
        return Err(create_extent_error(recipe, heightmap, "the cave", station.position.xz()));
    }
    let mut shallow_sweeps = Vec::new();
    for sweep in list_cave_sweeps(plan) {
        if !overburden.covers(&sweep, SHAPE_CLEARANCE) {
            if !is_near_portal(plan, &sweep) {
                return Err(create_cover_error(recipe, heightmap, "the passage", sweep.ends[0]));
            }
            shallow_sweeps.push(sweep);
        }
    }
    Ok(shallow_sweeps)
}

/// The error for a `subject` at `position` that has too little rock over it.
pub(super) fn create_cover_error(
    recipe: &Recipe,
    heightmap: &Heightmap,
    subject: &str,
    position: Vec3,
) -> Error {
    create_fit_error(
        recipe,
        format!(
            "{subject} at {position:.1} does not fit under the terrain, whose height there is {:.1} m. Its walls need \
             the `terrain.thickness` of {} m, and {SHAPE_CLEARANCE:.1} m more for erosion. Lower it, or raise \
             `terrain.offset`",
            heightmap.sample_height(position.xz()),
            recipe.terrain.thickness
        ),
    )
}

fn create_extent_error(recipe: &Recipe, heightmap: &Heightmap, subject: &str, point: Vec2) -> Error {
    let [min, max] = heightmap.bounds();
    create_fit_error(
        recipe,
        format!(
            "{subject} reaches x and z of {point:.1}, and the terrain covers only {min:.1} to {max:.1}. Change \
             `terrain.size` or `terrain.offset`"
        ),
    )
}

/// An error that names the heightmap's file, if it has one.
fn create_fit_error(recipe: &Recipe, message: String) -> Error {
    let error = Error::NoRoom(message);
    if recipe.terrain.generate { error } else { error.in_file(&recipe.terrain.heightmap) }
}

fn create_site(plan: &Plan, portal: &Portal) -> MouthSite {
    let station = &plan.stations[portal.station];
    let offsets = plan.stations.iter().map(|other| station.position - other.position);
    let away_from_passage = offsets.filter(|offset| offset.length() < HEADING_RADIUS).sum::<Vec3>().xz();
    let heading = portal.outward.xz() + away_from_passage.normalize_or_zero();
    MouthSite {
        floor: station.position - Vec3::Y * station.floor,
        axis_height: station.floor,
        size: Vec2::new(station.width, station.height),
        heading: heading.try_normalize().unwrap_or(portal.outward.xz().normalize_or(Vec2::X)),
    }
}

/// Plans the mouth at each of `sites`, and moves the portals to them. A spring that is neither pinned nor near the
/// ground stays blind.
fn open_mouths(
    recipe: &Recipe,
    plan: &mut Plan,
    heightmap: &Heightmap,
    sites: &[MouthSite],
) -> Result<Vec<Mouth>> {
    let max_gradient =
        (WALKER_GRADIENT_FRACTION * libm::tanf(recipe.walker.slope.to_radians())).min(MAX_GRADIENT);
    let mut random = Random::new(recipe.seed, streams::MOUTHS);
    let mut mouths = Vec::new();
    for (index, site) in sites.iter().enumerate() {
        let position = plan.stations[plan.portals[index].station].position;
        let depth = heightmap.sample_height(position.xz()) - site.floor.y;
        if depth < -MAX_FLOOR_HEIGHT {
            let message = format!(
                "the floor of the entrance at {position:.1} is {:.1} m above the terrain. Lower it, or raise \
                 `terrain.offset`",
                -depth
            );
            return Err(create_fit_error(recipe, message));
        }
        let approach = choose_approach(plan, heightmap, site, max_gradient);
        let portal = &mut plan.portals[index];
        (portal.position, portal.sweep.ends[1]) = (position, position);
        let Some(approach) = approach else {
            if portal.spring && !recipe.pins.entrances.iter().any(|pin| pin.spring) {
                continue;
            }
            let message = format!(
                "the entrance at {position:.1} is {depth:.1} m under the terrain, and no walkable passage from it \
                 reaches the surface within {} m. Pin an entrance nearer to the surface, or change `terrain.offset`",
                Approach::MAX_LENGTH
            );
            return Err(create_fit_error(recipe, message));
        };
        let mouth = Mouth::new(heightmap, index, site, approach, max_gradient, &mut random);
        if let Some(box_index) =
            mouth.sweeps.iter().find_map(|sweep| plan.keep_out.find_intersecting_box(sweep))
        {
            return Err(Error::Pin(format!(
                "`pins.keep_out[{box_index}]` is too near the mouth of the entrance at {position:.1}"
            )));
        }
        (portal.position, portal.outward) = (mouth.centre, approach.direction.extend(0.0).xzy());
        mouths.push(mouth);
    }
    Ok(mouths)
}

/// The cheapest approach from `site` to the ground.
fn choose_approach(
    plan: &Plan,
    heightmap: &Heightmap,
    site: &MouthSite,
    max_gradient: f32,
) -> Option<Approach> {
    let positions = plan.stations.iter().map(|station| station.position);
    let nearby_stations: Vec<Vec3> =
        positions.filter(|position| position.distance(site.floor) < Approach::MAX_LENGTH).collect();
    let is_obstructed = |floor: Vec3| {
        let is_near = |station: &Vec3| {
            Vec2::new(station.xz().distance(floor.xz()), (station.y - floor.y).abs())
                .cmplt(CROSSING_RANGE)
                .all()
        };
        floor.xz().distance(site.floor.xz()) > CROSSING_RANGE.x && nearby_stations.iter().any(is_near)
            || plan.keep_out.distance(floor) < CROSSING_RANGE.y
    };
    let mut candidates: Vec<(f32, Approach)> = (0..DIRECTION_COUNT)
        .map(|index| {
            site.heading.rotate(angle_to_direction(TAU * index as f32 / DIRECTION_COUNT as f32).xz())
        })
        .flat_map(|direction| {
            GRADIENT_FRACTIONS
                .map(|fraction| Approach::new(heightmap, site.floor, direction, fraction * max_gradient))
        })
        .flatten()
        .map(|approach| {
            let turn_cost = TURN_COST * (1.0 - approach.direction.dot(site.heading));
            (approach.length() * (1.0 + GRADIENT_COST * approach.gradient) + turn_cost, approach)
        })
        .collect();
    candidates.sort_by(|(a, _), (b, _)| a.total_cmp(b));
    // The cost without obstructions is a lower bound, so most candidates need no count of them.
    let mut best: Option<(f32, Approach)> = None;
    for (min_cost, approach) in candidates {
        if best.is_some_and(|(best_cost, _)| best_cost <= min_cost) {
            break;
        }
        let cost = min_cost
            + CROSSING_COST * approach.iter_floor().filter(|&floor| is_obstructed(floor)).count() as f32;
        best = best.filter(|&(best_cost, _)| best_cost <= cost).or(Some((cost, approach)));
    }
    best.map(|(_, approach)| approach)
}

/// The size of a box that contains that of `plan`, and the collars and mouths of `ground`.
fn fit_box(recipe: &Recipe, plan: &Plan, ground: &Ground) -> Result<Vec3> {
    let mut half_size = plan.size(recipe) / 2.0;
    for collar in ground.collars() {
        let size = collar.bounds[1] - collar.bounds[0];
        if size.max_element() > MAX_COLLAR_SIDE {
            let message = format!(
                "a collar would be {size:.0} m, and the limit is {MAX_COLLAR_SIDE} m. Use a heightmap with smaller \
                 cells, or fewer entrances close together"
            );
            return Err(create_fit_error(recipe, message));
        }
        for (corner, height) in collar.bounds.into_iter().zip(ground.compute_height_range(collar)) {
            half_size = half_size.max((corner.extend(height).xzy().abs() + BOX_CLEARANCE).ceil());
        }
    }
    Ok(2.0 * half_size)
}
