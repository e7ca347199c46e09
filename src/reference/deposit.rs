//! Adds one process's solids to the field, or subtracts them from it.

use std::cell::LazyCell;

use glam::IVec3;

use super::{atlas::Atlas, tasks::update_samples};
use crate::{
    Blueprint,
    field::sdf::{
        coating::filter_distance,
        solid::{ABSENT_OFFSET, AnalyticSolid, COATING, TERRACES},
    },
    math::noise::smooth_max,
    process::ProcessId,
    report::PassStatistics,
};

/// The low-pass filtered distance to the bedrock at `cell`, which is in the brick in `slot`, in metres.
fn filter_bedrock(atlas: &Atlas, slot: usize, cell: IVec3) -> f32 {
    let bricks = &atlas.field.bricks;
    let local = cell - bricks.get_first_cell(slot);
    filter_distance(bricks.truncation, |offset, y| {
        // The rock outside an open side of the box is not a wall.
        let column = if bricks.grid.contains((cell + offset).with_y(0)) { local + offset } else { local };
        atlas.sample_bedrock_near(slot, column + IVec3::Y * y)
    })
}

/// The value of `cell`, which is in the brick in `slot`, after `terraces` are added.
fn apply_terraces(atlas: &Atlas, terraces: &AnalyticSolid, slot: usize, cell: IVec3, before: f32) -> f32 {
    let bricks = &atlas.field.bricks;
    let voxel_size = bricks.grid.voxel_size;
    let first_cell = bricks.get_first_cell(slot);
    let base = cell.with_y(first_cell.y);
    let sample_bedrock = |offset: IVec3| atlas.sample_bedrock_near(slot, base - first_cell + offset);
    terraces.find_column_floor(base, voxel_size, sample_bedrock).map_or(before, |floor| {
        let point = terraces.shape.get_relative_position(cell, voxel_size);
        smooth_max(before, terraces.evaluate_terraces(point, &floor, voxel_size), terraces.blend_width)
    })
}

pub(super) fn deposit_solids(blueprint: &Blueprint, process: ProcessId, atlas: &mut Atlas) -> PassStatistics {
    let bricks = &blueprint.inputs.final_bricks;
    let deposits = &*blueprint.inputs.deposits;
    let work = &deposits.work;
    let tasks = &work.tasks[deposits.process_tasks[process].clone()];
    let mut distance = std::mem::take(&mut atlas.field.distance);
    let statistics = update_samples(bricks, tasks, &mut distance, |task, cell, initial| {
        let bedrock = LazyCell::new(|| filter_bedrock(atlas, task.slot as usize, cell));
        let solids = work.list_members(task).map(|member| &atlas.anchored_solids[member]);
        solids.filter(|solid| solid.shape.offset.y != ABSENT_OFFSET).fold(initial, |value, solid| {
            let point = solid.shape.get_relative_position(cell, bricks.grid.voxel_size);
            let after = match solid.kind {
                COATING => solid.apply_coating(point, value, bricks.truncation, || *bedrock),
                TERRACES => apply_terraces(atlas, solid, task.slot as usize, cell, value),
                _ => solid.apply_solid(point, value),
            };
            after.clamp(-bricks.truncation, bricks.truncation)
        })
    });
    atlas.field.distance = distance;
    statistics
}
