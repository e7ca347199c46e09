//! Walking distances along the corridor.

use glam::Vec3;

use super::graph::Corridor;
use crate::{math::shortest_paths::compute_shortest_paths, plan::STATION_SPACING};

impl Corridor {
    /// Each waypoint's distance from the entrance along links and climbs, in metres, by Dijkstra's algorithm.
    /// It is infinite for a waypoint that is not connected.
    pub fn compute_distances(&self) -> Vec<f32> {
        let climbs =
            self.climbs.iter().map(|climb| [climb.foot, climb.head].map(|end| self.find_nearest_point(end)));
        let edges: Vec<[usize; 2]> = self.links.iter().copied().chain(climbs).collect();
        let adjacency = self.build_adjacency(&edges);
        let paths = compute_shortest_paths(self.points.len(), self.entrance, STATION_SPACING, |point| {
            let position = self.points[point].position;
            adjacency[point].iter().map(move |&other| (other, position.distance(self.points[other].position)))
        });
        paths.iter().map(|path| path.cost).collect()
    }

    fn find_nearest_point(&self, position: Vec3) -> usize {
        let distances = self.points.iter().map(|point| point.position.distance_squared(position).to_bits());
        distances.zip(0..).min().map_or(self.entrance, |(_, point)| point)
    }
}
