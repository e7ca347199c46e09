//! The avian3d components of chunks and debris.

use avian3d::prelude::*;
use bevy::prelude::*;
use speleo::Mesh;

/// The density of limestone, in kg/m³.
const ROCK_DENSITY: f32 = 2600.0;

/// A rigid body with its collider. Building one takes too long for the main thread.
pub struct Body(RigidBody, ColliderDensity, Collider);

impl Body {
    /// A static triangle mesh, or `None` if it has no triangles.
    pub fn from_chunk(mesh: &Mesh) -> Option<Self> {
        let flags = TrimeshFlags::FIX_INTERNAL_EDGES;
        let collider = Collider::try_trimesh_with_config(list_positions(mesh), mesh.triangles.clone(), flags);
        Some(Self(RigidBody::Static, ColliderDensity::ZERO, collider.ok()?))
    }

    /// A dynamic convex hull, or `None` if that is degenerate.
    pub fn from_debris(mesh: &Mesh) -> Option<Self> {
        let collider = Collider::convex_hull(&list_positions(mesh))?;
        Some(Self(RigidBody::Dynamic, ColliderDensity(ROCK_DENSITY), collider))
    }

    /// An entity that has a body gets only the new collider: inserting a `RigidBody` again resets its collider's scale.
    pub fn insert_into(self, entity: &mut EntityCommands) {
        let Self(rigid_body, density, collider) = self;
        entity.try_insert_if_new((rigid_body, density)).try_insert(collider);
    }
}

fn list_positions(mesh: &Mesh) -> Vec<Vec3> {
    mesh.vertices.iter().map(|vertex| vertex.position.into()).collect()
}
