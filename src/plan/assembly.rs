//! Builds a plan from a passage network, whether routed or imported.

use glam::Vec3;

use super::{
    chamber_floor::raise_passage_floor,
    chambers::{Chamber, FLOOR_DEPTH, MIN_OVERBURDEN},
    geology::Geology,
    hydrology::{self, BoundaryCondition},
    keep_out::KeepOut,
    model::Plan,
    network::{PassageNetwork, PortalSite},
    passages::create_passages,
    pinned::PinnedSections,
    types::{Leg, Passage, PassageRole, Portal, STATION_SPACING, SectionType, Station, WaterTableSurface},
    wall_types::assign_wall_types,
};
use crate::{
    Recipe,
    field::sdf::shape::{CrossSection, Sweep},
    math::{random::Random, streams},
};

/// The trunk's inlet has weight 1, plus this for each inlet. Other inlets have weight 1.
const TRUNK_WEIGHT_PER_INLET: f32 = 0.35;
/// The spread of the logarithm of an inlet's weight. Inlets other than the trunk's add `hydrology.focusing`.
const INLET_WEIGHT_SPREAD: f32 = 0.3;
/// The fraction of its length that a lobe loses in each step away from a keep-out box.
const LOBE_RETRACTION: f32 = 0.12;
/// A station is in a chamber if it is within this many radii of the centre and this many metres inside a lobe.
const CHAMBER_EXTENT: f32 = 1.3;
const MIN_CHAMBER_DEPTH: f32 = 0.5;
/// The width of the station at the centre of a chamber, in radii.
const CHAMBER_WIDTH: f32 = 1.6;
/// The size limits of a portal, in metres.
const MAX_PORTAL_HALF_WIDTH: f32 = 2.2;
const MAX_PORTAL_HALF_HEIGHT: f32 = 1.6;
const PORTAL_BLUNTNESS: f32 = 0.5;

/// Gives `network` its sections, chambers, flow and wall types.
pub(super) fn assemble_plan(
    recipe: &Recipe,
    network: &PassageNetwork,
    geology: Geology,
    water_table: WaterTableSurface,
    keep_out: KeepOut,
) -> Plan {
    let conditions = create_boundary_conditions(recipe, network);
    let flow_fractions = compute_initial_flow(recipe, network, &conditions);
    let mut passages = create_passages(recipe, &geology, &water_table, network, &flow_fractions);
    for passage in &mut passages {
        keep_out.narrow_passage(passage, &network.positions);
    }
    let mut chambers = create_chambers(recipe, network, &passages, &geology);
    for lobe in chambers.iter_mut().flat_map(|chamber| &mut chamber.lobes) {
        keep_out.shrink_sweep(lobe, LOBE_RETRACTION);
    }
    for chamber in &chambers {
        if let Some(floor) = &chamber.level_floor {
            for passage in &mut passages {
                raise_passage_floor(passage, &network.positions, &chamber.lobes, floor.height);
            }
        }
    }

    let mut stations = create_stations(&network.positions, &passages);
    set_curvatures(&mut stations, &passages);
    assign_chambers(&mut stations, &chambers);
    let conduits: Vec<_> =
        network.legs().map(|[a, b]| ([a, b], stations[a].area().min(stations[b].area()))).collect();
    let mut legs = hydrology::solve_flow(recipe, &mut stations, &conduits, &conditions);
    clear_dry_streams(&passages, &chambers, &mut stations, &mut legs);
    assign_wall_types(recipe, &passages, &mut stations);

    let mut portals: Vec<Portal> =
        network.portals.iter().map(|site| create_portal(recipe.size.into(), site, &stations)).collect();
    for portal in &mut portals {
        keep_out.shrink_sweep(&mut portal.sweep, 0.0);
    }
    Plan {
        pinned: PinnedSections::new(&passages, &stations, &chambers),
        stations,
        legs,
        chambers,
        portals,
        named_pins: Vec::new(),
        survey: None,
        seams: Vec::new(),
        nearby_seams: Vec::new(),
        fitted_size: None,
        ground: None,
        stamps: Default::default(),
        keep_out,
        passages,
        geology,
        water_table,
    }
}

/// Divides the recharge between the inlets, and fixes the head at the springs.
fn create_boundary_conditions(recipe: &Recipe, network: &PassageNetwork) -> Vec<(usize, BoundaryCondition)> {
    let mut random = Random::new(recipe.seed, streams::INLETS);
    let trunk_weight = 1.0 + TRUNK_WEIGHT_PER_INLET * network.inlets.len() as f32;
    let weights: Vec<f64> = network
        .inlets
        .iter()
        .map(|&(_, role)| match role {
            PassageRole::Trunk => trunk_weight * random.sample_log_normal(INLET_WEIGHT_SPREAD),
            _ => random.sample_log_normal(INLET_WEIGHT_SPREAD + recipe.hydrology.focusing),
        })
        .map(f64::from)
        .collect();
    let scale = f64::from(recipe.hydrology.recharge) / weights.iter().sum::<f64>();
    let inlets = network
        .inlets
        .iter()
        .zip(weights)
        .map(|(&(station, _), weight)| (station, BoundaryCondition::Inflow(weight * scale)));
    let fixed_inflows = network
        .fixed_inflows
        .iter()
        .map(|&(station, inflow)| (station, BoundaryCondition::Inflow(inflow.into())));
    let springs = network.springs.iter().map(|&station| (station, BoundaryCondition::Head(0.0)));
    inlets.chain(fixed_inflows).chain(springs).collect()
}

