//! The collision mesh, simplified by chunk.
//!
//! Each chunk is simplified with its border locked. The results are regrouped into *seam cells*, on a grid that is
//! shifted by half a chunk, to simplify those borders. They are then regrouped into chunks again.
//!
//! A cell changes only triangles that are inside its box, so new triangles stay inside it, and cells are independent.
//! A result depends only on the cell's input, so an update is identical to a new collider.

use std::sync::Arc;

use glam::{IVec3, Vec3A};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    ChunkedMesh, Mesh,
    simplify::{Patch, Simplifier},
};
use crate::math::iterate_lattice;

/// A simplified mesh with the topology of the full one.
#[derive(Clone, Debug, Default)]
pub(crate) struct Collider {
    /// On the rock's grid. A triangle is in the chunk of its centroid, and can extend half a chunk past it.
    pub chunks: ChunkedMesh,
    /// An upper bound on the distance from a vertex of the full mesh to `chunks`, in metres.
    pub error: f32,
    rock: ChunkedMesh,
    tolerance: f32,
    /// The triangles of each chunk of the rock that extend into other chunks.
    protrusions: Stage,
    simplified_chunks: Stage,
    seam_cells: Stage,
}

/// The results of one stage, by cell.
type Stage = FxHashMap<IVec3, Arc<CellResult>>;

#[derive(Debug, Default)]
struct CellResult {
    patch: Patch,
    /// The largest distance at which the cell assigned a removed vertex, in metres.
    error: f32,
    /// What each cell of the next stage takes from this one.
    bins: Vec<Bin>,
}

#[derive(Debug, Default)]
struct Bin {
    cell: IVec3,
    /// The triangles that belong to `cell`, in ascending order.
    triangles: Vec<u32>,
    /// The triangles that belong to other cells, and overlap this one.
    obstacles: Vec<[Vec3A; 3]>,
}

/// The input of one cell.
type CellInput<'a> = [(&'a Patch, &'a Bin)];

impl Collider {
    /// Removes nearly every vertex that it can while the error stays within `tolerance` metres. Only the cells that
    /// differ from `previous` are simplified, and a chunk that is the same as in `previous` keeps its `Arc`.
    pub fn new(rock: &ChunkedMesh, tolerance: f32, previous: Option<&Self>) -> Self {
        let previous = previous.filter(|previous| {
            previous.tolerance == tolerance && previous.rock.chunk_size == rock.chunk_size
        });
        let mut collider = previous.cloned().unwrap_or_default();
        let chunk_grid = CellGrid { size: rock.chunk_size, shift: 0.0 };
        let seam_grid = CellGrid { size: rock.chunk_size, shift: 0.5 };

        let changed = rock.list_changes(&collider.rock).into_par_iter().map(|chunk| {
            let bins = rock.get(chunk).map(|mesh| chunk_grid.bin_protrusions(mesh, chunk));
            (chunk, bins.map(|bins| CellResult { bins, ..CellResult::default() }))
        });
        let dirty = update_stage(&mut collider.protrusions, changed.collect());

        let changed = map_cells(&collider.protrusions, dirty, |chunk, input| {
            let mesh = rock.get(chunk)?;
            let mut simplifier = Simplifier::new(mesh);
            chunk_grid.simplify_cell(&mut simplifier, mesh, chunk, input, tolerance);
            let patch = simplifier.to_patch();
            Some(CellResult {
                bins: seam_grid.bin_triangles(&patch.mesh, true),
                patch,
                error: simplifier.error(),
            })
        });
        let dirty = update_stage(&mut collider.simplified_chunks, changed);

        let changed = map_cells(&collider.simplified_chunks, dirty, |cell, input| {
            let patch = weld_input(input)?;
            let mut simplifier = Simplifier::from_patch(&patch);
            seam_grid.simplify_cell(&mut simplifier, &patch.mesh, cell, input, tolerance);
            let mesh = simplifier.to_mesh();
            let bins = chunk_grid.bin_triangles(&mesh, false);
            Some(CellResult { patch: Patch::from_mesh(mesh), error: simplifier.error(), bins })
        });
        let dirty = update_stage(&mut collider.seam_cells, changed);

        collider.chunks.chunk_size = rock.chunk_size;
        for (chunk, mesh) in map_cells(&collider.seam_cells, dirty, |_, input| Some(weld_input(input)?.mesh))
        {
            let mesh = mesh.unwrap_or_default();
            if collider.chunks.get(chunk).is_none_or(|old| **old != mesh) {
                collider.chunks.replace(chunk, Arc::new(mesh));
            }
        }
        let results = collider.simplified_chunks.values().chain(collider.seam_cells.values());
        let error = results.map(|result| result.error).fold(0.0, f32::max);
        Self { error, rock: rock.clone(), tolerance, ..collider }
    }
}

