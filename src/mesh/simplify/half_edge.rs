//! Half-edge connectivity in flat arrays, with the half-edge collapse and its inverse, the vertex split.
//!
//! The source mesh must be manifold. Triangles and vertices keep their indices in it, even when they are removed.

use std::iter::successors;

use rayon::prelude::*;

use super::{MIN_TASK_LENGTH, NONE, shared::SharedU32};
use crate::Mesh;

/// Four times the index of a triangle, plus the corner at which the half-edge starts.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct HalfEdge(u32);

impl HalfEdge {
    /// The twin of a half-edge on an open boundary.
    const BOUNDARY: Self = Self(NONE);

    #[inline(always)]
    fn new(triangle: usize, corner: usize) -> Self {
        Self((triangle << 2 | corner) as u32)
    }

    #[inline(always)]
    pub fn triangle(self) -> usize {
        self.0 as usize / 4
    }

    #[inline(always)]
    fn next(self) -> Self {
        Self(self.0 ^ [1, 3, 2, 0][self.0 as usize % 4])
    }

    #[inline(always)]
    fn previous(self) -> Self {
        Self(self.0 ^ [2, 1, 3, 0][self.0 as usize % 4])
    }
}

/// All that one step around a vertex reads.
struct EdgeLinks {
    /// The vertex at which the half-edge ends. It is [`NONE`] for one half-edge of a removed triangle.
    target: SharedU32,
    /// The next half-edge anticlockwise around its origin: the twin of the previous one in its triangle.
    swing: SharedU32,
}

struct VertexLinks {
    /// One half-edge that starts at the vertex.
    outgoing: SharedU32,
    /// The number of its triangles.
    valence: SharedU32,
}

pub(super) struct HalfEdgeMesh {
    /// Every fourth is unused.
    edges: Vec<EdgeLinks>,
    vertices: Vec<VertexLinks>,
}

impl HalfEdgeMesh {
    /// Also returns whether each vertex is on an open edge, where [`Self::iter_outgoing`] is not defined.
    pub fn new(mesh: &Mesh) -> (Self, Vec<bool>) {
        // Until `link_swings` runs, `swing` links each vertex's outgoing half-edges in reverse order of index.
        let create_vertex = |_| VertexLinks { outgoing: SharedU32::new(NONE), valence: SharedU32::new(0) };
        let vertices: Vec<VertexLinks> = mesh.vertices.iter().map(create_vertex).collect();
        let edges = mesh.triangles.iter().enumerate().map(|(triangle, &[a, b, c])| {
            let create_edge = |corner: usize, origin: u32, target: u32| {
                let vertex = &vertices[origin as usize];
                vertex.valence.set(vertex.valence.get().wrapping_add(1));
                let swing = SharedU32::new(vertex.outgoing.replace(HalfEdge::new(triangle, corner).0));
                EdgeLinks { target: SharedU32::new(target), swing }
            };
            let unused = EdgeLinks { target: SharedU32::new(NONE), swing: SharedU32::new(NONE) };
            [create_edge(0, a, b), create_edge(1, b, c), create_edge(2, c, a), unused]
        });
        let connectivity = Self { edges: edges.collect::<Vec<_>>().into_flattened(), vertices };
        let vertex_count = mesh.vertices.len();
        let mut is_boundary = vec![false; vertex_count];
        let tasks = is_boundary.par_chunks_mut(MIN_TASK_LENGTH).enumerate().with_min_len(2);
        tasks.for_each_init(
            || vec![[0; 2]; vertex_count],
            |edges_by_target, (task, is_boundary)| {
                for (is_boundary, vertex) in is_boundary.iter_mut().zip((task * MIN_TASK_LENGTH) as u32..) {
                    *is_boundary = !connectivity.link_swings(vertex, edges_by_target);
                }
            },
        );
        (connectivity, is_boundary)
    }

    /// Sorts the outgoing half-edges of `vertex` anticlockwise, and returns whether they form a closed fan.
    /// `edges_by_target` is scratch space, which holds the complement of an origin, and a half-edge.
    #[inline(always)]
    fn link_swings(&self, vertex: u32, edges_by_target: &mut [[u32; 2]]) -> bool {
        let edges = self.edges.as_slice();
        let valence = self.get_valence(vertex);
        let mut edge = self.get_outgoing(vertex);
        for _ in 0..valence {
            let links = &edges[edge.0 as usize];
            edges_by_target[links.target.get() as usize] = [!vertex, edge.0];
            edge = HalfEdge(links.swing.get());
        }
        let mut is_closed = true;
        let mut edge = self.get_outgoing(vertex);
        for _ in 0..valence {
            let [origin, swing] = edges_by_target[edges[edge.next().0 as usize].target.get() as usize];
            is_closed &= origin == !vertex;
            edge =
                HalfEdge(edges[edge.0 as usize].swing.replace(if origin == !vertex { swing } else { NONE }));
        }
        is_closed
    }

    /// The vertices of a triangle. One is [`NONE`] if it has been removed.
    #[inline]
    pub fn get_corners(&self, triangle: usize) -> [u32; 3] {
        let [b, c, a, _] = &self.edges.as_chunks::<4>().0[triangle];
        [a.target.get(), b.target.get(), c.target.get()]
    }

