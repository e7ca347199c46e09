//! Feeders: slots along a joint through which rising water entered a chamber, or the inlet of a hypogene passage.
//! Absent in an epigene cave.

use glam::Vec3;

use super::{
    CarvePass, Process,
    context::ProcessContext,
    interpolation::{Interval, Linear},
};
use crate::{
    field::sdf::shape::{CrossSection, Sweep},
    math::{random::Random, streams},
    recipe::{Genesis, Stage},
};

const ATTEMPTS_PER_SLOT: usize = 6;
/// The distance of a slot from a chamber's centre, in chamber radii. It keeps the slot off the path through it.
const CHAMBER_OFFSET: f32 = 0.5;
/// The maximum depth below the floor, in metres, and the random fraction of it.
const MAX_DEPTH: f32 = 3.2;
const DEPTH_FRACTION: Interval = Interval(0.7, 1.0);
/// The height of the mouth above the floor, its half-length from the chamber's radius, and its half-width, in metres.
const MOUTH_HEIGHT: f32 = 0.3;
const MOUTH_HALF_LENGTH: Linear = Linear { base: 0.5, slope: 0.16 };
const MOUTH_HALF_WIDTH: f32 = 0.42;
/// The section at the bottom, and its maximum shift along the joint, in metres.
const BOTTOM_HALF_LENGTH: f32 = 0.3;
const BOTTOM_HALF_WIDTH: f32 = 0.2;
const MAX_BOTTOM_SHIFT: f32 = 0.6;
const BLUNTNESS: f32 = 0.4;

pub(super) const PROCESS: Process = Process {
    missing_cause_reason: "no water rose through an epigene cave, or it has no chamber",
    carving: Some(CarvePass { stage: Stage::Shapes, build_shapes: build_slots }),
    ..Process::new(streams::FEEDERS)
};

fn build_slots(context: &ProcessContext<'_>, random: &mut Random) -> Vec<Sweep> {
    let plan = context.plan;
    let genesis = context.recipe.genesis;
    if genesis == Genesis::Epigene {
        return Vec::new();
    }
    let chambers =
        plan.chambers.iter().map(|chamber| (plan.stations[chamber.station].position, chamber.radius));
    let inlets = plan
        .stations
        .iter()
        .filter(|station| station.inflow > 0.0 && genesis == Genesis::Hypogene)
        .map(|station| (station.position, 0.0));
    chambers
        .chain(inlets)
        .filter_map(|(centre, radius)| build_slot(context, centre, radius, random))
        .collect()
}

/// A slot in the floor near `centre`. `chamber_radius` is 0 at an inlet.
fn build_slot(
    context: &ProcessContext<'_>,
    centre: Vec3,
    chamber_radius: f32,
    random: &mut Random,
) -> Option<Sweep> {
    let joint_set = &context.plan.geology.joint_sets[random.sample_index(2)];
    let floor = (0..ATTEMPTS_PER_SLOT).find_map(|_| {
        let candidate = centre + random.sample_horizontal_direction() * CHAMBER_OFFSET * chamber_radius;
        let (joint_offset, _) = joint_set.find_nearest(candidate);
        context.shape_sdf.sphere_trace(candidate + joint_set.normal * joint_offset, Vec3::NEG_Y)
    })?;
    let depth = MAX_DEPTH * DEPTH_FRACTION.sample(random);
    let ends = [
        floor + Vec3::Y * MOUTH_HEIGHT,
        floor - Vec3::Y * depth + joint_set.strike() * random.sample_symmetric(MAX_BOTTOM_SHIFT),
    ];
    let sections = [
        CrossSection::rounded(MOUTH_HALF_LENGTH.evaluate(chamber_radius), MOUTH_HALF_WIDTH),
        CrossSection::rounded(BOTTOM_HALF_LENGTH, BOTTOM_HALF_WIDTH),
    ];
    Some(Sweep {
        up: joint_set.normal,
        bluntness: BLUNTNESS,
        zero_strength_offset: Vec3::Y * depth,
        ..Sweep::new(ends, sections)
    })
}
