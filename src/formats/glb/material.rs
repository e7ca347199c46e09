//! Materials in glTF's core metallic-roughness model, which every importer supports.

use glam::Vec3;
use rayon::prelude::*;
use serde_json::{Value, json};

use super::{
    document::GlbDocument,
    tiling_set::{TilingMap, TilingSet},
};
use crate::{
    Group, Recipe, Result, Vertex,
    appearance::PaletteMap,
    formats::Texture,
    material::{compute_water_tint, get_shallow_water_color},
    recipe::InputFiles,
};

/// The opacity of water that has no vertex colours.
const WATER_ALPHA: f32 = 0.6;
/// In linear RGB.
const SHELL_COLOR: Vec3 = Vec3::splat(0.05);
pub(super) const TURF_COLOR: Vec3 = Vec3::new(0.11, 0.13, 0.035);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum GlbMaterial {
    Rock(Group),
    /// The open ground of a collar.
    Ground,
    Water,
    /// Fully transparent, for viewers that do not recognise the collider's name suffix.
    Collider,
    Shell,
    /// Used by no mesh. It references the scallop normal map, because some importers drop unreferenced images.
    Scallops,
}

impl GlbMaterial {
    pub fn name(self) -> &'static str {
        match self {
            Self::Rock(group) => group.name(),
            Self::Ground => "ground",
            Self::Water => "water",
            Self::Collider => "collider",
            Self::Shell => "shell",
            Self::Scallops => "scallops",
        }
    }
}

/// The materials that a recipe's `[appearance]` and `[export]` tables select.
pub(super) struct MaterialLibrary<'a> {
    pub recipe: &'a Recipe,
    /// It has no areas without `export.colors`, because they are in the vertex colours.
    pub palette_map: PaletteMap,
    /// In the order of [`Group::ALL`].
    sets: Vec<TilingSet>,
}

impl<'a> MaterialLibrary<'a> {
    /// Reads the user's textures, and encodes every tiling texture.
    pub fn new(recipe: &'a Recipe, files: &InputFiles) -> Result<Self> {
        let areas = if recipe.export.colors { recipe.areas.as_slice() } else { &[] };
        let palette_map = PaletteMap::new(&recipe.appearance, areas);
        if recipe.export.texture {
            // Threads that asked for these at once would each generate them.
            rayon::join(|| Texture::RockColor.get_image(), || Texture::WaterNormal.get_jpeg());
        }
        let sets: Vec<_> =
            Group::ALL.par_iter().map(|&group| TilingSet::new(recipe, files, &palette_map, group)).collect();
        Ok(Self { recipe, palette_map, sets: sets.into_iter().collect::<Result<_>>()? })
    }

    pub fn get_set(&self, group: Group) -> &TilingSet {
        &self.sets[group as usize]
    }

    /// The `COLOR_0` of a vertex of water.
    pub fn compute_water_color(&self, vertex: &Vertex) -> [u8; 4] {
        let color = get_shallow_water_color(&self.palette_map.sample(vertex.position));
        let factor = self.palette_map.find_max_color(get_shallow_water_color);
        let tint = Vec3::select(color.cmplt(factor), color / factor, Vec3::ONE);
        (255.0 * tint.extend(1.0) * compute_water_tint(vertex) + 0.5).as_u8vec4().into()
    }

    /// The length over which the textures of `material` repeat, in metres.
    pub fn get_tile_size(&self, material: GlbMaterial) -> f32 {
        match material {
            GlbMaterial::Rock(group) => self.get_set(group).tile_size,
            _ => self.recipe.export.tile_size,
        }
    }

    /// Returns the index of `material` in `document`, inserting it on first use.
    pub fn get_or_insert(&'a self, document: &mut GlbDocument<'a>, material: GlbMaterial) -> usize {
        let options = &self.recipe.export;
        document.get_or_insert_named("materials", material.name(), |document| match material {
            GlbMaterial::Rock(group) => {
                let set = self.get_set(group);
                let mut material = with_pbr_factors(set.color_factor, 1.0, set.roughness_factor, json!({}));
                if let Some(maps) = &set.maps {
                    let indices = maps
                        .each_ref()
                        .map(|TilingMap { name, jpeg }| document.get_or_insert_texture(name, jpeg, true));
                    add_maps(&mut material, indices);
                }
                material
            }
            GlbMaterial::Ground => {
                let mut material = with_pbr_factors(TURF_COLOR, 1.0, 1.0, json!({}));
                if let Some([_, TilingMap { name, jpeg }, _]) = &self.get_set(Group::Sediment).maps {
                    material["normalTexture"] =
                        json!({ "index": document.get_or_insert_texture(name, jpeg, true) });
                }
                material
            }
            GlbMaterial::Water => {
                let mut material = json!({ "alphaMode": "BLEND", "doubleSided": true });
                if options.texture {
                    let texture = Texture::WaterNormal;
                    let index = document.get_or_insert_texture(texture.name(), texture.get_jpeg(), true);
                    material["normalTexture"] = json!({ "index": index });
                }
                let water = self.palette_map.base().water;
                let (color, alpha) = if options.colors {
                    (self.palette_map.find_max_color(get_shallow_water_color), 1.0)
                } else {
                    (water.color, WATER_ALPHA)
                };
                with_pbr_factors(color, alpha, water.roughness, material)
            }
            GlbMaterial::Collider => with_pbr_factors(Vec3::ONE, 0.0, 1.0, json!({ "alphaMode": "MASK" })),
            GlbMaterial::Shell => with_pbr_factors(SHELL_COLOR, 1.0, 1.0, json!({ "doubleSided": true })),
            GlbMaterial::Scallops => {
                let (texture, walls) =
                    (Texture::ScallopNormal, self.palette_map.base().material(Group::Walls));
                let index = document.get_or_insert_texture(texture.name(), texture.png(), true);
                with_pbr_factors(
                    walls.color,
                    1.0,
                    walls.roughness,
                    json!({ "normalTexture": { "index": index } }),
                )
            }
        })
    }
}

/// Adds the base colour, alpha and roughness to `material`.
pub(super) fn with_pbr_factors(color: Vec3, alpha: f32, roughness: f32, mut material: Value) -> Value {
    material["pbrMetallicRoughness"] = json!({ "baseColorFactor": color.extend(alpha), "metallicFactor": 0.0, "roughnessFactor": roughness });
    material
}

/// Adds textures, by index, to a `material` that has its factors.
pub(super) fn add_maps(material: &mut Value, [color, normal, roughness]: [usize; 3]) {
    material["normalTexture"] = json!({ "index": normal });
    material["pbrMetallicRoughness"]["baseColorTexture"] = json!({ "index": color });
    material["pbrMetallicRoughness"]["metallicRoughnessTexture"] = json!({ "index": roughness });
}
