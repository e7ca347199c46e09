//! Finds the solid that forms the surface at a point, and the material weight of each deposit group there.

use glam::{IVec3, Vec3};

use super::mesher::SurfaceMesher;
use crate::{
    field::sdf::solid::{AnalyticSolid, CAVITY_GROUP, FIRST_DEPOSIT_GROUP},
    math::noise::smooth_step,
    mesh::surface_constants::{
        ANALYTIC_FADE_END, ANALYTIC_FADE_START, FILLET_FADE_START, FILLET_MARGIN_VOXELS,
    },
};

pub(super) struct SolidQuery<'a> {
    /// The depth of the point inside the coating of each deposit group, in metres.
    pub deposits: [f32; 3],
    /// The nearest solid and its [analytic weight](compute_analytic_weight), if that is positive.
    pub analytic: Option<(&'a AnalyticSolid, f32)>,
}

impl<'a> SurfaceMesher<'a> {
    /// `offset` is the point's position relative to `cell`, and `rock_depth` is its depth in the eroded rock, in metres.
    pub(super) fn query_solids(
        self,
        slot: Option<usize>,
        cell: IVec3,
        offset: Vec3,
        rock_depth: f32,
    ) -> SolidQuery<'a> {
        let inputs = &self.blueprint.inputs;
        let voxel_size = inputs.final_bricks.grid.voxel_size;
        let truncation = inputs.final_bricks.truncation;
        let mut deposits = [-truncation; 3];
        let mut nearest = None;
        let mut cover = 0f32;
        let [mut nearest_distance, mut second_distance] = [truncation; 2];
        for &index in self.get_brick_solids(slot) {
            let solid = &self.atlas.anchored_solids[index as usize];
            let point = solid.shape.get_relative_position(cell, voxel_size) + offset;
            let [value, thickness] = if solid.is_conformal() {
                solid.evaluate_material(point)
            } else {
                [solid.evaluate_solid(point), 0.0]
            };
            cover = cover.max(thickness);
            if let Some(deposit) = solid.group.checked_sub(FIRST_DEPOSIT_GROUP) {
                deposits[deposit as usize] = deposits[deposit as usize].max(value + solid.coating_width);
            }
            if solid.is_conformal() {
                continue;
            }
            if value.abs() < nearest_distance {
                nearest = Some(solid);
            }
            second_distance = second_distance.min(nearest_distance.max(value.abs()));
            nearest_distance = nearest_distance.min(value.abs());
        }
        let analytic = nearest
            .map(|solid| {
                (
                    solid,
                    compute_analytic_weight(
                        solid,
                        [nearest_distance, second_distance],
                        [rock_depth, cover],
                        voxel_size,
                    ),
                )
            })
            .filter(|&(_, weight)| weight > 0.0);
        SolidQuery { deposits, analytic }
    }
}

/// 1 where the surface is that of `solid` alone, falling to 0 in a fillet with the rock or with another solid. `cover` is
/// an upper bound on the thickness of conformal calcite, in metres.
fn compute_analytic_weight(
    solid: &AnalyticSolid,
    [nearest_distance, second_distance]: [f32; 2],
    [rock_depth, cover]: [f32; 2],
    voxel_size: f32,
) -> f32 {
    let fillet_width = solid.blend_width + FILLET_MARGIN_VOXELS * voxel_size;
    let thickness = if solid.group == CAVITY_GROUP { rock_depth } else { -rock_depth };
    smooth_step(ANALYTIC_FADE_END, ANALYTIC_FADE_START, nearest_distance / voxel_size)
        * smooth_step(FILLET_FADE_START * fillet_width, fillet_width, thickness - cover)
        * smooth_step(0.0, fillet_width, second_distance - nearest_distance)
}
