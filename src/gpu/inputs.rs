//! Uploads a blueprint, and allocates the buffers and textures that its passes write.

use super::{
    ids::{BufferId, TextureId},
    layout::{
        BrickRecord, GridUniform, INDIRECT_HEADER_BYTES, LIST_COUNT, WORD_BYTES, encode_recipe_uniform,
    },
    resources::Resources,
    strength_overrides::encode_strength_overrides,
};
use crate::{Blueprint, Result, field::bricks::BrickRef, recipe::Stage};

/// The atlas channels that have one sample for each voxel before supersampling.
const COARSE_CHANNELS: [TextureId; 8] = [
    TextureId::Base,
    TextureId::Chemical,
    TextureId::Mechanical,
    TextureId::Crest,
    TextureId::SavedChemical,
    TextureId::SavedMechanical,
    TextureId::Distance,
    TextureId::EtchPattern,
];

/// The inputs that are uploaded together, in order. A group is uploaded when a pass first reads it, so the device
/// runs the earlier passes while the CPU completes it. No group depends on process strengths.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum InputGroup {
    Shapes,
    Topology,
    Deposits,
}

impl InputGroup {
    /// The last group that the passes of `stage` read.
    pub fn from_stage(stage: Stage) -> Self {
        match stage {
            _ if stage <= Stage::Shapes => Self::Shapes,
            _ if stage < Stage::Deposits => Self::Topology,
            _ => Self::Deposits,
        }
    }

    /// Whether uploading the groups up to this one would wait for another thread.
    pub fn is_pending(self, blueprint: &Blueprint) -> bool {
        let inputs = &blueprint.inputs;
        self >= Self::Topology
            && (inputs.bricks.topology.is_pending() || inputs.final_bricks.topology.is_pending())
            || self >= Self::Deposits && inputs.deposits.is_pending()
    }
}

pub(super) fn is_supersampled(blueprint: &Blueprint) -> bool {
    blueprint.recipe.surface.supersample == 2
}

/// The texture that holds the field before any deposit, on the final bricks.
pub(super) fn select_bedrock_texture(blueprint: &Blueprint) -> TextureId {
    if is_supersampled(blueprint) { TextureId::Fine } else { TextureId::Distance }
}

/// Uploads the inputs that depend on process strengths.
pub(super) fn upload_recipe(resources: &mut Resources, blueprint: &Blueprint) -> Result<()> {
    resources.upload_buffer(BufferId::Recipe, &encode_recipe_uniform(&blueprint.recipe))?;
    if let Some(texels) = encode_strength_overrides(&blueprint.recipe) {
        resources.upload_table(TextureId::StrengthOverrides, &texels)?;
    }
    resources.upload_buffer(BufferId::Strengths, &blueprint.list_solid_strengths())
}

/// Uploads [`InputGroup::Shapes`], and allocates the outputs.
pub(super) fn upload_shape_inputs(resources: &mut Resources, blueprint: &Blueprint) -> Result<()> {
    let inputs = &blueprint.inputs;
    resources.upload_buffer(BufferId::Grid, &[GridUniform::new(&inputs.bricks)])?;
    resources.upload_table(TextureId::Bricks, &BrickRecord::from_bricks(&inputs.bricks, None))?;
    resources.upload_tasks(TextureId::Tasks, &inputs.work.tasks)?;
    resources.upload_table(TextureId::Members, &inputs.work.members)?;
    resources.upload_table(TextureId::Shapes, &inputs.shapes)?;
    resources.upload_table(TextureId::Sources, &inputs.sources)?;
    resources.upload_buffer(BufferId::Strata, &[inputs.strata.uniform])?;
    resources.upload_table(TextureId::BedProfile, &inputs.strata.profile)?;
    resources.upload_table(TextureId::JointTable, &inputs.strata.joints)?;
    if !inputs.stamps.overlaps.is_empty() {
        resources.upload_table(TextureId::StampTriangles, &inputs.stamps.triangles)?;
        resources.upload_table(TextureId::StampClusters, &inputs.stamps.clusters)?;
        resources.upload_table(TextureId::StampOverlaps, &inputs.stamps.overlaps)?;
    }
    reserve_outputs(resources, blueprint)
}

/// Uploads and submits the groups after `uploaded_group`, up to `required_group`. It waits for their preparation.
pub(super) fn upload_later_inputs(
    resources: &mut Resources,
    blueprint: &Blueprint,
    uploaded_group: &mut InputGroup,
    required_group: InputGroup,
) -> Result<()> {
    let is_missing = |group: InputGroup| *uploaded_group < group && group <= required_group;
    if is_missing(InputGroup::Topology) {
        upload_topology(resources, blueprint)?;
    }
    if is_missing(InputGroup::Deposits) {
        upload_deposits(resources, blueprint)?;
    }
    resources.submit_uploads();
    *uploaded_group = required_group.max(*uploaded_group);
    Ok(())
}

