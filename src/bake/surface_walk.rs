//! Finds the point of the full mesh that lies over a point of a simplified one, by a visibility walk.
//!
//! A simplified mesh's vertices are the full mesh's, and adjacent texels hit adjacent triangles. A walk from a known
//! triangle therefore takes about one step, and cannot reach the other side of a thin wall, as a ray cast could.

use glam::{Vec3, Vec3A};

use crate::{
    Mesh,
    mesh::{NO_TRIANGLE, find_neighbors},
};

/// A walk that has crossed this many triangles is in a cycle.
const MAX_STEP_COUNT: usize = 256;

/// A point on a triangle of the full mesh.
#[derive(Clone, Copy, Debug)]
pub(super) struct SurfacePoint {
    pub triangle: u32,
    pub barycentric: Vec3,
}

pub(super) struct SurfaceWalker<'a> {
    mesh: &'a Mesh,
    neighbors: Vec<[u32; 3]>,
    /// One triangle at each vertex.
    vertex_triangles: Vec<u32>,
}

impl<'a> SurfaceWalker<'a> {
    pub fn new(mesh: &'a Mesh) -> Self {
        let mut vertex_triangles = vec![0; mesh.vertices.len()];
        for (index, corners) in (0..).zip(&mesh.triangles) {
            corners.iter().for_each(|&vertex| vertex_triangles[vertex as usize] = index);
        }
        Self { mesh, neighbors: find_neighbors(&mesh.triangles), vertex_triangles }
    }

    pub fn get_vertex_triangle(&self, vertex: u32) -> u32 {
        self.vertex_triangles[vertex as usize]
    }

    /// Walks from `triangle` to the front face that the line through `origin` along the unit vector `direction` crosses.
    /// `None` if it meets an open edge or a fold, or if the crossing is over `max_distance` metres from `origin`.
    #[inline]
    pub fn find_crossing(
        &self,
        mut triangle: u32,
        origin: Vec3A,
        direction: Vec3A,
        max_distance: f32,
    ) -> Option<SurfacePoint> {
        let mut previous = NO_TRIANGLE;
        for _ in 0..MAX_STEP_COUNT {
            let corners = self.mesh.corners(*self.mesh.triangles.get(triangle as usize)?);
            let [a, b, c] = [
                Vec3A::from(corners[0]) - origin,
                Vec3A::from(corners[1]) - origin,
                Vec3A::from(corners[2]) - origin,
            ];
            // Each is negative if the line is outside the edge that starts at that corner.
            let areas =
                Vec3::new(a.cross(b).dot(direction), b.cross(c).dot(direction), c.cross(a).dot(direction));
            if areas.min_element() >= 0.0 {
                let barycentric = Vec3::new(areas.y, areas.z, areas.x) / areas.element_sum();
                let distance = (a * barycentric.x + b * barycentric.y + c * barycentric.z).length();
                return (distance <= max_distance).then_some(SurfacePoint { triangle, barycentric });
            }
            let next = self.neighbors[triangle as usize][areas.min_position()];
            if next == previous {
                return None;
            }
            (previous, triangle) = (triangle, next);
        }
        None
    }
}
