//! A bounding volume hierarchy over a mesh's triangles.
//!
//! Meshers emit neighbouring triangles consecutively, so the tree is implicit: a leaf bounds a run of triangles, and
//! a node bounds a run of nodes of the level below. It is built in linear time, with no sorting.

use std::ops::Range;

use glam::{Vec3, Vec3A};

use super::{Aabb, Mesh, bounds};

/// Triangles in a leaf, and children in a node.
const BRANCHING_FACTOR: usize = 8;

/// The bounds of runs of one mesh's triangles. It does not own the mesh.
#[derive(Clone, Debug)]
pub(crate) struct MeshBvh {
    /// The leaves first. The last level has at most one node.
    levels: Vec<Vec<Aabb>>,
    triangle_count: usize,
}

impl MeshBvh {
    /// It runs on the calling thread alone.
    pub fn new(mesh: &Mesh) -> Self {
        let runs = mesh.triangles.chunks(BRANCHING_FACTOR);
        let leaves: Vec<Aabb> = runs
            .map(|run| {
                let (mut min, mut max) = (Vec3A::MAX, Vec3A::MIN);
                for &vertex in run.as_flattened() {
                    let position = Vec3A::from(mesh.vertices[vertex as usize].position);
                    (min, max) = (min.min(position), max.max(position));
                }
                [min.into(), max.into()]
            })
            .collect();
        Self::from_leaves(leaves, mesh.triangles.len())
    }

    /// The hierarchy of triangles that are not indexed.
    pub fn from_corners(triangles: &[[Vec3; 3]]) -> Self {
        let runs = triangles.chunks(BRANCHING_FACTOR);
        let leaves = runs.map(|run| bounds::enclose_points(run.as_flattened().iter().copied()));
        Self::from_leaves(leaves.collect(), triangles.len())
    }

    fn from_leaves(leaves: Vec<Aabb>, triangle_count: usize) -> Self {
        let levels = std::iter::successors(Some(leaves), |children| {
            let parents = children
                .chunks(BRANCHING_FACTOR)
                .map(|run| run.iter().copied().fold(bounds::EMPTY, bounds::merge));
            (children.len() > 1).then(|| parents.collect())
        });
        Self { levels: levels.collect(), triangle_count }
    }

    /// Branch and bound: calls `visit`, in index order, with each triangle whose boxes all have a `lower_bound` of at
    /// most `limit`. `visit` may lower the limit.
    pub fn traverse(
        &self,
        limit: &mut f32,
        lower_bound: impl Fn(&Aabb) -> f32,
        mut visit: impl FnMut(usize, &mut f32),
    ) {
        let root_level = self.levels.len() - 1;
        self.traverse_nodes(root_level, 0..self.levels[root_level].len(), limit, &lower_bound, &mut visit);
    }

    fn traverse_nodes(
        &self,
        level: usize,
        nodes: Range<usize>,
        limit: &mut f32,
        lower_bound: &impl Fn(&Aabb) -> f32,
        visit: &mut impl FnMut(usize, &mut f32),
    ) {
        for node in nodes {
            if lower_bound(&self.levels[level][node]) <= *limit {
                match level.checked_sub(1) {
                    Some(below) => {
                        let children = get_children(node, self.levels[below].len());
                        self.traverse_nodes(below, children, limit, lower_bound, visit);
                    }
                    None => {
                        get_children(node, self.triangle_count).for_each(|triangle| visit(triangle, limit))
                    }
                }
            }
        }
    }

    /// The size of its heap allocations.
    pub fn byte_count(&self) -> u64 {
        self.levels.iter().map(|level| size_of_val(level.as_slice()) as u64).sum()
    }
}

fn get_children(node: usize, child_count: usize) -> Range<usize> {
    BRANCHING_FACTOR * node..child_count.min(BRANCHING_FACTOR * (node + 1))
}
