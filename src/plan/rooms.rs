//! Rooms: air stamps with doorways, as part of the passage network.
//!
//! Each doorway becomes a pinned passage, from a point in front of it, over the room's floor, to the room's centre.
//! That centre becomes a chamber. Flow, the corridor and the playability check then need no knowledge of stamps.

use std::borrow::Cow;

use glam::Vec3;
use rustc_hash::FxHashSet;

use super::{
    chambers::Chamber,
    doorway::{APPROACH_LENGTH, PlacedDoorway, create_position_error},
    keep_out::{KeepOut, ROUTE_CLEARANCE},
    model::Plan,
    network::{CentreLine, PassageSize},
    room_floor::{FloorNode, RoomFloor},
    stamp::PlacedStamp,
    types::{BOX_MARGIN, NamedPin, PinKind},
};
use crate::{
    Error, Recipe, Result,
    field::sdf::shape::{CrossSection, Sweep},
    math::shortest_paths::ShortestPath,
    mesh::{Aabb, bounds},
    recipe::PassagePin,
};

/// How far inside its sill a doorway's route reaches the floor graph, and the maximum distance from there to a node,
/// in metres.
const ENTRY_DEPTH: f32 = 1.25;
const MAX_ENTRY_GAP: f32 = 1.0;
/// The distance between the points of a route across a floor, in metres.
const POINT_SPACING: f32 = 1.5;
/// The fraction of the clearance and headroom at a room's centre that its chamber's lobe fills.
const LOBE_FRACTION: f32 = 0.7;
const LOBE_BLUNTNESS: f32 = 0.5;
const MIN_CHAMBER_RADIUS: f32 = 1.0;
/// A station within this distance of a point is the one that was made for it, in metres.
const STATION_TOLERANCE: f32 = 0.06;
/// The spacing of the points at which a passage is tested against a room, in metres.
const CROSSING_STEP: f32 = 0.5;

/// The approach to a doorway that no passage names is lengthened by up to this many steps of 1 m.
const MAX_APPROACH_STEPS: u32 = 6;

/// The minimum distance from a generated passage's stations to a room's boxes, in metres.
const MIN_ROUTE_GAP: f32 = 1.5;

/// The centre of one connected floor.
struct RoomCentre {
    stamp_index: usize,
    node: FloorNode,
    station_position: Vec3,
}

#[derive(Default)]
pub(super) struct Rooms {
    /// The volumes that generated passages avoid.
    pub boxes: Vec<Aabb>,
    /// The length of the recipe's own `pins.passages`, which `passages` follow.
    first_pin: usize,
    passages: Vec<PassagePin>,
    /// Each doorway's centre, as `Recipe::find_named_position` gives it, and its approach point.
    approaches: Vec<[Vec3; 2]>,
    centres: Vec<RoomCentre>,
}

impl Rooms {
    pub fn new(recipe: &Recipe, stamps: &[PlacedStamp]) -> Result<Self> {
        let mut rooms = Self { first_pin: recipe.pins.passages.len(), ..Self::default() };
        for stamp in stamps.iter().filter(|stamp| !stamp.doorways.is_empty()) {
            rooms.add_room(recipe, stamp)?;
        }
        Ok(rooms)
    }

    fn add_room(&mut self, recipe: &Recipe, placed: &PlacedStamp) -> Result<()> {
        let stamp = &recipe.stamps[placed.index];
        let floor = RoomFloor::new(&placed.solid);
        let boxes = floor.list_bounding_boxes();
        self.boxes.extend(&boxes);
        let stride = (POINT_SPACING / floor.spacing).ceil() as usize;
        // For each connected floor, its tree of routes and the height of the centre line above it.
        let mut trees = Vec::new();
        let mut used_nodes = FxHashSet::default();
        for (index, doorway) in placed.doorways.iter().enumerate() {
            let entry = doorway.sill - doorway.outward * ENTRY_DEPTH;
            let start = (floor.find_nearest_node(entry))
                .filter(|&node| floor.nodes[node].position.distance(entry) < MAX_ENTRY_GAP + floor.spacing)
                .ok_or_else(|| create_position_error(placed.index, stamp, index, "level with a floor"))?;
            let is_connected = |(routes, _): &(Vec<ShortestPath>, Vec3)| routes[start].is_reachable();
            let tree_index = trees.iter().position(is_connected).unwrap_or_else(|| {
                let (centre, lift) = (floor.find_centre(start), doorway.to_centre_line(Vec3::ZERO));
                let node = floor.nodes[centre];
                self.centres.push(RoomCentre {
                    stamp_index: placed.index,
                    node,
                    station_position: node.position + lift,
                });
                trees.push((floor.compute_routes(centre), lift));
                trees.len() - 1
            });
            let (routes, lift) = &trees[tree_index];
            let get_predecessor =
                |&node: &usize| Some(routes[node].predecessor as usize).filter(|&next| next != node);
            let route: Vec<usize> = std::iter::successors(Some(start), get_predecessor).collect();
            let centre = stamp.compute_doorway_centre(&stamp.doorways[index]);
            let is_named = |name: &&String| recipe.find_named_position(name) == Some(centre.into());
            let mut passage_ends = recipe.pins.passages.iter().flat_map(|pin| [&pin.from, &pin.to]);
            let approach_point = match passage_ends.find(is_named) {
                Some(_) => doorway.compute_approach_point(APPROACH_LENGTH),
                None => find_junction(recipe, doorway, &boxes),
            };
            let mut points = vec![approach_point, doorway.to_centre_line(doorway.sill)];
            // The stride is counted from the centre, so that routes which merge have the same points.
            for &node in route.iter().rev().step_by(stride).rev() {
                points.push(floor.nodes[node].position + lift);
                if !used_nodes.insert(node) {
                    break;
                }
            }
            check_passage(recipe, &format!("stamps[{}].doorways[{index}]", placed.index), doorway, &points)?;
            self.approaches.push([centre, approach_point]);
            self.passages.push(create_passage(doorway, points));
        }
        Ok(())
    }

