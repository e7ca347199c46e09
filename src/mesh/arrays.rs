//! A mesh as one array for each vertex attribute, which is how most engines take it.

use super::Mesh;

/// The fields of a mesh's [`Vertex`](crate::Vertex) array as separate arrays, and its triangles as a flat index list.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct MeshArrays {
    /// In metres.
    pub positions: Vec<[f32; 3]>,
    /// Unit vectors that point into the air.
    pub normals: Vec<[f32; 3]>,
    /// [`Vertex::flow`](crate::Vertex::flow), as `Snorm8x4`.
    pub flow: Vec<[i8; 4]>,
    /// [`Vertex::surface`](crate::Vertex::surface), as `Unorm8x4`.
    pub surface: Vec<[u8; 4]>,
    /// [`Vertex::weights`](crate::Vertex::weights), as `Unorm8x4`.
    pub weights: Vec<[u8; 4]>,
    /// Three for each triangle, anticlockwise from the air.
    pub indices: Vec<u32>,
}

impl Mesh {
    /// Copies the mesh into separate arrays.
    pub fn to_arrays(&self) -> MeshArrays {
        let vertices = || self.vertices.iter();
        MeshArrays {
            positions: vertices().map(|vertex| vertex.position).collect(),
            normals: vertices().map(|vertex| vertex.normal).collect(),
            flow: vertices().map(|vertex| vertex.flow).collect(),
            surface: vertices().map(|vertex| vertex.surface).collect(),
            weights: vertices().map(|vertex| vertex.weights).collect(),
            indices: self.triangles.as_flattened().to_vec(),
        }
    }
}
