//! The convex polygons of one tile: its decimated triangles, merged by the Hertel-Mehlhorn algorithm.

use std::cmp::Reverse;

use glam::Vec3;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    cells::{Cell, GridVertex, Side},
    decimation::{Decimator, compute_double_area},
};
use crate::play::walk::route::Move;

/// The maximum vertical distance from a vertex to the mean plane of its polygon, in metres.
const PLANARITY_TOLERANCE: f32 = 0.05;
/// Polygons are not merged beyond this number of vertices.
const MAX_VERTEX_COUNT: usize = 12;

/// Its vertices have a positive orientation in the xz plane. Each has the side that starts at it.
#[derive(Clone, Debug)]
pub(super) struct Polygon {
    pub corners: Vec<(GridVertex, Side)>,
    pub movement: Move,
}

#[derive(Debug)]
pub(super) struct TilePolygons {
    /// The input, for the next update.
    pub cells: Vec<Cell>,
    pub polygons: Vec<Polygon>,
    /// The index of the polygon that represents each cell.
    pub cell_polygons: Vec<u32>,
}

impl TilePolygons {
    pub fn new(cells: Vec<Cell>) -> Self {
        let mut decimator = Decimator::new(&cells);
        decimator.decimate();
        let triangles: Vec<_> = decimator.triangles.iter().flatten().collect();
        // Each ring starts as one triangle. A ring that is merged into another becomes empty.
        let mut rings: Vec<Vec<(u32, Side)>> = triangles
            .iter()
            .map(|triangle| triangle.vertices.into_iter().zip(triangle.sides).collect())
            .collect();
        let mut owners: Vec<usize> = (0..triangles.len()).collect();
        let mut edge_triangles = FxHashMap::default();
        let mut diagonals = Vec::new();
        for (index, triangle) in triangles.iter().enumerate() {
            for side in 0..3 {
                let [start, end] = [side, (side + 1) % 3].map(|corner| triangle.vertices[corner]);
                edge_triangles.insert([start, end], index);
                if let Some(&other) = edge_triangles.get(&[end, start])
                    && triangles[other].movement == triangle.movement
                {
                    let length_squared =
                        decimator.get_point(start).distance_squared(decimator.get_point(end));
                    diagonals.push((Reverse(length_squared.to_bits()), [start, end], [index, other]));
                }
            }
        }
        diagonals.sort_unstable();
        let find_owner = |owners: &[usize], mut ring: usize| {
            while owners[ring] != ring {
                ring = owners[ring];
            }
            ring
        };
        for (_, edge, pair) in diagonals {
            let [first, second] = pair.map(|triangle| find_owner(&owners, triangle));
            if first != second
                && let Some(merged) = merge_rings(&decimator, &rings[first], &rings[second], edge)
            {
                (rings[first], rings[second], owners[second]) = (merged, Vec::new(), first);
            }
        }

        let mut polygons = Vec::new();
        let mut polygon_indices = vec![0; rings.len()];
        for (index, ring) in rings.iter().enumerate().filter(|(_, ring)| !ring.is_empty()) {
            polygon_indices[index] = polygons.len() as u32;
            let corners = ring.iter().map(|&(vertex, side)| (decimator.vertices[vertex as usize], side));
            polygons.push(Polygon { corners: corners.collect(), movement: triangles[index].movement });
        }
        let mut cell_polygons = vec![0; cells.len()];
        for (index, triangle) in triangles.iter().enumerate() {
            let polygon = polygon_indices[find_owner(&owners, index)];
            decimator.iter_samples(triangle).for_each(|cell| cell_polygons[cell] = polygon);
        }
        drop(decimator);
        Self { cells, polygons, cell_polygons }
    }