fn upload_topology(resources: &mut Resources, blueprint: &Blueprint) -> Result<()> {
    let inputs = &blueprint.inputs;
    let final_bricks = &*inputs.final_bricks;
    let coarse_bricks = is_supersampled(blueprint).then_some(&*inputs.bricks);
    resources.upload_table(TextureId::CorridorSegments, &inputs.corridor_segments)?;
    resources.upload_buffer(BufferId::Brushes, &inputs.edits.brushes)?;
    if !inputs.edits.filters.is_empty() {
        resources.upload_buffer(BufferId::Filters, &inputs.edits.filters)?;
    }
    if !inputs.ground.tiles.is_empty() {
        resources.upload_table(TextureId::GroundTiles, &inputs.ground.tiles)?;
    }
    upload_clip_inputs(resources, blueprint)?;
    resources.upload_buffer(BufferId::FinalGrid, &[GridUniform::new(final_bricks)])?;
    resources.upload_table(TextureId::FinalBricks, &BrickRecord::from_bricks(final_bricks, coarse_bricks))?;
    resources.upload_buffer(BufferId::Neighbours, inputs.bricks.neighbours())?;
    if is_supersampled(blueprint) {
        resources.upload_buffer(BufferId::FineNeighbours, final_bricks.neighbours())?;
    }
    let anchors: Vec<[u32; 2]> = inputs
        .anchor_cells
        .iter()
        .map(|&cell| final_bricks.locate_sample(cell))
        .map(|(brick, sample_index)| [bytemuck::cast(brick), sample_index as u32])
        .collect();
    resources.upload_buffer(BufferId::Anchors, &anchors)
}

/// Uploads the inputs of the clip pass, if the cave has terrain.
pub(super) fn upload_clip_inputs(resources: &mut Resources, blueprint: &Blueprint) -> Result<()> {
    let ground = &blueprint.inputs.ground;
    if !ground.clip_regions.is_empty() {
        resources.upload_buffer(BufferId::ClipRegions, &ground.clip_regions)?;
        resources.upload_buffer(BufferId::ClipHeights, &ground.clip_heights)?;
    }
    Ok(())
}

fn upload_deposits(resources: &mut Resources, blueprint: &Blueprint) -> Result<()> {
    let deposits = &*blueprint.inputs.deposits;
    resources.upload_table(TextureId::Solids, &deposits.solids)?;
    resources.upload_buffer(BufferId::AnchorRays, &deposits.anchor_rays)?;
    resources.upload_buffer(BufferId::BrickSolids, &deposits.brick_solids)?;
    resources.upload_tasks(TextureId::DepositTasks, &deposits.work.tasks)?;
    resources.upload_table(TextureId::DepositMembers, &deposits.work.members)?;
    resources.reserve_table(TextureId::AnchoredSolids, size_of_val(deposits.solids.as_slice()))?;
    Ok(())
}

fn reserve_outputs(resources: &mut Resources, blueprint: &Blueprint) -> Result<()> {
    let inputs = &blueprint.inputs;
    let brick_count = inputs.bricks.len();
    let final_brick_count = inputs.final_bricks.len();
    let neighbour_bytes = (size_of::<[BrickRef; 27]>() * final_brick_count) as u64;
    let list_bytes = INDIRECT_HEADER_BYTES + WORD_BYTES * brick_count as u64;
    resources.reserve_buffer(BufferId::FinalNeighbours, neighbour_bytes)?;
    resources.reserve_buffer(BufferId::Lists, u64::from(LIST_COUNT) * list_bytes)?;
    resources.reserve_buffer(BufferId::BrickMarks, WORD_BYTES * brick_count as u64)?;
    resources.reserve_frames(inputs.bricks.chunks.len())?;
    reserve_channels(resources, blueprint)
}

/// Allocates the atlas. The larger channels come first, because a smaller one may share their storage.
pub(super) fn reserve_channels(resources: &mut Resources, blueprint: &Blueprint) -> Result<()> {
    let brick_count = blueprint.inputs.bricks.len();
    let final_brick_count = blueprint.inputs.final_bricks.len();
    resources.reserve_atlas(TextureId::Finished, final_brick_count.max(brick_count))?;
    resources.reserve_atlas(select_bedrock_texture(blueprint), final_brick_count)?;
    for channel in COARSE_CHANNELS {
        resources.reserve_atlas(channel, brick_count)?;
    }
    resources.reserve_atlas(TextureId::Zeros, 1)
}
