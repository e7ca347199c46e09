//! Dripstones: seepage from a joint deposits a stalactite on the ceiling and a thicker stalagmite below it. Some pairs
//! join as columns. They crowd in rows along the open joints of chambers and dry passages, on a calcite coating, and
//! no stalagmite stands in a stream. Those too thin for the grid are decor.

use std::f32::consts::PI;

use glam::{IVec3, Vec3};

use super::{
    Process,
    dripstone_cones::{create_column, create_cone, get_stalagmite_profile, sample_stalactite_profile},
    interpolation::{Interval, Linear},
    placer::{AnchorRay, AnchoredSolid, DecorInstance, DecorKind, DepositPlacer, TYPICAL_EROSION_DEPTH},
    sites::place_spaced_sites,
    spacing::SpacedPoints,
};
use crate::{
    Plan,
    math::{
        random::{Random, derive_stream_seed, sample_value_noise},
        streams,
    },
    plan::WallType,
    recipe::DripstoneShape,
};

// Seeps.
/// The floor area of a chamber per cluster, in m². Twice as many seeps are attempted.
const CLUSTER_AREA: f32 = 6.5;
/// The radius of the disc that contains a chamber's seeps, in chamber radii, and the fraction of its area inside one.
const SEEP_DISC_RADIUS: f32 = 1.1;
const SEEP_AREA_FRACTION: Interval = Interval(0.03, 1.0);
/// The relative drip rate in a chamber and in a passage.
const CHAMBER_DRIP_RATE: Interval = Interval(0.55, 1.0);
const PASSAGE_DRIP_RATE: Interval = Interval(0.4, 0.85);
/// The minimum height of a passage in metres, and the distance of a seep from its station in passage widths.
const MIN_PASSAGE_HEIGHT: f32 = 1.2;
const PASSAGE_OFFSET: f32 = 0.25;
/// A passage seeps where a noise with this length scale, in stations, exceeds the threshold.
const SEEP_NOISE_SCALE: f32 = 11.0;
const SEEP_NOISE_THRESHOLD: f32 = 0.1;

// Clusters.
/// The minimum distance from a cluster to the wall and to another cluster, in metres.
const CLUSTER_CLEARANCE: f32 = 0.2;
const CLUSTER_SPACING: f32 = 1.8;
/// The minimum distance between pairs, in metres and in voxels.
const PAIR_SPACING: f32 = 0.36;
const PAIR_SPACING_VOXELS: f32 = 2.5;
/// The number of pairs attempted at drip rate 1.
const PAIRS_PER_CLUSTER: f32 = 9.0;
/// The scatter of the pairs along and across the joint, in metres. Each is the sum of two uniform samples.
const STRIKE_SCATTER: f32 = 0.9;
const NORMAL_SCATTER: f32 = 0.45;
/// A pair's size is the drip rate times this factor, over this function of its index: the first few take most water.
const SIZE_FACTOR: Interval = Interval(0.6, 1.0);
const SIZE_DIVISOR: Linear = Linear { base: 1.0, slope: 0.25 };
/// A pair's strength threshold is the sum of these two.
const CLUSTER_THRESHOLD: Interval = Interval(0.0, 0.8);
const PAIR_THRESHOLD: Interval = Interval(0.0, 0.2);

// Pairs.
/// The deepest carved recess, and the radius of unreserved wall, at an anchor, in metres.
const MAX_CEILING_RECESS: f32 = 1.2;
const MAX_FLOOR_RECESS: f32 = 0.6;
const ANCHOR_CLEARANCE: f32 = 0.3;
/// The length of a stalactite at size 0 and 1, as a fraction of the headroom, up to `MAX_HEADROOM` metres.
const STALACTITE_LENGTH: Interval = Interval(0.12, 0.52);
const MAX_HEADROOM: f32 = 6.5;
/// The median length of a stalagmite, in stalactite lengths, and the standard deviation of its logarithm.
const STALAGMITE_LENGTH: f32 = 0.85;
const STALAGMITE_LENGTH_SPREAD: f32 = 0.5;
/// The maximum fraction of the headroom that a pair fills.
const MAX_PAIR_LENGTH: f32 = 0.8;
/// The probability of a column, per unit of size and of `dripstones.columns`.
const COLUMN_PROBABILITY: f32 = 3.0;
/// The radius from the length, in metres.
const STALACTITE_RADIUS: Linear = Linear { base: 0.05, slope: 0.09 };
const STALAGMITE_RADIUS: Linear = Linear { base: 0.085, slope: 0.095 };
/// The minimum radius of a stalactite in the field, in voxels, and the factor on it for a stalagmite.
const MIN_RADIUS_VOXELS: f32 = 0.8;
const STALAGMITE_MIN_RADIUS_FACTOR: f32 = 1.2;
/// The equally likely shapes for [`DripstoneShape::Mixed`].
const MIXED_SHAPES: [DripstoneShape; 4] =
    [DripstoneShape::Conical, DripstoneShape::Columnar, DripstoneShape::Conical, DripstoneShape::FlatTop];
