//! Flood scallops: floods overprint bands of a scalloped passage with younger, smaller scallops. In the middle of a
//! long band, where water backs up, their direction is reversed. Absent if `scallops.history` is 0.

use super::{ErosionChannel, ErosionPass, Process, ProcessId, context::ProcessContext};
use crate::{
    field::sample_context::{Erosion, SampleContext},
    math::{
        noise::smooth_step,
        random::{Random, sample_value_noise},
        streams,
    },
    plan::{STATION_SPACING, WallType},
    recipe::Stage,
};

shader_constants! {
    /// The length of a flood scallop in metres, and its minimum in voxels.
    FLOOD_SCALLOP_LENGTH: f32 = 0.6;
    MIN_FLOOD_SCALLOP_VOXELS: f32 = 5.0;
    /// The flattening of their profile, from 0 to 1.
    FLOOD_SCALLOP_FLATTENING: f32 = 0.5;
    /// The process weight encodes both depth and direction. The depth is full from `FULL_DEPTH_WEIGHT`, and the
    /// direction reverses between `FORWARD_WEIGHT` and `REVERSED_WEIGHT`.
    FULL_DEPTH_WEIGHT: f32 = 0.8 * FORWARD_WEIGHT;
    FORWARD_WEIGHT: f32 = 0.45;
    REVERSED_WEIGHT: f32 = 0.9;
    /// They fade in as the older scallops become longer than them by these numbers of octaves.
    OVERPRINT_OCTAVES_START: f32 = 0.1;
    OVERPRINT_OCTAVES_END: f32 = 0.5;
}

/// The length scale of the noise that selects the bands, and the minimum passage radius, in metres.
const BAND_NOISE_SCALE: f32 = 14.0;
const MIN_PASSAGE_RADIUS: f32 = 1.0;
/// The minimum length of a band with reversed flow (about 12 m), and the forward margin at each end, in stations.
const MIN_REVERSED_BAND_LENGTH: usize = 10;
const FORWARD_MARGIN: usize = 2;

pub(super) const PROCESS: Process = Process {
    table: Some(ProcessId::Scallops),
    erosion: Some(ErosionPass {
        stage: Stage::Flow,
        compute_weights,
        output_channels: &[ErosionChannel::Chemical, ErosionChannel::Crest],
        cpu_reference: erode,
        shader: include_str!("../../shaders/process/flood_scallops.wgsl"),
        shader_constants: SHADER_CONSTANTS,
    }),
    ..Process::new(streams::FLOOD_SCALLOPS)
};

fn compute_weights(context: &ProcessContext<'_>, random: &mut Random) -> Vec<f32> {
    let plan = context.plan;
    let mut weights = vec![0.0; plan.stations.len()];
    for passage in &plan.passages {
        let seed = random.next_u32();
        let indexed_stations: Vec<(usize, usize)> = passage.stations.iter().copied().enumerate().collect();
        let bands = indexed_stations.split(|&(index, station_index)| {
            let station = &plan.stations[station_index];
            let noise =
                0.5 + 0.5 * sample_value_noise(seed, index as f32 * STATION_SPACING / BAND_NOISE_SCALE);
            let is_in_band = noise < context.recipe.scallops.history
                && station.wall_type == WallType::Scalloped
                && station.radius() > MIN_PASSAGE_RADIUS;
            !is_in_band
        });
        for band in bands {
            for (index, &(_, station_index)) in band.iter().enumerate() {
                let is_reversed = band.len() >= MIN_REVERSED_BAND_LENGTH
                    && (FORWARD_MARGIN..band.len() - FORWARD_MARGIN).contains(&index);
                weights[station_index] = if is_reversed { 1.0 } else { FORWARD_WEIGHT };
            }
        }
    }
    weights
}

fn erode(sample: &SampleContext<'_>, erosion: Erosion) -> Erosion {
    let scallops = &sample.recipe.scallops;
    let scallop_length = FLOOD_SCALLOP_LENGTH.max(MIN_FLOOD_SCALLOP_VOXELS * sample.voxel_size);
    let flow = sample.flow * (1.0 - 2.0 * smooth_step(FORWARD_WEIGHT, REVERSED_WEIGHT, sample.weight));
    let cells = sample.sample_scallop_cells(0, scallop_length, flow, scallops.asymmetry);
    let octaves = sample.compute_log_scallop_length() - scallop_length.log2();
    let overprint_mask = smooth_step(OVERPRINT_OCTAVES_START, OVERPRINT_OCTAVES_END, octaves);
    let intensity = sample.strength * smooth_step(0.0, FULL_DEPTH_WEIGHT, sample.weight) * overprint_mask;
    let depth = intensity * scallop_length * cells.compute_scallop_depth(FLOOD_SCALLOP_FLATTENING);
    Erosion {
        crest: erosion.crest.max(intensity * cells.compute_crest_mask()),
        ..erosion.add_chemical(depth)
    }
}
