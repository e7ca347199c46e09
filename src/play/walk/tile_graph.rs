//! The moves that start in one tile. Their targets are span identifiers in the tile's window.

use super::{
    clearance::{TileWindow, to_centre_index},
    graph::{AdjacencyLists, find_strong_components},
    margins::{MarginRules, STEP_SEARCH_COLUMNS, Stride},
    moves::{MAX_JUMP_COLUMNS, MovementRules},
    span::{AXES, SpanRef, SpanSource, Support},
};
use crate::recipe::Walker;

/// The route cost per metre on the border of the floor, and next to that border. The interior costs 1.
const BORDER_COST: f32 = 6.0;
const NEAR_BORDER_COST: f32 = 2.0;
/// Additional route costs per metre: beside a step, on ground that is steeper than a tread, crouched, and swimming.
const STEP_COST: f32 = 14.0;
const STEEP_COST: f32 = 2.0;
pub(super) const CROUCH_COST: f32 = 2.0;
pub(super) const SWIM_COST: f32 = 2.0;
/// The additional route cost per metre of ascent or descent.
const VERTICAL_COST: f32 = 3.0;
/// The additional cost of one jump.
pub(super) const JUMP_COST: f32 = 12.0;
/// Route costs are integers, with this many units for each metre of level ground.
pub(super) const COST_UNITS_PER_METRE: f32 = 100.0;

/// A move that keeps a margin from the walker's limits.
#[derive(Clone, Copy, Debug)]
pub(super) struct RouteEdge {
    pub target: u32,
    pub cost: u16,
    pub is_jump: bool,
}

/// The strides from one span that keep a margin from the walker's limits.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct RouteNode {
    /// The target along each of [`AXES`]. It has the opposite stride.
    pub strides: [Option<u32>; 4],
    pub needs_crouch: bool,
    has_step: bool,
}

impl RouteNode {
    pub fn has_strides(&self) -> bool {
        self.strides.iter().any(Option::is_some)
    }

    fn is_border(&self) -> bool {
        self.strides.contains(&None)
    }
}

/// Indexed by the tile's spans, unless stated otherwise.
#[derive(Debug)]
pub(super) struct TileGraph {
    /// Every move, at the walker's limits.
    pub moves: AdjacencyLists<u32>,
    /// How many of each span's first `moves` are reversible strides.
    pub stride_counts: Vec<u8>,
    /// The strongly connected component of `moves` within the tile.
    pub components: Vec<u32>,
    /// For each component, the targets of the moves that leave it.
    pub component_exits: AdjacencyLists<u32>,
    pub route_nodes: Vec<RouteNode>,
    pub route_edges: AdjacencyLists<RouteEdge>,
    /// The indices of the spans that are floor, in ascending order.
    pub spot_spans: Vec<u32>,
}

impl TileGraph {
    /// How many columns beyond its tile a graph depends on. The farthest are read for the strides of a move's target.
    pub fn get_halo(walker: &Walker) -> i32 {
        (if walker.can_jump() { MAX_JUMP_COLUMNS } else { 1 }) + 1 + STEP_SEARCH_COLUMNS
    }

    pub fn new(window: &TileWindow<'_>, walker: &Walker) -> Self {
        let rules = MovementRules::new(window, walker);
        let span_count = window.iter_spans().len();
        let mut moves = AdjacencyLists::with_capacity(span_count, 8 * span_count);
        let mut stride_counts = Vec::with_capacity(span_count);
        let mut spot_spans = Vec::new();
        let mut targets = Vec::new();
        for (index, span) in window.iter_spans().enumerate() {
            stride_counts.push(rules.collect_targets(span, &mut targets) as u8);
            moves.push_list(targets.iter().map(|target| target.id as u32));
            if rules.is_floor(&span) {
                spot_spans.push(index as u32);
            }
        }
        let (components, component_exits) =
            find_strong_components(&moves, |target| to_centre_index(target as usize));
        let builder = RouteGraphBuilder::new(window, walker);
        Self {
            moves,
            stride_counts,
            components,
            component_exits,
            route_edges: builder.build_edges(),
            route_nodes: builder.nodes.iter().map(|node| node.node).collect(),
            spot_spans,
        }
    }
}

/// A [`RouteNode`], with the spans of its targets.
#[derive(Clone, Copy, Default)]
struct ResolvedNode<'a> {
    node: RouteNode,
    targets: [Option<SpanRef<'a>>; 4],
}

struct RouteGraphBuilder<'a> {
    window: &'a TileWindow<'a>,
    rules: MarginRules<'a, TileWindow<'a>>,
    /// How much taller the walker is upright than crouched, in metres.
    crouch_depth: f32,
    /// Both are caches for the spans of the centre tile.
    spare_headrooms: Vec<Option<f32>>,
    nodes: Vec<ResolvedNode<'a>>,
}

