//! The changes that [`Live::update`](super::Live::update) reports.

use glam::IVec3;

use super::{debris::Debris, detached::DetachedComponent};
use crate::play::Fault;

/// A change to one region, which is identified by its coordinate.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event {
    /// The region has a new [`mesh`](super::Region::mesh), which replaces any previous one.
    Drawable(IVec3),
    /// The region's [`snapshot`](super::Region::snapshot) is ready. Edits apply to it from now on.
    Queryable(IVec3),
    /// The region's [`cave`](super::Region::cave) is ready, or has been updated for the edits.
    Dressed(IVec3),
    /// The region is `playable`, and has been checked again after edits: its [`faults`](super::Region::faults) are
    /// updated. This follows the [`Event::Dressed`] of those edits, or a later one.
    Verified(IVec3),
    /// The region is `playable`, and its [`cave`](super::Region::cave) has faults that no repair will remove. The next
    /// event is its [`Event::Dressed`] after a generation, or its [`Event::Verified`] after edits. This repeats for as
    /// long as a fault remains.
    Unplayable {
        /// The region's coordinate.
        region: IVec3,
        /// At least one. Positions are relative to the centre of the region.
        faults: Vec<Fault>,
    },
    /// Edits have changed the region's mesh and snapshot, in the same update.
    Edited {
        /// The region's coordinate.
        region: IVec3,
        /// The chunks that were remeshed. All others are unchanged.
        chunks: Vec<IVec3>,
        /// The rock that the edits detached. It is empty with
        /// [`removes_detached_rock`](super::Settings::removes_detached_rock).
        loose: Vec<DetachedComponent>,
    },
    /// With [`removes_detached_rock`](super::Settings::removes_detached_rock), a dig has detached a piece of rock. It
    /// follows the [`Event::Edited`] that removes that rock, in the same update.
    RockDetached {
        /// The region's coordinate.
        region: IVec3,
        /// The piece.
        debris: Debris,
    },
    /// The region is no longer loaded.
    Unloaded(IVec3),
}
