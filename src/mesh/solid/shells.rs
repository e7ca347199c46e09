//! Welds a triangle soup, checks that it is closed, and orients it.

use glam::Vec3;

use super::triangle_set::{Corners, Shell};
use crate::{
    Error, Result,
    math::SpatialHash,
    mesh::{Aabb, bounds},
};

/// Vertices within this fraction of the mesh's diagonal are merged. Node transforms round their coordinates.
const WELD_TOLERANCE: f32 = 2e-6;
/// The side of a cell of the weld's hash, as a fraction of the diagonal.
const WELD_CELL_SIZE: f32 = 8.0 * WELD_TOLERANCE;
/// A mesh with less volume is flat, in cubed diagonals.
const MIN_VOLUME: f64 = 1e-9;
/// Only this many of the largest shells can have a cavity.
const MAX_CONTAINER_COUNT: usize = 256;

/// One side of an edge.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct HalfEdge {
    /// In ascending order.
    vertices: [u32; 2],
    triangle: u32,
    is_ascending: bool,
}

struct OrientedShell {
    triangles: Shell,
    /// Whether it shares no edge with another shell. It is then closed by itself.
    is_separate: bool,
    /// Negative if it faces inwards.
    volume: f64,
    bounds: Aabb,
}

/// Groups `triangles` into shells that face outwards, except that a cavity's faces inwards.
pub(crate) fn build_shells(triangles: &[Corners]) -> Result<Vec<Shell>> {
    let [min, max] = bounds::enclose_points(triangles.as_flattened().iter().copied());
    let diagonal = min.distance(max);
    if triangles.is_empty() {
        return Err(Error::Stamp("it has no triangles".into()));
    }
    let create_volume_error =
        || Error::Stamp("it encloses no volume: it is flat, or every face is doubled".into());
    if !diagonal.is_normal() {
        return Err(create_volume_error());
    }
    let (positions, indices) = weld_vertices(triangles, min, diagonal);
    let half_edges = list_half_edges(&indices);
    check_closed(&positions, &half_edges)?;
    let mut shells = group_triangles(&positions, &indices, &half_edges, min.midpoint(max));
    orient_shells(&mut shells);
    if shells.iter().map(|shell| shell.volume).sum::<f64>() < MIN_VOLUME * f64::from(diagonal).powi(3) {
        return Err(create_volume_error());
    }
    Ok(shells.into_iter().map(|shell| shell.triangles).collect())
}

/// The distinct positions, and the triangles that still have three.
fn weld_vertices(triangles: &[Corners], min: Vec3, diagonal: f32) -> (Vec<Vec3>, Vec<[u32; 3]>) {
    let mut positions = Vec::new();
    let mut grid: SpatialHash<(Vec3, u32)> = SpatialHash::new(WELD_CELL_SIZE);
    let mut get_index = |position: Vec3| {
        let point = (position - min) / diagonal;
        let existing =
            grid.query_point(point).iter().find(|(other, _)| other.abs_diff_eq(point, WELD_TOLERANCE));
        existing.map(|&(_, index)| index).unwrap_or_else(|| {
            grid.insert([point - WELD_TOLERANCE, point + WELD_TOLERANCE], (point, positions.len() as u32));
            positions.push(position);
            positions.len() as u32 - 1
        })
    };
    let indices = triangles.iter().map(|corners| corners.map(&mut get_index));
    let indices = indices.filter(|[a, b, c]| a != b && b != c && c != a).collect();
    (positions, indices)
}

/// Sorted, so that those of one edge are consecutive.
fn list_half_edges(indices: &[[u32; 3]]) -> Vec<HalfEdge> {
    let mut half_edges = Vec::with_capacity(3 * indices.len());
    for (&[a, b, c], triangle) in indices.iter().zip(0..) {
        half_edges.extend([[a, b], [b, c], [c, a]].map(|[from, to]| HalfEdge {
            vertices: [from.min(to), from.max(to)],
            triangle,
            is_ascending: from < to,
        }));
    }
    half_edges.sort_unstable();
    half_edges
}

fn iterate_edges(half_edges: &[HalfEdge]) -> impl Iterator<Item = &[HalfEdge]> {
    half_edges.chunk_by(|a, b| a.vertices == b.vertices)
}

