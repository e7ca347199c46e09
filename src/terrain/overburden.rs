//! The rock between a cave and the ground. Erosion is bounded, so a shape keeps the required thickness if it is far
//! enough from the air above the heightmap.

use std::sync::Arc;

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::heightmap::Heightmap;
use crate::field::sdf::shape::{PILLAR, Sweep};

/// The range of the spacing at which the ground is sampled, in metres.
const SAMPLE_SPACING: [f32; 2] = [0.5, 1.0];

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Overburden {
    pub heightmap: Arc<Heightmap>,
    /// `terrain.thickness`, in metres.
    pub thickness: f32,
}

impl Overburden {
    /// The approximate distance from `point` up to the rock that must stay, in metres. Negative inside or above it.
    pub fn distance(&self, point: Vec3) -> f32 {
        self.heightmap.estimate_depth(point) - self.thickness
    }

    /// Whether all the air above the ground is at least `thickness + clearance` metres from `sweep`.
    pub fn covers(&self, sweep: &Sweep, clearance: f32) -> bool {
        if sweep.chain == PILLAR {
            return true;
        }
        let min_distance = self.thickness + clearance;
        let shape = sweep.build_shape(1.0);
        let [origin, end] = sweep.ends;
        let (min, max) = shape.compute_bounds(min_distance);
        let spacing = self.heightmap.cell_size().min_element().clamp(SAMPLE_SPACING[0], SAMPLE_SPACING[1]);
        let [first, last] = [min, max].map(|corner| ((origin + corner).xz() / spacing).floor().as_ivec2());
        let columns = (first.y..=last.y + 1).flat_map(|z| (first.x..=last.x + 1).map(move |x| (x, z)));
        columns.map(|(x, z)| Vec2::new(x as f32, z as f32) * spacing).all(|point| {
            let height = self.heightmap.sample_height(point);
            if height > origin.y + max.y {
                return true;
            }
            // The air of a column is nearest to the shape at the ground, or level with the shape's axis.
            let mut candidates = [origin.y, end.y].map(|y| point.extend(height.max(y)).xzy()).into_iter();
            candidates.all(|position| shape.full_strength_distance(position - origin) >= min_distance)
        })
    }
}
