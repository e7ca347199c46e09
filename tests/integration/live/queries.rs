//! `Snapshot` queries, compared with the mesh.

use speleo::{
    Group, Mesh,
    glam::{IVec3, Mat3, Vec3},
    live::Snapshot,
};

use super::support::{
    GPU, POSITION_TOLERANCE, create_live, create_small_recipe, get_snapshot, run_until_idle,
};

/// In metres: floating-point rounding over the length of a cast.
const CAST_TOLERANCE: f32 = 1e-3;
/// In metres. Every station has a floor and a wall within this distance.
const SEARCH_RADIUS: f32 = 30.0;

#[test]
fn queries_agree_with_the_mesh() {
    let mut live = create_live(&GPU, &create_small_recipe(3));
    run_until_idle(&GPU, &mut live).unwrap();
    let snapshot = get_snapshot(&live);
    let mesh = snapshot.mesh();
    check_field_queries(snapshot, &mesh, live.recipe().voxel_size);

    let stations = &live.region(IVec3::ZERO).unwrap().plan().stations;
    for (station, index) in stations.iter().step_by(2).zip(0u16..) {
        // The azimuth advances by the golden angle, about 2.4 rad, so that no two directions are alike.
        let azimuth = 2.4 * f32::from(index);
        let direction = Vec3::new(azimuth.cos(), (1.1 * f32::from(index)).sin(), azimuth.sin()).normalize();
        check_ray_cast(snapshot, &mesh, station.position, direction);
        check_sphere_cast(snapshot, station.position, direction);
    }

    for point in [Vec3::NAN, Vec3::INFINITY, Vec3::splat(1e30), Vec3::splat(-3e7)] {
        assert!(
            snapshot.is_rock(point) && snapshot.normal(point).is_none() && snapshot.material(point).is_none()
        );
        assert!(snapshot.ray_cast(point, Vec3::X, 10.0).is_none());
    }
}

fn check_field_queries(snapshot: &Snapshot, mesh: &Mesh, voxel_size: f32) {
    const TRIANGLE_STRIDE: usize = 41;
    /// In metres.
    const WALL_OFFSET: f32 = 0.35;
    /// Twice the area, in m², below which a neighbouring triangle of another group can be as near.
    const SLIVER_DOUBLE_AREA: f32 = 1e-4;

    let mut distance_errors = Vec::new();
    let mut normal_errors = Vec::new();
    for group in Group::ALL {
        for triangle in mesh.group(group).iter().step_by(TRIANGLE_STRIDE) {
            let [a, b, c] = get_corners(mesh, triangle);
            let centroid = (a + b + c) / 3.0;
            let area_normal = (b - a).cross(c - a);
            let normal = area_normal.normalize();
            assert!(snapshot.distance(centroid).abs() < voxel_size);
            assert!(snapshot.nearest(centroid, 1.0).unwrap().distance < POSITION_TOLERANCE);
            assert!(snapshot.material(centroid) == Some(group) || area_normal.length() < SLIVER_DOUBLE_AREA);
            normal_errors.push(snapshot.normal(centroid).unwrap().angle_between(normal));
            let point = centroid + normal * WALL_OFFSET;
            distance_errors.push(
                (snapshot.distance(point).abs() - snapshot.nearest(point, 1.0).unwrap().distance).abs(),
            );
        }
    }
    let median_error = compute_percentile(&mut distance_errors, 50);
    println!(
        "distance error at {WALL_OFFSET} m from the wall: median {median_error} m, 95th percentile {} m",
        compute_percentile(&mut distance_errors, 95)
    );
    // Regression range, in metres and radians.
    assert!(median_error < 0.08 && compute_percentile(&mut normal_errors, 50) < 0.3);
}

/// Compares with a brute-force intersection of every triangle.
fn check_ray_cast(snapshot: &Snapshot, mesh: &Mesh, origin: Vec3, direction: Vec3) {
    let expected_distance = mesh
        .triangles
        .iter()
        .filter_map(|triangle| intersect_triangle(get_corners(mesh, triangle), origin, direction))
        .fold(f32::MAX, f32::min);
    assert!(!snapshot.is_rock(origin));
    let hit = snapshot.ray_cast(origin, direction, f32::INFINITY).unwrap();
    assert!((hit.distance - expected_distance).abs() < CAST_TOLERANCE);
    assert!(snapshot.ray_cast(origin, direction, expected_distance - 10.0 * CAST_TOLERANCE).is_none());
    assert!(snapshot.floor_below(origin, SEARCH_RADIUS).unwrap().normal.y > 0.0);
}

/// Compares with nearest-point queries at regular steps along the path.
fn check_sphere_cast(snapshot: &Snapshot, origin: Vec3, direction: Vec3) {
    const STEP_COUNT: u8 = 20;
    let radius = 0.8 * snapshot.nearest(origin, SEARCH_RADIUS).unwrap().distance;
    let hit = snapshot.sphere_cast(origin, direction, 99.0, radius).unwrap();
    for step in 0..STEP_COUNT {
        let centre = origin + direction * (hit.distance * f32::from(step) / f32::from(STEP_COUNT));
        assert!(snapshot.nearest(centre, SEARCH_RADIUS).unwrap().distance > radius);
    }
    let centre = origin + direction * hit.distance;
    assert!((snapshot.nearest(centre, SEARCH_RADIUS).unwrap().distance - radius).abs() < CAST_TOLERANCE);
    assert!(snapshot.sphere_cast(centre, hit.normal, CAST_TOLERANCE, radius - CAST_TOLERANCE).is_none());
}

fn get_corners(mesh: &Mesh, triangle: &[u32; 3]) -> [Vec3; 3] {
    triangle.map(|index| Vec3::from(mesh.vertices[index as usize].position))
}

/// The distance along the ray, from the linear system for it and two barycentric coordinates.
fn intersect_triangle([a, b, c]: [Vec3; 3], origin: Vec3, direction: Vec3) -> Option<f32> {
    let solution = Mat3::from_cols(b - a, c - a, -direction).inverse() * (origin - a);
    (solution.min_element() >= 0.0 && solution.x + solution.y <= 1.0).then_some(solution.z)
}

fn compute_percentile(values: &mut [f32], percent: usize) -> f32 {
    values.sort_by(f32::total_cmp);
    values[values.len() * percent / 100]
}
