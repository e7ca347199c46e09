//! Decoding of mesh files as people export them, and queries against analytic solids.

use std::{fmt::Write, path::Path};

use glam::{Affine3A, Quat, Vec3};
use proptest::{collection::vec, prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};

use super::{Solid, build_shells, decode_triangles};
use crate::{
    Result,
    math::{get_corner_offset, random::Random},
    recipe::{MAX_STAMP_FILE_BYTES, MAX_STAMP_TRIANGLES},
};

type Polygon = Vec<Vec3>;

/// The six outward quads of a box.
pub(crate) fn create_box(min: impl Into<Vec3>, max: impl Into<Vec3>) -> Vec<Polygon> {
    let (min, max) = (min.into(), max.into());
    let get_corner = |index: usize| Vec3::select(get_corner_offset(index).cmpeq(glam::IVec3::ONE), max, min);
    let faces = [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
    faces.map(|face| face.map(get_corner).into()).into()
}

/// The unit sphere, as a cube with `division_count`² quads on each face.
pub(crate) fn create_sphere(division_count: usize) -> Vec<Polygon> {
    let half_size = Vec3::splat(division_count as f32 / 2.0);
    let mut quads = Vec::new();
    for face in create_box(-half_size, half_size) {
        let [u_step, v_step] = [1, 3].map(|corner| (face[corner] - face[0]) / division_count as f32);
        for index in 0..division_count * division_count {
            let origin =
                face[0] + u_step * (index % division_count) as f32 + v_step * (index / division_count) as f32;
            quads.push(
                [origin, origin + u_step, origin + u_step + v_step, origin + v_step]
                    .map(Vec3::normalize)
                    .into(),
            );
        }
    }
    quads
}

/// Every face has vertices of its own, as at a hard edge.
pub(crate) fn format_obj(polygons: &[Polygon]) -> String {
    let mut text = String::new();
    for polygon in polygons {
        polygon.iter().for_each(|Vec3 { x, y, z }| _ = writeln!(text, "v {x} {y} {z}"));
        text.push('f');
        (1..=polygon.len()).rev().for_each(|offset| _ = write!(text, " -{offset}"));
        text.push('\n');
    }
    text
}

/// A GLB with `nodes`, of which the first is the root. Mesh 0 is `quads`, indexed, with split vertices.
fn encode_glb(quads: &[Polygon], nodes: Value, modify: impl FnOnce(&mut Value)) -> Vec<u8> {
    let positions: Vec<Vec3> = quads.concat();
    let indices: Vec<u32> =
        (0..quads.len() as u32).flat_map(|quad| [0, 1, 2, 0, 2, 3].map(|corner| 4 * quad + corner)).collect();
    let sections: [&[u8]; 2] = [bytemuck::cast_slice(&positions), bytemuck::cast_slice(&indices)];
    let binary = sections.concat();
    let mut root = json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": [0] }],
        "nodes": nodes,
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "indices": 1 }] }],
        "accessors": [
            { "bufferView": 0, "componentType": 5126, "type": "VEC3", "count": positions.len(), "min": [0, 0, 0], "max": [1, 1, 1] },
            { "bufferView": 1, "componentType": 5125, "type": "SCALAR", "count": indices.len() },
        ],
        "bufferViews": [
            { "buffer": 0, "byteLength": sections[0].len() },
            { "buffer": 0, "byteOffset": sections[0].len(), "byteLength": sections[1].len() },
        ],
        "buffers": [{ "byteLength": binary.len() }],
    });
    modify(&mut root);
    let header = gltf::binary::Header { magic: *b"glTF", version: 2, length: 0 };
    gltf::Glb { header, json: root.to_string().into_bytes().into(), bin: Some(binary.into()) }
        .to_vec()
        .unwrap()
}

fn encode_unit_cube(modify: impl FnOnce(&mut Value)) -> Vec<u8> {
    encode_glb(&create_box(Vec3::ZERO, Vec3::ONE), json!([{ "mesh": 0 }]), modify)
}

fn read_solid(name: &str, bytes: impl AsRef<[u8]>) -> Result<Solid> {
    Ok(Solid::new(&build_shells(&decode_triangles(Path::new(name), bytes.as_ref())?)?))
}

fn get_error(name: &str, bytes: impl AsRef<[u8]>) -> String {
    read_solid(name, bytes).map(drop).unwrap_err().to_string()
}

pub(crate) fn compute_box_distance(point: Vec3, min: impl Into<Vec3>, max: impl Into<Vec3>) -> f32 {
    let outside = (min.into() - point).max(point - max.into());
    outside.max(Vec3::ZERO).length() + outside.max_element().min(0.0)
}

