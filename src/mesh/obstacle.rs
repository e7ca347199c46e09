//! Obstacles: decor that collides. Each is grafted into one triangle of the collider as a connected sum, so the collider
//! keeps its topology, and stays free of self-intersections.

use std::{collections::BTreeMap, f32::consts::TAU, sync::Arc};

use glam::{IVec3, Vec3, Vec3Swizzles};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{
    Aabb, ChunkedMesh, Mesh, MeshIndex, PositionKey, Triangle, Vertex, bounds, share_if_equal,
    to_position_key,
    triangle::{closest_point_on_segment, sweep_sphere_against_capsule},
    vertical_raycaster::intersect_vertical_line,
};
use crate::{
    Group,
    math::{SpatialHash, random::angle_to_direction},
};

/// The number of vertices in each ring of a hull.
const SIDE_COUNT: usize = 6;
/// The position of the second ring, as a fraction of the distance from the root to the tip.
const SHOULDER_FRACTION: f32 = 0.8;
/// The maximum radius of the second ring, as a fraction of the first's.
const MAX_SHOULDER_RATIO: f32 = 0.9;
/// The maximum radius of the hole that joins a hull to the collider: in metres, and as a fraction of the hull's radius.
const MAX_HOLE_RADIUS: f32 = 0.02;
const MAX_HOLE_FRACTION: f32 = 0.3;
/// The minimum height of a triangle round the hole, in metres. It is far above the rounding error of a position.
const MIN_TRIANGLE_HEIGHT: f32 = 1e-4;
/// A hull that would intersect the collider takes the next of these: the scale of its radii, and the distance from the
/// collider to its first ring in metres.
const FITS: [(f32, f32); 6] = [(1.0, 0.03), (1.0, 0.1), (0.7, 0.06), (0.7, 0.18), (0.4, 0.1), (0.15, 0.1)];
/// If no hull fits at an obstacle's root, the root moves by this fraction of its radius.
const ROOT_SHIFT_FRACTION: f32 = 0.3;
/// The minimum fraction of its radius that an obstacle keeps beside its neighbours.
const MIN_NARROWED_FRACTION: f32 = 0.6;
/// The minimum vertical distance from the first ring's plane to the second ring, in metres.
const MIN_RING_SPACING: f32 = 0.02;
/// The horizontal gap between two hulls, and the vertical distance within which they are neighbours, in metres.
const HORIZONTAL_GAP: f32 = 0.005;
const VERTICAL_GAP: f32 = 0.15;
/// The cell size of the spatial hash of obstacles, in metres.
const HASH_CELL_SIZE: f32 = 4.0;

/// A solid of revolution about a vertical axis, which stands on the rock or hangs from it. Lengths are in metres.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Obstacle {
    /// Where the axis meets the rock.
    pub root: Vec3,
    /// Relative to `root`, and negative if it hangs.
    pub tip_height: f32,
    /// The radius near the root, and near the tip.
    pub radii: [f32; 2],
    pub group: Group,
}

impl Obstacle {
    pub fn tip(&self) -> Vec3 {
        self.root + Vec3::Y * self.tip_height
    }

    /// The first contact, within `max_distance`, of a sphere that moves along the unit vector `direction` with the
    /// capsule that approximates it: the distance travelled, the point of contact and the normal there.
    pub fn sweep_sphere(
        &self,
        origin: Vec3,
        direction: Vec3,
        max_distance: f32,
        radius: f32,
    ) -> Option<(f32, Vec3, Vec3)> {
        if origin.distance(self.root) > max_distance + radius + self.tip_height.abs() {
            return None;
        }
        let own_radius = self.radii[0].midpoint(self.radii[1]).min(self.tip_height.abs() / 2.0);
        let [start, end] = [self.root, self.tip() - Vec3::Y * own_radius.copysign(self.tip_height)];
        let distance = sweep_sphere_against_capsule(origin, direction, radius + own_radius, [start, end])
            .filter(|&distance| distance <= max_distance)?;
        let centre = origin + direction * distance;
        let axis_point = closest_point_on_segment(centre, start, end);
        let normal = (centre - axis_point).normalize_or(-direction);
        Some((distance, axis_point + normal * own_radius, normal))
    }

