//! Rimstone: water that spills over an edge loses carbon dioxide there, and builds a level dam. The dams form flights
//! of lobed pools, at the toe of flowstone and on gently sloping floors. Absent from streams. Only the lowest
//! dams of a flight may reach the corridor of a playable cave.

use std::ops::Range;

use glam::{IVec3, Vec3, Vec4};

use super::{
    Process, ProcessId,
    coatings::{Envelope, UNLIMITED_EXTENT},
    flowstone,
    interpolation::Interval,
    placer::{AnchorRay, AnchoredSolid, DepositPlacer},
    sites::place_spaced_sites,
};
use crate::{
    field::sdf::{solid::TERRACES, terraces::BANK_SLOPE},
    math::{random::Random, streams},
};

// Sites.
/// The number of attempts at a station of a chamber, and the probability of one in a dry passage.
const CHAMBER_ATTEMPT_COUNT: usize = 10;
const PASSAGE_PROBABILITY: f32 = 0.3;
/// The minimum size of the passage, and the minimum distance between flights, in metres.
const MIN_PASSAGE_WIDTH: f32 = 2.0;
const MIN_PASSAGE_HEIGHT: f32 = 1.6;
const FLIGHT_SPACING: f32 = 7.0;
/// The distance of a flight's apex from its station, in passage widths.
const APEX_OFFSET: Interval = Interval(0.0, 0.42);
/// The y component of the floor's normal at the apex of a flight that has no flowstone: a slope from 2° to 16°.
const FLOOR_NORMAL_Y: Range<f32> = 0.96..0.9994;
/// The height above the apex at which the anchor rays start, in metres.
const RAY_HEIGHT: f32 = 0.8;
/// The deepest carved recess, and the radius of unreserved floor, at an anchor, in metres.
const MAX_RECESS: f32 = 0.5;
const ANCHOR_CLEARANCE: f32 = 0.3;
/// The steepest gradient from the middle of a flight to its toe.
const MAX_GRADIENT: f32 = 0.35;

// Flights.
/// The half-width in metres, its minimum in voxels, and the length of the straight part in half-widths.
const HALF_WIDTH: Interval = Interval(2.4, 3.2);
const MIN_HALF_WIDTH_VOXELS: f32 = 8.5;
const ELONGATION: Interval = Interval(0.3, 0.7);
/// The factors on the half-width that are tried in turn, until a flight fits.
const REDUCTIONS: [f32; 3] = [1.0, 0.8, 0.62];
/// The distance from the apex to the middle, and from there to the toe's anchor, in half-widths.
const MIDDLE_DISTANCE: f32 = 0.8;
const TOE_DISTANCE: f32 = 0.5;
/// The extent of the envelope above and below the floor at its middle, in metres.
const HEIGHT_RANGE: [f32; 2] = [1.1, 1.5];
/// The height of the flight above that floor is the sum of these, in dams and in voxels.
const MIDDLE_HEIGHT: f32 = 1.4;
const MIDDLE_HEIGHT_VOXELS: f32 = 0.8;
/// The radius of floor that a flight reserves, in half-widths.
const RESERVED_RADIUS: f32 = 0.5;

// Dams.
/// The maximum height of a dam in a playable cave, as a fraction of `walker.step`.
const MAX_STEP_FRACTION: f32 = 0.6;
/// The depth of a pool in dam heights, and its minimum width in voxels.
const POOL_DEPTH: f32 = 0.7;
const MIN_POOL_WIDTH_VOXELS: f32 = 5.5;
/// The maximum thickness, in voxels. The search for the floor under a brick limits it.
const MAX_THICKNESS_VOXELS: f32 = 4.5;

pub(super) const PROCESS: Process = Process {
    missing_cause_reason: "no dry floor is wide enough, and gently sloping or below flowstone",
    place_deposits: Some(place_flights),
    ..Process::new(streams::RIMSTONE)
};

/// A fan of pools below an apex on the planned floor.
struct Flight {
    /// The horizontal direction of the flow.
    heading: Vec3,
    strength_threshold: f32,
}

