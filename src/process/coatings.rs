//! The coatings that the calcite processes share. [`crate::field::sdf::coating`] evaluates them.

use glam::{Vec3, Vec4};

use super::{
    interpolation::Interval,
    placer::{AnchorRay, AnchoredSolid, DepositPlacer},
};
use crate::{
    Group,
    field::sdf::{
        coating::MAX_OFFSET_TRUNCATIONS,
        shape::{CrossSection, Sweep},
        solid::COATING,
    },
    math::random::Random,
};

/// The phase of a deposit's undulations, in radians.
pub(super) const PHASE: Interval = Interval(0.0, 6.3);
/// The width of the fillet between a coating and the rock that protrudes from it, in metres.
const BLEND: f32 = 0.08;
/// The depth in its envelope at which a coating has its full thickness, in radii.
const CORE_DEPTH: f32 = 0.8;
/// The extent of a patch past its anchor's wall, in metres.
const PATCH_ROCK_DEPTH: f32 = 0.9;
/// An extent that never limits an envelope, in metres.
pub(super) const UNLIMITED_EXTENT: f32 = 100.0;

/// A vertical envelope whose horizontal section is a capsule. Lengths are in metres.
pub(super) struct Envelope {
    pub top: Vec3,
    pub height: f32,
    /// The horizontal unit direction of the capsule.
    pub heading: Vec3,
    /// The radius at the top and at the bottom.
    pub radii: [f32; 2],
    /// The length of the capsule's segment along and against `heading`.
    pub elongation: [f32; 2],
    /// The distance against `heading` at which the envelope is cut off.
    pub max_back_extent: f32,
    /// The shift of the bottom along `heading`.
    pub lean: f32,
    /// The distance below the top at which the radius and the shift are those of the bottom.
    pub drop: f32,
}

impl DepositPlacer<'_> {
    /// The greatest thickness of a conformal solid that the field can represent, in metres.
    pub(super) fn max_coating_thickness(&self) -> f32 {
        MAX_OFFSET_TRUNCATIONS * self.grid().truncation()
    }

    /// A smooth coating that is `thickness` metres thick at the middle of `envelope`.
    pub(super) fn create_coating(
        &self,
        anchor: AnchorRay,
        envelope: &Envelope,
        thickness: f32,
        random: &mut Random,
    ) -> AnchoredSolid {
        let &Envelope { top, height, heading, radii, elongation, max_back_extent, lean, drop } = envelope;
        let ends = [top, top - Vec3::Y * height];
        let sweep = Sweep { up: heading, ..Sweep::new(ends, [CrossSection::rounded(0.0, 0.0); 2]) };
        let mut solid = self.create_solid(COATING, Group::Speleothems, &sweep);
        solid.shape.start_section = Vec4::new(radii[0], elongation[0], elongation[1], max_back_extent);
        solid.shape.section_delta = Vec4::new(radii[1] - radii[0], lean, drop, CORE_DEPTH);
        solid.detail.x = thickness.min(self.max_coating_thickness());
        solid.waves.z = PHASE.sample(random);
        solid.blend_width = BLEND;
        AnchoredSolid { solid, anchors: [anchor; 2] }
    }

    /// A coating round a vertical `anchor` that thickens towards its middle. It extends by `half_segment` to either
    /// side, and then by `radius`, and `air_extent` metres from the wall into the air.
    pub(super) fn create_patch(
        &self,
        anchor: AnchorRay,
        half_segment: Vec3,
        [radius, air_extent, thickness]: [f32; 3],
        random: &mut Random,
    ) -> AnchoredSolid {
        let height = air_extent + PATCH_ROCK_DEPTH;
        let envelope = Envelope {
            top: anchor.wall_point + Vec3::Y * if anchor.step.y > 0 { PATCH_ROCK_DEPTH } else { air_extent },
            height,
            heading: half_segment.normalize_or(Vec3::X),
            radii: [radius; 2],
            elongation: [half_segment.length(); 2],
            max_back_extent: UNLIMITED_EXTENT,
            lean: 0.0,
            drop: height,
        };
        self.create_coating(anchor, &envelope, thickness, random)
    }
}
