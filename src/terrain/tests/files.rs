//! Reading heightmaps, and writing the terrain's files.

use std::{io::Cursor, path::Path};

use glam::Vec2;
use image::{DynamicImage, GrayImage, ImageBuffer, ImageFormat, Luma};
use proptest::prelude::*;

use super::{create_small_recipe, generate_cave};
use crate::{
    Plan, Result,
    formats::{Output, Written},
    recipe::{InputFiles, Terrain},
    terrain::{Heightmap, MAX_HEIGHTMAP_SIDE, load_heightmap},
};

fn load_bytes(name: &str, bytes: Vec<u8>, terrain: Terrain) -> Result<Heightmap> {
    let mut files = InputFiles::default();
    files.insert(name, bytes);
    load_heightmap(&Terrain { heightmap: name.into(), ..terrain }, &files).map(Option::unwrap)
}

fn encode_png(image: impl Into<DynamicImage>) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image.into().write_to(&mut bytes, ImageFormat::Png).unwrap();
    bytes.into_inner()
}

#[test]
fn png_and_raw_files_give_the_same_placed_heights() {
    let samples = vec![0u16, 13107, 26214, 39321, 52428, 65535];
    let terrain = Terrain {
        size: vec![40.0, 16.0],
        height_range: vec![-10.0, 40.0],
        offset: [100.0, 5.0, -50.0],
        raw_width: 3,
        ..Terrain::default()
    };
    let png = encode_png(ImageBuffer::<Luma<u16>, _>::from_vec(3, 2, samples.clone()).unwrap());
    let raw = samples.iter().flat_map(|sample| sample.to_le_bytes()).collect();
    let heightmap = load_bytes("HILL.PNG", png, terrain.clone()).unwrap();
    assert_eq!(heightmap, load_bytes("hill.r16", raw, terrain).unwrap());
    for (x, z, expected) in
        [(80.0, -58.0, -5.0), (120.0, -58.0, 15.0), (80.0, -42.0, 25.0), (110.0, -50.0, 25.0)]
    {
        assert!((heightmap.sample_height(Vec2::new(x, z)) - expected).abs() < 1e-4, "at {x}, {z}");
    }
}

#[test]
fn invalid_files_are_reported_with_their_name_and_cause() {
    let oversized = ImageBuffer::<Luma<u16>, _>::new(MAX_HEIGHTMAP_SIDE + 1, 2);
    for (name, bytes, raw_width, expected) in [
        ("a.raw", vec![0; 2 * 33 * 33 + 2], 0, "2180 bytes, which is not a square"),
        ("a.raw", vec![0; 2 * 33 * 33 + 1], 0, "not a square"),
        ("a.raw", vec![0; 100], 8, "not a whole number of rows"),
        ("a.raw", Vec::new(), 0, "0 × 0 samples"),
        ("a.png", encode_png(GrayImage::new(4, 4)), 0, "needs 16"),
        ("a.png", vec![0; 32], 0, "not a valid PNG"),
        ("a.png", encode_png(oversized), 0, "8194 × 2 samples"),
    ] {
        let error =
            load_bytes(name, bytes, Terrain { raw_width, ..Terrain::default() }).unwrap_err().to_string();
        assert!(error.contains(name) && error.contains(expected), "{error}");
    }
    let missing = Terrain { heightmap: "missing.raw".into(), ..Terrain::default() };
    assert!(
        load_heightmap(&missing, &InputFiles::default()).unwrap_err().to_string().contains("missing.raw")
    );
}

