//! The solids of dripstones: a stalactite, a stalagmite, and the two halves of a column.

use std::f32::consts::TAU;

use glam::Vec4;

use super::{
    coatings::PHASE,
    interpolation::{Interval, Linear},
    placer::{AnchorRay, AnchoredSolid, DepositPlacer},
};
use crate::{math::random::Random, recipe::DripstoneShape};

// Cones.
/// The extent of a root into the rock, in metres, in addition to its radius.
const ROOT_DEPTH: f32 = 0.3;
/// The wavelength of the rings: in root radii, its minimum in voxels, and a random factor.
const RING_WAVELENGTH: f32 = 0.9;
const MIN_RING_WAVELENGTH_VOXELS: f32 = 2.9;
const RING_WAVELENGTH_FACTOR: Interval = Interval(1.0, 1.4);
/// The depths of the rings and the flutes of a standing and of a hanging cone, in radii.
const STANDING_RING_DEPTH: Interval = Interval(0.13, 0.22);
const HANGING_RING_DEPTH: Interval = Interval(0.06, 0.13);
const STANDING_FLUTE_DEPTH: f32 = 0.15;
const HANGING_FLUTE_DEPTH: f32 = 0.21;
/// The frequency of the flutes in radians per voxel, and its maximum in radians per radius.
const FLUTE_FREQUENCY: f32 = 1.8;
const MAX_FLUTE_FREQUENCY: f32 = 6.0;
/// The width of the fillet in root radii, and its maximum in metres.
const BLEND: f32 = 0.7;
const MAX_BLEND: f32 = 0.16;
/// The extent of the calcite coating from the root radius, up to `MAX_COATING_RADIUS`, in metres.
const COATING: Linear = Linear { base: 0.04, slope: 0.15 };
const MAX_COATING_RADIUS: f32 = 0.4;
/// The root radius of a stalactite in nominal radii, and the fraction of its taper that is flare at the root.
const STALACTITE_ROOT_RADIUS: f32 = 1.25;
const STALACTITE_FLARE: Interval = Interval(0.25, 0.55);
/// The rim radius of a fully rounded stalagmite, in tip radii.
const STALAGMITE_RIM_RADIUS: f32 = 0.6;
/// The depth of a stalagmite's splash cup, in tip radii.
const CUP_DEPTH: f32 = 0.3;

// Columns.
/// The height of the waist, as a fraction of the headroom.
const WAIST_HEIGHT: Interval = Interval(0.45, 0.7);
/// The radius of the waist in nominal radii, and its minimum in voxels.
const WAIST_RADIUS: f32 = 0.5;
const MIN_WAIST_RADIUS_VOXELS: f32 = 1.2;
/// The extent of each half past the waist, in metres, in addition to the waist radius.
const WAIST_OVERLAP: f32 = 0.1;
/// The root radii in nominal radii, the flare, and the rim radius in waist radii.
const COLUMN_TOP_RADIUS: f32 = 1.3;
const COLUMN_BASE_RADIUS: f32 = 1.6;
const COLUMN_FLARE: f32 = 0.5;
const COLUMN_RIM_RADIUS: f32 = 0.7;

/// The outline of a dripstone. Lengths are in metres.
pub(super) struct ConeProfile {
    length: f32,
    root_radius: f32,
    tip_radius: f32,
    /// The fraction of the taper that is concentrated at the root.
    flare: f32,
    /// The rounding radius of the tip's edge.
    rim_radius: f32,
    cup_depth: f32,
}

pub(super) fn sample_stalactite_profile(length: f32, radius: f32, random: &mut Random) -> ConeProfile {
    ConeProfile {
        length,
        root_radius: STALACTITE_ROOT_RADIUS * radius,
        tip_radius: 0.0,
        flare: STALACTITE_FLARE.sample(random),
        rim_radius: 0.0,
        cup_depth: 0.0,
    }
}

