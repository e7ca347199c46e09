//! The height of running water at each rock vertex, computed independently for each part of a stream.
//!
//! A patch has the vertices that are nearest to the thalweg points in one tile of a grid, or those round one seam.
//! Neighbouring patches overlap slightly, and a vertex takes the highest of their levels.

use std::{ops::Range, sync::Arc};

use glam::{IVec3, Vec3, Vec3A, Vec3Swizzles};
use rustc_hash::FxHashMap;

use super::{
    channel::MAX_DEPTH_RATIO, drainage::Basin, drains::Drains, seams::SeamWater, stream::ThalwegPoint,
    surface::WaterLevel,
};
use crate::{
    math::{
        MinHeap, iterate_lattice,
        noise::{mix, smooth_step},
        to_sort_key,
    },
    mesh::{Aabb, MeshIndex, PositionKey, bounds, to_position_key},
};

/// The side of a tile, in metres.
const TILE_SIZE: f32 = 8.0;
/// The thalweg points within this distance of a tile compete with its own for vertices, in metres.
const TILE_HALO: f32 = 1.5;
/// The distance along a thalweg by which a patch extends into the next, in metres.
const PATCH_OVERLAP: f32 = 0.5;
/// How far past twice its half-width a channel reads the rock, in metres.
const CHANNEL_MARGIN: f32 = 0.5;
const MAX_SURFACE_GRADIENT: f32 = 0.4;

/// Everything but the rock that the patch of one tile depends on.
#[derive(Debug)]
pub(super) struct ChannelInputs {
    own_points: Vec<ThalwegPoint>,
    halo_points: Vec<ThalwegPoint>,
    /// A box that contains the channel of `own_points`, and the basins and seams that overlap it.
    bounds: Aabb,
    basins: Vec<Arc<Basin>>,
    seams: Vec<SeamWater>,
}

impl ChannelInputs {
    /// The inputs of each tile that has running water.
    pub fn distribute(
        thalweg_points: &[ThalwegPoint],
        basins: &[Arc<Basin>],
        seams: &[SeamWater],
    ) -> FxHashMap<IVec3, Self> {
        let locate_tile = |position: Vec3| (position / TILE_SIZE).floor().as_ivec3();
        let iter_tiles = |[min, max]: Aabb| iterate_lattice(locate_tile(min), locate_tile(max));
        let running_points = thalweg_points.iter().filter(|point| !point.is_still);
        let mut tiles = FxHashMap::<IVec3, Self>::default();
        let mut max_radius = 0f32;
        for point in running_points.clone() {
            let tile = tiles.entry(locate_tile(point.vertex)).or_insert_with(|| Self {
                own_points: Vec::new(),
                halo_points: Vec::new(),
                bounds: bounds::EMPTY,
                basins: Vec::new(),
                seams: Vec::new(),
            });
            let radius = 2.0 * point.half_width + CHANNEL_MARGIN;
            max_radius = max_radius.max(radius);
            tile.own_points.push(*point);
            tile.bounds = bounds::merge(tile.bounds, bounds::expand([point.vertex; 2], radius));
        }
        for point in running_points {
            let own_tile = locate_tile(point.vertex);
            for coordinate in iter_tiles(bounds::expand([point.vertex; 2], TILE_HALO)) {
                if coordinate != own_tile
                    && let Some(tile) = tiles.get_mut(&coordinate)
                {
                    tile.halo_points.push(*point);
                }
            }
        }
        for basin in basins {
            for coordinate in iter_tiles(bounds::expand(basin.bounds, max_radius)) {
                if let Some(tile) = tiles.get_mut(&coordinate)
                    && bounds::overlaps(&tile.bounds, &basin.bounds)
                {
                    tile.basins.push(basin.clone());
                }
            }
        }
        for tile in tiles.values_mut() {
            tile.seams
                .extend(seams.iter().filter(|seam| bounds::overlaps(&seam.bounds, &tile.bounds)).cloned());
        }
        tiles
    }

    fn is_same(&self, other: &Self) -> bool {
        self.basins.iter().map(Arc::as_ptr).eq(other.basins.iter().map(Arc::as_ptr))
            && self.own_points == other.own_points
            && self.halo_points == other.halo_points
            && self.seams == other.seams
    }
}

/// Water over some rock vertices.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct WaterPatch {
    /// Each wet vertex, and the height of the water there in metres.
    pub heights: Vec<(Vec3, f32)>,
    pub bounds: Aabb,
}

impl WaterPatch {
    pub fn new(heights: Vec<(Vec3, f32)>) -> Self {
        Self { bounds: bounds::enclose_points(heights.iter().map(|&(vertex, _)| vertex)), heights }
    }

