//! The ambient occlusion of the rock's vertices, for vertex colours and baked maps.

use super::seam::{SEAM_VISIBILITY, compute_seam_weights};
use crate::{Blueprint, Mesh, math::noise::mix, mesh::Occluder};

/// One value for each vertex.
pub(super) struct VertexLighting {
    /// The factor on ambient light, at the strength of `export.occlusion`.
    pub occlusion: Vec<f32>,
    /// The factor on the flow, which fades out at a seam that does not share it.
    pub flow_weights: Vec<f32>,
}

impl VertexLighting {
    pub fn new(blueprint: &Blueprint, rock: &Mesh) -> Self {
        let (recipe, options) = (&blueprint.recipe, &blueprint.recipe.export);
        let seam_weights = compute_seam_weights(blueprint, rock);
        let mut occlusion = vec![1.0; rock.vertices.len()];
        if (options.colors || options.bake) && options.occlusion > 0.0 {
            occlusion =
                rock.blur_vertex_values(Occluder::new(rock, recipe.voxel_size).compute_visibility(rock));
            for (value, weights) in occlusion.iter_mut().zip(&seam_weights) {
                *value = mix(1.0, mix(SEAM_VISIBILITY, *value, weights.occlusion), options.occlusion);
            }
        }
        Self { occlusion, flow_weights: seam_weights.iter().map(|weights| weights.flow).collect() }
    }
}
