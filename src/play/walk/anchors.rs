//! Prop anchors: vertices of the render mesh that lie above or beside safe floor.

use std::{collections::BTreeMap, ops::Range};

use glam::Vec3;
use serde::Serialize;

use super::floor::{Access, Floor};
use crate::{Mesh, corridor::Corridor};

/// The side of a grid cell, in metres. Each cell has at most one anchor of each [`Mount`].
const CELL_SIZE: f32 = 2.5;
/// The radius and half-height of the volume that must lie outside the corridor at a floor anchor, in metres.
const PROP_RADIUS: f32 = 0.3;
/// How far along a vertex's normal the search for the floor below it starts, in walker radii.
const FLOOR_SEARCH_OFFSET: f32 = 1.5;
/// The maximum height difference between a floor anchor and its spot, in metres.
const FLOOR_HEIGHT_TOLERANCE: f32 = 0.2;
/// The allowed height of a wall anchor above the floor, in metres.
const WALL_HEIGHT_RANGE: Range<f32> = 0.8..3.0;
/// The `normal.y` limits of each [`Mount`]: cos 20°, ±sin 20° and -cos 30°.
const MIN_FLOOR_NORMAL_Y: f32 = 0.94;
const WALL_NORMAL_Y_RANGE: Range<f32> = -0.34..0.34;
const MAX_CEILING_NORMAL_Y: f32 = -0.87;

/// The kind of surface that an anchor is on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Mount {
    /// Within 20° of horizontal, and outside the walker's corridor.
    Floor,
    /// Within 20° of vertical, and 0.8 to 3 m above the floor.
    Wall,
    /// Facing down, within 30°.
    Ceiling,
}

impl Mount {
    fn from_normal(normal: Vec3) -> Option<Self> {
        match normal.y {
            MIN_FLOOR_NORMAL_Y.. => Some(Self::Floor),
            ..MAX_CEILING_NORMAL_Y => Some(Self::Ceiling),
            normal_y => WALL_NORMAL_Y_RANGE.contains(&normal_y).then_some(Self::Wall),
        }
    }
}

/// An attachment point for a prop.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Anchor {
    /// The kind of surface.
    pub mount: Mount,
    /// The position of a mesh vertex, in metres.
    pub position: Vec3,
    /// That vertex's normal, which points into the air.
    pub normal: Vec3,
    /// The walking distance from the entrance to the floor below the anchor, in metres.
    pub distance: f32,
    /// The index of the chamber that contains that floor.
    pub chamber: Option<usize>,
}

impl Floor {
    /// For each cell and mount, the valid vertex nearest to the cell's centre, which keeps adjacent anchors apart.
    pub(crate) fn find_anchors(&self, rock: &Mesh, corridor: Option<&Corridor>) -> Vec<Anchor> {
        let mut best_by_cell: BTreeMap<(Mount, [i32; 3]), (f32, Anchor)> = BTreeMap::new();
        for vertex in &rock.vertices {
            let position = Vec3::from(vertex.position);
            let normal = Vec3::from(vertex.normal);
            let Some(mount) = Mount::from_normal(normal) else { continue };
            let cell = (position / CELL_SIZE).floor();
            let key = (mount, cell.as_ivec3().to_array());
            let centre_distance = (position / CELL_SIZE - cell - 0.5).length();
            if best_by_cell.get(&key).is_some_and(|&(best_distance, _)| best_distance <= centre_distance) {
                continue;
            }
            let origin = position + normal * FLOOR_SEARCH_OFFSET * self.walker().radius;
            let spot_below = self.below(origin).map(|index| &self.spots()[index]);
            let Some(spot) = spot_below.filter(|spot| spot.access == Access::Safe) else { continue };
            let height = position.y - spot.position.y;
            let is_valid = match mount {
                Mount::Floor => {
                    height.abs() < FLOOR_HEIGHT_TOLERANCE
                        && corridor.is_none_or(|corridor| {
                            corridor.is_clear(position, PROP_RADIUS, 2.0 * PROP_RADIUS)
                        })
                }
                Mount::Wall => WALL_HEIGHT_RANGE.contains(&height),
                Mount::Ceiling => true,
            };
            if is_valid {
                let anchor =
                    Anchor { mount, position, normal, distance: spot.distance, chamber: spot.chamber };
                best_by_cell.insert(key, (centre_distance, anchor));
            }
        }
        best_by_cell.into_values().map(|(_, anchor)| anchor).collect()
    }
}
