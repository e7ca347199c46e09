//! Analytic SDFs of deposits and their scars, anchored to the eroded rock. The CPU reference of
//! `shaders/common/solid.wgsl`.

use std::f32::consts::PI;

use bytemuck::{Pod, Zeroable};
use glam::{IVec3, Vec2, Vec3, Vec3Swizzles, Vec4};

use super::{fracture::fracture_distance, shape::Shape};
use crate::math::noise::{mix, smooth_max};

shader_constants! {
    /// The `kind` of a swept lens, which may be sheared to follow the rock.
    pub(crate) RIDGE: u32 = 0;
    /// The `kind` of a prism that is clipped by a plane, and by the [fractures](fracture_distance) in `waves`.
    pub(crate) BLOCK: u32 = 1;
    /// The `kind` of a vertical cone with rings and flutes, from its base to its tip.
    pub(crate) SPINDLE: u32 = 2;
    /// The `kind`s of a calcite [coating](super::coating) and of rimstone [terraces](super::terraces).
    pub(crate) COATING: u32 = 3;
    pub(crate) TERRACES: u32 = 4;
    /// The `group` of a solid that is subtracted from the rock.
    pub(crate) CAVITY_GROUP: u32 = crate::Group::Walls as u32;
    /// The first of the three consecutive deposit groups.
    pub(crate) FIRST_DEPOSIT_GROUP: u32 = crate::Group::Speleothems as u32;
    /// The y offset that moves an omitted solid out of the cave, in metres.
    pub(crate) ABSENT_OFFSET: f32 = 1e4;
    /// The amplitudes of a spindle's slow bulges and of the wander of its axis, in ring amplitudes.
    BULGE_AMPLITUDE: f32 = 0.7;
    WANDER_AMPLITUDE: f32 = 0.9;
    /// The fraction of its length over which its flutes fade out towards the tip.
    FLUTE_FADE_LENGTH: f32 = 0.25;
    /// The radius of a splash cup, in tip radii.
    CUP_RADIUS: f32 = 0.75;
}

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct AnalyticSolid {
    /// The base shape. A spindle's radius is its half-width, and its bluntness is the depth of its splash cup in metres.
    pub shape: Shape,
    /// For a block: the clipping plane, in the local frame. For a spindle: the fraction of its taper that flares at
    /// the base (`x`), its edge radius in metres (`y`), and its ring and flute amplitudes in radii (`z`, `w`).
    pub detail: Vec4,
    /// For a spindle: the ring frequency in radians per metre (`x`), the flute frequency in radians per radius (`y`),
    /// their phase (`z`), and its extension behind its base in metres (`w`).
    pub waves: Vec4,
    pub kind: u32,
    pub group: u32,
    /// The width of the fillet with the rock, in metres.
    pub blend_width: f32,
    /// The distance that its material extends over the surrounding rock, in metres.
    pub coating_width: f32,
    /// The rise of a ridge per metre of length.
    pub shear: f32,
    /// The fraction of its base's displacement that is added to a spindle's length, to keep its tip fixed.
    pub length_compensation: f32,
    /// The solid is present if its process's strength exceeds this.
    pub strength_threshold: f32,
    pub process: u32,
}

/// An axis-aligned ray of samples, from air into rock, that is marched to find the eroded wall.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct GpuAnchorRay {
    pub cell: IVec3,
    /// The slot of the brick that contains `cell`.
    pub slot: u32,
    /// A unit step along one axis.
    pub step: IVec3,
    pub step_count: u32,
    /// The distance from `cell` to the wall before erosion, in metres.
    pub planned_distance: f32,
    pub padding: [u32; 3],
}

impl AnalyticSolid {
    /// The solid's field at a [relative](Shape::get_relative_position) point: positive on the rock side of its surface.
    /// A conformal solid has none.
    pub fn evaluate_solid(&self, point: Vec3) -> f32 {
        let local = self.shape.rotate_to_local(point);
        let distance = match self.kind {
            RIDGE => {
                let rise = self.shear * local.z.clamp(0.0, self.shape.length);
                self.shape.swept_distance(local - Vec3::Y * rise)
            }
            BLOCK => (self.shape.prism_distance(local))
                .max(local.dot(self.detail.truncate()) - self.detail.w)
                .max(fracture_distance(&self.shape, self.waves, local)),
            _ => self.spindle_distance(point.xz(), local.z),
        };
        if self.group == CAVITY_GROUP { distance } else { -distance }
    }

