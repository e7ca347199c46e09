//! Turns detached rock into a mesh for the game to drop, and into the edits that remove it from the cave.
//!
//! The removal is a cover of the rock's samples by boxes. They are ordinary edits, so every path that replays a recipe
//! reproduces it exactly, with no connectivity search.

use std::sync::Arc;

use glam::{IVec3, Quat, Vec3};
use rustc_hash::FxHashSet;

use super::{detached::DetachedRock, snapshot::Snapshot};
use crate::{
    Field, Group, Mesh, Vertex, field::editable::EditableField, math::iterate_lattice,
    mesh::marching_cubes::extract_isosurface, recipe::Edit,
};

/// Rock whose bounding box has more samples than this stays in the cave.
const MAX_BOUNDS_SAMPLE_COUNT: u64 = 1 << 24;
/// The range of an edit's `size`, in metres.
const MIN_BOX_SIDE: f32 = 0.02;
const MAX_BOX_SIDE: f32 = 64.0;

/// A piece of rock that a dig has detached, and that is no longer part of the cave.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Debris {
    /// Its centre of mass, in metres from the centre of its region.
    pub centre: Vec3,
    /// In m³, from its voxel count.
    pub volume: f32,
    /// A closed surface that faces outwards, with positions relative to `centre`.
    pub mesh: Arc<Mesh>,
}

/// The debris of `rock` in `field`, and the edits of `region` that remove it. `snapshot` gives the materials.
/// `None` if the rock is too large, or on a seam, where the next region could not tell that it is detached.
pub(super) fn extract_debris(
    rock: &DetachedRock,
    field: &EditableField,
    snapshot: &Snapshot,
    region: IVec3,
) -> Option<(Debris, Vec<Edit>)> {
    let grid = field.grid();
    let [min_cell, max_cell] = compute_bounds(rock.cells.iter().copied());
    if grid.is_in_halo(min_cell) || grid.is_in_halo(max_cell) {
        return None;
    }
    let mesh = Arc::new(build_mesh(rock, field, snapshot, [min_cell - 2, max_cell + 2])?);
    let mut boxes = Vec::new();
    cover_cells(field, &rock.cells, rock.cells.iter().copied().collect(), &mut boxes);
    let edits = boxes.into_iter().map(|[min, max]| {
        let size = grid.cell_to_position(max - min + 1).max(Vec3::splat(MIN_BOX_SIDE));
        Edit::cuboid(grid.cell_to_position(min + max) / 2.0, size, Quat::IDENTITY).in_region(region)
    });
    Some((Debris { centre: rock.component.centre, volume: rock.component.volume, mesh }, edits.collect()))
}

fn compute_bounds(cells: impl Iterator<Item = IVec3>) -> [IVec3; 2] {
    cells.fold([IVec3::MAX, IVec3::MIN], |[min, max], cell| [min.min(cell), max.max(cell)])
}

/// Appends boxes that contain `cells`, which are part of `component`, by k-d subdivision. A box has no other rock
/// within one sample, unless it has only cells of `component`.
fn cover_cells(
    field: &EditableField,
    component: &FxHashSet<IVec3>,
    cells: Vec<IVec3>,
    boxes: &mut Vec<[IVec3; 2]>,
) {
    let [min, max] = compute_bounds(cells.iter().copied());
    let size = max - min + 1;
    let is_full = size.element_product() as usize == cells.len();
    let is_isolated = || {
        iterate_lattice(min - 1, max + 1).all(|cell| field.sample(cell) < 0.0 || component.contains(&cell))
    };
    if field.grid().cell_to_position(size).max_element() <= MAX_BOX_SIDE && (is_full || is_isolated()) {
        return boxes.push([min, max]);
    }
    let axis = size.max_position();
    let (lower, upper): (Vec<IVec3>, Vec<IVec3>) =
        cells.into_iter().partition(|cell| cell[axis] < min[axis] + size[axis] / 2);
    cover_cells(field, component, lower, boxes);
    cover_cells(field, component, upper, boxes);
}

/// Marching cubes on the samples within the inclusive bounds, with all other rock turned to air.
fn build_mesh(
    rock: &DetachedRock,
    field: &EditableField,
    snapshot: &Snapshot,
    [min_cell, max_cell]: [IVec3; 2],
) -> Option<Mesh> {
    let grid = field.grid();
    let counts = (max_cell - min_cell + 1).as_uvec3();
    if counts.as_u64vec3().element_product() > MAX_BOUNDS_SAMPLE_COUNT {
        return None;
    }
    let values: Vec<f32> = iterate_lattice(min_cell, max_cell)
        .map(|cell| match field.sample(cell) {
            value if value < 0.0 || rock.cells.contains(&cell) => value,
            _ => -grid.voxel_size,
        })
        .collect();
    let get_material = |position: Vec3| snapshot.material(position).unwrap_or(Group::Walls);
    let isolated_field =
        Field::from_samples(counts.into(), grid.voxel_size, &values).ok()?.with_groups(|cell| {
            let cell = min_cell + IVec3::from(cell);
            if rock.cells.contains(&cell) { get_material(grid.cell_to_position(cell)) } else { Group::Walls }
        });
    let mut mesh = extract_isosurface(&isolated_field);
    for vertex in &mut mesh.vertices {
        let position = Vec3::from(vertex.position) + grid.cell_to_position(min_cell);
        vertex.position = (position - rock.component.centre).into();
        vertex.flow = Vertex::NO_FLOW;
        vertex.weights = Vertex::encode_weights(get_material(position));
    }
    Some(mesh)
}
