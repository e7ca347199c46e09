//! Infers the drainage of a layout graph: its inlets and springs, and its trunks, tributaries and loops.

use petgraph::unionfind::UnionFind;

use super::layout_graph::{LayoutGraph, LayoutPoint};
use crate::{
    Recipe,
    math::{random::Random, streams},
    plan::{
        hydrology::{BoundaryCondition, MIN_LEG_LENGTH, solve_heads},
        network::{ChamberSite, PassageNetwork, PortalSite},
        stationing::{ControlPoint, place_stations},
        types::PassageRole,
    },
    recipe::Genesis,
};

/// In the choice of a spring, a metre of distance from the entrance counts as this many metres of fall.
const FALL_PER_METRE: f32 = 0.05;
/// Every imported passage must be passable, so it is sized for at least this fraction of the recharge.
const MIN_FLOW_FRACTION: f32 = 0.035;

pub(super) fn build_network(recipe: &Recipe, layout: &LayoutGraph) -> PassageNetwork {
    let graph = DrainageGraph::new(layout);
    let (inlets, springs) = graph.find_inlets_and_springs(recipe);
    let paths = graph.decompose_into_paths(&inlets, &springs);

    // These points must become stations; decimation may drop the others.
    let mut is_required: Vec<bool> = graph.incident_links.iter().map(|links| links.len() != 2).collect();
    let path_ends = paths.iter().flat_map(|(path, _)| [path[0], path[path.len() - 1]]);
    let chamber_centres = layout.chambers.iter().map(|site| site.centre);
    let boundary_points = inlets.iter().map(|&(point, _)| point).chain(springs.iter().copied());
    for point in path_ends.chain(chamber_centres).chain(boundary_points) {
        is_required[point] = true;
    }

    let mut point_stations = vec![None; layout.points.len()];
    point_stations[layout.entrance] = Some(0);
    let mut positions = vec![layout.points[layout.entrance].position];
    let mut centre_lines = Vec::new();
    let mut random = Random::new(recipe.seed, streams::MEANDERS);
    for (path, role) in paths {
        let points: Vec<ControlPoint> = path
            .into_iter()
            .map(|point| {
                let LayoutPoint { position, size } = layout.points[point];
                ControlPoint { position, size, id: is_required[point].then_some(point) }
            })
            .collect();
        centre_lines.extend(place_stations(
            &points,
            role,
            layout.meander,
            random.next_u32(),
            &mut point_stations,
            &mut positions,
        ));
    }

    let to_station = |point: usize| point_stations[point].unwrap_or_default();
    let fixed_inflows: Vec<(usize, f32)> =
        layout.portals.iter().filter_map(|portal| Some((to_station(portal.point), portal.inflow?))).collect();
    let mut chambers: Vec<ChamberSite> =
        layout.chambers.iter().map(|site| ChamberSite { centre: to_station(site.centre), ..*site }).collect();
    chambers.sort_by(|a, b| b.radius.total_cmp(&a.radius));
    PassageNetwork {
        inlets: inlets
            .into_iter()
            .map(|(point, role)| (to_station(point), role))
            .filter(|(station, _)| fixed_inflows.iter().all(|(other, _)| other != station))
            .collect(),
        springs: springs.into_iter().map(to_station).collect(),
        portals: layout
            .portals
            .iter()
            .map(|portal| PortalSite {
                station: to_station(portal.point),
                outward: portal.outward,
                is_spring: portal.is_spring,
            })
            .collect(),
        drained_length: graph.links.iter().map(|&link| layout.distance(link)).sum(),
        min_flow_fraction: MIN_FLOW_FRACTION,
        fixed_inflows,
        chambers,
        positions,
        centre_lines,
    }
}

/// A layout graph without duplicate links or self-loops.
struct DrainageGraph<'a> {
    layout: &'a LayoutGraph,
    links: Vec<[usize; 2]>,
    /// The indices of the links at each point.
    incident_links: Vec<Vec<usize>>,
}

impl<'a> DrainageGraph<'a> {
    fn new(layout: &'a LayoutGraph) -> Self {
        let mut links: Vec<[usize; 2]> =
            layout.links.iter().filter(|[a, b]| a != b).map(|&[a, b]| [a.min(b), a.max(b)]).collect();
        links.sort_unstable();
        links.dedup();
        let mut incident_links = vec![Vec::new(); layout.points.len()];
        for (index, &[a, b]) in links.iter().enumerate() {
            incident_links[a].push(index);
            incident_links[b].push(index);
        }
        Self { layout, links, incident_links }
    }

    fn opposite_end(&self, link: usize, point: usize) -> usize {
        let [a, b] = self.links[link];
        if a == point { b } else { a }
    }

    /// Whether `point` is a dead end or the entrance.
    fn is_terminal(&self, point: usize) -> bool {
        self.incident_links[point].len() == 1 || point == self.layout.entrance
    }

