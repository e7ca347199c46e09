//! Decor as glTF nodes that share their prototypes' meshes, fitted to each level of the rock within a triangle budget.
//!
//! Each level has a parent node for each chunk. Its children are the instances, and one mesh that merges the curtains
//! and the ledges with the pieces that are too small to be worth a node.

mod colors;

use std::collections::{BTreeMap, btree_map::Entry};

use rayon::prelude::*;
use serde_json::{Value, json};

use super::{
    document::GlbDocument,
    fitting::flatten_level,
    levels::LodLevel,
    material::MaterialLibrary,
    primitive::{IndexedPrimitive, build_parts},
};
use crate::{
    Cave, Mesh, Result,
    appearance::PaletteMap,
    decor::{Piece, PlacedSurface, flat_shade_rubble, merge_surfaces, reduce_to_budget},
    process::placer::DecorKind,
    recipe::Export,
};
pub(super) use colors::DecorColors;

/// The finest level has at most this many instance nodes, or this fraction of its pieces if that is more.
const MAX_NODE_COUNT: usize = 2000;
const MAX_NODE_FRACTION: f64 = 0.25;
/// The components of a transform are rounded to multiples of the reciprocal of this, which shortens the JSON.
const TRANSFORM_PRECISION: f64 = 1e5;

/// The range of the number of triangles in the finest level of a cave's decor, with every instance counted.
#[derive(Clone, Copy, Debug)]
pub(super) struct DecorCounts {
    /// With no budget.
    pub full: usize,
    /// With only the pieces that collide, at their lowest detail.
    pub min: usize,
}

impl DecorCounts {
    /// Both are upper bounds on any simplified rock.
    pub fn new(cave: &Cave) -> Result<Self> {
        let decor = cave.get_decor()?;
        Ok(Self {
            full: decor.iter_pieces().map(Piece::count_triangles).sum(),
            min: decor.iter_pieces().map(Piece::count_min_triangles).sum(),
        })
    }
}

/// A prototype's level, or the merged pieces of a chunk.
struct DecorMesh {
    name: String,
    mesh: Mesh,
    /// `COLOR_0` of each vertex.
    colors: Vec<[u8; 4]>,
    /// The primitives of each glTF mesh. There is one, unless `export.small_pieces` splits it.
    parts: Vec<Vec<IndexedPrimitive>>,
}

impl DecorMesh {
    /// `is_shared` is whether `surfaces` is a prototype, and not pieces in cave coordinates.
    fn new(
        name: String,
        surfaces: &[PlacedSurface<'_>],
        is_shared: bool,
        decor_colors: DecorColors<'_>,
    ) -> Result<Self> {
        let options = &decor_colors.materials.recipe.export;
        let (mut mesh, mut shadings) = merge_surfaces(surfaces);
        for source_index in flat_shade_rubble(&mut mesh) {
            shadings.push(shadings[source_index as usize]);
        }
        let colors = match is_shared {
            _ if !options.colors => Vec::new(),
            true => decor_colors.compute_shared_colors(&mesh, &shadings),
            false => decor_colors.compute_placed_colors(&mesh)?,
        };
        let level = LodLevel::from_mesh(&mesh, None, &Export { chunks: false, ..*options });
        let parts = level.chunks.values().flat_map(|faces| build_parts(&mesh, faces, options)).collect();
        Ok(Self { name, mesh, colors, parts })
    }

    /// Returns the index of each part's glTF mesh.
    fn add_to<'a>(
        &'a self,
        document: &mut GlbDocument<'a>,
        materials: &'a MaterialLibrary<'a>,
    ) -> Vec<usize> {
        let parts = self.parts.iter().enumerate().map(|(part_index, primitives)| {
            let primitives = primitives.iter().map(|primitive| {
                let mut encoded = primitive.encode(&self.mesh, None, materials);
                if materials.recipe.export.colors {
                    primitive.add_colors(&mut encoded, &self.mesh, &self.colors);
                }
                encoded.add_to(document, materials)
            });
            let primitives: Value = primitives.collect();
            let name = self.name.clone() + &format_part_suffix(part_index, self.parts.len());
            document.push("meshes", json!({ "name": name, "primitives": primitives }))
        });
        parts.collect()
    }
}

