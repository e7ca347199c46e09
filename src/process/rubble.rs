//! Rubble: the fragments of a rockfall that are too small for the grid. They are banked against each block, and thin
//! out over the floor round it.

use glam::Vec3;

use super::{
    interpolation::Interval,
    placer::{AnchoredSolid, DecorInstance, DecorKind, DepositPlacer},
};
use crate::math::random::Random;

/// Lengths follow a truncated Pareto distribution: the count above a length is proportional to this negative power of
/// it. The range is in metres.
const SIZE_EXPONENT: f32 = 1.3;
const LENGTH: Interval = Interval(0.09, 0.85);
/// The half-thickness, in lengths.
const HALF_THICKNESS: Interval = Interval(0.2, 0.36);

/// The count in a bank, per metre of the block's half-length plus its half-width.
const BANK_DENSITY: f32 = 34.0;
/// The inner edge of a bank, relative to the block's inscribed ellipse, and the mean distance beyond it in metres.
const BANK_START: f32 = 0.85;
const BANK_WIDTH: f32 = 0.25;
/// The factor on the lengths at the inner edge of a bank. It falls to 1 with the distance.
const BANK_SIZE_FACTOR: f32 = 1.8;

/// The length and the half-thickness of a fragment, in metres.
pub(super) fn sample_chip_size(random: &mut Random) -> [f32; 2] {
    let [max_tail, min_tail] = [LENGTH.0, LENGTH.1].map(|length| libm::powf(length, -SIZE_EXPONENT));
    let length = libm::powf(random.sample_range(min_tail, max_tail), -1.0 / SIZE_EXPONENT);
    [length, HALF_THICKNESS.sample(random) * length]
}

/// Adds a fragment on the floor below `origin`, with its raised edge towards `heading`. It slides off a block the other way.
fn add_chip(
    placer: &mut DepositPlacer<'_>,
    origin: Vec3,
    size: [f32; 2],
    heading: Vec3,
    strength_threshold: f32,
) {
    placer.add_decor(DecorInstance { kind: DecorKind::Chip, origin, size, heading, strength_threshold });
}

/// Scatters `count` fragments on the floor below a horizontal disc, more densely at its centre.
pub(super) fn scatter_rubble(
    placer: &mut DepositPlacer<'_>,
    (centre, radius): (Vec3, f32),
    count: usize,
    strength_threshold: f32,
    random: &mut Random,
) {
    for _ in 0..count {
        let outward = random.sample_horizontal_direction();
        let origin = centre + outward * random.sample_range(0.0, radius);
        let size = sample_chip_size(random);
        add_chip(placer, origin, size, -outward, strength_threshold);
    }
}

/// Banks fragments against `block`. They fall from `origin_y`, which is a height in the air above it.
pub(super) fn bank_rubble(
    placer: &mut DepositPlacer<'_>,
    block: &AnchoredSolid,
    origin_y: f32,
    random: &mut Random,
) {
    let shape = &block.solid.shape;
    let semi_axes = [shape.up.cross(shape.axis) * shape.start_section.x, shape.up * shape.start_section.y];
    for _ in 0..(BANK_DENSITY * (shape.start_section.x + shape.start_section.y)) as usize {
        let bearing = random.sample_horizontal_direction();
        let edge = (semi_axes[0] * bearing.x + semi_axes[1] * bearing.z).with_y(0.0) * BANK_START;
        let outward = edge.normalize_or(bearing);
        // The distance is exponentially distributed.
        let proximity = random.sample_range(0.02, 1.0);
        let origin = block.anchors[0].wall_point.with_y(origin_y) + edge
            - outward * BANK_WIDTH * libm::logf(proximity);
        let size = sample_chip_size(random);
        let scale = Interval(1.0, BANK_SIZE_FACTOR).lerp(proximity).min(LENGTH.1 / size[0]);
        add_chip(placer, origin, size.map(|length| scale * length), -outward, block.solid.strength_threshold);
    }
}
