//! Sediment: slack water deposits its load in low bars, elongated along the flow. The flat clasts on them are
//! imbricated: their long axes lie across the flow, and they dip upstream. Absent if the sediment load is zero.

use glam::{IVec3, Vec3};

use super::{
    Process,
    context::ProcessContext,
    interpolation::Interval,
    placer::{AnchorRay, AnchoredSolid, DecorInstance, DecorKind, DepositPlacer},
    spacing::SpacedPoints,
};
use crate::{
    Group,
    field::sdf::shape::CrossSection,
    math::{random::Random, streams},
    plan::{STATION_SPACING, Station},
};

// Filled reaches.
const REACH_STATION_COUNT: usize = 7;
/// The minimum width of a reach, its maximum change in height, and the minimum distance between reaches, in metres.
const MIN_REACH_WIDTH: f32 = 1.0;
const MAX_REACH_DROP: f32 = 2.5;
const REACH_SPACING: f32 = 6.5;
/// A reach scores its width in metres, up to this, less its velocity in m/s and the penalties, plus the jitter.
const MAX_SCORED_WIDTH: f32 = 3.5;
/// The penalties per metre of drop, per metre of canyon depth, and per chamber station.
const DROP_PENALTY: f32 = 0.6;
const CANYON_PENALTY: f32 = 2.0;
const CHAMBER_PENALTY: f32 = 0.15;
const SCORE_JITTER: Interval = Interval(0.0, 0.6);
/// The number of reaches returned per bar requested, because placement fails in some.
const REACHES_PER_BAR: usize = 4;

// Bars.
/// The offsets attempted towards the inside of the bend, as fractions of the width up to `MAX_OFFSET_WIDTH` metres.
const LATERAL_OFFSETS: [f32; 5] = [0.2, 0.1, 0.0, 0.3, -0.25];
const MAX_OFFSET_WIDTH: f32 = 7.0;
/// The minimum cosine between the flow and a bar's axis.
const MIN_FLOW_COSINE: f32 = 0.6;
/// The jitter on the curvature that chooses the side in a straight reach, in radians per metre.
const CURVATURE_JITTER: f32 = 0.02;
/// The half-width: as a fraction of the passage width, limits in metres, and its maximum as a fraction of the length.
const HALF_WIDTH_FRACTION: f32 = 0.42;
const HALF_WIDTH: Interval = Interval(0.8, 1.7);
const MAX_HALF_WIDTH_FRACTION: f32 = 0.4;
/// The height of the crest at sediment load 0 and 1, in metres, and its maximum as a fraction of the station's.
const HEIGHT: Interval = Interval(0.25, 0.55);
const MAX_HEIGHT_FRACTION: f32 = 0.45;
/// The relative size of the blunt head, the middle and the tapered tail, and the minimum relative width.
const TAPER: [f32; 3] = [0.8, 1.0, 0.55];
const MIN_WIDTH_TAPER: f32 = 0.7;
/// The depth of the axis below the floor, in metres. Only the top of the lens is exposed.
const AXIS_DEPTH: f32 = 0.45;
/// The deepest carved recess at an anchor, in metres, and the radius of unreserved floor round it, in half-widths.
const MAX_RECESS: f32 = 0.9;
const ANCHOR_CLEARANCE: f32 = 0.6;
/// The widths of the fillet and of the sediment coating, in metres.
const BLEND: f32 = 0.14;
const COATING: f32 = 0.06;

// Clasts.
/// The count per m² of length times half-width.
const CLAST_DENSITY: f32 = 16.0;
/// The position along half of a bar, as a fraction of it, and the two uniform terms across it, in half-widths.
const CLAST_POSITION: Interval = Interval(-0.15, 1.15);
const CLAST_SCATTER: [f32; 2] = [0.45, 0.35];
/// The median length in metres, the standard deviation of its logarithm, and the radius in lengths.
const CLAST_LENGTH: f32 = 0.14;
const CLAST_LENGTH_SPREAD: f32 = 0.45;
const CLAST_RADIUS: f32 = 0.12;
/// The sine of the maximum angle between a clast's heading and the bar.
const CLAST_HEADING_JITTER: f32 = 0.25;
/// The height of a clast's origin above the crest, in metres.
const CLAST_ORIGIN_HEIGHT: f32 = 0.15;

