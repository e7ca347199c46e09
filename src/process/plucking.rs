//! Plucking: a strong flood lifts a block from the stream bed where two open joints bound its sides and a bedding
//! plane its base. It leaves a rectangular socket with sharp edges. Absent with one joint set or a weak stream.

use glam::Vec3;

use super::{CarvePass, Process, context::ProcessContext, interpolation::Interval, spacing::SpacedPoints};
use crate::{
    field::sdf::shape::{CrossSection, Sweep},
    math::{random::Random, streams},
    recipe::Stage,
};

/// The minimum flood power and joint aperture that release a block.
const MIN_FLOOD_POWER: f32 = 0.35;
const MIN_APERTURE: f32 = 0.15;
/// The minimum distance between sockets, in metres.
const SOCKET_SPACING: f32 = 9.0;
/// The maximum distance of a socket from its station, in passage widths.
const MAX_OFFSET: f32 = 0.45;
/// The size of a block, as a multiple of `plucking.block_size`.
const SIZE_FACTOR: Interval = Interval(0.8, 1.2);
/// The dimensions of a block, in sizes.
const HALF_LENGTH: f32 = 0.65;
const HALF_WIDTH: f32 = 0.5;
const THICKNESS: f32 = 0.55;
/// The typical lowering of the bed by other processes, in metres.
const BED_EROSION_DEPTH: f32 = 0.3;

pub(super) const PROCESS: Process = Process {
    missing_cause_reason: "no strong stream crosses two open joints",
    carving: Some(CarvePass { stage: Stage::Finish, build_shapes: build_sockets }),
    ..Process::new(streams::PLUCKING)
};

fn build_sockets(context: &ProcessContext<'_>, random: &mut Random) -> Vec<Sweep> {
    let geology = &context.plan.geology;
    let mut sweeps = Vec::new();
    let mut sites = SpacedPoints::new(SOCKET_SPACING);
    for station in &context.plan.stations {
        let (intersection, aperture) = geology.find_joint_intersection(station.position);
        let size = context.recipe.plucking.block_size * SIZE_FACTOR.sample(random);
        // The block occupies the quadrant between the joints that faces away from the stream's canyon.
        let [length_axis, width_axis] = [0, 1].map(|set_index| {
            let strike = geology.joint_sets[set_index].strike();
            strike * strike.dot(intersection - station.position).signum()
        });
        let centre = intersection + (length_axis * HALF_LENGTH + width_axis * HALF_WIDTH) * size;
        let is_released = context.compute_flood_power(station) > MIN_FLOOD_POWER
            && aperture > MIN_APERTURE
            && !station.is_shaft;
        if !is_released
            || centre.distance(station.position) > MAX_OFFSET * station.width
            || !sites.can_insert(centre)
        {
            continue;
        }
        let Some(floor) = context.shape_sdf.sphere_trace(centre, Vec3::NEG_Y) else { continue };
        sites.try_insert(centre);
        let depth = THICKNESS * size + BED_EROSION_DEPTH;
        let half_axis = length_axis.reject_from_normalized(geology.bed_normal) * HALF_LENGTH * size;
        let sweep = Sweep::new(
            [floor - half_axis, floor + half_axis],
            [CrossSection::rounded(HALF_WIDTH * size, depth); 2],
        );
        sweeps.push(Sweep {
            up: geology.bed_normal,
            side_count: 4,
            zero_strength_offset: Vec3::Y * depth,
            ..sweep
        });
    }
    sweeps
}
