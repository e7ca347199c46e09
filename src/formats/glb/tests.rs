//! Files are read back with the `gltf` crate, which shares no code with the writer.

use std::{collections::BTreeMap, sync::LazyLock};

use glam::{Vec2, Vec3, Vec4};
use gltf::{Gltf, Node};

use super::markers::build_marker_nodes;
use crate::{
    Backend, Cave, Generator, Group, Mesh, Preset, Recipe, Vertex,
    formats::Format,
    mesh::UnweldedMesh,
    recipe::{Boundary, Parameter, Stage},
};

fn generate_cave(boundary: Boundary) -> Cave {
    let recipe = Recipe { seed: 3, boundary, size: [36.0, 16.0, 28.0], ..Recipe::preset(Preset::Game) };
    Generator::new(Backend::Gpu).unwrap().generate(&recipe).unwrap()
}

pub(super) static CAVE: LazyLock<Cave> = LazyLock::new(|| generate_cave(Boundary::Closed));

/// `settings` holds space-separated `key=value` pairs of the `[export]` table.
pub(super) fn export_bytes(cave: &Cave, settings: &str) -> crate::Result<Vec<u8>> {
    let mut recipe = cave.recipe().clone();
    let mut cave = cave.clone();
    let mut bytes = Vec::new();
    for (key, value) in settings.split_whitespace().filter_map(|setting| setting.split_once('=')) {
        recipe.set(&format!("export.{key}"), value)?;
    }
    cave.set_export(recipe.export)?;
    cave.write(Format::Glb, &mut bytes).map(|()| bytes)
}

pub(super) fn export_glb(cave: &Cave, settings: &str) -> Gltf {
    Gltf::from_slice(&export_bytes(cave, settings).unwrap()).unwrap()
}

fn get_name<'a>(node: &Node<'a>) -> &'a str {
    node.name().unwrap()
}

fn find_node<'a>(glb: &'a Gltf, node_name: &str) -> Node<'a> {
    glb.nodes().find(|node| get_name(node) == node_name).unwrap()
}

fn get_extras(node: &Node<'_>) -> serde_json::Value {
    serde_json::from_str(node.extras().as_ref().unwrap().get()).unwrap()
}

fn read_primitive(glb: &Gltf, primitive: &gltf::Primitive<'_>) -> UnweldedMesh {
    let reader = primitive.reader(|_| glb.blob.as_deref());
    let create_vertex =
        |position| Vertex { position, normal: [0.0, 1.0, 0.0], ..bytemuck::Zeroable::zeroed() };
    let indices: Vec<u32> = reader.read_indices().unwrap().into_u32().collect();
    UnweldedMesh {
        material_weights: Vec::new(),
        vertices: reader.read_positions().unwrap().map(create_vertex).collect(),
        triangles: indices.as_chunks().0.to_vec(),
        chunks: vec![[0..indices.len() / 3, 0..0, 0..0, 0..0, 0..0]],
    }
}

