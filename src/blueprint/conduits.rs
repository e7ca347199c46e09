//! The flow sources of a [`Conduit`].

use std::ops::Range;

use crate::{
    field::{
        frame::{FlowFrame, FlowSource, MAX_PROCESS_WEIGHTS, WETNESS_WEIGHT_INDEX},
        sdf::shape::Sweep,
    },
    math::{random::Random, streams},
    plan::Conduit,
    process::{ProcessId, get_weight_index},
};

/// The processes that act in a conduit, with their minimum weights. The others need a cause in the plan.
const PROCESS_WEIGHTS: [(ProcessId, f32); 7] = [
    (ProcessId::Relief, 1.0),
    (ProcessId::Microstructure, 0.5),
    (ProcessId::Bedding, 0.4),
    (ProcessId::Lithology, 0.4),
    (ProcessId::Joints, 0.4),
    (ProcessId::Scallops, 0.3),
    (ProcessId::MassTransfer, 0.6),
];
/// The base-2 logarithm of the flow speed, in m/s.
const LOG_SPEED_RANGE: Range<f32> = -2.6..-1.6;
/// The fraction of the water's reactant that remains.
const REACTANT_RANGE: Range<f32> = 0.5..0.9;
/// The fraction of the flow that reaches the wall.
const EXPOSURE_RANGE: Range<f32> = 0.4..0.8;
/// The wetness weight beside a stream.
const STREAM_WETNESS: f32 = 0.6;

/// One source for each leg of `conduit`.
pub(super) fn build_sources(conduit: &Conduit, voxel_size: f32) -> impl Iterator<Item = FlowSource> {
    let &Conduit { ref sweeps, origin, seed, has_stream, .. } = conduit;
    let mut random = Random::new(seed, streams::FLOW);
    let mut weights = [0.0; MAX_PROCESS_WEIGHTS as usize];
    for (process, min_weight) in PROCESS_WEIGHTS {
        weights[get_weight_index(process)] = random.sample_range(min_weight, 1.0);
    }
    weights[WETNESS_WEIGHT_INDEX as usize] = STREAM_WETNESS * f32::from(has_stream);
    let [log_speed, reactant, exposure] = [LOG_SPEED_RANGE, REACTANT_RANGE, EXPOSURE_RANGE]
        .map(|range| random.sample_range(range.start, range.end));
    sweeps.iter().map(move |&Sweep { ends: [start, end], sections: [section, _], .. }| {
        let centre = start.midpoint(end);
        let cell = (centre / voxel_size).round().as_ivec3();
        let radius = (section.half_width * section.half_height).sqrt();
        let flow = (end - start).normalize_or_zero();
        FlowSource {
            cell: origin + cell,
            length: start.distance(end),
            offset: centre - cell.as_vec3() * voxel_size,
            wall_distance: radius,
            frame: FlowFrame {
                flow,
                log_speed,
                height: section.depth(),
                radius,
                reactant,
                exposure,
                weights,
            },
        }
    })
}