/// The radius of the apron round a root from the root's radius, its extent into the air, in metres, and its thickness
/// in root radii.
const APRON_RADIUS: Linear = Linear { base: 0.35, slope: 2.2 };
const APRON_AIR_EXTENT: f32 = 0.9;
const APRON_THICKNESS: f32 = 1.1;

// Rows of small decor along a cluster's joint.
/// The half-length of a row, which exceeds half of `CLUSTER_SPACING` so that rows join, in metres.
const ROW_HALF_LENGTH: f32 = 1.15;
/// A joint leaks where a noise along it, with this length scale in metres, plus its aperture, is in this range.
const LEAK_NOISE_SCALE: f32 = 4.5;
const LEAK_RANGE: Interval = Interval(0.1, 1.1);
/// The number of dripstones in a row at leak 1, and the minimum leak of a row.
const DECOR_PER_ROW: f32 = 165.0;
const MIN_LEAK: f32 = 0.3;
/// The number of drip points in a row, the scatter of those across the joint, and that of the decor round each, in metres.
const DRIP_POINT_COUNT: usize = 7;
const DRIP_POINT_SCATTER: f32 = 0.3;
const ROW_SCATTER: f32 = 0.2;
/// The radius, the extent into the air and the thickness of the coatings above and below a row, in metres.
const CEILING_COATING: [f32; 3] = [0.85, 1.1, 0.11];
const FLOOR_COATING: [f32; 3] = [0.7, 0.6, 0.1];

// Small decor.
const DECOR_PER_PAIR: usize = 3;
/// The stalactite of a pair has a coating, with this size, if it is longer than this, in metres.
const DECOR_COATING: [f32; 3] = [0.6, 0.7, 0.12];
const MIN_COATED_DECOR_LENGTH: f32 = 1.0;
/// The distance from the pair, in metres.
const DECOR_OFFSET: Interval = Interval(0.15, 0.7);
/// The lengths have a Pareto distribution: its minimum and the maximum length in metres, and its exponent.
const DECOR_LENGTH: Interval = Interval(0.13, 1.3);
const DECOR_LENGTH_EXPONENT: f32 = 1.5;
/// The factors on that length.
const STRAW_LENGTH_FACTOR: f32 = 1.3;
const DECOR_STALAGMITE_LENGTH_FACTOR: f32 = 0.6;
/// The radii, in metres, from that length.
const STRAW_RADIUS: f32 = 0.006;
const DECOR_STALACTITE_RADIUS: Linear = Linear { base: 0.015, slope: 0.085 };
const DECOR_STALAGMITE_RADIUS: Linear = Linear { base: 0.03, slope: 0.1 };
/// The distance below the origin at which a small stalagmite is tested for a stream, in metres.
const STREAM_TEST_DEPTH: f32 = 0.8;

pub(super) const PROCESS: Process = Process {
    missing_cause_reason: "no chamber or dry passage has clearance for them",
    place_deposits: Some(place_clusters),
    ..Process::new(streams::DRIPSTONES)
};

/// A length of joint that drips.
struct Cluster {
    /// The index of its joint set.
    set_index: usize,
    /// From 0 to 1.
    drip_rate: f32,
    strength_threshold: f32,
}

