//! Binary glTF 2.0 export, configured by the recipe's `[export]` table.
//!
//! The rock, the water and the collider use cave coordinates, so shared vertices stay bit-identical. Only instances of
//! decor and the root of an endless cave's region have a transform.

mod baked_part;
#[cfg(test)]
mod baked_tests;
mod box_projection;
mod budget;
pub(super) mod cavern;
mod decor;
mod document;
#[cfg(test)]
mod engine_tests;
mod fitting;
mod ground;
mod levels;
mod markers;
mod material;
mod mesh_nodes;
mod navmesh;
mod occlusion;
mod primitive;
mod scenes;
mod seam;
mod shell;
#[cfg(test)]
mod tests;
mod tiling_set;
mod vertex_colors;

use std::{borrow::Cow, io::Write};

use serde_json::Value;

use crate::{
    Cave, Error, Result,
    bake::{Baker, check_texel_count},
    gpu::Gpu,
    render::MaterialSampler,
};
use decor::{DecorColors, DecorNodes};
use document::GlbDocument;
use levels::LodLevel;
use material::{GlbMaterial, MaterialLibrary};
use mesh_nodes::MeshNodes;
use occlusion::VertexLighting;
use scenes::SceneRoots;
use vertex_colors::VertexColors;

pub(super) fn write(cave: &Cave, recipe_text: &str, out: &mut dyn Write) -> Result<()> {
    let (rock, recipe) = (cave.mesh()?, cave.recipe());
    let options = &recipe.export;
    let gpu = options.bake.then(|| prepare_baking(cave)).transpose()?;
    let ((levels, lighting), (materials, sampler)) = rayon::in_place_scope(|scope| {
        // The cave caches these.
        scope.spawn(|_| _ = cave.post_process());
        rayon::join(
            || {
                rayon::join(
                    || budget::build_rock_levels(cave),
                    || VertexLighting::new(cave.blueprint(), rock),
                )
            },
            || {
                rayon::join(
                    || MaterialLibrary::new(recipe, &cave.blueprint().input_files),
                    || gpu.map(|gpu| MaterialSampler::new(&gpu, cave.blueprint())),
                )
            },
        )
    });
    let ((levels, decor_budget), materials, sampler) = (levels?, materials?, sampler.transpose()?);
    let ground_levels =
        cave.plan().ground().map(|ground| ground::assign_ground_material(ground, rock, &levels));
    let drawn_levels = ground_levels.as_ref().unwrap_or(&levels);
    let build_rock = || match &sampler {
        Some(sampler) => MeshNodes::bake(
            "cave",
            rock,
            drawn_levels,
            options,
            &Baker::new(rock, &lighting.occlusion, sampler),
        ),
        None => {
            let mut nodes = MeshNodes::new("cave", Cow::Borrowed(rock), drawn_levels, options)?;
            nodes.vertex_colors = Some(VertexColors::new(cave.blueprint(), rock, lighting, &materials));
            Ok(nodes)
        }
    };
    let decor_colors =
        DecorColors { blueprint: cave.blueprint(), materials: &materials, sampler: sampler.as_ref() };
    let ((rock_nodes, decor), (other_meshes, markers)) = rayon::join(
        || rayon::join(build_rock, || DecorNodes::new(cave, &levels, decor_budget, decor_colors)),
        || rayon::join(|| build_other_meshes(cave, &levels), || build_markers(cave, &levels[0])),
    );
    let (rock_nodes, decor, other_meshes) = (rock_nodes?, decor?, other_meshes?);

    let mut document = GlbDocument::default();
    let mut scenes = SceneRoots::new(recipe);
    let mut meshes = vec![
        (rock_nodes.stem, rock_nodes.add_to(&mut document, &materials)),
        ("decor", decor.add_to(&mut document, &materials)),
    ];
    meshes.extend(other_meshes.iter().map(|mesh| (mesh.stem, mesh.add_to(&mut document, &materials))));
    for (stem, levels) in meshes {
        scenes.add_levels(&mut document, stem, levels);
    }
    if options.navmesh {
        scenes.extend(navmesh::add_navmesh_node(&mut document, cave.navmesh()?, &materials));
    }
    let markers: Vec<usize> = markers?.into_iter().map(|node| document.push("nodes", node)).collect();
    scenes.extend(document.add_parent("markers", &markers));
    if options.detail {
        materials.get_or_insert(&mut document, GlbMaterial::Scallops);
    }
    let roots = scenes.finish(&mut document);
    document.write(recipe_text, &roots, out)
}

/// Checks that `cave` can be baked, and returns the device for it: the one that holds its mesh, if any does.
fn prepare_baking(cave: &Cave) -> Result<Gpu> {
    check_texel_count(cave.mesh()?, cave.recipe().export.texel_size)?;
    cave.gpu_mesh().map_or_else(Gpu::open, |mesh| Ok(mesh.gpu().clone())).map_err(|cause| {
        Error::invalid_value(
            "export.bake",
            true,
            format!("false here, because baking needs an adapter ({cause})"),
        )
    })
}

/// The water, and then the collider and the shell if the recipe exports them.
fn build_other_meshes<'a>(cave: &'a Cave, rock_levels: &[LodLevel]) -> Result<Vec<MeshNodes<'a>>> {
    let (recipe, options) = (cave.recipe(), &cave.recipe().export);
    let build_water = || {
        let water = fitting::fit_water(cave, rock_levels)?;
        MeshNodes::new("water", water.mesh, &water.levels, options)
    };
    let build_collider = || {
        let (mesh, error) = (Cow::Borrowed(cave.collider()?), cave.collider_error()?);
        MeshNodes::from_mesh("collider-colonly", mesh, GlbMaterial::Collider, error, options)
    };
    let build_shell = || {
        let mesh = Cow::Owned(shell::build_shell(cave.mesh()?, recipe, cave.plan().size(recipe))?);
        MeshNodes::from_mesh("shell", mesh, GlbMaterial::Shell, 0.0, options)
    };
    let (water, (collider, shell)) = rayon::join(build_water, || {
        rayon::join(|| options.collider.then(build_collider), || options.shell.then(build_shell))
    });
    [Some(water), collider, shell].into_iter().flatten().collect()
}

/// The marker nodes, on the floor of the rock's `finest` level.
fn build_markers(cave: &Cave, finest: &LodLevel) -> Result<Vec<Value>> {
    let (rock, options) = (cave.mesh()?, &cave.recipe().export);
    if !options.markers {
        return Ok(Vec::new());
    }
    let simplified_rock = (options.triangles > 0).then(|| fitting::flatten_level(rock, finest).0);
    markers::build_marker_nodes(cave, simplified_rock.as_ref().unwrap_or(rock))
}
