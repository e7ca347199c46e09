//! Builds Bevy's meshes from Speleo's.

use bevy::{
    asset::RenderAssetUsages,
    camera::primitives::Aabb,
    mesh::{Indices, MeshVertexAttribute, PrimitiveTopology, VertexAttributeValues, VertexFormat},
    prelude::*,
};
use speleo::{Vertex, appearance::PaletteMap, material::compute_water_color};

/// The fields of a [`Vertex`] that the rock's material reads. The ids are arbitrary.
pub const ATTRIBUTE_FLOW: MeshVertexAttribute =
    MeshVertexAttribute::new("Speleo_Flow", 0x5be1_e000, VertexFormat::Snorm8x4);
pub const ATTRIBUTE_SURFACE: MeshVertexAttribute =
    MeshVertexAttribute::new("Speleo_Surface", 0x5be1_e001, VertexFormat::Unorm8x4);
pub const ATTRIBUTE_WEIGHTS: MeshVertexAttribute =
    MeshVertexAttribute::new("Speleo_Weights", 0x5be1_e002, VertexFormat::Unorm8x4);

/// A mesh whose data moves to the render world, with the bounds that Bevy would compute on the main thread.
pub struct BoundedMesh {
    pub mesh: Mesh,
    pub bounds: Aabb,
}

impl BoundedMesh {
    /// `offset` is added to each position, to make it relative to the region's centre as the material requires.
    pub fn from_rock(source: &speleo::Mesh, offset: Vec3) -> Self {
        use VertexAttributeValues::{Snorm8x4, Unorm8x4};
        let Self { mesh, bounds } = Self::from_geometry(source, offset);
        let mesh = mesh
            .with_inserted_attribute(ATTRIBUTE_FLOW, Snorm8x4(map_vertices(source, |vertex| vertex.flow)))
            .with_inserted_attribute(
                ATTRIBUTE_SURFACE,
                Unorm8x4(map_vertices(source, |vertex| vertex.surface)),
            )
            .with_inserted_attribute(
                ATTRIBUTE_WEIGHTS,
                Unorm8x4(map_vertices(source, |vertex| vertex.weights)),
            );
        Self { mesh, bounds }
    }

    pub fn from_water(source: &speleo::Mesh, palette_map: &PaletteMap) -> Self {
        let Self { mesh, bounds } = Self::from_geometry(source, Vec3::ZERO);
        let colors = map_vertices(source, |vertex| {
            compute_water_color(&palette_map.sample(vertex.position), vertex).to_array()
        });
        Self { mesh: mesh.with_inserted_attribute(Mesh::ATTRIBUTE_COLOR, colors), bounds }
    }

    fn from_geometry(source: &speleo::Mesh, offset: Vec3) -> Self {
        let positions = map_vertices(source, |vertex| Vec3::from(vertex.position) + offset);
        let bounds = Aabb::enclosing(&positions).unwrap_or_default();
        let mesh = Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::RENDER_WORLD)
            .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, positions)
            .with_inserted_attribute(Mesh::ATTRIBUTE_NORMAL, map_vertices(source, |vertex| vertex.normal))
            .with_inserted_indices(Indices::U32(source.triangles.as_flattened().to_vec()));
        Self { mesh, bounds }
    }

    /// The size of its upload.
    pub fn count_bytes(&self) -> usize {
        self.mesh.get_vertex_buffer_size() + self.mesh.get_index_buffer_bytes().map_or(0, <[u8]>::len)
    }
}

fn map_vertices<T>(mesh: &speleo::Mesh, map: impl Fn(&Vertex) -> T) -> Vec<T> {
    mesh.vertices.iter().map(map).collect()
}