/// Each leg's fraction of the recharge when all legs have equal conductance. This flow sets the passage sizes.
fn compute_initial_flow(
    recipe: &Recipe,
    network: &PassageNetwork,
    conditions: &[(usize, BoundaryCondition)],
) -> Vec<f32> {
    let links: Vec<_> = network.legs().map(|ends| (ends, 1.0)).collect();
    let heads = hydrology::solve_heads(network.positions.len(), &links, conditions);
    network.legs().map(|[a, b]| (heads[a] - heads[b]).abs() as f32 / recipe.hydrology.recharge).collect()
}

fn create_chambers(
    recipe: &Recipe,
    network: &PassageNetwork,
    passages: &[Passage],
    geology: &Geology,
) -> Vec<Chamber> {
    let mut stations: Vec<(Vec3, f32)> = network.positions.iter().map(|&position| (position, 0.0)).collect();
    for (&station, section) in
        passages.iter().flat_map(|passage| passage.stations.iter().zip(&passage.sections))
    {
        stations[station].1 = stations[station].1.max(section.half_width);
    }
    let mut random = Random::new(recipe.seed, streams::CHAMBERS);
    network
        .chambers
        .iter()
        .map(|site| {
            let max_rise = recipe.size[1] / 2.0 - network.positions[site.centre].y - MIN_OVERBURDEN;
            Chamber::new(site, &recipe.pins.chambers, max_rise, &stations, geology, &mut random)
        })
        .collect()
}

/// Creates a station at each position, with the largest of the sections that meet there.
fn create_stations(positions: &[Vec3], passages: &[Passage]) -> Vec<Station> {
    let mut stations: Vec<Station> =
        positions.iter().map(|&position| Station { position, ..Station::default() }).collect();
    for passage in passages {
        for (&index, section) in passage.stations.iter().zip(&passage.sections) {
            let station = &mut stations[index];
            let width = 2.0 * section.half_width;
            let height = section.depth() + section.headroom();
            station.is_shaft |= passage.section_type == SectionType::Shaft;
            if width * height > station.width * station.height {
                station.width = width;
                station.height = height;
                station.floor = section.depth();
            }
        }
    }
    stations
}

/// Estimates horizontal curvature by a central second difference with a step of two stations.
fn set_curvatures(stations: &mut [Station], passages: &[Passage]) {
    for passage in passages.iter().filter(|passage| passage.section_type != SectionType::Shaft) {
        for &[first, _, middle, _, last] in passage.stations.array_windows() {
            let [before, centre, after] =
                [first, middle, last].map(|index| stations[index].position.with_y(0.0));
            stations[middle].curvature =
                (before + after - 2.0 * centre) / (4.0 * STATION_SPACING * STATION_SPACING);
        }
    }
}

/// Marks the stations inside each chamber and enlarges them to its approximate section.
fn assign_chambers(stations: &mut [Station], chambers: &[Chamber]) {
    for (index, chamber) in chambers.iter().enumerate() {
        let centre = stations[chamber.station].position;
        for station in stations.iter_mut() {
            let relative_distance = station.position.distance(centre) / (CHAMBER_EXTENT * chamber.radius);
            if relative_distance < 1.0 && chamber.compute_depth(station.position) > MIN_CHAMBER_DEPTH {
                let chord = (1.0 - relative_distance * relative_distance).sqrt();
                station.width = station.width.max(CHAMBER_WIDTH * chamber.radius * chord);
                station.height = station.height.max(chamber.height * chord);
                station.floor =
                    station.floor.max(FLOOR_DEPTH.min(station.position.y - centre.y + FLOOR_DEPTH));
                station.chamber = Some(index);
            }
        }
    }
}

/// Clears the stream flag in fossil passages, whose residual flow is too small to form one, and on level floors.
fn clear_dry_streams(passages: &[Passage], chambers: &[Chamber], stations: &mut [Station], legs: &mut [Leg]) {
    for passage in passages
        .iter()
        .filter(|passage| passage.role == PassageRole::Fossil && passage.section_type != SectionType::Shaft)
    {
        for &index in &passage.stations[..passage.leg_count()] {
            stations[index].stream = false;
        }
    }
    for station in stations.iter_mut() {
        station.stream &= chambers.iter().all(|chamber| chamber.find_level_floor(station.position).is_none());
    }
    for leg in legs {
        leg.stream &= stations[leg.from].stream;
    }
}

/// Creates the portal of `site` in a box of `size`.
pub(super) fn create_portal(size: Vec3, site: &PortalSite, stations: &[Station]) -> Portal {
    let station = &stations[site.station];
    let position = site.project_to_side(size, station.position);
    let section = CrossSection::rounded(
        (station.width / 2.0).min(MAX_PORTAL_HALF_WIDTH),
        (station.height / 2.0).min(MAX_PORTAL_HALF_HEIGHT),
    );
    let sweep = Sweep {
        bluntness: PORTAL_BLUNTNESS,
        ..Sweep::new([station.position, position + site.outward], [section; 2])
    };
    Portal { station: site.station, position, outward: site.outward, spring: site.is_spring, sweep }
}