/// Merges the meshes of the nodes that match `predicate`, welding vertices by exact position.
fn weld_nodes(glb: &Gltf, predicate: impl Fn(&Node<'_>) -> bool) -> Mesh {
    let meshes =
        glb.nodes().filter(|node| node.mesh().is_some() && predicate(node)).filter_map(|node| node.mesh());
    Mesh::weld(
        &meshes
            .flat_map(|mesh| mesh.primitives())
            .map(|primitive| read_primitive(glb, &primitive))
            .collect::<Vec<_>>(),
    )
}

fn is_rock(node: &Node<'_>) -> bool {
    get_name(node).starts_with("cave")
}

fn intersect_triangle(mesh: &Mesh, triangle: [u32; 3], origin: Vec3, direction: Vec3) -> Option<f32> {
    // In `f32`, a ray close to an edge can cross both of its triangles.
    let [a, b, c] = mesh.corners(triangle).map(Vec3::as_dvec3);
    let origin = origin.as_dvec3();
    let direction = direction.as_dvec3();
    let [u, v, distance] =
        (glam::DMat3::from_cols(b - a, c - a, -direction).inverse_or_zero() * (origin - a)).into();
    (u >= 0.0 && v >= 0.0 && u + v <= 1.0 && distance > 0.0).then_some(distance as f32)
}

/// The distances of all ray-triangle intersections, in ascending order. Brute force in `f64`, as an independent check.
fn find_ray_hits(mesh: &Mesh, origin: Vec3, direction: Vec3) -> Vec<f32> {
    let mut distances: Vec<f32> = mesh
        .triangles
        .iter()
        .filter_map(|&triangle| intersect_triangle(mesh, triangle, origin, direction))
        .collect();
    distances.sort_by(f32::total_cmp);
    distances
}

#[test]
fn game_preset_exports_full_rock_and_closed_invisible_collider() {
    let glb = export_glb(&CAVE, "");
    let rock = weld_nodes(&glb, is_rock);
    let collider = weld_nodes(&glb, |node| get_name(node).ends_with("-colonly"));
    assert!(rock.audit().is_closed_cave() && collider.audit().is_closed_cave());
    assert_eq!(rock.triangles.len(), CAVE.mesh().unwrap().triangles.len());
    assert_eq!(collider.triangles.len(), CAVE.collider().unwrap().triangles.len());
    let collider_material = glb.materials().find(|material| material.name() == Some("collider")).unwrap();
    assert_eq!(collider_material.alpha_mode(), gltf::material::AlphaMode::Mask);
    assert_eq!(collider_material.pbr_metallic_roughness().base_color_factor()[3], 0.0);
}

#[test]
fn every_export_key_changes_buffers_or_nodes() {
    let baseline = "lods=1 chunks=true shell=true triangles=9000 texel_size=0.3";
    let export_with = |settings: &str| export_glb(&CAVE, &format!("{baseline} {settings}"));
    let changes = "collider=false collider_error=0.1 triangles=8000 lods=2 lod_share=0.5 chunks=false chunk_size=9 \
        texture=false tile_size=1 colors=false occlusion=0 detail=true shell=false shell_thickness=2 markers=false \
        navmesh=true lod_scenes=false bake=true";
    let before = export_with("");
    for change in changes.split_whitespace() {
        let after = export_with(change);
        assert!(after.blob != before.blob || after.nodes().len() != before.nodes().len(), "{change}");
    }
    // `small_pieces` needs a larger cave and is tested separately, as are `texel_size` and the pack and population keys. Loot and
    // director keys, `allow_faults` and `georeference` affect no mesh, and have their own tests.
    let is_tested_elsewhere = |key: &str| {
        ["packs.", "population.", "loot.", "director.", "export.allow_faults", "export.georeference"]
            .iter()
            .any(|prefix| key.starts_with(prefix))
    };
    let keys = Parameter::all().filter(|key| key.stage == Stage::Export && !is_tested_elsewhere(key.key));
    assert_eq!(keys.count(), changes.split_whitespace().count() + 2);
}

#[test]
fn pack_markers_match_level_json_and_depend_on_every_population_key() {
    let glb = export_glb(&CAVE, "");
    let mut level = Vec::new();
    CAVE.write(Format::Json, &mut level).unwrap();
    let level: serde_json::Value = serde_json::from_slice(&level).unwrap();
    let packs = level["packs"].as_array().unwrap();
    assert!(
        packs.len() > 1
            && packs.len() == glb.nodes().filter(|node| get_name(node).starts_with("pack_")).count()
    );
    for (index, pack) in packs.iter().enumerate() {
        assert_eq!(get_extras(&find_node(&glb, &format!("pack_{index}")))["zone"], pack["zone"]);
        assert!(pack["spent"].as_f64().unwrap() <= pack["budget"].as_f64().unwrap());
        for (member_index, member) in pack["members"].as_array().unwrap().iter().enumerate() {
            let node = find_node(&glb, &format!("monster_{index}_{member_index}"));
            let foot: Vec3 = serde_json::from_value(member["position"].clone()).unwrap();
            // Regression range.
            assert!(foot.distance(node.transform().decomposed().0.into()) < 0.5);
            assert_eq!(get_extras(&node)["species"], member["name"]);
        }
    }
    let changes = "packs.density=0.1 packs.spacing=9 population.budget=9 population.tier=2 population.modifier=2 \
        population.heat_noise=0 population.heat_period=1 population.chamber_heat=0 population.favour=1 \
        population.formation=2 population.members=1 population.zones=[] population.monsters=[{}]";
    let baseline = build_marker_nodes(&CAVE, CAVE.mesh().unwrap()).unwrap();
    let mut cave = CAVE.clone();
    for (key, value) in changes.split_whitespace().filter_map(|change| change.split_once('=')) {
        let mut recipe = CAVE.recipe().clone();
        recipe.set(key, value).unwrap();
        cave.set_population(recipe.packs, recipe.population).unwrap();
        assert!(build_marker_nodes(&cave, cave.mesh().unwrap()).unwrap() != baseline, "{key}");
    }
    let keys = Parameter::all()
        .filter(|key| ["packs.", "population."].iter().any(|prefix| key.key.starts_with(prefix)));
    assert_eq!(keys.count(), changes.split_whitespace().count());
}

fn export_with_threads(thread_count: usize, settings: &str) -> Vec<u8> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(thread_count).build().unwrap();
    pool.install(|| export_bytes(&CAVE, settings).unwrap())
}

