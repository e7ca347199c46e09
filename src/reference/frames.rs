//! Blends the flow frames at the brick corners of each chunk, and interpolates them within a brick.

use bytemuck::Zeroable;
use glam::{IVec3, Vec3, Vec4};
use rayon::prelude::*;

use crate::{
    Blueprint,
    blueprint::RemeshPatch,
    field::{
        BRICK_SIZE, CHUNK_SIZE, VoxelGrid,
        frame::{
            CHUNK_CORNERS, FRAME_TEXELS, FlowFrame, FlowSource, SIDE_FRAME_HEIGHT, WEIGHT_THRESHOLD,
            WETNESS_WEIGHT_INDEX, get_corner_index,
        },
        sample_context::SampleContext,
    },
    math::{get_corner_offset, interpolate_trilinear, iterate_lattice},
};

const TEXEL_COUNT: usize = FRAME_TEXELS as usize;

pub(super) fn blend_frames(blueprint: &Blueprint) -> Vec<[FlowFrame; CHUNK_CORNERS]> {
    let inputs = &blueprint.inputs;
    inputs.work.tasks[inputs.work.frames.clone()]
        .par_iter()
        .map(|task| {
            let first_brick = inputs.bricks.coordinates[task.slot as usize] & !(CHUNK_SIZE - 1);
            let sources = inputs.work.list_members(task).map(|member| &inputs.sources[member]);
            blend_chunk_frames(blueprint, sources.collect(), first_brick)
        })
        .collect()
}

/// The frames of each of the patch's `frame_chunks`.
pub(super) fn blend_patch_frames(
    blueprint: &Blueprint,
    patch: &RemeshPatch,
) -> Vec<[FlowFrame; CHUNK_CORNERS]> {
    patch.work.tasks[patch.work.frames.clone()]
        .par_iter()
        .map(|task| {
            let sources = patch.work.list_members(task).map(|member| &patch.sources[member]);
            blend_chunk_frames(
                blueprint,
                sources.collect(),
                patch.frame_chunks[task.slot as usize] * CHUNK_SIZE,
            )
        })
        .collect()
}

fn blend_chunk_frames(
    blueprint: &Blueprint,
    sources: Vec<&FlowSource>,
    first_brick: IVec3,
) -> [FlowFrame; CHUNK_CORNERS] {
    let mut frames = [FlowFrame::zeroed(); CHUNK_CORNERS];
    for (frame, corner) in frames.iter_mut().zip(iterate_lattice(IVec3::ZERO, IVec3::splat(CHUNK_SIZE))) {
        *frame = blend_frame(blueprint, &sources, (first_brick + corner) * BRICK_SIZE);
    }
    frames
}

/// The weighted mean of `sources` at `cell`, blended with the nearest seam of an endless cave.
fn blend_frame(blueprint: &Blueprint, sources: &[&FlowSource], cell: IVec3) -> FlowFrame {
    let inputs = &blueprint.inputs;
    let voxel_size = inputs.bricks.grid.voxel_size;
    let mut sums = [Vec4::ZERO; TEXEL_COUNT];
    let mut weight_sum = 1e-20;
    for source in sources {
        let offset = compute_source_offset(source, cell, voxel_size);
        let weight = source.compute_blend_weight(offset);
        for (sum, texel) in sums.iter_mut().zip(get_source_texels(source, offset)) {
            *sum += texel * weight;
        }
        weight_sum += weight;
    }
    let mut means = neutralize_at_side(sums.map(|sum| sum / weight_sum), &inputs.bricks.grid, cell);
    let nearest_seam = inputs.sources[..inputs.seam_source_count]
        .iter()
        .map(|seam| (compute_source_offset(seam, cell, voxel_size), seam))
        .min_by_key(|(offset, _)| offset.length_squared().to_bits());
    if let Some((offset, seam)) = nearest_seam
        && let region_weight = seam.compute_seam_blend(offset, inputs.bricks.grid.compute_depth_in_box(cell))
        && region_weight < 1.0
    {
        let seam_texels = get_source_texels(seam, offset);
        for (mean, seam_texel) in means.iter_mut().zip(seam_texels) {
            *mean = seam_texel + (*mean - seam_texel) * region_weight;
        }
    }
    let mut frame: FlowFrame = bytemuck::cast(means.map(|mean| mean.to_array()));
    frame.weights =
        frame.weights.map(|weight| ((weight - WEIGHT_THRESHOLD) / (1.0 - WEIGHT_THRESHOLD)).max(0.0));
    frame
}

