//! The ground of a plan.

use std::sync::Arc;

use glam::{Vec2, Vec3, Vec3Swizzles};
use image::{GrayImage, Luma};

use super::{collar::Collar, heightmap::Heightmap, mouth::Mouth};

/// A point at most this far below the heightmap is on the natural ground, in metres.
const SURFACE_TOLERANCE: f32 = 0.75;
/// The width of a collar's rim, in metres. The rim is the unchanged heightmap.
pub(super) const RIM_WIDTH: f32 = 2.0;
/// The height of the air that the field stores over the highest point of a collar, in metres.
const SKY_HEIGHT: f32 = 4.0;

/// The terrain above a cave, and the openings between the two.
#[derive(Clone, Debug, PartialEq)]
pub struct Ground {
    pub(crate) heightmap: Arc<Heightmap>,
    pub(crate) mouths: Vec<Mouth>,
    pub(crate) collars: Vec<Collar>,
}

impl Ground {
    /// The recipe's `terrain.heightmap`, or the generated one. The mouths do not change it.
    pub fn heightmap(&self) -> &Heightmap {
        &self.heightmap
    }

    /// The parts of the terrain that the cave's mesh replaces.
    pub fn collars(&self) -> &[Collar] {
        &self.collars
    }

    /// One pixel for each cell of the heightmap, in the same orientation: 0 in a collar, and 255 elsewhere.
    pub fn build_hole_mask(&self) -> GrayImage {
        let counts = self.heightmap.cell_counts().as_uvec2();
        let mut mask = GrayImage::from_pixel(counts.x, counts.y, Luma([u8::MAX]));
        for collar in &self.collars {
            let [min, max] = collar.samples.map(|sample| sample.as_uvec2());
            for (x, y) in (min.y..max.y).flat_map(|y| (min.x..max.x).map(move |x| (x, y))) {
                mask.put_pixel(x, y, Luma([0]));
            }
        }
        mask
    }

    /// The height at `point` with the mouths' hollows, in metres.
    pub(crate) fn sample_surface(&self, point: Vec2) -> f32 {
        let height = self.heightmap.sample_height(point);
        self.mouths.iter().map(|mouth| mouth.carve_hollow(point, height)).fold(height, f32::min)
    }

    /// Whether `position` is below the ground and below the mouths' hollows.
    pub(crate) fn is_underground(&self, position: Vec3) -> bool {
        position.y < self.sample_surface(position.xz())
    }

    /// Whether `position` is on or above the natural ground.
    pub(crate) fn is_outdoors(&self, position: Vec3) -> bool {
        position.y > self.heightmap.sample_height(position.xz()) - SURFACE_TOLERANCE
    }

    /// Whether `position` is on the rim of a collar, over which water leaves the mesh.
    pub(crate) fn is_on_rim(&self, position: Vec3) -> bool {
        self.collars.iter().any(|collar| collar.compute_inset(position.xz()).abs() < RIM_WIDTH)
            && self.is_outdoors(position)
    }

    /// The lowest height of the ground in `collar`, and the top of the air that the field stores over it, in metres.
    pub(crate) fn compute_height_range(&self, collar: &Collar) -> [f32; 2] {
        let [min, max] = collar.samples;
        let samples =
            (min.y..=max.y).flat_map(|z| (min.x..=max.x).map(move |x| Vec2::new(x as f32, z as f32)));
        let heights = samples.map(|sample| self.heightmap.interpolate_height(sample));
        let [low, high] = heights.fold([f32::MAX, f32::MIN], |[low, high], y| [low.min(y), high.max(y)]);
        [low, high + SKY_HEIGHT]
    }
}