fn format_part_suffix(part_index: usize, part_count: usize) -> String {
    if part_count > 1 { format!("_part{part_index}") } else { String::new() }
}

/// The decor of one chunk at one level. Its node is called `stem` + `suffix`.
struct ChunkNode {
    stem: String,
    suffix: String,
    extras: Value,
    instances: Vec<Piece>,
    merged: Option<DecorMesh>,
}

/// The nodes and the meshes of every level of a cave's decor.
pub(super) struct DecorNodes {
    /// The levels of prototypes that some node uses, by name.
    shared_meshes: BTreeMap<String, DecorMesh>,
    levels: Vec<Vec<ChunkNode>>,
}

impl DecorNodes {
    /// The finest level draws at most `budget` triangles, or [`DecorCounts::min`] if that is more. Each coarser level
    /// has the same fraction of them as the rock has.
    pub fn new(
        cave: &Cave,
        rock_levels: &[LodLevel],
        budget: usize,
        colors: DecorColors<'_>,
    ) -> Result<Self> {
        let (rock, decor, options) = (cave.mesh()?, cave.get_decor()?, &cave.recipe().export);
        let counts = DecorCounts::new(cave)?;
        let budget = budget.min(counts.full).max(counts.min);
        let max_node_count =
            (MAX_NODE_FRACTION * decor.iter_pieces().count() as f64).max(MAX_NODE_COUNT as f64);
        let levels = rock_levels.par_iter().enumerate().map(|(lod, level)| {
            let (mut pieces, triangle_chunks) = if level.count_faces() == rock.triangles.len() {
                (decor.iter_pieces().cloned().collect(), None)
            } else {
                let (level_mesh, triangle_chunks) = flatten_level(rock, level);
                (decor.refit_pieces(&level_mesh), Some(triangle_chunks))
            };
            let fraction = level.count_faces() as f64 / rock_levels[0].count_faces().max(1) as f64;
            reduce_to_budget(&mut pieces, (fraction * budget as f64) as usize);

            // A piece is in the chunk of the rock that it meets, so they stay in contact in any mix of levels.
            let get_chunk = |piece: &Piece| match &triangle_chunks {
                _ if !options.chunks => [0; 3],
                Some(chunks) => chunks[piece.root.triangle],
                None => (piece.root.position / options.chunk_size).floor().as_ivec3().into(),
            };
            let palette_map = &colors.materials.palette_map;
            let chunks = group_pieces(pieces, (fraction * max_node_count) as usize, palette_map, get_chunk);
            let nodes = chunks.into_par_iter().map(|(chunk @ [x, y, z], [instances, merged])| {
                let (mut stem, mut suffix) = (String::from("decor"), String::new());
                let mut extras = json!({ "error": level.error });
                if options.chunks {
                    stem += &format!("_{x}_{y}_{z}");
                    extras["chunk"] = json!(chunk);
                }
                if rock_levels.len() > 1 {
                    suffix = format!("_LOD{lod}");
                    extras["lod"] = lod.into();
                }
                let surfaces: Vec<_> = merged.iter().map(Piece::get_surface).collect();
                let merged = (!surfaces.is_empty())
                    .then(|| DecorMesh::new(format!("{stem}_merged{suffix}"), &surfaces, false, colors))
                    .transpose()?;
                Ok(ChunkNode { stem, suffix, extras, instances, merged })
            });
            nodes.collect::<Result<Vec<_>>>()
        });
        let levels: Vec<Vec<ChunkNode>> = levels.collect::<Result<_>>()?;
        let mut shared_meshes = BTreeMap::<String, DecorMesh>::new();
        for piece in levels.iter().flatten().flat_map(|node| &node.instances) {
            if let Entry::Vacant(entry) = shared_meshes.entry(format_mesh_name(piece)) {
                let surfaces = [piece.shape.prototype.get_surface(piece.level)];
                let mesh = DecorMesh::new(entry.key().clone(), &surfaces, true, colors)?;
                entry.insert(mesh);
            }
        }
        Ok(Self { shared_meshes, levels })
    }

