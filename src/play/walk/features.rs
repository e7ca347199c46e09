//! The faces and convex edges of one chunk of a collider, binned by the tiles in which a capsule can touch them.
//!
//! A capsule in the air never touches a concave edge before one of its faces, so those edges are left out.

use std::{collections::hash_map::Entry, sync::Arc};

use glam::{IVec2, U8Vec2, Vec2, Vec3, Vec3Swizzles};
use rustc_hash::FxHashMap;

use super::span::{Support, TILE_SIZE, get_tile, iter_rectangle};
use crate::{Mesh, recipe::Walker};

/// The distance between columns, in walker radii.
const COLUMN_PITCH: f32 = 0.5;
/// The fraction by which the capsule's radius exceeds the walker's. No corner can protrude further between two columns.
const SKIN_FRACTION: f32 = 0.07;
/// How far behind a face a capsule is blocked, in metres.
pub(super) const FACE_THICKNESS: f32 = 0.01;
/// An edge is flat if the sine of its dihedral angle is smaller. The expanded faces then cover it.
const MIN_DIHEDRAL_SINE: f32 = 1e-4;

/// The dimensions of the grid and of the swept capsule, in metres.
#[derive(Clone, Copy, Debug)]
pub(super) struct SweepDimensions {
    /// The distance between columns.
    pub pitch: f32,
    pub radius: f32,
    /// The distance between the centres of the capsule's hemispheres.
    pub axis_length: f32,
    /// The cosine of `walker.slope`.
    pub min_normal_y: f32,
}

impl SweepDimensions {
    pub fn new(walker: &Walker) -> Self {
        Self {
            pitch: COLUMN_PITCH * walker.radius,
            radius: (1.0 + SKIN_FRACTION) * walker.radius,
            axis_length: walker.min_height() - 2.0 * walker.radius,
            min_normal_y: libm::cosf(walker.slope.to_radians()),
        }
    }
}

/// A face or an edge, in one tile.
#[derive(Clone, Copy, Debug)]
pub(super) struct Feature {
    pub support: Support,
    /// An edge repeats its second vertex.
    pub vertices: [u32; 3],
    /// The minimum and maximum columns in which the capsule can touch it, relative to the tile.
    pub bounds: [U8Vec2; 2],
}

#[derive(Debug)]
pub(super) struct ChunkFeatures {
    pub mesh: Arc<Mesh>,
    pub by_tile: FxHashMap<IVec2, Vec<Feature>>,
}

impl ChunkFeatures {
    pub fn new(mesh: Arc<Mesh>, dimensions: &SweepDimensions) -> Self {
        let SweepDimensions { pitch, radius, min_normal_y, .. } = *dimensions;
        let get_position = |vertex: u32| Vec3::from(mesh.vertices[vertex as usize].position);
        let mut by_tile = FxHashMap::default();
        let add_edge =
            |by_tile: &mut FxHashMap<IVec2, Vec<Feature>>, [start, end]: [u32; 2], min_face_normal_y: f32| {
                let support = if min_face_normal_y < min_normal_y { Support::Ledge } else { Support::Ridge };
                let [a, b] = [start, end].map(|vertex| get_position(vertex).xz());
                let bounds = [a.min(b) - radius, a.max(b) + radius];
                add_feature(by_tile, support, [start, end, end], bounds, pitch);
            };
        // The normal of the only triangle that has been seen at each edge.
        let mut open_edges: FxHashMap<[u32; 2], Vec3> = FxHashMap::default();
        open_edges.reserve(mesh.triangles.len());
        for &triangle @ [i, j, k] in &mesh.triangles {
            let [a, b, c] = mesh.corners(triangle);
            let normal = (b - a).cross(c - a).normalize_or_zero();
            if normal != Vec3::ZERO {
                let offset = normal.xz() * radius;
                let min = a.min(b).min(c).xz() + offset.min(Vec2::ZERO) - FACE_THICKNESS;
                let max = a.max(b).max(c).xz() + offset.max(Vec2::ZERO) + FACE_THICKNESS;
                add_feature(&mut by_tile, Support::Face, triangle, [min, max], pitch);
            }
            for (start, end, delta) in [(i, j, b - a), (j, k, c - b), (k, i, a - c)] {
                match open_edges.entry([start.min(end), start.max(end)]) {
                    Entry::Vacant(entry) => _ = entry.insert(normal),
                    Entry::Occupied(entry) => {
                        let other = entry.remove();
                        // A fold, or the edge of a degenerate triangle, counts as convex.
                        if normal.dot(other) <= 0.0
                            || normal.cross(other).dot(delta) > MIN_DIHEDRAL_SINE * delta.length()
                        {
                            add_edge(&mut by_tile, [start, end], normal.y.min(other.y));
                        }
                    }
                }
            }
        }
        for (edge, normal) in open_edges {
            add_edge(&mut by_tile, edge, normal.y);
        }
        Self { mesh, by_tile }
    }
}

/// The minimum and maximum columns within the horizontal bounds `[min, max]`, which are in metres.
pub(super) fn compute_column_bounds([min, max]: [Vec2; 2], pitch: f32) -> [IVec2; 2] {
    // Without SSE4.1, `floor` is a function call.
    let floor = |point: Vec2| {
        let truncated = point.as_ivec2();
        truncated - IVec2::from(truncated.as_vec2().cmpgt(point))
    };
    [-floor(-min / pitch), floor(max / pitch)]
}

fn add_feature(
    by_tile: &mut FxHashMap<IVec2, Vec<Feature>>,
    support: Support,
    vertices: [u32; 3],
    bounds: [Vec2; 2],
    pitch: f32,
) {
    let [min, max] = compute_column_bounds(bounds, pitch);
    if min.cmpgt(max).any() {
        return;
    }
    for tile in iter_rectangle(get_tile(min), get_tile(max)) {
        let bounds = [min, max].map(|column| {
            (column - tile * TILE_SIZE).clamp(IVec2::ZERO, IVec2::splat(TILE_SIZE - 1)).as_u8vec2()
        });
        by_tile.entry(tile).or_default().push(Feature { support, vertices, bounds });
    }
}
