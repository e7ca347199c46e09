//! The decor's nodes are written alone, and read back with the `gltf` crate.

use std::collections::BTreeSet;

use glam::{Mat4, Vec3};
use gltf::Gltf;

use super::{DecorColors, DecorCounts, DecorNodes, GlbDocument, LodLevel, MAX_NODE_COUNT, MaterialLibrary};
use crate::{
    formats::glb::{levels::LodChain, tests::CAVE},
    math::SpatialHash,
};

/// A file with the decor of each of `levels`, and the root nodes of each.
fn export_decor(levels: &[LodLevel], budget: usize) -> (Gltf, Vec<Vec<usize>>) {
    let materials = MaterialLibrary::new(CAVE.recipe(), &Default::default()).unwrap();
    let colors = DecorColors { blueprint: CAVE.blueprint(), materials: &materials, sampler: None };
    let nodes = DecorNodes::new(&CAVE, levels, budget, colors).unwrap();
    let mut document = GlbDocument::default();
    let roots = nodes.add_to(&mut document, &materials);
    let mut bytes = Vec::new();
    document.write("", &roots.concat(), &mut bytes).unwrap();
    (Gltf::from_slice(&bytes).unwrap(), roots)
}

/// The position in the cave of each corner of each triangle under `roots`.
fn read_corners(glb: &Gltf, roots: &[usize]) -> Vec<Vec3> {
    let mut corners = Vec::new();
    for node in roots.iter().flat_map(|&root| glb.nodes().nth(root).unwrap().children()) {
        let transform = Mat4::from_cols_array_2d(&node.transform().matrix());
        for primitive in node.mesh().unwrap().primitives() {
            let reader = primitive.reader(|_| glb.blob.as_deref());
            let positions: Vec<Vec3> = reader.read_positions().unwrap().map(Vec3::from).collect();
            let indices = reader.read_indices().unwrap().into_u32();
            corners.extend(indices.map(|index| transform.transform_point3(positions[index as usize])));
        }
    }
    corners
}

fn build_rock_levels(triangle_count: usize, lods: u32) -> Vec<LodLevel> {
    let mut recipe = CAVE.recipe().clone();
    recipe.export.lods = lods;
    LodChain::new(CAVE.mesh().unwrap(), &recipe, triangle_count).into_levels()
}

#[test]
fn instances_share_meshes_and_match_the_flattened_decor() {
    const TOLERANCE: f32 = 1e-3;
    let (glb, roots) = export_decor(&build_rock_levels(usize::MAX, 0), usize::MAX);
    let (corners, decor) = (read_corners(&glb, &roots[0]), CAVE.decor().unwrap());
    assert_eq!(corners.len() / 3, decor.triangles.len());
    assert_eq!(DecorCounts::new(&CAVE).unwrap().full, decor.triangles.len());
    let mut positions = SpatialHash::new(0.25);
    for position in decor.vertices.iter().map(|vertex| Vec3::from(vertex.position)) {
        positions.insert([position - TOLERANCE, position + TOLERANCE], position);
    }
    for corner in corners {
        assert!(
            positions.query_point(corner).iter().any(|other| other.distance(corner) < TOLERANCE),
            "{corner}"
        );
    }
    let names: BTreeSet<&str> = glb.nodes().map(|node| node.name().unwrap()).collect();
    assert!(names.len() == glb.nodes().len() && names.iter().all(|name| name.starts_with("decor")));
    // The lower bound is a regression range.
    assert!((3 * glb.meshes().len()..MAX_NODE_COUNT + 10).contains(&names.len()), "{}", names.len());
}

#[test]
fn budget_holds_at_every_level_and_keeps_colliding_pieces() {
    let levels = build_rock_levels(20_000, 1);
    let DecorCounts { full, min } = DecorCounts::new(&CAVE).unwrap();
    assert!(min > 0 && 10 * min < full, "{min} {full}");
    for budget in [0, min, full / 8, full / 2] {
        let (glb, roots) = export_decor(&levels, budget);
        let [fine, coarse] = [0, 1].map(|level| read_corners(&glb, &roots[level]));
        let limit = budget.max(min);
        assert!((limit * 9 / 10..=limit).contains(&(fine.len() / 3)), "{budget}: {}", fine.len() / 3);
        let coarse_limit = min.max(limit * levels[1].count_faces() / levels[0].count_faces());
        assert!(coarse.len() / 3 <= coarse_limit, "{budget}: {}", coarse.len() / 3);
        for obstacle in CAVE.get_cached_obstacles() {
            // A coarse curtain has fewer cross-sections than posts.
            assert!(
                fine.iter().any(|corner| corner.distance(obstacle.tip()) < 0.25),
                "{budget}: {obstacle:?}"
            );
        }
    }
}
