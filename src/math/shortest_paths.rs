//! Single-source shortest paths in a graph with non-negative edge costs.

/// A node's entry in a shortest-path tree.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ShortestPath {
    /// The total cost from the start node.
    pub cost: f32,
    /// The previous node on the path. The start node is its own predecessor.
    pub predecessor: u32,
}

impl ShortestPath {
    pub const UNREACHABLE: Self = Self { cost: f32::INFINITY, predecessor: 0 };

    pub fn is_reachable(&self) -> bool {
        self.cost.is_finite()
    }
}

/// Dijkstra's algorithm with a bucket queue. The caller pops each node and relaxes its edges, so the graph may have
/// any form.
pub(crate) struct ShortestPathSearch {
    pub paths: Vec<ShortestPath>,
    buckets_per_cost: f32,
    /// The index of each bucket's latest entry.
    heads: Vec<u32>,
    /// A node, its cost when it was queued, and the next entry of its bucket.
    entries: Vec<(u32, f32, u32)>,
    current_bucket: usize,
}

impl ShortestPathSearch {
    /// The result is exact for any `bucket_width`. A node is popped only once if no edge costs less than it.
    pub fn new(node_count: usize, start: Option<usize>, bucket_width: f32) -> Self {
        let mut search = Self {
            paths: vec![ShortestPath::UNREACHABLE; node_count],
            buckets_per_cost: bucket_width.recip(),
            heads: Vec::new(),
            entries: Vec::with_capacity(2 * node_count),
            current_bucket: 0,
        };
        if let Some(start) = start {
            search.relax(start, start, 0.0);
        }
        search
    }

    /// The next node to expand, and its cost.
    #[inline]
    pub fn pop(&mut self) -> Option<(usize, f32)> {
        loop {
            let head = self.heads.get_mut(self.current_bucket)?;
            let Some(&(node, cost, next)) = self.entries.get(*head as usize) else {
                self.current_bucket += 1;
                continue;
            };
            *head = next;
            if cost == self.paths[node as usize].cost {
                return Some((node as usize, cost));
            }
        }
    }

    /// Offers a path to `target` through `source`, with a total of `cost`.
    #[inline]
    pub fn relax(&mut self, source: usize, target: usize, cost: f32) {
        if cost < self.paths[target].cost {
            self.paths[target] = ShortestPath { cost, predecessor: source as u32 };
            let bucket = (cost * self.buckets_per_cost) as u32 as usize;
            if bucket >= self.heads.len() {
                self.heads.resize(bucket + 1, u32::MAX);
            }
            let next = std::mem::replace(&mut self.heads[bucket], self.entries.len() as u32);
            self.entries.push((target as u32, cost, next));
        }
    }
}

/// Runs a [`ShortestPathSearch`] from `start` over a graph in which `list_edges` gives the target and the cost of each
/// edge that leaves a node.
pub(crate) fn compute_shortest_paths<Edges: IntoIterator<Item = (usize, f32)>>(
    node_count: usize,
    start: usize,
    bucket_width: f32,
    list_edges: impl Fn(usize) -> Edges,
) -> Vec<ShortestPath> {
    let mut search = ShortestPathSearch::new(node_count, Some(start), bucket_width);
    while let Some((source, cost)) = search.pop() {
        for (target, edge_cost) in list_edges(source) {
            search.relax(source, target, cost + edge_cost);
        }
    }
    search.paths
}

/// The nodes of the path to `end`, backwards to the start node.
pub(crate) fn iter_predecessors(paths: &[ShortestPath], end: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(end), |&node| {
        Some(paths[node].predecessor as usize).filter(|&predecessor| predecessor != node)
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const NODE_COUNT: usize = 8;

    proptest! {
        #[test]
        fn costs_equal_those_of_bellman_ford(
            edges in prop::collection::vec((0..NODE_COUNT, 0..NODE_COUNT, 0u8..4), 0..24),
            bucket_width in 0.3f32..5.0,
        ) {
            let mut expected = [f32::INFINITY; NODE_COUNT];
            expected[0] = 0.0;
            for &(source, target, cost) in edges.iter().cycle().take(NODE_COUNT * edges.len()) {
                expected[target] = expected[target].min(expected[source] + f32::from(cost));
            }
            let paths = compute_shortest_paths(NODE_COUNT, 0, bucket_width, |node| {
                edges.iter().filter(move |edge| edge.0 == node).map(|edge| (edge.1, f32::from(edge.2)))
            });
            for (node, path) in paths.iter().enumerate() {
                prop_assert_eq!(path.cost, expected[node]);
                // Edges of cost 0 form no cycle of predecessors.
                prop_assert_eq!(iter_predecessors(&paths, node).take(NODE_COUNT).last(), Some(0));
            }
        }
    }
}
