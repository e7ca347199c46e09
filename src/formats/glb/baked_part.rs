//! Triangles that have an atlas of their own, with their baked maps: the mesh of one node.

use glam::{Vec2, Vec3, Vec4};
use rayon::prelude::*;
use serde_json::{Value, json};

use super::{
    document::{AccessorData, FLOAT, GlbDocument, MAX_U16_VERTEX_COUNT},
    levels::{ExportTriangle, LodLevel, split_at_median},
    material::{GlbMaterial, TURF_COLOR, add_maps, with_pbr_factors},
};
use crate::{
    Error, Mesh, Result,
    bake::{Atlas, BakedMaps, Baker, MAX_ATLAS_SIDE, compute_smooth_normals},
    formats::texture::encode_jpeg,
    recipe::Export,
};

/// The names of the maps, and their JPEG qualities from 1 to 100.
const MAP_FORMATS: [(&str, u8); 3] = [("color", 88), ("normal", 85), ("occlusion_roughness", 80)];

/// Bakes the chunks of one level of detail.
pub(super) struct LevelBaker<'a> {
    baker: &'a Baker<'a>,
    mesh: &'a Mesh,
    options: &'a Export,
    smooth_normals: Vec<Vec3>,
    /// In metres.
    error: f32,
    texel_size: f32,
}

impl<'a> LevelBaker<'a> {
    /// Each level has `export.lod_share` times the texels of the previous one.
    pub fn new(
        baker: &'a Baker<'a>,
        mesh: &'a Mesh,
        level: &LodLevel,
        lod: usize,
        options: &'a Export,
    ) -> Self {
        let smooth_normals =
            compute_smooth_normals(mesh, level.chunks.values().flatten().map(|face| face.corners));
        let texel_size = options.texel_size / options.lod_share.powi(lod as i32).sqrt();
        Self { baker, mesh, options, smooth_normals, error: level.error, texel_size }
    }

    /// Bisects `faces` until each part fits in an atlas, and within `export.small_pieces`.
    pub fn bake_parts(&self, faces: &[ExportTriangle]) -> Result<Vec<BakedPart>> {
        let triangles: Vec<[u32; 3]> = faces.iter().map(|face| face.corners).collect();
        let atlas = Atlas::new(self.mesh, &self.smooth_normals, &triangles, self.texel_size);
        if let Some(atlas) = atlas {
            let primitives = build_primitives(self.mesh, &atlas, faces);
            let vertex_count: usize = primitives.iter().map(|primitive| primitive.vertices.len()).sum();
            if !self.options.small_pieces || vertex_count <= MAX_U16_VERTEX_COUNT {
                let BakedMaps { color, normal, occlusion_roughness } =
                    self.baker.bake_atlas(&atlas, &self.smooth_normals, self.error)?;
                let images = [color, normal, occlusion_roughness].into_par_iter().zip(MAP_FORMATS);
                let jpegs = images.map(|(image, (_, quality))| encode_jpeg(&image, quality)).collect();
                return Ok(vec![BakedPart { primitives, jpegs }]);
            }
        }
        if faces.len() == 1 {
            let allowed = format!("large enough for each triangle to fit in {MAX_ATLAS_SIDE} texels");
            return Err(Error::invalid_value("export.texel_size", self.options.texel_size, allowed));
        }
        let [lower, upper] = split_at_median(self.mesh, faces);
        let (lower, upper) = rayon::join(|| self.bake_parts(&lower), || self.bake_parts(&upper));
        Ok(lower?.into_iter().chain(upper?).collect())
    }
}

struct BakedVertex {
    position: Vec3,
    normal: Vec3,
    tangent: Vec4,
    uv: Vec2,
}

struct BakedPrimitive {
    material: GlbMaterial,
    vertices: Vec<BakedVertex>,
    indices: Vec<u32>,
}

/// One primitive for each material of `faces`, which `atlas` has unwrapped.
fn build_primitives(mesh: &Mesh, atlas: &Atlas, faces: &[ExportTriangle]) -> Vec<BakedPrimitive> {
    let materials = faces.chunk_by(|a, b| a.material == b.material).map(|run| run[0].material);
    let primitives = materials.map(|material| {
        let (mut vertices, mut indices) = (Vec::new(), Vec::new());
        for chart in &atlas.charts {
            let mut output_indices = vec![None; chart.vertices.len()];
            let chart_faces = chart.faces.iter().filter(|&&(index, _)| faces[index].material == material);
            indices.extend(chart_faces.flat_map(|&(_, corners)| corners).map(|corner| {
                *output_indices[corner as usize].get_or_insert_with(|| {
                    let vertex = &chart.vertices[corner as usize];
                    vertices.push(BakedVertex {
                        position: mesh.vertices[vertex.source as usize].position.into(),
                        normal: vertex.normal,
                        tangent: vertex.tangent.extend(1.0),
                        uv: atlas.get_uv(chart, vertex),
                    });
                    vertices.len() as u32 - 1
                })
            }));
        }
        BakedPrimitive { material, vertices, indices }
    });
    primitives.collect()
}

pub(super) struct BakedPart {
    primitives: Vec<BakedPrimitive>,
    /// In the order of [`MAP_FORMATS`].
    jpegs: Vec<Vec<u8>>,
}

impl BakedPart {
    /// Adds the maps, materials and accessors, named after the node, and returns the JSON of the primitives.
    pub fn add_to<'a>(&'a self, document: &mut GlbDocument<'a>, node_name: &str) -> Value {
        let primitives = self.primitives.iter().map(|BakedPrimitive { material, vertices, indices }| {
            let mut insert_map = |index: usize| {
                let name = format!("{node_name}_{}", MAP_FORMATS[index].0);
                document.get_or_insert_texture(&name, &self.jpegs[index], false)
            };
            // The ground has no colour map, which a part of only ground must not include.
            let color = (*material != GlbMaterial::Ground).then(|| insert_map(0));
            let [normal, occlusion] = [1, 2].map(insert_map);
            // Engines take lightmap coordinates from the second set.
            let properties = json!({
                "name": format!("{}_{node_name}", material.name()),
                "occlusionTexture": { "index": occlusion, "texCoord": 1 },
            });
            let mut material = with_pbr_factors(color.map_or(TURF_COLOR, |_| Vec3::ONE), 1.0, 1.0, properties);
            match color {
                Some(color) => add_maps(&mut material, [color, normal, occlusion]),
                None => material["normalTexture"] = json!({ "index": normal }),
            }
            let count = vertices.len();
            let [positions, normals, tangents, uvs] = [
                AccessorData::from_positions(count, |index| vertices[index].position),
                AccessorData::from_fn(count, |index| vertices[index].normal, FLOAT, "VEC3"),
                AccessorData::from_fn(count, |index| vertices[index].tangent, FLOAT, "VEC4"),
                AccessorData::from_fn(count, |index| vertices[index].uv, FLOAT, "VEC2"),
            ]
            .map(|data| document.add_accessor(data));
            json!({
                "attributes": { "POSITION": positions, "NORMAL": normals, "TANGENT": tangents, "TEXCOORD_0": uvs, "TEXCOORD_1": uvs },
                "indices": document.add_accessor(AccessorData::from_indices(indices, count)),
                "material": document.push("materials", material),
            })
        });
        primitives.collect()
    }
}
