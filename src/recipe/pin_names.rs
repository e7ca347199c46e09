//! The names of pins, and the references that pins make by name. Names match in any letter case.

use super::{pins::PassagePin, table::Recipe};
use crate::{Error, Result};

/// The centre line of a passage that has no `points`, `from` or `to`.
const DEFAULT_POINTS: [[f32; 3]; 2] = [[-2.0, 0.0, 0.0], [2.0, 0.0, 0.0]];

/// The form in which names are compared. Empty for no name.
pub(crate) fn normalize_name(name: &str) -> String {
    name.trim().to_lowercase()
}

fn format_names<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let quoted: Vec<String> = names.filter(|name| !name.is_empty()).map(|name| format!("{name:?}")).collect();
    if quoted.is_empty() { "there are none".into() } else { quoted.join(", ") }
}

impl Recipe {
    /// The name and the position of everything that a passage's `from` or `to` can refer to.
    fn list_named_positions(&self) -> Vec<(String, [f32; 3])> {
        let entrances = self.pins.entrances.iter().map(|pin| (pin.name.clone(), pin.position));
        let chambers = self.pins.chambers.iter().map(|pin| (pin.name.clone(), pin.position));
        entrances.chain(chambers).chain(self.iterate_doorway_positions()).collect()
    }

    /// The position of the pinned entrance, the pinned chamber or the doorway called `name`.
    pub fn find_named_position(&self, name: &str) -> Option<[f32; 3]> {
        let name = Some(normalize_name(name)).filter(|name| !name.is_empty())?;
        let mut positions = self.list_named_positions().into_iter();
        positions.find(|(other, _)| normalize_name(other) == name).map(|(_, position)| position)
    }

    /// The whole centre line of `pin`: the position of its `from`, its `points`, and the position of its `to`.
    pub fn resolve_passage_points(&self, pin: &PassagePin) -> Result<Vec<[f32; 3]>> {
        let resolve_end = |field: &str, name: &str| {
            if name.trim().is_empty() {
                return Ok(None);
            }
            self.find_named_position(name).map(Some).ok_or_else(|| {
                let index = self.pins.passages.iter().position(|other| other == pin).unwrap_or_default();
                let names = format_names(self.list_named_positions().iter().map(|(name, _)| name.as_str()));
                let allowed = format!("the name of a pinned chamber or entrance, or of a doorway: {names}");
                Error::invalid_value(&format!("pins.passages[{index}].{field}"), format!("{name:?}"), allowed)
            })
        };
        let (from, to) = (resolve_end("from", &pin.from)?, resolve_end("to", &pin.to)?);
        let points: Vec<[f32; 3]> = from.into_iter().chain(pin.points.iter().copied()).chain(to).collect();
        Ok(if points.is_empty() { DEFAULT_POINTS.into() } else { points })
    }

    /// Checks that no two pins, stamps or doorways have the same name.
    pub(crate) fn check_pin_names(&self) -> Result<()> {
        let pins = &self.pins;
        let mut lists: Vec<(String, Vec<&String>)> = vec![
            ("pins.entrances".into(), pins.entrances.iter().map(|pin| &pin.name).collect()),
            ("pins.chambers".into(), pins.chambers.iter().map(|pin| &pin.name).collect()),
            ("pins.passages".into(), pins.passages.iter().map(|pin| &pin.name).collect()),
            ("pins.keep_out".into(), pins.keep_out.iter().map(|pin| &pin.name).collect()),
            ("stamps".into(), self.stamps.iter().map(|stamp| &stamp.name).collect()),
        ];
        lists.extend(self.stamps.iter().enumerate().map(|(index, stamp)| {
            (
                format!("stamps[{index}].doorways"),
                stamp.doorways.iter().map(|doorway| &doorway.name).collect(),
            )
        }));
        let mut keys_by_name = std::collections::BTreeMap::new();
        for (list, names) in lists {
            for (index, name) in names.into_iter().enumerate().filter(|(_, name)| !name.trim().is_empty()) {
                let key = format!("{list}[{index}].name");
                if let Some(other) = keys_by_name.insert(normalize_name(name), key.clone()) {
                    let allowed = format!("a name that differs from `{other}`");
                    return Err(Error::invalid_value(&key, format!("{name:?}"), allowed));
                }
            }
        }
        Ok(())
    }

    /// For each of `pins.chambers`, the index in `population.zones` of its `zone`, if it has one.
    pub(crate) fn resolve_chamber_zones(&self) -> Result<Vec<Option<usize>>> {
        let zones = &self.population.zones;
        let chambers = self.pins.chambers.iter().enumerate().map(|(index, pin)| {
            let name = normalize_name(&pin.zone);
            if name.is_empty() {
                return Ok(None);
            }
            zones.iter().position(|zone| normalize_name(&zone.name) == name).map(Some).ok_or_else(|| {
                let names = format_names(zones.iter().map(|zone| zone.name.as_str()));
                let allowed = format!("the name of one of `population.zones`: {names}");
                Error::invalid_value(
                    &format!("pins.chambers[{index}].zone"),
                    format!("{:?}", pin.zone),
                    allowed,
                )
            })
        });
        chambers.collect()
    }
}
