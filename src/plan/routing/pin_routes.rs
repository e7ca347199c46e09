//! Connects the pinned parts of a cave to the routed graph, by moving lattice nodes onto them.

use glam::Vec3;
use petgraph::unionfind::UnionFind;

use super::{
    builder::RouteBuilder,
    lattice::{JointLattice, LatticeNode, PIN_SEARCH_LIMIT},
    pins::ResolvedPins,
};
use crate::{
    Error, Result,
    plan::{network::CentreLine, styles::StepCosts, types::PassageRole},
};

/// A route may join a pinned passage at every `JUNCTION_STRIDE`th station.
const JUNCTION_STRIDE: usize = 4;
/// The cap on step costs for a route to a pin, which must be reachable even by steps that the style forbids.
const MAX_STEP_COST: f32 = 30.0;
/// The trunk drops any waypoint within this distance of a pin that it passes through, in metres.
const MIN_WAYPOINT_DISTANCE: f32 = 10.0;

/// A connected component of the pins.
pub(super) struct PinComponent {
    /// The nodes along each passage. A chamber or portal is a path of one node.
    paths: Vec<Vec<LatticeNode>>,
    /// Where water enters from the rest of the cave.
    inlet: LatticeNode,
    /// Where water leaves.
    outlet: LatticeNode,
    /// A station of the component, which identifies it in errors.
    station: usize,
}

impl PinComponent {
    fn nodes(&self) -> impl Iterator<Item = LatticeNode> {
        self.paths.iter().flatten().copied()
    }
}

/// Moves lattice nodes onto the pins. Returns the components, and the node of each pinned station that has one.
pub(super) fn attach_pins(
    pins: &ResolvedPins,
    lattice: &mut JointLattice<'_>,
) -> (Vec<PinComponent>, Vec<Option<LatticeNode>>) {
    let station_count = pins.positions.len();
    let mut sets = UnionFind::<usize>::new(station_count);
    let mut degrees = vec![0; station_count];
    for [a, b] in pins.centre_lines.iter().flat_map(CentreLine::legs) {
        sets.union(a, b);
        degrees[a] += 1;
        degrees[b] += 1;
    }
    let portal_stations: Vec<usize> =
        pins.entrances.iter().chain(&pins.spring).map(|portal| portal.station).collect();
    let single_stations = portal_stations.iter().copied().chain(pins.chambers.iter().map(|site| site.centre));
    let mut lines: Vec<Vec<usize>> = pins
        .centre_lines
        .iter()
        .map(|line| line.stations.clone())
        .chain(single_stations.map(|station| vec![station]))
        .collect();
    for line in &mut lines {
        line.retain(|station| !pins.enclosed_stations.contains(station));
    }
    lines.retain(|line| !line.is_empty());

    let mut pin_nodes: Vec<Option<LatticeNode>> = vec![None; station_count];
    for station in lines.iter().flat_map(|line| [line[0], line[line.len() - 1]]) {
        pin_nodes[station] = pin_nodes[station].or_else(|| lattice.pin_node(pins.positions[station], true));
    }
    for &station in lines.iter().flat_map(|line| line[..line.len() - 1].iter().step_by(JUNCTION_STRIDE)) {
        pin_nodes[station] = pin_nodes[station].or_else(|| lattice.pin_node(pins.positions[station], false));
    }
    for line in &mut lines {
        line.retain(|&station| pin_nodes[station].is_some());
    }
    lines.retain(|line| !line.is_empty());
    lines.sort_by_key(|line| sets.find(line[0]));

    // A dead end is the best junction and a portal the worst.
    let junction_rank = |station: &usize| (portal_stations.contains(station), degrees[*station] != 1);
    let components = lines
        .chunk_by(|a, b| sets.equiv(a[0], b[0]))
        .map(|lines| {
            let starts = lines.iter().map(|line| line[0]);
            let ends = lines.iter().rev().map(|line| line[line.len() - 1]);
            let [inlet, outlet] = [
                starts.clone().chain(ends.clone()).min_by_key(junction_rank),
                ends.chain(starts).min_by_key(junction_rank),
            ]
            .map(|station| station.and_then(|station| pin_nodes[station]).unwrap_or_default());
            let paths = lines
                .iter()
                .map(|line| line.iter().filter_map(|&station| pin_nodes[station]).collect())
                .collect();
            PinComponent { paths, inlet, outlet, station: lines[0][0] }
        })
        .collect();
    (components, pin_nodes)
}

