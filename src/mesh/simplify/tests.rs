use std::sync::Arc;

use glam::{IVec3, Vec3};
use proptest::{prelude::*, test_runner::RngSeed};

use super::*;
use crate::{
    Backend, Field, Generator, Preset, Recipe, Vertex,
    math::{
        iterate_lattice,
        noise::{hash_to_vector, hash_u32},
    },
    mesh::{ChunkedMesh, Collider},
    recipe::Style,
};

fn create_mesh(side: i32, value: impl Fn(IVec3) -> f32) -> Mesh {
    let values: Vec<f32> = iterate_lattice(IVec3::ZERO, IVec3::splat(side - 1)).map(value).collect();
    let field = Field::from_samples([side as u32; 3], 0.1, &values).unwrap();
    let field = field.with_groups(|[x, ..]| if x < side / 2 { Group::Walls } else { Group::Sediment });
    Generator::new(Backend::Cpu).unwrap().mesh(&field).unwrap()
}

/// A spherical chamber with a spike, one sample thick, that extends 1.5 m from its ceiling.
fn create_chamber_mesh() -> Mesh {
    create_mesh(48, |cell| {
        let is_spike = (cell.x, cell.z) == (20, 24) && cell.y >= 29;
        if is_spike { 0.2 } else { cell.as_vec3().distance(Vec3::splat(23.6)) - 21.0 }
    })
}

/// White noise, which has thin tubes, sheets and small components, and is open at its box.
fn create_noise_mesh(side: i32, seed: u32, bias: f32) -> Mesh {
    create_mesh(side, |cell| {
        hash_u32(seed ^ hash_u32(cell.dot(IVec3::new(1, 16, 256)) as u32)) as f32 / u32::MAX as f32 - 0.5
            + bias
    })
}

/// Two concentric spheres about 18 cm apart, which cross if each is simplified alone.
fn create_thin_shell() -> Mesh {
    create_mesh(40, |cell| {
        let radius = cell.as_vec3().distance(Vec3::splat(19.6));
        0.9 - (radius - 16.0).abs()
    })
}

fn build_collider(source: &Mesh, tolerance: f32) -> Collider {
    Collider::new(&ChunkedMesh::from_mesh(source, 3.2), tolerance, None)
}

fn bound_triangles(mesh: &Mesh, is_modified: impl Fn(u32) -> bool) -> Vec<BoundedTriangle> {
    let corners = mesh.triangles.iter().map(|&triangle| mesh.corners(triangle).map(Vec3A::from));
    corners
        .zip(0..)
        .map(|(corners, index)| BoundedTriangle::new(index, corners, is_modified(index)))
        .collect()
}

pub(crate) fn count_intersections(mesh: &Mesh) -> usize {
    find_intersections(&bound_triangles(mesh, |_| true)).len()
}

/// Whether an edge of `other` crosses the interior of `triangle`. It shares no code with the simplifier.
fn crosses_triangle(mesh: &Mesh, triangle: [u32; 3], other: [u32; 3]) -> bool {
    let [a, b, c] = mesh.corners(triangle).map(Vec3::as_dvec3);
    let points = mesh.corners(other).map(Vec3::as_dvec3);
    [[0, 1], [1, 2], [2, 0]].into_iter().any(|[start, end]| {
        let [u, v, fraction] = (glam::DMat3::from_cols(b - a, c - a, points[start] - points[end])
            .inverse_or_zero()
            * (points[start] - a))
            .into();
        !triangle.contains(&other[start])
            && !triangle.contains(&other[end])
            && u.min(v).min(1.0 - u - v).min(fraction).min(1.0 - fraction) > 0.0
    })
}

fn create_triangle_soup(positions: &[[f32; 3]], triangles: &[[u32; 3]]) -> Mesh {
    let vertices = positions.iter().map(|&position| Vertex { position, ..bytemuck::Zeroable::zeroed() });
    Mesh { vertices: vertices.collect(), triangles: triangles.to_vec(), ..Mesh::default() }
}

