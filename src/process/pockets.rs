//! Solution pockets: rounded, blind hollows in the ceiling and the upper walls, where water seeps in along a joint. A
//! few isolated ones lie off the joints. Absent from shafts and narrow passages.

use glam::Vec3;

use super::{
    CarvePass, Process, context::ProcessContext, interpolation::Interval, primitives::create_bore,
    spacing::SpacedPoints,
};
use crate::{
    field::sdf::shape::Sweep,
    math::{random::Random, streams},
    plan::{Station, WallType},
    recipe::Stage,
};

/// The minimum passage radius, the maximum distance to the joint, and the minimum distance between clusters, in metres.
const MIN_PASSAGE_RADIUS: f32 = 0.7;
const MAX_JOINT_DISTANCE: f32 = 0.7;
const CLUSTER_SPACING: f32 = 7.0;
/// The probability of a pocket at a station that is not on an open joint.
const OFF_JOINT_PROBABILITY: f32 = 0.015;
/// The maximum tilt of a cluster along the joint, and the difference in tilt between its pockets, as tangents.
const MAX_TILT: f32 = 0.7;
const TILT_STEP: f32 = 0.75;
/// The radius, as a fraction of the passage radius after that is clamped to `PASSAGE_RADIUS` metres.
const RADIUS_FRACTION: Interval = Interval(0.3, 0.55);
const PASSAGE_RADIUS: Interval = Interval(0.8, 1.5);
/// The depth, the extent of the axis into the air, and the radii of the mouth and the tip, in radii.
const DEPTH: Interval = Interval(1.2, 2.3);
const SETBACK: f32 = 0.2;
const TAPER: [f32; 2] = [1.1, 0.85];

pub(super) const PROCESS: Process = Process {
    missing_cause_reason: "no passage is wide enough",
    carving: Some(CarvePass { stage: Stage::Shapes, build_shapes: build_pockets }),
    ..Process::new(streams::POCKETS)
};

fn build_pockets(context: &ProcessContext<'_>, random: &mut Random) -> Vec<Sweep> {
    let mut sweeps = Vec::new();
    let mut sites = SpacedPoints::new(CLUSTER_SPACING);
    for station in context.plan.stations.iter().filter(|station| is_eligible(station)) {
        let joint_set = &context.plan.geology.joint_sets[random.sample_index(2)];
        let (joint_offset, aperture) = joint_set.find_nearest(station.position);
        let is_on_joint = joint_offset.abs() < MAX_JOINT_DISTANCE && random.sample_bernoulli(aperture);
        if !(is_on_joint || random.sample_bernoulli(OFF_JOINT_PROBABILITY))
            || !sites.try_insert(station.position)
        {
            continue;
        }
        let origin = station.position + joint_set.normal * if is_on_joint { joint_offset } else { 0.0 };
        let pocket_count = if is_on_joint { 2 + random.sample_index(2) } else { 1 };
        let cluster_tilt = random.sample_symmetric(MAX_TILT);
        for index in 0..pocket_count {
            let tilt = cluster_tilt + TILT_STEP * (index as f32 - 0.5 * (pocket_count - 1) as f32);
            let direction = (Vec3::Y + joint_set.strike() * tilt).normalize();
            let radius = RADIUS_FRACTION.sample(random) * PASSAGE_RADIUS.clamp(station.radius());
            let depth = radius * DEPTH.sample(random);
            if let Some(wall_point) = context.shape_sdf.sphere_trace(origin, direction) {
                sweeps.push(create_bore(
                    wall_point,
                    direction,
                    SETBACK * radius,
                    depth,
                    TAPER.map(|scale| scale * radius),
                ));
            }
        }
    }
    sweeps
}

fn is_eligible(station: &Station) -> bool {
    station.radius() > MIN_PASSAGE_RADIUS
        && !station.is_shaft
        && !matches!(station.wall_type, WallType::Boxwork | WallType::Faceted)
}
