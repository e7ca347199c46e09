//! Dripstones and fallen chips in a [`Conduit`].
//!
//! A solid can cross the side of a region only if both regions anchor it on the same samples. Its anchor ray then runs
//! in the side itself. Any other solid belongs to one region, and keeps clear of the side.

use glam::{IVec3, Vec3, Vec3Swizzles};

use super::{
    ProcessId, dripstones,
    interpolation::Interval,
    placer::{AnchoredSolid, DecorInstance, DecorKind, DepositPlacer, TYPICAL_EROSION_DEPTH},
    rubble,
    seam_deposits::place_seam_deposit,
};
use crate::{
    field::sdf::shape::Sweep,
    math::{
        random::{Random, sample_value_noise},
        streams,
    },
    plan::{Conduit, ShapeSdf},
};

/// A leg has deposits where a noise with this length scale, in legs, exceeds the threshold. With a stream, it is higher.
const NOISE_SCALE: f32 = 5.0;
const DRY_THRESHOLD: f32 = -0.1;
const STREAM_THRESHOLD: f32 = 0.2;
/// The number of small dripstones and of chips in such a leg.
const DRIPSTONE_COUNT: usize = 12;
const CHIP_COUNT: usize = 5;
/// The distance of a pair of dripstones from the axis: in half-widths, and its minimum in metres, which clears the path.
const PAIR_OFFSET: Interval = Interval(0.7, 0.9);
const MIN_PAIR_OFFSET: f32 = 1.0;
/// The size of a pair, from 0 to 1, and the headroom in metres that it is sized for.
const PAIR_SIZE: Interval = Interval(0.3, 1.0);
const PAIR_HEADROOM: f32 = 2.2 + 2.0 * TYPICAL_EROSION_DEPTH;
/// The minimum distance from the origin of a pair to the planned wall, in metres.
const MIN_CLEARANCE: f32 = 0.1;

/// The processes that place deposits in conduits.
pub(crate) const CONDUIT_PROCESSES: [ProcessId; 4] =
    [ProcessId::Dripstones, ProcessId::Breakdown, ProcessId::Sediment, ProcessId::Flowstone];

/// Places the deposits of `process`, one of [`CONDUIT_PROCESSES`], that are in the placer's box.
pub(crate) fn place_conduit_deposits(placer: &mut DepositPlacer<'_>, process: ProcessId, conduit: &Conduit) {
    if matches!(process, ProcessId::Sediment | ProcessId::Flowstone) {
        place_seam_deposit(placer, process, conduit);
        return;
    }
    let stream = if process == ProcessId::Dripstones { streams::DRIPSTONES } else { streams::BREAKDOWN };
    let mut random = Random::new(conduit.seed, stream);
    let noise_seed = random.next_u32();
    let threshold = if conduit.has_stream { STREAM_THRESHOLD } else { DRY_THRESHOLD };
    let sdf = ShapeSdf::new(&conduit.sweeps);
    for (index, sweep) in conduit.sweeps.iter().enumerate() {
        if sample_value_noise(noise_seed, index as f32 / NOISE_SCALE) < threshold {
            continue;
        }
        let strength_threshold = random.sample_range(0.0, 1.0);
        let mut instances = Vec::new();
        if process == ProcessId::Dripstones {
            instances = place_pair(placer, conduit, &sdf, sweep, strength_threshold, &mut random);
            for _ in 0..DRIPSTONE_COUNT {
                let (kind, size) = dripstones::sample_small_decor(&mut random, || !conduit.has_stream);
                instances.push((kind, sample_position(sweep, &mut random), size));
            }
        } else {
            for _ in 0..CHIP_COUNT {
                let size = rubble::sample_chip_size(&mut random);
                instances.push((DecorKind::Chip, sample_position(sweep, &mut random), size));
            }
        }
        let [box_min, box_max] = placer.grid().meshed_bounds();
        for (kind, position, size) in instances {
            let origin = placer.grid().cell_to_position(conduit.origin) + position;
            let heading = random.sample_horizontal_direction();
            // Above or below the box, it belongs to the region that has the rock on which it is rooted.
            if origin.xz().cmpge(box_min.xz()).all() && origin.xz().cmplt(box_max.xz()).all() {
                placer.add_decor(DecorInstance { kind, origin, size, heading, strength_threshold });
            }
        }
    }
}

/// A vector across `sweep` whose length is its half-width.
fn compute_lateral_offset(sweep: &Sweep) -> Vec3 {
    (sweep.ends[1] - sweep.ends[0]).cross(Vec3::Y).normalize_or_zero() * sweep.sections[0].half_width
}

fn sample_position(sweep: &Sweep, random: &mut Random) -> Vec3 {
    sweep.ends[0].lerp(sweep.ends[1], random.sample_range(0.0, 1.0))
        + compute_lateral_offset(sweep) * random.sample_symmetric(1.0)
}

/// Places a stalactite and a stalagmite beside the start of `sweep`. Returns those that are too thin for the grid: each
/// kind, position and size.
fn place_pair(
    placer: &mut DepositPlacer<'_>,
    conduit: &Conduit,
    sdf: &ShapeSdf,
    sweep: &Sweep,
    strength_threshold: f32,
    random: &mut Random,
) -> Vec<(DecorKind, Vec3, [f32; 2])> {
    let voxel_size = placer.grid().voxel_size;
    let offset = compute_lateral_offset(sweep) * random.sample_sign() * PAIR_OFFSET.sample(random);
    let mut cell = ((sweep.ends[0] + offset) / voxel_size).round().as_ivec3();
    let shared_axis = conduit.side_axis.filter(|&axis| axis != 1 && sweep.ends[0][axis] == 0.0);
    if let Some(axis) = shared_axis {
        cell[axis] = 0;
    }
    let origin = cell.as_vec3() * voxel_size;
    if offset.length() < MIN_PAIR_OFFSET || sdf.distance(origin) > -MIN_CLEARANCE {
        return Vec::new();
    }
    let anchors = [IVec3::Y, IVec3::NEG_Y].map(|step| {
        let distance = sdf.sphere_trace(origin, step.as_vec3())?.distance(origin);
        Some(placer.create_anchor(origin, step, [distance; 2]))
    });
    let [Some(ceiling), Some(floor)] = anchors else { return Vec::new() };
    let size = PAIR_SIZE.sample(random);
    // No stalagmite grows in a stream.
    let floor = (!conduit.has_stream).then_some(floor);
    let (solids, decor) = dripstones::create_pair(placer, ceiling, floor, PAIR_HEADROOM, size, random);
    let solids: Vec<AnchoredSolid> =
        solids.into_iter().map(|solid| placer.translate_solid(solid, conduit.origin)).collect();
    if shared_axis.is_some() {
        placer.add_solids(strength_threshold, &solids);
    } else {
        placer.try_add_solids(strength_threshold, &solids);
    }
    decor.into_iter().map(|(kind, size)| (kind, origin, size)).collect()
}
