//! Incision: a free-surface stream cuts a narrow, meandering canyon in the floor of an older tube, which gives a
//! keyhole section. The bed never rises downstream, and the ceiling is unchanged. Absent without a stream above the
//! water table.

use std::f32::consts::TAU;

use glam::Vec3;

use super::{
    CarvePass, Process,
    canyon_profile::{compute_bed_heights, find_incised_passages},
    context::ProcessContext,
    interpolation::Interval,
};
use crate::{
    Plan, Recipe,
    field::sdf::shape::{CrossSection, Sweep},
    math::{
        random::{Random, sample_value_noise},
        streams,
    },
    plan::{Passage, STATION_SPACING},
    recipe::Stage,
};

/// The wavelength of the meanders, in metres.
const MEANDER_WAVELENGTH: f32 = 8.0;
/// The amplitude of the noise in the meander phase, in radians.
const PHASE_JITTER: f32 = 2.0;
/// The lateral amplitude of the bed, per metre below the station, down to `MAX_MEANDER_DEPTH` metres.
const MEANDER_SLOPE: f32 = 0.42;
const MAX_MEANDER_DEPTH: f32 = 2.6;
/// The distance from each end of a passage over which the meanders fade in, in stations.
const END_FADE: Interval = Interval(0.0, 2.0);
/// The minimum half-width of a canyon, in metres.
const MIN_HALF_WIDTH: f32 = 0.2;
/// The passage half-width above which a canyon stops widening, in metres.
const MAX_PASSAGE_HALF_WIDTH: f32 = 1.6;
/// The relative amplitude of the noise in the width, and its length scale in metres.
const WIDTH_VARIATION: f32 = 0.25;
const WIDTH_NOISE_SCALE: f32 = 3.0;
/// The minimum depth of a canyon, in metres. Shallower segments are omitted.
const MIN_DEPTH: f32 = 0.15;
const BLUNTNESS: f32 = 0.9;

pub(super) const PROCESS: Process = Process {
    missing_cause_reason: "no stream runs above the water table",
    carving: Some(CarvePass { stage: Stage::Shapes, build_shapes: build_canyons }),
    ..Process::new(streams::INCISION)
};

/// The cross-section of a canyon at one station.
struct CanyonSlice {
    centre: Vec3,
    section: CrossSection,
    /// The depth of the bed below the passage floor.
    depth: f32,
    bed_to_station: Vec3,
}

fn build_canyons(context: &ProcessContext<'_>, random: &mut Random) -> Vec<Sweep> {
    let mut sweeps = Vec::new();
    for passage in find_incised_passages(context.plan) {
        for [start, end] in
            compute_slices(context.recipe, context.plan, passage, random.next_u32()).array_windows()
        {
            let depth = start.depth.max(end.depth);
            if depth > MIN_DEPTH {
                let up = (start.bed_to_station + end.bed_to_station).normalize();
                let sweep = Sweep::new([start.centre, end.centre], [start.section, end.section]);
                sweeps.push(Sweep { up, bluntness: BLUNTNESS, zero_strength_offset: up * depth, ..sweep });
            }
        }
    }
    sweeps
}

fn compute_slices(recipe: &Recipe, plan: &Plan, passage: &Passage, seed: u32) -> Vec<CanyonSlice> {
    let bed_heights = compute_bed_heights(recipe, plan, passage);
    let mut slices = Vec::with_capacity(bed_heights.len());
    for (index, &bed_y) in bed_heights.iter().enumerate() {
        let station = &plan.stations[passage.stations[index]];
        let section = passage.sections[index];
        let arc_length = index as f32 * STATION_SPACING;
        let width_factor = 1.0 + WIDTH_VARIATION * sample_value_noise(seed, arc_length / WIDTH_NOISE_SCALE);
        let half_width =
            (recipe.incision.width * section.half_width.min(MAX_PASSAGE_HALF_WIDTH) * width_factor)
                .max(MIN_HALF_WIDTH);
        let phase = TAU * arc_length / MEANDER_WAVELENGTH
            + PHASE_JITTER * sample_value_noise(seed ^ 1, arc_length / MEANDER_WAVELENGTH);
        let end_fade = END_FADE.smoothstep(index.min(bed_heights.len() - 1 - index) as f32);
        // The meanders grow as the stream cuts down, so the canyon is inclined.
        let height = (station.position.y - bed_y).max(2.0 * MIN_HALF_WIDTH);
        let lateral_offset = station.flow.cross(Vec3::Y)
            * MEANDER_SLOPE
            * height.min(MAX_MEANDER_DEPTH)
            * libm::sinf(phase)
            * end_fade;
        let bed = station.position + lateral_offset - Vec3::Y * height;
        slices.push(CanyonSlice {
            centre: station.position.midpoint(bed),
            section: CrossSection::rounded(half_width, station.position.distance(bed) / 2.0),
            depth: station.position.y - section.depth() - bed_y,
            bed_to_station: station.position - bed,
        });
    }
    slices
}
