//! The conventions that engines' importers and users' shaders depend on.

use std::collections::{BTreeMap, BTreeSet};

use glam::{DVec2, DVec3, IVec3, Vec2, Vec3, Vec4};
use gltf::{Gltf, Primitive, Semantic};

use super::tests::{CAVE, export_glb};
use crate::{
    Backend, Generator, Preset, Recipe,
    formats::Texture,
    recipe::{Boundary, Edit},
};

const ALL_OPTIONS: &str = "lods=1 chunks=true small_pieces=true shell=true detail=true triangles=9000";

/// Every attribute of one exported vertex.
#[derive(Debug)]
struct ExportedVertex {
    material: String,
    position: Vec3,
    normal: Vec3,
    tangent: Vec4,
    color: [u8; 4],
    texture_coordinates: [Vec2; 4],
}

/// `primitive` must have been exported with `colors` and `detail`.
fn read_vertices(glb: &Gltf, primitive: &Primitive<'_>) -> Vec<ExportedVertex> {
    let reader = primitive.reader(|_| glb.blob.as_deref());
    let mut normals = reader.read_normals().unwrap();
    let mut tangents = reader.read_tangents().unwrap();
    let mut colors = reader.read_colors(0).unwrap().into_rgba_u8();
    let mut sets = [0, 1, 2, 3].map(|set| reader.read_tex_coords(set).unwrap().into_f32());
    let read_vertex = |position: [f32; 3]| ExportedVertex {
        material: primitive.material().name().unwrap().to_owned(),
        position: position.into(),
        normal: normals.next().unwrap().into(),
        tangent: tangents.next().unwrap().into(),
        color: colors.next().unwrap(),
        texture_coordinates: sets.each_mut().map(|set| set.next().unwrap().into()),
    };
    reader.read_positions().unwrap().map(read_vertex).collect()
}

fn find_rock_primitives(glb: &Gltf) -> impl Iterator<Item = Primitive<'_>> {
    glb.meshes().find(|mesh| mesh.name() == Some("cave")).unwrap().primitives()
}

/// Bevy's loader de-indexes a primitive without normals, and avian3d builds no collider without indices.
#[test]
fn every_primitive_has_indices_and_unit_normals() {
    let glb = export_glb(&CAVE, ALL_OPTIONS);
    let mut materials = BTreeSet::new();
    for primitive in glb.meshes().flat_map(|mesh| mesh.primitives()) {
        let material = primitive.material().name().unwrap();
        assert!(primitive.indices().is_some() && primitive.get(&Semantic::Normals).is_some(), "{material}");
        let mut normals = primitive.reader(|_| glb.blob.as_deref()).read_normals().unwrap();
        assert!(normals.all(|normal| Vec3::from(normal).is_normalized()), "{material}");
        materials.insert(material);
    }
    assert!(materials.contains("collider") && materials.contains("shell"), "{materials:?}");
}

#[test]
fn cave_node_names_are_unique() {
    for settings in ["", ALL_OPTIONS] {
        let glb = export_glb(&CAVE, settings);
        let mut names = BTreeSet::new();
        for name in glb.nodes().map(|node| node.name().unwrap()) {
            assert!(names.insert(name), "`{name}` is repeated with the settings `{settings}`");
        }
    }
}

#[test]
fn vertex_attributes_agree_on_all_six_seams_near_and_far() {
    // Neither the voxel size nor the tile size is exact in binary, and the tile size does not divide the region size.
    let mut recipe = Recipe::preset(Preset::Game);
    (recipe.boundary, recipe.size, recipe.voxel_size) = (Boundary::Endless, [40.0, 18.0, 40.0], 0.55);
    recipe.playable = false;
    let mut generator = Generator::new(Backend::Gpu).unwrap();
    let half_size = recipe.region_size() / 2.0;
    // The edit crosses two seams away from their passages. The border of wet rock is not shared there, and splits
    // the two meshes' edges at different positions, so that case is dry.
    let mut edited_recipe = recipe.clone();
    edited_recipe.edits.push(Edit::sphere(half_size * Vec3::new(1.0, 0.2, 1.0), 2.0));
    edited_recipe.wetness.strength = 0.0;
    for (mut recipe, centre) in [(edited_recipe, IVec3::ZERO), (recipe, IVec3::new(-29_999, 7200, 4600))] {
        let mut export_region = |region: IVec3| -> Vec<(usize, ExportedVertex)> {
            recipe.region = region.into();
            let cave = generator.generate(&recipe).unwrap();
            let glb = export_glb(&cave, "detail=true tile_size=1.7 collider=false markers=false");
            let vertices = find_rock_primitives(&glb).flat_map(|primitive| read_vertices(&glb, &primitive));
            vertices
                .map(|vertex| (find_projection(&vertex, recipe.region_offset(region), 1.7), vertex))
                .collect()
        };
        let vertices = export_region(centre);
        for (axis, sign) in (0..3).flat_map(|axis| [(axis, -1), (axis, 1)]) {
            let direction = IVec3::AXES[axis] * sign;
            let neighbor_vertices = export_region(centre + direction);
            let mut pair_count = 0;
            let mut flow_count = 0;
            let offset = 2.0 * half_size * direction.as_vec3();
            for (projection, vertex) in
                vertices.iter().filter(|(_, vertex)| vertex.position[axis] == offset[axis] / 2.0)
            {
                let copies =
                    neighbor_vertices.iter().filter(|(_, other)| other.position + offset == vertex.position);
                assert!(copies.clone().count() > 0, "region {centre}, side {direction}: {vertex:?}");
                for (other_projection, other) in copies {
                    let context = format!("region {centre}, side {direction}: {vertex:?} {other:?}");
                    let (sets, other_sets) = (vertex.texture_coordinates, other.texture_coordinates);
                    assert!(vertex.normal == other.normal, "{context}");
                    // A vertex colour is relative to its material.
                    assert!(vertex.color == other.color || vertex.material != other.material, "{context}");
                    assert!(sets[2..] == other_sets[2..], "{context}");
                    // A vertex is repeated for each projection that its triangles use.
                    if projection == other_projection {
                        assert!(vertex.tangent == other.tangent && sets[1] == other_sets[1], "{context}");
                        assert!(is_period_multiple((sets[0] - other_sets[0]).as_dvec2()), "{context}");
                        pair_count += 1;
                        flow_count += usize::from(sets[1].length() > 0.5);
                    }
                }
            }
            // Regression range.
            assert!(
                pair_count > 10 && flow_count > 5,
                "region {centre}, side {direction}: {pair_count} {flow_count}"
            );
        }
    }
}

