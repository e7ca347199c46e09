//! Upsamples the field to half the voxel size by trilinear interpolation. Coarse samples keep their exact values.

use std::sync::Arc;

use glam::IVec3;
use rayon::prelude::*;

use crate::{
    Field,
    field::{BRICK_SIZE, Samples, bricks::BrickLayout, get_sample_offset},
    math::{get_corner_offset, interpolate_trilinear},
};

pub(super) fn supersample_field(coarse: &Field, fine_bricks: &Arc<BrickLayout>) -> Field {
    let distance =
        fine_bricks.coordinates.par_iter().map(|&brick| supersample_brick(coarse, brick)).collect();
    Field::new(fine_bricks.clone(), distance)
}

fn supersample_brick(coarse: &Field, fine_brick: IVec3) -> Samples {
    let parent_slot = coarse.bricks.find_brick(fine_brick >> 1).slot().unwrap_or_default();
    std::array::from_fn(|index| {
        let local = (fine_brick & 1) * BRICK_SIZE + get_sample_offset(index);
        interpolate_trilinear((local & 1).as_vec3() * 0.5, |index| {
            coarse.sample_near(parent_slot, (local >> 1) + get_corner_offset(index))
        })
    })
}