/// Asserts that `solid` has the signed distance `sdf`, at random points and at those of a lattice through its edges.
#[track_caller]
fn assert_matches_sdf(solid: &Solid, sdf: impl Fn(Vec3) -> f32) {
    let mut random = Random::for_item(1, 0);
    let mut inside_count = 0;
    for index in 0..1500 {
        let point = Vec3::from([0; 3].map(|_| random.sample_symmetric(3.5)));
        let point = if index % 2 == 0 { point } else { point.round().with_y(point.y) };
        let (_, distance) = solid.surface.find_nearest(point, f32::MAX).unwrap();
        let actual = if solid.contains(point) { -distance } else { distance };
        assert!((actual - sdf(point)).abs() < 1e-4, "{actual} m and not {} m at {point}", sdf(point));
        inside_count += usize::from(actual < 0.0);
    }
    assert!(inside_count > 10);
}

#[test]
fn an_obj_gives_the_same_solid_however_it_is_exported() {
    let quads = create_box([-2.0, -1.0, -3.0], [2.0, 2.0, 1.0]);
    let reverse = |polygon: &Polygon| polygon.iter().copied().rev().collect::<Polygon>();
    let clean = format_obj(&quads);
    let one_flipped = [&quads[1..], &[reverse(&quads[0])]].concat();
    let groups = format!(
        "o a\nusemtl x\n{}o b\ng c\ns 1\n{}l 1 2\n",
        format_obj(&quads[..2]),
        format_obj(&quads[2..])
    );
    let variants: [Vec<u8>; 7] = [
        clean.clone().into(),
        format!("\u{feff}{}", clean.replace('\n', "\r\n")).into(),
        [b"# caf\xe9\nmtllib missing file.mtl\n", clean.replace("\nf", " 0.5 0.5 0.5 # red\nf").as_bytes()]
            .concat(),
        format!("vt 0 0\nvn 0 1 0\n{}", clean.replace("f -4 -3", "f -4/1/1 \\\n -3//1")).into(),
        format_obj(&quads.iter().map(reverse).collect::<Vec<_>>()).into(),
        format_obj(&one_flipped).into(),
        groups.into(),
    ];
    for bytes in variants {
        let solid = read_solid("ROOM.OBJ", bytes).unwrap();
        assert_matches_sdf(&solid, |point| compute_box_distance(point, [-2.0, -1.0, -3.0], [2.0, 2.0, 1.0]));
    }
}

#[test]
fn a_glb_applies_nested_and_mirroring_node_transforms_to_each_instance() {
    let rotation = Quat::from_rotation_y(0.5);
    let nodes = json!([
        { "rotation": rotation.to_array(), "translation": [0, -1, 0], "children": [1, 2] },
        { "mesh": 0, "scale": [2, 3, 2] },
        { "mesh": 0, "scale": [-3, 3, 2], "translation": [1, 0, 0] },
    ]);
    let require_extension = |root: &mut Value| root["extensionsRequired"] = json!(["KHR_texture_basisu"]);
    let solid = read_solid("a.Glb", encode_glb(&create_box(Vec3::ZERO, Vec3::ONE), nodes, require_extension))
        .unwrap();
    let to_local = Affine3A::from_rotation_translation(rotation, Vec3::NEG_Y).inverse();
    assert_matches_sdf(&solid, |point| {
        compute_box_distance(to_local.transform_point3(point), [-2.0, 0.0, 0.0], [2.0, 3.0, 2.0])
    });
}

#[test]
fn objects_that_overlap_or_touch_have_no_inner_faces() {
    // They overlap, share a face, or touch across a rounding error. Each pair is one box.
    for (first_max, second_min) in [(1.0, -1.0), (0.0, 0.0), (0.0, 2e-4)] {
        let boxes =
            [create_box([-3.0; 3], [first_max, 2.0, 2.0]), create_box([second_min, -3.0, -3.0], [2.0; 3])];
        let solid = read_solid("a.obj", format_obj(&boxes.concat())).unwrap();
        for point in [Vec3::new(0.5, -0.5, -0.5), Vec3::new(-0.25, -2.5, 0.0), Vec3::new(1.0, 1.0, 4.0)] {
            let expected = compute_box_distance(point, [-3.0; 3], [2.0; 3]);
            let (_, distance) = solid.surface.find_nearest(point, f32::MAX).unwrap();
            assert!(
                (distance - expected.abs()).abs() < 1e-4 && solid.contains(point) == (expected < 0.0),
                "{point}"
            );
        }
    }
}

#[test]
fn a_nested_shell_is_a_cavity_only_if_its_winding_is_opposite() {
    let [outer, inner] = [3.0, 1.0].map(|half_size| create_box([-half_size; 3], [half_size; 3]));
    let get_distance =
        |point: Vec3, half_size: f32| compute_box_distance(point, [-half_size; 3], [half_size; 3]);
    let filled = read_solid("a.obj", format_obj(&[outer.clone(), inner.clone()].concat())).unwrap();
    assert_matches_sdf(&filled, |point| get_distance(point, 3.0));
    let inverted = inner.into_iter().map(|quad| quad.into_iter().rev().collect()).collect();
    let hollow = read_solid("a.obj", format_obj(&[outer, inverted].concat())).unwrap();
    assert_matches_sdf(&hollow, |point| get_distance(point, 3.0).max(-get_distance(point, 1.0)));
}

