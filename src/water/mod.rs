//! Pools and streams. The plan selects the stations that have water, and the mesh determines its extent.
//!
//! A pool fills a basin to the lowest point of its rim. A stream follows the lowest path from each inlet, and
//! its surface never rises along that path.
//!
//! Only vertices that water reaches are visited. Basins, patches of stream and chunks are parallel jobs, and after an edit each is
//! reused unless its inputs have changed.

mod areas;
mod channel;
mod drainage;
mod drains;
mod patch;
mod rimstone;
mod seams;
mod stream;
mod surface;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use glam::{IVec3, Vec3};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use surface::MAX_ENCODED_DEPTH;

use crate::{
    Blueprint, Mesh,
    mesh::{Aabb, ChunkedMesh, MeshIndex, bounds, share_if_equal, to_position_key},
};
use areas::WaterStrength;
use drainage::{Basin, Drainage};
use drains::{Drains, Inlet};
use patch::{ChannelInputs, ChannelTile, WaterPatch};
use rimstone::{RimstoneWater, fill_rimstone};
use surface::WaterLevel;
pub(crate) use surface::WaterSurface;

/// How many vertices of the flow path from an inlet are searched for basins.
const BASIN_SEARCH_LENGTH: usize = 40;

/// Still water in a basin of the floor.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Pool {
    /// The point of the water surface above the deepest vertex that is not under an overhang, in metres.
    pub position: Vec3,
    /// The depth there, in metres.
    pub depth: f32,
    /// The approximate surface area, in m².
    pub area: f32,
}

/// A cave's water.
#[derive(Debug, Default)]
pub(crate) struct Water {
    /// The surface over each chunk of the rock.
    pub chunks: ChunkedMesh,
    rock: ChunkedMesh,
    /// Shared with the previous revision if no edit was near any water.
    levels: Arc<WaterLevels>,
}

/// The levels of the water over the rock's vertices, with the intermediate results that an edit can reuse.
#[derive(Debug, Default)]
struct WaterLevels {
    pools: Vec<Pool>,
    drains: Drains,
    drainage: Drainage,
    /// The basins that hold water.
    basins: Vec<Arc<Basin>>,
    tiles: FxHashMap<IVec3, Arc<ChannelTile>>,
    seam_patches: Vec<WaterPatch>,
    rimstone: Vec<RimstoneWater>,
}

impl Water {
    /// `previous` must be the water of the same blueprint, before some edits.
    pub fn new(blueprint: &Blueprint, rock: &MeshIndex, previous: Option<&Self>) -> Self {
        if WaterStrength::new(&blueprint.recipe).is_zero_everywhere() {
            return Self { chunks: ChunkedMesh::new(rock.mesh.chunk_size, []), ..Self::default() };
        }
        let mut changes = previous.map_or_default(|previous| rock.mesh.list_changed_bounds(&previous.rock));
        let empty = Self::default();
        let previous = previous.unwrap_or(&empty);
        let drains = Drains::new(blueprint, rock, &previous.levels.drains, &mut changes);
        let levels = if drains.is_same(&previous.levels.drains) && !previous.levels.is_affected(&changes) {
            previous.levels.clone()
        } else {
            Arc::new(WaterLevels::new(blueprint, rock, drains, &previous.levels, &changes))
        };
        Self { chunks: levels.build_chunks(rock, previous), rock: rock.mesh.clone(), levels }
    }

    pub fn pools(&self) -> &[Pool] {
        &self.levels.pools
    }

    /// The water at each vertex of `mesh`, whose vertices are any of the rock's.
    pub fn sample_surface(&self, mesh: &Mesh) -> WaterSurface {
        let mut levels = FxHashMap::default();
        self.levels.visit_levels(&[Vec3::MIN, Vec3::MAX], |vertex, level| {
            levels.entry(to_position_key(vertex)).or_insert(WaterLevel::DRY).raise_to(level);
        });
        let vertex_levels = mesh.vertices.par_iter().map(|vertex| levels.get(&vertex.position_key()));
        WaterSurface { levels: vertex_levels.map(|level| *level.unwrap_or(&WaterLevel::DRY)).collect() }
    }
}

