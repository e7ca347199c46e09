//! The points of the passage network that flow frames are blended from, and the list of them for each chunk.

use std::ops::Range;

use glam::{IVec3, Vec3};
use rayon::prelude::*;

use super::{conduits, seams, work::WorkLists};
use crate::{
    field::{
        BRICK_SIZE, CHUNK_SIZE, VoxelGrid,
        bricks::{BrickLayout, Chunk},
        frame::{FLOW_SOURCE_RANGE, FlowFrame, FlowSource, WETNESS_WEIGHT_INDEX},
    },
    math::random::Random,
    plan::{Conduit, STATION_SPACING},
    process::{PROCESSES, ProcessContext},
    recipe::StampFill,
};

/// Flow frames vary slowly, so one station in this many becomes a source.
const STATION_STRIDE: usize = 2;
/// The lower clamp of the flow speed, in m/s.
const MIN_SPEED: f32 = 0.005;
/// The upper clamp of a station source's wall distance, in metres.
const MAX_STATION_WALL_DISTANCE: f32 = 2.5;
/// A portal source's wall distance, in metres.
const PORTAL_WALL_DISTANCE: f32 = 1.0;
/// The maximum excess of a chamber source's wall distance over its lobe's half-height, in metres.
const LOBE_HEIGHT_MARGIN: f32 = 1.0;
/// The wetness weight of a stream with no flood power, and what full flood power adds to it.
const BASE_WETNESS: f32 = 0.45;
const FLOOD_WETNESS: f32 = 0.55;
/// Covers rounding error in the test of a source against a chunk, in metres.
const RANGE_EPSILON: f32 = 0.01;

/// The sources at seams, then at stations, portals, the ends of chamber lobes, in eroded stamps and along `conduits`; and the number at seams.
pub(super) fn build_sources(
    context: &ProcessContext<'_>,
    grid: &VoxelGrid,
    conduits: &[Conduit],
) -> (Vec<FlowSource>, usize) {
    profiling::scope!("flow sources");
    let plan = context.plan;
    let builder = SourceBuilder { context, grid, weights: compute_station_weights(context) };
    let mut sources = seams::build_sources(context.recipe, plan, grid);
    let seam_source_count = sources.len();
    for (index, station) in plan.stations.iter().enumerate().step_by(STATION_STRIDE) {
        sources.push(builder.build(index, station.position, station.radius().min(MAX_STATION_WALL_DISTANCE)));
    }
    sources.extend(
        plan.portals
            .iter()
            .skip(plan.seams.len())
            .map(|portal| builder.build(portal.station, portal.position, PORTAL_WALL_DISTANCE)),
    );
    for mouth in plan.mouths() {
        let station = plan.portals[mouth.portal].station;
        let floor = mouth.path[..mouth.headwall_step].iter().step_by(STATION_STRIDE);
        let axis = floor.map(|&position| position + Vec3::Y * plan.stations[station].floor);
        sources.extend(axis.map(|position| builder.build(station, position, PORTAL_WALL_DISTANCE)));
    }
    for chamber in &plan.chambers {
        for (position, section) in
            chamber.lobes.iter().flat_map(|lobe| lobe.ends.into_iter().zip(lobe.sections))
        {
            let wall_distance = section.half_width.min(section.half_height + LOBE_HEIGHT_MARGIN);
            sources.push(builder.build(chamber.station, position, wall_distance));
        }
    }
    for stamp in plan.stamps.iter().filter(|stamp| stamp.is_eroded && stamp.fill == StampFill::Air) {
        for point in stamp.list_interior_points(grid.meshed_bounds()) {
            let get_distance =
                |&index: &usize| plan.stations[index].position.distance_squared(point).to_bits();
            let nearest = (0..plan.stations.len()).min_by_key(get_distance);
            sources.extend(nearest.map(|index| builder.build(index, point, MAX_STATION_WALL_DISTANCE)));
        }
    }
    sources.extend(conduits.iter().flat_map(|conduit| conduits::build_sources(conduit, grid.voxel_size)));
    (sources, seam_source_count)
}

