//! Potholes: gravel trapped in a vortex drills the stream bed where two joints intersect. Fine gravel cuts a wide hole
//! that leans downstream, and coarse gravel a narrow one that leans upstream. A strong stream adds a smaller pit in
//! the base. Absent with one joint set, or without a stream that carries sediment.

use glam::Vec3;

use super::{
    CarvePass, Process,
    context::ProcessContext,
    interpolation::{Interval, Linear},
    primitives::create_bore,
    spacing::SpacedPoints,
};
use crate::{
    field::sdf::shape::{CrossSection, Sweep},
    math::{random::Random, streams},
    recipe::Stage,
};

/// The minimum flood power for a pothole, and for a pit in its base.
const MIN_FLOOD_POWER: f32 = 0.15;
const MIN_PIT_FLOOD_POWER: f32 = 0.7;
/// The minimum distance between potholes, in metres.
const HOLE_SPACING: f32 = 2.0;
/// The maximum distance from a station: as a fraction of its width, and in metres.
const MAX_OFFSET_FRACTION: f32 = 0.4;
const MAX_OFFSET: f32 = 3.0;
/// The distance from a station, in metres, within which a pothole is measured from the canyon's bed.
const CANYON_HALF_WIDTH: f32 = 0.8;
/// The radius at `potholes.gravel_size` 0 and 1, in metres; its factor at flood power 0 and 1; and a random factor.
const RADIUS: Interval = Interval(0.62, 0.4);
const RADIUS_BY_POWER: Interval = Interval(0.65, 1.15);
const RADIUS_FACTOR: Interval = Interval(0.8, 1.2);
/// The downstream shift of the base at `potholes.gravel_size` 0 and 1, in radii.
const BASE_SHIFT: Interval = Interval(0.55, -0.45);
/// The depth from the radius, and the height of the mouth above the floor, in metres.
const DEPTH: Linear = Linear { base: 0.3, slope: 1.9 };
const MOUTH_HEIGHT: f32 = 0.1;
/// The radius of the mouth, and the depth and the radius of the pit, in radii.
const MOUTH_RADIUS: f32 = 0.9;
const PIT_DEPTH: f32 = 0.7;
const PIT_RADIUS: f32 = 0.5;

pub(super) const PROCESS: Process = Process {
    missing_cause_reason: "no stream carries stones over a crossing of two joints",
    carving: Some(CarvePass { stage: Stage::Finish, build_shapes: build_potholes }),
    ..Process::new(streams::POTHOLES)
};

fn build_potholes(context: &ProcessContext<'_>, random: &mut Random) -> Vec<Sweep> {
    let gravel_size = context.recipe.potholes.gravel_size;
    let has_sediment = context.recipe.hydrology.sediment_load > 0.0;
    let mut sweeps = Vec::new();
    let mut sites = SpacedPoints::new(HOLE_SPACING);
    for (index, station) in context.plan.stations.iter().enumerate() {
        let (intersection, aperture) = context.plan.geology.find_joint_intersection(station.position);
        let flood_power = context.compute_flood_power(station);
        let offset = intersection.distance(station.position);
        let radius_factor = RADIUS_FACTOR.sample(random);
        let is_eligible = has_sediment
            && flood_power > MIN_FLOOD_POWER
            && aperture > 0.0
            && !station.is_shaft
            && offset < (MAX_OFFSET_FRACTION * station.width).min(MAX_OFFSET);
        if is_eligible
            && let Some(floor) = context.shape_sdf.sphere_trace(intersection, Vec3::NEG_Y)
            && sites.try_insert(intersection)
        {
            let radius = RADIUS.lerp(gravel_size) * RADIUS_BY_POWER.lerp(flood_power) * radius_factor;
            let canyon_depth = if offset < CANYON_HALF_WIDTH { context.canyon_depths[index] } else { 0.0 };
            let depth = DEPTH.evaluate(radius) + canyon_depth;
            let shift = station.flow.with_y(0.0) * radius * BASE_SHIFT.lerp(gravel_size);
            let mouth = floor + Vec3::Y * MOUTH_HEIGHT;
            let base = floor + shift - Vec3::Y * (depth - radius);
            let sections =
                [MOUTH_RADIUS * radius, radius].map(|radius| CrossSection::rounded(radius, radius));
            sweeps.push(Sweep {
                up: Vec3::X,
                zero_strength_offset: Vec3::Y * depth,
                ..Sweep::new([mouth, base], sections)
            });
            if flood_power > MIN_PIT_FLOOD_POWER {
                let pit_depth = PIT_DEPTH * radius;
                let pit = create_bore(
                    base - Vec3::Y * radius,
                    Vec3::NEG_Y,
                    radius,
                    pit_depth,
                    [PIT_RADIUS * radius; 2],
                );
                sweeps.push(Sweep { zero_strength_offset: Vec3::Y * (depth + pit_depth), ..pit });
            }
        }
    }
    sweeps
}
