//! The navmesh node: the polygons as triangles with shared vertices, and the off-mesh links in its extras.

use glam::Vec3;
use serde_json::json;

use super::{
    document::{AccessorData, FLOAT, GlbDocument, UNSIGNED_INT},
    material::{GlbMaterial, MaterialLibrary},
};
use crate::play::Navmesh;

/// Godot imports a node with the suffix `-navmesh` as a `NavigationRegion3D`.
const NODE_NAME: &str = "navigation-navmesh";

/// Returns the node's index; `None` if `navmesh` is empty. It is one node, whatever `export.chunks`.
pub(super) fn add_navmesh_node<'a>(
    document: &mut GlbDocument<'a>,
    navmesh: &'a Navmesh,
    materials: &'a MaterialLibrary<'a>,
) -> Option<usize> {
    if navmesh.polygons.is_empty() {
        return None;
    }
    let positions =
        AccessorData::from_positions(navmesh.vertices.len(), move |index| navmesh.vertices[index]);
    let normals = AccessorData::from_fn(navmesh.vertices.len(), |_| Vec3::Y, FLOAT, "VEC3");
    let indices = AccessorData::new(navmesh.triangulate().into_flattened(), UNSIGNED_INT, "SCALAR");
    let primitive = json!({
        "attributes": { "POSITION": document.add_accessor(positions), "NORMAL": document.add_accessor(normals) },
        "indices": document.add_accessor(indices),
        "material": materials.get_or_insert(document, GlbMaterial::Collider),
    });
    let mesh = document.push("meshes", json!({ "name": NODE_NAME, "primitives": [primitive] }));
    let links: Vec<_> = (navmesh.links.iter())
        .map(|link| json!({ "start": link.start, "end": link.end, "move": link.movement }))
        .collect();
    Some(document.push("nodes", json!({ "name": NODE_NAME, "mesh": mesh, "extras": { "links": links } })))
}