fn measure_triangle_distance(point: Vec3, [a, b, c]: [Vec3; 3]) -> f32 {
    let [u, v, height] = (glam::Mat3::from_cols(b - a, c - a, (b - a).cross(c - a).normalize()).inverse()
        * (point - a))
        .to_array();
    let distance_to_edge = |(from, to): (Vec3, Vec3)| {
        point.distance(
            from.lerp(to, ((point - from).dot(to - from) / from.distance_squared(to)).clamp(0.0, 1.0)),
        )
    };
    let face_distance = if u >= 0.0 && v >= 0.0 && u + v <= 1.0 { height.abs() } else { f32::MAX };
    [(a, b), (b, c), (c, a)].map(distance_to_edge).into_iter().fold(face_distance, f32::min)
}

/// The maximum distance from `points` to `mesh`. It shares no code with the simplifier.
fn measure_max_distance(points: impl Iterator<Item = Vec3>, mesh: &Mesh) -> f32 {
    let triangles: Vec<[Vec3; 3]> = mesh.triangles.iter().map(|&triangle| mesh.corners(triangle)).collect();
    let boxes: Vec<[Vec3A; 2]> =
        triangles.iter().map(|&[a, b, c]| [a.min(b).min(c).into(), a.max(b).max(c).into()]).collect();
    // The triangle that was nearest to the previous point gives a first bound, which culls most of the others.
    let mut nearest = 0;
    let distance_to_mesh = |point: Vec3| {
        let mut distance = measure_triangle_distance(point, triangles[nearest]);
        for (index, &[min, max]) in boxes.iter().enumerate() {
            if Vec3A::from(point).max(min).min(max).distance_squared(point.into()) < distance * distance {
                let candidate = measure_triangle_distance(point, triangles[index]);
                if candidate < distance {
                    (nearest, distance) = (index, candidate);
                }
            }
        }
        distance
    };
    points.map(distance_to_mesh).fold(0.0, f32::max)
}

fn iter_positions(mesh: &Mesh) -> impl Iterator<Item = Vec3> {
    mesh.vertices.iter().map(|vertex| vertex.position.into())
}

/// The surface count, the open edge count and `2V - F` of a mesh that must be manifold.
fn measure_topology(mesh: &Mesh) -> (usize, usize, i64) {
    let audit = mesh.audit();
    assert!(audit.is_manifold(), "{audit:?}");
    (audit.surfaces, audit.open_edges, 2 * mesh.vertices.len() as i64 - mesh.triangles.len() as i64)
}

fn assert_same_topology(simplified: &Mesh, source: &Mesh) {
    assert_eq!(measure_topology(simplified), measure_topology(source));
}

#[test]
fn collider_keeps_spike_tip_within_reported_error() {
    let source = create_chamber_mesh();
    let collider = build_collider(&source, 0.03);
    assert_same_topology(&collider.chunks.to_mesh(), &source);
    // Regression range.
    assert!(collider.chunks.to_mesh().triangles.len() * 10 < source.triangles.len());
    let measured = measure_max_distance(iter_positions(&source), &collider.chunks.to_mesh());
    // The requested tolerance bounds the reported error. 1e-5 m allows for `f32` rounding.
    assert!(measured <= collider.error + 1e-5 && collider.error <= 0.03, "{measured} {}", collider.error);
}

#[test]
fn new_edges_stay_near_a_curved_ridge() {
    let source = create_mesh(40, |cell| {
        let position = cell.as_vec3();
        let ridge = (0.6 - (position.z - 20.0 - 4.0 * (0.3 * position.x).sin()).abs()).min(20.0 - position.y);
        ridge.max(position.distance(Vec3::splat(19.6)) - 17.0)
    });
    let simplified = build_collider(&source, 0.05).chunks.to_mesh();
    let midpoints = simplified
        .triangles
        .iter()
        .map(|&triangle| simplified.corners(triangle))
        .flat_map(|[a, b, c]| [a.midpoint(b), b.midpoint(c), c.midpoint(a)]);
    let measured = measure_max_distance(midpoints, &source);
    // Twice the requested tolerance. Regression range.
    assert!(measured < 0.1, "{measured}");
}

#[test]
fn collider_error_bound_holds_at_any_triangle_count() {
    let source = create_chamber_mesh();
    let collider = build_collider(&source, 1e-4);
    // Regression range.
    assert!(collider.chunks.to_mesh().triangles.len() * 4 > source.triangles.len());
    // The requested tolerance.
    assert!(collider.error <= 1e-4, "{}", collider.error);
}

