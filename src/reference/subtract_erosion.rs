//! Computes the field: subtracts the accumulated erosion from the carved shapes, and truncates the result.

use rayon::prelude::*;

use super::atlas::Atlas;
use crate::{Blueprint, Field, field::sample_context::Erosion};

pub(super) fn subtract_erosion(blueprint: &Blueprint, atlas: &Atlas) -> Field {
    let bricks = &blueprint.inputs.bricks;
    let [chemical, mechanical, _] = &atlas.erosion;
    let distance = (0..bricks.len())
        .into_par_iter()
        .map(|slot| {
            std::array::from_fn(|index| {
                let erosion = Erosion {
                    chemical: chemical[slot][index],
                    mechanical: mechanical[slot][index],
                    crest: 0.0,
                };
                (atlas.base[slot][index] - erosion.compute_total_depth())
                    .clamp(-bricks.truncation, bricks.truncation)
            })
        })
        .collect();
    Field::new(bricks.clone(), distance)
}
