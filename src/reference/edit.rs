//! Applies the edits to the final field, one batch at a time.

use glam::IVec3;
use rayon::prelude::*;

use super::{atlas::Atlas, tasks::update_samples};
use crate::{
    Blueprint, Field,
    blueprint::{BrickTask, EditBatch},
    field::Samples,
};

/// The bedrock channel is also edited, so that added rock is not classified as a deposit.
pub(super) fn apply_edits(blueprint: &Blueprint, atlas: &mut Atlas) {
    let inputs = &blueprint.inputs;
    // Each channel is edited as the field's own, which resolves the samples of skipped bricks.
    for _ in 0..2 {
        for batch in &inputs.edits.batches {
            match batch {
                EditBatch::Solids(tasks) => {
                    apply_brushes(blueprint, &inputs.work.tasks[tasks.clone()], &mut atlas.field)
                }
                EditBatch::Filters(tasks) => {
                    apply_filters(blueprint, &inputs.work.tasks[tasks.clone()], &mut atlas.field)
                }
            }
        }
        std::mem::swap(&mut atlas.field.distance, &mut atlas.bedrock);
    }
}

fn apply_brushes(blueprint: &Blueprint, tasks: &[BrickTask], field: &mut Field) {
    let inputs = &blueprint.inputs;
    let bricks = &inputs.final_bricks;
    let border_layer_count = blueprint.recipe.boundary.protected_layer_count();
    update_samples(bricks, tasks, &mut field.distance, |task, cell, before| {
        let brushes = inputs.work.list_members(task).map(|member| &inputs.edits.brushes[member]);
        brushes.fold(before, |value, brush| {
            brush.apply_brush(&bricks.grid, bricks.truncation, border_layer_count, cell, value)
        })
    });
}

fn apply_filters(blueprint: &Blueprint, tasks: &[BrickTask], field: &mut Field) {
    let inputs = &blueprint.inputs;
    let bricks = &inputs.final_bricks;
    let border_layer_count = blueprint.recipe.boundary.protected_layer_count();
    let filter_brick = |task: &BrickTask| {
        let slot = task.slot as usize;
        let filter = &inputs.edits.filters[inputs.work.members[task.first as usize] as usize];
        let get_sample = |cell: IVec3| field.sample_near(slot, cell - bricks.get_first_cell(slot));
        filter.filter_brick(
            &bricks.grid,
            bricks.truncation,
            border_layer_count,
            bricks.coordinates[slot],
            get_sample,
        )
    };
    let filtered: Vec<Samples> = tasks.par_iter().map(filter_brick).collect();
    for (task, samples) in tasks.iter().zip(filtered) {
        field.distance[task.slot as usize] = samples;
    }
}
