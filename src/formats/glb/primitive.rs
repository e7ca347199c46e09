//! Converts triangles to glTF primitives, each with a compact vertex buffer.

use bytemuck::Pod;
use glam::Vec3;
use rayon::prelude::*;
use serde_json::{Map, Value, json};

use super::{
    box_projection::{ProjectionAxis, compute_uv_origin},
    document::{AccessorData, FLOAT, GlbDocument, MAX_U16_VERTEX_COUNT, UNSIGNED_BYTE},
    levels::{ExportTriangle, split_at_median},
    material::{GlbMaterial, MaterialLibrary},
    vertex_colors::{DETAIL_ATTRIBUTES, VertexColors},
};
use crate::{Mesh, Vertex, recipe::Export};

const MIN_FACES_PER_TASK: usize = 4096;

/// The triangles of one material, reindexed from zero.
pub(super) struct IndexedPrimitive {
    material: GlbMaterial,
    /// Source vertex indices. A vertex is duplicated for each projection axis that uses it.
    vertices: Vec<(u32, ProjectionAxis)>,
    indices: Vec<u32>,
}

/// Returns the primitives of each glTF mesh built from `faces`: one mesh, unless `small_pieces` splits it.
pub(super) fn build_parts(
    mesh: &Mesh,
    faces: &[ExportTriangle],
    options: &Export,
) -> Vec<Vec<IndexedPrimitive>> {
    // A manifold has at least half as many vertices as triangles.
    if !options.small_pieces || faces.len() < 2 * MAX_U16_VERTEX_COUNT {
        let by_material = faces.par_chunk_by(|a, b| a.material == b.material);
        let primitives: Vec<IndexedPrimitive> =
            by_material.map(|faces| IndexedPrimitive::new(mesh, faces, options)).collect();
        if !options.small_pieces
            || primitives.iter().map(|primitive| primitive.vertices.len()).sum::<usize>()
                <= MAX_U16_VERTEX_COUNT
        {
            return vec![primitives];
        }
    }
    split_at_median(mesh, faces)
        .into_par_iter()
        .flat_map_iter(|half| build_parts(mesh, &half, options))
        .collect()
}

fn has_uvs(material: GlbMaterial, options: &Export) -> bool {
    matches!(material, GlbMaterial::Rock(_) | GlbMaterial::Ground | GlbMaterial::Water)
        && (options.texture || options.detail)
}

/// A paged sparse array from source to output vertex indices. Adjacent triangles use nearby indices, so it has better
/// cache locality than a hash map.
struct IndexRemap {
    /// The offset of each page in `entries`, or `UNSET`.
    page_offsets: Vec<u32>,
    entries: Vec<u32>,
}

impl IndexRemap {
    const UNSET: u32 = u32::MAX;
    const PAGE_SIZE: usize = 256;

    fn new(length: usize) -> Self {
        Self { page_offsets: vec![Self::UNSET; length.div_ceil(Self::PAGE_SIZE)], entries: Vec::new() }
    }

    #[inline]
    fn get_mut(&mut self, index: usize) -> &mut u32 {
        let page_offset = &mut self.page_offsets[index / Self::PAGE_SIZE];
        if *page_offset == Self::UNSET {
            *page_offset = self.entries.len() as u32;
            self.entries.extend([Self::UNSET; Self::PAGE_SIZE]);
        }
        &mut self.entries[*page_offset as usize + index % Self::PAGE_SIZE]
    }
}

impl IndexedPrimitive {
    fn new(mesh: &Mesh, faces: &[ExportTriangle], options: &Export) -> Self {
        let material = faces[0].material;
        let projections: Vec<ProjectionAxis> = faces
            .par_iter()
            .with_min_len(MIN_FACES_PER_TASK)
            .map(|face| {
                if has_uvs(material, options) {
                    ProjectionAxis::from_triangle(mesh, face.corners)
                } else {
                    ProjectionAxis::default()
                }
            })
            .collect();
        let mut vertices = Vec::new();
        let mut indices = Vec::with_capacity(3 * faces.len());
        let mut remap = IndexRemap::new(ProjectionAxis::COUNT * mesh.vertices.len());
        for (face, projection) in faces.iter().zip(projections) {
            for corner in face.corners {
                let output_index = remap.get_mut(projection.index() * mesh.vertices.len() + corner as usize);
                if *output_index == IndexRemap::UNSET {
                    *output_index = vertices.len() as u32;
                    vertices.push((corner, projection));
                }
                indices.push(*output_index);
            }
        }
        Self { material, vertices, indices }
    }