#[test]
fn group_borders_are_preserved() {
    let source = create_chamber_mesh();
    let mut simplifier = Simplifier::new(&source).with_group_borders();
    simplifier.simplify_to_count(600, 0.01..1.0);
    let simplified = simplifier.to_mesh();
    assert_eq!(simplified.triangles.len(), 600);
    let iter_x_coordinates = |group| {
        simplified
            .group(group)
            .iter()
            .flat_map(|&triangle| simplified.corners(triangle))
            .map(|position| position.x)
    };
    // The border is near x = 2.4 m, and each group may pass it by about one 0.1 m voxel. Regression range.
    assert!(
        iter_x_coordinates(Group::Walls).all(|x| x < 2.51)
            && iter_x_coordinates(Group::Sediment).all(|x| x > 2.29)
    );
}

#[test]
fn cave_colliders_are_closed() {
    let mut generator = Generator::new(Backend::Gpu).unwrap();
    for (&style, seed) in Style::ALL.iter().zip(40..) {
        let recipe = Recipe { seed, style, size: [28.0, 16.0, 22.0], ..Recipe::preset(Preset::Game) };
        let cave = generator.generate(&recipe).unwrap();
        let source = cave.mesh().unwrap();
        let collider = cave.collider().unwrap();
        assert_same_topology(collider, source);
        // Regression range.
        assert!(collider.audit().is_closed_cave() && collider.triangles.len() * 4 <= source.triangles.len());
        let error = cave.collider_error().unwrap();
        // 0.05 m is the default of `collider_error`. 1e-5 m allows for `f32` rounding.
        assert!(
            error <= 0.05
                && measure_max_distance(iter_positions(source).step_by(211), collider) <= error + 1e-5
        );
    }
}

#[test]
fn intersection_test_separates_crossing_from_contact() {
    let base = [[0.0, 0.0, 0.0], [4.0, 0.0, 0.0], [0.0, 4.0, 0.0]];
    let cases = [
        ("crossing", [[1.0, 1.0, -1.0], [1.0, 1.0, 1.0], [9.0, 1.0, 1.0]], [3, 4, 5], 1),
        ("crossing the plane only", [[3.0, 3.0, -1.0], [3.0, 3.0, 1.0], [9.0, 1.0, 1.0]], [3, 4, 5], 0),
        ("crossing from a shared vertex", [[1.0, 1.0, -1.0], [1.0, 1.0, 1.0], [0.0; 3]], [0, 3, 4], 1),
        ("shared vertex only", [[-1.0, -1.0, -1.0], [-1.0, -1.0, 1.0], [0.0; 3]], [0, 3, 4], 0),
        ("shared edge", [[1.0, 1.0, 0.01], [0.0; 3], [0.0; 3]], [1, 0, 3], 0),
    ];
    for (name, positions, triangle, expected) in cases {
        let mesh = create_triangle_soup(&[base, positions].concat(), &[[0, 1, 2], triangle]);
        assert_eq!(count_intersections(&mesh), expected, "{name}");
    }
}

#[test]
fn intersection_search_matches_brute_force() {
    let mut mesh = create_noise_mesh(9, 1, 0.0);
    for (vertex, index) in mesh.vertices.iter_mut().zip(0..) {
        // Every coordinate moves, so that no two edges meet exactly.
        vertex.position = (Vec3::from(vertex.position) + 0.03 * hash_to_vector(hash_u32(index))).into();
    }
    let triangles = bound_triangles(&mesh, |index| index % 3 == 0);
    let mut expected = Vec::new();
    for (first, &first_corners) in (0..).zip(&mesh.triangles) {
        for (second, &second_corners) in (0..).zip(&mesh.triangles).skip(first as usize + 1) {
            if (first % 3 == 0 || second % 3 == 0)
                && (crosses_triangle(&mesh, first_corners, second_corners)
                    || crosses_triangle(&mesh, second_corners, first_corners))
            {
                expected.push([first, second]);
            }
        }
    }
    // The input must have enough intersections to exercise the broad phase. Regression range.
    assert!(triangles.len() > 1000 && expected.len() > 100, "{} {}", triangles.len(), expected.len());
    assert_eq!(find_intersections(&triangles), expected);
}

