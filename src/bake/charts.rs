//! Cuts a surface into charts: connected sets of triangles that project on to a plane without overlapping.
//!
//! The material is a function of position, so a chart's distortion changes only its resolution. A planar projection
//! therefore suffices, and needs no solver.

use std::collections::VecDeque;

use glam::{Mat3, Vec2, Vec3, Vec3Swizzles};

use crate::{
    Mesh,
    math::SpatialHash,
    mesh::{Aabb, NO_TRIANGLE, bounds, find_neighbors},
};

/// The minimum cosine between a chart's axis and a face normal. A texel is stretched by at most its reciprocal.
pub(super) const MIN_FACE_COSINE: f32 = 0.35;
/// The same for the mean of a face's vertex normals. It is stricter, so only isolated faces are stretched that far.
const MIN_SMOOTH_COSINE: f32 = 0.5;
/// How often a chart's axis is moved to the mean normal of the faces that it would take.
const AXIS_FIT_COUNT: usize = 2;
/// The maximum distance from a chart's seed to the centroid of another face, in texels. Large charts pack badly.
const MAX_CHART_RADIUS: f32 = 160.0;
/// Faces that overlap by less than this many texels only touch.
const CONTACT_TOLERANCE: f32 = 1e-3;
/// Faces that are far apart in depth keep this many texels between them, so that filtering does not mix them.
const LAYER_MARGIN: f32 = 3.0;
/// The side of a cell of the overlap test's grid, in square roots of the mean face area.
const GRID_CELL_SCALE: f32 = 3.0;

/// An orthographic projection to texels, in which v increases downwards.
#[derive(Clone, Copy, Debug)]
pub(super) struct Projection {
    pub origin: Vec3,
    /// Unit vectors. The surface faces `right × up`.
    pub right: Vec3,
    pub up: Vec3,
    pub texel_size: f32,
}

impl Projection {
    fn new(origin: Vec3, axis: Vec3, texel_size: f32) -> Self {
        let right = axis.any_orthonormal_vector();
        Self { origin, right, up: axis.cross(right), texel_size }
    }

    #[inline]
    pub fn project(&self, position: Vec3) -> Vec2 {
        let offset = (position - self.origin) / self.texel_size;
        Vec2::new(offset.dot(self.right), -offset.dot(self.up))
    }

    /// The displacement in metres that moves a projected point by `offset` texels.
    #[inline]
    pub fn unproject_offset(&self, offset: Vec2) -> Vec3 {
        (self.right * offset.x - self.up * offset.y) * self.texel_size
    }

