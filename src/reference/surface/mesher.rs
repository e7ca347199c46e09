//! The inputs that all surface passes share.

use glam::{IVec3, Vec2, Vec4};

use crate::{
    Blueprint,
    blueprint::RemeshPatch,
    field::{bricks::get_chunk_coordinate, sdf::solid::FIRST_DEPOSIT_GROUP},
    mesh::{
        MaterialWeights,
        surface_constants::{COVERAGE_FADE_WIDTH, WETNESS_FADE_WIDTH},
    },
    reference::{atlas::Atlas, frames::BrickFrames},
};

/// Builds the mesh of a generated field.
#[derive(Clone, Copy)]
pub(crate) struct SurfaceMesher<'a> {
    pub blueprint: &'a Blueprint,
    pub atlas: &'a Atlas,
    /// If set, `atlas` has only the bricks and the frames of this patch, and only its chunks are meshed.
    pub patch: Option<&'a RemeshPatch>,
}

impl<'a> SurfaceMesher<'a> {
    /// The indices of the solids that overlap the brick at `slot` of the atlas.
    pub(super) fn get_brick_solids(self, slot: Option<usize>) -> &'a [u32] {
        let inputs = &self.blueprint.inputs;
        let blueprint_slot = match self.patch {
            Some(_) => {
                slot.and_then(|slot| inputs.final_bricks.find_slot(self.atlas.field.bricks.coordinates[slot]))
            }
            None => slot,
        };
        blueprint_slot.map_or(&[][..], |slot| inputs.deposits.get_brick_solids(slot))
    }

    /// `brick` is a coordinate before supersampling.
    pub(super) fn get_brick_frames(self, brick: IVec3) -> BrickFrames {
        let Some(patch) = self.patch else {
            return BrickFrames::new(self.blueprint, &self.atlas.frames, brick);
        };
        let index = patch.frame_chunks.iter().position(|&chunk| chunk == get_chunk_coordinate(brick));
        BrickFrames::from_chunk(&self.atlas.frames[index.unwrap_or_default()], brick)
    }
}

/// The index of a vertex's group: that of the greatest deposit weight if it exceeds the rock's, or else dry or wet wall.
pub(super) fn select_group(weights: &MaterialWeights) -> usize {
    let max_weight = weights.deposits.into_iter().fold(f32::MIN, f32::max);
    match weights.deposits.iter().position(|&weight| weight == max_weight) {
        Some(deposit) if max_weight > weights.rock => FIRST_DEPOSIT_GROUP as usize + deposit,
        _ => usize::from(weights.wet > 0.0),
    }
}

/// [`Vertex::weights`](crate::Vertex::weights). The coverages are the sparsemax of the material weights: their
/// Euclidean projection on to the simplex, which is linear across a border and exactly 0 away from it.
pub(super) fn encode_coverage(weights: &MaterialWeights, truncation: f32) -> [u8; 4] {
    let [calcite, blocks, sediment] = weights.deposits;
    // A solid at the truncation distance is absent, even where the rock's weight is as low.
    let solids = Vec2::new(calcite, blocks);
    let solids = solids.min(2.0 * solids + truncation - COVERAGE_FADE_WIDTH);
    let scores = solids.extend(sediment).extend(weights.rock) / COVERAGE_FADE_WIDTH;
    let threshold = scores.to_array().into_iter().fold(f32::MIN, |threshold, score| {
        let is_included = Vec4::from(scores.cmpge(Vec4::splat(score)));
        threshold.max((scores.dot(is_included) - 1.0) / is_included.element_sum())
    });
    let wetness = 0.5 + 0.5 * weights.wet / WETNESS_FADE_WIDTH;
    [wetness, scores.x - threshold, scores.y - threshold, scores.z - threshold]
        .map(|coverage| (coverage * 255.0).round() as u8)
}