    /// The points of each connected component, starting with that of the entrance.
    fn find_components(&self) -> Vec<Vec<usize>> {
        let mut sets = UnionFind::<usize>::new(self.incident_links.len());
        for &[a, b] in &self.links {
            sets.union(a, b);
        }
        let labels = sets.into_labeling();
        let mut points: Vec<usize> =
            (0..labels.len()).filter(|&point| !self.incident_links[point].is_empty()).collect();
        points.sort_by_key(|&point| (labels[point] != labels[self.layout.entrance], labels[point]));
        points.chunk_by(|&a, &b| labels[a] == labels[b]).map(<[usize]>::to_vec).collect()
    }

    /// The points where water enters, with each component's trunk first, and the points where it leaves.
    fn find_inlets_and_springs(&self, recipe: &Recipe) -> (Vec<(usize, PassageRole)>, Vec<usize>) {
        let layout = self.layout;
        let mut is_portal = vec![false; layout.points.len()];
        let mut is_spring = vec![false; layout.points.len()];
        for portal in &layout.portals {
            is_portal[portal.point] = true;
            is_spring[portal.point] |= portal.is_spring;
        }
        let up_sign = if recipe.genesis == Genesis::Hypogene { -1.0 } else { 1.0 };
        let compute_potential = |point: usize| {
            up_sign * layout.points[point].position.y
                - FALL_PER_METRE * layout.distance([layout.entrance, point])
        };
        let mut inlets = Vec::new();
        let mut springs = Vec::new();
        for mut component in self.find_components() {
            component.sort_by(|&a, &b| compute_potential(a).total_cmp(&compute_potential(b)));
            if !component.iter().any(|&point| is_spring[point]) {
                let mut candidates = component.iter().copied().filter(|&point| !is_portal[point]);
                // In a component that consists of loops, the only terminal may be its highest point.
                let terminal = candidates
                    .clone()
                    .find(|point| self.is_terminal(*point) && Some(point) != component.last());
                is_spring[terminal.or(candidates.next()).unwrap_or(component[0])] = true;
            }
            springs.extend(component.iter().filter(|&&point| is_spring[point]));

            let mut highest_first = component.iter().rev().copied().filter(|&point| !is_spring[point]);
            let mut sinks: Vec<usize> =
                highest_first.clone().filter(|&point| self.is_terminal(point) || is_portal[point]).collect();
            if sinks.is_empty() {
                sinks.extend(highest_first.next());
            }
            sinks.sort_by_key(|&point| point != layout.entrance);
            let roles = std::iter::once(PassageRole::Trunk).chain(std::iter::repeat(PassageRole::Tributary));
            inlets.extend(sinks.into_iter().zip(roles));
        }
        (inlets, springs)
    }

    /// Paths that cover every link once. Each follows the strongest flow until it meets an earlier path or a spring.
    fn decompose_into_paths(
        &self,
        inlets: &[(usize, PassageRole)],
        springs: &[usize],
    ) -> Vec<(Vec<usize>, PassageRole)> {
        let point_count = self.incident_links.len();
        let conduits: Vec<_> = self
            .links
            .iter()
            .map(|&link| (link, 1.0 / f64::from(self.layout.distance(link).max(MIN_LEG_LENGTH))))
            .collect();
        let conditions: Vec<_> = inlets
            .iter()
            .map(|&(point, _)| (point, BoundaryCondition::Inflow(1.0)))
            .chain(springs.iter().map(|&point| (point, BoundaryCondition::Head(0.0))))
            .collect();
        let heads = solve_heads(point_count, &conduits, &conditions);
        let mut highest_first: Vec<usize> = (0..point_count).collect();
        highest_first.sort_by(|&a, &b| heads[b].total_cmp(&heads[a]));
        let loop_starts = highest_first.iter().flat_map(|&point| {
            std::iter::repeat_n((point, PassageRole::Loop), self.incident_links[point].len())
        });

        let mut is_link_used = vec![false; self.links.len()];
        let mut is_visited = vec![false; point_count];
        for &point in springs {
            is_visited[point] = true;
        }
        let mut paths = Vec::new();
        for (mut point, role) in inlets.iter().copied().chain(loop_starts) {
            let mut path = vec![point];
            while !std::mem::replace(&mut is_visited[point], true) || path.len() == 1 {
                let strongest = self.incident_links[point]
                    .iter()
                    .filter(|&&link| !is_link_used[link])
                    .map(|&link| {
                        let (_, conductance) = conduits[link];
                        (link, conductance * (heads[point] - heads[self.opposite_end(link, point)]))
                    })
                    .max_by(|(_, a), (_, b)| a.total_cmp(b));
                let Some((link, _)) = strongest else { break };
                is_link_used[link] = true;
                point = self.opposite_end(link, point);
                path.push(point);
            }
            if path.len() > 1 {
                paths.push((path, role));
            }
        }
        paths
    }
}
