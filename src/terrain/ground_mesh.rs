//! The terrain as a mesh, for pictures: a rectilinear grid of heightmap samples that is coarser far from the cave.

use glam::{IVec2, Vec2, Vec3Swizzles};

use super::ground::Ground;
use crate::{Mesh, Vertex};

/// The maximum number of cells along one axis over the cave's box.
const MAX_NEAR_CELL_COUNT: i32 = 384;
/// Outside the box, a cell is at most this fraction of its distance from the box.
const CELL_GROWTH: f32 = 0.04;

impl Ground {
    /// The terrain without its collars. It has the heightmap's resolution within `half_size` metres of the origin.
    pub(crate) fn build_mesh(&self, half_size: Vec2) -> Mesh {
        let [columns, rows] = [0, 1].map(|axis| self.select_lines(axis, half_size));
        let samples = rows.iter().flat_map(|&row| columns.iter().map(move |&column| IVec2::new(column, row)));
        let mut vertices = Vec::new();
        let mut triangles = Vec::new();
        let stride = columns.len() as u32;
        for (sample, index) in samples.zip(0u32..) {
            let position = self.heightmap.to_position(sample.as_vec2());
            let normal = (-self.heightmap.compute_gradient(position.xz())).extend(1.0).xzy().normalize();
            vertices.push(Vertex {
                position: position.into(),
                normal: normal.into(),
                flow: Vertex::NO_FLOW,
                ..bytemuck::Zeroable::zeroed()
            });
            let mut collars = self.collars.iter().map(|collar| collar.samples);
            let is_hole = collars.any(|[min, max]| (sample.cmpge(min) & sample.cmplt(max)).all());
            if !is_hole && sample.cmplt(self.heightmap.cell_counts()).all() {
                triangles.push([index, index + stride, index + stride + 1]);
                triangles.push([index, index + stride + 1, index + 1]);
            }
        }
        Mesh::from_groups(&vertices, [&triangles, &[], &[], &[], &[]])
    }

    /// The sample indices along `axis` at which the mesh has vertices. They include the sides of the collars.
    fn select_lines(&self, axis: usize, half_size: Vec2) -> Vec<i32> {
        let last = self.heightmap.cell_counts()[axis];
        let [near_start, near_end] =
            [-half_size, half_size].map(|corner| self.heightmap.to_coordinates(corner)[axis] as i32);
        let min_stride = 1 + (near_end - near_start) / MAX_NEAR_CELL_COUNT;
        let mut lines: Vec<i32> = std::iter::successors(Some(0), |&line| {
            let distance = (near_start - line).max(line - near_end);
            (line < last).then(|| (line + min_stride.max((CELL_GROWTH * distance as f32) as i32)).min(last))
        })
        .collect();
        lines.extend(self.collars.iter().flat_map(|collar| collar.samples.map(|sample| sample[axis])));
        lines.sort_unstable();
        lines.dedup();
        lines
    }
}
