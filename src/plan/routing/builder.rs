//! The graph of routes that grows on the lattice.

use glam::Vec3;
use rustc_hash::FxHashMap;

use super::{
    lattice::{JointLattice, LatticeNode},
    pins::ResolvedPins,
};
use crate::{
    Recipe,
    math::{random::Random, streams},
    plan::{
        styles::{StepCosts, StyleParameters},
        types::PassageRole,
    },
    recipe::{Genesis, Style},
};

/// The cost of an outlet per metre upstream and per metre of fall, relative to a horizontal metre.
const OUTLET_RISE_COST: f32 = 4.0;
const OUTLET_FALL_COST: f32 = 0.6;
/// Negative, so that water in a vertical cave prefers a long drop to a horizontal detour.
const VERTICAL_OUTLET_FALL_COST: f32 = -0.35;
/// The fall beyond which that cost is constant, in metres.
const MAX_OUTLET_FALL: f32 = 30.0;

/// Nodes in flow order. The end nodes may lie on earlier routes.
pub(super) struct LatticeRoute {
    pub nodes: Vec<LatticeNode>,
    pub role: PassageRole,
}

pub(super) struct RouteSet {
    /// The trunk is first.
    pub routes: Vec<LatticeRoute>,
    /// The node and radius in metres of each chamber: the pinned ones, then the largest of the rest.
    pub chambers: Vec<(LatticeNode, f32)>,
    /// The node of each pinned station, if it has one.
    pub pin_nodes: Vec<Option<LatticeNode>>,
}

pub(super) struct RouteBuilder<'a, 'b> {
    pub recipe: &'a Recipe,
    pub pins: &'a ResolvedPins,
    pub style: StyleParameters,
    pub lattice: &'a mut JointLattice<'b>,
    pub random: Random,
    pub route_set: RouteSet,
    /// Every node of the graph with its position, in insertion order.
    pub nodes: Vec<(LatticeNode, Vec3)>,
    pub adjacency: FxHashMap<LatticeNode, Vec<LatticeNode>>,
    /// The total length of the graph, in metres.
    pub length: f32,
}

impl<'a, 'b> RouteBuilder<'a, 'b> {
    pub fn new(
        recipe: &'a Recipe,
        lattice: &'a mut JointLattice<'b>,
        pins: &'a ResolvedPins,
        pin_nodes: Vec<Option<LatticeNode>>,
        attempt: u32,
    ) -> Self {
        let chambers =
            pins.chambers.iter().filter_map(|site| Some((pin_nodes[site.centre]?, site.radius))).collect();
        Self {
            recipe,
            pins,
            style: StyleParameters::new(recipe.style),
            lattice,
            random: Random::new(recipe.seed ^ (attempt << 28), streams::ROUTES),
            route_set: RouteSet { routes: Vec::new(), chambers, pin_nodes },
            nodes: Vec::new(),
            adjacency: FxHashMap::default(),
            length: 0.0,
        }
    }

    /// Converts normalised coordinates, from -1 to 1, to a position. `along` points to the spring.
    ///
    /// A hypogene cave is inverted, with deep inlets and a high outlet.
    pub fn to_position(&self, along: f32, across: f32, height: f32) -> Vec3 {
        let drainage = self.lattice.geology.drainage;
        let up = if self.recipe.genesis == Genesis::Hypogene { Vec3::NEG_Y } else { Vec3::Y };
        (drainage * along + drainage.cross(Vec3::Y) * across + up * height) * self.lattice.half_extent
    }

    pub fn step_costs(&self) -> StepCosts {
        match self.recipe.genesis {
            Genesis::Hypogene => StepCosts { uphill: 1.0, water_table: 0.0, ..self.style.costs },
            _ => self.style.costs,
        }
    }

    pub fn add_route(&mut self, nodes: Vec<LatticeNode>, role: PassageRole) {
        self.lattice.occupy_nodes(&nodes);
        self.link_nodes(&nodes);
        self.route_set.routes.push(LatticeRoute { nodes, role });
    }

    /// Adds the path `nodes` to the graph without creating a route.
    pub fn link_nodes(&mut self, nodes: &[LatticeNode]) {
        for &node in nodes {
            self.adjacency.entry(node).or_insert_with(|| {
                self.nodes.push((node, self.lattice.position(node)));
                Vec::new()
            });
        }
        for &[a, b] in nodes.array_windows() {
            self.length += self.lattice.position(a).distance(self.lattice.position(b));
            self.adjacency.entry(a).or_default().push(b);
            self.adjacency.entry(b).or_default().push(a);
        }
    }

    /// The position of the graph node to which water at `source` drains most cheaply.
    pub fn find_outlet(&self, source: Vec3) -> Vec3 {
        let up_sign = self.to_position(0.0, 0.0, 1.0).y.signum();
        let fall_cost =
            if self.recipe.style == Style::Vertical { VERTICAL_OUTLET_FALL_COST } else { OUTLET_FALL_COST };
        let compute_cost = |outlet: Vec3| {
            let rise = up_sign * (outlet.y - source.y);
            let vertical_cost =
                if rise > 0.0 { OUTLET_RISE_COST * rise } else { fall_cost * (-rise).min(MAX_OUTLET_FALL) };
            (outlet - source).with_y(0.0).length() + vertical_cost
        };
        self.nodes
            .iter()
            .map(|&(_, position)| position)
            .min_by(|&a, &b| compute_cost(a).total_cmp(&compute_cost(b)))
            .unwrap_or(source)
    }
}
