//! The closed surfaces that decor is made of, and their conversion to a [`Mesh`].

use glam::{Affine3A, Mat3A, U8Vec4, Vec3, Vec3A};

use crate::{Group, Mesh, Vertex, mesh::Triangle};

/// The `Vertex::surface` of all decor: 4 m above the bed, with no exposure, reactant or scallops.
const SURFACE_ATTRIBUTES: [u8; 4] = [0, 128, 0, 0];

/// Where a vertex is on its piece of decor.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Shading {
    /// The weight of the rock's material: 1 where a root meets the rock, and 0 away from it.
    pub root_weight: f32,
    /// From 0 at the root to 1 at the tip.
    pub tip_fraction: f32,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct SurfaceVertex {
    pub position: Vec3,
    pub normal: Vec3,
    pub shading: Shading,
}

impl SurfaceVertex {
    /// [`Surface::new`] computes the normal.
    pub fn new(position: Vec3, root_weight: f32, tip_fraction: f32) -> Self {
        Self { position, normal: Vec3::ZERO, shading: Shading { root_weight, tip_fraction } }
    }
}

/// A closed manifold whose front faces point outwards.
#[derive(Debug)]
pub(super) struct Surface {
    pub vertices: Vec<SurfaceVertex>,
    pub triangles: Vec<[u32; 3]>,
}

impl Surface {
    /// Computes area-weighted vertex normals.
    pub fn new(mut vertices: Vec<SurfaceVertex>, triangles: Vec<[u32; 3]>) -> Self {
        for triangle in &triangles {
            let [a, b, c] = triangle.map(|index| vertices[index as usize].position);
            for &index in triangle {
                vertices[index as usize].normal += (b - a).cross(c - a);
            }
        }
        for vertex in &mut vertices {
            vertex.normal = vertex.normal.normalize_or(Vec3::Y);
        }
        Self { vertices, triangles }
    }

    /// `vertices` has rings of `side_count` vertices, then the apexes of the fans that close the first and the last.
    pub fn from_loft(vertices: Vec<SurfaceVertex>, side_count: usize) -> Self {
        let [first_pole, last_pole] = [vertices.len() - 2, vertices.len() - 1];
        let last_ring = first_pole - side_count;
        let mut triangles = Vec::with_capacity(2 * first_pole);
        let mut add_triangle = |corners: [usize; 3]| triangles.push(corners.map(|index| index as u32));
        for side in 0..side_count {
            let next_side = (side + 1) % side_count;
            add_triangle([first_pole, side, next_side]);
            add_triangle([last_pole, last_ring + next_side, last_ring + side]);
            for ring in (0..last_ring).step_by(side_count) {
                let next_ring = ring + side_count;
                add_triangle([ring + side, next_ring + side, ring + next_side]);
                add_triangle([ring + next_side, next_ring + side, next_ring + next_side]);
            }
        }
        Self::new(vertices, triangles)
    }
}

/// A surface at its position in the cave.
#[derive(Clone, Copy)]
pub(crate) struct PlacedSurface<'a> {
    pub(super) surface: &'a Surface,
    pub(super) transform: Affine3A,
    pub(super) group: Group,
    /// The `Vertex::weights` of the rock that its root fades into.
    pub(super) root_weights: [u8; 4],
}

/// One mesh of all `surfaces`, and the shading of each of its vertices.
pub(crate) fn merge_surfaces(surfaces: &[PlacedSurface<'_>]) -> (Mesh, Vec<Shading>) {
    let vertex_count: usize = surfaces.iter().map(|placed| placed.surface.vertices.len()).sum();
    let mut mesh = Mesh {
        vertices: Vec::with_capacity(vertex_count),
        triangles: Vec::with_capacity(2 * vertex_count),
        ..Mesh::default()
    };
    let mut shadings = Vec::with_capacity(vertex_count);
    for group in Group::ALL {
        let first_triangle = mesh.triangles.len();
        for placed in surfaces.iter().filter(|placed| placed.group == group) {
            let Surface { vertices, triangles } = placed.surface;
            let first_vertex = mesh.vertices.len() as u32;
            let normal_matrix: Mat3A = placed.transform.matrix3.inverse().transpose();
            let [weights, root_weights] = [Vertex::encode_weights(group), placed.root_weights]
                .map(|bytes| U8Vec4::from(bytes).as_vec4());
            mesh.vertices.extend(vertices.iter().map(|vertex| Vertex {
                position: placed.transform.transform_point3(vertex.position).into(),
                normal: (normal_matrix * Vec3A::from(vertex.normal)).normalize_or(Vec3A::Y).into(),
                flow: Vertex::NO_FLOW,
                surface: SURFACE_ATTRIBUTES,
                weights: (weights.lerp(root_weights, vertex.shading.root_weight) + 0.5).as_u8vec4().into(),
            }));
            shadings.extend(vertices.iter().map(|vertex| vertex.shading));
            mesh.triangles.extend(triangles.iter().map(|corners| corners.map(|index| first_vertex + index)));
        }
        mesh.groups[group as usize] = first_triangle..mesh.triangles.len();
    }
    (mesh, shadings)
}

/// Gives each triangle of rubble three new vertices with its face normal, and returns the index that each one copies.
/// The result is for drawing only: its positions are not unique.
pub(crate) fn flat_shade_rubble(mesh: &mut Mesh) -> Vec<u32> {
    let mut source_indices = Vec::new();
    for index in mesh.groups[Group::Breakdown as usize].clone() {
        let corners = mesh.triangles[index];
        let normal = Triangle::new(mesh.corners(corners)).normal.normalize_or(Vec3::Y).into();
        mesh.triangles[index] = corners.map(|corner| {
            mesh.vertices.push(Vertex { normal, ..mesh.vertices[corner as usize] });
            mesh.vertices.len() as u32 - 1
        });
        source_indices.extend(corners);
    }
    source_indices
}
