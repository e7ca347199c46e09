//! Subtracts one process's features from the rock.

use super::{atlas::Atlas, tasks::update_samples};
use crate::{
    Blueprint,
    blueprint::Step,
    field::sdf::shape::{FAR_DISTANCE, LIP_BLEND},
    math::noise::smooth_min,
    process::{PROCESSES, ProcessId},
    recipe::Stage,
    report::PassStatistics,
};

pub(super) fn carve_features(blueprint: &Blueprint, process: ProcessId, atlas: &mut Atlas) -> PassStatistics {
    let inputs = &blueprint.inputs;
    let grid = inputs.bricks.grid;
    let strength = PROCESSES[process].get_strength(&blueprint.recipe);
    let max_depth = blueprint.get_max_carve_depth(Step::Carve(process));
    let channel = if Step::Carve(process).stage() == Stage::Shapes {
        &mut atlas.base
    } else {
        &mut atlas.field.distance
    };
    let tasks = &inputs.work.tasks[inputs.work.forms[process].clone()];
    update_samples(&inputs.bricks, tasks, channel, |task, cell, before| {
        let nearest = inputs
            .work
            .list_members(task)
            .map(|member| &inputs.shapes[member])
            .map(|shape| {
                shape.distance_at_strength(shape.get_relative_position(cell, grid.voxel_size), strength)
            })
            .fold(FAR_DISTANCE, f32::min);
        smooth_min(before, nearest, LIP_BLEND).max(before - max_depth).max(-grid.truncation())
    })
}