fn place_clusters(placer: &mut DepositPlacer<'_>, random: &mut Random) {
    let context = placer.context;
    let joint_sets = &context.plan.geology.joint_sets;
    let mut centres = SpacedPoints::new(CLUSTER_SPACING);
    let mut clusters = Vec::new();
    let mut pairs = Vec::new();
    for (seep, drip_rate) in find_seeps(context.plan, random) {
        // Each cluster is centred on the nearest joint of the two main sets.
        let offsets = [0, 1].map(|set_index| {
            let (offset, _) = joint_sets[set_index].find_nearest(seep);
            offset
        });
        let set_index = usize::from(offsets[1].abs() < offsets[0].abs());
        let joint_set = &joint_sets[set_index];
        let centre = seep + joint_set.normal.with_y(0.0) * offsets[set_index];
        if context.shape_sdf.distance(centre) > -CLUSTER_CLEARANCE || !centres.try_insert(centre) {
            continue;
        }
        let strength_threshold = CLUSTER_THRESHOLD.sample(random);
        clusters.push((centre, Cluster { set_index, drip_rate, strength_threshold }));
        for index in 0..(PAIRS_PER_CLUSTER * drip_rate) as usize {
            let origin = centre
                + joint_set.strike() * sample_scatter(STRIKE_SCATTER, random)
                + joint_set.normal.with_y(0.0) * sample_scatter(NORMAL_SCATTER, random);
            let size = drip_rate * SIZE_FACTOR.sample(random) / SIZE_DIVISOR.evaluate(index as f32);
            pairs.push((origin, (size, strength_threshold + PAIR_THRESHOLD.sample(random))));
        }
    }
    place_spaced_sites(placer, &clusters, CLUSTER_SPACING, random, |placer, centre, cluster, random| {
        place_row(placer, centre, cluster, random).is_some()
    });
    let spacing = PAIR_SPACING.max(PAIR_SPACING_VOXELS * placer.voxel_size());
    place_spaced_sites(
        placer,
        &pairs,
        spacing,
        random,
        |placer, origin, &(size, strength_threshold), random| {
            place_pair(placer, origin, size, strength_threshold, random).is_some()
        },
    );
}

/// A sample with a triangular distribution between plus and minus twice `amplitude`.
fn sample_scatter(amplitude: f32, random: &mut Random) -> f32 {
    random.sample_symmetric(amplitude) + random.sample_symmetric(amplitude)
}

/// Crowds small dripstones along the joint above `centre`, and coats the rock. Returns `None` if it placed nothing.
fn place_row(
    placer: &mut DepositPlacer<'_>,
    centre: Vec3,
    cluster: &Cluster,
    random: &mut Random,
) -> Option<()> {
    let context = placer.context;
    let &Cluster { set_index, drip_rate, strength_threshold } = cluster;
    let joint_set = &context.plan.geology.joint_sets[set_index];
    let (strike, normal) = (joint_set.strike(), joint_set.normal.with_y(0.0));
    // The joint is not quite vertical.
    let (offset, aperture) = joint_set.find_nearest(context.shape_sdf.sphere_trace(centre, Vec3::Y)?);
    let centre = centre + normal * offset;
    let seed = derive_stream_seed(context.recipe.seed, streams::DRIPSTONES);
    let noise = sample_value_noise(
        seed.wrapping_add_signed(joint_set.index_at(centre)),
        centre.dot(strike) / LEAK_NOISE_SCALE,
    );
    let leak = drip_rate * LEAK_RANGE.smoothstep(aperture + noise);
    if leak < MIN_LEAK {
        return None;
    }
    let ceiling = placer.cast_anchor(centre, IVec3::Y, MAX_CEILING_RECESS)?;
    let floor = cast_dry_floor(placer, centre);
    for (anchor, size) in [(Some(ceiling), CEILING_COATING), (floor, FLOOR_COATING)] {
        if let Some(anchor) = anchor {
            let coating = placer.create_patch(anchor, strike * ROW_HALF_LENGTH, size, random);
            placer.try_add_solids(strength_threshold, &[coating]);
        }
    }
    let drip_points: [Vec3; DRIP_POINT_COUNT] = std::array::from_fn(|_| {
        centre
            + strike * random.sample_symmetric(ROW_HALF_LENGTH)
            + normal * random.sample_symmetric(DRIP_POINT_SCATTER)
    });
    for _ in 0..(DECOR_PER_ROW * leak) as usize {
        let position = drip_points[random.sample_index(DRIP_POINT_COUNT)]
            + strike * sample_scatter(ROW_SCATTER, random)
            + normal * sample_scatter(ROW_SCATTER / 2.0, random);
        place_small_decor(placer, position, floor.is_some(), strength_threshold, random);
    }
    Some(())
}

