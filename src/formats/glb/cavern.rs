//! GLB export of a cavern: one mesh node each for rock, floor, causeways and liquid, and an empty node per point
//! object.

use std::{collections::HashMap, io::Write};

use glam::Vec3;
use serde_json::{Value, json};

use super::document::{AccessorData, FLOAT, GlbDocument, UNSIGNED_INT};
use crate::{
    Result,
    appearance::linearize_srgb,
    tiles::{Object, Solid, Tile, TileMap},
};

const LIQUID_ROUGHNESS: f64 = 0.15;
const ROCK_ROUGHNESS: f64 = 0.9;

fn add_solid(document: &mut GlbDocument<'_>, names: &mut NodeNames, solid: Solid) -> usize {
    let name = solid.tile.name();
    let colors: Vec<Vec3> = solid.colours.into_iter().map(linearize_srgb).collect();
    let emissive = if solid.glows { colors.iter().sum::<Vec3>() / colors.len() as f32 } else { Vec3::ZERO };
    let roughness = if solid.tile == Tile::Liquid { LIQUID_ROUGHNESS } else { ROCK_ROUGHNESS };
    let surface = json!({ "metallicFactor": 0.0, "roughnessFactor": roughness });
    let material = json!({ "name": name, "pbrMetallicRoughness": surface, "emissiveFactor": emissive });
    let positions = AccessorData::from_positions(solid.positions.len(), move |index| solid.positions[index]);
    let primitive = json!({
        "attributes": {
            "POSITION": document.add_accessor(positions),
            "NORMAL": document.add_accessor(AccessorData::new(solid.normals, FLOAT, "VEC3")),
            "COLOR_0": document.add_accessor(AccessorData::new(colors, FLOAT, "VEC3")),
        },
        "indices": document.add_accessor(AccessorData::new(solid.triangles.into_flattened(), UNSIGNED_INT, "SCALAR")),
        "material": document.push("materials", material),
    });
    let mesh = document.push("meshes", json!({ "name": name, "primitives": [primitive] }));
    document.push("nodes", json!({ "name": names.allocate_name(name), "mesh": mesh }))
}

/// Allocates unique node names, so that engines neither rename nodes nor find the wrong one.
#[derive(Default)]
struct NodeNames {
    /// For each name in use, the next suffix to try.
    next_suffixes: HashMap<String, usize>,
    /// For each pack index, the number of its monsters that have a name.
    member_counts: HashMap<u64, usize>,
}

impl NodeNames {
    /// Returns `stem` if it is unused, and otherwise the first unused of `stem_1`, `stem_2` and so on.
    fn allocate_name(&mut self, stem: &str) -> String {
        let mut name = stem.to_owned();
        while self.next_suffixes.contains_key(&name) {
            let suffix = self.next_suffixes.entry(stem.to_owned()).or_insert(1);
            name = format!("{stem}_{suffix}");
            *suffix += 1;
        }
        self.next_suffixes.insert(name.clone(), 1);
        name
    }

    /// Packs and monsters are `pack_P` and `monster_P_M`, as in a cave. Other objects are named by their `kind`.
    fn allocate_object_name(&mut self, object: &Object) -> String {
        let stem = match (object.kind.as_str(), object.properties.get("pack").and_then(Value::as_u64)) {
            ("pack", Some(pack_index)) => format!("pack_{pack_index}"),
            ("monster", Some(pack_index)) => {
                let member_count = self.member_counts.entry(pack_index).or_default();
                *member_count += 1;
                format!("monster_{pack_index}_{}", *member_count - 1)
            }
            (kind, _) => kind.to_owned(),
        };
        self.allocate_name(&stem)
    }
}

pub(in crate::formats) fn write(map: &TileMap, out: &mut dyn Write) -> Result<()> {
    let mut document = GlbDocument::default();
    let mut names = NodeNames::default();
    let mut roots: Vec<usize> =
        map.solids().into_iter().map(|solid| add_solid(&mut document, &mut names, solid)).collect();
    roots.extend(map.objects.iter().filter(|object| object.size == glam::Vec2::ZERO).map(|object| {
        let name = names.allocate_object_name(object);
        let translation = map.in_metres(object.position);
        let mut extras = object.properties.clone();
        extras.entry("kind").or_insert_with(|| object.kind.as_str().into());
        document.push("nodes", json!({ "name": name, "translation": translation, "extras": extras }))
    }));
    document.write(&map.recipe_toml(), &roots, out)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use glam::IVec2;

    use super::*;
    use crate::tiles::{CavernRecipe, TileRecipe};

    #[test]
    fn node_names_are_unique_and_keep_their_kind() {
        let mut map = CavernRecipe::default().generate().unwrap();
        // These collide with a mesh's name, with each other and with a generated suffix.
        let kinds = ["floor", "chest_1", "chest", "chest", "chest_1", "pack_0"];
        map.objects.extend(kinds.map(|kind| Object::new("loot", kind, IVec2::ONE, None)));
        let mut bytes = Vec::new();
        write(&map, &mut bytes).unwrap();
        let glb = gltf::Gltf::from_slice(&bytes).unwrap();
        let names: Vec<&str> = glb.nodes().map(|node| node.name().unwrap()).collect();
        assert_eq!(BTreeSet::from_iter(&names).len(), names.len());
        assert!(names.ends_with(&["floor_1", "chest_1", "chest", "chest_2", "chest_1_1", "pack_0_1"]));
        for expected in ["floor", "entrance", "pack_0", "monster_0_0", "monster_0_1", "monster_1_0"] {
            assert!(names.contains(&expected), "{expected}");
        }
        for node in glb.nodes().filter(|node| node.mesh().is_none()) {
            let extras: Value = serde_json::from_str(node.extras().as_ref().unwrap().get()).unwrap();
            assert!(node.name().unwrap().starts_with(extras["kind"].as_str().unwrap()));
        }
    }
}
