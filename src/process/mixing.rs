//! Mixing corrosion: two saturated waters become undersaturated when they mix, and dissolve an alcove at their
//! confluence. Its depth increases with the balance of their discharges and their chemical contrast. Absent in
//! chambers.

use glam::Vec3;

use super::{
    CarvePass, Process,
    context::ProcessContext,
    interpolation::{Interval, Linear},
    primitives::create_bore,
};
use crate::{
    field::sdf::shape::Sweep,
    math::{random::Random, streams},
    plan::Leg,
    recipe::Stage,
};

/// The maximum depth of an alcove, and the passage radius that reaches it, in metres.
const MAX_DEPTH: f32 = 1.3;
const FULL_DEPTH_RADIUS: f32 = 1.3;
/// The chemical contrast of the two waters, as a factor on the depth.
const CONTRAST: Interval = Interval(0.5, 1.0);
/// The minimum ratio of the geometric mean of the two discharges to their arithmetic mean.
const MIN_BALANCE: f32 = 0.1;
/// The lower bound on their sum, in m³/s, which prevents a division by zero.
const MIN_DISCHARGE: f32 = 1e-9;
/// The downstream and upward components of an alcove's direction. The lateral component is 1.
const DOWNSTREAM_BIAS: f32 = 0.3;
const UPWARD_BIAS: f32 = 0.35;
/// The maximum distance from the station to the wall, in passage widths.
const MAX_WALL_DISTANCE: f32 = 0.75;
/// The radius from the depth, in metres, and its maximum as a fraction of the passage height.
const RADIUS: Linear = Linear { base: 0.5, slope: 0.6 };
const MAX_RADIUS_FRACTION: f32 = 0.45;
/// The radius at the mouth, as a fraction of that.
const MOUTH_RADIUS: f32 = 0.9;

pub(super) const PROCESS: Process = Process {
    missing_cause_reason: "no two flows meet outside a chamber",
    carving: Some(CarvePass { stage: Stage::Shapes, build_shapes: build_alcoves }),
    ..Process::new(streams::MIXING)
};

fn build_alcoves(context: &ProcessContext<'_>, random: &mut Random) -> Vec<Sweep> {
    let mut legs = context.plan.legs.clone();
    legs.sort_by(|a, b| a.to.cmp(&b.to).then(b.discharge.total_cmp(&a.discharge)));
    legs.chunk_by(|a, b| a.to == b.to).filter_map(|inflows| build_alcove(context, inflows, random)).collect()
}

/// `inflows` are the legs that end at one station, in descending order of discharge.
fn build_alcove(context: &ProcessContext<'_>, inflows: &[Leg], random: &mut Random) -> Option<Sweep> {
    let [main, tributary, ..] = inflows else { return None };
    let stations = &context.plan.stations;
    let station = &stations[main.to];
    let contrast = CONTRAST.sample(random);
    let balance = 2.0 * (main.discharge * tributary.discharge).sqrt()
        / (main.discharge + tributary.discharge).max(MIN_DISCHARGE);
    // The tributary's momentum carries it across the main flow, which deflects it downstream.
    let lateral = (station.position - stations[tributary.from].position)
        .with_y(0.0)
        .reject_from_normalized(station.flow);
    let direction =
        (lateral.try_normalize()? + DOWNSTREAM_BIAS * station.flow + UPWARD_BIAS * Vec3::Y).normalize();
    let wall_point = context.shape_sdf.sphere_trace(station.position, direction)?;
    let wall_distance = wall_point.distance(station.position);
    if station.chamber.is_some() || balance < MIN_BALANCE || wall_distance > MAX_WALL_DISTANCE * station.width
    {
        return None;
    }
    let depth = MAX_DEPTH * contrast * balance.sqrt() * (station.radius() / FULL_DEPTH_RADIUS).min(1.0);
    let radius = (MAX_RADIUS_FRACTION * station.height).min(RADIUS.evaluate(depth));
    Some(create_bore(wall_point, direction, wall_distance, depth, [MOUTH_RADIUS * radius, radius]))
}
