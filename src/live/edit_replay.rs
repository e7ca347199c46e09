//! The bricks that must be computed again when edits are removed. Smoothing carries a change into adjacent bricks.

use glam::IVec3;
use rustc_hash::FxHashSet;

use crate::{
    field::{bricks::BrickLayout, sdf::filter::EditOperation},
    math::iterate_lattice,
};

pub(super) struct ReplayBricks {
    /// Those that the removal may change.
    pub changed: FxHashSet<IVec3>,
    /// Those on which the remaining edits must be replayed, for `changed` to be correct.
    pub replayed: FxHashSet<IVec3>,
}

impl ReplayBricks {
    /// The edits that are replayed are `earlier`, which precede every `removed` one, and then `later`.
    pub fn new(
        removed: &[EditOperation],
        earlier: &[EditOperation],
        later: &[EditOperation],
        layout: &BrickLayout,
    ) -> Self {
        let list_bricks = |operation: &EditOperation| -> Vec<IVec3> {
            operation.brush().iterate_bricks(layout.grid, layout.truncation).collect()
        };
        let iterate_stencil = |brick: IVec3| iterate_lattice(brick - 1, brick + 1);
        let mut changed: FxHashSet<IVec3> = removed.iter().flat_map(list_bricks).collect();
        for operation in later.iter().filter(|operation| operation.has_stencil()) {
            let mut bricks = list_bricks(operation);
            bricks.retain(|&brick| iterate_stencil(brick).any(|read| changed.contains(&read)));
            changed.extend(bricks);
        }
        let mut replayed = changed.clone();
        for operation in earlier.iter().chain(later).rev().filter(|operation| operation.has_stencil()) {
            let mut bricks = list_bricks(operation);
            bricks.retain(|brick| replayed.contains(brick));
            replayed.extend(bricks.into_iter().flat_map(iterate_stencil));
        }
        Self { changed, replayed }
    }
}
