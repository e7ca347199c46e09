//! Contour tracing: along tile edges for collision, and by marching squares for display.

use glam::{IVec2, Vec2};

use super::{Grid, Tile, TileMap, grid::cell_centre, smooth_mask::SmoothMask};

/// Limits of an edge crossing's interpolation parameter, which prevent zero-area triangles.
const MIN_CROSSING: f32 = 0.02;
const MAX_CROSSING: f32 = 0.98;

/// A polyline, in tiles from the map's top left corner. Its interior is on its right, as the map is drawn.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Outline {
    /// Whether the last point connects to the first. A line that leaves the map is open.
    pub closed: bool,
    /// The vertices.
    pub points: Vec<Vec2>,
}

/// The edge between an inside cell and an outside neighbour.
#[derive(Clone, Copy, PartialEq)]
struct BoundaryEdge {
    cell: IVec2,
    /// The offset to the outside neighbour.
    normal: IVec2,
}

impl BoundaryEdge {
    fn start(&self) -> Vec2 {
        cell_centre(self.cell) + (self.normal - self.normal.perp()).as_vec2() / 2.0
    }

    fn end(&self) -> Vec2 {
        self.start() + self.normal.perp().as_vec2()
    }

    /// The next edge clockwise around the inside.
    fn find_next(self, is_inside: impl Fn(IVec2) -> bool) -> Self {
        let Self { cell, normal } = self;
        let tangent = normal.perp();
        match (is_inside(cell + tangent), is_inside(cell + tangent + normal)) {
            (false, _) => Self { cell, normal: tangent },
            (true, false) => Self { cell: cell + tangent, normal },
            (true, true) => Self { cell: cell + tangent + normal, normal: -tangent },
        }
    }
}

/// Traces each boundary loop clockwise. The inside is 4-connected.
fn trace_loops(size: IVec2, is_inside: impl Fn(IVec2) -> bool) -> Vec<Vec<BoundaryEdge>> {
    const NORTH: IVec2 = IVec2::NEG_Y;
    // Every loop has a north-facing edge, so only those are marked.
    let mut is_visited = Grid::new(size, false);
    let mut loops = Vec::new();
    for cell in is_visited.positions() {
        if is_visited[cell] || !is_inside(cell) || is_inside(cell + NORTH) {
            continue;
        }
        let first = BoundaryEdge { cell, normal: NORTH };
        let edges: Vec<BoundaryEdge> = std::iter::successors(Some(first), |edge| {
            Some(edge.find_next(&is_inside)).filter(|&next| next != first)
        })
        .collect();
        is_visited.fill_cells(edges.iter().filter(|edge| edge.normal == NORTH).map(|edge| edge.cell), true);
        loops.push(edges);
    }
    loops
}

/// Builds an outline from `points`, without those that are collinear with their neighbours.
fn simplify_outline(points: Vec<Vec2>, closed: bool) -> Outline {
    let count = points.len();
    let corners = (0..count).filter(|&index| {
        let [previous, current, next] = [count - 1, 0, 1].map(|offset| points[(index + offset) % count]);
        let is_endpoint = !closed && (index == 0 || index == count - 1);
        is_endpoint || (current - previous).perp_dot(next - current) != 0.0
    });
    Outline { closed, points: corners.map(|index| points[index]).collect() }
}

/// A sampled scalar field that is positive inside a shape. The samples are cell-centred, with an extra ring on the
/// map's boundary.
pub(super) struct ContourSamples {
    pub values: Grid<f32>,
    samples_per_tile: f32,
    map_size: Vec2,
}

impl ContourSamples {
    pub fn new(map_size: IVec2, samples_per_tile: i32, field: impl Fn(Vec2) -> f32) -> Self {
        let mut samples = Self {
            values: Grid::new(IVec2::ONE, 0.0),
            samples_per_tile: samples_per_tile as f32,
            map_size: map_size.as_vec2(),
        };
        samples.values =
            Grid::from_fn(map_size * samples_per_tile + 2, |sample| field(samples.position(sample)));
        samples
    }

    /// One sample per tile, so that a straight wall lies on the tile edges and a corner is bevelled.
    pub fn from_tiles(tiles: &Grid<Tile>, is_inside: impl Fn(Tile) -> bool) -> Self {
        Self::new(
            tiles.size(),
            1,
            |point| if is_inside(tiles.get_clamped(point.as_ivec2())) { 1.0 } else { -1.0 },
        )
    }

    pub fn position(&self, sample: IVec2) -> Vec2 {
        ((sample.as_vec2() - 0.5) / self.samples_per_tile).clamp(Vec2::ZERO, self.map_size)
    }

    pub fn is_inside(&self, sample: IVec2) -> bool {
        self.values.get(sample).is_some_and(|value| value > 0.0)
    }

    /// Interpolates the zero crossing between two adjacent samples.
    pub fn find_crossing(&self, inside: IVec2, outside: IVec2) -> Vec2 {
        let inside_value = self.values[inside];
        let outside_value = self.values.get_clamped(outside).min(0.0);
        let [start, end] = [inside, outside].map(|sample| self.position(sample));
        start
            + (end - start)
                * (inside_value / (inside_value - outside_value)).clamp(MIN_CROSSING, MAX_CROSSING)
    }

    fn trace_outlines(&self) -> Vec<Outline> {
        trace_loops(self.values.size(), |sample| self.is_inside(sample))
            .into_iter()
            .map(|edges| {
                edges.iter().map(|edge| self.find_crossing(edge.cell, edge.cell + edge.normal)).collect()
            })
            .map(|crossings| simplify_outline(crossings, true))
            .collect()
    }
}

impl TileMap {
    /// The boundaries of the passable tiles, along tile edges. They are left open at the map's edge and seam.
    pub fn collision_outlines(&self) -> Vec<Outline> {
        let is_on_map_edge = |edge: &BoundaryEdge| !self.tiles.contains(edge.cell + edge.normal);
        let mut outlines = Vec::new();
        for mut edges in
            trace_loops(self.tiles.size(), |cell| self.tiles.get(cell).is_some_and(Tile::is_passable))
        {
            let Some(first_gap) = edges.iter().position(is_on_map_edge) else {
                outlines.push(simplify_outline(edges.iter().map(BoundaryEdge::start).collect(), true));
                continue;
            };
            edges.rotate_left(first_gap);
            for chain in edges.split(is_on_map_edge) {
                let Some(last) = chain.last() else { continue };
                let points = chain.iter().map(BoundaryEdge::start).chain([last.end()]).collect();
                outlines.push(simplify_outline(points, false));
            }
        }
        outlines
    }

    /// The footprint of a cavern's 3D rock, as outlines around the non-rock tiles. Empty for a side view.
    pub fn wall_outlines(&self) -> Vec<Outline> {
        if self.is_side_view() {
            return Vec::new();
        }
        ContourSamples::from_tiles(&self.tiles, |tile| tile != Tile::Rock).trace_outlines()
    }

    /// The smooth contours of a cavern's liquid, as in the pictures and the 3D form. At a wall, a contour continues a
    /// short distance under the rock.
    pub fn shores(&self) -> Vec<Outline> {
        if self.is_side_view() {
            return Vec::new();
        }
        let liquid = SmoothMask::from_liquid(&self.tiles);
        ContourSamples::new(self.tiles.size(), SmoothMask::SAMPLES_PER_TILE, |point| liquid.sample(point))
            .trace_outlines()
    }
}
