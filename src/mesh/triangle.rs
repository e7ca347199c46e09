//! Closest-point and sphere-sweep queries against one triangle.

use glam::Vec3;

/// Tolerances that stop a ray, through rounding, from starting just behind a triangle (in metres) or passing between
/// two (in m², for the edge functions).
const PLANE_EPSILON: f32 = 1e-4;
const EDGE_FUNCTION_EPSILON: f32 = 2e-6;

/// A triangle with a precomputed normal.
#[derive(Clone, Copy)]
pub(crate) struct Triangle {
    corners: [Vec3; 3],
    /// A unit vector, or zero if the triangle is degenerate.
    pub normal: Vec3,
}

impl Triangle {
    pub fn new(corners @ [a, b, c]: [Vec3; 3]) -> Self {
        let cross = (b - a).cross(c - a);
        Self { corners, normal: cross / cross.length().max(f32::MIN_POSITIVE) }
    }

    /// The point of the triangle that is closest to `point`.
    pub fn closest_point(&self, point: Vec3) -> Vec3 {
        self.iter_separating_edges(point, 0.0)
            .map(|[start, end]| closest_point_on_segment(point, start, end))
            .min_by(|a, b| a.distance_squared(point).total_cmp(&b.distance_squared(point)))
            .unwrap_or_else(|| point - self.normal * self.normal.dot(point - self.corners[0]))
    }

    /// Whether an edge of either triangle passes through the interior of the other.
    pub fn intersects(&self, other: &Self) -> bool {
        [(self, other), (other, self)].into_iter().any(|(face, pierce)| {
            pierce.edges().into_iter().any(|[start, end]| {
                let [start_height, end_height] =
                    [start, end].map(|point| face.normal.dot(point - face.corners[0]));
                let crossing = start + (end - start) * (start_height / (start_height - end_height));
                start_height * end_height < 0.0 && face.iter_separating_edges(crossing, 0.0).next().is_none()
            })
        })
    }

    fn edges(&self) -> [[Vec3; 2]; 3] {
        let [a, b, c] = self.corners;
        [[a, b], [b, c], [c, a]]
    }

    /// The edges that `point` is outside: those whose edge function is at most `-tolerance`, in m².
    fn iter_separating_edges(&self, point: Vec3, tolerance: f32) -> impl Iterator<Item = [Vec3; 2]> {
        self.edges()
            .into_iter()
            .filter(move |&[start, end]| (end - start).cross(point - start).dot(self.normal) <= -tolerance)
    }

    /// The distance that a sphere at `origin` travels along the unit vector `direction` before it touches the front of
    /// the triangle. It is 0 if they already touch, unless the sphere is moving away.
    pub fn sweep_sphere(&self, origin: Vec3, direction: Vec3, radius: f32) -> Option<f32> {
        let plane_distance = self.normal.dot(origin - self.corners[0]);
        let normal_speed = self.normal.dot(direction);
        let is_in_front = |distance: &f32| plane_distance + normal_speed * distance > -PLANE_EPSILON;
        let face_distance = (normal_speed < 0.0)
            .then(|| ((radius - plane_distance) / normal_speed).max(0.0))
            .filter(is_in_front)
            .filter(|distance| {
                self.iter_separating_edges(origin + direction * distance, EDGE_FUNCTION_EPSILON)
                    .next()
                    .is_none()
            });
        face_distance.or_else(|| {
            self.edges()
                .into_iter()
                .flat_map(|edge| sweep_sphere_against_edge(origin, direction, radius, edge))
                .filter(is_in_front)
                .reduce(f32::min)
        })
    }
}

/// The distance that a sphere travels along the unit vector `direction` before it touches a capsule. `radius` is the sum
/// of their radii. It is 0 if they already touch, unless the sphere is moving away.
pub(super) fn sweep_sphere_against_capsule(
    origin: Vec3,
    direction: Vec3,
    radius: f32,
    [start, end]: [Vec3; 2],
) -> Option<f32> {
    sweep_sphere_against_edge(origin, direction, radius, [start, end])
        .chain(intersect_sphere(origin - end, direction, radius))
        .reduce(f32::min)
}

/// The distances at which a swept sphere touches the interior of an edge, and its `start`.
fn sweep_sphere_against_edge(
    origin: Vec3,
    direction: Vec3,
    radius: f32,
    [start, end]: [Vec3; 2],
) -> impl Iterator<Item = f32> {
    let axis = end - start;
    let cylinder_distance =
        intersect_sphere((origin - start).reject_from(axis), direction.reject_from(axis), radius).filter(
            |distance| {
                (0.0..=start.distance_squared(end))
                    .contains(&(origin + direction * distance - start).dot(axis))
            },
        );
    cylinder_distance.into_iter().chain(intersect_sphere(origin - start, direction, radius))
}

/// The earliest non-negative time at which `position + velocity * time` is within `radius` of zero, if it is approaching.
fn intersect_sphere(position: Vec3, velocity: Vec3, radius: f32) -> Option<f32> {
    let approach = -position.dot(velocity);
    let discriminant =
        velocity.length_squared() * radius * radius - position.cross(velocity).length_squared();
    (approach > 0.0 && discriminant > 0.0)
        .then(|| ((approach - discriminant.sqrt()) / velocity.length_squared()).max(0.0))
}

pub(super) fn closest_point_on_segment(point: Vec3, start: Vec3, end: Vec3) -> Vec3 {
    start + (end - start) * ((point - start).dot(end - start) / start.distance_squared(end)).clamp(0.0, 1.0)
}

pub(super) fn segment_distance_squared(point: Vec3, start: Vec3, end: Vec3) -> f32 {
    point.distance_squared(closest_point_on_segment(point, start, end))
}
