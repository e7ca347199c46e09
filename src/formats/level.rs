//! Level JSON: the passage graph, routes and population of a cave, without its mesh.

use std::io::Write;

use glam::Vec3;
use serde::Serialize;

use super::{GENERATOR, terrain::TerrainJson};
use crate::{
    Cave, OpenedPin, Pool, Result,
    plan::{Chamber, Leg, NamedPin, PinKind, Portal, Station},
    play::{Anchor, Climb, Destination, Link, Move, Navmesh, Walk},
    populate::{Pack, Zone},
    recipe::Walker,
};

#[derive(Serialize)]
struct CaveLevelJson<'a> {
    version: u32,
    generator: &'static str,
    seed: u32,
    size: Vec3,
    region: [i32; 3],
    /// The world position of the region's centre. All other positions are relative to it.
    offset: glam::DVec3,
    #[serde(skip_serializing_if = "Option::is_none")]
    survey: Option<SurveyJson>,
    #[serde(skip_serializing_if = "Option::is_none")]
    terrain: Option<TerrainJson<'a>>,
    stations: &'a [Station],
    legs: &'a [Leg],
    chambers: Vec<Named<'a, Chamber>>,
    links: Vec<LinkJson>,
    portals: Vec<Named<'a, Portal>>,
    named_pins: &'a [NamedPin],
    pools: &'a [Pool],
    opened_pins: &'a [OpenedPin],
    #[serde(with = "WalkerJson")]
    walker: Walker,
    #[serde(flatten)]
    play: Option<WalkJson<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    zones: Option<&'a [Zone]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    packs: Option<&'a [Pack]>,
    recipe: &'a str,
}

/// An element of the plan, with the name of its pin.
#[derive(Serialize)]
struct Named<'a, T> {
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<&'a str>,
    #[serde(flatten)]
    element: &'a T,
}

#[derive(Serialize)]
struct LinkJson {
    #[serde(flatten)]
    link: Link,
    #[serde(skip_serializing_if = "Option::is_none")]
    moves: Option<Vec<Move>>,
}

#[derive(Serialize)]
struct SurveyJson {
    size: Vec3,
    /// The real cave's map coordinates, which are often confidential. Only with `export.georeference`.
    #[serde(skip_serializing_if = "Option::is_none")]
    origin: Option<glam::DVec3>,
    pieces: usize,
}

#[derive(Serialize)]
#[serde(remote = "Walker")]
struct WalkerJson {
    radius: f32,
    height: f32,
    step: f32,
    slope: f32,
    climb: bool,
    crouch_height: f32,
    jump_height: f32,
    wade_depth: f32,
    swim: bool,
}

/// The result of the walkability analysis on the collider.
#[derive(Serialize)]
struct WalkJson<'a> {
    playable: bool,
    faults: Vec<String>,
    entrance: Option<Vec3>,
    /// One for each of `routes`.
    destinations: Vec<DestinationJson>,
    routes: Vec<&'a [Vec3]>,
    /// For each of `routes`, the move from each point to the next.
    route_moves: Vec<Vec<Move>>,
    climbs: &'a [Climb],
    anchors: Vec<Anchor>,
    navmesh: &'a Navmesh,
}

#[derive(Serialize)]
struct DestinationJson {
    #[serde(flatten)]
    to: Destination,
    length: f32,
}

impl<'a> WalkJson<'a> {
    fn new(cave: &'a Cave, walk: &'a Walk) -> Result<Self> {
        Ok(Self {
            playable: walk.faults.is_empty(),
            faults: walk.faults.iter().map(ToString::to_string).collect(),
            entrance: walk.floor.spawn_point(),
            destinations: walk
                .routes
                .iter()
                .map(|route| DestinationJson { to: route.to, length: route.length })
                .collect(),
            routes: walk.routes.iter().map(|route| route.points.as_slice()).collect(),
            route_moves: walk.routes.iter().map(|route| cave.find_moves(route)).collect::<Result<_>>()?,
            climbs: walk.floor.climbs(),
            anchors: cave.anchors()?,
            navmesh: cave.navmesh()?,
        })
    }
}

pub(super) fn write_level_json(cave: &Cave, recipe_text: &str, out: &mut dyn Write) -> Result<()> {
    let recipe = cave.recipe();
    let plan = cave.plan();
    let population = cave.get_exported_population()?;
    let walk = cave.get_exported_walk()?;
    let links = plan.links().into_iter().map(|link| {
        Ok(LinkJson { link, moves: if walk.is_some() { cave.find_link_moves(&link)? } else { None } })
    });
    let level = CaveLevelJson {
        version: 1,
        generator: GENERATOR,
        seed: recipe.seed,
        size: plan.size(recipe),
        region: recipe.region,
        offset: recipe.region_offset(recipe.region.into()),
        survey: plan.survey.map(|survey| SurveyJson {
            size: survey.size,
            origin: recipe.export.georeference.then_some(survey.origin),
            pieces: survey.pieces,
        }),
        terrain: plan.ground().map(TerrainJson::new),
        stations: &plan.stations,
        legs: &plan.legs,
        chambers: plan
            .chambers
            .iter()
            .map(|element| Named { name: plan.find_pin_name(PinKind::Chamber, element.station), element })
            .collect(),
        links: links.collect::<Result<_>>()?,
        portals: plan
            .portals
            .iter()
            .filter(|_| recipe.is_open())
            .map(|element| Named { name: plan.find_pin_name(PinKind::Entrance, element.station), element })
            .collect(),
        named_pins: &plan.named_pins,
        pools: cave.pools()?,
        opened_pins: &cave.report().opened_pins,
        walker: recipe.walker,
        play: walk.map(|walk| WalkJson::new(cave, walk)).transpose()?,
        zones: population.map(|population| population.zones.as_slice()),
        packs: population.map(|population| population.packs.as_slice()),
        recipe: recipe_text,
    };
    serde_json::to_writer(&mut *out, &level).map_err(std::io::Error::from)?;
    Ok(writeln!(out)?)
}
