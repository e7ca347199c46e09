//! Moves each solid from the planned wall to the eroded wall.

use crate::{
    Blueprint, Field,
    field::sdf::solid::{ABSENT_OFFSET, AnalyticSolid, GpuAnchorRay},
};

/// The distance from the planned wall to the eroded wall along `ray`, in metres. `None` if the ray misses.
fn march_anchor_ray(bedrock: &Field, ray: &GpuAnchorRay) -> Option<f32> {
    let sample_step = |index: u32| bedrock.sample(ray.cell + ray.step * index as i32);
    let last_air_index = (0..=ray.step_count).find(|&index| sample_step(index) >= 0.0)?.checked_sub(1)?;
    let before = sample_step(last_air_index);
    let after = sample_step(last_air_index + 1);
    Some((last_air_index as f32 + before / (before - after)) * bedrock.voxel_size() - ray.planned_distance)
}

pub(super) fn anchor_solids(blueprint: &Blueprint, bedrock: &Field) -> Vec<AnalyticSolid> {
    let deposits = &blueprint.inputs.deposits;
    let strengths = blueprint.list_solid_strengths();
    let mut solids = deposits.solids.clone();
    for (solid, rays) in solids.iter_mut().zip(&deposits.anchor_rays) {
        let [presence_strength, strength] = strengths[solid.process as usize];
        let step = rays[0].step.as_vec3();
        match rays.map(|ray| march_anchor_ray(bedrock, &ray)) {
            [Some(start_shift), Some(end_shift)] if solid.strength_threshold < presence_strength => {
                solid.shape.offset +=
                    step * start_shift + solid.shape.zero_strength_offset * (1.0 - strength);
                solid.shape.length += solid.length_compensation * start_shift;
                solid.shear = step.y * (end_shift - start_shift) / solid.shape.length;
            }
            _ => solid.shape.offset.y = ABSENT_OFFSET,
        }
    }
    solids
}