#[test]
fn intersection_search_covers_triangles_that_no_plane_splits() {
    // Each pair is a cross, and each triangle spans the longest axis of the bounds.
    let positions: Vec<[f32; 3]> = (0..400)
        .map(|pair| 0.01 * pair as f32)
        .flat_map(|y| {
            let flat = [[0.0, y, -1.0], [0.0, y, 1.0], [9.0, y, 0.0]];
            [flat, [[1.0, y - 0.002, 0.0], [1.0, y + 0.002, 0.0], [8.0, y + 0.001, 0.0]]]
        })
        .flatten()
        .collect();
    let triangles: Vec<[u32; 3]> = (0..800).map(|index| [3 * index, 3 * index + 1, 3 * index + 2]).collect();
    let pairs = find_intersections(&bound_triangles(&create_triangle_soup(&positions, &triangles), |_| true));
    assert_eq!(pairs, (0..400).map(|pair| [2 * pair, 2 * pair + 1]).collect::<Vec<_>>());
}

#[test]
fn intersecting_collapses_are_reverted_within_the_error_bound() {
    let source = create_thin_shell();
    let mut simplifier = Simplifier::new(&source);
    simplifier.tolerance = 0.4;
    simplifier.collapse_within_tolerance();
    assert!(simplifier.revert_intersections(&[]));
    let simplified = simplifier.to_mesh();
    assert_eq!(count_intersections(&simplified), 0);
    assert_same_topology(&simplified, &source);
    // Regression range.
    assert!(simplified.triangles.len() * 10 < source.triangles.len(), "{}", simplified.triangles.len());
    let error = simplifier.error();
    // The bound is `simplifier.tolerance`. 1e-5 m allows for `f32` rounding.
    assert!(error <= 0.4 && measure_max_distance(iter_positions(&source), &simplified) <= error + 1e-5);
}

#[test]
fn reverting_every_collapse_restores_the_source_mesh() {
    let source = create_noise_mesh(11, 2, 0.1);
    let mut simplifier = Simplifier::new(&source);
    simplifier.tolerance = 0.2;
    simplifier.collapse_within_tolerance();
    // Regression range.
    assert!(simplifier.triangle_count() * 2 < source.triangles.len());
    for triangle in 0..source.triangles.len() as u32 {
        while let Some(collapse) = simplifier.find_last_collapse(triangle) {
            simplifier.revert_collapse(collapse, &mut Vec::new());
        }
    }
    simplifier.clear_history();
    assert!(simplifier.to_mesh() == source);
    assert_eq!((simplifier.triangle_count(), simplifier.error()), (source.triangles.len(), 0.0));
}

#[test]
fn chunk_borders_are_about_as_coarse_as_their_interiors() {
    let source = create_chamber_mesh();
    let mut simplifier = Simplifier::new(&source);
    simplifier.simplify_to_tolerance(0.01, &[]);
    let count = build_collider(&source, 0.01).chunks.to_mesh().triangles.len();
    // Regression range.
    assert!(count * 10 < simplifier.triangle_count() * 12, "{count} {}", simplifier.triangle_count());
}

#[test]
fn updated_collider_equals_a_new_one_and_shares_unchanged_chunks() {
    const CHUNK_SIZE: f32 = 0.8;
    // The second sphere opens empty chunks, and the third, which adds rock, empties some.
    let spheres = [([30.0, 20.0, 24.0], 4.0), ([33.0, 33.0, 24.0], 9.0), ([33.0, 33.0, 24.0], -10.0)];
    let create_rock = |edit_count: usize| {
        let mesh = create_mesh(48, |cell| {
            let chamber = cell.as_vec3().distance(Vec3::splat(19.6)) - 13.0;
            spheres[..edit_count].iter().fold(chamber, |rock, &(centre, radius): &([f32; 3], f32)| {
                let distance = cell.as_vec3().distance(centre.into()) - radius.abs();
                if radius > 0.0 { rock.min(distance) } else { rock.max(-distance) }
            })
        });
        ChunkedMesh::from_mesh(&mesh, CHUNK_SIZE)
    };
    let mut rock = create_rock(0);
    let mut collider = Collider::new(&rock, 0.02, None);
    for edit_count in 1..=spheres.len() {
        let edited = create_rock(edit_count);
        let chunks = edited.iter().map(|(chunk, mesh)| {
            (chunk, Arc::clone(rock.get(chunk).filter(|&old| old == mesh).unwrap_or(mesh)))
        });
        rock = ChunkedMesh::new(CHUNK_SIZE, chunks);
        let updated = Collider::new(&rock, 0.02, Some(&collider));
        let expected = Collider::new(&rock, 0.02, None);
        assert!(updated.chunks.iter().eq(expected.chunks.iter()) && updated.error == expected.error);
        let change_count = updated.chunks.list_changes(&collider.chunks).len();
        assert!((1..updated.chunks.iter().len()).contains(&change_count), "{edit_count}: {change_count}");
        collider = updated;
    }
    assert!(Collider::new(&rock, 0.01, Some(&collider)).error <= 0.01 && collider.error > 0.01);
}