#[test]
fn output_is_independent_of_thread_count() {
    LazyLock::force(&CAVE);
    for settings in [
        "lods=2 chunks=true shell=true detail=true collider_error=0.06",
        "bake=true texel_size=0.2 triangles=9000 chunks=true",
    ] {
        assert!(export_with_threads(1, settings) == export_with_threads(5, settings), "{settings}");
    }
}

#[test]
fn any_mix_of_levels_is_closed() {
    let glb = export_glb(&CAVE, "lods=3 chunks=true chunk_size=8 triangles=40000");
    let weld_levels = |level: &dyn Fn(u32) -> u32| {
        weld_nodes(&glb, |node| {
            if !is_rock(node) {
                return false;
            }
            let chunk = get_extras(node)["chunk"]
                .to_string()
                .bytes()
                .fold(0, |sum, byte| crate::math::noise::hash_u32(sum + u32::from(byte)) / 2);
            get_name(node).ends_with(&format!("_LOD{}", level(chunk)))
        })
    };
    // Level 1's bounds are a regression range.
    let counts = [0, 1, 2, 3].map(|level| weld_levels(&|_| level).triangles.len());
    assert!(
        (30..40).contains(&(100 * counts[1] / counts[0])) && counts.is_sorted_by(|a, b| a > b),
        "{counts:?}"
    );
    for case in 0..12 {
        let audit = weld_levels(&|chunk| if case < 4 { case } else { (chunk >> case) % 4 }).audit();
        assert!(audit.is_closed_cave(), "{case}: {audit:?}");
    }
}

/// The number of visible triangles under `node`, with every instance counted.
fn count_drawn_triangles(node: &Node<'_>) -> usize {
    let mesh = node.mesh().filter(|_| !get_name(node).ends_with("-colonly"));
    let counts = mesh
        .iter()
        .flat_map(|mesh| mesh.primitives())
        .map(|primitive| primitive.indices().unwrap().count() / 3);
    counts.chain(node.children().map(|child| count_drawn_triangles(&child))).sum()
}

fn count_scene_triangles(glb: &Gltf) -> Vec<usize> {
    glb.scenes().map(|scene| scene.nodes().map(|node| count_drawn_triangles(&node)).sum()).collect()
}

#[test]
fn budget_covers_all_that_is_drawn_and_each_level_is_a_scene() {
    let full_count = count_scene_triangles(&export_glb(&CAVE, ""))[0];
    assert_eq!(
        count_scene_triangles(&export_glb(&CAVE, &format!("triangles={}", 2 * full_count))),
        [full_count]
    );
    for budget in [6000, 20_000, full_count - 1] {
        let glb = export_glb(&CAVE, &format!("triangles={budget} lods=2 chunks=true"));
        let counts = count_scene_triangles(&glb);
        assert!((budget * 9 / 10..=budget).contains(&counts[0]), "{budget}: {counts:?}");
        assert!(counts.len() == 3 && counts.is_sorted_by(|a, b| a > b), "{counts:?}");
        let names =
            glb.scenes().map(|scene| scene.nodes().map(|node| get_name(&node)).collect::<Vec<_>>().join(" "));
        let expected = ["cave decor water collider markers", "cave_LOD1 decor_LOD1 water_LOD1"];
        assert!(glb.default_scene().unwrap().index() == 0 && names.take(2).eq(expected));
    }
    let [separate, together] = [true, false]
        .map(|flag| count_scene_triangles(&export_glb(&CAVE, &format!("lods=1 lod_scenes={flag}"))));
    assert_eq!(together, [separate[0] + separate[1]]);
}

#[test]
fn infeasible_budget_error_reports_feasible_budget() {
    let message = export_bytes(&CAVE, "triangles=10").unwrap_err().to_string();
    assert!(message.contains("`export.triangles` cannot be 10"), "{message}");
    let min_budget: usize = message.split(' ').filter_map(|word| word.parse().ok()).next_back().unwrap();
    let glb = export_glb(&CAVE, &format!("triangles={min_budget}"));
    let rock = weld_nodes(&glb, is_rock);
    // The upper bound is a regression range.
    assert!(
        count_scene_triangles(&glb)[0] <= min_budget && min_budget < 2500 && rock.audit().is_closed_cave(),
        "{min_budget}"
    );
}