    /// The water that is connected to `seam`, which meets the level at the side of the box.
    pub fn from_seam(seam: &SeamWater, rock: &MeshIndex) -> Self {
        let mut solver = PatchSolver::new(rock);
        for &vertex in &seam.vertices {
            solver.insert_node(vertex);
        }
        // Breadth first: reading a node's edges appends its new neighbours.
        let mut index = 0;
        while let Some(node) = solver.nodes.get_mut(index) {
            node.level.height = seam.compute_min_height(node.position);
            node.is_owned = true;
            if node.level.height > node.position.y {
                solver.read_edges(index);
            }
            index += 1;
        }
        solver.to_patch()
    }
}

/// The patch of one tile, with what it was computed from.
#[derive(Debug)]
pub(super) struct ChannelTile {
    pub patch: WaterPatch,
    inputs: ChannelInputs,
    /// The bounds of the vertices whose neighbours were read.
    read_bounds: Aabb,
}

impl ChannelTile {
    pub fn new(inputs: ChannelInputs, rock: &MeshIndex, drains: &Drains) -> Self {
        let mut solver = PatchSolver::new(rock);
        for basin in &inputs.basins {
            solver.fill_basin(basin, &inputs.bounds);
        }
        solver.fill_channel(&inputs, drains.max_depth.unwrap_or(f32::MAX));
        for node in &mut solver.nodes {
            if let Some(height) = drains.get_fixed_height(node.position) {
                (node.level.height, node.is_owned) = (height, false);
            }
        }
        solver.limit_gradient();
        Self { patch: solver.to_patch(), inputs, read_bounds: solver.read_bounds }
    }

    /// Whether it is the tile of `inputs` after the rock has changed within `changes`.
    pub fn is_valid(&self, inputs: &ChannelInputs, changes: &[Aabb]) -> bool {
        !self.is_affected(changes) && self.inputs.is_same(inputs)
    }

    /// Whether it read the rock within `changes`.
    pub fn is_affected(&self, changes: &[Aabb]) -> bool {
        bounds::overlaps_any(&self.read_bounds, changes)
    }
}

/// A rock vertex that the solver has reached.
struct Node {
    position: Vec3,
    level: WaterLevel,
    /// Whether a channel has reached it.
    is_visited: bool,
    /// Whether its level is part of the result. Any other node only limits the gradient.
    is_owned: bool,
    /// Its range of the solver's `edges`, once they have been read.
    edges: Option<Range<u32>>,
}

impl Node {
    fn is_in_stream(&self) -> bool {
        self.is_owned && self.level.height > self.position.y
    }
}

/// Copies the part of the rock's vertex graph that the water reaches, and computes the levels on it.
struct PatchSolver<'a> {
    rock: &'a MeshIndex,
    nodes: Vec<Node>,
    node_indices: FxHashMap<PositionKey, u32>,
    /// Indices into `nodes`.
    edges: Vec<u32>,
    read_bounds: Aabb,
}

impl<'a> PatchSolver<'a> {
    fn new(rock: &'a MeshIndex) -> Self {
        const NODE_CAPACITY: usize = 800;
        Self {
            rock,
            nodes: Vec::with_capacity(NODE_CAPACITY),
            node_indices: FxHashMap::with_capacity_and_hasher(NODE_CAPACITY, Default::default()),
            edges: Vec::new(),
            read_bounds: bounds::EMPTY,
        }
    }

    fn to_patch(&self) -> WaterPatch {
        let wet_nodes = self.nodes.iter().filter(|node| node.is_owned && node.level.covers(node.position));
        WaterPatch::new(wet_nodes.map(|node| (node.position, node.level.height)).collect())
    }

    /// The index of the node at `position`. A new one is dry.
    fn insert_node(&mut self, position: Vec3) -> usize {
        *self.node_indices.entry(to_position_key(position)).or_insert_with(|| {
            let level = WaterLevel { height: position.y, is_still: false };
            self.nodes.push(Node { position, level, is_visited: false, is_owned: false, edges: None });
            self.nodes.len() as u32 - 1
        }) as usize
    }

    /// The range of `edges` that has the neighbours of the node at `index`.
    fn read_edges(&mut self, index: usize) -> Range<usize> {
        let range = self.nodes[index].edges.clone().unwrap_or_else(|| {
            let first_edge = self.edges.len() as u32;
            let position = self.nodes[index].position;
            self.read_bounds = bounds::merge(self.read_bounds, [position; 2]);
            self.rock.visit_neighbours(position, |neighbour| {
                let neighbour = self.insert_node(neighbour);
                self.edges.push(neighbour as u32);
            });
            self.nodes[index].edges.insert(first_edge..self.edges.len() as u32).clone()
        });
        range.start as usize..range.end as usize
    }

