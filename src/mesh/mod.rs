//! Triangle meshes on the CPU.

mod adjacency;
mod arrays;
mod audit;
pub(crate) mod bounds;
mod bvh;
mod chunked;
mod collider;
mod column_grid;
mod index;
pub(crate) mod marching_cubes;
mod obstacle;
mod occlusion;
mod simplify;
pub(crate) mod solid;
pub(crate) mod surface_constants;
pub(crate) mod table;
mod triangle;
mod vertical_raycaster;
mod weld;

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use crate::Group;
pub(crate) use adjacency::{NO_TRIANGLE, find_neighbors};
pub use arrays::MeshArrays;
pub use audit::Audit;
pub(crate) use bounds::Aabb;
pub(crate) use bvh::MeshBvh;
pub use chunked::ChunkedMesh;
pub(crate) use chunked::share_if_equal;
pub(crate) use collider::Collider;
pub(crate) use index::{IndexedChunk, MeshIndex};
pub(crate) use obstacle::{GraftedCollider, Obstacle, SeparatedObstacles};
pub(crate) use occlusion::Occluder;
pub(crate) use simplify::Simplifier;
#[cfg(test)]
pub(crate) use simplify::tests::count_intersections;
pub(crate) use triangle::Triangle;
pub(crate) use vertical_raycaster::{AirGap, RAY_OFFSET, VerticalHit, VerticalRaycaster};
pub(crate) use weld::{PositionKey, to_position_key};

/// A vertex, laid out as in the GPU's vertex buffers.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Vertex {
    /// The position relative to the centre of the cave's bounding box, in metres.
    pub position: [f32; 3],
    /// A unit vector that points into the air.
    pub normal: [f32; 3],
    /// `Snorm8x4`: the downstream direction, then an eighth of the base-2 logarithm of the speed in m/s.
    pub flow: [i8; 4],
    /// `Unorm8x4`: exposure to the flow, height above the bed as a fraction of 8 m, remaining reactant,
    /// and scallop weight.
    pub surface: [u8; 4],
    /// `Unorm8x4`: wetness, then the coverage of speleothems, breakdown and sediment. The rest of the surface is
    /// bedrock. Each is 0.5 on the border of its [`Group`], and fades across it. They are all 0 in the mesh of a
    /// caller's [`Field`](crate::Field).
    pub weights: [u8; 4],
}

impl Vertex {
    /// The `flow` of a surface with no current: no direction, and the minimum speed.
    pub(crate) const NO_FLOW: [i8; 4] = [0, 0, 0, -127];

    /// The `weights` of a surface that `group` covers alone.
    pub(crate) fn encode_weights(group: Group) -> [u8; 4] {
        std::array::from_fn(|index| if index + 1 == group as usize { u8::MAX } else { 0 })
    }

    /// The blend weight of each group's material, in the order of [`Group::ALL`]. They sum to 1.
    pub fn group_weights(&self) -> [f32; 5] {
        let [wetness, speleothems, breakdown, sediment] =
            self.weights.map(|weight| f32::from(weight) / 255.0);
        // Rounding can take the sum of the deposits above 1.
        let deposits = speleothems + breakdown + sediment;
        let rock = (1.0 - deposits).max(0.0);
        [rock * (1.0 - wetness), rock * wetness, speleothems, breakdown, sediment]
            .map(|weight| weight / deposits.max(1.0))
    }
}

/// An indexed, manifold triangle mesh whose front faces, wound anticlockwise, point into the air.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Mesh {
    /// The positions are unique.
    pub vertices: Vec<Vertex>,
    /// Sorted by group.
    pub triangles: Vec<[u32; 3]>,
    /// Each group's range of `triangles`, in the order of [`Group::ALL`].
    pub groups: [Range<usize>; 5],
}

/// A mesher's output for some chunks. Each chunk duplicates the vertices on its +x, +y and +z faces.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct UnweldedMesh {
    pub vertices: Vec<Vertex>,
    pub triangles: Vec<[u32; 3]>,
    /// For each chunk, each group's range of `triangles`.
    pub chunks: Vec<[Range<usize>; 5]>,
    /// One for each vertex during the surface passes; otherwise empty.
    pub material_weights: Vec<MaterialWeights>,
}

/// The signed values that determine a vertex's group and `weights`. The largest of `deposits` and `rock` selects the
/// group.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct MaterialWeights {
    /// The depth of the vertex inside calcite, breakdown and sediment, in metres.
    pub deposits: [f32; 3],
    /// The same for the eroded rock.
    pub rock: f32,
    /// Positive where rock is wet.
    pub wet: f32,
}

impl Mesh {
    /// The triangles of `group`.
    pub fn group(&self, group: Group) -> &[[u32; 3]] {
        self.triangles.get(self.groups[group as usize].clone()).unwrap_or_default()
    }

    /// The group of the triangle at `triangle_index`.
    pub(crate) fn get_group(&self, triangle_index: usize) -> Group {
        Group::ALL[self.groups[..Group::ALL.len() - 1].partition_point(|range| range.end <= triangle_index)]
    }

    /// The size of the vertex and index data.
    pub(crate) fn byte_count(&self) -> u64 {
        (size_of_val(self.vertices.as_slice()) + size_of_val(self.triangles.as_slice())) as u64
    }

    /// The positions of a triangle's corners.
    #[inline]
    pub(crate) fn corners(&self, triangle: [u32; 3]) -> [glam::Vec3; 3] {
        let [a, b, c] = triangle;
        let get_position = |index: u32| self.vertices[index as usize].position.into();
        [get_position(a), get_position(b), get_position(c)]
    }
}