#[test]
fn a_concave_face_covers_only_its_inside() {
    // An L-shaped prism. A fan from the first corner would cross the notch.
    let outline = [[3, -3], [3, -1], [-1, -1], [-1, 3], [-3, 3], [-3, -3]];
    let [bottom, top]: [Polygon; 2] =
        [-2.0, 2.0].map(|y| outline.map(|[x, z]| Vec3::new(x as f32, y, z as f32)).into());
    let mut polygons: Vec<Polygon> = (0..6)
        .map(|index| vec![bottom[index], top[index], top[(index + 1) % 6], bottom[(index + 1) % 6]])
        .collect();
    polygons.extend([bottom, top.into_iter().rev().collect()]);
    let solid = read_solid("a.obj", format_obj(&polygons)).unwrap();
    let notch = Vec3::new(0.0, -2.0, -0.5);
    assert!((solid.surface.find_nearest(notch, f32::MAX).unwrap().1 - 0.5).abs() < 1e-5);
    assert!(solid.contains(Vec3::new(2.0, 0.0, -2.0)) && !solid.contains(Vec3::ZERO));
}

#[test]
fn errors_give_the_cause() {
    let cube = create_box(Vec3::ZERO, Vec3::ONE);
    let doubled = [cube[0].clone(), cube[0].iter().copied().rev().collect()];
    for (name, bytes, cause) in [
        ("a.obj", format_obj(&cube[1..]).into_bytes(), "the mesh is open: 4 edges"),
        ("a.obj", format_obj(&doubled).into(), "encloses no volume"),
        ("a.obj", Vec::new(), "no triangles"),
        ("a.obj", b"v 0 0 0\nf 1 2 3".into(), "not a valid OBJ"),
        ("a.obj", format_obj(&cube).replace("v 1 1 1", "v 1 nan 1").into(), "not finite"),
        ("a.fbx", Vec::new(), ".glb or .obj"),
        ("a.glb", b"glTF\x02\0\0\0\0\0\0\0".into(), "no GLB header"),
        ("a.glb", encode_unit_cube(|root| root["accessors"][1]["count"] = 30.into()), "the mesh is open"),
        ("a.glb", encode_unit_cube(|root| root["accessors"][0]["count"] = 8.into()), "past the last vertex"),
        ("a.glb", encode_unit_cube(|root| root["accessors"][1]["componentType"] = 5126.into()), "accessor 1"),
        ("a.glb", encode_unit_cube(|root| root["nodes"][0]["children"] = json!([0])), "several parents"),
        ("a.glb", encode_unit_cube(|root| root["buffers"][0]["uri"] = "a.bin".into()), "binary chunk"),
        (
            "a.glb",
            encode_unit_cube(|root| root["extensionsRequired"] = json!(["KHR_draco_mesh_compression"])),
            "without mesh compression",
        ),
    ] {
        let message = get_error(name, bytes);
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn files_past_a_limit_are_refused_before_they_are_decoded() {
    assert!(get_error("a.obj", vec![0; MAX_STAMP_FILE_BYTES as usize + 1]).contains("67108864 bytes"));
    // The faces refer to no vertices, which would be another error later.
    assert!(
        get_error("a.obj", "f 1 2 3 4\n".repeat(MAX_STAMP_TRIANGLES / 2 + 1))
            .contains("at most 250000 triangles")
    );
    assert!(get_error("a.obj", format!("f{}", " 1".repeat(1025))).contains("at most 1024 corners"));
    let sphere = create_sphere(10);
    let instance_count = MAX_STAMP_TRIANGLES / (2 * sphere.len()) + 1;
    let mut nodes = vec![json!({ "children": Vec::from_iter(1..=instance_count) })];
    nodes.resize(instance_count + 1, json!({ "mesh": 0 }));
    assert!(
        get_error("a.glb", encode_glb(&sphere, nodes.into(), |_| ())).contains("at most 250000 triangles")
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(1024) })]

    #[test]
    fn a_corrupted_file_gives_an_error_or_a_finite_solid(
        is_glb: bool,
        corruptions in vec((any::<prop::sample::Index>(), prop_oneof![b'0'..=b'9', any::<u8>()]), 1..4),
    ) {
        let (name, mut bytes) = match is_glb {
            true => ("a.glb", encode_unit_cube(|_| ())),
            false => ("a.obj", format_obj(&create_box(Vec3::ZERO, Vec3::ONE)).into()),
        };
        for (index, value) in corruptions {
            *index.get_mut(&mut bytes) = value;
        }
        if let Ok(solid) = read_solid(name, bytes) {
            prop_assert!(solid.surface.triangles.as_flattened().iter().all(|corner| corner.is_finite()));
        }
    }
}