pub(super) const PROCESS: Process = Process {
    missing_cause_reason: "the water carries no sediment, or no floor is level enough to hold it",
    place_deposits: Some(place_bars),
    ..Process::new(streams::SEDIMENT)
};

/// The station indices of a reach that sediment has filled, from upstream to downstream.
pub(super) type FilledReach = [usize; REACH_STATION_COUNT];

/// The reaches that sediment has filled. The widest, flattest and slowest come first.
pub(super) fn find_filled_reaches(context: &ProcessContext<'_>) -> Vec<FilledReach> {
    const MIDDLE: usize = REACH_STATION_COUNT / 2;
    let plan = context.plan;
    let mut random = Random::new(context.recipe.seed, streams::FILLED_REACHES);
    let mut candidates: Vec<(f32, FilledReach)> = Vec::new();
    for passage in &plan.passages {
        for &reach in context.order_downstream(passage).array_windows::<REACH_STATION_COUNT>() {
            let stations = reach.map(|index| &plan.stations[index]);
            let canyon_depth = reach.iter().map(|&index| context.canyon_depths[index]).fold(0.0, f32::max);
            let width = stations.iter().map(|station| station.width).fold(f32::MAX, f32::min);
            let drop = (stations[0].position.y - stations[REACH_STATION_COUNT - 1].position.y).abs();
            let chamber_count = stations.iter().filter(|station| station.chamber.is_some()).count();
            let score = width.min(MAX_SCORED_WIDTH)
                - DROP_PENALTY * drop
                - CANYON_PENALTY * canyon_depth
                - stations[MIDDLE].velocity
                - CHAMBER_PENALTY * chamber_count as f32
                + SCORE_JITTER.sample(&mut random);
            if width > MIN_REACH_WIDTH
                && drop < MAX_REACH_DROP
                && stations.iter().all(|station| !station.is_shaft)
            {
                candidates.push((score, reach));
            }
        }
    }
    candidates.sort_by(|(a, _), (b, _)| b.total_cmp(a));
    let mut sites = SpacedPoints::new(REACH_SPACING);
    candidates
        .into_iter()
        .map(|(_, reach)| reach)
        .filter(|reach| sites.try_insert(plan.stations[reach[MIDDLE]].position))
        .take(REACHES_PER_BAR * compute_target_count(context))
        .collect()
}

/// The number of bars that the recipe requests.
pub(super) fn compute_target_count(context: &ProcessContext<'_>) -> usize {
    let recipe = context.recipe;
    if recipe.hydrology.sediment_load > 0.0 { context.scale_count(recipe.sediment.count) } else { 0 }
}

fn place_bars(placer: &mut DepositPlacer<'_>, random: &mut Random) {
    let target_count = compute_target_count(placer.context);
    let mut count = 0;
    for [_, head, _, middle, _, tail, _] in find_filled_reaches(placer.context) {
        let strength_threshold = count as f32 / target_count as f32;
        if count < target_count && try_place_bar(placer, [head, middle, tail], strength_threshold, random) {
            count += 1;
        }
    }
    if count == 0 && target_count > 0 {
        place_fallback_bar(placer, random);
    }
}

/// Places one half-length bar, on the flattest three consecutive stations that accept it.
fn place_fallback_bar(placer: &mut DepositPlacer<'_>, random: &mut Random) {
    let context = placer.context;
    let stations = &context.plan.stations;
    let mut candidates: Vec<(f32, [usize; 3])> = Vec::new();
    for passage in &context.plan.passages {
        for &[head, middle, tail] in context.order_downstream(passage).array_windows() {
            let drop = (stations[head].position.y - stations[tail].position.y).abs();
            if drop < STATION_SPACING {
                candidates.push((drop, [head, middle, tail]));
            }
        }
    }
    candidates.sort_by(|(a, _), (b, _)| a.total_cmp(b));
    for (_, station_indices) in candidates {
        if try_place_bar(placer, station_indices, 0.0, random) {
            return;
        }
    }
}

/// Places a bar at the first of `LATERAL_OFFSETS` that accepts it, and returns whether one did.
fn try_place_bar(
    placer: &mut DepositPlacer<'_>,
    station_indices: [usize; 3],
    strength_threshold: f32,
    random: &mut Random,
) -> bool {
    let stations = station_indices.map(|index| &placer.context.plan.stations[index]);
    // No bar forms where flows join or divide, or where the passage reverses.
    let follows_flow = stations.array_windows().all(|[start, end]| {
        let direction = (end.position - start.position).normalize_or_zero();
        start.flow.dot(direction) > MIN_FLOW_COSINE && end.flow.dot(direction) > MIN_FLOW_COSINE
    });
    follows_flow
        && LATERAL_OFFSETS
            .into_iter()
            .any(|offset| place_bar(placer, stations, offset, strength_threshold, random).is_some())
}

