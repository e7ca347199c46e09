//! Builds the water mesh: the submerged rock triangles, projected up to the water surface and clipped at the shoreline.
//! Every boundary edge of the water therefore lies on or inside the rock.

use glam::Vec3;
use rustc_hash::FxHashSet;

use crate::{Mesh, Vertex};

/// A vertex under no more than this depth of water, in metres, is dry.
const MIN_DEPTH: f32 = 0.002;
/// The depth that `Vertex::surface[1]` encodes as 255, in metres.
pub(crate) const MAX_ENCODED_DEPTH: f32 = 2.0;
/// Where water ends above a lower dry vertex, it descends to the rock at this fraction of the edge to that vertex.
const SPILL_EDGE_FRACTION: f32 = 0.98;
const INDEX_CACHE_SIZE: usize = 512;

/// The water at one vertex of the rock.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct WaterLevel {
    /// The height of the surface, in metres. It is at or below a dry vertex.
    pub height: f32,
    /// Whether the vertex is in a pool.
    pub is_still: bool,
}

impl WaterLevel {
    pub const DRY: Self = Self { height: f32::MIN, is_still: false };

    /// Takes the higher of the two levels. If they are equal, running water replaces still water.
    #[inline]
    pub fn raise_to(&mut self, other: Self) {
        if other.height > self.height || other.height == self.height && !other.is_still {
            *self = other;
        }
    }

    /// Whether a vertex at `position` is wet.
    #[inline]
    pub fn covers(&self, position: Vec3) -> bool {
        self.height > position.y + MIN_DEPTH
    }
}

/// The water at each vertex of one rock mesh.
#[derive(Clone, Debug)]
pub(crate) struct WaterSurface {
    /// [`WaterLevel::DRY`] at every dry vertex.
    pub(super) levels: Vec<WaterLevel>,
}

impl WaterSurface {
    /// The water over `rock_triangles`, which are `rock.triangles` or any other triangulation of its vertices.
    pub fn build_mesh(&self, rock: &Mesh, rock_triangles: &[[u32; 3]]) -> Mesh {
        let is_wet = |vertex: u32| self.levels[vertex as usize].height > WaterLevel::DRY.height;
        let mut vertices: Vec<Vertex> = Vec::new();
        let mut triangles = Vec::new();
        // A direct-mapped cache from the two rock vertices of a water vertex to its index. Welding merges any misses.
        let mut index_cache = [[u32::MAX; 3]; INDEX_CACHE_SIZE];
        let mut polygon: Vec<u32> = Vec::new();
        for &[a, b, c] in rock_triangles.iter().filter(|&&[a, b, c]| is_wet(a) | is_wet(b) | is_wet(c)) {
            // Sutherland-Hodgman clipping against the shoreline, then fan triangulation.
            polygon.clear();
            let mut add_vertex = |wet: u32, other: u32| {
                let cached = &mut index_cache[(wet as usize + 16 * other as usize) % INDEX_CACHE_SIZE];
                if cached[0] != wet || cached[1] != other {
                    *cached = [wet, other, vertices.len() as u32];
                    vertices.push(self.create_vertex(rock, wet, other));
                }
                polygon.push(cached[2]);
            };
            for (start, end) in [(a, b), (b, c), (c, a)] {
                if is_wet(start) {
                    add_vertex(start, start);
                }
                match (is_wet(start), is_wet(end)) {
                    (true, false) => add_vertex(start, end),
                    (false, true) => add_vertex(end, start),
                    _ => {}
                }
            }
            let compute_area = |a: usize, b: usize, c: usize| {
                let get_position = |corner: usize| Vec3::from(vertices[polygon[corner] as usize].position);
                (get_position(b) - get_position(a)).cross(get_position(c) - get_position(a)).y
            };
            // Where the shore passes through a rock vertex, one diagonal of a quad would leave a vertical triangle.
            let fan: &[[usize; 3]] = if polygon.len() == 3 {
                &[[0, 1, 2]]
            } else if compute_area(0, 1, 2).min(compute_area(0, 2, 3))
                >= compute_area(1, 2, 3).min(compute_area(1, 3, 0))
            {
                &[[0, 1, 2], [0, 2, 3]]
            } else {
                &[[1, 2, 3], [1, 3, 0]]
            };
            for &[a, b, c] in fan {
                // A submerged overhang would cover the water a second time, facing down.
                if compute_area(a, b, c) > 0.0 {
                    triangles.push([polygon[a], polygon[b], polygon[c]]);
                }
            }
        }
        let mut mesh = Mesh::from_groups(&vertices, [&triangles, &[], &[], &[], &[]]);
        // Two floors, one above the other, can project to the same triangle.
        let mut unique_triangles =
            FxHashSet::with_capacity_and_hasher(mesh.triangles.len(), Default::default());
        mesh.triangles.retain(|&(mut corners)| {
            corners.sort_unstable();
            unique_triangles.insert(corners)
        });
        mesh.groups = std::array::from_fn(|group| mesh.triangles.len() * group.min(1)..mesh.triangles.len());
        mesh
    }

    /// The water vertex above rock vertex `wet` if `other` equals it; otherwise the one on the edge to the dry `other`.
    fn create_vertex(&self, rock: &Mesh, wet: u32, other: u32) -> Vertex {
        let WaterLevel { height, is_still } = self.levels[wet as usize];
        let start = Vec3::from(rock.vertices[wet as usize].position);
        let end = Vec3::from(rock.vertices[other as usize].position);
        // Unlike `lerp`, this keeps a coordinate that both ends share, such as that of a side of the box.
        let interpolate = |fraction: f32| start + (end - start) * fraction;
        let (position, depth) = if wet == other {
            (start.with_y(height), height - start.y)
        } else if end.y > height - MIN_DEPTH {
            let fraction = ((height - start.y) / (end.y - start.y)).clamp(0.0, 1.0);
            (interpolate(fraction).with_y(height), 0.0)
        } else {
            (interpolate(SPILL_EDGE_FRACTION), 0.0)
        };
        Vertex {
            position: position.into(),
            normal: Vec3::Y.into(),
            flow: if is_still { Vertex::NO_FLOW } else { rock.vertices[wet as usize].flow },
            surface: [0, (depth / MAX_ENCODED_DEPTH * 255.0) as u8, 0, 0],
            weights: Vertex::encode_weights(crate::Group::WetWalls),
        }
    }
}
