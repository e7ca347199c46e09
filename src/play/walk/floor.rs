//! The walkable floor of a mesh: standing positions, their distance from the entrance, and their reachability.

use std::sync::{Arc, OnceLock};

use glam::{IVec2, IVec3, Vec3};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

pub use super::floor_graph::Access;
use super::{
    chambers::ChamberShapes,
    clearance::{ClearanceGrid, compute_prefix_sums},
    floor_graph::FloorGraph,
    moves::MovementRules,
    search::{find_climb_spans, find_floor_span, find_nearest_span},
    span::{Span, SpanSource},
};
use crate::{
    Error, Mesh, Recipe, Result,
    corridor::Climb,
    math::{get_or_compute, iterate_lattice, shortest_paths::ShortestPath},
    mesh::ChunkedMesh,
    recipe::Walker,
};

/// The limit on the magnitude of a vertex coordinate, in metres.
const MAX_COORDINATE: f32 = 1e5;
/// The cell size of the grid on which trap and wedge positions are clustered, in metres.
const CLUSTER_CELL_SIZE: f32 = 2.0;
/// The limit on the length of one [`Floor::moved`] call, in metres.
const MAX_MOTION_LENGTH: f32 = 100.0;
const SUBSTEPS_PER_COLUMN: f32 = 2.0;
/// The yaw offsets that a blocked substep tries in order, in radians. Each scales the substep by its cosine.
const DEFLECTION_ANGLES: [f32; 5] = [0.0, 0.6, -0.6, 1.2, -1.2];

/// A position where the walker can stand.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Spot {
    /// The lowest point of the capsule, in metres.
    pub position: Vec3,
    /// The height of the ceiling above `position`, in metres. Below `walker.height`, the walker crouches.
    pub headroom: f32,
    /// The walking distance from the entrance, in metres; infinite if the spot is unreachable.
    pub distance: f32,
    /// Whether the walker can reach it and return.
    pub access: Access,
    /// The index of the chamber that contains it. Only the floor of a [`Cave`](crate::Cave) has chambers.
    pub chamber: Option<usize>,
}

/// Everything that a [`Floor`] is computed from.
pub(super) struct FloorInputs<'a> {
    pub collider: &'a ChunkedMesh,
    /// It is read only if the walker has a wade limit.
    pub water: &'a Mesh,
    pub walker: &'a Walker,
    pub entrance: Vec3,
    /// With no floor at `entrance`, the walker starts on the nearest within this many metres.
    pub fallback_radius: f32,
    pub climbs: &'a [Climb],
    pub chambers: ChamberShapes,
}

/// Every [`Spot`] of a mesh, on a horizontal grid with a pitch of half the walker's radius. Methods identify a spot by
/// its index in [`Self::spots`].
#[derive(Clone, Debug)]
pub struct Floor {
    walker: Walker,
    pub(super) graph: FloorGraph,
    pub(super) chambers: ChamberShapes,
    /// The access of each component of `graph`.
    accesses: Vec<Access>,
    /// The least-cost route from the entrance to each span.
    pub(super) route_tree: Vec<ShortestPath>,
    /// The index of each tile's first spot, then the spot count.
    spot_bases: Vec<usize>,
    entrance_span: Option<usize>,
    pub(super) spawn_point: Option<Vec3>,
    /// False if `entrance_span` is `None`, or is a fallback away from the requested position.
    pub(super) has_floor_at_entrance: bool,
    climbs: Vec<Climb>,
    spots: OnceLock<Vec<Spot>>,
    wedges: OnceLock<Vec<Vec3>>,
}

impl Floor {
    /// Computes the floor of any mesh whose front faces point into the air. It has no water.
    ///
    /// The walker starts on the floor within 1.5 m of `entrance`, or else below it; if there is none, every spot is
    /// unreachable. If `walker.climb` is set, it uses those of `climbs` that it fits.
    pub fn new(mesh: &Mesh, walker: &Walker, entrance: Vec3, climbs: &[Climb]) -> Result<Self> {
        validate_input(mesh, walker)?;
        let inputs = FloorInputs {
            collider: &to_single_chunk(mesh.clone()),
            water: &Mesh::default(),
            walker,
            entrance,
            fallback_radius: 0.0,
            climbs,
            chambers: ChamberShapes::default(),
        };
        Self::from_inputs(inputs, None)
    }

