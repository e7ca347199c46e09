//! The carving part of the joints process: tall rifts in the ceiling, ceiling slots above passages that follow a
//! joint, and slots in the walls of shafts. Their size increases with the joint's aperture.

use glam::Vec3;

use super::{
    context::ProcessContext,
    interpolation::{Interval, Linear},
    spacing::SpacedPoints,
};
use crate::{
    field::sdf::shape::{CrossSection, Sweep},
    math::random::{Random, sample_value_noise},
    plan::{Passage, SectionType, Station, WallType, geology::JointSet},
};

/// The random factor on the height of a rift and on the depth of a shaft slot.
const SIZE_FACTOR: Interval = Interval(0.7, 1.0);
const SLOT_BLUNTNESS: f32 = 0.5;

// Rifts.
/// The minimum passage width, and the minimum distance between rifts, in metres.
const MIN_RIFT_PASSAGE_WIDTH: f32 = 1.6;
const RIFT_SPACING: f32 = 12.0;
const MIN_RIFT_APERTURE: f32 = 0.5;
/// The minimum cosine between the joint's strike and the flow, outside chambers.
const MIN_RIFT_ALIGNMENT: f32 = 0.85;
/// The maximum distance from the station to the joint, in passage widths.
const MAX_RIFT_OFFSET: f32 = 0.2;
/// The height above the ceiling at aperture 1, and the half-width from the aperture, in metres.
const RIFT_HEIGHT: f32 = 3.6;
const RIFT_HALF_WIDTH: Linear = Linear { base: 0.2, slope: 0.3 };
/// The extension of the middle section at its top and its bottom, in metres.
const RIFT_MARGIN: f32 = 0.2;
/// The length on each side in metres, and the addition to it in passage widths.
const RIFT_LENGTH: Interval = Interval(2.0, 3.0);
const RIFT_LENGTH_FRACTION: f32 = 0.2;
/// The height of the axis at each end, as a fraction of the ceiling's, and the section there in metres.
const RIFT_END_HEIGHT: f32 = 0.6;
const RIFT_END_HALF_WIDTH: f32 = 0.15;
const MIN_RIFT_END_HALF_HEIGHT: f32 = 0.2;
const RIFT_BLUNTNESS: f32 = 0.3;

// Ceiling slots.
/// The height above the ceiling at aperture 1, and the half-width, in metres.
const CEILING_SLOT_HEIGHT: f32 = 2.0;
const CEILING_SLOT_HALF_WIDTH: f32 = 0.16;
/// The factors on that height from the noise, and from the passage radius in metres, up to 1.
const HEIGHT_BY_NOISE: Linear = Linear { base: 0.75, slope: 0.4 };
const HEIGHT_BY_RADIUS: Linear = Linear { base: 0.5, slope: 0.3 };
/// The length scale of that noise, in stations.
const HEIGHT_NOISE_SCALE: f32 = 4.0;
/// The maximum distance of the joint outside the passage, in metres.
const CEILING_SLOT_MARGIN: f32 = 0.2;

// Shaft slots.
/// The depth past the wall at aperture 1, and the half-width from the shaft's radius, in metres.
const SHAFT_SLOT_DEPTH: f32 = 1.9;
const SHAFT_SLOT_HALF_WIDTH: Linear = Linear { base: 0.18, slope: 0.12 };
/// The maximum shift along the strike, in depths.
const MAX_SHAFT_SLOT_SHIFT: f32 = 0.4;
/// Each end is inset by this fraction of the shaft's length, up to `MAX_INSET_LENGTH` metres.
const INSET_FRACTION: f32 = 0.4;
const MAX_INSET_LENGTH: f32 = 5.0;

pub(super) fn build_fissures(context: &ProcessContext<'_>, random: &mut Random) -> Vec<Sweep> {
    [build_rifts(context, random), build_ceiling_slots(context, random), build_shaft_slots(context, random)]
        .concat()
}

/// The unit vector up the dip of `joint_set`.
fn compute_up_dip(joint_set: &JointSet) -> Vec3 {
    Vec3::Y.reject_from_normalized(joint_set.normal).normalize()
}

fn build_rifts(context: &ProcessContext<'_>, random: &mut Random) -> Vec<Sweep> {
    let mut sweeps = Vec::new();
    let mut sites = SpacedPoints::new(RIFT_SPACING);
    for station in context.plan.stations.iter().filter(|station| can_have_rift(station)) {
        for joint_set in &context.plan.geology.joint_sets {
            let (joint_offset, aperture) = joint_set.find_nearest(station.position);
            let origin = station.position + joint_set.normal * joint_offset;
            let is_aligned =
                station.chamber.is_some() || joint_set.strike().dot(station.flow).abs() > MIN_RIFT_ALIGNMENT;
            if aperture < MIN_RIFT_APERTURE
                || !is_aligned
                || joint_offset.abs() > MAX_RIFT_OFFSET * station.width
                || !sites.can_insert(origin)
            {
                continue;
            }
            let up = compute_up_dip(joint_set);
            let Some(ceiling) = context.shape_sdf.sphere_trace(origin, up) else { continue };
            sites.try_insert(origin);
            let headroom = ceiling.distance(origin);
            let height = RIFT_HEIGHT * aperture * SIZE_FACTOR.sample(random);
            // The rift is tallest in the middle, and its lower edge stays inside the passage.
            let middle = origin + up * (headroom + height) / 2.0;
            let sections = [
                CrossSection::rounded(
                    RIFT_HALF_WIDTH.evaluate(aperture),
                    (headroom + height) / 2.0 + RIFT_MARGIN,
                ),
                CrossSection::rounded(RIFT_END_HALF_WIDTH, (headroom / 2.0).max(MIN_RIFT_END_HALF_HEIGHT)),
            ];
            for side in [-1.0, 1.0] {
                let length = RIFT_LENGTH.sample(random) + RIFT_LENGTH_FRACTION * station.width;
                let end = origin + up * RIFT_END_HEIGHT * headroom + joint_set.strike() * side * length;
                sweeps.push(Sweep {
                    up,
                    bluntness: RIFT_BLUNTNESS,
                    zero_strength_offset: -up * (height + 2.0 * RIFT_MARGIN),
                    ..Sweep::new([middle, end], sections)
                });
            }
        }
    }
    sweeps
}

