//! Lookup of the plan's beds and joints by cell. The CPU reference of `shaders/common/strata.wgsl`.

use bytemuck::{Pod, Zeroable};
use glam::{IVec3, Vec2, Vec3, Vec4};

use crate::math::noise::smooth_step;

shader_constants! {
    /// The number of entries in one period of the bed profile.
    pub(crate) PROFILE_LENGTH: u32 = 4096;
    /// The number of joints in one period of a joint set.
    pub(crate) JOINT_PERIOD: u32 = 64;
}

/// A periodic set of parallel planes.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct PlaneSet {
    /// The phase increment per cell along each axis. One period is 2³².
    pub phase_steps: IVec3,
    /// The distance between consecutive table entries, in metres.
    pub spacing: f32,
}

impl PlaneSet {
    /// The index of the table entry that contains `cell`, and the fractional position within it. `entry_count` is the
    /// number of entries in a period, a power of two.
    pub fn locate_cell(&self, cell: IVec3, entry_count: u32) -> (usize, f32) {
        let phase =
            cell.wrapping_mul(self.phase_steps).as_uvec3().to_array().into_iter().fold(0, u32::wrapping_add);
        let fraction = (phase.wrapping_mul(entry_count) >> 8) as f32 * (1.0 / 16_777_216.0);
        ((phase >> (entry_count.leading_zeros() + 1)) as usize, fraction)
    }
}

/// The part of [`Strata`] that shaders read as a uniform.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct StrataUniform {
    pub beds: PlaneSet,
    pub joint_sets: [PlaneSet; 4],
    /// The apex of the paleo water table relative to the centre of the box (`xyz`), and its gradient (`w`).
    pub water_table: Vec4,
    /// The rock's accessible microporosity and permeability contrast, each in `[0, 1]`.
    pub microporosity: f32,
    pub contrast: f32,
    /// The seeds of the two patterns that several processes share.
    pub relief_seed: u32,
    pub pore_seed: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Strata {
    pub uniform: StrataUniform,
    /// The vertical bed profile: contact notch, softness, stylolite groove and tone, each in `[0, 1]`.
    pub profile: Vec<Vec4>,
    /// The joints, set by set: the fractional position within the joint's interval (`x`), and the aperture (`y`).
    pub joints: Vec<Vec2>,
}

/// The joint of one set that is nearest to a cell.
pub(crate) struct JointSample {
    /// The distance to the joint plane, in metres.
    pub distance: f32,
    /// In `[0, 1]`. It fades to 0 at the ends of the joint's interval, so patterns that use it are continuous.
    pub aperture: f32,
}

impl Strata {
    /// The height of `position` above the paleo water table, in metres.
    pub fn compute_height_above_water(&self, position: Vec3) -> f32 {
        let offset = position - self.uniform.water_table.truncate();
        offset.y - self.uniform.water_table.w * Vec2::new(offset.x, offset.z).length()
    }

    pub fn sample_bed(&self, cell: IVec3) -> Vec4 {
        let (index, fraction) = self.uniform.beds.locate_cell(cell, PROFILE_LENGTH);
        let below = self.profile[index];
        let above = self.profile[(index + 1) % PROFILE_LENGTH as usize];
        below + (above - below) * fraction
    }

    pub fn sample_joint(&self, joint_set: usize, cell: IVec3) -> JointSample {
        let planes = self.uniform.joint_sets[joint_set];
        let (index, fraction) = planes.locate_cell(cell, JOINT_PERIOD);
        let joint = self.joints[joint_set * JOINT_PERIOD as usize + index];
        let fade = smooth_step(0.5, 0.4, (fraction - 0.5).abs());
        JointSample { distance: (fraction - joint.x).abs() * planes.spacing, aperture: joint.y * fade }
    }
}
