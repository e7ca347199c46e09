//! The records from which the distance to a stamp's mesh is computed. The CPU reference of those in
//! `shaders/pass/stamp.wgsl`.

use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec4};

use crate::field::BRICK_SAMPLES;

shader_constants! {
    /// The number of consecutive triangles that share a bounding box.
    pub(crate) STAMP_CLUSTER_SIZE: u32 = 16;
    /// The width of the fillet between an eroded stamp and the cave, in metres.
    pub(crate) STAMP_BLEND: f32 = 0.4;
    /// How far a stamp is dilated, in voxels. A sample on its surface is then inside, whatever the rounding.
    pub(crate) STAMP_BIAS_VOXELS: f32 = 0.002;
}

/// A triangle whose height is under this fraction of its longest edge has no reliable plane, so only its edges count.
const MIN_ASPECT_RATIO: f32 = 1e-4;

/// The corners in metres (`xyz`), and the components of the unit normal (`w`), which is zero for a sliver.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct StampTriangle([Vec4; 3]);

impl StampTriangle {
    pub fn new(corners @ [a, b, c]: [Vec3; 3]) -> Self {
        let cross = (b - a).as_dvec3().cross((c - a).as_dvec3());
        let max_squared_length = a.distance_squared(b).max(b.distance_squared(c)).max(c.distance_squared(a));
        let has_plane = cross.length() > f64::from(MIN_ASPECT_RATIO * max_squared_length);
        let normal = if has_plane { cross.normalize().as_vec3() } else { Vec3::ZERO };
        Self([0, 1, 2].map(|index| corners[index].extend(normal[index])))
    }

    pub fn compute_squared_distance(&self, point: Vec3) -> f32 {
        let [a, b, c] = self.0;
        let normal = Vec3::new(a.w, b.w, c.w);
        let (mut edge_distance, mut is_over_face) = (f32::MAX, true);
        for [start, end] in [[a, b], [b, c], [c, a]] {
            let (edge, offset) = ((end - start).truncate(), point - start.truncate());
            let fraction = (offset.dot(edge) / edge.length_squared().max(1e-20)).clamp(0.0, 1.0);
            edge_distance = edge_distance.min((offset - edge * fraction).length_squared());
            is_over_face &= edge.cross(offset).dot(normal) > 0.0;
        }
        let height = (point - a.truncate()).dot(normal);
        if is_over_face { height * height } else { edge_distance }
    }
}

/// The minimum and maximum corners (`xyz`) of `STAMP_CLUSTER_SIZE` triangles.
pub(crate) type StampCluster = [Vec4; 2];

/// One stamp's effect on one brick.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct StampOverlap {
    /// The range of `members` that lists the clusters near the brick, nearest first.
    pub first: u32,
    pub count: u32,
    /// 1 adds rock, and -1 removes it.
    pub sign: f32,
    /// How far the mesh is dilated, in metres.
    pub dilation: f32,
    /// One bit for each sample that is inside the mesh, by its index.
    pub inside_bits: [u32; BRICK_SAMPLES / 32],
}