    /// Fills the part of `basin` within `clip_bounds`.
    fn fill_basin(&mut self, basin: &Basin, clip_bounds: &Aabb) {
        let level = WaterLevel { height: basin.level, is_still: basin.is_pool() };
        for &vertex in basin.vertices.iter().filter(|&&vertex| bounds::contains(clip_bounds, vertex)) {
            let index = self.insert_node(vertex);
            self.nodes[index].level = level;
            self.nodes[index].is_visited = level.is_still;
        }
    }

    /// Floods outwards from the tile's thalweg points. Each vertex takes the surface height of its nearest point, up to a
    /// bank or twice that point's half-width. No water is deeper than `max_depth` metres.
    fn fill_channel(&mut self, inputs: &ChannelInputs, max_depth: f32) {
        let mut pending: Vec<usize> =
            inputs.own_points.iter().map(|point| self.insert_node(point.vertex)).collect();
        let [own_vertices, halo_vertices]: [Vec<Vec3A>; 2] = [&inputs.own_points, &inputs.halo_points]
            .map(|points| points.iter().map(|point| point.vertex.into()).collect());
        while let Some(index) = pending.pop() {
            let node = &mut self.nodes[index];
            if std::mem::replace(&mut node.is_visited, true)
                || !bounds::contains(&inputs.bounds, node.position)
            {
                continue;
            }
            let (own_index, own_distance_squared) = find_nearest(&own_vertices, node.position.into());
            let (halo_index, halo_distance_squared) = find_nearest(&halo_vertices, node.position.into());
            let point = if halo_distance_squared < own_distance_squared {
                &inputs.halo_points[halo_index]
            } else {
                &inputs.own_points[own_index]
            };
            if point.surface_height <= node.position.y {
                continue;
            }
            // Where there is no bank, the depth fades to zero.
            let distance = node.position.xz().distance(point.vertex.xz());
            let fade = smooth_step(point.half_width, 2.0 * point.half_width, distance);
            let max_height =
                (node.level.height + MAX_DEPTH_RATIO * point.depth).min(node.position.y + max_depth);
            node.level.height = mix(point.surface_height.min(max_height), node.position.y, fade);
            node.is_owned =
                fade < 1.0 && own_distance_squared - PATCH_OVERLAP * PATCH_OVERLAP < halo_distance_squared;
            if node.is_owned {
                let edges = self.read_edges(index);
                let neighbours = self.edges[edges].iter().map(|&neighbour| neighbour as usize);
                pending.extend(neighbours.filter(|&neighbour| !self.nodes[neighbour].is_visited));
            }
        }
    }

    /// Lowers the stream's surface wherever it is steeper than [`MAX_SURFACE_GRADIENT`]: first below each vertex's own
    /// neighbours, then outwards from each vertex that was lowered, lowest first.
    fn limit_gradient(&mut self) {
        let mut frontier = MinHeap::<(i32, u32)>::new();
        for index in 0..self.nodes.len() {
            if self.nodes[index].is_in_stream() {
                let mut is_lowered = false;
                for edge in self.read_edges(index) {
                    is_lowered |= self.lower_node(index, self.edges[edge] as usize);
                }
                if is_lowered {
                    frontier.push((to_sort_key(self.nodes[index].level.height), index as u32));
                }
            }
        }
        while let Some((key, index)) = frontier.pop() {
            if key != to_sort_key(self.nodes[index as usize].level.height) {
                continue;
            }
            for edge in self.read_edges(index as usize) {
                let neighbour = self.edges[edge] as usize;
                if self.nodes[neighbour].is_in_stream() && self.lower_node(neighbour, index as usize) {
                    frontier.push((to_sort_key(self.nodes[neighbour].level.height), neighbour as u32));
                }
            }
        }
    }

    /// Limits the gradient from the node at `index` down to its `neighbour`. Returns whether that lowered it.
    fn lower_node(&mut self, index: usize, neighbour: usize) -> bool {
        let (position, height) = (self.nodes[neighbour].position, self.nodes[neighbour].level.height);
        let node = &mut self.nodes[index];
        let run = node.position.xz().distance(position.xz());
        let max_height = (height + MAX_SURFACE_GRADIENT * run).max(node.position.y);
        let is_lowered = max_height < node.level.height;
        node.level.height = node.level.height.min(max_height);
        is_lowered
    }
}

/// The index of the nearest of `points`, and its squared distance from `position`: `f32::MAX` if there is none.
fn find_nearest(points: &[Vec3A], position: Vec3A) -> (usize, f32) {
    let mut nearest = (0, f32::MAX);
    for (index, point) in points.iter().enumerate() {
        let distance_squared = point.distance_squared(position);
        if distance_squared < nearest.1 {
            nearest = (index, distance_squared);
        }
    }
    nearest
}