/// The scallop shader in docs/engines.md repeats every 64 tiles.
fn is_period_multiple(tiles: DVec2) -> bool {
    (tiles - 64.0 * (tiles / 64.0).round()).length() < 1e-4
}

/// The index of the box projection of the vertex's world position that `TEXCOORD_0` equals. There must be one.
fn find_projection(vertex: &ExportedVertex, region_offset: DVec3, tile_size: f32) -> usize {
    let [x, y, z] = ((region_offset + vertex.position.as_dvec3()) / f64::from(tile_size)).to_array();
    let projections = [[-z, -y], [x, z], [x, -y], [z, -y], [x, -z], [-x, -y]].map(DVec2::from);
    let uv = vertex.texture_coordinates[0].as_dvec2();
    let index = projections.iter().position(|&expected| is_period_multiple(uv - expected));
    index.unwrap_or_else(|| panic!("`TEXCOORD_0` is no projection of the world position: {vertex:?}"))
}

fn get_bitangent(vertex: &ExportedVertex) -> Vec3 {
    vertex.normal.cross(vertex.tangent.truncate()) * vertex.tangent.w
}

/// The GLSL in docs/engines.md depends on this convention. Only diagonal flows show the sign of v.
#[test]
fn flow_is_in_uv_space_where_v_opposes_the_bitangent() {
    let glb = export_glb(&CAVE, "detail=true");
    let world_flows: BTreeMap<[u32; 3], Vec3> = (CAVE.mesh().unwrap().vertices.iter())
        .map(|vertex| (vertex.position.map(f32::to_bits), Vec4::from(vertex.flow.map(f32::from)).truncate()))
        .collect();
    let mut diagonal_counts = [0; 2];
    for vertex in find_rock_primitives(&glb).flat_map(|primitive| read_vertices(&glb, &primitive)) {
        let flow = vertex.texture_coordinates[1];
        // A surface that faces its projection axis is projected without shear.
        let projection_axis = find_projection(&vertex, DVec3::ZERO, CAVE.recipe().export.tile_size) % 3;
        if vertex.normal[projection_axis].abs() < 0.98 || flow.abs().min_element() < 0.4 {
            continue;
        }
        let expected = world_flows[&vertex.position.to_array().map(f32::to_bits)].reject_from(vertex.normal);
        let actual = flow.x * vertex.tangent.truncate() - flow.y * get_bitangent(&vertex);
        // Regression range, as is the count below.
        assert!(actual.angle_between(expected).to_degrees() < 20.0, "{vertex:?}: expected {expected}");
        diagonal_counts[usize::from(flow.x * flow.y > 0.0)] += 1;
    }
    assert!(diagonal_counts.iter().all(|&count| count > 100), "{diagonal_counts:?}");
}

/// The slopes of a height field have no curl, which holds for only one sign of the green channel.
#[test]
fn scallop_map_green_opposes_v() {
    let image = image::load_from_memory(Texture::ScallopNormal.png()).unwrap().into_rgb32f();
    let get_slope = |u: u32, v: u32| {
        let normal = 2.0 * Vec3::from(image.get_pixel(u % image.width(), v % image.height()).0) - 1.0;
        normal.truncate() / normal.z
    };
    let sum_curl = |green_sign: f32| -> f32 {
        let curls = image.enumerate_pixels().map(|(u, v, _)| {
            let along_u = get_slope(u + 2, v + 1) - get_slope(u, v + 1);
            let along_v = get_slope(u + 1, v + 2) - get_slope(u + 1, v);
            (green_sign * along_u.y - along_v.x).abs()
        });
        curls.sum()
    };
    // Regression range.
    assert!(3.0 * sum_curl(-1.0) < sum_curl(1.0), "{} {}", sum_curl(-1.0), sum_curl(1.0));
}
