//! Constriction: the flood jet below each narrowing of a stream scours a pool, which widens at its exit. A slight
//! narrowing forms no jet and a severe one chokes it, so the depth peaks in between. Absent without a stream.

use super::{CarvePass, Process, context::ProcessContext, interpolation::Interval, primitives::create_basin};
use crate::{
    field::sdf::shape::Sweep,
    math::{random::Random, streams},
    recipe::Stage,
};

/// The maximum depth of a pool, in metres, and the fraction of it at flood power 0 and 1.
const MAX_DEPTH: f32 = 1.5;
const DEPTH_BY_POWER: Interval = Interval(0.5, 1.0);
/// The relative reduction in radius that gives the deepest pool, at flood power 0 and 1.
const PEAK_NARROWING: Interval = Interval(0.35, 0.5);
/// The minimum relative reduction in radius that gives a pool.
const MIN_NARROWING: f32 = 0.13;
/// The number of stations on each side with which a throat is compared.
const WINDOW_RADIUS: usize = 4;
/// The half-width of a pool: as a fraction of the throat's width, and limits in metres.
const HALF_WIDTH_FRACTION: f32 = 0.4;
const HALF_WIDTH: Interval = Interval(0.45, 1.1);
/// The depth and the width at the entry and the exit, relative to those at the deepest point.
const ENTRY_DEPTH: f32 = 0.7;
const ENTRY_WIDTH: f32 = 0.8;
const EXIT_DEPTH: f32 = 0.45;
const EXIT_WIDTH: f32 = 1.5;

pub(super) const PROCESS: Process = Process {
    missing_cause_reason: "no stream passes a narrowing",
    carving: Some(CarvePass { stage: Stage::Shapes, build_shapes: build_pools }),
    ..Process::new(streams::CONSTRICTION)
};

fn build_pools(context: &ProcessContext<'_>, _: &mut Random) -> Vec<Sweep> {
    let mut sweeps = Vec::new();
    for passage in &context.plan.passages {
        for window in context.order_downstream(passage).windows(2 * WINDOW_RADIUS + 1) {
            sweeps.extend(build_pool(context, window).into_iter().flatten());
        }
    }
    sweeps
}

/// The pool below the middle station of `window`, if that station is a throat.
fn build_pool(context: &ProcessContext<'_>, window: &[usize]) -> Option<[Sweep; 2]> {
    let stations = &context.plan.stations;
    let throat = &stations[window[WINDOW_RADIUS]];
    let (upstream, downstream) = (&window[..WINDOW_RADIUS], &window[WINDOW_RADIUS + 1..]);
    let [upstream_radius, downstream_radius] = [upstream, downstream]
        .map(|side| side.iter().map(|&index| stations[index].radius()).fold(0.0, f32::max));
    let narrowing = 1.0 - throat.radius() / (upstream_radius * downstream_radius).sqrt();
    if !throat.stream
        || throat.is_shaft
        || narrowing < MIN_NARROWING
        || window.iter().any(|&index| stations[index].radius() < throat.radius())
    {
        return None;
    }
    let depth = MAX_DEPTH * compute_depth_fraction(narrowing, context.compute_flood_power(throat));
    let entry = context.find_stream_bed(downstream[0])?;
    let deepest = context.find_stream_bed(downstream[1])?;
    let exit = context.find_stream_bed(downstream[2])?;
    let top_y = stations[downstream[1]].position.y;
    let half_width = HALF_WIDTH.clamp(HALF_WIDTH_FRACTION * throat.width);
    Some([
        create_basin(
            [entry, deepest],
            top_y,
            [ENTRY_DEPTH * depth, depth],
            [ENTRY_WIDTH * half_width, half_width],
        ),
        create_basin(
            [deepest, exit],
            top_y,
            [depth, EXIT_DEPTH * depth],
            [half_width, EXIT_WIDTH * half_width],
        ),
    ])
}

/// The pool depth as a fraction of `MAX_DEPTH`: a Rayleigh curve in `narrowing` with its mode at `PEAK_NARROWING`.
pub(super) fn compute_depth_fraction(narrowing: f32, flood_power: f32) -> f32 {
    let ratio = narrowing / PEAK_NARROWING.lerp(flood_power);
    DEPTH_BY_POWER.lerp(flood_power) * ratio * libm::expf(0.5 - 0.5 * ratio * ratio)
}
