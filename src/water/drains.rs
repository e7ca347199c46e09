//! Where water enters and leaves the rock mesh: under the stations, and at the boundary of the grid.

use std::sync::Arc;

use glam::Vec3;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{
    areas::{WaterStrength, sample_pool_fraction},
    channel::compute_max_depth,
    seams::{SeamWater, list_continuations},
};
use crate::{
    Blueprint,
    math::{
        random::{derive_stream_seed, sample_value_noise},
        streams,
    },
    mesh::{Aabb, MeshIndex, PositionKey, RAY_OFFSET, bounds, to_position_key},
    plan::Chamber,
    terrain::Ground,
};

/// The minimum distance from the water up to a station, in metres, so that no passage is a sump.
const FREEBOARD: f32 = 0.35;
/// A dry floor retains drip water if its permeability, from 0 to 1, is below `water.pools`. This is a chamber's.
const CHAMBER_PERMEABILITY: f32 = 0.25;
/// The cell size of the value noise that gives a passage's permeability, in stations.
const PERMEABILITY_NOISE_SCALE: f32 = 14.0;
/// The minimum number of stations in a parallel task.
const MIN_STATIONS_PER_TASK: usize = 16;

/// A vertex of the floor that receives a stream or drip water.
pub(super) struct Inlet {
    pub vertex: Vec3,
    pub stream: Option<StreamSource>,
}

#[derive(Clone, Copy)]
pub(super) struct StreamSource {
    /// The centre of the passage above the inlet, and its width, in metres.
    pub centre: Vec3,
    pub width: f32,
    /// In m³/s.
    pub discharge: f32,
}

/// The vertices that remove all water above some height.
#[derive(Debug, Default)]
pub(super) struct Drains {
    /// For each station that has a floor and a ceiling, a vertex of the triangle below it.
    station_floors: Vec<Option<Vec3>>,
    /// A vertex of the bed of each lake.
    lake_beds: Vec<Vec3>,
    /// The maximum height of the water at each of those vertices, in metres.
    heights: FxHashMap<PositionKey, f32>,
    /// If there is a limit on the depth, in metres, every vertex is a drain at that height above it.
    pub max_depth: Option<f32>,
    /// Every vertex where this is 0 is a drain.
    pub strength: WaterStrength,
    /// Every vertex on this box is a drain.
    grid_bounds: Aabb,
    /// The chambers with a flat floor. Every vertex of one above its lake is a drain, so a stream sinks at its edge.
    flat_chambers: Vec<Chamber>,
    /// The seams that have water.
    pub seams: Vec<SeamWater>,
    is_endless: bool,
    /// Every vertex on the rim of one of its collars is a drain.
    ground: Option<Arc<Ground>>,
}

impl Drains {
    /// Reuses the floors of `previous` outside `changes`, and adds to `changes` each drain that differs from it.
    pub fn new(blueprint: &Blueprint, rock: &MeshIndex, previous: &Self, changes: &mut Vec<Aabb>) -> Self {
        let stations = &blueprint.plan.stations;
        let station_floors: Vec<Option<Vec3>> = stations
            .par_iter()
            .enumerate()
            .with_min_len(MIN_STATIONS_PER_TASK)
            .map(|(index, station)| {
                let origin = station.position + RAY_OFFSET;
                match previous.station_floors.get(index) {
                    Some(&floor) if !bounds::overlaps_any(&bounds::to_column([origin; 2]), changes) => floor,
                    _ => rock.find_air_gap(origin).map(|gap| gap.floor.corner),
                }
            })
            .collect();
        for (old, new) in previous.station_floors.iter().zip(&station_floors).filter(|(old, new)| old != new)
        {
            changes.extend(old.iter().chain(new).map(|&vertex| [vertex; 2]));
        }

        let (settings, walker) = (&blueprint.recipe.water, &blueprint.recipe.walker);
        let strength = WaterStrength::new(&blueprint.recipe);
        let mut heights = FxHashMap::<PositionKey, f32>::default();
        for (index, (station, floor)) in stations.iter().zip(&station_floors).enumerate() {
            let Some(floor) = *floor else { continue };
            let max_depth = if station.stream {
                f32::MAX
            } else {
                settings.depth * strength.sample(floor) * f32::from(retains_drips(blueprint, index))
            };
            let height = heights.entry(to_position_key(floor)).or_insert(f32::MAX);
            *height = height.min(floor.y + max_depth).min(station.position.y - FREEBOARD);
            if let Some(level_floor) = blueprint.plan.find_level_floor(index) {
                *height = level_floor.water_level();
            }
            if let Some(corridor) = blueprint.inputs.corridor.as_ref().filter(|_| walker.swim) {
                let is_repaired = blueprint.inputs.repair_state.corridor_attempt() > 0;
                *height = height.min(corridor.find_max_swim_level(station.position, walker, is_repaired));
            }
        }

        let mut lake_beds = Vec::new();
        for surface in blueprint.plan.chambers.iter().filter_map(|chamber| chamber.level_floor.as_ref()?.lake)
        {
            if let Some(gap) = rock.find_air_gap(surface + RAY_OFFSET) {
                heights.insert(to_position_key(gap.floor.corner), surface.y);
                lake_beds.push(gap.floor.corner);
            }
        }
        if lake_beds != previous.lake_beds {
            changes.extend(lake_beds.iter().chain(&previous.lake_beds).map(|&vertex| [vertex; 2]));
        }

        let grid = &blueprint.inputs.bricks.grid;
        let seams: Vec<SeamWater> = (blueprint.plan.seams.iter())
            .filter_map(|seam| SeamWater::new(seam, &blueprint.recipe, grid, rock))
            .collect();
        for (own, others) in [(&seams, &previous.seams), (&previous.seams, &seams)] {
            changes.extend(own.iter().filter(|seam| !others.contains(seam)).map(|seam| seam.bounds));
        }
        Self {
            station_floors,
            lake_beds,
            flat_chambers: blueprint
                .plan
                .chambers
                .iter()
                .filter(|chamber| chamber.is_flat())
                .cloned()
                .collect(),
            heights,
            max_depth: compute_max_depth(&blueprint.recipe),
            strength,
            grid_bounds: blueprint.inputs.final_bricks.grid.meshed_bounds(),
            seams,
            ground: blueprint.plan.ground.clone(),
            is_endless: !blueprint.plan.seams.is_empty(),
        }
    }

