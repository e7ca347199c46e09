//! Directed graphs in compressed sparse row (CSR) form, and their strongly connected components.

/// One list for each node, in a single array.
#[derive(Clone, Debug)]
pub(super) struct AdjacencyLists<T> {
    /// The start of each node's range in `items`, then the item count.
    offsets: Vec<u32>,
    items: Vec<T>,
}

impl<T: Copy> AdjacencyLists<T> {
    pub fn with_capacity(node_count: usize, item_count: usize) -> Self {
        let mut offsets = Vec::with_capacity(node_count + 1);
        offsets.push(0);
        Self { offsets, items: Vec::with_capacity(item_count) }
    }

    /// Groups `pairs` of a node and an item by node. A node's items keep their order.
    pub fn from_pairs(node_count: usize, mut pairs: Vec<(usize, T)>) -> Self {
        pairs.sort_by_key(|&(node, _)| node);
        let mut offsets = vec![0; node_count + 1];
        pairs.iter().for_each(|&(node, _)| offsets[node + 1] += 1);
        (0..node_count).for_each(|node| offsets[node + 1] += offsets[node]);
        Self { offsets, items: pairs.into_iter().map(|(_, item)| item).collect() }
    }

    /// Adds a node.
    pub fn push_list(&mut self, items: impl Iterator<Item = T>) {
        self.items.extend(items);
        self.offsets.push(self.items.len() as u32);
    }

    pub fn node_count(&self) -> usize {
        self.offsets.len() - 1
    }

    #[inline]
    pub fn get(&self, node: usize) -> &[T] {
        &self.items[self.offsets[node] as usize..self.offsets[node + 1] as usize]
    }
}

/// Tarjan's algorithm, without recursion. `to_node` gives the node of an edge's target, or `None` if it is outside the
/// graph. Returns each node's strongly connected component, and the edges that leave each component.
pub(super) fn find_strong_components(
    edges: &AdjacencyLists<u32>,
    to_node: impl Fn(u32) -> Option<usize>,
) -> (Vec<u32>, AdjacencyLists<u32>) {
    const UNVISITED: u32 = 0;
    const ASSIGNED: u32 = u32::MAX;
    let node_count = edges.node_count();
    let mut components = vec![ASSIGNED; node_count];
    let mut exits = AdjacencyLists::with_capacity(node_count, 4 * node_count);
    // A node on `open_nodes` has the lowest one-based position on it that the node is known to reach.
    let mut low_links = vec![UNVISITED; node_count];
    let mut open_nodes: Vec<usize> = Vec::new();
    // Each node of the depth-first path, its position on `open_nodes`, and its remaining edges.
    let mut path: Vec<(usize, u32, &[u32])> = Vec::new();
    for root in 0..node_count {
        let mut next_node = (low_links[root] == UNVISITED).then_some(root);
        loop {
            if let Some(node) = next_node.take() {
                open_nodes.push(node);
                low_links[node] = open_nodes.len() as u32;
                path.push((node, low_links[node], edges.get(node)));
            }
            let Some((node, position, remaining)) = path.last_mut() else { break };
            let mut low_link = low_links[*node];
            while let Some((&target, rest)) = remaining.split_first() {
                if let Some(target) = to_node(target) {
                    if low_links[target] == UNVISITED {
                        // The edge is read again when the search returns.
                        next_node = Some(target);
                        break;
                    }
                    low_link = low_link.min(low_links[target]);
                }
                *remaining = rest;
            }
            low_links[*node] = low_link;
            if next_node.is_some() {
                continue;
            }
            if low_link == *position {
                let component = exits.node_count() as u32;
                let members = &open_nodes[low_link as usize - 1..];
                for &member in members {
                    (components[member], low_links[member]) = (component, ASSIGNED);
                }
                for &member in members {
                    let is_exit =
                        |&target: &u32| to_node(target).is_none_or(|node| components[node] != component);
                    exits.items.extend(edges.get(member).iter().copied().filter(is_exit));
                }
                exits.push_list(std::iter::empty());
                open_nodes.truncate(low_link as usize - 1);
            }
            path.pop();
        }
    }
    (components, exits)
}
