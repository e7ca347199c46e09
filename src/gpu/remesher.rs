//! Remeshes the chunks that an edit has changed, with the pipeline's kernels.
//!
//! The same kernels give the same bits for the same samples, so a new chunk matches its old neighbours exactly.

use std::sync::Arc;

use super::{
    args::Args,
    context::ComputeContext,
    ids::{BufferId, KernelId, TextureId},
    inputs::{upload_clip_inputs, upload_recipe},
    layout::{BrickRecord, GridUniform},
    mesh::GpuMesh,
    mesh_passes::MeshInput,
    pipeline::Pipeline,
    recorder::DispatchSize,
    resources::Resources,
};
use crate::{Blueprint, Result, blueprint::RemeshPatch, field::CHUNK_SIZE};

#[derive(Debug)]
pub(crate) struct ChunkRemesher {
    context: ComputeContext,
}

impl ChunkRemesher {
    /// The remesher owns its buffers, so `pipeline` can start another job.
    pub fn new(pipeline: &Pipeline) -> Result<Self> {
        let kernels = pipeline.context.recorder.kernels.clone();
        Ok(Self { context: ComputeContext::new(pipeline.gpu(), kernels)? })
    }

    pub fn upload(&mut self, blueprint: &Blueprint, patch: &RemeshPatch) -> Result<()> {
        self.context.with_error_recovery(|context| {
            let resources = &mut context.recorder.resources;
            upload_recipe(resources, blueprint)?;
            upload_clip_inputs(resources, blueprint)?;
            upload_frame_inputs(resources, blueprint, patch)?;
            upload_mesh_inputs(resources, blueprint, patch)?;
            resources.submit_uploads();
            Ok(())
        })
    }

    /// Records the patch that was uploaded last. Returns `false`, and records nothing, if it is already in flight.
    pub fn record(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        blueprint: &Blueprint,
        patch: &RemeshPatch,
    ) -> Result<bool> {
        if self.context.readback.is_pending() {
            return Ok(false);
        }
        let passes = blueprint.list_mesh_passes();
        let input = MeshInput {
            chunks: &patch.chunks,
            slot_count: patch.coordinates.len(),
            bedrock: select_patch_bedrock(patch),
            has_signs: false,
            ..MeshInput::from_blueprint(blueprint, &passes)
        };
        let frame_tasks = patch.work.frames.clone();
        let frame_size = DispatchSize::Groups(frame_tasks.len());
        let frame_args =
            Args { seam_count: blueprint.inputs.seam_source_count as u32, ..Args::from_range(frame_tasks) };
        self.context.with_error_recovery(|ComputeContext { recorder, page_pool, readback }| {
            recorder.reset();
            recorder.dispatch(KernelId::Frames, frame_args, frame_size, &[])?;
            recorder.queue_checked(|recorder| page_pool.queue_mesh(recorder, input))?;
            recorder.encode_all(encoder)?;
            readback.request(recorder, encoder)?;
            Ok(true)
        })
    }

    /// Returns the patch's mesh once it is complete. After an overflow there is none, and it must be recorded again.
    pub fn poll(&mut self) -> Result<Option<GpuMesh>> {
        self.context.with_error_recovery(|ComputeContext { recorder, page_pool, readback }| {
            let status = readback.poll(recorder)?;
            Ok(status.and_then(|status| page_pool.finish_mesh(recorder.gpu(), &status.page_counts)))
        })
    }
}

/// A patch with no deposits shares one texture between its bedrock and its final field.
fn select_patch_bedrock(patch: &RemeshPatch) -> TextureId {
    let is_shared = patch.samples.iter().all(|[finished, bedrock]| Arc::ptr_eq(finished, bedrock));
    if is_shared { TextureId::Finished } else { TextureId::Distance }
}

fn upload_frame_inputs(resources: &mut Resources, blueprint: &Blueprint, patch: &RemeshPatch) -> Result<()> {
    // The frames kernel locates a chunk through one of its bricks.
    let bricks: Vec<BrickRecord> = std::iter::zip(&patch.frame_chunks, 0..)
        .map(|(&coordinate, chunk)| BrickRecord {
            coordinate: coordinate * CHUNK_SIZE,
            chunk,
            ..Default::default()
        })
        .collect();
    resources.upload_buffer(BufferId::Grid, &[GridUniform::new(&blueprint.inputs.bricks)])?;
    resources.upload_table(TextureId::Bricks, &bricks)?;
    resources.upload_tasks(TextureId::Tasks, &patch.work.tasks)?;
    resources.upload_table(TextureId::Members, &patch.work.members)?;
    resources.upload_table(TextureId::Sources, &patch.sources)?;
    resources.reserve_frames(patch.frame_chunks.len())
}

fn upload_mesh_inputs(resources: &mut Resources, blueprint: &Blueprint, patch: &RemeshPatch) -> Result<()> {
    let mut bricks = BrickRecord::from_chunks(&patch.chunks, &patch.coordinates);
    for (brick, &frame_chunk) in bricks.iter_mut().zip(&patch.frame_chunk_indices) {
        brick.frame_chunk = frame_chunk;
    }
    resources.upload_buffer(BufferId::FinalGrid, &[GridUniform::new(&blueprint.inputs.final_bricks)])?;
    resources.upload_table(TextureId::FinalBricks, &bricks)?;
    resources.upload_buffer(BufferId::FinalNeighbours, &patch.neighbours)?;
    resources.upload_buffer(BufferId::BrickSolids, &patch.brick_solids)?;
    resources.upload_table(TextureId::AnchoredSolids, &patch.anchored_solids)?;
    let bedrock_texture = select_patch_bedrock(patch);
    if bedrock_texture != TextureId::Finished {
        resources.upload_atlas(bedrock_texture, patch.samples.iter().map(|[_, bedrock]| &**bedrock))?;
    }
    resources.upload_atlas(TextureId::Finished, patch.samples.iter().map(|[finished, _]| &**finished))
}