/// The anchor ray to the floor below `origin`, unless it is reserved or in a stream.
fn cast_dry_floor(placer: &DepositPlacer<'_>, origin: Vec3) -> Option<AnchorRay> {
    placer.cast_anchor(origin, IVec3::NEG_Y, MAX_FLOOR_RECESS).filter(|floor| {
        placer.is_wall_available(floor.wall_point, ANCHOR_CLEARANCE)
            && placer.context.find_stream_station(floor.wall_point).is_none()
    })
}

fn place_small_decor(
    placer: &mut DepositPlacer<'_>,
    origin: Vec3,
    has_floor: bool,
    strength_threshold: f32,
    random: &mut Random,
) {
    let (kind, size) = sample_small_decor(random, || {
        has_floor && placer.context.find_stream_station(origin - Vec3::Y * STREAM_TEST_DEPTH).is_none()
    });
    placer.add_decor(DecorInstance { kind, origin, size, heading: Vec3::X, strength_threshold });
}

/// The candidate positions of clusters, each with its drip rate from 0 to 1.
fn find_seeps(plan: &Plan, random: &mut Random) -> Vec<(Vec3, f32)> {
    let mut seeps = Vec::new();
    for chamber in &plan.chambers {
        for _ in 0..(2.0 * PI * chamber.radius * chamber.radius / CLUSTER_AREA) as usize {
            let offset = random.sample_horizontal_direction()
                * SEEP_DISC_RADIUS
                * chamber.radius
                * SEEP_AREA_FRACTION.sample(random).sqrt();
            seeps.push((plan.stations[chamber.station].position + offset, CHAMBER_DRIP_RATE.sample(random)));
        }
    }
    let seed = random.next_u32();
    for (index, station) in plan.stations.iter().enumerate() {
        let is_dry = !station.stream
            && !station.is_shaft
            && matches!(station.wall_type, WallType::Plain | WallType::Ledged);
        if is_dry
            && station.height > MIN_PASSAGE_HEIGHT
            && sample_value_noise(seed, index as f32 / SEEP_NOISE_SCALE) > SEEP_NOISE_THRESHOLD
        {
            let offset = random.sample_horizontal_direction() * PASSAGE_OFFSET * station.width;
            seeps.push((station.position + offset, PASSAGE_DRIP_RATE.sample(random)));
        }
    }
    seeps
}

/// Places a stalactite above `origin` and a stalagmite below it, or a column. `size` is from 0 to 1. Returns `None`
/// if it placed nothing.
fn place_pair(
    placer: &mut DepositPlacer<'_>,
    origin: Vec3,
    size: f32,
    strength_threshold: f32,
    random: &mut Random,
) -> Option<()> {
    let context = placer.context;
    let ceiling = placer
        .cast_anchor(origin, IVec3::Y, MAX_CEILING_RECESS)
        .filter(|ceiling| placer.is_wall_available(ceiling.wall_point, ANCHOR_CLEARANCE))?;
    let floor = cast_dry_floor(placer, origin);
    let headroom = ceiling.wall_point.y - context.shape_sdf.sphere_trace(origin, Vec3::NEG_Y)?.y
        + 2.0 * TYPICAL_EROSION_DEPTH;
    let (solids, decor) = create_pair(placer, ceiling, floor, headroom, size, random);
    if !placer.try_add_solids(strength_threshold, &solids) {
        return None;
    }

    for cone in &solids {
        let root_radius = cone.solid.shape.start_section.x;
        let size = [APRON_RADIUS.evaluate(root_radius), APRON_AIR_EXTENT, APRON_THICKNESS * root_radius];
        let apron = placer.create_patch(cone.anchors[0], Vec3::ZERO, size, random);
        placer.try_add_solids(strength_threshold, &[apron]);
    }
    let centre = ceiling.wall_point.with_y(origin.y);
    for (kind, size @ [length, _]) in decor {
        if kind == DecorKind::Stalactite && length > MIN_COATED_DECOR_LENGTH {
            let coating = placer.create_patch(ceiling, Vec3::ZERO, DECOR_COATING, random);
            placer.try_add_solids(strength_threshold, &[coating]);
        }
        placer.add_decor(DecorInstance { kind, origin: centre, size, heading: Vec3::X, strength_threshold });
    }
    for _ in 0..DECOR_PER_PAIR {
        let position = centre + random.sample_horizontal_direction() * DECOR_OFFSET.sample(random);
        place_small_decor(placer, position, floor.is_some(), strength_threshold, random);
    }
    Some(())
}

