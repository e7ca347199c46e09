//! Vertical rays against a mesh: the floor below a point, and the ceiling above it.

use std::cell::Cell;

use glam::{U8Vec4, Vec3, Vec3Swizzles};

use super::{Aabb, Mesh, MeshBvh, Triangle, column_grid::ColumnGrid};
use crate::Group;

/// Moves a vertical ray off the voxel lattice, where it could pass between triangles. In metres.
pub(crate) const RAY_OFFSET: Vec3 = Vec3::new(0.003, 0.0, 0.007);
/// Covers the rounding error of a hit's interpolated height, in metres.
const HEIGHT_EPSILON: f32 = 1e-3;

/// The assumed height of a passage whose floor or ceiling is outside the box, in metres.
const OPEN_GAP_HEIGHT: f32 = 2.8;

/// Casts against a mesh that is not chunked.
pub(crate) struct VerticalRaycaster<'a> {
    mesh: &'a Mesh,
    grid: ColumnGrid,
}

/// The intersection of a vertical ray with a triangle.
#[derive(Clone, Copy, Debug)]
pub(crate) struct VerticalHit {
    pub position: Vec3,
    pub normal: Vec3,
    /// The triangle's index in its mesh or chunk.
    pub triangle: usize,
    /// The position of the triangle's first vertex.
    pub corner: Vec3,
    pub group: Group,
    /// The mean `Vertex::weights` of the triangle.
    pub weights: [u8; 4],
}

/// The surfaces that bound the air directly below and above a point.
#[derive(Clone, Copy, Debug)]
pub(crate) struct AirGap {
    pub floor: VerticalHit,
    pub ceiling: VerticalHit,
}

impl AirGap {
    /// In metres.
    pub fn height(&self) -> f32 {
        self.ceiling.position.y - self.floor.position.y
    }
}

impl<'a> VerticalRaycaster<'a> {
    pub fn new(mesh: &'a Mesh) -> Self {
        Self { mesh, grid: ColumnGrid::new(mesh) }
    }

    /// `None` if `origin` is in rock, or has no floor or no ceiling.
    #[cfg(test)]
    pub fn find_air_gap(&self, origin: Vec3) -> Option<AirGap> {
        self.cast_line(origin).to_air_gap()
    }

    /// As [`VerticalLine::to_open_gap`].
    pub fn find_open_gap(&self, origin: Vec3) -> Option<AirGap> {
        self.cast_line(origin).to_open_gap()
    }

    fn cast_line(&self, origin: Vec3) -> VerticalLine {
        let mut line = VerticalLine::new(origin);
        for triangles in self.grid.list_triangles(origin) {
            for &triangle in triangles {
                line.intersect_triangle(self.mesh, triangle as usize);
            }
        }
        line
    }
}

/// The nearest hits below and above `origin`, among the meshes that have been intersected.
pub(super) struct VerticalLine {
    origin: Vec3,
    hits: [Option<VerticalHit>; 2],
    /// The heights of `hits`; unbounded where there is none.
    heights: [f32; 2],
}

impl VerticalLine {
    pub fn new(origin: Vec3) -> Self {
        Self { origin, hits: [None; 2], heights: [f32::MIN, f32::MAX] }
    }

    /// Whether a triangle within `bounds` could be nearer than one of the hits.
    pub fn may_hit(&self, bounds: &Aabb) -> bool {
        overlaps_segment(bounds, self.origin, self.heights)
    }

    pub fn intersect_mesh(&mut self, mesh: &Mesh, bvh: &MeshBvh) {
        let (origin, heights) = (self.origin, Cell::new(self.heights));
        bvh.traverse(
            &mut 0.0,
            |bounds| if overlaps_segment(bounds, origin, heights.get()) { 0.0 } else { f32::INFINITY },
            |triangle, _| {
                self.intersect_triangle(mesh, triangle);
                heights.set(self.heights);
            },
        );
    }

    #[inline]
    fn intersect_triangle(&mut self, mesh: &Mesh, triangle: usize) {
        let corners = mesh.corners(mesh.triangles[triangle]);
        let Some(height) = intersect_vertical_line(corners, self.origin) else { return };
        if self.heights[0] < height && height < self.heights[1] && height != self.origin.y {
            let side = usize::from(height > self.origin.y);
            self.heights[side] = height;
            let weights = mesh.triangles[triangle]
                .map(|index| U8Vec4::from(mesh.vertices[index as usize].weights).as_uvec4());
            let weight_sum = weights[0] + weights[1] + weights[2];
            self.hits[side] = Some(VerticalHit {
                position: self.origin.with_y(height),
                normal: Triangle::new(corners).normal,
                triangle,
                corner: corners[0],
                group: mesh.get_group(triangle),
                weights: (weight_sum / 3).as_u8vec4().into(),
            });
        }
    }

    /// The air gap, also where the line leaves the mesh through the top or the bottom of the box. The missing surface is
    /// then [`OPEN_GAP_HEIGHT`] from the other, and has a zero normal, so nothing attaches to it.
    pub fn to_open_gap(&self) -> Option<AirGap> {
        let create_opposite = |hit: VerticalHit| VerticalHit {
            position: hit.position + Vec3::Y * OPEN_GAP_HEIGHT.copysign(hit.normal.y),
            normal: Vec3::ZERO,
            group: Group::Walls,
            ..hit
        };
        match self.hits {
            [Some(floor), None] if floor.normal.y > 0.0 => {
                Some(AirGap { floor, ceiling: create_opposite(floor) })
            }
            [None, Some(ceiling)] if ceiling.normal.y < 0.0 => {
                Some(AirGap { floor: create_opposite(ceiling), ceiling })
            }
            _ => self.to_air_gap(),
        }
    }

    /// `None` unless both hits are on front faces.
    pub fn to_air_gap(&self) -> Option<AirGap> {
        let [floor, ceiling] = self.hits;
        Some(AirGap {
            floor: floor.filter(|hit| hit.normal.y > 0.0)?,
            ceiling: ceiling.filter(|hit| hit.normal.y < 0.0)?,
        })
    }
}

/// The height at which the vertical line through `origin` crosses a triangle, by barycentric coordinates in the xz plane.
#[inline]
pub(super) fn intersect_vertical_line([a, b, c]: [Vec3; 3], origin: Vec3) -> Option<f32> {
    let [to_a, to_b, to_c] = [a.xz() - origin.xz(), b.xz() - origin.xz(), c.xz() - origin.xz()];
    let areas = Vec3::new(to_b.perp_dot(to_c), to_c.perp_dot(to_a), to_a.perp_dot(to_b));
    let total_area = areas.element_sum();
    let is_inside = (areas.cmpge(Vec3::ZERO).all() | areas.cmple(Vec3::ZERO).all()) & (total_area != 0.0);
    is_inside.then(|| (areas / total_area).dot(Vec3::new(a.y, b.y, c.y)))
}

/// Whether a box meets the vertical line through `origin` between the two `heights`.
#[inline]
fn overlaps_segment(&[min, max]: &Aabb, origin: Vec3, heights: [f32; 2]) -> bool {
    (min.x <= origin.x)
        & (origin.x <= max.x)
        & (min.z <= origin.z)
        & (origin.z <= max.z)
        & (max.y + HEIGHT_EPSILON > heights[0])
        & (min.y - HEIGHT_EPSILON < heights[1])
}
