//! Named positions where the walker can stand.

use glam::{Quat, Vec3, Vec3Swizzles};
use serde_json::{Value, json};

use super::Cave;
use crate::{
    Mesh, Plan, Result,
    plan::{PinKind, Portal},
    play::{self, Destination},
    populate::Pack,
};

/// An entrance faces the first station at this horizontal distance, in metres, within `MAX_LOOK_AHEAD_LEGS` legs.
const LOOK_AHEAD_DISTANCE: f32 = 3.0;
const MAX_LOOK_AHEAD_LEGS: usize = 12;

/// A named position where the walker can stand: an entrance, an exit, a chamber, a named passage, a pack or a monster.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Marker {
    /// Unique within a cave, and the name of its node in a GLB.
    pub name: String,
    /// The lowest point of the walker's capsule.
    pub position: Vec3,
    /// A rotation about y. The marker faces along its +z axis.
    pub rotation: Quat,
    /// A JSON object with at least a `kind`, and the `name` of its pin if that has one: the extras of its node in a GLB.
    pub properties: Value,
}

impl Marker {
    /// `entrance`, `exit`, `chamber`, `passage`, `pack` or `monster`.
    pub fn kind(&self) -> &str {
        self.properties["kind"].as_str().unwrap_or_default()
    }
}

impl Cave {
    /// The markers that a GLB has. Those with no position nearby where the walker can stand are omitted.
    pub fn list_markers(&self) -> Result<Vec<Marker>> {
        // With a walk they stand on the collider, so the chunks of the rock are not joined.
        if self.get_exported_walk()?.is_some() {
            self.list_markers_on(&Mesh::default())
        } else {
            self.list_markers_on(&self.get_rock_chunks()?.to_mesh())
        }
    }

    /// [`Self::list_markers`], with `rock` in place of the full mesh.
    pub(crate) fn list_markers_on(&self, rock: &Mesh) -> Result<Vec<Marker>> {
        collect_markers(self, rock)
    }
}

/// The rotation about y that turns +z towards the horizontal component of `facing`.
fn compute_rotation(facing: Vec3) -> Quat {
    Quat::from_rotation_y(libm::atan2f(facing.x, facing.z))
}

fn add_name(mut properties: Value, name: Option<&str>) -> Value {
    if let Some(name) = name {
        properties["name"] = name.into();
    }
    properties
}

fn collect_markers(cave: &Cave, rock: &Mesh) -> Result<Vec<Marker>> {
    let plan = cave.plan();
    let mut markers = Vec::new();
    let is_open = cave.recipe().is_open();
    let create_properties = |kind: &str, station: usize| {
        add_name(
            json!({ "kind": kind, "station": station, "open": is_open }),
            plan.find_pin_name(PinKind::Entrance, station),
        )
    };
    let is_main_entrance = |portal: &Portal| portal.station == 0 && !portal.spring;
    markers.extend(cave.find_spawn_point(rock)?.map(|position| {
        Marker {
            name: "entrance".into(),
            position,
            rotation: compute_rotation(
                plan.portals
                    .iter()
                    .find(|portal| is_main_entrance(portal))
                    .map_or(Vec3::Z, |portal| find_inward_direction(plan, portal)),
            ),
            properties: create_properties("entrance", 0),
        }
    }));
    for (kind, is_spring, first_number) in [("entrance", false, 1), ("exit", true, 0)] {
        let portals = plan.portals.iter().enumerate();
        let portals = portals.filter(|(_, portal)| portal.spring == is_spring && !is_main_entrance(portal));
        for ((index, portal), number) in portals.zip(first_number..) {
            markers.extend(cave.find_foot_position(Destination::Portal(index), rock)?.map(|position| {
                Marker {
                    name: format!("{kind}_{number}"),
                    position,
                    rotation: compute_rotation(if is_spring {
                        portal.outward
                    } else {
                        find_inward_direction(plan, portal)
                    }),
                    properties: create_properties(kind, portal.station),
                }
            }));
        }
    }
    for (index, chamber) in plan.chambers.iter().enumerate() {
        markers.extend(cave.find_foot_position(Destination::Chamber(index), rock)?.map(|position| Marker {
            name: format!("chamber_{index}"),
            position,
            rotation: Quat::IDENTITY,
            properties: add_name(
                json!({ "kind": "chamber", "station": chamber.station, "radius": chamber.radius, "height": chamber.height }),
                plan.find_pin_name(PinKind::Chamber, chamber.station),
            ),
        }));
    }
    for (index, pin) in plan.named_pins.iter().filter(|pin| pin.kind == PinKind::Passage).enumerate() {
        let mesh = if cave.get_exported_walk()?.is_some() { cave.collider()? } else { rock };
        let middle = pin.stations.len() / 2;
        let [previous, station] = [middle - 1, middle].map(|index| &plan.stations[pin.stations[index]]);
        markers.extend(play::find_foot_position(mesh, &cave.recipe().walker, station).map(|position| {
            Marker {
                name: format!("passage_{index}"),
                position,
                rotation: compute_rotation(station.position - previous.position),
                properties: json!({ "kind": "passage", "station": pin.stations[middle], "name": pin.name }),
            }
        }));
    }
    let packs = cave
        .get_exported_population()?
        .into_iter()
        .flat_map(|population| population.packs.iter().enumerate());
    markers.extend(packs.flat_map(|(index, pack)| build_pack_markers(index, pack)));
    Ok(markers)
}

/// Advances a pair of stations along the leg with the largest discharge, without returning to `previous`.
fn follow_leg(plan: &Plan, [previous, current]: [usize; 2]) -> Option<[usize; 2]> {
    let legs = plan.legs.iter().filter(|leg| {
        let ends = [leg.from, leg.to];
        ends.contains(&current) && (previous == current || !ends.contains(&previous))
    });
    legs.max_by(|a, b| a.discharge.total_cmp(&b.discharge)).map(|leg| [current, leg.from + leg.to - current])
}

/// The direction into the passage, which is rarely normal to the box. At a junction it follows the largest discharge.
fn find_inward_direction(plan: &Plan, portal: &Portal) -> Vec3 {
    if plan.ground().is_some() {
        return -portal.outward;
    }
    std::iter::successors(Some([portal.station; 2]), |&stations| follow_leg(plan, stations))
        .take(MAX_LOOK_AHEAD_LEGS)
        .map(|[_, current]| plan.stations[current].position - plan.stations[portal.station].position)
        .find(|offset| offset.xz().length() >= LOOK_AHEAD_DISTANCE)
        .unwrap_or(-portal.outward)
}

/// One marker at the pack's position, then one per member, facing away from that position.
fn build_pack_markers(pack_index: usize, pack: &Pack) -> impl Iterator<Item = Marker> {
    let pack_marker = Marker {
        name: format!("pack_{pack_index}"),
        position: pack.position,
        rotation: Quat::IDENTITY,
        properties: json!({
            "kind": "pack", "zone": pack.zone, "budget": pack.budget, "spent": pack.spent, "members": pack.members.len(),
        }),
    };
    std::iter::once(pack_marker).chain(pack.members.iter().enumerate().map(move |(member_index, member)| {
        Marker {
            name: format!("monster_{pack_index}_{member_index}"),
            position: member.position,
            rotation: compute_rotation(member.position - pack.position),
            properties: json!({ "kind": "monster", "pack": pack_index, "species": member.name }),
        }
    }))
}
