//! Mesh refinement, material borders and normals.

use rustc_hash::{FxHashMap, FxHashSet};

use super::*;
use crate::{
    Group, Mesh, Preset,
    mesh::count_intersections,
    plan::ShapeSdf,
    recipe::{Boundary, Edit},
};

const SMALL_BOX: &str = "size=[32,16,25]";
/// The distance from the sides of the box, in metres, within which the wall may be the envelope.
const ENVELOPE_MARGIN: f32 = 3.5;

/// The area-weighted mean distance from the triangle centroids to the planned shapes, in metres.
fn measure_surface_error(cave: &Cave) -> f32 {
    let mesh = cave.mesh().unwrap();
    let sdf = ShapeSdf::new(&cave.plan().build_sweeps());
    let half_size = Vec3::from(cave.recipe().size) / 2.0;
    let mut weighted_error = 0.0;
    let mut total_area = 0.0;
    for &triangle in &mesh.triangles {
        let [a, b, c] = mesh.corners(triangle);
        let centroid = (a + b + c) / 3.0;
        if (half_size - centroid.abs()).min_element() > ENVELOPE_MARGIN {
            let area = (b - a).cross(c - a).length();
            weighted_error += sdf.distance(centroid).abs() * area;
            total_area += area;
        }
    }
    weighted_error / total_area
}

#[test]
fn adaptive_refinement_reduces_error_with_fewer_triangles_than_uniform() {
    for seed in SEEDS {
        // The minimum tolerance splits nearly every edge.
        let caves = [
            "",
            "surface.refinement=2 surface.tolerance=0.01",
            "surface.refinement=2 surface.tolerance=0.001",
        ]
        .map(|overrides| {
            generate_cave(&create_recipe(seed, &format!("{SMALL_BOX} voxel_size=0.4 {overrides}")))
        });
        let [coarse_error, adaptive_error, uniform_error] = caves.each_ref().map(measure_surface_error);
        let [coarse, adaptive, _] = &caves;
        assert!(adaptive.mesh().unwrap().audit().is_closed_cave());
        // Regression ranges. Two rounds of uniform subdivision would multiply the triangle count by 16.
        assert_in!(adaptive_error / coarse_error, 0.0..0.67);
        assert_in!((coarse_error - adaptive_error) / (coarse_error - uniform_error), 0.67..);
        assert_in!(adaptive.report().triangles as f32 / coarse.report().triangles as f32, 1.1..4.0);
    }
}

#[test]
fn refinement_adds_almost_no_intersecting_triangles() {
    let mut recipe =
        Recipe { seed: 1, size: [32.0, 20.0, 24.0], playable: false, ..Recipe::preset(Preset::Game) };
    recipe.surface.refinement = 1;
    let cave = generate_cave(&recipe);
    let mesh = cave.mesh().unwrap();
    // Regression range: one pair in 10,000 triangles.
    assert_in!(count_intersections(mesh), ..mesh.triangles.len() / 10_000);
}

#[test]
fn an_edit_through_an_endless_side_has_the_same_wet_border_and_weights_in_both_regions() {
    let mut recipe = create_recipe(4, "size=[24,14,22] wetness.strength=1");
    recipe.boundary = Boundary::Endless;
    let half_width = recipe.region_size().x / 2.0;
    for (y, z) in [-3.5, 3.5].into_iter().flat_map(|y| [(y, -7.0), (y, 0.0), (y, 7.0)]) {
        recipe.edits.push(Edit::sphere(Vec3::new(half_width, y, z), 2.4).in_region(glam::IVec3::ZERO));
    }
    let [left, right] = [(0, half_width), (1, -half_width)].map(|(region_x, side_x)| {
        let cave = generate_cave(&Recipe { region: [region_x, 0, 0], ..recipe.clone() });
        let mesh = cave.mesh().unwrap();
        let collect_side_vertices = |group: Group| -> FxHashSet<([u32; 2], [u8; 4])> {
            let corners = mesh.group(group).as_flattened().iter().map(|&index| mesh.vertices[index as usize]);
            corners
                .filter(|corner| corner.position[0] == side_x)
                .map(|Vertex { position: [_, y, z], weights, .. }| ([y, z].map(f32::to_bits), weights))
                .collect()
        };
        [Group::Walls, Group::WetWalls].map(collect_side_vertices)
    });
    let [dry, wet] = &left;
    assert!(dry.intersection(wet).count() > 4, "the wet border must cross the side");
    assert!(left == right);
}

/// The directed edges of `triangles`.
fn iter_edges(triangles: &[[u32; 3]]) -> impl Iterator<Item = (u32, u32)> {
    triangles.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)])
}

