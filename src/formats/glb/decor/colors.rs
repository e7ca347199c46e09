//! The vertex colours of decor, which match it to the rock round it.

use super::super::{
    material::MaterialLibrary,
    occlusion::VertexLighting,
    vertex_colors::{VertexColors, compute_calcite_tint, compute_silt_weight},
};
use crate::{
    Blueprint, Group, Mesh, Result,
    appearance::decode_srgb,
    decor::Shading,
    math::noise::mix,
    render::{MaterialSampler, SurfaceSample},
};

/// At the root and at the tip: the stain of calcite, and the brightness of a stone relative to its palette colour.
const CALCITE_STAINS: [f32; 2] = [0.9, 0.3];
const STONE_BRIGHTNESS: [f32; 2] = [0.45, 0.75];
/// The mean brightness of bedrock under its beds and stains, relative to its palette colour.
const ROCK_BRIGHTNESS: f32 = 0.7;
/// The footprint at which a baked material is sampled for a vertex, in metres.
const VERTEX_FOOTPRINT: f32 = 0.2;
/// The factor on ambient light that unbaked decor has. It is about that of the floor.
const OCCLUSION: f32 = 0.9;

/// Computes `COLOR_0` for each vertex of a mesh of decor.
#[derive(Clone, Copy)]
pub(in crate::formats::glb) struct DecorColors<'a> {
    pub blueprint: &'a Blueprint,
    pub materials: &'a MaterialLibrary<'a>,
    /// The rock's material, if the rock is baked.
    pub sampler: Option<&'a MaterialSampler>,
}

impl DecorColors<'_> {
    /// For a prototype, which is in many positions: the mean colour of its material.
    pub(super) fn compute_shared_colors(&self, mesh: &Mesh, shadings: &[Shading]) -> Vec<[u8; 4]> {
        let Self { materials, .. } = self;
        map_vertices(mesh, |index, group| {
            let (set, Shading { root_weight, tip_fraction }) = (materials.get_set(group), shadings[index]);
            let interpolate = |[root, tip]: [f32; 2]| mix(root, tip, tip_fraction.min(1.0));
            let albedo = match group {
                _ if set.has_custom_color => set.base_color,
                Group::Speleothems => {
                    set.base_color
                        * compute_calcite_tint(materials.palette_map.base(), interpolate(CALCITE_STAINS))
                }
                _ => (set.base_color * interpolate(STONE_BRIGHTNESS)).lerp(
                    materials.palette_map.base().silt_color,
                    compute_silt_weight(mesh.vertices[index].normal[1]),
                ),
            };
            let rock_albedo = ROCK_BRIGHTNESS * materials.get_set(Group::Walls).base_color;
            set.encode_color(albedo.lerp(rock_albedo, root_weight), 1.0)
        })
    }

    /// For a mesh in cave coordinates: the colour that the rock would have at each vertex.
    pub(super) fn compute_placed_colors(&self, mesh: &Mesh) -> Result<Vec<[u8; 4]>> {
        if let Some(sampler) = self.sampler {
            let surfaces =
                mesh.vertices.iter().map(|&vertex| SurfaceSample { vertex, footprint: VERTEX_FOOTPRINT });
            let samples = sampler.evaluate(&surfaces.collect::<Vec<_>>())?;
            return Ok(map_vertices(mesh, |index, group| {
                self.materials.get_set(group).encode_color(decode_srgb(samples[index].color), 1.0)
            }));
        }
        let occlusion = mix(1.0, OCCLUSION, self.blueprint.recipe.export.occlusion);
        let lighting =
            VertexLighting { occlusion: vec![occlusion; mesh.vertices.len()], flow_weights: Vec::new() };
        let colors = VertexColors::new(self.blueprint, mesh, lighting, self.materials);
        Ok(map_vertices(mesh, |index, group| colors.compute_color(index, &mesh.vertices[index], group)))
    }
}

/// Calls `get_color` once for each vertex, with its index and its group.
fn map_vertices(mesh: &Mesh, get_color: impl Fn(usize, Group) -> [u8; 4]) -> Vec<[u8; 4]> {
    let mut groups = vec![Group::Walls; mesh.vertices.len()];
    for group in Group::ALL {
        mesh.group(group).as_flattened().iter().for_each(|&index| groups[index as usize] = group);
    }
    groups.into_iter().enumerate().map(|(index, group)| get_color(index, group)).collect()
}