    /// The polygon, the index in it and the two vertices of each side that borders the adjacent tile along `axis`.
    fn iter_tile_sides(
        polygons: &[Polygon],
        axis: usize,
    ) -> impl Iterator<Item = (usize, usize, [GridVertex; 2])> {
        polygons.iter().enumerate().flat_map(move |(polygon, Polygon { corners, .. })| {
            let sides = (0..corners.len()).filter(move |&index| corners[index].1 == Side::Tile(axis as u8));
            sides.map(move |index| {
                (polygon, index, [corners[index].0, corners[(index + 1) % corners.len()].0])
            })
        })
    }

    /// The polygons, with every vertex that the adjacent tiles kept on their common borders, so that there is no
    /// T-junction. `neighbours` has the tile along each axis.
    pub fn stitch(&self, neighbours: [Option<&Self>; 4]) -> Vec<Polygon> {
        let mut polygons = self.polygons.clone();
        for (axis, neighbour) in neighbours.into_iter().enumerate() {
            let Some(neighbour) = neighbour else { continue };
            let own_vertices = Self::iter_tile_sides(&self.polygons, axis).flat_map(|(.., ends)| ends);
            let mut known: FxHashSet<_> = own_vertices.map(GridVertex::to_key).collect();
            for vertex in
                Self::iter_tile_sides(&neighbour.polygons, (axis + 2) % 4).flat_map(|(.., ends)| ends)
            {
                if !known.insert(vertex.to_key()) {
                    continue;
                }
                // Floors above each other can have sides on one line. The vertex is on the one nearest in height.
                let sides =
                    Self::iter_tile_sides(&polygons, axis).filter_map(|(polygon, index, [start, end])| {
                        let (delta, offset) = (end.point - start.point, vertex.point - start.point);
                        let fraction = offset.dot(delta) as f32 / delta.length_squared() as f32;
                        let error =
                            (start.height + (end.height - start.height) * fraction - vertex.height).abs();
                        (delta.perp_dot(offset) == 0 && fraction > 0.0 && fraction < 1.0).then_some((
                            error.to_bits(),
                            polygon,
                            index,
                        ))
                    });
                if let Some((_, polygon, index)) = sides.min() {
                    polygons[polygon].corners.insert(index + 1, (vertex, Side::Tile(axis as u8)));
                }
            }
        }
        polygons
    }
}

/// The union of two rings, if it is convex and nearly planar. `first` has the side from `start` to `end`.
fn merge_rings(
    decimator: &Decimator<'_>,
    first: &[(u32, Side)],
    second: &[(u32, Side)],
    [start, end]: [u32; 2],
) -> Option<Vec<(u32, Side)>> {
    if first.len() + second.len() - 2 > MAX_VERTEX_COUNT {
        return None;
    }
    let mut merged = Vec::with_capacity(first.len() + second.len() - 2);
    for (ring, from) in [(first, end), (second, start)] {
        let position = ring.iter().position(|corner| corner.0 == from)?;
        merged.extend(ring.iter().cycle().skip(position).take(ring.len() - 1).copied());
    }
    let get_point = |index: usize| decimator.get_point(merged[index % merged.len()].0);
    let is_convex = [merged.len(), merged.len() + first.len() - 1].into_iter().all(|index| {
        let [a, b, c] = [index - 1, index, index + 1].map(get_point);
        let double_area = compute_double_area([a, b, c]);
        double_area > 0.0 || double_area == 0.0 && (b - a).dot(c - b) > 0.0
    });
    if !is_convex {
        return None;
    }
    // The plane through the centroid with Newell's normal. Here z is the height.
    let get_position = |index: usize| {
        get_point(index).extend(decimator.vertices[merged[index % merged.len()].0 as usize].height)
    };
    let centroid = (0..merged.len()).map(get_position).sum::<Vec3>() / merged.len() as f32;
    let get_offset = |index: usize| get_position(index) - centroid;
    let normal: Vec3 = (0..merged.len()).map(|index| get_offset(index).cross(get_offset(index + 1))).sum();
    let is_planar =
        (0..merged.len()).all(|index| get_offset(index).dot(normal).abs() <= PLANARITY_TOLERANCE * normal.z);
    is_planar.then_some(merged)
}