/// Places a bar and its clasts below the stations of its head, middle and tail. Returns `None` if it placed nothing.
fn place_bar(
    placer: &mut DepositPlacer<'_>,
    [head, middle, tail]: [&Station; 3],
    lateral_offset: f32,
    strength_threshold: f32,
    random: &mut Random,
) -> Option<()> {
    let lateral = (tail.position - head.position).cross(Vec3::Y).normalize_or(Vec3::X);
    let inner_side = (middle.curvature.dot(lateral) + random.sample_symmetric(CURVATURE_JITTER)).signum();
    let half_width = HALF_WIDTH
        .clamp(HALF_WIDTH_FRACTION * middle.width)
        .min(MAX_HALF_WIDTH_FRACTION * head.position.distance(tail.position));
    let height =
        HEIGHT.lerp(placer.context.recipe.hydrology.sediment_load).min(MAX_HEIGHT_FRACTION * middle.floor);
    let cast_anchor = |station: &Station| {
        let origin =
            station.position + lateral * inner_side * lateral_offset * station.width.min(MAX_OFFSET_WIDTH);
        placer
            .cast_anchor(origin, IVec3::NEG_Y, MAX_RECESS)
            .filter(|floor| placer.is_wall_available(floor.wall_point, ANCHOR_CLEARANCE * half_width))
    };
    let anchors = [cast_anchor(head)?, cast_anchor(middle)?, cast_anchor(tail)?];
    let ridges = create_bar(placer, anchors, [half_width, height]);
    if !placer.try_add_solids(strength_threshold, &ridges) {
        return None;
    }
    for anchor in &anchors {
        placer.reserve_wall(anchor.wall_point, half_width);
    }
    scatter_clasts(
        placer,
        anchors.map(|anchor| anchor.wall_point),
        [half_width, height],
        strength_threshold,
        random,
    );
    Some(())
}

/// The two halves of a bar, whose `anchors` are at its head, its middle and its tail.
pub(super) fn create_bar(
    placer: &DepositPlacer<'_>,
    anchors: [AnchorRay; 3],
    [half_width, height]: [f32; 2],
) -> [AnchoredSolid; 2] {
    let sections = TAPER.map(|scale| {
        CrossSection::rounded(half_width * scale.max(MIN_WIDTH_TAPER), AXIS_DEPTH + height * scale)
    });
    [[0, 1], [1, 2]].map(|[start, end]| {
        let mut ridge = placer.create_ridge(
            Group::Sediment,
            [anchors[start], anchors[end]],
            AXIS_DEPTH,
            [sections[start], sections[end]],
        );
        ridge.solid.blend_width = BLEND;
        ridge.solid.coating_width = COATING;
        ridge
    })
}

/// Scatters clasts over a bar whose head, middle and tail lie on the floor at `points`.
pub(super) fn scatter_clasts(
    placer: &mut DepositPlacer<'_>,
    points: [Vec3; 3],
    [half_width, height]: [f32; 2],
    strength_threshold: f32,
    random: &mut Random,
) {
    let lateral = (points[2] - points[0]).cross(Vec3::Y).normalize_or(Vec3::X);
    for &[start, end] in points.array_windows() {
        let axis = end - start;
        for _ in 0..(CLAST_DENSITY * axis.length() * half_width) as usize {
            let position = start
                + axis * CLAST_POSITION.sample(random)
                + lateral
                    * half_width
                    * (random.sample_symmetric(CLAST_SCATTER[0]) + random.sample_symmetric(CLAST_SCATTER[1]));
            let length = CLAST_LENGTH * random.sample_log_normal(CLAST_LENGTH_SPREAD);
            placer.add_decor(DecorInstance {
                kind: DecorKind::Clast,
                origin: position + Vec3::Y * (height + CLAST_ORIGIN_HEIGHT),
                size: [length, CLAST_RADIUS * length],
                heading: (axis.with_y(0.0).normalize_or(Vec3::X)
                    + random.sample_horizontal_direction() * CLAST_HEADING_JITTER)
                    .normalize(),
                strength_threshold,
            });
        }
    }
}
