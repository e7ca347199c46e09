//! The cave's markers, as empty nodes.

use serde_json::{Value, json};

use crate::{Cave, Mesh, Result};

/// Builds one glTF node per marker. Markers stand on `rock` if the cave has no collider.
pub(super) fn build_marker_nodes(cave: &Cave, rock: &Mesh) -> Result<Vec<Value>> {
    let nodes = cave.list_markers_on(rock)?.into_iter().map(|marker| {
        json!({
            "name": marker.name,
            "translation": marker.position,
            "rotation": marker.rotation,
            "extras": marker.properties,
        })
    });
    Ok(nodes.collect())
}