    /// Reuses the tiles of `previous` that the changed chunks do not affect. The result does not depend on it.
    pub(super) fn from_inputs(inputs: FloorInputs<'_>, previous: Option<&Self>) -> Result<Self> {
        let FloorInputs { collider, water, walker, entrance, fallback_radius, climbs, chambers } = inputs;
        let previous = previous.filter(|previous| previous.walker == *walker).map(|previous| &previous.graph);
        let grid = ClearanceGrid::new(collider, water, walker, previous.map(|graph| &graph.grid))?;
        let mut graph = FloorGraph::new(grid, walker, previous);

        let has_strides = |span: usize| graph.get_route_node(span).has_strides();
        let find_start =
            |radius| find_floor_span(&graph.grid, walker, entrance, radius, has_strides).map(|span| span.id);
        let requested_span = find_start(0.0);
        let entrance_span = requested_span.or_else(|| find_start(fallback_radius));
        let climb_spans = (climbs.iter().filter(|_| walker.climb))
            .filter_map(|climb| find_climb_spans(&graph.grid, walker, climb, has_strides))
            .collect();
        graph.climbs = climb_spans;
        let (route_tree, accesses) =
            rayon::join(|| graph.compute_route_tree(entrance_span), || graph.compute_access(entrance_span));

        let get_position = |span: usize| graph.grid.get_foot_position(&graph.grid.get_span(span));
        Ok(Self {
            walker: *walker,
            chambers,
            accesses,
            route_tree,
            spot_bases: compute_prefix_sums(graph.tiles.iter().map(|tile| tile.spot_spans.len())),
            entrance_span,
            spawn_point: entrance_span.map(get_position),
            has_floor_at_entrance: requested_span.is_some(),
            climbs: (graph.climbs.iter())
                .map(|&[foot, head]| Climb { foot: get_position(foot), head: get_position(head) })
                .collect(),
            spots: OnceLock::new(),
            wedges: OnceLock::new(),
            graph,
        })
    }

    /// The walker that the floor was computed for.
    pub fn walker(&self) -> &Walker {
        &self.walker
    }

    /// The distance between adjacent spots, in metres. Each spot represents a square with this side.
    pub fn pitch(&self) -> f32 {
        self.graph.grid.pitch()
    }

    /// Every spot. The first call computes their distances and chambers.
    pub fn spots(&self) -> &[Spot] {
        get_or_compute(&self.spots, || self.compute_spots()).as_slice()
    }

    fn compute_spots(&self) -> Vec<Spot> {
        let grid = &self.graph.grid;
        let spot_spans: Vec<(usize, usize)> = self.iter_spot_spans().collect();
        let create_spot = |&(tile, index): &(usize, usize)| {
            let span = &grid.tiles[tile].spans[index];
            Spot {
                position: grid.get_foot_position(span),
                headroom: self.compute_headroom(span),
                distance: f32::INFINITY,
                access: self.get_access((tile, index)),
                chamber: self.find_chamber(span),
            }
        };
        let (distances, mut spots): (_, Vec<Spot>) = rayon::join(
            || self.graph.compute_distances(self.entrance_span),
            || spot_spans.par_iter().map(create_spot).collect(),
        );
        for (spot, (tile, index)) in spots.iter_mut().zip(spot_spans) {
            spot.distance = distances[grid.base_ids[tile] + index].cost;
        }
        spots
    }

    /// The index of the spot that the walker starts on.
    pub fn entrance(&self) -> Option<usize> {
        self.find_spot_index(self.entrance_span?)
    }