/// Replaces the height and the wetness weight of the region's frame, if `cell` is a corner of a brick at a side of an
/// endless region. The next region knows neither.
fn neutralize_at_side(means: [Vec4; TEXEL_COUNT], grid: &VoxelGrid, cell: IVec3) -> [Vec4; TEXEL_COUNT] {
    let mut frame: FlowFrame = bytemuck::cast(means.map(|mean| mean.to_array()));
    if grid.halo > 0 && grid.compute_depth_in_box(cell) < BRICK_SIZE as f32 * grid.voxel_size {
        frame.height = SIDE_FRAME_HEIGHT;
        frame.weights[WETNESS_WEIGHT_INDEX as usize] = 0.0;
    }
    bytemuck::cast::<FlowFrame, [[f32; 4]; TEXEL_COUNT]>(frame).map(Vec4::from)
}

/// The position of `cell` relative to `source`, in metres.
fn compute_source_offset(source: &FlowSource, cell: IVec3, voxel_size: f32) -> Vec3 {
    (cell - source.cell).as_vec3() * voxel_size - source.offset
}

/// The source's frame, with the height of the point at `offset` from it.
fn get_source_texels(source: &FlowSource, offset: Vec3) -> [Vec4; TEXEL_COUNT] {
    let frame = FlowFrame { height: source.frame.height + offset.y, ..source.frame };
    bytemuck::cast::<FlowFrame, [[f32; 4]; TEXEL_COUNT]>(frame).map(Vec4::from)
}

/// The frames at the corners of one brick. A `fraction` argument is a position within the brick, in `[0, 1]³`.
pub(super) struct BrickFrames([FlowFrame; 8]);

impl BrickFrames {
    pub fn new(blueprint: &Blueprint, frames: &[[FlowFrame; CHUNK_CORNERS]], brick: IVec3) -> Self {
        Self::from_chunk(&frames[blueprint.inputs.bricks.find_chunk_index(brick)], brick)
    }

    /// `frames` are those of the chunk that contains `brick`.
    pub fn from_chunk(frames: &[FlowFrame; CHUNK_CORNERS], brick: IVec3) -> Self {
        Self(std::array::from_fn(|index| {
            frames[get_corner_index((brick & (CHUNK_SIZE - 1)) + get_corner_offset(index))]
        }))
    }

    /// The flow direction (`xyz`) and the logarithm of the speed (`w`).
    pub fn sample_flow(&self, fraction: Vec3) -> Vec4 {
        interpolate_trilinear(fraction, |index| self.0[index].flow.extend(self.0[index].log_speed))
    }

    /// The height, radius, reactant and exposure.
    pub fn sample_passage(&self, fraction: Vec3) -> Vec4 {
        interpolate_trilinear(fraction, |index| {
            let frame = &self.0[index];
            Vec4::new(frame.height, frame.radius, frame.reactant, frame.exposure)
        })
    }

    pub fn sample_weight(&self, fraction: Vec3, weight_index: usize) -> f32 {
        interpolate_trilinear(fraction, |index| self.0[index].weights[weight_index])
    }

    /// The context of the sample at `local` in this brick, with a `facing` of 0 and a process weight of 1.
    pub fn create_sample_context<'a>(
        &self,
        blueprint: &'a Blueprint,
        seed: u32,
        slot: usize,
        local: IVec3,
    ) -> SampleContext<'a> {
        let bricks = &blueprint.inputs.bricks;
        let fraction = local.as_vec3() / BRICK_SIZE as f32;
        let cell = bricks.get_first_cell(slot) + local;
        let flow = self.sample_flow(fraction);
        let [height, radius, reactant, exposure] = self.sample_passage(fraction).to_array();
        SampleContext {
            recipe: &blueprint.recipe,
            strata: &blueprint.inputs.strata,
            seed,
            voxel_size: bricks.grid.voxel_size,
            cell: bricks.grid.origin + cell,
            position: bricks.grid.cell_to_position(cell),
            facing: 0.0,
            weight: 1.0,
            strength: 1.0,
            flow: flow.truncate(),
            log_speed: flow.w,
            height,
            radius,
            reactant,
            exposure,
        }
    }
}