    /// Itself, and then narrower obstacles that lie inside it and have other roots.
    fn iter_placements(&self) -> impl Iterator<Item = Self> {
        let shifted = [Vec3::X, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Z].map(|direction| Self {
            root: self.root + direction * ROOT_SHIFT_FRACTION * self.radii[0],
            radii: self.radii.map(|radius| (1.0 - ROOT_SHIFT_FRACTION) * radius),
            ..*self
        });
        [*self].into_iter().chain(shifted)
    }

    /// A box that contains its hull. The collider can be on either side of `root`, and can slope.
    fn compute_bounds(&self) -> Aabb {
        let extent = Vec3::splat(self.radii[0]).with_y(self.tip_height.abs());
        [self.root - extent, self.root + extent]
    }

    /// Whether the hulls of the two could be at the same height.
    fn overlaps_vertically(&self, other: &Self) -> bool {
        let [[low, high], [other_low, other_high]] = [self, other].map(|obstacle| {
            // On a slope, the first ring extends past the root.
            let base = obstacle.root.y - (2.0 * obstacle.radii[0]).copysign(obstacle.tip_height);
            [base.min(obstacle.tip().y), base.max(obstacle.tip().y)]
        });
        low < other_high + VERTICAL_GAP && other_low < high + VERTICAL_GAP
    }
}

/// A set of obstacles of which no two overlap.
pub(crate) struct SeparatedObstacles {
    pub obstacles: Vec<Obstacle>,
    index: SpatialHash<Obstacle>,
}

impl SeparatedObstacles {
    pub fn new() -> Self {
        Self { obstacles: Vec::new(), index: SpatialHash::with_columns(HASH_CELL_SIZE) }
    }

    /// Adds all of `parts`, which must not overlap each other, if each fits when it is slightly narrowed. Returns
    /// whether it did.
    pub fn try_insert(&mut self, parts: &[Obstacle]) -> bool {
        let narrowed = parts.iter().map(|obstacle| {
            let max_radius = (self.index)
                .query_box(bounds::expand(obstacle.compute_bounds(), HORIZONTAL_GAP))
                .filter(|other| other.overlaps_vertically(obstacle))
                .map(|other| other.root.xz().distance(obstacle.root.xz()) - other.radii[0] - HORIZONTAL_GAP)
                .fold(f32::MAX, f32::min);
            let radii = obstacle.radii.map(|radius| radius.min(max_radius));
            (max_radius >= MIN_NARROWED_FRACTION * obstacle.radii[0])
                .then_some(Obstacle { radii, ..*obstacle })
        });
        let Some(narrowed) = narrowed.collect::<Option<Vec<_>>>() else { return false };
        for obstacle in narrowed {
            self.index.insert(obstacle.compute_bounds(), obstacle);
            self.obstacles.push(obstacle);
        }
        true
    }
}

/// A collider with its obstacles.
#[derive(Debug)]
pub(crate) struct GraftedCollider {
    pub chunks: ChunkedMesh,
    /// The collider without obstacles.
    base: MeshIndex,
    /// The obstacles of each chunk that has any.
    chunk_obstacles: BTreeMap<[i32; 3], Vec<Obstacle>>,
}

