//! A recipe's edits as operations on the grid, and the bricks that they need.

use glam::{IVec3, Vec3};

use crate::{
    Error, Recipe, Result,
    field::{
        VoxelGrid,
        brick_set::BrickSet,
        sdf::{
            brush::Brush,
            filter::{EditOperation, Filter},
        },
    },
    recipe::{Boundary, Edit, EditMode, EditShape},
};

/// The limit on the total brick count of the edits' bounding boxes in one region.
/// Time and memory are proportional to this sum, however few bricks the cave has.
const MAX_BRICK_OVERLAPS: u64 = 25_000_000;
/// The side of a grid that clips no edit, in voxels.
const UNBOUNDED_GRID_SIZE: f32 = (1 << 23) as f32;
/// An edit this many cells from a region cannot overlap it.
const MAX_CELL_DISTANCE: i64 = 1 << 24;

/// The operations of the `edits` that may overlap the final `grid`, whose field is truncated at `truncation` metres.
pub(super) fn build_operations(
    edits: &[Edit],
    recipe: &Recipe,
    grid: &VoxelGrid,
    truncation: f32,
) -> Result<Vec<EditOperation>> {
    let operations: Vec<EditOperation> =
        edits.iter().filter_map(|edit| build_operation(edit, recipe, grid)).collect();
    check_brick_overlaps(
        operations.iter().map(|operation| operation.brush().count_candidate_bricks(grid, truncation)).sum(),
    )?;
    Ok(operations)
}

pub(crate) fn check_brick_overlaps(overlap_count: u64) -> Result<()> {
    if overlap_count > MAX_BRICK_OVERLAPS {
        return Err(Error::TooLarge(format!(
            "the `edits` together span {overlap_count} bricks of samples, and the limit is {MAX_BRICK_OVERLAPS}; \
             use fewer or smaller edits, or larger voxels"
        )));
    }
    Ok(())
}

/// The size of an edit, estimated without a plan.
pub(crate) struct EditSize {
    /// The approximate number of bricks that it may change.
    pub brick_count: f32,
    /// An upper bound on what any region counts for it in [`check_brick_overlaps`].
    pub overlap_count: u64,
}

pub(crate) fn estimate_edit_size(edit: &Edit, recipe: &Recipe) -> EditSize {
    let size = if recipe.has_layout_file() || recipe.boundary == Boundary::Endless {
        Vec3::splat(UNBOUNDED_GRID_SIZE * recipe.voxel_size)
    } else {
        recipe.size.into()
    };
    let grid = VoxelGrid::from_size(size, recipe.voxel_size);
    let final_grid = if recipe.surface.supersample == 2 { grid.to_supersampled() } else { grid };
    let brush = build_brush(&Edit { region: recipe.region, ..edit.clone() }, recipe, &final_grid);
    EditSize {
        brick_count: brush
            .map_or(0.0, |brush| brush.estimate_brick_count(final_grid.voxel_size, grid.truncation())),
        overlap_count: brush.map_or(0, |brush| brush.count_candidate_bricks(&final_grid, grid.truncation())),
    }
}

/// An edit on the final `grid` of a recipe's region, unless it is too far away to overlap it.
pub(crate) fn build_operation(edit: &Edit, recipe: &Recipe, grid: &VoxelGrid) -> Option<EditOperation> {
    let brush = build_brush(edit, recipe, grid)?;
    if edit.mode == EditMode::Solid {
        return Some(EditOperation::Solid(brush));
    }
    let is_smoothing = (edit.mode == EditMode::Smooth).into();
    Some(EditOperation::Filter(Filter { brush, normal: edit.compute_rotation().y_axis, is_smoothing }))
}

fn build_brush(edit: &Edit, recipe: &Recipe, grid: &VoxelGrid) -> Option<Brush> {
    let position = Vec3::from(edit.position);
    let brush = match edit.shape {
        EditShape::Sphere => Brush::capsule(position, Vec3::ZERO, edit.radius, grid.voxel_size),
        EditShape::Capsule => Brush::capsule(position, edit.length.into(), edit.radius, grid.voxel_size),
        EditShape::Box => Brush::cuboid(position, edit.size.into(), edit.compute_rotation(), grid.voxel_size),
    };
    // The offset is an integer number of cells, so two regions compute the same bits for a sample that they share.
    let region_size = (recipe.region_size_in_voxels() * recipe.surface.supersample as i32).as_i64vec3();
    let region_offset = (IVec3::from(edit.region) - IVec3::from(recipe.region)).as_i64vec3();
    let cell = brush.cell.as_i64vec3() + region_offset * region_size;
    let sign = if edit.add { 1.0 } else { -1.0 };
    (cell.abs().max_element() < MAX_CELL_DISTANCE).then(|| Brush { cell: cell.as_ivec3(), sign, ..brush })
}

/// Adds the bricks of `grid` that must be stored for `operations` on `final_grid`. Stops once `reserved` exceeds `limit`.
pub(super) fn reserve_bricks(
    operations: &[EditOperation],
    grid: &VoxelGrid,
    final_grid: VoxelGrid,
    limit: usize,
    reserved: &mut BrickSet,
) {
    let supersample_shift = i32::from(final_grid.voxel_size < grid.voxel_size);
    for brick in operations
        .iter()
        .flat_map(|operation| operation.brush().iterate_bricks(final_grid, grid.truncation()))
    {
        reserved.insert(brick >> supersample_shift);
        if reserved.len() > limit {
            return;
        }
    }
}
