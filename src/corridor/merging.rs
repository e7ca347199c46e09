//! Removes waypoints from a graded corridor by merging each into another. The floor at a removed one stays natural.

use super::{dimensions::HEIGHT_TOLERANCE, graph::Corridor};
use crate::plan::STATION_SPACING;

/// The height by which a waypoint may exceed the slope limit against one that is not graded, in metres.
pub(super) const RISE_TOLERANCE: f32 = 0.1;
/// The maximum horizontal length of a link that replaces one to a removed waypoint, in metres.
const MAX_LINK_RUN: f32 = 1.6 * STATION_SPACING;

impl Corridor {
    /// Merges each waypoint into its entry of `replacements`, and sorts the edges into links and pitches again.
    pub(super) fn merge_waypoints(&mut self, replacements: &[usize]) {
        for (point, &replacement) in replacements.iter().enumerate().filter(|&(point, &other)| point != other)
        {
            self.points[point] = self.points[replacement];
            self.closed_points.insert(point);
        }
        for chamber in &mut self.chambers {
            *chamber = replacements[*chamber];
        }
        for edge in [std::mem::take(&mut self.links), std::mem::take(&mut self.pitches)].concat() {
            let [a, b] = edge.map(|point| replacements[point]);
            let is_moved = [a, b] != edge;
            let rise = self.get_height(a) - self.get_height(b);
            let run = self.horizontal_distance(a, self.points[b].position);
            let seam_count = [a, b].iter().filter(|point| self.seam_heights.contains_key(point)).count();
            let tolerance = if seam_count > 0 { RISE_TOLERANCE } else { 2.0 * HEIGHT_TOLERANCE };
            if a == b {
                continue;
            }
            // The only links between the waypoints of seams are their own.
            let may_link = !is_moved || run < MAX_LINK_RUN && seam_count < 2;
            if may_link && rise.abs() <= self.dimensions.gradient * run + tolerance {
                self.links.push([a, b]);
            } else {
                self.pitches.push(if rise > 0.0 { [a, b] } else { [b, a] });
            }
        }
    }

    /// Removes the waypoints within `radius` metres of `centre` that a ramp from it would conflict with.
    pub(super) fn clear_around(&mut self, centre: usize, radius: f32) {
        if self.is_closed(centre) {
            return;
        }
        let position = self.points[centre].position;
        let mut replacements: Vec<usize> = (0..self.points.len()).collect();
        for (point, run) in self.find_points_near(position, radius) {
            let min_rise = self.dimensions.gradient * run + RISE_TOLERANCE;
            let rise = (self.get_height(point) - position.y).abs();
            if (min_rise..min_rise + self.dimensions.vertical_separation()).contains(&rise)
                && !self.seam_heights.contains_key(&point)
                && !self.is_destination(point)
                && !self.is_closed(point)
            {
                replacements[point] = centre;
            }
        }
        self.merge_waypoints(&replacements);
    }
}
