//! Finds the connected components of rock that an edit has detached from the host rock.
//!
//! From each rock sample next to the edit, a greedy best-first search heads for the nearest side of the box. It is
//! usually a straight line, so the cost depends on the edit and the detached rock, not on the size of the cave.

use glam::{DVec3, IVec3, Vec3};
use rustc_hash::FxHashSet;

use crate::{
    field::{VoxelGrid, editable::EditableField},
    math::MinHeap,
};

/// A component with more samples than this counts as host rock.
const MAX_COMPONENT_SAMPLE_COUNT: usize = 1 << 22;
/// Rock is 6-connected, as in the mesher.
const NEIGHBOUR_OFFSETS: [IVec3; 6] =
    [IVec3::X, IVec3::NEG_X, IVec3::Y, IVec3::NEG_Y, IVec3::Z, IVec3::NEG_Z];

/// A connected component of rock that no longer touches the rest. It stays in place until an edit removes it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct DetachedComponent {
    /// Its centre of mass, in metres from the centre of the box.
    pub centre: Vec3,
    /// The minimum and maximum corners of its bounding box.
    pub bounds: [Vec3; 2],
    /// Its volume in m³, from its voxel count.
    pub volume: f32,
}

/// A detached component, with its samples.
pub(super) struct DetachedRock {
    pub component: DetachedComponent,
    pub cells: FxHashSet<IVec3>,
}

/// `removed_cells` are the samples that the edit turned to air.
pub(super) fn find_detached_rock(field: &EditableField, removed_cells: &[IVec3]) -> Vec<DetachedRock> {
    let mut visited = FxHashSet::default();
    let mut components = Vec::new();
    for start in removed_cells.iter().flat_map(|&cell| list_rock_neighbours(field, cell)) {
        if visited.contains(&start) {
            continue;
        }
        let mut cells = FxHashSet::from_iter([start]);
        if !search_for_host_rock(field, start, &visited, &mut cells) {
            components.push(DetachedRock {
                component: measure_component(field.grid(), start, &cells),
                cells: cells.clone(),
            });
        }
        visited.extend(cells);
    }
    components
}

fn list_rock_neighbours(field: &EditableField, cell: IVec3) -> impl Iterator<Item = IVec3> {
    NEIGHBOUR_OFFSETS
        .into_iter()
        .map(move |offset| cell + offset)
        .filter(|&neighbour| field.sample(neighbour) >= 0.0)
}

/// Whether `start` is attached to the host rock. Adds each sample that it reaches to `cells`: the whole component, if not.
fn search_for_host_rock(
    field: &EditableField,
    start: IVec3,
    visited: &FxHashSet<IVec3>,
    cells: &mut FxHashSet<IVec3>,
) -> bool {
    let grid = field.grid();
    let mut frontier = MinHeap::from_iter([(compute_boundary_distance(grid, start), start.to_array())]);
    let mut is_attached = false;
    while !is_attached && let Some((boundary_distance, cell)) = frontier.pop() {
        for neighbour in list_rock_neighbours(field, cell.into()) {
            // A visited sample is attached: the search of a detached component would have included `start`.
            is_attached |= boundary_distance <= 0
                || visited.contains(&neighbour)
                || cells.len() > MAX_COMPONENT_SAMPLE_COUNT;
            if cells.insert(neighbour) {
                frontier.push((compute_boundary_distance(grid, neighbour), neighbour.to_array()));
            }
        }
    }
    is_attached
}

/// The distance from `cell` to the nearest side of the grid, in voxels.
fn compute_boundary_distance(grid: &VoxelGrid, cell: IVec3) -> i32 {
    (cell - grid.min_cell).min(grid.max_cell - cell).min_element()
}

/// `start` is any of `cells`.
fn measure_component(grid: &VoxelGrid, start: IVec3, cells: &FxHashSet<IVec3>) -> DetachedComponent {
    let (min, max) = cells.iter().fold((start, start), |(min, max), &cell| (min.min(cell), max.max(cell)));
    let centroid = cells.iter().map(|cell| cell.as_dvec3()).sum::<DVec3>() / cells.len() as f64;
    DetachedComponent {
        centre: centroid.as_vec3() * grid.voxel_size,
        bounds: [min - 1, max + 1].map(|cell| grid.cell_to_position(cell)),
        volume: cells.len() as f32 * grid.voxel_size.powi(3),
    }
}
