//! Builds the chunks of a navmesh, and joins them into one mesh with its off-mesh links.

use std::sync::Arc;

use glam::{IVec2, Vec3, Vec3Swizzles};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::{
    cells::{UNITS_PER_COLUMN, build_cells},
    polygons::{Polygon, TilePolygons},
};
use crate::{
    Mesh,
    play::walk::{
        clearance::compute_prefix_sums,
        floor::Floor,
        graph::AdjacencyLists,
        route::Move,
        span::{AXES, TILE_SIZE},
        water_levels::WaterLevels,
    },
};

/// A jump is redundant if one between the same or adjacent polygons has both ends within this distance, in metres.
const JUMP_SPACING: f32 = 1.5;

/// The floor that the walker can reach and return from with a margin from its limits, as convex polygons.
/// Returned by [`Cave::navmesh`](crate::Cave::navmesh).
///
/// The walker's radius is already subtracted: every point is a foot position. Adjacent polygons share whole edges.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Navmesh {
    /// Unique positions, in metres.
    pub vertices: Vec<Vec3>,
    /// Indices of `vertices`, anticlockwise from above. A polygon may have collinear vertices.
    pub polygons: Vec<Vec<u32>>,
    /// The move on each of `polygons`: `Walk`, `Wade`, `Crouch` or `Swim`.
    pub moves: Vec<Move>,
    /// The jumps and the climbs.
    pub links: Vec<OffMeshLink>,
    /// The same polygons in the same order, by chunk. A chunk that an edit does not change keeps its `Arc`.
    #[serde(skip)]
    pub chunks: Vec<Arc<NavmeshChunk>>,
    /// The side of a chunk, in metres: 16 walker radii.
    #[serde(skip)]
    pub chunk_size: f32,
    /// For each polygon, the polygon beyond the edge that starts at each vertex.
    #[serde(skip)]
    pub(super) neighbours: AdjacencyLists<Option<u32>>,
    /// For each polygon, the indices of the links that end on it.
    #[serde(skip)]
    pub(super) polygon_links: AdjacencyLists<usize>,
    /// The index of each chunk's first polygon, then the polygon count.
    #[serde(skip)]
    pub(super) polygon_bases: Vec<usize>,
    #[serde(skip)]
    pub(super) water: WaterLevels,
    #[serde(skip)]
    tiles: FxHashMap<IVec2, NavmeshTile>,
}

/// The part of a [`Navmesh`] in one square of the xz plane, at every height. Adjacent chunks have bit-identical
/// vertices on their common border.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct NavmeshChunk {
    /// The x and z of the square's minimum corner, in multiples of [`Navmesh::chunk_size`]. The polygons are offset from
    /// it by up to half the walker's radius.
    pub coordinate: IVec2,
    /// Unique positions, in metres.
    pub vertices: Vec<Vec3>,
    /// Indices of `vertices`, anticlockwise from above.
    pub polygons: Vec<Vec<u32>>,
    /// The move on each of `polygons`.
    pub moves: Vec<Move>,
}

/// A two-way connection between polygons that share no edge: vertically up from `start`, then horizontally to `end`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct OffMeshLink {
    /// The lower foot position.
    pub start: Vec3,
    /// The upper foot position.
    pub end: Vec3,
    /// The polygons of `start` and `end`. Each position is within 0.6 walker radii of its polygon, horizontally.
    pub polygons: [usize; 2],
    /// `Jump` or `Climb`.
    #[serde(rename = "move")]
    pub movement: Move,
}

#[derive(Clone, Debug)]
struct NavmeshTile {
    polygons: Arc<TilePolygons>,
    chunk: Arc<NavmeshChunk>,
}

impl NavmeshChunk {
    fn new(coordinate: IVec2, polygons: &[Polygon], pitch: f32) -> Self {
        let mut welder = VertexWelder::default();
        let indices = polygons.iter().map(|polygon| {
            // A positive orientation in the xz plane is clockwise from above.
            let positions = polygon.corners.iter().rev().map(|(vertex, _)| {
                let point = vertex.point.as_vec2() / UNITS_PER_COLUMN as f32 * pitch;
                Vec3::new(point.x, vertex.height, point.y)
            });
            positions.map(|position| welder.add_vertex(position)).collect()
        });
        let indices = indices.collect();
        let moves = polygons.iter().map(|polygon| polygon.movement).collect();
        Self { coordinate, vertices: welder.vertices, polygons: indices, moves }
    }
}

#[derive(Default)]
struct VertexWelder {
    vertices: Vec<Vec3>,
    indices: FxHashMap<[u32; 3], u32>,
}

