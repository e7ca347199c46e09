//! Cupolas: convection in warm, rising water dissolves nested domes in the ceiling, with half-tubes that lead up to
//! them. Absent in an epigene cave.

use glam::Vec3;

use super::{
    CarvePass, Process, context::ProcessContext, interpolation::Interval, primitives::create_bore,
    spacing::SpacedPoints,
};
use crate::{
    field::sdf::shape::{CrossSection, Sweep},
    math::{random::Random, streams},
    plan::{Station, WallType},
    recipe::{Genesis, Stage},
};

// Sites.
/// The minimum distances between domes, and between groups of domes in passages, in metres. Hypogene halves the latter.
const DOME_SPACING: f32 = 3.6;
const GROUP_SPACING: f32 = 26.0;
/// A chamber has one candidate for this much of its squared radius, in m².
const SQUARED_RADIUS_PER_DOME: f32 = 12.0;
/// The distance of a dome from the centre of a chamber, in chamber radii.
const CHAMBER_OFFSET: Interval = Interval(0.15, 0.65);
/// The minimum width of a passage with domes, in metres.
const MIN_PASSAGE_WIDTH: f32 = 1.5;
/// The nominal radius: in metres in a chamber; as a fraction of the width, and its limit in metres, in a passage.
const CHAMBER_DOME_RADIUS: f32 = 1.35;
const PASSAGE_DOME_FRACTION: f32 = 0.33;
const MAX_PASSAGE_DOME_RADIUS: f32 = 1.2;

// Domes.
/// The radius, in nominal radii.
const RADIUS_FACTOR: Interval = Interval(0.75, 1.15);
/// The height, the radius at the top, and the maximum extent of the axis below the ceiling, in radii.
const HEIGHT: Interval = Interval(1.1, 1.7);
const TOP_RADIUS: f32 = 0.92;
const MAX_SETBACK: f32 = 0.5;
/// The minimum height of the axis above the site, in radii, so that a dome in a low passage does not cut the floor.
const MIN_AXIS_HEIGHT: f32 = 0.8;
/// The offset, the additional height and the radius of the nested dome, in radii.
const INNER_OFFSET: f32 = 0.4;
const INNER_EXTRA_HEIGHT: f32 = 0.55;
const INNER_RADIUS: f32 = 0.5;

// Half-tubes.
const MAX_TUBE_SEGMENTS: usize = 4;
/// The length of a segment and the allowed rise of the ceiling along it, in metres, and the sine of its sharpest turn.
const TUBE_SEGMENT_LENGTH: f32 = 1.1;
const TUBE_RISE: std::ops::Range<f32> = -0.9..0.2;
const TUBE_TURN: f32 = 0.5;
/// The section, in nominal dome radii.
const TUBE_HALF_WIDTH: f32 = 0.32;
const TUBE_HALF_HEIGHT: f32 = 0.45;

pub(super) const PROCESS: Process = Process {
    missing_cause_reason: "no water rose through an epigene cave, or no ceiling is wide enough",
    carving: Some(CarvePass { stage: Stage::Shapes, build_shapes: build_cupolas }),
    ..Process::new(streams::CUPOLAS)
};

fn build_cupolas(context: &ProcessContext<'_>, random: &mut Random) -> Vec<Sweep> {
    let mut sweeps = Vec::new();
    let mut sites = SpacedPoints::new(DOME_SPACING);
    for (origin, nominal_radius) in find_candidates(context, random) {
        if context.recipe.genesis != Genesis::Epigene && sites.try_insert(origin) {
            sweeps.extend(build_dome(context, origin, nominal_radius, random).into_iter().flatten());
        }
    }
    sweeps
}

/// The points in air that can have a dome above them, each with the dome's nominal radius.
fn find_candidates(context: &ProcessContext<'_>, random: &mut Random) -> Vec<(Vec3, f32)> {
    let plan = context.plan;
    let mut candidates = Vec::new();
    for chamber in &plan.chambers {
        let centre = plan.stations[chamber.station].position;
        for _ in 0..(chamber.radius * chamber.radius / SQUARED_RADIUS_PER_DOME).ceil() as usize {
            let offset =
                random.sample_horizontal_direction() * chamber.radius * CHAMBER_OFFSET.sample(random);
            candidates.push((centre + offset, CHAMBER_DOME_RADIUS));
        }
    }
    let is_hypogene = context.recipe.genesis == Genesis::Hypogene;
    let mut groups = SpacedPoints::new(if is_hypogene { GROUP_SPACING / 2.0 } else { GROUP_SPACING });
    for &[first, _, _, middle, _, _, last] in
        plan.passages.iter().flat_map(|passage| passage.stations.array_windows())
    {
        let stations = [first, middle, last].map(|index| &plan.stations[index]);
        if stations.into_iter().all(is_eligible) && groups.try_insert(plan.stations[middle].position) {
            candidates.extend(stations.map(|station| {
                (station.position, (PASSAGE_DOME_FRACTION * station.width).min(MAX_PASSAGE_DOME_RADIUS))
            }));
        }
    }
    candidates
}

fn is_eligible(station: &Station) -> bool {
    station.width > MIN_PASSAGE_WIDTH
        && !station.is_shaft
        && matches!(station.wall_type, WallType::Plain | WallType::Biogenic | WallType::Ledged)
}

/// The dome above `origin`, its nested dome and its half-tube.
fn build_dome(
    context: &ProcessContext<'_>,
    origin: Vec3,
    nominal_radius: f32,
    random: &mut Random,
) -> Option<Vec<Sweep>> {
    let ceiling = context.shape_sdf.sphere_trace(origin, Vec3::Y)?;
    let radius = nominal_radius * RADIUS_FACTOR.sample(random);
    let height = radius * HEIGHT.sample(random);
    let inner_direction = random.sample_horizontal_direction();
    let setback = (ceiling.y - origin.y - MIN_AXIS_HEIGHT * radius).min(MAX_SETBACK * radius);
    let inner_base = ceiling + inner_direction * INNER_OFFSET * radius;
    let mut sweeps = vec![
        create_bore(ceiling, Vec3::Y, setback, height, [radius, TOP_RADIUS * radius]),
        create_bore(
            inner_base,
            Vec3::Y,
            0.0,
            height + INNER_EXTRA_HEIGHT * radius,
            [INNER_RADIUS * radius; 2],
        ),
    ];
    // The half-tube is a random walk down the ceiling, away from the dome.
    let section = CrossSection::rounded(TUBE_HALF_WIDTH * nominal_radius, TUBE_HALF_HEIGHT * nominal_radius);
    let mut start = ceiling;
    let mut direction = -inner_direction;
    for _ in 0..MAX_TUBE_SEGMENTS {
        direction = (direction + random.sample_horizontal_direction() * TUBE_TURN).normalize();
        let hit = context
            .shape_sdf
            .sphere_trace((start + direction * TUBE_SEGMENT_LENGTH).with_y(origin.y), Vec3::Y);
        let Some(end) = hit.filter(|end| TUBE_RISE.contains(&(end.y - start.y))) else { break };
        sweeps.push(Sweep {
            zero_strength_offset: Vec3::NEG_Y * section.half_height,
            ..Sweep::new([start, end], [section; 2])
        });
        start = end;
    }
    Some(sweeps)
}
