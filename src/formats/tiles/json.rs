//! Level JSON of a tile map.

use std::io::Write;

use glam::IVec2;
use serde_json::{Value, json};

use crate::{
    formats::GENERATOR,
    populate::{Pack, Zone},
    tiles::{Arena, Chamber, Object, Outline, TileMap},
};

#[derive(serde::Serialize)]
struct MapLevelJson<'a> {
    version: u32,
    generator: &'static str,
    kind: &'static str,
    seed: u32,
    width: i32,
    height: i32,
    origin: IVec2,
    wraps: bool,
    tiles: Vec<String>,
    entrance: Option<IVec2>,
    arena: Option<Arena>,
    chambers: &'a [Chamber],
    zones: &'a [Zone],
    packs: Vec<Value>,
    route: &'a [IVec2],
    objects: &'a [Object],
    collision: Vec<Outline>,
    walls: Vec<Outline>,
    shores: Vec<Outline>,
    recipe: String,
}

/// Serialises `pack` as in the level JSON of a cave, but with integer tile coordinates as positions.
fn serialize_pack(pack: &Pack) -> Value {
    let mut value = json!(pack);
    value["position"] = json!(pack.position.truncate().as_ivec2());
    for (index, member) in pack.members.iter().enumerate() {
        value["members"][index]["position"] = json!(member.position.truncate().as_ivec2());
    }
    value
}

pub(super) fn write_level_json(map: &TileMap, out: &mut dyn Write) -> std::io::Result<()> {
    let level = MapLevelJson {
        version: 1,
        generator: GENERATOR,
        kind: map.kind(),
        seed: map.seed(),
        width: map.tiles.size().x,
        height: map.tiles.size().y,
        origin: map.origin,
        wraps: map.wraps,
        tiles: map.tiles.rows().map(|row| row.iter().map(|tile| tile.glyph()).collect()).collect(),
        entrance: map.entrance,
        arena: map.arena,
        chambers: &map.chambers,
        zones: &map.population.zones,
        packs: map.population.packs.iter().map(serialize_pack).collect(),
        route: &map.route,
        objects: &map.objects,
        collision: map.collision_outlines(),
        walls: map.wall_outlines(),
        shores: map.shores(),
        recipe: map.recipe_toml(),
    };
    serde_json::to_writer(&mut *out, &level)?;
    writeln!(out)
}