impl VertexWelder {
    fn add_vertex(&mut self, position: Vec3) -> u32 {
        *self.indices.entry(position.to_array().map(f32::to_bits)).or_insert_with(|| {
            self.vertices.push(position);
            self.vertices.len() as u32 - 1
        })
    }
}

impl Navmesh {
    /// Simplifies only the tiles whose cells differ from those of `previous`.
    pub(in crate::play::walk) fn new(floor: &Floor, water: &Mesh, previous: Option<&Self>) -> Self {
        let grid = &floor.graph.grid;
        let water = WaterLevels::new(water, floor.walker());
        let get_old_tile = |tile: usize| previous?.tiles.get(&grid.tiles[tile].coordinate);
        let tile_indices = (0..grid.tiles.len()).into_par_iter().with_max_len(1);
        let (cell_spans, tile_polygons): (Vec<Vec<usize>>, Vec<Arc<TilePolygons>>) = (tile_indices.clone())
            .map(|tile| {
                let (spans, cells) = build_cells(floor, tile, &water);
                let old = get_old_tile(tile).filter(|old| old.polygons.cells == cells);
                (spans, old.map_or_else(|| Arc::new(TilePolygons::new(cells)), |old| old.polygons.clone()))
            })
            .unzip();
        let tiles: Vec<NavmeshTile> = tile_indices
            .map(|tile| {
                let coordinate = grid.tiles[tile].coordinate;
                let neighbours = AXES.map(|axis| Some(&*tile_polygons[grid.find_tile(coordinate + axis)?]));
                let chunk =
                    NavmeshChunk::new(coordinate, &tile_polygons[tile].stitch(neighbours), floor.pitch());
                let old = get_old_tile(tile).filter(|old| *old.chunk == chunk);
                let chunk = old.map_or_else(|| Arc::new(chunk), |old| old.chunk.clone());
                NavmeshTile { polygons: tile_polygons[tile].clone(), chunk }
            })
            .collect();

        let chunks: Vec<Arc<NavmeshChunk>> =
            tiles.iter().map(|tile| tile.chunk.clone()).filter(|chunk| !chunk.polygons.is_empty()).collect();
        let mut welder = VertexWelder::default();
        let mut polygons: Vec<Vec<u32>> = Vec::new();
        for chunk in &chunks {
            let remap: Vec<u32> =
                chunk.vertices.iter().map(|&position| welder.add_vertex(position)).collect();
            let remap_polygon =
                |polygon: &Vec<u32>| polygon.iter().map(|&vertex| remap[vertex as usize]).collect();
            polygons.extend(chunk.polygons.iter().map(remap_polygon));
        }
        let neighbours = find_neighbours(&polygons);

        let tile_bases = compute_prefix_sums(tiles.iter().map(|tile| tile.chunk.polygons.len()));
        let find_polygon = |span: usize| {
            let (tile, index) = grid.locate_span(span);
            let cell = cell_spans[tile].binary_search(&index).ok()?;
            Some(tile_bases[tile] + tile_polygons[tile].cell_polygons[cell] as usize)
        };
        let links = select_links(list_links(floor, &cell_spans, find_polygon), &neighbours);
        let link_ends =
            links.iter().enumerate().flat_map(|(index, link)| link.polygons.map(|polygon| (polygon, index)));
        Self {
            vertices: welder.vertices,
            moves: chunks.iter().flat_map(|chunk| chunk.moves.iter().copied()).collect(),
            polygon_links: AdjacencyLists::from_pairs(polygons.len(), link_ends.collect()),
            polygon_bases: compute_prefix_sums(chunks.iter().map(|chunk| chunk.polygons.len())),
            chunk_size: TILE_SIZE as f32 * floor.pitch(),
            tiles: tiles.into_iter().map(|tile| (tile.chunk.coordinate, tile)).collect(),
            polygons,
            links,
            chunks,
            neighbours,
            water,
        }
    }