    /// Where the walker's foot starts: the position of [`Self::entrance`], or in a cave a few centimetres above it.
    pub fn spawn_point(&self) -> Option<Vec3> {
        self.spawn_point
    }

    /// The climbs that the walker fits.
    pub fn climbs(&self) -> &[Climb] {
        &self.climbs
    }

    /// The lowest position of each cluster of [`Access::Trap`] spots.
    pub fn traps(&self) -> Vec<Vec3> {
        find_cluster_minima(self.list_trap_spans().into_iter().map(|span| self.get_position(span)).collect())
    }

    /// The positions of floorless gaps, slightly narrower than the walker, in which it gets stuck if it falls in.
    pub fn wedges(&self) -> &[Vec3] {
        self.wedges.get_or_init(|| {
            let grid = &self.graph.grid;
            let rules = MovementRules::new(grid, &self.walker);
            let spans = (0..grid.span_count())
                .filter(|&span| self.get_access(grid.locate_span(span)) == Access::Trap)
                .map(|span| grid.get_span(span))
                .filter(|span| !rules.is_floor(span) && rules.is_stable(span));
            find_cluster_minima(spans.map(|span| grid.get_foot_position(&span)).collect())
        })
    }

    /// The area of the floor that has `access`, in m².
    pub fn area(&self, access: Access) -> f32 {
        let spot_count = self.iter_spot_spans().filter(|&span| self.get_access(span) == access).count();
        spot_count as f32 * self.pitch() * self.pitch()
    }

    /// The nearest spot within `radius` metres of `point` that satisfies `predicate`. `radius` is clamped to 64 m.
    pub fn nearest(&self, point: Vec3, radius: f32, predicate: impl Fn(&Spot) -> bool) -> Option<usize> {
        let spots = self.spots();
        let span = find_nearest_span(&self.graph.grid, point, radius, 0.0, |span| {
            self.find_spot_index(span.id).is_some_and(|spot| predicate(&spots[spot]))
        })?;
        self.find_spot_index(span.id)
    }

    /// The spot directly below `point`, which is in the air; `None` if the surface there is not walkable.
    pub fn below(&self, point: Vec3) -> Option<usize> {
        let grid = &self.graph.grid;
        let min_height = point.y - self.walker.min_height() - 2.0 * self.walker.radius;
        self.find_spot_index(grid.find_span(grid.get_column(point), min_height, point.y)?.id)
    }

    /// The spots that one reversible stride or climb connects to `spot`.
    pub fn neighbours(&self, spot: usize) -> impl Iterator<Item = usize> {
        let spans = self.find_spot_span(spot).into_iter().flat_map(|span| self.graph.iter_neighbours(span));
        spans.filter_map(|span| self.find_spot_index(span))
    }

    /// The foot position after a walker at `foot` tries to move by the horizontal part of `motion`. It climbs steps,
    /// crouches if it can, slides along walls and down slopes, and lands instantly from a fall. It does not jump.
    /// Inside rock, it does not move.
    pub fn moved(&self, mut foot: Vec3, motion: Vec3) -> Vec3 {
        let grid = &self.graph.grid;
        let rules = MovementRules::new(grid, &self.walker);
        let Some(mut span) = grid.find_span(grid.get_column(foot), foot.y, foot.y + self.walker.step) else {
            return foot;
        };
        let motion = Some(motion.with_y(0.0))
            .filter(|motion| motion.is_finite())
            .unwrap_or_default()
            .clamp_length_max(MAX_MOTION_LENGTH);
        let substep_count = (SUBSTEPS_PER_COLUMN * motion.length() / self.pitch()).ceil().max(1.0);
        let substeps =
            DEFLECTION_ANGLES.map(|angle| motion.rotate_y(angle) * libm::cosf(angle) / substep_count);
        for _ in 0..substep_count as usize {
            let first_unblocked = substeps.into_iter().find_map(|substep| {
                let direction = grid.get_column(foot + substep) - span.column;
                let target =
                    if direction == IVec2::ZERO { span } else { rules.find_move_target(&span, direction)? };
                Some((target, substep))
            });
            if let Some((target, substep)) = first_unblocked {
                span = target;
                foot += substep;
                if span.column != grid.get_column(foot) {
                    foot = grid.get_foot_position(&span);
                }
            }
        }
        foot.with_y(span.bottom)
    }

