//! Breakdown: a thin slab falls from a wide ceiling along its bedding and joints, and breaks into a pile of tilted
//! blocks and rubble below its scar. Absent where every passage is narrow or low.

use std::f32::consts::TAU;

use glam::{IVec3, Vec3, Vec4};
use rayon::prelude::*;

use super::{
    Process,
    fallen_block::{add_fractures, compute_polygon_area, create_fallen_block, split_block},
    interpolation::Interval,
    placer::{AnchoredSolid, DepositPlacer},
    rubble::{bank_rubble, scatter_rubble},
    spacing::SpacedPoints,
};
use crate::{
    Group,
    field::sdf::shape::{CrossSection, Sweep},
    math::{
        random::{Random, angle_to_direction},
        streams,
    },
    plan::Station,
};

// Rockfall sites.
/// The minimum size of the passage, and the minimum distance between rockfalls, in metres.
const MIN_PASSAGE_WIDTH: f32 = 3.2;
const MIN_PASSAGE_HEIGHT: f32 = 1.7;
const FALL_SPACING: f32 = 4.5;
const ATTEMPTS_PER_FALL: usize = 60;
/// The minimum number of attempts that are evaluated in parallel. It does not affect the result.
const MIN_BATCH_SIZE: usize = 8;
/// The maximum offset from a station: as a fraction of its width, and in metres over a stream and elsewhere.
const MAX_OFFSET_FRACTION: f32 = 0.4;
const MAX_STREAM_OFFSET: f32 = 2.4;
const MAX_OFFSET: f32 = 6.0;
/// The offset, as a fraction of that maximum.
const OFFSET: Interval = Interval(0.2, 1.0);
/// The limits on the y component of the normal, and on the depth of a carved recess in metres, at an anchor.
const MAX_CEILING_NORMAL_Y: f32 = -0.85;
const MAX_CEILING_RECESS: f32 = 0.5;

// The slab and its scar.
/// The half-length: as a fraction of the passage width, a random factor, and limits in metres.
const SLAB_HALF_LENGTH_FRACTION: f32 = 0.2;
const SLAB_LENGTH_FACTOR: Interval = Interval(0.7, 1.2);
const SLAB_HALF_LENGTH: Interval = Interval(0.9, 1.9);
/// The minimum half-length in voxels, at which the largest block still has flat faces.
const MIN_HALF_LENGTH_VOXELS: f32 = 5.0;
/// The half-width and the thickness, in half-lengths.
const SLAB_HALF_WIDTH: Interval = Interval(0.6, 0.85);
const SLAB_THICKNESS: Interval = Interval(0.36, 0.48);
/// The limits of the thickness, in metres. Both are raised to `MIN_THICKNESS_VOXELS`.
const MIN_THICKNESS: f32 = 0.45;
const MAX_THICKNESS: f32 = 0.8;
const MIN_THICKNESS_VOXELS: f32 = 2.0;
/// The weight of the ceiling's normal in the slab's axis. The bedding normal has weight 1.
const CEILING_NORMAL_WEIGHT: f32 = 2.0;
/// The extent of a scar below the ceiling, in metres, so that it is open under a rough ceiling.
const SCAR_OVERLAP: f32 = 0.55;
/// The scale of a scar's section at its mouth and its top.
const SCAR_TAPER: [f32; 2] = [1.08, 0.92];
/// A plane that clips nothing from a scar.
const NO_CLIP_PLANE: Vec4 = Vec4::new(0.0, 0.0, 0.0, 10.0);
/// The radii of wall reserved round a scar and a block, in their half-lengths.
const SCAR_RESERVED_RADIUS: f32 = 1.3;
const BLOCK_RESERVED_RADIUS: f32 = 1.2;

