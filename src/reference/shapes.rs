//! Evaluates the smooth union of passages, chambers and pillars.

use super::tasks::update_samples;
use crate::{
    Blueprint,
    field::{Samples, sdf::shape::ShapeUnion},
};

pub(super) fn evaluate_shapes(blueprint: &Blueprint, base: &mut [Samples]) {
    let inputs = &blueprint.inputs;
    let grid = inputs.bricks.grid;
    update_samples(&inputs.bricks, &inputs.work.tasks[inputs.work.shapes.clone()], base, |task, cell, _| {
        let mut union = ShapeUnion::EMPTY;
        for shape in inputs.work.list_members(task).map(|member| &inputs.shapes[member]) {
            union =
                union.add_shape(shape, shape.distance(shape.get_relative_position(cell, grid.voxel_size)));
        }
        union.distance().clamp(-grid.truncation(), grid.band_width())
    });
}