#[test]
fn wet_border_is_a_smooth_curve_on_a_watertight_surface() {
    for seed in SEEDS {
        let caves = [0, 1].map(|strength| {
            generate_cave(&create_recipe(
                seed,
                &format!("{SMALL_BOX} voxel_size=0.125 wetness.strength={strength}"),
            ))
        });
        let [dry, wet] = caves.each_ref().map(|cave| cave.mesh().unwrap());
        assert!(dry.group(Group::WetWalls).is_empty() && wet.audit().is_closed_cave());
        // Splitting triangles preserves their area.
        assert_in!(wet.audit().area / dry.audit().area, 0.9999..1.0001);
        let wet_edges: FxHashSet<(u32, u32)> = iter_edges(wet.group(Group::WetWalls)).collect();
        let next_on_border: FxHashMap<u32, u32> = iter_edges(wet.group(Group::Walls))
            .filter(|&(start, end)| wet_edges.contains(&(end, start)))
            .collect();
        let turn_angles = next_on_border.iter().map(|(&start, &end)| {
            let [a, b, c] = wet.corners([start, end, next_on_border[&end]]);
            (b - a).angle_between(c - b).to_degrees()
        });
        let [wet_height, dry_height] = [Group::WetWalls, Group::Walls].map(|group| {
            mean(
                iter_edges(wet.group(group))
                    .map(|(start, _)| f32::from(wet.vertices[start as usize].surface[1])),
            )
        });
        // Regression ranges. A border along unsplit triangles turns by 45° or more at most vertices.
        assert_in!(median(turn_angles), 0.0..20.0);
        assert_in!(wet_height / dry_height, 0.0..0.8);
    }
}

#[test]
fn vertex_weights_match_the_groups_and_their_duplicates() {
    let recipe = create_recipe(
        2,
        &format!(
            "{SMALL_BOX} surface.refinement=1 wetness.strength=1 dripstones.strength=1 flowstone.strength=1 \
             breakdown.strength=1 sediment.strength=1"
        ),
    );
    let cave = generate_cave(&recipe);
    let gpu_mesh = cave.gpu_mesh().unwrap();
    let mut weights_by_position = FxHashMap::default();
    for page in gpu_mesh.pages() {
        for vertex in page.read(gpu_mesh.gpu()).unwrap().vertices {
            assert_eq!(
                *weights_by_position.entry(vertex.position_key()).or_insert(vertex.weights),
                vertex.weights
            );
            assert_in!(vertex.group_weights().iter().sum::<f32>(), 0.9999..1.0001);
        }
    }

    let mesh = cave.mesh().unwrap();
    let mut group_masks = vec![0u8; mesh.vertices.len()];
    for group in Group::ALL {
        for &index in mesh.group(group).as_flattened() {
            group_masks[index as usize] |= 1 << group as u8;
        }
    }
    let collect_weights = |group: Group, mask: u8| -> Vec<f32> {
        let vertices = mesh.vertices.iter().zip(&group_masks).filter(|&(_, &other)| other == mask);
        vertices.map(|(vertex, _)| vertex.group_weights()[group as usize]).collect()
    };
    for group in Group::ALL {
        let interior = collect_weights(group, 1 << group as u8);
        // Regression ranges. Where three materials meet, the greatest weight is under a half.
        assert_in!(true_fraction(interior.iter().map(|&weight| weight > 0.45)), 0.97..=1.0);
        assert_in!(quantile(interior, 0.9), 0.9..=1.0);
        if group != Group::Walls {
            let border = collect_weights(group, 1 << group as u8 | 1 << Group::Walls as u8);
            assert_in!(median(border), 0.47..0.53);
        }
    }
    assert_eq!(median(collect_weights(Group::Walls, 1 << Group::Walls as u8)), 1.0);
}

fn get_normal(mesh: &Mesh, vertex: u32) -> Vec3 {
    mesh.vertices[vertex as usize].normal.into()
}

/// The mean distance between a triangle's normal and that of its first vertex.
fn measure_face_deviation(mesh: &Mesh) -> f32 {
    mean(mesh.triangles.iter().map(|&triangle| {
        let [a, b, c] = mesh.corners(triangle);
        (b - a).cross(c - a).normalize().distance(get_normal(mesh, triangle[0]))
    }))
}

/// The mean distance between a vertex normal and the mean normal of its neighbours.
fn measure_normal_roughness(mesh: &Mesh) -> f32 {
    let mut sums = vec![Vec3::ZERO; mesh.vertices.len()];
    for (vertex, neighbour) in iter_edges(&mesh.triangles) {
        sums[vertex as usize] += get_normal(mesh, neighbour);
    }
    mean(sums.iter().zip(0..).map(|(sum, vertex)| sum.normalize_or_zero().distance(get_normal(mesh, vertex))))
}

#[test]
fn normal_options_change_normals_and_preserve_geometry() {
    let baseline = format!(
        "{SMALL_BOX} relief.strength=1 detachment.strength=1 breakdown.strength=1 dripstones.strength=1"
    );
    let [gradient, faces, smoothed] = ["", "surface.normals=faces", "surface.smoothing=1"].map(|change| {
        generate_cave(&create_recipe(1, &format!("{baseline} {change}"))).mesh().unwrap().clone()
    });
    for other in [&faces, &smoothed] {
        assert!(other.triangles == gradient.triangles && other.audit().is_closed_cave());
        assert!(other.vertices.iter().zip(&gradient.vertices).all(|(a, b)| a.position == b.position));
    }
    assert!(measure_face_deviation(&faces) < measure_face_deviation(&gradient));
    // Regression range.
    assert_in!(measure_normal_roughness(&smoothed) / measure_normal_roughness(&gradient), 0.0..0.85);
}
