//! The medial axis of a map's largest cave, by distance-ordered homotopic thinning: a graph of discs whose union is
//! the cave, and which has the same loops.

use glam::{IVec2, Vec2};
use rustc_hash::FxHashMap;

use super::{
    Grid, Tile, TileMap,
    components::GridComponents,
    grid::{NEIGHBOURS_4, cell_centre, iter_rectangle},
};
use crate::math::MinHeap;

/// A side branch of at most this many tiles is a grid artefact, and is pruned.
const MAX_SPUR_LENGTH: usize = 2;
/// Iterations of Laplacian smoothing, which remove the staircase pattern.
const SMOOTHING_ITERATIONS: usize = 4;
/// In tiles.
const MIN_DISC_RADIUS: f32 = 0.5;

/// A disc that touches the nearest rock, in tiles from the map's top left corner.
#[derive(Clone, Copy, Debug)]
pub(crate) struct MedialDisc {
    pub centre: Vec2,
    pub radius: f32,
}

#[derive(Debug)]
pub(crate) struct MedialAxis {
    /// The nodes, about one tile apart.
    pub discs: Vec<MedialDisc>,
    /// The edges, as pairs of disc indices.
    pub links: Vec<[usize; 2]>,
    /// The index of the disc at the map's entrance, or else of the highest disc.
    pub entrance: usize,
    /// The indices of the discs at the centres of the arena and the chambers.
    pub chambers: Vec<usize>,
}

/// Per node: the index of each neighbour, and the offset to its cell.
type NodeNeighbours = Vec<(usize, IVec2)>;

impl MedialAxis {
    /// Omits only alcoves shallower than `tolerance` tiles. Returns `None` if the map has no cave of at least two tiles.
    pub fn new(map: &TileMap, wraps: bool, tolerance: f32) -> Option<Self> {
        let caves = GridComponents::new(&map.tiles, wraps, |tile| tile != Tile::Rock);
        let largest = caves.find_largest()?;
        let distances = map.openness();
        let mut cells: Vec<IVec2> = caves.select_cells(|label| label == largest).collect();
        let mut mask = ThinningMask { is_set: map.tiles.map(|_| false), wraps };
        mask.is_set.fill_cells(cells.iter().copied(), true);
        let entrance = map.entrance.filter(|&cell| mask.contains(cell)).unwrap_or(cells[0]);
        let entrance = if map.is_side_view() { find_local_maximum(&distances, entrance) } else { entrance };
        let chamber_cells: Vec<IVec2> = map
            .arena
            .iter()
            .map(|arena| arena.centre)
            .chain(map.chambers.iter().map(|chamber| chamber.centre))
            .filter(|&cell| mask.contains(cell))
            .map(|cell| find_local_maximum(&distances, cell))
            .collect();
        let landmarks: Vec<IVec2> = chamber_cells.iter().copied().chain([entrance]).collect();

        cells.sort_by(|&a, &b| distances[b].total_cmp(&distances[a]));
        let is_anchor = select_anchors(&landmarks, &cells, &distances, tolerance);
        mask.remove_simple_points(&cells, &distances, &is_anchor);
        cells.retain(|&cell| mask.is_set[cell]);
        for &cell in &cells {
            mask.prune_spur(cell, &landmarks);
        }
        cells.retain(|&cell| mask.is_set[cell]);

        let indices: FxHashMap<IVec2, usize> = cells.iter().copied().zip(0..).collect();
        let adjacency: Vec<NodeNeighbours> = cells
            .iter()
            .map(|&cell| {
                mask.link_offsets(cell)
                    .map(|offset| (indices[&mask.wrap_cell(cell + offset)], offset))
                    .collect()
            })
            .collect();
        let links: Vec<[usize; 2]> = adjacency
            .iter()
            .enumerate()
            .flat_map(|(index, neighbours)| neighbours.iter().map(move |&(neighbour, _)| [index, neighbour]))
            .filter(|[a, b]| a < b)
            .collect();
        if links.is_empty() {
            return None;
        }
        let discs = cells.iter().zip(compute_smoothing_shifts(&adjacency)).map(|(&cell, shift)| {
            let centre = cell_centre(cell) + shift;
            MedialDisc { centre, radius: measure_clearance(map, centre, distances[cell]) }
        });
        Some(Self {
            discs: discs.collect(),
            links,
            entrance: indices[&entrance],
            chambers: chamber_cells.iter().map(|cell| indices[cell]).collect(),
        })
    }
}

/// Hill-climbs `distances` from `start`.
fn find_local_maximum(distances: &Grid<f32>, start: IVec2) -> IVec2 {
    let mut cell = start;
    while let Some(offset) =
        NEIGHBOURS_4.into_iter().find(|&offset| distances.get(cell + offset) > Some(distances[cell]))
    {
        cell += offset;
    }
    cell
}

