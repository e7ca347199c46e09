//! One fallen block: a tilted slab with fracture faces and bed ledges, which may have split where it landed.

use std::f32::consts::PI;

use glam::{IVec3, Vec3, Vec4};

use super::{
    interpolation::Interval,
    placer::{AnchorRay, AnchoredSolid, DepositPlacer},
};
use crate::{
    Group,
    field::sdf::shape::{CrossSection, Sweep},
    math::random::Random,
};

/// The minimum y component of the floor's normal, and the deepest carved recess in metres, at the anchor.
const MIN_FLOOR_NORMAL_Y: f32 = 0.7;
const MAX_FLOOR_RECESS: f32 = 0.7;
/// The extension of the anchor ray, in metres, for where erosion has removed the ledge below it.
const EXTRA_DROP: f32 = 1.5;

/// The ratio of length to width, the thickness in slab thicknesses, and the tangent of the tilt.
const ASPECT: Interval = Interval(1.1, 1.7);
const THICKNESS: Interval = Interval(1.0, 1.45);
const TILT: Interval = Interval(0.2, 0.6);
/// The maximum thickness of a small block, as a multiple of the cube root of its volume.
const MAX_THICKNESS_RATIO: f32 = 0.9;
/// The scale of the section at the base and the top. It makes up for what the fractures remove.
const TAPER: [Interval; 2] = [Interval(1.05, 1.2), Interval(1.0, 1.2)];
/// The lateral and axial components of the normal of the plane that clips a corner, and its distance as a fraction of
/// the corner's.
const CLIP_NORMAL_LATERAL: Interval = Interval(0.3, 1.0);
const CLIP_NORMAL_AXIAL: f32 = 0.8;
const CLIP_DISTANCE: f32 = 0.75;

/// The number of fracture patterns.
const PATTERN_COUNT: usize = 1 << 16;
/// The thickness of a bed in metres, and its minimum in voxels.
const BED_THICKNESS: Interval = Interval(0.16, 0.26);
const MIN_BED_VOXELS: f32 = 1.2;
/// The amplitude of the ledges' insets, as a fraction of the half-width.
const LEDGE_INSET: f32 = 0.55;

/// The minimum half-length of a block that splits, and the width of the gap at its base, in voxels.
const MIN_SPLIT_HALF_LENGTH: f32 = 3.5;
const SPLIT_GAP: f32 = 1.6;
/// The tangent of the angle by which the crack opens upwards on each side, and of its deviation from square.
const SPLIT_OPENING: Interval = Interval(0.08, 0.25);
const SPLIT_SKEW: f32 = 0.45;
/// The minimum height of the part that splits off, above the planned floor, in metres.
const MIN_SPLIT_HEIGHT: f32 = 0.25;
/// The maximum distance of the crack from the centre, in half-lengths.
const SPLIT_OFFSET: f32 = 0.2;

/// The area of a regular polygon with an apothem of 1.
pub(super) fn compute_polygon_area(side_count: u32) -> f32 {
    side_count as f32 * libm::tanf(PI / side_count as f32)
}

/// Gives a block or a scar a random pattern of fractures, and ledges in its last two beds.
pub(super) fn add_fractures(block: &mut AnchoredSolid, voxel_size: f32, random: &mut Random) {
    let shape = &block.solid.shape;
    let bed_thickness = BED_THICKNESS.sample(random).max(MIN_BED_VOXELS * voxel_size);
    let bed_heights =
        [1.0, 2.0].map(|bed_count| (shape.length - bed_count * bed_thickness).max(0.4 * shape.length));
    let seed = random.sample_index(PATTERN_COUNT) as f32;
    block.solid.waves = Vec4::new(seed, bed_heights[0], bed_heights[1], LEDGE_INSET * shape.start_section.y);
}

