//! The geometry of a pin: its outline, and the handles that resize it.

use std::f32::consts::{PI, TAU};

use egui::Pos2;
use glam::{BVec3, Vec3};

use super::projection::{VERTICAL_AXIS, ViewProjection};
use crate::{plan::FLOOR_DEPTH, render::View};

/// The number of segments in a circle or an arc.
const ARC_SEGMENT_COUNT: usize = 48;
/// The minimum distance from a pin's marker or centre line to a handle, in points.
const MIN_HANDLE_OFFSET: f32 = 16.0;

/// Lengths are in metres. A size that the recipe leaves unspecified has a nominal value.
#[derive(Clone, Debug, PartialEq)]
pub enum PinShape {
    Point(Vec3),
    /// A dome whose floor is [`FLOOR_DEPTH`] below `position`.
    Chamber {
        position: Vec3,
        radius: f32,
        height: f32,
    },
    /// The minimum and maximum corners.
    Box([Vec3; 2]),
    Sphere {
        centre: Vec3,
        radius: f32,
    },
    /// `points` includes the named ends.
    Passage {
        points: Vec<Vec3>,
        width: f32,
        height: f32,
    },
}

/// A size or a coordinate that a handle changes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dimension {
    Radius,
    Width,
    Height,
    /// The coordinate on `axis` of a box's minimum corner (`side` 0) or maximum corner (`side` 1).
    Face {
        axis: usize,
        side: usize,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ResizeHandle {
    pub dimension: Dimension,
    pub value: f32,
    /// The handle moves on the line through `origin` with the unit `direction`.
    pub origin: Vec3,
    pub direction: Vec3,
    /// The change of `value` per metre along `direction`.
    pub gain: f32,
    pub screen_position: Pos2,
}

impl PinShape {
    /// The position of the marker. A passage has none.
    pub fn position(&self) -> Option<Vec3> {
        match *self {
            Self::Point(position)
            | Self::Chamber { position, .. }
            | Self::Sphere { centre: position, .. } => Some(position),
            Self::Box([min, max]) => Some(min.midpoint(max)),
            Self::Passage { .. } => None,
        }
    }

    /// The closed convex curves that outline the shape in `projection`. A point or a passage has none.
    pub fn list_outlines(&self, projection: &ViewProjection) -> Vec<Vec<Pos2>> {
        let [right, up, _] = projection.viewport.camera.axes();
        let outlines = match *self {
            Self::Chamber { position, radius, height } => {
                let centre = position - Vec3::Y * FLOOR_DEPTH;
                let floor = sample_arc(centre, [Vec3::X * radius, Vec3::Z * radius], TAU);
                let dome = sample_arc(centre, [-right * radius, Vec3::Y * height], PI);
                match projection.view {
                    View::Plan => vec![floor],
                    View::Profile => vec![dome],
                    _ => vec![floor, dome],
                }
            }
            Self::Sphere { centre, radius } => {
                let mut circles = vec![sample_arc(centre, [right * radius, up * radius], TAU)];
                if projection.view == View::Cutaway {
                    circles.push(sample_arc(centre, [Vec3::X * radius, Vec3::Z * radius], TAU));
                }
                circles
            }
            Self::Box(bounds) if projection.view.is_parallel() => {
                vec![list_face_corners(bounds, projection.normal_axis(), 0)]
            }
            Self::Box(bounds) => [(1, 0), (1, 1), (0, 0), (0, 1)]
                .map(|(axis, side)| list_face_corners(bounds, axis, side))
                .into(),
            Self::Point(_) | Self::Passage { .. } => Vec::new(),
        };
        outlines.iter().filter_map(|points| projection.project_points(points)).collect()
    }

    /// The handles that can be dragged in `projection`.
    pub fn list_handles(&self, projection: &ViewProjection) -> Vec<ResizeHandle> {
        let right = projection.viewport.camera.axes()[0];
        // `offset` is the handle's distance from `origin`, in metres.
        let create_handle = |dimension, value, origin, direction, offset: f32, gain| {
            let step = projection.project_direction(origin, direction)?;
            let offset = offset.max(MIN_HANDLE_OFFSET / step.length());
            let screen_position = projection.project_point(origin + direction * offset)?;
            Some(ResizeHandle { dimension, value, origin, direction, gain, screen_position })
        };
        let handles = match *self {
            Self::Point(_) => Vec::new(),
            Self::Chamber { position, radius, height } => {
                let centre = position - Vec3::Y * FLOOR_DEPTH;
                vec![
                    create_handle(Dimension::Radius, radius, centre, right, radius, 1.0),
                    create_handle(Dimension::Height, height, position, Vec3::Y, height - FLOOR_DEPTH, 1.0),
                ]
            }
            Self::Sphere { centre, radius } => {
                vec![create_handle(Dimension::Radius, radius, centre, right, radius, 1.0)]
            }
            Self::Box(bounds) => (0..3)
                .flat_map(|axis| [(axis, 0, -1.0), (axis, 1, 1.0)])
                .map(|(axis, side, sign)| {
                    let centre = bounds[0].midpoint(bounds[1]);
                    let value = bounds[side][axis];
                    let offset = (value - centre[axis]).abs();
                    create_handle(
                        Dimension::Face { axis, side },
                        value,
                        centre,
                        Vec3::AXES[axis] * sign,
                        offset,
                        sign,
                    )
                })
                .collect(),
            Self::Passage { ref points, width, height } => {
                let Some([start, end]) = find_longest_segment(points) else { return Vec::new() };
                let centre = start.midpoint(end);
                let side = (end - start).cross(Vec3::AXES[VERTICAL_AXIS]).normalize_or(right);
                vec![
                    create_handle(Dimension::Width, width, centre, side, width / 2.0, 2.0)
                        .filter(|_| projection.view != View::Profile),
                    create_handle(Dimension::Height, height, centre, Vec3::Y, height / 2.0, 2.0),
                ]
            }
        };
        handles.into_iter().flatten().collect()
    }
}

pub fn find_longest_segment(points: &[Vec3]) -> Option<[Vec3; 2]> {
    points.array_windows().copied().max_by(|[a, b], [c, d]| a.distance(*b).total_cmp(&c.distance(*d)))
}

pub fn list_box_corners([min, max]: [Vec3; 2]) -> [Vec3; 8] {
    std::array::from_fn(|index| Vec3::select(BVec3::from([1, 2, 4].map(|bit| index & bit != 0)), max, min))
}

/// The corners, in order round it, of the face of `bounds` that is normal to `axis` and contains `bounds[side]`.
fn list_face_corners(bounds: [Vec3; 2], axis: usize, side: usize) -> Vec<Vec3> {
    let [u_axis, v_axis] = [(axis + 1) % 3, (axis + 2) % 3];
    let corners = [(0, 0), (1, 0), (1, 1), (0, 1)].map(|(u_side, v_side)| {
        let mut corner = bounds[side];
        corner[u_axis] = bounds[u_side][u_axis];
        corner[v_axis] = bounds[v_side][v_axis];
        corner
    });
    corners.into()
}

/// Points on an ellipse with `semi_axes`, from the first of them through `sweep_angle` radians.
fn sample_arc(centre: Vec3, semi_axes: [Vec3; 2], sweep_angle: f32) -> Vec<Vec3> {
    let point_count = ARC_SEGMENT_COUNT + usize::from(sweep_angle < TAU);
    (0..point_count)
        .map(|index| (sweep_angle * index as f32 / ARC_SEGMENT_COUNT as f32).sin_cos())
        .map(|(sine, cosine)| centre + semi_axes[0] * cosine + semi_axes[1] * sine)
        .collect()
}