impl GraftedCollider {
    /// `obstacles` must be [separated](SeparatedObstacles). A chunk of `previous` is reused if its obstacles, and the
    /// collider round them, are unchanged.
    pub fn new(base: &ChunkedMesh, obstacles: &[Obstacle], previous: Option<&Self>) -> Self {
        let base = MeshIndex::new(base.clone(), previous.map(|previous| &previous.base));
        let changes = previous.map_or_default(|previous| base.mesh.list_changed_bounds(&previous.base.mesh));
        let is_affected = |obstacle: &Obstacle| bounds::overlaps_any(&obstacle.compute_bounds(), &changes);

        let previous_hosts: FxHashMap<PositionKey, (&Obstacle, [i32; 3])> = previous
            .into_iter()
            .flat_map(|previous| &previous.chunk_obstacles)
            .flat_map(|(&host, members)| members.iter().map(move |member| (member, host)))
            .map(|entry| (to_position_key(entry.0.root), entry))
            .collect();
        let hosts: Vec<Option<[i32; 3]>> = obstacles
            .par_iter()
            .map(|obstacle| match previous_hosts.get(&to_position_key(obstacle.root)) {
                Some(&(old, host)) if old == obstacle && !is_affected(obstacle) => Some(host),
                _ => find_host_chunk(&base, obstacle).map(Into::into),
            })
            .collect();
        let mut chunk_obstacles = BTreeMap::<[i32; 3], Vec<Obstacle>>::new();
        for (obstacle, host) in obstacles.iter().zip(hosts) {
            if let Some(host) = host {
                chunk_obstacles.entry(host).or_default().push(*obstacle);
            }
        }

        let grafted: Vec<(IVec3, Arc<Mesh>)> = chunk_obstacles
            .par_iter()
            .filter_map(|(key, members)| {
                let host = IVec3::from(*key);
                let mesh = base.mesh.get(host)?;
                let is_reusable = previous.is_some_and(|previous| {
                    previous.base.mesh.get(host).is_some_and(|old| Arc::ptr_eq(old, mesh))
                        && previous.chunk_obstacles.get(key) == Some(members)
                        && !members.iter().any(is_affected)
                });
                let old_mesh = previous.and_then(|previous| previous.chunks.get(host));
                Some(match old_mesh.filter(|_| is_reusable) {
                    Some(old_mesh) => (host, old_mesh.clone()),
                    None => (host, share_if_equal(graft_chunk(&base, host, mesh, members), old_mesh)),
                })
            })
            .collect();
        let mut chunks = base.mesh.clone();
        for (host, mesh) in grafted {
            chunks.replace(host, mesh);
        }
        Self { chunks, base, chunk_obstacles }
    }
}

/// The vertical distance from the root of `obstacle` to a triangle that it could be attached to.
fn measure_root_distance(obstacle: &Obstacle, corners: [Vec3; 3]) -> Option<f32> {
    let distance = (intersect_vertical_line(corners, obstacle.root)? - obstacle.root.y).abs();
    let faces_tip = Triangle::new(corners).normal.y * obstacle.tip_height > 0.0;
    (faces_tip && distance < obstacle.tip_height.abs()).then_some(distance)
}

fn find_host_chunk(base: &MeshIndex, obstacle: &Obstacle) -> Option<IVec3> {
    let axis_bounds = obstacle.compute_bounds().map(|corner| obstacle.root.with_y(corner.y));
    let mut nearest = (f32::MAX, None);
    for chunk in base.find_chunks(&axis_bounds) {
        chunk.visit_triangles(&axis_bounds, |corners| {
            if let Some(distance) = measure_root_distance(obstacle, corners)
                && distance < nearest.0
            {
                nearest = (distance, Some(chunk.coordinate));
            }
        });
    }
    nearest.1
}