// Blocks.
const ATTEMPTS_PER_BLOCK: usize = 5;
/// The pile is a rank-size power law: a block's volume is proportional to this negative power of its rank.
const RANK_EXPONENT: f32 = 1.25;
/// A rockfall needs its largest blocks. The others are placed where they fit.
const MIN_BLOCK_COUNT: usize = 2;
const MAX_BLOCK_COUNT: usize = 9;
/// The volume of the largest block as a fraction of the slab's, and that of the smallest in cubic voxels.
const LARGEST_BLOCK_FRACTION: Interval = Interval(0.42, 0.6);
const MIN_BLOCK_VOLUME: f32 = 20.0;
/// The minimum distance between two blocks, as a fraction of the sum of the cube roots of their volumes.
const BLOCK_SPACING: f32 = 0.62;
const SPLIT_PROBABILITY: f32 = 0.8;
/// The angle between the bearings of consecutive blocks from the scar, and the jitter of each, in radians.
const GOLDEN_ANGLE: f32 = 2.4;
const BEARING_JITTER: f32 = 1.0;
/// The horizontal distance from the scar, in slab half-lengths: of the blocks that it needs, and of the others.
const LARGE_BLOCK_OFFSET: Interval = Interval(0.5, 1.0);
const SMALL_BLOCK_OFFSET: Interval = Interval(0.9, 1.45);

// Scattered rubble.
/// The count per metre of slab half-length, and the radius of the scatter in slab half-lengths.
const RUBBLE_DENSITY: f32 = 50.0;
const RUBBLE_RADIUS: f32 = 2.5;

pub(super) const PROCESS: Process = Process {
    missing_cause_reason: "no ceiling is wide enough to fall",
    place_deposits: Some(place_rockfalls),
    has_cavities: true,
    ..Process::new(streams::BREAKDOWN)
};

fn place_rockfalls(placer: &mut DepositPlacer<'_>, random: &mut Random) {
    let context = placer.context;
    let wide_stations: Vec<&Station> = context
        .plan
        .stations
        .iter()
        .filter(|station| {
            station.width > MIN_PASSAGE_WIDTH && station.height > MIN_PASSAGE_HEIGHT && !station.is_shaft
        })
        .collect();
    if wide_stations.is_empty() {
        return;
    }
    let stream_stations: Vec<&Station> =
        wide_stations.iter().copied().filter(|station| station.stream).collect();
    let target_count = context.scale_count(context.recipe.breakdown.count);
    let attempt_count = target_count * ATTEMPTS_PER_FALL;
    let mut sites = SpacedPoints::new(FALL_SPACING);
    let seed = random.next_u32();
    // A stream undermines its ceiling, so the first third of the rockfalls are attempted over streams.
    let is_over_stream = |count: usize, attempt: usize| {
        !stream_stations.is_empty() && 3 * count < target_count && 3 * attempt < attempt_count
    };
    let mut count = 0;
    let mut next_attempt = 0;
    while count < target_count && next_attempt < attempt_count {
        // Each attempt has its own random generator, so a batch is evaluated speculatively and accepted in order.
        let is_batch_over_stream = is_over_stream(count, next_attempt);
        let (candidates, max_offset) = if is_batch_over_stream {
            (&stream_stations, MAX_STREAM_OFFSET)
        } else {
            (&wide_stations, MAX_OFFSET)
        };
        let evaluate_attempt = |attempt: usize| {
            let random = &mut Random::for_item(seed, attempt);
            let station = candidates[random.sample_index(candidates.len())];
            let origin = station.position
                + random.sample_horizontal_direction()
                    * (MAX_OFFSET_FRACTION * station.width).min(max_offset)
                    * OFFSET.sample(random);
            let mut site_placer = sites.can_insert(origin).then(|| placer.fork())?;
            place_rockfall(&mut site_placer, station, origin, random)?;
            Some((origin, site_placer.placement))
        };
        let batch_end = (next_attempt + MIN_BATCH_SIZE.max(next_attempt / 2)).min(attempt_count);
        let results: Vec<_> = (next_attempt..batch_end).into_par_iter().map(evaluate_attempt).collect();
        for result in results {
            if count == target_count || is_over_stream(count, next_attempt) != is_batch_over_stream {
                break;
            }
            next_attempt += 1;
            if let Some((origin, mut placement)) = result
                && sites.try_insert(origin)
            {
                placement.set_strength_threshold(count as f32 / target_count as f32);
                placer.placement.append(placement);
                count += 1;
            }
        }
    }
}

