//! The components of a cave's root entity.

use bevy::prelude::*;
use speleo::{
    live::{CaveStream, StreamSettings},
    recipe::Edit,
};

use crate::{conversion::UpdateQueue, edit::EditOperation, recipe::CaveRecipe};

/// A cave whose region `[0, 0, 0]` is centred on this entity. Its scale must be uniform.
///
/// Replacing the handle or modifying the asset regenerates the cave, and the old one stays until the new one is ready.
/// Removing this component, or despawning the entity, cancels generation without blocking.
#[derive(Component, Clone, Debug, Default)]
#[require(Transform, Visibility, CaveSettings, CaveState)]
pub struct Cave(pub Handle<CaveRecipe>);

/// The limits and the optional outputs of a [`Cave`]. A change regenerates nothing.
#[derive(Component, Clone, Copy, Debug, Default, Deref, DerefMut)]
pub struct CaveSettings(pub StreamSettings);

/// The entity around which a [`Cave`] streams regions and selects levels of detail. Without this component, it is the
/// active 3D camera with the lowest `order`.
#[derive(Component, Clone, Copy, Debug)]
pub struct CaveFocus(#[entities] pub Entity);

/// The generation state of a [`Cave`].
#[derive(Component, Default)]
pub struct CaveState {
    pub(crate) stream: Option<CaveStream>,
    /// The asset that was last applied, whether or not it was valid.
    pub(crate) recipe_id: Option<AssetId<CaveRecipe>>,
    /// The edits that came with the recipe.
    pub(crate) base_edits: Vec<Edit>,
    /// They wait for the stream.
    pub(crate) pending_edits: Vec<EditOperation>,
    pub(crate) updates: UpdateQueue,
}

impl CaveState {
    /// The stream, once a valid recipe has loaded. It has the current recipe with its edits, and each region's queries,
    /// routes and exports. Its regions can be a few frames ahead of the entities.
    pub fn stream(&self) -> Option<&CaveStream> {
        self.stream.as_ref()
    }

    /// Whether the cave has a recipe, and its entities show the result of every request that the plugin has read.
    pub fn is_idle(&self) -> bool {
        self.stream.as_ref().is_some_and(|stream| !stream.is_busy()) && self.updates.is_empty()
    }
}