    /// The polygons as triangles of `vertices`, anticlockwise from above. They share whole edges too, and none has zero
    /// area.
    pub fn triangulate(&self) -> Vec<[u32; 3]> {
        // Coordinates are multiples of one unit, so an area is 0 or at least half a square unit, apart from rounding.
        let unit = self.chunk_size / (TILE_SIZE * UNITS_PER_COLUMN) as f32;
        let get_point = |vertex: u32| (self.vertices[vertex as usize].xz() / unit).round().as_ivec2();
        let get_double_area = |corners: [u32; 3]| {
            let [a, b, c] = corners.map(get_point);
            (c - a).perp_dot(b - a)
        };
        let mut triangles = Vec::new();
        for polygon in &self.polygons {
            let mut ring = polygon.clone();
            let mut remaining_area: i32 =
                ring[1..].array_windows().map(|&[b, c]| get_double_area([ring[0], b, c])).sum();
            // Ear clipping, shortest diagonal first. An ear must have some of the area, and leave some.
            while ring.len() > 3 {
                let get_ear =
                    |index: usize| [ring.len() - 1, 0, 1].map(|offset| ring[(index + offset) % ring.len()]);
                let ear_index = (0..ring.len())
                    .filter(|&index| (1..remaining_area).contains(&get_double_area(get_ear(index))))
                    .min_by_key(|&index| {
                        get_point(get_ear(index)[0]).distance_squared(get_point(get_ear(index)[2]))
                    })
                    .unwrap_or(0);
                let ear = get_ear(ear_index);
                remaining_area -= get_double_area(ear);
                triangles.push(ear);
                ring.remove(ear_index);
            }
            triangles.extend(ring.first_chunk::<3>());
        }
        triangles
    }
}

/// The start and the end vertex of each edge of `polygon`.
pub(super) fn iter_edges(polygon: &[u32]) -> impl Iterator<Item = [u32; 2]> {
    (0..polygon.len()).map(|index| [polygon[index], polygon[(index + 1) % polygon.len()]])
}

fn find_neighbours(polygons: &[Vec<u32>]) -> AdjacencyLists<Option<u32>> {
    let edge_count = polygons.iter().map(Vec::len).sum();
    let mut edge_polygons = FxHashMap::default();
    edge_polygons.reserve(edge_count);
    for (index, polygon) in polygons.iter().enumerate() {
        edge_polygons.extend(iter_edges(polygon).map(|edge| (edge, index as u32)));
    }
    let mut neighbours = AdjacencyLists::with_capacity(polygons.len(), edge_count);
    for polygon in polygons {
        neighbours
            .push_list(iter_edges(polygon).map(|[start, end]| edge_polygons.get(&[end, start]).copied()));
    }
    neighbours
}

/// Every climb and every jump between spans that have a polygon. `cell_spans` has those spans, by tile.
fn list_links(
    floor: &Floor,
    cell_spans: &[Vec<usize>],
    find_polygon: impl Fn(usize) -> Option<usize>,
) -> Vec<OffMeshLink> {
    let grid = &floor.graph.grid;
    let mut ends: Vec<([usize; 2], Move)> =
        floor.graph.climbs.iter().map(|&spans| (spans, Move::Climb)).collect();
    for (tile, indices) in cell_spans.iter().enumerate().filter(|_| floor.walker().can_jump()) {
        for &index in indices {
            let jumps = floor.graph.tiles[tile].route_edges.get(index).iter().filter(|edge| edge.is_jump);
            ends.extend(
                jumps.map(|edge| {
                    ([grid.base_ids[tile] + index, grid.to_grid_id(tile, edge.target)], Move::Jump)
                }),
            );
        }
    }
    let links = ends.into_iter().filter_map(|(mut spans, movement)| {
        spans.sort_by(|&a, &b| floor.get_position(a).y.total_cmp(&floor.get_position(b).y));
        let [start, end] = spans.map(|span| floor.get_position(span));
        Some(OffMeshLink {
            start,
            end,
            polygons: [find_polygon(spans[0])?, find_polygon(spans[1])?],
            movement,
        })
    });
    links.collect()
}

/// Keeps the shortest of the links that connect the same floors in the same place. The connectivity is unchanged.
fn select_links(mut links: Vec<OffMeshLink>, neighbours: &AdjacencyLists<Option<u32>>) -> Vec<OffMeshLink> {
    links.sort_by_key(|link| link.start.distance_squared(link.end).to_bits());
    let iter_nearby = |polygon: usize| {
        neighbours.get(polygon).iter().flatten().map(|&other| other as usize).chain([polygon])
    };
    let mut selected_by_start: FxHashMap<usize, Vec<OffMeshLink>> = FxHashMap::default();
    links.retain(|link| {
        let [start_polygon, end_polygon] = link.polygons;
        let mut nearby_links =
            iter_nearby(start_polygon).filter_map(|polygon| selected_by_start.get(&polygon)).flatten();
        let is_redundant = nearby_links.any(|other| {
            other.movement == link.movement
                && other.start.distance(link.start).max(other.end.distance(link.end)) < JUMP_SPACING
                && iter_nearby(end_polygon).any(|polygon| polygon == other.polygons[1])
        });
        drop(nearby_links);
        if !is_redundant {
            selected_by_start.entry(start_polygon).or_default().push(*link);
        }
        !is_redundant
    });
    links
}