/// Places a scar above `origin`, and blocks of the same total volume below it. Returns `None` if it placed nothing.
/// The caller sets their strength threshold.
fn place_rockfall(
    placer: &mut DepositPlacer<'_>,
    station: &Station,
    origin: Vec3,
    random: &mut Random,
) -> Option<()> {
    let geology = &placer.context.plan.geology;
    let ceiling = placer.cast_anchor(origin, IVec3::Y, MAX_CEILING_RECESS)?;
    let normal =
        Some(placer.compute_normal(ceiling.wall_point)).filter(|normal| normal.y < MAX_CEILING_NORMAL_Y)?;
    let half_length = SLAB_HALF_LENGTH
        .clamp(SLAB_HALF_LENGTH_FRACTION * station.width * SLAB_LENGTH_FACTOR.sample(random))
        .max((MIN_HALF_LENGTH_VOXELS * placer.voxel_size()).min(SLAB_HALF_LENGTH.1));
    let half_width = half_length * SLAB_HALF_WIDTH.sample(random);
    let resolvable_thickness = MIN_THICKNESS_VOXELS * placer.voxel_size();
    let thickness = (half_length * SLAB_THICKNESS.sample(random))
        .clamp(MIN_THICKNESS.max(resolvable_thickness), MAX_THICKNESS.max(resolvable_thickness));
    let axis = (geology.bed_normal - CEILING_NORMAL_WEIGHT * normal).normalize();
    let side_count = 4 + random.sample_index(2) as u32;
    let scar = Sweep {
        up: geology.joint_sets[random.sample_index(2)].normal,
        side_count,
        ..Sweep::new(
            [ceiling.wall_point - axis * SCAR_OVERLAP, ceiling.wall_point + axis * thickness],
            SCAR_TAPER.map(|scale| CrossSection::rounded(scale * half_length, scale * half_width)),
        )
    };
    let mut scar = placer.create_block(Group::Walls, ceiling, &scar, NO_CLIP_PLANE);
    add_fractures(&mut scar, placer.voxel_size(), random);
    if !placer.can_place(&scar) {
        return None;
    }

    let slab_volume = compute_polygon_area(side_count) * half_length * half_width * thickness;
    let largest_volume = slab_volume * LARGEST_BLOCK_FRACTION.sample(random);
    let first_bearing = random.sample_range(0.0, TAU);
    let mut blocks = Vec::new();
    let mut discs: Vec<(Vec3, f32)> = Vec::new();
    for rank in 0..MAX_BLOCK_COUNT {
        let volume = largest_volume * libm::powf(1.0 + rank as f32, -RANK_EXPONENT);
        let is_required = rank < MIN_BLOCK_COUNT;
        if !is_required && volume < MIN_BLOCK_VOLUME * placer.voxel_size().powi(3) {
            break;
        }
        let block = (0..ATTEMPTS_PER_BLOCK).find_map(|_| {
            let bearing =
                first_bearing + GOLDEN_ANGLE * rank as f32 + random.sample_symmetric(BEARING_JITTER);
            let distance = half_length
                * if is_required { LARGE_BLOCK_OFFSET } else { SMALL_BLOCK_OFFSET }.sample(random);
            let position = origin + angle_to_direction(bearing) * distance;
            let radius = BLOCK_SPACING * libm::cbrtf(volume);
            if discs.iter().any(|&(centre, other_radius)| position.distance(centre) < radius + other_radius) {
                return None;
            }
            let block = create_fallen_block(placer, position, volume, thickness, random)?;
            discs.push((position, radius));
            Some(block)
        });
        if is_required && block.is_none() {
            return None;
        }
        // The second anchor omits the block if the `seat` pass finds no ceiling for its scar.
        blocks.extend(block.map(|block| AnchoredSolid { anchors: [block.anchors[0], ceiling], ..block }));
    }

    placer.add_solids(0.0, &[scar]);
    placer.reserve_wall(ceiling.wall_point, SCAR_RESERVED_RADIUS * half_length);
    for block in &blocks {
        match random.sample_bernoulli(SPLIT_PROBABILITY).then(|| split_block(placer, block, random)).flatten()
        {
            Some(parts) => placer.add_solids(0.0, &parts),
            None => placer.add_solids(0.0, &[*block]),
        }
        placer.reserve_wall(
            block.anchors[0].wall_point,
            BLOCK_RESERVED_RADIUS * block.solid.shape.start_section.x,
        );
        bank_rubble(placer, block, origin.y, random);
    }
    scatter_rubble(
        placer,
        (origin, RUBBLE_RADIUS * half_length),
        (RUBBLE_DENSITY * half_length) as usize,
        0.0,
        random,
    );
    Some(())
}
