//! A stamp's doorway on its wall.

use glam::Vec3;

use super::network::PassageSize;
use crate::{
    Error, Result,
    math::get_corner_offset,
    mesh::{
        Triangle,
        solid::{Shell, Solid},
    },
    recipe::Stamp,
};

/// How far an opening extends out from its wall, in metres. It exceeds the rock that is kept round an exact room.
const OPENING_DEPTH: f32 = 1.5;
/// How far an opening extends into the room, in metres. It cuts a wall that is curved or leans.
const OPENING_OVERLAP: f32 = 0.75;
/// The length of the straight, level passage in front of a doorway, in metres.
pub(super) const APPROACH_LENGTH: f32 = 3.5;
/// The maximum distance from the centre of a doorway to its wall, in metres.
const MAX_WALL_DISTANCE: f32 = 0.6;
/// The maximum vertical component of a wall's unit normal.
const MAX_WALL_NORMAL_Y: f32 = 0.8;

/// Lengths are in metres.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct PlacedDoorway {
    /// The middle of its sill.
    pub sill: Vec3,
    /// The horizontal unit vector out of the room.
    pub outward: Vec3,
    pub width: f32,
    pub height: f32,
}

impl PlacedDoorway {
    /// `solid` is the placed mesh of `stamp`, whose index in `stamps` is `stamp_index`.
    pub fn new(stamp_index: usize, stamp: &Stamp, doorway_index: usize, solid: &Solid) -> Result<Self> {
        let doorway = &stamp.doorways[doorway_index];
        let centre = stamp.compute_doorway_centre(doorway);
        let surface = &solid.surface;
        let nearest = surface.find_nearest(centre, MAX_WALL_DISTANCE);
        let normal = nearest.map(|(index, _)| Triangle::new(surface.triangles[index]).normal);
        let outward = normal
            .filter(|normal| normal.y.abs() < MAX_WALL_NORMAL_Y)
            .and_then(|normal| normal.with_y(0.0).try_normalize());
        let Some(outward) = outward else {
            return Err(create_position_error(
                stamp_index,
                stamp,
                doorway_index,
                &format!("within {MAX_WALL_DISTANCE} m of a wall"),
            ));
        };
        Ok(Self {
            sill: centre - Vec3::Y * doorway.height / 2.0,
            outward,
            width: doorway.width,
            height: doorway.height,
        })
    }

    /// The point on the centre line of its passage that is above `floor_point`.
    pub fn to_centre_line(self, floor_point: Vec3) -> Vec3 {
        floor_point + Vec3::Y * PassageSize::arched(self.width, self.height).down
    }

    /// The outer end of an approach of `length` metres, where other passages join.
    pub fn compute_approach_point(&self, length: f32) -> Vec3 {
        self.to_centre_line(self.sill + self.outward * length)
    }

    /// The box that it cuts through the wall.
    pub fn build_opening(&self) -> Shell {
        let side = Vec3::Y.cross(self.outward) * self.width;
        let origin = self.sill - side / 2.0 - self.outward * OPENING_OVERLAP;
        build_box(origin, [side, Vec3::Y * self.height, self.outward * (OPENING_OVERLAP + OPENING_DEPTH)])
    }
}

/// The error for a doorway that is not `requirement`, a phrase that "of the mesh" can follow.
pub(super) fn create_position_error(
    stamp_index: usize,
    stamp: &Stamp,
    doorway_index: usize,
    requirement: &str,
) -> Error {
    Error::invalid_value(
        &format!("stamps[{stamp_index}].doorways[{doorway_index}].position"),
        Vec3::from(stamp.doorways[doorway_index].position),
        format!("{requirement} of {:?}, in the mesh's own coordinates", stamp.file),
    )
}

/// A parallelepiped with a corner at `origin`. It faces outwards if `edges` are right-handed.
fn build_box(origin: Vec3, edges: [Vec3; 3]) -> Shell {
    const FACES: [[usize; 4]; 6] =
        [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
    let get_corner = |index: usize| {
        let offset = get_corner_offset(index).as_vec3();
        origin + edges[0] * offset.x + edges[1] * offset.y + edges[2] * offset.z
    };
    FACES.iter().flat_map(|&[a, b, c, d]| [[a, b, c], [a, c, d]]).map(|face| face.map(get_corner)).collect()
}
