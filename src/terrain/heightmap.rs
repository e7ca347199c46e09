//! A grid of 16-bit heights, placed in cave coordinates.

use std::fmt;

use glam::{IVec2, UVec2, Vec2, Vec3, Vec3Swizzles};

use crate::math::noise::mix;

/// The central-difference step of a slope, in metres.
const SLOPE_STEP: f32 = 1.0;

/// A grid of heights. Its first and last samples lie on its edges, as in a game engine's terrain.
#[derive(Clone, PartialEq)]
pub struct Heightmap {
    pub(super) samples: Vec<u16>,
    /// At least 2 along each axis.
    pub(super) resolution: UVec2,
    pub(super) size: Vec2,
    pub(super) height_range: [f32; 2],
    pub(super) offset: Vec3,
}

impl fmt::Debug for Heightmap {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Heightmap");
        fields.field("resolution", &self.resolution).field("size", &self.size);
        fields.field("height_range", &self.height_range).field("offset", &self.offset).finish_non_exhaustive()
    }
}

impl Heightmap {
    /// The samples, in rows along +x. The first row is at -z.
    pub fn samples(&self) -> &[u16] {
        &self.samples
    }

    /// The number of samples along x and z.
    pub fn resolution(&self) -> [u32; 2] {
        self.resolution.into()
    }

    /// The distance from the first sample to the last along x and z, in metres.
    pub fn size(&self) -> Vec2 {
        self.size
    }

    /// The heights of the sample values 0 and 65,535 above [`Self::offset`], in metres.
    pub fn height_range(&self) -> [f32; 2] {
        self.height_range
    }

    /// The position of the centre, in metres from the centre of the cave's box.
    pub fn offset(&self) -> Vec3 {
        self.offset
    }

    /// The bilinearly interpolated height at the x and z of `point`, in metres. Past an edge it is that of the edge.
    pub fn sample_height(&self, point: Vec2) -> f32 {
        self.interpolate_height(self.to_coordinates(point))
    }

    /// [`Self::sample_height`] at fractional sample indices.
    pub(crate) fn interpolate_height(&self, coordinates: Vec2) -> f32 {
        let coordinates = coordinates.clamp(Vec2::ZERO, self.cell_counts().as_vec2());
        let cell = coordinates.as_ivec2().min(self.cell_counts() - 1);
        let fraction = coordinates - cell.as_vec2();
        let [near, far] = [cell.y, cell.y + 1].map(|row| {
            let index = row as usize * self.resolution.x as usize + cell.x as usize;
            mix(self.samples[index].into(), self.samples[index + 1].into(), fraction.x)
        });
        let [low, high] = self.height_range;
        self.offset.y + mix(low, high, mix(near, far, fraction.y) / f32::from(u16::MAX))
    }

    /// The gradient of the height at `point`.
    pub(crate) fn compute_gradient(&self, point: Vec2) -> Vec2 {
        let differences = Vec2::AXES.map(|axis| {
            self.sample_height(point + axis * SLOPE_STEP) - self.sample_height(point - axis * SLOPE_STEP)
        });
        Vec2::from(differences) / (2.0 * SLOPE_STEP)
    }

    /// The distance from `point` to the tangent plane of the ground above it, in metres. Negative in the air.
    pub(crate) fn estimate_depth(&self, point: Vec3) -> f32 {
        let slope_squared = self.compute_gradient(point.xz()).length_squared();
        (self.sample_height(point.xz()) - point.y) / (1.0 + slope_squared).sqrt()
    }

    /// The number of cells along x and z.
    pub(crate) fn cell_counts(&self) -> IVec2 {
        self.resolution.as_ivec2() - 1
    }

    /// In metres.
    pub(crate) fn cell_size(&self) -> Vec2 {
        self.size / self.cell_counts().as_vec2()
    }

    /// The minimum and maximum x and z, in metres.
    pub(crate) fn bounds(&self) -> [Vec2; 2] {
        [self.offset.xz() - self.size / 2.0, self.offset.xz() + self.size / 2.0]
    }

    /// Whether `point` is at least `margin` metres inside the edges.
    pub(crate) fn contains(&self, point: Vec2, margin: f32) -> bool {
        (point - self.offset.xz()).abs().cmple(self.size / 2.0 - margin).all()
    }

    /// Converts x and z to fractional sample indices.
    pub(crate) fn to_coordinates(&self, point: Vec2) -> Vec2 {
        (point - self.bounds()[0]) / self.cell_size()
    }

    /// Converts fractional sample indices to x and z.
    pub(crate) fn to_point(&self, coordinates: Vec2) -> Vec2 {
        self.bounds()[0] + coordinates * self.cell_size()
    }

    /// The position on the ground at fractional sample indices.
    pub(crate) fn to_position(&self, coordinates: Vec2) -> Vec3 {
        self.to_point(coordinates).extend(self.interpolate_height(coordinates)).xzy()
    }
}