/// `mesh`, which is the chunk `host` of `base`, with each of `obstacles` for which a hull fits.
fn graft_chunk(base: &MeshIndex, host: IVec3, mesh: &Mesh, obstacles: &[Obstacle]) -> Mesh {
    let mut grafted = Mesh { vertices: mesh.vertices.clone(), ..Mesh::default() };
    let mut surface: Vec<(Group, [u32; 3])> = Group::ALL
        .iter()
        .flat_map(|&group| mesh.group(group).iter().map(move |&corners| (group, corners)))
        .collect();
    let mut groups: [Vec<[u32; 3]>; 5] = Default::default();
    for obstacle in obstacles {
        // A sliver, such as an earlier graft leaves, has no room for the hole.
        let attachment = obstacle.iter_placements().find_map(|placement| {
            let mut candidates: Vec<(usize, f32)> = (surface.iter().enumerate())
                .filter_map(|(index, &(_, triangle))| {
                    Some((index, measure_root_distance(&placement, grafted.corners(triangle))?))
                })
                .collect();
            candidates.sort_by(|a, b| a.1.total_cmp(&b.1));
            candidates.into_iter().find_map(|(index, _)| {
                Some((index, fit_hull(base, host, &placement, grafted.corners(surface[index].1))?))
            })
        });
        let Some((index, hull)) = attachment else { continue };
        let (group, triangle) = surface[index];

        let first_vertex = grafted.vertices.len() as u32;
        let template = grafted.vertices[triangle[0] as usize];
        let centre = obstacle.root.midpoint(obstacle.tip());
        grafted.vertices.extend(hull.positions.iter().enumerate().map(|(vertex, &position)| Vertex {
            position: position.into(),
            normal: if vertex < 3 {
                template.normal
            } else {
                (position - centre).normalize_or(Vec3::Y).into()
            },
            ..template
        }));
        surface.swap_remove(index);
        let hole = [0, 1, 2].map(|vertex| first_vertex + vertex);
        surface.extend(stitch_rings(triangle, hole).map(|corners| (group, corners)));
        let hull_triangles = hull.triangles.iter().map(|corners| corners.map(|vertex| first_vertex + vertex));
        groups[obstacle.group as usize].extend(hull_triangles);
    }
    for (group, triangle) in surface {
        groups[group as usize].push(triangle);
    }
    Mesh::from_groups(&grafted.vertices, groups.each_ref().map(Vec::as_slice))
}

/// The largest hull that can be joined to the triangle `corners` of the chunk `host`, and intersects nothing in `base`.
fn fit_hull(base: &MeshIndex, host: IVec3, obstacle: &Obstacle, corners: [Vec3; 3]) -> Option<Hull> {
    // The triangle that was subdivided to give `corners` is not tested: the hull is in front of its plane.
    let obstacle_bounds = obstacle.compute_bounds();
    let centroid = corners.into_iter().sum::<Vec3>() / 3.0;
    let mut surroundings = Vec::new();
    for chunk in base.find_chunks(&obstacle_bounds) {
        chunk.visit_triangles(&obstacle_bounds, |other| {
            let is_parent = chunk.coordinate == host
                && intersect_vertical_line(other, centroid)
                    .is_some_and(|height| (height - centroid.y).abs() < FITS[0].1);
            if !is_parent {
                surroundings.push(other);
            }
        });
    }
    let mut hulls = FITS.into_iter().filter_map(|(scale, lift)| Hull::new(obstacle, corners, scale, lift));
    hulls.find(|hull| !hull.intersects_any(&surroundings))
}

/// The band of triangles between two rings that are both wound anticlockwise.
fn stitch_rings<T: Copy, const N: usize>(outer: [T; N], inner: [T; N]) -> impl Iterator<Item = [T; 3]> {
    (0..N).flat_map(move |side| {
        let next = (side + 1) % N;
        [[outer[side], outer[next], inner[next]], [outer[side], inner[next], inner[side]]]
    })
}

/// The surface of an obstacle, open at a triangular hole.
struct Hull {
    /// The hole, the two rings and the tip.
    positions: Vec<Vec3>,
    triangles: Vec<[u32; 3]>,
}

