//! The passages that ramps run in where they leave the planned cave.
//!
//! A ramp that bypasses a shaft stands for the route that the stream took before the shaft captured it: a tube along
//! the bedding that swells and narrows, with reaches of leaning canyon. It is carved before erosion, like any passage.

use glam::{IVec3, Vec3};

use super::{floors::EROSION_ALLOWANCE, graph::Corridor};
use crate::{
    Plan,
    field::sdf::shape::{CrossSection, PILLAR, Sweep},
    math::{
        noise::{mix, smooth_step},
        random::{Random, sample_value_noise},
        streams,
    },
    plan::{Conduit, ShapeSdf},
};

/// The chain id of the ramps' passages.
const RAMP_CHAIN: u32 = PILLAR - 16;
/// A ramp with fewer waypoints is only a notch between two floors.
const MIN_WAYPOINT_COUNT: usize = 5;
/// The half-width of a tube, in corridor half-widths, and the height of a canyon, in corridor heights.
const MAX_HALF_WIDTH_FACTOR: f32 = 2.3;
const MAX_HEIGHT_FACTOR: f32 = 1.55;
/// The height of a tube, in corridor heights. Erosion adds the rest.
const MIN_HEIGHT_FACTOR: f32 = 0.92;
/// The length scales of the change from tube to canyon and of the swells, in waypoints.
const TYPE_NOISE_SCALE: f32 = 8.0;
const SIZE_NOISE_SCALE: f32 = 2.7;
/// The noise magnitude at which a passage is entirely a tube or entirely a canyon.
const TYPE_NOISE_RANGE: f32 = 0.5;
/// The mean and the amplitude of the fraction of the maximum enlargement that a section has.
const MEAN_SIZE: f32 = 0.6;
const SIZE_NOISE: f32 = 0.4;
/// The height of the planned floor above the corridor, in metres. Erosion lowers it by that much.
const FLOOR_RISE: f32 = EROSION_ALLOWANCE;
/// The depth of the flat floor, in half-heights.
const FLOOR_FRACTION: f32 = 0.7;
const BLUNTNESS: f32 = 0.55;
/// The tangent of the random tilt of the sections.
const TILT: f32 = 0.12;
/// The rock that is left for erosion between a passage and the floor of another part of the corridor, in metres.
const WALL_THICKNESS: f32 = 0.9;

impl Corridor {
    /// The passage of each ramp. It omits the reaches that are in the planned cave.
    pub fn build_ramp_passages(&self, seed: u32, plan: &Plan, sdf: &ShapeSdf) -> Vec<Conduit> {
        let mut random = Random::new(seed, streams::RAMPS);
        let long_ramps = self.ramps.iter().filter(|ramp| ramp.len() >= MIN_WAYPOINT_COUNT);
        long_ramps
            .map(|ramp| {
                let up = (plan.geology.bed_normal + random.sample_horizontal_direction() * TILT).normalize();
                let seed = random.next_u32();
                let mut ends: Vec<(Vec3, CrossSection)> = (ramp.iter().zip(0..))
                    .map(|(&point, index)| self.compute_ramp_section(point, seed, index as f32))
                    .collect();
                if ends[0].0.y < ends[ends.len() - 1].0.y {
                    ends.reverse();
                }
                let sweeps = ends
                    .array_windows()
                    .filter(|[(start, _), (end, _)]| sdf.distance(start.midpoint(*end)) > 0.0)
                    .map(|&[(start, start_section), (end, end_section)]| Sweep {
                        up,
                        bluntness: BLUNTNESS,
                        chain: RAMP_CHAIN,
                        ..Sweep::new([start, end], [start_section, end_section])
                    })
                    .collect();
                Conduit { sweeps, origin: IVec3::ZERO, seed, has_stream: false, side_axis: None }
            })
            .collect()
    }

    /// The centre and section of a ramp's passage at `point`, which is `distance` waypoints from its start.
    fn compute_ramp_section(&self, point: usize, seed: u32, distance: f32) -> (Vec3, CrossSection) {
        let dimensions = &self.dimensions;
        let position = self.points[point].position;
        let type_noise = sample_value_noise(seed, distance / TYPE_NOISE_SCALE);
        let canyon_weight = smooth_step(-TYPE_NOISE_RANGE, TYPE_NOISE_RANGE, type_noise);
        let size = MEAN_SIZE + SIZE_NOISE * sample_value_noise(seed ^ 1, distance / SIZE_NOISE_SCALE);
        let mut half_width =
            dimensions.half_width * mix(1.0, MAX_HALF_WIDTH_FACTOR, size * (1.0 - canyon_weight));
        let min_height = MIN_HEIGHT_FACTOR * dimensions.headroom;
        let mut height = mix(min_height, MAX_HEIGHT_FACTOR * dimensions.headroom, size * canyon_weight);

        // The passage does not undermine another floor, or break into the side of another passage.
        let margin = dimensions.half_width + WALL_THICKNESS;
        for (other, run) in self.find_points_near(position, half_width + margin) {
            let rise = self.get_height(other) - position.y;
            if rise > dimensions.vertical_separation() {
                height = height.min(rise - dimensions.floor_thickness() - WALL_THICKNESS).max(min_height);
            } else if (dimensions.gradient * run + FLOOR_RISE..dimensions.vertical_separation())
                .contains(&rise.abs())
            {
                half_width = half_width.min(run - margin).max(dimensions.half_width);
            }
        }
        let half_height = (height - FLOOR_RISE) / (1.0 + FLOOR_FRACTION);
        let floor = FLOOR_FRACTION * half_height;
        (
            position + Vec3::Y * (FLOOR_RISE + floor),
            CrossSection { floor, ..CrossSection::rounded(half_width, half_height) },
        )
    }
}