#[test]
fn invalid_placements_are_reported_with_their_key() {
    for (terrain, key) in [
        (Terrain { size: vec![64.0], ..Terrain::default() }, "`terrain.size`"),
        (Terrain { height_range: vec![5.0, 5.0], ..Terrain::default() }, "`terrain.height_range`"),
        (Terrain { generate: true, ..Terrain::default() }, "`terrain.generate`"),
    ] {
        let error = load_bytes("a.raw", vec![0; 8], terrain).unwrap_err().to_string();
        assert!(error.contains(key), "{error}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(200) })]

    #[test]
    fn a_corrupted_file_is_rejected_or_has_all_its_samples(index in 0usize..90, byte: u8, length in 0usize..120, raw_width in 0u32..6) {
        let mut bytes = encode_png(ImageBuffer::from_fn(5, 4, |x, y| Luma([(x * 9001 + y * 313) as u16])));
        let index = index % bytes.len();
        bytes[index] = byte;
        bytes.truncate(length);
        if let Ok(heightmap) = load_bytes("a.raw", bytes, Terrain { raw_width, ..Terrain::default() }) {
            let [width, height] = heightmap.resolution();
            prop_assert_eq!(heightmap.samples().len() as u32, width * height);
            prop_assert!(heightmap.sample_height(Vec2::splat(1e3)).is_finite());
        }
    }
}

#[test]
fn an_export_has_the_hole_mask_and_a_heightmap_that_reads_back() {
    let mut recipe = create_small_recipe(1);
    recipe.terrain.generate = true;
    recipe.export.texture = false;
    let cave = generate_cave(&recipe, &InputFiles::default());
    let ground = cave.plan().ground().unwrap();
    let directory = tempfile::tempdir().unwrap();
    let outputs =
        ["cave.glb", "cave.ply", "cave.json"].map(|name| Output::new(directory.path().join(name)).unwrap());
    Written::commit_all(
        outputs.iter().map(|output| output.write(|file| cave.write_for(output, file)).unwrap()),
    )
    .unwrap();

    let level: serde_json::Value =
        serde_json::from_slice(&std::fs::read(outputs[2].path()).unwrap()).unwrap();
    let read_numbers = |key: &str| serde_json::from_value::<Vec<f32>>(level["terrain"][key].clone()).unwrap();
    for name in ["cave.heightmap.png", "cave.heightmap.raw"] {
        let terrain = Terrain {
            heightmap: directory.path().join(name),
            size: read_numbers("size"),
            height_range: read_numbers("height_range"),
            offset: read_numbers("offset").try_into().unwrap(),
            ..Terrain::default()
        };
        assert_eq!(
            load_heightmap(&terrain, &InputFiles::default()).unwrap().as_ref(),
            Some(ground.heightmap())
        );
        assert!(Plan::new(&crate::Recipe { terrain, ..recipe.clone() }).is_ok());
    }
    let mask_path = directory.path().join("cave.holes.png");
    let mask = image::open(&mask_path).unwrap().into_luma8();
    assert_eq!(mask, ground.build_hole_mask());
    for portal in &cave.plan().portals {
        let cell =
            ground.heightmap().to_coordinates(Vec2::new(portal.position.x, portal.position.z)).as_uvec2();
        assert_eq!(mask[(cell.x, cell.y)], Luma([0]));
    }

    // An output with the name of one of those files is refused.
    let other = Output::new(&mask_path).unwrap();
    let files = [
        outputs[1].write(|file| cave.write_for(&outputs[1], file)).unwrap(),
        other.write(|_| Ok(())).unwrap(),
    ];
    assert!(Written::commit_all(files).unwrap_err().to_string().contains("cave.holes.png"));
    assert_eq!(image::open(Path::new(&mask_path)).unwrap().into_luma8(), mask);
}

#[test]
fn the_open_ground_of_a_glb_has_its_own_material_and_includes_every_rim() {
    for is_baked in [false, true] {
        let mut recipe = create_small_recipe(1);
        recipe.terrain.generate = true;
        (recipe.export.bake, recipe.export.texel_size) = (is_baked, 0.1);
        let cave = generate_cave(&recipe, &InputFiles::default());
        let ground = cave.plan().ground().unwrap();
        let mut bytes = Vec::new();
        cave.write(crate::formats::Format::Glb, &mut bytes).unwrap();
        let glb = gltf::Gltf::from_slice(&bytes).unwrap();
        let mut triangle_counts = [0, 0];
        for primitive in
            glb.meshes().filter(|mesh| mesh.name() == Some("cave")).flat_map(|mesh| mesh.primitives())
        {
            let is_ground = primitive.material().name().unwrap().starts_with("ground");
            let reader = primitive.reader(|_| glb.blob.as_deref());
            let positions: Vec<glam::Vec3> = reader.read_positions().unwrap().map(Into::into).collect();
            triangle_counts[usize::from(is_ground)] += primitive.indices().unwrap().count() / 3;
            for position in positions {
                let point = Vec2::new(position.x, position.z);
                if is_ground {
                    assert!(position.y > ground.sample_surface(point) - 1.0, "{position} is underground");
                } else {
                    let is_on_border =
                        ground.collars().iter().any(|collar| collar.compute_inset(point).abs() < 0.01);
                    assert!(!is_on_border || !ground.is_outdoors(position), "{position} is rock on a rim");
                }
            }
        }
        assert!(triangle_counts.iter().all(|&count| count > 1000), "{triangle_counts:?}");
        assert_eq!(triangle_counts[0] + triangle_counts[1], cave.mesh().unwrap().triangles.len());
    }
}
