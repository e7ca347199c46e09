//! Ray casts by 3D DDA through a sparse occupancy grid of the mesh, for placing cameras, lights and the figure.

use glam::{IVec3, Vec3};
use rustc_hash::FxHashMap;

use crate::{
    Group, Mesh,
    field::{BRICK_SAMPLES, get_sample_index},
    math::iterate_lattice,
};

/// In metres.
const MIN_CELL_SIZE: f32 = 0.2;
/// The expected distance from the top of an occupied cell to the floor inside it, in cells.
const FLOOR_DEPTH_IN_CELL: f32 = 0.6;
/// The length of the upward ray that measures headroom, in metres.
const MAX_CEILING_DISTANCE: f32 = 30.0;
/// The range of the wall distances that a clearance averages, in metres.
const MIN_WALL_DISTANCE: f32 = 0.5;
const MAX_WALL_DISTANCE: f32 = 20.0;
/// Iterations of [`OccupancyRaycaster::push_from_walls`], and the divisor of each one's summed displacement.
const PUSH_ITERATION_COUNT: u32 = 4;
const PUSH_DAMPING: f32 = 8.0;

#[derive(Clone, Copy, Debug)]
pub(super) struct OccupancyHit {
    /// The distance to the first occupied cell, in metres, or the ray's length if there is none.
    pub distance: f32,
    /// The group of that cell, or `None` for a miss.
    pub group: Option<Group>,
}

/// The cells that contain a triangle's centroid, in sparse bricks of 8³.
#[derive(Debug)]
pub(super) struct OccupancyGrid {
    /// An integer multiple of the voxel size, so each triangle lies in one cell and the occupied cells have no gaps.
    cell_size: f32,
    bricks: FxHashMap<IVec3, Box<[Option<Group>; BRICK_SAMPLES]>>,
    /// The minimum and maximum corners of the bricks, in metres.
    bounds: [Vec3; 2],
}

impl OccupancyGrid {
    pub fn new(mesh: &Mesh, voxel_size: f32) -> Self {
        let cell_size = voxel_size * (MIN_CELL_SIZE / voxel_size).ceil();
        let mut grid = Self { cell_size, bricks: FxHashMap::default(), bounds: [Vec3::MAX, Vec3::MIN] };
        for group in Group::ALL {
            for &triangle in mesh.group(group) {
                let centroid = mesh.corners(triangle).into_iter().sum::<Vec3>() / 3.0;
                let cell = (centroid / cell_size).floor().as_ivec3();
                let brick = grid.bricks.entry(cell >> 3).or_insert_with(|| Box::new([None; BRICK_SAMPLES]));
                brick[get_sample_index(cell & 7)] = Some(group);
            }
        }
        for brick in grid.bricks.keys() {
            let [min, max] = [*brick, brick + 1].map(|corner| (corner << 3i32).as_vec3() * cell_size);
            grid.bounds = [grid.bounds[0].min(min), grid.bounds[1].max(max)];
        }
        grid
    }

    /// Amanatides-Woo traversal. `direction` must be a unit vector.
    fn cast_ray(&self, origin: Vec3, direction: Vec3, max_distance: f32) -> OccupancyHit {
        let miss = OccupancyHit { distance: max_distance, group: None };
        let end = origin + direction * max_distance;
        if origin.max(end).cmplt(self.bounds[0]).any() || origin.min(end).cmpgt(self.bounds[1]).any() {
            return miss;
        }
        let start = origin / self.cell_size;
        let mut cell = start.floor().as_ivec3();
        let distance_per_cell = direction.abs().max(Vec3::splat(1e-9)).recip() * self.cell_size;
        let fraction = start - start.floor();
        let mut next_crossing =
            Vec3::select(direction.cmpge(Vec3::ZERO), 1.0 - fraction, fraction) * distance_per_cell;
        let mut distance = 0.0;
        let mut brick_coordinate = cell >> 3;
        let mut brick = self.bricks.get(&brick_coordinate);
        while distance < max_distance {
            if brick_coordinate != cell >> 3 {
                brick_coordinate = cell >> 3;
                brick = self.bricks.get(&brick_coordinate);
            }
            if let Some(group) = brick.and_then(|groups| groups[get_sample_index(cell & 7)]) {
                return OccupancyHit { distance, group: Some(group) };
            }
            let axis = next_crossing.min_position();
            distance = next_crossing[axis];
            next_crossing[axis] += distance_per_cell[axis];
            cell[axis] += if direction[axis] >= 0.0 { 1 } else { -1 };
        }
        miss
    }
}

/// Casts rays against the occupancy grids of one or more regions.
#[derive(Debug)]
pub(super) struct OccupancyRaycaster<'a> {
    /// Each region's offset in metres, and its grid.
    pub grids: Vec<(Vec3, &'a OccupancyGrid)>,
}

impl OccupancyRaycaster<'_> {
    /// The nearest hit within `max_distance` metres. It underestimates the distance to the mesh by up to one cell.
    pub fn cast_ray(&self, origin: Vec3, direction: Vec3, max_distance: f32) -> OccupancyHit {
        self.grids.iter().fold(
            OccupancyHit { distance: max_distance, group: None },
            |nearest, (offset, grid)| {
                let hit = grid.cast_ray(origin - offset, direction, nearest.distance);
                OccupancyHit { group: hit.group.or(nearest.group), ..hit }
            },
        )
    }

    pub fn measure_distance(&self, origin: Vec3, direction: Vec3, max_distance: f32) -> f32 {
        self.cast_ray(origin, direction, max_distance).distance
    }

    pub fn has_line_of_sight(&self, start: Vec3, end: Vec3) -> bool {
        self.cast_ray(start, (end - start).normalize_or(Vec3::Y), start.distance(end)).group.is_none()
    }

    /// The floor position within `max_depth` metres below `point`, and the headroom above it.
    pub fn find_floor(&self, point: Vec3, max_depth: f32) -> Option<(Vec3, f32)> {
        let OccupancyHit { distance: depth, group } = self.cast_ray(point, Vec3::NEG_Y, max_depth);
        let (_, grid) = self.grids.first()?;
        let headroom = depth + self.measure_distance(point, Vec3::Y, MAX_CEILING_DISTANCE) + grid.cell_size;
        (group.is_some() && depth > 0.0)
            .then(|| (point - Vec3::Y * (depth + FLOOR_DEPTH_IN_CELL * grid.cell_size), headroom))
    }

    /// The geometric mean of the wall distances around `point`, in metres.
    pub fn estimate_clearance(&self, point: Vec3) -> f32 {
        let log_distances = iter_directions().map(|direction| {
            self.measure_distance(point, direction, MAX_WALL_DISTANCE).max(MIN_WALL_DISTANCE).ln()
        });
        (log_distances.sum::<f32>() / iter_directions().count() as f32).exp()
    }

    /// Moves `point` away from walls that are nearer than `clearance` metres, without crossing one.
    pub fn push_from_walls(&self, mut point: Vec3, clearance: f32) -> Vec3 {
        for _ in 0..PUSH_ITERATION_COUNT {
            let displacements = iter_directions().map(|direction| {
                direction * (self.measure_distance(point, direction, clearance) - clearance)
            });
            let candidate = point + displacements.sum::<Vec3>() / PUSH_DAMPING;
            if self.has_line_of_sight(point, candidate) {
                point = candidate;
            }
        }
        point
    }
}

/// The unit directions to a cell's 26 neighbours.
fn iter_directions() -> impl Iterator<Item = Vec3> {
    iterate_lattice(IVec3::NEG_ONE, IVec3::ONE).filter_map(|offset| offset.as_vec3().try_normalize())
}
