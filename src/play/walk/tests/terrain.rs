//! Rough heightfields, and the exactness of the capsule sweep on them.

use glam::{Vec3, vec3};

use super::get_default_walker;
use crate::{
    Mesh, Vertex,
    math::random::sample_value_noise,
    play::walk::{
        Access, Floor, clearance::ClearanceGrid, features::SweepDimensions, floor::to_single_chunk,
        span::SpanSource,
    },
};

/// The number of quads along each side of the terrain, and their side in metres. It covers several tiles.
const QUAD_COUNT: u32 = 40;
const QUAD_SIZE: f32 = 0.31;

/// Hills with steps, blocks and pits, centred on the origin. `seed` selects them.
pub fn create_terrain(seed: u32) -> Mesh {
    let mut mesh = Mesh::default();
    for row in 0..=QUAD_COUNT {
        for column in 0..=QUAD_COUNT {
            let [x, z] = [column, row].map(|index| (index as f32 - QUAD_COUNT as f32 / 2.0) * QUAD_SIZE);
            let sample = |stream: u32, at: f32| sample_value_noise(seed * 8 + stream, at + 50.0);
            let hills = 0.5 * sample(0, 0.4 * x + 0.1 * z) + 0.5 * sample(1, 0.4 * z - 0.2 * x);
            let steps = 0.2 * (2.0 * sample(2, 0.3 * (x + z))).round();
            let outcrop = sample(3, 0.9 * x) * sample(4, 0.9 * z);
            let block =
                if outcrop.abs() > 0.3 && x.abs().max(z.abs()) > 1.5 { 0.9 * outcrop.signum() } else { 0.0 };
            let position = [x, hills + steps + block, z];
            mesh.vertices.push(Vertex { position, ..bytemuck::Zeroable::zeroed() });
            if row > 0 && column > 0 {
                let corner = row * (QUAD_COUNT + 1) + column;
                let behind = corner - QUAD_COUNT - 1;
                mesh.triangles.extend([[corner, behind, behind - 1], [corner, behind - 1, corner - 1]]);
            }
        }
    }
    mesh.groups = std::array::from_fn(|group| mesh.triangles.len() * group.min(1)..mesh.triangles.len());
    mesh
}

/// A point in the air above the middle of the terrain.
pub const ABOVE_CENTRE: Vec3 = vec3(0.0, 3.0, 0.0);

/// The distance from `point` to the nearest triangle, by brute force.
pub fn compute_distance(mesh: &Mesh, point: Vec3) -> f32 {
    let triangles = mesh.triangles.iter().map(|&triangle| mesh.corners(triangle));
    let nearby = triangles.filter(|[a, ..]| (*a - point).with_y(0.0).length_squared() < 1.0);
    let distances = nearby.map(|[a, b, c]| {
        let normal = (b - a).cross(c - a).normalize();
        let edges = [(a, b), (b, c), (c, a)];
        if edges.iter().all(|&(start, end)| (end - start).cross(point - start).dot(normal) > 0.0) {
            return (point - a).dot(normal).abs();
        }
        let edge_distances = edges.map(|(start, end)| {
            let fraction = (point - start).dot(end - start) / start.distance_squared(end);
            start.lerp(end, fraction.clamp(0.0, 1.0)).distance(point)
        });
        edge_distances.into_iter().fold(f32::MAX, f32::min)
    });
    distances.fold(f32::MAX, f32::min)
}

#[test]
fn swept_capsule_touches_rough_ground_exactly_in_every_column() {
    let (mesh, walker) = (create_terrain(1), get_default_walker());
    let radius = SweepDimensions::new(&walker).radius;
    let grid = ClearanceGrid::new(&to_single_chunk(mesh.clone()), &Mesh::default(), &walker, None).unwrap();
    // The terrain's 12.4 m hold 71 columns.
    assert_eq!(grid.span_count(), 71 * 71);
    for span in (0..grid.span_count()).map(|span| grid.get_span(span)) {
        let centre = grid.get_foot_position(&span) + Vec3::Y * radius;
        assert!((compute_distance(&mesh, centre) - radius).abs() < 5e-4, "{span:?}");
        assert!(compute_distance(&mesh, centre - span.normal * radius) < 5e-4, "{span:?}");
    }
}

#[test]
fn reachability_by_component_equals_a_search_over_all_spans() {
    let mut trap_count = 0;
    for seed in 1..4 {
        let floor = Floor::new(&create_terrain(seed), &get_default_walker(), ABOVE_CENTRE, &[]).unwrap();
        let entrance = floor.find_spot_span(floor.entrance().unwrap()).unwrap();
        for (index, spot) in floor.spots().iter().enumerate() {
            assert_eq!(spot.access != Access::Unreachable, spot.distance.is_finite(), "{spot:?}");
            if spot.access == Access::Trap && index % 8 == 0
                || spot.access == Access::Safe && index % 200 == 0
            {
                let can_return =
                    floor.graph.compute_distances(floor.find_spot_span(index))[entrance].is_reachable();
                assert_eq!(can_return, spot.access == Access::Safe, "{spot:?}");
                trap_count += usize::from(!can_return);
            }
        }
    }
    assert!(trap_count > 0);
}
