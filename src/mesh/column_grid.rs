//! A loose grid of vertical columns, which lists the triangles that a vertical line can cross.
//!
//! A query reads its own column and the three before it along x and z. A triangle that spans at most two columns on
//! each axis is therefore stored once.

use glam::{UVec2, Vec2, Vec3, Vec3Swizzles};

use super::Mesh;

/// A column's side, in mean horizontal extents of a triangle.
const COLUMN_SIZE: f32 = 1.5;
/// The mean is estimated from every triangle at this interval.
const SAMPLE_STRIDE: usize = 61;

pub(super) struct ColumnGrid {
    /// The minimum x and z of the mesh, in metres.
    origin: Vec2,
    columns_per_metre: f32,
    column_counts: UVec2,
    /// Each column's first index in `triangles`, with x fastest, and then the length of `triangles`.
    starts: Vec<u32>,
    triangles: Vec<u32>,
}

impl ColumnGrid {
    pub fn new(mesh: &Mesh) -> Self {
        let positions = mesh.vertices.iter().map(|vertex| Vec3::from(vertex.position).xz());
        let (origin, max) = positions
            .clone()
            .fold((Vec2::MAX, Vec2::MIN), |(min, max), point| (min.min(point), max.max(point)));
        let size = (max - origin).max(Vec2::ONE);
        // The lower bound keeps the columns fewer than the triangles.
        let min_column_size = size.max_element() / (mesh.triangles.len().max(1) as f32).sqrt();
        let columns_per_metre = (COLUMN_SIZE * estimate_triangle_extent(mesh)).max(min_column_size).recip();
        let column_counts = (size * columns_per_metre).as_uvec2() + 1;
        let mut grid =
            Self { origin, columns_per_metre, column_counts, starts: Vec::new(), triangles: Vec::new() };
        let vertex_columns: Vec<UVec2> = positions.map(|position| grid.get_column(position)).collect();

        // A counting sort of (column, triangle) entries.
        let mut entries = Vec::with_capacity(mesh.triangles.len());
        let mut starts = vec![0u32; column_counts.element_product() as usize + 1];
        for (&[a, b, c], triangle) in mesh.triangles.iter().zip(0u32..) {
            let [a, b, c] =
                [vertex_columns[a as usize], vertex_columns[b as usize], vertex_columns[c as usize]];
            let first = a.min(b).min(c);
            let end = a.max(b).max(c).max(first + 1);
            for z in first.y..end.y {
                for x in first.x..end.x {
                    let column = x + column_counts.x * z;
                    starts[column as usize] += 1;
                    entries.push([column, triangle]);
                }
            }
        }
        let mut total = 0;
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        grid.triangles = vec![0; entries.len()];
        for &[column, triangle] in entries.iter().rev() {
            starts[column as usize] -= 1;
            grid.triangles[starts[column as usize] as usize] = triangle;
        }
        Self { starts, ..grid }
    }

    /// The column that is nearest to a horizontal `position`.
    #[inline]
    fn get_column(&self, position: Vec2) -> UVec2 {
        ((position - self.origin) * self.columns_per_metre).as_uvec2().min(self.column_counts - 1)
    }

    /// Lists of triangle indices, which include every triangle that the vertical line through `point` crosses.
    pub fn list_triangles(&self, point: Vec3) -> impl Iterator<Item = &[u32]> {
        let last = self.get_column(point.xz());
        let first = last.saturating_sub(UVec2::ONE);
        (first.y..=last.y).map(move |z| {
            let get_start = |x: u32| self.starts[(x + self.column_counts.x * z) as usize] as usize;
            &self.triangles[get_start(first.x)..get_start(last.x + 1)]
        })
    }
}

/// Estimates the mean of the larger of a triangle's extents along x and z, in metres. It is NaN for an empty mesh.
fn estimate_triangle_extent(mesh: &Mesh) -> f32 {
    let triangles = mesh.triangles.iter().step_by(SAMPLE_STRIDE).map(|&triangle| mesh.corners(triangle));
    let sample_count = triangles.len();
    let extents = triangles.map(|[a, b, c]| (a.max(b).max(c) - a.min(b).min(c)).xz().max_element());
    extents.sum::<f32>() / sample_count as f32
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        Vertex,
        math::noise::{hash_to_vector, hash_u32},
        mesh::vertical_raycaster::intersect_vertical_line,
    };

    #[test]
    fn lists_every_triangle_that_a_line_crosses() {
        let get_random = |index: u32| hash_to_vector(hash_u32(index));
        // Every tenth triangle spans many columns.
        let vertices = (0..3000).map(|index| {
            let radius = if index / 3 % 10 == 9 { 4.0 } else { 0.3 };
            let position = 10.0 * get_random(9000 + index / 3) + radius * get_random(index);
            Vertex { position: position.into(), ..bytemuck::Zeroable::zeroed() }
        });
        let triangles = (0..1000).map(|index| [3 * index, 3 * index + 1, 3 * index + 2]).collect();
        let mesh = Mesh { vertices: vertices.collect(), triangles, ..Mesh::default() };
        let grid = ColumnGrid::new(&mesh);
        let mut hit_count = 0;
        for point in (0..500).map(|index| 15.0 * get_random(20_000 + index)) {
            let listed: Vec<u32> = grid.list_triangles(point).flatten().copied().collect();
            assert!(listed.len() < 200, "{point}: {}", listed.len());
            for (&triangle, index) in mesh.triangles.iter().zip(0..) {
                if intersect_vertical_line(mesh.corners(triangle), point).is_some() {
                    assert!(listed.contains(&index), "{point}: {index}");
                    hit_count += 1;
                }
            }
        }
        assert!(hit_count > 100, "{hit_count}");
        assert_eq!(ColumnGrid::new(&Mesh::default()).list_triangles(Vec3::ZERO).flatten().count(), 0);
    }
}
