//! Inverts every connected component of one phase (rock or air) that is not anchored.
//!
//! A component is anchored if it contains an anchor cell, or is the host rock. Components are labelled by flood fill
//! within each brick, and joined across bricks by union-find. Each region of skipped bricks is one more node.

use glam::IVec3;
use petgraph::unionfind::UnionFind;
use rayon::prelude::*;

use crate::{
    Field,
    blueprint::Phase,
    field::{
        BRICK_SAMPLES, BRICK_SIZE, Samples,
        bricks::{BrickLayout, BrickRef},
        get_sample_index, get_sample_offset,
    },
    math::iterate_lattice,
    report::PassStatistics,
};

/// The union-find node of the host rock.
const HOST_NODE: usize = 0;

/// Each sample's component within its brick, counted from 1. Samples of the other phase are 0.
type Labels = [u16; BRICK_SAMPLES];

/// The union-find nodes of one phase: the regions of skipped bricks, then the components of each stored brick.
struct Components {
    labels: Vec<Labels>,
    /// The node of each brick's first component.
    first_nodes: Vec<usize>,
    /// Whether each region has the labelled phase.
    is_region_included: Vec<bool>,
    node_count: usize,
}

impl Components {
    fn new(field: &Field, is_air_phase: bool, steps: &[IVec3]) -> Self {
        let (labels, counts): (Vec<Labels>, Vec<usize>) =
            field.distance.par_iter().map(|samples| flood_fill(samples, is_air_phase, steps)).unzip();
        let mut node_count = field.region_air.len();
        let mut first_nodes = Vec::with_capacity(counts.len());
        for count in counts {
            first_nodes.push(node_count);
            node_count += count;
        }
        let is_region_included = field.region_air.iter().map(|&is_air| is_air == is_air_phase).collect();
        Self { labels, first_nodes, is_region_included, node_count }
    }

    /// The node of a sample of a stored brick. `None` if the sample has the other phase.
    fn get_stored_node(&self, slot: usize, index: usize) -> Option<usize> {
        usize::from(self.labels[slot][index])
            .checked_sub(1)
            .map(|component| self.first_nodes[slot] + component)
    }

    /// The node of a sample of any brick. `None` if the sample has the other phase.
    fn get_node(&self, (brick_ref, index): (BrickRef, usize)) -> Option<usize> {
        match brick_ref.slot() {
            Some(slot) => self.get_stored_node(slot, index),
            None => self.is_region_included[brick_ref.region()].then_some(brick_ref.region()),
        }
    }

    /// The distinct pairs of nodes that are adjacent across the border of the brick at `slot`.
    fn find_adjacent_pairs(&self, bricks: &BrickLayout, slot: usize, steps: &[IVec3]) -> Vec<(usize, usize)> {
        let mut pairs = Vec::new();
        for index in 0..BRICK_SAMPLES {
            let Some(node) = self.get_stored_node(slot, index) else { continue };
            let local = get_sample_offset(index);
            for neighbour in
                steps.iter().map(|&step| local + step).filter(|&neighbour| !is_in_brick(neighbour))
            {
                if let Some(other_node) = self.get_node(bricks.locate_sample_near(slot, neighbour))
                    && !pairs.contains(&(node, other_node))
                {
                    pairs.push((node, other_node));
                }
            }
        }
        pairs
    }
}

pub(crate) fn invert_detached_components(
    anchor_cells: &[IVec3],
    phase: Phase,
    field: &mut Field,
) -> PassStatistics {
    let is_air_phase = phase == Phase::Air;
    let bricks = &field.bricks;
    // As in marching cubes, rock is 6-connected and air is 18-connected.
    let max_length_squared = if is_air_phase { 2 } else { 1 };
    let steps: Vec<IVec3> = iterate_lattice(IVec3::NEG_ONE, IVec3::ONE)
        .filter(|step| (1..=max_length_squared).contains(&step.length_squared()))
        .collect();
    let components = Components::new(field, is_air_phase, &steps);

    let anchor_node = components.node_count;
    let mut sets: UnionFind<usize> = UnionFind::new(anchor_node + 1);
    let pairs: Vec<(usize, usize)> = (0..bricks.len())
        .into_par_iter()
        .flat_map_iter(|slot| components.find_adjacent_pairs(bricks, slot, &steps))
        .collect();
    for (a, b) in pairs {
        sets.union(a, b);
    }
    for node in anchor_cells.iter().filter_map(|&cell| components.get_node(bricks.locate_sample(cell))) {
        sets.union(anchor_node, node);
    }
    if !is_air_phase {
        sets.union(anchor_node, HOST_NODE);
    }
    let roots = sets.into_labeling();
    let is_detached = |node: usize| roots[node] != roots[anchor_node];

    for (region, is_air) in field.region_air.iter_mut().enumerate() {
        *is_air ^= *is_air == is_air_phase && is_detached(region);
    }
    field
        .distance
        .par_iter_mut()
        .enumerate()
        .map(|(slot, samples)| {
            let mut statistics = PassStatistics::default();
            for (index, sample) in samples.iter_mut().enumerate() {
                if components.get_stored_node(slot, index).is_some_and(is_detached) {
                    // Only one side of the wall is inverted, so samples count to twice the usual distance.
                    statistics.add_sample(0.5 * *sample, bricks.grid.voxel_size, bricks.grid.voxel_size);
                    *sample = if is_air_phase { bricks.truncation } else { -bricks.truncation };
                }
            }
            statistics
        })
        .reduce(PassStatistics::default, PassStatistics::merge)
}

fn is_in_brick(local: IVec3) -> bool {
    local.cmpge(IVec3::ZERO).all() && local.cmplt(IVec3::splat(BRICK_SIZE)).all()
}

/// Labels the components of one phase within a brick. Returns the labels and the component count.
fn flood_fill(samples: &Samples, is_air_phase: bool, steps: &[IVec3]) -> (Labels, usize) {
    if samples.iter().all(|&sample| (sample < 0.0) == is_air_phase) {
        return ([1; BRICK_SAMPLES], 1);
    }
    let mut labels = [0; BRICK_SAMPLES];
    let mut component_count = 0;
    let mut stack = Vec::new();
    for start in 0..BRICK_SAMPLES {
        if labels[start] == 0 && (samples[start] < 0.0) == is_air_phase {
            component_count += 1;
            labels[start] = component_count;
            stack.push(start);
        }
        while let Some(index) = stack.pop() {
            let neighbours =
                steps.iter().map(|&step| get_sample_offset(index) + step).filter(|&local| is_in_brick(local));
            for neighbour in neighbours.map(get_sample_index) {
                if labels[neighbour] == 0 && (samples[neighbour] < 0.0) == is_air_phase {
                    labels[neighbour] = component_count;
                    stack.push(neighbour);
                }
            }
        }
    }
    (labels, component_count.into())
}
