use glam::{IVec3, UVec2, Vec2, Vec3, Vec3A};
use proptest::prelude::*;

use super::{
    Atlas, CELL_SIZE, charts::MIN_FACE_COSINE, compute_smooth_normals, surface_walk::SurfaceWalker,
    texel_image::TexelImage,
};
use crate::{
    Backend, Field, Generator, Mesh,
    math::{iterate_lattice, random::hash_to_unit},
};

const VOXEL_SIZE: f32 = 0.25;
const SAMPLE_COUNT: i32 = 24;

/// `get_distance` takes a position relative to the centre of the box, and a sample's cell.
fn build_mesh(get_distance: impl Fn(Vec3, IVec3) -> f32) -> Mesh {
    let samples: Vec<f32> = iterate_lattice(IVec3::ZERO, IVec3::splat(SAMPLE_COUNT - 1))
        .map(|cell| get_distance((cell - SAMPLE_COUNT / 2).as_vec3() * VOXEL_SIZE, cell))
        .collect();
    let field = Field::from_samples([SAMPLE_COUNT as u32; 3], VOXEL_SIZE, &samples).unwrap();
    Generator::new(Backend::Cpu).unwrap().mesh(&field).unwrap()
}

/// A spiral ramp, whose top faces one way and still lies over itself. `roughness` is in metres.
fn build_spiral(seed: u32, roughness: f32) -> Mesh {
    build_mesh(|position, cell| {
        let turns = position.y / 1.5 - position.z.atan2(position.x) / std::f32::consts::TAU;
        let distance = Vec2::new(position.x.hypot(position.z) - 1.6, 3.0 * (turns - turns.round())).length();
        0.9 - distance + roughness * (hash_to_unit(seed, &cell.to_array()) - 0.5)
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 6, rng_seed: proptest::test_runner::RngSeed::Fixed(20), failure_persistence: None, ..Default::default() })]

    #[test]
    fn charts_cover_every_face_once_without_overlap_and_own_their_padding(seed: u32, roughness in 0.0f32..0.5, texel_size in 0.03f32..0.1) {
        let mesh = build_spiral(seed, roughness);
        let normals = compute_smooth_normals(&mesh, mesh.triangles.iter().copied());
        let atlas = Atlas::new(&mesh, &normals, &mesh.triangles, texel_size).unwrap();
        let mut face_indices: Vec<usize> = atlas.charts.iter().flat_map(|chart| &chart.faces).map(|face| face.0).collect();
        face_indices.sort_unstable();
        prop_assert!(face_indices.into_iter().eq(0..mesh.triangles.len()));

        let cell_counts = atlas.size / CELL_SIZE;
        let mut owners = vec![None; cell_counts.element_product() as usize];
        for (index, chart) in atlas.charts.iter().enumerate() {
            for (column, rows) in (0..).zip(&chart.outline.columns) {
                for cell in rows.clone().map(|row| chart.corner / CELL_SIZE + UVec2::new(column, row)) {
                    prop_assert!(cell.cmplt(cell_counts).all());
                    prop_assert_eq!(owners[(cell.y * cell_counts.x + cell.x) as usize].replace(index), None);
                }
            }
        }
        let mut is_covered = vec![false; atlas.size.element_product() as usize];
        for (index, chart) in atlas.charts.iter().enumerate() {
            for &(face, corners) in &chart.faces {
                let [a, b, c] = corners.map(|corner| atlas.get_uv(chart, &chart.vertices[corner as usize]) * atlas.size.as_vec2());
                let [first, second, third] = mesh.corners(mesh.triangles[face]);
                let double_area = (second - first).cross(third - first).length() / chart.projection.texel_size.powi(2);
                let cosine = (c - a).perp_dot(b - a) / double_area;
                prop_assert!(double_area < 0.1 || (MIN_FACE_COSINE - 0.01..1.01).contains(&cosine), "{}", cosine);
                let [min, max] = [a.min(b).min(c), a.max(b).max(c)].map(|corner| corner.as_ivec2().extend(0));
                for texel in iterate_lattice(min, max).map(|texel| texel.truncate().as_uvec2()) {
                    let centre = texel.as_vec2() + 0.5;
                    if [(a, b), (b, c), (c, a)].iter().all(|&(start, end)| (centre - start).perp_dot(end - start) > 1e-2) {
                        prop_assert!(!std::mem::replace(&mut is_covered[(texel.y * atlas.size.x + texel.x) as usize], true));
                        for offset in iterate_lattice(IVec3::ZERO, IVec3::new(2, 2, 0)) {
                            let cell = texel / CELL_SIZE + offset.truncate().as_uvec2() - 1;
                            prop_assert_eq!(owners[(cell.y * cell_counts.x + cell.x) as usize], Some(index));
                        }
                    }
                }
            }
        }
        prop_assert!(is_covered.contains(&true));
    }
}

#[test]
fn walk_finds_the_crossing_on_a_sphere_and_respects_the_distance() {
    let mesh = build_mesh(|position, _| position.length() - 2.0);
    let walker = SurfaceWalker::new(&mesh);
    let centre = mesh.vertices.iter().map(|vertex| Vec3A::from(vertex.position)).sum::<Vec3A>()
        / mesh.vertices.len() as f32;
    for (index, vertex) in (0..).zip(&mesh.vertices).step_by(7) {
        // The line is about a metre from the start of the walk, and its origin is 0.2 m above the surface.
        let normal = Vec3A::from(vertex.normal);
        let direction = (normal + 0.5 * normal.any_orthonormal_vector()).normalize();
        let find_crossing = |max_distance| {
            walker.find_crossing(
                walker.get_vertex_triangle(index),
                centre - 1.8 * direction,
                direction,
                max_distance,
            )
        };
        let crossing = find_crossing(0.3).unwrap();
        let position = super::interpolate(
            mesh.corners(mesh.triangles[crossing.triangle as usize]),
            crossing.barycentric,
        );
        assert!((centre - 2.0 * direction).distance(position.into()) < 0.05, "{vertex:?}");
        assert!(find_crossing(0.1).is_none());
    }
}

#[test]
fn empty_texels_take_the_nearest_values() {
    let mut image = TexelImage::new(UVec2::new(12, 5));
    (image.texels[0], image.texels[59]) = (Some([10; 8]), Some([200; 8]));
    image.fill_empty_texels();
    assert!(image.texels.iter().all(Option::is_some));
    assert_eq!([image.texels[3 * 12 + 3], image.texels[8]], [Some([10; 8]), Some([200; 8])]);
}
