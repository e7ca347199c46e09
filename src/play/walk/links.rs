//! The adjacency graph of a cave's chambers, from the graph Voronoi diagram of its stations.

use std::collections::BTreeMap;

use super::graph::AdjacencyLists;
use crate::{Plan, math::shortest_paths::compute_shortest_paths};

/// The resolution of the search's queue, in metres.
const BUCKET_WIDTH: f32 = 0.25;

/// A passage between two chambers, no part of which is nearer to a third.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Link {
    /// The indices of the chambers, in ascending order.
    pub chambers: [usize; 2],
    /// The distance between their centres along the stations, in metres.
    pub length: f32,
}

impl Plan {
    /// The links between adjacent chambers. They connect all the chambers that the passages connect.
    pub fn links(&self) -> Vec<Link> {
        // Multi-source Dijkstra: a virtual root has a zero-cost edge to each chamber's station.
        let root = self.stations.len();
        let leg_edges = self.legs.iter().flat_map(|leg| [[leg.from, leg.to], [leg.to, leg.from]]);
        let edges = leg_edges.chain(self.chambers.iter().map(|chamber| [root, chamber.station]));
        let graph =
            AdjacencyLists::from_pairs(root + 1, edges.map(|[source, target]| (source, target)).collect());
        let paths = compute_shortest_paths(root + 1, root, BUCKET_WIDTH, |source| {
            let station = self.stations.get(source);
            graph.get(source).iter().map(move |&target| {
                (
                    target,
                    station.map_or(0.0, |station| station.position.distance(self.stations[target].position)),
                )
            })
        });

        let mut nearest_chambers = vec![None; root + 1];
        for (index, chamber) in self.chambers.iter().enumerate() {
            nearest_chambers[chamber.station] = Some(index);
        }
        let mut stations_by_cost: Vec<usize> =
            (0..root).filter(|&station| paths[station].is_reachable()).collect();
        stations_by_cost.sort_by(|&a, &b| paths[a].cost.total_cmp(&paths[b].cost));
        for station in stations_by_cost {
            let inherited = nearest_chambers[paths[station].predecessor as usize];
            nearest_chambers[station] = nearest_chambers[station].or(inherited);
        }

        let mut min_lengths = BTreeMap::new();
        for leg in &self.legs {
            if let (Some(a), Some(b)) = (nearest_chambers[leg.from], nearest_chambers[leg.to])
                && a != b
            {
                let min_length = min_lengths.entry([a.min(b), a.max(b)]).or_insert(f32::MAX);
                *min_length = (paths[leg.from].cost + leg.length + paths[leg.to].cost).min(*min_length);
            }
        }
        min_lengths.into_iter().map(|(chambers, length)| Link { chambers, length }).collect()
    }
}
