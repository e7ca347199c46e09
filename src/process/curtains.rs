//! Curtains: water that runs down a sloping ceiling deposits a calcite rib, from which a thin, wavy drape grows. The
//! rib is part of the field. The drape is thinner than a voxel, so it is decor. Absent from stream passages.

use std::ops::Range;

use glam::{IVec3, Vec3};

use super::{
    Process,
    interpolation::Interval,
    placer::{DecorInstance, DecorKind, DepositPlacer},
    sites::place_spaced_sites,
};
use crate::{
    Group,
    field::sdf::shape::CrossSection,
    math::{random::Random, streams},
};

// Sites.
const ATTEMPTS_PER_STATION: usize = 4;
/// The probability of each attempt in a dry passage. It is 1 in a chamber.
const PASSAGE_PROBABILITY: f32 = 0.2;
/// The minimum size of the passage, and the minimum distance between groups of curtains, in metres.
const MIN_PASSAGE_WIDTH: f32 = 2.0;
const MIN_PASSAGE_HEIGHT: f32 = 1.7;
const GROUP_SPACING: f32 = 4.5;
/// The distance of a group from its station, in passage widths.
const GROUP_OFFSET: Interval = Interval(0.1, 0.42);
/// The y component of the ceiling's normal. Water drips from a flatter ceiling, and a steeper one is a wall.
const CEILING_NORMAL_Y: Range<f32> = -0.95..-0.55;
/// The deepest carved recess, and the radius of unreserved wall, at each anchor, in metres.
const MAX_RECESS: f32 = 0.6;
const ANCHOR_CLEARANCE: f32 = 0.2;

// Curtains.
/// The distance between the curtains of a group, and its jitter, in metres.
const CURTAIN_SPACING: f32 = 0.5;
const SPACING_JITTER: f32 = 0.1;
/// The sine of the maximum angle between a curtain and the ceiling's dip.
const HEADING_JITTER: f32 = 0.15;
/// The length, in metres.
const LENGTH: Interval = Interval(1.1, 2.3);
/// The distance from the start of a curtain to the group's origin, and the depth of the drape, in lengths.
const START_OFFSET: Interval = Interval(0.4, 0.7);
const DRAPE_DEPTH: Interval = Interval(0.25, 0.5);
/// The extent of the rib below and above the ceiling, its minimum half-width, its fillet and its coating, in metres.
const RIB_HEIGHT: f32 = 0.1;
const RIB_AXIS_DEPTH: f32 = 0.3;
const MIN_RIB_HALF_WIDTH: f32 = 0.09;
const RIB_BLEND: f32 = 0.1;
const RIB_COATING: f32 = 0.1;

pub(super) const PROCESS: Process = Process {
    missing_cause_reason: "no chamber or dry passage has a sloping ceiling",
    place_deposits: Some(place_curtains),
    ..Process::new(streams::CURTAINS)
};

fn place_curtains(placer: &mut DepositPlacer<'_>, random: &mut Random) {
    let mut groups = Vec::new();
    for station in placer.context.plan.stations.iter().flat_map(|station| [station; ATTEMPTS_PER_STATION]) {
        if station.width > MIN_PASSAGE_WIDTH
            && station.height > MIN_PASSAGE_HEIGHT
            && (station.chamber.is_some() || !station.stream && random.sample_bernoulli(PASSAGE_PROBABILITY))
        {
            let offset = random.sample_horizontal_direction() * station.width * GROUP_OFFSET.sample(random);
            groups.push((station.position + offset, ()));
        }
    }
    place_spaced_sites(placer, &groups, GROUP_SPACING, random, |placer, origin, (), random| {
        let strength_threshold = random.sample_range(0.0, 1.0);
        let target_count = 2 + random.sample_index(3);
        let curtains = (0..target_count)
            .map_while(|index| place_curtain(placer, origin, index, strength_threshold, random));
        curtains.count() > 0
    });
}

/// Places curtain number `index` of the parallel group above `origin`. Returns `None` if it placed nothing.
fn place_curtain(
    placer: &mut DepositPlacer<'_>,
    origin: Vec3,
    index: usize,
    strength_threshold: f32,
    random: &mut Random,
) -> Option<()> {
    let normal = placer.compute_normal(placer.context.shape_sdf.sphere_trace(origin, Vec3::Y)?);
    if !CEILING_NORMAL_Y.contains(&normal.y) {
        return None;
    }
    let direction =
        (random.sample_horizontal_direction() * HEADING_JITTER - normal.with_y(0.0).normalize()).normalize();
    let length = LENGTH.sample(random);
    let lateral_offset = CURTAIN_SPACING * index as f32 + random.sample_symmetric(SPACING_JITTER);
    let start =
        origin + direction.cross(Vec3::Y) * lateral_offset - direction * length * START_OFFSET.sample(random);
    let cast_anchor = |distance: f32| {
        placer
            .cast_anchor(start + direction * distance, IVec3::Y, MAX_RECESS)
            .filter(|ceiling| placer.is_wall_available(ceiling.wall_point, ANCHOR_CLEARANCE))
    };
    let (first, middle, last) = (cast_anchor(0.0)?, cast_anchor(0.5 * length)?, cast_anchor(length)?);
    let section =
        CrossSection::rounded(placer.voxel_size().max(MIN_RIB_HALF_WIDTH), RIB_HEIGHT + RIB_AXIS_DEPTH);
    let ribs = [[first, middle], [middle, last]].map(|anchors| {
        let mut rib = placer.create_ridge(Group::Speleothems, anchors, RIB_AXIS_DEPTH, [section; 2]);
        rib.solid.blend_width = RIB_BLEND;
        rib.solid.coating_width = RIB_COATING;
        rib
    });
    if !placer.try_add_solids(strength_threshold, &ribs) {
        return None;
    }
    placer.add_decor(DecorInstance {
        kind: DecorKind::Curtain,
        origin: first.wall_point.with_y(start.y),
        size: [length, length * DRAPE_DEPTH.sample(random)],
        heading: direction,
        strength_threshold,
    });
    Some(())
}