    /// Adds the meshes and the nodes to `document`, and returns the root nodes of each level: one for each chunk.
    pub fn add_to<'a>(
        &'a self,
        document: &mut GlbDocument<'a>,
        materials: &'a MaterialLibrary<'a>,
    ) -> Vec<Vec<usize>> {
        let mesh_indices: BTreeMap<&String, usize> = self
            .shared_meshes
            .iter()
            .map(|(name, mesh)| (name, mesh.add_to(document, materials)[0]))
            .collect();
        let mut add_chunk = |node: &'a ChunkNode| {
            let ChunkNode { stem, suffix, extras, instances, merged } = node;
            let mut children = Vec::new();
            let parts = merged.as_ref().map_or_default(|mesh| mesh.add_to(document, materials));
            for (part_index, mesh) in parts.iter().enumerate() {
                let name = format!("{stem}_merged{}{suffix}", format_part_suffix(part_index, parts.len()));
                children.push(document.push("nodes", json!({ "name": name, "mesh": mesh })));
            }
            for (index, piece) in instances.iter().enumerate() {
                let instance = json!({
                    "name": format!("{stem}_piece{index}{suffix}"),
                    "mesh": mesh_indices[&format_mesh_name(piece)],
                    "translation": round_components(piece.shape.translation.to_array()),
                    "rotation": round_components(piece.shape.rotation.to_array()),
                    "scale": round_components(piece.shape.scale.to_array()),
                });
                children.push(document.push("nodes", instance));
            }
            document.push(
                "nodes",
                json!({ "name": format!("{stem}{suffix}"), "children": children, "extras": extras }),
            )
        };
        self.levels.iter().map(|nodes| nodes.iter().map(&mut add_chunk).collect()).collect()
    }
}

/// For each chunk: the pieces that become nodes, which are the `max_node_count` most visible instances of shared
/// prototypes, and the other pieces.
fn group_pieces(
    mut pieces: Vec<Piece>,
    max_node_count: usize,
    palette_map: &PaletteMap,
    get_chunk: impl Fn(&Piece) -> [i32; 3],
) -> BTreeMap<[i32; 3], [Vec<Piece>; 2]> {
    pieces.sort_by(|a, b| b.compute_visible_area().total_cmp(&a.compute_visible_area()));
    let mut chunks = BTreeMap::<_, [Vec<Piece>; 2]>::new();
    let mut node_count = 0;
    for piece in pieces {
        // A ledge is part of the floor, so it needs the colour of its own position, as does a piece in an area's palette.
        let is_shared = piece.shape.prototype.name.is_some()
            && piece.instance.kind != DecorKind::Ledge
            && !palette_map.is_overridden_at(piece.root.position);
        let is_node = is_shared && node_count < max_node_count;
        node_count += usize::from(is_node);
        chunks.entry(get_chunk(&piece)).or_default()[usize::from(!is_node)].push(piece);
    }
    chunks
}

fn format_mesh_name(piece: &Piece) -> String {
    format!("decor_{}_detail{}", piece.shape.prototype.name.as_deref().unwrap_or_default(), piece.level)
}

fn round_components<const N: usize>(components: [f32; N]) -> Vec<f64> {
    components.map(|value| (f64::from(value) * TRANSFORM_PRECISION).round() / TRANSFORM_PRECISION).to_vec()
}

#[cfg(test)]
mod tests;
