//! Per-vertex ambient occlusion, by marching short rays through a sparse voxel occupancy grid.
//!
//! Each vertex casts a few rays, in different directions from its neighbours, and a blur averages the results.

use glam::{IVec3, Vec2, Vec3};
use rayon::prelude::*;

use super::{Mesh, Vertex};

/// The ray length, in metres.
const OCCLUSION_RADIUS: f32 = 2.0;
const MIN_STEP_COUNT: f32 = 3.0;
/// The minimum cell size in metres, and in vertex spacings. The second leaves no holes between the vertices' cells.
const MIN_CELL_SIZE: f32 = 0.2;
const MIN_CELL_SIZE_IN_VOXELS: f32 = 1.2;
/// How far occupied cells are behind the surface, and ray origins in front of it, in cells.
const SURFACE_BIAS: f32 = 0.5;
const RAYS_PER_VERTEX: usize = 4;
/// The number of direction sets that consecutive vertices cycle through.
const DIRECTION_SET_COUNT: usize = 61;
/// The increment of the R2 low-discrepancy sequence.
const R2_INCREMENT: Vec2 = Vec2::new(0.754_877_7, 0.569_840_3);
/// The side of a block, in cells.
const BLOCK_SIZE: i32 = 16;
/// The fractional bits of fixed-point cell coordinates. The remaining bits cover the largest cave.
const FRACTION_BITS: u32 = 12;
const BLUR_PASS_COUNT: usize = 3;
/// The minimum vertex counts of a parallel task.
const MIN_RAY_TASK_LENGTH: usize = 1024;
const MIN_BLUR_TASK_LENGTH: usize = 4096;

/// An occupancy grid of the cells just behind a mesh's surface. Only non-empty blocks are stored.
///
/// A ray step is one bit lookup, with no triangle test.
pub(crate) struct Occluder {
    /// In metres.
    cell_size: f32,
    /// The grid's minimum corner, in metres.
    origin: Vec3,
    block_counts: IVec3,
    /// Each grid block's index in `blocks`. Index 0 is the shared empty block.
    block_indices: Vec<u32>,
    /// A row of bits along x, for each y and z.
    blocks: Vec<[u16; (BLOCK_SIZE * BLOCK_SIZE) as usize]>,
}

impl Occluder {
    /// The vertices of `mesh` must be about `voxel_size` metres apart, or closer.
    pub fn new(mesh: &Mesh, voxel_size: f32) -> Self {
        let cell_size = MIN_CELL_SIZE.max(MIN_CELL_SIZE_IN_VOXELS * voxel_size);
        let half_extent =
            mesh.vertices.iter().fold(Vec3::ZERO, |max, vertex| max.max(Vec3::from(vertex.position).abs()))
                + cell_size;
        let block_counts = (2.0 * half_extent / (cell_size * BLOCK_SIZE as f32)).as_ivec3() + 1;
        let block_indices = vec![0; block_counts.as_usizevec3().element_product()];
        let mut grid =
            Self { cell_size, origin: -half_extent, block_counts, block_indices, blocks: vec![[0; _]] };
        for vertex in &mesh.vertices {
            if let Some((block, row, mask)) = grid.locate_bit(grid.offset_along_normal(vertex, -SURFACE_BIAS))
            {
                if grid.block_indices[block] == 0 {
                    grid.block_indices[block] = grid.blocks.len() as u32;
                    grid.blocks.push([0; _]);
                }
                grid.blocks[grid.block_indices[block] as usize][row] |= mask;
            }
        }
        grid
    }

    /// For each vertex of any mesh, a noisy estimate of the fraction of ambient light that reaches it.
    pub fn compute_visibility(&self, mesh: &Mesh) -> Vec<f32> {
        let direction_sets = generate_direction_sets();
        let max_step_count = (OCCLUSION_RADIUS / self.cell_size).max(MIN_STEP_COUNT) as u32;
        let vertices = mesh.vertices.par_iter().enumerate().with_min_len(MIN_RAY_TASK_LENGTH);
        vertices
            .map(|(index, vertex)| {
                let origin = self.offset_along_normal(vertex, SURFACE_BIAS);
                let normal = Vec3::from(vertex.normal);
                let (tangent, bitangent) = normal.any_orthonormal_pair();
                let visibilities = direction_sets[index % DIRECTION_SET_COUNT].iter().map(|local| {
                    let direction = tangent * local.x + bitangent * local.y + normal * local.z;
                    self.march_ray(origin, to_fixed_point(direction), max_step_count)
                });
                visibilities.sum::<f32>() / RAYS_PER_VERTEX as f32
            })
            .collect()
    }

    /// The visibility along one ray, from 0 to 1. `origin` and `step` are in fixed point.
    #[inline(always)]
    fn march_ray(&self, origin: IVec3, step: IVec3, max_step_count: u32) -> f32 {
        let mut position = origin.wrapping_add(step);
        let mut step_count = 0;
        while step_count < max_step_count && !self.is_occupied(position) {
            position = position.wrapping_add(step);
            step_count += 1;
        }
        // Cubic falloff: distant rock occludes less, so there is no discontinuity at the maximum distance.
        let fraction = step_count as f32 / max_step_count as f32;
        fraction * fraction * fraction
    }