    #[inline]
    pub fn has_triangle(&self, triangle: usize) -> bool {
        let [a, b, c] = self.get_corners(triangle);
        a.max(b).max(c) != NONE
    }

    /// Whether `vertex` is in a triangle.
    #[inline]
    pub fn has_vertex(&self, vertex: u32) -> bool {
        self.get_outgoing(vertex).0 != NONE
    }

    #[inline(always)]
    pub fn get_outgoing(&self, vertex: u32) -> HalfEdge {
        HalfEdge(self.vertices[vertex as usize].outgoing.get())
    }

    #[inline(always)]
    pub fn get_valence(&self, vertex: u32) -> u32 {
        self.vertices[vertex as usize].valence.get()
    }

    #[inline(always)]
    pub fn target(&self, edge: HalfEdge) -> u32 {
        self.edges[edge.0 as usize].target.get()
    }

    /// The next half-edge anticlockwise around the origin of `edge`.
    #[inline(always)]
    pub fn swing(&self, edge: HalfEdge) -> HalfEdge {
        HalfEdge(self.edges[edge.0 as usize].swing.get())
    }

    /// The twin of the edge of its triangle that is opposite the origin of `edge`.
    #[inline(always)]
    fn get_opposite_twin(&self, edge: HalfEdge) -> HalfEdge {
        self.swing(edge.previous())
    }

    /// The half-edges that start at an interior `vertex`, anticlockwise.
    #[inline]
    pub fn iter_outgoing(&self, vertex: u32) -> impl Iterator<Item = HalfEdge> {
        let first = self.get_outgoing(vertex);
        successors(Some(first), move |&edge| Some(self.swing(edge)).filter(|&next| next != first))
    }

    /// Whether one triangle may lie across the far edges of both `first` and `second`, which start at one vertex. If
    /// both edges are open, that triangle may be in another part of the surface.
    pub fn may_share_opposite_triangle(&self, first: HalfEdge, second: HalfEdge) -> bool {
        self.get_opposite_twin(first).triangle() == self.get_opposite_twin(second).triangle()
    }

    /// Merges `vertex` into `neighbours[0]`, which removes the first and last triangles of `fan`.
    /// `fan` is the vertex's outgoing half-edges, anticlockwise, and `neighbours` their targets.
    #[inline(always)]
    pub fn collapse_edge(&self, vertex: u32, fan: &[HalfEdge], neighbours: &[u32]) {
        let last = fan.len() - 1;
        let (removed, surviving) = find_seam_edges(fan);
        self.vertices[vertex as usize].outgoing.set(NONE);
        for &edge in &fan[1..last] {
            self.set_origin(edge, neighbours[0]);
        }
        for side in 0..2 {
            self.join_twins(surviving[side], self.get_opposite_twin(removed[side]));
            self.set_origin(removed[side], NONE);
        }
        self.update_vertex(neighbours[0], surviving[0], fan.len() as i32 - 4);
        self.update_vertex(neighbours[1], surviving[0].next(), -1);
        self.update_vertex(neighbours[last], surviving[1], -1);
    }

    /// Reverts the [`Self::collapse_edge`] that removed `vertex`. The triangles of `fan` must be as it left them.
    pub fn split_vertex(&self, vertex: u32, fan: &[HalfEdge]) {
        let (removed, surviving) = find_seam_edges(fan);
        for &edge in fan {
            self.set_origin(edge, vertex);
        }
        for (removed, surviving) in removed.into_iter().zip(surviving) {
            self.join_twins(removed.next(), self.swing(surviving.next()));
        }
        self.join_twins(surviving[0], removed[0].previous());
        self.join_twins(surviving[1], removed[1]);
        self.update_vertex(vertex, fan[0], 0);
        for (edge, valence_change) in [(removed[0], 4 - fan.len() as i32), (surviving[0], 1), (removed[1], 1)]
        {
            self.update_vertex(self.target(edge), edge.next(), valence_change);
        }
    }

    #[inline(always)]
    fn update_vertex(&self, vertex: u32, outgoing: HalfEdge, valence_change: i32) {
        let links = &self.vertices[vertex as usize];
        links.outgoing.set(outgoing.0);
        links.valence.set(links.valence.get().wrapping_add_signed(valence_change));
    }

    #[inline(always)]
    fn set_origin(&self, edge: HalfEdge, vertex: u32) {
        self.edges[edge.previous().0 as usize].target.set(vertex);
    }

    #[inline(always)]
    fn join_twins(&self, edge: HalfEdge, twin: HalfEdge) {
        self.edges[edge.next().0 as usize].swing.set(twin.0);
        if twin != HalfEdge::BOUNDARY {
            self.edges[twin.next().0 as usize].swing.set(edge.0);
        }
    }
}

/// The outgoing half-edges of the two triangles that a collapse removes, and the surviving half-edge next to each.
#[inline(always)]
fn find_seam_edges(fan: &[HalfEdge]) -> ([HalfEdge; 2], [HalfEdge; 2]) {
    let last = fan.len() - 1;
    ([fan[0], fan[last]], [fan[1], fan[last - 1].previous()])
}
