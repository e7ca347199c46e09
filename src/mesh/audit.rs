//! Validates the geometry and topology of a mesh.

use glam::Vec3;
use petgraph::unionfind::UnionFind;
use rayon::prelude::*;

use super::Mesh;

/// The counts and measurements that [`Mesh::audit`] returns.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Audit {
    /// Vertices that are not finite, or whose normal is not of unit length.
    pub bad_vertices: usize,
    /// Triangles with zero area or an out-of-range index.
    pub bad_triangles: usize,
    /// Edges that have more than two triangles, or two with inconsistent winding.
    pub bad_edges: usize,
    /// Non-manifold vertices, at which separate triangle fans touch.
    pub pinched_vertices: usize,
    /// Boundary edges, which have one triangle.
    pub open_edges: usize,
    /// Connected components.
    pub surfaces: usize,
    /// The surface area, in m².
    pub area: f64,
    /// The volume of air that a closed surface encloses, in m³. Negative if it encloses rock.
    pub volume: f64,
}

impl Audit {
    /// Whether the mesh is a well-formed manifold, with or without open edges.
    pub fn is_manifold(&self) -> bool {
        self.bad_vertices + self.bad_triangles + self.bad_edges + self.pinched_vertices == 0
    }

    /// Whether it is one watertight surface that encloses air.
    pub fn is_closed_cave(&self) -> bool {
        self.is_manifold() && self.open_edges == 0 && self.surfaces == 1 && self.volume > 0.0
    }
}

impl Mesh {
    /// Checks the mesh's geometry and topology.
    pub fn audit(&self) -> Audit {
        let valid_vertices = self.vertices.iter().filter(|vertex| {
            Vec3::from(vertex.position).is_finite() && Vec3::from(vertex.normal).is_normalized()
        });
        let triangles: Vec<[u32; 3]> = self
            .triangles
            .iter()
            .copied()
            .filter(|triangle| triangle.iter().all(|&index| (index as usize) < self.vertices.len()))
            .collect();
        let mut audit = Audit {
            bad_vertices: self.vertices.len() - valid_vertices.count(),
            bad_triangles: self.triangles.len() - triangles.len(),
            ..audit_topology(triangles.as_flattened(), self.vertices.len())
        };
        for &triangle in &triangles {
            let [a, b, c] = self.corners(triangle).map(|corner| corner.as_dvec3());
            let area = (b - a).cross(c - a).length() / 2.0;
            audit.bad_triangles += usize::from(area == 0.0);
            audit.area += area;
            audit.volume -= a.dot(b.cross(c)) / 6.0;
        }
        audit
    }
}

/// Counts the edge defects, pinched vertices and components of a triangle list, by union-find. The other fields are 0.
///
/// A half-edge is identified by the offset of its source vertex in `indices`.
fn audit_topology(indices: &[u32], vertex_count: usize) -> Audit {
    let mut half_edges: Vec<((u32, u32), usize)> = (0..indices.len())
        .map(|half_edge| {
            let (source, target) = (indices[half_edge], indices[get_next_half_edge(half_edge)]);
            ((source.min(target), source.max(target)), half_edge)
        })
        .collect();
    half_edges.par_sort_unstable();

    let mut audit = Audit { surfaces: vertex_count, ..Audit::default() };
    let mut components = UnionFind::<u32>::new(vertex_count);
    let mut fans = UnionFind::<usize>::new(indices.len());
    let mut fan_count = indices.len();
    for coincident in half_edges.chunk_by(|(a, _), (b, _)| a == b) {
        let ((start, end), _) = coincident[0];
        audit.surfaces -= usize::from(components.union(start, end));
        match *coincident {
            [_] => audit.open_edges += 1,
            [(_, half_edge), (_, opposite)] if indices[half_edge] != indices[opposite] => {
                fan_count -= usize::from(fans.union(half_edge, get_next_half_edge(opposite)));
                fan_count -= usize::from(fans.union(opposite, get_next_half_edge(half_edge)));
            }
            _ => audit.bad_edges += 1,
        }
    }
    audit.pinched_vertices = fan_count.saturating_sub(vertex_count);
    audit
}

fn get_next_half_edge(half_edge: usize) -> usize {
    half_edge - half_edge % 3 + (half_edge + 1) % 3
}
