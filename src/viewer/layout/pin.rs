//! One view of all the recipe's lists that the layout editor changes.

use glam::Vec3;

use super::shape::PinShape;
use crate::{
    Error, Recipe, Result,
    plan::{FLOOR_DEPTH, MIN_CHAMBER_HEIGHT},
    recipe::{AreaShape, Item, ItemSchema, Kind, Parameter, PassagePin, Value},
};

/// The size at which a passage with no `width` or `height` is drawn, in metres.
const NOMINAL_PASSAGE_SIZE: f32 = 2.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PinKind {
    Entrance,
    Chamber,
    Passage,
    KeepOut,
    Area,
    Stamp,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PinId {
    pub kind: PinKind,
    pub index: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Pin {
    pub id: PinId,
    /// Empty for none.
    pub name: String,
    pub shape: PinShape,
    /// The positions at which a passage can end by name.
    pub endpoints: Vec<Endpoint>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Endpoint {
    /// The value of `from` or `to` that refers to it. It is empty while the pin has no name.
    pub name: String,
    pub position: Vec3,
}

impl PinKind {
    /// The recipe key of the list.
    pub fn key(self) -> &'static str {
        match self {
            Self::Entrance => "pins.entrances",
            Self::Chamber => "pins.chambers",
            Self::Passage => "pins.passages",
            Self::KeepOut => "pins.keep_out",
            Self::Area => "areas",
            Self::Stamp => "stamps",
        }
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Entrance => "Entrance",
            Self::Chamber => "Chamber",
            Self::Passage => "Passage",
            Self::KeepOut => "Keep-out",
            Self::Area => "Area",
            Self::Stamp => "Stamp",
        }
    }

    pub fn get_schema(self) -> Result<&'static ItemSchema> {
        match Parameter::find(self.key())?.kind {
            Kind::List { item, .. } => Ok(item),
            _ => Err(Error::internal(format!("`{}` is not a list of tables", self.key()))),
        }
    }

    /// The parameter of an item with this `key`.
    pub fn find_parameter(self, key: &str) -> Result<&'static Parameter<Item>> {
        let parameter = self.get_schema()?.parameters.iter().find(|parameter| parameter.key == key);
        parameter.ok_or_else(|| Error::internal(format!("`{}` has no key `{key}`", self.key())))
    }

    pub fn get_items(self, recipe: &Recipe) -> Result<Vec<Item>> {
        Ok(if let Value::List(items) = Parameter::find(self.key())?.get(recipe) { items } else { Vec::new() })
    }

    pub fn set_items(self, recipe: &mut Recipe, items: Vec<Item>) -> Result<()> {
        Parameter::find(self.key())?.set(recipe, Value::List(items))
    }
}

impl PinId {
    /// The recipe key of the pin, as errors spell it.
    pub fn key(self) -> String {
        format!("{}[{}]", self.kind.key(), self.index)
    }

    /// Fails if the list has no item at this index.
    pub fn find_pin(self, recipe: &Recipe) -> Result<Pin> {
        let pin = list_pins(recipe).into_iter().find(|pin| pin.id == self);
        pin.ok_or_else(|| Error::invalid_state(format!("`{}` does not exist", self.key())))
    }

    pub fn get_item(self, recipe: &Recipe) -> Result<Item> {
        self.find_pin(recipe)?;
        Ok(self.kind.get_items(recipe)?.swap_remove(self.index))
    }

    /// Sets one key of the pin, and nothing that refers to it.
    pub fn set_value(self, recipe: &mut Recipe, key: &str, value: Value) -> Result<()> {
        let mut items = self.kind.get_items(recipe)?;
        if let Some(item) = items.get_mut(self.index) {
            // `set_items` checks the range, and reports the full key.
            (self.kind.find_parameter(key)?.write)(item, value);
        }
        self.kind.set_items(recipe, items)
    }
}

impl Pin {
    /// The name, or else the key.
    pub fn label(&self) -> String {
        if self.name.is_empty() {
            self.id.key().trim_start_matches("pins.").to_owned()
        } else {
            self.name.clone()
        }
    }
}

/// Every pin, with entrances, chambers and stamps before the passages that end at them.
pub fn list_pins(recipe: &Recipe) -> Vec<Pin> {
    let create_pin = |kind, index, name: &str, shape: PinShape| {
        let position = shape.position().filter(|_| matches!(kind, PinKind::Entrance | PinKind::Chamber));
        let endpoints = Vec::from_iter(position.map(|position| Endpoint { name: name.into(), position }));
        Pin { id: PinId { kind, index }, name: name.into(), shape, endpoints }
    };
    let mut pins = Vec::new();
    for (index, pin) in recipe.pins.entrances.iter().enumerate() {
        pins.push(create_pin(PinKind::Entrance, index, &pin.name, PinShape::Point(pin.position.into())));
    }
    for (index, pin) in recipe.pins.chambers.iter().enumerate() {
        let nominal_height = (FLOOR_DEPTH + pin.radius / 2.0).max(MIN_CHAMBER_HEIGHT);
        let height = select_size(&[pin.height], nominal_height);
        let shape = PinShape::Chamber { position: pin.position.into(), radius: pin.radius, height };
        pins.push(create_pin(PinKind::Chamber, index, &pin.name, shape));
    }
    for (index, stamp) in recipe.stamps.iter().enumerate() {
        let doorways = stamp.doorways.iter().filter(|doorway| !doorway.name.trim().is_empty());
        let endpoints = doorways.map(|doorway| Endpoint {
            name: doorway.name.clone(),
            position: stamp.compute_doorway_centre(doorway),
        });
        let pin = create_pin(PinKind::Stamp, index, &stamp.name, PinShape::Point(stamp.position.into()));
        pins.push(Pin { endpoints: endpoints.collect(), ..pin });
    }
    for (index, pin) in recipe.pins.passages.iter().enumerate() {
        let shape = PinShape::Passage {
            points: resolve_points(recipe, pin),
            width: select_size(&[pin.width, pin.height], NOMINAL_PASSAGE_SIZE),
            height: select_size(&[pin.height, pin.width], NOMINAL_PASSAGE_SIZE),
        };
        pins.push(create_pin(PinKind::Passage, index, &pin.name, shape));
    }
    for (index, pin) in recipe.pins.keep_out.iter().enumerate() {
        let shape = PinShape::Box([pin.min.into(), pin.max.into()]);
        pins.push(create_pin(PinKind::KeepOut, index, &pin.name, shape));
    }
    for (index, area) in recipe.areas.iter().enumerate() {
        let (centre, half_size) = (Vec3::from(area.position), Vec3::from(area.size) / 2.0);
        let shape = match area.shape {
            AreaShape::Box => PinShape::Box([centre - half_size, centre + half_size]),
            AreaShape::Sphere => PinShape::Sphere { centre, radius: area.radius },
        };
        pins.push(create_pin(PinKind::Area, index, &area.name, shape));
    }
    pins
}

/// The centre line of `passage` with its named ends. It is empty if a name does not resolve.
pub fn resolve_points(recipe: &Recipe, passage: &PassagePin) -> Vec<Vec3> {
    recipe.resolve_passage_points(passage).unwrap_or_default().into_iter().map(Vec3::from).collect()
}

/// The first of `sizes` that is specified, or else `nominal_size`.
fn select_size(sizes: &[f32], nominal_size: f32) -> f32 {
    sizes.iter().copied().find(|&size| size > 0.0).unwrap_or(nominal_size)
}
