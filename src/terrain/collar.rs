//! The rectangles of heightmap cells that the cave's mesh replaces.

use glam::{IVec2, Vec2};

use super::heightmap::Heightmap;

/// Collars that are closer than this are merged, so that their patches do not overlap, in metres.
const MIN_COLLAR_GAP: f32 = 8.0;

/// A hole in the terrain, which the cave's mesh covers.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Collar {
    /// The column and row of the heightmap samples at its minimum and maximum corners.
    pub samples: [IVec2; 2],
    /// The x and z of those corners, in metres.
    pub bounds: [Vec2; 2],
}

impl Collar {
    /// The horizontal distance from `point` to the nearest side, in metres. Negative outside.
    pub(crate) fn compute_inset(&self, point: Vec2) -> f32 {
        (point - self.bounds[0]).min(self.bounds[1] - point).min_element()
    }

    fn is_near(&self, other: &Self) -> bool {
        (self.bounds[0] - other.bounds[1]).max(other.bounds[0] - self.bounds[1]).max_element()
            < MIN_COLLAR_GAP
    }

    fn from_samples(heightmap: &Heightmap, samples: [IVec2; 2]) -> Self {
        Self { samples, bounds: samples.map(|sample| heightmap.to_point(sample.as_vec2())) }
    }
}

/// Disjoint collars that contain each of `areas`, which are minimum and maximum corners within `heightmap`.
pub(crate) fn fit_collars(heightmap: &Heightmap, areas: &[[Vec2; 2]]) -> Vec<Collar> {
    let mut collars: Vec<Collar> = Vec::new();
    for &[min, max] in areas {
        let corners = [heightmap.to_coordinates(min).floor(), heightmap.to_coordinates(max).ceil()];
        let samples = corners.map(|corner| corner.as_ivec2().clamp(IVec2::ZERO, heightmap.cell_counts()));
        let mut collar = Collar::from_samples(heightmap, samples);
        while let Some(index) = collars.iter().position(|other| collar.is_near(other)) {
            let [min, max] = collars.remove(index).samples;
            collar =
                Collar::from_samples(heightmap, [min.min(collar.samples[0]), max.max(collar.samples[1])]);
        }
        collars.push(collar);
    }
    collars
}