    /// The fixed-point position that is `distance` cells from `vertex` along its normal.
    fn offset_along_normal(&self, vertex: &Vertex, distance: f32) -> IVec3 {
        let position = (Vec3::from(vertex.position) - self.origin) / self.cell_size;
        to_fixed_point(position + Vec3::from(vertex.normal) * distance)
    }

    /// The grid block, the row and the bit mask of the fixed-point `position`; `None` if it is outside the grid.
    #[inline(always)]
    fn locate_bit(&self, position: IVec3) -> Option<(usize, usize, u16)> {
        let cell = position >> FRACTION_BITS;
        let (block, local) = (cell >> BLOCK_SIZE.ilog2(), cell & (BLOCK_SIZE - 1));
        if !block.as_uvec3().cmplt(self.block_counts.as_uvec3()).all() {
            return None;
        }
        let block = block.as_usizevec3();
        let counts = self.block_counts.as_usizevec3();
        let index = block.x + counts.x * (block.y + counts.y * block.z);
        Some((index, (local.y + BLOCK_SIZE * local.z) as usize, 1 << local.x))
    }

    #[inline(always)]
    fn is_occupied(&self, position: IVec3) -> bool {
        let Some((block, row, mask)) = self.locate_bit(position) else { return false };
        self.blocks[self.block_indices[block] as usize][row] & mask != 0
    }
}

fn to_fixed_point(cells: Vec3) -> IVec3 {
    (cells * (1 << FRACTION_BITS) as f32).as_ivec3()
}

/// Cosine-weighted directions on the hemisphere around +z. Each set is stratified in radius and in azimuth.
fn generate_direction_sets() -> [[Vec3; RAYS_PER_VERTEX]; DIRECTION_SET_COUNT] {
    std::array::from_fn(|set| {
        let jitter = (R2_INCREMENT * set as f32).fract();
        std::array::from_fn(|ray| {
            let radius_squared = (ray as f32 + jitter.x) / RAYS_PER_VERTEX as f32;
            let azimuth = std::f32::consts::TAU * (ray as f32 / RAYS_PER_VERTEX as f32 + jitter.y);
            (Vec2::from_angle(azimuth) * radius_squared.sqrt()).extend((1.0 - radius_squared).sqrt())
        })
    })
}

impl Mesh {
    /// Averages each of the per-vertex `values` with those within [`BLUR_PASS_COUNT`] edges.
    pub(crate) fn blur_vertex_values(&self, values: Vec<f32>) -> Vec<f32> {
        // The y component accumulates the weight.
        let mut values: Vec<Vec2> = values.into_iter().map(|value| Vec2::new(value, 1.0)).collect();
        let mut sums = values.clone();
        for _ in 0..BLUR_PASS_COUNT {
            for &[a, b, c] in &self.triangles {
                let [a, b, c] = [a as usize, b as usize, c as usize];
                let sum = values[a] + values[b] + values[c];
                sums[a] += sum;
                sums[b] += sum;
                sums[c] += sum;
            }
            values.par_iter_mut().zip(&mut sums).with_min_len(MIN_BLUR_TASK_LENGTH).for_each(
                |(value, sum)| {
                    *sum /= sum.y;
                    *value = *sum;
                },
            );
        }
        values.into_iter().map(|value| value.x).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Backend, Field, Generator, math::iterate_lattice};

    const VOXEL_SIZE: f32 = 0.125;

    /// The distances to a wall and to a floor, which are perpendicular and not aligned with the grid.
    fn compute_plane_distances(position: Vec3) -> Vec2 {
        let wall_normal = Vec3::new(0.96, -0.28, 0.0);
        let floor_normal = Vec3::new(0.28, 0.96, 0.0);
        Vec2::new((position - 2.0).dot(wall_normal), (position - 2.0).dot(floor_normal) - 1.0)
    }

    #[test]
    fn right_angle_corner_is_half_occluded_and_plane_is_unoccluded() {
        let samples: Vec<f32> = iterate_lattice(IVec3::ZERO, IVec3::splat(63))
            .map(|cell| -compute_plane_distances(cell.as_vec3() * VOXEL_SIZE).min_element())
            .collect();
        let field = Field::from_samples([64; 3], VOXEL_SIZE, &samples).unwrap();
        let mesh = Generator::new(Backend::Cpu).unwrap().mesh(&field).unwrap();
        let noisy_values = Occluder::new(&mesh, VOXEL_SIZE).compute_visibility(&mesh);
        let visibilities = mesh.blur_vertex_values(noisy_values);
        // The mean visibility in three bands of distance from the corner, in metres.
        let [corner, near_corner, plane] = [0.0..0.2, 0.6..0.9, 2.5..3.5].map(|band| {
            let values: Vec<f32> = std::iter::zip(&mesh.vertices, &visibilities)
                .filter(|(vertex, _)| {
                    band.contains(&compute_plane_distances(vertex.position.into()).length())
                })
                .map(|(_, &visibility)| visibility)
                .collect();
            values.iter().sum::<f32>() / values.len() as f32
        });
        // Regression ranges, around the analytic 0.5 at the corner and 1 on the plane.
        assert!(
            (0.45..0.75).contains(&corner) && near_corner > corner + 0.1 && plane > 0.98,
            "{corner} {near_corner} {plane}"
        );
    }
}