/// A tilted block of about `volume` m³ on the floor below `origin`, if it can be placed there.
pub(super) fn create_fallen_block(
    placer: &DepositPlacer<'_>,
    origin: Vec3,
    volume: f32,
    slab_thickness: f32,
    random: &mut Random,
) -> Option<AnchoredSolid> {
    if placer.is_in_corridor(origin) {
        return None;
    }
    let floor = placer.cast_anchor(origin, IVec3::NEG_Y, MAX_FLOOR_RECESS)?;
    let side_count = 4 + random.sample_index(2) as u32;
    let aspect = ASPECT.sample(random);
    let thickness =
        (slab_thickness * THICKNESS.sample(random)).min(MAX_THICKNESS_RATIO * libm::cbrtf(volume));
    let half_width = (volume / (thickness * compute_polygon_area(side_count) * aspect)).sqrt();
    let axis = (Vec3::Y + random.sample_horizontal_direction() * TILT.sample(random)).normalize();
    // The base is one voxel below the floor, so that the block always contains a rock sample.
    let base = floor.wall_point - Vec3::Y * placer.voxel_size();
    let thickness = thickness + placer.voxel_size();
    let floor =
        AnchorRay { search_range: [floor.search_range[0], floor.search_range[1] + EXTRA_DROP], ..floor };
    let sections = TAPER.map(|taper| {
        let scale = taper.sample(random);
        CrossSection::rounded(scale * aspect * half_width, scale * half_width)
    });
    let prism = Sweep {
        up: random.sample_horizontal_direction(),
        side_count,
        ..Sweep::new([base, base + axis * thickness], sections)
    };
    let corner =
        Vec3::new(random.sample_sign() * aspect * half_width, random.sample_sign() * half_width, thickness);
    let clip_normal = Vec3::new(
        corner.x.signum() * CLIP_NORMAL_LATERAL.sample(random),
        corner.y.signum() * CLIP_NORMAL_LATERAL.sample(random),
        CLIP_NORMAL_AXIAL,
    )
    .normalize();
    let clip_plane = clip_normal.extend(CLIP_DISTANCE * clip_normal.dot(corner));
    let mut block = placer.create_block(Group::Breakdown, floor, &prism, clip_plane);
    add_fractures(&mut block, placer.voxel_size(), random);
    (placer.can_place(&block) && placer.compute_normal(floor.wall_point).y > MIN_FLOOR_NORMAL_Y)
        .then_some(block)
}

/// The two parts of `block` on the sides of an open crack across it, if the grid resolves them and they can be placed.
/// The first contains the anchor, and the second is on the downward side.
pub(super) fn split_block(
    placer: &DepositPlacer<'_>,
    block: &AnchoredSolid,
    random: &mut Random,
) -> Option<[AnchoredSolid; 2]> {
    let shape = &block.solid.shape;
    let half_length = shape.start_section.x;
    if half_length < MIN_SPLIT_HALF_LENGTH * placer.voxel_size() {
        return None;
    }
    let gap = SPLIT_GAP * placer.voxel_size();
    let downward_sign = -shape.up.cross(shape.axis).y.signum();
    let normal = Vec3::new(downward_sign, random.sample_symmetric(SPLIT_SKEW), 0.0).normalize();
    let offset = gap / 2.0 + placer.voxel_size() / 2.0 + random.sample_range(0.0, SPLIT_OFFSET * half_length);
    let opening = SPLIT_OPENING.sample(random);
    let parts = [(1.0, offset - gap / 2.0), (-1.0, -offset + gap / 2.0)].map(|(sign, distance)| {
        let mut part = *block;
        part.solid.detail = (sign * normal + Vec3::Z * opening).extend(distance) / libm::hypotf(1.0, opening);
        part
    });
    let [first, mut second] = parts;
    second.solid.shape.offset += shape.up.cross(shape.axis) * downward_sign * gap;

    // The second part has no anchor of its own, so the floor must pass through the middle of it.
    let middle = shape.up.cross(shape.axis) * downward_sign * (offset.midpoint(half_length) + gap);
    let base = middle - shape.get_relative_position(IVec3::ZERO, placer.voxel_size());
    let top = base + shape.axis * shape.length;
    let floor_y = placer.cast_anchor(top, IVec3::NEG_Y, MAX_FLOOR_RECESS)?.wall_point.y;
    let is_seated = (base.y + placer.voxel_size()..top.y - MIN_SPLIT_HEIGHT).contains(&floor_y);
    (is_seated && placer.can_place(&first) && placer.can_place(&second)).then_some([first, second])
}
