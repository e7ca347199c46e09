//! Export for the Tiled editor. The map is built as JSON (TMJ); the XML form (TMX) mostly uses the same names.

use std::io::{Result, Write};

use serde::Serialize;
use serde_json::{Value, json};

use crate::tiles::{Object, Outline, Tile, TileMap};

/// The side of a tile in the tileset image.
pub(super) const TILE_SIZE_PIXELS: u32 = 16;
/// The global id of the first tile. Tiled reserves 0 for an empty cell.
const FIRST_TILE_ID: u8 = 1;

#[derive(Serialize)]
pub(super) struct TiledMap {
    #[serde(flatten)]
    fields: Value,
    tilesets: [Value; 1],
    layers: Vec<TiledLayer>,
}

#[derive(Serialize)]
struct TiledLayer {
    #[serde(flatten)]
    fields: Value,
    /// Global tile ids in row order. Empty for an object layer.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    data: Vec<u8>,
}

fn create_property(name: &str, value: &Value) -> Value {
    let (kind, value) = match value {
        Value::Bool(_) => ("bool", value.clone()),
        Value::Number(number) if number.as_i64().is_some_and(|integer| i32::try_from(integer).is_ok()) => {
            ("int", value.clone())
        }
        Value::Number(_) => ("float", value.clone()),
        Value::String(_) => ("string", value.clone()),
        _ => ("string", value.to_string().into()),
    };
    json!({ "name": name, "type": kind, "value": value })
}

fn create_marker_object(object: &Object) -> Value {
    let corner = (object.position - object.size / 2.0) * TILE_SIZE_PIXELS as f32;
    let size = object.size * TILE_SIZE_PIXELS as f32;
    let properties: Value =
        object.properties.iter().map(|(name, value)| create_property(name, value)).collect();
    let shape = if size == glam::Vec2::ZERO { "point" } else { "ellipse" };
    json!({
        "name": object.kind, "type": object.kind, "x": corner.x, "y": corner.y, "width": size.x, "height": size.y,
        shape: true, "properties": properties,
    })
}

/// Converts a length in tiles to pixels, rounded to two decimals.
fn to_pixels(tiles: f32) -> f64 {
    (f64::from(tiles * TILE_SIZE_PIXELS as f32) * 100.0).round() / 100.0
}

fn create_shore_object(outline: &Outline) -> Value {
    let points: Value = outline
        .points
        .iter()
        .map(|point| json!({ "x": to_pixels(point.x), "y": to_pixels(point.y) }))
        .collect();
    json!({ "name": "", "type": "shore", "x": 0, "y": 0, "width": 0, "height": 0, "polygon": points })
}

/// One object layer for each layer name in use. Object ids start at 1.
fn create_object_layers(map: &TileMap, shores: &[Outline]) -> impl Iterator<Item = TiledLayer> {
    let markers = map.objects.iter().map(|object| (object.layer.as_str(), create_marker_object(object)));
    let polygons = shores.iter().map(|outline| ("shores", create_shore_object(outline)));
    let mut objects_by_layer = serde_json::Map::new();
    for ((layer_name, mut object), id) in markers.chain(polygons).zip(1..) {
        object["id"] = json!(id);
        object["rotation"] = json!(0);
        object["visible"] = json!(true);
        if let Value::Array(objects) = objects_by_layer.entry(layer_name).or_insert(json!([])) {
            objects.push(object);
        }
    }
    objects_by_layer.into_iter().map(|(name, objects)| TiledLayer {
        fields: json!({ "type": "objectgroup", "name": name, "draworder": "topdown", "objects": objects }),
        data: Vec::new(),
    })
}

fn create_tileset(image_name: &str) -> Value {
    let tiles = Tile::ALL.map(|tile| {
        let passable = create_property("passable", &tile.is_passable().into());
        json!({ "id": tile as u8, "type": tile.name(), "properties": [passable] })
    });
    json!({
        "firstgid": FIRST_TILE_ID, "name": "speleo", "tilewidth": TILE_SIZE_PIXELS, "tileheight": TILE_SIZE_PIXELS,
        "margin": 0, "spacing": 0, "tilecount": Tile::ALL.len(), "columns": Tile::ALL.len(), "tiles": tiles,
        "image": image_name, "imagewidth": Tile::ALL.len() as u32 * TILE_SIZE_PIXELS,
        "imageheight": TILE_SIZE_PIXELS,
    })
}