    /// `recipe` with the rooms' passages. Its own passages that name a doorway end at that doorway's approach point.
    pub fn add_pins<'a>(&self, recipe: &'a Recipe) -> Cow<'a, Recipe> {
        let mut extended = Cow::Borrowed(recipe);
        if !self.passages.is_empty() {
            let passages = recipe.pins.passages.iter().map(|pin| self.redirect_passage(recipe, pin));
            extended.to_mut().pins.passages = passages.chain(self.passages.iter().cloned()).collect();
        }
        extended
    }

    fn redirect_passage(&self, recipe: &Recipe, pin: &PassagePin) -> PassagePin {
        let find_approach = |name: &str| {
            let position = Vec3::from(recipe.find_named_position(name)?);
            self.approaches.iter().find(|[centre, _]| *centre == position).map(|[_, point]| point.to_array())
        };
        let mut pin = pin.clone();
        if let Some(point) = find_approach(&pin.from) {
            pin.points.insert(0, point);
            pin.from.clear();
        }
        if let Some(point) = find_approach(&pin.to) {
            pin.points.push(point);
            pin.to.clear();
        }
        pin
    }

    /// The stations of the rooms' passages that no generated passage may join: all but the approach points.
    pub fn list_enclosed_stations(&self, lines: &[CentreLine], positions: &[Vec3]) -> FxHashSet<usize> {
        let is_in_room = |line: &&CentreLine| {
            line.overrides.iter().flatten().any(|supplied| supplied.pin >= Some(self.first_pin))
        };
        let is_approach = |station: usize| {
            self.approaches.iter().any(|[_, point]| point.distance(positions[station]) < STATION_TOLERANCE)
        };
        lines
            .iter()
            .filter(is_in_room)
            .flat_map(|line| line.stations.iter().copied())
            .filter(|&station| !is_approach(station))
            .collect()
    }

    /// Adds a chamber for each room to a `plan` that was routed with [`Self::add_pins`]. No stream starts in a room.
    pub fn add_chambers(&self, recipe: &Recipe, plan: &mut Plan) {
        for centre in &self.centres {
            let position = centre.station_position;
            let Some(station) = plan
                .stations
                .iter()
                .position(|station| station.position.distance(position) < STATION_TOLERANCE)
            else {
                continue;
            };
            let chamber = centre.create_chamber(station);
            let index = plan.chambers.partition_point(|other| other.radius >= chamber.radius);
            for other in plan.stations.iter_mut().filter_map(|station| station.chamber.as_mut()) {
                *other += usize::from(*other >= index);
            }
            plan.stations[station].chamber = Some(index);
            plan.chambers.insert(index, chamber);
            let name = &recipe.stamps[centre.stamp_index].name;
            if !name.trim().is_empty() {
                let index = plan
                    .named_pins
                    .partition_point(|pin| matches!(pin.kind, PinKind::Entrance | PinKind::Chamber));
                plan.named_pins.insert(
                    index,
                    NamedPin {
                        kind: PinKind::Chamber,
                        name: name.clone(),
                        position,
                        stations: vec![station],
                    },
                );
            }
        }
        for passage in plan.passages.iter().filter(|passage| passage.size_pin >= Some(self.first_pin)) {
            passage.stations.iter().for_each(|&station| plan.stations[station].stream = false);
        }
        for leg in &mut plan.legs {
            leg.stream &= plan.stations[leg.from].stream;
        }
    }

    /// Fails if one of the recipe's own passages enters an exact room, whose walls would block it. `extended` is the
    /// result of [`Self::add_pins`].
    pub fn check_crossings(&self, extended: &Recipe, stamps: &[PlacedStamp]) -> Result<()> {
        for stamp in stamps.iter().filter(|stamp| !stamp.is_eroded && !stamp.doorways.is_empty()) {
            for (index, pin) in extended.pins.passages[..self.first_pin].iter().enumerate() {
                let points = extended.resolve_passage_points(pin)?;
                let mut samples = points.array_windows().flat_map(|ends| {
                    let [start, end] = ends.map(Vec3::from);
                    let step_count = (start.distance(end) / CROSSING_STEP).ceil().max(1.0);
                    (0..=step_count as u32).map(move |step| start.lerp(end, step as f32 / step_count))
                });
                if let Some(point) = samples.find(|&point| stamp.solid.contains(point)) {
                    return Err(Error::Pin(format!(
                        "`pins.passages[{index}]` crosses `stamps[{}]` at {point:.1}, whose walls open only at its \
                         `doorways`; add `points` that lead round it",
                        stamp.index
                    )));
                }
            }
        }
        Ok(())
    }
}