/// Replaces or removes some results of `stage`, and returns the cells of the next stage whose input changes.
fn update_stage(stage: &mut Stage, results: Vec<(IVec3, Option<CellResult>)>) -> FxHashSet<IVec3> {
    let mut dirty = FxHashSet::default();
    for (cell, result) in results {
        let old = stage.remove(&cell);
        dirty.extend(
            old.as_deref().into_iter().chain(&result).flat_map(|result| &result.bins).map(|bin| bin.cell),
        );
        stage.extend(result.map(|result| (cell, Arc::new(result))));
    }
    dirty
}

/// Runs `compute` in parallel for each of `cells`, on what the results of `source` hold for it.
fn map_cells<T: Send>(
    source: &Stage,
    cells: FxHashSet<IVec3>,
    compute: impl Fn(IVec3, &CellInput<'_>) -> Option<T> + Sync,
) -> Vec<(IVec3, Option<T>)> {
    let mut inputs: FxHashMap<IVec3, Vec<_>> = cells.into_iter().map(|cell| (cell, Vec::new())).collect();
    let mut results: Vec<_> = source.iter().collect();
    results.sort_unstable_by_key(|(cell, _)| [cell.z, cell.y, cell.x]);
    for (_, result) in results {
        for bin in &result.bins {
            if let Some(input) = inputs.get_mut(&bin.cell) {
                input.push((&result.patch, bin));
            }
        }
    }
    let inputs = Vec::from_iter(inputs).into_par_iter().with_max_len(1);
    inputs.map(|(cell, input)| (cell, compute(cell, &input))).collect()
}

/// The triangles that belong to a cell, if it has any.
fn weld_input(input: &CellInput<'_>) -> Option<Patch> {
    let parts = input.iter().filter(|(_, bin)| !bin.triangles.is_empty());
    let parts: Vec<(&Patch, &[u32])> = parts.map(|&(patch, bin)| (patch, bin.triangles.as_slice())).collect();
    (!parts.is_empty()).then(|| Patch::weld(&parts))
}

/// A grid of cubes. A cell's box includes its faces.
#[derive(Clone, Copy)]
struct CellGrid {
    /// In metres.
    size: f32,
    /// The position of the minimum corner of cell zero along each axis, in cells.
    shift: f32,
}

impl CellGrid {
    #[inline]
    fn get_cell(self, position: Vec3A) -> IVec3 {
        (position / self.size - self.shift).floor().as_ivec3()
    }

    #[inline]
    fn get_bounds(self, cell: IVec3) -> [Vec3A; 2] {
        let corner = cell.as_vec3a() + self.shift;
        [corner * self.size, (corner + 1.0) * self.size]
    }

    /// The triangles of `mesh` that are not inside `cell`.
    fn list_protrusions(self, mesh: &Mesh, cell: IVec3) -> Vec<[u32; 3]> {
        let bounds = self.get_bounds(cell);
        let is_outside: Vec<bool> =
            mesh.vertices.iter().map(|vertex| !contains_point(bounds, vertex.position.into())).collect();
        if !is_outside.contains(&true) {
            return Vec::new();
        }
        let protrudes =
            |&[a, b, c]: &[u32; 3]| is_outside[a as usize] | is_outside[b as usize] | is_outside[c as usize];
        mesh.triangles.iter().copied().filter(protrudes).collect()
    }

    /// Simplifies the triangles of `mesh`, the source of `simplifier`, that are inside `cell`.
    fn simplify_cell(
        self,
        simplifier: &mut Simplifier<'_>,
        mesh: &Mesh,
        cell: IVec3,
        input: &CellInput<'_>,
        tolerance: f32,
    ) {
        let obstacles: Vec<[Vec3A; 3]> = input.iter().flat_map(|(_, bin)| &bin.obstacles).copied().collect();
        simplifier.lock_vertices(self.list_protrusions(mesh, cell).into_flattened());
        simplifier.simplify_to_tolerance(tolerance, &obstacles);
    }

    /// An empty bin for `cell`, to which all of `mesh` belongs, and the obstacles of the other cells.
    fn bin_protrusions(self, mesh: &Mesh, cell: IVec3) -> Vec<Bin> {
        let mut bins = vec![Bin { cell, ..Bin::default() }];
        for triangle in self.list_protrusions(mesh, cell) {
            self.add_obstacle(&mut bins, get_corners(mesh, triangle), cell);
        }
        bins
    }

    /// Assigns each triangle of `mesh` to the cell of its centroid.
    fn bin_triangles(self, mesh: &Mesh, has_obstacles: bool) -> Vec<Bin> {
        let mut bins = Vec::new();
        // Consecutive triangles are usually inside one cell. No triangle is inside the initial bounds.
        let (mut bin_index, mut bounds) = (0, [Vec3A::MAX, Vec3A::MIN]);
        for (&triangle, index) in mesh.triangles.iter().zip(0..) {
            let corners @ [a, b, c] = get_corners(mesh, triangle);
            let is_inside =
                |[min, max]: [Vec3A; 2]| (a.min(b).min(c).cmpge(min) & a.max(b).max(c).cmple(max)).all();
            if !is_inside(bounds) {
                let cell = self.get_cell((a + b + c) / 3.0);
                (bin_index, bounds) = (find_or_insert_bin(&mut bins, cell), self.get_bounds(cell));
                if has_obstacles && !is_inside(bounds) {
                    self.add_obstacle(&mut bins, corners, cell);
                }
            }
            bins[bin_index].triangles.push(index);
        }
        bins
    }

    /// Adds a triangle that belongs to the cell `owner` to the obstacles of every other cell that its bounds overlap.
    fn add_obstacle(self, bins: &mut Vec<Bin>, corners @ [a, b, c]: [Vec3A; 3], owner: IVec3) {
        for cell in iterate_lattice(self.get_cell(a.min(b).min(c)), self.get_cell(a.max(b).max(c))) {
            if cell != owner {
                let bin_index = find_or_insert_bin(bins, cell);
                bins[bin_index].obstacles.push(corners);
            }
        }
    }
}

fn find_or_insert_bin(bins: &mut Vec<Bin>, cell: IVec3) -> usize {
    bins.iter().position(|bin| bin.cell == cell).unwrap_or_else(|| {
        bins.push(Bin { cell, ..Bin::default() });
        bins.len() - 1
    })
}

#[inline]
fn contains_point([min, max]: [Vec3A; 2], point: Vec3A) -> bool {
    (point.cmpge(min) & point.cmple(max)).all()
}

#[inline]
fn get_corners(mesh: &Mesh, [a, b, c]: [u32; 3]) -> [Vec3A; 3] {
    let get_position = |vertex: u32| Vec3A::from(mesh.vertices[vertex as usize].position);
    [get_position(a), get_position(b), get_position(c)]
}
