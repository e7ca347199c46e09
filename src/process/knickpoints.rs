//! Knickpoints: where the long profile steepens sharply, the falling stream scours a long plunge pool and slightly
//! undercuts the headwall. Like abrasion, it is absent if the sediment load is zero or covers the bed.

use glam::Vec3;

use super::{
    CarvePass, Process,
    context::ProcessContext,
    interpolation::{Interval, Linear},
    primitives::create_basin,
    spacing::SpacedPoints,
};
use crate::{
    field::sdf::shape::Sweep,
    math::{random::Random, streams},
    plan::Station,
    recipe::Stage,
};

/// The sine of the minimum slope of a waterfall, and its minimum height in metres.
const MIN_SLOPE_SINE: f32 = 0.36;
const MIN_DROP: f32 = 2.0;
/// The minimum distance between pools, in metres.
const POOL_SPACING: f32 = 4.0;
/// The maximum depth of a pool, in metres, and the minimum fraction of it that is carved.
const MAX_DEPTH: f32 = 1.9;
const MIN_DEPTH_FRACTION: f32 = 0.05;
/// The fraction of that depth rises through `DEPTH_BY_DROP` as the drop, in metres, rises through `DROP`.
const DROP: Interval = Interval(MIN_DROP, 8.0);
const DEPTH_BY_DROP: Interval = Interval(0.55, 1.0);
/// The fraction of that depth, up to 1, from the passage radius in metres.
const DEPTH_BY_RADIUS: Linear = Linear { base: 0.35, slope: 0.5 };
/// The half-width of a pool: as a fraction of the passage width, and limits in metres.
const HALF_WIDTH_FRACTION: f32 = 0.45;
const HALF_WIDTH: Interval = Interval(0.5, 1.5);
/// The length of a pool from its depth, in metres.
const LENGTH: Linear = Linear { base: 1.5, slope: 1.2 };
/// The depth and the width at the downstream end, relative to those below the waterfall.
const EXIT_DEPTH: f32 = 0.35;
const EXIT_WIDTH: f32 = 0.75;
/// The length of the undercut from the pool's half-width, and its height, in metres.
const UNDERCUT_LENGTH: Linear = Linear { base: 0.3, slope: 0.6 };
const UNDERCUT_HEIGHT: f32 = 0.9;
/// Its depths at the back and the mouth, and its width, relative to the pool's.
const UNDERCUT_DEPTHS: [f32; 2] = [0.35, 0.6];
const UNDERCUT_WIDTH: f32 = 0.8;

pub(super) const PROCESS: Process = Process {
    missing_cause_reason: "no stream falls steeply, or its load is none or covers the bed",
    carving: Some(CarvePass { stage: Stage::Shapes, build_shapes: build_pools }),
    ..Process::new(streams::KNICKPOINTS)
};

/// The leg by which water leaves a station: the first steep one, or else the last.
#[derive(Clone, Copy)]
struct Outflow {
    next_station: usize,
    is_steep: bool,
}

fn build_pools(context: &ProcessContext<'_>, _: &mut Random) -> Vec<Sweep> {
    let stations = &context.plan.stations;
    // The height of the continuous waterfall that ends at each station.
    let mut drops = vec![0.0f32; stations.len()];
    let mut outflows: Vec<Option<Outflow>> = vec![None; stations.len()];
    for leg in &context.plan.legs {
        let drop = stations[leg.from].position.y - stations[leg.to].position.y;
        let is_steep = leg.stream && drop > MIN_SLOPE_SINE * leg.length;
        if is_steep {
            drops[leg.to] = drops[leg.to].max(drops[leg.from] + drop);
        }
        if outflows[leg.from].is_none_or(|outflow| !outflow.is_steep) {
            outflows[leg.from] = Some(Outflow { next_station: leg.to, is_steep });
        }
    }
    let mut sweeps = Vec::new();
    let mut sites = SpacedPoints::new(POOL_SPACING);
    for (index, station) in stations.iter().enumerate() {
        let Some(outflow) = outflows[index].filter(|outflow| !outflow.is_steep && drops[index] >= MIN_DROP)
        else {
            continue;
        };
        let depth_fraction = context.compute_abrasion_efficiency()
            * DEPTH_BY_DROP.lerp(DROP.smoothstep(drops[index]))
            * DEPTH_BY_RADIUS.evaluate(station.radius()).min(1.0);
        let to_next = (stations[outflow.next_station].position - station.position).with_y(0.0);
        if let Some(bed) = context.find_stream_bed(index)
            && depth_fraction > MIN_DEPTH_FRACTION
            && sites.try_insert(station.position)
            && let Some(downstream) = to_next.try_normalize()
        {
            sweeps.extend(build_pool(station, bed, downstream, MAX_DEPTH * depth_fraction));
        }
    }
    sweeps
}

/// The plunge pool that extends along `downstream` from `bed`, and the undercut behind it.
fn build_pool(station: &Station, bed: Vec3, downstream: Vec3, depth: f32) -> [Sweep; 2] {
    let half_width = HALF_WIDTH.clamp(HALF_WIDTH_FRACTION * station.width);
    let pool = create_basin(
        [bed, bed + downstream * LENGTH.evaluate(depth)],
        station.position.y,
        [depth, EXIT_DEPTH * depth],
        [half_width, EXIT_WIDTH * half_width],
    );
    let undercut = create_basin(
        [bed - downstream * UNDERCUT_LENGTH.evaluate(half_width), bed],
        bed.y + UNDERCUT_HEIGHT,
        UNDERCUT_DEPTHS.map(|fraction| fraction * depth),
        [UNDERCUT_WIDTH * half_width; 2],
    );
    [
        pool,
        Sweep { zero_strength_offset: undercut.zero_strength_offset + downstream * half_width, ..undercut },
    ]
}
