//! Groups nodes under their parents, and into one scene for each level of detail.

use serde_json::json;

use super::{document::GlbDocument, mesh_nodes::COLLIDER_SUFFIX};
use crate::{Recipe, recipe::Boundary};

/// The root nodes of each scene. The first is the default scene.
pub(super) struct SceneRoots<'a> {
    recipe: &'a Recipe,
    scenes: Vec<Vec<usize>>,
}

impl<'a> SceneRoots<'a> {
    pub fn new(recipe: &'a Recipe) -> Self {
        let coarse_count = if recipe.export.lod_scenes { recipe.export.lods as usize } else { 0 };
        Self { recipe, scenes: vec![Vec::new(); 1 + coarse_count] }
    }

    /// Adds roots to the default scene.
    pub fn extend(&mut self, roots: impl IntoIterator<Item = usize>) {
        self.scenes[0].extend(roots);
    }

    /// Adds the nodes of each of `levels` to its scene, under a parent that is named after `stem`.
    pub fn add_levels(&mut self, document: &mut GlbDocument<'_>, stem: &str, levels: Vec<Vec<usize>>) {
        let levels = if self.recipe.export.lod_scenes { levels } else { vec![levels.concat()] };
        for (lod, (nodes, roots)) in levels.iter().zip(&mut self.scenes).enumerate() {
            let name = add_level_suffix(stem, lod);
            roots.extend(match nodes[..] {
                [node] if document.get_node_name(node).trim_end_matches(COLLIDER_SUFFIX) == name => {
                    Some(node)
                }
                _ => document.add_parent(&name, nodes),
            });
        }
    }

    /// Adds the coarser scenes to `document`, and returns the roots of the default one.
    pub fn finish(mut self, document: &mut GlbDocument<'_>) -> Vec<usize> {
        for (lod, roots) in self.scenes.iter_mut().enumerate() {
            if self.recipe.boundary == Boundary::Endless {
                let [i, j, k] = self.recipe.region;
                let name = add_level_suffix(&format!("region_{i}_{j}_{k}"), lod);
                let offset = self.recipe.region_offset(self.recipe.region.into());
                *roots = vec![
                    document.push("nodes", json!({ "name": name, "translation": offset, "children": roots })),
                ];
            }
            if lod > 0 {
                document.add_scene(&format!("LOD{lod}"), roots);
            }
        }
        self.scenes.swap_remove(0)
    }
}

fn add_level_suffix(stem: &str, lod: usize) -> String {
    if lod == 0 { stem.to_owned() } else { format!("{stem}_LOD{lod}") }
}