impl Hull {
    /// The hole is inside the triangle `host`, and the first ring is parallel to it at the vertical distance `lift`.
    /// `None` if the hull would intersect itself, or leave a degenerate triangle or its own bounds.
    fn new(obstacle: &Obstacle, host: [Vec3; 3], scale: f32, lift: f32) -> Option<Self> {
        let sign = obstacle.tip_height.signum();
        let normal = Triangle::new(host).normal;
        let project = |point: Vec3| point.with_y(point.y - normal.dot(point - host[0]) / normal.y);
        let base_radius = scale * obstacle.radii[0];
        let shoulder_radius = (scale * obstacle.radii[1]).min(MAX_SHOULDER_RATIO * base_radius);

        // The axis may pass through an edge or a vertex, so the hole is moved towards the centroid.
        let centroid = host.into_iter().sum::<Vec3>() / 3.0;
        let hole_centre = project(obstacle.root).move_towards(centroid, MAX_HOLE_FRACTION * base_radius);
        let host_radius = host.into_iter().map(|corner| corner.distance(hole_centre)).fold(0.0, f32::max);
        let hole_radius = MAX_HOLE_RADIUS.min(MAX_HOLE_FRACTION * base_radius);
        let hole = host.map(|corner| hole_centre.lerp(corner, (hole_radius / host_radius).min(0.5)));

        let get_direction = |side: f32| angle_to_direction(-sign * TAU * side / SIDE_COUNT as f32);
        let directions: [Vec3; SIDE_COUNT] = std::array::from_fn(|side| get_direction(side as f32));
        let base = directions
            .map(|direction| project(obstacle.root + direction * base_radius) + Vec3::Y * sign * lift);
        let shoulder_centre = obstacle.root + Vec3::Y * SHOULDER_FRACTION * obstacle.tip_height;
        let shoulder = directions.map(|direction| shoulder_centre + direction * shoulder_radius);
        let positions = [&hole[..], &base, &shoulder, &[obstacle.tip()]].concat();

        let obstacle_bounds = bounds::expand(obstacle.compute_bounds(), MIN_TRIANGLE_HEIGHT);
        let is_valid = positions.iter().all(|&point| bounds::contains(&obstacle_bounds, point))
            && shoulder.iter().all(|&point| sign * (point.y - project(point).y) > lift + MIN_RING_SPACING)
            && stitch_rings(host, hole).all(|[a, b, c]| {
                let max_edge_length = a.distance(b).max(b.distance(c)).max(c.distance(a));
                (b - a).cross(c - a).dot(normal) > MIN_TRIANGLE_HEIGHT * max_edge_length
            });

        // The neck is the convex hull of the hole and the first ring: each edge of the ring joins the vertex of the
        // hole that is furthest out in its direction.
        let apexes: [u32; SIDE_COUNT] = std::array::from_fn(|side| {
            let outward = directions[side] + directions[(side + 1) % SIDE_COUNT];
            let extents = hole.map(|corner| outward.dot(corner - hole_centre));
            Vec3::from(extents).max_position() as u32
        });
        let [base_ring, shoulder_ring]: [[u32; SIDE_COUNT]; 2] =
            [3, 3 + SIDE_COUNT].map(|first| std::array::from_fn(|side| (first + side) as u32));
        let tip = positions.len() as u32 - 1;
        let mut triangles: Vec<[u32; 3]> = stitch_rings(base_ring, shoulder_ring).collect();
        for side in 0..SIDE_COUNT {
            let next = (side + 1) % SIDE_COUNT;
            triangles.push([shoulder_ring[side], shoulder_ring[next], tip]);
            triangles.push([base_ring[next], base_ring[side], apexes[side]]);
            let mut apex = apexes[side];
            while apex != apexes[next] {
                triangles.push([apex, (apex + 1) % 3, base_ring[next]]);
                apex = (apex + 1) % 3;
            }
        }
        // Rounding can make the apexes go round the hole more than once.
        (is_valid && triangles.len() == 4 * SIDE_COUNT + 3).then_some(Self { positions, triangles })
    }

    fn intersects_any(&self, others: &[[Vec3; 3]]) -> bool {
        let other_bounds: Vec<Aabb> = others.iter().map(|&corners| bounds::enclose_points(corners)).collect();
        self.triangles.iter().any(|triangle| {
            let corners = triangle.map(|vertex| self.positions[vertex as usize]);
            let own_bounds = bounds::enclose_points(corners);
            others.iter().zip(&other_bounds).any(|(&other, other_bounds)| {
                bounds::overlaps(&own_bounds, other_bounds)
                    && Triangle::new(corners).intersects(&Triangle::new(other))
            })
        })
    }
}