/// The solids of a pair that is `headroom` metres apart, and the kind and size of each part that is too thin for the grid.
pub(super) fn create_pair(
    placer: &DepositPlacer<'_>,
    ceiling: AnchorRay,
    floor: Option<AnchorRay>,
    headroom: f32,
    size: f32,
    random: &mut Random,
) -> (Vec<AnchoredSolid>, Vec<(DecorKind, [f32; 2])>) {
    let upper_length = headroom.min(MAX_HEADROOM) * STALACTITE_LENGTH.lerp(size);
    let lower_length =
        (upper_length * STALAGMITE_LENGTH * random.sample_log_normal(STALAGMITE_LENGTH_SPREAD))
            .min(MAX_PAIR_LENGTH * headroom - upper_length);
    let is_column =
        random.sample_bernoulli(placer.context.recipe.dripstones.columns * COLUMN_PROBABILITY * size);
    let shape = match placer.context.recipe.dripstones.shape {
        DripstoneShape::Mixed => MIXED_SHAPES[random.sample_index(MIXED_SHAPES.len())],
        shape => shape,
    };
    let upper_radius = STALACTITE_RADIUS.evaluate(upper_length);
    let lower_radius = STALAGMITE_RADIUS.evaluate(lower_length);
    let min_radius = MIN_RADIUS_VOXELS * placer.voxel_size();
    let is_upper_resolved = upper_radius >= min_radius;
    let is_lower_resolved = lower_radius >= STALAGMITE_MIN_RADIUS_FACTOR * min_radius;

    let mut solids = Vec::new();
    if let Some(floor) = floor
        && is_column
        && is_upper_resolved
    {
        solids.extend(create_column(placer, ceiling, floor, upper_radius.midpoint(lower_radius), random));
    } else {
        if is_upper_resolved {
            let profile = sample_stalactite_profile(upper_length, upper_radius, random);
            solids.push(create_cone(placer, ceiling, &profile, random));
        }
        if let Some(floor) = floor
            && is_lower_resolved
        {
            let profile = get_stalagmite_profile(lower_length, lower_radius, shape);
            solids.push(create_cone(placer, floor, &profile, random));
        }
    }
    let mut decor = Vec::new();
    if !is_upper_resolved {
        decor.push((DecorKind::Stalactite, [upper_length, upper_radius]));
    }
    if !is_lower_resolved && floor.is_some() {
        decor.push((DecorKind::Stalagmite, [lower_length, lower_radius]));
    }
    (solids, decor)
}

/// The kind and size of a small dripstone. It is a stalagmite only if `has_dry_floor`.
pub(super) fn sample_small_decor(
    random: &mut Random,
    has_dry_floor: impl FnOnce() -> bool,
) -> (DecorKind, [f32; 2]) {
    let Interval(min_length, max_length) = DECOR_LENGTH;
    let quantile = 1.0 - random.sample_range(0.0, 1.0);
    let length = (min_length * libm::powf(quantile, -1.0 / DECOR_LENGTH_EXPONENT)).min(max_length);
    // Straws, stalactites and stalagmites occur in the ratio 4:4:1.
    match random.sample_index(9) {
        0..4 => (DecorKind::Straw, [STRAW_LENGTH_FACTOR * length, STRAW_RADIUS]),
        8 if has_dry_floor() => (
            DecorKind::Stalagmite,
            [DECOR_STALAGMITE_LENGTH_FACTOR * length, DECOR_STALAGMITE_RADIUS.evaluate(length)],
        ),
        _ => (DecorKind::Stalactite, [length, DECOR_STALACTITE_RADIUS.evaluate(length)]),
    }
}