#[test]
fn small_pieces_use_u16_indices_and_cover_the_mesh() {
    let recipe = Recipe { voxel_size: 0.14, ..CAVE.recipe().clone() };
    let cave = Generator::new(Backend::Gpu).unwrap().generate(&recipe).unwrap();
    let glb = export_glb(&cave, "small_pieces=true");
    for mesh in glb.meshes() {
        let vertices =
            mesh.primitives().map(|primitive| primitive.get(&gltf::Semantic::Positions).unwrap().count());
        // The range of a 16-bit index.
        assert!(vertices.sum::<usize>() < 65_536);
        assert!(mesh.primitives().all(|primitive| primitive.indices().unwrap().size() == 2));
    }
    let rock = weld_nodes(&glb, is_rock);
    assert!(rock.vertices.len() > 65_536 && rock.audit().is_closed_cave());
    assert_eq!(rock.triangles.len(), cave.mesh().unwrap().triangles.len());
}

#[test]
fn uvs_have_bounded_distortion_and_match_tangents() {
    let glb = export_glb(&CAVE, "tile_size=2");
    let walls = glb.meshes().next().unwrap().primitives().next().unwrap();
    let reader = walls.reader(|_| glb.blob.as_deref());
    let positions: Vec<Vec3> = reader.read_positions().unwrap().map(Vec3::from).collect();
    let uvs: Vec<Vec2> = reader.read_tex_coords(0).unwrap().into_f32().map(Vec2::from).collect();
    let tangents: Vec<Vec4> = reader.read_tangents().unwrap().map(Vec4::from).collect();
    let normals: Vec<Vec3> = reader.read_normals().unwrap().map(Vec3::from).collect();
    let indices: Vec<usize> = reader.read_indices().unwrap().into_u32().map(|index| index as usize).collect();
    let mut agreement = Vec2::ZERO;
    let mut area = 0.0;
    for &[a, b, c] in indices.as_chunks().0 {
        let ([ab, ac], [uv_ab, uv_ac]) =
            ([b, c].map(|to| positions[to] - positions[a]), [b, c].map(|to| uvs[to] - uvs[a]));
        let double_area = ab.cross(ac).length();
        // Anticlockwise winding becomes clockwise in UV space, where v increases downwards. The area ratio is the
        // projection cosine, which is at least `MIN_PROJECTION_COSINE` (0.35).
        assert!(double_area < 1e-4 || (0.34..1.01).contains(&(-4.0 * uv_ab.perp_dot(uv_ac) / double_area)));
        let (right, up) = (ac * uv_ab.y - ab * uv_ac.y, ac * uv_ab.x - ab * uv_ac.x);
        let (tangent, bitangent) =
            (tangents[a].truncate(), normals[a].cross(tangents[a].truncate()) * tangents[a].w);
        agreement += double_area
            * Vec2::new(tangent.dot(right.normalize_or_zero()), bitangent.dot(up.normalize_or_zero()));
        area += double_area;
    }
    // Regression range.
    assert!((agreement / area).min_element() > 0.9, "{}", agreement / area);
}

#[test]
fn detail_attributes_match_flow_and_curl_relation() {
    let glb = export_glb(&CAVE, "detail=true");
    let vertices: BTreeMap<_, _> = CAVE
        .mesh()
        .unwrap()
        .vertices
        .iter()
        .map(|vertex| (vertex.position.map(f32::to_bits), vertex))
        .collect();
    let wet_triangles: Vec<_> = CAVE.mesh().unwrap().group(Group::WetWalls).to_vec();
    let mut floor_vertex_count = 0;
    let mut max_wetness = 0.0f32;
    for primitive in glb.meshes().next().unwrap().primitives() {
        let reader = primitive.reader(|_| glb.blob.as_deref());
        let [uvs, flows, scallops] = [0, 1, 2].map(|set| reader.read_tex_coords(set).unwrap().into_f32());
        for (((position, uv), flow), [length, wetness]) in
            reader.read_positions().unwrap().zip(uvs).zip(flows).zip(scallops)
        {
            let vertex = vertices[&position.map(f32::to_bits)];
            let [x, _, z, speed] = vertex.flow.map(|byte| f32::from(byte) / 127.0);
            // Curl's relation, clamped to the exported range.
            assert!((length / (0.03 / (8.0 * speed).exp2()).clamp(0.02, 2.0) - 1.0).abs() < 1e-4);
            max_wetness = max_wetness.max(wetness);
            // On a horizontal floor, u is x and v is z. The bounds are regression ranges.
            if vertex.normal[1] > 0.999 && uv == [position[0] / 2.5, position[2] / 2.5] {
                assert!(Vec2::from(flow).distance(Vec2::new(x, z)) < 0.06);
                floor_vertex_count += usize::from(x.hypot(z) > 0.5);
            }
        }
    }
    assert!(
        floor_vertex_count > 10 && (max_wetness > 0.9) != wet_triangles.is_empty(),
        "{floor_vertex_count} {max_wetness}"
    );
    assert!(glb.images().any(|image| image.name() == Some("scallop_normal")));
}

