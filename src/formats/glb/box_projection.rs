//! Box-projected texture coordinates: each triangle is projected along the dominant axis of its normal.
//!
//! They depend only on position, so they agree across chunks, groups, levels of detail and regions.

use glam::{Vec2, Vec3};

use crate::{Mesh, Recipe};

/// Between regions, texture coordinates jump only by multiples of this many tiles. The scallop shader in
/// docs/engines.md has the same period, which is at least the 16 m that its longest scallops need.
const PERIOD_TILES: f64 = 64.0;

/// The centre of `recipe.region` in tiles, wrapped to within half a period of zero so that `f32` stays precise.
pub(super) fn compute_uv_origin(recipe: &Recipe, tile_size: f32) -> Vec3 {
    let tiles = recipe.region_offset(recipe.region.into()) / f64::from(tile_size);
    (tiles - PERIOD_TILES * (tiles / PERIOD_TILES).round()).as_vec3()
}

/// Minimum cosine between a face normal and the axis chosen from its vertex normals. Below it, the face normal selects
/// the axis, which limits texture stretching.
const MIN_PROJECTION_COSINE: f32 = 0.35;

/// A signed axis, in the order +x, +y, +z, -x, -y, -z.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct ProjectionAxis(u8);

impl ProjectionAxis {
    pub const COUNT: usize = 6;

    pub fn index(self) -> usize {
        self.0.into()
    }

    /// Selects the axis of a triangle. Vertex normals are preferred: they vary smoothly and produce fewer UV seams.
    pub fn from_triangle(mesh: &Mesh, corners: [u32; 3]) -> Self {
        let smooth_axis = Self::from_normal(
            corners.iter().map(|&index| Vec3::from(mesh.vertices[index as usize].normal)).sum(),
        );
        let [a, b, c] = mesh.corners(corners);
        let face_normal = (b - a).cross(c - a);
        let [right, up] = smooth_axis.axes();
        if face_normal.dot(right.cross(up)) > MIN_PROJECTION_COSINE * face_normal.length() {
            smooth_axis
        } else {
            Self::from_normal(face_normal)
        }
    }

    fn from_normal(normal: Vec3) -> Self {
        let axis = normal.abs().max_position();
        Self(axis as u8 + 3 * u8::from(normal[axis] < 0.0))
    }

    /// The texture's right and up vectors, viewed from the air. On walls, up is +y.
    fn axes(self) -> [Vec3; 2] {
        const AXES: [[Vec3; 2]; ProjectionAxis::COUNT] = [
            [Vec3::NEG_Z, Vec3::Y],
            [Vec3::X, Vec3::NEG_Z],
            [Vec3::X, Vec3::Y],
            [Vec3::Z, Vec3::Y],
            [Vec3::X, Vec3::Z],
            [Vec3::NEG_X, Vec3::Y],
        ];
        AXES[self.index()]
    }

    /// Projects a position or direction to UV space. In glTF, v increases downwards.
    pub fn project(self, vector: Vec3) -> Vec2 {
        let [right, up] = self.axes();
        Vec2::new(vector.dot(right), -vector.dot(up))
    }

    /// The direction of increasing u, made orthogonal to `normal`. Unlike `up × normal`, it keeps its sign where a
    /// vertex normal turns away from the axis, so it never interpolates through zero. The handedness is always 1.
    pub fn tangent(self, normal: Vec3) -> [f32; 4] {
        let [right, up] = self.axes();
        right.reject_from_normalized(normal).normalize_or(up.cross(normal)).extend(1.0).into()
    }
}
