//! The union of closed shells, which may overlap or touch.

use glam::{Vec2, Vec3, Vec3Swizzles};
use rayon::prelude::*;

use super::{
    polygon::{iterate_fan, split_polygon},
    triangle_set::{Corners, Shell, TriangleSet},
};
use crate::mesh::{Triangle, bounds};

/// Faces that are closer than this touch, in metres.
const CONTACT_TOLERANCE: f32 = 1e-3;
/// The distance in front of a face at which it is tested for being inside another shell, in metres.
const PROBE_OFFSET: f32 = 2.0 * CONTACT_TOLERANCE;
/// A triangle is split no further once it has this many parts, which bounds the time.
const MAX_PART_COUNT: usize = 256;

/// A volume, in metres.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Solid {
    /// Every shell's triangles, tagged with the shell's index.
    closed: TriangleSet,
    /// Their parts that are inside no other shell. The others would be false zeros of the distance.
    pub surface: TriangleSet,
}

impl Solid {
    pub fn new(shells: &[Shell]) -> Self {
        let tagged =
            shells.iter().zip(0..).flat_map(|(shell, tag)| shell.iter().map(move |&corners| (corners, tag)));
        let closed = TriangleSet::new(tagged.collect());
        let mut solid = Self { surface: closed.clone(), closed };
        if shells.len() > 1 {
            let indices = (0..solid.closed.triangles.len()).into_par_iter();
            let exposed = indices.flat_map_iter(|index| solid.list_exposed_parts(index));
            solid.surface = TriangleSet::new(exposed.map(|corners| (corners, 0)).collect());
        }
        solid
    }

    /// The ranges of heights that are inside, on the vertical line through `column`, from the bottom.
    pub fn list_inside_spans(&self, column: Vec2) -> Vec<[f32; 2]> {
        self.closed.list_inside_spans(column, CONTACT_TOLERANCE)
    }

    /// Whether `point` is inside.
    pub fn contains(&self, point: Vec3) -> bool {
        bounds::contains(&self.closed.bounds, point)
            && self.list_inside_spans(point.xz()).iter().any(|&[min, max]| (min..max).contains(&point.y))
    }

    /// Splits a triangle by the planes of the other shells' triangles near it, and keeps the parts that face outside.
    fn list_exposed_parts(&self, index: usize) -> Vec<Corners> {
        let TriangleSet { triangles, tags, .. } = &self.closed;
        let corners = triangles[index];
        let mut parts = vec![corners.to_vec()];
        self.closed.for_each_near(bounds::enclose_points(corners), CONTACT_TOLERANCE, |other_index| {
            if tags[other_index] == tags[index] || parts.len() >= MAX_PART_COUNT {
                return;
            }
            let other = triangles[other_index];
            let other_bounds = bounds::expand(bounds::enclose_points(other), CONTACT_TOLERANCE);
            let normal = Triangle::new(other).normal;
            for part_index in 0..parts.len() {
                let part = &parts[part_index];
                if bounds::overlaps(&other_bounds, &bounds::enclose_points(part.iter().copied()))
                    && let Some([front, back]) = split_polygon(part, other[0], normal, CONTACT_TOLERANCE)
                {
                    parts[part_index] = front;
                    parts.push(back);
                }
            }
        });
        let part_count = parts.len();
        let offset = PROBE_OFFSET * Triangle::new(corners).normal;
        parts.retain(|part| !self.contains(part.iter().sum::<Vec3>() / part.len() as f32 + offset));
        if parts.len() == part_count {
            vec![corners]
        } else {
            parts.iter().flat_map(|part| iterate_fan(part)).collect()
        }
    }
}
