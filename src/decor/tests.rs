//! The prototypes, and decor that collides.

use std::collections::BTreeSet;

use glam::{Affine3A, Vec3};

use super::{PlacedSurface, dripstone, flat_shade_rubble, ledge, merge_surfaces, stone};
use crate::{
    Backend, Generator, Group, Preset, Recipe, Vertex,
    math::random::angle_to_direction,
    mesh::{MeshIndex, Obstacle, SeparatedObstacles, Triangle, VerticalRaycaster, bounds},
    process::placer::DecorKind,
};

#[test]
fn prototypes_are_closed_and_each_level_has_fewer_triangles() {
    let mut names = BTreeSet::new();
    for prototype in
        dripstone::iter_prototypes().chain(stone::iter_prototypes()).chain(ledge::iter_prototypes())
    {
        let name = prototype.name.as_ref().unwrap();
        assert!(names.insert(name), "{name}");
        assert!(prototype.levels.is_sorted_by(|a, b| a.triangles.len() > b.triangles.len()), "{name}");
        for level in 0..prototype.levels.len() {
            let audit = merge_surfaces(&[prototype.get_surface(level)]).0.audit();
            let is_closed = audit.is_manifold() && audit.open_edges == 0 && audit.surfaces == 1;
            assert!(is_closed && audit.volume < 0.0, "{name}, level {level}: {audit:?}");
        }
    }
    assert!((24..=60).contains(&names.len()), "{}", names.len());
}

#[test]
fn flat_shaded_rubble_has_face_normals() {
    let surfaces: Vec<_> = stone::iter_prototypes().map(|prototype| prototype.get_surface(0)).collect();
    let (smooth, _) = merge_surfaces(&surfaces);
    let mut flat = smooth.clone();
    flat_shade_rubble(&mut flat);
    assert_eq!(flat.group(Group::Walls), smooth.group(Group::Walls));
    assert!(!flat.group(Group::Breakdown).is_empty());
    for (&corners, &smooth_corners) in flat.group(Group::Breakdown).iter().zip(smooth.group(Group::Breakdown))
    {
        assert_eq!(flat.corners(corners), smooth.corners(smooth_corners));
        let normal = Triangle::new(flat.corners(corners)).normal;
        assert!(
            corners.iter().all(|&index| normal.dot(flat.vertices[index as usize].normal.into()) > 0.9999)
        );
    }
}

#[test]
fn obstacle_is_narrowed_slightly_or_rejected_with_all_its_parts() {
    let create_post = |x: f32| Obstacle {
        root: Vec3::X * x,
        tip_height: 1.0,
        radii: [0.2, 0.1],
        group: Group::Speleothems,
    };
    let mut separated = SeparatedObstacles::new();
    assert!(separated.try_insert(&[create_post(0.0)]));
    assert!(!separated.try_insert(&[create_post(5.0), create_post(0.25)]));
    assert!(separated.try_insert(&[create_post(0.36)]));
    let [_, narrowed] = separated.obstacles[..] else { panic!("{:?}", separated.obstacles) };
    assert!((0.15..0.16).contains(&narrowed.radii[0]), "{narrowed:?}");
}

#[test]
fn dripstone_rim_meets_sloping_rock_with_its_normal_and_material() {
    const SIZE: [f32; 2] = [0.7, 0.1];
    for (kind, sign) in [(DecorKind::Stalactite, -1.0), (DecorKind::Stalagmite, 1.0)] {
        for seed in 0..40 {
            let slope = 0.02 * seed as f32;
            let normal = (angle_to_direction(seed as f32) * slope + Vec3::Y * sign).normalize();
            let footing = dripstone::Footing::from_plane(Vec3::ZERO, normal, SIZE[1]);
            let shape = dripstone::place_dripstone(kind, &footing, SIZE, seed);
            let rock_weights = Vertex::encode_weights(Group::WetWalls);
            let transform =
                Affine3A::from_scale_rotation_translation(shape.scale, shape.rotation, shape.translation);
            let surface =
                PlacedSurface { transform, root_weights: rock_weights, ..shape.prototype.get_surface(0) };
            let (mesh, shadings) = merge_surfaces(&[surface]);
            let mut rim_count = 0;
            for (vertex, shading) in mesh.vertices.iter().zip(shadings) {
                if shading.root_weight == 1.0 {
                    let height = normal.dot(vertex.position.into());
                    assert!(height < 0.2 * SIZE[1], "{kind:?} {seed}: the rim is {height} m from the rock");
                    assert!(
                        normal.dot(vertex.normal.into()) > 0.96 && vertex.weights == rock_weights,
                        "{kind:?} {seed}"
                    );
                    rim_count += 1;
                } else if shading.tip_fraction > 0.9 {
                    assert_eq!(vertex.weights, Vertex::encode_weights(Group::Speleothems));
                }
            }
            assert!(rim_count >= 8, "{rim_count}");
        }
    }
}

#[test]
fn standing_decor_is_within_a_step_of_the_collider_and_clear_of_the_corridor() {
    let recipe = Recipe { size: [48.0, 20.0, 40.0], ..Recipe::preset(Preset::Game) };
    let cave = Generator::new(Backend::Gpu).unwrap().generate(&recipe).unwrap();
    cave.verify().unwrap();
    let collider = cave.collider().unwrap();
    let audit = collider.audit();
    assert!(audit.is_manifold() && audit.open_edges == 0 && audit.surfaces == 1, "{audit:?}");

    let rock = VerticalRaycaster::new(cave.mesh().unwrap());
    let collider_index = MeshIndex::new(cave.collider_chunks().unwrap().clone(), None);
    let is_near_collider = |point: Vec3, distance: f32| {
        let query = bounds::expand([point; 2], distance);
        let mut is_near = false;
        for chunk in collider_index.find_chunks(&query) {
            chunk.visit_triangles(&query, |corners| {
                is_near |= Triangle::new(corners).closest_point(point).distance(point) < distance;
            });
        }
        is_near
    };
    let step = recipe.walker.step;
    let mut tall_count = 0;
    for piece in cave.get_decor().unwrap().iter_pieces() {
        for obstacle in &piece.obstacles {
            assert!(is_near_collider(obstacle.tip(), 1e-3), "{obstacle:?} has no hull");
        }
        if piece.root.normal.y > 0.0 {
            let mut points = piece.shape.iter_points().map(|(point, _)| point);
            tall_count += usize::from(points.clone().any(|point| point.y > piece.root.position.y + step));
            let outside =
                points.find(|&point| rock.find_air_gap(point).is_some() && !is_near_collider(point, step));
            assert_eq!(outside, None, "{:?}", piece.instance);
        }
    }
    assert!(tall_count >= 3, "{tall_count}");

    let obstacles = cave.get_cached_obstacles();
    for route in &cave.walk().unwrap().routes {
        for foot in &route.points {
            let (origin, radius) = (foot + Vec3::Y * recipe.walker.height / 2.0, recipe.walker.radius / 2.0);
            for direction in [Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z] {
                let contact = obstacles
                    .iter()
                    .find(|obstacle| obstacle.sweep_sphere(origin, direction, 0.0, radius).is_some());
                assert_eq!(contact, None, "the route passes through it at {foot}");
            }
        }
    }
}