fn can_have_rift(station: &Station) -> bool {
    !station.is_shaft
        && station.width > MIN_RIFT_PASSAGE_WIDTH
        && matches!(station.wall_type, WallType::Plain | WallType::Ledged | WallType::Chamber)
}

/// The cross-section of a ceiling slot at one station.
struct SlotSlice {
    joint_index: i32,
    centre: Vec3,
    section: CrossSection,
    /// The height above the ceiling.
    height: f32,
}

fn build_ceiling_slots(context: &ProcessContext<'_>, random: &mut Random) -> Vec<Sweep> {
    let mut sweeps = Vec::new();
    for passage in context
        .plan
        .passages
        .iter()
        .filter(|passage| matches!(passage.section_type, SectionType::Tube | SectionType::Canyon))
    {
        for joint_set in &context.plan.geology.joint_sets[..2] {
            let seed = random.next_u32();
            let up = compute_up_dip(joint_set);
            let slices: Vec<Option<SlotSlice>> = (0..passage.stations.len())
                .step_by(2)
                .map(|index| compute_slot_slice(context, passage, index, joint_set, seed))
                .collect();
            for pair in slices.array_windows() {
                if let [Some(start), Some(end)] = pair
                    && start.joint_index == end.joint_index
                {
                    sweeps.push(Sweep {
                        up,
                        bluntness: SLOT_BLUNTNESS,
                        zero_strength_offset: -up * start.height.max(end.height),
                        ..Sweep::new([start.centre, end.centre], [start.section, end.section])
                    });
                }
            }
        }
    }
    sweeps
}

/// The ceiling slot at station `index` of `passage`, if an open joint of `joint_set` is above it.
fn compute_slot_slice(
    context: &ProcessContext<'_>,
    passage: &Passage,
    index: usize,
    joint_set: &JointSet,
    seed: u32,
) -> Option<SlotSlice> {
    let station = &context.plan.stations[passage.stations[index]];
    let section = passage.sections[index];
    let (joint_offset, aperture) = joint_set.find_nearest(station.position);
    let has_slot = joint_offset.abs() < section.half_width + CEILING_SLOT_MARGIN
        && aperture > 0.0
        && matches!(station.wall_type, WallType::Plain | WallType::Ledged | WallType::Scalloped);
    if !has_slot {
        return None;
    }
    let height = CEILING_SLOT_HEIGHT
        * aperture.sqrt()
        * HEIGHT_BY_NOISE.evaluate(sample_value_noise(seed, index as f32 / HEIGHT_NOISE_SCALE))
        * HEIGHT_BY_RADIUS.evaluate(station.radius()).min(1.0);
    let half_height = (section.headroom() + height) / 2.0;
    Some(SlotSlice {
        joint_index: joint_set.index_at(station.position),
        centre: station.position + joint_set.normal * joint_offset + compute_up_dip(joint_set) * half_height,
        section: CrossSection::rounded(CEILING_SLOT_HALF_WIDTH, half_height),
        height,
    })
}

/// A shaft develops at the intersection of two joints, and both stay open in its walls.
fn build_shaft_slots(context: &ProcessContext<'_>, random: &mut Random) -> Vec<Sweep> {
    /// The loss of half-width at strength 0, in depths. It covers the depth and the shift.
    const NARROWING: f32 = 1.4;
    let mut sweeps = Vec::new();
    for shaft in context.plan.passages.iter().filter(|passage| passage.section_type == SectionType::Shaft) {
        let end_indices = [0, shaft.stations.len() - 1];
        let [start, end] = end_indices.map(|index| context.plan.stations[shaft.stations[index]].position);
        let radii = end_indices.map(|index| shaft.sections[index].half_height);
        let inset = (end - start).clamp_length_max(MAX_INSET_LENGTH) * INSET_FRACTION;
        for joint_set in &context.plan.geology.joint_sets[..2] {
            let (_, aperture) = joint_set.find_nearest(start);
            let depth = SHAFT_SLOT_DEPTH * aperture.sqrt() * SIZE_FACTOR.sample(random);
            let shift = joint_set.strike() * random.sample_symmetric(MAX_SHAFT_SLOT_SHIFT) * depth;
            if aperture > 0.0 {
                let sections = radii.map(|radius| {
                    CrossSection::rounded(radius + depth, SHAFT_SLOT_HALF_WIDTH.evaluate(radius))
                });
                sweeps.push(Sweep {
                    up: joint_set.normal,
                    bluntness: SLOT_BLUNTNESS,
                    narrowing: NARROWING * depth,
                    ..Sweep::new([start + shift + inset, end + shift - inset], sections)
                });
            }
        }
    }
    sweeps
}
