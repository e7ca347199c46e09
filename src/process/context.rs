//! The read-only inputs from which a process chooses where to act.

use std::sync::Arc;

use glam::Vec3;

use super::{canyon_profile::compute_canyon_depths, interpolation::Interval, spacing::HASH_CELL_SIZE};
use crate::{
    Plan, Recipe,
    field::sdf::shape::Sweep,
    math::SpatialHash,
    plan::{Passage, ShapeSdf, Station},
};

/// The minimum distance from a deposit to the centre line of any passage, in metres.
const CENTRE_LINE_CLEARANCE: f32 = 0.3;
/// The margin round a deposit's bounds in which centre-line points are tested, in metres.
const CENTRE_LINE_QUERY_MARGIN: f32 = 1.0;
/// The passage length, in metres, to which a recipe's `count` refers: that of `showcase`.
const REFERENCE_LENGTH: f32 = 450.0;
/// The search radius for the stream over a floor point, in metres.
const STREAM_QUERY_RADIUS: f32 = 3.0;
/// The limits of a stream's half-width, in metres.
const STREAM_HALF_WIDTH: Interval = Interval(1.0, 2.2);
/// The maximum distance of a flooded point below its station's floor, in metres.
const MAX_STREAM_BED_DEPTH: f32 = 1.0;
/// The square root of the discharge, in m³/s, at flood power 0 and 1.
const FLOOD_ROOT_DISCHARGE: Interval = Interval(0.0, 1.1);

/// The data that a [`ProcessContext`] borrows. Deposit placement keeps it after preparation has returned.
pub(crate) struct ProcessInputs {
    recipe: Recipe,
    plan: Arc<Plan>,
    shape_sdf: ShapeSdf,
    canyon_depths: Vec<f32>,
    centre_line: SpatialHash<(Vec3, usize)>,
}

/// Processes must not read a `strength` from `recipe` here: placement is reused when only a strength changes.
pub(crate) struct ProcessContext<'a> {
    pub recipe: &'a Recipe,
    pub plan: &'a Plan,
    /// The passages before any process.
    pub shape_sdf: &'a ShapeSdf,
    /// The depth of the stream's canyon below each station's floor at strength 1, in metres.
    pub canyon_depths: &'a [f32],
    /// The stations and the midpoints of the legs, each with the index of its upstream station.
    centre_line: &'a SpatialHash<(Vec3, usize)>,
}

impl ProcessInputs {
    pub fn new(recipe: Recipe, plan: Arc<Plan>, sweeps: &[Sweep]) -> Self {
        let mut centre_line = SpatialHash::new(HASH_CELL_SIZE);
        for (index, station) in plan.stations.iter().enumerate() {
            centre_line.insert([station.position; 2], (station.position, index));
        }
        for leg in &plan.legs {
            let midpoint = plan.stations[leg.from].position.midpoint(plan.stations[leg.to].position);
            centre_line.insert([midpoint; 2], (midpoint, leg.from));
        }
        let canyon_depths = compute_canyon_depths(&recipe, &plan);
        Self { recipe, plan, shape_sdf: ShapeSdf::new(sweeps), canyon_depths, centre_line }
    }

    pub fn as_context(&self) -> ProcessContext<'_> {
        let Self { recipe, plan, shape_sdf, canyon_depths, centre_line } = self;
        ProcessContext { recipe, plan, shape_sdf, canyon_depths, centre_line }
    }
}

impl ProcessContext<'_> {
    /// Whether a deposit within `bounds`, with the signed distance function `sdf`, clears every centre line.
    pub fn clears_centre_line(&self, [min, max]: [Vec3; 2], sdf: impl Fn(Vec3) -> f32) -> bool {
        self.centre_line
            .query_box([min - CENTRE_LINE_QUERY_MARGIN, max + CENTRE_LINE_QUERY_MARGIN])
            .all(|&(point, _)| sdf(point) > CENTRE_LINE_CLEARANCE)
    }

    /// The horizontally nearest station whose stream floods `floor_point`.
    pub fn find_stream_station(&self, floor_point: Vec3) -> Option<&Station> {
        let min = floor_point - Vec3::new(STREAM_QUERY_RADIUS, 0.0, STREAM_QUERY_RADIUS);
        self.centre_line
            .query_box([min, floor_point + STREAM_QUERY_RADIUS])
            .filter_map(|&(point, index)| {
                let station = &self.plan.stations[index];
                let offset = point - floor_point;
                let distance = offset.with_y(0.0).length();
                let is_flooded = station.stream
                    && distance < STREAM_HALF_WIDTH.clamp(0.5 * station.width)
                    && (0.0..station.floor + MAX_STREAM_BED_DEPTH).contains(&offset.y);
                is_flooded.then_some((distance, station))
            })
            .min_by(|(a, _), (b, _)| a.total_cmp(b))
            .map(|(_, station)| station)
    }

    /// Scales a recipe's `count` up for a cave that is longer than `REFERENCE_LENGTH`.
    pub fn scale_count(&self, count: u32) -> usize {
        (count as f32 * (self.plan.length() / REFERENCE_LENGTH).max(1.0)) as usize
    }

    /// Evaluates `weight` at each station.
    pub fn map_stations(&self, weight: impl FnMut(&Station) -> f32) -> Vec<f32> {
        self.plan.stations.iter().map(weight).collect()
    }

    /// The station indices of `passage`, from upstream to downstream.
    pub fn order_downstream(&self, passage: &Passage) -> Vec<usize> {
        let mut indices = passage.stations.clone();
        let middle = indices.len() / 2;
        let [first, second] = [middle - 1, middle].map(|index| &self.plan.stations[indices[index]]);
        if first.flow.dot(second.position - first.position) < 0.0 {
            indices.reverse();
        }
        indices
    }

    /// The point of the stream bed below a station: the bottom of the canyon, if there is one.
    pub fn find_stream_bed(&self, station_index: usize) -> Option<Vec3> {
        let station = &self.plan.stations[station_index];
        let canyon_bed = station.position - Vec3::Y * (station.floor + self.canyon_depths[station_index]);
        self.shape_sdf
            .sphere_trace(station.position, Vec3::NEG_Y)
            .map(|floor| floor.with_y(floor.y.min(canyon_bed.y)))
    }

    /// The tools-and-cover effect, from 0 to 1: sediment abrades the stream bed until there is enough to cover it.
    pub fn compute_abrasion_efficiency(&self) -> f32 {
        /// Scales the maximum, 4/27 at a load of 1/3, to 1.
        const NORMALIZATION: f32 = 6.75;
        let load = self.recipe.hydrology.sediment_load;
        NORMALIZATION * load * (1.0 - load) * (1.0 - load)
    }

    /// The power of a station's stream in flood, from 0 to 1. It is 0 without a stream.
    pub fn compute_flood_power(&self, station: &Station) -> f32 {
        if station.stream { FLOOD_ROOT_DISCHARGE.smoothstep(station.discharge.sqrt()) } else { 0.0 }
    }
}