    /// The tile and the index in it of each spot's span.
    fn iter_spot_spans(&self) -> impl Iterator<Item = (usize, usize)> {
        let tiles = self.graph.tiles.iter().enumerate();
        tiles.flat_map(|(tile, graph)| graph.spot_spans.iter().map(move |&index| (tile, index as usize)))
    }

    pub(super) fn list_trap_spans(&self) -> Vec<usize> {
        let mut spans = Vec::new();
        self.iter_spot_spans()
            .filter(|&span| self.get_access(span) == Access::Trap)
            .for_each(|(tile, index)| spans.push(self.graph.grid.base_ids[tile] + index));
        spans
    }

    /// The access of a span, which is given as its tile and its index in that tile.
    #[inline]
    pub(super) fn get_access(&self, span: (usize, usize)) -> Access {
        self.accesses[self.graph.get_component(span)]
    }

    pub(super) fn get_position(&self, span: usize) -> Vec3 {
        self.graph.grid.get_foot_position(&self.graph.grid.get_span(span))
    }

    fn compute_headroom(&self, span: &Span) -> f32 {
        span.top - span.bottom + self.walker.min_height()
    }

    pub(super) fn find_chamber(&self, span: &Span) -> Option<usize> {
        self.chambers.find_chamber(self.graph.grid.get_foot_position(span), self.compute_headroom(span))
    }

    /// The index of the spot on `span`; `None` if the span is too steep to stand on.
    pub(super) fn find_spot_index(&self, span: usize) -> Option<usize> {
        let (tile, index) = self.graph.grid.locate_span(span);
        Some(self.spot_bases[tile] + self.graph.tiles[tile].spot_spans.binary_search(&(index as u32)).ok()?)
    }

    /// The span of `spot`; `None` if the index is out of range.
    pub(super) fn find_spot_span(&self, spot: usize) -> Option<usize> {
        let tile = self.spot_bases.partition_point(|&base| base <= spot) - 1;
        let index = self.graph.tiles.get(tile)?.spot_spans[spot - self.spot_bases[tile]];
        Some(self.graph.grid.base_ids[tile] + index as usize)
    }
}

pub(super) fn to_single_chunk(mesh: Mesh) -> ChunkedMesh {
    ChunkedMesh::new(f32::INFINITY, [(IVec3::ZERO, Arc::new(mesh))])
}

/// Keeps each position that has no lower one in its grid cell or an adjacent cell.
fn find_cluster_minima(mut positions: Vec<Vec3>) -> Vec<Vec3> {
    positions.sort_by(|a, b| a.y.total_cmp(&b.y));
    let mut occupied_cells = FxHashSet::default();
    positions.retain(|position| {
        let cell = (position / CLUSTER_CELL_SIZE).floor().as_ivec3();
        occupied_cells.insert(cell)
            && iterate_lattice(cell - 1, cell + 1).filter(|other| occupied_cells.contains(other)).count() == 1
    });
    positions
}

fn validate_input(mesh: &Mesh, walker: &Walker) -> Result<()> {
    Recipe { walker: *walker, ..Recipe::default() }.validate()?;
    let is_valid = |&index: &u32| {
        let vertex = mesh.vertices.get(index as usize);
        vertex
            .is_some_and(|vertex| Vec3::from(vertex.position).abs().cmple(Vec3::splat(MAX_COORDINATE)).all())
    };
    match mesh.triangles.iter().find(|triangle| !triangle.iter().all(is_valid)) {
        Some(triangle) => Err(Error::invalid_value(
            "triangle",
            format!("{triangle:?}"),
            "three of the mesh's vertices, within 100 km of the origin",
        )),
        None => Ok(()),
    }
}