impl RouteBuilder<'_, '_> {
    /// Makes the trunk's `waypoints` run from the pinned entrance, through the first isolated chamber, to the pinned spring.
    pub fn insert_pin_waypoints(
        &self,
        components: &[PinComponent],
        mut waypoints: Vec<LatticeNode>,
    ) -> Vec<LatticeNode> {
        let [entrance, spring] = [self.pins.entrances.first(), self.pins.spring.as_ref()]
            .map(|portal| self.find_component(components, portal?.station));
        let first = entrance.map_or(waypoints[0], |component| component.outlet);
        let last = spring.map_or(waypoints[waypoints.len() - 1], |component| component.inlet);
        if entrance.zip(spring).is_some_and(|(a, b)| a.station == b.station) {
            return vec![first];
        }
        let chamber = self
            .pins
            .chambers
            .iter()
            .filter_map(|site| self.find_component(components, site.centre))
            .find(|component| component.paths.len() == 1)
            .map(|component| component.inlet);
        let pinned_waypoints = [entrance.map(|_| first), chamber, spring.map(|_| last)];
        let downstream_offset =
            |node: LatticeNode| self.lattice.position(node).dot(self.lattice.geology.drainage);
        waypoints.retain(|&node| {
            (downstream_offset(first)..downstream_offset(last)).contains(&downstream_offset(node))
                && pinned_waypoints.iter().flatten().all(|&pin| {
                    self.lattice.position(pin).distance(self.lattice.position(node)) > MIN_WAYPOINT_DISTANCE
                })
        });
        waypoints.extend(chamber);
        waypoints.sort_by(|&a, &b| downstream_offset(a).total_cmp(&downstream_offset(b)));
        [vec![first], waypoints, vec![last]].concat()
    }

    fn find_component<'c>(&self, components: &'c [PinComponent], station: usize) -> Option<&'c PinComponent> {
        let pin_node = self.route_set.pin_nodes[station]?;
        components.iter().find(|component| component.nodes().any(|node| node == pin_node))
    }

    /// Adds every component to the graph, nearest first, with a new route for each that the graph does not yet touch.
    pub fn connect_pins(&mut self, mut components: Vec<PinComponent>) -> Result<()> {
        let style_costs = self.step_costs();
        let costs = StepCosts {
            oblique: style_costs.oblique.min(MAX_STEP_COST),
            ramp: style_costs.ramp.min(MAX_STEP_COST),
            shaft: style_costs.shaft.min(MAX_STEP_COST),
            ..style_costs
        };
        components.sort_by_cached_key(|component| {
            let position = self.lattice.position(component.outlet);
            (!self.is_connected(component), self.find_outlet(position).distance(position).to_bits())
        });
        for component in components {
            if !self.is_connected(&component) {
                let path = [component.outlet, component.inlet]
                    .into_iter()
                    .find_map(|start| self.find_path_to_graph(start, &costs));
                let Some(path) = path else {
                    let key = self.pins.get_key(component.station);
                    return Err(Error::Pin(format!(
                        "`{key}` is walled off from the rest of the cave by `pins.keep_out`"
                    )));
                };
                self.add_route(path, PassageRole::Tributary);
            }
            for path in &component.paths {
                self.link_nodes(path);
            }
        }
        Ok(())
    }

    fn is_connected(&self, component: &PinComponent) -> bool {
        component.nodes().any(|node| self.adjacency.contains_key(&node))
    }

    /// The distance from `position` to the nearest pinned node or keep-out box, in metres.
    pub fn distance_to_pins(&self, position: Vec3) -> f32 {
        self.lattice
            .pinned
            .values()
            .map(|pin| pin.distance(position))
            .fold(self.lattice.keep_out.route_distance(position), f32::min)
    }

    fn find_path_to_graph(&self, start: LatticeNode, costs: &StepCosts) -> Option<Vec<LatticeNode>> {
        let from = self.lattice.position(start);
        let path = self.lattice.find_path(start, self.find_outlet(from), costs, PIN_SEARCH_LIMIT, |node| {
            self.adjacency.contains_key(&node)
        });
        // Other passages may occupy every neighbour of `start`. A straight segment bypasses the lattice.
        path.or_else(|| {
            // The lattice's boxes include the stamped rooms, which the segment avoids if it can.
            [self.lattice.keep_out, &self.pins.keep_out].into_iter().find_map(|keep_out| {
                self.nodes
                    .iter()
                    .filter(|&&(_, to)| keep_out.is_segment_clear([from, to]))
                    .min_by_key(|(_, to)| to.distance(from).to_bits())
                    .map(|&(node, _)| vec![start, node])
            })
        })
    }
}