impl WaterLevels {
    /// Reuses each result of `previous` that read nothing within `changes`.
    fn new(
        blueprint: &Blueprint,
        rock: &MeshIndex,
        drains: Drains,
        previous: &Self,
        changes: &[Aabb],
    ) -> Self {
        let inlets = drains.list_inlets(blueprint);
        let starts: Vec<Vec3> = inlets.iter().map(|inlet| inlet.vertex).collect();
        let drainage = Drainage::new(rock, &drains, &starts, &previous.drainage, changes);

        let ((thalweg_points, mut basins), drip_basins) = rayon::join(
            || stream::trace_thalwegs(&drainage, &inlets, &blueprint.recipe, &drains.strength),
            || list_drip_basins(&drainage, &inlets),
        );
        basins.extend(drip_basins);
        let mut deepest_vertices = FxHashSet::default();
        basins.retain(|basin| {
            !basin.vertices.is_empty() && deepest_vertices.insert(to_position_key(basin.deepest))
        });
        let rimstone = fill_rimstone(blueprint, rock, &drains.strength, &previous.rimstone, changes);
        let is_under_rimstone_water = |basin: &Basin| {
            let patches = rimstone
                .iter()
                .map(|water| &water.patch)
                .filter(|patch| bounds::contains(&patch.bounds, basin.deepest));
            patches
                .flat_map(|patch| &patch.heights)
                .any(|&(vertex, height)| vertex == basin.deepest && height > basin.level)
        };
        let pools =
            basins.iter().filter(|basin| basin.is_pool() && !is_under_rimstone_water(basin)).map(|basin| {
                Pool {
                    position: basin.open_bottom.with_y(basin.level),
                    depth: basin.level - basin.open_bottom.y,
                    area: basin.area,
                }
            });
        let pools = pools.collect();

        let basins: Vec<Arc<Basin>> = basins.into_iter().cloned().collect();
        let tile_inputs = Vec::from_iter(ChannelInputs::distribute(&thalweg_points, &basins, &drains.seams));
        let tiles: Vec<_> = tile_inputs
            .into_par_iter()
            .with_max_len(1)
            .map(|(coordinate, inputs)| match previous.tiles.get(&coordinate) {
                Some(tile) if tile.is_valid(&inputs, changes) => (coordinate, tile.clone()),
                _ => (coordinate, Arc::new(ChannelTile::new(inputs, rock, &drains))),
            })
            .collect();
        Self {
            pools,
            seam_patches: drains.seams.par_iter().map(|seam| WaterPatch::from_seam(seam, rock)).collect(),
            rimstone,
            drains,
            drainage,
            basins,
            tiles: tiles.into_iter().collect(),
        }
    }

    /// Whether any result read the rock within `changes`.
    fn is_affected(&self, changes: &[Aabb]) -> bool {
        self.drainage.is_affected(changes)
            || self.tiles.values().any(|tile| tile.is_affected(changes))
            || self.rimstone.iter().any(|water| bounds::overlaps_any(&water.read_bounds, changes))
            || self.drains.seams.iter().any(|seam| bounds::overlaps_any(&seam.bounds, changes))
    }