pub(super) fn get_stalagmite_profile(length: f32, radius: f32, shape: DripstoneShape) -> ConeProfile {
    // Slow drips build a cone, steady drips a cylinder, and the splash from a long fall a flat top.
    let (length_scale, root_scale, tip_scale, flare, rounding) = match shape {
        DripstoneShape::Columnar => (1.1, 1.05, 0.65, 0.85, 1.0),
        DripstoneShape::FlatTop => (0.85, 1.3, 0.85, 0.8, 0.8),
        _ => (1.0, 1.35, 0.42, 0.4, 1.0),
    };
    let tip_radius = tip_scale * radius;
    ConeProfile {
        length: length_scale * length,
        root_radius: root_scale * radius,
        tip_radius,
        flare,
        rim_radius: STALAGMITE_RIM_RADIUS * rounding * tip_radius,
        cup_depth: CUP_DEPTH * tip_radius,
    }
}

/// A cone rooted at `anchor`, with rings and flutes band-limited to the grid.
pub(super) fn create_cone(
    placer: &DepositPlacer<'_>,
    anchor: AnchorRay,
    profile: &ConeProfile,
    random: &mut Random,
) -> AnchoredSolid {
    let &ConeProfile { length, root_radius, tip_radius, flare, rim_radius, cup_depth } = profile;
    let voxel_size = placer.voxel_size();
    let ends = [anchor.wall_point, anchor.wall_point - anchor.step.as_vec3() * length];
    let mut cone = placer.create_spindle(anchor, ends, [root_radius, tip_radius]);
    let flute_weight = (root_radius / voxel_size - 1.0).clamp(0.0, 1.0);
    let ring_wavelength = (RING_WAVELENGTH * root_radius).max(MIN_RING_WAVELENGTH_VOXELS * voxel_size)
        * RING_WAVELENGTH_FACTOR.sample(random);
    let (ring_depth, flute_depth) = if anchor.step.y > 0 {
        (HANGING_RING_DEPTH, HANGING_FLUTE_DEPTH)
    } else {
        (STANDING_RING_DEPTH, STANDING_FLUTE_DEPTH)
    };
    cone.solid.shape.bluntness = cup_depth;
    cone.solid.detail = Vec4::new(flare, rim_radius, ring_depth.sample(random), flute_depth * flute_weight);
    cone.solid.waves = Vec4::new(
        // The sign puts the undercut of every ring on its lower side.
        -anchor.step.y as f32 * TAU / ring_wavelength,
        (FLUTE_FREQUENCY * root_radius / voxel_size).min(MAX_FLUTE_FREQUENCY),
        PHASE.sample(random),
        ROOT_DEPTH + root_radius,
    );
    cone.solid.blend_width = (BLEND * root_radius).min(MAX_BLEND);
    cone.solid.coating_width = COATING.evaluate(root_radius.min(MAX_COATING_RADIUS));
    cone
}

/// Two overlapping cones. They stretch when their roots are anchored, so that their tips stay inside each other.
pub(super) fn create_column(
    placer: &DepositPlacer<'_>,
    ceiling: AnchorRay,
    floor: AnchorRay,
    radius: f32,
    random: &mut Random,
) -> [AnchoredSolid; 2] {
    let headroom = ceiling.wall_point.y - floor.wall_point.y;
    let waist_height = WAIST_HEIGHT.sample(random);
    let waist_radius = (WAIST_RADIUS * radius).max(MIN_WAIST_RADIUS_VOXELS * placer.voxel_size());
    let halves =
        [(ceiling, 1.0 - waist_height, COLUMN_TOP_RADIUS), (floor, waist_height, COLUMN_BASE_RADIUS)];
    halves.map(|(anchor, length_fraction, root_scale)| {
        let profile = ConeProfile {
            length: headroom * length_fraction + waist_radius + WAIST_OVERLAP,
            root_radius: root_scale * radius.max(waist_radius),
            tip_radius: waist_radius,
            flare: COLUMN_FLARE,
            rim_radius: COLUMN_RIM_RADIUS * waist_radius,
            cup_depth: 0.0,
        };
        let mut cone = create_cone(placer, anchor, &profile, random);
        cone.solid.length_compensation = 1.0;
        cone
    })
}
