//! A fallen block in front of a mouth, as a height field: the lowest of a few planes.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::column::GroundColumn;
use crate::math::random::{Random, angle_to_direction};

const SIDE_COUNT: usize = 5;
/// The jitter of a side's direction, as a fraction of the angle between sides.
const SIDE_JITTER: f32 = 0.25;
/// The range of a side's gradient, and that of its distance from the centre in radii.
const SIDE_GRADIENT: [f32; 2] = [2.2, 4.5];
const SIDE_DISTANCE: [f32; 2] = [0.7, 1.0];
/// The top's gradient, and its height over the centre in radii.
const TOP_GRADIENT: f32 = 0.3;
const TOP_HEIGHT: f32 = 0.75;
/// A block changes no ground further than this from its centre, in radii.
const MAX_EXTENT: f32 = 2.0;
/// The minimum gap between two blocks, in metres. The walker passes between them.
const MIN_GAP: f32 = 1.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Boulder {
    /// On the ground.
    centre: Vec3,
    radius: f32,
    /// Each plane's gradient, and its height over the centre in metres. The last is the top.
    planes: [(Vec2, f32); SIDE_COUNT + 1],
}

impl Boulder {
    pub(super) fn new(centre: Vec3, radius: f32, random: &mut Random) -> Self {
        let first_angle = random.sample_range(0.0, TAU);
        let planes = std::array::from_fn(|index| {
            if index == SIDE_COUNT {
                return (random.sample_horizontal_direction().xz() * TOP_GRADIENT, TOP_HEIGHT * radius);
            }
            let angle =
                first_angle + TAU * (index as f32 + random.sample_symmetric(SIDE_JITTER)) / SIDE_COUNT as f32;
            let gradient = random.sample_range(SIDE_GRADIENT[0], SIDE_GRADIENT[1]);
            let distance = radius * random.sample_range(SIDE_DISTANCE[0], SIDE_DISTANCE[1]);
            (-gradient * angle_to_direction(angle).xz(), gradient * distance)
        });
        Self { centre, radius, planes }
    }

    pub(super) fn is_clear_of(&self, other: &Self) -> bool {
        self.centre.xz().distance(other.centre.xz()) > self.radius + other.radius + MIN_GAP
    }

    /// The minimum and maximum x and z of the ground that it changes.
    pub(super) fn compute_bounds(&self) -> [Vec2; 2] {
        [-MAX_EXTENT, MAX_EXTENT].map(|extent| self.centre.xz() + extent * self.radius)
    }

    /// The ground's `column` at `point`, raised to this block where that is higher.
    pub(super) fn add_to_column(&self, point: Vec2, column: GroundColumn) -> GroundColumn {
        let offset = point - self.centre.xz();
        if offset.length() > MAX_EXTENT * self.radius {
            return column;
        }
        let heights = self
            .planes
            .iter()
            .map(|&(gradient, height)| (self.centre.y + height + gradient.dot(offset), gradient));
        match heights.min_by(|(a, _), (b, _)| a.total_cmp(b)) {
            Some((height, gradient)) if height > column.height => GroundColumn {
                height,
                normal_y: 1.0 / (1.0 + gradient.length_squared()).sqrt(),
                relief: 0.0,
                ..column
            },
            _ => column,
        }
    }
}