impl TiledMap {
    /// `tileset_name` is the file name of the tileset image.
    pub fn new(map: &TileMap, tileset_name: &str) -> Self {
        let [width, height] = map.tiles.size().to_array();
        let shores = map.shores();
        let mut layers = vec![TiledLayer {
            fields: json!({ "type": "tilelayer", "name": "tiles", "width": width, "height": height }),
            data: map.tiles.cells().iter().map(|&tile| tile as u8 + FIRST_TILE_ID).collect(),
        }];
        layers.extend(create_object_layers(map, &shores));
        for (layer, id) in layers.iter_mut().zip(1..) {
            for (key, value) in [("id", id), ("x", 0), ("y", 0), ("opacity", 1)] {
                layer.fields[key] = value.into();
            }
            layer.fields["visible"] = true.into();
        }
        let properties = [
            ("recipe", map.recipe_toml().into()),
            ("wraps", map.wraps.into()),
            ("origin_x", map.origin.x.into()),
            ("origin_y", map.origin.y.into()),
        ];
        Self {
            fields: json!({
                "type": "map", "version": "1.10", "tiledversion": "1.10.0",
                "orientation": "orthogonal", "renderorder": "right-down",
                "infinite": false, "width": width, "height": height,
                "tilewidth": TILE_SIZE_PIXELS, "tileheight": TILE_SIZE_PIXELS,
                "nextlayerid": layers.len() + 1, "nextobjectid": map.objects.len() + shores.len() + 1,
                "properties": properties.map(|(name, value)| create_property(name, &value)),
            }),
            tilesets: [create_tileset(tileset_name)],
            layers,
        }
    }

    pub fn write_json(&self, out: &mut dyn Write) -> Result<()> {
        serde_json::to_writer(&mut *out, self)?;
        writeln!(out)
    }

    pub fn write_xml(&self, out: &mut dyn Write) -> Result<()> {
        let [tileset] = &self.tilesets;
        writeln!(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>")?;
        write_element(out, "map", &self.fields, &["type"], |out| {
            write_element(out, "tileset", tileset, &["image", "imagewidth", "imageheight"], |out| {
                let image = json!({
                    "source": tileset["image"], "width": tileset["imagewidth"], "height": TILE_SIZE_PIXELS,
                });
                write_leaf_element(out, "image", &image)?;
                iter_array(&tileset["tiles"]).try_for_each(|tile| write_leaf_element(out, "tile", tile))
            })?;
            self.layers.iter().try_for_each(|layer| layer.write_xml(out))
        })
    }
}

impl TiledLayer {
    fn write_xml(&self, out: &mut dyn Write) -> Result<()> {
        if self.data.is_empty() {
            return write_element(out, "objectgroup", &self.fields, &["type"], |out| {
                iter_array(&self.fields["objects"]).try_for_each(|object| write_object(out, object))
            });
        }
        // Every tile id is a single digit.
        let csv: Vec<u8> = self.data.iter().flat_map(|&id| [b',', b'0' + id]).skip(1).collect();
        write_element(out, "layer", &self.fields, &["type"], |out| {
            write_element(out, "data", &json!({ "encoding": "csv" }), &[], |out| out.write_all(&csv))
        })
    }
}

fn write_object(out: &mut dyn Write, object: &Value) -> Result<()> {
    const SHAPE_FLAGS: [&str; 2] = ["point", "ellipse"];
    write_element(out, "object", object, &SHAPE_FLAGS, |out| {
        match SHAPE_FLAGS.into_iter().find(|&flag| object[flag] == true) {
            Some(shape) => write_leaf_element(out, shape, &Value::Null),
            None => {
                let points: Vec<_> = iter_array(&object["polygon"])
                    .map(|point| format!("{},{}", point["x"], point["y"]))
                    .collect();
                write_leaf_element(out, "polygon", &json!({ "points": points.join(" ") }))
            }
        }
    })
}

fn iter_array(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn write_leaf_element(out: &mut dyn Write, tag: &str, fields: &Value) -> Result<()> {
    write_element(out, tag, fields, &[], |_| Ok(()))
}

/// Writes an XML element. The scalars of `fields` that are not `excluded` become attributes, and
/// `fields["properties"]` becomes the first child.
fn write_element(
    out: &mut dyn Write,
    tag: &str,
    fields: &Value,
    excluded: &[&str],
    write_children: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    write!(out, "<{tag}")?;
    for (name, value) in
        fields.as_object().into_iter().flatten().filter(|(name, _)| !excluded.contains(&name.as_str()))
    {
        match value {
            Value::String(text) => write!(out, " {name}=\"{}\"", escape_xml(text))?,
            // TMX spells a boolean as 0 or 1, except in the value of a property.
            Value::Bool(flag) if name != "value" => write!(out, " {name}=\"{}\"", u8::from(*flag))?,
            Value::Bool(_) | Value::Number(_) => write!(out, " {name}=\"{value}\"")?,
            _ => {}
        }
    }
    write!(out, ">")?;
    if iter_array(&fields["properties"]).next().is_some() {
        write!(out, "<properties>")?;
        iter_array(&fields["properties"])
            .try_for_each(|property| write_leaf_element(out, "property", property))?;
        writeln!(out, "</properties>")?;
    }
    write_children(out)?;
    writeln!(out, "</{tag}>")
}

/// Escapes an attribute value. Control characters that XML cannot represent become U+FFFD.
fn escape_xml(text: &str) -> String {
    let mut escaped_text = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '&' | '<' | '>' | '"' | '\n' | '\r' | '\t' => {
                escaped_text += &format!("&#{};", u32::from(character))
            }
            '\0'..' ' | '\u{fffe}' | '\u{ffff}' => escaped_text.push(char::REPLACEMENT_CHARACTER),
            _ => escaped_text.push(character),
        }
    }
    escaped_text
}