    /// The same plane, rotated so that `points` are widest along u: their first principal component.
    fn align_to(self, points: impl Iterator<Item = Vec3>) -> Self {
        let points: Vec<Vec2> = points.map(|point| self.project(point)).collect();
        let mean = points.iter().sum::<Vec2>() / points.len() as f32;
        // Squaring a point as a complex number doubles its angle, so opposite points add up.
        let doubled: Vec2 = points.iter().map(|&point| (point - mean).rotate(point - mean)).sum();
        let direction = (doubled.normalize_or(Vec2::X) + Vec2::X).normalize_or(Vec2::Y);
        let right = (self.right * direction.x - self.up * direction.y).normalize();
        Self { right, up: self.right.cross(self.up).cross(right), ..self }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Chart {
    pub projection: Projection,
    /// Indices into the triangles that were cut.
    pub faces: Vec<u32>,
}

struct Face {
    corners: [Vec3; 3],
    centroid: Vec3,
    normal: Vec3,
    smooth_normal: Vec3,
    area: f32,
}

/// Cuts `triangles`, which index the vertices of `mesh` and `vertex_normals`, by greedy region growing.
pub(super) fn build_charts(
    mesh: &Mesh,
    vertex_normals: &[Vec3],
    triangles: &[[u32; 3]],
    texel_size: f32,
) -> Vec<Chart> {
    let faces: Vec<Face> = (triangles.iter())
        .map(|&triangle| {
            let corners @ [a, b, c] = mesh.corners(triangle);
            let cross = (b - a).cross(c - a);
            let normal = cross.normalize_or(Vec3::Y);
            let normal_sum: Vec3 = triangle.iter().map(|&vertex| vertex_normals[vertex as usize]).sum();
            let smooth_normal = normal_sum.normalize_or(normal);
            Face { corners, centroid: (a + b + c) / 3.0, normal, smooth_normal, area: cross.length() / 2.0 }
        })
        .collect();
    let mut seeds: Vec<u32> = (0..faces.len() as u32).collect();
    seeds.sort_by(|&a, &b| faces[b as usize].area.total_cmp(&faces[a as usize].area));
    let mean_area = faces.iter().map(|face| face.area).sum::<f32>() / faces.len() as f32;
    let mut builder = ChartBuilder {
        neighbors: find_neighbors(triangles),
        visit_stamps: vec![0; faces.len()],
        stamp: 0,
        grid_cell_size: (GRID_CELL_SCALE * mean_area.sqrt() / texel_size).max(LAYER_MARGIN),
        faces,
        texel_size,
    };
    seeds.into_iter().filter_map(|seed| builder.build_chart(seed)).collect()
}

struct ChartBuilder {
    faces: Vec<Face>,
    neighbors: Vec<[u32; 3]>,
    /// The last flood fill that visited each face, or [`Self::ASSIGNED`].
    visit_stamps: Vec<u32>,
    stamp: u32,
    /// In texels.
    grid_cell_size: f32,
    texel_size: f32,
}

impl ChartBuilder {
    const ASSIGNED: u32 = u32::MAX;

    /// `None` if `seed` is already in a chart.
    fn build_chart(&mut self, seed: u32) -> Option<Chart> {
        if self.visit_stamps[seed as usize] == Self::ASSIGNED {
            return None;
        }
        let Face { centroid, normal: seed_normal, .. } = self.faces[seed as usize];
        let mut axis = seed_normal;
        for _ in 0..AXIS_FIT_COUNT {
            let region = self.flood_fill(seed, axis, |_| true);
            let faces = region.iter().map(|&index| &self.faces[index as usize]);
            let mean_normal = faces.map(|face| face.normal * face.area).sum::<Vec3>().normalize_or(axis);
            if mean_normal.dot(seed_normal) >= MIN_SMOOTH_COSINE {
                axis = mean_normal;
            }
        }
        let projection = Projection::new(centroid, axis, self.texel_size);
        let mut layout = ChartLayout::new(projection, self.grid_cell_size);
        let faces = self.flood_fill(seed, axis, |face| layout.try_insert(face));
        faces.iter().for_each(|&index| self.visit_stamps[index as usize] = Self::ASSIGNED);
        let corners = faces.iter().flat_map(|&index| self.faces[index as usize].corners);
        Some(Chart { projection: projection.align_to(corners), faces })
    }

    /// The unassigned faces around `seed` that face `axis` and that `accept` takes, breadth first.
    fn flood_fill(&mut self, seed: u32, axis: Vec3, mut accept: impl FnMut(&Face) -> bool) -> Vec<u32> {
        self.stamp += 1;
        self.visit_stamps[seed as usize] = self.stamp;
        let centre = self.faces[seed as usize].centroid;
        let mut region = Vec::new();
        let mut queue = VecDeque::from([seed]);
        while let Some(index) = queue.pop_front() {
            let face = &self.faces[index as usize];
            let is_suitable = face.normal.dot(axis) >= MIN_FACE_COSINE
                && face.smooth_normal.dot(axis) >= MIN_SMOOTH_COSINE
                && face.centroid.distance(centre) <= MAX_CHART_RADIUS * self.texel_size;
            if (is_suitable || index == seed) && accept(face) {
                region.push(index);
                for neighbor in self.neighbors[index as usize] {
                    if neighbor != NO_TRIANGLE && self.visit_stamps[neighbor as usize] < self.stamp {
                        self.visit_stamps[neighbor as usize] = self.stamp;
                        queue.push_back(neighbor);
                    }
                }
            }
        }
        region
    }
}

/// The faces of a growing chart, in texels. Their y is the depth along its axis.
struct ChartLayout {
    origin: Vec3,
    to_chart: Mat3,
    faces: Vec<([Vec2; 3], Aabb)>,
    grid: SpatialHash<u32>,
}

impl ChartLayout {
    fn new(Projection { origin, right, up, texel_size }: Projection, cell_size: f32) -> Self {
        let to_chart = Mat3::from_cols(right, right.cross(up), up).transpose() / texel_size;
        Self { origin, to_chart, faces: Vec::new(), grid: SpatialHash::with_columns(cell_size) }
    }

    /// Adds `face` unless it would overlap another, or lie beside one of another layer.
    fn try_insert(&mut self, face: &Face) -> bool {
        let corners = face.corners.map(|corner| self.to_chart * (corner - self.origin));
        let face_bounds @ [min, max] = bounds::enclose_points(corners);
        let corners = corners.map(|corner| corner.xz());
        let has_conflict = self.grid.query_box(bounds::expand(face_bounds, LAYER_MARGIN)).any(|&other| {
            let (other_corners, [other_min, other_max]) = self.faces[other as usize];
            let gaps = (other_min - max).max(min - other_max);
            let is_other_layer = gaps.y > LAYER_MARGIN / MIN_FACE_COSINE;
            let min_separation = if is_other_layer { LAYER_MARGIN } else { -CONTACT_TOLERANCE };
            gaps.xz().max_element() < min_separation
                && !has_separating_edge(corners, other_corners, min_separation)
                && !has_separating_edge(other_corners, corners, min_separation)
        });
        if !has_conflict {
            self.grid.insert(face_bounds, self.faces.len() as u32);
            self.faces.push((corners, face_bounds));
        }
        !has_conflict
    }
}

/// Half of the separating axis test: whether all of `other` is at least `distance` outside one edge of the
/// anticlockwise `triangle`.
#[inline]
fn has_separating_edge(triangle: [Vec2; 3], other: [Vec2; 3], distance: f32) -> bool {
    (0..3).any(|corner| {
        let (start, edge) = (triangle[corner], triangle[(corner + 1) % 3] - triangle[corner]);
        let threshold = distance * edge.length();
        other.iter().all(|&point| (point - start).perp_dot(edge) >= threshold)
    })
}
