//! The objects that a generator adds to a map: markers, areas, packs and monsters.

use glam::{IVec2, Vec2, Vec3};
use serde_json::Value;

use super::{Object, TileMap};

impl TileMap {
    /// Adds objects for the entrance, the arena, the packs, their members and the chambers, in that order.
    pub(super) fn with_default_objects(mut self) -> Self {
        // A world's text form has only tiles, so that a part's text equals that rectangle of the whole.
        let has_glyphs = !self.is_side_view();
        if let Some(entrance) = self.entrance {
            self.objects.push(Object::new("markers", "entrance", entrance, has_glyphs.then_some('E')));
        }
        if let Some(arena) = self.arena {
            self.objects.extend([
                Object::new("markers", "boss", arena.centre, Some('B')),
                Object::new("markers", "gate", arena.gate, None),
                create_area("arena", arena.centre, Vec2::splat(2.0 * arena.radius)),
            ]);
        }
        for (index, pack) in self.population.packs.iter().enumerate() {
            let properties = [
                ("pack", index.into()),
                ("zone", pack.zone.as_str().into()),
                ("budget", pack.budget.into()),
                ("spent", pack.spent.into()),
                ("members", pack.members.len().into()),
            ];
            self.objects.push(create_point(
                "packs",
                "pack",
                pack.position,
                has_glyphs.then_some('P'),
                properties,
            ));
        }
        for (index, pack) in self.population.packs.iter().enumerate() {
            for member in &pack.members {
                let properties = [("pack", index.into()), ("species", member.name.as_str().into())];
                self.objects.push(create_point("monsters", "monster", member.position, None, properties));
            }
        }
        self.objects
            .extend(self.chambers.iter().map(|chamber| create_area("chamber", chamber.centre, chamber.size)));
        self
    }
}

fn create_area(kind: &str, centre: IVec2, size: Vec2) -> Object {
    Object { size, ..Object::new("areas", kind, centre, None) }
}

fn create_point(
    layer: &str,
    kind: &str,
    position: Vec3,
    glyph: Option<char>,
    properties: impl IntoIterator<Item = (&'static str, Value)>,
) -> Object {
    Object {
        properties: properties.into_iter().map(|(name, value)| (name.to_owned(), value)).collect(),
        ..Object::new(layer, kind, position.truncate().as_ivec2(), glyph)
    }
}