fn place_flights(placer: &mut DepositPlacer<'_>, random: &mut Random) {
    let mut flights = Vec::new();
    for placed in
        placer.earlier.solids.iter().filter(|placed| placed.solid.process == ProcessId::Flowstone as u32)
    {
        let sheet = &placed.solid;
        flights.push((
            flowstone::find_foot(sheet, placer.voxel_size()),
            Flight { heading: sheet.shape.up, strength_threshold: sheet.strength_threshold },
        ));
    }
    for station in &placer.context.plan.stations {
        if station.width < MIN_PASSAGE_WIDTH || station.height < MIN_PASSAGE_HEIGHT {
            continue;
        }
        let attempt_count = match station.chamber {
            Some(_) => CHAMBER_ATTEMPT_COUNT,
            None => usize::from(!station.stream && random.sample_bernoulli(PASSAGE_PROBABILITY)),
        };
        for _ in 0..attempt_count {
            let offset = random.sample_horizontal_direction() * station.width * APEX_OFFSET.sample(random);
            let strength_threshold = random.sample_range(0.0, 1.0);
            if let Some(apex) = placer.context.shape_sdf.sphere_trace(station.position + offset, Vec3::NEG_Y)
                && let normal = placer.compute_normal(apex)
                && FLOOR_NORMAL_Y.contains(&normal.y)
            {
                let heading = normal.with_y(0.0).normalize();
                flights.push((apex, Flight { heading, strength_threshold }));
            }
        }
    }
    place_spaced_sites(placer, &flights, FLIGHT_SPACING, random, place_flight);
}

/// Returns whether it placed the flight.
fn place_flight(placer: &mut DepositPlacer<'_>, apex: Vec3, flight: &Flight, random: &mut Random) -> bool {
    let half_width = HALF_WIDTH.sample(random);
    REDUCTIONS.into_iter().any(|reduction| {
        let half_width = (half_width * reduction).max(MIN_HALF_WIDTH_VOXELS * placer.voxel_size());
        let Some(anchor) = cast_middle_anchor(placer, apex, flight.heading, half_width) else { return false };
        let terraces = create_terraces(placer, anchor, flight.heading, half_width, random);
        let is_placed = placer.try_add_solids(flight.strength_threshold, &[terraces]);
        if is_placed {
            placer.reserve_wall(anchor.wall_point, RESERVED_RADIUS * half_width);
        }
        is_placed
    })
}

/// The anchor ray at the middle of a flight, if the floor there is dry and free, and slopes gently to the toe.
fn cast_middle_anchor(
    placer: &DepositPlacer<'_>,
    apex: Vec3,
    heading: Vec3,
    half_width: f32,
) -> Option<AnchorRay> {
    let origin = apex + heading * MIDDLE_DISTANCE * half_width + Vec3::Y * RAY_HEIGHT;
    let anchor = placer.cast_anchor(origin, IVec3::NEG_Y, MAX_RECESS)?;
    let middle = anchor.wall_point;
    let toe_distance = TOE_DISTANCE * half_width;
    let toe = placer.context.shape_sdf.sphere_trace(origin + heading * toe_distance, Vec3::NEG_Y)?;
    ((middle.y - toe.y).abs() < MAX_GRADIENT * toe_distance
        && apex.y - middle.y < HEIGHT_RANGE[0]
        && placer.is_wall_available(middle, ANCHOR_CLEARANCE)
        && placer.context.find_stream_station(middle).is_none())
    .then_some(anchor)
}

/// Terraces round `anchor`, which are elongated along `heading`.
fn create_terraces(
    placer: &DepositPlacer<'_>,
    anchor: AnchorRay,
    heading: Vec3,
    half_width: f32,
    random: &mut Random,
) -> AnchoredSolid {
    let recipe = placer.context.recipe;
    let max_dam_height = if recipe.is_playable() { MAX_STEP_FRACTION * recipe.walker.step } else { f32::MAX };
    let dam_height = recipe.rimstone.dam_height.min(max_dam_height);
    let height = HEIGHT_RANGE[0] + HEIGHT_RANGE[1];
    let envelope = Envelope {
        top: anchor.wall_point + Vec3::Y * HEIGHT_RANGE[0],
        height,
        heading,
        radii: [half_width; 2],
        elongation: [half_width * ELONGATION.sample(random) / 2.0; 2],
        max_back_extent: UNLIMITED_EXTENT,
        lean: 0.0,
        drop: height,
    };
    let mut terraces = placer.create_coating(anchor, &envelope, 0.0, random);
    let max_thickness = MAX_THICKNESS_VOXELS * placer.voxel_size();
    let middle_height = MIDDLE_HEIGHT * dam_height + MIDDLE_HEIGHT_VOXELS * placer.voxel_size();
    let solid = &mut terraces.solid;
    solid.kind = TERRACES;
    solid.shape.section_delta.w = max_thickness / BANK_SLOPE / half_width;
    solid.detail = Vec4::new(max_thickness, 1.0, POOL_DEPTH * dam_height, middle_height - HEIGHT_RANGE[0]);
    solid.waves.x = dam_height;
    solid.waves.y = recipe.rimstone.pool_width.max(MIN_POOL_WIDTH_VOXELS * placer.voxel_size());
    terraces
}