impl RoomCentre {
    /// A chamber with one lobe, which lies inside the room. It tells the processes and the walker where the room is.
    fn create_chamber(&self, station: usize) -> Chamber {
        let FloorNode { position: floor, headroom, clearance, .. } = self.node;
        let depth = self.station_position.y - floor.y;
        let radius = clearance.max(MIN_CHAMBER_RADIUS);
        let half_height = (LOBE_FRACTION * (headroom - depth)).max(depth);
        let section =
            CrossSection { floor: depth, ..CrossSection::rounded(LOBE_FRACTION * radius, half_height) };
        let lobe =
            Sweep { bluntness: LOBE_BLUNTNESS, ..Sweep::new([self.station_position; 2], [section; 2]) };
        Chamber {
            station,
            radius,
            height: headroom,
            lobes: vec![lobe],
            pillars: Vec::new(),
            pin: None,
            level_floor: None,
        }
    }
}

fn create_passage(doorway: &PlacedDoorway, points: Vec<Vec3>) -> PassagePin {
    let points = points.into_iter().map(Into::into).collect();
    PassagePin { points, width: doorway.width, height: doorway.height, ..PassagePin::default() }
}

/// Whether any of `positions` is too near one of the rooms' `boxes` for a generated passage.
pub(super) fn is_any_near(boxes: &[Aabb], positions: &[Vec3]) -> bool {
    boxes.iter().any(|room| {
        positions.iter().any(|&position| bounds::compute_gap(room, &[position; 2]) < MIN_ROUTE_GAP)
    })
}

fn is_in_bounds(recipe: &Recipe, point: Vec3) -> bool {
    point.abs().cmple(Vec3::from(recipe.size) / 2.0 - BOX_MARGIN).all()
}

/// The approach point of a doorway that a generated route will join: clear of the room's `boxes`, if the cave's box allows.
fn find_junction(recipe: &Recipe, doorway: &PlacedDoorway, boxes: &[Aabb]) -> Vec3 {
    let mut junction = doorway.compute_approach_point(APPROACH_LENGTH);
    for step in 1..=MAX_APPROACH_STEPS {
        let next = doorway.compute_approach_point(APPROACH_LENGTH + step as f32);
        if is_in_bounds(recipe, next)
            && boxes.iter().any(|room| bounds::compute_gap(room, &[junction; 2]) < ROUTE_CLEARANCE)
        {
            junction = next;
        }
    }
    junction
}

/// Checks the `points` of a doorway's passage as those of a pin are checked, so that an error names the doorway's `key`.
fn check_passage(recipe: &Recipe, key: &str, doorway: &PlacedDoorway, points: &[Vec3]) -> Result<()> {
    if let Some(point) = points.iter().find(|&&point| !is_in_bounds(recipe, point)) {
        return Err(Error::Pin(format!(
            "the passage through `{key}`, which starts {APPROACH_LENGTH} m in front of it, reaches {point:.1}; it must be \
             at least {BOX_MARGIN} m inside the box, which is ±{:.1} m",
            Vec3::from(recipe.size) / 2.0
        )));
    }
    let (keep_out, section) =
        (KeepOut::new(recipe)?, PassageSize::arched(doorway.width, doorway.height).to_section());
    match points
        .array_windows()
        .find_map(|&ends| keep_out.find_intersecting_box(&Sweep::new(ends, [section; 2])))
    {
        Some(index) => {
            Err(Error::Pin(format!("the passage through `{key}` is too near `pins.keep_out[{index}]`")))
        }
        None => Ok(()),
    }
}