/// A mesh is closed if every edge has an even number of triangles.
fn check_closed(positions: &[Vec3], half_edges: &[HalfEdge]) -> Result<()> {
    let mut open_edges = iterate_edges(half_edges).filter(|edge| edge.len() % 2 == 1);
    let Some(first) = open_edges.next() else { return Ok(()) };
    let [start, end] = first[0].vertices.map(|index| positions[index as usize]);
    Err(Error::Stamp(format!(
        "the mesh is open: {} edges border a hole or a loose face, such as the one from {start:.3} to {end:.3}. \
         Close each hole; a doorway is not modelled as one, but listed in `doorways`",
        1 + open_edges.count()
    )))
}

/// Flood fills across manifold edges. Each shell gets the orientation that most of its triangles have.
fn group_triangles(
    positions: &[Vec3],
    indices: &[[u32; 3]],
    half_edges: &[HalfEdge],
    centre: Vec3,
) -> Vec<OrientedShell> {
    // Each neighbour, and whether its winding disagrees.
    let mut neighbours: Vec<Vec<(usize, bool)>> = vec![Vec::new(); indices.len()];
    for edge in iterate_edges(half_edges) {
        if let [a, b] = edge {
            neighbours[a.triangle as usize].push((b.triangle as usize, a.is_ascending == b.is_ascending));
            neighbours[b.triangle as usize].push((a.triangle as usize, a.is_ascending == b.is_ascending));
        }
    }
    let mut is_visited = vec![false; indices.len()];
    let mut shells = Vec::new();
    for first in 0..indices.len() {
        if std::mem::replace(&mut is_visited[first], true) {
            continue;
        }
        let (mut members, mut stack) = (Vec::new(), vec![(first, false)]);
        while let Some((triangle, is_flipped)) = stack.pop() {
            members.push((triangle, is_flipped));
            let unvisited = neighbours[triangle]
                .iter()
                .filter(|(next, _)| !std::mem::replace(&mut is_visited[*next], true));
            stack.extend(unvisited.map(|&(next, disagrees)| (next, is_flipped != disagrees)));
        }
        let is_majority_flipped =
            2 * members.iter().filter(|(_, is_flipped)| *is_flipped).count() > members.len();
        let get_corners = |&(triangle, is_flipped): &(usize, bool)| {
            let [a, b, c] = indices[triangle].map(|index| positions[index as usize]);
            if is_flipped == is_majority_flipped { [a, b, c] } else { [a, c, b] }
        };
        let triangles: Shell = members.iter().map(get_corners).collect();
        let compute_volume = |corners: &Corners| {
            let [a, b, c] = corners.map(|corner| (corner - centre).as_dvec3());
            a.dot(b.cross(c)) / 6.0
        };
        shells.push(OrientedShell {
            is_separate: members.iter().all(|&(triangle, _)| neighbours[triangle].len() == 3),
            volume: triangles.iter().map(compute_volume).sum(),
            bounds: bounds::enclose_points(triangles.as_flattened().iter().copied()),
            triangles,
        });
    }
    shells
}

/// A separate shell is a cavity if it lies strictly within the bounds of a larger one with the opposite winding.
fn orient_shells(shells: &mut [OrientedShell]) {
    shells.sort_by(|a, b| b.volume.abs().total_cmp(&a.volume.abs()));
    let joined_volume: f64 = shells.iter().filter(|shell| !shell.is_separate).map(|shell| shell.volume).sum();
    let needs_flip = |(index, shell): (usize, &OrientedShell)| {
        let mut containers = shells[..index.min(MAX_CONTAINER_COUNT)].iter().filter(|other| {
            other.is_separate
                && other.bounds[0].cmplt(shell.bounds[0]).all()
                && other.bounds[1].cmpgt(shell.bounds[1]).all()
        });
        // A nested shell keeps its winding relative to the outermost one.
        (if shell.is_separate { containers.next().unwrap_or(shell).volume } else { joined_volume }) < 0.0
    };
    let flips: Vec<bool> = shells.iter().enumerate().map(needs_flip).collect();
    for (shell, _) in shells.iter_mut().zip(flips).filter(|(_, needs_flip)| *needs_flip) {
        shell.volume = -shell.volume;
        shell.triangles.iter_mut().for_each(|corners| corners.swap(1, 2));
    }
}
