//! Paragenesis: where sediment once filled a passage, it confined the water against the ceiling. The water dissolved
//! meandering half-tubes there, with pendants between them, and a wall notch at the top of the fill. Absent without
//! sediment, and in chambers.

use std::f32::consts::{PI, TAU};

use glam::Vec3;

use super::{
    CarvePass, Process, ProcessId,
    context::ProcessContext,
    interpolation::{Interval, Linear},
    sediment::{FilledReach, find_filled_reaches},
};
use crate::{
    field::sdf::shape::{CrossSection, Sweep},
    math::{random::Random, streams},
    recipe::Stage,
};

/// The height of a half-tube above the ceiling, and its half-width, in metres, at sediment load 0 and 1.
const TUBE_HEIGHT: Interval = Interval(0.45, 1.15);
const TUBE_HALF_WIDTH: Interval = Interval(0.42, 0.3);
/// The height of its axis and its half-height, as fractions of that height.
const AXIS_HEIGHT_FRACTION: f32 = 0.4;
const HALF_HEIGHT_FRACTION: f32 = 0.6;
/// The wavelength of the meanders, in stations.
const MEANDER_WAVELENGTH: f32 = 5.5;
/// The largest lateral offset of a half-tube: as a fraction of the passage width, and its limit in metres.
const OFFSET_FRACTION: f32 = 0.26;
const MAX_OFFSET: f32 = 1.0;
/// The fraction of that offset, from the sine of the meander phase.
const OFFSET_BY_PHASE: Linear = Linear { base: 0.6, slope: 0.4 };
/// The depth and the half-height of the notch, in metres.
const NOTCH_DEPTH: f32 = 0.55;
const NOTCH_HALF_HEIGHT: f32 = 0.22;
/// The height of the notch above a station, as a fraction of the ceiling's.
const NOTCH_HEIGHT_FRACTION: f32 = 0.15;
const NOTCH_BLUNTNESS: f32 = 0.9;

pub(super) const PROCESS: Process = Process {
    missing_cause_reason: "no sediment",
    depends_on: Some(ProcessId::Sediment),
    carving: Some(CarvePass { stage: Stage::Shapes, build_shapes }),
    ..Process::new(streams::PARAGENESIS)
};

fn build_shapes(context: &ProcessContext<'_>, random: &mut Random) -> Vec<Sweep> {
    let mut sweeps = Vec::new();
    for reach in find_filled_reaches(context).iter().take(context.scale_count(context.recipe.sediment.count))
    {
        // The two half-tubes mirror each other, and leave pendants where they diverge.
        let phase = random.sample_range(0.0, TAU);
        for side in [-1.0, 1.0] {
            sweeps.extend(build_half_tube(context, reach, side, phase));
        }
        sweeps.extend(reach.array_windows().filter_map(|&indices| build_notch(context, indices)));
    }
    sweeps
}

/// `side` is the sign of the lateral offset, and `phase` is in radians.
fn build_half_tube(context: &ProcessContext<'_>, reach: &FilledReach, side: f32, phase: f32) -> Vec<Sweep> {
    // One point at each station, and one at the midpoint of each leg.
    let ceiling_points: Vec<Option<Vec3>> = (0..2 * reach.len() - 1)
        .map(|half_step| {
            let [before, after] =
                [half_step / 2, half_step.div_ceil(2)].map(|index| &context.plan.stations[reach[index]]);
            let sine = libm::sinf(phase + PI * half_step as f32 / MEANDER_WAVELENGTH);
            let offset =
                side * (OFFSET_FRACTION * before.width).min(MAX_OFFSET) * OFFSET_BY_PHASE.evaluate(sine);
            let origin = before.position.midpoint(after.position) + before.flow.cross(Vec3::Y) * offset;
            context.shape_sdf.sphere_trace(origin, Vec3::Y).filter(|_| before.chamber.is_none())
        })
        .collect();
    let load = context.recipe.hydrology.sediment_load;
    let height = TUBE_HEIGHT.lerp(load);
    let section = CrossSection::rounded(TUBE_HALF_WIDTH.lerp(load), HALF_HEIGHT_FRACTION * height);
    ceiling_points
        .array_windows()
        .filter_map(|&[start, end]| {
            let ends = [start?, end?].map(|point| point + Vec3::Y * AXIS_HEIGHT_FRACTION * height);
            Some(Sweep { zero_strength_offset: Vec3::NEG_Y * height, ..Sweep::new(ends, [section; 2]) })
        })
        .collect()
}

/// The notch between two stations, unless either is in a chamber.
fn build_notch(context: &ProcessContext<'_>, station_indices: [usize; 2]) -> Option<Sweep> {
    let stations = station_indices.map(|index| &context.plan.stations[index]);
    let ends = stations
        .map(|station| station.position + Vec3::Y * NOTCH_HEIGHT_FRACTION * (station.height - station.floor));
    let sections =
        stations.map(|station| CrossSection::rounded(station.width / 2.0 + NOTCH_DEPTH, NOTCH_HALF_HEIGHT));
    let notch = Sweep { bluntness: NOTCH_BLUNTNESS, narrowing: NOTCH_DEPTH, ..Sweep::new(ends, sections) };
    stations.iter().all(|station| station.chamber.is_none()).then_some(notch)
}
