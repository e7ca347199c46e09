//! Poisson-disk rejection, which keeps the features of a process apart.

use glam::Vec3;

use crate::math::SpatialHash;

/// The cell size of the processes' spatial hashes, in metres.
pub(super) const HASH_CELL_SIZE: f32 = 4.0;

/// A set of points in which no two are closer than `min_distance`.
pub(super) struct SpacedPoints {
    min_distance: f32,
    points: SpatialHash<Vec3>,
}

impl SpacedPoints {
    pub fn new(min_distance: f32) -> Self {
        // A point then occupies at most eight cells.
        Self { min_distance, points: SpatialHash::new(HASH_CELL_SIZE.max(2.0 * min_distance)) }
    }

    /// Whether `point` is at least `min_distance` from every point in the set.
    pub fn can_insert(&self, point: Vec3) -> bool {
        let min_distance_squared = self.min_distance * self.min_distance;
        self.points.query_box([point; 2]).all(|other| other.distance_squared(point) >= min_distance_squared)
    }

    /// Inserts `point` if [`Self::can_insert`] allows it, and returns whether it did.
    pub fn try_insert(&mut self, point: Vec3) -> bool {
        let can_insert = self.can_insert(point);
        if can_insert {
            self.points.insert([point - self.min_distance, point + self.min_distance], point);
        }
        can_insert
    }
}