impl<'a> RouteGraphBuilder<'a> {
    fn new(window: &'a TileWindow<'a>, walker: &'a Walker) -> Self {
        let rules = MarginRules::new(window, walker);
        let spare_headrooms = window.iter_spans().map(|span| rules.measure_span(&span)).collect();
        let crouch_depth = walker.standing_height() - walker.min_height();
        let mut builder = Self { window, rules, crouch_depth, spare_headrooms, nodes: Vec::new() };
        builder.nodes = window.iter_spans().map(|span| builder.compute_node(span)).collect();
        builder
    }

    fn get_spare_headroom(&self, span: SpanRef<'a>) -> Option<f32> {
        to_centre_index(span.id)
            .map_or_else(|| self.rules.measure_span(&span), |index| self.spare_headrooms[index])
    }

    fn compute_node(&self, span: SpanRef<'a>) -> ResolvedNode<'a> {
        let mut resolved = ResolvedNode::default();
        let Some(own_headroom) = self.get_spare_headroom(span) else { return resolved };
        for (index, axis) in AXES.into_iter().enumerate() {
            if let Some(Stride { target, is_step, spare_headroom }) = self.rules.find_stride(span, axis)
                && let Some(target_headroom) = self.get_spare_headroom(target)
            {
                resolved.targets[index] = Some(target);
                resolved.node.strides[index] = Some(target.id as u32);
                resolved.node.has_step |= is_step;
                resolved.node.needs_crouch |=
                    spare_headroom.min(own_headroom).min(target_headroom) < self.crouch_depth;
            }
        }
        resolved
    }

    #[inline]
    fn get_node(&self, span: SpanRef<'a>) -> ResolvedNode<'a> {
        to_centre_index(span.id).map_or_else(|| self.compute_node(span), |index| self.nodes[index])
    }

    fn build_edges(&self) -> AdjacencyLists<RouteEdge> {
        let mut edges = AdjacencyLists::with_capacity(self.nodes.len(), 4 * self.nodes.len());
        let mut span_edges = Vec::new();
        for (span, node) in self.window.iter_spans().zip(&self.nodes) {
            if node.node.has_strides() {
                self.append_edges(span, node, &mut span_edges);
            }
            edges.push_list(span_edges.drain(..));
        }
        edges
    }

    /// The strides of `span`, a diagonal wherever both pairs of strides around it exist, and its jumps.
    fn append_edges(&self, span: SpanRef<'a>, resolved: &ResolvedNode<'a>, edges: &mut Vec<RouteEdge>) {
        let ResolvedNode { node, targets } = resolved;
        let mut neighbours = [ResolvedNode::default(); 4];
        for (neighbour, target) in neighbours.iter_mut().zip(targets) {
            if let Some(target) = target {
                *neighbour = self.get_node(*target);
            }
        }
        let diagonals: [Option<SpanRef<'a>>; 4] = std::array::from_fn(|axis| {
            let next_axis = (axis + 1) % 4;
            let target = neighbours[axis].targets[next_axis]?;
            (neighbours[next_axis].targets[axis]?.id == target.id).then_some(target)
        });
        let mut cost_per_metre = if diagonals.iter().any(Option::is_none) {
            BORDER_COST
        } else if neighbours.iter().any(|neighbour| neighbour.node.is_border()) {
            NEAR_BORDER_COST
        } else {
            1.0
        };
        for (applies, cost) in [
            (node.has_step, STEP_COST),
            (!self.rules.is_tread(&span), STEEP_COST),
            (node.needs_crouch, CROUCH_COST),
            (span.support == Support::Water, SWIM_COST),
        ] {
            cost_per_metre += f32::from(applies) * cost;
        }
        let mut add_edge = |target: SpanRef<'a>, cost: f32, is_jump: bool| {
            let cost = cost + VERTICAL_COST * (target.bottom - span.bottom).abs();
            edges.push(RouteEdge {
                target: target.id as u32,
                cost: (cost * COST_UNITS_PER_METRE) as u16,
                is_jump,
            });
        };
        for &target in targets.iter().chain(&diagonals).flatten() {
            add_edge(target, cost_per_metre * self.window.compute_run(target.column - span.column), false);
        }
        for (axis, target) in AXES.into_iter().zip(targets) {
            if !target.is_some_and(|target| self.rules.is_tread(&target))
                && let Some(landing) = self.rules.find_jump(span, axis)
                && self.get_node(landing).node.has_strides()
            {
                let run = (landing.column - span.column).abs().max_element() as f32 * self.window.pitch();
                add_edge(landing, JUMP_COST + cost_per_metre * run, true);
            }
        }
    }
}
