//! World-space casts against the rock, which need no physics crate.

use bevy::{ecs::system::SystemParam, prelude::*};
use speleo::Group;

use crate::{
    cave::CaveState,
    math::{ConvertGlam, to_cave_position},
};

/// Casts rays and spheres through every cave, against its full mesh and the decor that collides.
#[derive(SystemParam)]
pub struct CaveQuery<'w, 's> {
    caves: Query<'w, 's, (Entity, &'static CaveState, &'static GlobalTransform)>,
}

/// The first contact of a cast, in world space.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct CaveHit {
    /// The entity with the [`Cave`](crate::Cave).
    pub cave: Entity,
    /// The point on the surface.
    pub position: Vec3,
    /// A unit vector into the air.
    pub normal: Vec3,
    /// The distance along the ray.
    pub distance: f32,
    /// The material of the surface.
    pub group: Group,
}

impl CaveQuery<'_, '_> {
    /// The first surface that `ray` hits from the air side within `max_distance`.
    pub fn cast_ray(&self, ray: Ray3d, max_distance: f32) -> Option<CaveHit> {
        self.cast_sphere(ray, max_distance, 0.0)
    }

    /// [`Self::cast_ray`] for a sphere of `radius`.
    pub fn cast_sphere(&self, ray: Ray3d, max_distance: f32, radius: f32) -> Option<CaveHit> {
        let hits = self.caves.iter().filter_map(|(cave, state, transform)| {
            let (scale, rotation, _) = transform.to_scale_rotation_translation();
            let (region, hit) = state.stream()?.cast(
                to_cave_position(transform, ray.origin),
                (rotation.inverse() * *ray.direction).convert(),
                max_distance / scale.y,
                radius / scale.y,
            )?;
            Some(CaveHit {
                cave,
                position: transform.transform_point((region.offset.as_vec3() + hit.position).convert()),
                normal: rotation * hit.normal.convert(),
                distance: hit.distance * scale.y,
                group: hit.group,
            })
        });
        hits.min_by(|a, b| a.distance.total_cmp(&b.distance))
    }
}