    /// Whether `other`, of the same blueprint, has the same drains and inlets.
    pub fn is_same(&self, other: &Self) -> bool {
        self.station_floors == other.station_floors
            && self.lake_beds == other.lake_beds
            && self.seams == other.seams
    }

    /// The maximum height of the water at `vertex`, in metres, if it is a drain. It may be below the vertex.
    pub fn get_height(&self, vertex: Vec3) -> Option<f32> {
        if self.is_on_boundary(vertex) {
            Some(self.get_boundary_height(vertex))
        } else if self.strength.is_dry(vertex)
            || self.flat_chambers.iter().any(|chamber| chamber.is_on_dry_level_floor(vertex))
        {
            Some(vertex.y)
        } else {
            let station_height = self.heights.get(&to_position_key(vertex)).copied();
            match self.max_depth {
                Some(depth) => Some((vertex.y + depth).min(station_height.unwrap_or(f32::MAX))),
                None => station_height,
            }
        }
    }

    /// The height of the water at `vertex`, if no channel may change it: in a dry area, or if a neighbouring region has
    /// the same vertex. It is that of a dry vertex.
    pub fn get_fixed_height(&self, vertex: Vec3) -> Option<f32> {
        if self.strength.is_dry(vertex) {
            return Some(vertex.y);
        }
        (self.is_endless && self.is_on_boundary(vertex)).then(|| self.get_boundary_height(vertex))
    }

    fn is_on_boundary(&self, vertex: Vec3) -> bool {
        (vertex.cmpeq(self.grid_bounds[0]) | vertex.cmpeq(self.grid_bounds[1])).any()
            || self.ground.as_ref().is_some_and(|ground| ground.is_on_rim(vertex))
    }

    fn get_boundary_height(&self, vertex: Vec3) -> f32 {
        let seam = self.seams.iter().find(|seam| seam.vertices.contains(&vertex));
        seam.map_or(vertex.y, |seam| seam.get_surface_height(vertex))
    }

    /// The floors of the stations that have a stream or retain drip water, of the seams that have water, and of the lakes.
    pub fn list_inlets(&self, blueprint: &Blueprint) -> Vec<Inlet> {
        let stations = blueprint.plan.stations.iter().zip(&self.station_floors).enumerate();
        let station_inlets = stations.filter_map(|(index, (station, &floor))| {
            let source =
                StreamSource { centre: station.position, width: station.width, discharge: station.discharge };
            let inlet = Inlet { vertex: floor?, stream: station.stream.then_some(source) };
            (station.stream || retains_drips(blueprint, index)).then_some(inlet)
        });
        let seam_inlets = self.seams.iter().map(|seam| Inlet {
            vertex: seam.deepest,
            stream: Some(StreamSource { centre: seam.centre, width: seam.width, discharge: seam.discharge }),
        });
        let continuations = list_continuations(&blueprint.plan, &blueprint.recipe).into_iter();
        let continuation_inlets = continuations.filter_map(|(index, discharge)| {
            let station = &blueprint.plan.stations[index];
            let source = StreamSource { centre: station.position, width: station.width, discharge };
            Some(Inlet { vertex: self.station_floors[index]?, stream: Some(source) })
        });
        let lake_inlets = self.lake_beds.iter().map(|&vertex| Inlet { vertex, stream: None });
        let inlets = station_inlets.chain(seam_inlets).chain(continuation_inlets).chain(lake_inlets);
        inlets.filter(|inlet| !self.strength.is_dry(inlet.vertex)).collect()
    }
}

/// Whether the floor below the station at `index` is impermeable enough to hold drip water.
fn retains_drips(blueprint: &Blueprint, index: usize) -> bool {
    let permeability = if blueprint.plan.stations[index].chamber.is_some() {
        CHAMBER_PERMEABILITY
    } else {
        let seed = derive_stream_seed(blueprint.recipe.seed, streams::WATER);
        0.5 + 0.5 * sample_value_noise(seed, index as f32 / PERMEABILITY_NOISE_SCALE)
    };
    permeability < sample_pool_fraction(&blueprint.recipe, blueprint.plan.stations[index].position)
        && !blueprint.plan.find_level_floor(index).is_some_and(|floor| floor.is_flat)
}
