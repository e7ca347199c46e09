use glam::IVec2;
use serde_json::Value;

use super::tiled::TILE_SIZE_PIXELS;
use crate::tiles::{CavernRecipe, CavernStyle, LayersPreset, LayersRecipe, Object, TileMap, TileRecipe};

/// Text that XML must escape.
const SPECIAL_CHARACTERS: &str = "<a href=\"x\">&\n é";

fn generate_maps() -> [TileMap; 2] {
    let mut cavern = CavernRecipe { style: CavernStyle::Grotto, ..Default::default() }.generate().unwrap();
    let mut chest = Object::new("loot & more", SPECIAL_CHARACTERS, IVec2::new(3, 4), None);
    chest.properties.insert("note".into(), SPECIAL_CHARACTERS.into());
    cavern.objects.push(chest);
    [cavern, LayersRecipe::preset(LayersPreset::Level).generate().unwrap()]
}

fn save_and_read_json(map: &TileMap, path: &std::path::Path) -> Value {
    map.save(path).unwrap();
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

/// The `tiled` crate reads only TMX, so the TMJ is compared with the loaded TMX.
#[test]
fn tmx_loads_in_the_tiled_crate_and_matches_the_tmj() {
    let directory = tempfile::tempdir().unwrap();
    for map in generate_maps() {
        map.save(directory.path().join("a&b.tmx")).unwrap();
        let loaded = ::tiled::Loader::new().load_tmx_map(directory.path().join("a&b.tmx")).unwrap();
        let json_map = save_and_read_json(&map, &directory.path().join("a&b.tmj"));
        assert_eq!([loaded.width, loaded.height], map.tiles.size().as_uvec2().to_array());
        assert!(json_map["width"] == loaded.width && json_map["height"] == loaded.height);
        assert_eq!(loaded.properties["recipe"], ::tiled::PropertyValue::StringValue(map.recipe_toml()));
        let image = loaded.tilesets()[0].image.as_ref().unwrap();
        assert_eq!(
            image::image_dimensions(&image.source).unwrap(),
            (image.width as u32, image.height as u32)
        );
        assert_eq!(image.source, directory.path().join(json_map["tilesets"][0]["image"].as_str().unwrap()));

        let tiles = loaded.get_layer(0).unwrap().as_tile_layer().unwrap();
        for (index, position) in map.tiles.positions().enumerate() {
            let tile = tiles.get_tile(position.x, position.y).unwrap();
            assert_eq!(tile.get_tile().unwrap().user_type, map.tiles[position].name());
            assert_eq!(json_map["layers"][0]["data"][index], tile.id() + 1);
        }

        let mut object_count = 0;
        for (layer, json_layer) in loaded.layers().zip(json_map["layers"].as_array().unwrap()).skip(1) {
            let mut expected_objects = map.objects.iter().filter(|object| object.layer == layer.name);
            for (index, object) in layer.as_object_layer().unwrap().objects().enumerate() {
                let json_object = &json_layer["objects"][index];
                assert!(json_object["id"] == object.id() && json_object["type"] == object.user_type);
                assert_eq!(json_object["x"].as_f64().unwrap() as f32, object.x);
                if let Some(expected) = expected_objects.next() {
                    assert_eq!(
                        (
                            &expected.kind,
                            (expected.position.y - expected.size.y / 2.0) * TILE_SIZE_PIXELS as f32
                        ),
                        (&object.name, object.y)
                    );
                    assert_eq!(expected.properties.len(), object.properties.len());
                }
                object_count += 1;
            }
        }
        assert_eq!(object_count, map.objects.len() + map.shores().len());
    }
}

#[test]
fn level_json_matches_the_map_regenerated_from_its_recipe() {
    let [cavern, _] = generate_maps();
    let directory = tempfile::tempdir().unwrap();
    let level = save_and_read_json(&cavern, &directory.path().join("level.json"));
    let regenerated = CavernRecipe::from_toml(level["recipe"].as_str().unwrap()).unwrap().generate().unwrap();
    assert_eq!(regenerated.tiles, cavern.tiles);
    assert_eq!(
        level["tiles"][40],
        regenerated.to_text().lines().nth(40).unwrap().replace(['E', 'B', 'P'], ".")
    );
    let pack = &level["packs"][11];
    let expected = &regenerated.population.packs[11];
    assert_eq!(pack["position"], serde_json::json!(regenerated.pack_tiles()[11]));
    assert!(pack["zone"] == "lair" && pack["budget"] == expected.budget && pack["spent"] == expected.spent);
    assert_eq!(pack["members"][1]["name"], expected.members[1].name);
    for (key, outlines) in [
        ("collision", regenerated.collision_outlines()),
        ("walls", regenerated.wall_outlines()),
        ("shores", regenerated.shores()),
    ] {
        assert_eq!(level[key].as_array().unwrap().len(), outlines.len());
        assert_eq!(level[key][0]["points"][1][0].as_f64().unwrap() as f32, outlines[0].points[1].x);
    }
}

#[test]
fn cavern_glb_has_one_mesh_per_material_and_layers_rejects_glb() {
    let [cavern, world] = generate_maps();
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("map.glb");
    assert!(world.save(&path).unwrap_err().to_string().contains(".tmj") && !path.exists());
    cavern.save(&path).unwrap();
    let glb = gltf::Gltf::open(path).unwrap();
    let names: Vec<_> = glb.meshes().filter_map(|mesh| mesh.name()).collect();
    assert_eq!(names, ["rock", "floor", "liquid", "causeway"]);
    let primitive = glb.meshes().next().unwrap().primitives().next().unwrap();
    let positions = primitive.reader(|_| glb.blob.as_deref()).read_positions().unwrap();
    assert!(positions.map(glam::Vec3::from).eq(cavern.solids().swap_remove(0).positions));
    // The default `packs.count`.
    assert_eq!(glb.nodes().filter(|node| node.name().unwrap().starts_with("pack_")).count(), 12);
}