/// For each weight of a flow frame, its value at each station.
fn compute_station_weights(context: &ProcessContext<'_>) -> Vec<Vec<f32>> {
    let mut weights: Vec<Vec<f32>> = PROCESSES
        .iter()
        .filter_map(|process| {
            Some((process.erosion?.compute_weights)(
                context,
                &mut Random::new(context.recipe.seed, process.stream),
            ))
        })
        .collect();
    weights.resize(WETNESS_WEIGHT_INDEX as usize, vec![0.0; context.plan.stations.len()]);
    weights.push(context.map_stations(|station| {
        f32::from(station.stream) * (BASE_WETNESS + FLOOD_WETNESS * context.compute_flood_power(station))
    }));
    weights
}

struct SourceBuilder<'a> {
    context: &'a ProcessContext<'a>,
    grid: &'a VoxelGrid,
    weights: Vec<Vec<f32>>,
}

impl SourceBuilder<'_> {
    /// A source at `position` with the flow of one station.
    fn build(&self, station_index: usize, position: Vec3, wall_distance: f32) -> FlowSource {
        let station = &self.context.plan.stations[station_index];
        let cell = (position / self.grid.voxel_size).round().as_ivec3();
        // A shaft has no stream bed above its foot.
        let bed_depth = if station.is_shaft { FLOW_SOURCE_RANGE } else { station.floor };
        let frame = FlowFrame {
            flow: station.flow,
            log_speed: libm::log2f(station.velocity.max(MIN_SPEED)),
            height: position.y - station.position.y + bed_depth,
            radius: station.radius(),
            reactant: station.reactant,
            exposure: station.exposure,
            weights: std::array::from_fn(|weight_index| self.weights[weight_index][station_index]),
        };
        FlowSource {
            cell,
            length: STATION_STRIDE as f32 * STATION_SPACING,
            offset: position - self.grid.cell_to_position(cell),
            wall_distance,
            frame,
        }
    }
}

/// The sphere outside which a source has no weight, in units of chunks.
pub(super) struct InfluenceSphere {
    centre: Vec3,
    radius: f32,
}

impl InfluenceSphere {
    pub fn new(source: &FlowSource, grid: &VoxelGrid) -> Self {
        let chunk_size = (BRICK_SIZE * CHUNK_SIZE) as f32 * grid.voxel_size;
        Self {
            centre: (grid.cell_to_position(source.cell) + source.offset) / chunk_size,
            radius: (source.wall_distance + FLOW_SOURCE_RANGE + RANGE_EPSILON) / chunk_size,
        }
    }

    #[inline]
    pub fn intersects_chunk(&self, chunk: IVec3) -> bool {
        let nearest_point = self.centre.clamp(chunk.as_vec3(), chunk.as_vec3() + 1.0);
        nearest_point.distance_squared(self.centre) < self.radius * self.radius
    }

    /// The first and last chunks of its bounding box.
    pub fn chunk_bounds(&self) -> [IVec3; 2] {
        [self.centre - self.radius, self.centre + self.radius].map(|corner| corner.floor().as_ivec3())
    }
}

/// Adds a task for each chunk, listing the sources that influence it. The first `seam_count` sources are not listed.
pub(super) fn add_tasks(
    sources: &[FlowSource],
    seam_count: usize,
    bricks: &BrickLayout,
    work: &mut WorkLists,
) -> Range<usize> {
    let spheres: Vec<(InfluenceSphere, u32)> = sources
        .iter()
        .map(|source| InfluenceSphere::new(source, &bricks.grid))
        .zip(0..)
        .skip(seam_count)
        .collect();
    // The chunks are sorted by z, so each layer of them tests only the sources that reach it.
    let list_layer_sources = |layer: &[Chunk]| -> Vec<Vec<u32>> {
        let z = layer[0].coordinate.z as f32 + 0.5;
        let candidates: Vec<_> =
            spheres.iter().filter(|(sphere, _)| (sphere.centre.z - z).abs() < sphere.radius + 0.5).collect();
        let list_sources = |chunk: &Chunk| {
            let mut indices = Vec::with_capacity(candidates.len());
            let overlapping =
                candidates.iter().filter(|(sphere, _)| sphere.intersects_chunk(chunk.coordinate));
            indices.extend(overlapping.map(|&&(_, index)| index));
            indices
        };
        layer.iter().map(list_sources).collect()
    };
    let layers: Vec<Vec<Vec<u32>>> =
        bricks.chunks.par_chunk_by(|a, b| a.coordinate.z == b.coordinate.z).map(list_layer_sources).collect();
    let chunk_sources = layers.iter().flatten().map(Vec::as_slice);
    work.add_tasks(bricks.chunks.iter().map(|chunk| chunk.slots.start).zip(chunk_sources))
}
