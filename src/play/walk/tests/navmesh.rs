//! The navmesh and its paths, on analytic geometry and on rough terrain.

use std::collections::{HashMap, HashSet};

use glam::{Vec3, Vec3Swizzles, vec3};

use super::{
    compute_floor, create_passage, get_default_walker,
    terrain::{ABOVE_CENTRE, compute_distance, create_terrain},
};
use crate::{
    Mesh,
    play::{Floor, Move, Navmesh, Walk},
};

fn get_corners(navmesh: &Navmesh, indices: &[u32]) -> Vec<Vec3> {
    indices.iter().map(|&index| navmesh.vertices[index as usize]).collect()
}

fn compute_centroid(navmesh: &Navmesh, indices: &[u32]) -> Vec3 {
    get_corners(navmesh, indices).into_iter().sum::<Vec3>() / indices.len() as f32
}

fn compute_area(navmesh: &Navmesh, triangle: &[u32]) -> f32 {
    let corners = get_corners(navmesh, triangle);
    (corners[1] - corners[0]).cross(corners[2] - corners[0]).y / 2.0
}

/// Asserts that `faces` are convex and face up, and are one surface that is joined only by whole edges.
fn assert_is_conforming(navmesh: &Navmesh, faces: &[Vec<u32>]) {
    let mut edge_faces = HashMap::new();
    for (index, face) in faces.iter().enumerate() {
        for corner in 0..face.len() {
            let [a, b, c] = [0, 1, 2].map(|offset| face[(corner + offset) % face.len()]);
            assert!(compute_area(navmesh, &[a, b, c]) > -1e-5, "{:?}", get_corners(navmesh, face));
            assert_eq!(edge_faces.insert([a, b], index), None);
        }
    }
    let border: Vec<[u32; 2]> =
        edge_faces.keys().copied().filter(|&[a, b]| !edge_faces.contains_key(&[b, a])).collect();
    for edge in &border {
        let [start, end] = edge.map(|index| navmesh.vertices[index as usize]);
        for point in border.iter().map(|other| navmesh.vertices[other[0] as usize]) {
            let (delta, offset) = ((end - start).xz(), (point - start).xz());
            let is_t_junction = delta.perp_dot(offset).abs() < 1e-5
                && (0.001..0.999).contains(&(offset.dot(delta) / delta.length_squared()));
            assert!(!is_t_junction, "{point} is on the edge from {start} to {end}");
        }
    }
    let mut connected = HashSet::from([0]);
    let mut stack = vec![0];
    while let Some(index) = stack.pop() {
        let face: &Vec<u32> = &faces[index];
        let edges = (0..face.len()).map(|corner| [face[(corner + 1) % face.len()], face[corner]]);
        stack.extend(
            edges.filter_map(|edge| edge_faces.get(&edge).copied()).filter(|&other| connected.insert(other)),
        );
    }
    assert_eq!(connected.len(), faces.len());
}

#[test]
fn flat_passage_has_one_polygon_for_each_chunk_and_a_straight_path() {
    let walk = Walk::from_floor(compute_floor(&create_passage(&[]), &get_default_walker()));
    let no_water = Mesh::default();
    let navmesh = walk.get_navmesh(&no_water);
    assert_eq!(navmesh.polygons.len(), navmesh.chunks.len());
    assert_is_conforming(navmesh, &navmesh.polygons);
    // The passage's 12 × 3 m, less the walker's radius of 0.35 m at each wall, and less up to one pitch.
    let area: f32 = navmesh.triangulate().iter().map(|triangle| compute_area(navmesh, triangle)).sum();
    assert!((10.9 * 1.9..11.3 * 2.3).contains(&area), "{area}");

    let (from, to) = (vec3(1.0, 0.0, 0.4), vec3(11.0, 0.0, 0.6));
    let path = walk.find_path(&no_water, from + Vec3::Y, to).unwrap();
    assert!(path.points[0].distance(from) < 1e-3 && path.points[path.points.len() - 1].distance(to) < 1e-3);
    assert!((path.length - from.distance(to)).abs() < 1e-2, "{}", path.length);
    assert_eq!(path.moves, vec![Move::Walk; path.points.len() - 1]);
    assert_eq!(walk.find_path(&no_water, from, from).unwrap().length, 0.0);
    for outside in [vec3(6.0, 3.0, 0.0), Vec3::NAN, Vec3::INFINITY, Vec3::MAX] {
        assert_eq!(walk.find_path(&no_water, from, outside), None);
    }
}

#[test]
fn navmesh_of_rough_terrain_is_conforming_and_follows_the_floor() {
    let (walker, no_water) = (get_default_walker(), Mesh::default());
    for seed in 1..5 {
        let mesh = create_terrain(seed);
        let walk = Walk::from_floor(Floor::new(&mesh, &walker, ABOVE_CENTRE, &[]).unwrap());
        let navmesh = walk.get_navmesh(&no_water);
        let triangles = navmesh.triangulate();
        assert_is_conforming(navmesh, &navmesh.polygons);
        assert_is_conforming(
            navmesh,
            &triangles.iter().map(|triangle| triangle.to_vec()).collect::<Vec<_>>(),
        );
        assert!(triangles.iter().all(|triangle| compute_area(navmesh, triangle) > 1e-4));

        let grid = &walk.floor.graph.grid;
        let routed_count = (0..grid.span_count()).filter(|&span| walk.floor.is_routed(span)).count();
        let area: f32 = triangles.iter().map(|triangle| compute_area(navmesh, triangle)).sum();
        // Regression ranges.
        assert!(routed_count > 1000 && navmesh.polygons.len() < routed_count / 8, "{routed_count}");
        assert!(area > 0.7 * routed_count as f32 * walk.floor.pitch().powi(2), "{area} {routed_count}");
        for triangle in &triangles {
            let centroid = compute_centroid(navmesh, triangle);
            let span = walk.floor.find_routed_span(centroid);
            assert!(span.is_some_and(|span| (span.bottom - centroid.y).abs() < 0.25), "{centroid} {span:?}");
        }

        let centroids: Vec<Vec3> =
            navmesh.polygons.iter().map(|polygon| compute_centroid(navmesh, polygon)).collect();
        for (&from, &to) in centroids.iter().zip(centroids.iter().rev()).step_by(16) {
            let path = walk.find_path(&no_water, from, to).unwrap();
            assert!(
                path.points[0].xz() == from.xz() && path.points[path.points.len() - 1].distance(to) < 0.25
            );
            assert!(path.points.windows(2).all(|pair| pair[0].distance(pair[1]) <= 0.25));
            for &point in &path.points {
                assert!(walk.floor.find_routed_span(point).is_some(), "{point}");
                let gap = compute_distance(&mesh, point + Vec3::Y * walker.radius) - walker.radius;
                assert!(gap.abs() < 0.12, "{point} {gap}");
            }
        }
    }
}
