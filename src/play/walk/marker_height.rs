//! The heights of the spawn point, the ends of routes and the monsters, which must agree between backends.
//!
//! Two backends' full meshes agree closely, but each collider may lie up to `export.collider_error` above or below its
//! mesh. A marker is therefore a little above the full mesh, and rises further only where the collider is higher still.

use glam::Vec3;

use super::{Floor, span::SpanSource};
use crate::{
    Recipe,
    math::random::angle_to_direction,
    mesh::{MeshIndex, RAY_OFFSET},
};

/// The height of a marker above the full mesh: as a fraction of `export.collider_error`, and its maximum in metres.
const LIFT_FRACTION: f32 = 0.5;
const MAX_LIFT: f32 = 0.025;
/// The mesh is sampled below the capsule's axis, and on rings with these radii, in walker radii.
const RING_RADII: [f32; 2] = [0.35, 0.68];
const RING_SAMPLE_COUNT: u32 = 8;

impl Floor {
    /// The marker for `foot`, the position of a spot. It is in the same column, and the walker there intersects nothing.
    pub(crate) fn place_marker(&self, foot: Vec3, rock: &MeshIndex, recipe: &Recipe) -> Vec3 {
        let radius = self.walker().radius;
        let directions = (0..RING_SAMPLE_COUNT)
            .map(|index| angle_to_direction(std::f32::consts::TAU * index as f32 / RING_SAMPLE_COUNT as f32));
        let offsets = directions.flat_map(|direction| RING_RADII.map(|ring| direction * ring * radius));
        let rest_heights = offsets.chain([Vec3::ZERO]).filter_map(|offset| {
            let gap = rock.find_air_gap(foot + offset + RAY_OFFSET + Vec3::Y * radius)?;
            Some(gap.floor.position.y - radius + (radius * radius - offset.length_squared()).sqrt())
        });
        let lift = (LIFT_FRACTION * recipe.export.collider_error).min(MAX_LIFT);
        let height = rest_heights.map(|height| height + lift).fold(foot.y, f32::max);
        let grid = &self.graph.grid;
        let span = grid.find_span(grid.get_column(foot), foot.y, foot.y);
        foot.with_y(height.min(span.map_or(foot.y, |span| span.top)))
    }
}