    fn spindle_distance(&self, radial: Vec2, axial: f32) -> f32 {
        let [flare, edge_radius, ring_amplitude, flute_amplitude] = self.detail.to_array();
        let [ring_frequency, flute_frequency, phase, base_extension] = self.waves.to_array();
        let tip_distance = (1.0 - axial / self.shape.length).clamp(0.0, 1.0);
        let taper = tip_distance * mix(1.0, tip_distance * tip_distance * tip_distance, flare);
        let radius = self.shape.start_section.x + self.shape.section_delta.x * (1.0 - taper);
        // Two slow waves, incommensurate with the rings, vary their spacing and size, and displace the axis.
        // They stop half a ring from the tip, so that no sample of a cup's rim overhangs the one below it.
        let angle = ring_frequency * axial.min(self.shape.length - PI / (ring_frequency.abs() + 1e-3));
        let drift = Vec2::new((0.37 * angle + phase).sin(), (0.23 * angle + 2.0 * phase).sin());
        let offset = radial - drift * (WANDER_AMPLITUDE * ring_amplitude * radius);
        let direction = offset / (offset.length_squared() + 1e-3).sqrt();
        // A skewed wave gives plates with a sloping top and an undercut. Each is tilted.
        let plate_angle = angle + 1.1 * drift.x + 0.8 * direction.perp_dot(drift);
        let plate = plate_angle.sin() * (1.0 + 0.7 * plate_angle.cos()) * (0.7 + 0.3 * drift.y);
        let flute_phase = direction * flute_frequency + 0.4 * drift;
        let flute = 0.5 * ((flute_phase.x + phase).sin() + (1.27 * flute_phase.y + 2.0 * phase).sin());
        let side_distance = offset.length()
            - radius
                * (1.0 + ring_amplitude * (plate + BULGE_AMPLITUDE * drift.x * drift.y))
                * (1.0 + flute_amplitude * flute * (tip_distance / FLUTE_FADE_LENGTH).min(1.0));
        let cup_radius = CUP_RADIUS * radius;
        let cup = (1.0 - offset.length_squared() / (cup_radius * cup_radius + 1e-4)).max(0.0);
        let cap_distance =
            (axial - self.shape.length + self.shape.bluntness * cup).max(-axial - base_extension);
        let outside = Vec2::new(side_distance, cap_distance) + edge_radius;
        outside.max(Vec2::ZERO).length() + outside.max_element().min(0.0) - edge_radius
    }

    /// The value of a sample after the solid is added or subtracted.
    pub fn apply_solid(&self, point: Vec3, before: f32) -> f32 {
        let sign = if self.group == CAVITY_GROUP { -1.0 } else { 1.0 };
        sign * smooth_max(sign * before, sign * self.evaluate_solid(point), self.blend_width)
    }

    /// The bounds, relative to the start, outside which the distance exceeds `margin` metres.
    pub fn compute_bounds(&self, margin: f32) -> (Vec3, Vec3) {
        let shape = &self.shape;
        let max_section = shape.start_section.max(shape.start_section + shape.section_delta);
        let (back_extension, extent) = match self.kind {
            RIDGE => return shape.compute_bounds(margin),
            BLOCK => {
                let secant = shape.compute_circumradius_ratio();
                let [half_width, half_height] =
                    [max_section.x, max_section.y].map(|radius| secant * (radius + margin));
                let extent = shape.up.cross(shape.axis).abs() * half_width + shape.up.abs() * half_height;
                (0.0, extent + shape.axis.abs() * margin)
            }
            COATING | TERRACES => return self.compute_envelope_bounds(margin),
            _ => {
                let swelling = (1.25 + BULGE_AMPLITUDE) * self.detail.z;
                let wander = WANDER_AMPLITUDE * self.detail.z;
                let radius = max_section.x * ((1.0 + swelling) * (1.0 + self.detail.w) + wander);
                (self.waves.w, Vec3::new(radius, 0.0, radius) + margin)
            }
        };
        let ends = [-back_extension, shape.length].map(|axial| shape.axis * axial);
        (ends[0].min(ends[1]) - extent, ends[0].max(ends[1]) + extent)
    }
}