#[test]
fn markers_are_in_air_at_floor_height() {
    let glb = export_glb(&CAVE, "");
    let mesh = CAVE.collider().unwrap();
    let markers: Vec<Node<'_>> = find_node(&glb, "markers").children().collect();
    assert_eq!(markers[..3].iter().map(get_name).collect::<Vec<_>>(), ["entrance", "exit_0", "chamber_0"]);
    for marker in &markers {
        let (foot, rotation, _) = marker.transform().decomposed();
        // Offset the ray slightly: packs lie on a grid, so it could hit an edge and count it twice.
        let hits_below = find_ray_hits(mesh, Vec3::from(foot) + Vec3::new(7e-5, 0.02, 4e-5), Vec3::NEG_Y);
        // A marker is the lowest point of a capsule, which is above the ground on a slope or an edge.
        let clearance_range = -1e-3..CAVE.recipe().walker.step;
        assert!(
            hits_below.len() % 2 == 1 && clearance_range.contains(&(hits_below[0] - 0.02)),
            "{}: {hits_below:?}",
            get_name(marker)
        );
        if get_name(marker) == "entrance" {
            let eye = CAVE.plan().stations[0].position;
            let facing = glam::Quat::from_array(rotation) * Vec3::Z;
            // 3 m is the markers' `LOOK_AHEAD_DISTANCE`.
            assert!(
                facing.dot(CAVE.plan().portals[0].outward) < 0.0 && find_ray_hits(mesh, eye, facing)[0] > 3.0
            );
        }
    }
}

#[test]
fn shell_encloses_cave_without_entering_air() {
    let shell = weld_nodes(&export_glb(&CAVE, "shell=true"), |node| get_name(node) == "shell");
    let rock = CAVE.mesh().unwrap();
    let audit = shell.audit();
    assert!(audit.is_manifold() && audit.open_edges == 0 && -audit.volume > rock.audit().volume, "{audit:?}");
    // Regression ranges: the triangle ratio, and the 0.5 m clearance below.
    assert!(shell.triangles.len() * 10 < rock.triangles.len());
    let oblique_direction = Vec3::new(0.3, 0.9, 0.2).normalize();
    for position in rock.vertices.iter().step_by(97).map(|vertex| Vec3::from(vertex.position)) {
        let hits = find_ray_hits(&shell, position, oblique_direction);
        assert!(hits.len() % 2 == 1 && hits[0] > 0.5, "{position}: {hits:?}");
    }
    for position in shell.vertices.iter().step_by(13).map(|vertex| Vec3::from(vertex.position)) {
        assert!(find_ray_hits(rock, position, oblique_direction).len().is_multiple_of(2), "{position}");
    }
}

#[test]
fn portals_stay_open_in_collider_lods_and_shell() {
    let cave = generate_cave(Boundary::Open);
    let glb = export_glb(&cave, "shell=true lods=2");
    let open_edge_count = cave.mesh().unwrap().audit().open_edges;
    for node_name in ["collider-colonly", "cave_LOD2"] {
        let audit = weld_nodes(&glb, |node| get_name(node) == node_name).audit();
        assert!(
            audit.is_manifold() && audit.open_edges == open_edge_count && open_edge_count > 0,
            "{node_name}: {audit:?}"
        );
    }
    let shell = weld_nodes(&glb, |node| get_name(node) == "shell");
    for portal in &cave.plan().portals {
        let outside = portal.position + 3.0 * portal.outward;
        // The shell must not cover the portal or the first metre inside it.
        assert!(find_ray_hits(&shell, outside, -portal.outward).iter().all(|&distance| distance > 4.0));
        assert!(!find_ray_hits(&shell, cave.plan().stations[portal.station].position, Vec3::Y).is_empty());
    }
}