    /// Describes the vertex attributes and indices.
    pub fn encode<'a>(
        &'a self,
        mesh: &'a Mesh,
        vertex_colors: Option<&'a VertexColors<'a>>,
        materials: &'a MaterialLibrary<'a>,
    ) -> EncodedPrimitive<'a> {
        let (material, tile_size) = (self.material, materials.get_tile_size(self.material));
        let (options, uv_origin) = (&materials.recipe.export, compute_uv_origin(materials.recipe, tile_size));
        let get_position = |index: usize| mesh.vertices[self.vertices[index].0 as usize].position.into();
        let positions = AccessorData::from_positions(self.vertices.len(), get_position);
        // The collider needs normals too: Bevy's loader removes the indices of a primitive that has none.
        let normals = self.create_attribute(mesh, FLOAT, "VEC3", |_, vertex, _| vertex.normal);
        let mut attributes = vec![("POSITION", positions), ("NORMAL", normals)];
        if has_uvs(material, options) {
            let tangents = self.create_attribute(mesh, FLOAT, "VEC4", |_, vertex, projection| {
                projection.tangent(vertex.normal.into())
            });
            let uvs = self.create_attribute(mesh, FLOAT, "VEC2", move |_, vertex, projection| {
                projection.project(Vec3::from(vertex.position) / tile_size + uv_origin)
            });
            attributes.extend([("TANGENT", tangents), ("TEXCOORD_0", uvs)]);
        }
        if let (Some(vertex_colors), GlbMaterial::Rock(group)) = (vertex_colors, material) {
            if options.colors {
                attributes.push(self.create_colors(mesh, move |index, vertex| {
                    vertex_colors.compute_color(index, vertex, group)
                }));
            }
            // Detail is stored as texture coordinates, because most importers drop custom attributes.
            for (set, name) in DETAIL_ATTRIBUTES.into_iter().enumerate() {
                if options.detail {
                    let pairs =
                        self.create_attribute(mesh, FLOAT, "VEC2", move |index, vertex, projection| {
                            vertex_colors.compute_detail(index, vertex, projection)[set]
                        });
                    attributes.push((name, pairs));
                }
            }
        }
        if material == GlbMaterial::Water && options.colors {
            attributes.push(self.create_colors(mesh, |_, vertex| materials.compute_water_color(vertex)));
        }
        let indices = AccessorData::from_indices(&self.indices, self.vertices.len());
        EncodedPrimitive { material, attributes, indices }
    }

    /// Adds `COLOR_0` to `encoded`. `colors` has one for each vertex of `mesh`.
    pub fn add_colors<'a>(
        &'a self,
        encoded: &mut EncodedPrimitive<'a>,
        mesh: &'a Mesh,
        colors: &'a [[u8; 4]],
    ) {
        encoded.attributes.push(self.create_colors(mesh, |index, _| colors[index]));
    }

    /// `get_color` takes a source vertex's index and the vertex.
    fn create_colors<'a>(
        &'a self,
        mesh: &'a Mesh,
        get_color: impl Fn(usize, &Vertex) -> [u8; 4] + Send + Sync + 'a,
    ) -> (&'static str, AccessorData<'a>) {
        let mut colors = self
            .create_attribute(mesh, UNSIGNED_BYTE, "VEC4", move |index, vertex, _| get_color(index, vertex));
        colors.accessor.normalized = true;
        ("COLOR_0", colors)
    }

    /// `get_value` takes a source vertex's index, the vertex and its projection.
    fn create_attribute<'a, T: Pod>(
        &'a self,
        mesh: &'a Mesh,
        component_type: u32,
        element_type: &'static str,
        get_value: impl Fn(usize, &Vertex, ProjectionAxis) -> T + Send + Sync + 'a,
    ) -> AccessorData<'a> {
        let get_element = move |index: usize| {
            let (source_index, projection) = self.vertices[index];
            get_value(source_index as usize, &mesh.vertices[source_index as usize], projection)
        };
        AccessorData::from_fn(self.vertices.len(), get_element, component_type, element_type)
    }
}

/// A primitive whose accessor data is ready to add to a document.
pub(super) struct EncodedPrimitive<'a> {
    material: GlbMaterial,
    attributes: Vec<(&'static str, AccessorData<'a>)>,
    indices: AccessorData<'a>,
}

impl<'a> EncodedPrimitive<'a> {
    /// Adds the accessors and the material to `document`, and returns the primitive's JSON.
    pub fn add_to(self, document: &mut GlbDocument<'a>, materials: &'a MaterialLibrary<'a>) -> Value {
        let attributes: Map<String, Value> = self
            .attributes
            .into_iter()
            .map(|(name, data)| (name.to_owned(), document.add_accessor(data).into()))
            .collect();
        json!({
            "attributes": attributes,
            "indices": document.add_accessor(self.indices),
            "material": materials.get_or_insert(document, self.material),
        })
    }
}