    /// The bounds of each basin and patch that `other` does not have.
    fn list_unshared_bounds(&self, other: &Self) -> Vec<Aabb> {
        if std::ptr::eq(self, other) {
            return Vec::new();
        }
        let other_basins: FxHashSet<*const Basin> = other.basins.iter().map(Arc::as_ptr).collect();
        let basins = self.basins.iter().filter(|basin| !other_basins.contains(&Arc::as_ptr(basin)));
        let tiles = self.tiles.iter().filter(|&(coordinate, tile)| {
            !other.tiles.get(coordinate).is_some_and(|old| Arc::ptr_eq(old, tile) || old.patch == tile.patch)
        });
        let seam_patches = self.seam_patches.iter().filter(|patch| !other.seam_patches.contains(patch));
        let rimstone_patches = self.rimstone.iter().enumerate().filter_map(|(index, water)| {
            other.rimstone.get(index).is_none_or(|old| old.patch != water.patch).then_some(&water.patch)
        });
        let patches = tiles.map(|(_, tile)| &tile.patch).chain(seam_patches).chain(rimstone_patches);
        basins.map(|basin| basin.bounds).chain(patches.map(|patch| patch.bounds)).collect()
    }

    /// The surface over each chunk of `rock`. A chunk that is equal to that of `previous` keeps its `Arc`.
    fn build_chunks(&self, rock: &MeshIndex, previous: &Water) -> ChunkedMesh {
        let changes =
            [self.list_unshared_bounds(&previous.levels), previous.levels.list_unshared_bounds(self)]
                .concat();
        let chunks = rock.chunks().par_iter().filter_map(|chunk| {
            let old_mesh = previous.chunks.get(chunk.coordinate);
            let is_same_rock =
                previous.rock.get(chunk.coordinate).is_some_and(|old| Arc::ptr_eq(old, &chunk.mesh));
            if is_same_rock && !bounds::overlaps_any(&chunk.bounds, &changes) {
                return Some((chunk.coordinate, old_mesh?.clone()));
            }
            let mut levels = Vec::new();
            self.visit_levels(&chunk.bounds, |vertex, level| {
                if let Some(index) = chunk.find_vertex(vertex) {
                    levels.resize(chunk.mesh.vertices.len(), WaterLevel::DRY);
                    levels[index].raise_to(level);
                }
            });
            let surface = (!levels.is_empty()).then_some(WaterSurface { levels })?;
            let mesh = surface.build_mesh(&chunk.mesh, &chunk.mesh.triangles);
            Some((chunk.coordinate, share_if_equal(mesh, old_mesh)))
        });
        ChunkedMesh::new(rock.mesh.chunk_size, chunks.collect::<Vec<_>>())
    }

    /// Calls `visit` with the wet vertices of each basin and patch that overlaps `query`.
    fn visit_levels(&self, query: &Aabb, mut visit: impl FnMut(Vec3, WaterLevel)) {
        for basin in self.basins.iter().filter(|basin| bounds::overlaps(&basin.bounds, query)) {
            let level = WaterLevel { height: basin.level, is_still: basin.is_pool() };
            basin
                .vertices
                .iter()
                .filter(|&&vertex| level.covers(vertex))
                .for_each(|&vertex| visit(vertex, level));
        }
        let running = self.tiles.values().map(|tile| &tile.patch).chain(&self.seam_patches);
        let still = self.rimstone.iter().map(|water| (&water.patch, true));
        let patches = running.map(|patch| (patch, false)).chain(still);
        for (patch, is_still) in patches.filter(|(patch, _)| bounds::overlaps(&patch.bounds, query)) {
            for &(vertex, height) in &patch.heights {
                visit(vertex, WaterLevel { height, is_still });
            }
        }
    }
}

/// The basins near the start of the flow path from each of `inlets`.
fn list_drip_basins<'a>(drainage: &'a Drainage, inlets: &[Inlet]) -> Vec<&'a Arc<Basin>> {
    let mut basins = Vec::new();
    for inlet in inlets {
        let mut path_length = 0;
        for reach in drainage.iter_reaches(inlet.vertex) {
            let basin = reach.basin.filter(|basin| {
                reach
                    .vertices
                    .iter()
                    .take(BASIN_SEARCH_LENGTH - path_length)
                    .any(|vertex| vertex.y < basin.level)
            });
            basins.extend(basin);
            path_length += reach.vertices.len();
            if path_length >= BASIN_SEARCH_LENGTH {
                break;
            }
        }
    }
    basins
}
