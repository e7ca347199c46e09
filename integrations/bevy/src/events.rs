//! The events that are triggered on a cave's root entity.

use std::fmt::Display;

use bevy::prelude::*;
use speleo::live::EditCommand;

/// The first region of a new recipe has all its entities. For a finite cave that is the whole cave.
#[derive(EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct CaveReady {
    /// The cave.
    pub entity: Entity,
    /// The world-space position of a player's feet at the entrance, facing into the cave. `None` if the region has no
    /// marker.
    pub spawn_point: Option<Transform>,
}

/// A new or regenerated region has its meshes, colliders and markers. Edits do not repeat this.
#[derive(EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct RegionReady {
    /// The cave.
    pub entity: Entity,
    /// The entity with the [`CaveRegion`](crate::CaveRegion).
    pub region: Entity,
}

/// An [`EditCave`](crate::EditCave) has been accepted. The chunks follow a few frames later.
#[derive(EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct CaveEdited {
    /// The cave.
    pub entity: Entity,
    /// It repeats the change on another peer, and has the id with which to remove an edit.
    pub command: EditCommand,
}

/// A dig has detached a piece of rock, which is no longer part of the cave.
#[derive(EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct RockDetached {
    /// The cave.
    pub entity: Entity,
    /// The entity with the [`CaveDebris`](crate::CaveDebris).
    pub debris: Entity,
}

/// A recipe, an edit or a region has failed. The error has been logged, and the cave keeps its entities.
#[derive(EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct CaveFailed {
    /// The cave.
    pub entity: Entity,
    /// The error.
    pub message: String,
}

/// Logs `error`, and triggers [`CaveFailed`] on `cave`.
pub fn report_failure(commands: &mut Commands, cave: Entity, error: impl Display) {
    error!("cave {cave}: {error}");
    commands.trigger(CaveFailed { entity: cave, message: error.to_string() });
}
