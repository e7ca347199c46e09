//! Undercut: the current cuts a low alcove in the outer bank of a bend, whose depth increases with the curvature.
//! Absent from straight reaches, inner banks and chambers.

use glam::Vec3;

use super::{
    CarvePass, Process,
    context::ProcessContext,
    interpolation::{Interval, Linear},
    spacing::SpacedPoints,
};
use crate::{
    field::sdf::shape::{CrossSection, Sweep},
    math::{random::Random, streams},
    plan::{Station, WallType},
    recipe::Stage,
};

/// The minimum curvature of a bend, and the curvatures for no depth and full depth, in radians per metre.
const MIN_CURVATURE: f32 = 0.14;
const CURVATURE: Interval = Interval(0.0, 0.45);
/// The minimum passage radius, and the minimum distance between alcoves, in metres.
const MIN_PASSAGE_RADIUS: f32 = 0.6;
const ALCOVE_SPACING: f32 = 5.0;
/// The maximum depth of an alcove, and the passage radius that reaches it, in metres.
const MAX_DEPTH: f32 = 1.5;
const FULL_DEPTH_RADIUS: f32 = 1.5;
/// The fraction of the depth at each station of a bend. The apex is the middle one.
const DEPTH_PROFILE: [f32; 5] = [0.0, 0.75, 1.0, 0.85, 0.1];
/// The half-height: as a fraction of the passage height, limits in metres, and its factor from `DEPTH_PROFILE`.
const HALF_HEIGHT_FRACTION: f32 = 0.3;
const HALF_HEIGHT: Interval = Interval(0.3, 0.8);
const HEIGHT_TAPER: Linear = Linear { base: 0.7, slope: 0.3 };
/// The half-width, in metres, in addition to half the depth.
const HALF_WIDTH_MARGIN: f32 = 0.35;
/// The position of the axis, from 0 at the station to 1 where the alcove's base meets the floor.
const AXIS_DESCENT: f32 = 0.7;
const BLUNTNESS: f32 = 0.7;

pub(super) const PROCESS: Process = Process {
    missing_cause_reason: "no passage bends sharply enough",
    carving: Some(CarvePass { stage: Stage::Shapes, build_shapes: build_alcoves }),
    ..Process::new(streams::UNDERCUT)
};

fn build_alcoves(context: &ProcessContext<'_>, _: &mut Random) -> Vec<Sweep> {
    let mut sweeps = Vec::new();
    let mut sites = SpacedPoints::new(ALCOVE_SPACING);
    for indices in context.plan.passages.iter().flat_map(|passage| passage.stations.array_windows()) {
        let stations: [&Station; DEPTH_PROFILE.len()] = indices.map(|index| &context.plan.stations[index]);
        let apex = stations[stations.len() / 2];
        let curvature = apex.curvature.length();
        let is_apex = stations
            .iter()
            .all(|station| station.curvature.length() <= curvature && station.chamber.is_none());
        if curvature < MIN_CURVATURE
            || !is_apex
            || apex.radius() < MIN_PASSAGE_RADIUS
            || matches!(apex.wall_type, WallType::Boxwork | WallType::Faceted)
            || !sites.try_insert(apex.position)
        {
            continue;
        }
        let depth =
            MAX_DEPTH * CURVATURE.smoothstep(curvature) * (apex.radius() / FULL_DEPTH_RADIUS).min(1.0);
        let slices: Option<Vec<(Vec3, CrossSection)>> = stations
            .into_iter()
            .zip(DEPTH_PROFILE)
            .map(|(station, fraction)| compute_slice(context, station, apex, depth, fraction))
            .collect();
        for &[(start, start_section), (end, end_section)] in slices.unwrap_or_default().array_windows() {
            let sweep = Sweep::new([start, end], [start_section, end_section]);
            sweeps.push(Sweep {
                bluntness: BLUNTNESS,
                zero_strength_offset: apex.curvature / curvature * depth,
                ..sweep
            });
        }
    }
    sweeps
}

/// The centre and the section of the alcove at `station`, where it reaches `fraction` of `depth` into the outer bank.
fn compute_slice(
    context: &ProcessContext<'_>,
    station: &Station,
    apex: &Station,
    depth: f32,
    fraction: f32,
) -> Option<(Vec3, CrossSection)> {
    let half_height = HALF_HEIGHT.clamp(HALF_HEIGHT_FRACTION * apex.height);
    let lateral = station.flow.cross(Vec3::Y).normalize_or_zero();
    let outward = lateral * -lateral.dot(apex.curvature).signum();
    let origin = station.position - Vec3::Y * (station.floor - half_height).max(0.0) * AXIS_DESCENT;
    let bank = context
        .shape_sdf
        .sphere_trace(origin, outward)
        .filter(|bank| bank.distance(station.position) < station.width)?;
    let half_width = (0.5 * depth * fraction + HALF_WIDTH_MARGIN).max(half_height);
    let section = CrossSection::rounded(half_width, half_height * HEIGHT_TAPER.evaluate(fraction));
    Some((bank + outward * (depth * fraction - half_width), section))
}