/// Marks the cells that thinning must keep: the `landmarks`, and each of `cells` whose disc extends more than
/// `tolerance` beyond those of the earlier anchors.
fn select_anchors(landmarks: &[IVec2], cells: &[IVec2], distances: &Grid<f32>, tolerance: f32) -> Grid<bool> {
    let mut is_anchor = distances.map(|_| false);
    // Per cell: the radius of the largest disc there that an anchor's disc contains.
    let mut covered_radii = distances.map(|_| f32::MIN);
    for (index, &cell) in landmarks.iter().chain(cells).enumerate() {
        if index < landmarks.len() || distances[cell] > covered_radii[cell] + tolerance {
            is_anchor[cell] = true;
            let half_size = (distances[cell] + tolerance) as i32;
            for other in iter_rectangle(
                (cell - half_size).max(IVec2::ZERO),
                (cell + half_size).min(distances.size() - 1),
            ) {
                let radius = distances[cell] - other.as_vec2().distance(cell.as_vec2());
                covered_radii[other] = covered_radii[other].max(radius);
            }
        }
    }
    is_anchor
}

/// The set of cells that thinning reduces to lines.
struct ThinningMask {
    is_set: Grid<bool>,
    wraps: bool,
}

impl ThinningMask {
    fn wrap_cell(&self, cell: IVec2) -> IVec2 {
        if self.wraps { cell.with_x(cell.x.rem_euclid(self.is_set.size().x)) } else { cell }
    }

    fn contains(&self, cell: IVec2) -> bool {
        self.is_set.get(self.wrap_cell(cell)) == Some(true)
    }

    /// The offsets to the cells that `cell` is linked to. A 2 × 2 block is not a loop, so its top link is omitted.
    fn link_offsets(&self, cell: IVec2) -> impl Iterator<Item = IVec2> {
        NEIGHBOURS_4.into_iter().filter(move |&offset| {
            self.contains(cell + offset)
                && !(offset.y == 0
                    && self.contains(cell + IVec2::Y)
                    && self.contains(cell + offset + IVec2::Y))
        })
    }

    /// Whether removing `cell` preserves the topology: its Yokoi connectivity number is 1.
    fn is_simple_point(&self, cell: IVec2) -> bool {
        let run_ends = NEIGHBOURS_4.iter().filter(|&&offset| {
            self.contains(cell + offset)
                && !(self.contains(cell + offset + offset.perp()) && self.contains(cell + offset.perp()))
        });
        run_ends.count() == 1
    }

    /// Removes simple points other than anchors until none remains, nearest to the rock first.
    fn remove_simple_points(&mut self, cells: &[IVec2], distances: &Grid<f32>, is_anchor: &Grid<bool>) {
        // Positive floats have the same order as their bit patterns.
        let to_entry = |cell: IVec2| (distances[cell].to_bits(), cell.to_array());
        let mut queue: MinHeap<_> = cells.iter().copied().map(to_entry).collect();
        let mut is_queued = self.is_set.clone();
        while let Some((_, cell)) = queue.pop() {
            let cell = IVec2::from(cell);
            is_queued[cell] = false;
            if is_anchor[cell] || !self.is_simple_point(cell) {
                continue;
            }
            self.is_set[cell] = false;
            for neighbour in iter_rectangle(cell - 1, cell + 1).map(|neighbour| self.wrap_cell(neighbour)) {
                if self.contains(neighbour) && !std::mem::replace(&mut is_queued[neighbour], true) {
                    queue.push(to_entry(neighbour));
                }
            }
        }
    }

    /// Removes the branch that ends at `tip` if it meets a junction within `MAX_SPUR_LENGTH` cells and has no landmark.
    fn prune_spur(&mut self, tip: IVec2, landmarks: &[IVec2]) {
        let mut path = vec![tip];
        while path.len() <= MAX_SPUR_LENGTH + 1 {
            let cell = path[path.len() - 1];
            let successors: Vec<IVec2> = NEIGHBOURS_4
                .iter()
                .map(|&offset| self.wrap_cell(cell + offset))
                .filter(|neighbour| self.contains(*neighbour) && !path.contains(neighbour))
                .collect();
            match successors[..] {
                [_, _, ..] => {
                    path.pop();
                    self.is_set.fill_cells(path, false);
                    return;
                }
                [next] if !landmarks.contains(&cell) => path.push(next),
                _ => return,
            }
        }
    }
}

/// Each node's displacement from its cell centre after Laplacian smoothing. Endpoints and junctions are fixed.
fn compute_smoothing_shifts(adjacency: &[NodeNeighbours]) -> Vec<Vec2> {
    let mut shifts = vec![Vec2::ZERO; adjacency.len()];
    for _ in 0..SMOOTHING_ITERATIONS {
        shifts = adjacency
            .iter()
            .zip(&shifts)
            .map(|(neighbours, &shift)| match neighbours[..] {
                [(a, offset_a), (b, offset_b)] => {
                    0.5 * shift + 0.25 * ((offset_a + offset_b).as_vec2() + shifts[a] + shifts[b])
                }
                _ => shift,
            })
            .collect();
    }
    shifts
}

/// The Euclidean distance from `point` to the nearest rock tile's edge. `chamfer_distance` bounds the search.
fn measure_clearance(map: &TileMap, point: Vec2, chamfer_distance: f32) -> f32 {
    let search_radius = chamfer_distance as i32 + 2;
    iter_rectangle(point.as_ivec2() - search_radius, point.as_ivec2() + search_radius)
        .filter(|&cell| map.tile(cell) == Tile::Rock)
        .map(|cell| ((cell_centre(cell) - point).abs() - 0.5).max(Vec2::ZERO).length())
        .fold(search_radius as f32, f32::min)
        .max(MIN_DISC_RADIUS)
}
