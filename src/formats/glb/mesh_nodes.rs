//! Turns the levels of one mesh into glTF nodes: one for each level, chunk and part.

use std::borrow::Cow;

use rayon::prelude::*;
use serde_json::{Value, json};

use super::{
    baked_part::{BakedPart, LevelBaker},
    document::GlbDocument,
    levels::{ExportTriangle, LodLevel},
    material::{GlbMaterial, MaterialLibrary},
    primitive::{EncodedPrimitive, IndexedPrimitive, build_parts},
    vertex_colors::VertexColors,
};
use crate::{Mesh, Result, bake::Baker, recipe::Export};

/// Godot imports a node with this suffix as an invisible static body.
pub(super) const COLLIDER_SUFFIX: &str = "-colonly";

/// The nodes of one mesh, with everything that their attributes are computed from.
pub(super) struct MeshNodes<'a> {
    /// The name of their parent.
    pub stem: &'static str,
    mesh: Cow<'a, Mesh>,
    pub vertex_colors: Option<VertexColors<'a>>,
    nodes: Vec<MeshNode>,
    level_count: usize,
}

struct MeshNode {
    name: String,
    lod: usize,
    extras: Value,
    part: Part,
}

enum Part {
    Tiled(Vec<IndexedPrimitive>),
    Baked(BakedPart),
}

impl<'a> MeshNodes<'a> {
    /// Nodes with tiling materials. `levels` index the vertices of `mesh`.
    pub fn new(
        name: &'static str,
        mesh: Cow<'a, Mesh>,
        levels: &[LodLevel],
        options: &Export,
    ) -> Result<Self> {
        Self::from_parts(name, mesh, levels, options, |mesh, _, faces| {
            Ok(build_parts(mesh, faces, options).into_iter().map(Part::Tiled).collect())
        })
    }

    /// Nodes that each have their own maps. `baker` must be that of `mesh`.
    pub fn bake(
        name: &'static str,
        mesh: &'a Mesh,
        levels: &[LodLevel],
        options: &Export,
        baker: &Baker<'_>,
    ) -> Result<Self> {
        let bakers: Vec<LevelBaker<'_>> = levels
            .iter()
            .enumerate()
            .map(|(lod, level)| LevelBaker::new(baker, mesh, level, lod, options))
            .collect();
        Self::from_parts(name, Cow::Borrowed(mesh), levels, options, |_, lod, faces| {
            Ok(bakers[lod].bake_parts(faces)?.into_iter().map(Part::Baked).collect())
        })
    }

    /// One level, with one material. `error` is its distance from the full mesh, in metres.
    pub fn from_mesh(
        name: &'static str,
        mesh: Cow<'a, Mesh>,
        material: GlbMaterial,
        error: f32,
        options: &Export,
    ) -> Result<Self> {
        let level = LodLevel { error, ..LodLevel::from_mesh(&mesh, Some(material), options) };
        Self::new(name, mesh, &[level], options)
    }

    /// `build_chunk` takes the mesh, the index of a level and the faces of one of its chunks.
    fn from_parts(
        name: &'static str,
        mesh: Cow<'a, Mesh>,
        levels: &[LodLevel],
        options: &Export,
        build_chunk: impl Fn(&Mesh, usize, &[ExportTriangle]) -> Result<Vec<Part>> + Sync,
    ) -> Result<Self> {
        let stem = name.trim_end_matches(COLLIDER_SUFFIX);
        let level_chunks: Vec<_> = (levels.iter().enumerate())
            .flat_map(|(lod, level)| level.chunks.iter().map(move |(&chunk, faces)| (lod, chunk, faces)))
            .collect();
        let chunk_parts =
            level_chunks.par_iter().with_max_len(1).map(|&(lod, _, faces)| build_chunk(&mesh, lod, faces));
        let mut nodes = Vec::new();
        for (parts, &(lod, chunk @ [x, y, z], _)) in
            chunk_parts.collect::<Result<Vec<_>>>()?.into_iter().zip(&level_chunks)
        {
            let is_split = parts.len() > 1;
            for (part_index, part) in parts.into_iter().enumerate() {
                let mut full_name = stem.to_owned();
                let mut extras = json!({ "error": levels[lod].error });
                if options.chunks {
                    full_name += &format!("_{x}_{y}_{z}");
                    extras["chunk"] = json!(chunk);
                }
                if is_split {
                    full_name += &format!("_part{part_index}");
                }
                if levels.len() > 1 {
                    full_name += &format!("_LOD{lod}");
                    extras["lod"] = lod.into();
                }
                nodes.push(MeshNode { name: full_name + &name[stem.len()..], lod, extras, part });
            }
        }
        Ok(Self { stem, mesh, vertex_colors: None, nodes, level_count: levels.len() })
    }

    /// Adds the nodes to `document`, and returns those of each level.
    pub fn add_to(
        &'a self,
        document: &mut GlbDocument<'a>,
        materials: &'a MaterialLibrary<'a>,
    ) -> Vec<Vec<usize>> {
        let encoded = self.nodes.par_iter().map(|node| match &node.part {
            Part::Tiled(primitives) => primitives
                .par_iter()
                .map(|primitive| primitive.encode(&self.mesh, self.vertex_colors.as_ref(), materials))
                .collect(),
            Part::Baked(_) => Vec::new(),
        });
        let encoded: Vec<Vec<EncodedPrimitive<'a>>> = encoded.collect();
        let mut levels = vec![Vec::new(); self.level_count];
        for (MeshNode { name, lod, extras, part }, primitives) in self.nodes.iter().zip(encoded) {
            let mut mesh = json!({ "name": name });
            mesh["primitives"] = match part {
                Part::Tiled(_) => {
                    primitives.into_iter().map(|primitive| primitive.add_to(document, materials)).collect()
                }
                Part::Baked(part) => part.add_to(document, name),
            };
            let mesh = document.push("meshes", mesh);
            levels[*lod]
                .push(document.push("nodes", json!({ "name": name, "mesh": mesh, "extras": extras })));
        }
        levels
    }
}
