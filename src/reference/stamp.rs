//! Applies the stamps: the user's closed meshes, as air or as rock.

use glam::IVec3;

use super::{atlas::Atlas, tasks::update_samples};
use crate::{
    Blueprint,
    blueprint::{PassInputs, StampPass},
    field::{
        BRICK_SIZE, Samples, get_sample_index,
        sdf::stamp::{STAMP_BIAS_VOXELS, STAMP_BLEND, STAMP_CLUSTER_SIZE},
    },
    math::noise::smooth_max,
};

/// A stamp's sign, and the depth of `cell` inside it, which is exact up to `range` metres.
fn sample_stamp(
    inputs: &PassInputs,
    overlap_index: usize,
    cell: IVec3,
    voxel_size: f32,
    range: f32,
) -> (f32, f32) {
    let stamps = &inputs.stamps;
    let overlap = &stamps.overlaps[overlap_index];
    let point = cell.as_vec3() * voxel_size;
    let mut nearest = (range + overlap.dilation) * (range + overlap.dilation);
    for &cluster in &inputs.work.members[overlap.first as usize..][..overlap.count as usize] {
        let [lower, upper] = stamps.clusters[cluster as usize].map(|corner| corner.truncate());
        if point.distance_squared(point.clamp(lower, upper)) < nearest {
            for triangle in
                &stamps.triangles[(STAMP_CLUSTER_SIZE * cluster) as usize..][..STAMP_CLUSTER_SIZE as usize]
            {
                nearest = nearest.min(triangle.compute_squared_distance(point));
            }
        }
    }
    let bit = get_sample_index(cell & (BRICK_SIZE - 1));
    let is_inside = overlap.inside_bits[bit / 32] >> (bit % 32) & 1 != 0;
    let depth = if is_inside { nearest.sqrt() } else { -nearest.sqrt() } + overlap.dilation;
    (overlap.sign, depth + STAMP_BIAS_VOXELS * voxel_size)
}

pub(super) fn apply_eroded_stamps(blueprint: &Blueprint, base: &mut [Samples]) {
    let inputs = &blueprint.inputs;
    let grid = inputs.bricks.grid;
    let tasks = &inputs.work.tasks[inputs.stamps.get_tasks(StampPass::Eroded)];
    update_samples(&inputs.bricks, tasks, base, |task, cell, before| {
        inputs.work.list_members(task).fold(before, |value, member| {
            let range = grid.band_width() + 2.0 * STAMP_BLEND;
            let (sign, depth) = sample_stamp(inputs, member, cell, grid.voxel_size, range);
            (sign * smooth_max(sign * value, depth, STAMP_BLEND)).clamp(-grid.truncation(), grid.band_width())
        })
    });
}

/// The bedrock channel also changes, so that added rock is not classified as a deposit.
pub(super) fn apply_exact_stamps(blueprint: &Blueprint, pass: StampPass, atlas: &mut Atlas) {
    let inputs = &blueprint.inputs;
    let bricks = &inputs.final_bricks;
    let grid = bricks.grid;
    let border_layer_count = blueprint.recipe.boundary.protected_layer_count();
    let tasks = &inputs.work.tasks[inputs.stamps.get_tasks(pass)];
    for channel in [&mut atlas.field.distance, &mut atlas.bedrock] {
        update_samples(bricks, tasks, channel, |task, cell, before| {
            if !grid.contains(cell - border_layer_count) || !grid.contains(cell + border_layer_count) {
                return before;
            }
            inputs.work.list_members(task).fold(before, |value, member| {
                let range = bricks.truncation + grid.voxel_size;
                let (sign, depth) = sample_stamp(inputs, member, cell, grid.voxel_size, range);
                sign * (sign * value).max(depth).min(bricks.truncation)
            })
        });
    }
}