#[test]
fn thin_sheets_do_not_cross_between_chunks() {
    let source = create_thin_shell();
    // No chunk is aligned with the voxels, so triangles extend into their neighbours.
    for chunk_size in [0.77, 1.33, 2.05] {
        let collider =
            Collider::new(&ChunkedMesh::from_mesh(&source, chunk_size), 0.4, None).chunks.to_mesh();
        assert_same_topology(&collider, &source);
        assert_eq!(count_intersections(&collider), 0, "{chunk_size}");
    }
}

#[test]
fn result_does_not_depend_on_the_thread_count() {
    let source = create_thin_shell();
    let [serial, parallel] = [1, 16].map(|thread_count| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(thread_count).build().unwrap();
        pool.install(|| build_collider(&source, 0.3).chunks.to_mesh())
    });
    assert!(serial == parallel);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(6), ..ProptestConfig::default() })]

    #[test]
    fn simplification_preserves_topology_and_seams(seed: u32, bias in -0.35f32..0.35, target in 0usize..3000) {
        let source = create_noise_mesh(11, seed, bias);
        let is_lower_part = |triangle: usize| source.corners(source.triangles[triangle])[0].y < 0.5;
        let list_seam_edges = |simplifier: &Simplifier<'_>| {
            let lower_triangles = Group::ALL.into_iter().flat_map(|group| simplifier.iter_triangles(group)).filter(|&(index, _)| is_lower_part(index));
            let edges: BTreeSet<_> = lower_triangles.flat_map(|(_, [a, b, c])| [[a, b], [b, c], [c, a]]).collect();
            edges.iter().copied().filter(|&[a, b]| !edges.contains(&[b, a])).collect::<Vec<_>>()
        };
        let mut simplifier = Simplifier::new(&source).with_group_borders();
        simplifier.lock_seams(is_lower_part);
        let before = list_seam_edges(&simplifier);
        simplifier.simplify_to_count(target, 0.01..Simplifier::MAX_TOLERANCE);
        prop_assert!(simplifier.triangle_count() < source.triangles.len() || source.triangles.len() <= target);
        assert_same_topology(&simplifier.to_mesh(), &source);
        prop_assert_eq!(list_seam_edges(&simplifier), before);
    }

    #[test]
    fn collider_keeps_every_guarantee_at_any_chunk_size(
        seed: u32, bias in -0.35f32..0.35, chunk_voxels in 2.0f32..6.0, is_aligned: bool, tolerance in 0.02f32..0.3,
    ) {
        let source = create_noise_mesh(8, seed, bias);
        let chunk_size = 0.1 * if is_aligned { chunk_voxels.round() } else { chunk_voxels };
        let collider = Collider::new(&ChunkedMesh::from_mesh(&source, chunk_size), tolerance, None);
        let simplified = collider.chunks.to_mesh();
        assert_same_topology(&simplified, &source);
        prop_assert!(simplified.vertices.iter().all(|vertex| source.vertices.contains(vertex)));
        prop_assert!(count_intersections(&simplified) <= count_intersections(&source));
        prop_assert!(collider.error <= tolerance);
        // 1e-5 m allows for `f32` rounding.
        prop_assert!(measure_max_distance(iter_positions(&source), &simplified) <= collider.error + 1e-5);
    }

    #[test]
    fn simplification_adds_no_intersection_and_bounds_the_error(seed: u32, bias in -0.35f32..0.35) {
        let source = create_noise_mesh(8, seed, bias);
        let source_count = count_intersections(&source);
        let mut simplifier = Simplifier::new(&source);
        for divisor in [2, 4, 100] {
            simplifier.simplify_to_count(source.triangles.len() / divisor, 0.01..Simplifier::MAX_TOLERANCE);
            let simplified = simplifier.to_mesh();
            prop_assert!(count_intersections(&simplified) <= source_count);
            // 1e-5 m allows for `f32` rounding.
            prop_assert!(measure_max_distance(iter_positions(&source), &simplified) <= simplifier.error() + 1e-5);
        }
    }
}
