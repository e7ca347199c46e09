//! The CPU storage of a field during generation.

use glam::IVec3;
use rayon::prelude::*;

use crate::{
    Blueprint, Error, Field, Result,
    field::{
        BRICK_SAMPLES, Samples,
        frame::{CHUNK_CORNERS, FlowFrame},
        sdf::solid::AnalyticSolid,
    },
};

/// Peak memory use, in channels for each brick before supersampling.
const WORKING_CHANNEL_COUNT: usize = 7;
/// Additional peak memory use, in channels for each final brick.
const MESHING_CHANNEL_COUNT: usize = 4;

/// Every channel of a field during generation.
#[derive(Clone, Debug)]
pub(crate) struct Atlas {
    /// The flow frames of each chunk.
    pub frames: Vec<[FlowFrame; CHUNK_CORNERS]>,
    /// The distance to the carved shapes, before erosion.
    pub base: Vec<Samples>,
    /// The chemical erosion depth, the mechanical erosion depth and the crest mask.
    pub erosion: [Vec<Samples>; 3],
    /// A snapshot of the two erosion depths.
    pub saved_erosion: [Vec<Samples>; 2],
    /// It uses the final bricks after `Step::Supersample`.
    pub field: Field,
    /// The field's samples before any deposit.
    pub bedrock: Vec<Samples>,
    /// The solids after they are anchored to the eroded rock.
    pub anchored_solids: Vec<AnalyticSolid>,
}

impl Atlas {
    pub fn new(blueprint: &Blueprint) -> Result<Self> {
        let bricks = &blueprint.inputs.bricks;
        // A failed allocation aborts the process, so test that the peak size can be reserved.
        let peak_bytes = (WORKING_CHANNEL_COUNT * bricks.len()
            + MESHING_CHANNEL_COUNT * blueprint.inputs.final_bricks.len())
            * size_of::<Samples>();
        let mut reservation: Vec<u8> = Vec::new();
        reservation
            .try_reserve_exact(peak_bytes)
            .map_err(|_| Error::out_of_memory(&format!("{} MB", peak_bytes / 1_000_000)))?;
        drop(std::hint::black_box(reservation));
        Ok(Self {
            frames: Vec::new(),
            base: allocate_channel(bricks.len()),
            erosion: std::array::from_fn(|_| allocate_channel(bricks.len())),
            saved_erosion: [Vec::new(), Vec::new()],
            field: Field::new(bricks.clone(), Vec::new()),
            bedrock: Vec::new(),
            anchored_solids: Vec::new(),
        })
    }

    /// The equivalent of [`Field::sample_near`] for the bedrock channel.
    pub(super) fn sample_bedrock_near(&self, slot: usize, local: IVec3) -> f32 {
        let (brick_ref, index) = self.field.bricks.locate_sample_near(slot, local);
        brick_ref.slot().map_or_else(|| self.field.sample_near(slot, local), |slot| self.bedrock[slot][index])
    }

    /// The size of the channels and frames, in bytes.
    pub fn count_bytes(&self) -> u64 {
        let channels = [&self.base, &self.field.distance, &self.bedrock]
            .into_iter()
            .chain(&self.erosion)
            .chain(&self.saved_erosion);
        channels.map(|channel| size_of_val(channel.as_slice()) as u64).sum::<u64>()
            + size_of_val(self.frames.as_slice()) as u64
    }
}

fn allocate_channel(brick_count: usize) -> Vec<Samples> {
    rayon::iter::repeat_n([0.0; BRICK_SAMPLES], brick_count).collect()
}
