//! Triangulation and splitting of planar polygons.

use glam::Vec3;

use super::triangle_set::Corners;

/// Appends the triangles of `polygon`, by ear clipping. A fan would cover the outside of a concave one.
pub(super) fn triangulate_polygon(mut polygon: Vec<Vec3>, triangles: &mut Vec<Corners>) {
    let normal: Vec3 = iterate_fan(&polygon).map(|[a, b, c]| (b - a).cross(c - a)).sum();
    let compute_turn = |a: Vec3, b: Vec3, point: Vec3| (b - a).cross(point - a).dot(normal);
    let (mut index, mut rejected_count) = (0, 0);
    while polygon.len() > 3 && rejected_count < polygon.len() {
        let ear @ [a, b, c] = [0, 1, 2].map(|offset| polygon[(index + offset) % polygon.len()]);
        let is_in_ear = |&point: &Vec3| {
            !ear.contains(&point)
                && [[a, b], [b, c], [c, a]].iter().all(|&[from, to]| compute_turn(from, to, point) >= 0.0)
        };
        if compute_turn(a, b, c) > 0.0 && !polygon.iter().any(is_in_ear) {
            triangles.push(ear);
            polygon.remove((index + 1) % polygon.len());
            rejected_count = 0;
        } else {
            rejected_count += 1;
        }
        index = (index + 1) % polygon.len();
    }
    // The last triangle, or the rest of a polygon that is degenerate or intersects itself.
    triangles.extend(iterate_fan(&polygon));
}

/// The triangles of a convex `polygon`.
pub(super) fn iterate_fan(polygon: &[Vec3]) -> impl Iterator<Item = Corners> {
    polygon.array_windows().skip(1).map(|&[b, c]| [polygon[0], b, c])
}

/// The parts of a convex `polygon` on the two sides of a plane, if it extends more than `tolerance` to both.
pub(super) fn split_polygon(
    polygon: &[Vec3],
    origin: Vec3,
    normal: Vec3,
    tolerance: f32,
) -> Option<[Vec<Vec3>; 2]> {
    let compute_height = |point: Vec3| normal.dot(point - origin);
    let extends_to = |sign: f32| polygon.iter().any(|&point| sign * compute_height(point) > tolerance);
    (extends_to(1.0) && extends_to(-1.0)).then(|| {
        let mut parts = [Vec::new(), Vec::new()];
        for (&start, &end) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
            let [start_height, end_height] = [start, end].map(compute_height);
            parts[usize::from(start_height < 0.0)].push(start);
            if (start_height < 0.0) != (end_height < 0.0) {
                let crossing = start + (end - start) * (start_height / (start_height - end_height));
                parts.iter_mut().for_each(|part| part.push(crossing));
            }
        }
        parts
    })
}
